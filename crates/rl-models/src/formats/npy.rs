//! One NumPy array, streamed as `f64` whatever its type.

use crate::text::{Decimal, excerpt};
use crate::{Error, limits};
use std::io::{self, Read};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses longer headers.
const HEADER_BYTES: usize = 10_000;

/// How many numbers are converted at a time; few enough to stay in the cache.
const CHUNK: usize = 1 << 13;

const PICKLED: &str = "holds pickled Python objects, which are never loaded: \
    save an array of numbers, such as `np.array(x, dtype=float)`";

/// An array whose header has been read.
pub(super) struct Array<'a> {
    name: &'a str,
    pub(super) shape: Vec<usize>,
    /// Whether the first index runs fastest.
    pub(super) fortran: bool,
    item: Item,
    data: Box<dyn Read + 'a>,
}

pub(super) fn damaged(what: &str, fault: impl ToString) -> Error {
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
    /// In an array of texts, the bytes of each character.
    character: Option<usize>,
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
                    character: None,
                    decode: |bytes, numbers| {
                        numbers.extend(
                            bytes.as_chunks().0.iter().map(|&b| <$type>::from_le_bytes(b) as f64),
                        );
                    },
                }
            };
        }
        let kind = descr.trim_start_matches(['<', '>', '|', '=']);
        if let Some((code @ ("U" | "S"), length)) = kind.split_at_checked(1)
            && let Ok(length @ 1..) = length.parse::<u16>()
        {
            let unit = if code == "U" { item!(u32) } else { item!(u8) };
            return Ok(Self {
                size: unit.size * usize::from(length),
                character: Some(unit.size),
                ..unit
            });
        }
        Ok(match kind {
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

impl<'a> Array<'a> {
    /// Reads the header of a file of `size` bytes.
    pub(super) fn new(
        name: &'a str,
        size: u64,
        mut data: Box<dyn Read + 'a>,
    ) -> Result<Self, Error> {
        let damaged = |fault: &dyn ToString| damaged(&format!("`{name}`"), fault.to_string());
        let (header, length) = read_header(&mut data).map_err(|fault| damaged(&fault))?;
        let (descr, fortran, shape) = parse_header(&header)
            .ok_or_else(|| damaged(&"its header is not that of a plain array"))?;
        let item = Item::parse(descr).map_err(|fault| Error::input(format!("`{name}` {fault}")))?;
        let bytes = shape.iter().try_fold(item.size, |bytes: usize, &n| bytes.checked_mul(n));
        if bytes.and_then(|bytes| bytes.checked_add(length)).map(|bytes| bytes as u64) != Some(size)
        {
            return Err(damaged(&format!("its size does not fit its shape {shape:?}")));
        }
        Ok(Self { name, shape, fortran, item, data })
    }

    pub(super) fn is_text(&self) -> bool {
        self.item.character.is_some()
    }

    /// All items as texts, be they texts or numbers.
    pub(super) fn texts(self) -> Result<Vec<String>, Error> {
        let Some(unit) = self.item.character else {
            return Ok(self.numbers()?.into_iter().map(|x| Decimal(x).to_string()).collect());
        };
        let (width, item) =
            (self.item.size / unit, Item { size: unit, character: None, ..self.item });
        let codes = Self { shape: vec![self.len() * width], item, ..self }.indices()?;
        let text = |codes: &[u32]| {
            let characters = codes.iter().take_while(|&&code| code != 0);
            characters
                .map(|&code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
                .collect()
        };
        Ok(codes.chunks(width).map(text).collect())
    }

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
        if self.is_text() {
            return Err(Error::input(format!("`{}` holds text, not numbers", self.name)));
        }
        let (Item { size, big_endian, decode, .. }, mut left) = (&self.item, self.len());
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
