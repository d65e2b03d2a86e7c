//! The Bellman equations of a small model, with their numbers filled in.

use super::draw::shorten;
use super::page::{brief, fold};
use super::plan::stopped_early;
use crate::results::{Criterion, Plan, Problem, Show, System, Task};
use maud::{Markup, html};
use rl_core::{Chain, Objective, Row};

/// The most states, and the most pairs, whose equations are written out.
const STATES: usize = 16;
const PAIRS: usize = 100;

/// The most rows and columns of a matrix that are shown.
const SIDE: usize = 40;

pub(super) fn show(problem: &Problem, plan: &Plan) -> Markup {
    let asked = plan.show.iter().any(|show| matches!(show, Show::System | Show::Inverse));
    html! {
        @if let Criterion::Discounted(gamma) = plan.criterion {
            @if problem.mdp().states() <= STATES {
                (fold("Bellman equations", asked, html! {
                    (Equations { problem, plan, gamma }.show())
                    @if stopped_early(plan) {
                        p.aside { "The plan stopped early, so its values do not solve these exactly." }
                    }
                }))
            }
        }
        @if let Some(system) = &plan.system { (fold("The linear system", asked, matrices(problem, plan, system))) }
    }
}

struct Equations<'a> {
    problem: &'a Problem,
    plan: &'a Plan,
    gamma: f64,
}

impl Equations<'_> {
    fn show(&self) -> Markup {
        let (mdp, plan) = (self.problem.mdp(), self.plan);
        let live = super::states::live(mdp);
        if plan.task == Task::Optimize && mdp.pairs() <= PAIRS {
            let best = if self.problem.objective == Objective::Minimize { "min" } else { "max" };
            return html! {
                p.math {
                    i { "v" } "(" i { "s" } ") = " (best) sub { i { "a" } } " " i { "q" } "(" i { "s" } ", " i { "a" } "), where "
                    i { "q" } "(" i { "s" } ", " i { "a" } ") = " i { "r" } "(" i { "s" } ", " i { "a" } ") + γ ∑ "
                    i { "p" } "(" i { "s′" } " | " i { "s" } ", " i { "a" } ") " i { "v" } "(" i { "s′" } ")"
                }
                div.scroll { table.equations { @for state in live { tbody { @for pair in mdp.space().range(state) {
                    @let left = html! { i { "q" } "(" (self.state(state)) ", " (shorten(&self.problem.action(pair), 24)) ")" };
                    @let best = !stopped_early(plan) && plan.best.of(mdp.space(), state).any(|(own, _)| own == pair);
                    (self.equation(left, mdp.reward(pair), mdp.row(pair), best.then(|| self.value(state))))
                } } } } }
            };
        }
        let Ok(chain) =
            plan.policy.to_policy(mdp.space()).and_then(|policy| Chain::new(mdp, &policy))
        else {
            return html! {};
        };
        html! {
            p.math {
                i { "v" } "(" i { "s" } ") = " i { "r" } sub { "π" } "(" i { "s" } ") + γ ∑ "
                i { "p" } sub { "π" } "(" i { "s′" } " | " i { "s" } ") " i { "v" } "(" i { "s′" } ")"
            }
            div.scroll { table.equations { @for state in live {
                tbody { (self.equation(self.value(state), chain.rewards()[state], chain.row(state), None)) }
            } } }
        }
    }

    fn state(&self, state: usize) -> String {
        shorten(&self.problem.state(state), 24).into()
    }

    fn value(&self, state: usize) -> Markup {
        html! { i { "v" } "(" (self.state(state)) ")" }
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
        let filled = |next: usize| html! { @if values[next] < 0.0 { "(" (brief(values[next])) ")" } @else { (brief(values[next])) } };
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
    let name = |state| shorten(&problem.state(state), 16).into_owned();
    let matrix = |title: Markup, rows: &[Vec<f64>], beside: &[(&str, &[f64])]| {
        html! {
            div.scroll { table.matrix {
                thead { tr {
                    th { (title) }
                    @for state in 0..side { th { (name(state)) } }
                    @for (title, _) in beside { th.beside { i { (title) } } }
                } }
                tbody { @for (state, row) in rows.iter().enumerate().take(side) { tr {
                    th { (name(state)) }
                    @for &x in &row[..side] { td class=[(x == 0.0).then_some("zero")] { (brief(x)) } }
                    @for (_, column) in beside { td.beside { (brief(column[state])) } }
                } } }
            } }
        }
    };
    html! {
        p.math {
            i { "A v" } " = " i { "B" } ", where " i { "A" } " = " i { "I" } " − γ" i { "P" } sub { "π" }
            " and " i { "B" } " = " i { "r" } sub { "π" }
        }
        (matrix(html! { i { "A" } }, a, &[("v", &plan.values), ("B", b)]))
        @if let Some(inverse) = inverse { (matrix(html! { i { "A" } sup { "−1" } }, inverse, &[])) }
        @if side < b.len() { p.aside { "The first " (side) " of " (b.len()) " states. The terminal shows all." } }
    }
}
