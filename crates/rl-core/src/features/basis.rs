//! Features of a point with several coordinates.

use super::Features;
use super::tiles::{EightTilings, Tiles};
use crate::Error;
use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The most terms of a polynomial or Fourier basis. Each coordinate at least doubles them.
const MAX_TERMS: usize = 1 << MAX_COORDINATES;
const MAX_COORDINATES: usize = 13;

/// Groups, tiles, polynomials or a Fourier basis over a box, such as that of a position and a
/// velocity. Each coordinate is first scaled to a number u from 0 to 1. Cheap to clone.
///
/// Features are numbered with the last coordinate changing fastest.
///
/// ```
/// use rl_core::{Basis, Features};
///
/// // 1, u and u² at u = ½.
/// let basis = Basis::polynomial(&[0.0..=10.0], 2)?;
/// assert_eq!(basis.dot([5.0], &[1.0, 10.0, 100.0]), 31.0);
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    /// The least value of each coordinate, and one over its width.
    scales: Arc<[(f64, f64)]>,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Tiles(Tiles),
    Powers { order: usize, fourier: bool },
}

impl Basis {
    /// State aggregation: each coordinate is cut into so many equal parts, and each combination of
    /// parts has a feature that is 1 there and 0 elsewhere.
    pub fn groups(ranges: &[RangeInclusive<f64>], parts: &[usize]) -> Result<Self, Error> {
        Self::tiles(ranges, parts, 1)
    }

    /// Tile coding: several `tilings` like [`groups`](Self::groups), with so many `tiles` across each
    /// coordinate. Tiling k of m is displaced by k·(1, 3, 5, …)/m of a tile.
    pub fn tiles(
        ranges: &[RangeInclusive<f64>],
        tiles: &[usize],
        tilings: usize,
    ) -> Result<Self, Error> {
        Error::check_length("counts, one for each variable,", ranges.len(), tiles.len())?;
        Self::new(ranges, Kind::Tiles(Tiles::new(tiles, tilings)?))
    }

    /// Π uⱼ^cⱼ for every choice of whole numbers cⱼ from 0 to `order`.
    pub fn polynomial(ranges: &[RangeInclusive<f64>], order: usize) -> Result<Self, Error> {
        Self::powers(ranges, order, false)
    }

    /// cos(π Σ cⱼuⱼ) for every choice of whole numbers cⱼ from 0 to `order`.
    pub fn fourier(ranges: &[RangeInclusive<f64>], order: usize) -> Result<Self, Error> {
        Self::powers(ranges, order, true)
    }

    fn powers(ranges: &[RangeInclusive<f64>], order: usize, fourier: bool) -> Result<Self, Error> {
        let terms = (order as f64 + 1.0).powi(ranges.len() as i32);
        if order == 0 || terms > MAX_TERMS as f64 {
            return Err(Error::Invalid(format!(
                "order {order} in {} variables gives {terms} features; it must give 2 to {MAX_TERMS}",
                ranges.len()
            )));
        }
        Self::new(ranges, Kind::Powers { order, fourier })
    }

    fn new(ranges: &[RangeInclusive<f64>], kind: Kind) -> Result<Self, Error> {
        let scale =
            |range: &RangeInclusive<f64>| (*range.start(), 1.0 / (range.end() - range.start()));
        let scales: Arc<[_]> = ranges.iter().map(scale).collect();
        if scales.is_empty() || !scales.iter().all(|&(_, scale)| scale > 0.0 && scale.is_finite()) {
            let message =
                "features need at least one variable, each with a finite range that rises";
            return Err(Error::Invalid(message.into()));
        }
        Ok(Self { scales, kind })
    }

    /// The same features in a faster form, if they are eight tilings of `N` coordinates.
    pub fn eight_tilings<const N: usize>(&self) -> Option<EightTilings<N>> {
        let Kind::Tiles(tiles) = &self.kind else { return None };
        tiles.eight(&self.scales)
    }

    /// Whether every feature is 0 or 1, as with groups and tiles.
    pub fn is_binary(&self) -> bool {
        matches!(self.kind, Kind::Tiles(_))
    }

    /// The largest x·x of any point.
    pub fn largest_square(&self) -> f64 {
        match &self.kind {
            Kind::Tiles(tiles) => tiles.tilings as f64,
            Kind::Powers { .. } => Features::<&[f64]>::count(self) as f64,
        }
    }
}

impl<P: AsRef<[f64]>> Features<P> for Basis {
    fn count(&self) -> usize {
        match self.kind {
            Kind::Tiles(ref tiles) => tiles.count,
            Kind::Powers { order, .. } => (order + 1).pow(self.scales.len() as u32),
        }
    }

    #[inline]
    fn for_each(&self, point: P, mut visit: impl FnMut(usize, f64)) {
        let point = point.as_ref();
        let scales = &self.scales[..point.len()];
        match self.kind {
            Kind::Tiles(ref tiles) => tiles.for_each(point, scales, |tile| visit(tile, 1.0)),
            Kind::Powers { order, fourier } => {
                // cos(π Σ cⱼuⱼ) is the real part of Π exp(iπuⱼ)^cⱼ, so both are products of powers.
                let mut bases = [ONE; MAX_COORDINATES];
                for ((base, x), (least, scale)) in bases.iter_mut().zip(point).zip(scales) {
                    let u = (x - least) * scale;
                    let (imaginary, real) = if fourier { libm::sincos(PI * u) } else { (0.0, u) };
                    *base = [real, imaginary];
                }
                products_of_powers(&bases[..point.len()], order, visit);
            }
        }
    }

    fn is_one_hot(&self) -> bool {
        matches!(&self.kind, Kind::Tiles(tiles) if tiles.tilings == 1)
    }

    fn covers(&self, point: P) -> bool {
        point.as_ref().len() == self.scales.len()
    }
}

/// A real and an imaginary part.
type Complex = [f64; 2];

const ONE: Complex = [1.0, 0.0];

#[inline(always)]
fn times([a, b]: Complex, [c, d]: Complex) -> Complex {
    [a * c - b * d, a * d + b * c]
}

/// Visits the real part of Π baseⱼ^cⱼ for every choice of cⱼ from 0 to `order`.
#[inline(always)]
fn products_of_powers(bases: &[Complex], order: usize, mut visit: impl FnMut(usize, f64)) {
    let Some((&last, bases)) = bases.split_last() else { return };
    // With the last base's first powers at hand, neighbouring features need not wait for one another.
    let mut first = [ONE; 9];
    for c in 1..first.len() {
        first[c] = if c == 1 { last } else { times(first[c / 2], first[c - c / 2]) };
    }
    // `products[j]` covers the bases before j.
    let (mut powers, mut products) = ([0; MAX_COORDINATES], [ONE; MAX_COORDINATES]);
    let mut feature = 0;
    loop {
        let (mut product, end) = (products[bases.len()], feature + order + 1);
        while feature < end {
            for &power in &first[..(end - feature).min(8)] {
                visit(feature, times(product, power)[0]);
                feature += 1;
            }
            product = times(product, first[8]);
        }
        // Count on like an odometer.
        let Some(j) = powers[..bases.len()].iter().rposition(|&c| c < order) else { return };
        (powers[j], products[j + 1]) = (powers[j] + 1, times(products[j + 1], bases[j]));
        for later in j + 1..bases.len() {
            (powers[later], products[later + 1]) = (0, products[later]);
        }
    }
}
