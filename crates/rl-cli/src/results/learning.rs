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
    /// What a user should know to read the results rightly.
    pub notes: Vec<String>,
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
