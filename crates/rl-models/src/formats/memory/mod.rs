//! Models from arrays in memory, as NumPy and SciPy hold them, by the rules of an `.npz` file.

mod array;
mod export;
mod policy;
mod rows;

pub use array::{Array, Matrix};
pub use export::SparseArrays;
pub use policy::{policy_from_actions, policy_from_array};

use super::ReadOptions;
use super::arrays::{Context, check_sizes, check_unpaid};
use super::dense::{axes, check_transposed, reward_strides};
use crate::{Error, Model, limits};
use array::Buffer;
use rl_core::{Arrays, Labels, Mdp, Rows};

/// Makes a model from `P[state, action, next]` or `P[action, state, next]`, whose first two axes may
/// also be merged into one. `R` has a reward for each state, for each `[state, action]`, or for
/// each entry of `P`.
///
/// An action is not available where it pays −∞ or its row is all zeros. Equal rows are stored once
/// if that makes planning faster.
///
/// ```
/// use rl_models::{Array, ReadOptions};
///
/// let p = Array::dense(&[1, 2, 2], &[0.5, 0.5, 0.0, 1.0])?;
/// let r = Array::dense(&[2], &[3.0, 0.0])?;
/// let model = rl_models::read_arrays(&p, &r, &ReadOptions::default())?;
/// assert_eq!((model.mdp.states(), model.mdp.transitions(), model.mdp.reward(0)), (2, 3, 3.0));
/// # Ok::<(), rl_models::Error>(())
/// ```
pub fn read_arrays(p: &Array, r: &Array, options: &ReadOptions) -> Result<Model, Error> {
    let axes = axes(&p.shape, options.layout)?;
    let actions = p.shape[..p.shape.len() - 1].iter().product::<usize>() / p.columns.max(1);
    let states = p.columns;
    check_sizes(states, actions)?;
    let context = Context::new(states, options)?;
    let at = |strides: (usize, usize), state: usize, action: usize| {
        state * strides.0 + action * strides.1
    };
    let row = |state, action| at(axes.row_strides(states, actions), state, action);
    let by_pair = match r.shape == p.shape {
        true => None,
        false => {
            let strides = reward_strides("R", &r.shape, &p.shape, axes, (states, actions))?;
            Some((r.values().ok_or(Error::input("`R` by state or pair must be dense"))?, strides))
        }
    };
    let select = |skipped: &[bool]| {
        let mut pairs = Pairs::with_capacity(states * actions, &context);
        for state in 0..states {
            for action in 0..actions {
                let reward = by_pair.map_or(0.0, |(r, strides)| r[at(strides, state, action)]);
                match skipped.get(row(state, action)) {
                    Some(true) => context.check_idle(state, reward)?,
                    _ => pairs.push(state, action, row(state, action), reward),
                }
            }
        }
        pairs.fill(p, by_pair.is_none().then_some(r))
    };
    let mut pairs = select(&[])?;
    // Which rows are empty is known only once they have been read, and usually none is.
    if pairs.unavailable().next().is_some() {
        let mut skipped = vec![false; states * actions];
        pairs.unavailable().for_each(|row| skipped[row] = true);
        pairs = select(&skipped)?;
    }
    let built = pairs.build(states, actions, options);
    if built.is_err() || options.normalize {
        let entries = (0..states * actions).flat_map(|pair| {
            let (state, action, mut buffer) = (pair / actions, pair % actions, Buffer::default());
            let (next, probability) = p.row(row(state, action), &mut buffer);
            let entry = |(&next, &p): (&u32, &f64)| (state, action, next as usize, p);
            next.iter().zip(probability).map(entry).collect::<Vec<_>>()
        });
        check_transposed(entries.filter(|entry| entry.2 < states), states, actions)?;
    }
    built
}

/// Makes a model from a list of state–action pairs in any order: pair `i` takes `actions[i]` in
/// `states[i]`, pays `r[i]` and goes on by row `i` of the matrix `p`. One that pays −∞ is left out.
pub fn read_pairs(
    states: &[i64],
    actions: &[i64],
    p: &Array,
    r: &[f64],
    options: &ReadOptions,
) -> Result<Model, Error> {
    let &[rows, count] = &p.shape[..] else {
        let shape = &p.shape;
        return Err(Error::input(format!("`P` has the shape {shape:?}, not [pairs, states]")));
    };
    check_sizes(count, 1)?;
    limits::check("state–action pairs", rows, limits::TRANSITIONS).map_err(Error::input)?;
    for (what, found) in
        [("states", states.len()), ("actions", actions.len()), ("rewards", r.len())]
    {
        if found != rows {
            return Err(Error::input(format!("`P` has {rows} rows, but there are {found} {what}")));
        }
    }
    let action_count = check_indices("action", actions, limits::STATES)?;
    check_indices("state", states, count)?;
    let pair = |row: &u32| (states[*row as usize], actions[*row as usize]);
    let mut order: Vec<u32> = (0..rows as u32).collect();
    if !order.is_sorted_by(|a, b| pair(a) < pair(b)) {
        order.sort_by_key(pair);
        if let Some(&[first, second]) = order.windows(2).find(|two| pair(&two[0]) == pair(&two[1]))
        {
            let (state, action) = pair(&first);
            return Err(Error::input(format!(
                "state `{state}`, action `{action}` is listed twice, at {first} and {second}"
            )));
        }
    }
    let context = Context::new(count, options)?;
    let mut pairs = Pairs::with_capacity(rows, &context);
    for row in order.into_iter().map(|row| row as usize) {
        pairs.push(states[row] as usize, actions[row] as usize, row, r[row]);
    }
    pairs.fill(p, None)?.build(count, action_count, options)
}

/// Checks that indices lie below `limit`, and returns one more than the largest.
fn check_indices(what: &str, indices: &[i64], limit: usize) -> Result<usize, Error> {
    let largest = indices.iter().fold(0, |most, &index| most.max(index as u64));
    if largest < limit as u64 {
        return Ok(largest as usize + 1);
    }
    let (wrong, last) = (largest as i64, limit - 1);
    Err(Error::input(format!("a pair has the {what} {wrong}, which is not from 0 to {last}")))
}

/// The same transitions with a reward for each state, or for each `[state, action]`. The entries
/// for actions that are not available are not used, but a terminal state must not pay.
pub fn with_rewards(mdp: &Mdp, r: &Array) -> Result<Mdp, Error> {
    let (states, actions) = (mdp.states(), mdp.action_labels().len());
    let (values, width, step) = match r.values() {
        Some(values) if r.shape == [states] => (values, 1, 0),
        Some(values) if r.shape == [states, actions] => (values, actions, 1),
        _ => {
            return Err(Error::input(format!(
                "`R` has the shape {:?}, but should have [{states}] or [{states}, {actions}]",
                r.shape
            )));
        }
    };
    for state in (0..states).filter(|&state| mdp.space().is_terminal(state)) {
        values[state * width..][..width]
            .iter()
            .try_for_each(|&r| check_unpaid(mdp.state_labels().get(state), r))?;
    }
    let rewards = mdp.space().iter().map(|pair| values[pair.state * width + pair.action * step]);
    Ok(mdp.with_rewards(rewards.collect())?)
}

/// The same for a list of pairs, as [`read_pairs`] takes it. It must include every available pair.
pub fn with_pair_rewards(
    mdp: &Mdp,
    states: &[i64],
    actions: &[i64],
    r: &[f64],
) -> Result<Mdp, Error> {
    rl_core::Error::check_length("rewards", states.len(), r.len())?;
    check_indices("state", states, mdp.states())?;
    let mut rewards = vec![f64::NAN; mdp.pairs()];
    let space = mdp.space();
    // In a sorted list, each pair is the one after the last.
    let mut guess = 0;
    for ((&state, &action), &reward) in states.iter().zip(actions).zip(r) {
        let (state, action) = (state as usize, action as usize);
        let hit = space.range(state).contains(&guess) && space.action(guess) == action;
        let index =
            if hit { Some(guess) } else { space.pair(state, action).map(|pair| pair.index) };
        if let Some(index) = index {
            (rewards[index], guess) = (reward, index + 1);
        } else if space.is_terminal(state) {
            check_unpaid(state, reward)?;
        }
    }
    Ok(mdp.with_rewards(rewards)?)
}

/// A model's pairs in order, each with its row of `P`.
struct Pairs<'a> {
    context: &'a Context,
    model: Arrays,
    rows: Vec<u32>,
}

impl<'a> Pairs<'a> {
    fn with_capacity(pairs: usize, context: &'a Context) -> Self {
        let (actions, reward) = (Vec::with_capacity(pairs), Vec::with_capacity(pairs));
        let model = Arrays { actions, reward, ..Arrays::default() };
        Self { context, model, rows: Vec::with_capacity(pairs) }
    }

    #[inline]
    fn push(&mut self, state: usize, action: usize, row: usize, reward: f64) {
        if self.context.offers(reward) {
            while self.model.pair_offsets.len() <= state {
                self.model.pair_offsets.push(self.rows.len() as u32);
            }
            self.model.actions.push(action as u32);
            self.model.reward.push(reward);
            self.rows.push(row as u32);
        }
    }

    /// Copies the rows, and their rewards out of an array like `p` if there is one.
    fn fill(mut self, p: &Array, r: Option<&Array>) -> Result<Self, Error> {
        let check = |count| limits::check("transitions", count, limits::TRANSITIONS);
        rows::copy(p, &self.rows, r.is_none(), &mut self.model);
        check(self.model.next.len()).map_err(Error::input)?;
        let Some(r) = r else { return Ok(self) };
        let Arrays { row_offsets, next, outcome_reward, .. } = &mut self.model;
        let mut paid = vec![0.0; r.shape[r.shape.len() - 1]];
        let mut buffer = Buffer::default();
        for (&row, ends) in self.rows.iter().zip(row_offsets.windows(2)) {
            let (columns, values) = r.row(row as usize, &mut buffer);
            for (&column, value) in columns.iter().zip(values) {
                let unknown = || Error::input(format!("`R` has no column {column}"));
                *paid.get_mut(column as usize).ok_or_else(unknown)? += value;
            }
            let successors = &next[ends[0] as usize..ends[1] as usize];
            outcome_reward.extend(successors.iter().map(|&s| paid.get(s as usize).unwrap_or(&0.0)));
            columns.iter().for_each(|&column| paid[column as usize] = 0.0);
        }
        Ok(self)
    }

    /// The rows of `P` that are all zeros, or have a possible outcome that pays −∞.
    fn unavailable(&self) -> impl Iterator<Item = usize> {
        let Arrays { row_of, row_offsets, probability, outcome_reward, .. } = &self.model;
        let unavailable = move |&(pair, _): &(usize, &u32)| {
            let row = row_of.get(pair).map_or(pair, |&row| row as usize);
            let entries = row_offsets[row] as usize..row_offsets[row + 1] as usize;
            let mut possible = entries.filter(|&entry| probability[entry] != 0.0);
            possible.clone().next().is_none()
                || !outcome_reward.is_empty()
                    && possible.any(|entry| !self.context.offers(outcome_reward[entry]))
        };
        self.rows.iter().enumerate().filter(unavailable).map(|(_, &row)| row as usize)
    }

    fn build(
        mut self,
        states: usize,
        actions: usize,
        options: &ReadOptions,
    ) -> Result<Model, Error> {
        self.model.pair_offsets.resize(states + 1, self.rows.len() as u32);
        drop(self.rows);
        let labels = (Labels::indices(states), Labels::indices(actions));
        let mut rows = Rows::from_arrays(labels.0, labels.1, self.model)?;
        rows.terminal((0..states).filter(|&state| self.context.terminal[state]));
        rows.normalize(options.normalize);
        options.settle(rows.build().map_err(|error| Error::from(error).explained())?.into())
    }
}
