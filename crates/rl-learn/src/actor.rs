//! A policy with parameters of its own (Sutton and Barto, §13.1).

use crate::parts::anchored_softmax::{AnchoredSoftmax, FEW};
use crate::parts::softmax::Softmax;
use crate::{ActionValues, Behaviour, LinearQ, Table, Values};
use rl_core::{Generator, Observation, Pair, Policy, Space};
use std::array::from_fn;

/// The policy π(a | s) ∝ exp h(s, a), for preferences h with weights θ and their step size α.
///
/// It is the [`Behaviour`] of a policy-gradient learner, whose [`Values`] are the baseline or critic.
#[derive(Clone, Debug)]
pub struct Actor<H = LinearQ> {
    /// The preferences h.
    pub preferences: H,
    /// For states with two to four actions, and for the others.
    few: AnchoredSoftmax,
    softmax: Softmax,
    changes: Vec<f64>,
}

impl<H: ActionValues> Actor<H> {
    /// The policy with these preferences: a table, or linear in features.
    pub fn new(preferences: H) -> Self {
        Self {
            preferences,
            few: AnchoredSoftmax::default(),
            softmax: Softmax::default(),
            changes: Vec::new(),
        }
    }

    /// θ ← θ + α·amount·∇ln π(a | s), where ∇ln π(a | s) = ∇h(s, a) − Σ π(b | s) ∇h(s, b).
    #[inline(always)]
    pub fn reinforce(&mut self, pair: Pair<H::State>, amount: f64) {
        let change = self.preferences.step_size(pair) * amount;
        let row = self.preferences.space().range(pair.state.index());
        let (state, slot) = (pair.state, pair.index - row.start);
        match row.end - row.start {
            2 => self.reinforce_few::<2>(state, slot, change),
            3 => self.reinforce_few::<3>(state, slot, change),
            FEW => self.reinforce_few::<FEW>(state, slot, change),
            _ => self.reinforce_many(state, slot, change),
        }
    }

    #[inline(never)]
    fn reinforce_many(&mut self, state: H::State, slot: usize, change: f64) {
        let Self { preferences, softmax, changes, .. } = self;
        preferences.with_row(state, |row| softmax.weigh(row, 1.0));
        changes.clear();
        changes.extend(softmax.probabilities().map(|p| -change * p));
        changes[slot] += change;
        preferences.add_to_row(state, changes);
    }

    /// The same with a length that the compiler knows, which keeps the row in registers.
    #[inline(always)]
    fn reinforce_few<const N: usize>(&mut self, state: H::State, slot: usize, change: f64) {
        let shares = self.few.scaled(self.preferences.row_of::<N>(state), change);
        let changes: [f64; N] = from_fn(|i| change * f64::from(i == slot) - shares[i]);
        self.preferences.add_to_row(state, &changes);
    }

    #[inline(never)]
    fn draw_many(&mut self, state: H::State, word: u32) -> usize {
        self.preferences.with_row(state, |row| self.softmax.weigh(row, 1.0));
        self.softmax.draw(word)
    }
}

impl<H: ActionValues, V: Values<State = H::State>> Behaviour<V> for Actor<H> {
    #[inline(always)]
    fn choose(&mut self, _: &V, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        let (word, row) = (rng.word(), self.preferences.space().range(state.index()));
        let slot = match row.end - row.start {
            2 => self.few.draw(self.preferences.row_of::<2>(state), word),
            3 => self.few.draw(self.preferences.row_of::<3>(state), word),
            FEW => self.few.draw(self.preferences.row_of::<FEW>(state), word),
            _ => self.draw_many(state, word),
        };
        self.preferences.space().pair_in(state, row.start + slot)
    }

    /// NaN if states are more than their numbers.
    fn expected(&self, state: usize, row: &[f64]) -> f64 {
        let (Some(state), mut softmax) = (V::State::numbered(state), Softmax::default()) else {
            return f64::NAN;
        };
        self.preferences.with_row(state, |row| softmax.weigh(row, 1.0));
        softmax.probabilities().zip(row).map(|(p, q)| p * q).sum()
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.preferences.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.preferences.start(rng);
    }

    fn policy(&self) -> Option<Policy> {
        let Table::Pairs(preferences) = self.preferences.table() else { return None };
        let (space, mut softmax, mut shares) =
            (self.preferences.space(), Softmax::default(), vec![]);
        for state in 0..space.states() {
            softmax.weigh(&preferences[space.range(state)], 1.0);
            shares.extend(softmax.probabilities());
        }
        Policy::stochastic(space, shares).ok()
    }

    fn weights(&self) -> Option<Vec<f64>> {
        Some(self.preferences.weights())
    }

    fn fits(&self, space: &Space) -> bool {
        self.preferences.space() == space
    }
}
