//! Error bounds for the values that a textbook method passes through.

use super::{Run, chain_of};
use crate::answer::Answer;
use crate::budget::Budget;
use crate::check::{discounted, witness};
use crate::job::{Job, Rule};
use crate::total::Reduction;
use crate::vector::{distance, rounded_up};
use crate::{Error, Stop, graph};
use rl_core::Mdp;
use std::cell::OnceCell;

/// With a discount the checker needs only the values. At γ = 1 a small change proves nothing, so
/// the witness is a certified solution, found once, and the bound is the distance to it.
pub(super) struct Judge<'a> {
    mdp: &'a Mdp,
    rule: Rule<'a>,
    reduction: &'a Reduction<'a>,
    tolerance: f64,
    budget: Budget,
    reference: OnceCell<Answer>,
}

/// How much of the tolerance a reference solution may use up.
pub(super) const REFERENCE_SHARE: f64 = 1e-3;

impl<'a> Judge<'a> {
    pub(super) fn new(job: &Job<'a, '_>, reduction: &'a Reduction<'a>) -> Self {
        let (tolerance, budget) = (job.options.tolerance(), job.budget.time_only());
        Self {
            mdp: job.mdp,
            rule: job.rule,
            reduction,
            tolerance,
            budget,
            reference: OnceCell::new(),
        }
    }

    fn reference(&self) -> &Answer {
        let tolerance = REFERENCE_SHARE * self.tolerance;
        self.reference.get_or_init(|| self.reduction.solve(None, tolerance, self.budget))
    }

    /// Bounds the distance to the answer and, with a discount, to the greedy policy's values.
    pub(super) fn bound(&self, values: &[f64]) -> f64 {
        let model = self.reduction.source;
        let check = |policy| {
            discounted::check(self.mdp, model.gamma, policy, values, self.tolerance).error_bound
        };
        match self.rule {
            _ if model.gamma == 1.0 => separation(values, self.reference()),
            Rule::Best => check(None),
            Rule::Follow(policy, _) => check(Some(policy)),
            Rule::Explore(_) => witness::quick(model, values, &model.greedy(values)),
        }
    }

    /// Whether values that a sweep has just changed by Δ are within the tolerance.
    pub(super) fn accepts(&self, values: &[f64], change: f64) -> bool {
        let gamma = self.reduction.source.gamma;
        let promising = gamma == 1.0 || gamma * change <= (1.0 - gamma) * self.tolerance;
        promising && self.bound(values) <= self.tolerance
    }

    /// Whether no sweep can meet the tolerance, because even the reference does not.
    pub(super) fn is_hopeless(&self) -> bool {
        self.reference.get().is_some_and(|reference| reference.error_bound.is_infinite())
    }

    /// Gives the run a policy, and a bound that covers both the answer and that policy's values.
    pub(super) fn certify(&self, run: Run) -> Result<Answer, Error> {
        let Run { values, choice, stop, iterations } = run;
        let model = self.reduction.source;
        let finished = matches!(stop, Stop::Converged | Stop::Precision);
        let mut bound = self.bound(&values);
        let sharpened = finished && bound > self.tolerance;
        if sharpened {
            bound = bound.min(separation(&values, self.reference()));
        }
        let covered = !model.has_choices() || choice.is_none() && model.gamma < 1.0 && !sharpened;
        let mut choice = choice.unwrap_or_else(|| self.greedy(&values));
        if !covered && bound.is_finite() {
            let chain = chain_of(model, &choice)?;
            let tolerance = REFERENCE_SHARE * self.tolerance;
            let finite: Vec<_> =
                values.iter().map(|&v| if v.is_finite() { v } else { 0.0 }).collect();
            let own =
                Reduction::new(&chain, self.mdp)?.solve(Some(&finite), tolerance, self.budget);
            let shortfall = separation(&values, &own);
            if finished && shortfall > self.tolerance.max(2.0 * bound) {
                // An action that is worse by a trifle a step may be far worse in the end.
                choice.clone_from(&self.reference().choice);
                bound = bound.max(separation(&values, self.reference()));
            } else {
                bound = bound.max(shortfall);
            }
        }
        let answer = Answer { stop, ..Answer::new(values, choice, bound, iterations) };
        Ok(if finished { answer.judged(self.tolerance, self.budget.is_spent(0)) } else { answer })
    }

    /// The greedy choice, changed at γ = 1 where it would loop instead of collecting its value.
    fn greedy(&self, values: &[f64]) -> Vec<u32> {
        let Some(model) = self.reduction.model() else {
            return self.reduction.lift_choice(Vec::new());
        };
        let mut choice = model.greedy(&self.reduction.project(values));
        if model.gamma == 1.0 {
            graph::make_proper(&model.mdp, &mut choice);
        }
        self.reduction.lift_choice(choice)
    }
}

/// Bounds the distance from `values` to what a certified answer stands for.
pub(super) fn separation(values: &[f64], answer: &Answer) -> f64 {
    rounded_up(distance(values, answer.measured()) + answer.error_bound)
}
