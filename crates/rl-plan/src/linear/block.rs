//! The exact factors of one strongly connected block of a matrix, by the method that its shape
//! favours.

use super::band::Band;
use super::elimination::Factors;
use super::matrix::positions;
use super::{Matrix, Side};
use crate::graph::Graph;
use crate::numbers::NONE;
use crate::tuning::{BAND_REACH, DENSE_ROWS, ELIMINATION_SWEEPS};
use faer::linalg::solvers::{Solve, SolveCore};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Mat, MatMut};
use std::ops::Range;

/// The most numbers in a band, 2 GB of them.
const MAX_BAND: usize = 1 << 28;
/// The most arithmetic in one factorisation: a dense matrix of about 11,000 rows.
const MAX_FLOPS: f64 = 1e12;
/// Rows times separator width, which limits the memory of sparse factors: a square grid of two
/// million states.
const MAX_PROFILE: f64 = 3e9;

pub(super) enum Block {
    Band(Band),
    Sparse(Box<Factors>),
    /// A band, with the old row of each of its rows.
    Reordered(Vec<u32>, Band),
    /// A factorisation with subtractions, whose accuracy depends on the condition.
    Lu(Box<dyn SolveCore<f64>>),
}

/// How a block that sparse elimination gave up on can be factorised.
pub(super) enum Shape {
    Band { order: Vec<u32>, reach: usize },
    Dense,
    Sparse,
}

impl Shape {
    /// `None` if the factors would take gigabytes or hours.
    pub(super) fn of(matrix: &Matrix) -> Option<Self> {
        let (rows, (order, width)) = (matrix.states(), by_levels(matrix));
        let position = positions(&order);
        let apart = |(i, j): (u32, u32)| position[i as usize].abs_diff(position[j as usize]);
        let reach = edges(matrix).map(apart).max().unwrap_or(1) as usize;
        if reach <= BAND_REACH && 2 * reach * rows <= MAX_BAND || rows <= 2 * BAND_REACH {
            return Some(Self::Band { order, reach });
        }
        // Elimination ends with a dense block as wide as a level, or as the longest row.
        let longest = (0..rows).map(|i| matrix.row(i).count()).max().unwrap_or(0);
        let (n, width) = (rows as f64, width.max(longest) as f64);
        let (dense, sparse) = (n.powi(3) / 1.5, 8.0 * width.powi(3) + 60.0 * n * width + 1e4 * n);
        let fits = dense.min(sparse) <= MAX_FLOPS && n * width <= MAX_PROFILE;
        fits.then_some(if dense < sparse { Self::Dense } else { Self::Sparse })
    }
}

impl Block {
    /// `None` if the factors are too large or singular or, if they must be `cheap`, if iterating is
    /// likely to be faster.
    pub(super) fn new(whole: &Matrix, rows: Range<usize>, cheap: bool) -> Option<Self> {
        let n = rows.len();
        if n <= DENSE_ROWS {
            return Some(Self::Band(Band::new(whole, rows, n)));
        }
        let matrix = whole.block(rows.start, &Vec::from_iter(0..n as u32));
        // Iteration is at its worst where most moves are certain, so there elimination gets longer.
        let certain = edges(&matrix).count() < 2 * n;
        let sweeps = if certain { ELIMINATION_SWEEPS.1 } else { ELIMINATION_SWEEPS.0 };
        if let Some(factors) = Factors::new(&matrix, sweeps * matrix.cost(), 0.0) {
            return Some(Self::Sparse(Box::new(factors)));
        }
        let affordable = ELIMINATION_SWEEPS.1 * matrix.cost() + BAND_REACH.pow(3);
        Some(match Shape::of(&matrix)? {
            Shape::Band { order, reach } if !cheap || n * reach * reach <= affordable => {
                let band = Band::new(&matrix.block(0, &order), 0..n, reach);
                Self::Reordered(order, band)
            }
            Shape::Dense if !cheap => {
                let mut dense = Mat::<f64>::zeros(n, n);
                entries(&matrix).for_each(|entry| dense[(entry.row, entry.col)] += entry.val);
                Self::Lu(Box::new(dense.partial_piv_lu()))
            }
            Shape::Sparse if !cheap => {
                let entries: Vec<_> = entries(&matrix).collect();
                let sparse = SparseColMat::try_new_from_triplets(n, n, &entries).ok()?;
                Self::Lu(Box::new(sparse.sp_lu().ok()?))
            }
            _ => return None,
        })
    }

    /// Replaces the right-hand side with the solution.
    pub(super) fn solve(&self, x: &mut [f64], side: Side) {
        let n = x.len();
        match (self, side) {
            (Self::Band(band), _) => band.solve(x, side),
            (Self::Sparse(factors), Side::Values) => factors.solve(&Vec::from(&*x), x),
            (Self::Sparse(factors), Side::Visits) => factors.solve_transposed(x),
            (Self::Reordered(order, band), _) => {
                let mut ordered: Vec<_> = order.iter().map(|&old| x[old as usize]).collect();
                band.solve(&mut ordered, side);
                order.iter().zip(ordered).for_each(|(&old, value)| x[old as usize] = value);
            }
            (Self::Lu(lu), Side::Values) => {
                lu.solve_in_place(MatMut::from_column_major_slice_mut(x, n, 1));
            }
            (Self::Lu(lu), Side::Visits) => {
                lu.solve_transpose_in_place(MatMut::from_column_major_slice_mut(x, n, 1));
            }
        }
    }
}

fn edges(matrix: &Matrix) -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..matrix.states()).flat_map(|i| matrix.row(i).map(move |(j, _)| (i as u32, j as u32)))
}

/// Every entry of the matrix. Repeats add up.
fn entries(matrix: &Matrix) -> impl Iterator<Item = Triplet<usize, usize, f64>> {
    (0..matrix.states()).flat_map(|i| {
        let off = matrix.row(i).map(move |(j, weight)| Triplet::new(i, j, -weight));
        off.chain([Triplet::new(i, i, matrix.diagonal(i))])
    })
}

/// Orders nodes breadth first from one end of the graph, ignoring direction, which puts entries
/// near the diagonal (Cuthill and McKee, 1969). Also returns the size of the largest level, an estimate of how many nodes
/// it takes to cut the graph in two. Hubs, such as a state that all others may reset to, go last.
fn by_levels(matrix: &Matrix) -> (Vec<u32>, usize) {
    let n = matrix.states();
    let both = Graph::from_edges(n, edges(matrix).flat_map(|(a, b)| [(a, b), (b, a)]));
    let crowd = 20 * (n.isqrt() + both.targets.len() / n);
    let hubs: Vec<_> = (0..n as u32).filter(|&node| both.of(node as usize).len() > crowd).collect();
    let (mut order, mut level) = (Vec::with_capacity(n), vec![NONE; n]);
    hubs.iter().for_each(|&hub| level[hub as usize] = 0);
    for seed in 0..n {
        if level[seed] != NONE {
            continue;
        }
        let first = order.len();
        let mut root = seed as u32;
        // The first search only finds a far end, from which the levels are narrower.
        for _ in 0..2 {
            order.drain(first..).for_each(|node: u32| level[node as usize] = NONE);
            level[root as usize] = 0;
            order.push(root);
            both.search(&mut order, first, &mut level);
            root = order[order.len() - 1];
        }
    }
    let levels =
        order.chunk_by(|&a, &b| level[a as usize] == level[b as usize] && level[a as usize] > 0);
    let width = levels.map(<[u32]>::len).max().unwrap_or(0) + hubs.len();
    order.extend(hubs);
    (order, width)
}
