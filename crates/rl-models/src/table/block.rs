//! Parsing one block of rows, and handing it on in the order of the file.

use super::frame::Rows;
use super::split::Splitter;
use super::{Header, Record};
use crate::text::{NOT_UTF8, Numbers, line_ends};
use crate::{Error, Flaw, limits};
use rl_core::Fault;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender};

pub(super) enum Content<'a> {
    Text(&'a [u8], u8),
    Rows(&'a dyn Rows, Range<usize>),
}

/// Some rows of a table, with the way to get the state from the block before and to pass it on.
pub(crate) struct Block<'a, S> {
    pub(super) content: Content<'a>,
    pub(super) header: &'a Header,
    pub(super) before: Receiver<Progress<S>>,
    pub(super) after: Sender<Progress<S>>,
    /// Whether enough is wrong to stop reading.
    pub(super) hopeless: &'a AtomicBool,
}

impl<'a, S> Block<'a, S> {
    /// Parses the rows that are not empty and, when its turn has come, gives each to `take` with
    /// its line.
    pub(crate) fn each<T>(
        self,
        parse: impl Fn(&mut Record<'_, 'a>) -> Result<T, String>,
        take: impl Fn(&mut S, u64, T) -> Result<(), String>,
    ) {
        self.hand_on(
            Vec::with_capacity,
            |record, rows| parse(record).map(|row| rows.push((record.line, row))),
            |progress, rows| {
                let taken = rows.into_iter().filter_map(|(line, row)| {
                    let line = progress.lines + line;
                    take(&mut progress.state, line, row)
                        .err()
                        .map(|message| Flaw { line: Some(line), message })
                });
                progress.flaws.extend(taken.take(Fault::SHOWN));
            },
        );
    }

    /// Like [`each`](Self::each), but parses the rows into one batch, which `new` makes for about
    /// so many rows.
    pub(crate) fn all<B>(
        self,
        new: impl FnOnce(usize) -> B,
        parse: impl Fn(&mut Record<'_, 'a>, &mut B) -> Result<(), String>,
        take: impl FnOnce(&mut S, B),
    ) {
        self.hand_on(new, parse, |progress, batch| take(&mut progress.state, batch));
    }

    fn hand_on<B>(
        self,
        new: impl FnOnce(usize) -> B,
        parse: impl Fn(&mut Record<'_, 'a>, &mut B) -> Result<(), String>,
        take: impl FnOnce(&mut Progress<S>, B),
    ) {
        let (header, ascii) = (self.header, self.content.is_printable_ascii());
        let (mut batch, mut numbers) = (new(self.content.rows()), header.numbers.clone());
        let (mut rows, mut faults) = (0, Vec::new());
        let lines = self.content.split(|line, row| {
            let parsed = row.map_err(String::from).and_then(|(cells, closed)| {
                let mut record = Record { header, cells, line, ascii, numbers: &mut numbers };
                record.check_width(closed)?;
                header.check_watched(cells)?;
                parse(&mut record, &mut batch)
            });
            match parsed {
                Ok(()) => rows += 1,
                Err(fault) if faults.len() < Fault::SHOWN => faults.push((line, fault)),
                Err(_) => {}
            }
        });
        // The block before can fail to pass the state on only by a panic, which ends the scan.
        let Ok(mut progress) = self.before.recv() else { return };
        if !self.hopeless.load(Relaxed) {
            let above = progress.lines;
            let flaw = |(line, message)| Flaw { line: Some(above + line), message };
            progress.rows += rows;
            progress.flaws.extend(faults.into_iter().map(flaw));
            progress.numbers.merge(numbers, above);
            take(&mut progress, batch);
            progress.lines += lines;
            self.hopeless.store(
                progress.flaws.len() >= Fault::SHOWN || progress.rows > limits::TRANSITIONS,
                Relaxed,
            );
        }
        self.after.send(progress).ok();
    }
}

/// The cells of a row and whether a line end closed it, or why it cannot be split.
type Split<'r, 'a> = Result<(&'r [Cow<'a, str>], bool), &'static str>;

impl<'a> Content<'a> {
    /// About how many rows there are.
    fn rows(&self) -> usize {
        match self {
            Self::Text(text, _) => memchr::memchr_iter(b'\n', text).count() + 1,
            Self::Rows(_, range) => range.len(),
        }
    }

    fn is_printable_ascii(&self) -> bool {
        let printable = |byte: u8| (byte.wrapping_sub(b' ') < 95) | (byte.wrapping_sub(b'\t') < 5);
        matches!(self, Self::Text(text, _) if text.iter().fold(true, |all, &byte| all & printable(byte)))
    }

    /// Gives each row that is not empty to `row`, with its line. Returns the number of lines.
    #[inline]
    fn split(&self, mut row: impl FnMut(u64, Split<'_, 'a>)) -> u64 {
        let mut cells = Vec::new();
        let any = |cells: &[Cow<str>]| cells.iter().any(|cell| !cell.is_empty());
        match *self {
            Self::Rows(rows, ref range) => {
                for (index, line) in range.clone().zip(1..) {
                    rows.row(index, &mut cells);
                    if any(&cells) {
                        row(line, Ok((&cells, true)));
                    }
                }
                range.len() as u64
            }
            Self::Text(bytes, separator) => {
                let mut splitter = match str::from_utf8(bytes) {
                    Ok(text) => Splitter::new(text, separator),
                    Err(fault) => {
                        row(line_ends(&bytes[..fault.valid_up_to()]) + 1, Err(NOT_UTF8));
                        return line_ends(bytes);
                    }
                };
                while !splitter.rest.is_empty() {
                    let (line, closed) = (splitter.lines + 1, splitter.row(&mut cells));
                    if closed.is_err() || any(&cells) {
                        row(line, closed.map(|closed| (&cells[..], closed)));
                    }
                }
                splitter.lines
            }
        }
    }
}

/// What the blocks so far have given.
pub(super) struct Progress<S> {
    state: S,
    lines: u64,
    rows: usize,
    flaws: Vec<Flaw>,
    numbers: Numbers,
}

impl<S> Progress<S> {
    /// Before the first row, which has so many `lines` above it.
    pub(super) fn new(state: S, lines: u64, header: &Header) -> Self {
        Self { state, lines, rows: 0, flaws: Vec::new(), numbers: header.numbers.clone() }
    }

    pub(super) fn finish(mut self, overlong: bool) -> Result<S, Error> {
        limits::check("rows", self.rows, limits::TRANSITIONS).map_err(Error::input)?;
        if overlong {
            let limit = limits::ROW_BYTES;
            let message = format!(
                "the row is longer than the limit of {limit} bytes, \
                 or a quote in it never closes"
            );
            self.flaws.push(Flaw { line: Some(self.lines + 1), message });
        }
        self.flaws.sort_by_key(|flaw| flaw.line);
        self.flaws.dedup_by(|a, b| a.message == b.message && a.message.contains("--ignore"));
        Error::check(self.flaws)?;
        if let Some((line, fault)) = self.numbers.unsettled() {
            return Err(Error::at(line, fault.to_string()));
        }
        if self.rows == 0 { Err(Error::input("the table has no rows")) } else { Ok(self.state) }
    }
}
