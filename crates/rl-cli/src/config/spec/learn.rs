//! `[[learn]]`: the keys that every learner has.

use super::{FeatureSpec, Method, Name, Sweep};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest run, in steps or episodes.
const MAX_LENGTH: u64 = 1_000_000_000_000;

/// A `[[learn]]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LearnSpec {
    /// What to call it in the results. By default its method; swept values are added.
    pub name: Option<String>,
    /// Which algorithm learns.
    #[serde(flatten)]
    pub method: Method,
    /// What it may inherit from the top level.
    #[serde(flatten)]
    pub runs: Runs,
    /// The seed of its random numbers.
    #[schemars(extend("default" = 0))]
    pub seed: Option<u64>,
    /// On a log, how many times to go through it, in place of `steps` or `episodes`. By default
    /// enough for a million steps.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub passes: Option<u64>,
    /// After every so many steps, go on from a random state and action.
    #[schemars(range(min = 1, max = MAX_LENGTH), extend("excludes" = ["exploring_starts"]))]
    pub restart_every: Option<u64>,
    /// Whether each episode begins with a random state and action.
    #[serde(default)]
    pub exploring_starts: bool,
    /// A further curve for each state = action: how often it is taken.
    #[serde(default)]
    #[schemars(extend("placeholder" = "STATE"))]
    pub tally: IndexMap<String, Name>,
    /// What to print beside the values and the policy.
    #[serde(default)]
    pub show: Vec<Insight>,
    /// How many of the first run's updates to list. By default 10, if `show` has "updates".
    #[schemars(range(min = 1, max = 1000))]
    pub updates: Option<usize>,
    /// Lists of values to try, as `sweep.KEY = [...]`.
    #[serde(default)]
    pub sweep: Sweep,
}

impl LearnSpec {
    /// A learner that inherits its runs and budget from the top level.
    pub fn new(method: Method) -> Self {
        let (name, runs, seed, passes, restart_every, exploring_starts, tally, sweep) =
            Default::default();
        let (show, updates) = Default::default();
        Self {
            name,
            method,
            runs,
            seed,
            passes,
            restart_every,
            exploring_starts,
            tally,
            show,
            updates,
            sweep,
        }
    }
}

/// Something of a learner that is shown only on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "things to show"))]
#[non_exhaustive]
pub enum Insight {
    /// The first run's final action values, and the exact ones.
    Q,
    /// The first run's first updates, one by one.
    Updates,
}

/// The keys that can be set for all learners at the top level.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    /// How many independent runs each learner gets.
    #[serde(rename = "runs")]
    #[schemars(range(min = 1, max = 1_000_000_000), extend("default" = Runs::COUNT))]
    pub count: Option<usize>,
    /// How long a run lasts, in steps.
    #[schemars(range(min = 1, max = MAX_LENGTH))]
    pub steps: Option<u64>,
    /// How long a run lasts, in episodes.
    #[schemars(range(min = 1, max = MAX_LENGTH), extend("excludes" = ["steps"]))]
    pub episodes: Option<u64>,
    /// Cut each episode short after this many steps. By default the model's limit, or else a
    /// million.
    #[schemars(range(min = 1, max = MAX_LENGTH))]
    pub max_episode_steps: Option<u64>,
    /// Learn the best that can be done in this many steps, with a table for each step. The discount
    /// factor is the model's, or else 1. At the top level, plans inherit it too.
    #[schemars(range(min = 1, max = 1_000_000), extend("excludes" = ["max_episode_steps", "features"]))]
    pub horizon: Option<usize>,
    /// Whether `regret`, `optimal-action` and `policy-gap` go by the long-run reward per step. At the
    /// top level, plans inherit it too.
    #[schemars(extend("default" = false, "excludes" = ["horizon"]))]
    pub average: Option<bool>,
    /// Makes a learner's values linear in these features, in place of a table. `initial` then gives
    /// the weights, and the default `alpha` follows from the features.
    pub features: Option<FeatureSpec>,
    /// The curves to record. By default those that suit the problem.
    pub metrics: Option<Vec<Score>>,
    /// At how many evenly spaced times the errors, `policy-gap` and `episodes` are taken.
    #[schemars(range(min = 1, max = 10_000), extend("default" = Runs::CHECKPOINTS))]
    pub checkpoints: Option<u64>,
    /// The steps or episodes over which learners are compared. By default the last tenth.
    #[schemars(title = "a list of a first and a last number")]
    #[schemars(inner(range(min = 1, max = MAX_LENGTH)))]
    pub window: Option<[u64; 2]>,
    /// Whether to write each run's scores to `runs.csv`.
    #[schemars(extend("default" = false))]
    pub save_runs: Option<bool>,
}

impl Runs {
    /// The default number of runs.
    pub const COUNT: usize = 30;
    /// The default number of checkpoints.
    pub const CHECKPOINTS: u64 = 20;
}

/// A metric that a config can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(extend("plural" = "metrics"))]
#[non_exhaustive]
pub enum Score {
    /// The undiscounted sum of an episode's rewards.
    Return,
    /// The steps in an episode.
    Length,
    /// The reward per step.
    Reward,
    /// The sum of all rewards so far.
    TotalReward,
    /// The share of actions that are optimal, from 0 to 1.
    OptimalAction,
    /// What has been lost so far against the optimum. On a discounted task without a `horizon` or
    /// `average`, the sum of the action gaps v\*(s) − q\*(s, a).
    Regret,
    /// The root mean square error against what the method converges to.
    ValueError,
    /// v\* minus the exact value of the greedy or learned policy, from the start.
    PolicyGap,
    /// For prediction, the squared error of the start's value.
    SquaredStartError,
    /// For prediction, the root mean square error with each state weighted by its share of visits.
    WeightedError,
    /// For prediction with features, the size of the Bellman error's projection onto them.
    ProjectedBellmanError,
    /// The episodes finished so far.
    Episodes,
}
