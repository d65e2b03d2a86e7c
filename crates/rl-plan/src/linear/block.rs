//! The factors of one strongly connected block of a matrix.
//!
//! Eliminating a state hands its weights and its exit on to the rows that led to it, and each pivot
//! is the sum of what is left in its row. Nothing is ever subtracted, so the factors are accurate
//! however close to singular the matrix is (Grassmann, Taksar and Heyman, 1985).

use super::elimination::Factors;
use super::front::Front;
use super::levels::Levels;
use super::multifrontal::Multifrontal;
use super::{Matrix, Side};
use crate::tuning::{DENSE_ROWS, ELIMINATION_SWEEPS, FRONT_SWEEPS, NARROW};
use std::ops::Range;

/// The most arithmetic in one factorisation: a dense matrix of about 11,000 rows.
const MAX_FLOPS: f64 = 1e12;
/// Rows times separator width, which limits the memory of sparse factors: a square grid of two
/// million states.
const MAX_PROFILE: f64 = 3e9;

pub(super) enum Block {
    /// Row by row, where that hardly fills in.
    Rows(Box<Factors>),
    Dense(Front),
    Fronts(Box<Multifrontal>),
}

impl Block {
    /// `None` if the factors are too large or, if they must be `cheap`, if iterating is likely to
    /// be faster.
    pub(super) fn new(whole: &Matrix, rows: Range<usize>, cheap: bool) -> Option<Self> {
        let n = rows.len();
        if n <= DENSE_ROWS {
            return Some(Self::dense(whole, rows));
        }
        let matrix = whole.block(rows);
        // Iteration is at its worst where most moves are certain, so there elimination gets longer.
        let certain = matrix.edges().count() < 2 * n;
        let sweeps = if certain { ELIMINATION_SWEEPS.1 } else { ELIMINATION_SWEEPS.0 };
        if let Some(factors) = Factors::new(&matrix, sweeps * matrix.cost(), 0.0) {
            return Some(Self::Rows(Box::new(factors)));
        }
        let cost = Cost::of(&matrix)?;
        let affordable = FRONT_SWEEPS * matrix.cost() + (5 * DENSE_ROWS).pow(3);
        if cheap && n * cost.width.pow(2) > affordable {
            None
        } else if cost.dense && cost.width > NARROW {
            Some(Self::dense(&matrix, 0..n))
        } else {
            let mut fronts = match cost.width <= NARROW {
                true => Multifrontal::by_levels(&cost.levels),
                false => Multifrontal::new(n, matrix.edges())?,
            };
            fronts.factorise(&matrix);
            Some(Self::Fronts(Box::new(fronts)))
        }
    }

    /// Whether the factors would take less than gigabytes and hours.
    pub(super) fn fits(whole: &Matrix, rows: Range<usize>) -> bool {
        Cost::of(&whole.block(rows.clone())).is_some() || Self::new(whole, rows, true).is_some()
    }

    fn dense(whole: &Matrix, rows: Range<usize>) -> Self {
        let (first, mut front) = (rows.start, Front::default());
        front.clear(rows.len(), rows.len(), &mut Vec::new());
        for i in rows {
            let (row, exit) = front.row_mut(i - first, &mut []);
            exit[0] = -whole.exit()[i];
            for (j, weight) in whole.row(i) {
                *j.checked_sub(first).map_or(&mut exit[0], |j| &mut row[j]) -= weight;
            }
        }
        front.eliminate(&mut []);
        Self::Dense(front)
    }

    /// Replaces the right-hand side with the solution.
    pub(super) fn solve(&self, x: &mut [f64], side: Side) {
        match (self, side) {
            (Self::Rows(factors), Side::Values) => factors.solve(&Vec::from(&*x), x),
            (Self::Rows(factors), Side::Visits) => factors.solve_transposed(x),
            (Self::Dense(front), _) => {
                front.forward(x, side);
                front.backward(x, side);
            }
            (Self::Fronts(fronts), _) => fronts.solve(x, side),
        }
    }
}

/// A forecast of what elimination takes, which is much quicker to make than a good order.
struct Cost {
    levels: Levels,
    /// The rows of the last front.
    width: usize,
    /// Whether a single front is the cheapest.
    dense: bool,
}

impl Cost {
    /// `None` if the factors would take gigabytes or hours.
    fn of(matrix: &Matrix) -> Option<Self> {
        let longest = (0..matrix.states()).map(|i| matrix.row(i).count()).max().unwrap_or(0);
        let levels = Levels::of(matrix);
        let width = levels.width().max(longest);
        let (n, w) = (matrix.states() as f64, width as f64);
        let (dense, sparse) = (n.powi(3) / 1.5, 8.0 * w.powi(3) + 60.0 * n * w + 1e4 * n);
        let fits = dense.min(sparse) <= MAX_FLOPS && n * w <= MAX_PROFILE;
        fits.then_some(Self { levels, width, dense: dense < sparse })
    }
}

/// Whether a matrix is as easy to cut in two as a grid in the plane, so that its factors are small.
pub(super) fn is_planar(matrix: &Matrix) -> bool {
    Cost::of(matrix).is_some_and(|cost| cost.width.pow(2) <= 4 * matrix.states())
}
