//! Numbers with a bound on their rounding, and small operations on vectors.

use std::ops::{Add, Neg};

/// Stands for no state, pair, set or distance.
pub(crate) const NONE: u32 = u32::MAX;

/// A computed number, within `error` of the true one. The error has room to spare for the one
/// rounding in [`upper`](Self::upper) or [`lower`](Self::lower).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounded {
    pub(crate) value: f64,
    pub(crate) error: f64,
}

impl Bounded {
    #[inline]
    pub(crate) fn exact(value: f64) -> Self {
        Self { value, error: 0.0 }
    }

    #[inline]
    pub(crate) fn upper(self) -> f64 {
        self.value + self.error
    }

    #[inline]
    pub(crate) fn lower(self) -> f64 {
        self.value - self.error
    }

    /// Whether the true number is certainly 0.
    #[inline]
    pub(crate) fn is_zero(self) -> bool {
        self.value == 0.0 && self.error == 0.0
    }

    /// Whether the true number may be above 0, or is 0 only because gains and losses cancel.
    #[inline]
    pub(crate) fn may_gain(self) -> bool {
        self.upper() >= 0.0 && !self.is_zero()
    }
}

impl Add for Bounded {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let value = self.value + other.value;
        let error = self.error + other.error + f64::EPSILON * value.abs();
        Self { value, error: rounded_up(error) }
    }
}

impl Neg for Bounded {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

/// The largest absolute value that is finite.
pub(crate) fn norm(values: &[f64]) -> f64 {
    let size = Extent::of(values).size();
    if size.is_finite() {
        return size;
    }
    values.iter().filter(|value| value.is_finite()).fold(0.0, |size, value| value.abs().max(size))
}

/// |a − b|, where equal infinities are no distance apart.
#[inline]
pub(crate) fn gap(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { (a - b).abs() }
}

/// The largest [`gap`].
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |largest, (&a, &b)| larger(gap(a, b), largest))
}

/// A bound that has been through a few roundings, made safe.
#[inline]
pub(crate) fn rounded_up(bound: f64) -> f64 {
    bound * (1.0 + 4.0 * f64::EPSILON)
}

pub(crate) fn add(values: &mut [f64], other: &[f64]) {
    values.iter_mut().zip(other).for_each(|(value, other)| *value += other);
}

/// The mean over a distribution of states.
pub(crate) fn mean(distribution: &[(usize, f64)], values: &[f64]) -> f64 {
    distribution.iter().fold(0.0, |sum, &(state, p)| sum + p * values[state])
}

/// The larger number. One instruction, where `f64::max` spends three on NaN.
#[inline(always)]
pub(crate) fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The smallest and the largest of some numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Extent {
    pub(crate) const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub(crate) fn of<T: Copy + PartialOrd + Into<f64>>(numbers: &[T]) -> Self {
        let Some(&first) = numbers.first() else { return Self::EMPTY };
        let (groups, rest) = numbers.as_chunks::<8>();
        let (mut low, mut high) = ([first; 8], [first; 8]);
        for group in groups {
            for lane in 0..8 {
                low[lane] = if low[lane] < group[lane] { low[lane] } else { group[lane] };
                high[lane] = larger(high[lane], group[lane]);
            }
        }
        let ends = low.into_iter().zip(high).chain(rest.iter().map(|&x| (x, x)));
        ends.map(|(low, high)| Self { low: low.into(), high: high.into() })
            .fold(Self::EMPTY, Self::join)
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { low: -larger(-self.low, -other.low), high: larger(self.high, other.high) }
    }

    pub(crate) fn middle(self) -> f64 {
        (self.low + self.high) / 2.0
    }

    /// The largest distance from the middle.
    pub(crate) fn radius(self) -> f64 {
        (self.high - self.low) / 2.0
    }

    /// The largest distance from 0.
    pub(crate) fn size(self) -> f64 {
        larger(-self.low, self.high)
    }
}
