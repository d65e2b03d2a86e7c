//! SARSA: on-policy one-step control (Sutton and Barto, §6.4).

use crate::{ActionValues, Behaviour, Bootstrap, Control, Learner, Method, Transition};
use rl_core::{Discount, Error, Generator, Pair, Space};

/// SARSA: choose the next action a′, then δ = r + γQ(s′, a′) − Q(s, a) and Q(s, a) ← Q(s, a) + αδ.
///
/// If every pair is tried for ever and the step sizes meet the Robbins–Monro conditions, Q converges
/// to the values of the best ε-greedy policy under a constant ε, and to q\* if exploration fades.
#[derive(Clone, Debug)]
pub struct Sarsa<S = usize> {
    pub(crate) gamma: f64,
    /// The action a′, until it is taken.
    pub(crate) next: Option<Pair<S>>,
}

impl<Q: ActionValues, B: Behaviour<Q>> Method<Q, B> for Sarsa<Q::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition<Q::State>, rng: &mut Generator) {
        let delta = step.reward + self.gamma * self.ahead(q, pi, step, rng) - q.get(step.pair);
        q.update(step.pair, delta);
    }

    #[inline(always)]
    fn chosen(&mut self, _: Q::State, _: &mut Generator) -> Option<Pair<Q::State>> {
        self.next.take()
    }

    fn start(&mut self, _: &Q) {
        self.next = None;
    }

    fn on_policy(&self) -> bool {
        true
    }
}

impl<Q: ActionValues, B: Behaviour<Q>> Bootstrap<Q, B> for Sarsa<Q::State> {
    fn gamma(&self) -> f64 {
        self.gamma
    }

    /// Q(s′, a′), for an action a′ that is chosen now and taken next.
    #[inline(always)]
    fn ahead(
        &mut self,
        q: &Q,
        pi: &mut B,
        step: &Transition<Q::State>,
        rng: &mut Generator,
    ) -> f64 {
        if step.terminated {
            return 0.0;
        }
        let next = pi.choose(q, step.next, rng);
        self.next = (!step.truncated).then_some(next);
        q.get(next)
    }
}

impl Sarsa {
    /// A learner that has seen nothing yet.
    pub fn new(space: &Space, settings: &Control) -> Result<Learner<Self>, Error> {
        settings.learner(space, Self::with_discount(settings.gamma))
    }
}

impl<S> Sarsa<S> {
    /// The rule alone, for a [`Learner`] with any kind of state.
    pub fn with_discount(gamma: Discount) -> Self {
        Self { gamma: gamma.get(), next: None }
    }
}
