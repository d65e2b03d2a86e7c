//! What the planners found.

use super::draw::{Axis, Chart, Heatmap, Point, Series, Span, shorten};
use super::grid::Grid;
use super::page::{self, Page, brief, fold, group_by, name, number, row, table};
use super::states::{self, Marks, value_word};
use super::{course, equations};
use crate::results::{Cell, Choices, Grade, Mistake, Path, Plan, Problem, Show, Task};
use crate::views::number::{bound, count, format_for, grouped};
use crate::views::plan::{headline, verdict};
use maud::{Markup, html};
use std::borrow::Cow;

/// The most plans that are shown in full.
const IN_FULL: usize = 12;

const GREEDY: &str = "The actions that are greedy for these values";

pub(super) fn section(page: &mut Page, plans: &[Cell<Plan>]) -> Markup {
    let line = |Cell { name: own, result: plan, .. }: &Cell<Plan>| {
        let start = start(plan).map_or_else(|| "–".into(), brief);
        let numbers = [start, bound(plan.error_bound), grouped(plan.iterations)].map(number);
        [name(own)]
            .into_iter()
            .chain(numbers)
            .chain([name(&plan.method), name(&plan.stop)])
            .collect()
    };
    let header = ["Plan", "From the start", "Error at most", "Iterations", "Method", "Stop"];
    let shown = page::spread(plans.len(), if plans.len() > IN_FULL { 4 } else { IN_FULL });
    let sliders = shown.clone().filter(|&at| !plans[at].result.history.frames.is_empty()).count();
    let hidden = plans.len() - shown.len();
    html! {
        @if plans.len() > 1 { (table("lrrrl", header, plans.iter().map(line))) }
        (row(html! { (overlay(page, plans)) (course::race(page, plans)) }))
        (page.within(1_000_000, shown, |page, at| article(page, &plans[at], sliders)))
        (page::left_out(hidden))
    }
}

/// The gain or the value from the start. A 0 that came out as rounding noise is 0 again.
fn start(plan: &Plan) -> Option<f64> {
    let noise = plan.error_bound.min(1e-12);
    plan.gain.or(plan.start_value).map(|x| if x.abs() <= noise { 0.0 } else { x })
}

/// The values of several plans in one chart, if they have the same states and no map.
fn overlay(page: &mut Page, plans: &[Cell<Plan>]) -> Markup {
    let [Cell { problem, .. }, _, ..] = plans else { return html! {} };
    let (mdp, shown) = (problem.mdp(), page::spread(plans.len(), 7).map(|at| &plans[at]));
    let alike = |cell: &Cell<Plan>| {
        let own = cell.problem.mdp();
        own.state_labels() == mdp.state_labels() && cell.result.gains.is_none()
    };
    if states::is_mapped(problem)
        || !(12..=1000).contains(&mdp.states())
        || !shown.clone().all(alike)
    {
        return html! {};
    }
    let series = shown.clone().enumerate().map(|(index, Cell { name, result, .. })| {
        let points = states::points(mdp, |x, state| Point::at(x, result.values[state]));
        Series::new(index, page::legend(name), states::mark(mdp, &result.values), points)
    });
    let (x, word) = (states::axis("State", mdp.state_labels()).0, value_word(problem));
    let svg = Chart::new(x, Axis::new(word), series).draw(&format!("{word} of each state"));
    let some =
        if shown.len() < plans.len() { format!("{} of the", shown.len()) } else { "All".into() };
    page.figure("plans", svg, &format!("{some} {}, side by side.", count(plans.len(), "plan")))
}

fn article(page: &mut Page, cell: &Cell<Plan>, sliders: usize) -> Markup {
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
    let listed = Grid::of(problem).is_none() && problem.mdp().states() <= page::ROWS;
    html! {
        article {
            h3 dir="auto" { (name(&cell.name)) }
            p {
                (headline(plan).join(" "))
                @if let Some((what, value)) = start {
                    " " (what) " from the start: " b { (brief(value)) } "."
                }
            }
            (page::notes(plan.notes.iter().cloned()))
            div.figures {
                @for (label, values) in &columns { (by_state(page, cell, label, values)) }
                (policy(page, cell))
                (improvement(page, cell))
            }
            @if listed {
                (fold("Table of states", problem.mdp().states() <= 12, listing(problem, plan, &columns)))
            }
            @if let Some(grade) = &plan.grade { (fold("Grade", true, graded(page, cell, grade))) }
            (course::show(page, cell, sliders))
            (fold("Action values", plan.show.contains(&Show::Q), row(action_values(page, cell))))
            (fold("Sample trajectories", false, trajectories(page, cell)))
            (equations::show(problem, plan))
        }
    }
}

fn by_state(page: &mut Page, cell: &Cell<Plan>, label: &str, values: &[f64]) -> Markup {
    let Cell { name, problem, .. } = cell;
    // Cells that nobody stands on, such as pits, must not wash out the colours of the rest.
    let span = Grid::of(problem).and_then(|_| {
        let open = states::reachable(problem.mdp(), None);
        let span = Span::of(values.iter().zip(open).filter_map(|(&x, open)| open.then_some(x)));
        span.filter(|span| span.width() > 0.0)
    });
    let svg = states::values(problem, &format!("{label}: {name}"), label, values, span);
    let mut caption = format!("{label} of each state.{}", states::values_remark(problem, values));
    if span.is_some() && span != Span::of(values.iter().copied()) {
        caption += " The colours span the states that the start can reach.";
    }
    page.figure(&format!("plan {name} {label}"), svg, &caption)
}

/// Whether the values may still be far from the answer.
pub(super) fn stopped_early(plan: &Plan) -> bool {
    !["converged", "precision"].contains(&&*plan.stop)
}

/// The actions to show for a plan, and what they are.
fn shown_policy<'a>(problem: &Problem, plan: &'a Plan) -> (Cow<'a, Choices>, &'static str) {
    if plan.task == Task::Evaluate {
        return (Cow::Borrowed(&plan.policy), "The policy that was evaluated");
    }
    // After a few sweeps the bound is so wide that it rules out no action.
    match plan.q.as_ref().filter(|_| stopped_early(plan)).map(|q| states::greedy(problem, q)) {
        Some(greedy) => (Cow::Owned(greedy), GREEDY),
        None => (Cow::Borrowed(&plan.best), "Every action that ties for best"),
    }
}

fn policy(page: &mut Page, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    if problem.mdp().space().actions() == 1 {
        return html! {};
    }
    let mut marks = Marks::default();
    if let Some(grade) = &plan.grade {
        marks.wrong = vec![false; problem.mdp().states()];
        grade.mistakes.iter().for_each(|mistake| marks.wrong[mistake.state] = true);
    }
    let (choices, what) = shown_policy(problem, plan);
    let when = if plan.later.is_empty() { "" } else { ", at the first step" };
    let svg = states::policy(problem, &format!("Policy: {name}"), &choices, &marks);
    let caption = format!("{what}{when}.{}", states::policy_remark(problem, &choices, &marks));
    page.figure(&format!("plan {name} policy"), svg, &caption)
}

/// For an evaluation that was cut short, the policy that its values already point to.
fn improvement(page: &mut Page, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    let wanted =
        plan.task == Task::Evaluate && plan.stop == "sweeps" && problem.mdp().space().actions() > 1;
    let Some(q) = plan.q.as_ref().filter(|_| wanted) else { return html! {} };
    let (choices, marks) = (states::greedy(problem, q), Marks::default());
    let svg = states::policy(problem, &format!("Greedy: {name}"), &choices, &marks);
    let caption = format!("{GREEDY}.{}", states::policy_remark(problem, &choices, &marks));
    page.figure(&format!("plan {name} greedy"), svg, &caption)
}

fn actions(problem: &Problem, pairs: impl Iterator<Item = usize>) -> Markup {
    name(&pairs.take(80).map(|pair| problem.action(pair)).collect::<Vec<_>>().join(", "))
}

fn listing(problem: &Problem, plan: &Plan, columns: &[(&str, &[f64])]) -> Markup {
    let (choices, _) = shown_policy(problem, plan);
    let line = |state: usize| {
        let numbers = columns.iter().map(|(_, values)| number(format_for(values)(values[state])));
        let pairs = choices.of(problem.mdp().space(), state).map(|(pair, _)| pair);
        [name(&problem.state(state))]
            .into_iter()
            .chain(numbers)
            .chain([actions(problem, pairs)])
            .collect()
    };
    let header =
        ["State"].into_iter().chain(columns.iter().map(|column| column.0)).chain(["Actions"]);
    table(
        &format!("l{}l", "r".repeat(columns.len())),
        header,
        (0..problem.mdp().states()).map(line),
    )
}

fn graded(
    page: &mut Page,
    cell: &Cell<Plan>,
    grade @ Grade { gaps, mistakes, .. }: &Grade,
) -> Markup {
    if mistakes.is_empty() {
        return html! { p { (verdict(grade)) } };
    }
    let (problem, write) = (&*cell.problem, format_for(gaps));
    let line = |mistake: &Mistake| {
        let taken =
            cell.result.policy.of(problem.mdp().space(), mistake.state).map(|(pair, _)| pair);
        let (state, loss) =
            (name(&problem.state(mistake.state)), number(write(gaps[mistake.state])));
        vec![state, loss, actions(problem, taken), actions(problem, mistake.best.iter().copied())]
    };
    html! {
        p { (verdict(grade)) }
        div.figures {
            (by_state(page, cell, "Loss", gaps))
            div { (table("lrl", ["State", "Loses", "Takes", "Best"], mistakes.iter().map(line))) }
        }
    }
}

fn action_values(page: &mut Page, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    let space = problem.mdp().space();
    let Some(q) = plan.q.as_ref().filter(|_| space.actions() > 1) else { return html! {} };
    let best = match plan.task {
        Task::Evaluate => Cow::Borrowed(&plan.best),
        _ => shown_policy(problem, plan).0,
    };
    let (title, file) = (format!("Action values: {name}"), format!("plan {name} q"));
    if !states::is_mapped(problem) {
        let sampled = space.states().max(space.actions()) > Heatmap::SIDE;
        let caption = format!(
            "q(s, a){}. The best are framed.",
            if sampled { ", for an even sample of states and actions" } else { "" }
        );
        return page.figure(&file, states::action_values(problem, &title, q, &best), &caption);
    }
    if let Some(svg) = Grid::of(problem).and_then(|grid| grid.action_values(&title, q, &best)) {
        return page.figure(
            &file,
            svg,
            "q(s, a), on the side to which the action moves. The best are bold.",
        );
    }
    page.within(250_000, 0..space.actions(), |page, action| {
        let value = |state| space.pair(state, action).map_or(f64::NAN, |pair| q[pair.index]);
        let values: Vec<_> = (0..space.states()).map(value).collect();
        let action = problem.mdp().action_labels().get(action);
        let title = format!("q(s, {action}): {name}");
        let svg = states::values(
            problem,
            &title,
            value_word(problem),
            &values,
            Span::of(q.iter().copied()),
        );
        page.figure(
            &format!("{file} {action}"),
            svg,
            &format!(
                "The value of {action} in each state.{}",
                states::values_remark(problem, &values)
            ),
        )
    })
}

fn trajectories(page: &mut Page, Cell { name, problem, result: plan, .. }: &Cell<Plan>) -> Markup {
    let distinct: Vec<_> =
        group_by(&plan.paths, |path| &path.states).iter().map(|same| same[0]).collect();
    let grid = Grid::of(problem);
    let line = |path: &Path| {
        let names = path
            .states
            .iter()
            .take(25)
            .map(|&state| shorten(&problem.state(state), 30).into_owned());
        let ending = match () {
            _ if path.states.len() > 25 => " → …",
            _ if path.terminated => " (end)",
            _ => "",
        };
        let numbers = [grouped(path.states.len() - 1), brief(path.total), brief(path.discounted)];
        let route = html! { span.route { (names.collect::<Vec<_>>().join(" → ")) (ending) } };
        numbers.into_iter().map(number).chain([route]).collect()
    };
    html! {
        @if let Some(grid) = grid {
            (row(html! { @for paths in group_by(distinct, |path| path.states[0]).iter().take(4) {
                @let from = problem.state(paths[0].states[0]);
                @let svg = grid.paths(&format!("From state {from}"), &paths[..paths.len().min(3)]);
                @let caption = "Each runs from a dot to a square; a jump is dotted.";
                (page.figure(&format!("plan {name} from {from}"), svg, caption))
            } }))
        }
        @if !plan.paths.is_empty() {
            (table("rrrl", ["Steps", "Total", "Discounted", "States"], plan.paths.iter().map(line)))
        }
    }
}
