//! Building a model from outcomes in any order, by name or by index.

use crate::labels::whole_number;
use crate::{Error, Fault, Labels, Mdp, Outcome, Place, Rows};
use std::collections::HashMap;

/// The name of a state or action: a text or a whole number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(Name);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Name {
    Number(u64),
    Text(String),
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self(whole_number(name).map_or_else(|| Name::Text(name.into()), Name::Number))
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

macro_rules! keys_from {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Key {
            fn from(number: $integer) -> Self {
                Self(u64::try_from(number).map_or_else(|_| Name::Text(number.to_string()), Name::Number))
            }
        }
    )*};
}

keys_from!(i32, i64, u32, usize);

/// Numbers names in order of first appearance.
#[derive(Clone, Debug, Default)]
struct Names(HashMap<Key, usize>);

impl Names {
    fn id(&mut self, name: impl Into<Key>) -> usize {
        let fresh = self.0.len();
        *self.0.entry(name.into()).or_insert(fresh)
    }

    /// The labels in their final order, and the index that each id gets.
    fn finish(self) -> (Labels, Vec<usize>) {
        let mut names: Vec<_> = self.0.into_iter().map(|(key, id)| (key.0, id)).collect();
        let number = |name: &Name| if let Name::Number(n) = name { Some(*n) } else { None };
        let numeric = names.iter().all(|(name, _)| number(name).is_some());
        names.sort_by_key(|(name, id)| if numeric { number(name) } else { Some(*id as u64) });
        let mut indices = vec![0; names.len()];
        for (index, &(_, id)) in names.iter().enumerate() {
            indices[id] = index;
        }
        let labels = if numeric {
            Labels::Numbers(names.iter().filter_map(|(name, _)| number(name)).collect())
        } else {
            Labels::names(names.into_iter().map(|(name, _)| match name {
                Name::Number(number) => number.to_string(),
                Name::Text(text) => text,
            }))
        };
        (labels, indices)
    }
}

/// Builds an [`Mdp`] from outcomes in any order.
///
/// States and actions are named by texts or whole numbers. If all are numbers they are sorted, so
/// that 0, 1, 2, … are their own indices; otherwise they keep the order of first appearance.
///
/// A state without actions may be a typo, so it must be declared [`terminal`](Self::terminal) or
/// be entered by terminated outcomes only.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    states: Names,
    actions: Names,
    outcomes: Vec<((usize, usize), Outcome)>,
    terminal: Vec<usize>,
    start: Vec<(usize, f64)>,
    normalize: bool,
}

impl Builder {
    /// Adds one outcome of taking `action` in `state`.
    pub fn add(
        &mut self,
        state: impl Into<Key>,
        action: impl Into<Key>,
        outcome: Outcome<impl Into<Key>>,
    ) -> &mut Self {
        let pair = (self.states.id(state), self.actions.id(action));
        let numbers = outcome.with_next(());
        self.outcomes.push((pair, numbers.with_next(self.states.id(outcome.next))));
        self
    }

    /// Declares that entering `state` ends the episode.
    pub fn terminal(&mut self, state: impl Into<Key>) -> &mut Self {
        self.terminal.push(self.states.id(state));
        self
    }

    /// Adds a state to the start distribution. The weights are scaled to sum to 1.
    pub fn start(&mut self, state: impl Into<Key>, weight: f64) -> &mut Self {
        self.start.push((self.states.id(state), weight));
        self
    }

    /// Sets whether a row with any positive sum is rescaled; see [`Rows::normalize`].
    pub fn normalize(&mut self, normalize: bool) -> &mut Self {
        self.normalize = normalize;
        self
    }

    /// Checks the outcomes and makes the model.
    pub fn build(mut self) -> Result<Mdp, Error> {
        let (state_labels, states) = self.states.finish();
        let (action_labels, actions) = self.actions.finish();
        let [mut acts, mut entered, mut declared] = [(); 3].map(|()| vec![false; states.len()]);
        for (pair, outcome) in &mut self.outcomes {
            (*pair, outcome.next) = ((states[pair.0], actions[pair.1]), states[outcome.next]);
            acts[pair.0] = true;
            entered[outcome.next] |= !outcome.terminated && outcome.probability != 0.0;
        }
        self.start.iter().for_each(|&(id, _)| entered[states[id]] = true);
        self.terminal.iter().for_each(|&id| declared[states[id]] = true);

        let place = |state| Place { state: state_labels.get(state).to_string(), action: None };
        let faults = (0..states.len()).filter_map(|state| match (acts[state], declared[state]) {
            (true, true) => Some(Fault::TerminalActs(place(state))),
            (false, false) if entered[state] => Some(Fault::NoActions(place(state))),
            _ => None,
        });
        let mut faults: Vec<_> = faults.take(Fault::SHOWN).collect();

        let mut rows = Rows::new(state_labels, action_labels);
        rows.normalize(self.normalize);
        self.outcomes.sort_by_key(|&(pair, _)| pair);
        for row in self.outcomes.chunk_by(|a, b| a.0 == b.0) {
            let (state, action) = row[0].0;
            rows.push(state, action, row.iter().map(|&(_, outcome)| outcome));
        }
        match rows.build() {
            Err(Error::Faults(more)) => faults.extend(more),
            built if faults.is_empty() && self.start.is_empty() => return built,
            built if faults.is_empty() => {
                return built?.with_start(self.start.iter().map(|&(id, p)| (states[id], p)));
            }
            _ => {}
        }
        faults.truncate(Fault::SHOWN);
        Err(Error::Faults(faults))
    }
}
