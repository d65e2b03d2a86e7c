//! The model that solvers see: rewards to maximise, a discount, and a record of its rounding.
//!
//! Evaluating a policy is optimising a model with one action, and the best ε-greedy policy is the
//! optimum of a model whose actions are blurred. So each criterion needs only one solver.

mod derive;
mod quotient;

pub(crate) use quotient::Quotient;

use crate::auto::kernel::Split;
use crate::graph::NONE;
use rl_core::Mdp;
use std::borrow::Cow;
use std::ops::{Add, Range};

/// A computed number, within `error` of the true one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounded {
    pub(crate) value: f64,
    pub(crate) error: f64,
}

impl Bounded {
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    #[inline]
    pub(crate) fn upper(self) -> f64 {
        if self.error == 0.0 { self.value } else { (self.value + self.error).next_up() }
    }

    #[inline]
    pub(crate) fn lower(self) -> f64 {
        if self.error == 0.0 { self.value } else { (self.value - self.error).next_down() }
    }
}

impl Add for Bounded {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let value = self.value + other.value;
        let error = self.error + other.error + f64::EPSILON * value.abs();
        Self { value, error: error * (1.0 + 2.0 * f64::EPSILON) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model<'a> {
    pub(crate) mdp: Cow<'a, Mdp>,
    pub(crate) gamma: f64,
    /// The relative error that deriving the model has put in each probability, apart from a factor
    /// that a whole row shares.
    blur: f64,
    /// The error in each expected reward. Empty if there is none.
    reward_errors: Cow<'a, [f64]>,
}

impl<'a> Model<'a> {
    pub(crate) fn new(mdp: &'a Mdp, gamma: f64) -> Self {
        let rounded = if mdp.has_outcome_rewards() { mdp.pairs() } else { 0 };
        let reward_errors = (0..rounded).map(|pair| mdp.reward_error(pair)).collect();
        Self { mdp: Cow::Borrowed(mdp), gamma, blur: 0.0, reward_errors }
    }

    pub(crate) fn states(&self) -> usize {
        self.mdp.states()
    }

    /// The states that are not terminal.
    pub(crate) fn open_states(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.states()).filter(|&state| !self.mdp.space().is_terminal(state))
    }

    /// Whether any state has more than one action.
    pub(crate) fn has_choices(&self) -> bool {
        self.mdp.space().offsets().windows(2).any(|ends| ends[1] - ends[0] > 1)
    }

    /// The first pair of each state.
    pub(crate) fn first_choice(&self) -> Vec<u32> {
        let first = |state| self.mdp.space().range(state).next().map_or(NONE, |pair| pair as u32);
        (0..self.states()).map(first).collect()
    }

    #[inline]
    pub(crate) fn reward(&self, pair: usize) -> Bounded {
        let error = self.reward_errors.get(pair).copied().unwrap_or(0.0);
        Bounded { value: self.mdp.reward(pair), error }
    }

    /// The chance that nothing more counts after a pair: 1 − γ P(go on).
    #[inline]
    pub(crate) fn leak(&self, pair: usize) -> f64 {
        (1.0 - self.gamma) + self.gamma * self.mdp.termination(pair)
    }

    /// The relative error of a sum over a pair's row. It covers the arithmetic, and that the
    /// stored probabilities miss the true ones, which sum to exactly 1.
    #[inline]
    pub(crate) fn rounding(&self, pair: usize) -> f64 {
        2.0 * self.blur + (2.0 * self.length(pair) + 6.0) * f64::EPSILON
    }

    #[inline]
    fn length(&self, pair: usize) -> f64 {
        let csr = self.mdp.csr();
        csr.entries(csr.row_index(pair)).len() as f64
    }

    /// r + γ Σ p(s′) v(s′).
    #[inline]
    pub(crate) fn q(&self, values: &[f64], pair: usize) -> f64 {
        self.mdp.reward(pair) + self.gamma * self.mdp.row(pair).dot(values)
    }

    /// The first pair with the largest [`q`](Self::q), and that value.
    #[inline]
    pub(crate) fn best(&self, values: &[f64], state: usize) -> (u32, f64) {
        let scored = self.mdp.space().range(state).map(|pair| (pair as u32, self.q(values, pair)));
        scored
            .reduce(|best, other| if other.1 > best.1 { other } else { best })
            .unwrap_or((NONE, 0.0))
    }

    pub(crate) fn greedy(&self, values: &[f64]) -> Vec<u32> {
        let best = |state| self.best(values, state).0;
        self.map_chunks(|states| states.map(best).collect::<Vec<_>>()).concat()
    }

    /// How a pass over the model is shared between threads.
    pub(crate) fn split(&self) -> Split {
        Split::new(self.states(), self.mdp.transitions())
    }

    /// The results of `work` for consecutive runs of states, in order.
    pub(crate) fn map_chunks<T: Send>(&self, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let (split, states) = (self.split(), self.states());
        split.map((0..states).step_by(split.size), |first, _| {
            work(first..states.min(first + split.size))
        })
    }

    /// γ Σ p(s′) v(s′) − v(s), summed as differences v(s′) − v(s). Its error then scales with how
    /// much the values change in a step, not with their size.
    #[inline(always)]
    pub(crate) fn drift(&self, values: &[f64], state: usize, pair: usize) -> Bounded {
        let (here, mut sum, mut size) = (values[state], 0.0, 0.0);
        for (next, p) in self.mdp.row(pair).iter() {
            let term = p * (values[next] - here);
            sum += term;
            size += term.abs();
        }
        let (moved, lost) = (self.gamma * sum, self.leak(pair) * here);
        // Scaling the row to sum to 1 changes only the net result; the terms add their own errors.
        let net = self.rounding(pair) * (moved.abs() + lost.abs());
        let terms =
            (self.blur + (0.5 * self.length(pair) + 1.0) * f64::EPSILON) * self.gamma * size;
        Bounded { value: moved - lost, error: net + terms }
    }

    /// q(s, a) − v(s).
    #[inline]
    pub(crate) fn advantage(&self, values: &[f64], state: usize, pair: usize) -> Bounded {
        self.reward(pair) + self.drift(values, state, pair)
    }
}
