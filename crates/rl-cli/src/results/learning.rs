//! What a learner achieved over its runs.

use super::{Choices, Limits, Linear};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

pub use rl_learn::{Curve, Estimate, Scores};

/// A learner's [results](rl_learn::Results), to which it dereferences, beside the exact answers.
/// Everything is in the user's sign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learning {
    /// The curves and final values across runs.
    pub results: rl_learn::Results,
    /// The greedy policy of the first run's final table, with ties split evenly; or the policy that the
    /// run learned directly.
    pub policy: Option<Choices>,
    /// If it has features, more about its weights.
    pub linear: Option<Linear>,
    /// What `values` are, in words, unless they are the final estimates averaged over runs.
    pub values_are: Option<String>,
    /// What `values` should converge to, where it was worked out. For a bandit, the true means in
    /// the first run.
    pub exact_values: Option<Vec<f64>>,
    /// The greedy actions that `policy` should converge to, where they were worked out.
    pub exact_policy: Option<Choices>,
    /// What the optimal policy (for prediction, the given one) scores, for each metric where that is
    /// known.
    pub exact_scores: BTreeMap<String, f64>,
    /// What the exact values and policy are, in words.
    pub target: String,
    /// What its `regret` sums, if it has one.
    pub regret: Option<Regret>,
    /// Whether to show the first run's action values.
    pub show_q: bool,
    /// If so, what they should converge to, where that was worked out.
    pub exact_q: Option<Vec<f64>>,
    /// The first run's first updates, if they were asked for.
    pub updates: Vec<Update>,
    /// What a user should know to read the results rightly.
    pub notes: Vec<String>,
}

/// What the metric `regret` sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Regret {
    /// Over pulls, the best mean less that of the arm.
    Bandit,
    /// Over episodes, the optimal value of the start less the expected return.
    Episodic,
    /// Over steps, the optimal gain less the expected reward.
    Average,
    /// Over steps, the discounted action gap v\*(s) − q\*(s, a).
    ActionGaps,
}

impl Regret {
    /// What is summed, as the end of a sentence.
    pub fn sums(self) -> &'static str {
        match self {
            Self::Bandit => "what each pull loses on average against the best arm",
            Self::Episodic => "what each episode loses on average against the optimal policy",
            Self::Average => "what each step loses on average against the best long-run rate",
            Self::ActionGaps => {
                "the discounted action gaps v*(s) − q*(s, a); for the regret of papers, set `horizon` or `average`"
            }
        }
    }
}

/// One update of a learner's table, after a step of its run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Update {
    /// The number of the step, from 1.
    pub step: u64,
    /// The state that it was taken in.
    pub state: String,
    /// Its action.
    pub action: String,
    /// Its reward.
    pub reward: f64,
    /// The state that it reached, unless it terminated.
    pub next: Option<String>,
    /// The entry that was compared with a target, such as `V(3)`.
    pub entry: String,
    /// Its estimate before.
    pub before: f64,
    /// The error δ: the target less that estimate.
    pub delta: f64,
    /// The importance-sampling ratio ρ, if the update was weighted by one.
    pub rho: Option<f64>,
    /// The step size α, unless the update went by traces.
    pub alpha: Option<f64>,
    /// Its estimate afterwards.
    pub after: f64,
    /// The other entries that changed, each with its value before and after.
    pub others: Vec<(String, f64, f64)>,
}

impl Learning {
    /// The curves of the metrics, and then those of the weights.
    pub fn all_curves(&self) -> impl Iterator<Item = &Curve> {
        self.curves.iter().chain(self.linear.iter().flat_map(|linear| &linear.curves))
    }

    /// The exact answers of a prediction with features.
    pub fn limits(&self) -> Option<&Limits> {
        self.linear.as_ref()?.limits.as_ref()
    }

    /// Whether the learner estimates action values, and not state values.
    pub fn by_pair(&self) -> bool {
        matches!(self.first_table, rl_learn::Table::Pairs(_))
    }
}

impl Deref for Learning {
    type Target = rl_learn::Results;

    fn deref(&self) -> &Self::Target {
        &self.results
    }
}

impl DerefMut for Learning {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.results
    }
}
