//! Building a model row by row.

use crate::space::check_size;
use crate::table::Table;
use crate::validate::{Draft, Sharing};
use crate::{Arrays, Error, Labels, Mdp, Outcome, Space};

/// Builds an [`Mdp`] from rows given in order, with no memory beyond the model's own.
///
/// A state that gets no row is terminal, unless [`terminal`](Self::terminal) demands a declaration.
///
/// ```
/// use rl_core::{Labels, Outcome, Rows};
///
/// let mut rows = Rows::new(Labels::indices(1000), Labels::names(["step"]));
/// for state in 0..999 {
///     rows.push(state, 0, [Outcome::to(state + 1).reward(-1.0)]);
/// }
/// assert!(rows.build()?.space().is_terminal(999));
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rows {
    state_labels: Labels,
    action_labels: Labels,
    state_offsets: Vec<u32>,
    actions: Vec<u32>,
    table: Table,
    sharing: Sharing,
    /// The states declared terminal, if they must be.
    terminal: Option<Vec<usize>>,
    normalize: bool,
    error: Option<Error>,
}

impl Rows {
    /// Starts a model with the given states and actions.
    pub fn new(states: Labels, actions: Labels) -> Self {
        let checked = states.check("states").and(actions.check("actions"));
        let rows = Self::with_distinct_labels(states, actions);
        Self { error: rows.error.or(checked.err()), ..rows }
    }

    pub(crate) fn with_distinct_labels(states: Labels, actions: Labels) -> Self {
        Self {
            error: check_size("states", states.len())
                .and(check_size("actions", actions.len()))
                .err(),
            state_labels: states,
            action_labels: actions,
            state_offsets: Vec::new(),
            actions: Vec::new(),
            table: Table { offsets: vec![0], ..Table::default() },
            sharing: Sharing::default(),
            terminal: None,
            normalize: false,
        }
    }

    /// Takes over finished arrays without copying them. Row `i` belongs to the pair with index
    /// `i`, holds the entries `offsets[i]..offsets[i + 1]` and pays `reward[i]`.
    pub fn from_csr(
        space: &Space,
        offsets: Vec<u32>,
        next: Vec<u32>,
        probability: Vec<f64>,
        reward: Vec<f64>,
    ) -> Result<Self, Error> {
        let arrays = Arrays {
            pair_offsets: space.offsets().to_vec(),
            actions: (0..space.pairs()).map(|index| space.action(index) as u32).collect(),
            reward,
            row_offsets: offsets,
            next,
            probability,
            ..Arrays::default()
        };
        Self::from_arrays(Labels::indices(space.states()), Labels::indices(space.actions()), arrays)
    }

    /// Takes over a complete model's arrays without copying them. No row can be added to shared
    /// ones.
    pub fn from_arrays(states: Labels, actions: Labels, arrays: Arrays) -> Result<Self, Error> {
        arrays.check(states.len(), actions.len())?;
        let Arrays {
            row_offsets: offsets,
            next,
            probability,
            outcome_reward,
            noise,
            terminated,
            ..
        } = arrays;
        let mut table =
            Table { offsets, next, probability, outcome_reward, noise, terminated, reward: vec![] };
        let mut rows = Self::new(states, actions);
        if !arrays.row_of.is_empty() {
            table.reward = vec![0.0; table.offsets.len() - 1];
            rows.sharing = Sharing { row_of: arrays.row_of, reward: arrays.reward };
        } else if table.outcome_reward.is_empty() {
            table.reward = arrays.reward;
        } else {
            for (pair, reward) in arrays.reward.into_iter().enumerate() {
                let entries = table.range(pair);
                table.outcome_reward[entries].iter_mut().for_each(|outcome| *outcome += reward);
            }
        }
        if !table.outcome_reward.is_empty() {
            table.drop_impossible();
            table.share_rewards();
        }
        Ok(rows.filled(arrays.pair_offsets, arrays.actions, table))
    }

    pub(crate) fn filled(
        self,
        mut state_offsets: Vec<u32>,
        actions: Vec<u32>,
        table: Table,
    ) -> Self {
        // As after `push`, the offsets reach as far as the last state with a row.
        state_offsets.truncate(state_offsets.partition_point(|&o| (o as usize) < actions.len()));
        Self { state_offsets, actions, table, ..self }
    }

    /// Declares the terminal states. Any other state without a row is then a fault, unless only
    /// terminated outcomes enter it. A declared state may have rows if they all stay there and pay
    /// nothing, as other tools write terminal states; those rows are dropped.
    pub fn terminal(&mut self, states: impl IntoIterator<Item = usize>) -> &mut Self {
        self.terminal.get_or_insert_default().extend(states);
        self
    }

    /// Sets whether a row with any positive sum is rescaled. Otherwise a row further than 1e-5
    /// from summing to 1 is refused.
    pub fn normalize(&mut self, normalize: bool) -> &mut Self {
        self.normalize = normalize;
        self
    }

    /// Adds the row of a pair. Pairs must come in order of state, then of action; what is wrong
    /// with a row is reported by [`build`](Self::build).
    pub fn push(&mut self, state: usize, action: usize, row: impl IntoIterator<Item = Outcome>) {
        let last = self.actions.last().map(|&last| (self.state_offsets.len() - 1, last as usize));
        let known = state < self.state_labels.len() && action < self.action_labels.len();
        let open = self.error.is_none() && self.sharing.row_of.is_empty();
        if !open || !known || last >= Some((state, action)) {
            let fault = if known { "is out of order" } else { "is out of range" };
            let message = format!("the row of state {state}, action {action} {fault}");
            self.error.get_or_insert(Error::Invalid(message));
            return;
        }
        self.state_offsets.resize(state + 1, self.actions.len() as u32);
        self.actions.push(action as u32);
        self.table.reward.push(0.0);
        for outcome in row.into_iter().filter(|outcome| outcome.probability != 0.0) {
            self.push_outcome(outcome);
        }
        if self.table.next.len() > Space::MAX {
            self.error = check_size("transitions", self.table.next.len()).err();
        }
        self.table.offsets.push(self.table.next.len() as u32);
    }

    /// Appends to the open row. The optional columns appear when an outcome first needs them.
    #[inline]
    fn push_outcome(&mut self, outcome: Outcome) {
        let table = &mut self.table;
        let (pair, entry) = (table.reward.len() - 1, table.next.len());
        if entry == table.offsets[pair] as usize {
            table.reward[pair] = outcome.reward;
        } else if table.outcome_reward.is_empty() && outcome.reward != table.reward[pair] {
            let ends = table.offsets[1..].iter().map(|&end| end as usize).chain([entry]);
            for (end, &reward) in ends.zip(&table.reward) {
                table.outcome_reward.resize(end, reward);
            }
        }
        if !table.outcome_reward.is_empty() {
            table.outcome_reward.push(outcome.reward);
        }
        table.push_entry(outcome);
    }

    /// Checks the rows and makes the model.
    pub fn build(mut self) -> Result<Mdp, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.state_offsets.resize(self.state_labels.len() + 1, self.actions.len() as u32);
        if !self.table.noise.is_empty() {
            self.table.noise.resize(self.table.next.len(), 0.0);
        }
        let draft = Draft {
            space: Space::from_parts(self.state_offsets, self.actions)?,
            state_labels: self.state_labels,
            action_labels: self.action_labels,
            table: self.table,
            sharing: self.sharing,
        };
        let mdp = draft.validate(self.terminal.as_deref(), self.normalize)?;
        let mut absorbing = self.terminal.unwrap_or_default();
        absorbing.retain(|&state| !mdp.space().is_terminal(state));
        if absorbing.is_empty() { Ok(mdp) } else { without_rows(&mdp, absorbing) }
    }
}

/// The same model with `states` made terminal.
fn without_rows(mdp: &Mdp, mut states: Vec<usize>) -> Result<Mdp, Error> {
    states.sort_unstable();
    let (state_labels, action_labels) = (mdp.state_labels().clone(), mdp.action_labels().clone());
    let mut rows = Rows::with_distinct_labels(state_labels, action_labels);
    for pair in mdp.space().iter().filter(|pair| states.binary_search(&pair.state).is_err()) {
        rows.push(pair.state, pair.action, mdp.outcomes(pair.index));
    }
    rows.build()
}
