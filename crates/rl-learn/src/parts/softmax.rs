//! The softmax distribution, for one run or for `N` side by side.
//!
//! A table holds a row for each action, and a row holds a number for each run.

use rl_core::Generator;
use std::array::from_fn;
use std::f64::consts::{LN_2, LOG2_E};

/// π(a) ∝ exp(H(a) / τ), in each of `N` runs.
#[derive(Clone, Debug)]
pub(crate) struct Softmax<const N: usize> {
    weights: Vec<[f64; N]>,
    totals: [f64; N],
}

impl<const N: usize> Softmax<N> {
    pub(crate) fn new() -> Self {
        Self { weights: Vec::new(), totals: [0.0; N] }
    }

    /// Sets π from the preferences H, whose largest in each run is `max`.
    #[inline(always)]
    pub(crate) fn weigh(&mut self, preferences: &[[f64; N]], max: [f64; N], temperature: f64) {
        self.weights.resize(preferences.len(), [0.0; N]);
        for (weights, preferences) in self.weights.iter_mut().zip(preferences) {
            for run in 0..N {
                weights[run] = weight(preferences[run], max[run], temperature);
            }
        }
        self.totals = [0.0; N];
        for weights in &self.weights {
            self.totals = from_fn(|run| self.totals[run] + weights[run]);
        }
    }

    /// The action that each run's word picks.
    #[inline(always)]
    pub(crate) fn draw(&self, words: [u32; N]) -> [usize; N] {
        let point = |run| (f64::from(words[run]) + 0.5) / Generator::WORDS * self.totals[run];
        let (points, mut sums, mut passed) = (from_fn::<_, N, _>(point), [0.0; N], [0; N]);
        for weights in &self.weights[..self.weights.len() - 1] {
            for run in 0..N {
                sums[run] += weights[run];
                passed[run] += usize::from(sums[run] < points[run]);
            }
        }
        passed
    }

    /// Moves the preferences along the gradient of ln π: H(a) ← H(a) + step·(1[a taken] − π(a)).
    #[inline(always)]
    pub(crate) fn ascend(&self, preferences: &mut [[f64; N]], taken: [usize; N], steps: [f64; N]) {
        let rates: [f64; N] = from_fn(|run| steps[run] / self.totals[run]);
        for (action, (preferences, weights)) in
            preferences.iter_mut().zip(&self.weights).enumerate()
        {
            for run in 0..N {
                let gain = if action == taken[run] { steps[run] } else { 0.0 };
                preferences[run] += gain - rates[run] * weights[run];
            }
        }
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
