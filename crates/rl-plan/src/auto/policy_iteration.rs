//! Policy iteration for any rewards on a model whose episodes end. It finds values, corrections to
//! them, and the witnesses that prove their bounds.
//!
//! It departs from the textbook in two ways. Improvement is made in place, so that news travels far
//! in one round. And where the equations are solved by iteration, a policy is evaluated only as
//! closely as is useful, as in an inexact Newton method (Gargiani and others, 2022).

use super::kernels::BLOCK;
use crate::graph;
use crate::linear::{Side, Solver, Stage};
use crate::model::Model;
use crate::numbers::{NONE, add, larger};
use crate::tuning::PATIENCE;
use crate::work::Work;
use std::hint::select_unpredictable;

/// A proper policy, with its equations ready to solve. Its memory serves one model after another.
#[derive(Default)]
pub(crate) struct PolicyIteration {
    pub(crate) policy: Vec<u32>,
    pub(crate) solver: Solver,
    /// The order of improvement. If empty, that of the states.
    order: Vec<u32>,
    previous: Vec<u32>,
    due: Vec<usize>,
    residuals: Vec<f64>,
}

impl PolicyIteration {
    /// Starts on a model. The `order` of the states, if given, suits every policy.
    pub(crate) fn start(&mut self, model: &Model, policy: Vec<u32>, stage: Stage, order: Vec<u32>) {
        self.restart(policy, stage, order);
        self.solver.update(model, &self.policy, false);
    }

    /// The same, for a caller that sets up the equations itself.
    pub(super) fn restart(&mut self, policy: Vec<u32>, stage: Stage, order: Vec<u32>) {
        self.solver.restart(stage, order.clone());
        (self.policy, self.order) = (policy, order);
    }

    /// Goes on with another policy for the same model, or starts with it.
    pub(super) fn resume(&mut self, model: &Model, policy: &[u32]) {
        if self.policy.is_empty() {
            self.start(model, policy.to_vec(), Stage::Eliminate, Vec::new());
        } else if self.policy != policy {
            self.policy.copy_from_slice(policy);
            self.solver.update(model, policy, true);
        }
    }

    /// Moves the policy and `values` to the optimum, until no residual is more than is `allowed`
    /// for its state and value, or rounding stops the progress.
    pub(crate) fn optimize(
        &mut self,
        model: &Model,
        values: &mut [f64],
        allowed: impl Fn(usize, f64) -> f64 + Copy,
        work: &mut Work,
    ) {
        let (mut record, mut idle, mut share) = (i128::MIN, 0, f64::from(model.chooses));
        while !work.is_spent() {
            // Rough evaluations could go round in circles, so they tighten while nothing is gained.
            let rough = (10.0 * share).min(0.03) * 0.3f64.powi(idle as i32);
            let settled = self.evaluate(model, values, allowed, rough, work);
            let height = height(values);
            (record, idle) = if height > record { (height, 0) } else { (record, idle + 1) };
            let patience = if self.solver.is_exact() { PATIENCE / 4 } else { PATIENCE };
            if !work.spend(1) || !model.chooses || idle > patience {
                return;
            }
            let changed = self.improve(model, 0.0, values, allowed);
            tracing::trace!(states = values.len(), changed, idle, "improved");
            share = changed as f64 / values.len() as f64;
            if changed > 0 {
                self.solver.update(model, &self.policy, share < 1.0 / 3.0);
                self.keep_proper(model);
            } else if settled || rough == 0.0 {
                return;
            }
        }
    }

    /// Takes back the changes that rounding or a rough evaluation made in favour of an endless loop.
    fn keep_proper(&mut self, model: &Model) {
        if model.gamma == 1.0 && !self.solver.is_proper() {
            let endless = graph::never_ending(model, &self.policy);
            endless.iter().for_each(|&s| self.policy[s as usize] = self.previous[s as usize]);
            if !endless.is_empty() {
                self.solver.update(model, &self.policy, true);
            }
        }
    }

    /// Moves `values` to those of the policy. It may stop once only the share `rough` of the
    /// residual is left, and says whether it got all the way.
    pub(crate) fn evaluate(
        &mut self,
        model: &Model,
        values: &mut [f64],
        allowed: impl Fn(usize, f64) -> f64,
        rough: f64,
        work: &mut Work,
    ) -> bool {
        let Self { policy, solver, residuals, .. } = self;
        if solver.is_exact() {
            let reward = |&pair: &u32| model.rows.reward.get(pair as usize).copied().unwrap_or(0.0);
            values.iter_mut().zip(policy.iter().map(reward)).for_each(|(value, r)| *value = r);
            solver.solve((model, policy), Side::Values, values, 0.0, work);
            return true;
        }
        let mut previous = f64::INFINITY;
        loop {
            // Residuals that are small enough are left out, so that each pass can turn to the
            // states whose values are too small to have shown in the last.
            let (mut size, mut least) = (0.0, f64::INFINITY);
            residuals.clear();
            residuals.extend(policy.iter().enumerate().map(|(state, &pair)| {
                if pair == NONE {
                    return -values[state];
                }
                let (value, residual) =
                    (values[state], model.advantage(values, state, pair as usize));
                let noise = residual.error + 2.0 * f64::EPSILON * value.abs();
                let allowed = larger(allowed(state, value), noise);
                if residual.value.abs() > allowed {
                    (size, least) = (larger(residual.value.abs(), size), least.min(allowed));
                }
                if residual.value.abs() > noise { residual.value } else { 0.0 }
            }));
            if size == 0.0 || size > previous / 4.0 || work.is_spent() {
                return true;
            }
            let goal = least / size / 1.5;
            solver.solve((model, policy), Side::Values, residuals, goal.max(rough), work);
            if !residuals.iter().all(|correction| correction.abs() < 1e300) {
                return true;
            }
            add(values, residuals);
            if !solver.is_exact() && rough > goal {
                return false;
            }
            previous = size;
        }
    }

    /// Sweeps over the states and back, switching each to a better pair. Once one has switched,
    /// values follow the best pair, less the `gain` of a step. Returns the number of switches.
    ///
    /// On a chain, each switch makes only the next few worthwhile. So while switches are few, the
    /// blocks of states around recent ones are swept on, for about as much work again.
    pub(super) fn improve(
        &mut self,
        model: &Model,
        gain: f64,
        values: &mut [f64],
        allowed: impl Fn(usize, f64) -> f64,
    ) -> usize {
        self.previous.clone_from(&self.policy);
        let (model, Self { policy, order, due, .. }, mut changed) = (*model, self, 0);
        let (states, blocks) = (values.len(), values.len().div_ceil(BLOCK));
        // The last sweep in which each block takes part.
        due.clear();
        due.resize(blocks, 1);
        let (mut sweep, mut last, mut updates) = (0, 0, 0);
        while sweep <= last
            && updates < 3 * blocks
            && (sweep < 2 || blocks > PATIENCE && changed < 4 * blocks)
        {
            let directed = |at: usize, len: usize| if sweep % 2 == 0 { at } else { len - 1 - at };
            for block in (0..blocks).map(|at| directed(at, blocks)) {
                if due[block] < sweep {
                    continue;
                }
                let (first, before) = (block * BLOCK, changed);
                let len = BLOCK.min(states - first);
                for at in (0..len).map(|at| first + directed(at, len)) {
                    let state = order.get(at).map_or(at, |&state| state as usize);
                    if model.pairs(state).len() > usize::from(changed == 0) {
                        let (pair, value) = better(&model, values, state, policy[state], &allowed);
                        changed += usize::from(std::mem::replace(&mut policy[state], pair) != pair);
                        if changed > 0 {
                            values[state] = value - gain;
                        }
                    }
                }
                updates += 1;
                if changed > before {
                    last = sweep + PATIENCE;
                    due[block.saturating_sub(1)..blocks.min(block + 2)].fill(last);
                }
            }
            sweep += 1;
        }
        changed
    }
}

/// The pair that surely beats the one `held` in a state, or else that one, with its action value.
#[inline(always)]
fn better(
    model: &Model,
    values: &[f64],
    state: usize,
    held: u32,
    allowed: impl Fn(usize, f64) -> f64,
) -> (u32, f64) {
    let (held, mut own) = (held as usize, 0.0);
    let (mut best, mut top) = (held, f64::NEG_INFINITY);
    for pair in model.pairs(state) {
        let q = model.q(values, pair);
        best = select_unpredictable(q > top, pair, best);
        own = select_unpredictable(pair == held, q, own);
        top = larger(q, top);
    }
    let lead = larger(allowed(state, own) / 8.0, 8.0 * f64::EPSILON * own.abs());
    let advantage = |pair| model.advantage(values, state, pair);
    if top > own + lead && advantage(best).lower() > advantage(held).upper() + lead {
        (best as u32, top)
    } else {
        (held as u32, own)
    }
}

/// A number that rises whenever a value does, however small that value is: the sum of their ranks
/// among all floating-point numbers.
pub(crate) fn height(values: &[f64]) -> i128 {
    let rank = |value: &f64| value.abs().to_bits() as i64 * if *value < 0.0 { -1 } else { 1 };
    values.iter().map(|value| i128::from(rank(value))).sum()
}
