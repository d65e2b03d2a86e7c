//! Tables about a given model, in and out: policies, state values and action values.
//!
//! They are CSV files that name states and actions, read as tolerantly as models. Further columns
//! are ignored, so one table of `state,value,action` serves as both values and a policy.

mod policy;
mod values;

pub use policy::{read_policies, read_policy, write_policies, write_policy};
pub use values::{read_q, read_values, write_q, write_values};

use crate::table::Record;
use crate::text::{LabelCell, excerpt};
use rl_core::{Labels, Mdp, Pair};
use std::fmt;

type Find<'a> = Box<dyn Fn(&str) -> Option<usize> + Send + Sync + 'a>;

/// Finds the states and actions that a table names.
pub(crate) struct Lookup<'a> {
    mdp: &'a Mdp,
    states: Find<'a>,
    actions: Find<'a>,
}

/// A name that the model lacks. Looking for a similar one is slow, so that waits until it is shown.
pub(crate) enum Unknown {
    State(String),
    Action(usize, String),
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(mdp: &'a Mdp) -> Self {
        Self {
            mdp,
            states: Box::new(mdp.state_labels().finder()),
            actions: Box::new(mdp.action_labels().finder()),
        }
    }

    pub(crate) fn state(&self, record: &Record, column: usize) -> Result<usize, Unknown> {
        find(&self.states, record, column)
            .ok_or_else(|| Unknown::State(excerpt(record.literal(column))))
    }

    pub(crate) fn pair(
        &self,
        state: usize,
        record: &Record,
        column: usize,
    ) -> Result<Pair, Unknown> {
        let pair = find(&self.actions, record, column)
            .and_then(|action| self.mdp.space().pair(state, action));
        pair.ok_or_else(|| Unknown::Action(state, excerpt(record.literal(column))))
    }

    pub(crate) fn explain(&self, unknown: Unknown) -> String {
        let (state, name) = match unknown {
            Unknown::State(name) => return no_state(&name, self.mdp.state_labels()),
            Unknown::Action(state, name) => (state, name),
        };
        let offered =
            self.mdp.space().available(state).map(|pair| self.mdp.action_labels().get(pair.action));
        let hint = crate::text::did_you_mean(&name, offered.clone());
        let listed: Vec<_> = offered.clone().take(12).map(|action| format!("`{action}`")).collect();
        let more = if offered.len() > listed.len() { ", …" } else { "" };
        let place = self.mdp.state_place(state);
        if listed.is_empty() {
            return format!("{place} is terminal, so it has no action `{name}`");
        }
        format!("{place} has no action `{name}`, only {}{more}{hint}", listed.join(", "))
    }
}

fn find(labels: &Find, record: &Record, column: usize) -> Option<usize> {
    labels(record.literal(column)).or_else(|| labels(&record.name(column).ok()?))
}

/// Says that a state is unknown, and which may be meant.
pub(crate) fn no_state(name: &str, states: &Labels) -> String {
    let hint = match states {
        Labels::Range(range) => format!("; its states are {} to {}", range.start, range.end - 1),
        _ => crate::text::did_you_mean(name, states.iter()),
    };
    format!("the model has no state `{name}`{hint}")
}

/// Shows a pair as the two cells `state,action`.
fn pair_cells(mdp: &Mdp, pair: Pair) -> impl fmt::Display {
    let (state, action) =
        (mdp.state_labels().get(pair.state), mdp.action_labels().get(pair.action));
    fmt::from_fn(move |f| write!(f, "{},{}", LabelCell(state), LabelCell(action)))
}
