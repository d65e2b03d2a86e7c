//! Elimination in a dense matrix, or in the dense part of a sparse one that is called a *front*.
//!
//! Entries off the diagonal are at most 0, and a last column holds minus the exit probabilities.
//! The diagonal is never read: each pivot is the sum of what leaves its row. So only numbers of one
//! sign are ever added, and ordinary matrix products keep their accuracy at any condition.

use super::Side;
use crate::long::Long;
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use fearless_simd::{Level, dispatch};
use std::array::from_fn;

/// Up to this many rows are eliminated one by one, and more in two halves.
const PANEL: usize = 8;

/// A matrix [A B; C D] in which the states of A are eliminated. D is kept by the caller.
#[derive(Default)]
pub(super) struct Front {
    size: usize,
    /// The rows of A.
    pivots: usize,
    /// [A B] with the exits, row by row, and then C.
    entries: Vec<f64>,
}

impl Front {
    /// Becomes a matrix of zeros, with D and its exits in `rest`. Keeps its memory.
    pub(super) fn clear(&mut self, size: usize, pivots: usize, rest: &mut Vec<f64>) {
        (self.size, self.pivots) = (size, pivots);
        self.entries.clear();
        self.entries.resize(Self::entries(size, pivots), 0.0);
        rest.clear();
        rest.resize((size - pivots) * (size - pivots + 1), 0.0);
    }

    pub(super) fn entries(size: usize, pivots: usize) -> usize {
        pivots * (2 * size + 1 - pivots)
    }

    /// Row `i`, cut after the columns of A.
    #[inline]
    pub(super) fn row_mut<'a>(
        &'a mut self,
        i: usize,
        rest: &'a mut [f64],
    ) -> (&'a mut [f64], &'a mut [f64]) {
        let (pivots, width) = (self.pivots, self.size + 1);
        match i.checked_sub(pivots) {
            None => self.entries[i * width..][..width].split_at_mut(pivots),
            Some(i) => (
                &mut self.entries[pivots * (width + i)..][..pivots],
                &mut rest[i * (width - pivots)..][..width - pivots],
            ),
        }
    }

    /// Replaces A, B and C with their LU factors, and the `rest` with D − C A⁻¹B.
    pub(super) fn eliminate(&mut self, rest: &mut [f64]) {
        let (pivots, width, others) = (self.pivots, self.size + 1, self.size - self.pivots);
        let (top, left) = self.entries.split_at_mut(pivots * width);
        factorise(top, width, 0);
        if others > 0 {
            reduce(
                MatRef::from_row_major_slice(top, pivots, width),
                MatMut::from_row_major_slice_mut(left, others, pivots),
                MatMut::from_row_major_slice_mut(rest, others, others + 1),
            );
        }
    }

    /// Row `i` of L without its pivot.
    #[inline]
    fn lower(&self, i: usize) -> &[f64] {
        match i.checked_sub(self.pivots) {
            None => &self.entries[i * (self.size + 1)..][..i],
            Some(i) => &self.entries[self.pivots * (self.size + 1 + i)..][..self.pivots],
        }
    }

    #[inline]
    fn pivot(&self, i: usize) -> f64 {
        self.entries[i * (self.size + 2)]
    }

    /// Row `i` of U past its diagonal of 1, and then its exit.
    #[inline]
    fn upper(&self, i: usize) -> &[f64] {
        &self.entries[i * (self.size + 2) + 1..(i + 1) * (self.size + 1)]
    }

    /// The first half of a solve, which hands the right-hand side on to the later states.
    pub(super) fn forward(&self, x: &mut [f64], side: Side) {
        match side {
            Side::Values => (0..self.size).for_each(|i| {
                let sum = x[i] - dot(self.lower(i), x);
                x[i] = if i < self.pivots { sum / self.pivot(i) } else { sum };
            }),
            Side::Visits => {
                (0..self.pivots).for_each(|i| subtract(self.upper(i), x[i], &mut x[i + 1..]));
            }
        }
    }

    /// The second half, once the later states are solved.
    pub(super) fn backward(&self, x: &mut [f64], side: Side) {
        match side {
            Side::Values => {
                (0..self.pivots).rev().for_each(|i| x[i] -= dot(&x[i + 1..], self.upper(i)));
            }
            Side::Visits => (0..self.size).rev().for_each(|i| {
                x[i] = if i < self.pivots { x[i] / self.pivot(i) } else { x[i] };
                subtract(self.lower(i), x[i], x);
            }),
        }
    }

    /// The same for values in long numbers. `place` gives each row's place in `b` and `x`.
    pub(super) fn backward_long(&self, b: &[f64], x: &mut [Long], place: impl Fn(usize) -> usize) {
        for i in (0..self.pivots).rev() {
            let (exit, shares) = self.upper(i).split_last().expect("a row ends with its exit");
            let shares = shares.iter().zip(i + 1..).map(|(share, j)| (place(j), -share));
            x[place(i)] = Long::mean(b[place(i)], -exit, shares, x);
        }
    }
}

/// Factorises some rows, whose first pivot is in the column `first`.
fn factorise(rows: &mut [f64], width: usize, first: usize) {
    let count = rows.len() / width;
    if count > PANEL {
        let half = count / 2;
        let (above, below) = rows.split_at_mut(half * width);
        factorise(above, width, first);
        let done = MatRef::from_row_major_slice(above, half, width).get(.., first..);
        let open = MatMut::from_row_major_slice_mut(below, count - half, width);
        let (left, rest) = open.get_mut(.., first..).split_at_col_mut(half);
        reduce(done, left, rest);
        return factorise(below, width, first + half);
    }
    dispatch!(Level::new(), _simd => for i in 0..count {
        let (row, below) = rows[i * width..].split_at_mut(width);
        let (pivot, row) = row[first + i..].split_first_mut().expect("a row has a diagonal");
        *pivot = -sum(row);
        let inverse = 1.0 / *pivot;
        row.iter_mut().for_each(|entry| *entry *= inverse);
        for other in below.chunks_exact_mut(width).filter(|other| other[first + i] != 0.0) {
            subtract(row, other[first + i], &mut other[first + i + 1..]);
        }
    });
}

/// Eliminates the states of some factorised rows from the rows [`left` `rest`].
fn reduce(done: MatRef<f64>, mut left: MatMut<f64>, rest: MatMut<f64>) {
    let (square, right) = done.split_at_col(done.nrows());
    solve_unit_lower_triangular_in_place(
        square.transpose(),
        left.rb_mut().transpose_mut(),
        Par::Seq,
    );
    matmul(rest, Accum::Add, left.rb(), right, -1.0, Par::Seq);
}

/// Four running sums, which need not wait for each other.
#[inline(always)]
fn sum(row: &[f64]) -> f64 {
    let (groups, rest) = row.as_chunks::<4>();
    let sums = groups.iter().fold([0.0; 4], |sums, x| from_fn(|i| sums[i] + x[i]));
    sums.iter().chain(rest).sum()
}

#[inline(always)]
fn dot(row: &[f64], x: &[f64]) -> f64 {
    let ((groups, rest), (xs, last)) = (row.as_chunks::<4>(), x[..row.len()].as_chunks::<4>());
    let add = |sums: [f64; 4], (a, x): (&[f64; 4], &[f64; 4])| from_fn(|i| sums[i] + a[i] * x[i]);
    let sums = groups.iter().zip(xs).fold([0.0; 4], add);
    rest.iter().zip(last).fold(sum(&sums), |sum, (entry, x)| sum + entry * x)
}

#[inline(always)]
fn subtract(row: &[f64], times: f64, x: &mut [f64]) {
    x.iter_mut().zip(row).for_each(|(x, entry)| *x -= times * entry);
}
