//! Means and standard errors across runs, point by point.

use crate::Estimate;

/// For each point, the count, sum and sum of squares of the finite values.
///
/// The sums are of differences from an origin, one of the values. That keeps the variance accurate
/// when the mean is large, and exactly 0 when all runs agree, with no division for each value.
#[derive(Clone, Debug, Default)]
pub(super) struct Moments {
    origins: Vec<f64>,
    counts: Vec<f64>,
    sums: Vec<f64>,
    squares: Vec<f64>,
}

impl Moments {
    fn grow(&mut self, points: usize) {
        if points > self.counts.len() {
            let Self { origins, counts, sums, squares } = self;
            [origins, counts, sums, squares].into_iter().for_each(|v| v.resize(points, 0.0));
        }
    }

    /// Adds one run's values, of which there may be fewer or more than before.
    pub(super) fn add(&mut self, values: &[f64]) {
        self.grow(values.len());
        let Self { origins, counts, sums, squares } = self;
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
            accumulate(values, origins, counts, sums, squares)
        });
    }

    /// Adds the runs of another.
    pub(super) fn merge(&mut self, other: &Self) {
        self.grow(other.counts.len());
        for (i, &count) in other.counts.iter().enumerate().filter(|&(_, &count)| count > 0.0) {
            if self.counts[i] == 0.0 {
                self.origins[i] = other.origins[i];
            }
            let shift = other.origins[i] - self.origins[i];
            self.counts[i] += count;
            self.sums[i] += other.sums[i] + count * shift;
            self.squares[i] += other.squares[i] + shift * (2.0 * other.sums[i] + count * shift);
        }
    }

    pub(super) fn estimates(&self) -> Vec<Estimate> {
        let estimate = |i: usize| {
            let (n, sum) = (self.counts[i], self.sums[i]);
            let variance = (self.squares[i] - sum * (sum / n)).max(0.0) / (n - 1.0);
            let se = if n < 2.0 { f64::NAN } else { (variance / n).sqrt() };
            Estimate { mean: self.origins[i] + sum / n, se, n: n as usize }
        };
        (0..self.counts.len()).map(estimate).collect()
    }
}

/// Free of branches, so that it is vectorised.
#[inline(always)]
fn accumulate(
    values: &[f64],
    origins: &mut [f64],
    counts: &mut [f64],
    sums: &mut [f64],
    squares: &mut [f64],
) {
    let points = origins.iter_mut().zip(counts).zip(sums.iter_mut().zip(squares));
    for (&value, ((origin, count), (sum, square))) in values.iter().zip(points) {
        // The square of anything larger would overflow, and it has diverged anyway.
        let finite = value.abs() < 1e140;
        let first = if finite { value } else { 0.0 };
        *origin = if *count == 0.0 { first } else { *origin };
        let difference = if finite { value - *origin } else { 0.0 };
        *count += if finite { 1.0 } else { 0.0 };
        *sum += difference;
        *square += difference * difference;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_moments_skip_what_is_not_finite_and_keep_their_digits() {
        let (mut first, mut second) = (Moments::default(), Moments::default());
        first.add(&[1e9 + 1.0, f64::INFINITY]);
        first.add(&[1e9 + 2.0]);
        second.add(&[1e9 + 6.0, 0.1, f64::NAN]);
        second.add(&[f64::NAN, 0.1]);
        first.merge(&second);
        let [spread, agreed, empty] = first.estimates()[..] else { panic!("three points") };
        assert_eq!(spread, Estimate { mean: 1e9 + 3.0, se: (7.0f64 / 3.0).sqrt(), n: 3 });
        assert_eq!(agreed, Estimate { mean: 0.1, se: 0.0, n: 2 });
        assert_eq!(empty.n, 0);
    }
}
