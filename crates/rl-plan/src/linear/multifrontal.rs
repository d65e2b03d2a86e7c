//! Elimination that fills in, by the multifrontal method (Duff and Reid, 1983).
//!
//! States are ordered by approximate minimum degree, and those that come to share their neighbours
//! are eliminated together in a dense [`Front`]. What that leaves between the neighbours is added
//! to the front of the first of them.

use super::front::Front;
use super::levels::Levels;
use super::{Matrix, Side, positions};
use crate::graph::Graph;
use crate::long::Long;
use crate::model::Model;
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};

/// Narrow levels share a front until it eliminates this many states.
const FEWEST_PIVOTS: usize = 8;
/// The memory of a rest up to this size is used again. A larger one is given back.
const SPARE: usize = 1 << 14;

pub(crate) struct Multifrontal {
    /// The rows of each front: those that it eliminates, and then their later neighbours.
    rows: Graph,
    /// How many it eliminates.
    pivots: Vec<usize>,
    /// The front that eliminates each row.
    owner: Vec<u32>,
    /// For each front, those whose rest it takes.
    children: Graph,
    fronts: Vec<Front>,
}

impl Multifrontal {
    /// Plans the elimination of any matrix whose weights lie on some `edges`.
    pub(super) fn new(n: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Option<Self> {
        let upper = Graph::from_edges(n, edges.map(|(i, j)| (i.max(j), i.min(j))));
        let pattern = SymbolicSparseColMatRef::new_unsorted_checked(
            n,
            n,
            &upper.starts,
            None,
            &upper.targets,
        );
        let options = CholeskySymbolicParams {
            // Below 0, so that even a diagonal matrix gets fronts.
            supernodal_flop_ratio_threshold: SupernodalThreshold(-1.0),
            ..Default::default()
        };
        let plan = factorize_symbolic_cholesky(
            pattern,
            faer::Side::Upper,
            SymmetricOrdering::Amd,
            options,
        )
        .ok()?;
        let SymbolicCholeskyRaw::Supernodal(nodes) = plan.raw() else { return None };
        let (order, count) = (plan.perm()?.arrays().0, nodes.n_supernodes());
        let (mut rows, mut pivots) = (Graph::with_capacity(count, n), Vec::with_capacity(count));
        let mut owner = Vec::with_capacity(n);
        for (front, &end) in nodes.supernode_end().iter().enumerate() {
            let node = nodes.supernode(front);
            let (own, later) = (&order[node.start()..end as usize], node.pattern());
            rows.push(own.iter().chain(later.iter().map(|&at| &order[at as usize])).copied());
            pivots.push(own.len());
            owner.resize(end as usize, front as u32);
        }
        let parent = |front| Some(owner[*nodes.supernode(front).pattern().first()? as usize]);
        let children = (0..count).filter_map(|front| Some((parent(front)?, front as u32)));
        let children = Graph::from_edges(count, children);
        let owner = positions(order).into_iter().map(|at| owner[at as usize]).collect();
        Some(Self { rows, pivots, owner, children, fronts: Vec::new() })
    }

    /// Plans to eliminate a few levels at a time, and the hubs last.
    pub(super) fn by_levels(Levels { levels, hubs }: &Levels) -> Self {
        let n = levels.targets.len() + hubs.len();
        let (mut rows, mut pivots) = (Graph::with_capacity(0, 2 * n), Vec::new());
        let (mut owner, mut levels) = (vec![0; n], levels.lists().chain([&hubs[..]]).peekable());
        let mut count = 0;
        while let Some(level) = levels.next() {
            level.iter().for_each(|&row| owner[row as usize] = pivots.len() as u32);
            rows.targets.extend(level);
            count += level.len();
            let left = levels.size_hint().0;
            if left == 0 || left > 1 && count >= FEWEST_PIVOTS {
                rows.push(
                    levels.peek().into_iter().flat_map(|next| next.iter().chain(hubs)).copied(),
                );
                pivots.push(std::mem::take(&mut count));
            }
        }
        let children = (1..pivots.len() as u32).map(|front| (front, front - 1));
        let children = Graph::from_edges(pivots.len(), children);
        Self { rows, pivots, owner, children, fronts: Vec::new() }
    }

    /// Plans for every policy of a model, unless that takes more entries than `most`.
    pub(super) fn of_model(model: &Model, most: usize) -> Option<Self> {
        let (mut edges, mut next) = (Vec::new(), Vec::new());
        for state in 0..model.states() {
            next.extend(model.successors(state));
            next.sort_unstable();
            next.dedup();
            edges.extend(next.drain(..).map(|next| (state as u32, next)));
        }
        Self::new(model.states(), edges.into_iter()).filter(|plan| plan.entries() <= most)
    }

    pub(super) fn factorise(&mut self, matrix: &Matrix) {
        let Self { rows, pivots, owner, children, fronts } = self;
        // A weight belongs to the first front that eliminates one of its two ends.
        let weights: Vec<_> = matrix.entries().collect();
        let owners = weights.iter().zip(0..).map(|(&(i, j, _), at)| (owner[i].min(owner[j]), at));
        let owned = Graph::from_edges(rows.nodes(), owners);
        let (mut rests, mut place) = (vec![Vec::new(); rows.nodes()], vec![0; owner.len()]);
        let (mut places, mut spare) = (Vec::new(), Vec::new());
        fronts.resize_with(rows.nodes(), Front::default);
        for (at, (members, &count)) in rows.lists().zip(&*pivots).enumerate() {
            members.iter().zip(0..).for_each(|(&row, at)| place[row as usize] = at);
            let (front, mut rest) = (&mut fronts[at], spare.pop().unwrap_or_default());
            front.clear(members.len(), count, &mut rest);
            for (i, &row) in members[..count].iter().enumerate() {
                front.row_mut(i, &mut rest).1[members.len() - count] = -matrix.exit()[row as usize];
            }
            for (i, j, weight) in owned.of(at).iter().map(|&at| weights[at as usize]) {
                let (left, right) = front.row_mut(place[i], &mut rest);
                *left.get_mut(place[j]).unwrap_or_else(|| &mut right[place[j] - count]) -= weight;
            }
            for child in children.of(at).iter().map(|&child| child as usize) {
                places.clear();
                places.extend(rows.of(child)[pivots[child]..].iter().map(|&j| place[j as usize]));
                places.push(members.len());
                let (early, late) = places.split_at(places.partition_point(|&j| j < count));
                let handed: Vec<f64> = std::mem::take(&mut rests[child]);
                for (&i, row) in places.iter().zip(handed.chunks_exact(places.len())) {
                    let (left, right) = front.row_mut(i, &mut rest);
                    early.iter().zip(row).for_each(|(&j, entry)| left[j] += entry);
                    let row = &row[early.len()..];
                    late.iter().zip(row).for_each(|(&j, entry)| right[j - count] += entry);
                }
                spare.extend((handed.capacity() <= SPARE).then_some(handed));
            }
            front.eliminate(&mut rest);
            rests[at] = rest;
        }
    }

    /// The factors of a policy's whole matrix, unless they have more entries than `most`.
    pub(crate) fn of_policy(model: &Model, policy: &[u32], most: usize) -> Option<Self> {
        let mut matrix = Matrix::default();
        matrix.fill(model, policy, &Vec::from_iter(0..policy.len() as u32));
        let mut factors =
            Self::new(policy.len(), matrix.edges()).filter(|f| f.entries() <= most)?;
        factors.factorise(&matrix);
        Some(factors)
    }

    pub(crate) fn entries(&self) -> usize {
        self.rows.lists().zip(&self.pivots).map(|(rows, &n)| Front::entries(rows.len(), n)).sum()
    }

    /// Replaces the right-hand side with the solution.
    pub(crate) fn solve(&self, x: &mut [f64], side: Side) {
        self.visit(0..self.fronts.len(), x, |front, x| front.forward(x, side));
        self.visit((0..self.fronts.len()).rev(), x, |front, x| front.backward(x, side));
    }

    /// A⁻¹b in long numbers.
    pub(crate) fn solve_long(&self, mut b: Vec<f64>) -> Vec<Long> {
        self.visit(0..self.fronts.len(), &mut b, |front, b| front.forward(b, Side::Values));
        let mut x = vec![Long::default(); b.len()];
        for (at, front) in self.fronts.iter().enumerate().rev() {
            front.backward_long(&b, &mut x, |i| self.rows.of(at)[i] as usize);
        }
        x
    }

    /// Shows some fronts their part of `x`.
    fn visit(
        &self,
        fronts: impl Iterator<Item = usize>,
        x: &mut [f64],
        act: impl Fn(&Front, &mut [f64]),
    ) {
        let mut part = Vec::new();
        for at in fronts {
            part.clear();
            part.extend(self.rows.of(at).iter().map(|&row| x[row as usize]));
            act(&self.fronts[at], &mut part);
            self.rows.of(at).iter().zip(&part).for_each(|(&row, &y)| x[row as usize] = y);
        }
    }
}
