//! Building a model from outcomes in any order, by name or by index.

use crate::mdp::Table;
use crate::space::check_size;
use crate::{Error, Fault, Key, Mdp, Names, Outcome, Rows};

/// Builds an [`Mdp`] from outcomes in any order, in linear time and memory.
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
    /// The pair of the last outcome, which the next one usually shares.
    open: Option<(Key, Key)>,
    /// The state and action of each run of outcomes that share them; the runs are the table's rows.
    runs: Vec<(u32, u32)>,
    table: Table,
    /// One flag for each entry up to the last that is terminated.
    terminated: Vec<bool>,
    terminal: Vec<usize>,
    start: Vec<(usize, f64)>,
    normalize: bool,
}

impl Builder {
    /// Adds one outcome of taking `action` in `state`.
    #[inline]
    pub fn add(
        &mut self,
        state: impl Into<Key>,
        action: impl Into<Key>,
        outcome: Outcome<impl Into<Key>>,
    ) -> &mut Self {
        let pair = (state.into(), action.into());
        if self.open.as_ref() != Some(&pair) {
            let ids = (self.states.id(pair.0.clone()), self.actions.id(pair.1.clone()));
            self.runs.push((ids.0 as u32, ids.1 as u32));
            self.table.offsets.push(self.table.next.len() as u32);
            self.open = Some(pair);
        }
        let numbers = outcome.with_next(());
        let outcome = numbers.with_next(self.states.id(outcome.next));
        if outcome.probability != 0.0 {
            self.table.outcome_reward.push(outcome.reward);
            self.table.push_entry(outcome, &mut self.terminated);
        }
        self
    }

    /// Whether a state has been named so far.
    pub fn has_state(&self, state: impl Into<Key>) -> bool {
        self.states.contains(&state.into())
    }

    /// Declares that entering `state` ends the episode; see [`Rows::terminal`].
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
    pub fn build(self) -> Result<Mdp, Error> {
        let Self { mut runs, mut table, mut terminated, mut terminal, mut start, .. } = self;
        check_size("transitions", table.next.len().max(runs.len()))?;
        let (state_labels, states) = self.states.finish();
        let (action_labels, actions) = self.actions.finish();
        runs.iter_mut().for_each(|(s, a)| (*s, *a) = (states[*s as usize], actions[*a as usize]));
        table.next.iter_mut().for_each(|next| *next = states[*next as usize]);
        let declared = terminal.iter_mut().chain(start.iter_mut().map(|(state, _)| state));
        declared.for_each(|state| *state = states[*state] as usize);
        drop(states);

        table.offsets.push(table.next.len() as u32);
        let mut state_offsets = vec![0; state_labels.len() + 1];
        runs.iter().for_each(|&(state, _)| state_offsets[state as usize + 1] += 1);
        (1..state_offsets.len()).for_each(|state| state_offsets[state] += state_offsets[state - 1]);
        let actions = if runs.is_sorted_by(|a, b| a < b) {
            let mut actions: Vec<_> = runs.into_iter().map(|(_, action)| action).collect();
            actions.shrink_to_fit();
            actions
        } else {
            sort_runs(runs, &mut state_offsets, &mut table, &mut terminated)
        };
        table.share_rewards();

        let labelled = Rows::new(state_labels, action_labels);
        let mut rows = labelled.filled(state_offsets, actions, table, terminated);
        rows.normalize(self.normalize).terminal(terminal.iter().copied());
        let mdp = rows.build()?;
        if start.is_empty() {
            return Ok(mdp);
        }
        terminal.sort_unstable();
        let unknown = |s: &usize| mdp.space().is_terminal(*s) && terminal.binary_search(s).is_err();
        match start.iter().map(|&(state, _)| state).find(unknown) {
            Some(state) => Err(Fault::NoActions(mdp.state_place(state)).into()),
            None => mdp.with_start(start),
        }
    }
}

/// Puts the runs in order of state and action, joins those of the same pair and returns each
/// pair's action. `state_offsets` counts runs before, and pairs after.
fn sort_runs(
    runs: Vec<(u32, u32)>,
    state_offsets: &mut [u32],
    table: &mut Table,
    terminated: &mut Vec<bool>,
) -> Vec<u32> {
    // A counting sort by state, after which `state_offsets[s]` is where the runs of `s` end.
    let mut order = vec![(0, 0); runs.len()];
    for ((state, action), run) in runs.into_iter().zip(0u32..) {
        order[state_offsets[state as usize] as usize] = (action, run);
        state_offsets[state as usize] += 1;
    }
    let (mut actions, mut offsets) = (Vec::new(), vec![0]);
    let (mut sources, mut first) = (Vec::with_capacity(table.next.len()), 0);
    for offset in state_offsets {
        let end = std::mem::replace(offset, actions.len() as u32) as usize;
        order[first..end].sort_unstable();
        for pair in order[first..end].chunk_by(|a, b| a.0 == b.0) {
            let entries = pair.iter().flat_map(|&(_, run)| table.range(run as usize));
            sources.extend(entries.map(|entry| entry as u32));
            actions.push(pair[0].0);
            offsets.push(sources.len() as u32);
        }
        first = end;
    }
    drop(order);
    table.offsets = offsets;
    table.gather(&sources, terminated);
    actions
}
