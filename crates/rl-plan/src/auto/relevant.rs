//! Leaving out the states that can reach no reward. Each is worth exactly 0 under every policy, so a
//! move into one may as well end the episode. The graph decides this, and it needs no witness.

use super::select;
use crate::certify::Certified;
use crate::error::Endless;
use crate::graph;
use crate::model::{Model, Submodel};
use crate::numbers::NONE;
use crate::tuning::RELEVANT;

/// What `prove` finds for a model: on a copy of the relevant states, if they are few.
pub(crate) fn solve(
    model: &Model,
    start: Option<&[f64]>,
    prove: impl FnOnce(&Model, Option<&[f64]>) -> Result<Certified, Endless>,
) -> Result<Certified, Endless> {
    let Some(states) = few_relevant(model) else { return prove(model, start) };
    tracing::debug!(states = states.len(), "few states can reach a reward: solving only those");
    let (mut part, mut place) = (Submodel::default(), vec![0u32; model.states()]);
    states.iter().zip(1..).for_each(|(&state, at)| place[state as usize] = at);
    let locate = move |state: usize| place[state].checked_sub(1).ok_or(0.0);
    part.fill(model, states.chunks(1), locate, |pair| Some(model.reward(pair)), |_| None);
    let gather = |start: &[f64]| states.iter().map(|&state| start[state as usize]).collect();
    let start: Option<Vec<_>> = start.map(gather);
    let found = prove(&part.model(), start.as_deref())
        .map_err(|endless| endless.renamed(|at| states[at] as usize))?;

    let mut policy = model.first_policy();
    for (&state, &pair) in states.iter().zip(&found.policy).filter(|(_, pair)| **pair != NONE) {
        policy[state as usize] = part.origin[pair as usize];
    }
    Ok(Certified {
        values: spread(&found.values, &states, 0.0, model.states()),
        errors: spread(&found.errors, &states, 0.0, model.states()),
        ties: spread(&found.ties, &part.origin, true, model.all_pairs().len()),
        bound: found.bound,
        policy,
    })
}

/// The states that can reach a reward, if there are some but few.
fn few_relevant(model: &Model) -> Option<Vec<u32>> {
    let rewards = model.rows.reward;
    let paying = || rewards.iter().filter(|&&reward| reward != 0.0).count();
    if select::is_small(model) || paying() as f64 > RELEVANT.0 * rewards.len() as f64 {
        return None;
    }
    let most = (RELEVANT.1 * model.states() as f64) as usize;
    graph::reaching_rewards(model, most).filter(|states| !states.is_empty())
}

/// A list with the `entries` in their `places`, and `rest` elsewhere. An empty one stays empty.
fn spread<T: Copy>(entries: &[T], places: &[u32], rest: T, length: usize) -> Vec<T> {
    let mut whole = vec![rest; if entries.is_empty() { 0 } else { length }];
    places.iter().zip(entries).for_each(|(&place, &entry)| whole[place as usize] = entry);
    whole
}
