//! An answer with its certificate, and what an observer sees on the way to it.

use crate::{Criterion, Error, Method};
use rl_core::{Mdp, Objective, Policy, Probability, bellman};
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
    /// Rounding alone keeps the bound above the tolerance. It is still within the tolerance times
    /// the size of the largest value.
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
    /// Under average reward, the gain from [`Mdp::start_or_uniform`].
    pub gain: Option<f64>,
    pub(crate) origin: Origin,
    /// A bound for each state. Empty if `error_bound` is all that is known.
    pub(crate) errors: Vec<f64>,
    /// Whether each pair may be best.
    pub(crate) ties: Vec<bool>,
    /// With a horizon, the values one step later.
    pub(crate) next_values: Option<Vec<f64>>,
    pub(crate) later: Later,
}

/// The question that a solution answers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub(crate) criterion: Criterion,
    pub(crate) objective: Objective,
    /// Whether it is the optimum among all policies.
    pub(crate) optimizes: bool,
    /// Checksums.
    pub(crate) model: u64,
    pub(crate) final_values: u64,
}

/// A sum that tells lists of numbers apart, and is 0 if all are.
pub(crate) fn checksum<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> u64 {
    let terms = numbers.into_iter().zip(0..).map(|(x, at)| x.to_bits().rotate_left(at % 61));
    terms.fold(0, u64::wrapping_add)
}

/// Tells a model from others with the same states and actions, by a sample of its numbers.
pub(crate) fn fingerprint(mdp: &Mdp) -> u64 {
    let sample = |numbers: &[f64]| checksum(numbers.iter().step_by(1 + numbers.len() / 1021));
    sample(mdp.csr().reward) ^ sample(mdp.csr().probability).wrapping_add(mdp.transitions() as u64)
}

/// How the policy of a horizon goes on after its first step.
#[derive(Clone, Debug)]
pub(crate) enum Later {
    /// A policy that was found: its pairs at the first step, their changes in order of step and
    /// state, and how often it explores.
    Found(Vec<u32>, Vec<Change>, Option<Probability>),
    /// A schedule that was given: each later step with its policy.
    Given(Vec<(usize, Policy)>),
}

/// A state's new choice over a horizon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Change {
    /// The step from which it holds, counted from 0.
    pub step: usize,
    /// The state.
    pub state: u32,
    /// The index of the pair that the state takes.
    pub pair: u32,
}

impl Solution {
    /// The actions that the error bound cannot tell from the best in a state, in order. After an
    /// evaluation, these are the actions that are greedy for the policy's values. If the method was
    /// stopped early, they are the ones that are greedy for its values so far, to within θ.
    ///
    /// At γ = 1 some of them may loop for ever; [`policy`](Self::policy) avoids that.
    pub fn optimal_actions(&self, state: usize) -> impl Iterator<Item = usize> + Clone {
        let pairs = self.policy.space().available(state);
        pairs.filter(|pair| self.ties[pair.index]).map(|pair| pair.action)
    }

    /// q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′) for each pair of the model that was solved.
    /// Under average reward, the state's gain is subtracted.
    pub fn q_values(&self, mdp: &Mdp) -> Result<Vec<f64>, Error> {
        self.policy.check(mdp)?;
        let next = self.next_values.as_ref().unwrap_or(&self.values);
        let mut q = bellman::q_from_v(mdp, self.origin.criterion.gamma(), next)?;
        if let Some(gains) = &self.gains {
            mdp.space().iter().for_each(|pair| q[pair.index] -= gains[pair.state]);
        }
        Ok(q)
    }

    /// No further than this from the truth is a state's value, or its gain under average reward.
    /// Where values differ greatly in size, it is often far below `error_bound`.
    pub fn error(&self, state: usize) -> f64 {
        self.errors.get(state).copied().unwrap_or(self.error_bound)
    }

    /// What the bound is about: gains under average reward, values otherwise.
    pub(crate) fn measured(&self) -> &[f64] {
        self.gains.as_deref().unwrap_or(&self.values)
    }

    /// Each change of the best action after the first step of a horizon, in order of step and
    /// state. Empty for other criteria, and after an evaluation.
    pub fn changes(&self) -> &[Change] {
        if let Later::Found(_, changes, _) = &self.later { changes } else { &[] }
    }

    /// The policy for a step, counted from 0. It depends on the step only with a horizon.
    pub fn policy_at(&self, step: usize) -> Policy {
        let started = self.changes().partition_point(|change| change.step <= step);
        match &self.later {
            Later::Found(first, changes, _) => {
                self.changed(&mut first.clone(), &changes[..started])
            }
            Later::Given(later) => {
                let current = later.iter().rfind(|(from, _)| *from <= step);
                current.map_or(&self.policy, |(_, policy)| policy).clone()
            }
        }
    }

    /// The policy of step 0, then each later step at which the policy changes, with the new one.
    /// They are made one at a time; [`changes`](Self::changes) says the same in less room.
    pub fn schedule(&self) -> impl Iterator<Item = (usize, Policy)> {
        let (mut pairs, given) = match &self.later {
            Later::Found(first, ..) => (first.clone(), &[][..]),
            Later::Given(later) => (Vec::new(), &later[..]),
        };
        let steps = self.changes().chunk_by(|a, b| a.step == b.step);
        let found = steps.map(move |changes| (changes[0].step, self.changed(&mut pairs, changes)));
        std::iter::once((0, self.policy.clone())).chain(given.iter().cloned()).chain(found)
    }

    /// Applies changes to the pairs of a policy that was found, and gives the new policy.
    fn changed(&self, pairs: &mut [u32], changes: &[Change]) -> Policy {
        changes.iter().for_each(|change| pairs[change.state as usize] = change.pair);
        let policy = Policy::from_pairs(self.policy.space(), pairs.to_vec());
        let policy = policy.expect("a change names a pair of its own state");
        if let Later::Found(.., Some(epsilon)) = self.later {
            policy.exploring(epsilon)
        } else {
            policy
        }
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
