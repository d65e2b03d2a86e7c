//! A model as arrays in memory.

use crate::formats::arrays::check_sizes;
use crate::formats::write_arrays::Endless;
use crate::{Error, limits};
use rl_core::{Mdp, Objective};

/// A model as compressed sparse rows, for tools that maximise and know nothing of termination. Row
/// `s * actions + a` belongs to a pair.
///
/// A terminal state stays where it is and pays nothing, and an action that is not available stays
/// and pays −∞. If episodes end in states from which they could go on, one state may be added.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseArrays {
    /// The number of states.
    pub states: usize,
    /// The number of actions.
    pub actions: usize,
    /// Where each row starts, followed by the number of entries.
    pub indptr: Vec<u32>,
    /// The successor of each entry.
    pub indices: Vec<u32>,
    /// Its probability.
    pub probs: Vec<f64>,
    /// The expected reward of each row, which is minus its cost.
    pub rewards: Vec<f64>,
}

impl SparseArrays {
    /// Writes out every row of a model, the shared ones too.
    pub fn new(mdp: &Mdp, objective: Objective) -> Result<Self, Error> {
        let model = Endless::new(mdp, objective);
        let (states, actions) = (model.states(), model.actions());
        let (mut indptr, mut indices) = (vec![0], Vec::new());
        let (mut probs, mut rewards, mut row) = (Vec::new(), Vec::new(), Vec::new());
        check_sizes(states, actions)?;
        for pair in 0..states * actions {
            rewards.push(model.row(pair / actions, pair % actions, &mut row));
            indices.extend(row.iter().map(|&(next, _)| next as u32));
            probs.extend(row.iter().map(|&(_, p)| p));
            limits::check("transitions", probs.len(), limits::TRANSITIONS).map_err(Error::input)?;
            indptr.push(probs.len() as u32);
        }
        Ok(Self { states, actions, indptr, indices, probs, rewards })
    }
}
