//! Thompson sampling for bandits (Thompson, 1933).

use super::value_bandit::arms;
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
    beliefs: Vec<Belief>,
    draws: Vec<f64>,
}

impl Agent for Thompson {
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        self.draws.clear();
        self.draws.extend(self.beliefs.iter().map(|belief| belief.draw(rng)));
        self.space.pair_in(0, Best::of(&self.draws).pick(&self.draws, Among::Greedy, rng.word()))
    }

    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let belief = &mut self.beliefs[step.pair.index];
        *belief = belief.after(step.reward);
    }

    fn table(&self) -> Table {
        Table::Pairs(self.values(&self.space))
    }

    /// The posterior mean of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.beliefs.iter().map(Belief::mean).collect()
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug)]
enum Belief {
    /// Nothing is known of the mean: the limit of ever wider normal priors.
    Flat {
        noise: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
        noise: f64,
    },
    Beta {
        wins: f64,
        losses: f64,
        gammas: [Gamma<f64>; 2],
    },
}

impl Thompson {
    /// For rewards with normal noise of a known standard deviation, and a normal prior on each mean.
    pub fn gaussian(space: &Space, mean: f64, deviation: f64, noise: f64) -> Result<Self, Error> {
        require(mean.abs() <= 1e100, "the prior mean", "between -1e100 and 1e100", mean)?;
        check_positive("the prior's standard deviation", deviation)?;
        require((0.0..=1e100).contains(&noise), "the noise", "between 0 and 1e100", noise)?;
        Self::new(space, Belief::Normal { mean, deviation, noise })
    }

    /// For rewards with normal noise of a known standard deviation σ, and a flat prior, which suits
    /// means of any size. Each arm is tried once, and after n pulls its posterior is N(mean, σ²/n).
    pub fn flat(space: &Space, noise: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&noise), "the noise", "between 0 and 1e100", noise)?;
        Self::new(space, Belief::Flat { noise })
    }

    /// For rewards of 0 or 1, and a Beta(wins, losses) prior on each mean: Beta(1, 1) is uniform. A
    /// reward in between counts as part of a win, and one outside as the nearer end.
    pub fn beta(space: &Space, wins: f64, losses: f64) -> Result<Self, Error> {
        check_positive("the prior's wins", wins)?;
        check_positive("the prior's losses", losses)?;
        Self::new(space, Belief::beta(wins, losses))
    }

    fn new(space: &Space, prior: Belief) -> Result<Self, Error> {
        Ok(Self { space: space.clone(), beliefs: vec![prior; arms(space)?], draws: Vec::new() })
    }
}

fn check_positive(name: &'static str, value: f64) -> Result<(), Error> {
    require((1e-100..=1e100).contains(&value), name, "between 1e-100 and 1e100", value)
}

impl Belief {
    fn beta(wins: f64, losses: f64) -> Self {
        let gamma =
            |shape| Gamma::new(shape, 1.0).expect("the counts start positive and only grow");
        Self::Beta { wins, losses, gammas: [gamma(wins), gamma(losses)] }
    }

    fn mean(&self) -> f64 {
        match *self {
            Self::Flat { .. } => 0.0,
            Self::Normal { mean, .. } => mean,
            Self::Beta { wins, losses, .. } => wins / (wins + losses),
        }
    }

    #[inline]
    fn draw(&self, rng: &mut Generator) -> f64 {
        match self {
            Self::Flat { .. } => f64::INFINITY,
            Self::Normal { mean, deviation, .. } => mean + deviation * rng.normal(),
            // A ratio of gamma variables is faster than `rand_distr::Beta`. Both are 0 only under a prior so
            // weak that it puts all its mass at 0 and 1.
            Self::Beta { gammas, .. } => match (gammas[0].sample(rng), gammas[1].sample(rng)) {
                (0.0, 0.0) => f64::from(rng.chance(self.mean())),
                (x, y) => x / (x + y),
            },
        }
    }

    /// Bayes' rule.
    fn after(self, reward: f64) -> Self {
        match self {
            Self::Flat { noise } => Self::Normal { mean: reward, deviation: noise, noise },
            Self::Normal { deviation: 0.0, .. } => self,
            Self::Normal { mean, deviation, noise } => {
                let gain = deviation * deviation / (deviation * deviation + noise * noise);
                let (mean, deviation) = (mean + gain * (reward - mean), noise * gain.sqrt());
                Self::Normal { mean, deviation, noise }
            }
            Self::Beta { wins, losses, .. } => {
                let win = if reward > 0.0 { reward.min(1.0) } else { 0.0 };
                Self::beta(wins + win, losses + (1.0 - win))
            }
        }
    }
}
