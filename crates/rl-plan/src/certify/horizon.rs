//! The bound for backward induction, which is exact but for rounding.
//!
//! A step passes on at most γ times the error that it is given and adds its own, so the bound is a
//! running sum. The same sum covers what the policy earns. If nothing cancels, because the rewards
//! and final values have one sign, the relative errors add up in the same way.

use crate::model::Model;
use crate::numbers::{Extent, larger, norm, rounded_up};

/// The rounding of the steps so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rounding {
    gamma: f64,
    /// The relative error of one step, with the slack within which it keeps an action.
    pub(crate) relative: f64,
    /// The error that the rewards add to a step.
    fixed: f64,
    /// The error that they add relative to their own size; infinite if terms may cancel.
    of_rewards: f64,
    steps: f64,
    /// What the last step added.
    added: f64,
    pub(crate) bound: f64,
}

impl Rounding {
    /// Prepares for steps that end with the `last` values. If they average over actions, `averaged`
    /// is the size of the largest reward among those.
    pub(crate) fn new(model: &Model, last: &[f64], averaged: Option<f64>) -> Self {
        let (mut relative, mut error, mut of_rewards) = (0.0, 0.0, 0.0);
        for pair in model.all_pairs() {
            let reward = model.reward(pair);
            relative = larger(relative, model.rounding(pair));
            error = larger(error, reward.error);
            of_rewards = larger(reward.error / reward.value.abs(), of_rewards);
        }
        let actions = (0..model.states()).map(|state| model.pairs(state).len()).max().unwrap_or(0);
        let averaging = averaged.map_or(0.0, |_| (2 * actions + 6) as f64 * f64::EPSILON);
        let signs = Extent::of(model.rows.reward).join(Extent::of(last));
        Self {
            gamma: model.gamma,
            relative: relative + averaging + 2.0 * Self::SLACK,
            fixed: error + (averaging + 3.0 * Self::SLACK) * averaged.unwrap_or(0.0),
            of_rewards: if signs.low < 0.0 && signs.high > 0.0 {
                f64::INFINITY
            } else {
                of_rewards
            },
            steps: 0.0,
            added: 0.0,
            bound: 0.0,
        }
    }

    /// The share of its value by which an action may trail the best and still be kept.
    pub(crate) const SLACK: f64 = 2.0 * f64::EPSILON;

    /// Counts a step from the values `next` to `values`.
    pub(crate) fn step(&mut self, next: &[f64], values: &[f64]) {
        self.added = self.fixed + self.relative * norm(next) + 2.0 * Self::SLACK * norm(values);
        self.bound = rounded_up(self.gamma * self.bound + self.added);
        self.steps += 1.0;
    }

    /// Counts steps that repeat the last one exactly.
    pub(crate) fn repeat(&mut self, steps: usize) {
        let weight = (steps as f64).min(1.0 / (1.0 - self.gamma));
        self.bound = rounded_up(self.bound + self.added * weight);
        self.steps += steps as f64;
    }

    /// A bound for each of the values of this step or of a later one, given a bound on them all.
    pub(crate) fn errors(&self, values: &[f64], bound: f64) -> Vec<f64> {
        let share = self.steps * (self.relative + self.of_rewards);
        let own = |value: &f64| 2.0 * share * value.abs() + self.steps * f64::MIN_POSITIVE;
        values.iter().map(|value| if share < 0.1 { own(value).min(bound) } else { bound }).collect()
    }
}
