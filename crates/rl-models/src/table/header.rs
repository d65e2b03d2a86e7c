//! Finding the header, which tells the separator and where each column is.

use super::split::Splitter;
use crate::Error;
use crate::text::{Mark, NOT_UTF8, Numbers, clean_name, excerpt, line_ends};
use std::borrow::Cow;

/// How many lines may stand above the header.
const PREAMBLE: usize = 100;

/// A column that a reader looks for.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    /// Its name, then others that mean the same; as [`plain`] spells them.
    names: &'static [&'static str],
    required: bool,
}

impl Column {
    pub(crate) const STATE: Self = Self::new(&[
        "state",
        "idstatefrom",
        "idstate",
        "fromstate",
        "statefrom",
        "currentstate",
        "from",
        "observation",
        "obs",
        "s",
    ]);
    pub(crate) const ACTION: Self = Self::new(&["action", "idaction", "a"]);
    pub(crate) const NEXT: Self = Self::new(&[
        "next",
        "idstateto",
        "nextstate",
        "tostate",
        "stateto",
        "to",
        "nextobservation",
        "nextobs",
        "s'",
        "s′",
    ]);
    pub(crate) const PROBABILITY: Self = Self::new(&["probability", "probabilities", "prob", "p"]);
    pub(crate) const REWARD: Self = Self::new(&["reward", "r"]);
    pub(crate) const TERMINATED: Self =
        Self::new(&["terminated", "termination", "terminal", "isterminal", "isterminated", "done"])
            .optional();

    pub(crate) const fn new(names: &'static [&'static str]) -> Self {
        Self { names, required: true }
    }

    pub(crate) const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub(super) fn name(self) -> &'static str {
        self.names[0]
    }
}

/// Where a table keeps the columns that a reader looks for.
pub(super) struct Header<'a> {
    pub(super) columns: &'a [Column],
    /// For each column, its place in a row.
    pub(super) slots: Vec<Option<usize>>,
    /// The most cells that a row may fill.
    pub(super) width: usize,
    /// The fewest cells that a row may have.
    pub(super) needed: usize,
    /// `None` if the rows come already split.
    pub(super) separator: Option<u8>,
    /// Whether `3,0` is the id 3, and not a pair of coordinates.
    pub(super) comma_ids: bool,
    pub(super) numbers: Numbers,
}

impl<'a> Header<'a> {
    fn new(
        columns: &'a [Column],
        slots: Vec<Option<usize>>,
        width: usize,
        separator: Option<u8>,
    ) -> Self {
        let required = columns.iter().zip(&slots).filter(|(column, _)| column.required);
        let needed = required.filter_map(|(_, slot)| *slot).max().map_or(0, |last| last + 1);
        let mark = if separator == Some(b';') { Mark::Comma } else { Mark::Point };
        let numbers = Numbers::new(mark, mark);
        Self { columns, slots, width, needed, separator, comma_ids: false, numbers }
    }

    /// For rows that hold the columns in order.
    pub(super) fn in_order(columns: &'a [Column]) -> Self {
        Self::new(columns, (0..columns.len()).map(Some).collect(), columns.len(), None)
    }

    /// Finds the first line that names every required column, and where the rows below it start.
    pub(super) fn find(columns: &'a [Column], top: &[u8]) -> Result<(Self, usize), Error> {
        let text = top.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let line_at = |offset: usize| line_ends(&top[..offset]) + 1;
        let starts = text.match_indices(['\n', '\r']).map(|(end, _)| end + 1);
        let starts =
            [0].into_iter().chain(starts).filter(|&start| !text[start..].starts_with(['\n', '\r']));
        let (mut cells, mut closest) = (Vec::new(), None);
        for start in starts.take(PREAMBLE + 1) {
            for separator in separators(text) {
                let mut splitter = Splitter::new(&text[start..], separator);
                if splitter.row(&mut cells).is_err() {
                    continue;
                }
                let titles: Vec<_> = cells.iter().map(|cell| plain(cell)).collect();
                let slots: Vec<_> = columns.iter().map(|column| slot(column, &titles)).collect();
                let found = slots.iter().flatten().count();
                let header = Self::new(columns, slots, cells.len(), Some(separator));
                let fault =
                    header.fault(&cells, &titles).map(|fault| Error::at(line_at(start), fault));
                if header.absent().all(|column| !column.required) {
                    let end = text.len() - splitter.rest.len();
                    let numbers = header.survey(Splitter::new(splitter.rest, separator));
                    let comma_ids = separator != b',' && !header.names_have_commas(splitter);
                    return fault.map_or(Ok((Self { comma_ids, numbers, ..header }, end)), Err);
                } else if found > closest.as_ref().map_or(0, |&(most, _)| most) {
                    closest = fault.map(|fault| (found, fault));
                }
            }
        }
        Err(match closest {
            _ if top.starts_with(b"PK\x03\x04") => {
                Error::input("this is a workbook or archive, not text: save it as CSV")
            }
            _ if top.starts_with(b"\x93NUMPY") => Error::input(
                "this is one NumPy array: save a model with `np.savez(file, P=P, R=R)`",
            ),
            // The top of a long file may stop up to three bytes into a character.
            _ if top.len() > text.len() + 3 => Error::at(line_at(text.len()), NOT_UTF8),
            Some((_, fault)) => fault,
            _ if text.contains('\0') => Error::input(
                "this is not text, or it needs `--encoding utf-16le` (`encoding` in a config)",
            ),
            _ if text.trim().is_empty() => Error::input("the file is empty"),
            _ => Error::input(format!("there is no header; add the line `{}`", expected(columns))),
        })
    }

    /// A reader of numbers with the decimal mark that the first rows show.
    fn survey(&self, mut rows: Splitter) -> Numbers {
        let (mut numbers, mut cells) = (self.numbers.clone(), Vec::new());
        while !rows.rest.is_empty() && rows.row(&mut cells).is_ok() {
            let numeric = self.columns.iter().zip(&self.slots);
            let numeric =
                numeric.filter(|(c, _)| ["probability", "reward", "value"].contains(&c.name()));
            for cell in numeric.filter_map(|(_, slot)| cells.get((*slot)?)) {
                numbers.read(cell, 0);
            }
        }
        let customary = if self.separator == Some(b';') { Mark::Comma } else { Mark::Point };
        Numbers::new(numbers.shown().unwrap_or(customary), customary)
    }

    /// Whether the first rows have a name such as `0,1`.
    fn names_have_commas(&self, mut rows: Splitter) -> bool {
        let naming = [Column::STATE, Column::ACTION, Column::NEXT].map(Column::name);
        let named = self
            .columns
            .iter()
            .zip(&self.slots)
            .filter(|(column, _)| naming.contains(&column.name()));
        let (slots, mut cells): (Vec<_>, _) =
            (named.filter_map(|(_, slot)| *slot).collect(), Vec::new());
        while rows.row(&mut cells) == Ok(true) {
            let mut names = slots.iter().filter_map(|&slot| cells.get(slot));
            if names.any(|name| clean_name(name, true).is_ok_and(|name| name.contains(','))) {
                return true;
            }
        }
        false
    }

    fn absent(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().zip(&self.slots).filter(|(_, slot)| slot.is_none()).map(|pair| pair.0)
    }

    /// A column that is missing, misspelt or there twice.
    fn fault(&self, cells: &[Cow<str>], titles: &[String]) -> Option<String> {
        let spare = || (0..titles.len()).filter(|slot| !self.slots.contains(&Some(*slot)));
        let absent = self.absent().filter_map(|column| {
            let name = column.name();
            let slip = |&slot: &usize| {
                titles[slot].len() <= name.len() + 2
                    && strsim::osa_distance(&titles[slot], name) <= name.len() / 5
            };
            match spare().find(slip) {
                Some(slot) => {
                    Some(format!("`{name}` (is `{}` meant to be it?)", excerpt(&cells[slot])))
                }
                None => column.required.then(|| format!("`{name}`")),
            }
        });
        let absent: Vec<_> = absent.collect();
        if !absent.is_empty() {
            let (absent, expected) = (absent.join(", no "), expected(self.columns));
            let log = "; to read a log of recorded steps, use a config with `kind = \"log\"`";
            let cost = "; for costs, name that column `reward` and add `--minimize` \
                (`objective = \"minimize\"` in a config)";
            let percent = "; for percentages, name that column `probability` and write `%` in its \
                cells, or add `--normalize`";
            let hint = match &*absent {
                "`probability`" if titles.iter().any(|title| title.contains('%')) => percent,
                "`probability`" => log,
                "`reward`" if titles.iter().any(|title| title.contains("cost")) => cost,
                _ => "",
            };
            return Some(format!("the header has no column {absent}; it needs `{expected}`{hint}"));
        }
        let twice = spare().find(|&other| {
            self.slots.iter().flatten().any(|&slot| titles[slot] == titles[other])
        })?;
        Some(format!("the header has two columns `{}`", excerpt(&cells[twice])))
    }
}

/// The separator that a first line `sep=;` names, or all that are in common use.
fn separators(text: &str) -> Vec<u8> {
    match text.trim_start_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', named, ..] if named.is_ascii() && !b"\n\r\" ".contains(named) => {
            vec![*named]
        }
        _ => b",;\t|".to_vec(),
    }
}

/// A title without case, spaces, underscores and a unit in brackets. Other signs count: `state'` is
/// not `state`.
fn plain(title: &str) -> String {
    let name = title
        .split_once(['(', '['])
        .filter(|(_, unit)| !unit.contains('%'))
        .map_or(title, |parts| parts.0);
    name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-.#?".contains(c), "")
}

fn slot(column: &Column, titles: &[String]) -> Option<usize> {
    let fits = |title: &str, name: &str| {
        title == name || name.len() > 1 && title.strip_suffix('s') == Some(name)
    };
    column.names.iter().find_map(|name| titles.iter().position(|title| fits(title, name)))
}

pub(super) fn expected(columns: &[Column]) -> String {
    let required = columns.iter().filter(|column| column.required);
    required.map(|column| column.name()).collect::<Vec<_>>().join(",")
}
