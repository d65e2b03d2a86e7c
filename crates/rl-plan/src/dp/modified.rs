//! Modified policy iteration (Puterman and Shin, 1978): a greedy sweep, then a fixed number of
//! evaluation sweeps for the greedy policy.
//!
//! With no evaluation sweeps this is value iteration, and with endless ones policy iteration. For
//! γ < 1 it converges to v\* from any start.

use super::iterative::evaluation_sweep;
use super::{Monitor, Run, sweep};
use crate::Error;
use crate::criteria::Question;
use crate::numbers::NONE;
use crate::options::Options;
use rl_core::bellman;

pub(super) fn solve(
    question: Question,
    mut v: Vec<f64>,
    options: &Options,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (mdp, gamma) = (question.mdp, question.criterion.gamma());
    let mut greedy = vec![NONE; mdp.states()];
    while monitor.goes_on() {
        // Improvement, which is also a sweep of value iteration.
        let q = bellman::q_from_v(mdp, gamma, &v)?;
        let (best, new): (Vec<_>, Vec<_>) = (0..v.len())
            .map(|state| question.rule.value(mdp.space(), state, |pair| q[pair]))
            .unzip();
        monitor.show_improvement(&v, &greedy, &new)?;
        greedy = new;
        let change = sweep(&mut v, true, |_, state| best[state]);
        if monitor.judge_sweep(&mut v, change)? {
            break;
        }
        // Partial evaluation.
        let policy = question.policy(greedy.clone())?;
        for _ in 0..options.evaluation_sweeps() {
            let change = evaluation_sweep(question, &policy, &mut v, options.in_place)?;
            monitor.show_sweep(&v, change)?;
            if change == 0.0 || monitor.work.is_interrupted() {
                break;
            }
        }
    }
    Ok(monitor.run(v))
}
