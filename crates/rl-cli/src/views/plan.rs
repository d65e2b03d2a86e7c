//! A plan as terminal text.

use super::grid::Grid;
use super::number::{bound, count, grouped, plain};
use super::text::Text;
use super::variables::{self, cells, titles};
use crate::results::{
    Cell, Choices, Criterion, Grade, Method, Path, Plan, Problem, Show, Stop, Task,
};

/// A longer list shows its first and last entries only.
const LISTED: usize = 40;

/// What was worked out, and how well: two short sentences.
pub(crate) fn headline(plan: &Plan) -> [String; 2] {
    let what = match plan.task {
        Task::Optimize if plan.stopped_early() => "The greedy policy so far".into(),
        Task::EpsilonGreedy(epsilon) if plan.stopped_early() => {
            format!("The ε-greedy policy so far for ε = {epsilon}")
        }
        Task::Optimize => "The optimal policy".into(),
        Task::EpsilonGreedy(epsilon) => format!("The best ε-greedy policy for ε = {epsilon}"),
        Task::Entropy(tau) => format!("The best policy with an entropy bonus, τ = {tau}"),
        Task::Evaluate => "The values of a policy".into(),
    };
    let criterion = match plan.criterion {
        Criterion::Discounted(gamma) if gamma.get() == 1.0 => ", for total reward".into(),
        Criterion::Discounted(gamma) => format!(", with γ = {gamma}"),
        Criterion::Horizon { steps, gamma } => {
            format!(", over {} with γ = {gamma}", count(steps, "step"))
        }
        Criterion::Average => ", for average reward".into(),
    };
    let iterations = count(plan.iterations, "iteration");
    let ending = match plan.stop {
        Stop::Converged => format!("Converged after {iterations}"),
        Stop::Sweeps => format!("Stopped after {iterations}, as asked"),
        Stop::Theta => format!("Stopped after {iterations}, as no value changed by θ or more"),
        Stop::Precision => format!("Stopped after {iterations}, as close as rounding allows"),
        Stop::Stalled => format!("STALLED after {iterations}, short of the tolerance"),
        _ => format!("NOT converged after {iterations}"),
    };
    let method = match plan.method {
        Method::Auto => String::new(),
        Method::Direct => ", by solving the linear system".into(),
        Method::Iterative => ", by iterative evaluation".into(),
        Method::GaussSeidel => ", by Gauss–Seidel value iteration".into(),
        other => format!(", by {}", other.name().replace('-', " ")),
    };
    [
        format!("{what}{criterion}{method}."),
        format!("{ending}; the error is at most {}.", bound(plan.error_bound)),
    ]
}

/// The working comes first and the answer last, where a terminal leaves it in sight.
pub(crate) fn show(problem: &Problem, plan: &Plan, out: &mut Text) {
    out.line(headline(plan).join(" "));
    plan.notes.iter().for_each(|note| out.note(note));
    if plan.show.contains(&Show::Sweeps) {
        sweeps(plan, out);
    }
    system(problem, plan, out);
    if let Some(q) = plan.q.as_ref().filter(|_| plan.show.contains(&Show::Q)) {
        action_values(problem, q, out);
    }
    if !plan.paths.is_empty() {
        out.gap();
        out.line("Sample trajectories:");
        out.table("l", plan.paths.iter().map(|path| trajectory(problem, path)));
    }
    let gains: Option<Vec<_>> = plan
        .gains
        .as_ref()
        .map(|gains| gains.iter().map(|&gain| plan.without_noise(gain)).collect());
    let mut columns = Vec::new();
    columns.extend(gains.as_deref().map(|gains| ("gain", gains)));
    columns.push((if plan.gains.is_some() { "bias" } else { "value" }, &plan.values));
    columns.extend(plan.occupancy.as_deref().map(|shares| ("occupancy", shares)));
    columns.extend(plan.stationary.as_deref().map(|shares| ("stationary share", shares)));
    out.gap();
    states(
        problem,
        &columns,
        if plan.task == Task::Evaluate { &plan.policy } else { &plan.best },
        out,
    );

    variables::quantities(problem, plan, |x| out.number(x))
        .iter()
        .for_each(|table| table.show(out));

    let (what, value) = match plan.gain {
        Some(gain) => ("Gain", plan.without_noise(gain)),
        None => ("Value", start_value(plan)),
    };
    out.gap();
    out.line(match origin(problem, plan) {
        from if from.starts_with("from") => format!("{what} {from}: {}", out.number(value)),
        mean => format!("{what}, {mean}: {}", out.number(value)),
    });
    if plan.stationary.is_some() && problem.mdp().start().is_none() {
        out.line("The stationary shares are for a start that is equally likely in every state with an action.");
    }
    variables::rules(plan).iter().for_each(|rules| out.line(rules));
    if !plan.later.is_empty() {
        out.line(format_args!(
            "This is the first step. The policy changes at {}.",
            count(plan.later.len(), "later step")
        ));
    }
    plan.grade.iter().for_each(|graded| grade(problem, plan, graded, out));
}

/// Numbers and actions for each state: as grids if the problem is one, and else as a table.
pub(super) fn states(
    problem: &Problem,
    columns: &[(&str, &[f64])],
    choices: &Choices,
    out: &mut Text,
) {
    if let Some(grid) = Grid::of(problem) {
        for (name, values) in columns {
            if columns.len() > 1 {
                out.line(format_args!("The {name} of each state:"));
            }
            grid.values(values, out);
            out.gap();
        }
        return grid.policy(choices, out);
    }
    let writers: Vec<_> = columns.iter().map(|(_, values)| out.format_for(values)).collect();
    let (labels, chosen) = (problem.mdp().state_labels(), problem.mdp().action_labels());
    let numbers = columns.iter().map(|column| column.0.into()).collect();
    let header = [titles(labels, "state"), numbers, titles(chosen, "action")];
    let row = |state| {
        let numbers = columns.iter().zip(&writers).map(|((_, values), write)| write(values[state]));
        let pairs = choices.of(problem.mdp().space(), state).map(|(pair, _)| pair);
        [cells(labels.get(state)), numbers.collect(), action_cells(problem, pairs)].concat()
    };
    let align = format!("{}{}l", "l".repeat(header[0].len()), "r".repeat(columns.len()));
    listing(&align, header.concat(), problem.mdp().states(), row, out);
}

/// A table of `len` rows, with the middle of a long one left out.
pub(super) fn listing(
    align: &str,
    header: Vec<String>,
    len: usize,
    row: impl Fn(usize) -> Vec<String>,
    out: &mut Text,
) {
    let cut = len > LISTED && !out.all;
    let (head, tail) = if cut { (15, 5) } else { (len, 0) };
    let skipped = cut.then(|| vec![format!("… {} more", grouped(len - head - tail))]);
    out.table(
        align,
        [header]
            .into_iter()
            .chain((0..head).map(&row))
            .chain(skipped)
            .chain((len - tail..len).map(&row)),
    );
    if cut {
        out.line("  (--all prints every row)");
    }
}

/// The actions of some pairs, with a cell for each action variable.
fn action_cells(problem: &Problem, pairs: impl Iterator<Item = usize>) -> Vec<String> {
    let (labels, space) = (problem.mdp().action_labels(), problem.mdp().space());
    let mut rows: Vec<_> =
        pairs.take(9).map(|pair| cells(labels.get(space.action(pair)))).collect();
    rows.iter_mut().skip(8).for_each(|ninth| ninth.fill("…".into()));
    let Some(first) = rows.first() else { return vec!["(terminal)".into()] };
    (0..first.len())
        .map(|at| rows.iter().map(|row| &*row[at]).collect::<Vec<_>>().join(", "))
        .collect()
}

fn actions(problem: &Problem, pairs: impl Iterator<Item = usize>) -> String {
    action_cells(problem, pairs).join(" | ")
}

pub(super) fn action_values(problem: &Problem, q: &[f64], out: &mut Text) {
    let (write, space) = (out.format_for(q), problem.mdp().space());
    out.gap();
    if space.actions() > 9 {
        let row = |pair| {
            vec![problem.state(space.pair_at(pair).state), problem.action(pair), write(q[pair])]
        };
        return listing(
            "llr",
            ["state", "action", "q"].map(String::from).into(),
            q.len(),
            row,
            out,
        );
    }
    let names =
        problem.mdp().action_labels().iter().take(space.actions()).map(|name| name.to_string());
    let cell = |state, action| {
        space.pair(state, action).map_or_else(String::new, |pair| write(q[pair.index]))
    };
    let row = |state| {
        [problem.state(state)]
            .into_iter()
            .chain((0..space.actions()).map(|action| cell(state, action)))
            .collect()
    };
    listing("lr", ["q".into()].into_iter().chain(names).collect(), space.states(), row, out);
}

fn system(problem: &Problem, plan: &Plan, out: &mut Text) {
    let Some(system) = &plan.system else { return };
    let matrix = |title: &str, rows: &[Vec<f64>], b: Option<&[f64]>, out: &mut Text| {
        let short = |x: f64| {
            if x == 0.0 {
                "0".into()
            } else {
                format!("{x:.4e}").parse::<f64>().unwrap_or(x).to_string()
            }
        };
        let row = |(state, row): (usize, &Vec<f64>)| {
            let side = b.into_iter().flat_map(|b| ["│".into(), short(b[state])]);
            [problem.state(state)]
                .into_iter()
                .chain(row.iter().copied().map(short))
                .chain(side)
                .collect()
        };
        out.gap();
        out.line(title);
        out.table("lr", rows.iter().enumerate().map(row));
    };
    if plan.show.contains(&Show::System) {
        matrix("A v = B, with A = I − γP and B = r:", &system.a, Some(&system.b), out);
    }
    if let Some(inverse) = &system.inverse {
        matrix("The inverse of A = I − γP:", inverse, None, out);
    }
}

fn sweeps(plan: &Plan, out: &mut Text) {
    let (frames, bounds, write) =
        (&plan.history.frames, &plan.history.bounds, out.format_for(&plan.values));
    let shown = if out.all { usize::MAX } else { 10 };
    let bound_at = |sweep| {
        bounds
            .iter()
            .find(|entry| entry.0 == sweep)
            .map_or_else(String::new, |entry| bound(entry.1))
    };
    let row = |index: usize| {
        let frame = &frames[index];
        let lead = match &frame.improvement {
            Some((_, changed)) => {
                [format!("improvement {}", frame.number), format!("{changed} changed")]
            }
            None => [format!("sweep {}", frame.number), bound_at(frame.number)],
        };
        let more = (frame.values.len() > shown).then(|| "…".into());
        lead.into_iter()
            .chain(frame.values.iter().take(shown).copied().map(write))
            .chain(more)
            .collect()
    };
    out.gap();
    if !frames.is_empty() {
        listing("lr", ["", "error ≤", "values"].map(String::from).into(), frames.len(), row, out);
    } else if !bounds.is_empty() {
        listing(
            "r",
            ["sweep", "error ≤"].map(String::from).into(),
            bounds.len(),
            |at| vec![grouped(bounds[at].0), bound(bounds[at].1)],
            out,
        );
    } else {
        out.note("only a named method, such as value-iteration, has sweeps to show");
    }
}

/// How a policy compares with the optimum, in a sentence or two.
pub(crate) fn verdict(problem: &Problem, Grade { grade, optimal, .. }: &Grade) -> String {
    let rl_plan::Grade { gaps, start_gap, error_bound, mistakes } = grade;
    let worst = plain(gaps.iter().copied().fold(0.0, f64::max));
    let loss = match (optimal, start_gap) {
        (Some(true), _) => return "The policy is optimal.".into(),
        (None, _) => {
            let most = bound(2.0 * error_bound);
            return format!(
                "Rounding hides whether the policy is optimal: it may lose up to {most}."
            );
        }
        (_, Some(0.0)) => {
            "The policy is optimal from the start, but where it never goes it loses".into()
        }
        (_, Some(gap)) => {
            let from = match problem.start_words() {
                from if from.starts_with("from") => from.into(),
                mean => format!("as the {mean}"),
            };
            format!("The policy is not optimal: it loses {} {from}, and", plain(*gap))
        }
        (_, None) => "The policy is not optimal: it loses".into(),
    };
    format!("{loss} up to {worst} in a state. It is wrong in {}:", count(mistakes.len(), "state"))
}

fn grade(problem: &Problem, plan: &Plan, grade: &Grade, out: &mut Text) {
    out.gap();
    out.line(verdict(problem, grade));
    let (write, labels) = (out.format_for(&grade.gaps), problem.mdp().state_labels());
    let row = |index: usize| {
        let state = grade.mistakes[index];
        let best: Vec<_> =
            grade.best.of(problem.mdp().space(), state).map(|(pair, _)| pair).collect();
        let taken = plan.policy.of(problem.mdp().space(), state).map(|(pair, _)| pair);
        let horizon = matches!(plan.criterion, Criterion::Horizon { .. });
        let best = match horizon && taken.clone().all(|pair| best.contains(&pair)) {
            true => "the same now, but another at a later step".into(),
            false => actions(problem, best.iter().copied()),
        };
        [cells(labels.get(state)), vec![write(grade.gaps[state]), actions(problem, taken), best]]
            .concat()
    };
    if !grade.mistakes.is_empty() {
        let header = [titles(labels, "state"), ["loses", "takes", "best"].map(String::from).into()];
        listing(
            &("l".repeat(header[0].len()) + "rl"),
            header.concat(),
            grade.mistakes.len(),
            row,
            out,
        );
    }
}

fn trajectory(problem: &Problem, path: &Path) -> Vec<String> {
    let mut names: Vec<_> = path.states.iter().map(|&state| problem.state(state)).collect();
    // Long names leave room for fewer steps.
    while names.len() > 4 && names.iter().map(|name| name.chars().count() + 3).sum::<usize>() > 90 {
        names.remove(names.len() - 2);
        let gap = names.len() - 2;
        names[gap] = "…".into();
    }
    let ending = if path.terminated { "ends after" } else { "in" };
    vec![
        format!("total {}", plain(path.total)),
        format!("{ending} {}", count(path.states.len() - 1, "step")),
        names.join(" → "),
    ]
}

/// The gain or value from the start or, with no start, the mean value.
pub(super) fn start_value(plan: &Plan) -> f64 {
    let mean = || plan.values.iter().sum::<f64>() / plan.values.len() as f64;
    plan.gain.or(plan.start_value).unwrap_or_else(mean)
}

/// What [`start_value`] is the value of.
pub(crate) fn origin(problem: &Problem, plan: &Plan) -> &'static str {
    match (plan.gain, problem.mdp().start()) {
        (Some(_), None) if problem.mdp().terminates() => "mean over all non-terminal states",
        _ => problem.start_words(),
    }
}

/// One line for each plan.
pub(super) fn table(plans: &[Cell<Plan>], out: &mut Text) {
    let meaning = |Cell { problem, result: plan, .. }: &Cell<Plan>| {
        format!("{}, {}", if plan.gain.is_some() { "gain" } else { "value" }, origin(problem, plan))
    };
    let meanings: Vec<_> = plans.iter().map(meaning).collect();
    let alike = meanings.iter().all(|other| *other == meanings[0]);
    let values: Vec<_> = plans.iter().map(|cell| out.number(start_value(&cell.result))).collect();
    let further = variables::plan_columns(plans, |x| out.number(x));
    let row = |index: usize| {
        let Cell { name, result: plan, .. } = &plans[index];
        let lead = [
            name.clone(),
            plan.stop.to_string(),
            grouped(plan.iterations),
            bound(plan.error_bound),
        ];
        let meaning = (!alike).then(|| meanings[index].clone());
        let further = further.iter().map(|column| column.1[index].clone());
        lead.into_iter().chain([values[index].clone()]).chain(meaning).chain(further).collect()
    };
    let header = ["plan", "stop", "iterations", "error ≤", if alike { &meanings[0] } else { "" }];
    out.heading("Plans");
    let header = header
        .into_iter()
        .chain((!alike).then_some(""))
        .chain(further.iter().map(|column| &*column.0));
    listing("llrrrl", header.map(String::from).collect(), plans.len(), row, out);
}
