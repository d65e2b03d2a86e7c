//! Policies from arrays in memory.

use super::Array;
use crate::Error;
use rl_core::{Fault, Mdp, Policy};

/// The policy that takes the action with index `actions[state]`. The entries of terminal states are
/// not read.
pub fn policy_from_actions(mdp: &Mdp, actions: &[i64]) -> Result<Policy, Error> {
    rl_core::Error::check_length("actions, one for each state", mdp.states(), actions.len())?;
    let negative = |&state: &usize| actions[state] < 0 && !mdp.space().is_terminal(state);
    if let Some(state) = (0..mdp.states()).find(negative) {
        let (place, action) = (mdp.state_place(state), actions[state]);
        return Err(Error::input(format!("{place}: there is no action with index {action}")));
    }
    Ok(Policy::deterministic(mdp.space(), |state| actions[state] as usize)?)
}

/// The policy with a probability for each `[state, action]`. The rows of terminal states are not
/// read.
pub fn policy_from_array(mdp: &Mdp, table: &Array) -> Result<Policy, Error> {
    let (space, shape) = (mdp.space(), [mdp.states(), mdp.action_labels().len()]);
    let Some(values) = table.values().filter(|_| table.shape == shape) else {
        return Err(Error::input(format!(
            "a policy is an array of {} action indices, or of probabilities with the shape \
             {shape:?}; this one has the shape {:?}",
            shape[0], table.shape
        )));
    };
    for (state, row) in values.chunks(shape[1]).enumerate() {
        let unavailable =
            |&action: &usize| row[action] != 0.0 && space.pair(state, action).is_none();
        if let Some(action) = (0..shape[1]).find(unavailable).filter(|_| !space.is_terminal(state))
        {
            let place = mdp.place(rl_core::Pair { state, action, index: 0 });
            return Err(rl_core::Error::from(Fault::Unavailable(place)).into());
        }
    }
    let probabilities = space.iter().map(|pair| values[pair.state * shape[1] + pair.action]);
    Ok(Policy::stochastic(space, probabilities.collect())?)
}
