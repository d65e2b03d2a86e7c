//! SARSA: on-policy one-step control (Sutton and Barto, §6.4).

use crate::{ActionValues, Behaviour, Bootstrap, Control, Kernel, Learner, Method, Transition};
use rl_core::{Discount, Error, Generator, Observation, Space};

/// SARSA: choose the next action a′, then δ = r + γQ(s′, a′) − Q(s, a) and Q(s, a) ← Q(s, a) + αδ.
///
/// If every pair is tried for ever and the step sizes meet the Robbins–Monro conditions, Q converges
/// to the values of the best ε-greedy policy under a constant ε, and to q\* if exploration fades.
#[derive(Clone, Debug)]
pub struct Sarsa<S = usize> {
    pub(crate) gamma: f64,
    /// The state s′ and the index of the pair (s′, a′), until it is taken.
    pub(crate) next: Option<(S, usize)>,
}

impl<Q: ActionValues, B: Behaviour<Q>> Method<Q, B> for Sarsa<Q::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition<Q::State>, rng: &mut Generator) {
        let (next, ahead) = look_ahead(q, pi, step, rng);
        let delta = step.reward + self.gamma * ahead - q.get(step.pair);
        q.update(step.pair, delta);
        self.next = next;
    }

    #[inline(always)]
    fn chosen(&mut self, state: Q::State, _: &mut Generator) -> Option<usize> {
        self.take_next(state)
    }

    fn start(&mut self, _: &Q) {
        self.next = None;
    }

    fn on_policy(&self) -> bool {
        true
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        Kernel::control(Sarsa { gamma: self.gamma, next: None }, q, pi)
    }
}

/// Chooses a′. Returns it, unless the episode ends, and Q(s′, a′).
#[inline(always)]
pub(super) fn look_ahead<Q: ActionValues>(
    q: &Q,
    pi: &mut impl Behaviour<Q>,
    step: &Transition<Q::State>,
    rng: &mut Generator,
) -> (Option<(Q::State, usize)>, f64) {
    if step.terminated {
        return (None, 0.0);
    }
    let (next, ahead) = pi.choose_valued(q, step.next, rng);
    ((!step.truncated).then_some((step.next, next.index)), ahead)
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
        let ahead;
        (self.next, ahead) = look_ahead(q, pi, step, rng);
        ahead
    }
}

impl Sarsa {
    /// A learner that has seen nothing yet.
    pub fn new(space: &Space, settings: &Control) -> Result<Learner<Self>, Error> {
        settings.learner(space, Self::with_discount(settings.gamma))
    }
}

impl<S: Observation> Sarsa<S> {
    /// The pair that was chosen for this state, if one was.
    #[inline(always)]
    pub(super) fn take_next(&mut self, state: S) -> Option<usize> {
        self.next.take().filter(|(next, _)| next.index() == state.index()).map(|(_, pair)| pair)
    }

    /// The rule alone, for a [`Learner`] with any kind of state.
    pub fn with_discount(gamma: Discount) -> Self {
        Self { gamma: gamma.get(), next: None }
    }
}
