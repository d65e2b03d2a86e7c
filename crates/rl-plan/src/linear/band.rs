//! Elimination without subtraction, for small or narrow matrices.

use super::{Matrix, Side};
use std::ops::Range;

/// The LU factors of a band matrix, by the method of Grassmann, Taksar and Heyman: each pivot is
/// the sum of what leaves its row. They are accurate however close to singular the matrix is.
pub(super) struct Band {
    /// Entries lie at most this far from the diagonal.
    reach: usize,
    /// Entry (i, j) is at `i * stride + j + reach`, without its minus sign.
    stride: usize,
    entries: Vec<f64>,
    pivots: Vec<f64>,
}

impl Band {
    /// Factorises the diagonal block of some `rows`.
    pub(super) fn new(matrix: &Matrix, rows: Range<usize>, reach: usize) -> Self {
        let (first, n) = (rows.start, rows.len());
        let stride = (2 * reach).min(n);
        let mut entries = vec![0.0; n * (stride + 1) + reach];
        let at = |i: usize, j: usize| i * stride + j + reach;
        for i in rows.clone() {
            let within = matrix.row(i).filter(|&(j, _)| j >= first);
            within.for_each(|(j, weight)| entries[at(i - first, j - first)] += weight);
        }
        // Each row's exit turns into its pivot when the row's turn comes.
        let mut pivots: Vec<_> = rows.map(|i| matrix.exit_before(i, first)).collect();
        for k in 0..n {
            let end = n.min(k + reach + 1);
            let (upper, lower) = entries.split_at_mut(at(k, end));
            let (row, base) = (&upper[at(k, k + 1)..], upper.len());
            let exit = pivots[k];
            pivots[k] += row.iter().sum::<f64>();
            for i in k + 1..end {
                let target = &mut lower[at(i, k) - base..at(i, end) - base];
                if target[0] != 0.0 {
                    let factor = target[0] / pivots[k];
                    target[0] = factor;
                    target[1..].iter_mut().zip(row).for_each(|(entry, w)| *entry += factor * w);
                    pivots[i] += factor * exit;
                }
            }
        }
        Self { reach, stride, entries, pivots }
    }

    pub(super) fn solve(&self, x: &mut [f64], side: Side) {
        let n = x.len();
        let before = |i: usize| i.saturating_sub(self.reach)..i;
        let after = |i: usize| i + 1..n.min(i + self.reach + 1);
        let row = |i: usize, columns| &self.entries[i * self.stride + self.reach..][columns];
        let dot = |row: &[f64], x: &[f64]| row.iter().zip(x).fold(0.0, |sum, (w, x)| sum + w * x);
        let spread = |row: &[f64], by: f64, x: &mut [f64]| {
            x.iter_mut().zip(row).for_each(|(x, w)| *x += w * by);
        };
        match side {
            Side::Values => {
                for i in 0..n {
                    x[i] += dot(row(i, before(i)), &x[before(i)]);
                }
                for i in (0..n).rev() {
                    x[i] = (x[i] + dot(row(i, after(i)), &x[after(i)])) / self.pivots[i];
                }
            }
            Side::Visits => {
                for i in 0..n {
                    x[i] /= self.pivots[i];
                    spread(row(i, after(i)), x[i], &mut x[after(i)]);
                }
                for i in (0..n).rev() {
                    spread(row(i, before(i)), x[i], &mut x[before(i)]);
                }
            }
        }
    }
}
