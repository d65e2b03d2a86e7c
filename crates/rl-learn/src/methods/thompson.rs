//! Thompson sampling for bandits (Thompson, 1933).

use crate::kernel::{Kernel, Rule};
use crate::parts::arms::arms;
use crate::parts::greedy::Best;
use crate::parts::schedule::require;
use crate::{Agent, Initial, Table, Transition, rules};
use rand_distr::{Distribution, Gamma};
use rl_core::{Error, Generator, Pair, Space};

/// Thompson sampling: draw a mean for each arm from its posterior, and pull the arm with the largest.
///
/// So each arm is pulled with the posterior probability that it is the best. If the prior and the
/// noise match the problem, regret grows as ln t. The agent's table holds the posterior means.
#[derive(Clone, Debug)]
pub struct Thompson {
    space: Space,
    beliefs: Beliefs,
    /// A number for each arm, for each of the next steps: standard normal ones, until they are scaled.
    draws: Vec<f64>,
    /// How many of them have been used.
    used: usize,
}

/// The posterior of each arm's mean.
#[derive(Clone, Debug)]
enum Beliefs {
    /// With the standard deviation of the rewards.
    Normal(Vec<Normal>, f64),
    Beta(Vec<Beta>),
}

impl Agent for Thompson {
    #[inline(always)]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        let draws = match &self.beliefs {
            Beliefs::Normal(arms, _) => {
                // Normal numbers are cheaper in bulk.
                if self.used == self.draws.len() {
                    rng.normals(&mut self.draws);
                    self.used = 0;
                }
                let draws = &mut self.draws[self.used..][..arms.len()];
                for (draw, arm) in draws.iter_mut().zip(arms) {
                    *draw = arm.mean + arm.deviation * *draw;
                }
                self.used += arms.len();
                draws
            }
            Beliefs::Beta(arms) => {
                let draws = &mut self.draws[..arms.len()];
                draws.iter_mut().zip(arms).for_each(|(draw, arm)| *draw = arm.draw(rng));
                draws
            }
        };
        self.space.pair_in(0, Best::of(draws).greedy(draws, || rng.word()))
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        match &mut self.beliefs {
            Beliefs::Normal(arms, noise) => arms[step.pair.index].observe(step.reward, *noise),
            Beliefs::Beta(arms) => arms[step.pair.index].observe(step.reward),
        }
    }

    fn start(&mut self, _: &mut Generator) {
        self.used = self.draws.len();
    }

    fn table(&self) -> Table {
        Table::Pairs(self.values(&self.space))
    }

    /// The posterior mean of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        match &self.beliefs {
            Beliefs::Normal(arms, _) => arms.iter().map(Normal::estimate).collect(),
            Beliefs::Beta(arms) => arms.iter().map(Beta::mean).collect(),
        }
    }

    fn kernel(&self) -> Option<Kernel> {
        let Beliefs::Normal(arms, noise) = &self.beliefs else { return None };
        let (prior, noise) = (arms[0], *noise);
        let initial = Initial::Given(self.values(&self.space).into());
        let kernel = || Kernel::averaging(Rule::Thompson { prior, noise }, initial);
        arms.iter().all(|&arm| arm == prior).then(kernel)
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl Thompson {
    /// For rewards with normal noise of a known standard deviation, and a normal prior on each mean.
    pub fn gaussian(space: &Space, mean: f64, deviation: f64, noise: f64) -> Result<Self, Error> {
        require(mean.abs() <= 1e100, "the prior mean", "between -1e100 and 1e100", mean)?;
        check_positive("the prior's standard deviation", deviation)?;
        require((0.0..=1e100).contains(&noise), "the noise", "between 0 and 1e100", noise)?;
        let prior = Normal { mean, deviation, weight: (noise / deviation).powi(2) };
        Self::new(space, Beliefs::Normal(vec![prior; arms(space)?], noise))
    }

    /// For rewards with normal noise of a known standard deviation σ, and a flat prior, which suits
    /// means of any size. Each arm is tried once, and after n pulls its posterior is N(mean, σ²/n).
    pub fn flat(space: &Space, noise: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&noise), "the noise", "between 0 and 1e100", noise)?;
        Self::new(space, Beliefs::Normal(vec![Normal::FLAT; arms(space)?], noise))
    }

    /// For rewards of 0 or 1, and a Beta(wins, losses) prior on each mean: Beta(1, 1) is uniform. A
    /// reward in between counts as part of a win, and one outside as the nearer end.
    pub fn beta(space: &Space, wins: f64, losses: f64) -> Result<Self, Error> {
        check_positive("the prior's wins", wins)?;
        check_positive("the prior's losses", losses)?;
        Self::new(space, Beliefs::Beta(vec![Beta::new(wins, losses); arms(space)?]))
    }

    /// How many normal numbers are drawn at once: those of some whole steps.
    pub(crate) fn draws_at_once(arms: usize) -> usize {
        arms * (160 / arms).max(1)
    }

    fn new(space: &Space, beliefs: Beliefs) -> Result<Self, Error> {
        let count = Self::draws_at_once(arms(space)?);
        Ok(Self { space: space.clone(), beliefs, draws: vec![0.0; count], used: count })
    }
}

fn check_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require((1e-100..=1e100).contains(&value), name, "between 1e-100 and 1e100", value)
}

/// A normal posterior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normal {
    pub(crate) mean: f64,
    pub(crate) deviation: f64,
    /// How many rewards it is worth: σ² / deviation².
    pub(crate) weight: f64,
}

impl Normal {
    /// Stands for the flat prior. Its draws beat all others, so the arm is tried.
    const FLAT: Self = Self { mean: f64::INFINITY, deviation: 0.0, weight: 0.0 };

    fn estimate(&self) -> f64 {
        if *self == Self::FLAT { 0.0 } else { self.mean }
    }

    /// Bayes' rule.
    #[inline]
    fn observe(&mut self, reward: f64, noise: f64) {
        self.weight += 1.0;
        self.mean = rules::average(self.mean, reward, 1.0 / self.weight);
        self.deviation = noise * (1.0 / self.weight).sqrt();
    }
}

#[derive(Clone, Copy, Debug)]
struct Beta {
    wins: f64,
    losses: f64,
    gammas: [Gamma<f64>; 2],
}

impl Beta {
    fn new(wins: f64, losses: f64) -> Self {
        let gamma =
            |shape| Gamma::new(shape, 1.0).expect("the counts start positive and only grow");
        Self { wins, losses, gammas: [gamma(wins), gamma(losses)] }
    }

    fn mean(&self) -> f64 {
        self.wins / (self.wins + self.losses)
    }

    /// A ratio of gamma variables is faster than `rand_distr::Beta`. Both are 0 only under a prior so
    /// weak that it puts all its mass at 0 and 1.
    #[inline]
    fn draw(&self, rng: &mut Generator) -> f64 {
        match (self.gammas[0].sample(rng), self.gammas[1].sample(rng)) {
            (0.0, 0.0) => f64::from(rng.chance(self.mean())),
            (x, y) => x / (x + y),
        }
    }

    /// Bayes' rule.
    fn observe(&mut self, reward: f64) {
        let win = if reward > 0.0 { reward.min(1.0) } else { 0.0 };
        *self = Self::new(self.wins + win, self.losses + (1.0 - win));
    }
}
