//! A policy with parameters of its own (Sutton and Barto, §13.1).

use crate::parts::softmax::Softmax;
use crate::{ActionValues, Behaviour, LinearQ, Table, Values};
use rl_core::{Generator, Observation, Pair, Policy, Space};

/// The policy π(a | s) ∝ exp h(s, a), for preferences h with weights θ and their step size α.
///
/// It is the [`Behaviour`] of a policy-gradient learner, whose [`Values`] are the baseline or critic.
#[derive(Clone, Debug)]
pub struct Actor<H = LinearQ> {
    /// The preferences h.
    pub preferences: H,
    softmax: Softmax,
    changes: Vec<f64>,
}

impl<H: ActionValues> Actor<H> {
    /// The policy with these preferences: a table, or linear in features.
    pub fn new(preferences: H) -> Self {
        Self { preferences, softmax: Softmax::default(), changes: Vec::new() }
    }

    /// θ ← θ + α·amount·∇ln π(a | s), where ∇ln π(a | s) = ∇h(s, a) − Σ π(b | s) ∇h(s, b).
    #[inline(always)]
    pub fn reinforce(&mut self, pair: Pair<H::State>, amount: f64) {
        let Self { preferences, softmax, changes } = self;
        let change = preferences.step_size(pair) * amount;
        preferences.with_row(pair.state, |row| softmax.weigh(row, 1.0));
        changes.clear();
        changes.extend(softmax.probabilities().map(|p| -change * p));
        changes[pair.index - preferences.space().range(pair.state.index()).start] += change;
        preferences.add_to_row(pair.state, changes);
    }
}

impl<H: ActionValues, V: Values<State = H::State>> Behaviour<V> for Actor<H> {
    #[inline(always)]
    fn choose(&mut self, _: &V, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        self.preferences.with_row(state, |row| self.softmax.weigh(row, 1.0));
        self.preferences.pair(state, self.softmax.draw(rng.word()))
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
