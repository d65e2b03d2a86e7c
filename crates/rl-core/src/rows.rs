//! Building a model row by row, and checking it.

use crate::mdp::Table;
use crate::space::check_size;
use crate::{Error, Fault, Labels, Mdp, Outcome, Pair, Space};

/// A row this close to summing to 1 was meant to: it is rescaled.
pub(crate) const SUM_TOLERANCE: f64 = 1e-5;

/// Keeps sums of rewards and their squares far from overflow.
pub(crate) const MAX_REWARD: f64 = 1e100;

/// Builds an [`Mdp`] from rows given in order, with no memory beyond the model's own.
///
/// A state that gets no row is terminal.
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
        Ok(Self {
            state_offsets: space.offsets()[..space.states()].to_vec(),
            actions: (0..space.pairs()).map(|index| space.action(index) as u32).collect(),
            table: Table { offsets, next, probability, reward, ..Table::default() },
            ..Self::new(Labels::indices(space.states()), Labels::indices(space.actions()))
        })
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
        self.error = check_size("transitions", self.table.next.len()).err();
        self.table.offsets.push(self.table.next.len() as u32);
    }

    /// Appends to the open row. The optional columns appear when an outcome first needs them.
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
        if outcome.noise != 0.0 {
            table.noise.resize(entry, 0.0);
            table.noise.push(outcome.noise);
        }
        if outcome.terminated {
            self.terminated.resize(entry, false);
            self.terminated.push(true);
        }
        table.next.push(outcome.next.try_into().unwrap_or(u32::MAX));
        table.probability.push(outcome.probability);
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
        let space = mdp.space.clone();
        let faults = space.iter().filter_map(|pair| settle(&mut mdp, pair, self.normalize).err());
        let faults: Vec<_> = faults.take(Fault::SHOWN).collect();
        if !faults.is_empty() {
            return Err(Error::Faults(faults));
        }
        drop_impossible(&mut mdp.table, &self.terminated);
        put_terminated_last(&mut mdp, &self.terminated);
        mdp.increasing = (0..mdp.pairs()).all(|pair| mdp.row(pair).next.is_sorted_by(|a, b| a < b));
        Ok(mdp)
    }
}

/// Checks a row, rescales it to sum to 1 and takes its expected reward.
#[inline]
fn settle(mdp: &mut Mdp, pair: Pair, normalize: bool) -> Result<(), Fault> {
    let (table, range) = (&mdp.table, mdp.table.range(pair.index));
    let mut sum = 0.0;
    for entry in range.clone() {
        let Outcome { next, probability, reward, noise, .. } =
            table.outcome(pair.index, entry, false);
        if next >= mdp.states() {
            return Err(Fault::Successor(mdp.place(pair), next));
        } else if !(0.0..=f64::MAX).contains(&probability) {
            return Err(Fault::Probability(mdp.place(pair), probability));
        } else if !(-MAX_REWARD..=MAX_REWARD).contains(&reward) {
            return Err(Fault::Reward(mdp.place(pair), reward));
        } else if !(0.0..=MAX_REWARD).contains(&noise) {
            return Err(Fault::Noise(mdp.place(pair), noise));
        }
        sum += probability;
    }
    let miss = (sum - 1.0).abs();
    if !(miss <= SUM_TOLERANCE || normalize && sum > 0.0 && sum.is_finite()) {
        return Err(Fault::Sum(mdp.place(pair), sum));
    }
    let table = &mut mdp.table;
    // A miss within rounding is left alone, so that saving and loading changes no bit.
    if miss > range.len() as f64 * f64::EPSILON {
        table.probability[range.clone()].iter_mut().for_each(|p| *p /= sum);
    }
    if let Some(rewards) = table.outcome_reward.get(range.clone())
        && rewards.iter().any(|&reward| reward != rewards[0])
    {
        let terms = table.probability[range].iter().zip(rewards);
        table.reward[pair.index] = terms.map(|(p, reward)| p * reward).sum();
    }
    Ok(())
}

/// Removes entries of probability 0, which graph analysis would take for edges. Only
/// [`Rows::from_csr`] lets them in, and it has no optional columns to keep in step.
fn drop_impossible(table: &mut Table, terminated: &[bool]) {
    let plain = table.outcome_reward.is_empty() && table.noise.is_empty() && terminated.is_empty();
    if !plain || !table.probability.contains(&0.0) {
        return;
    }
    let (mut start, mut kept) = (0, 0);
    for end in &mut table.offsets[1..] {
        for entry in start..*end as usize {
            (table.next[kept], table.probability[kept]) =
                (table.next[entry], table.probability[entry]);
            kept += usize::from(table.probability[kept] != 0.0);
        }
        start = std::mem::replace(end, kept as u32) as usize;
    }
    table.next.truncate(kept);
    table.probability.truncate(kept);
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
