//! Q-learning: off-policy one-step control (Sutton and Barto, §6.5).

use crate::{ActionValues, Behaviour, Control, Kernel, Learner, Method, Transition};
use rl_core::{Error, Generator, Space};

/// Q-learning: δ = r + γ max Q(s′, ·) − Q(s, a), then Q(s, a) ← Q(s, a) + αδ.
///
/// Q converges to q\* however the agent explores, if every pair is tried for ever and the step sizes
/// meet the Robbins–Monro conditions.
#[derive(Clone, Debug)]
pub struct QLearning {
    pub(crate) gamma: f64,
}

impl<Q: ActionValues, B: Behaviour<Q>> Method<Q, B> for QLearning {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, _: &mut B, step: &Transition<Q::State>, _: &mut Generator) {
        let delta = step.reward + self.gamma * step.ahead(q.max(step.next)) - q.get(step.pair);
        q.update(step.pair, delta);
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        Kernel::control(self.clone(), q, pi)
    }
}

impl QLearning {
    /// A learner that has seen nothing yet.
    pub fn new(space: &Space, settings: &Control) -> Result<Learner<Self>, Error> {
        settings.learner(space, Self { gamma: settings.gamma.get() })
    }
}
