//! The off-line λ-return algorithm (Sutton and Barto, §12.1).

use crate::parts::episode::Episode;
use crate::{Method, Prediction, Predictor, StateValues, Visits};
use rl_core::{Error, Generator, Probability, Transition};

/// When an episode ends, each visit has the λ-return Gₜ = rₜ₊₁ + γ[(1 − λ)V(sₜ₊₁) + λGₜ₊₁], from V as
/// it stands. Then, in time order, δ = Gₜ − V(sₜ) and V(sₜ) ← V(sₜ) + αδ.
///
/// V converges to v_π. At λ = 1 this is every-visit [`MonteCarlo`](crate::MonteCarlo).
#[derive(Clone, Debug)]
pub struct LambdaReturn<S = usize> {
    gamma: f64,
    lambda: f64,
    episode: Episode<S>,
}

impl<V: StateValues, B> Method<V, B> for LambdaReturn<V::State> {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        self.episode.push(step);
        if !step.ends() {
            return;
        }
        let mut ahead = step.ahead(v.value(step.next));
        for visit in self.episode.steps.iter_mut().rev() {
            visit.value += self.gamma * ahead;
            ahead = (1.0 - self.lambda) * v.get(visit.pair(v.space())) + self.lambda * visit.value;
        }
        for visit in &self.episode.steps {
            let pair = visit.pair(v.space());
            let delta = visit.value - v.get(pair);
            v.update(pair, delta);
        }
        self.episode.clear();
    }

    fn start(&mut self, _: &V) {
        self.episode.clear();
    }

    fn needs_episodes(&self) -> bool {
        true
    }
}

impl LambdaReturn {
    /// A learner that has seen nothing yet.
    pub fn new(settings: &Prediction, lambda: Probability) -> Result<Predictor<Self>, Error> {
        let episode = Episode::of_states(Visits::Every, settings.policy.space());
        settings.learner(Self { gamma: settings.gamma.get(), lambda: lambda.get(), episode })
    }
}
