//! The one reader of tables, behind models, policies, values and logs.
//!
//! A file is streamed in blocks of whole rows, so memory does not depend on its length. Each core
//! parses a block, waits until the one before has been handed on, and hands on its own.

mod header;
mod record;
mod split;

pub(crate) use header::Column;
pub(crate) use record::Record;

use crate::text::{self, Encoding, NOT_UTF8, Numbers, line_ends};
use crate::{Error, Flaw, limits};
use header::Header;
use rayon::prelude::*;
use rl_core::Fault;
use split::{Splitter, whole_rows};
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};

/// Where the rows of a table are.
#[derive(Clone, Copy)]
pub(crate) enum Table<'a> {
    /// In a file of separated text with a header.
    File(&'a Path, Option<Encoding>),
    /// In memory, with the columns in order.
    Rows(&'a [Vec<String>]),
}

impl Table<'_> {
    /// Calls `work` on every block, and returns the state that the blocks have passed along. The
    /// error lists the first few rows that were refused.
    pub(crate) fn scan<S: Send>(
        self,
        columns: &[Column],
        state: S,
        work: impl Fn(Block<S>) + Sync,
    ) -> Result<S, Error> {
        let (first, mut before) = channel();
        let mut turn = || {
            let (after, next) = channel();
            (std::mem::replace(&mut before, next), after)
        };
        let progress = |lines, marks| Progress { state, lines, rows: 0, flaws: Vec::new(), marks };
        let hopeless = AtomicBool::new(false);
        let run = |header: &Header, content: Content, (before, after)| {
            work(Block { content, header, before, after, hopeless: &hopeless });
        };
        let overlong = match self {
            Self::Rows(rows) => {
                let header = Header::in_order(columns);
                first.send(progress(0, header.numbers.clone())).ok();
                run(&header, Content::Rows(rows), turn());
                false
            }
            Self::File(path, encoding) => {
                let mut stream = Stream {
                    input: Box::new(text::open(path, encoding)?),
                    rest: Vec::new(),
                    ended: false,
                };
                stream.fill()?;
                let (header, start) = Header::find(columns, &stream.rest)?;
                let above = line_ends(stream.rest.drain(..start).as_slice());
                first.send(progress(above, header.numbers.clone())).ok();
                let (separator, small, mut failure) =
                    (header.separator.unwrap_or(b','), stream.ended, Ok(()));
                let next = || stream.block(separator).map_err(|error| failure = Err(error)).ok()?;
                let blocks = std::iter::from_fn(next)
                    .take_while(|_| !hopeless.load(Relaxed))
                    .map(|text| (text, turn()));
                let run = |(text, turn): (Vec<u8>, _)| {
                    run(&header, Content::Text(&text, separator), turn)
                };
                if small {
                    blocks.for_each(run)
                } else {
                    blocks.fuse().par_bridge().for_each(run)
                }
                failure?;
                !stream.rest.is_empty() && !hopeless.load(Relaxed)
            }
        };
        let progress = before.recv().map_err(std::io::Error::other)?;
        progress.finish(overlong)
    }
}

/// A file, cut into blocks of whole rows.
struct Stream {
    input: Box<dyn Read + Send>,
    /// What is read but in no block yet. If any is left at the end, a row was too long.
    rest: Vec<u8>,
    ended: bool,
}

impl Stream {
    fn fill(&mut self) -> std::io::Result<()> {
        let mut filled = self.rest.len();
        self.rest.resize(limits::ROW_BYTES, 0);
        while filled < limits::ROW_BYTES && !self.ended {
            let count = self.input.read(&mut self.rest[filled..])?;
            (filled, self.ended) = (filled + count, count == 0);
        }
        self.rest.truncate(filled);
        Ok(())
    }

    fn block(&mut self, separator: u8) -> std::io::Result<Option<Vec<u8>>> {
        self.fill()?;
        let length =
            if self.ended { Some(self.rest.len()) } else { whole_rows(&self.rest, separator) };
        Ok(length.filter(|&length| length > 0).map(|length| {
            let rest = self.rest.split_off(length);
            std::mem::replace(&mut self.rest, rest)
        }))
    }
}

enum Content<'a> {
    Text(&'a [u8], u8),
    Rows(&'a [Vec<String>]),
}

/// Some rows of a table, with the way to get the state from the block before and to pass it on.
pub(crate) struct Block<'a, S> {
    content: Content<'a>,
    header: &'a Header<'a>,
    before: Receiver<Progress<S>>,
    after: Sender<Progress<S>>,
    /// Whether enough is wrong to stop reading.
    hopeless: &'a AtomicBool,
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
            |record| Ok((record.line, parse(record)?)),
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

    /// Like [`each`](Self::each), but gives the rows all at once.
    pub(crate) fn all<T>(
        self,
        parse: impl Fn(&mut Record<'_, 'a>) -> Result<T, String>,
        take: impl FnOnce(&mut S, &[T]),
    ) {
        self.hand_on(parse, |progress, rows| take(&mut progress.state, &rows));
    }

    fn hand_on<T>(
        self,
        parse: impl Fn(&mut Record<'_, 'a>) -> Result<T, String>,
        take: impl FnOnce(&mut Progress<S>, Vec<T>),
    ) {
        let (mut rows, mut faults, mut marks) =
            (Vec::with_capacity(self.content.rows()), Vec::new(), self.header.numbers.clone());
        let ascii = self.content.is_printable_ascii();
        let lines = self.content.split(|line, row| {
            let parsed = row.map_err(String::from).and_then(|(cells, closed)| {
                let mut record =
                    Record { header: self.header, cells, line, ascii, marks: &mut marks };
                record.check_width(closed).and_then(|()| parse(&mut record))
            });
            match parsed {
                Ok(row) => rows.push(row),
                Err(fault) if faults.len() < Fault::SHOWN => faults.push((line, fault)),
                Err(_) => {}
            }
        });
        // The block before can fail to pass the state on only by a panic, which ends the scan.
        let Ok(mut progress) = self.before.recv() else { return };
        if !self.hopeless.load(Relaxed) {
            let above = progress.lines;
            progress.rows += rows.len();
            progress.flaws.extend(
                faults
                    .into_iter()
                    .map(|(line, message)| Flaw { line: Some(above + line), message }),
            );
            progress.marks.merge(marks, above);
            take(&mut progress, rows);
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
            Self::Rows(rows) => rows.len(),
        }
    }

    fn is_printable_ascii(&self) -> bool {
        let printable = |byte: u8| (byte.wrapping_sub(b' ') < 95) | (byte.wrapping_sub(b'\t') < 5);
        matches!(self, Self::Text(text, _) if text.iter().fold(true, |all, &byte| all & printable(byte)))
    }

    /// Gives each row that is not empty to `row`, with its line. Returns the number of lines.
    #[inline]
    fn split(&self, mut row: impl FnMut(u64, Split<'_, 'a>)) -> u64 {
        let filled = |cells: &[Cow<str>]| cells.iter().any(|cell| !cell.is_empty());
        let mut cells = Vec::new();
        match *self {
            Self::Rows(rows) => {
                for (texts, line) in rows.iter().zip(1..) {
                    cells = texts.iter().map(|cell| cell.trim().into()).collect();
                    if filled(&cells) {
                        row(line, Ok((&cells, true)));
                    }
                }
                rows.len() as u64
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
                    if closed.is_err() || filled(&cells) {
                        row(line, closed.map(|closed| (&cells[..], closed)));
                    }
                }
                splitter.lines
            }
        }
    }
}

/// What the blocks so far have given.
struct Progress<S> {
    state: S,
    lines: u64,
    rows: usize,
    flaws: Vec<Flaw>,
    marks: Numbers,
}

impl<S> Progress<S> {
    fn finish(mut self, overlong: bool) -> Result<S, Error> {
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
        Error::check(self.flaws)?;
        if let Some((line, fault)) = self.marks.unsettled() {
            return Err(Error::at(line, fault.to_string()));
        }
        if self.rows == 0 { Err(Error::input("the table has no rows")) } else { Ok(self.state) }
    }
}
