//! Solving (I − γP_π) x = b and its transpose.
//!
//! Solutions carry no bound. Callers either certify what they make of them, or say so.

mod block;
mod elimination;
mod front;
pub(crate) mod krylov;
mod levels;
mod matrix;
mod multifrontal;
mod multigrid;
#[cfg(test)]
mod tests;
mod triangle;

pub(crate) use matrix::positions;
pub(crate) use multifrontal::Multifrontal;

use crate::graph::{Components, Graph};
use crate::model::Model;
use crate::numbers::{NONE, larger, norm};
use crate::tuning::{LEAST_EXIT, REDUCTION, SHARED_FILL};
use crate::work::Work;
use block::Block;
use matrix::Matrix;
use multigrid::Multigrid;
use std::ops::Range;
use tracing::debug;

/// Which of the two systems to solve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    /// A x = b, for values.
    Values,
    /// Aᵀ x = b, for expected visits.
    Visits,
}

/// The ways to solve, in the order in which they are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Elimination, component by component, as long as that is cheap.
    #[default]
    Eliminate,
    /// A Krylov method, with multigrid if need be.
    Iterate,
    /// Factorisation, whatever it costs.
    Factorise,
    /// Iteration again, since the factors would not fit.
    Persevere,
    /// For a caller that expects to factorise many policies: all states at once, in one order that
    /// suits every policy.
    Refactorise,
}

/// Solves the equations of one model's successive policies. It keeps its memory, and what it has
/// learned about which stage suits the model.
#[derive(Default)]
pub(crate) struct Solver {
    stage: Stage,
    /// The state of each row.
    order: Vec<u32>,
    /// An order for iteration that suits every policy. If empty, each policy gets its own.
    fixed_order: Vec<u32>,
    matrix: Matrix,
    /// The rows of each component of several states, with its factors.
    blocks: Vec<(Range<usize>, Block)>,
    multigrid: Option<(Side, Box<Multigrid>)>,
    search: Components,
    ordered: Vec<f64>,
}

impl Solver {
    /// Prepares for another model.
    pub(crate) fn restart(&mut self, stage: Stage, fixed_order: Vec<u32>) {
        (self.stage, self.fixed_order, self.multigrid) = (stage, fixed_order, None);
        self.blocks.clear();
    }

    /// A solver for one policy.
    pub(crate) fn new(model: &Model, policy: &[u32], stage: Stage) -> Self {
        let mut solver = Self { stage, ..Self::default() };
        solver.update(model, policy, false);
        solver
    }

    /// Takes a new policy, which may be `similar` to the last.
    pub(crate) fn update(&mut self, model: &Model, policy: &[u32], similar: bool) {
        if self.stage == Stage::Refactorise {
            match self.refactorise(model, policy) {
                Some(()) => return,
                None => self.stage = Stage::Factorise,
            }
        }
        if self.is_exact() {
            let cheap = self.stage == Stage::Eliminate;
            let rows = self.split(model, policy);
            let factorise =
                |rows: Range<_>| Some((rows.clone(), Block::new(&self.matrix, rows, cheap)?));
            if let Some(blocks) = rows.into_iter().map(factorise).collect() {
                return self.blocks = blocks;
            }
            debug!(states = policy.len(), "the factors would fill in: solving by iteration");
            self.stage = if cheap { Stage::Iterate } else { Stage::Persevere };
        }
        self.prepare(model, policy, Side::Values, similar);
    }

    /// `None` if the factors would be too large.
    fn refactorise(&mut self, model: &Model, policy: &[u32]) -> Option<()> {
        let mut fronts = match self.blocks.pop() {
            Some((_, Block::Fronts(fronts))) => fronts,
            _ => Box::new(Multifrontal::of_model(model, SHARED_FILL * policy.len())?),
        };
        self.order.clear();
        self.order.extend(0..policy.len() as u32);
        self.matrix.fill(model, policy, &self.order);
        fronts.factorise(&self.matrix);
        self.blocks.push((0..policy.len(), Block::Fronts(fronts)));
        Some(())
    }

    /// Fills the matrix component by component, and gives the rows of those of several states.
    fn split(&mut self, model: &Model, policy: &[u32]) -> Vec<Range<usize>> {
        let (order, mut blocks) = (&mut self.order, Vec::new());
        order.clear();
        self.search.of_policy(model, policy, |members| match *members {
            [state] => order.push(state),
            _ => {
                blocks.push(order.len()..order.len() + members.len());
                order.extend(members);
            }
        });
        self.matrix.fill(model, policy, order);
        blocks
    }

    /// The size of a component whose factors would take gigabytes or hours, if there is one.
    pub(crate) fn too_large(model: &Model, policy: &[u32]) -> Option<usize> {
        let mut solver = Self::default();
        let blocks = solver.split(model, policy);
        blocks.into_iter().find(|rows| !Block::fits(&solver.matrix, rows.clone())).map(|r| r.len())
    }

    fn prepare(&mut self, model: &Model, policy: &[u32], side: Side, similar: bool) {
        self.multigrid.take_if(|(built_for, _)| *built_for != side);
        let new = || (side, Box::new(Multigrid::new(policy.len())));
        let (_, multigrid) = self.multigrid.get_or_insert_with(new);
        if multigrid.release(similar) {
            self.order = match &self.fixed_order[..] {
                [] => downstream_first(model, policy),
                fixed => fixed.to_vec(),
            };
        }
        multigrid.update(|matrix| {
            matrix.fill(model, policy, &self.order);
            if side == Side::Visits {
                *matrix = matrix.transpose();
                self.order.reverse();
            }
        });
    }

    /// Whether it eliminates, and does not iterate. Nothing is subtracted then, so each entry of a
    /// solution is accurate to its own size.
    pub(crate) fn is_exact(&self) -> bool {
        !matches!(self.stage, Stage::Iterate | Stage::Persevere)
    }

    /// Whether every state is known to have a path to the end of the episode.
    pub(crate) fn is_proper(&self) -> bool {
        let leaves = |rows: &Range<usize>| {
            rows.clone().any(|i| self.matrix.exit_before(i, rows.start) > LEAST_EXIT)
        };
        matches!(self.stage, Stage::Eliminate | Stage::Factorise)
            && self.blocks.iter().all(|(rows, _)| leaves(rows))
            && norm(self.matrix.inverse()) < 0.5 / LEAST_EXIT
    }

    /// Replaces b with x, for the policy last given. Iteration may leave the share `goal` of the
    /// largest entry of b as its residual.
    pub(crate) fn solve(
        &mut self,
        (model, policy): (&Model, &[u32]),
        side: Side,
        x: &mut [f64],
        goal: f64,
        work: &mut Work,
    ) {
        if !self.is_exact() && self.multigrid.as_ref().is_none_or(|(built, _)| *built != side) {
            self.prepare(model, policy, side, false);
        }
        if let (Stage::Iterate | Stage::Persevere, Some((_, multigrid))) =
            (self.stage, &mut self.multigrid)
        {
            let (size, failures) = (norm(x).max(f64::MIN_POSITIVE), multigrid.failures);
            // Visits vary too much between neighbours for merged states to stand for them.
            multigrid.sweeps_only = side == Side::Visits && self.stage == Stage::Iterate;
            let b = self.order.iter().map(|&state| x[state as usize] / size);
            self.ordered.clear();
            self.ordered
                .extend(multigrid.solve(b, goal.max(REDUCTION), work).iter().map(|x| size * x));
            // One failure only changes the Krylov method's projection.
            if multigrid.failures > failures && self.stage == Stage::Iterate && !work.is_spent() {
                if failures > 0 || multigrid.sweeps_only {
                    debug!(states = x.len(), "iteration has failed: factorising");
                    self.restart(Stage::Factorise, Vec::new());
                    self.update(model, policy, false);
                }
                return self.solve((model, policy), side, x, goal, work);
            }
        } else {
            self.ordered.clear();
            self.ordered.extend(self.order.iter().map(|&state| x[state as usize]));
            self.substitute(side);
        }
        self.order.iter().zip(&self.ordered).for_each(|(&state, &y)| x[state as usize] = y);
    }

    /// Solves component by component: for values from the last reached, for visits from the first.
    fn substitute(&mut self, side: Side) {
        let (matrix, x) = (&self.matrix, &mut self.ordered[..]);
        let inverse = matrix.inverse();
        let gather =
            |x: &[f64], i, first| matrix.before(i, first).fold(x[i], |b, (j, w)| b + w * x[j]);
        let scatter = |x: &mut [f64], i, first| {
            matrix.before(i, first).for_each(|(j, weight)| x[j] += weight * x[i]);
        };
        // Between the blocks lie components of one state.
        let singles = |block: usize| {
            let start = block.checked_sub(1).map_or(0, |before| self.blocks[before].0.end);
            start..self.blocks.get(block).map_or(inverse.len(), |(rows, _)| rows.start)
        };
        for at in 0..=self.blocks.len() {
            if side == Side::Values {
                singles(at).for_each(|i| x[i] = gather(x, i, i) * inverse[i]);
                let Some((rows, block)) = self.blocks.get(at) else { break };
                rows.clone().for_each(|i| x[i] = gather(x, i, rows.start));
                block.solve(&mut x[rows.clone()], side);
            } else {
                let at = self.blocks.len() - at;
                if let Some((rows, block)) = self.blocks.get(at) {
                    block.solve(&mut x[rows.clone()], side);
                    rows.clone().for_each(|i| scatter(x, i, rows.start));
                }
                for i in singles(at).rev() {
                    x[i] *= inverse[i];
                    scatter(x, i, i);
                }
            }
        }
    }
}

/// An order in which each state comes after its likely successors under a policy, as far as
/// cycles allow: the order in which a depth-first search along likely moves leaves the states.
fn downstream_first(model: &Model, policy: &[u32]) -> Vec<u32> {
    let mut likely = Graph::with_capacity(policy.len(), policy.len());
    for (state, &pair) in policy.iter().enumerate() {
        if pair != NONE {
            let moves = model.row(pair as usize).iter().filter(|&(next, _)| next != state);
            let least = 0.75 * moves.clone().map(|(_, p)| p).fold(0.0, larger);
            likely.targets.extend(moves.filter(|&(_, p)| p >= least).map(|(next, _)| next as u32));
        }
        likely.end_node();
    }
    let mut order = Vec::with_capacity(policy.len());
    let (mut seen, mut stack) = (vec![false; policy.len()], Vec::new());
    for root in 0..policy.len() as u32 {
        stack.push((root, false));
        while let Some((state, leaving)) = stack.pop() {
            if leaving {
                order.push(state);
            } else if !std::mem::replace(&mut seen[state as usize], true) {
                stack.push((state, true));
                let open = likely.of(state as usize).iter().filter(|&&next| !seen[next as usize]);
                stack.extend(open.map(|&next| (next, false)));
            }
        }
    }
    order
}
