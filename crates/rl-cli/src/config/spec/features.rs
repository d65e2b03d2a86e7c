//! `features`, and the keys of the methods that are made for them.

use super::ranges::{positive, step_size};
use super::{Initial, Name, PolicySpec, Prediction, Schedule};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// The features x(s) that a learner's values are linear in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[schemars(title = "a table with a `kind`", extend("plural" = "kinds of features"))]
#[non_exhaustive]
pub enum FeatureSpec {
    /// State aggregation: neighbouring states share one weight.
    Groups(Groups),
    /// Tile coding: several sets of groups, each displaced a little.
    Tiles(Tiles),
    /// All products of powers of the variables.
    Polynomial(Terms),
    /// Cosines of the variables and of their sums.
    Fourier(Terms),
    /// A CSV file with the column `state`, and one more for each feature.
    File(FeatureFile),
    /// Rows of features in the config.
    Table(FeatureTable),
    /// A table of values, in spite of `features` at the top level.
    None,
}

/// The keys of `features.kind = "groups"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Groups {
    /// For "groups", into how many equal parts each variable is cut.
    #[default(Parts::Each(10))]
    pub count: Parts,
    /// The state variables to use. By default all.
    #[schemars(title = "a name or a list of names")]
    pub variables: Vec<Name>,
}

/// The keys of `features.kind = "tiles"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tiles {
    /// For "tiles", the number of tilings.
    #[default(8)]
    #[schemars(range(min = 1, max = 1000))]
    pub tilings: usize,
    /// For "tiles", how many tiles of one tiling span each variable.
    #[default(Parts::Each(8))]
    pub tiles: Parts,
    /// The state variables to use. By default all.
    #[schemars(title = "a name or a list of names")]
    pub variables: Vec<Name>,
}

/// Into how many parts variables are cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a whole number from 1, or a list with one for each variable")]
pub enum Parts {
    /// Each into this many.
    Each(#[schemars(range(min = 1, max = 1_000_000))] usize),
    /// Each into its own number.
    Listed(#[schemars(inner(range(min = 1, max = 1_000_000)))] Vec<usize>),
}

/// The keys of a polynomial or Fourier basis.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// For "polynomial" and "fourier", the highest power or frequency of each variable.
    #[default(3)]
    #[schemars(range(min = 1, max = 8191))]
    pub order: usize,
    /// The state variables to use. By default all.
    #[schemars(title = "a name or a list of names")]
    pub variables: Vec<Name>,
}

/// The keys of `features.kind = "file"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FeatureFile {
    /// For "file", a CSV file with the column `state`, and one more for each feature.
    #[schemars(title = "a file name")]
    pub path: String,
}

/// The keys of `features.kind = "table"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FeatureTable {
    /// For "table", the features of each state that is not terminal.
    #[schemars(extend("placeholder" = "STATE"))]
    pub rows: IndexMap<String, Vec<f64>>,
}

/// The keys of the one-step prediction methods that can learn off-policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Updates {
    /// The policy that acts, if it is not `policy`. Updates are weighted by the ratio of the two.
    #[schemars(extend("excludes" = ["lambda", "n"]))]
    pub behaviour: Option<PolicySpec>,
    /// Whether each step makes the expected update of all states, from the model, in place of a
    /// sampled one.
    #[schemars(extend("excludes" = ["lambda", "n"]))]
    pub expected: bool,
}

/// The keys of `method = "emphatic-td"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EmphaticTd {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. By default it follows from the features and γ.
    #[schemars(transform = step_size)]
    pub alpha: Option<Schedule>,
    /// What it learns from.
    #[serde(flatten)]
    pub updates: Updates,
}

/// The keys of `method = "tdc"`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tdc {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The step size α. By default a tenth of the default β.
    #[schemars(transform = step_size)]
    pub alpha: Option<Schedule>,
    /// The step size β of the second weights. By default it follows from the features.
    #[schemars(transform = step_size)]
    pub beta: Option<Schedule>,
    /// What it learns from.
    #[serde(flatten)]
    pub updates: Updates,
}

/// The keys of `method = "lstd"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Lstd {
    /// What it learns.
    #[serde(flatten)]
    pub prediction: Prediction,
    /// The policy that acts, if it is not `policy`. Steps are weighted by the ratio of the two.
    pub behaviour: Option<PolicySpec>,
    /// The decay λ of eligibility traces.
    #[schemars(range(min = 0, max = 1))]
    pub lambda: f64,
    /// The weights solve (A + ridge·I) w = b + ridge·`initial`.
    #[default(1e-6)]
    #[schemars(transform = positive)]
    pub ridge: f64,
}

/// The keys that the policy-gradient methods share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PolicyGradient {
    /// The step size α of the policy. By default it follows from the features and the rewards.
    #[schemars(transform = step_size)]
    pub alpha: Option<Schedule>,
    /// The step size β of the baseline or critic. By default it follows from the features.
    #[schemars(transform = step_size)]
    pub beta: Option<Schedule>,
    /// The first preferences. Random ones are uniform, and new in each run.
    pub initial: Initial,
}

/// The keys of `method = "reinforce"`.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reinforce {
    /// How it learns.
    #[serde(flatten)]
    pub gradient: PolicyGradient,
    /// Whether returns are compared with a learned value of their state.
    #[default(true)]
    pub baseline: bool,
}
