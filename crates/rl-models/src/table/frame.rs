//! Tables that are already in memory.

use super::Row;
use crate::Error;
use crate::text::Decimal;
use std::borrow::Cow;

/// A table in memory, by columns, as data frames hold one. It is read by the rules of a CSV file
/// with the same header, and the line of a [`Flaw`](crate::Flaw) is the number of its row, from 1.
///
/// ```
/// use rl_models::{Cells, Frame, ReadOptions};
///
/// let frame = Frame::new([
///     ("From", Cells::Texts(&["well", "well", "ill"])),
///     ("To", Cells::Texts(&["well", "ill", "ill"])),
///     ("Pr", Cells::Numbers(&[0.9, 0.1, 1.0])),
///     ("Cost", Cells::Integers(&[0, 0, 70])),
/// ])?;
/// let model = rl_models::read_frame(&frame, &ReadOptions::default())?;
/// assert_eq!((model.mdp.reward(1), model.objective), (70.0, Some(rl_core::Objective::Minimize)));
/// # Ok::<(), rl_models::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Frame<'a> {
    pub(super) titles: Vec<&'a str>,
    columns: Vec<Cells<'a>>,
}

/// One column of a [`Frame`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Cells<'a> {
    /// Numbers. NaN is an empty cell.
    Numbers(&'a [f64]),
    /// Whole numbers.
    Integers(&'a [i64]),
    /// True or false.
    Flags(&'a [bool]),
    /// Texts.
    Texts(&'a [&'a str]),
    /// Texts, by their place among `names`. A code outside them, such as −1, is an empty cell.
    Categories {
        /// The code of each cell.
        codes: &'a [i64],
        /// The distinct texts.
        names: &'a [String],
    },
}

impl<'a> Cells<'a> {
    fn len(self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Integers(cells) | Self::Categories { codes: cells, .. } => cells.len(),
            Self::Flags(cells) => cells.len(),
            Self::Texts(cells) => cells.len(),
        }
    }

    fn text(self, row: usize) -> Cow<'a, str> {
        match self {
            Self::Numbers(cells) if cells[row].is_nan() => "".into(),
            Self::Numbers(cells) => Decimal(cells[row]).to_string().into(),
            Self::Integers(cells) => cells[row].to_string().into(),
            Self::Flags(cells) => if cells[row] { "true" } else { "false" }.into(),
            Self::Texts(cells) => cells[row].trim().into(),
            Self::Categories { codes, names } => {
                let name = usize::try_from(codes[row]).ok().and_then(|code| names.get(code));
                name.map_or("", |name| name.trim()).into()
            }
        }
    }
}

impl<'a> Frame<'a> {
    /// Takes each column with its title. All must have the same length.
    pub fn new(columns: impl IntoIterator<Item = (&'a str, Cells<'a>)>) -> Result<Self, Error> {
        let (titles, columns) = columns.into_iter().unzip();
        let frame = Self { titles, columns };
        for column in &frame.columns {
            rl_core::Error::check_length("cells in each column", frame.rows(), column.len())?;
        }
        Ok(frame)
    }
}

/// Rows that need no splitting.
pub(super) trait Rows: Sync {
    fn rows(&self) -> usize;

    /// Replaces `cells` with those of a row.
    fn row<'a>(&'a self, row: usize, cells: &mut Row<'a>);
}

impl Rows for Frame<'_> {
    fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    fn row<'a>(&'a self, row: usize, cells: &mut Row<'a>) {
        cells.clear();
        cells.extend(self.columns.iter().map(|column| column.text(row)));
    }
}

impl Rows for &[Vec<String>] {
    fn rows(&self) -> usize {
        self.len()
    }

    fn row<'a>(&'a self, row: usize, cells: &mut Row<'a>) {
        cells.clear();
        cells.extend(self[row].iter().map(|cell| cell.trim().into()));
    }
}
