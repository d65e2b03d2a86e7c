//! The one reader of tables, behind models, policies, values and logs.
//!
//! A reader says in a [`Schema`] what it looks for. Opening a table finds its [`Header`], which
//! gives each column a [`Role`]; scanning it then gives each row as a [`Record`].
//!
//! A file is streamed in blocks of whole rows, so memory does not depend on its length. Each core
//! parses a block, waits until the one before has been handed on, and hands on its own.

mod block;
mod frame;
mod header;
mod parameter;
mod record;
mod roles;
mod schema;
mod split;
mod top;
mod unused;
mod wide;

pub(crate) use block::Block;
pub use frame::{Cells, Frame};
pub(crate) use header::Header;
pub use parameter::{Parameter, ParameterOptions, read_parameter};
pub(crate) use record::{Record, address};
pub use roles::{Columns, Role};
pub(crate) use roles::{DONE, among, listed, plain};
pub(crate) use schema::{Schema, Wide};
pub(crate) use unused::{Concern, shell_word};

use crate::text::{self, Encoding, excerpt, line_ends};
use crate::{Error, limits};
use block::{Content, Progress};
use frame::Rows;
use rayon::prelude::*;
use schema::Titles;
use split::whole_rows;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::channel;
use top::Top;

/// How many rows of a frame make a block.
const BLOCK_ROWS: usize = 1 << 12;

/// The cells of a row.
type Row<'a> = Vec<Cow<'a, str>>;

/// A cell of a row; empty if the row is shorter.
#[inline]
fn cell<'r>(row: &'r [Cow<str>], slot: usize) -> &'r str {
    row.get(slot).map_or("", |cell| cell)
}

fn filled(row: &[Cow<str>]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Where a table is.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// In a file of separated text.
    File(&'a Path, Option<Encoding>),
    /// In the rows of the sheet with this name, from cell A1.
    Sheet(&'a str, &'a [Vec<String>]),
    Frame(&'a Frame<'a>),
    /// In rows whose columns have these roles.
    Rows(&'a [Role], &'a [Vec<String>]),
}

impl Source<'_> {
    /// What a message about the table starts with: its sheet, if it has one.
    pub(crate) fn prefix(self) -> String {
        if let Self::Sheet(name, _) = self {
            format!("sheet `{}`: ", excerpt(name))
        } else {
            String::new()
        }
    }

    /// What a sentence calls the table: its sheet, or else `otherwise`.
    pub(crate) fn name_or(self, otherwise: &str) -> String {
        if let Self::Sheet(name, _) = self { format!("Sheet `{name}`") } else { otherwise.into() }
    }

    /// Adds the sheet to the place of each flaw.
    pub(crate) fn blame(self, mut error: Error) -> Error {
        if let Error::Input { flaws, .. } = &mut error {
            flaws.iter_mut().for_each(|flaw| flaw.message.insert_str(0, &self.prefix()));
        }
        error
    }
}

/// A table whose header has been read.
pub(crate) struct Table<'a> {
    pub(crate) header: Header,
    /// The lines above the header.
    pub(crate) title: String,
    source: Source<'a>,
    body: Body<'a>,
    /// How many lines stand above the first row.
    above: u64,
}

enum Body<'a> {
    Text(Stream, u8),
    /// With the number of rows in a block.
    Rows(Box<dyn Rows + 'a>, usize),
}

impl<'a> Table<'a> {
    pub(crate) fn open(source: Source<'a>, schema: &Schema) -> Result<Self, Error> {
        let mut above_header = String::new();
        let mut header = |Top { titles, title, line, separator, rows, .. }: Top| {
            above_header = title;
            Header::new(schema, titles, &rows, separator).map_err(|fault| Error::at(line, fault))
        };
        let mut open = || match source {
            Source::File(path, encoding) => {
                let input = Box::new(text::open(path, encoding)?);
                let mut stream = Stream { input, rest: Vec::new(), ended: false, numbered: None };
                stream.fill()?;
                let top = Top::of_text(schema, &stream.rest, stream.ended)?;
                let (start, separator) = (top.start, top.separator.unwrap_or(b','));
                let numbered = top.numbered.then_some(0);
                let header = header(top)?;
                let above = line_ends(stream.rest.drain(..start).as_slice());
                Ok((header, Body::Text(Stream { numbered, ..stream }, separator), above))
            }
            Source::Sheet(_, rows) => {
                let top = Top::of_sheet(schema, rows)?;
                let (above, body) = (top.start as u64, Box::new(&rows[top.start..]));
                let header = Header { sheet_row: Some(above), ..header(top)? };
                Ok((header, Body::Rows(body, rows.len()), above))
            }
            Source::Frame(frame) => {
                let mut rows = vec![Vec::new(); frame.rows().min(BLOCK_ROWS)];
                rows.iter_mut().enumerate().for_each(|(row, cells)| frame.row(row, cells));
                let header = Header::new(schema, Titles::new(&frame.titles), &rows, None);
                Ok((
                    header.map_err(Error::input)?,
                    Body::Rows(Box::new(frame.clone()), BLOCK_ROWS),
                    0,
                ))
            }
            Source::Rows(roles, rows) => {
                let titles: Vec<_> = roles.iter().map(|role| role.name()).collect();
                let header = Header::new(schema, Titles::new(&titles), &[], None);
                Ok((header.map_err(Error::input)?, Body::Rows(Box::new(rows), usize::MAX), 0))
            }
        };
        let (header, body, above) = open().map_err(|error| source.blame(error))?;
        Ok(Self { header, title: above_header, source, body, above })
    }

    /// Calls `work` on every block, and returns the state that the blocks have passed along. The
    /// error lists the first few rows that were refused.
    pub(crate) fn scan<S: Send>(
        &mut self,
        state: S,
        work: impl Fn(Block<S>) + Sync,
    ) -> Result<S, Error> {
        let (header, hopeless) = (&self.header, AtomicBool::new(false));
        let (first, mut before) = channel();
        first.send(Progress::new(state, self.above, header)).ok();
        let mut turn = || {
            let (after, next) = channel();
            (std::mem::replace(&mut before, next), after)
        };
        let run = |content: Content, (before, after)| {
            work(Block { content, header, before, after, hopeless: &hopeless });
        };
        let overlong = match &mut self.body {
            Body::Rows(rows, size) => {
                let (rows, size) = (&**rows, *size);
                let starts = (0..rows.rows()).step_by(size).map(|start| (start, turn()));
                for_each(starts, rows.rows() <= size, |(start, turn)| {
                    run(Content::Rows(rows, start..rows.rows().min(start + size)), turn);
                });
                false
            }
            Body::Text(stream, separator) => {
                let (separator, small, mut failure) = (*separator, stream.ended, Ok(()));
                let next = || stream.block(separator).map_err(|error| failure = Err(error)).ok()?;
                let blocks = std::iter::from_fn(next)
                    .take_while(|_| !hopeless.load(Relaxed))
                    .map(|text| (text, turn()));
                for_each(blocks, small, |(text, turn)| run(Content::Text(&text, separator), turn));
                failure?;
                !stream.rest.is_empty() && !hopeless.load(Relaxed)
            }
        };
        let progress = before.recv().map_err(std::io::Error::other)?;
        progress.finish(overlong).map_err(|error| self.source.blame(error))
    }
}

/// Works on the blocks in parallel, unless they are too `few` to start threads for.
fn for_each<T: Send>(
    blocks: impl Iterator<Item = T> + Send,
    few: bool,
    work: impl Fn(T) + Sync + Send,
) {
    if few { blocks.for_each(work) } else { blocks.fuse().par_bridge().for_each(work) }
}

/// A file, cut into blocks of whole rows.
struct Stream {
    input: Box<dyn Read + Send>,
    /// What is read but in no block yet. If any is left at the end, a row was too long.
    rest: Vec<u8>,
    ended: bool,
    /// If each row is to get its number as a first cell, the number of the next.
    numbered: Option<u64>,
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
            let block = std::mem::replace(&mut self.rest, rest);
            match &mut self.numbered {
                Some(next) => with_numbers(&block, separator, next),
                None => block,
            }
        }))
    }
}

/// The rows of a matrix, each with its number in front.
fn with_numbers(rows: &[u8], separator: u8, next: &mut u64) -> Vec<u8> {
    let mut numbered = Vec::with_capacity(rows.len());
    for line in rows.split_inclusive(|byte| b"\n\r".contains(byte)) {
        if line.iter().any(|&byte| byte != separator && !byte.is_ascii_whitespace()) {
            numbered.extend(next.to_string().bytes().chain([separator]));
            *next += 1;
        }
        numbered.extend(line);
    }
    numbered
}
