//! What an experiment found.

use crate::{Clock, Table};

/// A mean across runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The mean of the finite values; NaN if `n` is 0.
    pub mean: f64,
    /// Its standard error; NaN if `n` is below 2.
    pub se: f64,
    /// The number of runs with a finite value.
    pub n: usize,
}

/// One metric over time, averaged across runs.
///
/// A curve keeps every point up to 10,000. A longer one is binned: a point is then the mean of a bin,
/// and stands at the bin's end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Curve {
    /// The metric's name.
    pub metric: String,
    /// What `x` counts.
    pub clock: Clock,
    /// The step or episode of each point, from 1.
    pub x: Vec<u64>,
    /// The points. If the budget is in steps, fewer runs reach the later episodes.
    pub points: Vec<Estimate>,
    /// Each run's own average over its whole length. Neighbouring points are correlated, so this
    /// standard error cannot be had from theirs. For regret and total reward, it is the amount per
    /// step or episode.
    pub overall: Estimate,
    /// The same over the experiment's [window](crate::Experiment::window).
    pub window: Estimate,
}

/// What an [`Experiment`](crate::Experiment) found.
#[derive(Clone, Debug, PartialEq)]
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
    /// The runs that ended with an estimate that is not finite, or a billion times the size of the
    /// rewards and first estimates. They are left out of `values` and `statistics`.
    pub diverged: usize,
    /// The runs whose last greedy policy has an infinite [gap](crate::Metric::PolicyGap).
    pub endless: usize,
    /// One curve for each metric, in order.
    pub curves: Vec<Curve>,
    /// The final [values](crate::Agent::values): by state, or by arm for a bandit method. Empty if
    /// every run diverged.
    pub values: Vec<Estimate>,
    /// The agent's final [statistics](crate::Agent::statistics).
    pub statistics: Vec<(&'static str, Estimate)>,
    /// The first run's final table. An average of tables would be one that no run learned.
    pub first_table: Table,
    /// What each pair was really worth at the end of the first run, if the environment knows.
    pub first_truth: Option<Vec<f64>>,
}

impl Results {
    /// The curve of the metric with this name.
    pub fn curve(&self, metric: &str) -> Option<&Curve> {
        self.curves.iter().find(|curve| curve.metric == metric)
    }
}
