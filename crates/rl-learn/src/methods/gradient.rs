//! The gradient bandit.

use super::bandits::{arm, arms};
use crate::parts::greedy::maximum;
use crate::parts::schedule::require;
use crate::parts::softmax::Softmax;
use crate::{Agent, Rate, Schedule, Table, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// The gradient bandit: pull by π = softmax(H), then H(a) ← H(a) + α·(r − b)·(1[a pulled] − π(a)).
///
/// This is stochastic gradient ascent on the expected reward. The baseline b is the mean of all
/// rewards so far, the latest included, or else 0. The agent's table holds the preferences H, which
/// are not estimates of the arms' means.
#[derive(Clone, Debug)]
pub struct GradientBandit {
    space: Space,
    pub(crate) pace: Pace,
    preferences: Vec<f64>,
    policy: Softmax<1>,
    baseline: [f64; 1],
}

/// What runs side by side have in common.
#[derive(Clone, Debug)]
pub(crate) struct Pace {
    alpha: Rate,
    has_baseline: bool,
    pulls: u64,
}

impl Pace {
    pub(crate) fn is_fresh(&self) -> bool {
        self.pulls == 0
    }

    /// Counts a pull in each of `N` runs, updates their baselines, and returns α·(r − b).
    #[inline(always)]
    pub(crate) fn steps<const N: usize>(
        &mut self,
        baselines: &mut [f64; N],
        rewards: [f64; N],
        ended: bool,
    ) -> [f64; N] {
        self.pulls += 1;
        if self.has_baseline {
            let share = 1.0 / self.pulls as i64 as f64;
            *baselines =
                std::array::from_fn(|run| rules::average(baselines[run], rewards[run], share));
        }
        let alpha = self.alpha.visit(0);
        self.alpha.tick(ended);
        std::array::from_fn(|run| alpha * (rewards[run] - baselines[run]))
    }
}

impl GradientBandit {
    /// A learner with equal preferences. Unlike other step sizes, `alpha` may exceed 1.
    pub fn new(space: &Space, alpha: Schedule, baseline: bool) -> Result<Self, Error> {
        let (arms, first, last) = (arms(space)?, alpha.first(), alpha.last());
        require(first > 0.0 && first.is_finite(), "the step size alpha", "above 0", first)?;
        require(last >= 0.0 && last.is_finite(), "the last step size", "at least 0", last)?;
        let mut agent = Self {
            space: space.clone(),
            pace: Pace { alpha: Rate::new(alpha, 1)?, has_baseline: baseline, pulls: 0 },
            preferences: vec![0.0; arms],
            policy: Softmax::new(),
            baseline: [0.0],
        };
        agent.weigh();
        Ok(agent)
    }

    #[inline(always)]
    fn weigh(&mut self) {
        self.policy.weigh(self.preferences.as_chunks().0, [maximum(&self.preferences)], 1.0);
    }
}

impl Agent for GradientBandit {
    #[inline]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        arm(&self.space, self.policy.draw([rng.word()])[0])
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let steps = self.pace.steps(&mut self.baseline, [step.reward], step.ends());
        self.policy.ascend(self.preferences.as_chunks_mut().0, [step.pair.index], steps);
        self.weigh();
    }

    fn table(&self) -> Table {
        Table::Pairs(self.preferences.clone())
    }

    /// The preference for each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.preferences.clone()
    }
}
