//! A bandit's estimates against its true means.

use super::draw::{Axis, Chart, Color, Mark, Point, Series};
use super::metric::Measured;
use super::page::{Page, group_by, legend, titled};
use super::problem::variant;
use super::states::axis;
use super::stats::margin;
use maud::Markup;
use rl_core::Means;
use std::sync::Arc;

/// The most arms that are drawn.
const ARMS: usize = 60;

pub(super) fn estimates(page: &mut Page, learners: &[Measured<'_>]) -> Markup {
    // Learners with other seeds meet other drawn means, and preferences are not estimates at all.
    let kind = |one: &Measured| {
        let result = &one.cell.result;
        let truth: Vec<_> =
            result.exact_values.iter().flatten().take(ARMS).map(|mean| mean.to_bits()).collect();
        (Arc::as_ptr(&one.cell.problem), truth, result.target.is_empty())
    };
    page.within(100_000, group_by(learners.iter().copied(), kind), |page, same| figure(page, &same))
}

fn figure(page: &mut Page, learners: &[Measured<'_>]) -> Markup {
    let cell = learners[0].cell;
    let fixed =
        cell.problem.bandit.as_ref().is_some_and(|bandit| {
            matches!(bandit.source(), Means::Fixed(_)) && bandit.drift() == 0.0
        });
    let labels = cell.problem.mdp().action_labels();
    let ((x, place), arms) = (axis("Arm", labels), 0..labels.len().min(ARMS));
    let truth = cell.result.exact_values.as_ref().filter(|_| !cell.result.target.is_empty());
    let exact = truth.map(|means| {
        let points = arms.clone().map(|arm| Point::at(place(arm), means[arm]));
        Series::new(0, "true mean", Mark::Levels, points).colored(Color::INK)
    });
    let series = learners.iter().map(|Measured { cell, index, .. }| {
        let point = |arm: usize| match cell.result.values.get(arm).filter(|_| fixed) {
            Some(&value) => Point::around(place(arm), value.mean, margin(value)),
            None => Point::at(place(arm), cell.result.first_table.as_slice()[arm]),
        };
        Series::new(*index, legend(&cell.name), Mark::Dots, arms.clone().map(point))
    });
    let (title, label) = if truth.is_some() {
        ("Estimates and true means", "Mean reward")
    } else {
        ("Preferences", "Preference")
    };
    let mut chart = Chart::new(x, Axis::new(label), exact.into_iter().chain(series));
    chart.dodge();
    let mut caption = match fixed {
        true => "At the end, averaged over runs, with 95% intervals.",
        false => "At the end of the first run, since each run has its own means.",
    }
    .to_owned();
    if labels.len() > ARMS {
        caption += &format!(" The first {ARMS} arms are shown.");
    }
    let variant = variant(cell);
    let title = titled(title, &variant);
    page.figure(&format!("bandit {label} {variant}"), chart.draw(&title), &caption)
}
