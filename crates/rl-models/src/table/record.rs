//! One row of a table, read cell by cell.

use super::header::{Header, expected};
use crate::Flaw;
use crate::text::{clean_name, excerpt, parse_flag, parse_money, parse_number, unescaped};
use rl_core::Key;
use std::borrow::Cow;

/// A row whose cells are asked for by the index of their column among the reader's.
pub(crate) struct Record<'r, 'a> {
    pub(super) header: &'r Header<'r>,
    pub(super) cells: &'r [Cow<'a, str>],
    pub(super) line: u64,
    /// Whether the row is known to be printable ASCII, so that a word needs no cleaning.
    pub(super) ascii: bool,
    pub(super) marks: &'r mut Marks,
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
        let text = self.text(column);
        let Some(number) = parse_number(text) else { return self.money(column) };
        self.marks.note(text, self.line);
        Ok(number)
    }

    #[cold]
    fn money(&mut self, column: usize) -> Result<f64, String> {
        self.marks.note_money(self.text(column));
        parse_money(self.text(column)).ok_or_else(|| {
            let fault = "is not clearly a finite number, such as -2.5, 1e-3, 1/3, 50% or $1,200.00";
            self.wrong(column, fault)
        })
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

/// What a table's numbers show of its decimal mark: `1,600` may be 1.6 or 1600, and only the other
/// numbers can tell.
#[derive(Default)]
pub(super) struct Marks {
    /// Whether a point, and whether a comma, was seen that cannot group thousands.
    decimal: [bool; 2],
    /// The first number whose point, and the first whose comma, can.
    doubtful: [Option<(u64, String)>; 2],
}

impl Marks {
    #[inline]
    fn note(&mut self, number: &str, line: u64) {
        let Some(at) = number.bytes().position(|byte| byte == b'.' || byte == b',') else { return };
        let (whole, fraction) = (&number[..at], &number[at + 1..]);
        let mark = usize::from(number.as_bytes()[at] == b',');
        let digits = || whole.trim_start_matches(|c: char| !c.is_ascii_digit());
        if fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit())
            && matches!(digits().as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        {
            self.doubtful[mark].get_or_insert_with(|| (line, number.into()));
        } else {
            self.decimal[mark] = true;
        }
    }

    /// An amount is never in doubt: of several marks, the first groups thousands.
    fn note_money(&mut self, amount: &str) {
        let mut commas = amount.matches(['.', ',']).map(|mark| mark == ",");
        if let Some(comma) = commas.next() {
            self.decimal[usize::from(comma != commas.next().is_some())] = true;
        }
    }

    /// Adds what a later block showed, which has `above` lines above it.
    pub(super) fn merge(&mut self, later: Self, above: u64) {
        for (mark, doubtful) in later.doubtful.into_iter().enumerate() {
            self.decimal[mark] |= later.decimal[mark];
            self.doubtful[mark] =
                self.doubtful[mark].take().or(doubtful.map(|(line, text)| (above + line, text)));
        }
    }

    /// The first number that stays in doubt. Where no number tells, semicolons go with decimal
    /// commas and other separators with decimal points.
    pub(super) fn flaw(&self, separator: Option<u8>) -> Option<Flaw> {
        let usual = usize::from(separator == Some(b';'));
        let settled =
            |mark: usize| !self.decimal[1 - mark] && (self.decimal[mark] || mark == usual);
        let (line, text) =
            (0..2).filter(|&mark| !settled(mark)).find_map(|mark| self.doubtful[mark].as_ref())?;
        let (grouped, decimal) = (text.replace(['.', ','], ""), format!("{text}0"));
        let message = format!(
            "`{text}` is ambiguous, as its mark may group thousands or begin decimals: \
             write {grouped} or {decimal}"
        );
        Some(Flaw { line: Some(*line), message })
    }
}
