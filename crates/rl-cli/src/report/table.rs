//! Tables. A wide one is split, so that no column falls off a printed page.

use super::draw::shorten;
use super::page::{Page, data, left_out, name};
use crate::views::number::grouped;
use maud::{Markup, html};

/// The most rows of a table that are shown at once.
pub(super) const ROWS: usize = 40;

/// A table with more rows than this gets filters.
const FEW: usize = 12;

/// The most columns beside those that name the rows.
const COLUMNS: usize = 6;

/// The columns of each part of a table. Every part starts with the first `keys`.
fn parts(columns: usize, keys: usize) -> Vec<Vec<usize>> {
    let rest: Vec<_> = (keys..columns).collect();
    let size = rest.len().div_ceil(rest.len().div_ceil(COLUMNS).max(1)).max(1);
    rest.chunks(size).map(|own| (0..keys).chain(own.iter().copied()).collect()).collect()
}

/// `align` has `l` or `r` for each column; the last repeats.
fn class(align: &str, column: usize) -> Option<&'static str> {
    (align.as_bytes()[column.min(align.len() - 1)] == b'l').then_some("text")
}

fn markup(
    align: &str,
    header: &[impl AsRef<str>],
    columns: &[usize],
    filters: bool,
    rows: &[Vec<Markup>],
) -> Markup {
    html! {
        div.scroll { table {
            thead {
                tr { @for &at in columns { th class=[class(align, at)] { (name(header[at].as_ref())) } } }
                @if filters {
                    tr.screen { @for &at in columns { th class=[class(align, at)] {
                        input type="text" size="1" placeholder="Filter" autocomplete="off"
                            aria-label={ "Filter by " (name(header[at].as_ref())) };
                    } } }
                }
            }
            tbody { @for row in rows {
                tr { @for &at in columns { td class=[class(align, at)] { (row[at]) } } }
            } }
        } }
    }
}

/// A table of the first [`ROWS`] rows.
pub(super) fn table<H: AsRef<str>>(
    align: &str,
    header: impl IntoIterator<Item = H>,
    mut rows: impl ExactSizeIterator<Item = Vec<Markup>>,
) -> Markup {
    let header: Vec<_> = header.into_iter().collect();
    let shown: Vec<_> = rows.by_ref().take(ROWS).collect();
    html! {
        @for columns in parts(header.len(), 1) { (markup(align, &header, &columns, false, &shown)) }
        (left_out(rows.len()))
    }
}

/// A table in which rows are looked up. Its first `keys` columns name them.
pub(super) struct Lookup<'a> {
    pub(super) align: &'a str,
    pub(super) header: Vec<String>,
    pub(super) keys: usize,
    /// What its rows would like to take of the page.
    pub(super) bytes: usize,
}

impl Lookup<'_> {
    /// Shows the first rows, and keeps as many as fit for the filters to search.
    pub(super) fn show(
        &self,
        page: &Page<'_>,
        mut rows: impl ExactSizeIterator<Item = Vec<String>>,
    ) -> Markup {
        let (all, mut kept, mut bytes) = (rows.len(), Vec::new(), 0);
        while (kept.len() < ROWS || bytes < page.allowance(self.bytes))
            && let Some(row) = rows.next()
        {
            bytes += row.iter().map(|cell| cell.len() + 4).sum::<usize>();
            kept.push(row.iter().map(|cell| shorten(cell, 400).into()).collect::<Vec<String>>());
        }
        let first = kept.iter().take(ROWS).map(|row| row.iter().map(|cell| name(cell)).collect());
        let first: Vec<_> = first.collect();
        let part = |columns: &[usize]| -> Vec<Vec<&str>> {
            kept.iter().map(|row| columns.iter().map(|&at| &*row[at]).collect()).collect()
        };
        html! {
            @for columns in parts(self.header.len(), self.keys) {
                @let table = markup(self.align, &self.header, &columns, all > FEW, &first);
                @if all > FEW {
                    div.lookup {
                        (table)
                        p.aside aria-live="polite" {
                            @if kept.len() > ROWS { "The first " (ROWS) " of " (grouped(kept.len())) " rows." }
                        }
                        (data(&part(&columns)))
                    }
                } @else { (table) }
            }
            @if kept.len() < all {
                p.aside {
                    "This table holds the first " (grouped(kept.len())) " of " (grouped(all))
                    " rows; the data files have them all."
                }
            }
        }
    }
}
