//! What a learner achieved over its runs.

use super::Choices;
use serde::{Deserialize, Serialize};

/// Curves and final values across runs, in the user's sign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learning {
    /// The number of runs.
    pub runs: usize,
    /// The environment steps of all runs.
    pub steps: u64,
    /// The finished episodes of all runs.
    pub episodes: u64,
    /// How many of them a step limit cut short.
    pub truncated: u64,
    /// The runs whose estimates blew up. They are left out of `values` and `statistics`.
    pub diverged: usize,
    /// The runs whose last greedy policy never ends, at γ = 1. Counted only with `policy-gap`.
    pub endless: usize,
    /// One for each metric.
    pub curves: Vec<Curve>,
    /// The final V, max Q or ε-weighted Q of each state; for a bandit, each arm's estimate.
    pub values: Vec<Estimate>,
    /// Other numbers that the method reports, such as the updates made.
    pub statistics: Vec<(String, Estimate)>,
    /// Whether `table` holds action values, and not state values.
    pub by_pair: bool,
    /// The first run's final table.
    pub table: Vec<f64>,
    /// The greedy policy of that table, with ties split evenly.
    pub policy: Option<Choices>,
    /// What `values` should converge to, where it was worked out. For a bandit, the true means in
    /// the first run.
    pub exact_values: Option<Vec<f64>>,
    /// The greedy actions that `policy` should converge to, where they were worked out.
    pub exact_policy: Option<Choices>,
    /// What those exact answers are, in words.
    pub target: String,
    /// What a user should know to read the results rightly.
    pub notes: Vec<String>,
}

impl Learning {
    /// The curve of the metric with this name.
    pub fn curve(&self, metric: &str) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.metric == metric)
    }
}

/// One metric over time, averaged across runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Curve {
    /// The metric's name.
    pub metric: String,
    /// The number of runs that were measured, finite or not.
    pub runs: usize,
    /// What `x` counts: `step` or `episode`.
    pub unit: String,
    /// The step or episode of each point, from 1. In a binned curve, the bin's last.
    pub x: Vec<u64>,
    /// The points.
    pub points: Vec<Estimate>,
    /// Each run's own average over its whole length. For regret, the regret per step or episode.
    pub overall: Estimate,
    /// The same over the learner's `window`, by default the last tenth.
    pub window: Estimate,
    /// What the optimal policy (for prediction, the given one) scores, where that is known.
    pub exact: Option<f64>,
    /// Whether the last point sums the curve up: for totals and, unless the learner names a
    /// `window`, for errors and gaps.
    pub scored_at_end: bool,
}

impl Curve {
    /// The one figure that sums the curve up: its last point, or its average over the window.
    pub fn score(&self) -> Estimate {
        self.points.last().filter(|_| self.scored_at_end).copied().unwrap_or(self.window)
    }
}

/// A mean across runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The mean of the finite values; NaN if `n` is 0.
    pub mean: f64,
    /// Its standard error; NaN if `n` is below 2.
    pub se: f64,
    /// The number of runs with a finite value.
    pub n: usize,
}
