//! eˣ for one number, without a call and with the same bits on every platform.

use std::f64::consts::LN_2;

/// eˣ for |x| ≤ 700. It is 2^(n/256)·eʳ for a whole number n, where r is so small that five terms give
/// 12 digits.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // Adding this rounds to n, and leaves n in the last bits.
    const ROUND: f64 = (3u64 << 51) as f64;
    const UNIT: f64 = LN_2 / 256.0;
    let units = x * (1.0 / UNIT);
    let shifted = units + ROUND;
    let (n, rest) = (shifted.to_bits(), units - (shifted - ROUND));
    let power = f64::from_bits(ROOTS[n as usize % 256].wrapping_add(n << 44));
    // The Taylor series in r = UNIT·rest, grouped so that its products overlap.
    let [a, b, c, d] =
        [UNIT, UNIT * UNIT / 2.0, UNIT * UNIT * UNIT / 6.0, UNIT * UNIT * UNIT * UNIT / 24.0];
    let square = rest * rest;
    power * (((1.0 + a * rest) + square * (b + c * rest)) + square * (d * square))
}

/// The bits of 2^(j/256), less what j itself adds to them in `n << 44`.
const ROOTS: &[u64; 256] = &{
    let (mut roots, mut j) = ([0; 256], 0);
    while j < 256 {
        let (mut sum, mut k) = (1.0, 20.0);
        while k > 0.0 {
            (sum, k) = (1.0 + sum * (j as f64 * LN_2 / 256.0) / k, k - 1.0);
        }
        roots[j] = f64::to_bits(sum) - ((j as u64) << 44);
        j += 1;
    }
    roots
};

#[cfg(test)]
mod tests {
    #[test]
    fn exp_agrees_with_the_standard_library() {
        for x in (-69_000..69_000).map(|i| 0.010_113 * f64::from(i)) {
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 2e-13, "{x}");
        }
    }
}
