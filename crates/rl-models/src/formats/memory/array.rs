//! Dense and sparse arrays that another program holds.

use crate::Error;

/// The numbers of a matrix.
#[derive(Clone, Copy, Debug)]
pub enum Matrix<'a> {
    /// Every entry, row after row.
    Dense(&'a [f64]),
    /// Compressed sparse rows, with SciPy's names. Repeated entries add up.
    Sparse {
        /// Where each row starts, followed by the number of entries.
        indptr: &'a [u32],
        /// The column of each entry.
        indices: &'a [u32],
        /// Its value.
        data: &'a [f64],
    },
}

/// A borrowed array of any shape. Its rows run along the last axis.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    pub(super) shape: Vec<usize>,
    blocks: Vec<Matrix<'a>>,
    block_rows: usize,
    pub(super) columns: usize,
}

impl<'a> Array<'a> {
    /// An array whose rows are split evenly among `blocks`, such as one for each action.
    pub fn new(shape: &[usize], blocks: Vec<Matrix<'a>>) -> Result<Self, Error> {
        let (&columns, outer) = shape.split_last().unwrap_or((&1, &[]));
        let rows = outer.iter().fold(1, |rows: usize, &axis| rows.saturating_mul(axis));
        let block_rows = rows / blocks.len().max(1);
        let fits = |block: &Matrix| match *block {
            Matrix::Dense(values) => Some(values.len()) == block_rows.checked_mul(columns),
            Matrix::Sparse { indptr, indices, data } => {
                indptr.len().checked_sub(1) == Some(block_rows)
                    && indptr.is_sorted()
                    && indptr[block_rows] as usize <= indices.len().min(data.len())
            }
        };
        if block_rows * blocks.len() != rows || !blocks.iter().all(fits) {
            return Err(Error::input(format!("an array's numbers do not fit its shape {shape:?}")));
        }
        Ok(Self { shape: shape.into(), blocks, block_rows, columns })
    }

    /// A dense array, with the last axis running fastest.
    pub fn dense(shape: &[usize], values: &'a [f64]) -> Result<Self, Error> {
        Self::new(shape, vec![Matrix::Dense(values)])
    }

    /// The numbers of an array that is dense and in one piece.
    pub(super) fn values(&self) -> Option<&'a [f64]> {
        if let Some(Matrix::Dense(values)) = self.whole() { Some(values) } else { None }
    }

    #[inline]
    fn locate(&self, row: usize) -> (Matrix<'a>, usize) {
        match self.blocks[..] {
            [only] => (only, row),
            _ => (self.blocks[row / self.block_rows], row % self.block_rows),
        }
    }

    /// The columns and values of a row's entries, without the zeros of a dense row.
    #[inline]
    pub(super) fn row<'b>(&'b self, row: usize, buffer: &'b mut Buffer) -> (&'b [u32], &'b [f64]) {
        match self.locate(row) {
            (Matrix::Sparse { indptr, indices, data }, row) => {
                let entries = indptr[row] as usize..indptr[row + 1] as usize;
                (&indices[entries.clone()], &data[entries])
            }
            (Matrix::Dense(all), row) => buffer.nonzero(&all[row * self.columns..][..self.columns]),
        }
    }

    /// All rows as one matrix, if they are stored so.
    pub(super) fn whole(&self) -> Option<Matrix<'a>> {
        if let [only] = self.blocks[..] { Some(only) } else { None }
    }
}

/// Room for the entries of one dense row.
#[derive(Default)]
pub(super) struct Buffer {
    all_columns: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl Buffer {
    fn nonzero<'a>(&'a mut self, row: &'a [f64]) -> (&'a [u32], &'a [f64]) {
        let Self { all_columns, columns, values } = self;
        // A sparse row nearly always shows itself at once. The fold has no branch, and is vectorised.
        if row.first() != Some(&0.0)
            && row.last() != Some(&0.0)
            && row.iter().fold(true, |all, &value| all & (value != 0.0))
        {
            all_columns.extend(all_columns.len() as u32..row.len() as u32);
            return (all_columns, row);
        }
        columns.resize(row.len(), 0);
        values.resize(row.len(), 0.0);
        let mut count = 0;
        let mut append = |first: usize, chunk: &[f64]| {
            for (column, &value) in (first as u32..).zip(chunk) {
                (columns[count], values[count]) = (column, value);
                count += usize::from(value != 0.0);
            }
        };
        // Most dense models are nearly all zeros, which vector instructions skip.
        let (chunks, rest) = row.as_chunks::<8>();
        for (at, chunk) in chunks.iter().enumerate() {
            if chunk.iter().fold(0, |bits, value| bits | value.to_bits()) != 0 {
                append(at * 8, chunk);
            }
        }
        append(row.len() - rest.len(), rest);
        (&columns[..count], &values[..count])
    }
}
