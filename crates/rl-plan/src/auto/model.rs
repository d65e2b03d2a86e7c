//! The engine's view of a problem: rows, rewards and a discount.

use super::kernel::{Extent, Split, dot};
use super::prefetch;
use fearless_simd::{Level, dispatch};
use rl_core::{Csr, Mdp, Policy};
use std::ops::Range;

/// A problem to maximise. Evaluating a policy is the case of one pair in each state.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    /// Where each state's pairs start, followed by the number of pairs.
    pub(super) offsets: &'a [u32],
    pub(super) rows: Csr<'a>,
    pub(super) gamma: f64,
    /// Whether nothing ever ends, so that adding c to every value adds γc to every backup.
    pub(super) closed: bool,
    /// Whether some state has more than one pair.
    pub(super) chooses: bool,
}

impl<'a> Model<'a> {
    pub(super) fn new(mdp: &'a Mdp, gamma: f64) -> Self {
        let offsets = mdp.space().offsets();
        let counts = offsets.iter().zip(&offsets[1..]).map(|(start, end)| end - start);
        let (fewest, most) = counts.fold((1, 1), |(low, high), n| (n.min(low), n.max(high)));
        let closed = gamma < 1.0 && fewest > 0 && !mdp.terminates();
        Self { offsets, rows: mdp.csr(), gamma, closed, chooses: most > 1 }
    }

    #[inline]
    pub(super) fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub(super) fn pairs(&self, state: usize) -> Range<usize> {
        self.offsets[state] as usize..self.offsets[state + 1] as usize
    }

    pub(super) fn transitions(&self) -> usize {
        self.rows.next.len()
    }

    /// The mean number of pairs of a state.
    pub(super) fn actions(&self) -> usize {
        self.rows.reward.len().div_ceil(self.states())
    }

    /// The mean number of successors of a pair.
    pub(super) fn width(&self) -> usize {
        self.transitions() / self.rows.stops.len()
    }

    pub(super) fn split(&self) -> Split {
        Split::new(self.states(), self.transitions())
    }

    /// The part of a residual that an [`offset`](Self::offset) can remove, and the size of the rest.
    pub(super) fn centred(&self, residual: Extent) -> (f64, f64) {
        if self.closed { (residual.middle(), residual.radius()) } else { (0.0, residual.size()) }
    }

    /// What to add to every value to lower every residual by `gain`, if the model is closed.
    #[inline]
    pub(super) fn offset(&self, gain: f64) -> f64 {
        if self.closed { gain / (1.0 - self.gamma) } else { 0.0 }
    }

    /// The successors of a state under all its actions, with repeats.
    #[inline]
    pub(super) fn successors(&self, state: usize) -> impl Iterator<Item = usize> {
        self.pairs(state).flat_map(|pair| self.rows.row(pair).next).map(|&next| next as usize)
    }

    /// Sets `out` to the part of γP_π x that begins with state `first`.
    pub(super) fn product(&self, policy: &[u32], first: usize, x: &[f64], out: &mut [f64]) {
        dispatch!(Level::new(), simd => for (state, out) in (first..).zip(out) {
            *out = 0.0;
            if !self.pairs(state).is_empty() {
                prefetch::ahead(&self.rows, policy, state);
                *out = self.gamma * dot(simd, &self.rows, policy[state] as usize, x);
            }
        });
    }

    /// The probability that a pair ends the episode.
    #[inline]
    pub(super) fn termination(&self, pair: usize) -> f64 {
        let Csr { starts, stops, probability, .. } = self.rows;
        let row = self.rows.row_index(pair);
        probability[stops[row] as usize..starts[row + 1] as usize].iter().sum()
    }

    /// The share of a value that a pair loses to the discount and to the end of the episode.
    #[inline]
    pub(super) fn leak(&self, pair: usize) -> f64 {
        (1.0 - self.gamma) + self.gamma * self.termination(pair)
    }

    /// 1 / (1 − γp): what repeating an action is worth if it stays put with probability `p`.
    #[inline]
    pub(super) fn repeats(&self, p: f64) -> f64 {
        1.0 / (1.0 - self.gamma * p).max(f64::EPSILON * f64::EPSILON)
    }

    /// The value of taking a pair until it leaves its state, for given values of the others.
    #[inline]
    pub(super) fn leave(&self, state: usize, pair: usize, value: impl Fn(usize) -> f64) -> f64 {
        let (mut stay, mut sum) = (0.0, 0.0);
        for (next, p) in self.rows.row(pair).iter() {
            if next == state { stay += p } else { sum += p * value(next) }
        }
        let backup = self.rows.reward[pair] + self.gamma * sum;
        if stay == 0.0 { backup } else { backup * self.repeats(stay) }
    }
}

/// A model's rows averaged over a policy. Repeated successors are merged.
#[derive(Default)]
pub(super) struct Averaged {
    offsets: Vec<u32>,
    starts: Vec<u32>,
    stops: Vec<u32>,
    next: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
}

impl Averaged {
    pub(super) fn new(model: &Model, policy: &Policy) -> Self {
        let mut rows = Self { offsets: vec![0], starts: vec![0], ..Self::default() };
        rows.next.reserve(model.transitions());
        rows.probability.reserve(model.transitions());
        let mut merger = Merger::new();
        for state in 0..model.states() {
            if !model.pairs(state).is_empty() {
                let (start, mut reward, mut ends) = (rows.next.len(), 0.0, 0.0);
                for (pair, share) in policy.choices(state) {
                    reward += share * model.rows.reward[pair.index];
                    ends += share * model.termination(pair.index);
                    for (next, p) in model.rows.row(pair.index).iter() {
                        let slot = merger.slot(&mut rows.next, start, next as u32);
                        match rows.probability.get_mut(slot) {
                            Some(sum) => *sum += share * p,
                            None => rows.probability.push(share * p),
                        }
                    }
                }
                rows.stops.push(rows.next.len() as u32);
                if ends > 0.0 {
                    rows.next.push(state as u32);
                    rows.probability.push(ends);
                }
                rows.starts.push(rows.next.len() as u32);
                rows.reward.push(reward);
            }
            rows.offsets.push(rows.reward.len() as u32);
        }
        rows
    }

    pub(super) fn model<'a>(&'a self, original: &Model) -> Model<'a> {
        let Self { offsets, starts, stops, next, probability, reward } = self;
        let rows = Csr { row_of: &[], starts, stops, next, probability, reward, increasing: false };
        Model { offsets, rows, gamma: original.gamma, closed: original.closed, chooses: false }
    }
}

/// Finds repeats in a list of states through a table small enough for the fastest cache. Now and
/// then it misses one, which costs a spare entry and changes no sum.
pub(super) struct Merger([u32; 512]);

impl Merger {
    pub(super) fn new() -> Self {
        Self([0; 512])
    }

    /// The position of `state` in `list`, at `start` or later. It is pushed if it is not found.
    #[inline]
    pub(super) fn slot(&mut self, list: &mut Vec<u32>, start: usize, state: u32) -> usize {
        let seen = &mut self.0[(state.wrapping_mul(0x9E37_79B1) >> 23) as usize];
        if (*seen as usize) < start || list.get(*seen as usize) != Some(&state) {
            *seen = list.len() as u32;
            list.push(state);
        }
        *seen as usize
    }

    /// The item that goes with `state`, in two lists that are kept in step.
    #[inline]
    pub(super) fn entry<'a, T: Default>(
        &mut self,
        states: &mut Vec<u32>,
        items: &'a mut Vec<T>,
        state: u32,
    ) -> &'a mut T {
        let slot = self.slot(states, 0, state);
        if slot == items.len() {
            items.push(T::default());
        }
        &mut items[slot]
    }
}
