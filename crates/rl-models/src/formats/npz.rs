//! NumPy's files: an `.npy` array, or an `.npz` archive of them.

use super::npy::{Array, MAGIC, damaged};
use crate::table::{Cells, Frame, listed, shell_word};
use crate::{Error, limits};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Where the name stands in the header before each member of a zip archive.
const NAME_OFFSET: u64 = 30;

/// The arrays of one or more files, by name.
#[derive(Default)]
pub(super) struct Archive {
    zips: Vec<ZipArchive<BufReader<File>>>,
    members: Vec<Member>,
}

struct Member {
    name: String,
    place: Place,
    /// Whether a reader has asked for it.
    used: bool,
    /// Whether the user has given its role to another array.
    superseded: bool,
}

enum Place {
    File(PathBuf),
    /// The index of an archive, and the index in it.
    Zip(usize, usize),
}

impl Archive {
    /// Whether a file's extension is one of NumPy's.
    pub(super) fn is_one(path: &Path) -> bool {
        ["npy", "npz"].contains(&&*super::extension(path))
    }

    /// Opens an archive, or a lone array that gets this `name`.
    pub(super) fn open(path: &Path, name: &str) -> Result<Self, Error> {
        let mut archive = Self::default();
        archive.add(path, name).map(|()| archive)
    }

    /// Adds the arrays of another file.
    pub(super) fn add(&mut self, path: &Path, name: &str) -> Result<(), Error> {
        let mut file = File::open(path)?;
        if super::extension(path) == "npy" {
            check_unpacked(file.metadata()?.len())?;
            return self.insert(name, Place::File(path.into()));
        }
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(|fault| {
            Error::input(format!("this is not an .npz archive, or it is cut off ({fault})"))
        })?;
        limits::check("arrays", zip.len(), limits::ARRAYS).map_err(Error::input)?;
        let mut unpacked = 0u64;
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(|fault| damaged("an array", fault))?;
            unpacked = unpacked.saturating_add(entry.size());
            // No checksum covers the directory, where a damaged name would hide an optional array.
            let mut name = vec![0; entry.name_raw().len()];
            file.seek(SeekFrom::Start(entry.header_start() + NAME_OFFSET))?;
            if file.read_exact(&mut name).is_err() || name != entry.name_raw() {
                return Err(damaged("the archive", "its directory does not match its content"));
            } else if let Some(name) = String::from_utf8_lossy(&name).strip_suffix(".npy") {
                self.insert(name, Place::Zip(self.zips.len(), index))?;
            }
        }
        self.zips.push(zip);
        check_unpacked(unpacked)
    }

    fn insert(&mut self, name: &str, place: Place) -> Result<(), Error> {
        if self.has(name) {
            return Err(Error::input(format!("there are two arrays {}", listed([name]))));
        }
        self.members.push(Member { name: name.into(), place, used: false, superseded: false });
        Ok(())
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| &*member.name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names().any(|other| other == name)
    }

    /// The place of an array that must be there.
    pub(super) fn require(&self, name: &str) -> Result<usize, Error> {
        self.names().position(|other| other == name).ok_or_else(|| {
            Error::input(format!(
                "there is no array {}, only {}",
                listed([name]),
                listed(self.names())
            ))
        })
    }

    pub(super) fn array<'a>(&'a mut self, name: &'a str) -> Result<Array<'a>, Error> {
        let index = self.require(name)?;
        self.members[index].used = true;
        match self.members[index].place {
            Place::File(ref path) => {
                let file = File::open(path)?;
                Array::new(name, file.metadata()?.len(), Box::new(file))
            }
            Place::Zip(zip, index) => {
                let entry =
                    self.zips[zip].by_index(index).map_err(|f| damaged(&listed([name]), f))?;
                Array::new(name, entry.size(), Box::new(entry))
            }
        }
    }

    /// An array that holds one number, if it is there.
    pub(super) fn scalar(&mut self, name: &str) -> Result<Option<f64>, Error> {
        if !self.has(name) {
            return Ok(None);
        }
        Ok(self.array(name)?.sized(1)?.numbers()?.pop())
    }

    pub(super) fn supersede(&mut self, name: &str) {
        self.members.iter_mut().for_each(|member| member.superseded |= member.name == name);
    }

    /// Calls `read` on the table whose columns are the longest arrays of one dimension.
    pub(super) fn as_frame<T>(
        &mut self,
        read: impl FnOnce(&Frame) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let names: Vec<String> = self.names().map(Into::into).collect();
        let mut length = |name: &String| match self.array(name).map(|array| array.shape).as_deref()
        {
            Ok(&[rows] | &[rows, 1]) => Some(rows),
            _ => None,
        };
        let lengths: Vec<_> = names.iter().map(&mut length).collect();
        self.members.iter_mut().for_each(|member| member.used = false);
        let rows = lengths.iter().flatten().max();
        let mut columns = Vec::new();
        for (name, _) in
            names.iter().zip(&lengths).filter(|(_, n)| n.is_some() && n.as_ref() == rows)
        {
            let array = self.array(name)?;
            let cells =
                if array.is_text() { (vec![], array.texts()?) } else { (array.numbers()?, vec![]) };
            columns.push((name, cells));
        }
        let texts: Vec<Vec<_>> =
            columns.iter().map(|c| c.1.1.iter().map(String::as_str).collect()).collect();
        let cells = columns.iter().zip(&texts).map(|((name, (numbers, _)), texts)| {
            (
                name.as_str(),
                if texts.is_empty() { Cells::Numbers(numbers) } else { Cells::Texts(texts) },
            )
        });
        read(&Frame::new(cells)?)
    }

    /// Refuses the arrays that no reader has asked for, unless they are text or to be ignored.
    /// Returns a line that lists those.
    pub(super) fn check_unused(&mut self, ignore: &[String]) -> Result<Option<String>, Error> {
        let unused = self.members.iter().filter(|member| !member.used);
        let unused: Vec<_> =
            unused.map(|member| (member.name.clone(), member.superseded)).collect();
        let mut matters = |(name, superseded): &&(String, bool)| {
            !superseded && !ignore.contains(name) && !self.array(name).is_ok_and(|a| a.is_text())
        };
        let refused: Vec<_> = unused.iter().filter(&mut matters).map(|(name, _)| &**name).collect();
        if refused.is_empty() {
            let names = unused.iter().map(|(name, _)| name);
            return Ok((!unused.is_empty()).then(|| format!("Ignored: {}", listed(names))));
        }
        Err(Error::input(format!(
            "these arrays are not used, but may change the answer: {}. Say what they are with \
             `--columns ROLE=NAME` or, if they are of no concern, give `--ignore {}` (`columns` and \
             `ignore` in a config)",
            listed(&refused),
            shell_word(&refused[..refused.len().min(12)].join(","))
        )))
    }
}

pub(super) fn check_unpacked(bytes: u64) -> Result<(), Error> {
    if bytes <= limits::ARCHIVE_BYTES {
        return Ok(());
    }
    let limit = limits::ARCHIVE_BYTES;
    Err(Error::input(format!(
        "the arrays take {bytes} bytes unpacked, more than the limit of {limit}"
    )))
}

/// Writes arrays into an archive.
pub(super) struct Writer<'a> {
    zip: ZipWriter<StreamWriter<&'a mut dyn Write>>,
    options: SimpleFileOptions,
}

impl<'a> Writer<'a> {
    pub(super) fn new(out: &'a mut dyn Write, compressed: bool) -> Self {
        let method =
            if compressed { CompressionMethod::Deflated } else { CompressionMethod::Stored };
        let options = SimpleFileOptions::DEFAULT.compression_method(method).large_file(true);
        Self { zip: ZipWriter::new_stream(out), options }
    }

    /// Writes an array of the type `descr` from the bytes of its numbers, last index fastest.
    pub(super) fn array(
        &mut self,
        name: &str,
        descr: &str,
        shape: &[usize],
        bytes: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> io::Result<()> {
        let shape: String = shape.iter().map(|length| format!("{length},")).collect();
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
        self.zip.start_file(format!("{name}.npy"), self.options)?;
        // Version 1.0, and 118 bytes of header, which aligns the data to 128.
        self.zip
            .write_all(&[MAGIC, &[1, 0, 118, 0], format!("{header:117}\n").as_bytes()].concat())?;
        let mut out = io::BufWriter::with_capacity(1 << 16, &mut self.zip);
        bytes.into_iter().try_for_each(|bytes| out.write_all(bytes.as_ref()))?;
        out.flush()
    }

    pub(super) fn floats(
        &mut self,
        name: &str,
        shape: &[usize],
        numbers: &[f64],
    ) -> io::Result<()> {
        self.array(name, "<f8", shape, numbers.iter().map(|x| x.to_le_bytes()))
    }

    pub(super) fn indices(
        &mut self,
        name: &str,
        shape: &[usize],
        indices: &[u32],
    ) -> io::Result<()> {
        self.array(name, "<i4", shape, indices.iter().map(|index| index.to_le_bytes()))
    }

    pub(super) fn flags(&mut self, name: &str, shape: &[usize], flags: &[bool]) -> io::Result<()> {
        self.array(name, "|b1", shape, flags.iter().map(|&flag| [flag.into()]))
    }

    pub(super) fn texts(&mut self, name: &str, texts: &[&str]) -> io::Result<()> {
        let width = texts.iter().map(|text| text.chars().count()).fold(1, usize::max);
        let padded =
            texts.iter().flat_map(|t| t.chars().chain(std::iter::repeat('\0')).take(width));
        self.array(
            name,
            &format!("<U{width}"),
            &[texts.len()],
            padded.map(|c| u32::from(c).to_le_bytes()),
        )
    }

    pub(super) fn finish(self) -> io::Result<()> {
        Ok(self.zip.finish().map(drop)?)
    }
}
