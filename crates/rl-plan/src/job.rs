//! One call of a planner.

use crate::budget::Budget;
use crate::options::Options;
use crate::planner::Observer;
use crate::{Error, Solution, Stop, auto, check};
use rl_core::{Mdp, Policy, Probability};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule<'a> {
    Best,
    Explore(Probability),
    Follow(&'a Policy, &'a [(usize, Policy)]),
}

pub(crate) fn run(
    mdp: &Mdp,
    rule: Rule<'_>,
    options: &Options<'_>,
    _observer: Option<&mut Observer<'_>>,
) -> Result<Solution, Error> {
    let options = options.resolve(mdp, rule)?;
    let gamma = options.criterion.gamma();
    let plain = options.criterion == gamma.into()
        && gamma.get() < 1.0
        && options.method == crate::Method::Auto
        && options.objective == rl_core::Objective::Maximize;
    let policy = match rule {
        Rule::Best if plain => None,
        Rule::Follow(policy, _) if plain => Some(policy),
        _ => return Err(Error::Unfit("only `auto` for discounted reward is available".into())),
    };
    let (tolerance, budget) = (options.tolerance(), Budget::UNLIMITED);
    let task = auto::Task { mdp, gamma: gamma.get(), policy, start: None, tolerance, budget };
    let auto::Estimate { values, sweeps } = auto::solve(&task);
    let proof = check::discounted::check(mdp, gamma.get(), policy, &values);
    Ok(Solution {
        policy: policy
            .cloned()
            .map_or_else(|| Policy::from_pairs(mdp.space(), proof.greedy), Ok)?,
        error_bound: proof.error_bound,
        stop: if proof.error_bound <= tolerance { Stop::Converged } else { Stop::Precision },
        method: options.method,
        iterations: sweeps,
        start_value: mdp.start().map(|start| start.iter().map(|&(s, p)| p * values[s]).sum()),
        values,
        gains: None,
        gain: None,
        gamma,
        ties: proof.ties,
        next_values: None,
        later: Vec::new(),
    })
}
