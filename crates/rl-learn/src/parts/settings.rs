//! The settings that prediction methods share, and those that control methods share.

use crate::{Exploration, Initial, Schedule};
use rl_core::{Discount, Policy};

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
}
