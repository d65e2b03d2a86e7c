//! Discounted sums of rewards.

use crate::Discount;

/// The return G = r₁ + γ r₂ + γ² r₃ + … of a sequence of rewards.
pub fn discounted_return(rewards: &[f64], gamma: Discount) -> f64 {
    rewards.iter().rfold(0.0, |later, reward| reward + gamma.get() * later)
}

/// The return from each step onwards: Gₜ = rₜ₊₁ + γ Gₜ₊₁.
pub fn discounted_returns(rewards: &[f64], gamma: Discount) -> Vec<f64> {
    let mut returns = rewards.to_vec();
    for t in (1..returns.len()).rev() {
        returns[t - 1] += gamma.get() * returns[t];
    }
    returns
}
