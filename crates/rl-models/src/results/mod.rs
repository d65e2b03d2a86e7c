//! Tables about a given model, in and out: policies, state values and action values.
//!
//! They are CSV files that name states and actions, read as tolerantly as models. Further columns
//! are ignored, so one table of `state,value,action` serves as both values and a policy.

mod features;
mod policy;
mod values;

pub use features::read_features;
pub use policy::{read_policies, read_policy, write_policies, write_policy};
pub use values::{read_q, read_values, write_q, write_values};

use crate::formats::with_table;
use crate::table::{Columns, Concern, Header, Record, Role, Schema, Table, Wide, listed};
use crate::text::{Encoding, LabelCell, did_you_mean, excerpt};
use crate::{Error, Layout, Model, ReadOptions};
use rl_core::{Labels, Mdp, Pair};
use std::fmt;
use std::path::Path;

type Find<'a> = Box<dyn Fn(&str) -> Option<usize> + Send + Sync + 'a>;

/// Finds the states and actions that a table names.
pub(crate) struct Lookup<'a> {
    mdp: &'a Mdp,
    states: Find<'a>,
    actions: Find<'a>,
    /// The model's variables, which a table may give a column each.
    pub(crate) columns: Columns,
}

/// A name that the model lacks. Looking for a similar one is slow, so that waits until it is shown.
pub(crate) enum Unknown {
    State(String),
    /// With the state that lacks it, unless all do.
    Action(Option<usize>, String),
}

impl<'a> Lookup<'a> {
    pub(crate) fn new(mdp: &'a Mdp) -> Self {
        let variables = |(role, labels): (Role, &Labels)| {
            let names = labels.variables()?.columns().iter().map(|column| &*column.name);
            Some((role, names.collect::<Vec<_>>().join("+")))
        };
        let labels = [(Role::State, mdp.state_labels()), (Role::Action, mdp.action_labels())];
        Self {
            mdp,
            states: Box::new(mdp.state_labels().finder()),
            actions: Box::new(mdp.action_labels().finder()),
            columns: Columns(labels.into_iter().filter_map(variables).collect()),
        }
    }

    /// Also knows the actions of a grid by their directions, where they are only numbered.
    fn of_model(model: &'a Model) -> Self {
        let lookup = Self::new(&model.mdp);
        let directions = model.layout.as_ref().map_or(&[][..], Layout::directions);
        let direction = move |name: &str| directions.iter().position(|d| d.name() == name);
        let named = lookup.actions;
        Self { actions: Box::new(move |name| named(name).or_else(|| direction(name))), ..lookup }
    }

    /// Calls `read` on a file's table about the model. If it may have a row for each action, it may
    /// have a column for each instead.
    fn open<T>(
        &self,
        (path, encoding): (&Path, Option<Encoding>),
        roles: &[Role],
        required: &[&[Role]],
        read: impl FnOnce(Table) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let titled = |title: &str| self.action_titled(title);
        let actions = self.mdp.action_labels();
        let wide = if roles.contains(&Role::Action) {
            Wide::Actions(&titled, Some(actions))
        } else {
            Wide::Never
        };
        let (concern, columns) = (Concern::Nothing, &self.columns);
        let schema =
            Schema { roles, required, wide, concern, columns, binding: false, ignore: &[] };
        let options = ReadOptions { encoding, ..ReadOptions::default() };
        with_table(path, &options, |source| read(Table::open(source, &schema)?))
    }

    pub(crate) fn state(&self, record: &Record, role: Role) -> Result<usize, Unknown> {
        find(&self.states, record, role)
            .ok_or_else(|| Unknown::State(excerpt(&record.literal(role))))
    }

    pub(crate) fn action(&self, record: &Record) -> Result<usize, Unknown> {
        find(&self.actions, record, Role::Action)
            .ok_or_else(|| Unknown::Action(None, excerpt(&record.literal(Role::Action))))
    }

    pub(crate) fn pair(&self, state: usize, record: &Record) -> Result<Pair, Unknown> {
        let pair = self.action(record).ok().and_then(|action| self.mdp.space().pair(state, action));
        pair.ok_or_else(|| Unknown::Action(Some(state), excerpt(&record.literal(Role::Action))))
    }

    /// The action that a column's title names, as `left`, `Left`, `Q(left)` or `action_2` do.
    pub(crate) fn action_titled(&self, title: &str) -> Option<usize> {
        let lower = title.to_lowercase();
        let bare = ["action", "q", "a"].into_iter().filter_map(|prefix| {
            let rest = title.get(prefix.len()..).filter(|_| lower.starts_with(prefix))?;
            (!rest.starts_with(char::is_alphabetic))
                .then(|| rest.trim_matches(['_', ' ', '(', ')']))
        });
        [title, &lower].into_iter().chain(bare).find_map(&self.actions)
    }

    /// The action of each column of a wide table.
    pub(crate) fn actions_of(&self, header: &Header) -> Vec<usize> {
        header.wide.iter().filter_map(|(_, title)| self.action_titled(title)).collect()
    }

    /// The numbers in a wide row for the actions that its state offers.
    fn entries(
        &self,
        state: usize,
        entries: Vec<(usize, f64)>,
    ) -> impl Iterator<Item = (Pair, f64)> {
        let space = self.mdp.space();
        entries.into_iter().filter_map(move |(action, x)| Some((space.pair(state, action)?, x)))
    }

    pub(crate) fn explain(&self, unknown: Unknown) -> String {
        let (state, name) = match unknown {
            Unknown::State(name) => return no_state(&name, self.mdp.state_labels()),
            Unknown::Action(Some(state), name) => (state, name),
            Unknown::Action(None, name) => {
                let hint = did_you_mean(&name, self.mdp.action_labels().iter());
                return format!("the model has no action `{name}`{hint}");
            }
        };
        let offered =
            self.mdp.space().available(state).map(|pair| self.mdp.action_labels().get(pair.action));
        let hint = did_you_mean(&name, offered.clone());
        let place = self.mdp.state_place(state);
        match listed(offered.map(|action| action.to_string())) {
            all if all.is_empty() => format!("{place} is terminal, so it has no action `{name}`"),
            all => format!("{place} has no action `{name}`, only {all}{hint}"),
        }
    }
}

fn find(labels: &Find, record: &Record, role: Role) -> Option<usize> {
    labels(&record.literal(role)).or_else(|| labels(&record.name(role).ok()?))
}

/// Says that a state is unknown, and which may be meant.
pub(crate) fn no_state(name: &str, states: &Labels) -> String {
    let hint = match states {
        Labels::Range(range) => format!("; its states are {} to {}", range.start, range.end - 1),
        _ => did_you_mean(name, states.iter()),
    };
    format!("the model has no state `{name}`{hint}")
}

/// Shows a pair as the two cells `state,action`.
fn pair_cells(mdp: &Mdp, pair: Pair) -> impl fmt::Display {
    let (state, action) =
        (mdp.state_labels().get(pair.state), mdp.action_labels().get(pair.action));
    fmt::from_fn(move |f| write!(f, "{},{}", LabelCell(state), LabelCell(action)))
}
