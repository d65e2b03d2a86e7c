//! The weights on one side of a diagonal.

use rl_core::Row;

/// Rows of at most this mean length are swept entry by entry, with no loop over each row: the
/// processor cannot predict where short rows end.
const SHORT: usize = 4;

#[derive(Default)]
pub(super) struct Triangle {
    starts: Vec<u32>,
    rows: Vec<u32>,
    columns: Vec<u32>,
    weights: Vec<f64>,
}

impl Triangle {
    pub(super) fn new(states: usize) -> Self {
        let mut triangle = Self::default();
        triangle.clear(states, SHORT * states);
        triangle
    }

    /// Makes room for new rows, keeping the memory of the old.
    pub(super) fn clear(&mut self, states: usize, entries: usize) {
        for (list, room) in [
            (&mut self.starts, states + 1),
            (&mut self.rows, entries),
            (&mut self.columns, entries),
        ] {
            list.clear();
            list.reserve(room);
        }
        self.weights.clear();
        self.weights.reserve(entries);
        self.starts.push(0);
    }

    /// Adds a weight to the open row.
    #[inline]
    pub(super) fn push(&mut self, column: u32, weight: f64) {
        self.rows.push(self.starts.len() as u32 - 1);
        self.columns.push(column);
        self.weights.push(weight);
    }

    #[inline]
    pub(super) fn end_row(&mut self) {
        self.starts.push(self.columns.len() as u32);
    }

    pub(super) fn len(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub(super) fn row(&self, i: usize) -> Row<'_> {
        let range = self.starts[i] as usize..self.starts[i + 1] as usize;
        Row { next: &self.columns[range.clone()], probability: &self.weights[range] }
    }

    /// Each row, column and weight, in the order of the rows.
    #[inline]
    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (usize, usize, f64)> + Clone {
        let places = self.rows.iter().zip(&self.columns);
        places.zip(&self.weights).map(|((&i, &j), &weight)| (i as usize, j as usize, weight))
    }

    fn is_short(&self) -> bool {
        self.len() <= SHORT * self.starts.len()
    }

    /// Adds `sign` times the product with x to `sum`.
    pub(super) fn accumulate(&self, sign: f64, x: &[f64], sum: &mut [f64]) {
        if self.is_short() {
            self.entries().for_each(|(i, j, weight)| sum[i] += sign * weight * x[j]);
        } else {
            sum.iter_mut().enumerate().for_each(|(i, sum)| *sum += sign * self.row(i).dot(x));
        }
    }

    /// Solves the triangular system with these weights and the `inverse` diagonal. It is lower
    /// triangular if `FORWARD`, and upper otherwise.
    pub(super) fn substitute<const FORWARD: bool>(
        &self,
        inverse: &[f64],
        b: &[f64],
        x: &mut [f64],
    ) {
        x.iter_mut().zip(b.iter().zip(inverse)).for_each(|(x, (b, inverse))| *x = b * inverse);
        if self.is_short() {
            each::<FORWARD, _>(self.entries(), |(i, j, weight)| x[i] += weight * inverse[i] * x[j]);
        } else {
            each::<FORWARD, _>(0..x.len(), |i| x[i] += inverse[i] * self.row(i).dot(x));
        }
    }
}

#[inline]
fn each<const FORWARD: bool, T>(items: impl DoubleEndedIterator<Item = T>, act: impl FnMut(T)) {
    if FORWARD { items.for_each(act) } else { items.rev().for_each(act) }
}
