//! The Bellman equations of a small model, with their numbers filled in.

use super::draw::{distinct, shorten};
use super::page::{brief, fold};
use crate::results::{Criterion, Plan, Problem, Show, System, Task};
use maud::{Markup, PreEscaped, html};
use rl_core::{Chain, Labels, Objective, Row};

/// The most states, and the most pairs, whose equations are written out.
const STATES: usize = 16;
const PAIRS: usize = 100;

/// The most rows and columns of a matrix that are shown.
const SIDE: usize = 40;

/// A matrix is shown this many columns at a time, which fit on a printed page.
const COLUMNS: usize = 8;

const OPTIMALITY: &str = "<i>v</i>(<i>s</i>) = BEST<sub><i>a</i></sub> <i>q</i>(<i>s</i>, <i>a</i>), \
    where <i>q</i>(<i>s</i>, <i>a</i>) = <i>r</i>(<i>s</i>, <i>a</i>) + \
    γ ∑ <i>p</i>(<i>s′</i> | <i>s</i>, <i>a</i>) <i>v</i>(<i>s′</i>)";
const EXPECTATION: &str = "<i>v</i>(<i>s</i>) = <i>r</i><sub>π</sub>(<i>s</i>) + \
    γ ∑ <i>p</i><sub>π</sub>(<i>s′</i> | <i>s</i>) <i>v</i>(<i>s′</i>)";
const SYSTEM: &str = "<i>A v</i> = <i>B</i>, where <i>A</i> = <i>I</i> − γ<i>P</i><sub>π</sub> \
    and <i>B</i> = <i>r</i><sub>π</sub>";

pub(super) fn show(problem: &Problem, plan: &Plan) -> Markup {
    let asked = plan.show.iter().any(|show| matches!(show, Show::System | Show::Inverse));
    let equations = match plan.criterion {
        Criterion::Discounted(gamma) if problem.mdp().states() <= STATES => {
            let states = short_names(problem.mdp().state_labels(), STATES);
            let actions = short_names(problem.mdp().action_labels(), usize::MAX);
            Equations { problem, plan, gamma: gamma.get(), states, actions }.show()
        }
        _ => None,
    };
    let system = plan.system.as_ref().map(|system| matrices(problem, plan, system));
    html! {
        (fold("Bellman equations", asked, equations.unwrap_or_default()))
        (fold("The linear system", asked, system.unwrap_or_default()))
    }
}

/// The first names, shortened so that they stay apart.
fn short_names(labels: &Labels, most: usize) -> Vec<String> {
    let names: Vec<_> = labels.iter().take(most).map(|name| name.to_string()).collect();
    distinct(&names, |name| shorten(name, 24).into())
}

struct Equations<'a> {
    problem: &'a Problem,
    plan: &'a Plan,
    gamma: f64,
    states: Vec<String>,
    actions: Vec<String>,
}

impl Equations<'_> {
    fn show(&self) -> Option<Markup> {
        let (mdp, plan) = (self.problem.mdp(), self.plan);
        let live = mdp.space().non_terminal();
        let (formula, states): (_, Vec<_>) = if plan.task == Task::Optimize && mdp.pairs() <= PAIRS
        {
            let best = if self.problem.objective == Objective::Minimize { "min" } else { "max" };
            (OPTIMALITY.replace("BEST", best), live.map(|state| self.actions(state)).collect())
        } else {
            let chain = Chain::new(mdp, &plan.policy.to_policy(mdp.space()).ok()?).ok()?;
            let equation = |state| {
                self.equation(self.value(state), chain.rewards()[state], chain.row(state), None)
            };
            (EXPECTATION.into(), live.map(equation).collect())
        };
        Some(html! {
            p.math { (PreEscaped(formula)) }
            div.scroll { table.equations { @for rows in states { tbody { (rows) } } } }
            @if plan.stopped_early() {
                p.aside { "The plan stopped early, so its values do not solve these exactly." }
            }
        })
    }

    /// An equation for each action of a state. The best equal the state's value.
    fn actions(&self, state: usize) -> Markup {
        let (mdp, plan) = (self.problem.mdp(), self.plan);
        let equation = |pair: usize| {
            let action = &self.actions[mdp.space().action(pair)];
            let left = html! { i { "q" } "(" (self.states[state]) ", " (action) ")" };
            let best = plan.best.of(mdp.space(), state).any(|(own, _)| own == pair);
            let equals = (best && !plan.stopped_early()).then(|| self.value(state));
            self.equation(left, mdp.reward(pair), mdp.row(pair), equals)
        };
        html! { @for pair in mdp.space().range(state) { (equation(pair)) } }
    }

    fn value(&self, state: usize) -> Markup {
        html! { i { "v" } "(" (self.states[state]) ")" }
    }

    /// `left` = r + γ Σ p v(s′), in symbols, in numbers and summed; then what else it equals.
    fn equation(&self, left: Markup, reward: f64, row: Row<'_>, equals: Option<Markup>) -> Markup {
        let mut terms = std::collections::BTreeMap::new();
        row.iter().for_each(|(next, p)| *terms.entry(next).or_insert(0.0) += p);
        let values = &self.plan.values;
        let sum = |times: &str, term: &dyn Fn(usize) -> Markup| {
            html! {
                "= " (brief(reward))
                @if !terms.is_empty() {
                    " + " @if self.gamma != 1.0 { (brief(self.gamma)) " × " }
                    @let bracketed = terms.len() > 1 && self.gamma != 1.0;
                    @if bracketed { "[" }
                    @for (index, (&next, &p)) in terms.iter().enumerate() {
                        @if index > 0 { " + " }
                        @if p != 1.0 { (brief(p)) (times) }
                        (term(next))
                    }
                    @if bracketed { "]" }
                }
            }
        };
        let filled = |next: usize| match brief(values[next]) {
            text if values[next] < 0.0 => html! { "(" (text) ")" },
            text => html! { (text) },
        };
        html! {
            tr class=[equals.as_ref().map(|_| "best")] {
                td { (left) }
                td.text { (sum("\u{a0}", &|next| self.value(next))) }
                td.text { (sum("\u{a0}×\u{a0}", &filled)) }
                td.text.sum {
                    "= " (brief(reward + self.gamma * row.dot(values)))
                    @if let Some(other) = &equals { " = " (other) }
                }
            }
        }
    }
}

fn matrices(problem: &Problem, plan: &Plan, System { a, b, inverse }: &System) -> Markup {
    let side = b.len().min(SIDE);
    let names = short_names(problem.mdp().state_labels(), side);
    let all: Vec<_> = (0..side).collect();
    let matrix = |title: Markup, rows: &[Vec<f64>], beside: &[(&str, &[f64])]| {
        html! {
            @for columns in all.chunks(COLUMNS) {
                @let beside = if columns.last() == all.last() { beside } else { &[] };
                div.scroll { table.matrix {
                    thead { tr {
                        th { (title) }
                        @for &state in columns { th { (names[state]) } }
                        @for (title, _) in beside { th.beside { i { (title) } } }
                    } }
                    tbody { @for (state, row) in rows.iter().enumerate().take(side) { tr {
                        th { (names[state]) }
                        @for &at in columns {
                            td class=[(row[at] == 0.0).then_some("zero")] { (brief(row[at])) }
                        }
                        @for (_, column) in beside { td.beside { (brief(column[state])) } }
                    } } }
                } }
            }
        }
    };
    html! {
        p.math { (PreEscaped(SYSTEM)) }
        (matrix(html! { i { "A" } }, a, &[("v", &plan.values), ("B", b)]))
        @if let Some(inverse) = inverse { (matrix(html! { i { "A" } sup { "−1" } }, inverse, &[])) }
        @if side < b.len() {
            p.aside { "The first " (side) " of " (b.len()) " states. The terminal shows all." }
        }
    }
}
