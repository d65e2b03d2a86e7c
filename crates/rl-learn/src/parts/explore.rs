//! Choosing actions from their values.

use super::greedy::{self, Best, maximum};
use super::schedule::require;
use super::softmax::{Softmax, weight};
use crate::{QTable, Rate, Schedule, rules};
use rl_core::{Error, Generator, Pair, Space};

/// How actions are chosen from their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exploration {
    /// With probability ε any available action, and otherwise a greedy one. Ties break uniformly.
    EpsilonGreedy(Schedule),
    /// π(a | s) ∝ exp(Q(s, a) / τ), at this temperature τ.
    Softmax(Schedule),
}

impl Exploration {
    /// ε-greedy with a constant ε.
    pub fn epsilon(epsilon: f64) -> Self {
        Self::EpsilonGreedy(Schedule::Constant(epsilon))
    }
}

/// An [`Exploration`] in progress. Every choice takes exactly one random word.
#[derive(Clone, Debug)]
pub struct Explorer {
    /// ε or τ.
    pub(crate) rate: Rate,
    pub(crate) softmax: bool,
    weights: Softmax<1>,
}

impl Explorer {
    /// Checks that ε stays in [0, 1], or that the temperature starts above 0.
    pub fn new(exploration: Exploration, space: &Space) -> Result<Self, Error> {
        let (Exploration::EpsilonGreedy(schedule) | Exploration::Softmax(schedule)) = exploration;
        let (first, last) = (schedule.first(), schedule.last());
        let softmax = matches!(exploration, Exploration::Softmax(_));
        if softmax {
            require(first > 0.0 && first.is_finite(), "the temperature", "above 0", first)?;
            require(last >= 0.0 && last.is_finite(), "the last temperature", "at least 0", last)?;
        } else {
            for epsilon in [first, last] {
                require((0.0..=1.0).contains(&epsilon), "epsilon", "between 0 and 1", epsilon)?;
            }
        }
        Ok(Self { rate: Rate::new(schedule, space.states())?, softmax, weights: Softmax::new() })
    }

    pub(crate) fn epsilon_greedy(epsilon: Rate) -> Self {
        Self { rate: epsilon, softmax: false, weights: Softmax::new() }
    }

    /// Chooses a pair in a state that is not terminal.
    #[inline(always)]
    pub fn choose(&mut self, q: &QTable, state: usize, rng: &mut Generator) -> Pair {
        q.pair(state, self.pick(state, q.row(state), q.best(state), rng.word()))
    }

    /// Chooses a position in `row`, the action values of a state that is not terminal.
    #[inline(always)]
    pub fn choose_in(&mut self, state: usize, row: &[f64], rng: &mut Generator) -> usize {
        self.pick(state, row, Best::of(row), rng.word())
    }

    #[inline(always)]
    fn pick(&mut self, state: usize, row: &[f64], best: Best, word: u32) -> usize {
        let rate = self.rate.visit(state);
        if self.softmax {
            self.weights.weigh(row.as_chunks().0, [best.value], rate);
            self.weights.draw([word])[0]
        } else if greedy::explores(word, rate) {
            greedy::any(row.len(), word)
        } else {
            best.pick(row, word)
        }
    }

    /// Σ π(a | s) Q(s, a) for the next choice in a state with these action values; 0 if it has none.
    #[inline]
    pub fn expected(&self, state: usize, row: &[f64]) -> f64 {
        let (rate, max) = (self.rate.peek(state), maximum(row));
        if row.is_empty() {
            0.0
        } else if self.softmax {
            let weighted = row.iter().map(|&q| (weight(q, max, rate), q));
            let (sum, total) = weighted.fold((0.0, 0.0), |(s, t), (w, q)| (s + w * q, t + w));
            sum / total
        } else {
            rules::epsilon_greedy_value(row, max, rate)
        }
    }

    /// The [`expected`](Self::expected) value of every state, given one value for each pair.
    pub fn values(&self, space: &Space, q: &[f64]) -> Vec<f64> {
        (0..space.states()).map(|state| self.expected(state, &q[space.range(state)])).collect()
    }

    /// Lets one environment step pass. `ended` says whether it was the last of its episode.
    #[inline(always)]
    pub fn tick(&mut self, ended: bool) {
        self.rate.tick(ended);
    }
}
