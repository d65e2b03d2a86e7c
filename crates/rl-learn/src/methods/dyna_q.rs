//! Dyna-Q and Dyna-Q+: Q-learning that also replays a learned model (Sutton and Barto, §8.2, §8.3).

use crate::parts::learned_model::{LearnedModel, max_q};
use crate::parts::schedule::require;
use crate::{ActionValues, Behaviour, Control, Kernel, Learner, Method, QLearning, Transition};
use rl_core::{Error, Generator, Space};

/// Dyna-Q: each real step of Q-learning is followed by n more on steps that a learned model makes up,
/// for pairs drawn uniformly from those tried. Q converges to q\*.
///
/// The model repeats a pair's last outcome, which suits a deterministic world that may change. Once a
/// pair's outcome has changed twice it is taken to be random, and is drawn by the frequencies of all
/// its outcomes. The statistic `updates` counts real and planned updates together.
#[derive(Clone, Debug)]
pub struct Dyna {
    direct: QLearning,
    model: LearnedModel,
    n: usize,
    kappa: Option<f64>,
    steps: u64,
}

impl<Q: ActionValues<State = usize>, B: Behaviour<Q>> Method<Q, B> for Dyna {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition, rng: &mut Generator) {
        self.direct.learn(q, pi, step, rng);
        self.remember(step, q.space());
        let (pairs, gamma) = (&self.model.pairs[..], self.direct.gamma);
        for _ in 0..self.n {
            let known = &pairs[rng.below(pairs.len())];
            let (mut reward, next) = known.sample(rng);
            if let Some(kappa) = self.kappa {
                std::hint::cold_path();
                reward += kappa * ((self.steps - known.tried) as i64 as f64).sqrt();
            }
            let delta = reward + gamma * max_q(q, next) - q.get(known.pair);
            // In a deterministic model most δ soon are 0. Such a visit only counts.
            if delta == 0.0 {
                q.step_size(known.pair);
            } else {
                q.update(known.pair, delta);
            }
        }
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("updates", self.steps as f64 * (self.n + 1) as f64)]
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        // A kernel trusts every pair that it is given, so it takes no model that was learned elsewhere.
        self.model.pairs.is_empty().then(|| Kernel::control(self.clone(), q, pi))?
    }
}

impl Dyna {
    /// Dyna-Q with `n` planned updates a step. At n = 0 it is Q-learning.
    pub fn new(space: &Space, settings: &Control, n: usize) -> Result<Learner<Self>, Error> {
        let (learner, model) = (QLearning::new(space, settings)?, LearnedModel::new(space, n)?);
        Ok(learner.map_method(|direct| Self { direct, model, n, kappa: None, steps: 0 }))
    }

    /// Dyna-Q+: a planned reward gains κ√τ for a pair last tried τ steps ago, so that Q stays above
    /// q\* and the agent keeps checking for changes. It also plans with the untried actions of the
    /// states it has been in, as if they stayed put for nothing and were last tried at step 0.
    pub fn plus(
        space: &Space,
        settings: &Control,
        n: usize,
        kappa: f64,
    ) -> Result<Learner<Self>, Error> {
        require((0.0..=1e100).contains(&kappa), "kappa", "between 0 and 1e100", kappa)?;
        Ok(Self::new(space, settings, n)?.map_method(|dyna| Self { kappa: Some(kappa), ..dyna }))
    }

    #[inline(always)]
    fn remember(&mut self, step: &Transition, space: &Space) {
        self.steps += 1;
        if self.kappa.is_some() && !self.model.knows(step.pair) {
            for pair in space.available(step.pair.state) {
                self.model.place(pair);
            }
        }
        let place = self.model.place(step.pair);
        let known = &mut self.model.pairs[place];
        known.record(step);
        known.tried = self.steps;
    }
}
