//! The verifier for average reward.
//!
//! For any h, rewards and advantages have the same long-run average, since their sums differ only
//! by the first and the last h. Every episode ends, which earns 0 a step, or settles in an end
//! component, where it earns between the least and the largest advantage of the pairs that it
//! takes (Odoni, 1969). What remains is where it settles, and that is a total-reward problem in
//! which nothing else pays.

use super::total::{self, Claim};
use crate::graph::EndComponents;
use crate::model::Model;
use crate::numbers::Bounded;

/// Relative values h, as the sum of two parts. In a long queue they dwarf the gain, and the last
/// digit of one number would be too coarse to prove a bound.
#[derive(Clone, Debug, Default)]
pub(crate) struct RelativeValues {
    pub(crate) coarse: Vec<f64>,
    pub(crate) fine: Vec<f64>,
}

impl RelativeValues {
    /// r + Σ p(s′) h(s′) − h(s).
    #[inline]
    pub(crate) fn advantage(&self, model: &Model, state: usize, pair: usize) -> Bounded {
        let [coarse, fine] = model.drifts([&self.coarse, &self.fine], state, pair);
        model.reward(pair) + coarse + fine
    }
}

/// Checks a claim whose values are gains, given the maximal end components of the model and any
/// relative values on them. Gives the pairs that may keep the best gain, if the claim is proven.
pub(crate) fn check(
    model: &Model,
    claim: &Claim,
    ends: &EndComponents,
    relative: &RelativeValues,
) -> Option<Vec<bool>> {
    let nothing = vec![0.0; model.all_pairs().len()];
    let stay =
        |state, pair: usize| ends.inside[pair].then(|| relative.advantage(model, state, pair));
    let finite = claim.values.iter().all(|gain| gain.is_finite());
    total::check(&model.with_rewards(&nothing), claim, stay).filter(|_| finite)
}
