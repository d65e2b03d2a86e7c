//! One strongly connected component, solved by the method that its shape favours.

use super::band::Band;
use super::krylov::Krylov;
use super::{Matrix, Side, Strategy};
use crate::graph::{Graph, NONE};
use faer::linalg::solvers::{Solve, SolveCore};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Mat, MatMut};
use std::time::Instant;

/// Band elimination is the fastest way up to this distance from the diagonal.
const BAND_REACH: usize = 64;
/// The most numbers in a band, 2 GB of them.
const BAND_ENTRIES: usize = 1 << 28;
/// The most arithmetic in one factorisation: a dense matrix of about 11,000 rows.
const MAX_FLOPS: f64 = 1e12;
/// Rows times separator width, which limits the memory of sparse factors: a square grid of two
/// million states.
const MAX_PROFILE: f64 = 3e9;
/// The most iterations for a matrix that cannot be factorised.
const MAX_ITERATIONS: usize = 20_000;

pub(super) struct Block {
    /// The old row of each row of `matrix`. Empty if the order is unchanged.
    order: Vec<u32>,
    matrix: Matrix,
    /// How to factorise it, if that is affordable.
    shape: Option<Shape>,
    /// Iterations left before they have cost as much as factorising would.
    patience: usize,
    krylov: Option<(Side, Krylov)>,
    factors: Option<Factors>,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Band(usize),
    Dense,
    Sparse,
}

enum Factors {
    Band(Band),
    Faer(Box<dyn SolveCore<f64>>),
}

impl Block {
    pub(super) fn new(matrix: Matrix, strategy: Strategy) -> Self {
        let rows = matrix.rows();
        let mut block =
            Self { order: vec![], matrix, shape: None, patience: 0, krylov: None, factors: None };
        let mut width = rows;
        if rows > BAND_REACH {
            (block.order, width) = by_levels(&block.matrix.graph);
            let mut index = vec![0; rows];
            block.order.iter().enumerate().for_each(|(new, &old)| index[old as usize] = new);
            block.matrix = block.matrix.select(&block.order, |old| Some(index[old]));
        }
        let graph = &block.matrix.graph;
        let reach = graph.edges().map(|(from, to)| from.abs_diff(to) as usize).max().unwrap_or(1);
        if reach <= BAND_REACH && 2 * reach * rows <= BAND_ENTRIES || rows <= 4 * BAND_REACH {
            block.shape = Some(Shape::Band(reach));
            return block;
        }
        // Elimination ends with a dense block as wide as a level, or as the longest row.
        let longest = graph.lists().map(<[u32]>::len).max().unwrap_or(0);
        let (n, width) = (rows as f64, width.max(longest) as f64);
        let (dense, sparse) = (n.powi(3) / 1.5, 8.0 * width.powi(3) + 60.0 * n * width + 1e4 * n);
        let (flops, shape) =
            if dense < sparse { (dense, Shape::Dense) } else { (sparse, Shape::Sparse) };
        block.shape = (flops <= MAX_FLOPS && n * width <= MAX_PROFILE).then_some(shape);
        // An iteration is bound by memory, so each entry costs as much as many flops.
        let iterations = (flops / (60.0 * graph.targets.len() as f64 + 200.0 * n)) as usize;
        block.patience = match (block.shape, strategy) {
            (None, _) => usize::MAX,
            (Some(_), Strategy::Any) if iterations >= 30 => iterations,
            _ => 0,
        };
        tracing::trace!(rows, width, shape = ?block.shape, block.patience, "linear block");
        block
    }

    pub(super) fn can_factorise(&self) -> bool {
        self.shape.is_some()
    }

    pub(super) fn solve(&mut self, x: &mut [f64], side: Side, deadline: Option<Instant>) {
        if self.order.is_empty() {
            return self.solve_ordered(x, side, deadline);
        }
        let mut ordered: Vec<_> = self.order.iter().map(|&old| x[old as usize]).collect();
        self.solve_ordered(&mut ordered, side, deadline);
        self.order.iter().zip(ordered).for_each(|(&old, value)| x[old as usize] = value);
    }

    fn solve_ordered(&mut self, x: &mut [f64], side: Side, deadline: Option<Instant>) {
        if self.patience > 0 {
            self.krylov.take_if(|(built_for, _)| *built_for != side);
            let (_, krylov) =
                self.krylov.get_or_insert_with(|| (side, Krylov::new(&self.matrix, side)));
            let attempt = krylov.solve(x, self.patience.min(MAX_ITERATIONS), deadline);
            self.patience -= attempt.iterations;
            let late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if attempt.converged || late || self.shape.is_none() {
                return x.copy_from_slice(&attempt.x);
            }
            (self.patience, self.krylov) = (0, None);
        }
        if self.factors.is_none() {
            self.factors = self.factorise();
        }
        let rows = x.len();
        match (&self.factors, side) {
            (Some(Factors::Band(band)), _) => band.solve(x, side),
            (Some(Factors::Faer(lu)), Side::Values) => {
                lu.solve_in_place(MatMut::from_column_major_slice_mut(x, rows, 1));
            }
            (Some(Factors::Faer(lu)), Side::Visits) => {
                lu.solve_transpose_in_place(MatMut::from_column_major_slice_mut(x, rows, 1));
            }
            (None, _) => x.fill(f64::NAN),
        }
    }

    /// `None` if the matrix is singular to working precision.
    fn factorise(&self) -> Option<Factors> {
        let (matrix, n) = (&self.matrix, self.matrix.rows());
        Some(match self.shape? {
            Shape::Band(reach) => Factors::Band(Band::new(matrix, reach)),
            Shape::Dense => Factors::Faer(Box::new(matrix.dense().partial_piv_lu())),
            Shape::Sparse => {
                let entries: Vec<_> =
                    matrix.entries().map(|(i, j, a)| Triplet::new(i, j, a)).collect();
                let sparse = SparseColMat::try_new_from_triplets(n, n, &entries).ok()?;
                Factors::Faer(Box::new(sparse.sp_lu().ok()?))
            }
        })
    }
}

impl Matrix {
    pub(crate) fn dense(&self) -> Mat<f64> {
        let mut dense = Mat::zeros(self.rows(), self.rows());
        self.entries().for_each(|(row, column, value)| dense[(row, column)] += value);
        dense
    }
}

/// Orders nodes breadth first from one end of the graph, ignoring direction, which puts entries
/// near the diagonal. Also returns the size of the largest level, an estimate of how many nodes
/// it takes to cut the graph in two. Hubs, such as a state that all others may reset to, go last.
fn by_levels(graph: &Graph) -> (Vec<u32>, usize) {
    let n = graph.nodes();
    let both = Graph::from_edges(n, graph.edges().flat_map(|(a, b)| [(a, b), (b, a)]));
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
