//! A model in which each of some sets of states has become one state.

use super::derive::Derivation;
use super::{Bounded, Model};
use crate::Error;
use crate::graph::{Graph, NONE};

pub(crate) struct Quotient {
    pub(crate) model: Model<'static>,
    /// The pair that each pair was made from, or [`NONE`] for stopping.
    pub(crate) origin: Vec<u32>,
}

impl Quotient {
    /// Makes a state of each list in `members`; `index` gives the new state of an old one.
    ///
    /// It offers those pairs of its members for which `reward` gives one and, last, an action
    /// that ends the episode if `stop` gives a reward for that. `None` if no pair is left at all.
    pub(crate) fn new(
        source: &Model<'_>,
        members: &Graph,
        index: impl Fn(usize) -> u32,
        reward: impl Fn(usize) -> Option<Bounded>,
        stop: impl Fn(&[u32]) -> Option<f64>,
    ) -> Result<Option<Self>, Error> {
        let (mdp, mut origin) = (&source.mdp, Vec::new());
        let mut derivation = Derivation::new(source, members.nodes(), mdp.pairs() + 1);
        for (state, members) in members.lists().enumerate() {
            let first = origin.len();
            for pair in members.iter().flat_map(|&member| mdp.space().range(member as usize)) {
                let Some(reward) = reward(pair) else { continue };
                let moves = mdp.row(pair).iter().map(|(next, p)| (index(next) as usize, p));
                derivation.push(
                    (state, origin.len() - first),
                    reward,
                    moves,
                    mdp.termination(pair),
                );
                derivation.rounded(mdp.outcomes(pair).len() - mdp.row(pair).next.len());
                origin.push(pair as u32);
            }
            if let Some(reward) = stop(members) {
                let place = (state, origin.len() - first);
                derivation.push(place, Bounded::exact(reward), std::iter::empty(), 1.0);
                origin.push(NONE);
            }
        }
        if origin.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { model: derivation.finish()?, origin }))
    }
}
