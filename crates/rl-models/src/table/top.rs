//! Finding the header among the first lines of a table, below any title.

use super::roles::{Role, among, plain};
use super::schema::{Schema, Titles, Wide};
use super::split::Splitter;
use super::{Row, cell, filled};
use crate::Error;
use crate::error::ROUNDING;
use crate::text::{self, NOT_UTF8, line_ends, parse_number};
use foldhash::HashSet;

/// How many lines may stand above the header.
const PREAMBLE: usize = 100;

/// In the order of preference, since a comma may also begin decimals and a bar join variables.
const SEPARATORS: [u8; 4] = *b"\t;,|";

/// The start of a table.
pub(super) struct Top<'a> {
    pub(super) titles: Titles,
    /// The lines above the header.
    pub(super) title: String,
    /// The line of the header.
    pub(super) line: u64,
    /// Where the rows start: a byte of a text, or a row of a sheet.
    pub(super) start: usize,
    pub(super) separator: Option<u8>,
    /// The first rows.
    pub(super) rows: Vec<Row<'a>>,
    /// Whether the rows have no names, so that each gets its number as a first cell.
    pub(super) numbered: bool,
}

impl<'a> Top<'a> {
    /// Finds the header in the first bytes of a file, which are all of it if it has `ended`.
    pub(super) fn of_text(schema: &Schema, top: &'a [u8], ended: bool) -> Result<Self, Error> {
        let text = top.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let line_at = |offset: usize| line_ends(&top[..offset]) + 1;
        let starts = text.match_indices(['\n', '\r']).map(|(end, _)| end + 1);
        let is_line = |&start: &usize| text[start..].starts_with(|c| c != '\n' && c != '\r');
        let starts: Vec<_> =
            [0].into_iter().chain(starts).filter(is_line).take(PREAMBLE + 1).collect();
        // Each line is split on its own, so that a stray quote in a title does no harm.
        let split = |start: usize, separator| {
            let (mut splitter, mut cells) = (Splitter::new(&text[start..], separator), Vec::new());
            if splitter.row(&mut cells).is_err() {
                cells.clear();
            }
            (cells, splitter)
        };
        let lines = |separator| starts.iter().map(|&s| split(s, separator).0).collect::<Vec<_>>();
        let separators = separators(text, |s| lines(s).iter().filter(|row| row.len() > 1).count());
        let complete = starts.iter().find_map(|&start| {
            let mut fitting =
                separators.iter().filter(|&&s| is_complete(schema, &split(start, s).0));
            Some((start, *fitting.next()?))
        });
        let (start, separator) = match complete {
            Some(found) => found,
            None => {
                text::check_kind(top)?;
                // The top of a long file may stop up to three bytes into a character.
                if top.len() > text.len() + 3 {
                    return Err(Error::at(line_at(text.len()), NOT_UTF8));
                } else if text.contains('\0') {
                    return Err(Error::input(
                        "this is not text, or it needs `--encoding utf-16le` (`encoding` in a config)",
                    ));
                }
                let line = likeliest(schema, &lines(separators[0]));
                (starts[line.ok_or_else(|| Error::input("the file is empty"))?], separators[0])
            }
        };

        let (mut first, mut splitter) = split(start, separator);
        let (below, mut cells, mut rows) =
            (text.len() - splitter.rest.len(), Vec::new(), Vec::new());
        while !splitter.rest.is_empty() {
            let whole =
                splitter.row(&mut cells).is_ok_and(|closed| closed || ended || rows.is_empty());
            rows.extend((whole && filled(&cells) > 0).then(|| cells.clone()));
        }
        if complete.is_none()
            && let Some(top) = Self::of_matrix(schema, &first, &rows, [start, below])
        {
            let (title, line) = (text[..start].into(), line_at(start));
            return Ok(Self { title, line, separator: Some(separator), ..top });
        }
        if separator == b' ' && cell(&first, 0) == "#" {
            first.remove(0);
        }
        // R leaves out the title of the row names, which it quotes or numbers.
        let named = text[below..].starts_with('"') && text[start..].starts_with('"')
            || separator == b' ' && rows.iter().all(|row| row[0].parse::<u64>().is_ok());
        if named && !rows.is_empty() && rows.iter().all(|row| row.len() == first.len() + 1) {
            first.insert(0, "".into());
        }
        let top = Self::new(schema, first, rows, line_at(start), [start, below], Some(separator));
        Ok(Self { title: text[..start].into(), ..top })
    }

    /// Takes nothing but numbers, as `np.savetxt` writes them, for a matrix whose rows and columns
    /// count from 0: if the rows sum to 1 where they are probabilities, and if the first column
    /// cannot be states where the columns are actions.
    fn of_matrix(
        schema: &Schema,
        first: &Row<'a>,
        rest: &[Row<'a>],
        bounds: [usize; 2],
    ) -> Option<Self> {
        // `0,1` is a row, and no header, if the matrix is square with it.
        let square = matches!(schema.wide, Wide::Successors) && rest.len() + 1 == first.len();
        let (width, titled) = (first.len(), counts_columns(first) && !square);
        let rows = || [first].into_iter().skip(titled.into()).chain(rest);
        let numbers = |row: &Row| row.iter().map(|cell| parse_number(cell).ok()).collect();
        let numbers: Vec<Vec<f64>> = rows().map(numbers).collect::<Option<_>>()?;
        let names = numbers.iter().map(|row| row[0]).filter(|x| x.fract() == 0.0 && *x >= 0.0);
        let fits = match schema.wide {
            Wide::Never => false,
            Wide::Successors => {
                numbers.iter().all(|row| (row.iter().sum::<f64>() - 1.0).abs() <= ROUNDING)
            }
            Wide::Actions(find, _) => {
                (0..=width).all(|action| find(&action.to_string()).is_some() == (action < width))
                    && names.map(f64::to_bits).collect::<HashSet<_>>().len() < numbers.len()
            }
        };
        if !fits
            || by_position(schema)
            || numbers.is_empty()
            || rows().any(|row| row.len() != width)
        {
            return None;
        }
        let titles: Vec<_> =
            ["state".into()].into_iter().chain((0..width).map(|n| n.to_string())).collect();
        let named = |(n, row): (usize, &Row<'a>)| [&[n.to_string().into()], &row[..]].concat();
        let (rows, start) = (rows().enumerate().map(named).collect(), bounds[usize::from(titled)]);
        Some(Self {
            titles: Titles::new(&titles),
            title: String::new(),
            line: 1,
            start,
            separator: None,
            rows,
            numbered: true,
        })
    }

    /// Finds the header among the rows of a sheet.
    pub(super) fn of_sheet(schema: &Schema, sheet: &'a [Vec<String>]) -> Result<Self, Error> {
        const SAMPLE: usize = 1000;
        let row = |cells: &'a Vec<String>| cells.iter().map(Into::into).collect::<Row>();
        let lines: Vec<_> = sheet.iter().take(PREAMBLE + 1).map(row).collect();
        let complete = lines.iter().position(|line| is_complete(schema, line));
        let at = complete.or_else(|| likeliest(schema, &lines));
        let at = at.ok_or_else(|| Error::input("the first rows are empty"))?;
        let rows = sheet[at + 1..].iter().map(row).filter(|row| filled(row) > 0).take(SAMPLE);
        let (mut first, rows) = (lines[at].clone(), rows.collect());
        first.resize(sheet[at..].iter().map(Vec::len).max().unwrap_or(0), "".into());
        let title = sheet[..at].concat().join("\n");
        Ok(Self { title, ..Self::new(schema, first, rows, at as u64 + 1, [at, at + 1], None) })
    }

    /// `first` lies between the two `bounds`. It is the header, unless the table has none.
    fn new(
        schema: &Schema,
        first: Row<'a>,
        mut rows: Vec<Row<'a>>,
        line: u64,
        bounds: [usize; 2],
        separator: Option<u8>,
    ) -> Self {
        let (titles, start) = match absent_titles(schema, &first) {
            Some(titles) => {
                rows.insert(0, first);
                (Titles::new(&titles), bounds[0])
            }
            None => (Titles::new(&first), bounds[1]),
        };
        Self { titles, title: String::new(), line, start, separator, rows, numbered: false }
    }
}

/// The separators to try, the likeliest first. `splits` counts the lines that one splits.
fn separators(text: &str, splits: impl Fn(u8) -> usize) -> Vec<u8> {
    if let [b's', b'e', b'p', b'=', named, ..] = text.trim_start_matches('"').as_bytes()
        && named.is_ascii()
        && !b"\n\r\"".contains(named)
    {
        return vec![*named];
    }
    let mut separators = SEPARATORS.to_vec();
    separators.sort_by_cached_key(|&separator| std::cmp::Reverse(splits(separator)));
    // Titles and names have spaces too, so spaces count only where little else splits the lines.
    if splits(b' ') > 2 * splits(separators[0]) {
        separators.insert(0, b' ');
    }
    separators
}

/// Whether a row is 0, 1, 2, …, as pandas titles the columns of a frame that has no titles.
fn counts_columns(row: &Row) -> bool {
    let mut cells = row.iter().filter(|cell| !cell.is_empty()).zip(0..);
    row.len() > 1 && cells.all(|(cell, n)| cell.parse() == Ok(n))
}

fn by_position(schema: &Schema) -> bool {
    schema.binding && schema.columns.0.values().any(|name| name.starts_with('#'))
}

fn is_complete(schema: &Schema, line: &Row) -> bool {
    let complete = |slots| schema.missing(&slots, &[]).is_empty();
    line.len() > 1
        && !by_position(schema)
        && schema.assign(&Titles::new(line), &[]).is_ok_and(complete)
}

/// The line that is most like a header, where none has every required title: the one with the most
/// known titles, or else the first that is about as full as the rest.
fn likeliest(schema: &Schema, lines: &[Row]) -> Option<usize> {
    let known = |line: &Row| {
        let titled = |cell: &&_| schema.roles.iter().any(|role| among(&plain(cell), role.titles()));
        let data = line.iter().any(|cell| parse_number(cell).is_ok());
        if data { 0 } else { line.iter().map(|cell| &**cell).filter(titled).count() }
    };
    let titled = (0..lines.len()).rev().max_by_key(|&at| known(&lines[at]));
    let mut counts: Vec<_> = lines.iter().map(|line| filled(line)).filter(|&n| n > 0).collect();
    counts.sort_unstable();
    let usual = *counts.get(counts.len() / 2)?;
    let full = |line: &Row| filled(line) >= usual.min(2) && 3 * filled(line) >= 2 * usual;
    titled.filter(|&at| known(&lines[at]) >= 2).or_else(|| lines.iter().position(full))
}

/// Titles for a table whose first row is data: one whose columns the user gives by position, or a
/// table of rewards with nothing but a state and a number in each row.
fn absent_titles(schema: &Schema, first: &Row) -> Option<Vec<String>> {
    let number = |slot: usize| parse_number(cell(first, slot)).is_ok();
    if by_position(schema) {
        let positions =
            Titles::new(&(1..=first.len()).map(|n| format!("#{n}")).collect::<Vec<_>>());
        let numeric = [Role::Probability, Role::Reward, Role::Cost];
        let mut numeric =
            numeric.iter().filter_map(|role| positions.find(schema.columns.0.get(role)?));
        return (numeric.any(number) && !(first.len() > 3 && counts_columns(first)))
            .then_some(positions.written);
    }
    let rewards = !schema.binding && schema.roles.contains(&Role::Reward);
    let state = !cell(first, 0).is_empty() && !among(&plain(cell(first, 0)), "state");
    (rewards && filled(first) == 2 && state && number(1))
        .then(|| vec!["state".into(), "value".into()])
}
