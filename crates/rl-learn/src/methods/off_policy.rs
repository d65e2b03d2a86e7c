//! Monte Carlo prediction of one policy from the episodes of another.

use crate::parts::episode::Episode;
use crate::parts::one_step::OneStep;
use crate::{Agent, Prediction, Table, Td, Transition, Visits, rules};
use rl_core::{Error, Generator, Pair, Policy};
use std::sync::Arc;

/// How returns G are averaged with their importance ratios ρ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    /// V = ΣρG / n. Unbiased for first visits, but its variance can be infinite.
    Ordinary,
    /// V = ΣρG / Σρ. Biased at first, and far less variable.
    #[default]
    Weighted,
}

/// Off-policy Monte Carlo: follows a behaviour policy b, and converges to v_π.
///
/// A return counts with the ratio ρ = Π π(a | s) / b(a | s) over the rest of its episode. With
/// [`Schedule::AVERAGE`](crate::Schedule::AVERAGE) the estimate is as [`Sampling`] gives it; any other
/// step size makes both sums forget. An episode that is cut short bootstraps from where it stopped.
#[derive(Clone, Debug)]
pub struct OffPolicyMonteCarlo {
    base: Td,
    /// π / b for each pair.
    ratios: Arc<[f64]>,
    /// The mean ρ of each state; `None` for ordinary sampling.
    weights: Option<Vec<f64>>,
    episode: Episode,
}

impl OffPolicyMonteCarlo {
    /// A learner of the values of `settings.policy`. The `behaviour` must be able to take every action
    /// that it does.
    pub fn new(
        settings: &Prediction,
        behaviour: &Policy,
        sampling: Sampling,
        visits: Visits,
    ) -> Result<Self, Error> {
        let (target, space) = (&settings.policy, behaviour.space());
        if target.space() != space {
            return Err(Error::Invalid("the two policies have different states or actions".into()));
        }
        let ratio = |pair: Pair| match (target.probability(pair), behaviour.probability(pair)) {
            (0.0, _) => Ok(0.0),
            (_, 0.0) => Err(Error::Invalid(format!(
                "the behaviour policy never takes action number {} in state number {}, but the \
                 policy to evaluate does",
                pair.action, pair.state
            ))),
            (target, behaviour) => Ok(target / behaviour),
        };
        Ok(Self {
            base: Td::new(&Prediction { policy: behaviour.clone(), ..settings.clone() })?,
            ratios: space.iter().map(ratio).collect::<Result<_, _>>()?,
            weights: (sampling == Sampling::Weighted).then(|| vec![0.0; space.states()]),
            episode: Episode::new(visits, space.states()),
        })
    }

    /// Learns from the finished episode, last step first.
    #[inline(never)]
    fn finish(&mut self, mut later: f64) {
        let Self { base, ratios, weights, episode } = self;
        let mut rho = 1.0;
        for step in episode.steps.iter().rev() {
            later = rules::target(step.value, base.gamma, later);
            rho *= ratios[step.pair.index];
            let state = step.pair.state;
            match weights {
                _ if !step.counts => {}
                None => base.update(step.pair, rho * later),
                Some(weights) => {
                    let alpha = base.alpha.visit(state);
                    weights[state] = rules::toward(weights[state], rho, alpha);
                    if alpha * rho > 0.0 {
                        let share = (alpha * rho / weights[state]).min(1.0);
                        base.v[state] = rules::toward(base.v[state], later, share);
                    }
                }
            }
        }
        episode.clear();
    }
}

impl Agent for OffPolicyMonteCarlo {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.base.act(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        self.episode.push(step, step.pair.state);
        if step.ends() {
            let ahead = self.base.ahead(step, rng);
            self.finish(ahead);
        }
        self.base.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.base.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.base.start(rng);
    }

    fn needs_episodes(&self) -> bool {
        true
    }
}
