//! The softmax distribution.

use super::greedy::maximum;
use rl_core::Generator;
use std::f64::consts::{LN_2, LOG2_E};

/// π(a) ∝ exp(H(a) / τ), for preferences H.
#[derive(Clone, Debug, Default)]
pub(crate) struct Softmax {
    weights: Vec<f64>,
    total: f64,
}

impl Softmax {
    /// Sets π from the preferences.
    #[inline]
    pub(crate) fn weigh(&mut self, preferences: &[f64], temperature: f64) {
        let max = maximum(preferences);
        self.weights.clear();
        self.weights.extend(preferences.iter().map(|&h| weight(h, max, temperature)));
        self.total = self.weights.iter().sum();
    }

    /// π(a) for each action.
    #[inline(always)]
    pub(crate) fn probabilities(&self) -> impl Iterator<Item = f64> {
        let scale = self.total.recip();
        self.weights.iter().map(move |weight| weight * scale)
    }

    /// The action that a random word picks.
    #[inline(always)]
    pub(crate) fn draw(&self, word: u32) -> usize {
        let point = (f64::from(word) + 0.5) / Generator::WORDS * self.total;
        let (mut sum, mut passed) = (0.0, 0);
        for weight in &self.weights[..self.weights.len() - 1] {
            sum += weight;
            passed += usize::from(sum < point);
        }
        passed
    }
}

/// exp((q − max) / τ): measured from the maximum, it cannot overflow. At τ = 0 it is greedy.
#[inline(always)]
pub(crate) fn weight(q: f64, max: f64, temperature: f64) -> f64 {
    exp(if q == max { 0.0 } else { (q - max) * temperature.recip() })
}

/// eˣ for x ≤ 0, to 13 digits. Unlike [`f64::exp`], it compiles to vector instructions and gives the
/// same bits on every platform.
#[inline(always)]
fn exp(x: f64) -> f64 {
    // Adding this rounds to a whole number n, and leaves the exponent field of 2ⁿ in the last bits.
    const ROUND: f64 = (3u64 << 51) as f64 + 1023.0;
    let shifted = x * LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * LN_2;
    // The Taylor series of eʳ, grouped so that its products overlap.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let terms = |[a, b, c, d]: [f64; 4]| (1.0 / a + 1.0 / b * r) + (1.0 / c + 1.0 / d * r) * r2;
    let late = terms([24.0, 120.0, 720.0, 5040.0])
        + terms([40320.0, 362880.0, 3628800.0, 39916800.0]) * r4;
    let series = terms([1.0, 1.0, 2.0, 6.0]) + late * r4;
    if x < -708.0 { 0.0 } else { series * f64::from_bits(shifted.to_bits() << 52) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (0..70_000).map(|i| -0.010_113 * f64::from(i)) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-13, "{x}");
        }
        assert_eq!([0.0, -709.0, f64::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0]);
        assert!(exp(f64::NAN).is_nan());
    }
}
