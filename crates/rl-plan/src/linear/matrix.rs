//! The matrix I − γP of a chain, held so that no subtraction loses a small chance of leaving.

use crate::graph::Graph;
use rl_core::{Mdp, Policy};

/// A matrix with off-diagonal entries −`weights` and row sums `leak`, all at least 0.
///
/// The diagonal 1 − γp(s | s) is never formed as a difference. It is the sum of what leaves the
/// state, which keeps all its digits even when the state is left once in 10¹⁵ steps.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub(crate) graph: Graph,
    pub(crate) weights: Vec<f64>,
    pub(crate) leak: Vec<f64>,
}

impl Matrix {
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self {
            graph: Graph::with_capacity(rows, 2 * rows),
            weights: Vec::with_capacity(2 * rows),
            leak: Vec::with_capacity(rows),
        }
    }

    /// I − γP for the chain that takes the pair `choice[state]`.
    pub(crate) fn of_policy(mdp: &Mdp, gamma: f64, choice: &[u32]) -> Self {
        let mut matrix = Self::with_capacity(mdp.states());
        for (state, &pair) in choice.iter().enumerate() {
            let taken = (!mdp.space().is_terminal(state)).then_some((pair as usize, 1.0));
            matrix.push_mixture(mdp, gamma, taken, |next| next);
        }
        matrix
    }

    /// I − γP_π.
    pub(crate) fn of_mixed_policy(mdp: &Mdp, gamma: f64, policy: &Policy) -> Self {
        let mut matrix = Self::with_capacity(mdp.states());
        for state in 0..mdp.states() {
            let taken = policy.choices(state).map(|(pair, share)| (pair.index, share));
            matrix.push_mixture(mdp, gamma, taken, |next| next);
        }
        matrix
    }

    /// Adds the row of a state that takes each pair with its share, renaming the successors. With
    /// no pairs, the state is terminal.
    #[inline]
    pub(crate) fn push_mixture(
        &mut self,
        mdp: &Mdp,
        gamma: f64,
        pairs: impl IntoIterator<Item = (usize, f64)>,
        mut rename: impl FnMut(usize) -> usize,
    ) {
        let mut ending = None;
        for (pair, share) in pairs {
            *ending.get_or_insert(0.0) += share * mdp.termination(pair);
            mdp.row(pair).iter().for_each(|(next, p)| self.add(rename(next), gamma * share * p));
        }
        self.end_row(ending.map_or(1.0, |ending| (1.0 - gamma) + gamma * ending));
    }

    /// Adds a move to the open row. A move to the row's own state cancels out.
    #[inline]
    pub(crate) fn add(&mut self, column: usize, weight: f64) {
        if column != self.rows() && weight > 0.0 {
            self.graph.targets.push(column as u32);
            self.weights.push(weight);
        }
    }

    #[inline]
    pub(crate) fn end_row(&mut self, leak: f64) {
        self.graph.end_node();
        self.leak.push(leak);
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.leak.len()
    }

    /// The columns and weights of a row. A column may repeat.
    #[inline]
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let range = self.graph.range(row);
        let columns = self.graph.targets[range.clone()].iter().map(|&column| column as usize);
        columns.zip(self.weights[range].iter().copied())
    }

    #[inline]
    pub(crate) fn diagonal(&self, row: usize) -> f64 {
        self.row(row).fold(self.leak[row], |sum, (_, weight)| sum + weight)
    }

    /// Every entry as (row, column, value). Repeats add up.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.rows()).flat_map(move |row| {
            let off = self.row(row).map(move |(column, weight)| (row, column, -weight));
            off.chain([(row, row, self.diagonal(row))])
        })
    }

    /// The given rows, in that order. Moves to columns with no new `index` count as leaks.
    pub(crate) fn select(&self, rows: &[u32], index: impl Fn(usize) -> Option<usize>) -> Self {
        let mut part = Self::with_capacity(rows.len());
        for &row in rows {
            let mut leak = self.leak[row as usize];
            for (column, weight) in self.row(row as usize) {
                match index(column) {
                    Some(column) => part.add(column, weight),
                    None => leak += weight,
                }
            }
            part.end_row(leak);
        }
        part
    }
}
