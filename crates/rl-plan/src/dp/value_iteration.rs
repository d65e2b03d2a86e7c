//! Value iteration: v ← maxₐ (r + γ P v), again and again.
//!
//! For γ < 1 this is a contraction, so it converges to v\* from any start, and a sweep that changes
//! no value by more than Δ leaves an error of at most γΔ / (1 − γ).

use super::{Monitor, Run, sweep};
use crate::Error;
use crate::criteria::Question;
use rl_core::bellman;

/// Synchronous sweeps: every new value comes from the old ones.
pub(super) fn solve(
    question: Question,
    mut v: Vec<f64>,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (mdp, gamma) = (question.mdp, question.criterion.gamma());
    while monitor.goes_on() {
        let q = bellman::q_from_v(mdp, gamma, &v)?;
        let best = |_: &[f64], state| question.rule.value(mdp.space(), state, |pair| q[pair]).0;
        let change = sweep(&mut v, true, best);
        monitor.judge_sweep(&mut v, change)?;
    }
    Ok(monitor.run(v))
}

/// Gauss–Seidel sweeps: each new value is used at once.
pub(super) fn solve_in_place(
    question: Question,
    mut v: Vec<f64>,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (mdp, gamma) = (question.mdp, question.criterion.gamma());
    while monitor.goes_on() {
        let change = sweep(&mut v, true, |v, state| {
            question.rule.value(mdp.space(), state, |pair| bellman::backup(mdp, gamma, v, pair)).0
        });
        monitor.judge_sweep(&mut v, change)?;
    }
    Ok(monitor.run(v))
}
