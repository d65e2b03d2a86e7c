//! Scoring greedy policies, each only once.

use rl_core::{Mdp, Policy, greedy_set};
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

/// What a policy can reach.
pub(crate) struct Reached {
    /// A flag for each state.
    pub(crate) states: Vec<bool>,
    /// The pairs that it may take there, grouped by state.
    pairs: Vec<u32>,
}

/// Searches from the `start` states. `choices` appends the pairs that may be taken in a state.
pub(crate) fn reach(
    mdp: &Mdp,
    start: impl IntoIterator<Item = usize>,
    choices: impl Fn(usize, &mut Vec<u32>),
) -> Reached {
    let mut reached = Reached { states: vec![false; mdp.states()], pairs: Vec::with_capacity(64) };
    let enter = |reached: &mut Reached, state: usize| {
        if !std::mem::replace(&mut reached.states[state], true) {
            choices(state, &mut reached.pairs);
        }
    };
    start.into_iter().for_each(|state| enter(&mut reached, state));
    let (csr, mut searched) = (mdp.csr(), 0);
    while let Some(&pair) = reached.pairs.get(searched) {
        csr.row(pair as usize).next.iter().for_each(|&next| enter(&mut reached, next as usize));
        searched += 1;
    }
    reached
}

/// The caller's measure of a policy, with its answers remembered across checkpoints and runs.
///
/// Only the part of a greedy policy that is reached from the start can matter, and it settles long
/// before the rest does. So most checkpoints find their answer here.
pub(super) struct PolicyGap<'a> {
    mdp: &'a Mdp,
    start: Vec<usize>,
    pub(super) measure: &'a (dyn Fn(&Policy) -> f64 + Send + Sync + 'a),
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    gaps: HashMap<Vec<u32>, f64>,
    /// The memory taken, in four-byte words.
    size: usize,
}

impl<'a> PolicyGap<'a> {
    const MEMORY: usize = 1 << 22;

    pub(super) fn new(mdp: &'a Mdp, measure: &'a (dyn Fn(&Policy) -> f64 + Send + Sync)) -> Self {
        let start = mdp.start_or_uniform().into_iter().map(|(state, _)| state).collect();
        Self { mdp, start, measure, known: Mutex::default() }
    }

    /// The gap of the greedy policy of a table of finite action values.
    pub(super) fn of(&self, q: &[f64]) -> f64 {
        let space = self.mdp.space();
        let reached = reach(self.mdp, self.start.iter().copied(), |state, pairs| {
            let row = space.range(state);
            pairs.extend(greedy_set(&q[row.clone()], 0.0).map(|slot| (row.start + slot) as u32));
        });
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&gap) = known().gaps.get(&reached.pairs) {
            return gap;
        }
        // All actions tie in the states that are not reached, so the answer depends on the key alone.
        let mut preferences = vec![0.0; q.len()];
        reached.pairs.iter().for_each(|&pair| preferences[pair as usize] = 1.0);
        let policy = crate::Table::Pairs(preferences).greedy(space);
        let gap = policy.map_or(f64::NAN, |policy| (self.measure)(&policy));

        let mut known = known();
        if known.size > Self::MEMORY {
            *known = Known::default();
        }
        known.size += reached.pairs.capacity() + 16;
        known.gaps.insert(reached.pairs, gap);
        gap
    }
}
