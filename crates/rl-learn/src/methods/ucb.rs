//! Upper confidence bounds (Sutton and Barto, §2.7).

use crate::kernel::{Kernel, Rule};
use crate::parts::arms::arms;
use crate::parts::greedy::Best;
use crate::parts::schedule::require;
use crate::{Agent, Initial, Rate, Schedule, Table, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// Upper confidence bounds: pull the arm with the largest Q(a) + c·√(ln t / N(a)), untried arms
/// first. Ties break uniformly.
///
/// With sample averages and a c large enough for the noise, regret grows as ln t.
#[derive(Clone, Debug)]
pub struct Ucb {
    space: Space,
    c: f64,
    alpha: Rate,
    q: Vec<f64>,
    counts: Vec<f64>,
    /// √(1/N) for each arm.
    spreads: Vec<f64>,
    bounds: Vec<f64>,
    pulls: u64,
    lead: Option<Lead>,
}

/// What the last search found. While only its winner is pulled, that often settles the next choice.
#[derive(Clone, Copy, Debug)]
struct Lead {
    arm: usize,
    /// The bonus then. It only grows.
    bonus: f64,
    /// No other arm's bound is above this.
    ceiling: f64,
    /// The most that a bound rises with each pull: the slope of the bonus, which is concave.
    rise: f64,
}

impl Ucb {
    /// A learner that has pulled no arm yet. The usual `alpha` is [`Schedule::AVERAGE`].
    pub fn new(space: &Space, c: f64, alpha: Schedule) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&c), "the confidence c", "between 0 and 1e100", c)?;
        let zeros = vec![0.0; arms(space)?];
        Ok(Self {
            space: space.clone(),
            c,
            alpha: Rate::step_size(alpha, zeros.len())?,
            q: zeros.clone(),
            counts: zeros.clone(),
            spreads: zeros.clone(),
            bounds: zeros,
            pulls: 0,
            lead: None,
        })
    }

    /// c·√(ln t) on the pull that follows `pulls` others.
    #[inline]
    pub(crate) fn bonus(c: f64, pulls: u64) -> f64 {
        c * ((pulls + 1) as f64).ln().sqrt()
    }
}

impl Agent for Ucb {
    #[inline]
    fn act(&mut self, _: usize, rng: &mut Generator) -> Pair {
        if let Some(Lead { arm: leader, bonus, ceiling, .. }) = self.lead
            && self.q[leader] + bonus * self.spreads[leader] > ceiling
        {
            return self.space.pair_in(0, leader);
        }
        let bonus = Self::bonus(self.c, self.pulls);
        let arms = self.q.iter().zip(&self.spreads).zip(&self.counts);
        for (bound, ((&q, &spread), &count)) in self.bounds.iter_mut().zip(arms) {
            *bound = if count == 0.0 { f64::INFINITY } else { q + bonus * spread };
        }
        let best = Best::of(&self.bounds);
        let chosen = best.greedy(&self.bounds, || rng.word());
        // Far more than rounding can add to a bound or take from the ceiling.
        let rounding = 1e-12 * (best.rival().abs() + bonus);
        let rise = self.c * self.c / (2.0 * bonus * (self.pulls + 1) as f64) + rounding;
        self.lead = Some(Lead { arm: chosen, bonus, ceiling: best.rival(), rise });
        self.space.pair_in(0, chosen)
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let arm = step.pair.index;
        self.q[arm] = rules::average(self.q[arm], step.reward, self.alpha.visit_often(arm));
        self.counts[arm] += 1.0;
        self.spreads[arm] = (1.0 / self.counts[arm]).sqrt();
        self.pulls += 1;
        self.lead = self
            .lead
            .filter(|lead| lead.arm == arm)
            .map(|lead| Lead { ceiling: lead.ceiling + lead.rise, ..lead });
        self.alpha.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q.clone())
    }

    /// The estimate of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.q.clone()
    }

    fn kernel(&self) -> Option<Kernel> {
        let initial = Initial::Given(self.q.as_slice().into());
        Kernel::bandit(Rule::Ucb(self.c), &self.alpha, initial).filter(|_| self.pulls == 0)
    }

    fn fits(&self, space: &Space) -> bool {
        &self.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}
