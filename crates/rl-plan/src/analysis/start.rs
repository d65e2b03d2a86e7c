//! The start value of a policy alone, for callers that ask thousands of times.

use crate::graph::closed_classes;
use crate::linear::{Side, Solver, Stage};
use crate::model::Model;
use crate::numbers::{NONE, mean};
use crate::work::Work;
use crate::{Error, Planner};
use rl_core::{Discount, Mdp, Policy};

/// The value of a policy from [`Mdp::start_or_uniform`], in rewards. At γ = 1 it may be −∞.
///
/// It visits only the states that the policy can reach, and takes a few microseconds for a few
/// dozen of them. The result is exact up to rounding, but comes without a bound; for that, use
/// [`Planner::evaluate`].
pub fn start_value(mdp: &Mdp, gamma: Discount, policy: &Policy) -> Result<f64, Error> {
    policy.check(mdp)?;
    let start = mdp.start_or_uniform();
    let (chain, local) = Model::new(mdp, gamma.get()).follow_from(policy, &start);
    let chain = chain.model();
    let mut rows = chain.first_policy();
    let (mut solver, mut work) = (Solver::new(&chain, &rows, Stage::Eliminate), Work::unlimited());
    let mut simple = solver.is_exact();
    if simple && !solver.is_proper() {
        let recurrent = closed_classes(&chain, &rows).targets.into_iter();
        let rewards = recurrent
            .map(|state| chain.reward(std::mem::replace(&mut rows[state as usize], NONE) as usize));
        let rewards: Vec<_> = rewards.collect();
        simple = !rewards.iter().any(|reward| reward.may_gain());
        if simple && !rewards.iter().all(|reward| reward.is_zero()) {
            return Ok(f64::NEG_INFINITY);
        }
    }
    if !simple {
        return Ok(mean(&start, &Planner::new(mdp, gamma).evaluate(policy)?.values));
    }
    let reward = |&row: &u32| chain.rows.reward.get(row as usize).copied().unwrap_or(0.0);
    let mut values: Vec<_> = rows.iter().map(reward).collect();
    solver.solve((&chain, &rows), Side::Values, &mut values, 0.0, &mut work);
    Ok(mean(&local, &values))
}
