//! The fast solver. It may be heuristic, because its values are checked afterwards.

use crate::budget::Budget;
use rl_core::{Mdp, Policy};

/// Values to find, in rewards. At γ = 1 every state can end the episode, and a policy that does
/// not end it loses without bound.
pub(crate) struct Task<'a> {
    pub(crate) mdp: &'a Mdp,
    pub(crate) gamma: f64,
    /// The policy to evaluate, or `None` to optimise.
    pub(crate) policy: Option<&'a Policy>,
    /// Finite values to start from, 0 in terminal states.
    pub(crate) start: Option<&'a [f64]>,
    /// The error bound that the checker should find.
    pub(crate) tolerance: f64,
    pub(crate) budget: Budget,
}

/// Finite values, 0 in terminal states, and the work that they took.
pub(crate) struct Estimate {
    pub(crate) values: Vec<f64>,
    pub(crate) sweeps: u64,
}

/// Returns when the tolerance seems met, progress stalls or the budget is spent.
pub(crate) fn solve(task: &Task<'_>) -> Estimate {
    let Task { mdp, gamma, policy, start, tolerance, budget } = *task;
    let mut values = start.map_or_else(|| vec![0.0; mdp.states()], <[f64]>::to_vec);
    let mut sweeps = 0;
    while !budget.is_spent(sweeps) {
        let mut change = 0.0f64;
        for state in 0..mdp.states() {
            let q = |pair| mdp.reward(pair) + gamma * mdp.row(pair).dot(&values);
            let value = match policy {
                Some(policy) => policy.choices(state).map(|(pair, p)| p * q(pair.index)).sum(),
                None => mdp.space().range(state).map(q).reduce(f64::max).unwrap_or(0.0),
            };
            change = change.max((value - std::mem::replace(&mut values[state], value)).abs());
        }
        sweeps += 1;
        if change <= 0.5 * tolerance * (1.0 - gamma).max(1e-4) {
            break;
        }
    }
    Estimate { values, sweeps }
}
