//! A plan in the terms of the model's variables: its rule, what it reports, and where it changes.

use super::page::{message, name};
use super::table::table;
use crate::results::{Plan, Problem, Results};
use crate::views::number::plain;
use crate::views::variables::{self, Table};
use maud::{Markup, html};

fn show(Table { title, align, header, rows }: &Table) -> Markup {
    let rows = rows.iter().map(|row| row.iter().map(|cell| message(cell)).collect());
    html! { p { (name(title)) } (table(align, header, rows)) }
}

pub(super) fn of_plan(problem: &Problem, plan: &Plan) -> Markup {
    html! {
        @if let Some(rules) = variables::rules(plan) { p dir="auto" { (rules) } }
        @for table in variables::quantities(problem, plan, plain) { (show(&table)) }
    }
}

pub(super) fn changes(results: &Results) -> Markup {
    html! { @if let Some(table) = variables::changes(results) { (show(&table)) } }
}
