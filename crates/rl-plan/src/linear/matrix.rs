//! The matrix A = I − γP_π of a policy, and coarser copies of it.
//!
//! It is held as weights wᵢⱼ ≥ 0 off the diagonal and an exit probability ℓᵢ > 0 for each row, so that
//! (Ax)ᵢ = ℓᵢ xᵢ + Σⱼ wᵢⱼ (xᵢ − xⱼ). Merging and eliminating states then only ever adds positive
//! numbers, and stays accurate however close γ is to 1.

use super::triangle::Triangle;
use crate::graph::Graph;
use crate::model::{Merger, Model, prefetch};
use crate::numbers::{NONE, larger};
use crate::tuning::LEAST_EXIT;
use std::ops::Range;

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
        self.of.iter_mut().for_each(|g| *g = outer.of.get(*g as usize).copied().unwrap_or(NONE));
        Self { of: self.of, count: outer.count }
    }
}

#[derive(Default)]
pub(super) struct Matrix {
    lower: Triangle,
    upper: Triangle,
    exit: Vec<f64>,
    /// One over the diagonal.
    inverse: Vec<f64>,
    /// Whether this is the transpose of such a matrix, whose rows may sum to less than 0.
    transposed: bool,
}

impl Matrix {
    /// Makes room for new rows, keeping the memory of the old.
    fn clear(&mut self, states: usize, entries: usize) {
        self.lower.clear(states, entries);
        self.upper.clear(states, entries);
        for column in [&mut self.exit, &mut self.inverse] {
            column.clear();
            column.reserve(states);
        }
    }

    #[inline]
    fn push(&mut self, row: impl Iterator<Item = (u32, f64)>, exit: f64) {
        let (i, mut diagonal) = (self.states() as u32, exit);
        for (j, weight) in row.filter(|&(j, _)| j != i) {
            let side = std::hint::select_unpredictable(j < i, &mut self.lower, &mut self.upper);
            side.push(j, weight);
            diagonal += weight;
        }
        self.lower.end_row();
        self.upper.end_row();
        self.exit.push(exit);
        self.inverse.push(1.0 / diagonal);
    }

    /// Becomes I − γP_π, with the states in the given order. A state without an action has a row
    /// of I.
    pub(super) fn fill(&mut self, model: &Model, policy: &[u32], order: &[u32]) {
        let (position, gamma) = (positions(order), model.gamma);
        let pairs: Vec<u32> = order.iter().map(|&state| policy[state as usize]).collect();
        self.clear(order.len(), order.len() * (model.width() + 1));
        for (at, &pair) in pairs.iter().enumerate() {
            prefetch::ahead(&model.rows, &pairs, at);
            if pair == NONE {
                self.push(std::iter::empty(), 1.0);
            } else {
                let row = model.row(pair as usize).iter();
                let row = row.map(|(next, p)| (position[next], gamma * p));
                self.push(row, larger(model.exit(pair as usize), LEAST_EXIT));
            }
        }
    }

    /// A diagonal block. Weights on earlier columns count as exits; there must be none on later ones.
    pub(super) fn block(&self, rows: Range<usize>) -> Self {
        let (mut block, first) = (Self::default(), rows.start);
        block.clear(rows.len(), 2 * rows.len());
        for i in rows {
            let row = self.row(i).filter_map(|(j, w)| Some((j.checked_sub(first)? as u32, w)));
            block.push(row, self.exit_before(i, first));
        }
        block
    }

    /// Each row, column and weight.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        self.lower.entries().chain(self.upper.entries())
    }

    /// Each row and column that has a weight.
    pub(super) fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.entries().map(|(i, j, _)| (i as u32, j as u32))
    }

    /// What row `i` loses to exits and to the columns before `first`.
    pub(super) fn exit_before(&self, i: usize, first: usize) -> f64 {
        self.before(i, first).fold(self.exit[i], |sum, (_, weight)| sum + weight)
    }

    /// The weights of row `i` on the columns before `first`, which is at most `i`.
    #[inline]
    pub(super) fn before(&self, i: usize, first: usize) -> impl Iterator<Item = (usize, f64)> {
        self.lower.row(i).iter().filter(move |&(j, _)| j < first)
    }

    /// Aᵀ, with the states in reverse order.
    pub(super) fn transpose(&self) -> Self {
        let (last, mut transpose) = (self.states() - 1, Self::default());
        let entries: Vec<_> = self.entries().collect();
        let columns = entries.iter().zip(0..).map(|(&(_, j, _), entry)| (j as u32, entry));
        let columns = Graph::from_edges(self.states(), columns);
        transpose.clear(self.states(), entries.len());
        for j in (0..=last).rev() {
            let column = columns.of(j).iter().map(|&entry| entries[entry as usize]);
            let inflow: f64 = column.clone().map(|(_, _, weight)| weight).sum();
            let column = column.map(|(i, _, weight)| ((last - i) as u32, weight));
            transpose.push(column, self.diagonal(j) - inflow);
        }
        Self { transposed: true, ..transpose }
    }

    pub(super) fn diagonal(&self, i: usize) -> f64 {
        self.row(i).fold(self.exit[i], |sum, (_, weight)| sum + weight)
    }

    /// One over the diagonal.
    pub(super) fn inverse(&self) -> &[f64] {
        &self.inverse
    }

    pub(super) fn states(&self) -> usize {
        self.exit.len()
    }

    /// The work in a sweep.
    pub(super) fn cost(&self) -> usize {
        4 * self.states() + self.lower.len() + self.upper.len()
    }

    #[inline]
    pub(super) fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.lower.row(i).iter().chain(self.upper.row(i).iter())
    }

    pub(super) fn exit(&self) -> &[f64] {
        &self.exit
    }

    /// A Gauss–Seidel sweep on Ax = b from x = 0.
    pub(super) fn forward(&self, b: &[f64], x: &mut [f64]) {
        self.lower.substitute::<true>(&self.inverse, b, x);
    }

    /// Sets `image` to Ax.
    pub(super) fn apply(&self, x: &[f64], image: &mut [f64]) {
        for (i, image) in image.iter_mut().enumerate() {
            *image = self.row(i).fold(self.exit[i] * x[i], |sum, (j, w)| sum + w * (x[i] - x[j]));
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
        let (mut weights, mut inflow) = (vec![1.0; self.states()], self.exit.clone());
        if self.transposed {
            return weights;
        }
        // A sweep takes what flows with it at the new weights, and the rest at the old.
        for _ in 0..2 {
            for (with, against, back) in
                [(&self.lower, &self.upper, true), (&self.upper, &self.lower, false)]
            {
                inflow.copy_from_slice(&self.exit);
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
    /// A state that mostly exits is in no group: sweeps settle it at once.
    pub(super) fn groups(&self) -> Groups {
        let (mut group, mut count) = (vec![NONE; self.states()], 0);
        let joins = |i: usize| self.exit[i] * self.inverse[i] < 0.5;
        let strong = |i: usize| {
            let least = 0.4 * self.row(i).map(|(_, w)| w).fold(0.0, larger);
            self.row(i).filter(move |&(j, w)| w >= least && joins(j))
        };
        for i in (0..self.states()).rev().filter(|&i| joins(i)) {
            if group[i] == NONE && strong(i).all(|(j, _)| group[j] == NONE) {
                group[i] = count;
                strong(i).for_each(|(j, _)| group[j] = count);
                count += 1;
            }
        }
        let cores = group.clone();
        for i in (0..self.states()).filter(|&i| cores[i] == NONE && joins(i)) {
            let grouped = strong(i).filter(|&(j, _)| cores[j] != NONE);
            group[i] = grouped.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(NONE, |(j, _)| cores[j]);
        }
        group.iter_mut().filter(|group| **group != NONE).for_each(|g| *g = count - 1 - *g);
        Groups { of: group, count: count as usize }
    }

    /// Becomes `fine` with the rows and the columns of each group added up.
    pub(super) fn merge(&mut self, fine: &Self, groups: &Groups, occupancies: &[f64]) {
        let (group, count) = (&groups.of, groups.count);
        let pairs = group.iter().copied().zip(0..).filter(|&(g, _)| g != NONE);
        let members = Graph::from_edges(count, pairs);
        self.clear(count, fine.cost() / 8);
        self.transposed = fine.transposed;
        let (mut merger, mut next, mut weights) = (Merger::new(), Vec::new(), Vec::<f64>::new());
        for g in 0..count {
            let mut exit = 0.0;
            for &i in members.of(g) {
                let share = occupancies[i as usize];
                exit += share * fine.exit[i as usize];
                fine.row(i as usize).for_each(|(j, weight)| {
                    if group[j] == NONE {
                        exit += share * weight;
                    } else {
                        *merger.entry(&mut next, &mut weights, group[j]) += share * weight;
                    }
                });
            }
            self.push(next.drain(..).zip(weights.drain(..)), exit);
        }
    }
}

/// Where each state stands in an order.
pub(crate) fn positions(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    (0..).zip(order).for_each(|(position, &state)| positions[state as usize] = position);
    positions
}
