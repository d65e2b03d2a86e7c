//! The start value of a policy alone, for callers that ask thousands of times.

use crate::graph::NONE;
use crate::linear::{Matrix, Solver, Strategy};
use crate::model::Bounded;
use crate::total::Sign;
use crate::vector::mean;
use crate::{Error, Loop, Planner};
use rl_core::{Discount, Mdp, Policy};

/// Up to this many reachable states, the equations are solved at once.
const SMALL: usize = 2_000;

/// The value of a policy from [`Mdp::start_or_uniform`], in rewards. At γ = 1 it may be −∞.
///
/// It visits only the states that the policy can reach, and takes a few microseconds for a few
/// dozen of them. The result is exact up to rounding, but comes without a bound; for that, use
/// [`Planner::evaluate`].
pub fn start_value(mdp: &Mdp, gamma: Discount, policy: &Policy) -> Result<f64, Error> {
    policy.check(mdp)?;
    let start = mdp.start_or_uniform();
    let mut index = vec![NONE; mdp.states()];
    let mut reached = Vec::with_capacity(64);
    let mut reach = |state: usize, reached: &mut Vec<usize>| {
        if index[state] == NONE {
            index[state] = reached.len() as u32;
            reached.push(state);
        }
        index[state] as usize
    };
    let local: Vec<_> = start.iter().map(|&(state, p)| (reach(state, &mut reached), p)).collect();
    let (mut matrix, mut values) = (Matrix::with_capacity(64), Vec::with_capacity(64));
    let taken = |state| policy.choices(state).map(|(pair, share)| (pair.index, share));
    while let Some(&state) = reached.get(matrix.rows()).filter(|_| reached.len() <= SMALL) {
        let mut reward = 0.0;
        let pairs = taken(state).inspect(|&(pair, share)| reward += share * mdp.reward(pair));
        matrix.push_mixture(mdp, gamma.get(), pairs, |next| reach(next, &mut reached));
        values.push(reward);
    }
    let in_full = || Ok(mean(&start, &Planner::new(mdp, gamma).evaluate(policy)?.values));
    if reached.len() > SMALL {
        return in_full();
    }
    let mut solver = Solver::new(matrix, Strategy::Direct);
    let mut endless_loss = false;
    for class in solver.closed() {
        let states = class.iter().map(|&state| reached[state as usize]);
        let reward = |(pair, _)| Bounded { value: mdp.reward(pair), error: mdp.reward_error(pair) };
        let mut signs = states.clone().flat_map(taken).map(reward).map(Sign::of);
        if signs.clone().all(|sign| !sign.may_gain()) {
            endless_loss |= signs.any(|sign| sign == Sign::Loss);
        } else if signs.all(|sign| matches!(sign, Sign::Free | Sign::Gain)) {
            return Err(Error::Unbounded(Loop::new(mdp, states.collect())));
        } else {
            return in_full();
        }
    }
    if endless_loss {
        return Ok(f64::NEG_INFINITY);
    }
    solver.solve(&mut values);
    Some(mean(&local, &values)).filter(|value| value.is_finite()).ok_or(Error::IllConditioned)
}
