//! Value iteration with upper confidence bounds (Azar, Osband and Munos, 2017).

use crate::parts::counts::{Counts, dot};
use crate::parts::schedule::require;
use crate::{Agent, Horizon, Table, Transition};
use rl_core::{Discount, Error, Generator, Pair, Space};

/// UCBVI with Hoeffding's bonus: before each episode, plan in the empirical model by
/// Qₜ(s, a) = min(Uₜ, r̂ + γ Σ p̂(s′) Vₜ₊₁(s′) + c·Wₜ/√n), and then act greedily.
///
/// n counts the pair's visits at all steps. Uₜ is the most that the remaining steps can pay, and Wₜ
/// the width of their range: both are H − t for rewards in [0, 1]. An untried pair is worth Uₜ.
///
/// The paper proves a regret of Õ(H^1.5·√(SAT)) for a bonus of 7H·ln(5SAT/δ)/√n. Far smaller bonuses
/// learn far sooner, without that guarantee.
#[derive(Clone, Debug)]
pub struct Ucbvi {
    c: f64,
    counts: Counts,
    /// For each pair, 1/n and c/√n.
    weights: Vec<(f64, f64)>,
    q: Vec<f64>,
}

impl Ucbvi {
    fn plan(&mut self) {
        let Self { counts, weights, q, .. } = self;
        let layers = &counts.layers;
        counts.plan(q, |step, pair, v| {
            if counts.visits[pair] == 0.0 {
                return layers.ceilings[step];
            }
            let (share, bonus) = weights[pair];
            let mean = share * (counts.rewards[pair] + layers.gamma * dot(counts.of(pair), v));
            layers.ceilings[step].min(mean + bonus * layers.spans[step])
        });
    }

    /// A learner for `horizon.mdp()` that has seen nothing yet.
    pub fn new(horizon: &Horizon, gamma: Discount, c: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&c), "the confidence c", "between 0 and 1e100", c)?;
        let (counts, q) = (Counts::new(horizon, gamma)?, vec![0.0; horizon.mdp().pairs()]);
        let mut agent = Self { c, weights: vec![(0.0, 0.0); counts.visits.len()], counts, q };
        agent.plan();
        Ok(agent)
    }
}

impl Agent for Ucbvi {
    #[inline]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.counts.layers.greedy(&self.q, state, rng)
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.counts.record(step);
        let pair = step.pair.index % self.weights.len();
        let share = self.counts.visits[pair].recip();
        self.weights[pair] = (share, self.c * share.sqrt());
        if step.ends() {
            self.plan();
        }
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q.clone())
    }

    fn fits(&self, space: &Space) -> bool {
        &self.counts.layers.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}
