//! The gradient bandit (Sutton and Barto, §2.8).

use crate::kernel::{Kernel, Rule};
use crate::parts::arms::arms;
use crate::parts::schedule::require;
use crate::parts::softmax::Softmax;
use crate::{Agent, Initial, Rate, Schedule, Table, Transition};
use rl_core::{Error, Generator, Pair, Space};

/// The gradient bandit: pull by π = softmax(H), then H(a) ← H(a) + α·(r − b)·(1[a pulled] − π(a)).
///
/// This is stochastic gradient ascent on the expected reward. The baseline b is the mean of all
/// rewards so far, the latest included, or else 0. The agent's table holds the preferences H, which
/// are not estimates of the arms' means.
#[derive(Clone, Debug)]
pub struct GradientBandit {
    space: Space,
    alpha: Rate,
    preferences: Vec<f64>,
    policy: Softmax,
    baseline: Option<f64>,
    pulls: f64,
}

impl Agent for GradientBandit {
    #[inline(always)]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        self.space.pair_in(0, self.policy.draw(rng.word()))
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.pulls += 1.0;
        if let Some(baseline) = &mut self.baseline {
            *baseline += (step.reward - *baseline) / self.pulls;
        }
        let change = self.alpha.visit(0) * (step.reward - self.baseline.unwrap_or(0.0));
        let arms = self.preferences.iter_mut().zip(self.policy.probabilities());
        for (arm, (preference, pi)) in arms.enumerate() {
            *preference += change * (f64::from(arm == step.pair.index) - pi);
        }
        self.policy.weigh(&self.preferences, 1.0);
        self.alpha.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::Pairs(self.preferences.clone())
    }

    /// The preference for each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.preferences.clone()
    }

    fn kernel(&self) -> Option<Kernel> {
        // Larger steps could overflow, and vector instructions rank NaN in their own way.
        self.alpha.constant().filter(|&alpha| alpha <= 1e100 && self.pulls == 0.0)?;
        let initial = Initial::Given(self.preferences.as_slice().into());
        Kernel::bandit(Rule::Gradient(self.baseline.is_some()), &self.alpha, initial)
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl GradientBandit {
    /// A learner with equal preferences. Unlike other step sizes, `alpha` may exceed 1.
    pub fn new(space: &Space, alpha: Schedule, baseline: bool) -> Result<Self, Error> {
        let (arms, first, last) = (arms(space)?, alpha.first(), alpha.last());
        require(first > 0.0 && first.is_finite(), "the step size alpha", "above 0", first)?;
        require(last >= 0.0 && last.is_finite(), "the last step size", "at least 0", last)?;
        let (preferences, mut policy) = (vec![0.0; arms], Softmax::default());
        policy.weigh(&preferences, 1.0);
        let (alpha, baseline) = (Rate::new(alpha, 1)?, baseline.then_some(0.0));
        Ok(Self { space: space.clone(), alpha, preferences, policy, baseline, pulls: 0.0 })
    }
}
