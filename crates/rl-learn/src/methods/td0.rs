//! TD(0): one-step temporal-difference prediction (Sutton and Barto, §6.1).

use crate::{Behaviour, Bootstrap, Kernel, Method, Prediction, Predictor, StateValues, Transition};
use rl_core::{Error, Generator};

/// TD(0): δ = r + γV(s′) − V(s), then V(s) ← V(s) + αδ, following a fixed policy π.
///
/// V converges to v_π in every state that is visited for ever, if the step sizes meet the
/// Robbins–Monro conditions. With a constant α it hovers around v_π.
#[derive(Clone, Debug)]
pub struct Td {
    pub(crate) gamma: f64,
}

impl<V: StateValues, B: Behaviour<V>> Method<V, B> for Td {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        let delta = step.reward + self.gamma * step.ahead(v.value(step.next)) - v.get(step.pair);
        v.update(step.pair, delta);
    }

    fn kernel(&self, v: &V, pi: &B) -> Option<Kernel> {
        Kernel::prediction(self.clone(), v.tabular()?, pi.fixed()?)
    }
}

impl<V: StateValues, B: Behaviour<V>> Bootstrap<V, B> for Td {
    fn gamma(&self) -> f64 {
        self.gamma
    }

    #[inline(always)]
    fn ahead(&mut self, v: &V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) -> f64 {
        step.ahead(v.value(step.next))
    }
}

impl Td {
    /// A learner that has seen nothing yet.
    pub fn new(settings: &Prediction) -> Result<Predictor<Self>, Error> {
        settings.learner(Self { gamma: settings.gamma.get() })
    }
}
