//! What to optimise, and by which algorithm.

use crate::Error;
use rl_core::Discount;
use std::fmt;
use std::str::FromStr;

/// How the rewards of an episode add up to one number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub enum Criterion {
    /// E Σ γᵗ rₜ over all steps. With γ = 1 this is the total reward, which may be −∞.
    Discounted(#[cfg_attr(feature = "serde", serde(with = "discount"))] Discount),
    /// E Σ γᵗ rₜ over a fixed number of steps, plus the discounted final value.
    Horizon {
        /// The number of decisions, at least 1.
        steps: usize,
        /// The discount, usually 1.
        #[cfg_attr(feature = "serde", serde(with = "discount"))]
        gamma: Discount,
    },
    /// The long-run reward per step. An episode that has ended earns 0 per step.
    Average,
}

/// A discount as a plain number, whose range is checked on reading.
#[cfg(feature = "serde")]
mod discount {
    use rl_core::Discount;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(gamma: &Discount, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(gamma.get())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Discount, D::Error> {
        Discount::new(f64::deserialize(from)?).map_err(D::Error::custom)
    }
}

impl Criterion {
    /// The undiscounted total reward.
    pub const TOTAL: Self = Self::Discounted(Discount::ONE);

    /// The weight of the next state's value.
    pub fn gamma(self) -> Discount {
        match self {
            Self::Discounted(gamma) | Self::Horizon { gamma, .. } => gamma,
            Self::Average => Discount::ONE,
        }
    }
}

impl From<Discount> for Criterion {
    fn from(gamma: Discount) -> Self {
        Self::Discounted(gamma)
    }
}

/// An algorithm. All but `Auto` follow the textbook, sweep for sweep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Method {
    /// Chooses from the model's structure and the progress that it observes.
    #[default]
    Auto,
    /// Evaluates a policy by solving (I − γP_π) v = r_π with an LU factorisation.
    Direct,
    /// Evaluates a policy by sweeps v ← r_π + γP_π v.
    Iterative,
    /// Synchronous sweeps v ← maxₐ (r + γP v).
    ValueIteration,
    /// Value iteration in place, in order of state.
    GaussSeidel,
    /// Evaluates a policy and makes it greedy, until no state changes its action.
    PolicyIteration,
    /// Follows each greedy sweep with a fixed number of evaluation sweeps.
    ModifiedPolicyIteration,
    /// What [`optimize_by_natural_gradient`](crate::Planner::optimize_by_natural_gradient) runs.
    NaturalPolicyGradient,
    /// What [`optimize_with_entropy`](crate::Planner::optimize_with_entropy) runs.
    SoftPolicyIteration,
}

impl Method {
    /// Every method that [`Planner::method`](crate::Planner::method) takes.
    pub const ALL: [Self; 7] = [
        Self::Auto,
        Self::Direct,
        Self::Iterative,
        Self::ValueIteration,
        Self::GaussSeidel,
        Self::PolicyIteration,
        Self::ModifiedPolicyIteration,
    ];

    /// The name that [`FromStr`] reads and [`Display`](fmt::Display) writes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Direct => "direct",
            Self::Iterative => "iterative",
            Self::ValueIteration => "value-iteration",
            Self::GaussSeidel => "gauss-seidel",
            Self::PolicyIteration => "policy-iteration",
            Self::ModifiedPolicyIteration => "modified-policy-iteration",
            Self::NaturalPolicyGradient => "natural-policy-gradient",
            Self::SoftPolicyIteration => "soft-policy-iteration",
        }
    }

    /// What the method does, in one line.
    pub const fn summary(self) -> &'static str {
        match self {
            Self::Auto => "choose the fastest way from the model's structure",
            Self::Direct => "evaluate a policy by solving (I − γP) v = r",
            Self::Iterative => "evaluate a policy by repeated sweeps",
            Self::ValueIteration => "optimise by synchronous sweeps",
            Self::GaussSeidel => "optimise by sweeps in place",
            Self::PolicyIteration => "evaluate and improve a policy until it is stable",
            Self::ModifiedPolicyIteration => "improve a policy after a few evaluation sweeps",
            Self::NaturalPolicyGradient => {
                "optimise a softmax policy by its exact natural gradient"
            }
            Self::SoftPolicyIteration => "optimise the rewards plus the entropy of the policy",
        }
    }

    /// Whether the method can evaluate a given policy (`evaluating`), or find the best one, under
    /// a criterion.
    pub fn fits(self, criterion: Criterion, evaluating: bool) -> bool {
        let endless = !matches!(criterion, Criterion::Horizon { .. });
        let summed = matches!(criterion, Criterion::Discounted(_));
        match self {
            Self::Auto | Self::ValueIteration => true,
            Self::Direct => evaluating && endless,
            Self::Iterative => evaluating,
            Self::GaussSeidel => summed,
            Self::PolicyIteration => !evaluating && endless,
            Self::ModifiedPolicyIteration => !evaluating && summed,
            Self::NaturalPolicyGradient | Self::SoftPolicyIteration => false,
        }
    }

    /// The names of the methods that pass a test, for messages.
    pub(crate) fn list(keep: impl Fn(Self) -> bool) -> String {
        let names = Self::ALL.into_iter().filter(|&method| keep(method));
        names.map(|method| format!("`{method}`")).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(|| {
            Error::Unfit(format!("unknown method `{name}`; use one of {}", Self::list(|_| true)))
        })
    }
}
