//! Building a model row by row, and checking it.

use crate::mdp::Table;
use crate::space::check_size;
use crate::{Error, Fault, Labels, Mdp, Outcome, Space};

/// A row this close to summing to 1 was meant to: it is rescaled.
pub const SUM_TOLERANCE: f64 = 1e-5;

/// Keeps sums of rewards and their squares far from overflow.
pub(crate) const MAX_REWARD: f64 = 1e100;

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
    /// One flag for each entry up to the last that is terminated.
    terminated: Vec<bool>,
    /// The states declared terminal, if they must be.
    terminal: Option<Vec<usize>>,
    normalize: bool,
    error: Option<Error>,
}

impl Rows {
    /// Starts a model with the given states and actions.
    pub fn new(states: Labels, actions: Labels) -> Self {
        Self {
            error: check_size("states", states.len())
                .and(check_size("actions", actions.len()))
                .err(),
            state_labels: states,
            action_labels: actions,
            state_offsets: Vec::new(),
            actions: Vec::new(),
            table: Table { offsets: vec![0], ..Table::default() },
            terminated: Vec::new(),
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
        Error::check_length("row offsets", space.pairs() + 1, offsets.len())?;
        Error::check_length("rewards", space.pairs(), reward.len())?;
        Error::check_length("probabilities", next.len(), probability.len())?;
        if offsets[0] != 0 || !offsets.is_sorted() || offsets[space.pairs()] as usize != next.len()
        {
            return Err(Error::Invalid(format!("row offsets must rise from 0 to {}", next.len())));
        }
        let actions = (0..space.pairs()).map(|index| space.action(index) as u32).collect();
        let table = Table { offsets, next, probability, reward, ..Table::default() };
        let rows = Self::new(Labels::indices(space.states()), Labels::indices(space.actions()));
        Ok(rows.filled(space.offsets().to_vec(), actions, table, Vec::new()))
    }

    pub(crate) fn filled(
        self,
        mut state_offsets: Vec<u32>,
        actions: Vec<u32>,
        table: Table,
        terminated: Vec<bool>,
    ) -> Self {
        // As after `push`, the offsets reach as far as the last state with a row.
        state_offsets.truncate(state_offsets.partition_point(|&o| (o as usize) < actions.len()));
        Self { state_offsets, actions, table, terminated, ..self }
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
        if self.error.is_some() || !known || last >= Some((state, action)) {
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
        table.push_entry(outcome, &mut self.terminated);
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
        let mut mdp = Mdp {
            space: Space::from_parts(self.state_offsets, self.actions)?,
            table: self.table,
            stops: Vec::new(),
            increasing: false,
            start: None,
            state_labels: self.state_labels,
            action_labels: self.action_labels,
        };
        let plain = is_plain(&mdp);
        if !plain {
            mdp.table.drop_impossible(&mut self.terminated);
        }
        let space = mdp.space.clone();
        let mut faults = match &self.terminal {
            Some(declared) => check_terminal(&mdp, declared, &self.terminated)?,
            None => Vec::new(),
        };

        for pair in 0..space.pairs() {
            let checked = if plain { Ok(()) } else { check_ranges(&mdp, pair) };
            if faults.len() == Fault::SHOWN {
                break;
            } else if let Err(fault) = checked {
                faults.push(fault);
            } else if let Err(sum) = settle(&mut mdp.table, pair, self.normalize) {
                faults.push(Fault::Sum(mdp.place(space.pair_at(pair)), sum));
            }
        }
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }
        put_terminated_last(&mut mdp, &self.terminated);
        let csr = mdp.csr();
        mdp.increasing = (0..mdp.pairs()).all(|pair| csr.row(pair).next.is_sorted_by(|a, b| a < b));
        let mut absorbing = self.terminal.unwrap_or_default();
        absorbing.retain(|&state| !space.is_terminal(state));
        if absorbing.is_empty() { Ok(mdp) } else { without_rows(mdp, absorbing) }
    }
}

/// The first few states whose rows, or lack of them, disagree with what is declared.
fn check_terminal(mdp: &Mdp, declared: &[usize], terminated: &[bool]) -> Result<Vec<Fault>, Error> {
    let Mdp { space, table, .. } = mdp;
    let mut missing: Vec<bool> = (0..space.states()).map(|s| space.is_terminal(s)).collect();
    let mut faults = Vec::new();
    for &state in declared {
        let unknown = || Error::Invalid(format!("there is no state {state} to make terminal"));
        *missing.get_mut(state).ok_or_else(unknown)? = false;
        if !mdp.is_absorbing(state) {
            faults.push(Fault::TerminalActs(mdp.state_place(state)));
        }
    }
    if missing.contains(&true) {
        for (entry, &next) in table.next.iter().enumerate() {
            if missing.get(next as usize) == Some(&true) && terminated.get(entry) != Some(&true) {
                missing[next as usize] = false;
                faults.push(Fault::NoActions(mdp.state_place(next as usize)));
                if faults.len() >= Fault::SHOWN {
                    break;
                }
            }
        }
    }
    faults.truncate(Fault::SHOWN);
    Ok(faults)
}

/// The same model with `states` made terminal.
fn without_rows(mut mdp: Mdp, mut states: Vec<usize>) -> Result<Mdp, Error> {
    states.sort_unstable();
    let take = |labels| std::mem::replace(labels, Labels::indices(0));
    let mut rows = Rows::new(take(&mut mdp.state_labels), take(&mut mdp.action_labels));
    for pair in mdp.space.iter().filter(|pair| states.binary_search(&pair.state).is_err()) {
        rows.push(pair.state, pair.action, mdp.outcomes(pair.index));
    }
    rows.build()
}

/// Whether all numbers are in range and no probability is 0. Columns are checked faster than rows.
fn is_plain(Mdp { table, space, .. }: &Mdp) -> bool {
    let within = |column: &[f64], low, high| {
        column.iter().fold(true, |all, &x| all & (x >= low) & (x <= high))
    };
    let states = space.states() as u32;
    table.next.iter().fold(true, |all, &next| all & (next < states))
        && within(&table.probability, 0f64.next_up(), f64::MAX)
        && within(&table.reward, -MAX_REWARD, MAX_REWARD)
        && within(&table.outcome_reward, -MAX_REWARD, MAX_REWARD)
        && within(&table.noise, 0.0, MAX_REWARD)
}

/// Finds the number in a row that is out of its range.
fn check_ranges(mdp: &Mdp, pair: usize) -> Result<(), Fault> {
    let place = || mdp.place(mdp.space.pair_at(pair));
    for Outcome { next, probability, reward, noise, .. } in mdp.outcomes(pair) {
        if next >= mdp.states() {
            return Err(Fault::Successor(place(), next));
        } else if !(0.0..=f64::MAX).contains(&probability) {
            return Err(Fault::Probability(place(), probability));
        } else if !(-MAX_REWARD..=MAX_REWARD).contains(&reward) {
            return Err(Fault::Reward(place(), reward));
        } else if !(0.0..=MAX_REWARD).contains(&noise) {
            return Err(Fault::Noise(place(), noise));
        }
    }
    Ok(())
}

/// Rescales a row to sum to 1 and takes its expected reward, or gives the sum that forbids it.
#[inline]
fn settle(table: &mut Table, pair: usize, normalize: bool) -> Result<(), f64> {
    let range = table.range(pair);
    let sum = table.probability[range.clone()].iter().fold(0.0, |sum, p| sum + p);
    let miss = (sum - 1.0).abs();
    if !(miss <= SUM_TOLERANCE || normalize && sum > 0.0 && sum.is_finite()) {
        return Err(sum);
    }
    // A miss within rounding is left alone, so that saving and loading changes no bit.
    if miss > range.len() as f64 * f64::EPSILON {
        table.probability[range.clone()].iter_mut().for_each(|p| *p /= sum);
    }
    if let Some(rewards) = table.outcome_reward.get(range.clone())
        && rewards.iter().any(|&reward| reward != rewards[0])
    {
        let terms = table.probability[range].iter().zip(rewards);
        table.reward[pair] = terms.map(|(p, reward)| p * reward).sum();
    }
    Ok(())
}

/// Moves the outcomes that end the episode to the end of their rows.
fn put_terminated_last(mdp: &mut Mdp, terminated: &[bool]) {
    let Mdp { space, table, .. } = mdp;
    let terminal: Vec<bool> = (0..space.states()).map(|state| space.is_terminal(state)).collect();
    if terminated.is_empty() && !terminal.contains(&true) {
        return;
    }
    let mut stops = Vec::with_capacity(space.pairs());
    for pair in 0..space.pairs() {
        let mut stop = table.offsets[pair] as usize;
        for entry in table.range(pair) {
            if terminated.get(entry) == Some(&true) || terminal[table.next[entry] as usize] {
                continue;
            }
            if stop != entry {
                table.next.swap(stop, entry);
                for column in [&mut table.probability, &mut table.outcome_reward, &mut table.noise]
                {
                    if !column.is_empty() {
                        column.swap(stop, entry);
                    }
                }
            }
            stop += 1;
        }
        stops.push(stop as u32);
    }
    if stops != table.offsets[1..] {
        mdp.stops = stops;
    }
}
