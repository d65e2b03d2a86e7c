//! Normal numbers from random words, sixteen at a time.

use fearless_simd::{f64x8, prelude::*, u64x8};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

/// The transform of Box and Muller (1958): for uniform u and θ, √(−2 ln u)·(cos θ, sin θ) are two
/// independent standard normal numbers. Each of `bits` gives its low half to u and its high half to θ,
/// so the chance of falling below any number is right to about 2⁻³².
///
/// It needs no branch and no table, unlike a ziggurat. Each of its operations is rounded correctly, so
/// it gives the same bits on every platform.
#[inline(always)]
pub(crate) fn box_muller<S: Simd>(
    simd: S,
    mut bits: impl FnMut() -> u64x8<S>,
    normals: &mut [[f64; 16]],
) {
    // In two short loops, more of the work overlaps than in one long one.
    for normals in &mut *normals {
        let (bits, (first, second)) = (bits(), normals.split_at_mut(8));
        (ln(fraction(bits << 20)) * -2.0).store_slice(first);
        f64x8::from_bits(bits).store_slice(second);
    }
    for normals in normals {
        let (first, second) = normals.split_at_mut(8);
        let (square, bits) =
            (f64x8::from_slice(simd, first), f64x8::from_slice(simd, second).to_bits());
        // The top bit picks the half of the circle, and the other 31 the angle within it.
        let radius = f64x8::from_bits(square.sqrt().to_bits() | (bits & (1 << 63)));
        let (sin, cos) = sin_cos((fraction((bits >> 32) << 21) - 0.5) * FRAC_PI_2);
        (radius * (sin * sin).mul_add_precise(-2.0, 1.0)).store_slice(first);
        (radius * ((sin + sin) * cos)).store_slice(second);
    }
}

/// The last 52 bits as a binary fraction, plus 2⁻³³, which keeps it above 0.
#[inline(always)]
fn fraction<S: Simd>(bits: u64x8<S>) -> f64x8<S> {
    let between_1_and_2 = f64x8::from_bits((bits & ((1 << 52) - 1)) | 1f64.to_bits());
    between_1_and_2 - (1.0 - 1.0 / (1u64 << 33) as f64)
}

/// ln u to 11 digits. With u = 2ᵏ·m for m near 1, it is k ln 2 + 2 artanh((m − 1) / (m + 1)).
#[inline(always)]
fn ln<S: Simd>(u: f64x8<S>) -> f64x8<S> {
    // A whole number in the last bits of this is added to it.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let exponent = (u.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let k = f64x8::from_bits(exponent | WHOLE.to_bits()) - (WHOLE + 1023.0);
    let m = f64x8::from_bits(u.to_bits() + 1f64.to_bits() - (exponent << 52));
    let s = (m - 1.0) / (m + 1.0);
    s.mul_add_precise(series(s * s, [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5]), k * LN_2)
}

/// sin x and cos x to 12 digits, for |x| ≤ π/4.
#[inline(always)]
fn sin_cos<S: Simd>(x: f64x8<S>) -> (f64x8<S>, f64x8<S>) {
    let sin = x * series(x * x, [1.0, -6.0, 120.0, -5040.0, 362880.0, -39916800.0, 6227020800.0]);
    (sin, series(x * x, [1.0, -2.0, 24.0, -720.0, 40320.0, -3628800.0, 479001600.0]))
}

/// Σ xⁱ / divisors[i].
#[inline(always)]
fn series<S: Simd, const N: usize>(x: f64x8<S>, divisors: [f64; N]) -> f64x8<S> {
    let mut sum = f64x8::splat(x.simd, 1.0 / divisors[N - 1]);
    for divisor in divisors[..N - 1].iter().rev() {
        sum = sum.mul_add_precise(x, 1.0 / divisor);
    }
    sum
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
                let bits = std::array::from_fn(|i| u64::from(words[2 * i + 1]) << 32 | u64::from(words[2 * i]));
                dispatch!(level, simd => box_muller(simd, || u64x8::load_array(simd, bits), &mut normals));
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
