//! Policy iteration (Howard, 1960): evaluate the policy, make it greedy for its values, and repeat
//! until no state changes its action.
//!
//! Each round gives a better policy, so the last is optimal. A state keeps its action on ties,
//! which stops the method from flipping between equal policies.

use super::iterative::evaluation_sweep;
use super::{Monitor, Run, direct};
use crate::auto::gain::settle_in_best;
use crate::auto::policy_iteration::height;
use crate::certify::ties::ties;
use crate::criteria::{Question, Rule, pairs_of};
use crate::graph::{self, EndComponents};
use crate::linear::Stage;
use crate::model::Model;
use crate::numbers::NONE;
use crate::options::Options;
use crate::tuning::REFERENCE_SHARE;
use crate::{Error, Stop};
use rl_core::{Policy, bellman};
use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// For discounted and total reward. With a θ, policies are evaluated by sweeps from the values `v`.
pub(super) fn solve(
    question: Question,
    (mut policy, mut old): (Policy, Vec<u32>),
    mut v: Vec<f64>,
    in_place: bool,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (model, mut highest) = (question.model(), i128::MIN);
    loop {
        // Policy evaluation.
        let mut stop = Stop::Converged;
        if monitor.theta().is_some() {
            monitor.start_evaluation(&policy, &mut v);
            while monitor.goes_on() {
                let change = evaluation_sweep(question, &policy, &mut v, in_place)?;
                monitor.judge_sweep(&mut v, change)?;
            }
            stop = monitor.stop();
        } else {
            v = direct::evaluate(&model, &policy, Stage::Eliminate, &mut monitor.work.uncapped());
            monitor.work.spend(1);
        }
        // Policy improvement.
        let q = bellman::q_from_v(question.mdp, question.criterion.gamma(), &v)?;
        let tied =
            ties(&model, &v, |state| 8.0 * f64::EPSILON * v[state].abs().min(f64::MAX), |_| true);
        let mut new = improve(&model, &old, &q, &tied);
        monitor.mend_loops(&v, &q, &mut new);
        let rounds = monitor.show_improvement(&v, &old, &new)?;

        // After exact evaluations, values that fail to rise show that only rounding is at work.
        let stable = new == old || stop == Stop::Converged && height(&v) <= highest;
        if stable || monitor.work.is_spent() {
            let stop = if stable { stop } else { Stop::Limit };
            return Ok(Run { values: v, policy: Some(new), stop, iterations: rounds });
        }
        highest = height(&v);
        (policy, old) = (question.policy(new.clone())?, new);
    }
}

/// Each state keeps its `old` pair if that is `tied` for best, and otherwise takes the tied pair
/// with the largest action value.
fn improve(model: &Model, old: &[u32], q: &[f64], tied: &[bool]) -> Vec<u32> {
    let best = |state: usize| {
        let rivals = model.pairs(state).filter(|&pair| tied[pair]);
        rivals.reduce(|a, b| if q[b] > q[a] { b } else { a }).map_or(old[state], |pair| pair as u32)
    };
    let keeps = |state: usize| tied.get(old[state] as usize) == Some(&true);
    (0..old.len()).map(|state| if keeps(state) { old[state] } else { best(state) }).collect()
}

/// For average reward (Puterman, 1994, section 9.2). Evaluation solves g = P g and g + h = r + P h.
/// Improvement raises P g and, among the actions that tie on that, r + P h.
pub(super) fn solve_average(
    question: Question,
    (mut policy, mut old): (Policy, Vec<u32>),
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let (model, tolerance) = (question.model(), REFERENCE_SHARE * monitor.tolerance());
    let greedy = question.is_greedy();
    let (ends, mut seen) = (EndComponents::new(&model, |_| greedy), HashSet::new());
    loop {
        let evaluation = Question { rule: Rule::Follow(&policy), ..question };
        let found = evaluation.solve(None, tolerance, &mut monitor.work.uncapped())?;
        let (gains, bias) = (&found.proven, found.bias.as_deref().unwrap_or_default());

        // Within an end component, every state can go to the best recurrent class at once.
        let mut new = old.clone();
        for members in ends.sets.members.lists().map(|set| set.iter().map(|&state| state as usize))
        {
            let top =
                members.clone().map(|s| gains.values[s] - gains.error(s)).fold(f64::MIN, f64::max);
            members.filter(|&s| gains.values[s] + gains.error(s) < top).for_each(|s| new[s] = NONE);
        }
        if new != old
            && !old.iter().zip(0..).any(|(&pair, s)| pair == NONE && !model.pairs(s).is_empty())
        {
            graph::steer(&model, &mut new, |pair| ends.inside[pair]);
        } else {
            let q = bellman::q_from_v(question.mdp, question.criterion.gamma(), bias)?;
            new = improve(&model, &old, &q, &gains.ties);
            if new != old && greedy {
                settle_in_best(&model, bias, &mut new);
            }
        }
        let rounds = monitor.show_improvement(bias, &old, &new)?;

        // A policy that comes back shows that only rounding is at work.
        let stable =
            new == old || !seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&new));
        if stable || !monitor.work.spend(1) {
            let stop = if stable { Stop::Converged } else { Stop::Limit };
            return Ok(Run {
                values: found.proven.values,
                policy: Some(new),
                stop,
                iterations: rounds,
            });
        }
        (policy, old) = (question.policy(new.clone())?, new);
    }
}

/// The user's policy, or a deterministic one, with the pair that it takes in each state.
pub(super) fn first_policy(
    question: Question,
    options: &Options,
    start: Option<&[f64]>,
) -> Result<(Policy, Vec<u32>), Error> {
    let pairs = match (options.initial_policy, start) {
        (Some(policy), _) => {
            let followed = if let Rule::Explore(epsilon) = question.rule {
                policy.exploring(epsilon)
            } else {
                policy.clone()
            };
            return Ok((followed, pairs_of(policy)));
        }
        (None, Some(values)) => question.model().greedy(values),
        (None, None) => question.model().first_policy(),
    };
    Ok((question.policy(pairs.clone())?, pairs))
}
