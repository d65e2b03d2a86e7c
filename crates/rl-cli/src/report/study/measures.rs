//! The numbers that a parameter study draws.

use super::Sample;
use crate::report::draw::Span;
use crate::report::metric::{Measured, by_metric, targets};
use crate::report::page::{group_by, unique};
use crate::report::ranking::Ranking;
use crate::report::styles::Styles;
use crate::results::{Cell, Estimate, Learning, Method, Plan, Stop};
use crate::views::variables::{reported_as, reported_names};
use rl_core::Objective;

/// Something that is measured in each cell.
pub(super) struct Measure<'a> {
    /// For the names of its figures.
    pub(super) name: String,
    pub(super) label: String,
    pub(super) caption: String,
    pub(super) objective: Option<Objective>,
    pub(super) samples: Vec<Sample<'a>>,
}

/// The scores by which the learners are ranked, and the statistics of their methods.
pub(super) fn of_learners<'a>(
    learners: &'a [Cell<Learning>],
    ranking: &Ranking<'_>,
    styles: &Styles,
) -> Vec<Measure<'a>> {
    let sample = |index: usize, value| Sample {
        color: Some(styles.lines[index]),
        ..Sample::new(index, &learners[index], value)
    };
    let of_metric = |all: Vec<Measured<'a>>| {
        let periods = unique(all.iter().map(|one| one.period()));
        let scored = |&one: &Measured| Sample {
            failed: one.failed(),
            best: ranking.is_best(one),
            ..sample(one.index, one.curve.score())
        };
        Measure {
            name: all[0].curve.metric.clone(),
            label: all[0].label(),
            caption: format!(
                "The score {}, averaged across runs.{}",
                periods.join(" or "),
                targets(&all)
            ),
            objective: all[0].objective(),
            samples: all.iter().map(scored).collect(),
        }
    };
    let statistics = learners.iter().enumerate().flat_map(|(index, cell)| {
        cell.result.statistics.iter().map(move |(name, value)| (name, index, *value))
    });
    let of_statistic = |same: Vec<(&String, usize, Estimate)>| Measure {
        name: same[0].0.clone(),
        label: same[0].0.clone(),
        caption: "One number for each run, averaged across runs.".into(),
        objective: None,
        samples: same.iter().map(|&(_, index, value)| sample(index, value)).collect(),
    };
    let statistics = group_by(statistics, |own| own.0).into_iter().map(of_statistic);
    by_metric(learners).into_iter().map(of_metric).chain(statistics).collect()
}

/// The numbers in which the plans differ.
pub(super) fn of_plans<'a>(plans: &'a [Cell<Plan>]) -> Vec<Measure<'a>> {
    let mut measures = Vec::new();
    let costs = plans.iter().all(|cell| cell.problem.objective == rl_core::Objective::Minimize);
    let mut add = |name: &str, caption: &str, value: &dyn Fn(&Plan) -> Option<f64>| {
        let sample = |(index, cell): (usize, &'a Cell<Plan>)| {
            Some(Sample::new(index, cell, Estimate::new(value(&cell.result)?, f64::NAN, 1)))
        };
        let samples: Vec<_> = plans.iter().enumerate().filter_map(sample).collect();
        // Methods that agree up to their tolerance would show only their rounding.
        let slack =
            plans.iter().map(|cell| &cell.result).filter(|plan| plan.stop == Stop::Converged);
        let slack = slack.map(|plan| 2.0 * plan.error_bound).fold(0.0, f64::max);
        if Span::of(samples.iter().map(|sample| sample.value.mean))
            .is_some_and(|span| span.width() > slack)
        {
            // A config picks a figure by its name, which therefore stays the same for costs.
            let label = match name {
                "Value from the start" if costs => "Cost from the start",
                "Mean value" if costs => "Mean cost",
                name => name,
            };
            measures.push(Measure {
                name: name.into(),
                label: label.into(),
                caption: format!("{caption}."),
                objective: None,
                samples,
            });
        }
    };
    let origin = plans.first().map_or("", |cell| cell.problem.start_words());
    let label =
        if origin == "mean over all states" { "Mean value" } else { "Value from the start" };
    add(label, &format!("The value of each plan, {origin}"), &|plan| {
        plan.start_value.filter(|_| plan.gain.is_none())
    });
    add("Gain", "The long-run average per step of each plan", &|plan| plan.gain);
    add("Mean value", "Over all states, for each plan", &|plan| {
        let mean = plan.values.iter().sum::<f64>() / plan.values.len() as f64;
        plan.start_value.or(plan.gain).is_none().then_some(mean)
    });
    add("Loss from the start", "Against the optimum", &|plan| plan.grade.as_ref()?.start_gap);
    add("Iterations", "Sweeps, or rounds of improvement", &|plan| {
        Some(plan.iterations as f64)
            .filter(|_| plan.method != Method::Auto && plan.stop != Stop::Sweeps)
    });
    add("Error bound", "Where each plan was stopped", &|plan| {
        matches!(plan.stop, Stop::Sweeps | Stop::Theta).then_some(plan.error_bound)
    });
    for name in reported_names(plans) {
        let total = plans.iter().find(|cell| cell.result.reported(name).is_some());
        let total = total.map_or("", |cell| reported_as(cell.result.criterion));
        add(name, &format!("The {total} under each plan's policy"), &|plan| plan.reported(name));
    }
    measures
}
