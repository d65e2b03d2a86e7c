//! Compressed sparse rows in an `.npz`: row `s * n_actions + a` holds the successors of a pair.

use super::arrays::{Endless, check_sizes};
use super::npz::{Archive, Writer};
use crate::Error;
use rl_core::{Rows, Space};
use std::io;
use std::path::Path;

/// With fewer transitions, a second thread costs more than it saves.
const PARALLEL: usize = 1 << 19;

/// Reads the arrays straight into those of the model. Returns its rows and its number of states.
pub(super) fn read(archive: &mut Archive, path: &Path) -> Result<(Rows, usize), Error> {
    let mut count = |name| Ok::<_, Error>(archive.array(name)?.sized(1)?.indices()?[0] as usize);
    let (states, actions) = (count("n_states")?, count("n_actions")?);
    let pairs = check_sizes(states, actions)?;
    let transitions = archive.array("indices")?.len();
    // All sizes are checked against each other before any memory is taken.
    for (name, count) in [("indptr", pairs + 1), ("probs", transitions), ("rewards", pairs)] {
        archive.array(name)?.sized(count)?;
    }
    let shape = archive.array("rewards")?.shape;
    if shape.len() == 2 && shape != [states, actions] && !shape.contains(&1) {
        return Err(Error::input(format!(
            "`rewards` has the shape {shape:?}, but should have [{states}, {actions}]"
        )));
    }

    let mut others = || {
        let offsets = archive.array("indptr")?.indices()?;
        if offsets[0] != 0 || !offsets.is_sorted() || offsets[pairs] as usize != transitions {
            return Err(Error::input(format!(
                "`indptr` must rise from 0 to {transitions}, the length of `indices`"
            )));
        }
        let next = archive.array("indices")?.indices()?;
        let reward = archive.array("rewards")?.numbers()?;
        let all_offered =
            offsets.is_sorted_by(|a, b| a < b) && !reward.contains(&f64::NEG_INFINITY);
        let space = all_offered.then(|| Space::uniform(states, actions)).transpose()?;
        Ok((Arrays { offsets, next, probability: Vec::new(), reward }, space))
    };
    let probs = || {
        let probability = Archive::open(path)?.array("probs")?.sized(transitions)?.numbers()?;
        Ok::<_, Error>((probability.contains(&0.0), probability))
    };
    let (others, probs) =
        if transitions < PARALLEL { (others(), probs()) } else { rayon::join(others, probs) };
    let ((arrays, space), (zeros, probability)) = (others?, probs?);
    let mut arrays = Arrays { probability, ..arrays };
    let space = space.filter(|_| !zeros).map_or_else(|| arrays.keep_offered(actions), Ok)?;
    let Arrays { offsets, next, probability, reward } = arrays;
    Ok((Rows::from_csr(&space, offsets, next, probability, reward)?, states))
}

struct Arrays {
    offsets: Vec<u32>,
    next: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
}

impl Arrays {
    /// Removes the rows of unavailable actions, and returns the space of the others.
    fn keep_offered(&mut self, actions: usize) -> Result<Space, rl_core::Error> {
        let Self { offsets, next, probability, reward } = self;
        let (mut offered, mut kept) = (vec![false; reward.len()], vec![0]);
        for pair in 0..reward.len() {
            let (from, slot) = (offsets[pair] as usize..offsets[pair + 1] as usize, kept.len() - 1);
            offered[pair] = reward[pair] != f64::NEG_INFINITY
                && probability[from.clone()].iter().any(|&p| p != 0.0);
            if offered[pair] {
                kept.push(kept[slot] + from.len() as u32);
                next.copy_within(from.clone(), kept[slot] as usize);
                probability.copy_within(from, kept[slot] as usize);
                reward[slot] = reward[pair];
            }
        }
        reward.truncate(kept.len() - 1);
        next.truncate(kept[reward.len()] as usize);
        probability.truncate(next.len());
        *offsets = kept;
        Space::from_sets(
            offered.chunks(actions).map(|set| (0..actions).filter(|&action| set[action])),
        )
    }
}

pub(super) fn write(model: &Endless, npz: &mut Writer) -> io::Result<()> {
    let (mut offsets, mut next) = (vec![0], Vec::new());
    let (mut probability, mut reward, mut row) = (Vec::new(), Vec::new(), Vec::new());
    for state in 0..model.states() {
        for action in 0..model.actions() {
            reward.push(model.row(state, action, &mut row));
            next.extend(row.iter().map(|&(next, _)| next as u32));
            probability.extend(row.iter().map(|&(_, p)| p));
            offsets.push(next.len() as u32);
        }
    }
    npz.indices("n_states", &[], &[model.states() as u32])?;
    npz.indices("n_actions", &[], &[model.actions() as u32])?;
    npz.indices("indptr", &[offsets.len()], &offsets)?;
    npz.indices("indices", &[next.len()], &next)?;
    npz.floats("probs", &[probability.len()], &probability)?;
    npz.floats("rewards", &[reward.len()], &reward)
}
