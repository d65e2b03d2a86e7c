//! The ε-greedy and softmax bandits (Sutton and Barto, §2.2 to §2.6).

use crate::kernel::Kernel;
use crate::parts::arms::Arms;
use crate::rules;
use crate::{Agent, Behaviour, Exploration, Explorer, Initial, Schedule, Table, Values};
use rl_core::{Error, Generator, Pair, Space, Transition};

/// The ε-greedy and softmax bandits: Q(a) ← Q(a) + α·[r − Q(a)].
///
/// With [`Schedule::AVERAGE`] each estimate is its arm's sample average, and converges to the arm's
/// mean if the arm is tried for ever. A constant α tracks means that drift. High initial estimates
/// make even a greedy agent explore at first.
#[derive(Clone, Debug)]
pub struct ValueBandit {
    q: Arms,
    explorer: Explorer,
}

impl Agent for ValueBandit {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.explorer.choose(&self.q, state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let (arm, alpha) = (step.pair, self.q.step_size(step.pair));
        self.q.set(arm, rules::average(self.q.get(arm), step.reward, alpha));
        self.q.tick(step.ends());
        Behaviour::<Arms>::tick(&mut self.explorer, step.ends());
    }

    fn table(&self) -> Table {
        self.q.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.q.start(rng);
    }

    /// The estimate of each arm.
    fn values(&self, _: &Space) -> Vec<f64> {
        self.q.estimates.clone()
    }

    fn kernel(&self) -> Option<Kernel> {
        Kernel::bandit(self.explorer.rule()?, &self.q.alpha, self.q.first())
    }

    fn fits(&self, space: &Space) -> bool {
        self.q.space() == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl ValueBandit {
    /// A learner that has pulled no arm yet.
    pub fn new(
        space: &Space,
        exploration: Exploration,
        alpha: Schedule,
        initial: &Initial,
    ) -> Result<Self, Error> {
        let q = Arms::new(space, initial, alpha)?;
        Ok(Self { q, explorer: Explorer::new(exploration, space)? })
    }
}
