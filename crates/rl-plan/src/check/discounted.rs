//! The checker for γ < 1: ‖v − v\*‖ ≤ ‖T v − v‖ / (1 − γ), and likewise for T_π and v_π.

use super::Ties;
use rl_core::{Mdp, Policy};

/// What one pass over the model proves about some values.
pub(crate) struct Certificate {
    /// The distance to v\* and to the values of `greedy`, or to those of the policy given.
    pub(crate) error_bound: f64,
    /// The pair with the best action value in each state that is not terminal.
    pub(crate) greedy: Vec<u32>,
    pub(crate) ties: Ties,
}

/// Bounds the error of finite `values`, as optimal values or as those of `policy`.
pub(crate) fn check(mdp: &Mdp, gamma: f64, policy: Option<&Policy>, values: &[f64]) -> Certificate {
    let (mut residual, mut rounding) = (0.0f64, 0.0f64);
    let (mut greedy, mut gaps) = (vec![0; mdp.states()], Vec::with_capacity(mdp.pairs()));
    let size = values.iter().fold(0.0f64, |size, v| size.max(v.abs()));
    let mut q = Vec::new();
    for state in 0..mdp.states() {
        let range = mdp.space().range(state);
        q.clear();
        for pair in range.clone() {
            let (row, reward) = (mdp.row(pair), mdp.reward(pair));
            q.push(reward + gamma * row.dot(values));
            let terms = 3 * mdp.outcomes(pair).len() + 2 * range.len() + 6;
            let error = terms as f64 * f64::EPSILON * (reward.abs() + size);
            rounding = rounding.max(error + mdp.reward_error(pair));
        }
        let best = q.iter().copied().reduce(f64::max).unwrap_or(0.0);
        greedy[state] = (range.start + q.iter().position(|&q| q == best).unwrap_or(0)) as u32;
        gaps.extend(q.iter().map(|q| (best - q) as f32));
        let target = policy.map_or(best, |policy| {
            policy.choices(state).map(|(pair, p)| p * q[pair.index - range.start]).sum()
        });
        residual = residual.max((target - values[state]).abs());
    }
    let error_bound = (residual + rounding) / (1.0 - gamma) * (1.0 + 4.0 * f64::EPSILON);
    let slack = 2.0 * (gamma * error_bound + rounding);
    Certificate { error_bound, greedy, ties: Ties { gaps, slack } }
}
