//! Small operations on vectors of values.

/// The largest absolute value.
pub(crate) fn norm(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |size, value| if value.abs() > size { value.abs() } else { size })
}

/// |a − b|, where equal infinities are no distance apart.
#[inline]
pub(crate) fn gap(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { (a - b).abs() }
}

/// The largest [`gap`].
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |largest, (&a, &b)| largest.max(gap(a, b)))
}

/// A bound that has been through a few roundings, made safe.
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
