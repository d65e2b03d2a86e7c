//! Posterior sampling for reinforcement learning (Osband, Russo and Van Roy, 2013).

use crate::parts::counts::{Counts, dot};
use crate::parts::schedule::require;
use crate::{Agent, Horizon, Table, Transition};
use rand_distr::{Distribution, Gamma};
use rl_core::{Discount, Error, Generator, Pair, Space};

/// PSRL: before each episode, draw a model from the posterior, and follow its optimal policy.
///
/// Each pair has a Dirichlet posterior over its outcomes and a normal one over its mean reward, which
/// all steps share. If the model is drawn from the prior, the expected regret after T steps is
/// Õ(HS√(AT)). The agent's table holds the action values of the posterior's mean model.
#[derive(Clone, Debug)]
pub struct Psrl {
    prior: Prior,
    counts: Counts,
    /// The drawn model: a row of probabilities and a reward for each pair.
    moves: Vec<f64>,
    rewards: Vec<f64>,
    /// Its action values, and whether they were drawn for the episode in progress.
    q: Vec<f64>,
    drawn: bool,
}

/// What [`Psrl`] believes of each pair at first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    /// The sum of the Dirichlet parameters, which are equal. It counts as so many visits.
    pub concentration: f64,
    /// The mean of the normal prior on the mean reward.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
    /// The standard deviation that a reward is taken to have around its mean.
    pub noise: f64,
}

impl Default for Prior {
    fn default() -> Self {
        Self { concentration: 1.0, mean: 0.0, deviation: 1.0, noise: 1.0 }
    }
}

impl Agent for Psrl {
    #[inline]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        if !std::mem::replace(&mut self.drawn, true) {
            self.draw(rng);
            let Self { counts, moves, rewards, q, .. } = self;
            let (gamma, outcomes) = (counts.layers.gamma, counts.outcomes);
            counts.plan(q, |_, pair, v| rewards[pair] + gamma * dot(&moves[pair * outcomes..], v));
        }
        self.counts.layers.greedy(&self.q, state, rng)
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.counts.record(step);
        self.drawn &= !step.ends();
    }

    fn table(&self) -> Table {
        let (counts, mut q) = (&self.counts, self.q.clone());
        counts.plan(&mut q, |_, pair, v| {
            let sum = dot(counts.of(pair), v) + self.pseudocount() * v.iter().sum::<f64>();
            let ahead = sum / (counts.visits[pair] + self.prior.concentration);
            self.reward(pair).0 + counts.layers.gamma * ahead
        });
        Table::Pairs(q)
    }

    fn start(&mut self, _: &mut Generator) {
        self.drawn = false;
    }

    fn fits(&self, space: &Space) -> bool {
        &self.counts.layers.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl Psrl {
    /// A learner for `horizon.mdp()` that has seen nothing yet.
    pub fn new(horizon: &Horizon, gamma: Discount, prior: Prior) -> Result<Self, Error> {
        let Prior { concentration, mean, deviation, noise } = prior;
        // Under a weaker prior, all of a row's gamma variables could round to 0.
        let strong = (0.1..=1e100).contains(&concentration);
        require(strong, "the concentration", "between 0.1 and 1e100", concentration)?;
        require(mean.abs() <= 1e100, "the prior mean", "between -1e100 and 1e100", mean)?;
        for (name, size) in [("the prior's standard deviation", deviation), ("the noise", noise)] {
            require((1e-100..=1e100).contains(&size), name, "between 1e-100 and 1e100", size)?;
        }
        let (counts, q) = (Counts::new(horizon, gamma)?, vec![0.0; horizon.mdp().pairs()]);
        let rewards = vec![0.0; counts.visits.len()];
        let moves = vec![0.0; rewards.len() * counts.outcomes];
        Ok(Self { prior, counts, moves, rewards, q, drawn: false })
    }

    fn pseudocount(&self) -> f64 {
        self.prior.concentration / self.counts.outcomes as f64
    }

    /// The mean and the variance of the posterior of a pair's mean reward.
    fn reward(&self, pair: usize) -> (f64, f64) {
        let [prior, each] = [self.prior.deviation, self.prior.noise].map(|size| size.powi(-2));
        let variance = (prior + self.counts.visits[pair] * each).recip();
        (variance * prior * self.prior.mean + variance * each * self.counts.rewards[pair], variance)
    }

    /// Draws a model. Gamma variables that are divided by their sum are a Dirichlet vector.
    fn draw(&mut self, rng: &mut Generator) {
        let pseudocount = self.pseudocount();
        let gamma = |count| Gamma::new(pseudocount + count, 1.0).expect("the shape is positive");
        let (unseen, outcomes) = (gamma(0.0), self.counts.outcomes);
        for pair in 0..self.rewards.len() {
            let (mean, variance) = self.reward(pair);
            self.rewards[pair] = mean + variance.sqrt() * rng.normal();
            let row = &mut self.moves[pair * outcomes..][..outcomes];
            for (p, &count) in row.iter_mut().zip(self.counts.of(pair)) {
                *p = if count == 0.0 { unseen } else { gamma(count) }.sample(rng);
            }
            let scale = row.iter().sum::<f64>().recip();
            row.iter_mut().for_each(|p| *p *= scale);
        }
    }
}
