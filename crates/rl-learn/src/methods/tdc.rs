//! TD(0) with gradient correction (Sutton and Barto, §11.7).

use crate::parts::ratios::ratios;
use crate::{Initial, Learner, LinearV, Method, Prediction, Predictor, Schedule, StateValues};
use rl_core::{Error, Features, Generator, Observation, Pair, Policy, PolicySampler, Transition};
use std::sync::Arc;

/// TDC: δ = r + γw·x′ − w·x, then w ← w + αρ(δx − γ(h·x)x′) and h ← h + βρ(δ − h·x)x. It follows a
/// behaviour policy b, and ρ = π(a | s) / b(a | s).
///
/// The second weights h estimate the expected δ of a state, and with them w descends the projected
/// Bellman error. It converges to the TD fixed point under any behaviour, if α and β meet the
/// Robbins–Monro conditions and α/β tends to 0 (Sutton and others, 2009).
#[derive(Clone, Debug)]
pub struct Tdc<V = LinearV> {
    gamma: f64,
    ratios: Arc<[f64]>,
    h: V,
}

impl<V: StateValues, B> Method<V, B> for Tdc<V> {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        let (alpha, beta) = (v.step_size(step.pair), self.h.step_size(step.pair));
        let rho = self.ratios[step.pair.index];
        if rho != 0.0 {
            let delta =
                step.reward + self.gamma * step.ahead(v.value(step.next)) - v.get(step.pair);
            self.h.observe(step.pair.state);
            let expected = self.h.get(step.pair);
            v.add(step.pair, alpha * rho * delta);
            if !step.terminated {
                v.add(Pair { state: step.next, ..step.pair }, -alpha * rho * self.gamma * expected);
            }
            self.h.add(step.pair, beta * (rho * (delta - expected)));
        }
        self.h.tick(step.ends());
    }
}

impl<F: Features<S> + Clone, S: Observation> Tdc<LinearV<F, S>> {
    /// A learner of the values of `settings.policy`, with `settings.initial` as w and with h = 0. The
    /// `behaviour` must be able to take every action that the policy does.
    pub fn new(
        settings: &Prediction,
        behaviour: &Policy,
        features: F,
        beta: Schedule,
    ) -> Result<Predictor<Self, LinearV<F, S>>, Error> {
        let (space, ratios) = (behaviour.space(), ratios(&settings.policy, behaviour)?);
        let h = LinearV::new(space, features.clone(), &Initial::default(), beta)?;
        Ok(Learner {
            method: Self { gamma: settings.gamma.get(), ratios, h },
            values: LinearV::new(space, features, &settings.initial, settings.alpha)?,
            policy: PolicySampler::new(behaviour),
        })
    }
}
