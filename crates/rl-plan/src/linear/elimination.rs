//! Sparse Gaussian elimination that gives up if it is not cheap.
//!
//! Eliminating a state hands its weights and its exit on to the rows that led to it, and each pivot
//! is the sum of what is left in its row, so nothing is ever subtracted (Grassmann, Taksar and Heyman, 1985). This is exact, in time
//! linear in the states, on chains, cycles, trees and narrow bands.

use super::matrix::Matrix;
use super::triangle::Triangle;
use crate::tuning::DENSE_ROWS;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) struct Factors {
    /// The weights on earlier states at the time when those were eliminated.
    lower: Triangle,
    /// The weights on later states, over the pivot.
    upper: Triangle,
    /// One over the pivot.
    inverse: Vec<f64>,
    /// Whether nothing was dropped.
    pub(super) exact: bool,
}

/// The row that is being reduced.
struct Reduced {
    weights: Vec<f64>,
    earlier: BinaryHeap<Reverse<u32>>,
    later: Vec<u32>,
}

impl Reduced {
    #[inline]
    fn add(&mut self, row: usize, column: usize, weight: f64) {
        if column == row || weight == 0.0 {
            return;
        } else if self.weights[column] == 0.0 && column < row {
            self.earlier.push(Reverse(column as u32));
        } else if self.weights[column] == 0.0 {
            self.later.push(column as u32);
        }
        self.weights[column] += weight;
    }
}

impl Factors {
    /// Gives up as soon as the work runs well ahead of an even share of `budget`. Drops the
    /// weights below the share `negligible` of their row's exit probability.
    pub(super) fn new(matrix: &Matrix, budget: usize, negligible: f64) -> Option<Self> {
        let states = matrix.states();
        let (lower, upper) = (Triangle::new(states), Triangle::new(states));
        let mut factors = Self { lower, upper, inverse: Vec::with_capacity(states), exact: true };
        let mut row =
            Reduced { weights: vec![0.0; states], earlier: BinaryHeap::new(), later: Vec::new() };
        let (mut exits, mut work) = (Vec::<f64>::with_capacity(states), 0);
        for (i, &own) in matrix.exit().iter().enumerate() {
            let (mut exit, least) =
                (own, if states <= DENSE_ROWS { 0.0 } else { negligible * own });
            matrix.row(i).for_each(|(j, weight)| row.add(i, j, weight));
            while let Some(Reverse(k)) = row.earlier.pop() {
                let weight = std::mem::take(&mut row.weights[k as usize]);
                factors.exact &= weight >= least;
                if weight >= least {
                    let onward = factors.upper.row(k as usize);
                    onward.iter().for_each(|(j, share)| row.add(i, j, weight * share));
                    factors.lower.push(k, weight);
                    exit += weight * exits[k as usize];
                    work += 8 + onward.next.len();
                }
            }
            let pivot = exit
                + row
                    .later
                    .iter()
                    .map(|&j| row.weights[j as usize])
                    .filter(|&w| w >= least)
                    .sum::<f64>();
            for j in row.later.drain(..) {
                let weight = std::mem::take(&mut row.weights[j as usize]);
                factors.exact &= weight >= least;
                if weight >= least {
                    factors.upper.push(j, weight / pivot);
                }
            }
            factors.lower.end_row();
            factors.upper.end_row();
            factors.inverse.push(1.0 / pivot);
            exits.push(exit / pivot);
            if states > DENSE_ROWS && work > budget / states * (i + states / 8) {
                return None;
            }
        }
        Some(factors)
    }

    /// Sets x to about A⁻¹b.
    pub(super) fn solve(&self, b: &[f64], x: &mut [f64]) {
        self.lower.substitute::<true>(&self.inverse, b, x);
        self.upper.entries().rev().for_each(|(i, j, share)| x[i] += share * x[j]);
    }

    /// Replaces b with the x of Aᵀx = b.
    pub(super) fn solve_transposed(&self, x: &mut [f64]) {
        self.upper.entries().for_each(|(i, j, share)| x[j] += share * x[i]);
        for i in (0..x.len()).rev() {
            x[i] *= self.inverse[i];
            self.lower.row(i).iter().for_each(|(j, weight)| x[j] += weight * x[i]);
        }
    }
}
