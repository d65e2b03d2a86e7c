//! Importance-sampling ratios.

use rl_core::{Error, Pair, Policy};
use std::sync::Arc;

/// ρ = π(a | s) / b(a | s) for each pair. The behaviour b must take every action that π does.
pub(crate) fn ratios(target: &Policy, behaviour: &Policy) -> Result<Arc<[f64]>, Error> {
    if target.space() != behaviour.space() {
        return Err(Error::Invalid("the two policies have different states or actions".into()));
    }
    let ratio = |pair: Pair| match (target.probability(pair), behaviour.probability(pair)) {
        (0.0, _) => Ok(0.0),
        (_, 0.0) => Err(Error::Invalid(format!(
            "the behaviour policy never takes action number {} in state number {}, but the policy \
             to evaluate does",
            pair.action, pair.state
        ))),
        (target, behaviour) => Ok(target / behaviour),
    };
    target.space().iter().map(ratio).collect()
}
