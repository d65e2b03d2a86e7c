//! Finite stand-ins for real numbers: even grids, AR(1) processes and the normal distribution.

use crate::distributions::NEGLIGIBLE;
use std::f64::consts::SQRT_2;

/// `n` evenly spaced points. They are rounded to 15 digits, so that 0.3 is 0.3.
pub(crate) fn linspace(first: f64, last: f64, n: usize) -> Vec<f64> {
    let digits = 14.0 - first.abs().max(last.abs()).log10().floor();
    // Larger powers of ten are not exact.
    let scale = (0.0..=22.0).contains(&digits).then(|| 10f64.powi(digits as i32));
    let point = |i: usize| {
        let x = first + (last - first) * (i as f64 / (n - 1) as f64);
        scale.map_or(x, |scale| (x * scale).round() / scale + 0.0)
    };
    [first].into_iter().chain((1..n - 1).map(point)).chain([last]).collect()
}

/// A Markov chain that stands in for y′ = ρ y + σ ε, with ε standard normal.
pub(crate) struct Process {
    pub(crate) points: Vec<f64>,
    /// The transition probabilities, by rows.
    pub(crate) matrix: Vec<f64>,
}

/// Tauchen's (1986) method: points out to three standard deviations of y, each of which takes the
/// probability that y′ is nearer to it than to any other.
pub(crate) fn tauchen(n: usize, rho: f64, sigma: f64) -> Process {
    let reach = 3.0 * sigma / (1.0 - rho * rho).sqrt();
    let points = linspace(-reach, reach, n);
    let middles = points.windows(2).map(|two| two[0].midpoint(two[1]));
    let cuts: Vec<f64> =
        [f64::NEG_INFINITY].into_iter().chain(middles).chain([f64::INFINITY]).collect();
    let mut matrix = Vec::with_capacity(n * n);
    for y in &points {
        // Each cut keeps its smaller tail, since a difference of numbers near 1 loses its digits.
        let tail = |cut: &f64| {
            (*cut > rho * y, libm::erfc((cut - rho * y).abs() / (sigma * SQRT_2)) / 2.0)
        };
        let tails: Vec<_> = cuts.iter().map(tail).collect();
        let between = tails.windows(2).map(|two| match (two[0], two[1]) {
            ((true, low), (_, high)) => low - high,
            ((_, low), (false, high)) => high - low,
            ((_, low), (_, high)) => 1.0 - low - high,
        });
        matrix.extend(between.map(significant));
    }
    Process { points, matrix }
}

/// Rouwenhorst's (1995) method, which matches the variance and the autocorrelation exactly: the
/// point counts n − 1 switches, each of which keeps its position with probability (1 + ρ) / 2.
pub(crate) fn rouwenhorst(n: usize, rho: f64, sigma: f64) -> Process {
    let reach = sigma * ((n - 1) as f64 / (1.0 - rho * rho)).sqrt();
    let keep = (1.0 + rho) / 2.0;
    // `kept[m][k]` is the chance that k of m switches keep their position.
    let one_more = |row: &Vec<f64>| {
        let (same, fewer) = (row.iter().chain(&[0.0]), [0.0].iter().chain(row));
        Some(
            same.zip(fewer)
                .map(|(same, fewer)| significant(same * (1.0 - keep) + fewer * keep))
                .collect(),
        )
    };
    let kept: Vec<Vec<f64>> = std::iter::successors(Some(vec![1.0]), one_more).take(n).collect();
    let mut matrix = vec![0.0; n * n];
    for (on, row) in matrix.chunks_mut(n).enumerate() {
        for (still_on, p) in kept[on].iter().enumerate() {
            let turned_on = kept[n - 1 - on].iter().rev();
            row[still_on..].iter_mut().zip(turned_on).for_each(|(sum, q)| *sum += p * q);
        }
    }
    Process {
        points: linspace(-reach, reach, n),
        matrix: matrix.into_iter().map(significant).collect(),
    }
}

fn significant(p: f64) -> f64 {
    if p < NEGLIGIBLE { 0.0 } else { p }
}

/// The Gauss–Hermite points and weights of the standard normal distribution, which give the
/// expectation of every polynomial of degree below 2n exactly.
///
/// The points are the eigenvalues of the Jacobi matrix (Golub and Welsch, 1969), found by bisection
/// on its Sturm sequence. A weight is 1 / Σₖ pₖ(x)², over the orthonormal polynomials below n.
pub(crate) fn gauss_hermite(n: usize) -> Vec<(f64, f64)> {
    let roots_below = |x: f64| {
        let pivots = (0..n).scan(1.0, |pivot, k| {
            *pivot = -x - k as f64 / *pivot;
            Some(*pivot)
        });
        pivots.filter(|pivot| pivot.is_sign_negative()).count()
    };
    let root = |index: usize| {
        let (mut low, mut high) = (0.0_f64, 2.0 * (n as f64).sqrt());
        for _ in 0..64 {
            let middle = low.midpoint(high);
            *(if roots_below(middle) > index { &mut high } else { &mut low }) = middle;
        }
        low
    };
    let weighted = |x: f64| {
        let (mut before, mut now, mut sum) = (0.0, 1.0, 1.0);
        for k in (1..n).map(|k| k as f64) {
            (before, now) = (now, (x * now - (k - 1.0).sqrt() * before) / k.sqrt());
            sum += now * now;
        }
        (x, 1.0 / sum)
    };
    let positive: Vec<f64> = (n.div_ceil(2)..n).map(root).collect();
    let middle = (n % 2 == 1).then_some(0.0);
    let points = positive.iter().rev().map(|x| -x).chain(middle).chain(positive.iter().copied());
    points.map(weighted).filter(|&(_, weight)| weight >= NEGLIGIBLE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_has_the_decimals_that_people_write() {
        assert_eq!(linspace(0.0, 1.0, 11), [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]);
        assert_eq!(linspace(-0.3, 0.3, 7)[3].to_bits(), 0);
    }

    #[test]
    fn hermite_points_match_the_moments_of_the_normal() {
        for n in [3, 4, 9, 50, 1000] {
            let points = gauss_hermite(n);
            for (power, moment) in [(0, 1.0), (1, 0.0), (2, 1.0), (4, 3.0)] {
                let sum: f64 = points.iter().map(|(x, weight)| weight * x.powi(power)).sum();
                assert!((sum - moment).abs() < 1e-12, "{n} points, power {power}: {sum}");
            }
        }
    }

    #[test]
    fn rouwenhorst_has_the_mean_and_variance_of_a_step() {
        let Process { points, matrix } = rouwenhorst(9, 0.95, 0.2);
        for (y, row) in points.iter().zip(matrix.chunks(9)) {
            let moment = |power| {
                row.iter().zip(&points).map(|(p, x)| p * (x - 0.95 * y).powi(power)).sum::<f64>()
            };
            assert!((moment(0) - 1.0).abs() + moment(1).abs() + (moment(2) - 0.04).abs() < 1e-13);
        }
    }

    #[test]
    fn tauchen_without_memory_cuts_the_normal_at_the_midpoints() {
        let Process { points, matrix } = tauchen(3, 0.0, 2.0);
        assert_eq!(points, [-6.0, 0.0, 6.0]);
        // Φ(−1.5)
        let tail = 0.066_807_201_268_858_06;
        for (p, expected) in matrix.iter().zip([tail, 1.0 - 2.0 * tail, tail].repeat(3)) {
            assert!((p - expected).abs() < 1e-15);
        }
    }
}
