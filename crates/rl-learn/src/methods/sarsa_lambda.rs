//! SARSA(λ): on-policy control with eligibility traces (Sutton and Barto, §12.7).

use super::sarsa::look_ahead;
use crate::{
    ActionValues, Behaviour, Control, Eligibility, Kernel, Learner, Method, Sarsa, TracedQ, Traces,
};
use rl_core::{Error, Generator, Space, Transition};

/// SARSA(λ): δ = r + γQ(s′, a′) − Q(s, a), then Q ← Q + αδz for the traces z of all pairs.
///
/// It aims at the values of the policy that it follows, and at λ = 0 it is [`Sarsa`]. The traces are
/// cleared when an episode ends or is cut short. The cost of a step does not grow with the number of
/// states.
#[derive(Clone, Debug)]
pub struct SarsaLambda<S = usize>(pub Sarsa<S>);

impl<Q: ActionValues + Eligibility, B: Behaviour<Q>> Method<Q, B> for SarsaLambda<Q::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, pi: &mut B, step: &Transition<Q::State>, rng: &mut Generator) {
        let (next, ahead) = look_ahead(q, pi, step, rng);
        let delta = step.reward + self.0.gamma * ahead - q.get(step.pair);
        q.update_traced(step.pair, delta, ahead);
        self.0.next = next;
    }

    #[inline(always)]
    fn chosen(&mut self, state: Q::State, _: &mut Generator) -> Option<usize> {
        self.0.take_next(state)
    }

    fn start(&mut self, _: &Q) {
        self.0.next = None;
    }

    fn on_policy(&self) -> bool {
        true
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        let method = SarsaLambda(Sarsa { gamma: self.0.gamma, next: None });
        Kernel::traced_control(method, q.traced()?, pi.epsilon()?)
    }
}

impl SarsaLambda {
    /// A learner that has seen nothing yet.
    pub fn new(
        space: &Space,
        settings: &Control,
        traces: Traces,
    ) -> Result<Learner<Self, TracedQ>, Error> {
        settings.traced_learner(space, Self(Sarsa::with_discount(settings.gamma)), traces)
    }
}
