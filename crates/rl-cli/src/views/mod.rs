//! Results as terminal text and as files.

pub(crate) mod files;
mod grid;
pub(crate) mod groups;
pub(crate) mod json;
mod learners;
pub(crate) mod linear;
pub(crate) mod number;
pub(crate) mod plan;
pub(crate) mod text;
pub(crate) mod updates;
pub(crate) mod variables;

use crate::results::{Cell, Plan, Problem, Results};
use number::count;
use std::fmt::{self, Display};
use text::Text;

/// Up to this many plans are shown in full; more only in a table.
const PLANS_IN_FULL: usize = 8;

/// What `rl run` prints: the details of each plan and learner, and then the tables that sum them up.
pub(crate) fn summary(results: &Results, mut out: Text) -> Text {
    out.heading(&results.title);
    let problems = results.plans.iter().map(|cell| &cell.problem);
    let mut problems = problems.chain(results.learners.iter().map(|cell| &cell.problem));
    if let Some(first) = problems.next() {
        if problems.all(|other| std::sync::Arc::ptr_eq(first, other)) {
            out.line(describe(first));
        }
        first.notes.iter().for_each(|note| out.note(note));
    }
    let in_full = results.plans.len() <= PLANS_IN_FULL || out.all;
    for cell in results.plans.iter().filter(|_| in_full) {
        out.gap();
        out.heading(&cell.name);
        plan::show(&cell.problem, &cell.result, &mut out);
    }
    learners::details(&results.learners, &mut out);
    linear::details(&results.learners, &mut out);
    if !results.plans.is_empty() && results.plans.len() + results.learners.len() > 1 {
        out.gap();
        plan::table(&results.plans, &mut out);
    }
    variables::changes(results).iter().for_each(|table| table.show(&mut out));
    linear::show(&results.learners, &mut out);
    learners::show(&results.learners, &mut out);
    out
}

/// What `rl solve` prints.
pub(crate) fn answer(Cell { problem, result, .. }: &Cell<Plan>, mut out: Text) -> Text {
    out.heading(describe(problem));
    problem.notes.iter().for_each(|note| out.note(note));
    plan::show(problem, result, &mut out);
    out
}

/// What `rl run` prints, without styles.
impl Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&summary(self, Text::default()).to_string()).fmt(f)
    }
}

/// What `rl solve` prints, without styles.
impl Display for Cell<Plan> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&answer(self, Text::default()).to_string()).fmt(f)
    }
}

/// Its size, in one line.
impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(self).fmt(f)
    }
}

/// A problem's size, in one line.
pub(crate) fn describe(problem: &Problem) -> String {
    let mdp = problem.mdp();
    if let Some(bandit) = &problem.bandit {
        return format!("A bandit with {}", count(bandit.arms(), "arm"));
    }
    let mut parts = vec![
        count(mdp.states(), "state"),
        count(mdp.action_labels().len(), "action"),
        match problem.external {
            Some(_) => "no model".into(),
            None => count(mdp.transitions(), "transition"),
        },
    ];
    parts.extend(problem.model.gamma.map(|gamma| format!("γ = {gamma}")));
    parts.extend(
        (problem.objective == rl_core::Objective::Minimize).then(|| "costs to minimise".into()),
    );
    parts.join(", ")
}
