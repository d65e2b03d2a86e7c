//! One row of a table, read cell by cell.

use super::{Header, Role, cell};
use crate::text::{Numbers, clean_name, excerpt, is_missing, parse_flag, unescaped};
use rl_core::Key;
use std::borrow::Cow;

/// A row whose cells are asked for by their role.
pub(crate) struct Record<'r, 'a> {
    pub(crate) header: &'a Header,
    pub(super) cells: &'r [Cow<'a, str>],
    /// Counted from the start of the block.
    pub(crate) line: u64,
    /// Whether the row is known to be printable ASCII, so that a word needs no cleaning.
    pub(super) ascii: bool,
    pub(super) numbers: &'r mut Numbers,
}

impl<'r, 'a> Record<'r, 'a> {
    /// Checks the number of cells. A row that no line end closed must have them all.
    #[inline]
    pub(super) fn check_width(&self, closed: bool) -> Result<(), String> {
        let Header { titles, needed, separator, sheet_row, .. } = self.header;
        let (count, width) = (self.cells.len(), titles.written.len());
        let too_many = self.cells.iter().skip(width).any(|cell| !cell.is_empty());
        let hint = match separator {
            Some(b',') if too_many => "; a decimal comma, or a comma in a name, needs quotes",
            _ if too_many => "",
            Some(_) if !closed && count < width && !titles.written[count..].concat().is_empty() => {
                "; is the file cut off?"
            }
            _ if count < *needed && sheet_row.is_none() => "",
            _ => return Ok(()),
        };
        let wanted = match separator {
            Some(_) => format!("the header has {width}"),
            None => format!("needs {needed} or {width}: {}", titles.written.join(", ")),
        };
        let (first, s) = (excerpt(&self.cells[0]), if count == 1 { "" } else { "s" });
        Err(format!("the row that starts with `{first}` has {count} cell{s}, but {wanted}{hint}"))
    }

    #[inline]
    pub(crate) fn has(&self, role: Role) -> bool {
        self.header.slots.has(role)
    }

    /// The cells of a role as they stand.
    #[inline]
    pub(crate) fn texts(&self, role: Role) -> impl Iterator<Item = &'r str> + use<'r, 'a> {
        let cells = self.cells;
        self.header.slots[role].iter().map(move |&slot| cell(cells, slot))
    }

    /// Whether a role has no cell, or only empty ones.
    #[inline]
    pub(crate) fn is_blank(&self, role: Role) -> bool {
        self.texts(role).all(str::is_empty)
    }

    /// Whether no cell is filled but those of this role.
    pub(crate) fn has_only(&self, role: Role) -> bool {
        super::filled(self.cells) == self.header.slots[role].len()
    }

    /// A role's text, without the apostrophe that keeps a spreadsheet from running it.
    pub(crate) fn literal(&self, role: Role) -> Cow<'r, str> {
        match self.header.slots[role][..] {
            [slot] => self.unescaped(cell(self.cells, slot)).into(),
            _ => self.texts(role).map(|t| self.unescaped(t)).collect::<Vec<_>>().join("|").into(),
        }
    }

    #[inline]
    fn unescaped<'t>(&self, text: &'t str) -> &'t str {
        if self.header.separator.is_some() { unescaped(text) } else { text }
    }

    /// A role's name in its one spelling. The values of several columns are joined by `|`.
    pub(crate) fn name(&self, role: Role) -> Result<Cow<'a, str>, String> {
        let slots = &self.header.slots[role];
        if let [slot] = slots[..] {
            return self.name_at(role, slot);
        }
        let mut name = String::with_capacity(32);
        for &slot in slots {
            let part = self.name_at(role, slot)?;
            if part.contains('|') {
                return Err(self.wrong(role.name(), slot, "has a `|`, the sign between variables"));
            }
            name.extend([if name.is_empty() { "" } else { "|" }, &part]);
        }
        Ok(name.into())
    }

    #[inline]
    fn name_at(&self, role: Role, slot: usize) -> Result<Cow<'a, str>, String> {
        let name = match self.cells.get(slot) {
            Some(Cow::Borrowed(text)) => clean_name(self.unescaped(text), self.header.comma_ids),
            _ => clean_name(self.unescaped(cell(self.cells, slot)), false)
                .map(|name| name.into_owned().into()),
        };
        name.map_err(|fault| self.fault(role.name(), slot, &fault))
    }

    #[inline(always)]
    pub(crate) fn key(&self, role: Role) -> Result<Key<'a>, String> {
        if let [slot] = self.header.slots[role][..] {
            if let Some(&Cow::Borrowed(word)) = self.cells.get(slot)
                && self.ascii
                && word.as_bytes().first().is_some_and(u8::is_ascii_alphabetic)
            {
                return Ok(word.into());
            } else if let Some(id) = plain_whole(cell(self.cells, slot)) {
                return Ok(id.into());
            }
        }
        Ok(self.name(role)?.into())
    }

    /// The sum of a role's cells, which is 0 if it has none.
    #[inline(always)]
    pub(crate) fn number(&mut self, role: Role) -> Result<f64, String> {
        let mut sum = 0.0;
        for &slot in &self.header.slots[role] {
            sum += self.number_at(slot).ok_or_else(|| self.wrong(role.name(), slot, NO_NUMBER))?;
        }
        Ok(sum)
    }

    #[inline(always)]
    fn number_at(&mut self, slot: usize) -> Option<f64> {
        self.numbers.read_as(cell(self.cells, slot), self.header.count == Some(slot), self.line)
    }

    /// What the row pays: its reward, its cost, or the one minus the other.
    #[inline(always)]
    pub(crate) fn reward(&mut self) -> Result<f64, String> {
        let (reward, cost) = (self.number(Role::Reward)?, self.number(Role::Cost)?);
        Ok(if self.has(Role::Reward) { reward - cost } else { cost })
    }

    #[inline(always)]
    pub(crate) fn probability(&mut self) -> Result<f64, String> {
        let p = self.number(Role::Probability)?;
        if p < 0.0 {
            return Err(self.refuse(Role::Probability, "is negative"));
        }
        let bare = || self.texts(Role::Probability).all(|text| !text.ends_with('%'));
        Ok(if self.header.percent && bare() { p / 100.0 } else { p })
    }

    /// A value, which may be infinite.
    pub(crate) fn value(&mut self) -> Result<f64, String> {
        self.texts(Role::Value).find_map(infinity).map_or_else(|| self.number(Role::Value), Ok)
    }

    /// The number in a column of a wide table, unless its cell is blank, a dash or `NA`.
    #[inline]
    pub(crate) fn entry(&mut self, (slot, name): &(usize, String)) -> Result<Option<f64>, String> {
        match cell(self.cells, *slot) {
            "" | "-" | "–" | "—" => Ok(None),
            text if is_missing(text) && text != "#N/A" => Ok(None),
            text => (self.number_at(*slot).or_else(|| infinity(text)).map(Some))
                .ok_or_else(|| self.wrong(name, *slot, NO_NUMBER)),
        }
    }

    /// The numbers of a wide row, each with the index that `indices` gives its column.
    pub(crate) fn entries(&mut self, indices: &[usize]) -> Result<Vec<(usize, f64)>, String> {
        let columns = self.header.wide.iter().zip(indices);
        let entry = |(column, &index)| Ok(self.entry(column)?.map(|number| (index, number)));
        columns.map(entry).filter_map(Result::transpose).collect()
    }

    /// A whole number from 0, such as a step.
    #[inline]
    pub(crate) fn whole(&mut self, role: Role) -> Result<u64, String> {
        if let [slot] = self.header.slots[role][..]
            && let Some(whole) = plain_whole(cell(self.cells, slot))
        {
            return Ok(whole);
        }
        match self.number(role)? {
            number if number >= 0.0 && number.fract() == 0.0 => Ok(number as u64),
            _ => Err(self.refuse(role, "is not a whole number from 0")),
        }
    }

    /// Whether any of a role's cells is set.
    #[inline]
    pub(crate) fn flag(&self, role: Role) -> Result<bool, String> {
        let fault = "is not true or false, yes or no, 1 or 0";
        self.header.slots[role].iter().try_fold(false, |any, &slot| {
            let flag = parse_flag(cell(self.cells, slot));
            Ok(any | flag.ok_or_else(|| self.wrong(role.name(), slot, fault))?)
        })
    }

    /// Says what is wrong with the text of a role that the table has.
    #[cold]
    pub(crate) fn refuse(&self, role: Role, fault: &str) -> String {
        self.wrong(role.name(), self.header.slots[role][0], fault)
    }

    #[cold]
    fn wrong(&self, what: &str, slot: usize, fault: &str) -> String {
        match cell(self.cells, slot) {
            "" => self.fault(what, slot, "is empty"),
            text => self.fault(what, slot, &format!("holds `{}`, which {fault}", excerpt(text))),
        }
    }

    fn fault(&self, what: &str, slot: usize, fault: &str) -> String {
        let at =
            self.header.sheet_row.map(|above| format!(" {}", address(above + self.line, slot)));
        format!("the cell{} for `{}` {fault}", at.unwrap_or_default(), excerpt(what))
    }
}

const NO_NUMBER: &str = "is not a finite number, such as -2.5, 1e-3, 1/3, 50% or $1,200";

/// The number of digits that print the same again.
#[inline(always)]
fn plain_whole(text: &str) -> Option<u64> {
    let digit =
        |id: u64, byte: &u8| byte.is_ascii_digit().then(|| 10 * id + u64::from(byte - b'0'));
    let plain = matches!((text.as_bytes(), text.len()), ([b'1'..=b'9', ..] | [b'0'], ..19));
    plain.then(|| text.as_bytes().iter().try_fold(0, digit)).flatten()
}

fn infinity(text: &str) -> Option<f64> {
    let word = unescaped(text);
    word.ends_with(['f', 'y']).then(|| word.parse().ok()).flatten()
}

/// A cell of a sheet as `C5`, from its row (from 1) and its column (from 0).
pub(crate) fn address(row: u64, column: usize) -> String {
    let places = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1));
    let letters: Vec<_> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
    format!("{}{row}", String::from_iter(letters.into_iter().rev()))
}
