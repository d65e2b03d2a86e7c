//! One-step temporal-difference prediction.

use crate::parts::one_step::OneStep;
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

impl OneStep for Td {
    #[inline(always)]
    fn gamma(&self) -> f64 {
        self.gamma
    }

    #[inline(always)]
    fn entry(pair: Pair) -> usize {
        pair.state
    }

    #[inline(always)]
    fn estimate(&self, pair: Pair) -> f64 {
        self.v[pair.state]
    }

    #[inline(always)]
    fn ahead(&mut self, step: &Transition, _: &mut Generator) -> f64 {
        step.ahead(self.v[step.next])
    }

    #[inline(always)]
    fn update(&mut self, pair: Pair, target: f64) {
        let alpha = self.alpha.visit(pair.state);
        self.v[pair.state] = rules::toward(self.v[pair.state], target, alpha);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }
}

impl Agent for Td {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.policy.sample(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        self.back_up(step, rng);
        self.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::States(self.v.to_vec())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.v.start(rng);
        self.policy.forget();
    }
}
