//! Building a model from outcomes in any order, by name or by index.

use crate::space::check_size;
use crate::table::Table;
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

    /// The state and action of each run of outcomes that share them; the runs are the table's rows.
    runs: Vec<(u32, u32)>,
    table: Table,
    terminal: Vec<usize>,
    start: Vec<(usize, f64)>,
    normalize: bool,
}

impl Builder {
    /// Adds one outcome of taking `action` in `state`.
    pub fn add<'a>(
        &mut self,
        state: impl Into<Key<'a>>,
        action: impl Into<Key<'a>>,
        outcome: Outcome<impl Into<Key<'a>>>,
    ) -> &mut Self {
        let pair = (self.states.id(&state.into()), self.actions.id(&action.into()));
        let numbers = outcome.with_next(());
        let next = self.states.id(&outcome.next.into());
        self.push(pair, numbers.with_next(next as usize));
        self
    }

    /// Adds outcomes, each with its state and action. Among very many states, this is faster than
    /// [`add`](Self::add).
    pub fn add_all(&mut self, outcomes: &[(Key, Key, Outcome<Key>)]) -> &mut Self {
        let states = self.states.ids(outcomes.iter().flat_map(|(state, _, o)| [state, &o.next]));
        for ((_, action, outcome), &[state, next]) in outcomes.iter().zip(states.as_chunks().0) {
            let action = self.actions.id(action);
            self.push((state, action), outcome.with_next(next as usize));
        }
        self
    }

    #[inline]
    fn push(&mut self, pair: (u32, u32), outcome: Outcome) {
        if self.runs.last() != Some(&pair) {
            self.runs.push(pair);
            self.table.offsets.push(self.table.next.len() as u32);
        }
        self.table.outcome_reward.push(outcome.reward);
        self.table.push_entry(outcome);
    }

    /// Names a state ahead of its outcomes, which fixes its place in the order.
    pub fn state<'a>(&mut self, state: impl Into<Key<'a>>) -> &mut Self {
        self.states.id(&state.into());
        self
    }

    /// Whether a state has been named so far.
    pub fn has_state<'a>(&self, state: impl Into<Key<'a>>) -> bool {
        self.states.contains(&state.into())
    }

    /// Declares that entering `state` ends the episode; see [`Rows::terminal`].
    pub fn terminal<'a>(&mut self, state: impl Into<Key<'a>>) -> &mut Self {
        self.terminal.push(self.states.id(&state.into()) as usize);
        self
    }

    /// Adds a state to the start distribution. The weights are scaled to sum to 1.
    pub fn start<'a>(&mut self, state: impl Into<Key<'a>>, weight: f64) -> &mut Self {
        self.start.push((self.states.id(&state.into()) as usize, weight));
        self
    }

    /// Sets whether a row with any positive sum is rescaled; see [`Rows::normalize`].
    pub fn normalize(&mut self, normalize: bool) -> &mut Self {
        self.normalize = normalize;
        self
    }

    /// Checks the outcomes and makes the model.
    pub fn build(self) -> Result<Mdp, Error> {
        let Self { mut runs, mut table, mut terminal, mut start, .. } = self;
        check_size("transitions", table.next.len())?;
        let (state_labels, states) = self.states.finish();
        let (action_labels, actions) = self.actions.finish();
        runs.iter_mut().for_each(|(s, a)| (*s, *a) = (states[*s as usize], actions[*a as usize]));
        table.next.iter_mut().for_each(|next| *next = states[*next as usize]);
        let declared = terminal.iter_mut().chain(start.iter_mut().map(|(state, _)| state));
        declared.for_each(|state| *state = states[*state] as usize);
        drop(states);

        table.offsets.push(table.next.len() as u32);
        let (state_offsets, actions) = if runs.is_sorted_by(|a, b| a < b) {
            let offsets = offsets(state_labels.len(), runs.iter().map(|&(state, _)| (state, 1)));
            let mut actions: Vec<_> = runs.into_iter().map(|(_, action)| action).collect();
            actions.shrink_to_fit();
            (offsets, actions)
        } else {
            sort(state_labels.len(), runs, &mut table)
        };
        table.drop_impossible();
        table.share_rewards();

        let labelled = Rows::with_distinct_labels(state_labels, action_labels);
        let mut rows = labelled.filled(state_offsets, actions, table);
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

/// Where each state's share starts, given amounts for states in any order.
fn offsets(states: usize, amounts: impl Iterator<Item = (u32, usize)>) -> Vec<u32> {
    let mut offsets = vec![0; states + 1];
    amounts.for_each(|(state, amount)| offsets[state as usize + 1] += amount as u32);
    (1..=states).for_each(|state| offsets[state] += offsets[state - 1]);
    offsets
}

/// Gives the table one row for each pair, in order of state and action. Returns where each state's
/// pairs start, and each pair's action.
fn sort(states: usize, runs: Vec<(u32, u32)>, table: &mut Table) -> (Vec<u32>, Vec<u32>) {
    // A counting sort by state, after which `cursors[s]` is where the entries of `s` end.
    let mut cursors = offsets(
        states,
        runs.iter().enumerate().map(|(run, pair)| (pair.0, table.range(run).len())),
    );
    let mut order = vec![0; table.next.len()];
    for (run, (state, action)) in runs.into_iter().enumerate() {
        for entry in table.range(run) {
            order[cursors[state as usize] as usize] = u64::from(action) << 32 | entry as u64;
            cursors[state as usize] += 1;
        }
    }
    let (mut actions, mut first) = (Vec::new(), 0);
    table.offsets = vec![0];
    for cursor in &mut cursors {
        let entries = &mut order[first..std::mem::replace(cursor, actions.len() as u32) as usize];
        entries.sort_unstable();
        for row in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
            first += row.len();
            actions.push((row[0] >> 32) as u32);
            table.offsets.push(first as u32);
        }
    }
    let sources: Vec<u32> = order.iter().map(|&packed| packed as u32).collect();
    drop(order);
    table.gather(&sources);
    (cursors, actions)
}
