//! Compressed sparse rows in an `.npz`: row `s * n_actions + a` holds the successors of a pair,
//! unless `row_of` gives each pair its row.

use super::arrays::Context;
use super::npz::Archive;
use crate::Error;
use rl_core::{Arrays, Labels, Rows};
use std::path::Path;

/// With fewer transitions, a second thread costs more than it saves.
const PARALLEL: usize = 1 << 19;

/// The numbers of states and of actions.
pub(super) fn sizes(archive: &mut Archive) -> Result<(usize, usize), Error> {
    let mut count = |name| Ok::<_, Error>(archive.array(name)?.sized(1)?.indices()?[0] as usize);
    Ok((count("n_states")?, count("n_actions")?))
}

/// Reads the arrays straight into those of the model.
pub(super) fn read(
    archive: &mut Archive,
    path: &Path,
    (states, actions): (usize, usize),
    context: &Context,
) -> Result<Rows, Error> {
    let (pairs, shared) = (states * actions, archive.has("row_of"));
    let transitions = archive.array("indices")?.len();
    // All sizes are checked against each other before any memory is taken.
    archive.array("probs")?.sized(transitions)?;
    if shared {
        archive.array("row_of")?.sized(pairs)?
    } else {
        archive.array("indptr")?.sized(pairs + 1)?
    };
    if let Some(name) = &context.rewards {
        let shape = archive.array(name)?.sized(pairs)?.shape;
        if shape.len() == 2 && shape != [states, actions] && !shape.contains(&1) {
            return Err(Error::input(format!(
                "`{name}` has the shape {shape:?}, but should have [{states}, {actions}]"
            )));
        }
    }

    let mut others = || {
        let row_offsets = offsets(archive, transitions)?;
        let row_of = if shared { archive.array("row_of")?.indices()? } else { Vec::new() };
        if let Some(row) = row_of.iter().find(|&&row| row as usize + 1 >= row_offsets.len()) {
            return Err(Error::input(format!(
                "`row_of` holds {row}, but `indptr` has no such row"
            )));
        }
        let reward = match &context.rewards {
            Some(name) => archive.array(name)?.numbers()?,
            None => vec![0.0; pairs],
        };
        let next = archive.array("indices")?.indices()?;
        Ok(Arrays { row_offsets, row_of, reward, next, ..Arrays::default() })
    };
    let probs = || {
        let probability =
            Archive::open(path, "P")?.array("probs")?.sized(transitions)?.numbers()?;
        Ok::<_, Error>((probability.contains(&0.0), probability))
    };
    let (others, probs) =
        if transitions < PARALLEL { (others(), probs()) } else { rayon::join(others, probs) };
    let (arrays, (zeros, probability)) = (others?, probs?);
    let mut arrays = Arrays { probability, ..arrays };
    let complete = !shared
        && !zeros
        && arrays.row_offsets.is_sorted_by(|a, b| a < b)
        && arrays.reward.iter().all(|&reward| context.offers(reward));
    if complete && !context.terminal.contains(&true) {
        arrays.pair_offsets = (0..=states).map(|state| (state * actions) as u32).collect();
        arrays.actions = (0..actions as u32).collect::<Vec<_>>().repeat(states);
    } else {
        keep_offered(&mut arrays, actions, context)?;
    }
    Ok(Rows::from_arrays(Labels::indices(states), Labels::indices(actions), arrays)?)
}

/// The array `indptr`, which divides so many entries into rows.
pub(super) fn offsets(archive: &mut Archive, entries: usize) -> Result<Vec<u32>, Error> {
    let offsets = archive.array("indptr")?.indices()?;
    let ends = offsets.first().zip(offsets.last()).map(|(&first, &last)| (first, last as usize));
    if ends != Some((0, entries)) || !offsets.is_sorted() {
        let fault = format!("`indptr` must rise from 0 to {entries}, the length of `indices`");
        return Err(Error::input(fault));
    }
    Ok(offsets)
}

/// Removes the pairs that are not available or that idle in a terminal state, and then the rows
/// that no pair is left to use.
fn keep_offered(arrays: &mut Arrays, count: usize, context: &Context) -> Result<(), Error> {
    let Arrays { pair_offsets, actions, reward, row_of, row_offsets, next, probability, .. } =
        arrays;
    let entries = |row: usize| row_offsets[row] as usize..row_offsets[row + 1] as usize;
    let mut used = vec![false; row_offsets.len() - 1];
    for pair in 0..reward.len() {
        let (state, action) = (pair / count, pair % count);
        pair_offsets.extend((action == 0).then_some(actions.len() as u32));
        let row = row_of.get(pair).map_or(pair, |&row| row as usize);
        let mut possible = entries(row).filter(|&entry| probability[entry] != 0.0).peekable();
        let stays = |entry: usize| next[entry] as usize == state;
        if possible.peek().is_none() || context.terminal[state] && possible.all(stays) {
            context.check_idle(state, reward[pair])?;
        } else if context.offers(reward[pair]) {
            (used[row], reward[actions.len()]) = (true, reward[pair]);
            row_of.get_mut(actions.len()).into_iter().for_each(|kept| *kept = row as u32);
            actions.push(action as u32);
        }
    }
    pair_offsets.push(actions.len() as u32);
    reward.truncate(actions.len());
    row_of.truncate(actions.len());

    let (mut kept, mut end) = (vec![0], 0);
    let mut renumbered = vec![0; if row_of.is_empty() { 0 } else { used.len() }];
    for row in (0..used.len()).filter(|&row| used[row]) {
        renumbered.get_mut(row).into_iter().for_each(|new| *new = kept.len() as u32 - 1);
        next.copy_within(entries(row), end);
        probability.copy_within(entries(row), end);
        end += entries(row).len();
        kept.push(end as u32);
    }
    row_of.iter_mut().for_each(|row| *row = renumbered[*row as usize]);
    next.truncate(end);
    probability.truncate(end);
    *row_offsets = kept;
    Ok(())
}
