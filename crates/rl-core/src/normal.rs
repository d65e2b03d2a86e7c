//! Normal numbers from random words, sixteen at a time.

use fearless_simd::{f64x8, prelude::*, u32x16, u64x8};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

/// The transform of Box and Muller (1958): for uniform u and θ, √(−2 ln u)·(cos θ, sin θ) are two
/// independent standard normal numbers. u and θ take a word each, so the chance of falling below any
/// number is right to about 2⁻³².
///
/// It has no branch and no table, which makes it four times as fast as `rand_distr`'s ziggurat. It only
/// adds, multiplies, divides and takes roots, so it gives the same bits on every platform.
#[inline(always)]
pub(crate) fn box_muller<S: Simd>(simd: S, words: &[[u32; 16]], normals: &mut [[f64; 16]]) {
    // In three short loops, more of the work overlaps than in one long one.
    for (words, normals) in words.iter().zip(&mut *normals) {
        let (k, s) = reduce(fraction(pairs(simd, words) << 20));
        k.store_slice(&mut normals[..8]);
        s.store_slice(&mut normals[8..]);
    }
    for normals in &mut *normals {
        let [k, s] = [&normals[..8], &normals[8..]];
        let (k, s) = (f64x8::from_slice(simd, k), f64x8::from_slice(simd, s));
        let ln = k * LN_2 + s * series(s * s, [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5]);
        (ln * -2.0).sqrt().store_slice(&mut normals[..8]);
    }
    for (words, normals) in words.iter().zip(normals) {
        // The top bit picks the half of the circle, and the other 31 the angle within it.
        let (bits, radius) = (pairs(simd, words), f64x8::from_slice(simd, &normals[..8]));
        let radius = f64x8::from_bits(radius.to_bits() | (bits & (1 << 63)));
        let (sin, cos) = sin_cos((fraction((bits >> 32) << 21) - 0.5) * FRAC_PI_2);
        (radius * ((cos - sin) * (cos + sin))).store_slice(&mut normals[..8]);
        ((radius + radius) * (sin * cos)).store_slice(&mut normals[8..]);
    }
}

/// The word for u in the low half of each lane, and that for θ in the high half.
#[inline(always)]
fn pairs<S: Simd>(simd: S, words: &[u32; 16]) -> u64x8<S> {
    u32x16::load_array_ref(simd, words).bitcast()
}

/// The last 52 bits as a binary fraction, plus 2⁻³³, which keeps it above 0.
#[inline(always)]
fn fraction<S: Simd>(bits: u64x8<S>) -> f64x8<S> {
    let between_1_and_2 = f64x8::from_bits((bits & ((1 << 52) - 1)) | 1f64.to_bits());
    between_1_and_2 - (1.0 - 1.0 / (1u64 << 33) as f64)
}

/// A whole k and a small s for which ln u = k ln 2 + 2 artanh s.
#[inline(always)]
fn reduce<S: Simd>(u: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    // A whole number in the last bits of this is added to it.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let exponent = (u.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let k = f64x8::from_bits(exponent | WHOLE.to_bits()) - (WHOLE + 1023.0);
    let m = f64x8::from_bits(u.to_bits() + 1f64.to_bits() - (exponent << 52));
    (k, (m - 1.0) / (m + 1.0))
}

/// sin x and cos x to 11 digits, for |x| ≤ π/4.
#[inline(always)]
fn sin_cos<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let sin = x * series(x * x, [1.0, -6.0, 120.0, -5040.0, 362880.0, -39916800.0]);
    (sin, series(x * x, [1.0, -2.0, 24.0, -720.0, 40320.0, -3628800.0, 479001600.0]))
}

/// Σ xⁱ / divisors[i]. The even and the odd terms are summed apart, so that neither waits for the other.
#[inline(always)]
fn series<S: Simd, const N: usize>(x: f64x8<S>, divisors: [f64; N]) -> f64x8<S> {
    let mut sums = [f64x8::splat(x.simd, 0.0); 2];
    for i in (0..N).rev() {
        let term = f64x8::splat(x.simd, 1.0 / divisors[i]);
        sums[i % 2] = if i + 2 < N { sums[i % 2] * (x * x) + term } else { term };
    }
    sums[0] + sums[1] * x
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Generator;
    use fearless_simd::{Level, dispatch};
    use std::f64::consts::PI;

    #[test]
    fn it_is_the_textbook_transform_at_every_vector_width() {
        let (mut rng, ends) = (Generator::new(1), [0, 1, u32::MAX / 2, 1 << 31, u32::MAX]);
        for case in 0..2000 {
            let word = |_| if case < 50 { ends[rng.below(5)] } else { rng.word() };
            let words: [u32; 16] = std::array::from_fn(word);
            let [narrow, wide] = [Level::baseline(), Level::new()].map(|level| {
                let mut normals = [[0.0; 16]];
                dispatch!(level, simd => box_muller(simd, &[words], &mut normals));
                normals[0]
            });
            assert_eq!(narrow, wide);
            for (i, &[u, turn]) in words.as_chunks().0.iter().enumerate() {
                let radius = (-2.0 * ((f64::from(u) + 0.5) / Generator::WORDS).ln()).sqrt();
                let angle = 2.0 * PI * (f64::from(turn) + 0.25) / Generator::WORDS - FRAC_PI_2;
                assert!((wide[i] - radius * angle.cos()).abs() < 1e-10, "{u} {turn}");
                assert!((wide[i + 8] - radius * angle.sin()).abs() < 1e-10, "{u} {turn}");
            }
        }
    }
}
