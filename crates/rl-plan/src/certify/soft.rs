//! The verifier for entropy-regularised values. The soft Bellman operator
//! T v(s) = τ ln Σ exp(q(s, a) / τ) is a γ-contraction, so ‖v − v_τ‖ ≤ ‖T v − v‖ / (1 − γ) (Geist,
//! Scherrer and Pietquin, 2019, proposition 2).

use crate::model::Model;
use crate::numbers::{larger, rounded_up};

/// Bounds the distance from `values` to the fixed point at a temperature τ. At τ = 0 that is v\*.
pub(crate) fn verify(model: &Model, values: &[f64], temperature: f64) -> f64 {
    if !values.iter().all(|value| value.is_finite()) {
        return f64::INFINITY;
    }
    let (mut residual, mut advantages) = (f64::MIN_POSITIVE, Vec::new());
    for state in 0..model.states() {
        advantages.clear();
        advantages.extend(model.pairs(state).map(|pair| model.advantage(values, state, pair)));
        let Some(top) = advantages.iter().map(|a| a.value).reduce(larger) else {
            residual = larger(residual, values[state].abs());
            continue;
        };
        let weights = advantages.iter().map(|a| ((a.value - top) / temperature).exp());
        let bonus = if temperature > 0.0 { temperature * weights.sum::<f64>().ln() } else { 0.0 };
        // T moves by no more than the advantages do. Each weight is off by at most 3ε, they sum to
        // at least 1, and the rest is for the logarithm and the last operations.
        let inherited = advantages.iter().map(|a| a.error).fold(0.0, larger);
        let own = temperature * (4 * advantages.len() + 8) as f64 + 4.0 * (top.abs() + bonus);
        residual = larger(residual, (top + bonus).abs() + inherited + own * f64::EPSILON);
    }
    rounded_up(rounded_up(residual) / (1.0 - model.gamma))
}
