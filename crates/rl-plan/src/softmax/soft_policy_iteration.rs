//! Soft policy iteration (Haarnoja, Zhou, Abbeel and Levine, 2018, theorem 1).

use super::positive;
use crate::{Error, Method, Planner, Solution};

impl Planner<'_> {
    /// Finds the policy that earns the most when each step also pays τ times the entropy of its choice,
    /// and its values, which solve v(s) = τ ln Σ exp(q(s, a) / τ). For costs, the entropy is a rebate.
    ///
    /// Each round evaluates π with the rewards r − τ ln π, and then sets π(a | s) ∝ exp(q(s, a) / τ). The
    /// values exceed v\* by at most τ ln |A| / (1 − γ). A round counts as a [sweep](Self::sweeps). It needs
    /// a discount below 1.
    pub fn optimize_with_entropy(&mut self, temperature: f64) -> Result<Solution, Error> {
        let tau = positive("the temperature", temperature)?;
        self.iterate_softmax(Method::SoftPolicyIteration, tau, |_, q| q / tau)
    }
}
