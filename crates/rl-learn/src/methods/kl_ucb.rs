//! Upper confidence bounds from the Kullback–Leibler divergence (Garivier and Cappé, 2011).

use crate::parts::arms::arms;
use crate::parts::greedy::{self, Among};
use crate::parts::schedule::require;
use crate::{Agent, Table, Transition};
use rl_core::{Error, Generator, Pair, Space};

/// KL-UCB: after t pulls, choose the arm with the largest q for which n·KL(mean, q) ≤ ln t + c·ln ln t.
/// Untried arms come first, and ties break uniformly.
///
/// Rewards must lie in [0, 1]; one outside counts as the nearer end. For Bernoulli arms and c = 3, regret
/// meets the lower bound of Lai and Robbins as t grows. The authors advise c = 0 in practice.
#[derive(Clone, Debug)]
pub struct KlUcb {
    space: Space,
    c: f64,
    arms: Vec<Arm>,
    bounds: Vec<f64>,
    pulls: f64,
    /// The arm pulled last, which is the likeliest to lead again.
    last: usize,
}

impl Agent for KlUcb {
    #[inline]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        let log = self.pulls.max(1.0).ln();
        let budget = if self.c > 0.0 { log + self.c * log.max(1.0).ln() } else { log };
        // One divergence shows that an arm's bound is below the last leader's, and spares finding it.
        let lead = self.arms[self.last].bound(budget);
        let logs = (lead.ln(), (1.0 - lead).ln());
        for (index, (bound, arm)) in self.bounds.iter_mut().zip(&self.arms).enumerate() {
            *bound = match arm.mean < lead && arm.n * arm.divergence(logs) > budget + 1e-6 {
                _ if index == self.last => lead,
                true => 0.0,
                false => arm.bound(budget),
            };
        }
        self.space.pair_in(0, greedy::pick(&self.bounds, Among::Greedy, rng.word()))
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let Arm { n, sum, .. } = self.arms[step.pair.index];
        self.arms[step.pair.index] = Arm::new(n + 1.0, sum + step.reward.clamp(0.0, 1.0));
        (self.pulls, self.last) = (self.pulls + 1.0, step.pair.index);
    }

    fn table(&self) -> Table {
        Table::Pairs(self.values(&self.space))
    }

    /// The mean reward of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.arms.iter().map(|arm| arm.mean).collect()
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl KlUcb {
    /// A learner that has pulled no arm yet.
    pub fn new(space: &Space, c: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&c), "the confidence c", "between 0 and 1e100", c)?;
        let (bounds, arms) = (vec![0.0; arms(space)?], vec![Arm::default(); space.pairs()]);
        Ok(Self { space: space.clone(), c, arms, bounds, pulls: 0.0, last: 0 })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Arm {
    n: f64,
    sum: f64,
    mean: f64,
    /// That of a coin with this mean.
    entropy: f64,
}

impl Arm {
    fn new(n: f64, sum: f64) -> Self {
        let (mean, term) = (sum / n, |p: f64| if p > 0.0 { -p * p.ln() } else { 0.0 });
        Self { n, sum, mean, entropy: term(mean) + term(1.0 - mean) }
    }

    /// KL(mean, q), given ln q and ln(1 − q).
    #[inline]
    fn divergence(&self, (win, loss): (f64, f64)) -> f64 {
        -self.entropy - self.mean * win - (1.0 - self.mean) * loss
    }

    /// The largest q with n·KL(mean, q) ≤ budget. KL is convex in q, so Newton's method descends to it.
    fn bound(&self, budget: f64) -> f64 {
        let (mean, room) = (self.mean, budget / self.n);
        if self.n == 0.0 {
            return f64::INFINITY;
        } else if mean == 1.0 || room == 0.0 {
            return mean;
        }
        // KL ≥ (q − mean)²/2q gives one start above the root, and leaving out −mean·ln q another.
        let mut q = mean + room + (room * (room + 2.0 * mean)).sqrt();
        if q > 0.5 {
            q = q.min(1.0 - (-(room + self.entropy) / (1.0 - mean)).exp());
        }
        while q < 1.0 {
            let excess = self.divergence((q.ln(), (1.0 - q).ln())) - room;
            let step = excess * q * (1.0 - q) / (q - mean);
            q -= step;
            // The error that remains is about the square of this share.
            if step <= (1e-4 * (q - mean).min(1.0 - q)).max(1e-15) {
                break;
            }
        }
        q
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_is_where_the_divergence_meets_the_budget() {
        // KL(0, q) = −ln(1 − q), and KL(½, 0.8) = ln 1.25.
        assert!((Arm::new(2.0, 0.0).bound(4.0_f64.ln()) - 0.5).abs() < 1e-8);
        assert!((Arm::new(2.0, 1.0).bound(2.0 * 1.25_f64.ln()) - 0.8).abs() < 1e-8);
        for (n, sum) in [(1.0, 0.3), (10.0, 9.0), (1e3, 1.0), (1e6, 1e5), (1e6, 999_999.0)] {
            let (arm, budget) = (Arm::new(n, sum), 7.0);
            let q = arm.bound(budget);
            assert!((n * arm.divergence((q.ln(), (1.0 - q).ln())) - budget).abs() < 1e-4, "{n}");
        }
    }
}
