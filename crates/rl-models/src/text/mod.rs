//! Text as people save and type it: encodings, numbers, names and typos.

mod cell;
mod gzip;
mod number;

pub(crate) use cell::{Decimal, LabelCell, clean_name, is_missing, parse_flag, unescaped};
pub use cell::{byte_order_mark, csv_cell, has_ascii_names};
pub(crate) use number::{Mark, Numbers};
pub use number::{NumberError, parse_number, parse_whole};

use crate::{Error, limits};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use unicode_normalization::UnicodeNormalization;

/// A text encoding, parsed from a label of the WHATWG Encoding Standard such as `windows-1252`,
/// `latin1`, `shift_jis` or `gbk`. UTF-8 needs none, nor does UTF-16 with a byte-order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let hint = "try windows-1252, latin2, shift_jis, gbk, euc-kr or utf-16le";
        known
            .map(Self)
            .ok_or_else(|| Error::parameter("encoding", format!("`{label}` is unknown; {hint}")))
    }
}

/// Reads a whole text file, without its byte-order mark.
pub fn read_file(path: &Path, encoding: Option<Encoding>) -> Result<String, Error> {
    let read = || {
        let size = path.metadata().map_or(0, |file| file.len());
        limits::check("bytes", size as usize, limits::TEXT_BYTES).map_err(Error::input)?;
        let mut bytes = Vec::new();
        open(path, encoding)?.take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        limits::check("bytes", bytes.len(), limits::TEXT_BYTES).map_err(Error::input)?;
        String::from_utf8(bytes).map_err(|fault| {
            let valid = &fault.as_bytes()[..fault.utf8_error().valid_up_to()];
            Error::at(line_ends(valid) + 1, NOT_UTF8)
        })
    };
    read().map_err(|error| error.in_file(path))
}

pub(crate) const NOT_UTF8: &str = "the text is not UTF-8: save it as UTF-8, or name its encoding, \
    as in `--encoding windows-1252` or `gbk` (`encoding` in a config)";

/// A file as a stream of bytes that should be UTF-8.
pub(crate) fn open(
    path: &Path,
    encoding: Option<Encoding>,
) -> Result<impl Read + Send + use<>, Error> {
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(encoding.map(|encoding| encoding.0))
        .bom_override(true)
        .strip_bom(true)
        // Passing through would keep a UTF-8 mark from overriding the named encoding.
        .utf8_passthru(encoding.is_none())
        .build(gzip::open(path)?))
}

/// Refuses a file whose first bytes show that it is no text, and says what it is.
pub(crate) fn check_kind(top: &[u8]) -> Result<(), Error> {
    const SAVE: &str = "save the table as CSV";
    const UNPACK: &str = "unpack it, or pack it with gzip";
    let kinds: [(&[u8], _, _); 12] = [
        (
            b"PK\x03\x04",
            "a zip archive",
            "unpack it or, if it is a workbook or NumPy's, give it the extension .xlsx or .npz",
        ),
        (b"\xd0\xcf\x11\xe0", "an Office file", "if it is a workbook, give it the extension .xls"),
        (b"\x93NUMPY", "a NumPy array", "it goes only with a model in .npy or .npz files"),
        (b"PAR1", "a Parquet file", SAVE),
        (b"ARROW1", "an Arrow or Feather file", SAVE),
        (b"\x89HDF", "an HDF5 file", SAVE),
        (b"MATLAB ", "a MATLAB file", "save its arrays with NumPy's `savez`"),
        (b"SQLite format 3", "an SQLite database", SAVE),
        (b"\x80", "a Python pickle, which is never loaded", SAVE),
        (b"BZh", "packed by bzip2", UNPACK),
        (b"\xfd7zXZ", "packed by xz", UNPACK),
        (b"\x28\xb5\x2f\xfd", "packed by Zstandard", UNPACK),
    ];
    let kind = kinds.iter().find(|(magic, ..)| top.starts_with(magic));
    kind.map_or(Ok(()), |(_, kind, fix)| Err(Error::input(format!("this is {kind}: {fix}"))))
}

/// Counts LF, CRLF and CR.
pub(crate) fn line_ends(text: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// The candidate that `name` is most likely a slip for, if any is close.
///
/// ```
/// # use rl_models::text::nearest;
/// assert_eq!(nearest("Wron", ["new", "worn", "broken"]), Some("worn"));
/// assert_eq!(nearest("scrap", ["new", "worn", "broken"]), None);
/// ```
pub fn nearest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // The distance takes quadratic time, and a long text is no slip of the keyboard.
    const LONGEST: usize = 200;
    let lower = name.to_lowercase();
    let length = lower.chars().count();
    let reach = if length > LONGEST { 0 } else { (length + 1) / 3 };
    let scored = candidates.into_iter().filter_map(|candidate| {
        let other = candidate.as_ref();
        if other == name || other.chars().count().abs_diff(length) > reach {
            return None;
        }
        let other = other.to_lowercase();
        let distance = if reach == 0 {
            usize::from(other != lower)
        } else {
            strsim::osa_distance(&lower, &other)
        };
        (distance <= reach).then_some((distance, candidate))
    });
    scored.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// Whether two names differ only as typing errors make them, and not as names in a series do: in
/// case, width or a final period, by two swapped letters, or by one small letter more.
pub(crate) fn is_slip(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.trim_end_matches('.').nfkc().collect::<Vec<_>>();
    let mut both = [letters(a), letters(b)];
    both.sort_by_key(Vec::len);
    let [short, long] = both;
    let same = |a: &[char], b: &[char]| {
        a.iter().flat_map(|c| c.to_lowercase()).eq(b.iter().flat_map(|c| c.to_lowercase()))
    };
    let common = short.iter().zip(&long).take_while(|(a, b)| a == b).count();
    short.len() >= 3
        && match (&short[common..], &long[common..]) {
            (short, long) if same(short, long) => a != b,
            ([a, b, short @ ..], [c, d, long @ ..]) if (a, b, short) == (d, c, long) => {
                a.is_lowercase() && b.is_lowercase()
            }
            (short, [extra, long @ ..]) => extra.is_lowercase() && short == long && common > 0,
            _ => false,
        }
}

/// The names that differ from an earlier one in letter case alone, each after that one.
pub(crate) fn case_twins(names: &[String]) -> impl Iterator<Item = (&String, &String)> {
    let mut seen = foldhash::HashMap::default();
    names.iter().filter_map(move |name| Some((seen.insert(name.to_lowercase(), name)?, name)))
}

/// "; did you mean …?", or nothing. Numbers that look alike are not alike.
pub(crate) fn did_you_mean(name: &str, candidates: impl IntoIterator<Item: ToString>) -> String {
    let candidates = candidates.into_iter().map(|candidate| candidate.to_string());
    let near = name.parse::<i64>().is_err().then(|| nearest(name, candidates)).flatten();
    near.map_or_else(String::new, |near| format!("; did you mean `{near}`?"))
}

/// The start of a text, fit to be shown in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 60;
    let printable =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    let more = text.chars().nth(SHOWN).map(|_| "…".to_owned());
    text.chars().take(SHOWN).map(printable).chain(more).collect()
}

#[cfg(test)]
mod tests {
    use super::is_slip;

    #[test]
    fn slips_are_told_from_names_in_a_series() {
        for slip in ["Worn", "worn.", "ｗｏｒｎ", "wron", "wor", "woorn"] {
            assert!(is_slip(slip, "worn") && is_slip("worn", slip), "{slip}");
        }
        let distinct = [
            ("s12", "s21"),
            ("s12", "s123"),
            ("room a", "room b"),
            ("goal", "goalB"),
            ("old", "cold"),
            ("a", "A"),
            ("new", "new"),
        ];
        for (a, b) in distinct {
            assert!(!is_slip(a, b), "{a} {b}");
        }
    }
}
