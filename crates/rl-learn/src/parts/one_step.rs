//! The pieces of a one-step learner, from which the methods with other targets are made.

use crate::{Agent, Transition, rules};
use rl_core::{Generator, Pair};

/// A table, a step size and a way of acting, without the choice of target.
pub(crate) trait OneStep: Agent {
    fn gamma(&self) -> f64;

    /// The entry of the table that a pair updates: its own, or its state's.
    fn entry(pair: Pair) -> usize;

    /// V(s) or Q(s, a).
    fn estimate(&self, pair: Pair) -> f64;

    /// The method's estimate of what comes after a step.
    fn ahead(&mut self, step: &Transition, rng: &mut Generator) -> f64;

    /// Counts a visit, and moves the pair's estimate toward `target`.
    fn update(&mut self, pair: Pair, target: f64);

    /// Lets one environment step pass for the schedules.
    fn tick(&mut self, ended: bool);

    /// The one-step update, toward r + γ·ahead.
    #[inline(always)]
    fn back_up(&mut self, step: &Transition, rng: &mut Generator) {
        let ahead = self.ahead(step, rng);
        self.update(step.pair, rules::target(step.reward, self.gamma(), ahead));
    }
}
