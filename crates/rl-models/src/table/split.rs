//! Cutting separated text into rows and cells.
//!
//! Quoting follows RFC 4180, and spaces may stand around the quotes. Large files are cut into blocks
//! of whole rows, so that all cores can parse them. `docs/model-files.md` compares this with the
//! CSV crates.

use crate::text::line_ends;
use memchr::{memchr, memchr_iter, memrchr2};
use std::borrow::Cow;

/// The rows of a text, one after the other.
pub(super) struct Splitter<'a> {
    pub(super) rest: &'a str,
    separator: u8,
    /// How many line ends have been passed.
    pub(super) lines: u64,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { rest: text, separator, lines: 0 }
    }

    /// Replaces `cells` with those of the next row, trimmed. Says whether a line end closed it.
    #[inline]
    pub(super) fn row(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<bool, &'static str> {
        cells.clear();
        let (mut rest, mut stray) = (self.rest, false);
        let ended = loop {
            // Columns that are aligned with spaces have runs of them.
            if self.separator == b' ' {
                rest = rest.trim_start_matches(' ');
            }
            let mut end = cell_end(rest.as_bytes(), self.separator);
            let cell = trim(&rest[..end]);
            if cell.starts_with('"') && rest.trim_start_matches(' ').starts_with('"') {
                rest = &rest.trim_start_matches(' ')[1..];
                let Some((close, doubled)) = closing_quote(rest.as_bytes()) else {
                    self.rest = "";
                    return Err(UNCLOSED);
                };
                let inner = trim(&rest[..close]);
                cells.push(if doubled { inner.replace("\"\"", "\"").into() } else { inner.into() });
                if rest[..close].bytes().fold(false, |any, byte| any | (byte <= b'\r')) {
                    self.lines += line_ends(&rest.as_bytes()[..close]);
                }
                rest = &rest[close + 1..];
                end = cell_end(rest.as_bytes(), self.separator);
                stray |= !trim(&rest[..end]).is_empty();
            } else {
                cells.push(cell.into());
            }
            let stop = rest.as_bytes().get(end).copied();
            rest = rest.get(end + 1..).unwrap_or("");
            match stop {
                Some(b'\r') if rest.starts_with('\n') => rest = &rest[1..],
                Some(byte) if byte == self.separator => continue,
                _ => {}
            }
            break stop.is_some();
        };
        if self.separator == b' ' {
            cells.pop_if(|last| last.is_empty());
        }
        self.rest = rest;
        self.lines += u64::from(ended);
        if stray {
            Err("text follows a closing quote: double the quotes inside a cell")
        } else {
            Ok(ended)
        }
    }
}

const UNCLOSED: &str = "a quote opens here and never closes; is the file cut off?";

#[inline]
fn trim(cell: &str) -> &str {
    let solid = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if solid(cell.as_bytes().first()) && solid(cell.as_bytes().last()) {
        return cell;
    }
    cell.trim_matches(|c: char| c.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&c))
}

/// Where the first separator or line end is. Cells are too short for a call to `memchr` to pay, so
/// this tests eight bytes at a time in a word.
#[inline]
fn cell_end(text: &[u8], separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = text.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        // The lowest bit set marks the first match; those above it may be false.
        let matches = |byte: u8| {
            let zero_if_equal = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
            zero_if_equal.wrapping_sub(ONES) & !zero_if_equal & (ONES << 7)
        };
        let found = matches(separator) | matches(b'\n') | matches(b'\r');
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    let stop = tail.iter().position(|byte| [separator, b'\n', b'\r'].contains(byte));
    8 * words.len() + stop.unwrap_or(tail.len())
}

/// Where the first quote that is not doubled is, and whether doubled ones come before it.
fn closing_quote(text: &[u8]) -> Option<(usize, bool)> {
    let mut from = 0;
    loop {
        let quote = from + memchr(b'"', &text[from..])?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > 0));
        }
        from = quote + 2;
    }
}

/// The length of the whole rows in a text that starts with a row and may stop anywhere.
pub(super) fn whole_rows(text: &[u8], separator: u8) -> Option<usize> {
    // A final CR may be half of a CRLF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let (mut quotes, mut open) = (Vec::new(), None);
    for quote in memchr_iter(b'"', text) {
        let before = || text[..quote].iter().rfind(|&&byte| byte != b' ' || separator == b' ');
        if let Some(start) = open.take() {
            quotes.push(start..quote);
        } else if let Some(doubled) = quotes.pop_if(|last| last.end + 1 == quote) {
            open = Some(doubled.start);
        } else if before().is_none_or(|byte| [separator, b'\n', b'\r'].contains(byte)) {
            open = Some(quote);
        }
    }
    let mut end = open.unwrap_or(text.len());
    for quoted in quotes.into_iter().rev().chain(std::iter::once(0..0)) {
        if let Some(line_end) = memrchr2(b'\n', b'\r', &text[quoted.end..end]) {
            return Some(quoted.end + line_end + 1);
        }
        end = quoted.start;
    }
    None
}
