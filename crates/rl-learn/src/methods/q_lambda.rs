//! Watkins's Q(λ): off-policy control with eligibility traces (Sutton and Barto, §12.10).

use crate::{ActionValues, Control, Eligibility, Learner, Method, Trace, TracedQ, Traces};
use rl_core::{Error, Generator, Space, Transition};

/// Watkins's Q(λ): δ = r + γ max Q(s′, ·) − Q(s, a), then Q ← Q + αδz for the traces z of all pairs.
///
/// An action that is not greedy cuts the traces of all earlier steps, and so does the end of an
/// episode. It aims at q\*, and at λ = 0 it is [`QLearning`](crate::QLearning).
#[derive(Clone, Debug)]
pub struct QLambda {
    pub(crate) gamma: f64,
}

impl<Q: ActionValues + Eligibility, B> Method<Q, B> for QLambda {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, _: &mut B, step: &Transition<Q::State>, _: &mut Generator) {
        if q.get(step.pair) < q.max(step.pair.state) {
            q.clear_traces();
        }
        let ahead = step.ahead(q.max(step.next));
        let delta = step.reward + self.gamma * ahead - q.get(step.pair);
        q.update_traced(step.pair, delta, ahead);
    }
}

impl QLambda {
    /// A learner that has seen nothing yet.
    pub fn new(
        space: &Space,
        settings: &Control,
        traces: Traces,
    ) -> Result<Learner<Self, TracedQ>, Error> {
        if traces.kind == Trace::TrueOnline {
            return Err(Error::Invalid(
                "Watkins's Q(λ) has no true online form: use accumulating or replacing traces"
                    .into(),
            ));
        }
        settings.traced_learner(space, Self { gamma: settings.gamma.get() }, traces)
    }
}
