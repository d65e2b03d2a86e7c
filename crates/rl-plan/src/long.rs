//! Numbers long enough to hold any sum of 64-bit ones exactly.
//!
//! Where a policy takes 10⁴⁰ steps to leave some states, their values agree to 40 digits, and all
//! that matters is in the differences. So only the values are long: their differences are rounded
//! to 64 bits, and every product is taken there.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use num_traits::float::FloatCore;

/// Every finite `f64` is a whole multiple of 2 to this power.
const UNIT: i32 = -1075;

#[derive(Clone, Debug, Default)]
pub(crate) struct Long(BigInt);

impl Long {
    /// Adds `x` exactly. What is not finite counts as a number beyond the range of `f64`.
    pub(crate) fn plus(&self, x: f64) -> Self {
        let (digits, exponent, sign) = x.integer_decode();
        let digits = BigInt::from(i64::from(sign) * digits as i64);
        Self((digits << (i32::from(exponent) - UNIT)) + &self.0)
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    /// The difference, rounded.
    pub(crate) fn minus(&self, other: &Self) -> f64 {
        Self(&self.0 - &other.0).rounded()
    }

    /// The nearest `f64`, or one within 0.501 units in the last place.
    pub(crate) fn rounded(&self) -> f64 {
        let dropped = self.0.bits().saturating_sub(63);
        let digits = (self.0.magnitude() >> dropped).to_f64().unwrap_or(f64::NAN);
        // The power is taken in two halves, each of which is in range.
        let exponent = dropped.min(2_200) as i32 + UNIT;
        let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
        let size = digits * power(exponent / 2) * power(exponent - exponent / 2);
        if self.0 < BigInt::ZERO { -size } else { size }
    }

    /// b + Σ share · x, for shares that add up to 1 with the `exit`. It is summed as differences
    /// from the likeliest outcome, so its error is in proportion to those.
    pub(crate) fn mean(
        b: f64,
        exit: f64,
        shares: impl Iterator<Item = (usize, f64)> + Clone,
        x: &[Self],
    ) -> Self {
        let (zero, shares) = (Self::default(), shares.map(|(j, share)| (&x[j], share)));
        let outcomes = shares.chain([(&zero, exit)]).filter(|&(_, share)| share > 0.0);
        let base = outcomes.clone().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(&zero, |top| top.0);
        base.plus(outcomes.fold(b, |sum, (value, share)| sum + share * value.minus(base)))
    }
}

#[cfg(test)]
mod tests {
    use super::Long;

    #[test]
    fn sums_are_exact_over_the_whole_range() {
        for small in [5e-324, -1e-300, 0.1, -3.0, 1e290] {
            let large = Long::default().plus(f64::MAX / 2.0);
            assert_eq!((large.plus(small).minus(&large), large.rounded()), (small, f64::MAX / 2.0));
        }
        assert_eq!(Long::default().plus(f64::MAX).plus(f64::MAX).rounded(), f64::INFINITY);
    }
}
