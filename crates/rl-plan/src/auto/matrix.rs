//! The matrix A = I − γP_π of a policy, and coarser copies of it.
//!
//! It is held as weights wᵢⱼ ≥ 0 off the diagonal and a leak ℓᵢ > 0 for each row, so that
//! (Ax)ᵢ = ℓᵢ xᵢ + Σⱼ wᵢⱼ (xᵢ − xⱼ). Merging and eliminating states then only ever adds positive
//! numbers, and stays accurate however close γ is to 1.

use super::kernel::larger;
use super::model::{Merger, Model};
use super::order::positions;
use super::prefetch;
use super::triangle::Triangle;
use crate::graph::Graph;

/// The group of a state that belongs to none.
const ALONE: u32 = u32::MAX;

/// Disjoint sets of states, each of which is to act as one state.
pub(super) struct Groups {
    /// The group of each state, or a number past the last group.
    pub(super) of: Vec<u32>,
    pub(super) count: usize,
}

impl Groups {
    /// Sets `sums` to the sum of `term` over each group.
    pub(super) fn gather(&self, sums: &mut [f64], term: impl Fn(usize) -> f64) {
        sums.fill(0.0);
        for (i, &group) in self.of.iter().enumerate() {
            if let Some(sum) = sums.get_mut(group as usize) {
                *sum += term(i);
            }
        }
    }

    /// Adds each group's entry of `merged` to its states' entries of `x`.
    pub(super) fn scatter(&self, merged: &[f64], x: &mut [f64]) {
        x.iter_mut().zip(&self.of).for_each(|(x, &g)| *x += merged.get(g as usize).unwrap_or(&0.0));
    }

    /// The groups that result from grouping these in turn.
    pub(super) fn within(mut self, outer: &Self) -> Self {
        self.of.iter_mut().for_each(|g| *g = outer.of.get(*g as usize).copied().unwrap_or(ALONE));
        Self { of: self.of, count: outer.count }
    }
}

#[derive(Default)]
pub(super) struct Matrix {
    lower: Triangle,
    upper: Triangle,
    leak: Vec<f64>,
    /// One over the diagonal.
    inverse: Vec<f64>,
}

impl Matrix {
    /// Makes room for new rows, keeping the memory of the old.
    fn clear(&mut self, states: usize, entries: usize) {
        self.lower.clear(states, entries);
        self.upper.clear(states, entries);
        for column in [&mut self.leak, &mut self.inverse] {
            column.clear();
            column.reserve(states);
        }
    }

    #[inline]
    fn push(&mut self, row: impl Iterator<Item = (u32, f64)>, leak: f64) {
        let (i, mut diagonal) = (self.states() as u32, leak);
        for (j, weight) in row.filter(|&(j, _)| j != i) {
            let side = std::hint::select_unpredictable(j < i, &mut self.lower, &mut self.upper);
            side.push(j, weight);
            diagonal += weight;
        }
        self.lower.end_row();
        self.upper.end_row();
        self.leak.push(leak);
        self.inverse.push(1.0 / diagonal);
    }

    /// Becomes (1 + `damping`) I − γP_π, with the states in the given order.
    pub(super) fn fill(&mut self, model: &Model, policy: &[u32], order: &[u32], damping: f64) {
        let (position, gamma) = (positions(order), model.gamma);
        let taken = |&state: &u32| {
            if model.pairs(state as usize).is_empty() { ALONE } else { policy[state as usize] }
        };
        let pairs: Vec<u32> = order.iter().map(taken).collect();
        self.clear(order.len(), order.len() * model.width());
        for (at, &pair) in pairs.iter().enumerate() {
            prefetch::ahead(&model.rows, &pairs, at);
            if pair == ALONE {
                self.push(std::iter::empty(), 1.0);
            } else {
                let row = model
                    .rows
                    .row(pair as usize)
                    .iter()
                    .map(|(next, p)| (position[next], gamma * p));
                self.push(row, model.leak(pair as usize) + damping);
            }
        }
    }

    pub(super) fn states(&self) -> usize {
        self.leak.len()
    }

    /// The work in a sweep.
    pub(super) fn cost(&self) -> usize {
        4 * self.states() + self.lower.len() + self.upper.len()
    }

    #[inline]
    pub(super) fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.lower.row(i).iter().chain(self.upper.row(i).iter())
    }

    pub(super) fn leak(&self) -> &[f64] {
        &self.leak
    }

    /// A Gauss–Seidel sweep on Ax = b from x = 0.
    pub(super) fn forward(&self, b: &[f64], x: &mut [f64]) {
        self.lower.substitute::<true>(&self.inverse, b, x);
    }

    /// Sets `image` to Ax.
    pub(super) fn apply(&self, x: &[f64], image: &mut [f64]) {
        for (i, image) in image.iter_mut().enumerate() {
            *image = self.row(i).fold(self.leak[i] * x[i], |sum, (j, w)| sum + w * (x[i] - x[j]));
        }
    }

    /// Sets `residual` to what [`forward`](Self::forward) has left.
    pub(super) fn left_over(&self, x: &[f64], residual: &mut [f64]) {
        residual.fill(0.0);
        self.upper.accumulate(1.0, x, residual);
    }

    /// A Gauss–Seidel sweep on Ax = b in reverse order. Also sets `image` to the new Ax.
    pub(super) fn backward(&self, b: &[f64], x: &mut [f64], image: &mut [f64]) {
        image.copy_from_slice(b);
        self.lower.accumulate(1.0, x, image);
        self.upper.substitute::<false>(&self.inverse, image, x);
        self.lower.accumulate(-1.0, x, image);
    }

    /// Rough occupancies: Gauss–Seidel sweeps on Aᵀμ = ℓ from μ = 1, which is exact if every move
    /// can be undone. They tell the states where the process lingers from those it passes through.
    pub(super) fn occupancies(&self) -> Vec<f64> {
        let (mut weights, mut inflow) = (vec![1.0; self.states()], self.leak.clone());
        // A sweep takes what flows with it at the new weights, and the rest at the old.
        for _ in 0..2 {
            for (with, against, back) in
                [(&self.lower, &self.upper, true), (&self.upper, &self.lower, false)]
            {
                inflow.copy_from_slice(&self.leak);
                against.entries().for_each(|(i, j, w)| inflow[j] += weights[i] * w);
                let send =
                    |(i, j, w): (usize, usize, f64)| inflow[j] += inflow[i] * (self.inverse[i] * w);
                if back {
                    with.entries().rev().for_each(send)
                } else {
                    with.entries().for_each(send)
                }
                let new =
                    inflow.iter().zip(&self.inverse).map(|(inflow, inverse)| inflow * inverse);
                weights.iter_mut().zip(new).for_each(|(weight, new)| *weight = new);
            }
        }
        weights
    }

    /// Groups each state with the successors that it is strongly tied to.
    /// A state that mostly leaks stays [`ALONE`]: sweeps settle it at once.
    pub(super) fn groups(&self) -> Groups {
        let (mut group, mut count) = (vec![ALONE; self.states()], 0);
        let joins = |i: usize| self.leak[i] * self.inverse[i] < 0.5;
        let strong = |i: usize| {
            let least = 0.4 * self.row(i).map(|(_, w)| w).fold(0.0, larger);
            self.row(i).filter(move |&(j, w)| w >= least && joins(j))
        };
        for i in (0..self.states()).rev().filter(|&i| joins(i)) {
            if group[i] == ALONE && strong(i).all(|(j, _)| group[j] == ALONE) {
                group[i] = count;
                strong(i).for_each(|(j, _)| group[j] = count);
                count += 1;
            }
        }
        let cores = group.clone();
        for i in (0..self.states()).filter(|&i| cores[i] == ALONE && joins(i)) {
            let grouped = strong(i).filter(|&(j, _)| cores[j] != ALONE);
            group[i] = grouped.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(ALONE, |(j, _)| cores[j]);
        }
        group.iter_mut().filter(|group| **group != ALONE).for_each(|g| *g = count - 1 - *g);
        Groups { of: group, count: count as usize }
    }

    /// Becomes `fine` with the rows and the columns of each group added up.
    pub(super) fn merge(&mut self, fine: &Self, groups: &Groups, occupancies: &[f64]) {
        let (group, count) = (&groups.of, groups.count);
        let pairs = group.iter().copied().zip(0..).filter(|&(g, _)| g != ALONE);
        let members = Graph::from_edges(count, pairs);
        self.clear(count, fine.cost() / 8);
        let (mut merger, mut next, mut weights) = (Merger::new(), Vec::new(), Vec::<f64>::new());
        for g in 0..count {
            let mut leak = 0.0;
            for &i in members.of(g) {
                let share = occupancies[i as usize];
                leak += share * fine.leak[i as usize];
                fine.row(i as usize).for_each(|(j, weight)| {
                    if group[j] == ALONE {
                        leak += share * weight;
                    } else {
                        *merger.entry(&mut next, &mut weights, group[j]) += share * weight;
                    }
                });
            }
            self.push(next.drain(..).zip(weights.drain(..)), leak);
        }
    }
}
