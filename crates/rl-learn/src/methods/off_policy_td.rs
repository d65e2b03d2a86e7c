//! Off-policy TD(0) (Sutton and Barto, §7.3 and §11.1).

use crate::parts::ratios::ratios;
use crate::{Method, Prediction, Predictor, StateValues, Transition};
use rl_core::{Error, Generator, Policy};
use std::sync::Arc;

/// Off-policy TD(0): δ = r + γV(s′) − V(s), then w ← w + αρδ∇V(s). It follows a behaviour policy b,
/// and ρ = π(a | s) / b(a | s).
///
/// In a table V converges to v_π, as under [`Td`](crate::Td). With features it can diverge for every
/// step size, as on Baird's counterexample; [`Tdc`](crate::Tdc) does not.
#[derive(Clone, Debug)]
pub struct OffPolicyTd {
    gamma: f64,
    ratios: Arc<[f64]>,
}

impl<V: StateValues, B> Method<V, B> for OffPolicyTd {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        let delta = step.reward + self.gamma * step.ahead(v.value(step.next)) - v.get(step.pair);
        v.update_off_policy(step.pair, self.ratios[step.pair.index], delta);
    }
}

impl OffPolicyTd {
    /// A learner of the values of `settings.policy`. The `behaviour` must be able to take every action
    /// that it does.
    pub fn new(settings: &Prediction, behaviour: &Policy) -> Result<Predictor<Self>, Error> {
        let ratios = ratios(&settings.policy, behaviour)?;
        settings.following(behaviour).learner(Self { gamma: settings.gamma.get(), ratios })
    }
}
