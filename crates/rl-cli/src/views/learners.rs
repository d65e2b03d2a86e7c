//! Learners as terminal text.

use super::grid::Grid;
use super::groups::unique;
use super::number::{estimate, grouped};
use super::plan::listing;
use super::text::Text;
use super::updates;
use crate::results::{Cell, Choices, Curve, Learning, Regret};

/// Up to this many learners also show what they learned.
const IN_FULL: usize = 4;

pub(super) fn details(learners: &[Cell<Learning>], out: &mut Text) {
    let in_full = learners.len() <= IN_FULL || out.all;
    for cell in learners {
        let brief = in_full && at_a_glance(cell, out);
        if brief || cell.result.show_q || !cell.result.updates.is_empty() {
            out.gap();
            out.heading(&cell.name);
        }
        if brief {
            learned(cell, out);
        }
        requested(cell, out);
    }
}

/// What the learner's `show` asks for.
fn requested(Cell { problem, result, .. }: &Cell<Learning>, out: &mut Text) {
    let learned = result.show_q.then(|| result.first_table.as_slice());
    let tables = [
        ("The first run's final action values.", learned),
        ("The exact ones.", result.exact_q.as_deref()),
    ];
    for (title, q) in tables.into_iter().filter_map(|(title, q)| Some((title, q?))) {
        out.gap();
        out.line(title);
        super::plan::action_values(problem, q, out);
    }
    if !result.updates.is_empty() {
        out.gap();
        out.line(updates::LEGEND);
        out.gap();
        let (align, rows) = updates::table(&result.updates);
        out.table(&align, rows);
    }
}

pub(super) fn show(learners: &[Cell<Learning>], out: &mut Text) {
    if learners.is_empty() {
        return;
    }
    let results = || learners.iter().map(|cell| &cell.result);
    let metrics = unique(results().flat_map(|own| &own.curves).map(|curve| &*curve.metric));
    let statistics = unique(results().flat_map(|own| &own.statistics).map(|(name, _)| &**name));
    let cut = learners.iter().any(|cell| cell.result.truncated > 0);
    let erring = results().filter(|own| own.curve("value-error").is_some());
    let targets = unique(erring.map(|own| &*own.target));
    let mixed = targets.len() > 1;
    let header = ["learner", "runs", "steps"].into_iter().chain(cut.then_some("cut short"));
    let header = header.chain(metrics.iter().chain(&statistics).copied());
    let header = header.chain(mixed.then_some("value-error is against")).map(String::from);
    let row = |index: usize| {
        let Cell { name, result, .. } = &learners[index];
        let scores = metrics.iter().map(|metric| result.curve(metric).map(Curve::score));
        let own = statistics
            .iter()
            .map(|name| result.statistics.iter().find(|own| own.0 == *name).map(|own| own.1));
        let target = result.curve("value-error").map(|_| result.target.clone());
        [name.clone(), grouped(result.runs), grouped(result.steps)]
            .into_iter()
            .chain(cut.then(|| grouped(result.truncated)))
            .chain(scores.chain(own).map(|score| score.map(estimate).unwrap_or_default()))
            .chain(target.filter(|_| mixed))
            .collect()
    };
    out.gap();
    out.heading("Learners");
    listing("lr", header.collect(), learners.len(), row, out);
    if !metrics.is_empty() {
        out.line(if learners.iter().any(|cell| cell.params.contains_key("window")) {
            "Mean ± standard error across runs: totals at the end, the rest over the window."
        } else {
            "Mean ± standard error across runs: errors, gaps and totals at the end, the rest over the last tenth."
        });
    }
    let regrets = results().filter_map(|own| own.regret);
    let sums = unique(regrets.filter(|&regret| regret != Regret::Bandit).map(Regret::sums));
    if !sums.is_empty() {
        out.line(format_args!("regret sums {}.", sums.join(", or else ")));
    }
    if let [target] = targets[..] {
        out.line(format_args!("value-error is against {target}."));
    }
    if learners.iter().flat_map(|cell| &cell.result.curves).any(|curve| curve.score().failed > 0) {
        out.line(
            "A run with no finite score has failed. It ranks worst, and makes the mean infinite.",
        );
    }
    let notes = learners
        .iter()
        .flat_map(|cell| cell.result.notes.iter().map(move |note| (&cell.name, note)));
    notes.clone().take(10).for_each(|(name, note)| out.note(format_args!("{name}: {note}")));
    if notes.count() > 10 {
        out.note("there are more notes in summary.json");
    }
}

/// Whether a learner has final values, on a problem that is small enough to take in at a glance.
fn at_a_glance(Cell { problem, result, .. }: &Cell<Learning>, out: &Text) -> bool {
    // A prediction with features has a table of its own.
    let listed = result.limits().is_none() && (result.values.len() <= 12 || out.all);
    result.diverged == 0 && !problem.is_redrawn() && (listed || Grid::of(problem).is_some())
}

/// A learner's final values and policy.
fn learned(Cell { params, problem, result, .. }: &Cell<Learning>, out: &mut Text) {
    let values: Vec<_> = result.values.iter().map(|value| value.mean).collect();
    let (grid, bandit) = (Grid::of(problem), problem.bandit.as_ref());
    let policy = result.policy.as_ref().filter(|_| bandit.is_none());
    let and_policy = match (policy, &result.first_policy) {
        (None, _) => "",
        (_, None) => ", and the first run's greedy policy",
        _ if grid.is_some() => ", and its likeliest actions",
        _ => ", and its chance of each action",
    };
    let values_are =
        result.values_are.as_deref().unwrap_or("The final estimates, averaged over runs");
    out.line(format_args!("{values_are}{and_policy}."));
    out.gap();
    if let (Some(chances), None) = (&result.first_policy, &grid) {
        return super::linear::policy(problem, result, chances, out);
    }
    let space = problem.mdp().space();
    let likeliest = policy
        .filter(|_| result.first_policy.is_some())
        .map(|policy| Choices::even(space, |state| policy.likeliest(space, state).into_iter()));
    let policy = likeliest.as_ref().or(policy);
    if let Some(mut grid) = grid {
        // Without restarts, nothing is learned where the start does not lead.
        if !params.contains_key("restart_every")
            && params.get("exploring_starts") != Some(&true.into())
            && problem.change.is_none()
        {
            grid.blank = rl_plan::Analysis::new(problem.mdp(), problem.objective).unreachable;
            grid.blank.retain(|&state| !problem.mdp().space().is_terminal(state));
        }
        grid.values(&values, out);
        if let Some(policy) = policy {
            out.gap();
            grid.policy(policy, out);
        }
        return;
    }
    let mut columns = vec![("estimate", &values[..])];
    columns.extend(result.exact_values.as_deref().map(|exact| ("exact", exact)));
    if let Some(policy) = policy {
        return super::plan::states(problem, &columns, policy, out);
    }
    let write = out.format_for(&values);
    let names = (0..values.len())
        .map(|index| if bandit.is_some() { problem.action(index) } else { problem.state(index) });
    let header =
        [if bandit.is_some() { "arm" } else { "state" }.into()].into_iter().chain(names).collect();
    let rows = columns.iter().map(|(name, values)| {
        [name.to_string()].into_iter().chain(values.iter().copied().map(write)).collect()
    });
    out.table("lr", [header].into_iter().chain(rows));
}
