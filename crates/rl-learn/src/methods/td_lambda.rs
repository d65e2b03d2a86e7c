//! TD(λ): prediction with eligibility traces (Sutton and Barto, §12.2 and §12.5).

use crate::{
    Behaviour, Eligibility, Kernel, Learner, Method, Prediction, Predictor, StateValues, TracedV,
    Traces,
};
use rl_core::{Error, Generator, PolicySampler, Transition};

/// TD(λ): δ = r + γV(s′) − V(s), then V ← V + αδz for the traces z of all states.
///
/// The traces are cleared when an episode ends or is cut short. V converges to v_π as it does under
/// [`Td`](crate::Td), but with accumulating traces a large α can make it diverge. The cost of a step
/// does not grow with the number of states.
#[derive(Clone, Debug)]
pub struct TdLambda {
    pub(crate) gamma: f64,
}

impl<V: StateValues + Eligibility, B: Behaviour<V>> Method<V, B> for TdLambda {
    #[inline(always)]
    fn learn(&mut self, v: &mut V, _: &mut B, step: &Transition<V::State>, _: &mut Generator) {
        let ahead = step.ahead(v.value(step.next));
        let delta = step.reward + self.gamma * ahead - v.get(step.pair);
        v.update_traced(step.pair, delta, ahead);
    }

    fn kernel(&self, v: &V, pi: &B) -> Option<Kernel> {
        Kernel::traced_prediction(self.clone(), v.traced()?, pi.fixed()?)
    }
}

impl TdLambda {
    /// A learner that has seen nothing yet.
    pub fn new(settings: &Prediction, traces: Traces) -> Result<Predictor<Self, TracedV>, Error> {
        let Prediction { gamma, alpha, policy, initial } = settings;
        Ok(Learner {
            method: Self { gamma: gamma.get() },
            values: TracedV::new(policy.space(), initial, *alpha, *gamma, traces)?,
            policy: PolicySampler::new(policy),
        })
    }
}
