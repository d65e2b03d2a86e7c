//! Thompson sampling for bandits (Thompson, 1933).

use crate::parts::arms::arms;
use crate::parts::greedy::Best;
use crate::parts::schedule::require;
use crate::{Agent, Among, Table, Transition};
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
    draws: Vec<f64>,
    /// Standard normal numbers for the next steps.
    normals: Vec<f64>,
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
        let draws = &mut self.draws[..];
        match &self.beliefs {
            Beliefs::Normal(arms, _) => {
                // Normal numbers are cheaper in bulk.
                if self.normals.is_empty() {
                    self.normals.resize(128usize.next_multiple_of(arms.len()), 0.0);
                    rng.normals(&mut self.normals);
                }
                let left = self.normals.len() - arms.len();
                for ((draw, arm), z) in draws.iter_mut().zip(arms).zip(&self.normals[left..]) {
                    *draw = arm.mean + arm.deviation * z;
                }
                self.normals.truncate(left);
            }
            Beliefs::Beta(arms) => {
                draws.iter_mut().zip(arms).for_each(|(draw, arm)| *draw = arm.draw(rng));
            }
        }
        self.space.pair_in(0, Best::of(draws).pick(draws, Among::Greedy, rng.word()))
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        match &mut self.beliefs {
            Beliefs::Normal(arms, noise) => arms[step.pair.index].observe(step.reward, *noise),
            Beliefs::Beta(arms) => arms[step.pair.index].observe(step.reward),
        }
    }

    fn start(&mut self, _: &mut Generator) {
        self.normals.clear();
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
        Self::new(space, Beliefs::Normal(vec![Normal { mean, deviation }; arms(space)?], noise))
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

    fn new(space: &Space, beliefs: Beliefs) -> Result<Self, Error> {
        Ok(Self {
            space: space.clone(),
            beliefs,
            normals: Vec::new(),
            draws: vec![0.0; arms(space)?],
        })
    }
}

fn check_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require((1e-100..=1e100).contains(&value), name, "between 1e-100 and 1e100", value)
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Normal {
    mean: f64,
    deviation: f64,
}

impl Normal {
    /// Stands for the flat prior. Its draws beat all others, so the arm is tried.
    const FLAT: Self = Self { mean: f64::INFINITY, deviation: 0.0 };

    fn estimate(&self) -> f64 {
        if *self == Self::FLAT { 0.0 } else { self.mean }
    }

    /// Bayes' rule.
    #[inline]
    fn observe(&mut self, reward: f64, noise: f64) {
        if self.deviation > 0.0 {
            let variance = self.deviation * self.deviation;
            let gain = variance / (variance + noise * noise);
            *self = Self {
                mean: self.mean + gain * (reward - self.mean),
                deviation: noise * gain.sqrt(),
            };
        } else if *self == Self::FLAT {
            *self = Self { mean: reward, deviation: noise };
        }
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
