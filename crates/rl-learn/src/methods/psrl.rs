//! Posterior sampling for reinforcement learning (Osband, Russo and Van Roy, 2013).

use crate::parts::counts::{Counts, dot};
use crate::parts::schedule::require;
use crate::{Agent, Horizon, Table, Transition};
use rand_distr::{Distribution, Exp1, Gamma};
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

    /// Draws a model. Gamma variables that are divided by their sum are a Dirichlet vector, and each is
    /// the sum of one for the prior and one for the count.
    fn draw(&mut self, rng: &mut Generator) {
        let gamma = |shape| Gamma::new(shape, 1.0).expect("the shape is positive");
        let (prior, outcomes) = (gamma(self.pseudocount()), self.counts.outcomes);
        for pair in 0..self.rewards.len() {
            let (mean, variance) = self.reward(pair);
            self.rewards[pair] = mean + variance.sqrt() * rng.normal();
            let row = &mut self.moves[pair * outcomes..][..outcomes];
            if self.prior.concentration == 1.0 {
                break_stick(row, rng);
            } else {
                row.fill_with(|| prior.sample(rng));
            }
            for (p, &count) in row.iter_mut().zip(self.counts.of(pair)).filter(|seen| *seen.1 > 0.0)
            {
                *p += gamma(count).sample(rng);
            }
            let scale = row.iter().sum::<f64>().recip();
            row.iter_mut().for_each(|p| *p *= scale);
        }
    }
}

/// Fills a row of K numbers with independent Gamma(1/K) variables, by stick-breaking (Sethuraman, 1994):
/// uniform shares of an exponential length go to uniform places, until a billionth is left. That takes
/// some 21 words, however long the row is.
#[inline]
fn break_stick(row: &mut [f64], rng: &mut Generator) {
    let mut left: f64 = Exp1.sample(rng);
    let least = 1e-9 * left;
    row.fill(0.0);
    while left > least {
        // The whole part of K times a uniform number is the place, and its fraction the share.
        let scaled = u64::from(rng.word()) * row.len() as u64;
        let rest = left * (f64::from(scaled as u32) / Generator::WORDS);
        row[(scaled >> 32) as usize] += left - rest;
        left = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_stick_has_the_moments_of_independent_gamma_variables() {
        let (mut rng, mut row, mut sums) = (Generator::new(0), [0.0; 5], [0.0; 3]);
        for _ in 0..200_000 {
            break_stick(&mut row, &mut rng);
            let moments = [row[0], row[4] * row[4], row[1] * row[2]];
            sums.iter_mut().zip(moments).for_each(|(sum, x)| *sum += x / 200_000.0);
        }
        // Each tolerance is four standard errors.
        for (sum, (exact, tolerance)) in
            sums.iter().zip([(0.2, 0.004), (0.24, 0.012), (0.04, 0.0022)])
        {
            assert!((sum - exact).abs() < tolerance, "{sums:?}");
        }
    }
}
