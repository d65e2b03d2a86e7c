//! The inner loops of the sweeping solvers, each with the layout that makes it fast.

mod blocks;
mod greedy;
mod neumann;
mod relaxation;
mod sliced;

pub(super) use blocks::{BLOCK, Blocks};
pub(super) use greedy::Greedy;
pub(super) use neumann::Neumann;
pub(super) use relaxation::{Progress, Relaxation, Request};
pub(super) use sliced::SlicedEll;

use crate::model::passes::{Split, dot};
use crate::model::{Model, prefetch};
use fearless_simd::{Level, dispatch};
use rl_core::Csr;

/// The rows γP_π of a policy.
pub(super) trait PolicyRows<T>: Sync {
    /// Does the work that all chunks of a product with x share.
    fn prepare(&mut self, _x: &[T]) {}

    /// Sets `out` to the part of γP_π x for the chunk that begins with state `first`.
    fn product(&self, first: usize, x: &[T], out: &mut [T]);
}

/// A policy's rows, read from the model's own arrays.
pub(super) struct InPlace<'a> {
    model: &'a Model<'a>,
    policy: &'a [u32],
    /// If rows are shared, those that the policy uses, and each one's product with x.
    used: Vec<u32>,
    sums: Vec<f64>,
}

impl<'a> InPlace<'a> {
    pub(super) fn new(model: &'a Model<'a>, policy: &'a [u32]) -> Self {
        let (mut used, mut sums) = (Vec::new(), Vec::new());
        if !model.rows.row_of.is_empty() {
            used.extend(model.open_states().map(|s| model.rows.row_of[policy[s] as usize]));
            used.sort_unstable();
            used.dedup();
            sums.resize(model.rows.stops.len(), 0.0);
        }
        Self { model, policy, used, sums }
    }
}

impl PolicyRows<f64> for InPlace<'_> {
    fn prepare(&mut self, x: &[f64]) {
        let rows = Csr { row_of: &[], ..self.model.rows };
        let split = Split::new(self.used.len(), self.used.len() * self.model.width());
        let sums = split.map(self.used.chunks(split.size), |_, used| {
            let mut sums = vec![0.0; used.len()];
            dispatch!(Level::new(), simd => for (sum, &row) in sums.iter_mut().zip(used) {
                *sum = dot(simd, &rows, row as usize, x);
            });
            sums
        });
        let sums = self.used.iter().zip(sums.iter().flatten());
        sums.for_each(|(&row, &sum)| self.sums[row as usize] = sum);
    }

    fn product(&self, first: usize, x: &[f64], out: &mut [f64]) {
        let Self { model, policy, sums, .. } = self;
        dispatch!(Level::new(), simd => for (state, out) in (first..).zip(out) {
            let pair = policy[state] as usize;
            *out = if model.pairs(state).is_empty() {
                0.0
            } else if sums.is_empty() {
                prefetch::ahead(&model.rows, policy, state);
                model.gamma * dot(simd, &model.rows, pair, x)
            } else {
                model.gamma * sums[model.rows.row_index(pair)]
            };
        });
    }
}
