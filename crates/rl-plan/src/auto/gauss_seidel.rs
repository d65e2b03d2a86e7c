//! Ordered Gauss–Seidel on a moving front, for models whose moves are local.
//!
//! Values start at a floor and rise. Each sweep takes in two more layers, counted from the goals,
//! and updates only the blocks whose inputs have changed. So where everything flows to a goal, a
//! state is updated a few dozen times whatever the size of the model. (Backward value iteration;
//! Dai and Hansen, 2007.)

use super::kernels::{BLOCK, Blocks};
use super::order::Layers;
use crate::model::Model;
use crate::model::passes::dense_dot;
use crate::numbers::larger;
use crate::work::{Target, Work};
use fearless_simd::{Level, dispatch};

pub(super) struct GaussSeidel {
    layers: Layers,
    blocks: Blocks,
    /// The values, in the order of the layers.
    values: Vec<f64>,
    /// How far the inputs of each block have moved since its last update, as a multiple of the
    /// residual allowed.
    pending: Vec<f64>,
    /// No block before this one is due.
    first: usize,
    /// The number of block updates so far.
    work: usize,
    /// The updates of each state after which policy iteration takes over, if there is a goal.
    patience: usize,
}

/// The number of blocks that a sweep updated, and the largest change.
struct Sweep {
    blocks: usize,
    change: f64,
}

impl GaussSeidel {
    pub(super) fn new(model: &Model, layers: Layers) -> Self {
        let (blocks, values) = (Blocks::new(model, &layers.order), vec![0.0; model.states()]);
        let pending = vec![f64::INFINITY; values.len().div_ceil(BLOCK)];
        // A policy whose moves are certain is evaluated in one pass.
        let patience = if model.width() == 1 { 32 } else { 300 };
        Self { layers, blocks, values, pending, first: 0, work: 0, patience }
    }

    /// Moves the front over the model and sweeps on while that pays. Says whether all has settled.
    pub(super) fn solve(&mut self, start: Option<&[f64]>, target: &mut Target) -> bool {
        let settled = self.run(start, target);
        let updates_per_state = self.work / self.pending.len();
        tracing::debug!(updates_per_state, settled = settled.is_some(), "the front has stopped");
        settled.is_some()
    }

    fn run(&mut self, start: Option<&[f64]>, target: &mut Target) -> Option<()> {
        // From a poor start, above the floor, the front would lose its edge. So a start is kept
        // only if a sweep shows that it is close.
        if let Some(start) = start {
            self.load(|state| start[state]);
        }
        // Changes are multiples of the residual allowed, which may be as small as rounding.
        let close = if target.residual.tolerance == 0.0 { 1e9 } else { 1e3 };
        if start.is_none() || self.sweep(self.pending.len(), target)?.change > close {
            let floor = self.layers.floor;
            self.load(|_| floor);
            self.cross(target)?;
        }
        if self.layers.goals { self.drain(target) } else { self.extrapolate(target) }
    }

    fn load(&mut self, value: impl Fn(usize) -> f64) {
        self.values.iter_mut().zip(&self.layers.order).for_each(|(v, &s)| *v = value(s as usize));
        self.wake();
    }

    fn cross(&mut self, target: &mut Target) -> Option<()> {
        let all = self.pending.len();
        let (mut horizon, mut active) = (0, 0);
        while horizon < all {
            let ends = &self.layers.ends;
            let layer = ends.partition_point(|&end| end as usize <= horizon * BLOCK);
            let reach = ends[(layer + 1).min(ends.len() - 1)] as usize;
            // If blocks do not settle, the front speeds up, so that the work stays linear.
            let lag = if self.layers.goals { 32 } else { 8 };
            horizon = all.min(reach.div_ceil(BLOCK).max(horizon + active / lag));
            active = self.sweep(horizon, target)?.blocks;
        }
        Some(())
    }

    /// Sweeps until the last changes have flowed out. Large changes may travel for long, but then
    /// blocks settle behind them. If none do, values diffuse rather than flow.
    fn drain(&mut self, target: &mut Target) -> Option<()> {
        const WINDOW: usize = 32;
        let (all, mut changes) = (self.pending.len(), Vec::new());
        loop {
            let Sweep { blocks, change } = self.sweep(all, target)?;
            changes.push(change);
            let lags = changes.iter().nth_back(WINDOW).is_some_and(|&old| change > 0.1 * old);
            if blocks == 0 {
                return Some(());
            } else if lags && 20 * blocks > 19 * all || self.work > self.patience * all {
                return None;
            }
        }
    }

    /// Sweeps a model without a goal for as long as the changes shrink fast. When two successive
    /// changes are nearly parallel, d′ = λd, all those to come are added at once: λ/(1 − λ) d′.
    fn extrapolate(&mut self, target: &mut Target) -> Option<()> {
        const WINDOW: usize = 8;
        let (mut older, mut newer) = (vec![0.0; self.values.len()], self.values.clone());
        let (mut changes, mut square) = (Vec::new(), 0.0);
        loop {
            let Sweep { blocks, change } = self.sweep(self.pending.len(), target)?;
            changes.push(change);
            if blocks == 0 {
                return Some(());
            } else if changes.iter().nth_back(WINDOW).is_some_and(|&old| change > 0.1 * old) {
                return None;
            }
            newer.iter_mut().zip(&self.values).for_each(|(d, v)| *d = v - *d);
            let dot = |a, b| dispatch!(Level::new(), simd => dense_dot(simd, a, b));
            let (product, next_square) = (dot(&newer, &older), dot(&newer, &newer));
            let ratio = product / square;
            // The jump also stretches what is not parallel, which must stay the smaller part.
            let stray = (1.0 - ratio * product / next_square).abs().sqrt();
            square = next_square;
            if ratio > 0.2 && stray < 0.3 * (1.0 - ratio) {
                let jump = ratio / (1.0 - ratio);
                self.values.iter_mut().zip(&newer).for_each(|(v, d)| *v += jump * d);
                self.wake();
                square = 0.0;
            }
            std::mem::swap(&mut older, &mut newer);
            newer.copy_from_slice(&self.values);
        }
    }

    /// The values, by state.
    pub(super) fn values(&self) -> Vec<f64> {
        let mut values = vec![0.0; self.values.len()];
        self.layers.order.iter().zip(&self.values).for_each(|(&s, &v)| values[s as usize] = v);
        values
    }

    fn wake(&mut self) {
        self.pending.fill(f64::INFINITY);
        self.first = 0;
    }

    /// Updates the blocks before `horizon` whose inputs have moved by more than the target allows.
    /// Gives `None` once the budget is spent.
    fn sweep(&mut self, horizon: usize, target: &mut Target) -> Option<Sweep> {
        let mut sweep = Sweep { blocks: 0, change: 0.0 };
        let first = std::mem::replace(&mut self.first, horizon);
        for block in first..horizon {
            if self.pending[block] <= 1.0 {
                continue;
            }
            self.pending[block] = 0.0;
            let change = self.blocks.update(block, &mut self.values, target.residual);
            for reader in self.blocks.readers.of(block).iter().map(|&reader| reader as usize) {
                self.pending[reader] += change;
                if self.pending[reader] > 1.0 {
                    self.first = self.first.min(reader);
                }
            }
            sweep = Sweep { blocks: sweep.blocks + 1, change: larger(sweep.change, change) };
        }
        // Passing over many blocks to reach a stubborn few is work too.
        if sweep.blocks > 0 {
            sweep.blocks += (horizon - first) / 512;
        }
        let before = self.work / self.pending.len();
        self.work += sweep.blocks.min(self.pending.len());
        target.work.spend(self.work / self.pending.len() - before).then_some(sweep)
    }
}

/// Plain Gauss–Seidel sweeps over a model whose states come after their successors as far as
/// cycles allow. If the cycles are rarely taken, a few are enough. Says whether no change is more
/// than is `allowed` for its state and value; gives up once the changes shrink slowly.
pub(super) fn sweep_while_fast(
    model: &Model,
    values: &mut [f64],
    allowed: impl Fn(usize, f64) -> f64,
    work: &mut Work,
) -> bool {
    const WINDOW: usize = 4;
    let (model, mut changes) = (*model, Vec::new());
    while work.spend(1) {
        let (mut largest, mut total) = (0.0, 0.0);
        for state in 0..values.len() {
            let q = model.pairs(state).map(|pair| model.q(values, pair));
            let best = q.fold(f64::NEG_INFINITY, |best, q| larger(q, best));
            let change = (best - values[state]).abs() / allowed(state, best);
            (values[state], largest, total) = (best, larger(change, largest), total + change);
        }
        tracing::trace!(largest, total, "swept");
        changes.push(total);
        if largest <= 1.0 || changes.iter().nth_back(WINDOW).is_some_and(|old| total > 0.25 * old) {
            return largest <= 1.0;
        }
    }
    false
}
