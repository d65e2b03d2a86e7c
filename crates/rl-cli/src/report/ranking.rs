//! The one ranking of the learners, which every figure and table uses.
//!
//! Learners are ranked by their [score](crate::results::Curve::score), on each metric apart.

use super::metric::{Measured, by_metric};
use super::page::group_by;
use crate::results::{Cell, Learning};
use std::collections::HashSet;
use std::sync::Arc;

/// Learners whose scores can be compared: of one metric, on one model, against one target.
pub(super) struct Contest<'a> {
    /// The best first. Those with failed runs come after all others, the fewest failures first. If the
    /// metric has no better direction, the others keep the order of the config.
    pub(super) rivals: Vec<Measured<'a>>,
}

impl<'a> Contest<'a> {
    fn new(mut rivals: Vec<Measured<'a>>) -> Self {
        let key = |one: &Measured| {
            let score = one.curve.score();
            let middle = score.median.filter(|_| score.failed > 0).unwrap_or(score.mean);
            let merit = one.objective().map_or(0.0, |objective| objective.signed(middle));
            (one.failed() as f64 / score.n as f64, 0.0 - merit)
        };
        rivals.sort_by(|a, b| key(a).0.total_cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
        Self { rivals }
    }

    /// There is none without a rival or a better direction, or if every learner has failed runs.
    pub(super) fn best(&self) -> Option<Measured<'a>> {
        let [first, _, ..] = self.rivals[..] else { return None };
        (first.objective().is_some() && first.failed() == 0).then_some(first)
    }
}

pub(super) struct Ranking<'a> {
    /// For each metric, its contests.
    pub(super) metrics: Vec<Vec<Contest<'a>>>,
    winners: HashSet<(usize, &'a str)>,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(learners: &'a [Cell<Learning>]) -> Self {
        let contest = |one: &Measured<'a>| (Arc::as_ptr(&one.cell.problem), one.target());
        let contests = |all| group_by(all, contest).into_iter().map(Contest::new).collect();
        let metrics: Vec<Vec<_>> = by_metric(learners).into_iter().map(contests).collect();
        let winners = metrics.iter().flatten().filter_map(Contest::best);
        Self { winners: winners.map(|one| (one.index, &*one.curve.metric)).collect(), metrics }
    }

    pub(super) fn is_best(&self, one: Measured<'_>) -> bool {
        self.winners.contains(&(one.index, &*one.curve.metric))
    }

    /// The contests of the first metric that has a better direction. It picks the learners to show
    /// where there are too many.
    pub(super) fn leading(&self) -> Option<&[Contest<'a>]> {
        self.metrics.iter().map(Vec::as_slice).find(|all| all[0].rivals[0].objective().is_some())
    }
}
