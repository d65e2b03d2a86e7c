//! Multi-armed bandits: one state, and an action for each arm.

use crate::{BuiltIn, Environment, Error, Generator, Pair, Space, Step};

/// How an arm's reward scatters around its mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payout {
    /// Normal, with this standard deviation.
    Gaussian(f64),
    /// 1 with the mean as its probability, and 0 otherwise.
    Bernoulli,
}

/// Where the means of the arms come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Means {
    /// The same in every run.
    Fixed(Vec<f64>),
    /// New in each run: normal for Gaussian arms, and uniform on `mean ± spread` for Bernoulli arms.
    Drawn {
        /// The number of arms.
        arms: usize,
        /// The centre of the means.
        mean: f64,
        /// Their standard deviation, or half their range for Bernoulli arms.
        spread: f64,
    },
}

/// A bandit problem, and its [`Environment`]. It has one state and never ends.
///
/// ```
/// # use rl_core::{Bandit, Means, Payout};
/// let testbed = Bandit::new(Means::Drawn { arms: 10, mean: 0.0, spread: 1.0 }, Payout::Gaussian(1.0))?;
/// let restless = testbed.drifting(0.01)?;
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bandit {
    space: Space,
    source: Means,
    payout: Payout,
    drift: f64,
    /// The drift's own words, so that every learner meets the same walk.
    walk: Generator,
    means: Vec<f64>,
    best: f64,
}

impl Bandit {
    /// The most arms that a bandit may have.
    pub const MAX_ARMS: usize = 1_000_000;

    /// Checks a description. Drawn means are those of seed 0 until a run [starts](Environment::start).
    pub fn new(source: Means, payout: Payout) -> Result<Self, Error> {
        let (arms, extremes) = match source {
            Means::Fixed(ref means) => (means.len(), means.clone()),
            Means::Drawn { arms, mean, spread } => {
                check_deviation("the spread of the means", spread)?;
                (arms, vec![mean, mean - spread, mean + spread])
            }
        };
        if !(1..=Self::MAX_ARMS).contains(&arms) {
            let (name, allowed) = ("the number of arms", "between 1 and 1000000");
            return Err(Error::Range { name, allowed, value: arms as f64 });
        }
        let (name, allowed, range) = match payout {
            Payout::Bernoulli => ("a Bernoulli arm's mean", "between 0 and 1", 0.0..=1.0),
            Payout::Gaussian(noise) => {
                check_deviation("the noise", noise)?;
                ("an arm's mean", "between -1e100 and 1e100", -1e100..=1e100)
            }
        };
        if let Some(&value) = extremes.iter().find(|mean| !range.contains(*mean)) {
            return Err(Error::Range { name, allowed, value });
        }
        let (space, walk) = (Space::uniform(1, arms)?, Generator::new(0));
        let mut bandit = Self { space, source, payout, drift: 0.0, walk, means: vec![], best: 0.0 };
        bandit.start(&mut Generator::new(0));
        Ok(bandit)
    }

    /// The same bandit, with every mean taking a normal step of this standard deviation after each
    /// pull. Bernoulli means stop at 0 and 1.
    pub fn drifting(self, drift: f64) -> Result<Self, Error> {
        check_deviation("the drift", drift)?;
        Ok(Self { drift, ..self })
    }

    /// The number of arms.
    pub fn arms(&self) -> usize {
        self.means.len()
    }

    /// Where the means come from.
    pub fn source(&self) -> &Means {
        &self.source
    }

    /// How rewards scatter.
    pub fn payout(&self) -> Payout {
        self.payout
    }

    /// The standard deviation of each mean's step; 0 if the means stay put.
    pub fn drift(&self) -> f64 {
        self.drift
    }

    /// The means of the arms just now.
    pub fn means(&self) -> &[f64] {
        &self.means
    }

    #[cold]
    fn wander(&mut self) {
        for mean in &mut self.means {
            *mean += self.drift * self.walk.normal();
            if self.payout == Payout::Bernoulli {
                *mean = mean.clamp(0.0, 1.0);
            }
        }
        self.find_best();
    }

    fn find_best(&mut self) {
        self.best = self.means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    }
}

fn check_deviation(name: &'static str, value: f64) -> Result<(), Error> {
    if (0.0..=1e100).contains(&value) {
        return Ok(());
    }
    Err(Error::Range { name, allowed: "between 0 and 1e100", value })
}

impl Environment for Bandit {
    #[inline]
    fn space(&self) -> &Space {
        &self.space
    }

    fn reset(&mut self, _: &mut Generator) -> usize {
        0
    }

    #[inline(always)]
    fn step(&mut self, pair: Pair, rng: &mut Generator) -> Step {
        let mean = self.means[pair.index];
        let reward = match self.payout {
            Payout::Gaussian(noise) => mean + noise * rng.normal(),
            Payout::Bernoulli => f64::from(rng.chance(mean)),
        };
        if self.drift > 0.0 {
            self.wander();
        }
        Step { reward, next: 0, terminated: false }
    }

    fn start(&mut self, rng: &mut Generator) {
        self.means.clear();
        match (&self.source, self.payout) {
            (Means::Fixed(means), _) => self.means.extend(means),
            (&Means::Drawn { arms, mean, spread }, Payout::Gaussian(_)) => {
                self.means.extend((0..arms).map(|_| mean + spread * rng.normal()));
            }
            (&Means::Drawn { arms, mean, spread }, Payout::Bernoulli) => {
                self.means.extend((0..arms).map(|_| mean + spread * (2.0 * rng.uniform() - 1.0)));
            }
        }
        self.walk.clone_from(rng);
        self.find_best();
    }

    fn reset_to(&mut self, state: usize) -> Option<usize> {
        Some(state)
    }

    fn episodic(&self) -> bool {
        false
    }

    #[inline]
    fn is_sound(&self) -> bool {
        true
    }

    fn built_in(&self) -> Option<BuiltIn<'_>> {
        Some(BuiltIn::Bandit(self))
    }

    fn reward_scale(&self) -> f64 {
        let (spread, noise) = match (&self.source, self.payout) {
            (_, Payout::Bernoulli) => return 1.0,
            (Means::Fixed(_), Payout::Gaussian(noise)) => (0.0, noise),
            (&Means::Drawn { spread, .. }, Payout::Gaussian(noise)) => (spread, noise),
        };
        self.means.iter().fold(0.0, |most, mean| mean.abs().max(most)) + spread + noise + self.drift
    }

    #[inline]
    fn regret(&self, pair: Pair) -> Option<f64> {
        Some(self.best - self.means[pair.index])
    }

    fn action_values(&self) -> Option<&[f64]> {
        Some(&self.means)
    }
}
