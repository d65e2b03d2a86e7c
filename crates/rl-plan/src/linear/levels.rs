//! How hard a matrix is to cut in two.

use super::Matrix;
use crate::graph::Graph;
use crate::numbers::NONE;

/// The levels of a breadth-first search from one end of a matrix, ignoring direction (Cuthill and
/// McKee, 1969). Each cuts it in two, together with the hubs.
pub(super) struct Levels {
    pub(super) levels: Graph,
    /// States with very many neighbours, such as one that all others may reset to.
    pub(super) hubs: Vec<u32>,
}

impl Levels {
    pub(super) fn of(matrix: &Matrix) -> Self {
        let n = matrix.states();
        let both = Graph::from_edges(n, matrix.edges().flat_map(|(a, b)| [(a, b), (b, a)]));
        let crowd = 20 * (n.isqrt() + both.targets.len() / n);
        let hubs: Vec<_> = (0..n as u32).filter(|&i| both.of(i as usize).len() > crowd).collect();
        let (mut level, mut order) = (vec![NONE; n], Vec::with_capacity(n));
        let mut levels = Graph::with_capacity(0, n);
        hubs.iter().for_each(|&hub| level[hub as usize] = 0);
        for seed in 0..n {
            if level[seed] != NONE {
                continue;
            }
            order.clear();
            // The first search only finds a far end, from which the levels are narrower.
            for _ in 0..2 {
                let root = order.last().copied().unwrap_or(seed as u32);
                order.drain(..).for_each(|node: u32| level[node as usize] = NONE);
                level[root as usize] = 0;
                order.push(root);
                both.search(&mut order, 0, &mut level);
            }
            let found = order.chunk_by(|&a, &b| level[a as usize] == level[b as usize]);
            found.for_each(|level| levels.push(level.iter().copied()));
        }
        Self { levels, hubs }
    }

    pub(super) fn width(&self) -> usize {
        self.levels.lists().map(<[u32]>::len).max().unwrap_or(0) + self.hubs.len()
    }
}
