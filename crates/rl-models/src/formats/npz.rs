//! NumPy's `.npz`: a zip archive of `.npy` arrays, streamed as `f64` whatever their type.

use crate::text::excerpt;
use crate::{Error, limits};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const MAGIC: &[u8] = b"\x93NUMPY";

/// Where the name stands in the header before each member of a zip archive.
const NAME_OFFSET: u64 = 30;

/// NumPy itself refuses longer headers.
const HEADER_BYTES: usize = 10_000;

/// How many numbers are converted at a time; few enough to stay in the cache.
const CHUNK: usize = 1 << 13;

const PICKLED: &str = "holds pickled Python objects, which are never loaded: \
    save an array of numbers, such as `np.array(x, dtype=float)`";

pub(super) struct Archive(ZipArchive<BufReader<File>>);

/// An array whose header has been read.
pub(super) struct Array<'a> {
    name: &'a str,
    pub(super) shape: Vec<usize>,
    /// Whether the first index runs fastest.
    pub(super) fortran: bool,
    item: Item,
    data: Box<dyn Read + 'a>,
}

impl Archive {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(|fault| {
            Error::input(format!("this is not an .npz archive, or it is cut off ({fault})"))
        })?;
        let mut archive = Self(archive);
        let (mut file, mut unpacked) = (File::open(path)?, 0u64);
        for index in 0..archive.0.len() {
            let entry =
                archive.0.by_index_raw(index).map_err(|fault| damaged("an array", fault))?;
            unpacked = unpacked.saturating_add(entry.size());
            // No checksum covers the directory, where a damaged name would hide an optional array.
            let mut name = vec![0; entry.name_raw().len()];
            file.seek(SeekFrom::Start(entry.header_start() + NAME_OFFSET))?;
            if file.read_exact(&mut name).is_err() || name != entry.name_raw() {
                return Err(damaged("the archive", "its directory does not match its content"));
            }
        }
        check_unpacked(unpacked)?;
        Ok(archive)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    /// The first few names, for messages.
    pub(super) fn names(&self) -> String {
        let names = self.0.file_names().flatten().take(12);
        names
            .map(|name| format!("`{}`", excerpt(name.trim_end_matches(".npy"))))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn array<'a>(&'a mut self, name: &'a str) -> Result<Array<'a>, Error> {
        if !self.has(name) {
            return Err(Error::input(format!("there is no array `{name}`, only {}", self.names())));
        }
        let damaged = |fault: &dyn ToString| damaged(&format!("`{name}`"), fault.to_string());
        let mut entry = self.0.by_name(&format!("{name}.npy")).map_err(|fault| damaged(&fault))?;
        let (header, length) = read_header(&mut entry).map_err(|fault| damaged(&fault))?;
        let (descr, fortran, shape) = parse_header(&header)
            .ok_or_else(|| damaged(&"its header is not that of a plain array"))?;
        let item = Item::parse(descr).map_err(|fault| Error::input(format!("`{name}` {fault}")))?;
        let bytes = shape.iter().try_fold(item.size, |bytes: usize, &n| bytes.checked_mul(n));
        if bytes.and_then(|bytes| bytes.checked_add(length)).map(|bytes| bytes as u64)
            != Some(entry.size())
        {
            return Err(damaged(&format!("its size does not fit its shape {shape:?}")));
        }
        Ok(Array { name, shape, fortran, item, data: Box::new(entry) })
    }

    /// An array that holds one number, if it is there.
    pub(super) fn scalar(&mut self, name: &str) -> Result<Option<f64>, Error> {
        if !self.has(name) {
            return Ok(None);
        }
        Ok(self.array(name)?.sized(1)?.numbers()?.pop())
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

fn damaged(what: &str, fault: impl ToString) -> Error {
    Error::input(format!("{what} is damaged: {}", fault.to_string()))
}

/// The text of the header, and the number of bytes before the data.
fn read_header(entry: &mut dyn Read) -> io::Result<(String, usize)> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    entry.read_exact(&mut start)?;
    let width = if start[6] == 1 { 2 } else { 4 };
    entry.read_exact(&mut length[..width])?;
    let length = u32::from_le_bytes(length) as usize;
    if !start.starts_with(MAGIC) || length > HEADER_BYTES {
        return Err(io::Error::other("it does not start as an .npy array"));
    }
    let mut text = vec![0; length];
    entry.read_exact(&mut text)?;
    Ok((
        String::from_utf8_lossy(&text).replace('"', "'").replace(' ', ""),
        start.len() + width + length,
    ))
}

/// Takes apart `{'descr':'<f8','fortran_order':False,'shape':(2,3),}`. The crates that do so parse
/// any Python literal, with no bound on its size or depth.
fn parse_header(header: &str) -> Option<(&str, bool, Vec<usize>)> {
    let between = |open: &str, close: char| Some(header.split_once(open)?.1.split_once(close)?.0);
    let lengths = between("'shape':(", ')')?.split_terminator(',');
    let shape =
        lengths.map(|length| length.trim_end_matches('L').parse().ok()).collect::<Option<_>>()?;
    Some((between("'descr':'", '\'')?, header.contains("'fortran_order':True"), shape))
}

/// The type of an array's numbers.
struct Item {
    size: usize,
    big_endian: bool,
    /// Appends the numbers in some little-endian bytes.
    decode: fn(&[u8], &mut Vec<f64>),
}

impl Item {
    fn parse(descr: &str) -> Result<Self, String> {
        macro_rules! item {
            ($type:ty) => {
                Self {
                    size: size_of::<$type>(),
                    big_endian: descr.starts_with('>'),
                    decode: |bytes, numbers| {
                        numbers.extend(
                            bytes.as_chunks().0.iter().map(|&b| <$type>::from_le_bytes(b) as f64),
                        );
                    },
                }
            };
        }
        Ok(match descr.trim_start_matches(['<', '>', '|', '=']) {
            "f8" => item!(f64),
            "f4" => item!(f32),
            "i8" => item!(i64),
            "i4" => item!(i32),
            "i2" => item!(i16),
            "i1" => item!(i8),
            "u8" => item!(u64),
            "u4" => item!(u32),
            "u2" => item!(u16),
            "u1" | "b1" => item!(u8),
            "O" => return Err(PICKLED.into()),
            _ => return Err(format!("has the type `{}`: use `.astype(float)`", excerpt(descr))),
        })
    }
}

impl Array<'_> {
    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The array, if it holds `count` numbers.
    pub(super) fn sized(self, count: usize) -> Result<Self, Error> {
        if self.len() == count {
            return Ok(self);
        }
        Err(Error::input(format!(
            "`{}` has {} numbers, but should have {count}",
            self.name,
            self.len()
        )))
    }

    /// Hands on all numbers in the order of the file, a chunk at a time.
    pub(super) fn stream(
        mut self,
        mut take: impl FnMut(&[f64]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (Item { size, big_endian, decode }, mut left) = (&self.item, self.len());
        let (mut bytes, mut numbers) = (vec![0; size * left.min(CHUNK)], Vec::new());
        let damaged = |fault| damaged(&format!("`{}`", self.name), fault);
        while left > 0 {
            let bytes = &mut bytes[..size * left.min(CHUNK)];
            self.data.read_exact(bytes).map_err(damaged)?;
            if *big_endian {
                bytes.chunks_exact_mut(*size).for_each(<[u8]>::reverse);
            }
            numbers.clear();
            decode(bytes, &mut numbers);
            take(&numbers)?;
            left -= numbers.len();
        }
        // The archive's checksum is tested on reading past the end.
        match self.data.read(&mut [0]).map_err(damaged)? {
            0 => Ok(()),
            _ => Err(damaged(io::Error::other("it is longer than the archive says"))),
        }
    }

    /// All numbers, with the last index running fastest.
    pub(super) fn numbers(self) -> Result<Vec<f64>, Error> {
        let (mut numbers, shape, fortran) = (self.room()?, self.shape.clone(), self.fortran);
        self.stream(|chunk| {
            numbers.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(match shape[..] {
            [rows, columns] if fortran => {
                (0..numbers.len()).map(|i| numbers[i % columns * rows + i / columns]).collect()
            }
            _ => numbers,
        })
    }

    /// All numbers, which must be whole and not negative.
    pub(super) fn indices(self) -> Result<Vec<u32>, Error> {
        let (mut indices, name) = (self.room()?, self.name);
        self.stream(|chunk| {
            // Adding 2^52 leaves a small whole number in the low bits, and this loop vectorises.
            let index = |x: f64| (x + (1u64 << 52) as f64).to_bits() as u32;
            indices.extend(chunk.iter().map(|&x| index(x)));
            let exact = |x: &f64| f64::from(index(*x)) == *x;
            if chunk.iter().fold(true, |all, x| all & exact(x)) {
                return Ok(());
            }
            let wrong = chunk.iter().find(|x| !exact(x)).unwrap_or(&f64::NAN);
            Err(Error::input(format!("`{name}` holds {wrong}, which is not an index")))
        })?;
        Ok(indices)
    }

    fn room<T>(&self) -> Result<Vec<T>, Error> {
        let (name, count, mut room) = (self.name, self.len(), Vec::new());
        limits::check(&format!("numbers in `{name}`"), count, limits::TRANSITIONS + 1)
            .map_err(Error::input)?;
        if self.shape.len() > 2 {
            return Err(Error::input(format!(
                "`{name}` has too many dimensions: {:?}",
                self.shape
            )));
        }
        room.try_reserve_exact(count).map_err(|_| {
            Error::input(format!("there is not enough memory for the {count} numbers in `{name}`"))
        })?;
        Ok(room)
    }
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

    pub(super) fn finish(self) -> io::Result<()> {
        Ok(self.zip.finish().map(drop)?)
    }
}
