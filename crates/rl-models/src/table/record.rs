//! One row of a table, read cell by cell.

use super::header::{Header, expected};
use crate::text::{Numbers, clean_name, excerpt, parse_flag, unescaped};
use rl_core::Key;
use std::borrow::Cow;

/// A row whose cells are asked for by the index of their column among the reader's.
pub(crate) struct Record<'r, 'a> {
    pub(super) header: &'r Header<'r>,
    pub(super) cells: &'r [Cow<'a, str>],
    pub(super) line: u64,
    /// Whether the row is known to be printable ASCII, so that a word needs no cleaning.
    pub(super) ascii: bool,
    pub(super) marks: &'r mut Numbers,
}

impl<'r, 'a> Record<'r, 'a> {
    /// Checks the number of cells. A row that no line end closed must have them all.
    #[inline]
    pub(super) fn check_width(&self, closed: bool) -> Result<(), String> {
        let (Header { width, needed, separator, columns, .. }, count) =
            (self.header, self.cells.len());
        let too_many = self.cells.iter().skip(*width).any(|cell| !cell.is_empty());
        let wanted = || match separator {
            Some(_) => format!("the header has {width}"),
            None => format!("needs {needed} or {width}: {}", expected(columns).replace(',', ", ")),
        };
        let hint = match separator {
            Some(b',') if too_many => "; a decimal comma, or a comma in a name, needs quotes",
            _ if too_many => "",
            Some(_) if !closed && count < *width => "; is the file cut off?",
            _ if count < *needed => "",
            _ => return Ok(()),
        };
        let (first, s) = (excerpt(&self.cells[0]), if count == 1 { "" } else { "s" });
        Err(format!(
            "the row that starts with `{first}` has {count} cell{s}, but {}{hint}",
            wanted()
        ))
    }

    /// Whether the table has this column.
    pub(crate) fn has(&self, column: usize) -> bool {
        self.header.slots[column].is_some()
    }

    /// Whether the table has one column for both of these.
    pub(crate) fn has_as_one(&self, column: usize, other: usize) -> bool {
        self.has(column) && self.header.slots[column] == self.header.slots[other]
    }

    /// A cell as it stands; empty if it is absent.
    #[inline]
    pub(crate) fn text(&self, column: usize) -> &'r str {
        self.cell(column).map_or("", |cell| cell)
    }

    #[inline]
    fn cell(&self, column: usize) -> Option<&'r Cow<'a, str>> {
        self.cells.get(self.header.slots[column]?)
    }

    /// A cell without the apostrophe that keeps a spreadsheet from running it.
    pub(crate) fn literal(&self, column: usize) -> &'r str {
        self.unescaped(self.text(column))
    }

    #[inline]
    fn unescaped<'t>(&self, text: &'t str) -> &'t str {
        if self.header.separator.is_some() { unescaped(text) } else { text }
    }

    #[inline]
    pub(crate) fn name(&self, column: usize) -> Result<Cow<'a, str>, String> {
        let name = match self.cell(column) {
            Some(Cow::Borrowed(text)) => clean_name(self.unescaped(text), self.header.comma_ids),
            _ => clean_name(self.literal(column), false).map(|name| name.into_owned().into()),
        };
        name.map_err(|fault| self.fault(column, &fault))
    }

    #[inline(always)]
    pub(crate) fn key(&self, column: usize) -> Result<Key<'a>, String> {
        if let Some(&Cow::Borrowed(word)) = self.cell(column)
            && self.ascii
            && word.as_bytes().first().is_some_and(u8::is_ascii_alphabetic)
        {
            return Ok(word.into());
        }
        let digits = self.text(column).as_bytes();
        let digit =
            |id: u64, byte: &u8| byte.is_ascii_digit().then(|| 10 * id + u64::from(byte - b'0'));
        if let ([b'1'..=b'9', ..] | [b'0'], ..19) = (digits, digits.len())
            && let Some(id) = digits.iter().try_fold(0, digit)
        {
            return Ok(id.into());
        }
        Ok(self.name(column)?.into())
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, column: usize) -> Result<f64, String> {
        let fault = "is not a finite number, such as -2.5, 1e-3, 1/3, 50% or $1,200";
        self.marks.read(self.text(column), self.line).ok_or_else(|| self.wrong(column, fault))
    }

    #[inline(always)]
    pub(crate) fn probability(&mut self, column: usize) -> Result<f64, String> {
        let p = self.number(column)?;
        if p >= 0.0 { Ok(p) } else { Err(self.wrong(column, "is negative")) }
    }

    /// A whole number from 0, such as a step.
    pub(crate) fn whole(&mut self, column: usize) -> Result<u64, String> {
        let number = self.number(column)?;
        if number >= 0.0 && number.fract() == 0.0 {
            Ok(number as u64)
        } else {
            Err(self.wrong(column, "is not a whole number from 0"))
        }
    }

    #[inline]
    pub(crate) fn flag(&self, column: usize) -> Result<bool, String> {
        parse_flag(self.text(column))
            .ok_or_else(|| self.wrong(column, "is not true or false, yes or no, 1 or 0"))
    }

    /// Says what is wrong with a cell's text.
    #[cold]
    fn wrong(&self, column: usize, fault: &str) -> String {
        match self.text(column) {
            "" => self.fault(column, "is empty"),
            text => self.fault(column, &format!("holds `{}`, which {fault}", excerpt(text))),
        }
    }

    fn fault(&self, column: usize, fault: &str) -> String {
        format!("the cell for `{}` {fault}", self.header.columns[column].name())
    }
}
