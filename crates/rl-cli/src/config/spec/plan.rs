//! `[[plan]]`: an exact answer to work out.

use super::ranges::positive;
use super::{Expressions, Name, PolicySpec, Sweep, Values};
use indexmap::IndexMap;
use rl_plan::Planner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

/// A `[[plan]]` table. The default finds the optimal policy by the fastest method.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("choice" = "method"))]
pub struct PlanSpec {
    /// What to call it in the results. By default its method; swept values are added.
    pub name: Option<String>,
    /// Which algorithm plans.
    pub method: Algorithm,
    /// The policy to evaluate. Without it, the plan finds the best one.
    pub policy: Option<PolicySpec>,
    /// Numbers that a formula in `policy` refers to by name. They can be swept.
    #[schemars(extend("needs" = "policy"))]
    pub parameters: IndexMap<String, f64>,
    /// The chance of a random action: the plan finds the best ε-greedy policy, or makes `policy`
    /// ε-greedy ("optimal" with its ties split evenly).
    #[schemars(range(min = 0, max = 1))]
    pub epsilon: Option<f64>,
    /// Whether to compare `policy` with the optimum. By default it is compared, unless it is
    /// "uniform" or "optimal", or `epsilon` is set.
    #[schemars(extend("needs" = "policy"))]
    pub grade: Option<bool>,
    /// The discount factor, in place of the model's.
    #[schemars(range(min = 0, max = 1), extend("excludes" = ["average"]))]
    pub gamma: Option<f64>,
    /// Plan for this many steps. The discount factor is the model's, or else 1.
    #[schemars(range(min = 1, max = 10_000_000), extend("excludes" = ["average"]))]
    pub horizon: Option<usize>,
    /// What each state is worth when the horizon runs out. States that a table leaves out are
    /// worth 0.
    #[schemars(extend("needs" = "horizon"))]
    pub final_values: Option<Values>,
    /// Whether to plan for the long-run reward per step.
    pub average: bool,
    /// What to print beside the values and the policy.
    pub show: Vec<Show>,
    /// Expressions in the model's names. Each is added up under the policy as rewards are.
    pub report: Option<Expressions>,
    /// What it may inherit from the top level.
    #[serde(flatten)]
    pub detail: Detail,
    /// The seed of its trajectories.
    #[schemars(extend("default" = 0))]
    pub seed: Option<u64>,

    /// Stop once a sweep changes no value by this much. The error may be far larger.
    #[schemars(transform = positive, extend("excludes" = ["sweeps"], "for" = ITERATING))]
    pub theta: Option<f64>,
    /// Stop after this many sweeps.
    #[schemars(range(max = 1_000_000_000))]
    #[schemars(extend("for" = [
        "auto", "iterative", "value-iteration", "gauss-seidel", "modified-policy-iteration",
        "natural-policy-gradient", "soft-policy-iteration"
    ]))]
    pub sweeps: Option<u64>,
    /// How many evaluation sweeps follow each greedy one.
    #[default(Planner::EVALUATION_SWEEPS)]
    #[schemars(range(max = 1_000_000), extend("for" = ["modified-policy-iteration"]))]
    pub evaluation_sweeps: u64,
    /// Whether an evaluation sweep uses each new value at once.
    #[schemars(extend("for" = ["iterative", "policy-iteration", "modified-policy-iteration"]))]
    pub in_place: bool,
    /// The step size η.
    #[default(1.0)]
    #[schemars(transform = positive, extend("for" = ["natural-policy-gradient"]))]
    pub eta: f64,
    /// Each step also pays this much times the entropy of its choice.
    #[default(1.0)]
    #[schemars(transform = positive, extend("for" = ["soft-policy-iteration"]))]
    pub temperature: f64,
    /// The policy to start from. By default, the first action in each state.
    #[schemars(extend("for" = ["policy-iteration"]))]
    pub initial_policy: Option<PolicySpec>,
    /// The values to start from, in place of 0.
    #[schemars(extend("for" = ITERATING))]
    pub initial: Option<Values>,
    /// Give up after this many iterations.
    #[schemars(range(min = 1), extend("for" = CAPPED))]
    pub max_sweeps: Option<u64>,
    /// Give up after this many seconds.
    #[schemars(transform = positive, range(max = 1_000_000_000), extend("for" = CAPPED))]
    pub max_seconds: Option<f64>,

    /// Lists of values to try, as `sweep.KEY = [...]`.
    pub sweep: Sweep,
}

const ITERATING: [&str; 6] = [
    "auto",
    "iterative",
    "value-iteration",
    "gauss-seidel",
    "policy-iteration",
    "modified-policy-iteration",
];

const CAPPED: [&str; 8] = [
    "auto",
    "iterative",
    "value-iteration",
    "gauss-seidel",
    "policy-iteration",
    "modified-policy-iteration",
    "natural-policy-gradient",
    "soft-policy-iteration",
];

/// Which algorithm plans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "planning methods"))]
#[non_exhaustive]
pub enum Algorithm {
    /// Choose the fastest method from the model's structure.
    #[default]
    Auto,
    /// Evaluate a policy by solving (I − γP) v = r.
    Direct,
    /// Evaluate a policy by repeated sweeps.
    Iterative,
    /// Optimise by synchronous sweeps.
    ValueIteration,
    /// Optimise by sweeps in place.
    GaussSeidel,
    /// Evaluate and improve a policy until it is stable.
    PolicyIteration,
    /// Improve a policy after a few evaluation sweeps.
    ModifiedPolicyIteration,
    /// Optimise a softmax policy by its exact natural gradient.
    NaturalPolicyGradient,
    /// Optimise the rewards plus the entropy of the policy.
    SoftPolicyIteration,
}

/// The keys that can be set for all plans at the top level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Detail {
    /// The largest error allowed in any of a plan's values.
    #[schemars(transform = positive)]
    #[schemars(extend("default" = Planner::TOLERANCE, "excludes" = ["theta", "sweeps"]))]
    pub tolerance: Option<f64>,
    /// Sample trajectories of a plan's policy. By default `rl run` draws 3 on models of up to
    /// 10,000 states.
    pub trajectories: Option<Trajectories>,
}

/// Which sample trajectories to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Trajectories {
    /// This many from the start.
    Count(#[schemars(range(max = 100))] usize),
    /// As described.
    Described(Paths),
}

impl Trajectories {
    pub(crate) fn paths(&self) -> Paths {
        match self {
            Self::Count(count) => Paths { count: *count, ..Paths::default() },
            Self::Described(paths) => paths.clone(),
        }
    }
}

/// The number, length and ends of sample trajectories.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paths {
    /// How many to draw, from the start or from each state of `from`.
    #[default(1)]
    #[schemars(range(max = 100))]
    pub count: usize,
    /// The most steps in each.
    #[default(20)]
    #[schemars(range(min = 1, max = 10_000))]
    pub steps: usize,
    /// Where they begin.
    #[schemars(title = "a state or a list of states")]
    pub from: Vec<Name>,
    /// States at which they are cut off.
    #[schemars(title = "a state or a list of states")]
    pub until: Vec<Name>,
}

/// Something that is shown only on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "things to show"))]
#[non_exhaustive]
pub enum Show {
    /// The action values.
    Q,
    /// A = I − γP and B = r.
    System,
    /// A⁻¹.
    Inverse,
    /// The values after each sweep, and each improvement.
    Sweeps,
    /// The discounted occupancy.
    Occupancy,
    /// The stationary distribution.
    Stationary,
    /// The time at the edges of the variables' ranges. The commands give it unasked for equations.
    Edges,
}
