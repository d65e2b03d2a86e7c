//! Tile coding (Sutton and Barto, §9.5.4).

use super::row::Row;
use super::{Features, Weight};
use crate::Error;
use std::array::from_fn;
use std::hint::cold_path;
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
            ([least, scale, *strips], parts.as_slice().into())
        };
        (self.tilings == BLOCK && self.axes.len() == N)
            .then(|| EightTilings::new(self.count, from_fn(axis)))
    }

    /// Visits the tile of each tiling that holds a point. One outside the box counts as on its edge.
    #[inline(always)]
    pub(super) fn for_each(
        &self,
        point: &[f64],
        scales: &[(f64, f64)],
        mut visit: impl FnMut(usize),
    ) {
        let blocks = self.tilings.div_ceil(BLOCK);
        for block in 0..blocks {
            let mut tiles = [0; BLOCK];
            for ((x, (least, scale)), axis) in point.iter().zip(scales).zip(&*self.axes) {
                let strip = strip((x - least) * scale * axis.strips, axis.strips as usize);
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

/// ⌊place⌋, kept among so many strips.
#[inline(always)]
fn strip(place: f64, strips: usize) -> usize {
    (place as u32 as usize).min(strips - 1)
}

/// A [`Basis`](super::Basis) of eight tilings, the usual number, in a form without loops.
#[derive(Clone, Debug)]
pub struct EightTilings<const N: usize> {
    count: usize,
    axes: [ScaledAxis; N],
    /// The bits of the last two points that were observed, the newer first, and their tiles.
    points: [[u64; N]; 2],
    tiles: [[u32; BLOCK]; 2],
}

/// An axis's least value, its reciprocal width and its strips; and its parts.
type ScaledAxis = ([f64; 3], Arc<[[u32; BLOCK]]>);

impl<const N: usize> EightTilings<N> {
    fn new(count: usize, axes: [ScaledAxis; N]) -> Self {
        Self { count, points: [[0; N]; 2], tiles: [Self::find(&axes, [0.0; N]); 2], axes }
    }

    #[inline(always)]
    fn find(axes: &[ScaledAxis; N], point: [f64; N]) -> [u32; BLOCK] {
        let mut tiles = [0; BLOCK];
        for (x, ([least, scale, strips], parts)) in point.into_iter().zip(axes) {
            let part = &parts[strip((x - least) * scale * strips, parts.len())];
            tiles = from_fn(|i| tiles[i] + part[i]);
        }
        tiles
    }

    #[inline(always)]
    fn is_kept(&self, age: usize, point: [f64; N]) -> bool {
        (0..N).all(|axis| self.points[age][axis] == point[axis].to_bits())
    }

    /// The tiles of a point, in `room` unless they are kept.
    #[inline(always)]
    fn row<'a>(&'a self, point: [f64; N], room: &'a mut [u32; BLOCK]) -> Row<'a> {
        Row::Ones(if self.is_kept(0, point) {
            &self.tiles[0]
        } else if self.is_kept(1, point) {
            &self.tiles[1]
        } else {
            cold_path();
            *room = Self::find(&self.axes, point);
            room
        })
    }
}

impl<const N: usize> Features<[f64; N]> for EightTilings<N> {
    const LOOKED_UP: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn observe(&mut self, point: [f64; N]) {
        if !self.is_kept(0, point) {
            self.points = [from_fn(|axis| point[axis].to_bits()), self.points[0]];
            self.tiles = [Self::find(&self.axes, point), self.tiles[0]];
        }
    }

    #[inline(always)]
    fn for_each(&self, point: [f64; N], visit: impl FnMut(usize, f64)) {
        self.row(point, &mut [0; BLOCK]).for_each(visit);
    }

    #[inline(always)]
    fn dot<W: Weight>(&self, point: [f64; N], weights: &[W]) -> W {
        self.row(point, &mut [0; BLOCK]).dot(weights)
    }

    #[inline(always)]
    fn add<W: Weight>(&self, point: [f64; N], change: W, weights: &mut [W]) {
        self.row(point, &mut [0; BLOCK]).add(change, weights);
    }
}
