//! A policy with parameters of its own (Sutton and Barto, §13.1).

use crate::parts::exp::exp;
use crate::parts::softmax::Softmax;
use crate::values::weights::{Four, Slots};
use crate::{ActionValues, Behaviour, LinearQ, Table, Values};
use rl_core::{Generator, Observation, Pair, Policy, Space};
use std::array::from_fn;

/// Within this distance of the first preference, no weight can overflow, even when it is scaled.
const NEAR: f64 = 100.0;

/// The policy π(a | s) ∝ exp h(s, a), for preferences h with weights θ and their step size α.
///
/// It is the [`Behaviour`] of a policy-gradient learner, whose [`Values`] are the baseline or critic.
#[derive(Clone, Debug)]
pub struct Actor<H = LinearQ> {
    /// The preferences h.
    pub preferences: H,
    /// The last row of at most four preferences that an action was drawn from, and the words at which
    /// its actions end. The next row is often the same.
    last: ([f64; 4], [f64; 4]),
    last_len: usize,
    /// For longer rows.
    softmax: Softmax,
    changes: Vec<f64>,
}

impl<H: ActionValues> Actor<H> {
    /// The policy with these preferences: a table, or linear in features.
    pub fn new(preferences: H) -> Self {
        Self {
            preferences,
            last: Default::default(),
            last_len: 0,
            softmax: Softmax::default(),
            changes: Vec::new(),
        }
    }

    /// θ ← θ + α·amount·∇ln π(a | s), where ∇ln π(a | s) = ∇h(s, a) − Σ π(b | s) ∇h(s, b).
    #[inline(always)]
    pub fn reinforce(&mut self, pair: Pair<H::State>, amount: f64) {
        self.preferences.observe(pair.state);
        let change = self.preferences.step_size(pair) * amount;
        let row = self.preferences.space().range(pair.state.index());
        let (state, slot) = (pair.state, pair.index - row.start);
        match row.end - row.start {
            2 => self.reinforce_few::<2>(state, slot, change),
            3 => self.reinforce_few::<3>(state, slot, change),
            4 => self.reinforce_few::<4>(state, slot, change),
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
        let shares = softmax(self.preferences.row_of::<N>(state), change);
        let taken = Four::only(slot, change).0;
        self.preferences.add_to_row(state, &from_fn::<_, N, _>(|i| taken[i] - shares[i]));
    }

    #[inline(always)]
    fn draw_few<const N: usize>(&mut self, state: H::State, word: u32) -> usize {
        let (row, (last, bounds)) = (self.preferences.row_of::<N>(state), &mut self.last);
        if !(0..N).fold(self.last_len == N, |same, i| same & (row[i] == last[i])) {
            let mut sum = -0.0;
            for (i, p) in softmax(row, Generator::WORDS).into_iter().enumerate() {
                sum += p;
                (last[i], bounds[i]) = (row[i], sum - 0.5);
            }
            self.last_len = N;
        }
        bounds[..N - 1].iter().map(|&bound| usize::from(bound < f64::from(word))).sum()
    }

    #[inline(never)]
    fn draw_many(&mut self, state: H::State, word: u32) -> usize {
        self.preferences.with_row(state, |row| self.softmax.weigh(row, 1.0));
        self.softmax.draw(word)
    }
}

/// `scale`·π(a) for a few preferences. Measured from the first, they need one exponential less.
#[inline(always)]
fn softmax<const N: usize>(h: [f64; N], scale: f64) -> [f64; N] {
    #[cold]
    #[inline(never)]
    fn far_apart<const N: usize>(h: [f64; N], scale: f64) -> [f64; N] {
        let mut softmax = Softmax::default();
        softmax.weigh(&h, 1.0);
        let mut shares = softmax.probabilities();
        from_fn(|_| scale * shares.next().unwrap_or(0.0))
    }
    let mut weights = [1.0; N];
    for i in 1..N {
        if (h[i] - h[0]).abs() > NEAR {
            return far_apart(h, scale);
        }
        weights[i] = exp(h[i] - h[0]);
    }
    // The next update waits for this one, so the division comes last.
    let total: f64 = weights.iter().sum();
    from_fn(|i| scale * weights[i] / total)
}

impl<H: ActionValues, V: Values<State = H::State>> Behaviour<V> for Actor<H> {
    #[inline(always)]
    fn choose(&mut self, _: &V, state: V::State, rng: &mut Generator) -> Pair<V::State> {
        self.preferences.observe(state);
        let (word, row) = (rng.word(), self.preferences.space().range(state.index()));
        let slot = match row.end - row.start {
            2 => self.draw_few::<2>(state, word),
            3 => self.draw_few::<3>(state, word),
            4 => self.draw_few::<4>(state, word),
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
