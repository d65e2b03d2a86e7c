//! Tile coding (Sutton and Barto, §9.5.4).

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
                let strip = (u * axis.strips).min(axis.strips - 1.0) as u32 as usize;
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
