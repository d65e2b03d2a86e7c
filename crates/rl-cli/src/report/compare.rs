//! Which learner did best, and which cannot be told apart from it.

use super::draw::minus;
use super::metric::{Measured, by_metric};
use super::page::{self, Page, brief, group_by, name, number, table};
use super::problem::variant;
use super::ranking::{Contest, Ranking};
use super::stats::difference_margin;
use super::table::Lookup;
use crate::results::{Cell, Learning};
use crate::views::number::{decimals_for, estimate, grouped, rounded};
use maud::{Markup, html};
use rl_core::Objective;

pub(super) fn section(
    page: &mut Page<'_>,
    learners: &[Cell<Learning>],
    ranking: &Ranking<'_>,
) -> Markup {
    let contests = ranking.metrics.iter().flatten();
    let rivals = contests.clone().any(|contest| contest.rivals.len() > 1);
    let shown = contests.filter(|all| rivals && (all.rivals.len() > 1 || learners.len() <= 4));
    html! {
        (page.within(80_000, shown, |_, contest| standings(contest)))
        @if rivals {
            p.aside {
                "± is a standard error. A difference has Welch’s 95% interval, widened by \
                 Bonferroni’s rule for all pairs in its table; learners cannot be told apart if it \
                 includes 0. That is no proof that they are equal: more runs may part them."
            }
        }
        @if !learners.is_empty() {
            (page::fold("Runs and final scores", !rivals, overview(page, learners)))
        }
    }
}

fn standings(contest @ Contest { rivals }: &Contest<'_>) -> Markup {
    let (first, among) = (rivals[0], rivals.iter().filter(|one| one.failed() == 0).count());
    let ranked = first.objective().is_some();
    let line = |(place, one): (usize, &Measured)| {
        let (score, best) = (one.curve.score(), first.curve.score());
        let mut against = String::new();
        let (class, verdict) = match place {
            _ if one.failed() > 0 => {
                ("unsure", format!("{} of {} runs failed", grouped(one.failed()), grouped(score.n)))
            }
            0 if contest.best().is_some() => ("best", "best".into()),
            0 => ("reference", if among > 1 { "reference" } else { "" }.into()),
            _ => {
                let (mean, margin) =
                    (score.mean - best.mean, difference_margin(score, best, among));
                against = difference(mean, margin);
                let (class, verdict) = verdict(mean, margin + 1e-9 * best.mean.abs(), ranked);
                (class, verdict.into())
            }
        };
        let verdict =
            html! { @if !verdict.is_empty() { span class={ "verdict " (class) } { (verdict) } } };
        let [score, whole] = [score, one.overall()].map(|value| number(estimate(value)));
        vec![name(&one.cell.name), score, number(against), verdict, whole]
    };
    let whole =
        if first.is_rate() { format!("Per {}", first.curve.unit()) } else { "Whole run".into() };
    let (score, against) = (
        format!("Score {}", first.period()),
        if ranked { "Against the best" } else { "Against the first" },
    );
    let header = ["Learner", &score, against, "Verdict", &whole];
    let leaders = if rivals.len() > 12 { 8 } else { rivals.len() };
    let rows =
        |from, to| table("lrrlr", header, rivals[..to].iter().enumerate().skip(from).map(line));
    html! {
        h4 { (name(&first.label())) " " small { (remarks(rivals).join(" · ")) } }
        div.ranking {
            (rows(0, leaders))
            @if leaders < rivals.len() {
                @let title = format!("The other {}", grouped(rivals.len() - leaders));
                (page::fold(&title, false, rows(leaders, rivals.len())))
            }
        }
    }
}

/// What a reader should know about a contest.
fn remarks(rivals: &[Measured<'_>]) -> Vec<String> {
    let first = rivals[0];
    let budget = |one: &Measured<'_>| {
        ["steps", "episodes", "window"].map(|key| one.cell.params.get(key).cloned())
    };
    let direction = match first.objective() {
        Some(Objective::Maximize) => "higher is better",
        Some(Objective::Minimize) => "lower is better",
        None => "neither direction counts as better",
    };
    let remarks = [
        Some(variant(first.cell)).filter(|variant| !variant.is_empty()),
        first.target().map(|(target, _)| format!("against {target}")),
        Some(direction.into()),
        first.exact().map(|exact| format!("exact: {}", brief(exact))),
        (rivals.iter().any(|one| budget(one) != budget(&first)))
            .then(|| "the budgets or windows differ".into()),
        (first.failed() > 0 && rivals.len() > 1)
            .then(|| "all have failed runs, so none is best".into()),
    ];
    remarks.into_iter().flatten().collect()
}

/// A difference with its interval, to the digits that the interval leaves meaningful.
fn difference(mean: f64, margin: f64) -> String {
    let sign = if mean > 0.0 { "+" } else { "" };
    if margin.is_nan() || margin <= 1e-9 * mean.abs() {
        return format!("{sign}{}", brief(mean));
    }
    let [mean, low, high] =
        [mean, mean - margin, mean + margin].map(|x| match decimals_for(margin) {
            decimals @ ..7 if mean.abs() < 1e9 => rounded(x, decimals),
            _ => format!("{x:.2e}"),
        });
    format!("{sign}{mean} ({low}\u{a0}to\u{a0}{high})")
}

/// The style and the words for a difference with this margin.
fn verdict(difference: f64, margin: f64, ranked: bool) -> (&'static str, &'static str) {
    match difference.abs() > margin {
        _ if margin.is_nan() => ("unsure", "too few runs to tell"),
        true => ("worse", if ranked { "worse" } else { "differs" }),
        false => ("tied", "cannot be told apart"),
    }
}

fn overview(page: &Page<'_>, learners: &[Cell<Learning>]) -> Markup {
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
        let estimates = scores.chain(others).map(|value| value.map(estimate).unwrap_or_default());
        [own.clone()].into_iter().chain(estimates.map(minus)).chain(counts.map(grouped)).collect()
    };
    let header = ["Learner".to_owned()]
        .into_iter()
        .chain(metrics.iter().map(|same| same[0].label()))
        .chain(statistics.iter().map(|same| same[0].0.clone()))
        .chain(["Runs", "Steps", "Diverged", "Cut short"].map(String::from));
    let lookup = Lookup { align: "lr", header: header.collect(), keys: 1, bytes: 120_000 };
    lookup.show(page, learners.iter().map(line))
}
