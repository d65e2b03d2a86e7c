//! Control for the average reward.

use crate::parts::one_step::OneStep;
use crate::parts::schedule::require;
use crate::{Agent, Control, Rate, Schedule, Table, TdControl, Transition};
use rl_core::{Error, Generator, Pair, Space};

/// Differential SARSA: δ = r − R̄ + Q(s′, a′) − Q(s, a), then R̄ ← R̄ + βδ and Q(s, a) ← Q(s, a) + αδ.
///
/// R̄ aims at the reward per step of the best ε-greedy policy, and Q at its differential values, up
/// to a constant. R̄ is the statistic `average-reward`. The task has no end: after a terminated step
/// comes the first step of the next episode.
#[derive(Clone, Debug)]
pub struct DifferentialSarsa {
    base: TdControl,
    beta: Rate,
    average: f64,
    /// A terminated step, waiting to hear how the next episode begins.
    waiting: Option<Transition>,
}

impl DifferentialSarsa {
    /// A learner whose R̄ starts at 0. Nothing is discounted, so `settings.gamma` must be 1.
    pub fn new(space: &Space, settings: &Control, beta: Schedule) -> Result<Self, Error> {
        let (gamma, first) = (settings.gamma.get(), beta.first());
        require(gamma == 1.0, "the discount of differential SARSA", "1", gamma)?;
        require(first > 0.0 && first <= 1.0, "the step size beta", "above 0 and at most 1", first)?;
        let (base, beta) = (TdControl::sarsa(space, settings)?, Rate::step_size(beta, 1)?);
        Ok(Self { base, beta, average: 0.0, waiting: None })
    }

    #[inline(always)]
    fn update(&mut self, step: &Transition, ahead: f64) {
        let target = step.reward - self.average + ahead;
        self.average += self.beta.visit(0) * (target - self.base.estimate(step.pair));
        self.base.update(step.pair, target);
    }
}

impl Agent for DifferentialSarsa {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.base.act(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        if let Some(last) = self.waiting {
            self.update(&last, self.base.estimate(step.pair));
            self.waiting = None;
        }
        if step.terminated {
            self.waiting = Some(*step);
        } else {
            let ahead = self.base.ahead(step, rng);
            self.update(step, ahead);
        }
        self.base.tick(step.ends());
        self.beta.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.base.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.base.start(rng);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.base.values(space)
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("average-reward", self.average)]
    }
}
