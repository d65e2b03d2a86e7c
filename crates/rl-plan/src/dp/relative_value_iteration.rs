//! Relative value iteration for average reward (White, 1963): h ← T h, less a constant that keeps
//! the values from growing. T h − h tends to the gains.
//!
//! The sweeps take half steps, h ← h + ½ (T h − h), since full ones oscillate for ever on a
//! periodic model (Schweitzer, 1971).

use super::{Monitor, Run};
use crate::Error;
use crate::criteria::Question;
use crate::numbers::distance;
use rl_core::{Discount, bellman};

pub(super) fn solve(
    question: Question,
    mut h: Vec<f64>,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (mdp, space) = (question.mdp, question.mdp.space());
    // Only differences matter, unless the end of an episode anchors the values at 0.
    let anchored = mdp.terminates() || space.is_terminal(0);
    let (mut gains, mut policy) = (vec![0.0; h.len()], question.model().first_policy());
    while monitor.goes_on() {
        let q = bellman::q_from_v(mdp, Discount::ONE, &h)?;
        let (previous, level) = (gains.clone(), if anchored { 0.0 } else { h[0] });
        for state in space.non_terminal() {
            let (value, pair) = question.rule.value(space, state, |pair| q[pair]);
            (gains[state], policy[state]) = (value - h[state], pair);
            h[state] += 0.5 * gains[state] - level;
        }
        monitor.judge_gains(&gains, distance(&gains, &previous), &h)?;
    }
    Ok(Run { policy: Some(policy), ..monitor.run(gains) })
}
