//! What each learner ended with, beside the exact answer.

use super::draw::{Axis, Chart, Color, Mark, Point, Series, Span};

use super::page::{self, Page};
use super::states::{self, Marks, reachable, value_word};
use super::stats::margin;
use super::{bandit, curves, metric, problem};
use crate::results::{Cell, Choices, Learning, Problem};
use crate::views::number::{count, grouped};
use maud::{Markup, html};

/// The most learners that are all shown. Of more, the best of each table is.
const IN_FULL: usize = 6;

pub(super) fn section(page: &mut Page, learners: &[Cell<Learning>]) -> Markup {
    if learners.iter().any(|cell| cell.problem.bandit.is_some()) {
        let curves = metric::by_metric(learners);
        return page::row(
            curves
                .first()
                .map(|all| bandit::estimates(page, &curves::choose(all)))
                .unwrap_or_default(),
        );
    }
    let badness = |cell: &Cell<Learning>| {
        let of = |curve| metric::Measured { cell, curve, index: 0 }.badness(curve.overall.mean);
        cell.result.curves.first().map_or(0.0, of)
    };
    let mut shown: Vec<_> = learners.iter().collect();
    if learners.len() > IN_FULL {
        let groups = page::group_by(shown, |cell| &cell.group).into_iter();
        shown = groups
            .filter_map(|group| group.into_iter().min_by(|a, b| badness(a).total_cmp(&badness(b))))
            .collect();
    }
    let hidden = shown.len().saturating_sub(2 * IN_FULL);
    html! {
        @if shown.len() < learners.len() {
            p { "The best learner of each table, by its first metric over the whole run." }
        }
        (page.within(300_000, shown.into_iter().take(2 * IN_FULL), article))
        (page::left_out(hidden))
    }
}

fn article(page: &mut Page, cell: &Cell<Learning>) -> Markup {
    // A model that changes is drawn as it ends.
    let changed = problem::changed(&cell.problem);
    let problem = changed.as_ref().map_or(&*cell.problem, |(_, after)| after);
    let mdp = problem.mdp();
    let open = reachable(mdp, None);
    let policy = cell.result.policy.as_ref().filter(|_| mdp.space().actions() > 1);
    let policies =
        policy.map(|policy| policies(page, cell, problem, policy, &open)).unwrap_or_default();
    let values = values(page, cell, problem, &open);
    html! {
        article {
            h3 dir="auto" { (page::name(&cell.name)) }
            // What was learned stands beside the exact answer, if there is one.
            @if cell.result.exact_values.is_some() { (page::row(policies)) (page::row(values)) }
            @else { (page::row(html! { (policies) (values) })) }
        }
    }
}

fn policies(
    page: &mut Page,
    cell: &Cell<Learning>,
    problem: &Problem,
    learned: &Choices,
    open: &[bool],
) -> Markup {
    let (Cell { name, result, .. }, mdp, space) = (cell, problem.mdp(), problem.mdp().space());
    let marks = |policy| {
        let visited = reachable(mdp, Some(policy));
        // Where a policy goes nearly everywhere, marking its way says nothing.
        let few = 2 * visited.iter().filter(|&&is| is).count() <= visited.len() + 1;
        Marks {
            hidden: open.iter().map(|open| !open).collect(),
            visited: if few { visited } else { Vec::new() },
            wrong: Vec::new(),
        }
    };
    let mut own = marks(learned);
    let mut caption = "The first run's greedy policy.".to_owned();
    if let Some(exact) = &result.exact_policy {
        let errs = |state| {
            learned
                .of(space, state)
                .any(|(pair, _)| exact.of(space, state).all(|best| best.0 != pair))
        };
        own.wrong = (0..open.len()).map(|state| open[state] && errs(state)).collect();
        let wrong = own.wrong.iter().filter(|&&is| is).count();
        let all = states::live(mdp).into_iter().filter(|&state| open[state]).count();
        caption += &format!(
            " It is wrong in {} of {} that the start can reach.",
            grouped(wrong),
            count(all, "state")
        );
    }
    caption += &states::policy_remark(problem, learned, &own);
    let svg = states::policy(problem, &format!("Learned policy: {name}"), learned, &own);
    html! {
        (page.figure(&format!("learn {name} policy"), svg, &caption))
        @if let Some(exact) = &result.exact_policy {
            @let marks = marks(exact);
            @let remark = states::policy_remark(problem, exact, &marks);
            @let svg = states::policy(problem, &format!("Exact: {}", result.target), exact, &marks);
            @let caption = format!("What {name} should converge to.{remark}");
            (page.figure(&format!("learn {name} exact policy"), svg, &caption))
        }
    }
}

fn values(
    page: &mut Page,
    Cell { name, result, .. }: &Cell<Learning>,
    problem: &Problem,
    open: &[bool],
) -> Markup {
    let (mdp, word) = (problem.mdp(), value_word(problem));
    if result.diverged > 0 || result.values.len() != open.len() {
        return html! {};
    }
    let masked = |value: &dyn Fn(usize) -> f64| -> Vec<_> {
        (0..open.len()).map(|state| if open[state] { value(state) } else { f64::NAN }).collect()
    };
    let means = masked(&|state| result.values[state].mean);
    let exact = result.exact_values.as_ref().map(|exact| masked(&|state| exact[state]));
    let (title, file) =
        (format!("Learned {}s: {name}", word.to_lowercase()), format!("learn {name} values"));
    let runs = count(result.runs, "run");
    let what = format!("The final estimates, averaged over {runs}");
    let remark = states::values_remark(problem, &means);
    if states::is_mapped(problem) {
        let span = Span::of(means.iter().chain(exact.iter().flatten()).copied());
        let svg = states::values(problem, &title, word, &means, span);
        // The target of a prediction is named as values already, and that of control as a policy.
        let of =
            if result.by_pair() { format!(" {}s", word.to_lowercase()) } else { String::new() };
        let blank = if open.contains(&false) { " Blank states cannot be reached." } else { "" };
        return html! {
            (page.figure(&file, svg, &format!("{what}.{blank}{remark}")))
            @if let Some(exact) = &exact {
                @let title = format!("Exact{of}: {}", result.target);
                @let svg = states::values(problem, &title, word, exact, span);
                @let caption = format!("On the same scale.{remark}");
                (page.figure(&format!("learn {name} exact values"), svg, &caption))
            }
        };
    }
    let mark = states::mark(mdp, &means);
    let exact = exact.map(|exact| {
        let points = states::points(mdp, |x, state| Point::at(x, exact[state]));
        Series::new(0, "exact", if mark == Mark::Dots { Mark::Levels } else { Mark::Line }, points)
            .colored(Color::INK)
    });
    let points = states::points(mdp, |x, state| {
        Point::around(x, means[state], margin(result.values[state]))
    });
    let series = exact.into_iter().chain([Series::new(0, "learned", mark, points)]);
    let chart = Chart::new(states::axis("State", mdp.state_labels()).0, Axis::new(word), series);
    let intervals = if remark.is_empty() && result.runs > 1 { ", with 95% intervals" } else { "" };
    page.figure(&file, chart.draw(&title), &format!("{what}{intervals}.{remark}"))
}
