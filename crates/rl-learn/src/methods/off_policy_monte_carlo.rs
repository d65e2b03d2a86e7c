//! Monte Carlo prediction of one policy from the episodes of another (Sutton and Barto, §5.5).

use crate::parts::episode::Episode;
use crate::parts::ratios::ratios;
use crate::{Method, Prediction, Predictor, StateValues, Transition, Visits};
use rl_core::{Error, Generator, Policy};
use std::sync::Arc;

/// Off-policy Monte Carlo: follows a behaviour policy b, and converges to v_π.
///
/// A return counts with the ratio ρ = Π π(a | s) / b(a | s) over the rest of its episode. With
/// [`Schedule::AVERAGE`](crate::Schedule::AVERAGE) the estimate is as [`Sampling`] gives it; any other
/// step size makes both sums forget. An episode that is cut short bootstraps from where it stopped.
#[derive(Clone, Debug)]
pub struct OffPolicyMonteCarlo {
    gamma: f64,
    /// π / b for each pair.
    ratios: Arc<[f64]>,
    /// The mean ρ of each state; `None` for ordinary sampling.
    weights: Option<Vec<f64>>,
    episode: Episode<usize>,
}

impl<V: StateValues<State = usize>, B> Method<V, B> for OffPolicyMonteCarlo {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition, _: &mut Generator) {
        self.episode.push(step);
        if !step.ends() {
            return;
        }
        let (mut g, mut rho) = (step.ahead(v.value(step.next)), 1.0);
        for visit in self.episode.steps.iter().rev() {
            let pair = visit.pair(v.space());
            (g, rho) = (visit.value + self.gamma * g, rho * self.ratios[pair.index]);
            match &mut self.weights {
                _ if !visit.counts => {}
                None => v.update(pair, rho * g - v.get(pair)),
                Some(weights) => {
                    let (alpha, weight) = (v.step_size(pair), &mut weights[pair.state]);
                    *weight += alpha * (rho - *weight);
                    if alpha * rho > 0.0 {
                        let delta = g - v.get(pair);
                        v.add(pair, (alpha * rho / *weight).min(1.0) * delta);
                    }
                }
            }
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

/// How returns G are averaged with their importance ratios ρ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// V = ΣρG / n. Unbiased for first visits, but its variance can be infinite.
    Ordinary,
    /// V = ΣρG / Σρ. Biased at first, and far less variable.
    #[default]
    Weighted,
}

impl OffPolicyMonteCarlo {
    /// A learner of the values of `settings.policy`. The `behaviour` must be able to take every action
    /// that it does.
    pub fn new(
        settings: &Prediction,
        behaviour: &Policy,
        sampling: Sampling,
        visits: Visits,
    ) -> Result<Predictor<Self>, Error> {
        let space = behaviour.space();
        let method = Self {
            gamma: settings.gamma.get(),
            ratios: ratios(&settings.policy, behaviour)?,
            weights: (sampling == Sampling::Weighted).then(|| vec![0.0; space.states()]),
            episode: Episode::of_states(visits, space),
        };
        settings.following(behaviour).learner(method)
    }
}
