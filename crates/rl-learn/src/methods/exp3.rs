//! Exponential weights for exploration and exploitation (Auer, Cesa-Bianchi, Freund and Schapire, 2002).

use crate::parts::arms::arms;
use crate::parts::greedy::maximum;
use crate::parts::schedule::require;
use crate::{Agent, Table, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// EXP3: pull each of K arms with probability p = (1 − ε)·w/Σw + ε/K, and multiply the weight w of the
/// arm pulled by exp(ε·r/(pK)).
///
/// Rewards must lie in [0, 1]; one outside counts as the nearer end. However they are chosen, the
/// expected regret of T pulls against the best single arm is at most 2.63·√(TK·ln K) at the
/// [`tuned`](Self::tuned) ε. The agent's table holds the probabilities.
#[derive(Clone, Debug)]
pub struct Exp3 {
    space: Space,
    epsilon: f64,
    /// ln w, from which a weight that has rounded to 0 can recover.
    logs: Vec<f64>,
    weights: Vec<f64>,
    total: f64,
}

impl Agent for Exp3 {
    #[inline]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        let arms = self.weights.len();
        if rng.chance(self.epsilon) {
            return self.space.pair_in(0, rng.below(arms));
        }
        let (mark, mut sum) = (rng.uniform() * self.total, 0.0);
        let passed = self.weights[..arms - 1].iter().filter(|&&weight| {
            sum += weight;
            sum <= mark
        });
        self.space.pair_in(0, passed.count())
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let (arm, arms) = (step.pair.index, self.weights.len() as f64);
        if step.reward <= 0.0 {
            return;
        }
        self.logs[arm] += self.epsilon * step.reward.min(1.0) / (self.chance(arm) * arms);
        self.weights[arm] = self.logs[arm].exp();
        if self.logs[arm] > 500.0 {
            let top = maximum(&self.logs);
            self.logs.iter_mut().for_each(|log| *log -= top);
            self.weights = self.logs.iter().map(|log| log.exp()).collect();
        }
        self.total = rules::sum(&self.weights);
    }

    fn table(&self) -> Table {
        Table::Pairs(self.values(&self.space))
    }

    /// The probability of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        (0..self.weights.len()).map(|arm| self.chance(arm)).collect()
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl Exp3 {
    /// A learner with equal weights. The paper calls ε γ.
    pub fn new(space: &Space, epsilon: f64) -> Result<Self, Error> {
        require(epsilon > 0.0 && epsilon <= 1.0, "epsilon", "above 0 and at most 1", epsilon)?;
        let arms = arms(space)?;
        let (logs, weights) = (vec![0.0; arms], vec![1.0; arms]);
        Ok(Self { space: space.clone(), epsilon, logs, weights, total: arms as f64 })
    }

    /// ε = min(1, √(K·ln K / ((e − 1)·T))) for K arms, or at least two, and T pulls.
    pub fn tuned(arms: usize, pulls: u64) -> f64 {
        let arms = arms.max(2) as f64;
        (arms * arms.ln() / (1.0_f64.exp_m1() * pulls as f64)).sqrt().min(1.0)
    }

    #[inline]
    fn chance(&self, arm: usize) -> f64 {
        let uniform = self.epsilon / self.weights.len() as f64;
        (1.0 - self.epsilon) * self.weights[arm] / self.total + uniform
    }
}
