//! n-step temporal-difference learning.

use crate::parts::one_step::OneStep;
use crate::parts::schedule::require;
use crate::parts::window::Window;
use crate::{Agent, Control, Prediction, Table, Td, TdControl, Transition};
use rl_core::{Error, Generator, Pair, Space};

/// A one-step method with the n-step target r₁ + γr₂ + … + γⁿ⁻¹rₙ + γⁿ·ahead.
///
/// An entry is updated n steps after its visit, or when the episode ends; an episode that is cut
/// short bootstraps from where it stopped. At n = 1 this is the one-step method, and it has the same
/// limit for any n. The cost of a step does not grow with n.
#[derive(Clone, Debug)]
pub struct NStep<A> {
    base: A,
    n: usize,
    window: Window,
}

impl NStep<Td> {
    /// n-step TD, which converges to v_π.
    pub fn td(settings: &Prediction, n: usize) -> Result<Self, Error> {
        over(Td::new(settings)?, n)
    }
}

impl NStep<TdControl> {
    /// n-step SARSA: ahead = Q(sₙ, aₙ).
    pub fn sarsa(space: &Space, settings: &Control, n: usize) -> Result<Self, Error> {
        over(TdControl::sarsa(space, settings)?, n)
    }

    /// n-step Expected SARSA: ahead = Σ π(a | sₙ) Q(sₙ, a).
    pub fn expected_sarsa(space: &Space, settings: &Control, n: usize) -> Result<Self, Error> {
        over(TdControl::expected_sarsa(space, settings)?, n)
    }
}

fn over<A: OneStep>(base: A, n: usize) -> Result<NStep<A>, Error> {
    require(n > 0, "the number of steps n", "at least 1", 0.0)?;
    Ok(NStep { window: Window::new(base.gamma()), base, n })
}

impl<A: OneStep> Agent for NStep<A> {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.base.act(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        let ahead = self.base.ahead(step, rng);
        self.window.push(step.pair, step.reward);
        while (step.ends() || self.window.len() == self.n)
            && let Some((pair, target)) = self.window.pop(ahead)
        {
            self.base.update(pair, target);
        }
        self.base.tick(step.ends());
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
}
