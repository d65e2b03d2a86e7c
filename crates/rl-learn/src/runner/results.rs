//! What an experiment found.

use crate::{Clock, Table};

/// A statistic of one number from each run. No run is ever left out.
///
/// A run *fails* if its number is not finite: its estimates diverged, its greedy policy never ends,
/// or it finished no episode. It then ranks worst, as +∞ for an error and −∞ for a reward.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// The mean. If any run failed it is infinite, or NaN where neither direction is the worse one.
    pub mean: f64,
    /// The standard error of the mean; NaN if there is only one run, or if any failed.
    pub se: f64,
    /// The number of runs.
    pub n: usize,
    /// The median, which is finite while fewer than half of the runs fail. It is kept for a curve's
    /// scores, and for every point of a curve that is taken at checkpoints.
    pub median: Option<f64>,
    /// The number of runs that failed.
    pub failed: usize,
}

impl Estimate {
    /// The mean of `n` finite numbers, with its standard error.
    pub const fn new(mean: f64, se: f64, n: usize) -> Self {
        Self { mean, se, n, median: None, failed: 0 }
    }
}

/// One run's scores on one metric. Where the run failed, they are infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scores {
    /// The run's average over its whole length. For regret and total reward, it is the amount per
    /// step or episode.
    pub overall: f64,
    /// The same over the experiment's [window](crate::Experiment::window).
    pub window: f64,
    /// The run's last point.
    pub last: f64,
}

/// One metric over time, across runs.
///
/// A curve keeps every point up to 10,000. A longer one is binned: a point is then the mean of a bin,
/// and stands at the bin's end. If the budget is in steps, runs finish different numbers of episodes,
/// and a curve by episode ends at the last one that every run finished.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Curve {
    /// The metric's name.
    pub metric: String,
    /// What `x` counts.
    pub clock: Clock,
    /// The step or episode of each point, from 1.
    pub x: Vec<u64>,
    /// The points.
    pub points: Vec<Estimate>,
    /// Each run's own average over its whole length. Neighbouring points are correlated, so this
    /// standard error cannot be had from theirs. For regret and total reward, it is the amount per
    /// step or episode.
    pub overall: Estimate,
    /// The same over the experiment's [window](crate::Experiment::window).
    pub window: Estimate,
    /// Each run's last point.
    pub last: Estimate,
    /// Whether the [`score`](Self::score) is the last point: for running totals and, unless the
    /// experiment has a window, for metrics that are taken at checkpoints.
    pub scored_at_end: bool,
    /// The scores of each run, if the experiment [keeps them](crate::Experiment::keep_runs).
    pub runs: Vec<Scores>,
}

impl Curve {
    /// The one figure that sums the curve up: its last point, or its average over the window.
    pub fn score(&self) -> Estimate {
        if self.scored_at_end { self.last } else { self.window }
    }

    /// What `x` counts, as a word: `step` or `episode`.
    pub fn unit(&self) -> &'static str {
        if self.clock == Clock::Episodes { "episode" } else { "step" }
    }
}

/// What an [`Experiment`](crate::Experiment) found.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Results {
    /// The number of runs.
    pub runs: usize,
    /// The environment steps of all runs.
    pub steps: u64,
    /// The finished episodes of all runs.
    pub episodes: u64,
    /// How many of them the step limit cut short.
    pub truncated: u64,
    /// The runs that ended with an estimate that is not finite, or far beyond the experiment's
    /// [`value_scale`](crate::Experiment::value_scale).
    pub diverged: usize,
    /// The runs whose last greedy policy has an infinite [gap](crate::Metric::PolicyGap).
    pub endless: usize,
    /// One curve for each metric, in order.
    pub curves: Vec<Curve>,
    /// The final [values](crate::Agent::values): by state, or by arm for a bandit method. Their means
    /// are NaN if any run diverged.
    pub values: Vec<Estimate>,
    /// The agent's final [statistics](crate::Agent::statistics).
    pub statistics: Vec<(String, Estimate)>,
    /// The final [weights](crate::Agent::weights) of an agent with features.
    pub weights: Vec<Estimate>,
    /// The first run's final table. An average of tables would be one that no run learned.
    pub first_table: Table,
    /// The first run's final weights.
    pub first_weights: Vec<f64>,
    /// If the agent learns a [policy](crate::Agent::policy), the first run's final chance of each pair.
    pub first_policy: Option<Vec<f64>>,
    /// What each pair was really worth at the end of the first run, if the environment knows.
    pub first_truth: Option<Vec<f64>>,
}

impl Results {
    /// The curve of the metric with this name.
    pub fn curve(&self, metric: &str) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.metric == metric)
    }
}
