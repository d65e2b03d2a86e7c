//! A bandit's estimates against its true means.

use super::draw::{Axis, Chart, Color, Mark, Point, Series, Style};
use super::page::{Page, group_by, legend, titled};
use super::problem::variant;
use super::stats::margin;
use crate::results::{Cell, Learning};
use crate::views::number::grouped;
use maud::Markup;
use std::sync::Arc;

/// The most arms that are drawn.
const ARMS: usize = 60;

type Styled<'a> = (&'a Cell<Learning>, Style);

pub(super) fn estimates(page: &mut Page<'_>, learners: &[Styled<'_>]) -> Markup {
    // Learners with other seeds meet other drawn means, and preferences are not estimates at all.
    let kind = |(Cell { result, problem, .. }, _): &Styled| {
        let truth: Vec<_> =
            result.exact_values.iter().flatten().take(ARMS).map(|mean| mean.to_bits()).collect();
        (Arc::as_ptr(problem), truth, result.target.is_empty())
    };
    page.within(100_000, group_by(learners.iter().copied(), kind), |page, same| figure(page, &same))
}

fn figure(page: &mut Page<'_>, learners: &[Styled<'_>]) -> Markup {
    let cell = learners[0].0;
    let fixed = cell.problem.constant_means().is_some();
    let labels = cell.problem.mdp().action_labels();
    let arms = 0..labels.len().min(ARMS);
    let names = Axis::names("Arm", arms.clone().map(|arm| labels.get(arm).to_string()));
    let x = Axis { named: arms.len() <= 24, ..names };
    let truth = cell.result.exact_values.as_ref().filter(|_| !cell.result.target.is_empty());
    let exact = truth.map(|means| {
        let points = arms.clone().map(|arm| Point::at(arm as f64, means[arm]));
        Series::new(Color::INK, "true mean", Mark::Levels, points)
    });
    let series = learners.iter().map(|&(cell, style)| {
        let point = |arm: usize| match cell.result.values.get(arm).filter(|_| fixed) {
            Some(&value) => Point::around(arm as f64, value.mean, margin(value)),
            None => Point::at(arm as f64, cell.result.first_table.as_slice()[arm]),
        };
        Series::new(style, legend(&cell.name), Mark::Dots, arms.clone().map(point))
    });
    let (title, label) = if truth.is_some() {
        ("Estimates and true means", "Mean reward")
    } else {
        ("Preferences", "Preference")
    };
    let mut chart = Chart::new(x, Axis::new(label), exact.into_iter().chain(series));
    chart.dodge();
    let mut caption = match fixed {
        true => "At the end, averaged over runs, with 95% confidence intervals.",
        false => "At the end of the first run, since each run has its own means.",
    }
    .to_owned();
    if labels.len() > ARMS {
        caption += &format!(" The first {ARMS} of {} arms are shown.", grouped(labels.len()));
    }
    let variant = variant(cell);
    let title = titled(title, &variant);
    page.figure(&format!("bandit {label} {variant}"), &title, &caption, chart)
}
