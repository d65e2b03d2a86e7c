//! A decision process with the settings that travel with it.

use crate::Layout;
use rl_core::{Discount, Mdp, Objective};

/// A decision process, with what its source says about how to use and draw it.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The states, actions, outcomes and start distribution.
    pub mdp: Mdp,
    /// The discount, if the source has one.
    pub gamma: Option<Discount>,
    /// The number of steps after which an episode is truncated, if the source has one.
    pub max_episode_steps: Option<u64>,
    /// Where the states lie, if they are the cells of a grid.
    pub layout: Option<Layout>,
    /// Whether the numbers are rewards or costs, if the source says.
    pub objective: Option<Objective>,
    /// If it comes from a table or file: how that was read and what was ignored, a line for each.
    pub reading: Vec<String>,
}

impl From<Mdp> for Model {
    fn from(mdp: Mdp) -> Self {
        Self {
            mdp,
            gamma: None,
            max_episode_steps: None,
            layout: None,
            objective: None,
            reading: Vec::new(),
        }
    }
}
