//! One-step emphatic TD (Sutton and Barto, §11.8).

use crate::parts::ratios::ratios;
use crate::{Method, Prediction, Predictor, StateValues, Transition};
use rl_core::{Error, Generator, Policy};
use std::sync::Arc;

/// Emphatic TD(0): δ = r + γV(s′) − V(s), then w ← w + αMρδ∇V(s) and M ← 1 + γρM. It follows a
/// behaviour policy b, ρ = π(a | s) / b(a | s), and each episode begins with the emphasis M = 1.
///
/// The emphasis weights states as π would visit them, which makes the expected update stable with any
/// linear features. Its variance can be infinite, and is on Baird's counterexample.
#[derive(Clone, Debug)]
pub struct EmphaticTd {
    gamma: f64,
    ratios: Arc<[f64]>,
    emphasis: f64,
}

impl<V: StateValues, B> Method<V, B> for EmphaticTd {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        let delta = step.reward + self.gamma * step.ahead(v.value(step.next)) - v.get(step.pair);
        let weight = self.emphasis * self.ratios[step.pair.index];
        v.update(step.pair, weight * delta);
        self.emphasis = if step.ends() { 1.0 } else { 1.0 + self.gamma * weight };
    }

    fn start(&mut self, _: &V) {
        self.emphasis = 1.0;
    }
}

impl EmphaticTd {
    /// A learner of the values of `settings.policy`. The `behaviour` must be able to take every action
    /// that it does.
    pub fn new(settings: &Prediction, behaviour: &Policy) -> Result<Predictor<Self>, Error> {
        let (gamma, ratios) = (settings.gamma.get(), ratios(&settings.policy, behaviour)?);
        settings.following(behaviour).learner(Self { gamma, ratios, emphasis: 1.0 })
    }
}
