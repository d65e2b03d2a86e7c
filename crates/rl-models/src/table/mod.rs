//! The one reader of tables, behind models, policies, values and logs.
//!
//! A file is streamed in blocks of whole rows. All cores parse blocks, while one hands the results
//! on in order, so memory does not depend on the length of the file.

mod header;
mod record;
mod split;

pub(crate) use header::Column;
pub(crate) use record::Record;

use crate::text::{self, Encoding, NOT_UTF8, line_ends};
use crate::{Error, Flaw, limits};
use header::Header;
use rayon::prelude::*;
use record::Marks;
use rl_core::Fault;
use split::{Splitter, whole_rows};
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

/// How many blocks are parsed while those before them are handed on.
const ROUND: usize = 16;

/// Where the rows of a table are.
#[derive(Clone, Copy)]
pub(crate) enum Table<'a> {
    /// In a file of separated text with a header.
    File(&'a Path, Option<Encoding>),
    /// In memory, with the columns in order.
    Rows(&'a [Vec<String>]),
}

type Parse<'a, T> = &'a (dyn Fn(&mut Record) -> Result<T, String> + Sync);
type Take<'a, T> = &'a mut (dyn FnMut(u64, T) -> Result<(), String> + Send);

impl Table<'_> {
    /// Parses every row that is not empty, and gives the results to `take` in order, each with its
    /// line. The error lists the first few rows that either function refuses.
    pub(crate) fn scan<T: Send>(
        self,
        columns: &[Column],
        parse: Parse<T>,
        take: Take<T>,
    ) -> Result<(), Error> {
        let mut sink = Sink { take, lines: 0, rows: 0, flaws: Vec::new(), marks: Marks::default() };
        match self {
            Self::File(path, encoding) => {
                scan_file(&mut text::open(path, encoding)?, columns, parse, sink)
            }
            Self::Rows(rows) => {
                let parser = Parser { header: Header::in_order(columns), parse, comma_ids: false };
                let mut batch = Batch::new(rows.len());
                for (row, line) in rows.iter().zip(1..) {
                    let cells: Vec<_> = row.iter().map(|cell| cell.trim().into()).collect();
                    parser.row(&cells, line, true, &mut batch);
                }
                sink.take(batch);
                sink.finish(None)
            }
        }
    }
}

fn scan_file<T: Send>(
    input: &mut (dyn Read + Send),
    columns: &[Column],
    parse: Parse<T>,
    mut sink: Sink<T>,
) -> Result<(), Error> {
    let mut blocks = Blocks { input, rest: Vec::new(), ended: false };
    blocks.fill()?;
    let (header, start) = Header::find(columns, &blocks.rest)?;
    sink.lines = line_ends(blocks.rest.drain(..start).as_slice());
    let separator = header.separator.unwrap_or(b',');
    let comma_ids = separator != b',' && !names_have_commas(&header, &blocks.rest, separator);
    let parser = Parser { header, parse, comma_ids };

    let (mut round, mut parsed) = (blocks.round(separator)?, Vec::new());
    if round.len() <= 2 {
        // Not worth starting threads for.
        parsed = round.drain(..).map(|block| parser.block(&block, separator)).collect();
    }
    while !round.is_empty() && !sink.is_full() {
        let hand_on = || {
            parsed.drain(..).for_each(|batch| sink.take(batch));
            blocks.round(separator)
        };
        let parse_all = || {
            round.par_iter().with_max_len(1).map(|block| parser.block(block, separator)).collect()
        };
        let (next, batches) = rayon::join(hand_on, parse_all);
        (round, parsed) = (next?, batches);
    }
    parsed.into_iter().for_each(|batch| sink.take(batch));
    if !blocks.rest.is_empty() && !sink.is_full() {
        let limit = limits::ROW_BYTES;
        sink.refuse(
            sink.lines + 1,
            format!(
                "the row is longer than the limit of {limit} bytes, or a quote in it never closes"
            ),
        );
    }
    sink.finish(Some(separator))
}

/// Whether the first rows have a state such as `0,1`, which makes `3,0` a name and not a number.
fn names_have_commas(header: &Header, top: &[u8], separator: u8) -> bool {
    let top = String::from_utf8_lossy(top);
    let (mut splitter, mut cells) = (Splitter::new(&top, separator), Vec::new());
    let named = header
        .columns
        .iter()
        .zip(&header.slots)
        .filter(|(column, _)| ["state", "action", "next"].contains(&column.name()));
    let slots: Vec<usize> = named.filter_map(|(_, slot)| *slot).collect();
    while splitter.row(&mut cells) == Ok(true) {
        let mut names = slots.iter().filter_map(|&slot| cells.get(slot));
        if names.any(|name| text::clean_name(name, true).is_ok_and(|name| name.contains(','))) {
            return true;
        }
    }
    false
}

/// A stream, cut into blocks of whole rows.
struct Blocks<'a> {
    input: &'a mut (dyn Read + Send),
    /// What is read but in no block yet. If any is left at the end, a row was too long.
    rest: Vec<u8>,
    ended: bool,
}

impl Blocks<'_> {
    fn fill(&mut self) -> Result<(), Error> {
        let wanted = limits::ROW_BYTES - self.rest.len();
        self.rest.reserve(wanted);
        self.ended = self.input.take(wanted as u64).read_to_end(&mut self.rest)? < wanted;
        Ok(())
    }

    fn round(&mut self, separator: u8) -> Result<Vec<Vec<u8>>, Error> {
        let mut blocks = Vec::new();
        while blocks.len() < ROUND && !(self.ended && self.rest.is_empty()) {
            if !self.ended {
                self.fill()?;
            }
            let length =
                if self.ended { Some(self.rest.len()) } else { whole_rows(&self.rest, separator) };
            let Some(length) = length else { break };
            let rest = self.rest.split_off(length);
            blocks.push(std::mem::replace(&mut self.rest, rest));
        }
        Ok(blocks)
    }
}

/// The parsed rows of a block. Lines count from its start.
struct Batch<T> {
    rows: Vec<(u64, Result<T, String>)>,
    lines: u64,
    marks: Marks,
}

impl<T> Batch<T> {
    fn new(rows: usize) -> Self {
        Self { rows: Vec::with_capacity(rows), lines: 0, marks: Marks::default() }
    }
}

struct Parser<'a, T> {
    header: Header<'a>,
    parse: Parse<'a, T>,
    comma_ids: bool,
}

impl<T> Parser<'_, T> {
    fn block(&self, block: &[u8], separator: u8) -> Batch<T> {
        let mut batch = Batch::new(memchr::memchr_iter(b'\n', block).count() + 1);
        let mut splitter = match str::from_utf8(block) {
            Ok(text) => Splitter::new(text, separator),
            Err(fault) => {
                batch
                    .rows
                    .push((line_ends(&block[..fault.valid_up_to()]) + 1, Err(NOT_UTF8.into())));
                return Batch { lines: line_ends(block), ..batch };
            }
        };
        let mut cells = Vec::new();
        while !splitter.rest.is_empty() {
            let line = splitter.lines + 1;
            match splitter.row(&mut cells) {
                Ok(closed) => self.row(&cells, line, closed, &mut batch),
                Err(fault) => batch.rows.push((line, Err(fault.into()))),
            }
        }
        Batch { lines: splitter.lines, ..batch }
    }

    #[inline]
    fn row(&self, cells: &[Cow<str>], line: u64, closed: bool, batch: &mut Batch<T>) {
        if cells.iter().all(|cell| cell.is_empty()) {
            return;
        }
        let Self { header, parse, comma_ids } = self;
        let mut record =
            Record { header, cells, line, marks: &mut batch.marks, comma_ids: *comma_ids };
        let parsed = record.check_width(closed).and_then(|()| parse(&mut record));
        batch.rows.push((line, parsed));
    }
}

/// Hands parsed rows on, and collects what is wrong.
struct Sink<'a, T> {
    take: Take<'a, T>,
    lines: u64,
    rows: usize,
    flaws: Vec<Flaw>,
    marks: Marks,
}

impl<T> Sink<'_, T> {
    fn take(&mut self, batch: Batch<T>) {
        self.rows += batch.rows.len();
        if let Err(fault) = limits::check("rows", self.rows, limits::TRANSITIONS) {
            return self.refuse(self.lines + 1, fault);
        }
        for (line, row) in batch.rows {
            if self.flaws.len() < Fault::SHOWN
                && let Err(fault) = row.and_then(|row| (self.take)(self.lines + line, row))
            {
                self.refuse(self.lines + line, fault);
            }
        }
        self.marks.merge(batch.marks, self.lines);
        self.lines += batch.lines;
    }

    fn refuse(&mut self, line: u64, message: String) {
        if self.flaws.len() < Fault::SHOWN {
            self.flaws.push(Flaw { line: Some(line), message });
        }
    }

    fn is_full(&self) -> bool {
        self.flaws.len() >= Fault::SHOWN || self.rows > limits::TRANSITIONS
    }

    fn finish(mut self, separator: Option<u8>) -> Result<(), Error> {
        if self.rows == 0 && self.flaws.is_empty() {
            return Err(Error::input("the table has no rows"));
        } else if self.flaws.is_empty() {
            self.flaws.extend(self.marks.flaw(separator));
        }
        Error::check(self.flaws)
    }
}
