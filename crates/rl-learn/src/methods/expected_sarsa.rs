//! Expected SARSA (Sutton and Barto, §6.6).

use crate::{ActionValues, Behaviour, Bootstrap, Control, Kernel, Learner, Method, Transition};
use rl_core::{Error, Generator, Observation, Space};

/// Expected SARSA: δ = r + γ Σ π(a′ | s′) Q(s′, a′) − Q(s, a), then Q(s, a) ← Q(s, a) + αδ.
///
/// It has the limit of [`Sarsa`](crate::Sarsa), and less variance.
#[derive(Clone, Debug)]
pub struct ExpectedSarsa {
    pub(crate) gamma: f64,
}

impl<Q: ActionValues, B: Behaviour<Q>> Method<Q, B> for ExpectedSarsa {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition<Q::State>, rng: &mut Generator) {
        let delta = step.reward + self.gamma * self.ahead(q, pi, step, rng) - q.get(step.pair);
        q.update(step.pair, delta);
    }

    fn on_policy(&self) -> bool {
        true
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        Kernel::control(self.clone(), q, pi)
    }
}

impl<Q: ActionValues, B: Behaviour<Q>> Bootstrap<Q, B> for ExpectedSarsa {
    fn gamma(&self) -> f64 {
        self.gamma
    }

    /// Σ π(a′ | s′) Q(s′, a′).
    #[inline(always)]
    fn ahead(&mut self, q: &Q, pi: &mut B, step: &Transition<Q::State>, _: &mut Generator) -> f64 {
        step.ahead(q.with_row(step.next, |row| pi.expected(step.next.index(), row)))
    }
}

impl ExpectedSarsa {
    /// A learner that has seen nothing yet.
    pub fn new(space: &Space, settings: &Control) -> Result<Learner<Self>, Error> {
        settings.learner(space, Self { gamma: settings.gamma.get() })
    }
}
