//! The table in which a state's numbers and actions are looked up.

use crate::report::draw::minus;
use crate::report::page::Page;
use crate::report::table::Lookup;
use crate::results::{Choices, Order, Problem};
use crate::views::number::format_for;
use maud::Markup;

/// The most tied actions that are listed for a state.
const TIES: usize = 40;

pub(crate) struct Listing<'a> {
    pub(crate) problem: &'a Problem,
    /// A heading and a number for each state.
    pub(crate) numbers: Vec<(&'a str, &'a [f64])>,
    pub(crate) policies: Vec<(&'a str, &'a Choices)>,
}

impl Listing<'_> {
    /// A row for each state, with a column for each of its variables. It may take so many `bytes`.
    pub(crate) fn show(&self, page: &Page<'_>, bytes: usize) -> Markup {
        let Self { problem, numbers, policies } = self;
        let (space, labels) = (problem.mdp().space(), problem.mdp().state_labels());
        let variables = labels.variables().map(|all| all.columns());
        let keys: Vec<_> = match variables {
            Some(all) => all.iter().map(|variable| &*variable.name).collect(),
            None => vec!["State"],
        };
        let writers: Vec<_> = numbers.iter().map(|(_, values)| format_for(values)).collect();
        let row = |state: usize| {
            let mut row = match variables {
                Some(all) => all.iter().map(|variable| variable.value(state).to_string()).collect(),
                None => vec![problem.state(state)],
            };
            let written =
                numbers.iter().zip(&writers).map(|((_, values), write)| write(values[state]));
            row.extend(written.map(minus));
            row.extend(policies.iter().map(|(_, choices)| {
                let mut actions = choices.of(space, state).map(|(pair, _)| problem.action(pair));
                let first: Vec<_> = actions.by_ref().take(TIES).collect();
                first.join(", ") + actions.next().map_or("", |_| ", …")
            }));
            row
        };
        let align = ["l".repeat(keys.len()), "r".repeat(numbers.len()), "l".into()].concat();
        let headings = numbers.iter().map(|own| own.0).chain(policies.iter().map(|own| own.0));
        let header = keys.iter().copied().chain(headings).map(String::from).collect();
        let lookup = Lookup { align: &align, header, keys: keys.len(), bytes };
        lookup.show(page, Order::of(labels).sorted.into_iter().map(row))
    }
}
