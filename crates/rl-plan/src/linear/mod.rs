//! Solving (I − γP) x = b, one strongly connected component at a time.

mod band;
mod block;
mod krylov;
mod matrix;

pub(crate) use matrix::Matrix;

use crate::Error;
use crate::graph::Partition;
use block::Block;
use std::time::Instant;

/// Which algorithms a solver may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// Factorisation only.
    Direct,
    /// Whatever is predicted to be cheapest.
    Any,
}

/// Which of the two systems to solve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    /// A x = b, for values.
    Values,
    /// Aᵀ x = b, for expected visits.
    Visits,
}

/// A matrix split into its components, each factorised when it is first needed.
///
/// A *closed* component, which nothing leaves, is singular: solving leaves its part of the
/// right-hand side as it is, and treats that as known. Results are as accurate as the matrix's
/// condition allows and carry no bound; they may even be infinite.
pub(crate) struct Solver {
    matrix: Matrix,
    components: Partition,
    /// Each state's position in its component.
    position: Vec<u32>,
    closed: Vec<bool>,
    /// Only components of several states get a block.
    blocks: Vec<Option<Box<Block>>>,
    strategy: Strategy,
    deadline: Option<Instant>,
}

impl Solver {
    pub(crate) fn new(matrix: Matrix, strategy: Strategy) -> Self {
        let components = matrix.graph.components();
        let mut position = vec![0; matrix.rows()];
        let mut closed = Vec::with_capacity(components.parts());
        for (members, part) in components.members.lists().zip(0..) {
            members.iter().zip(0..).for_each(|(&state, index)| position[state as usize] = index);
            closed.push(members.iter().all(|&state| {
                let stays = |&next: &u32| components.part[next as usize] == part;
                matrix.leak[state as usize] == 0.0
                    && matrix.graph.of(state as usize).iter().all(stays)
            }));
        }
        Self { matrix, components, position, closed, blocks: Vec::new(), strategy, deadline: None }
    }

    /// Makes iterations give up at a deadline, with the best that they have.
    pub(crate) fn until(self, deadline: Option<Instant>) -> Self {
        Self { deadline, ..self }
    }

    /// Refuses a matrix whose factors would be too large, if the strategy needs them.
    pub(crate) fn check_size(&mut self) -> Result<(), Error> {
        if self.strategy == Strategy::Any {
            return Ok(());
        }
        for part in 0..self.closed.len() {
            let states = self.components.members.of(part).len();
            if states > 1 && !self.closed[part] && !self.block(part).can_factorise() {
                return Err(Error::Unfit(format!(
                    "`direct` does not fit this model: {states} states all lead to each other, and \
                     their LU factors would take gigabytes or hours; use `auto` or `iterative`"
                )));
            }
        }
        Ok(())
    }

    /// The states of each closed component.
    pub(crate) fn closed(&self) -> impl Iterator<Item = &[u32]> {
        let lists = self.components.members.lists().zip(&self.closed);
        lists.filter_map(|(members, &closed)| closed.then_some(members))
    }

    /// The matrix of one component, in the order of its members.
    pub(crate) fn component(&self, members: &[u32]) -> Matrix {
        let part = &self.components.part;
        let own = part[members[0] as usize];
        self.matrix.select(members, |s| (part[s] == own).then(|| self.position[s] as usize))
    }

    /// Replaces b with the x of A x = b.
    pub(crate) fn solve(&mut self, x: &mut [f64]) {
        for part in 0..self.closed.len() {
            for &state in self.components.members.of(part) {
                let outside = self.outside(state as usize);
                x[state as usize] +=
                    outside.fold(0.0, |sum, (next, weight)| sum + weight * x[next]);
            }
            self.solve_within(part, x, Side::Values);
        }
    }

    /// Replaces b with the x of Aᵀ x = b. A closed component is left with all that flows into it.
    pub(crate) fn solve_transposed(&mut self, x: &mut [f64]) {
        for part in (0..self.closed.len()).rev() {
            self.solve_within(part, x, Side::Visits);
            for &state in self.components.members.of(part) {
                let visits = x[state as usize];
                self.outside(state as usize).for_each(|(next, weight)| x[next] += weight * visits);
            }
        }
    }

    /// A state's moves to other components.
    #[inline]
    fn outside(&self, state: usize) -> impl Iterator<Item = (usize, f64)> {
        let part = &self.components.part;
        self.matrix.row(state).filter(move |&(next, _)| part[next] != part[state])
    }

    #[inline]
    fn solve_within(&mut self, part: usize, x: &mut [f64], side: Side) {
        match *self.components.members.of(part) {
            _ if self.closed[part] => {}
            [state] => x[state as usize] /= self.matrix.diagonal(state as usize),
            ref members => {
                let mut local: Vec<_> = members.iter().map(|&state| x[state as usize]).collect();
                if local.iter().any(|&b| b != 0.0) {
                    let deadline = self.deadline;
                    self.block(part).solve(&mut local, side, deadline);
                    let members = self.components.members.of(part);
                    members.iter().zip(local).for_each(|(&state, value)| x[state as usize] = value);
                }
            }
        }
    }

    fn block(&mut self, part: usize) -> &mut Block {
        self.blocks.resize_with(self.closed.len(), || None);
        let block = self.blocks[part].take().unwrap_or_else(|| {
            Box::new(Block::new(self.component(self.components.members.of(part)), self.strategy))
        });
        self.blocks[part].insert(block)
    }
}
