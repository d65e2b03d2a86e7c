//! The verifier for bounds that are given in [long numbers](crate::long).

use super::Certified;
use crate::graph::never_ending;
use crate::long::Long;
use crate::model::Model;
use crate::numbers::{Bounded, Extent, larger, rounded_up};

/// A policy, and two guesses at the values: one to bound what any policy earns, and one to bound
/// what this one does. Every state has an action.
#[derive(Clone)]
pub(crate) struct Enclosure {
    pub(crate) upper: Vec<Long>,
    pub(crate) lower: Vec<Long>,
    pub(crate) policy: Vec<u32>,
}

/// The advantage of a pair. `changes` is working memory, with an entry for each state.
pub(crate) fn advantage(
    model: &Model,
    values: &[Long],
    (state, pair): (usize, usize),
    changes: &mut [f64],
) -> Bounded {
    changes[state] = 0.0;
    for next in model.row(pair).next.iter().map(|&next| next as usize) {
        changes[next] = values[next].minus(&values[state]);
    }
    let lost = model.exit(pair) * values[state].rounded();
    let lost = Bounded { value: lost, error: model.rounding(pair) * lost.abs() };
    model.reward(pair) + model.drift(changes, state, pair) + -lost
}

impl Enclosure {
    /// The least advantage of the policy's pairs for `lower`, and the largest of all for `upper`.
    /// In an end component these enclose the best gain, and that of the policy.
    pub(crate) fn range(&self, model: &Model) -> Extent {
        if !(0..model.states()).all(|s| model.pairs(s).contains(&(self.policy[s] as usize))) {
            return Extent { low: f64::NEG_INFINITY, high: f64::INFINITY };
        }
        let mut changes = vec![0.0; model.states()];
        let mut advantage = |values, at| advantage(model, values, at, &mut changes);
        let own = self.policy.iter().enumerate().map(|(state, &pair)| (state, pair as usize));
        let low = largest(own.map(|at| -advantage(&self.lower, at).lower()));
        let high = largest(model.state_pairs().map(|at| advantage(&self.upper, at).upper()));
        Extent { low: -low, high }
    }

    /// For a stochastic shortest path problem. If no advantage for `upper` is above 0, no policy
    /// earns more than that. If the policy ends and none of its advantages for `lower` is below 0,
    /// it earns at least that.
    pub(crate) fn verify(self, model: &Model) -> Certified {
        let Extent { low, high } = self.range(model);
        let between = |(upper, lower): (&Long, &Long)| {
            let (high, low) = (upper.rounded(), lower.rounded());
            let value = if low <= 0.0 && 0.0 <= high { 0.0 } else { low / 2.0 + high / 2.0 };
            (value, rounded_up(larger(upper.plus(-value).rounded(), -lower.plus(-value).rounded())))
        };
        let (values, errors): (_, Vec<_>) = self.upper.iter().zip(&self.lower).map(between).unzip();
        if !(low >= 0.0 && high <= 0.0 && never_ending(model, &self.policy).is_empty()) {
            return Certified::unproven(values, self.policy);
        }
        let bound = largest(errors.iter().copied());
        Certified { values, policy: self.policy, bound, errors, ties: Vec::new() }
    }
}

/// The largest of some numbers, where NaN counts as infinite.
fn largest(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.fold(f64::NEG_INFINITY, |top, x| if x.is_nan() { f64::INFINITY } else { top.max(x) })
}
