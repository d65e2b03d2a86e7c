//! Which learner did best, and which cannot be told apart from it.

use super::metric::{Measured, by_metric};
use super::page::{self, Page, brief, group_by, name, number, table};
use super::problem::variant;
use super::stats::difference_margin;
use crate::results::{Cell, Estimate, Learning};
use crate::views::number::{estimate, grouped};
use maud::{Markup, html};
use rl_core::Objective;
use std::sync::Arc;

pub(super) fn section(page: &mut Page, learners: &[Cell<Learning>]) -> Markup {
    // Scores on different problems, or errors against different targets, are not rivals.
    let contest = |one: &Measured| {
        let Cell { problem, result, params, .. } = one.cell;
        let target = (result.target.clone(), params.get("policy").map(ToString::to_string));
        (Arc::as_ptr(problem), (one.curve.metric == "value-error").then_some(target))
    };
    let contests: Vec<_> =
        by_metric(learners).into_iter().flat_map(|all| group_by(all, contest)).collect();
    let rivals = contests.iter().any(|rivals| rivals.len() > 1);
    let shown = contests.into_iter().filter(|all| rivals && (all.len() > 1 || learners.len() <= 4));
    html! {
        (page.within(80_000, shown, |_, rivals| ranking(rivals)))
        @if rivals {
            p.aside {
                "± is a standard error. A difference has Welch’s 95% interval, widened by \
                 Bonferroni’s rule for all pairs in its table; learners cannot be told apart if it \
                 includes 0. That is no proof that they are equal: more runs may part them."
            }
        }
        @if !learners.is_empty() {
            (page::fold("Runs and final scores", !rivals, overview(learners)))
        }
    }
}

/// A mean with its standard error.
fn interval(value: Estimate) -> Markup {
    number(estimate(value))
}

/// Whether the mean is over all runs. One that is not would flatter a learner that sometimes fails.
fn is_complete(one: &Measured<'_>) -> bool {
    one.curve.score().failed == 0 && one.cell.result.diverged == 0
}

fn ranking(mut rivals: Vec<Measured<'_>>) -> Markup {
    let badness = |one: &Measured| one.badness(one.curve.score().mean);
    rivals.sort_by(|a, b| {
        is_complete(b).cmp(&is_complete(a)).then(badness(a).total_cmp(&badness(b)))
    });
    let (first, among) = (rivals[0], rivals.iter().filter(|one| is_complete(one)).count());
    let ranked = first.objective().is_some();
    let line = |(place, one): (usize, &Measured)| {
        let runs = one.cell.result.runs;
        let (score, best, diverged) =
            (one.curve.score(), first.curve.score(), one.cell.result.diverged);
        let mut difference = html! {};
        let (class, verdict) = if !is_complete(one) {
            (
                "unsure",
                format!(
                    "not ranked: no score in {} of {} runs",
                    grouped(score.failed.max(diverged)),
                    grouped(runs)
                ),
            )
        } else if place == 0 {
            (
                "best",
                if among == 1 {
                    ""
                } else if ranked {
                    "best"
                } else {
                    "reference"
                }
                .into(),
            )
        } else {
            let (mean, se) = (score.mean - best.mean, difference_margin(score, best, among));
            difference = html! { @if mean > 0.0 { "+" } (brief(mean)) @if se > 0.0 { " (" (brief(mean - se)) " to " (brief(mean + se)) ")" } };
            let (class, verdict) = verdict(mean, se + 1e-9 * best.mean.abs(), ranked);
            (class, verdict.into())
        };
        let verdict =
            html! { @if !verdict.is_empty() { span class={ "verdict " (class) } { (verdict) } } };
        vec![name(&one.cell.name), interval(score), difference, verdict, interval(one.overall())]
    };
    let whole =
        if first.is_rate() { format!("Per {}", first.curve.unit()) } else { "Whole run".into() };
    let header = [
        "Learner",
        period(first),
        if ranked { "Against the best" } else { "Against the first" },
        "Verdict",
        &whole,
    ];
    let unequal = rivals.iter().any(|one| {
        one.curve.x.last() != first.curve.x.last()
            || one.cell.params.get("window") != first.cell.params.get("window")
    });
    let remarks = [
        variant(first.cell),
        if first.curve.metric == "value-error" {
            format!("against {}", first.cell.result.target)
        } else {
            String::new()
        },
        first
            .objective()
            .map_or("", |way| {
                if way == Objective::Maximize { "higher is better" } else { "lower is better" }
            })
            .into(),
        first.exact().map_or_else(String::new, |exact| format!("exact: {}", brief(exact))),
        if unequal { "the budgets or windows differ" } else { "" }.into(),
    ];
    let remarks: Vec<_> = remarks.into_iter().filter(|remark| !remark.is_empty()).collect();
    let leaders = if rivals.len() > 12 { 8 } else { rivals.len() };
    let rows =
        |from, to| table("lrrlr", header, rivals[..to].iter().enumerate().skip(from).map(line));
    html! {
        h4 { (name(&first.label())) " " small { (remarks.join(" · ")) } }
        div.ranking {
            (rows(0, leaders))
            @if leaders < rivals.len() {
                @let title = format!("The other {}", grouped(rivals.len() - leaders));
                (page::fold(&title, false, rows(leaders, rivals.len())))
            }
        }
    }
}

/// The style and the words for a difference with this margin.
fn verdict(difference: f64, margin: f64, ranked: bool) -> (&'static str, &'static str) {
    match difference.abs() > margin {
        _ if margin.is_nan() => ("unsure", "too few runs to tell"),
        true => ("worse", if ranked { "worse" } else { "differs" }),
        false => ("tied", "cannot be told apart"),
    }
}

/// When a curve's score is taken.
fn period(one: Measured<'_>) -> &'static str {
    match () {
        _ if one.curve.scored_at_end => "At the end",
        _ if one.cell.params.get("window").is_some_and(|window| !window.is_null()) => {
            "In the window"
        }
        _ => "Last tenth",
    }
}

fn overview(learners: &[Cell<Learning>]) -> Markup {
    let metrics =
        group_by(by_metric(learners).into_iter().map(|all| all[0]), |one| &one.curve.metric);
    let statistics =
        group_by(learners.iter().flat_map(|cell| &cell.result.statistics), |own| &own.0);
    let line = |Cell { name: own, result, .. }: &Cell<Learning>| {
        let counts = [result.runs as u64, result.steps, result.diverged as u64, result.truncated];
        let scores = metrics
            .iter()
            .map(|same| result.curve(&same[0].curve.metric).map(|curve| curve.score()));
        let others = statistics
            .iter()
            .map(|same| result.statistics.iter().find(|own| own.0 == same[0].0).map(|own| own.1));
        let estimates = scores.chain(others).map(|value| value.map(interval).unwrap_or_default());
        [name(own)].into_iter().chain(estimates).chain(counts.map(|n| number(grouped(n)))).collect()
    };
    let header = ["Learner".to_owned()]
        .into_iter()
        .chain(metrics.iter().map(|same| same[0].label()))
        .chain(statistics.iter().map(|same| same[0].0.clone()))
        .chain(["Runs", "Steps", "Diverged", "Cut short"].map(String::from));
    table("lr", header, learners.iter().map(line))
}
