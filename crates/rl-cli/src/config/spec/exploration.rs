//! The keys of methods that explore by design, and of those that learn off-policy from long returns.

use super::ranges::{positive, step_size};
use super::{Control, Initial, PolicySpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// The keys of `method = "kl-ucb"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KlUcb {
    /// The weight of ln ln t in the bound n·KL ≤ ln t + c·ln ln t.
    #[schemars(range(min = 0))]
    pub c: f64,
}

/// The keys of `method = "exp3"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exp3 {
    /// The chance of a random arm, which also sets the step size. By default it is tuned to `steps`.
    #[schemars(transform = step_size)]
    pub epsilon: Option<f64>,
}

/// The keys of `method = "psrl"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Psrl {
    /// How many visits the uniform Dirichlet prior on a pair's outcomes counts as.
    #[default(1.0)]
    #[schemars(range(min = 0.1))]
    pub concentration: f64,
    /// The mean of the normal prior on a pair's mean reward.
    pub prior_mean: f64,
    /// Its standard deviation. By default the size of the largest mean reward.
    #[schemars(transform = positive)]
    pub prior_deviation: Option<f64>,
    /// The standard deviation that rewards are taken to have. By default as `prior_deviation`.
    #[schemars(transform = positive)]
    pub noise: Option<f64>,
}

/// The keys of `method = "ucbvi"` and `method = "ucb-q-learning"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Bonus {
    /// After n visits the bonus is c/√n times the range of what the remaining steps can pay.
    #[default(0.1)]
    #[schemars(range(min = 0))]
    pub c: f64,
}

/// The keys of `method = "rtdp"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rtdp {
    /// The first values of the states, which must be no worse than the optimal ones. By default a
    /// bound from the best reward.
    pub initial: Option<Initial>,
}

/// The keys of `method = "off-policy-monte-carlo-control"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OffPolicyControl {
    /// The policy that acts.
    pub behaviour: PolicySpec,
    /// The first estimates. By default an action is not greedy before its first update.
    pub initial: Option<Initial>,
}

/// The keys of `method = "tree-backup"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TreeBackup {
    /// How it learns and explores.
    #[serde(flatten)]
    pub control: Control,
    /// The steps in a return.
    #[default(3)]
    #[schemars(range(min = 1, max = 1000))]
    pub n: usize,
    /// A fixed policy to act by, in place of exploring around the greedy one.
    #[schemars(extend("excludes" = ["epsilon", "temperature"]))]
    pub behaviour: Option<PolicySpec>,
    /// A fixed policy to learn about, in place of the greedy one.
    #[schemars(extend("needs" = "behaviour"))]
    pub policy: Option<PolicySpec>,
}

/// The keys of `method = "q-sigma"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QSigma {
    /// The keys of tree backup.
    #[serde(flatten)]
    pub backup: TreeBackup,
    /// The degree of sampling σ: 0 is tree backup, and 1 is importance sampling.
    #[default(0.5)]
    #[schemars(range(min = 0, max = 1))]
    pub sigma: f64,
}
