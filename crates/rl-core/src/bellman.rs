//! The Bellman operators, for state values v (one per state) and action values q (one per pair).
//!
//! For γ < 1 each operator is a γ-contraction in the largest absolute difference, so applying it
//! again and again converges to its only fixed point: v_π, v\*, q_π or q\*. Terminal states have
//! value 0, and nothing counts after a terminated outcome.

use crate::{Discount, Error, Mdp, Policy, Space};

/// q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′) for the pair with index `pair`.
///
/// This is the inner step of every operator. It checks nothing, and panics if `v` is too short.
#[inline]
pub fn backup(mdp: &Mdp, gamma: Discount, v: &[f64], pair: usize) -> f64 {
    mdp.reward(pair) + gamma.get() * mdp.row(pair).dot(v)
}

/// q(s, a) = r(s, a) + γ Σ p(s′ | s, a) v(s′).
pub fn q_from_v(mdp: &Mdp, gamma: Discount, v: &[f64]) -> Result<Vec<f64>, Error> {
    Error::check_length("state values", mdp.states(), v.len())?;
    if !mdp.shares_rows() {
        return Ok((0..mdp.pairs()).map(|pair| backup(mdp, gamma, v, pair)).collect());
    }
    // The expectation over a shared row is taken once, for all its pairs.
    let csr = mdp.csr();
    let ahead: Vec<f64> = (0..mdp.rows()).map(|row| csr.stored_row(row).dot(v)).collect();
    let q = |(reward, &row): (&f64, &u32)| reward + gamma.get() * ahead[row as usize];
    Ok(csr.reward.iter().zip(csr.row_of).map(q).collect())
}

/// v(s) = Σₐ π(a | s) q(s, a).
pub fn v_from_q(policy: &Policy, q: &[f64]) -> Result<Vec<f64>, Error> {
    Error::check_length("action values", policy.space().pairs(), q.len())?;
    let mean = |state| policy.choices(state).fold(0.0, |sum, (pair, p)| sum + p * q[pair.index]);
    Ok((0..policy.space().states()).map(mean).collect())
}

/// v(s) = maxₐ q(s, a).
pub fn max_q(space: &Space, q: &[f64]) -> Result<Vec<f64>, Error> {
    Error::check_length("action values", space.pairs(), q.len())?;
    let best = |state| q[space.range(state)].iter().copied().reduce(f64::max).unwrap_or(0.0);
    Ok((0..space.states()).map(best).collect())
}

/// The expectation operator, T_π v = r_π + γ P_π v.
pub fn expectation(
    mdp: &Mdp,
    policy: &Policy,
    gamma: Discount,
    v: &[f64],
) -> Result<Vec<f64>, Error> {
    policy.check(mdp)?;
    v_from_q(policy, &q_from_v(mdp, gamma, v)?)
}

/// The optimality operator, (T v)(s) = maxₐ [r(s, a) + γ Σ p(s′ | s, a) v(s′)].
pub fn optimality(mdp: &Mdp, gamma: Discount, v: &[f64]) -> Result<Vec<f64>, Error> {
    max_q(mdp.space(), &q_from_v(mdp, gamma, v)?)
}

/// The expectation operator for q: r(s, a) + γ Σ p(s′ | s, a) Σ π(a′ | s′) q(s′, a′).
pub fn expectation_q(
    mdp: &Mdp,
    policy: &Policy,
    gamma: Discount,
    q: &[f64],
) -> Result<Vec<f64>, Error> {
    policy.check(mdp)?;
    q_from_v(mdp, gamma, &v_from_q(policy, q)?)
}

/// The optimality operator for q: r(s, a) + γ Σ p(s′ | s, a) max q(s′, ·).
pub fn optimality_q(mdp: &Mdp, gamma: Discount, q: &[f64]) -> Result<Vec<f64>, Error> {
    q_from_v(mdp, gamma, &max_q(mdp.space(), q)?)
}
