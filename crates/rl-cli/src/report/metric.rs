//! What each metric is called, and which way is better.

use super::draw::Span;
use crate::results::{Cell, Curve, Estimate, Learning};
use rl_core::Objective;

/// One learner's curve.
#[derive(Clone, Copy)]
pub(super) struct Measured<'a> {
    pub(super) cell: &'a Cell<Learning>,
    pub(super) curve: &'a Curve,
    /// The learner's place in the config, which gives it the same colour in every figure.
    pub(super) index: usize,
}

/// The curves that can share a pair of axes: those of one metric, on one clock.
pub(super) fn by_metric(learners: &[Cell<Learning>]) -> Vec<Vec<Measured<'_>>> {
    let all = learners.iter().enumerate().flat_map(|(index, cell)| {
        cell.result.curves.iter().map(move |curve| Measured { cell, curve, index })
    });
    super::page::group_by(all, |one| (&one.curve.metric, one.curve.unit()))
}

impl Measured<'_> {
    /// The metric's name for people.
    pub(super) fn label(self) -> String {
        let costs = self.cell.problem.objective == Objective::Minimize;
        match &*self.curve.metric {
            "return" if costs => "Cost per episode",
            "return" => "Return per episode",
            "reward" if costs => "Cost per step",
            "reward" => "Reward per step",
            "total-reward" if costs => "Cumulative cost",
            "total-reward" => "Cumulative reward",
            "episodes" => "Episodes finished",
            "squared-start-error" => "Squared error of the start's value",
            "length" => "Steps per episode",
            "optimal-action" if self.cell.problem.bandit.is_some() => "Share of optimal pulls",
            "optimal-action" => "Share of optimal actions",
            "regret" => "Cumulative regret",
            "value-error" => "RMS error of the values",
            "policy-gap" => "Loss of the greedy policy",
            own => own,
        }
        .into()
    }

    /// What the optimal policy (for prediction, the given one) scores, where that is known.
    pub(super) fn exact(self) -> Option<f64> {
        self.cell.result.exact_scores.get(&self.curve.metric).copied()
    }

    /// One number for a whole run: its average, or for a count of episodes, their number.
    pub(super) fn overall(self) -> Estimate {
        if self.curve.metric == "episodes" { self.curve.score() } else { self.curve.overall }
    }

    /// Whether the curve is a running sum, so that [`overall`](Self::overall) is its rate.
    pub(super) fn is_rate(self) -> bool {
        matches!(&*self.curve.metric, "regret" | "total-reward")
    }

    /// The name of [`overall`](Self::overall).
    pub(super) fn overall_label(self) -> String {
        let name = match self.cell.problem.objective {
            _ if !self.is_rate() => return self.label(),
            _ if self.curve.metric == "regret" => "Regret",
            Objective::Maximize => "Reward",
            Objective::Minimize => "Cost",
        };
        format!("{name} per {}", self.curve.unit())
    }

    /// Whether more or less is better. A long episode, or a count of the user's, may be either.
    pub(super) fn objective(self) -> Option<Objective> {
        match &*self.curve.metric {
            "return" | "reward" | "total-reward" => Some(self.cell.problem.objective),
            "optimal-action" => Some(Objective::Maximize),
            "regret" | "value-error" | "squared-start-error" | "policy-gap" => {
                Some(Objective::Minimize)
            }
            _ => None,
        }
    }

    /// The values that the metric can take.
    pub(super) fn limits(self) -> Span {
        match &*self.curve.metric {
            "optimal-action" => Span::UNIT,
            "length"
            | "episodes"
            | "regret"
            | "value-error"
            | "squared-start-error"
            | "policy-gap" => Span { low: 0.0, high: f64::INFINITY },
            _ => Span { low: f64::NEG_INFINITY, high: f64::INFINITY },
        }
    }

    /// A key that sorts the best first, and what is not a number last.
    pub(super) fn badness(self, mean: f64) -> f64 {
        let merit = self.objective().map_or(0.0, |objective| objective.signed(mean));
        if mean.is_nan() { f64::INFINITY } else { -merit }
    }
}
