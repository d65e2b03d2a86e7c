//! The softmax distribution.

use super::greedy::maximum;
use fearless_simd::{Level, dispatch, f64x4, prelude::*, u64x4};
use rl_core::Generator;
use std::f64::consts::{LN_2, LOG2_E};

/// π(a) ∝ exp(H(a) / τ), for preferences H.
#[derive(Clone, Debug, Default)]
pub(crate) struct Softmax {
    /// In fours, for vector instructions. Those past the last action are 0.
    weights: Vec<[f64; 4]>,
    actions: usize,
    total: f64,
}

impl Softmax {
    /// Sets π from the preferences.
    #[inline]
    pub(crate) fn weigh(&mut self, preferences: &[f64], temperature: f64) {
        if self.actions != preferences.len() {
            self.actions = preferences.len();
            self.weights.resize(self.actions.div_ceil(4), [0.0; 4]);
        }
        let (max, weights) = (maximum(preferences), &mut self.weights[..]);
        self.total = dispatch!(Level::new(), simd => {
            let mut sums = f64x4::splat(simd, 0.0);
            for (weights, four) in weights.iter_mut().zip(preferences.chunks(4)) {
                let four = weights_of(simd, four, max, temperature);
                four.store_slice(weights);
                sums += four;
            }
            (sums[0] + sums[1]) + (sums[2] + sums[3])
        });
    }

    /// Σ π(a) H(a).
    #[inline(never)]
    pub(crate) fn mean(preferences: &[f64], temperature: f64) -> f64 {
        let (max, mut sum, mut total) = (maximum(preferences), 0.0, 0.0);
        dispatch!(Level::new(), simd => for four in preferences.chunks(4) {
            for (weight, h) in weights_of(simd, four, max, temperature).to_array().iter().zip(four) {
                (sum, total) = (sum + weight * h, total + weight);
            }
        });
        sum / total
    }

    #[inline(always)]
    fn weights(&self) -> &[f64] {
        &self.weights.as_flattened()[..self.actions]
    }

    /// Draws from the softmax of these preferences. π is left unspecified.
    #[inline(always)]
    pub(crate) fn choose(&mut self, preferences: &[f64], temperature: f64, word: u32) -> usize {
        let Ok(four) = <&[f64; 4]>::try_from(preferences) else {
            self.weigh(preferences, temperature);
            return self.draw(word);
        };
        // The commonest length is worth keeping in registers.
        dispatch!(Level::new(), simd => {
            let weights = weights_of(simd, four, maximum(four), temperature).to_array();
            draw(&weights, (weights[0] + weights[1]) + (weights[2] + weights[3]), word)
        })
    }

    /// π(a) for each action.
    #[inline(always)]
    pub(crate) fn probabilities(&self) -> impl Iterator<Item = f64> {
        let scale = self.total.recip();
        self.weights().iter().map(move |weight| weight * scale)
    }

    /// The action that a random word picks.
    #[inline(always)]
    pub(crate) fn draw(&self, word: u32) -> usize {
        draw(self.weights(), self.total, word)
    }
}

#[inline(always)]
fn draw(weights: &[f64], total: f64, word: u32) -> usize {
    let point = (f64::from(word) + 0.5) / Generator::WORDS * total;
    let (mut sum, mut passed) = (-0.0, 0);
    for weight in &weights[..weights.len() - 1] {
        sum += weight;
        passed += usize::from(sum < point);
    }
    passed
}

/// The weights of up to four preferences, and 0 for the rest.
#[inline(always)]
fn weights_of<S: Simd>(simd: S, some: &[f64], max: f64, temperature: f64) -> f64x4<S> {
    let four = f64x4::from_fn(simd, |i| *some.get(i).unwrap_or(&f64::NEG_INFINITY));
    weights(four, f64x4::splat(simd, max), temperature)
}

/// exp((H − max) / τ). Measured from the maximum, it cannot overflow. At τ = 0 it is greedy.
#[inline(always)]
pub(crate) fn weights<S: Simd>(h: f64x4<S>, max: f64x4<S>, temperature: f64) -> f64x4<S> {
    exp(h.simd_eq(max).select(f64x4::splat(h.simd, 0.0), (h - max) * temperature.recip()))
}

/// eˣ for x ≤ 0, to 13 digits. Unlike [`f64::exp`], it takes four numbers at once and gives the same
/// bits on every platform.
#[inline(always)]
fn exp<S: Simd>(x: f64x4<S>) -> f64x4<S> {
    // Adding this rounds to a whole number n, and leaves the exponent field of 2ⁿ in the last bits.
    const ROUND: f64 = (3u64 << 51) as f64 + 1023.0;
    let shifted = x * LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * LN_2;
    // The Taylor series of eʳ, grouped so that its products overlap.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let terms = {
        #[inline(always)]
        |[a, b, c, d]: [f64; 4]| (r * (1.0 / b) + 1.0 / a) + (r * (1.0 / d) + 1.0 / c) * r2
    };
    let late = terms([24.0, 120.0, 720.0, 5040.0])
        + terms([40320.0, 362880.0, 3628800.0, 39916800.0]) * r4;
    let series = terms([1.0, 1.0, 2.0, 6.0]) + late * r4;
    let power: f64x4<S> = (shifted.bitcast::<u64x4<S>>() << 52).bitcast();
    x.simd_lt(-708.0).select(f64x4::splat(x.simd, 0.0), series * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        let exp = |x| dispatch!(Level::new(), simd => exp(f64x4::splat(simd, x))[0]);
        for x in (0..70_000).map(|i| -0.010_113 * f64::from(i)) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-13, "{x}");
        }
        assert_eq!([0.0, -709.0, f64::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0]);
        assert!(exp(f64::NAN).is_nan());
    }
}
