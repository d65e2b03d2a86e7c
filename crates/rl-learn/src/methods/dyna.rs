//! Q-learning that also replays a learned model at random.

use crate::parts::memory::{Memory, worth};
use crate::parts::one_step::OneStep;
use crate::parts::schedule::require;
use crate::{Agent, Control, Table, TdControl, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// Dyna-Q: each real step of Q-learning is followed by n more on steps that a learned model makes up,
/// for pairs drawn uniformly from those tried. Q converges to q\*.
///
/// The model repeats a pair's last outcome, which suits a deterministic world that may change. Once a
/// pair's outcome has changed twice it is taken to be random, and is drawn by the frequencies of all
/// its outcomes. The statistic `updates` counts real and planned updates together.
#[derive(Clone, Debug)]
pub struct Dyna {
    base: TdControl,
    memory: Memory,
    n: usize,
    kappa: Option<f64>,
    steps: u64,
}

impl Dyna {
    /// Dyna-Q with `n` planned updates a step. At n = 0 it is Q-learning.
    pub fn new(space: &Space, settings: &Control, n: usize) -> Result<Self, Error> {
        let base = TdControl::q_learning(space, settings)?;
        Ok(Self { base, memory: Memory::for_planning(space, n)?, n, kappa: None, steps: 0 })
    }

    /// Dyna-Q+: a planned reward gains κ√τ for a pair last tried τ steps ago, so that Q stays above
    /// q\* and the agent keeps checking for changes. It also plans with the untried actions of the
    /// states it has been in, as if they stayed put for nothing and were last tried at step 0.
    pub fn plus(space: &Space, settings: &Control, n: usize, kappa: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&kappa), "kappa", "between 0 and 1e100", kappa)?;
        Ok(Self { kappa: Some(kappa), ..Self::new(space, settings, n)? })
    }
}

impl Agent for Dyna {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.base.act(state, rng)
    }

    #[inline]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        let Self { base, memory, .. } = self;
        base.back_up(step, rng);

        self.steps += 1;
        if self.kappa.is_some() && !memory.knows(step.pair) {
            for pair in base.q.space().available(step.pair.state) {
                memory.place(pair);
            }
        }
        let place = memory.place(step.pair);
        memory.known[place].record(step);
        memory.known[place].tried = self.steps;

        for _ in 0..self.n {
            let known = &memory.known[rng.below(memory.known.len())];
            let (mut reward, next) = known.sample(rng);
            if let Some(kappa) = self.kappa {
                reward += kappa * ((self.steps - known.tried) as i64 as f64).sqrt();
            }
            base.update(known.pair, rules::target(reward, base.gamma, worth(&base.q, next)));
        }
        base.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.base.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.base.start(rng);
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("updates", self.steps as f64 * (self.n + 1) as f64)]
    }
}
