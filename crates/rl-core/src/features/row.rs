//! One vector of features, and its two operations: w·x and w ← w + c·x.

use std::array::from_fn;
use std::ops::{Add, Mul};

/// What a feature multiplies: one number, or those of several actions side by side.
pub trait Weight: Copy + Add<Output = Self> + Mul<f64, Output = Self> {
    /// The sum of no weights. Make it −0, which the compiler may leave out of a sum, unlike 0.
    const ZERO: Self;
}

impl Weight for f64 {
    const ZERO: Self = -0.0;
}

/// x(s), in the simplest form that holds it.
#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    /// The places of the 1s, among 0s.
    Ones(&'a [u32]),
    /// The places of the features that are not 0, and those features.
    Sparse(&'a [u32], &'a [f64]),
    Dense(&'a [f64]),
}

impl Row<'_> {
    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Ones(places) => {
                for &i in places {
                    visit(i as usize, 1.0);
                }
            }
            Self::Sparse(places, row) => {
                for (&i, &x) in places.iter().zip(row) {
                    visit(i as usize, x);
                }
            }
            Self::Dense(row) => {
                for (i, &x) in row.iter().enumerate() {
                    visit(i, x);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn dot<W: Weight>(self, weights: &[W]) -> W {
        match self {
            Self::Ones(places) => sum(places, places, |i, _| weights[i as usize]),
            Self::Sparse(places, row) => sum(places, row, |i, x| weights[i as usize] * x),
            Self::Dense(row) => sum(row, weights, |x, w| w * x),
        }
    }

    #[inline(always)]
    pub(super) fn add<W: Weight>(self, change: W, weights: &mut [W]) {
        let Self::Dense(row) = self else {
            return self.for_each(|i, x| weights[i] = weights[i] + change * x);
        };
        // In fours, as `sum` reads them: a load waits long for several narrower stores.
        let (xs, last_xs) = row.as_chunks::<4>();
        let (ws, last_ws) = weights[..row.len()].as_chunks_mut::<4>();
        for (w, &x) in ws.iter_mut().zip(xs) {
            *w = from_fn(|i| w[i] + change * x[i]);
        }
        for (w, &x) in last_ws.iter_mut().zip(last_xs) {
            *w = *w + change * x;
        }
    }
}

/// Σ term(aᵢ, bᵢ) over all of `a`. Four running sums let the additions overlap.
#[inline(always)]
fn sum<A: Copy, B: Copy, W: Weight>(a: &[A], b: &[B], term: impl Fn(A, B) -> W) -> W {
    let ((a, last_a), (b, last_b)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let [mut s0, mut s1, mut s2, mut s3] = [W::ZERO; 4];
    for (a, b) in a.iter().zip(b) {
        (s0, s1) = (s0 + term(a[0], b[0]), s1 + term(a[1], b[1]));
        (s2, s3) = (s2 + term(a[2], b[2]), s3 + term(a[3], b[3]));
    }
    let mut sum = (s0 + s2) + (s1 + s3);
    for (&a, &b) in last_a.iter().zip(last_b) {
        sum = sum + term(a, b);
    }
    sum
}
