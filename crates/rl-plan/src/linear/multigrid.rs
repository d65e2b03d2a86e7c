//! Iterative solution of Ax = b: a Krylov method over the cheapest of three preconditioners that
//! makes good progress.
//!
//! The first is a Gauss–Seidel sweep each way. The second is incomplete elimination, if that is
//! cheap. The third is aggregation multigrid with a K-cycle (Notay, 2010): it merges strongly tied
//! states, weighted by their occupancy, and between the two sweeps gives the merged system two
//! steps of the same method.

use super::block::is_planar;
use super::elimination::Factors;
use super::krylov::{Krylov, Projection};
use super::matrix::{Groups, Matrix};
use crate::tuning::{DENSE_ROWS, ELIMINATION_SWEEPS, KRYLOV_MEMORY, NEGLIGIBLE};
use crate::work::Work;
use tracing::debug;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Sweep,
    Eliminate,
    Merge,
}

/// A solver for the matrices of one model's successive policies.
pub(super) struct Multigrid {
    top: Level,
    stage: Stage,
    /// Whether the top level's projection is energy. It changes when it fails.
    energy: bool,
    /// Whether the groups served the last matrix well.
    content: bool,
    /// Whether to give up rather than try a dearer preconditioner.
    pub(super) sweeps_only: bool,
    /// The solves that have ended without progress.
    pub(super) failures: usize,
}

struct Level {
    matrix: Matrix,
    below: Below,
    krylov: Krylov,
}

/// What corrects the error that sweeps leave.
enum Below {
    Nothing,
    Factors(Box<Factors>),
    Merged(Box<Merged>),
}

struct Merged {
    groups: Groups,
    occupancies: Vec<f64>,
    level: Level,
    /// The steps that the level takes on each visit.
    steps: usize,
}

impl Multigrid {
    pub(super) fn new(states: usize) -> Self {
        Self {
            top: Level::new(Matrix::default(), states),
            stage: Stage::Sweep,
            energy: true,
            content: false,
            sweeps_only: false,
            failures: 0,
        }
    }

    /// Prepares for a new matrix. Groups are kept if they have served well and it is `similar`.
    /// Says whether the states are free to change their order.
    pub(super) fn release(&mut self, similar: bool) -> bool {
        let keep = similar && self.content && matches!(self.top.below, Below::Merged(_));
        if !keep {
            self.top.below = Below::Nothing;
        }
        !keep
    }

    /// Lets `fill` replace the matrix.
    pub(super) fn update(&mut self, fill: impl FnOnce(&mut Matrix)) {
        fill(&mut self.top.matrix);
        self.top.refresh();
    }

    /// Solves Ax = b until no residual exceeds `goal`, or progress stops.
    pub(super) fn solve(
        &mut self,
        b: impl Iterator<Item = f64>,
        goal: f64,
        work: &mut Work,
    ) -> &[f64] {
        self.top.krylov.restart().iter_mut().zip(b).for_each(|(residual, b)| *residual = b);
        let start = self.top.krylov.length();
        let (mut memory, mut lengths, mut steps) = (KRYLOV_MEMORY.0, Vec::new(), 0);
        while self.top.krylov.size() > goal && memory <= KRYLOV_MEMORY.1 && work.spend(1) {
            self.prepare();
            // Conjugate directions need less memory than orthogonal images.
            let conjugate = self.energy && self.stage == Stage::Merge;
            self.top.step(if conjugate { memory - 2 } else { memory }, self.energy);
            steps += 1;
            let length = self.top.krylov.length();
            // By the projection of energy the residual falls unevenly, so the least so far counts.
            let least = lengths.last().map_or(length, |&old| length.min(old));
            lengths.push(least);
            let lags = |steps, share| {
                lengths.iter().nth_back(steps).is_some_and(|old| least > share * old)
            };
            if length.is_nan() || length > 1e8 * start {
                break;
            } else if self.stage == Stage::Sweep && !self.sweeps_only && lags(3, 0.3) {
                debug!("Gauss–Seidel steps are slow: trying elimination");
                self.stage = Stage::Eliminate;
                self.top.krylov.forget();
                lengths.clear();
            } else if lags(4 + memory, 0.5) {
                // In the plane, factorising is quicker than a long memory.
                let planar =
                    self.sweeps_only && memory == KRYLOV_MEMORY.0 && is_planar(&self.top.matrix);
                memory = 2 * if planar { KRYLOV_MEMORY.1 } else { memory };
                lengths.clear();
            }
        }
        tracing::trace!(steps, memory, left = self.top.krylov.size(), "evaluated");
        self.content = memory <= 2 * KRYLOV_MEMORY.0;
        let krylov = &mut self.top.krylov;
        let length = krylov.length();
        let worse = length.is_nan() || length > start && krylov.size() > goal;
        if worse || memory > KRYLOV_MEMORY.1 {
            debug!("the residual has stopped falling: trying the other projection");
            self.energy = !self.energy;
            self.failures += 1;
        }
        if worse {
            krylov.restart();
        }
        &krylov.x
    }

    /// Builds what the present stage needs, if that is still missing.
    fn prepare(&mut self) {
        let top = &mut self.top;
        if self.stage == Stage::Eliminate && matches!(top.below, Below::Nothing) {
            top.eliminate(ELIMINATION_SWEEPS.0 * top.matrix.cost());
            if matches!(top.below, Below::Nothing) {
                debug!("elimination would fill in: merging strongly tied states");
                self.stage = Stage::Merge;
            }
        }
        if self.stage == Stage::Merge && matches!(top.below, Below::Nothing) {
            top.coarsen(top.matrix.cost());
        }
    }
}

impl Level {
    fn new(matrix: Matrix, states: usize) -> Self {
        Self { matrix, below: Below::Nothing, krylov: Krylov::new(states) }
    }

    fn eliminate(&mut self, budget: usize) {
        let factors = Factors::new(&self.matrix, budget, NEGLIGIBLE).map(Box::new);
        self.below = factors.map_or(Below::Nothing, Below::Factors);
    }

    /// Brings the merged levels up to date with the matrix, keeping their groups.
    fn refresh(&mut self) {
        match &mut self.below {
            Below::Nothing => {}
            Below::Factors(_) => self.eliminate(usize::MAX / 2),
            Below::Merged(merged) => {
                merged.occupancies = self.matrix.occupancies();
                merged.level.matrix.merge(&self.matrix, &merged.groups, &merged.occupancies);
                merged.level.refresh();
            }
        }
    }

    /// Builds the levels below this one, down to one whose elimination is cheap beside the `top`
    /// level's sweep.
    fn coarsen(&mut self, top: usize) {
        let (mut groups, occupancies) = (self.matrix.groups(), self.matrix.occupancies());
        let mut matrix = Matrix::default();
        matrix.merge(&self.matrix, &groups, &occupancies);
        let share = |merged: &Matrix| merged.cost() as f64 / self.matrix.cost() as f64;
        // In a random graph, merging removes few weights until the groups are large.
        while share(&matrix) > 0.4 && matrix.states() > DENSE_ROWS {
            let outer = matrix.groups();
            if 10 * outer.count > 9 * groups.count {
                break;
            }
            let finer = std::mem::take(&mut matrix);
            matrix.merge(&finer, &outer, &vec![1.0; groups.count]);
            groups = groups.within(&outer);
        }
        let share = share(&matrix);
        tracing::trace!(states = matrix.states(), share, "merged");
        let mut level = Self::new(matrix, groups.count);
        if 16 * level.matrix.cost() < top || groups.count <= DENSE_ROWS {
            level.eliminate(3 * top);
        }
        let solved = matches!(level.below, Below::Factors(_));
        if !solved && share < 0.8 {
            level.coarsen(top);
        }
        let steps = if solved || share > 0.4 { 1 } else { 2 };
        self.below = Below::Merged(Box::new(Merged { groups, occupancies, level, steps }));
    }

    fn step(&mut self, memory: usize, energy: bool) {
        let Self { matrix, below, krylov } = self;
        match below {
            Below::Factors(factors) if factors.exact => krylov.finish(|b, x| factors.solve(b, x)),
            Below::Factors(factors) => krylov.step(memory, Projection::Residual, |b, z, image| {
                factors.solve(b, z);
                matrix.apply(z, image);
            }),
            Below::Nothing => krylov.step(memory, Projection::Residual, |b, z, image| {
                matrix.forward(b, z);
                matrix.backward(b, z, image);
            }),
            Below::Merged(merged) => {
                let Merged { groups, occupancies, level, steps } = &mut **merged;
                let projection =
                    if energy { Projection::Energy(occupancies) } else { Projection::Residual };
                krylov.step(memory, projection, |b, z, image| {
                    matrix.forward(b, z);
                    matrix.left_over(z, image);
                    groups.gather(level.krylov.restart(), |i| occupancies[i] * image[i]);
                    (0..*steps).for_each(|_| level.step(*steps, true));
                    groups.scatter(&level.krylov.x, z);
                    matrix.backward(b, z, image);
                });
            }
        }
    }
}
