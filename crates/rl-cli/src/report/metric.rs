//! What each metric is called, and which way is better.

use super::draw::Span;
use super::page::group_by;
use crate::results::{Cell, Curve, Estimate, Learning, Regret};
use crate::views::number::count;
use rl_core::Objective;

/// One learner's curve.
#[derive(Clone, Copy)]
pub(super) struct Measured<'a> {
    pub(super) cell: &'a Cell<Learning>,
    pub(super) curve: &'a Curve,
    /// The learner's place among the results.
    pub(super) index: usize,
}

/// The curves that can share a pair of axes: those of one metric, on one clock.
pub(super) fn by_metric(learners: &[Cell<Learning>]) -> Vec<Vec<Measured<'_>>> {
    let all = learners.iter().enumerate().flat_map(|(index, cell)| {
        cell.result.curves.iter().map(move |curve| Measured { cell, curve, index })
    });
    group_by(all, |one| (&one.curve.metric, one.curve.unit(), one.regret()))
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
            "regret" if self.regret() == Some(Regret::ActionGaps) => {
                "Sum of discounted action gaps"
            }
            "regret" => "Cumulative regret",
            "value-error" => "RMS error of the values",
            "weighted-error" => "Weighted error, √VE",
            "projected-bellman-error" => "Projected Bellman error, √PBE",
            "policy-gap" if self.cell.result.first_policy.is_some() => "Loss of the learned policy",
            "policy-gap" => "Loss of the greedy policy",
            own => own,
        }
        .into()
    }

    /// What a caption should say for the metric to be read rightly.
    pub(super) fn meaning(self) -> &'static str {
        match &*self.curve.metric {
            "weighted-error" => " Each state counts by its share of the learner's visits.",
            "policy-gap" if self.cell.result.first_policy.is_some() => {
                " The loss is the optimal value of the start, less its exact value under the policy."
            }
            "policy-gap" => {
                " The loss is how much worse than the optimum the greedy policy does. At 0 it is \
                 optimal from the start, though it may be wrong in states that it never visits."
            }
            "regret" => match self.regret() {
                Some(Regret::ActionGaps) => {
                    " A gap is what the action taken loses against the best one, v*(s) − q*(s, a)."
                }
                Some(Regret::Episodic) => {
                    " Regret sums what each episode loses on average against the optimal policy."
                }
                Some(Regret::Average) => {
                    " Regret sums what each step loses on average against the best long-run rate."
                }
                _ => "",
            },
            _ => "",
        }
    }

    /// What the curve sums, if it is a regret.
    fn regret(self) -> Option<Regret> {
        self.cell.result.regret.filter(|_| self.curve.metric == "regret")
    }

    /// What an error is measured against, and the policy that is predicted, if any.
    pub(super) fn target(self) -> Option<(String, Option<String>)> {
        let Cell { result, params, .. } = self.cell;
        let policy = params.get("policy").map(ToString::to_string);
        self.curve.metric.ends_with("-error").then(|| (result.target.clone(), policy))
    }

    /// When the score is taken.
    pub(super) fn period(self) -> &'static str {
        match self.cell.params.get("window") {
            _ if self.curve.scored_at_end => "at the end",
            Some(window) if !window.is_null() => "over the window",
            _ => "over the last tenth",
        }
    }

    /// The measure by which learners are ranked, as part of a sentence.
    pub(super) fn measure(self) -> String {
        format!("“{}” {}", self.label(), self.period())
    }

    /// How many runs have no finite score, or diverged.
    pub(super) fn failed(self) -> usize {
        self.curve.score().failed.max(self.cell.result.diverged)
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

    /// Whether more or less is better. A long episode, or a count of the user's, may be either.
    pub(super) fn objective(self) -> Option<Objective> {
        match &*self.curve.metric {
            "return" | "reward" | "total-reward" => Some(self.cell.problem.objective),
            "optimal-action" => Some(Objective::Maximize),
            "regret"
            | "value-error"
            | "weighted-error"
            | "projected-bellman-error"
            | "squared-start-error"
            | "policy-gap" => Some(Objective::Minimize),
            _ => None,
        }
    }

    /// The values that the metric can take.
    pub(super) fn limits(self) -> Span {
        match &*self.curve.metric {
            "optimal-action" => Span::UNIT,
            _ if self.regret() == Some(Regret::Average) => {
                Span { low: f64::NEG_INFINITY, high: f64::INFINITY }
            }
            "length"
            | "episodes"
            | "regret"
            | "value-error"
            | "weighted-error"
            | "projected-bellman-error"
            | "squared-start-error"
            | "policy-gap" => Span { low: 0.0, high: f64::INFINITY },
            _ => Span { low: f64::NEG_INFINITY, high: f64::INFINITY },
        }
    }
}

/// What a caption should add if errors are measured against different targets.
pub(super) fn targets(all: &[Measured<'_>]) -> String {
    let groups = group_by(all, |one| one.target().map(|(target, _)| target));
    let part = |same: &Vec<&Measured>| {
        format!("{} for {}", same[0].cell.result.target, some_of(same.iter().map(|one| one.cell)))
    };
    match &groups[..] {
        [_] | [] => String::new(),
        [..] if groups.len() > 4 => " The errors are against different targets.".into(),
        _ => format!(
            " The errors are against {}.",
            groups.iter().map(part).collect::<Vec<_>>().join("; ")
        ),
    }
}

/// The name of the first of some learners, and how many others there are.
pub(super) fn some_of<'a>(mut cells: impl ExactSizeIterator<Item = &'a Cell<Learning>>) -> String {
    let first = cells.next().map_or("", |cell| &cell.name);
    match cells.len() {
        0 => first.into(),
        others => format!("{first} and {}", count(others, "other")),
    }
}
