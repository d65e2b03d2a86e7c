//! The settings that prediction methods share, and those that control methods share.

use crate::{
    Exploration, Explorer, Initial, Learner, Schedule, TabularQ, TabularV, TracedQ, Traces,
};
use rl_core::{Discount, Error, Policy, PolicySampler, Space};

/// A learner of state values that follows a fixed policy.
pub type Predictor<M, V = TabularV> = Learner<M, V, PolicySampler>;

/// How to learn the values v_π of a fixed policy. A method checks these when it is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// The discount γ.
    pub gamma: Discount,
    /// The step size α.
    pub alpha: Schedule,
    /// The policy π to follow and evaluate.
    pub policy: Policy,
    /// The first estimates, by state.
    pub initial: Initial,
}

impl Prediction {
    /// A constant step size, and estimates that start at 0.
    pub fn new(policy: Policy, gamma: Discount, alpha: f64) -> Self {
        Self { gamma, alpha: Schedule::Constant(alpha), policy, initial: Initial::default() }
    }

    /// The same settings for a learner that follows another policy.
    pub(crate) fn following(&self, behaviour: &Policy) -> Self {
        Self { policy: behaviour.clone(), initial: self.initial.clone(), ..*self }
    }

    /// The learner that applies `method` to a table of state values, with these settings.
    pub fn learner<M>(&self, method: M) -> Result<Predictor<M>, Error> {
        let values = TabularV::new(self.policy.space(), &self.initial, self.alpha)?;
        Ok(Learner { method, values, policy: PolicySampler::new(&self.policy) })
    }
}

/// How to learn action values while exploring. A method checks these when it is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    /// The discount γ.
    pub gamma: Discount,
    /// The step size α.
    pub alpha: Schedule,
    /// How actions are chosen.
    pub exploration: Exploration,
    /// The first estimates, by pair.
    pub initial: Initial,
}

impl Control {
    /// A constant step size, ε-greedy exploration with ε = 0.1, and estimates that start at 0.
    pub fn new(gamma: Discount, alpha: f64) -> Self {
        let (alpha, exploration) = (Schedule::Constant(alpha), Exploration::epsilon(0.1));
        Self { gamma, alpha, exploration, initial: Initial::default() }
    }

    /// The same settings, ε-greedy with this constant ε.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { exploration: Exploration::epsilon(epsilon), ..self }
    }

    /// The learner that applies `method` to a table of action values, with these settings.
    pub fn learner<M>(&self, space: &Space, method: M) -> Result<Learner<M>, Error> {
        let values = TabularQ::new(space, &self.initial, self.alpha)?;
        Ok(Learner { method, values, policy: Explorer::new(self.exploration, space)? })
    }

    /// The same for a table with eligibility traces.
    pub fn traced_learner<M>(
        &self,
        space: &Space,
        method: M,
        traces: Traces,
    ) -> Result<Learner<M, TracedQ>, Error> {
        let values = TracedQ::new(space, &self.initial, self.alpha, self.gamma, traces)?;
        Ok(Learner { method, values, policy: Explorer::new(self.exploration, space)? })
    }
}
