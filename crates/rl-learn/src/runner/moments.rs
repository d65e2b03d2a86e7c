//! Means and standard errors across runs, point by point.

use crate::Estimate;
use std::ops::Range;

/// Whether a number counts as finite. The square of a larger one would overflow.
pub(super) fn is_score(x: f64) -> bool {
    x.abs() < 1e140
}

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
    const GROUP: usize = 16;

    fn grow(&mut self, points: usize) {
        if points > self.counts.len() {
            let Self { origins, counts, sums, squares } = self;
            [origins, counts, sums, squares].into_iter().for_each(|v| v.resize(points, 0.0));
        }
    }

    /// Adds the values of some runs, in order. A run may have fewer or more than the others.
    pub(super) fn add(&mut self, runs: impl IntoIterator<Item = impl AsRef<[f64]>>) {
        let runs: Vec<_> = runs.into_iter().collect();
        self.add_slices(&runs.iter().map(AsRef::as_ref).collect::<Vec<_>>());
    }

    fn add_slices(&mut self, runs: &[&[f64]]) {
        let lengths = runs.iter().map(|run| run.len());
        let (shortest, longest) = (lengths.clone().min().unwrap_or(0), lengths.max().unwrap_or(0));
        self.grow(longest);
        let common = shortest / Self::GROUP * Self::GROUP;
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
            for first in (0..common).step_by(Self::GROUP) {
                if !self.add_finite(runs, first) {
                    self.add_any(runs, first..first + Self::GROUP);
                }
            }
        });
        self.add_any(runs, common..longest);
    }

    fn add_any(&mut self, runs: &[&[f64]], points: Range<usize>) {
        for run in runs {
            (points.start..points.end.min(run.len())).for_each(|i| self.add_at(i, run[i], 1));
        }
    }

    /// Adds a value that so many runs share to one of the existing points.
    #[inline(always)]
    pub(super) fn add_at(&mut self, point: usize, value: f64, runs: u64) {
        if !is_score(value) {
            return;
        } else if self.counts[point] == 0.0 {
            self.origins[point] = value;
        }
        let (difference, runs) = (value - self.origins[point], runs as i64 as f64);
        self.counts[point] += runs;
        self.sums[point] += runs * difference;
        self.squares[point] += runs * (difference * difference);
    }

    /// Does the same for a group of points in vector registers, unless some value is not finite.
    #[inline(always)]
    fn add_finite(&mut self, runs: &[&[f64]], first: usize) -> bool {
        let points = first..first + Self::GROUP;
        let group =
            |all: &[f64]| *all[first..].first_chunk::<{ Self::GROUP }>().expect("a whole group");
        let (counts, old, new) = (group(&self.counts), group(&self.origins), group(runs[0]));
        let origins: [_; Self::GROUP] =
            std::array::from_fn(|i| if counts[i] == 0.0 { new[i] } else { old[i] });
        let (mut sums, mut squares) = (group(&self.sums), group(&self.squares));
        for run in runs {
            let values = group(run);
            for i in 0..Self::GROUP {
                let difference = values[i] - origins[i];
                sums[i] += difference;
                squares[i] += difference * difference;
            }
        }
        let small =
            |all: &[f64], limit| all.iter().fold(true, |small, x| small & (x.abs() < limit));
        let finite = small(&origins, 1e130) & small(&squares, 1e260);
        if finite {
            self.origins[points.clone()].copy_from_slice(&origins);
            self.sums[points.clone()].copy_from_slice(&sums);
            self.squares[points.clone()].copy_from_slice(&squares);
            self.counts[points].iter_mut().for_each(|count| *count += runs.len() as f64);
        }
        finite
    }

    /// Adds the runs of another.
    pub(super) fn merge(&mut self, other: &Self) {
        self.grow(other.counts.len());
        let points = other.counts.len();
        let [origins, counts, sums, squares] =
            [&mut self.origins, &mut self.counts, &mut self.sums, &mut self.squares]
                .map(|all| &mut all[..points]);
        let [their_origins, their_sums, their_squares] =
            [&other.origins, &other.sums, &other.squares].map(|all| &all[..points]);
        // A point with no values has sums of 0, and adds nothing whatever its origin.
        for (i, &count) in other.counts.iter().enumerate() {
            origins[i] = if counts[i] == 0.0 { their_origins[i] } else { origins[i] };
            let shift = their_origins[i] - origins[i];
            counts[i] += count;
            sums[i] += their_sums[i] + count * shift;
            squares[i] += their_squares[i] + shift * (2.0 * their_sums[i] + count * shift);
        }
    }

    /// The same, without a copy if there are no runs yet.
    pub(super) fn absorb(&mut self, other: Self) {
        if self.counts.is_empty() { *self = other } else { self.merge(&other) }
    }

    /// The statistics of `runs` runs. A run that gave no finite value makes the mean the `worst`.
    pub(super) fn estimates(&self, runs: usize, worst: f64) -> Vec<Estimate> {
        let estimate = |i: usize| {
            let (n, sum) = (self.counts[i], self.sums[i]);
            let failed = runs - n as usize;
            if failed > 0 {
                return Estimate { failed, ..Estimate::new(worst, f64::NAN, runs) };
            }
            let variance = (self.squares[i] - sum * (sum / n)).max(0.0) / (n - 1.0);
            let se = if n < 2.0 { f64::NAN } else { (variance / n).sqrt() };
            Estimate::new(self.origins[i] + sum / n, se, runs)
        };
        (0..self.counts.len()).map(estimate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_moments_keep_their_digits_and_count_every_run() {
        let (mut first, mut second) = (Moments::default(), Moments::default());
        first.add([[1e9 + 1.0, 0.1, f64::INFINITY]]);
        first.add([[1e9 + 2.0, 0.1]]);
        second.add([[1e9 + 6.0, 0.1, 5.0]]);
        first.merge(&second);
        let [spread, agreed, failing] = first.estimates(3, f64::INFINITY)[..] else {
            panic!("three points")
        };
        assert_eq!(spread, Estimate::new(1e9 + 3.0, (7.0f64 / 3.0).sqrt(), 3));
        assert_eq!(agreed, Estimate::new(0.1, 0.0, 3));
        assert_eq!((failing.mean, failing.n, failing.failed), (f64::INFINITY, 3, 2));
    }
}
