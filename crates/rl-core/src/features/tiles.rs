//! Tile coding (Sutton and Barto, §9.5.4).

use super::Features;
use crate::Error;
use std::array::from_fn;
use std::sync::Arc;

/// How many tilings are looked up at once.
const BLOCK: usize = 8;

/// The most tiles, and the most entries in the tables that find them.
const MAX_TILES: f64 = 1e6;
const MAX_ENTRIES: f64 = 1e7;

/// Tilings of the unit cube. Tiling k of m is displaced by k·(1, 3, 5, …)/m of a tile, as Miller and
/// Glanz (1996) advise.
///
/// The edges of all tilings together cut each axis into strips, and a point's tiles depend on its
/// strips alone. So a tile's number is a sum of one table entry for each axis.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tiles {
    pub(super) count: usize,
    pub(super) tilings: usize,
    axes: Arc<[Axis]>,
}

#[derive(Debug, PartialEq)]
struct Axis {
    strips: f64,
    /// For each strip and each block of tilings, the axis's part of the tiles' numbers.
    parts: Vec<[u32; BLOCK]>,
}

impl Tiles {
    pub(super) fn new(tiles: &[usize], tilings: usize) -> Result<Self, Error> {
        if tilings == 0 || tiles.contains(&0) {
            return Err(Error::Invalid("there must be at least one tiling and one tile".into()));
        }
        // A displaced tiling needs one more tile to cover the axis.
        let spare = usize::from(tilings > 1);
        let sizes = tiles.iter().map(|&tiles| tiles as f64 + spare as f64);
        let count = sizes.clone().product::<f64>() * tilings as f64;
        if count > MAX_TILES || sizes.sum::<f64>() * (tilings as f64).powi(2) > MAX_ENTRIES {
            let message = format!("{count} tiles in {tilings} tilings are too many");
            return Err(Error::Invalid(message));
        }
        let (count, blocks) = (count as usize, tilings.div_ceil(BLOCK));
        let mut stride = count / tilings;
        let axis = |(axis, &tiles): (usize, &usize)| {
            let first = if axis == 0 { count / tilings } else { 0 };
            stride /= tiles + spare;
            let part = |strip: usize, k: usize| {
                (k * first + (strip + k * (2 * axis + 1) % tilings) / tilings * stride) as u32
            };
            let block = |at: usize| from_fn(|i| part(at / blocks, at % blocks * BLOCK + i));
            let strips = tiles * tilings;
            Axis { strips: strips as f64, parts: (0..strips * blocks).map(block).collect() }
        };
        Ok(Self { count, tilings, axes: tiles.iter().enumerate().map(axis).collect() })
    }

    /// The same tiles over a box with these least values and reciprocal widths, if there are [`BLOCK`]
    /// tilings of `N` axes.
    pub(super) fn eight<const N: usize>(&self, scales: &[(f64, f64)]) -> Option<EightTilings<N>> {
        let axis = |at: usize| {
            let (Axis { strips, parts }, (least, scale)) = (&self.axes[at], scales[at]);
            ([least, scale, *strips, strips - 1.0], parts.as_slice().into())
        };
        (self.tilings == BLOCK && self.axes.len() == N)
            .then(|| EightTilings { count: self.count, axes: from_fn(axis) })
    }

    /// Visits the tile of each tiling that holds a point. One outside the cube counts as on its edge.
    #[inline(always)]
    pub(super) fn for_each(
        &self,
        point: impl Iterator<Item = f64> + Clone,
        mut visit: impl FnMut(usize),
    ) {
        let blocks = self.tilings.div_ceil(BLOCK);
        for block in 0..blocks {
            let mut tiles = [0; BLOCK];
            for (u, axis) in point.clone().zip(&*self.axes) {
                let strip = strip(u * axis.strips, axis.strips - 1.0);
                let part = axis.parts[strip * blocks + block];
                tiles = from_fn(|i| tiles[i] + part[i]);
            }
            match self.tilings - block * BLOCK {
                BLOCK.. => tiles.into_iter().for_each(|tile| visit(tile as usize)),
                rest => tiles[..rest].iter().for_each(|&tile| visit(tile as usize)),
            }
        }
    }
}

/// ⌊place⌋, kept between 0 and `last`.
#[inline(always)]
fn strip(place: f64, last: f64) -> usize {
    // Unlike `f64::min` and `max`, each comparison is one instruction.
    let place = if place > 0.0 { place } else { 0.0 };
    (if place < last { place } else { last }) as i32 as usize
}

/// A [`Basis`](super::Basis) of eight tilings, the usual number, in a form without loops. The compiler
/// can then find a state's tiles once for all of a step's uses.
#[derive(Clone, Debug)]
pub struct EightTilings<const N: usize> {
    count: usize,
    axes: [ScaledAxis; N],
}

/// An axis's least value, its reciprocal width, its strips and the last of them; and its parts.
type ScaledAxis = ([f64; 4], Arc<[[u32; BLOCK]]>);

impl<const N: usize> Features<[f64; N]> for EightTilings<N> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn for_each(&self, point: [f64; N], mut visit: impl FnMut(usize, f64)) {
        let mut tiles = [0; BLOCK];
        for (x, ([least, scale, strips, last], parts)) in point.into_iter().zip(&self.axes) {
            let part = &parts[strip((x - least) * scale * strips, *last)];
            tiles = from_fn(|i| tiles[i] + part[i] as usize);
        }
        for tile in tiles {
            visit(tile, 1.0);
        }
    }
}
