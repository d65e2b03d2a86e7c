//! One-step temporal-difference prediction.

use crate::{Agent, Prediction, Rate, Table, Transition, VTable, rules};
use rl_core::{Error, Generator, Pair, PolicySampler};

/// TD(0): V(s) ← V(s) + α·[r + γV(s′) − V(s)], following a fixed policy π.
///
/// V converges to v_π in every state that is visited for ever, if the step sizes meet the
/// Robbins–Monro conditions. With a constant α it hovers around v_π.
#[derive(Clone, Debug)]
pub struct Td {
    pub(crate) v: VTable,
    pub(crate) gamma: f64,
    pub(crate) alpha: Rate,
    pub(crate) policy: PolicySampler,
}

impl Td {
    /// A learner that has seen nothing yet.
    pub fn new(settings: &Prediction) -> Result<Self, Error> {
        let space = settings.policy.space();
        Ok(Self {
            v: VTable::new(space, &settings.initial)?,
            gamma: settings.gamma.get(),
            alpha: Rate::step_size(settings.alpha, space.states())?,
            policy: PolicySampler::new(&settings.policy),
        })
    }
}

impl Agent for Td {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.policy.sample(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let state = step.pair.state;
        let target = rules::target(step.reward, self.gamma, step.ahead(self.v[step.next]));
        self.v[state] = rules::toward(self.v[state], target, self.alpha.visit(state));
        self.alpha.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::States(self.v.to_vec())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.v.start(rng);
    }
}
