//! Learners always maximise, so they are paid costs as negative rewards. These functions give their
//! results back as costs.

use crate::results::{Curve, Estimate, Scores};
use rl_core::Objective;
use rl_learn::Results;

/// Everything but the weights, which for an actor are preferences and keep their sign.
pub(super) fn results(results: &mut Results) {
    let earned =
        |curve: &&mut Curve| matches!(&*curve.metric, "return" | "reward" | "total-reward");
    results.curves.iter_mut().filter(earned).for_each(curve);
    let rewards = results.statistics.iter_mut().filter(|(name, _)| name.contains("reward"));
    rewards.map(|(_, reward)| reward).chain(&mut results.values).for_each(estimate);
    results.first_table.as_mut_slice().iter_mut().for_each(number);
}

pub(super) fn curve(Curve { points, overall, window, last, runs, .. }: &mut Curve) {
    points.iter_mut().chain([overall, window, last]).for_each(estimate);
    let scores =
        runs.iter_mut().flat_map(|Scores { overall, window, last }| [overall, window, last]);
    scores.for_each(number);
}

pub(super) fn estimate(Estimate { mean, median, .. }: &mut Estimate) {
    [mean].into_iter().chain(median).for_each(number);
}

pub(super) fn number(x: &mut f64) {
    *x = Objective::Minimize.signed(*x);
}
