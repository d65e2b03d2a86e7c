//! How a planner converges: its sweeps, its improvements and its error bound.

use super::draw::{Axis, Chart, Color, Mark, Point, Series, Span, Style};
use super::page::{Page, fold, legend, row, spread};
use super::slider::{Slide, Slider};
use super::states::{self, Marks, States, value_word};
use crate::results::{Cell, Choices, Criterion, Frame, Plan, Problem, Show};
use crate::views::number::{bound, count, grouped};
use maud::{Markup, html};
use rl_core::bellman;

/// The most states whose values are traced, and the most that are named in the legend.
const TRACED: usize = 30;
const NAMED: usize = 14;

/// The most transitions that are visited to find the greedy policy of one frame.
const GREEDY: usize = 30_000;

fn bounds_chart<'a>(plans: impl Iterator<Item = (usize, &'a str, &'a Plan)>) -> Chart {
    let series = plans.map(|(index, name, plan)| {
        let points =
            plan.history.bounds.iter().map(|&(sweep, bound)| Point::at(sweep as f64, bound));
        Series::new(
            Style::nth(index),
            legend(name),
            if points.len() <= 30 { Mark::Joined } else { Mark::Line },
            points,
        )
    });
    Chart::new(Axis::counting("Sweep"), Axis { log: true, ..Axis::new("Error bound") }, series)
}

/// Backward induction does not converge to anything: its bound is only the rounding so far.
fn is_induction(plan: &Plan) -> bool {
    matches!(plan.criterion, Criterion::Horizon { .. })
}

fn has_bounds(plan: &Plan) -> bool {
    let drawn = plan.history.bounds.iter().filter(|&&(_, bound)| bound > 0.0 && bound.is_finite());
    !is_induction(plan) && drawn.count() > 1
}

/// The error bounds of several plans in one figure.
pub(super) fn race(page: &mut Page<'_>, plans: &[Cell<Plan>]) -> Markup {
    let all: Vec<_> = (0..plans.len()).filter(|&at| has_bounds(&plans[at].result)).collect();
    let (racing, bounds) =
        (spread(all.len(), 10).map(|at| all[at]), |at: usize| &plans[at].result.history.bounds);
    // A method that was only stopped sooner would lie hidden under its longer run.
    let hidden = |own: &[(u64, f64)]| {
        racing.clone().map(bounds).any(|other| other.len() > own.len() && other.starts_with(own))
    };
    let shown: Vec<_> = racing.clone().filter(|&at| !hidden(bounds(at))).collect();
    if shown.len() < 2 {
        return html! {};
    }
    let caption = format!(
        "The proven bound after each sweep, for {} of {}.",
        shown.len(),
        count(plans.len(), "plan")
    );
    let chart = bounds_chart(shown.into_iter().map(|at| (at, &*plans[at].name, &plans[at].result)));
    page.figure("error bounds", "Convergence", &caption, chart)
}

/// `sliders` is how many plans on the page have one. They share an allowance of bytes.
pub(super) fn show(
    page: &mut Page<'_>,
    cell: &Cell<Plan>,
    states: &States<'_>,
    sliders: usize,
) -> Markup {
    let bytes = page.allowance(500_000) / sliders.max(2);
    let open = sliders <= 3 || cell.result.show.contains(&Show::Sweeps);
    let Cell { name, problem, result: plan, .. } = cell;
    let charts = html! {
        (traces(page, cell))
        @if has_bounds(plan) {
            @let chart = bounds_chart([(0, "", plan)].into_iter());
            @let caption = "No value is further than this from the answer. A bound of 0 or ∞ is not drawn.";
            (page.figure(&format!("plan {name} bound"), &format!("Error bound: {name}"), caption, chart))
        }
    };
    html! {
        (fold("Sweep by sweep", open, html! { (row(charts)) (sweeps(problem, plan, states, bytes)) }))
        (fold("The policy at each step", open, schedule(problem.mdp().space(), plan, states, bytes)))
    }
}

/// What the values of a frame are.
fn word(problem: &Problem, plan: &Plan) -> &'static str {
    if plan.criterion == Criterion::Average { "Gain" } else { value_word(problem) }
}

fn traces(page: &mut Page<'_>, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    let (sweeps, improvements): (Vec<_>, Vec<_>) =
        plan.history.frames.iter().partition(|frame| frame.improvement.is_none());
    let (frames, unit) = match sweeps.len() {
        ..=1 => (improvements, "Improvement"),
        _ => (sweeps, if is_induction(plan) { "Steps to go" } else { "Sweep" }),
    };
    if frames.len() < 2 {
        return html! {};
    }
    let live: Vec<_> = problem.mdp().space().non_terminal().collect();
    let traced = spread(live.len(), TRACED);
    let series = traced.clone().enumerate().map(|(index, at)| {
        let points =
            frames.iter().map(|frame| Point::at(frame.number as f64, frame.values[live[at]]));
        let few = traced.len() <= NAMED;
        let style = if few { Style::nth(index) } else { Color::ranked(index, traced.len()).into() };
        let listed = few || spread(traced.len(), 5).any(|own| own == index);
        // Thirty numbers for each sweep would be too many to read.
        let readings = (!listed).then(Vec::new);
        Series {
            listed,
            readings,
            ..Series::new(style, problem.state(live[at]), Mark::Line, points)
        }
    });
    let word = word(problem, plan);
    let chart = Chart::new(Axis::counting(unit), Axis::new(word), series);
    let caption = match live.len() {
        ..=TRACED => "One line for each state.".into(),
        all => format!(
            "One line for each of {TRACED} states, evenly spaced among the {}.",
            grouped(all)
        ),
    };
    let title = format!("{word} by {}: {name}", unit.to_lowercase());
    page.figure(&format!("plan {name} sweeps"), &title, &caption, chart)
}

fn sweeps(problem: &Problem, plan: &Plan, states: &States<'_>, bytes: usize) -> Markup {
    let frames = &plan.history.frames;
    let span = Span::of(frames.iter().flat_map(|frame| frame.values.iter().copied()));
    let (word, improves) =
        (word(problem, plan), frames.iter().any(|frame| frame.improvement.is_some()));
    let draw = |at: usize| {
        let Frame { number, values, improvement } = &frames[at];
        let known = plan.history.bounds.iter().find(|entry| entry.0 == *number);
        let label = match (improvement, known) {
            (Some((_, changed)), _) => {
                format!("Improvement {number}: {} changed", count(changed, "state"))
            }
            _ if is_induction(plan) => format!("{} to go", count(number, "step")),
            (None, Some(&(_, error))) => format!("Sweep {number}: error at most {}", bound(error)),
            (None, None) => format!("Sweep {number}"),
        };
        let latest = frames[..=at].iter().rev().find_map(|frame| frame.improvement.as_ref());
        let (title, policy) = match (latest, improvement) {
            (Some((policy, _)), Some(_)) => (
                format!("{word} before the improvement"),
                Some(("Policy after it", policy.clone())),
            ),
            (Some((policy, _)), None) => {
                (format!("{word} so far"), Some(("The policy being evaluated", policy.clone())))
            }
            _ if improves => (format!("{word} so far"), None),
            _ => (
                word.into(),
                greedy(problem, plan, values).map(|it| ("Greedy for these values", it)),
            ),
        };
        let mut pictures = vec![(title, states.values(word, values, span))];
        pictures.extend(
            policy.map(|(title, it)| (title.into(), states.policy(&it, &Marks::default()))),
        );
        Slide { label, pictures }
    };
    // The history of a long run has been thinned already, but it ends with the last of each kind.
    let last = |improved: bool| {
        let mut own = frames.iter().filter(|frame| frame.improvement.is_some() == improved);
        own.next_back().map_or(0, |frame| frame.number as usize)
    };
    let noun = match () {
        _ if is_induction(plan) => "steps",
        _ if improves && last(false) > 0 => "sweeps and improvements",
        _ if improves => "improvements",
        _ => "sweeps",
    };
    let slider = Slider { len: frames.len(), whole: last(false) + last(true), noun, bytes };
    slider.show(|at| frames[at].improvement.is_some(), draw)
}

/// The policy that is greedy for a frame's values, if that is cheap to find.
fn greedy(problem: &Problem, plan: &Plan, values: &[f64]) -> Option<Choices> {
    let mdp = problem.mdp();
    let Criterion::Discounted(gamma) = plan.criterion else { return None };
    if mdp.transitions() > GREEDY || mdp.space().actions() == 1 {
        return None;
    }
    let q = bellman::q_from_v(mdp, gamma, values).ok()?;
    Some(states::greedy(problem, &q))
}

fn schedule(space: &rl_core::Space, plan: &Plan, states: &States<'_>, bytes: usize) -> Markup {
    let draw = |at: usize| {
        let (step, policy) = plan.schedule(space).nth(at).unwrap_or_default();
        let pictures = vec![("Policy".into(), states.policy(&policy, &Marks::default()))];
        Slide { label: format!("After {}", count(step, "step")), pictures }
    };
    let len = plan.later.len() + 1;
    Slider { len, whole: len, noun: "policies", bytes }.show(|_| false, draw)
}
