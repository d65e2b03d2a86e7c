//! Iterative policy evaluation: v ← r_π + γ P_π v, again and again.
//!
//! For γ < 1 this is a contraction, so it converges to v_π from any start, and a sweep that changes
//! no value by more than Δ leaves an error of at most γΔ / (1 − γ).

use super::{Monitor, Run, sweep};
use crate::Error;
use crate::criteria::Question;
use rl_core::{Policy, bellman};

pub(super) fn solve(
    question: Question,
    policy: &Policy,
    mut v: Vec<f64>,
    in_place: bool,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    while monitor.goes_on() {
        let change = evaluation_sweep(question, policy, &mut v, in_place)?;
        monitor.judge_sweep(&mut v, change)?;
    }
    Ok(monitor.run(v))
}

/// v(s) ← Σₐ π(a | s) [r(s, a) + γ Σ p(s′ | s, a) v(s′)] for every state. Returns Δ.
pub(super) fn evaluation_sweep(
    question: Question,
    policy: &Policy,
    v: &mut [f64],
    in_place: bool,
) -> Result<f64, Error> {
    let (mdp, gamma) = (question.mdp, question.criterion.gamma());
    if mdp.shares_rows() && !in_place {
        // The operator on whole vectors takes each shared row once.
        let next = bellman::expectation(mdp, policy, gamma, v)?;
        return Ok(sweep(v, true, |_, state| next[state]));
    }
    Ok(sweep(v, in_place, |v, state| {
        let term = |(pair, share): (rl_core::Pair, f64)| {
            share * bellman::backup(mdp, gamma, v, pair.index)
        };
        policy.choices(state).map(term).fold(0.0, |sum, term| sum + term)
    }))
}
