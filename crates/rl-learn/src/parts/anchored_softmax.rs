//! A softmax of a few preferences that change slowly.

use super::softmax::Softmax;
use rl_core::Generator;
use std::array::from_fn;

/// The most preferences.
pub(crate) const FEW: usize = 4;

/// Within this distance, six terms of the exponential series give 13 digits.
const NEAR: f64 = 1.0 / 64.0;

/// π(a) ∝ exp(h(a)), worked out from the last preferences that were weighed in full: the anchor.
///
/// Each update of a policy waits for the softmax of the one before. The exponential of a small change
/// is a much shorter computation than a whole one, and since the anchor stays put, errors do not add up.
#[derive(Clone, Debug, Default)]
pub(crate) struct AnchoredSoftmax {
    len: usize,
    anchor: [f64; FEW],
    weights: [f64; FEW],
    full: Softmax,
}

impl AnchoredSoftmax {
    #[inline(always)]
    fn anchor_at<const N: usize>(&mut self, preferences: [f64; N]) -> [f64; N] {
        self.full.weigh(&preferences, 1.0);
        let mut shares = self.full.probabilities();
        let weights: [f64; N] = from_fn(|_| shares.next().unwrap_or(0.0));
        self.len = N;
        self.anchor[..N].copy_from_slice(&preferences);
        self.weights[..N].copy_from_slice(&weights);
        weights
    }

    /// The action that a random word picks.
    #[inline(always)]
    pub(crate) fn draw<const N: usize>(&mut self, preferences: [f64; N], word: u32) -> usize {
        let same = (0..N).fold(self.len == N, |same, i| same & (preferences[i] == self.anchor[i]));
        let weights = if same { from_fn(|i| self.weights[i]) } else { self.anchor_at(preferences) };
        let point = (f64::from(word) + 0.5) / Generator::WORDS * weights.iter().sum::<f64>();
        let sums = weights[..N - 1].iter().scan(-0.0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        });
        sums.map(|sum| usize::from(sum < point)).sum()
    }

    /// `scale`·π(a) for each action.
    #[inline(always)]
    pub(crate) fn scaled<const N: usize>(&mut self, preferences: [f64; N], scale: f64) -> [f64; N] {
        let changes: [f64; N] = from_fn(|i| preferences[i] - self.anchor[i]);
        let near = changes.iter().fold(self.len == N, |near, change| near & (change.abs() < NEAR));
        let grown = |i: usize| {
            let (w, d, square) = (self.weights[i], changes[i], changes[i] * changes[i]);
            let term = |a: f64, b: f64| w * (1.0 / a) + w * (1.0 / b) * d;
            (term(1.0, 1.0) + term(2.0, 6.0) * square) + term(24.0, 120.0) * (square * square)
        };
        let weights = if near { from_fn(grown) } else { self.anchor_at(preferences) };
        let total: f64 = weights.iter().sum();
        from_fn(|i| scale * weights[i] / total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_softmax_through_small_and_large_changes() {
        let (mut softmax, mut rng, mut h) =
            (AnchoredSoftmax::default(), Generator::new(1), [0.0; 3]);
        for step in 0..5000 {
            h = h.map(|h| h + if step % 50 == 0 { 1.0 } else { 0.004 } * rng.normal());
            let exact =
                h.map(|own: f64| h.iter().map(|other| (other - own).exp()).sum::<f64>().recip());
            let found = softmax.scaled(h, 1.0);
            assert!((0..3).all(|i| (found[i] / exact[i] - 1.0).abs() < 3e-13), "{step}");
        }
        let draws = [0.1, 0.3, 0.6].map(|at| (at * Generator::WORDS) as u32);
        assert_eq!(draws.map(|word| softmax.draw([0.0, 0.0, 2f64.ln()], word)), [0, 1, 2]);
    }
}
