//! The way to a plan: sweeps, improvements and the error bound.

use super::draw::{Axis, Chart, Color, Mark, Point, Series, Span, Svg};
use super::page::{Page, fold, legend, row, spread};
use super::states::{self, Marks, value_word};
use crate::results::{Cell, Choices, Criterion, Frame, Plan, Problem, Show};
use crate::views::number::{bound, count, grouped};
use maud::{Markup, PreEscaped, html};
use rl_core::{Discount, bellman};
use std::collections::{BTreeMap, HashSet};

/// The most states whose values are traced, and the most that are named in the legend.
const TRACED: usize = 30;
const NAMED: usize = 14;

/// The most frames of a slider.
const FRAMES: usize = 120;

/// The most transitions that are visited to find the greedy policy of one frame.
const GREEDY: usize = 30_000;

fn bounds_chart<'a>(plans: impl Iterator<Item = (&'a str, &'a Plan)>) -> Chart {
    let series = plans.enumerate().map(|(index, (name, plan))| {
        let points =
            plan.history.bounds.iter().map(|&(sweep, bound)| Point::at(sweep as f64, bound));
        Series::new(
            index,
            legend(name),
            if points.len() <= 30 { Mark::Joined } else { Mark::Line },
            points,
        )
    });
    Chart::new(Axis::counting("Sweep"), Axis { log: true, ..Axis::new("Error bound") }, series)
}

/// Backward induction does not converge to anything: its bound is only the rounding so far.
fn is_induction(plan: &Plan) -> bool {
    matches!(plan.criterion, Criterion::Horizon(..))
}

fn has_bounds(plan: &Plan) -> bool {
    let drawn = plan.history.bounds.iter().filter(|&&(_, bound)| bound > 0.0 && bound.is_finite());
    !is_induction(plan) && drawn.count() > 1
}

/// The error bounds of several plans in one figure.
pub(super) fn race(page: &mut Page, plans: &[Cell<Plan>]) -> Markup {
    let racing: Vec<_> = plans.iter().filter(|cell| has_bounds(&cell.result)).collect();
    let racing: Vec<_> = spread(racing.len(), 10).map(|at| racing[at]).collect();
    // A method that was only stopped sooner would lie hidden under its longer run.
    let hidden = |own: &[(u64, f64)]| {
        let mut others = racing.iter().map(|cell| &cell.result.history.bounds);
        others.any(|other| other.len() > own.len() && other.starts_with(own))
    };
    let shown = racing.iter().filter(|cell| !hidden(&cell.result.history.bounds));
    let plans = shown.clone().count();
    if plans < 2 {
        return html! {};
    }
    let caption = format!("The proven bound after each sweep, for {plans} plans.");
    let shown = shown.map(|cell| (&*cell.name, &cell.result));
    page.figure("error bounds", bounds_chart(shown).draw("Convergence"), &caption)
}

/// `sliders` is how many plans on the page have one. They share an allowance of bytes.
pub(super) fn show(page: &mut Page, cell: &Cell<Plan>, sliders: usize) -> Markup {
    let bytes = page.allowance(500_000) / sliders.max(2);
    let open = sliders <= 3 || cell.result.show.contains(&Show::Sweeps);
    let Cell { name, problem, result: plan, .. } = cell;
    let charts = html! {
        (traces(page, cell))
        @if has_bounds(plan) {
            @let svg = bounds_chart([("", plan)].into_iter()).draw(&format!("Error bound: {name}"));
            (page.figure(&format!("plan {name} bound"), svg,
                "No value is further than this from the answer. A bound of 0 or ∞ is not drawn."))
        }
    };
    html! {
        (fold("Sweep by sweep", open, html! { (row(charts)) (sweeps(problem, plan, bytes)) }))
        (fold("The policy at each step", open, schedule(problem, plan, bytes)))
    }
}

/// What the values of a frame are.
fn word(problem: &Problem, plan: &Plan) -> &'static str {
    if plan.criterion == Criterion::Average { "Gain" } else { value_word(problem) }
}

fn traces(page: &mut Page, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    let (sweeps, improvements): (Vec<_>, Vec<_>) =
        plan.history.frames.iter().partition(|frame| frame.improvement.is_none());
    let (frames, unit) = match sweeps.len() {
        ..=1 => (improvements, "Improvement"),
        _ => (sweeps, if is_induction(plan) { "Steps to go" } else { "Sweep" }),
    };
    if frames.len() < 2 {
        return html! {};
    }
    let live = states::live(problem.mdp());
    let traced = spread(live.len(), TRACED);
    let series = traced.clone().enumerate().map(|(index, at)| {
        let points =
            frames.iter().map(|frame| Point::at(frame.number as f64, frame.values[live[at]]));
        let named = traced.len() <= NAMED || spread(traced.len(), 5).any(|own| own == index);
        let name = if named { problem.state(live[at]) } else { String::new() };
        let series = Series::new(index, name, Mark::Line, points);
        if traced.len() <= NAMED {
            series
        } else {
            series.colored(Color::ranked(index, traced.len()))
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
    page.figure(&format!("plan {name} sweeps"), chart.draw(&title), &caption)
}

fn sweeps(problem: &Problem, plan: &Plan, bytes: usize) -> Markup {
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
        let policy = match latest {
            Some((policy, _)) => Some(("Policy", policy.clone())),
            None if improves => None,
            None => greedy(problem, plan, values).map(|policy| ("Greedy policy", policy)),
        };
        let policy = policy
            .map(|(title, policy)| states::policy(problem, title, &policy, &Marks::default()));
        (
            label,
            [states::values(problem, word, word, values, span)].into_iter().chain(policy).collect(),
        )
    };
    slider(frames.len(), bytes, |at| frames[at].improvement.is_some(), draw)
}

/// The policy that is greedy for a frame's values, if that is cheap to find.
fn greedy(problem: &Problem, plan: &Plan, values: &[f64]) -> Option<Choices> {
    let mdp = problem.mdp();
    let Criterion::Discounted(gamma) = plan.criterion else { return None };
    if mdp.transitions() > GREEDY || mdp.space().actions() == 1 {
        return None;
    }
    let q = bellman::q_from_v(mdp, Discount::new(gamma).ok()?, values).ok()?;
    Some(states::greedy(problem, &q))
}

fn schedule(problem: &Problem, plan: &Plan, bytes: usize) -> Markup {
    let draw = |at: usize| {
        let (step, policy) =
            at.checked_sub(1).map_or((0, &plan.policy), |at| (plan.later[at].0, &plan.later[at].1));
        (
            format!("After {}", count(step, "step")),
            vec![states::policy(problem, "Policy", policy, &Marks::default())],
        )
    };
    slider(plan.later.len() + 1, bytes, |_| false, draw)
}

/// A slider through as many of `len` frames as fit in `bytes`. `draw` gives a label and pictures.
fn slider(
    len: usize,
    bytes: usize,
    is_key: impl Fn(usize) -> bool,
    draw: impl Fn(usize) -> (String, Vec<Svg>),
) -> Markup {
    if len < 2 {
        return html! {};
    }
    // A policy often stays the same from frame to frame, so each picture is stored once.
    let (mut pictures, mut frames) = (Vec::<String>::new(), BTreeMap::new());
    let size = |pictures: &[String]| pictures.iter().map(String::len).sum::<usize>();
    for at in by_interest(len, is_key).take(FRAMES) {
        if frames.len() > 2 && size(&pictures) > bytes {
            break;
        }
        let store = |svg: Svg| {
            let svg = svg.finish();
            pictures.iter().position(|known| *known == svg).unwrap_or_else(|| {
                pictures.push(svg);
                pictures.len() - 1
            })
        };
        let (label, svgs) = draw(at);
        frames.insert(at, (label, svgs.into_iter().map(store).collect::<Vec<_>>()));
    }
    // Three frames may overdraw the allowance, but not without limit.
    if size(&pictures) > 8 * bytes {
        return html! { p.aside { "The pictures of the slider are too large for the page." } };
    }
    let frames: Vec<_> = frames.into_values().collect();
    html! {
        div.slider data-frames=(serde_json::json!(frames)) {
            div.controls {
                button type="button" { "Play" }
                input type="range" min="0" max=(frames.len() - 1) value="0" aria-label="Frame";
                output { (frames[0].0) }
            }
            div.stage { @for &at in &frames[0].1 { (PreEscaped(&pictures[at])) } }
            @for picture in &pictures { template { (PreEscaped(picture)) } }
        }
    }
}

/// All of `0..len`: the ends, some key frames, then ever finer steps on a log scale.
fn by_interest(len: usize, is_key: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    let keys: Vec<_> = (0..len).filter(|&at| is_key(at)).collect();
    let keys = spread(keys.len(), 12).map(move |at| keys[at]);
    let place = move |share: f64| (len as f64).powf(share).round() as usize - 1;
    let steps = (1..8).flat_map(move |halvings| {
        (1..1 << halvings).map(move |step| place(f64::from(step) / f64::from(1 << halvings)))
    });
    let mut seen = HashSet::new();
    [0, len - 1]
        .into_iter()
        .chain(keys)
        .chain(steps)
        .chain(0..len)
        .filter(move |&at| seen.insert(at))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ends_and_the_improvements_come_first() {
        let order: Vec<_> = super::by_interest(10_000, |at| at == 40).collect();
        assert_eq!((&order[..6], order.len()), (&[0, 9999, 40, 99, 9, 999][..], 10_000));
    }
}
