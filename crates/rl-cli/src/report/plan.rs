//! What the planners found.

use super::draw::{Axis, Picture, Span, Style};
use super::page::{self, Page, brief, fold, group_by, name, number, row, table};
use super::states::{self, Listing, Marks, Shape, States, value_word};
use super::table::Lookup;
use super::{convergence, equations, quantities};
use crate::results::{Cell, Choices, Grade, Order, Path, Plan, Problem, Show, Stop, Task};
use crate::views::number::{bound, count, format_for, grouped};
use crate::views::plan::{headline, origin, verdict};
use maud::{Markup, html};
use std::borrow::Cow;

/// The most plans that are shown in full.
const IN_FULL: usize = 12;

const GREEDY: &str = "The actions that are greedy for these values";

pub(super) fn section(page: &mut Page<'_>, plans: &[Cell<Plan>]) -> Markup {
    let line = |Cell { name, result: plan, .. }: &Cell<Plan>| {
        let start = start(plan).map_or_else(|| "–".into(), brief);
        let (error, iterations) = (bound(plan.error_bound), grouped(plan.iterations));
        vec![name.clone(), start, error, iterations, plan.method.to_string(), plan.stop.to_string()]
    };
    let origins = group_by(plans, |cell| origin(&cell.problem, &cell.result));
    let value = match &origins[..] {
        [same] => format!("Value, {}", origin(&same[0].problem, &same[0].result)),
        _ => "Value".into(),
    };
    let header = ["Plan", &value, "Error at most", "Iterations", "Method", "Stop"];
    let summary =
        Lookup { align: "lrrrl", header: header.map(String::from).into(), keys: 1, bytes: 100_000 };
    let shown = page::spread(plans.len(), if plans.len() > IN_FULL { 4 } else { IN_FULL });
    let sliders = shown.clone().filter(|&at| !plans[at].result.history.frames.is_empty()).count();
    let (hidden, among) = (plans.len() - shown.len(), shown.len());
    html! {
        @if plans.len() > 1 { (summary.show(page, plans.iter().map(line))) }
        (row(html! { (overlay(page, plans)) (convergence::race(page, plans)) }))
        (page.within(1_400_000, shown, |page, at| article(page, &plans[at], sliders, among)))
        (page::left_out(hidden))
    }
}

/// The gain or the value from the start.
fn start(plan: &Plan) -> Option<f64> {
    plan.gain.or(plan.start_value).map(|x| plan.without_noise(x))
}

/// The values of several plans in one chart, if they have the same states along one axis.
fn overlay(page: &mut Page<'_>, plans: &[Cell<Plan>]) -> Markup {
    let [Cell { problem, .. }, _, ..] = plans else { return html! {} };
    let (mdp, shown) = (problem.mdp(), page::spread(plans.len(), 7));
    let alike = |at: usize| {
        plans[at].problem.mdp().state_labels() == mdp.state_labels()
            && plans[at].result.gains.is_none()
    };
    let states = States::new(problem, &page.view);
    let suits =
        |line: &&states::Line| (12..=1000).contains(&line.len()) && shown.clone().all(alike);
    let Some(line) = states.line().filter(suits) else { return html! {} };
    let series = shown.clone().map(|at| {
        line.series(mdp, Style::nth(at), page::legend(&plans[at].name), &plans[at].result.values)
    });
    let word = value_word(problem);
    let some =
        if shown.len() < plans.len() { format!("{} of the", shown.len()) } else { "All".into() };
    let caption = format!("{some} {}, side by side.", count(plans.len(), "plan"));
    let picture = Picture::new(line.chart(Axis::new(word), series), &states.remark);
    page.figure("plans", &format!("{word} of each state"), &caption, picture)
}

/// `among` plans are shown in full, of which `sliders` have a slider.
fn article(page: &mut Page<'_>, cell: &Cell<Plan>, sliders: usize, among: usize) -> Markup {
    let (problem, plan) = (&*cell.problem, &cell.result);
    let word = if plan.gains.is_some() { "Bias" } else { value_word(problem) };
    let start = start(plan).map(|value| (if plan.gain.is_some() { "Gain" } else { word }, value));
    let mut columns = vec![(word, &plan.values[..])];
    // One gain for all states needs no picture, once the text has given it.
    let varies =
        |gains: &&[f64]| gains.iter().any(|&gain| Some(brief(gain)) != plan.gain.map(brief));
    columns.extend(plan.gains.as_deref().filter(varies).map(|gains| ("Gain", gains)));
    columns.extend(plan.occupancy.as_deref().map(|shares| ("Occupancy", shares)));
    columns.extend(plan.stationary.as_deref().map(|shares| ("Stationary share", shares)));
    let (states, choices) = (&States::new(problem, &page.view), shown_policy(problem, plan).0);
    let listing =
        Listing { problem, numbers: columns.clone(), policies: vec![("Actions", &choices)] };
    let few = problem.mdp().states() <= 12 && !matches!(states.shape, Shape::Grid(_));
    html! {
        article {
            h3 dir="auto" { (name(&cell.name)) }
            p {
                (headline(plan).join(" "))
                @if let Some((what, value)) = start {
                    " " (what) ", " (origin(problem, plan)) ": " b { (brief(value)) } "."
                }
            }
            (page::notes(plan.notes.iter().cloned()))
            div.figures {
                @for (label, values) in &columns { (by_state(page, cell, states, label, values)) }
                (policy(page, cell, states))
                (improvement(page, cell, states))
            }
            (quantities::of_plan(problem, plan))
            (fold("Table of states", few, listing.show(page, 500_000 / among)))
            @if let Some(grade) = &plan.grade { (fold("Grade", true, graded(page, cell, states, grade))) }
            (convergence::show(page, cell, states, sliders))
            (fold("Action values", plan.show.contains(&Show::Q), row(action_values(page, cell, states))))
            (fold("Sample trajectories", false, trajectories(page, cell, states)))
            (equations::show(problem, plan))
        }
    }
}

fn by_state(
    page: &mut Page<'_>,
    cell: &Cell<Plan>,
    states: &States<'_>,
    label: &str,
    values: &[f64],
) -> Markup {
    let Cell { name, problem, .. } = cell;
    // Cells that nobody stands on, such as pits, must not wash out the colours of the rest.
    let span = matches!(states.shape, Shape::Grid(_)).then(|| {
        let open = states::reachable(problem.mdp(), None);
        let span = Span::of(values.iter().zip(open).filter_map(|(&x, open)| open.then_some(x)));
        span.filter(|span| span.width() > 0.0)
    });
    let span = span.flatten();
    let mut caption = format!("{label} of each state.");
    if span.is_some() && span != Span::of(values.iter().copied()) {
        caption += " The colours span the states that the start can reach.";
    }
    let picture = states.values(label, values, span);
    page.figure(&format!("plan {name} {label}"), &format!("{label}: {name}"), &caption, picture)
}

/// The actions to show for a plan, and what they are.
fn shown_policy<'a>(problem: &Problem, plan: &'a Plan) -> (Cow<'a, Choices>, &'static str) {
    if plan.task == Task::Evaluate {
        return (Cow::Borrowed(&plan.policy), "The policy that was evaluated");
    }
    // After a few sweeps the bound is so wide that it rules out no action.
    match plan.q.as_ref().filter(|_| plan.stopped_early()).map(|q| states::greedy(problem, q)) {
        Some(greedy) => (Cow::Owned(greedy), GREEDY),
        None => (Cow::Borrowed(&plan.best), "Every action that ties for best"),
    }
}

fn policy(
    page: &mut Page<'_>,
    Cell { name, problem, result: plan, .. }: &Cell<Plan>,
    states: &States<'_>,
) -> Markup {
    if problem.mdp().space().actions() == 1 {
        return html! {};
    }
    let mut marks = Marks::default();
    if let Some(grade) = &plan.grade {
        marks.wrong = vec![false; problem.mdp().states()];
        grade.mistakes.iter().for_each(|&state| marks.wrong[state] = true);
    }
    let (choices, what) = shown_policy(problem, plan);
    let when = if plan.later.is_empty() { "" } else { ", at the first step" };
    let (file, title) = (format!("plan {name} policy"), format!("Policy: {name}"));
    page.figure(&file, &title, &format!("{what}{when}."), states.policy(&choices, &marks))
}

/// For an evaluation that was cut short, the policy that its values already point to.
fn improvement(
    page: &mut Page<'_>,
    Cell { name, problem, result: plan, .. }: &Cell<Plan>,
    states: &States<'_>,
) -> Markup {
    let wanted = plan.task == Task::Evaluate
        && plan.stop == Stop::Sweeps
        && problem.mdp().space().actions() > 1;
    let Some(q) = plan.q.as_ref().filter(|_| wanted) else { return html! {} };
    let picture = states.policy(&states::greedy(problem, q), &Marks::default());
    page.figure(
        &format!("plan {name} greedy"),
        &format!("Greedy: {name}"),
        &format!("{GREEDY}."),
        picture,
    )
}

fn actions(problem: &Problem, pairs: impl Iterator<Item = usize>) -> Markup {
    name(&pairs.take(80).map(|pair| problem.action(pair)).collect::<Vec<_>>().join(", "))
}

fn graded(page: &mut Page<'_>, cell: &Cell<Plan>, states: &States<'_>, grade: &Grade) -> Markup {
    let (gaps, mistakes) = (&grade.gaps, &grade.mistakes);
    if mistakes.is_empty() {
        return html! { p { (verdict(&cell.problem, grade)) } };
    }
    let (problem, write) = (&*cell.problem, format_for(gaps));
    let line = |&state: &usize| {
        let [taken, best] = [&cell.result.policy, &grade.best].map(|choices| {
            actions(problem, choices.of(problem.mdp().space(), state).map(|(pair, _)| pair))
        });
        vec![name(&problem.state(state)), number(write(gaps[state])), taken, best]
    };
    html! {
        p { (verdict(&cell.problem, grade)) }
        div.figures {
            (by_state(page, cell, states, "Loss", gaps))
            div { (table("lrl", ["State", "Loses", "Takes", "Best"], mistakes.iter().map(line))) }
        }
    }
}

fn action_values(
    page: &mut Page<'_>,
    Cell { name, problem, result: plan, .. }: &Cell<Plan>,
    states: &States<'_>,
) -> Markup {
    let space = problem.mdp().space();
    let Some(q) = plan.q.as_ref().filter(|_| space.actions() > 1) else { return html! {} };
    let best = match plan.task {
        Task::Evaluate => Cow::Borrowed(&plan.best),
        _ => shown_policy(problem, plan).0,
    };
    q_figures(page, (name, &format!("plan {name} q")), problem, states, q, &best)
}

/// Action values in one picture if they fit, and otherwise in one for each action.
pub(super) fn q_figures(
    page: &mut Page<'_>,
    (name, file): (&str, &str),
    problem: &Problem,
    states: &States<'_>,
    q: &[f64],
    best: &Choices,
) -> Markup {
    if let Some(picture) = states.action_values(q, best) {
        return page.figure(file, &format!("Action values: {name}"), "q(s, a).", picture);
    }
    let (mdp, span) = (problem.mdp(), Span::of(q.iter().copied()));
    page.within(250_000, Order::of(mdp.action_labels()).sorted, |page, action| {
        let picture = states.values(value_word(problem), &states::values_of(mdp, q, action), span);
        let action = mdp.action_labels().get(action);
        let (title, caption) =
            (format!("q(s, {action}): {name}"), format!("The value of {action} in each state."));
        page.figure(&format!("{file} {action}"), &title, &caption, picture)
    })
}

fn trajectories(
    page: &mut Page<'_>,
    Cell { name, problem, result: plan, .. }: &Cell<Plan>,
    states: &States<'_>,
) -> Markup {
    let distinct: Vec<_> =
        group_by(&plan.paths, |path| &path.states).iter().map(|same| same[0]).collect();
    let line = |path: &Path| {
        let names = path.states.iter().take(25).map(|&state| problem.state(state));
        let ending = match () {
            _ if path.states.len() > 25 => " → …",
            _ if path.terminated => " (end)",
            _ => "",
        };
        let numbers = [grouped(path.states.len() - 1), brief(path.total), brief(path.discounted)];
        let route =
            html! { span.route { (page::name(&names.collect::<Vec<_>>().join(" → "))) (ending) } };
        numbers.into_iter().map(number).chain([route]).collect()
    };
    html! {
        @if let Shape::Grid(grid) = states.shape {
            (row(html! { @for paths in group_by(distinct, |path| path.states[0]).iter().take(4) {
                @let from = problem.state(paths[0].states[0]);
                @let svg = grid.paths(&paths[..paths.len().min(3)]);
                @let caption = "Each runs from a dot to a square; a jump is dotted.";
                (page.figure(&format!("plan {name} from {from}"), &format!("From state {from}"), caption, svg))
            } }))
        }
        @if !plan.paths.is_empty() {
            (table("rrrl", ["Steps", "Total", "Discounted", "States"], plan.paths.iter().map(line)))
        }
    }
}
