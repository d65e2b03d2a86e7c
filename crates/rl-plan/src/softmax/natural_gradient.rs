//! Natural policy gradient (Kakade, 2001).

use super::positive;
use crate::{Error, Method, Planner, Solution};

impl Planner<'_> {
    /// Finds the optimal values by exact natural policy gradient. From the uniform policy, each step
    /// sets π(a | s) ∝ π(a | s)·exp(η·q_π(s, a) / (1 − γ)).
    ///
    /// If rewards span a range R, then after T steps v\* − v_π ≤ ln |A| / (ηT) + R / ((1 − γ)²T) (Agarwal,
    /// Kakade, Lee and Mahajan, 2021, theorem 16). As η grows, it becomes policy iteration.
    ///
    /// The solution has the last policy and its values, and bounds their distance from v\*. A step
    /// counts as a [sweep](Self::sweeps). It needs a discount below 1.
    pub fn optimize_by_natural_gradient(&mut self, eta: f64) -> Result<Solution, Error> {
        let step = positive("eta", eta)? / (1.0 - self.options.criterion.gamma().get());
        self.iterate_softmax(Method::NaturalPolicyGradient, 0.0, |log_pi, q| log_pi + step * q)
    }
}
