//! An answer with its certificate, and what an observer sees on the way to it.

use crate::check::Ties;
use crate::{Error, Method};
use rl_core::{Discount, Mdp, Policy, bellman};
use std::fmt;

/// Why a method stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Stop {
    /// The error bound is within the tolerance.
    Converged,
    /// It made the number of sweeps asked for.
    Sweeps,
    /// No value changed by θ or more in the last sweep.
    Theta,
    /// Rounding alone keeps the bound above the tolerance.
    Precision,
    /// A cap on sweeps or time ran out. Found only inside [`Error::Limit`].
    Limit,
    /// The method gave up short of the tolerance. Found only inside [`Error::Stalled`].
    Stalled,
}

impl Stop {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Converged => "converged",
            Self::Sweeps => "sweeps",
            Self::Theta => "theta",
            Self::Precision => "precision",
            Self::Limit => "limit",
            Self::Stalled => "stalled",
        }
    }

    /// Whether the method failed to do what was asked, so that its result is no answer.
    pub const fn is_failure(self) -> bool {
        matches!(self, Self::Limit | Self::Stalled)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Values and a policy, with a proven bound on their error. Numbers are in the user's sign: with
/// [`Objective::Minimize`](rl_core::Objective) they are costs.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The value of each state: at the first step of a horizon, and under average reward the
    /// policy's bias, with long-run mean 0. Endless loss at γ = 1 is an infinite value.
    pub values: Vec<f64>,
    /// The best policy found, or the one evaluated. With a horizon, that of the first step.
    pub policy: Policy,
    /// No value (under average reward, no gain) is further than this from the truth.
    pub error_bound: f64,
    /// Why the method stopped.
    pub stop: Stop,
    /// The method that ran.
    pub method: Method,
    /// Sweeps made or, for the two kinds of policy iteration, rounds of improvement.
    pub iterations: u64,
    /// The mean of `values` over the model's start distribution, if it has one.
    pub start_value: Option<f64>,
    /// Under average reward, the long-run reward per step from each state.
    pub gains: Option<Vec<f64>>,
    /// Under average reward, the gain from the start distribution, or else from the first state.
    pub gain: Option<f64>,
    pub(crate) gamma: Discount,
    pub(crate) ties: Ties,
    /// With a horizon, the values one step later.
    pub(crate) next_values: Option<Vec<f64>>,
    /// Each step at which the policy changes, with the new policy.
    pub(crate) later: Vec<(usize, Policy)>,
}

impl Solution {
    /// The actions that the error bound cannot tell from the best in a state, in order. After an
    /// evaluation, these are the actions that are greedy for the policy's values.
    ///
    /// At γ = 1 some of them may loop for ever; [`policy`](Self::policy) avoids that.
    pub fn optimal_actions(&self, state: usize) -> impl Iterator<Item = usize> + Clone {
        let pairs = self.policy.space().available(state);
        pairs.filter(|pair| self.ties.contains(pair.index)).map(|pair| pair.action)
    }

    /// q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′) for each pair of the model that was solved.
    /// Under average reward, the state's gain is subtracted.
    pub fn q_values(&self, mdp: &Mdp) -> Result<Vec<f64>, Error> {
        self.policy.check(mdp)?;
        let next = self.next_values.as_ref().unwrap_or(&self.values);
        let mut q = bellman::q_from_v(mdp, self.gamma, next)?;
        if let Some(gains) = &self.gains {
            mdp.space().iter().for_each(|pair| q[pair.index] -= gains[pair.state]);
        }
        Ok(q)
    }

    /// The policy for a step, counted from 0. It depends on the step only with a horizon.
    pub fn policy_at(&self, step: usize) -> &Policy {
        let started = self.later.partition_point(|&(from, _)| from <= step);
        self.later[..started].last().map_or(&self.policy, |(_, policy)| policy)
    }

    /// The policy of step 0, then each later step at which the policy changes, with the new one.
    pub fn schedule(&self) -> impl Iterator<Item = (usize, &Policy)> {
        let later = self.later.iter().map(|(step, policy)| (*step, policy));
        std::iter::once((0, &self.policy)).chain(later)
    }
}

/// A step of a named method, shown to [`Planner::observer`](crate::Planner::observer).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A sweep over all states has finished.
    Sweep {
        /// The number of sweeps so far, this one included.
        sweep: u64,
        /// The values after it. Under average reward, the estimated gains.
        values: &'a [f64],
        /// Δ, the largest change in a value.
        change: f64,
        /// A proven bound on the distance from `values` to the final answer.
        error_bound: f64,
    },
    /// A policy has been made greedy. Policy iteration ends with one that changes no state.
    Improvement {
        /// The number of improvements so far, this one included.
        round: u64,
        /// The values for which the policy was made greedy.
        values: &'a [f64],
        /// The new policy.
        policy: &'a Policy,
        /// The number of states whose action changed.
        changed: usize,
    },
}
