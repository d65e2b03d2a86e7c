//! The choice of method, from the structure of a model and the progress seen on it.

use super::gauss_seidel::{GaussSeidel, sweep_while_fast};
use super::kernels::Greedy;
use super::modified::{self, Evaluator};
use super::order::{self, Layers};
use super::policy_iteration::PolicyIteration;
use crate::graph;
use crate::linear::Stage;
use crate::model::Model;
use crate::model::passes::zeros;
use crate::numbers::{NONE, norm};
use crate::tuning::{FEW_STATES, MYOPIC};
use crate::work::{Accuracy, Target, Work};
use tracing::debug;

/// Whether exact policy iteration is the fastest way.
pub(crate) fn is_small(model: &Model) -> bool {
    model.states() <= if model.gamma < 1.0 { FEW_STATES.0 } else { FEW_STATES.1 }
}

/// Finds finite values, 0 in terminal states. Returns when the target seems met, progress stalls or
/// the work is spent. If `iteration` has finished the job, it is left with its policy; otherwise
/// with none.
///
/// At γ = 1 every state must be able to end the episode, and a policy that does not must lose
/// without bound.
pub(crate) fn solve(
    model: &Model,
    start: Option<Vec<f64>>,
    iteration: &mut PolicyIteration,
    target: &mut Target,
) -> Vec<f64> {
    iteration.policy.clear();
    let (start, order) = if is_small(model) {
        tracing::trace!("the model is small: policy iteration");
        target.residual = target.residual.utmost();
        (start, Vec::new())
    } else if model.gamma == 1.0 && model.width() == 1 {
        let (mut values, residual) =
            (start.clone().unwrap_or_else(|| zeros(model.states())), target.residual);
        if sweep_while_fast(model, &mut values, |_, value| residual.at(value), target.work) {
            debug!("most moves are certain and cycles are rare: a few Gauss–Seidel sweeps");
            return values;
        }
        (start, Vec::new())
    } else {
        match model.split().enter(|| sweep(model, start, target)) {
            Swept::Done(values) => return values,
            Swept::Slow(values, _) if model.shares_heavily() => return values.unwrap_or_default(),
            Swept::Slow(values, order) => (values, order),
        }
    };
    let policy = proper_policy(model, start.as_deref());
    let mut values = start.unwrap_or_else(|| vec![0.0; model.states()]);
    let regular = !order.is_empty() && model.states() > 32 * 32 && model.width() >= 3;
    iteration.start(model, policy, if regular { Stage::Iterate } else { Stage::Eliminate }, order);
    let residual = target.residual;
    iteration.optimize(model, &mut values, |_, value| residual.at(value), target.work);
    values
}

/// A policy that ends every episode: greedy for some values, or else heading straight for the end.
pub(super) fn proper_policy(model: &Model, values: Option<&[f64]>) -> Vec<u32> {
    let mut policy = match values {
        _ if !model.chooses => return model.first_policy(),
        Some(values) => model.greedy(values),
        None if model.gamma < 1.0 => model.greedy(&vec![0.0; model.states()]),
        None => vec![NONE; model.states()],
    };
    match values {
        _ if model.gamma < 1.0 => {}
        Some(_) => graph::make_proper(model, &mut policy),
        None => graph::steer(model, &mut policy, |_| true),
    }
    policy
}

/// For a large model, rough values under a discount that looks about as far as the model is wide:
/// as close as sweeps get while they are fast. Small values get digits of their own if `each` does.
pub(super) fn far_sighted(model: &Model, each: bool, work: &mut Work) -> Option<Vec<f64>> {
    if !model.chooses || is_small(model) {
        return None;
    }
    let (horizon, size) = (100.0 + 10.0 * (model.states() as f64).sqrt(), norm(model.rows.reward));
    let residual =
        Accuracy { tolerance: 1e-4 / horizon * size.max(1.0), scale: size.min(1.0), each };
    match sweep(&model.with_gamma(1.0 - 1.0 / horizon), None, &mut Target { residual, work }) {
        Swept::Done(values) => Some(values),
        Swept::Slow(values, _) => values,
    }
}

/// Whether moves are uncertain and spread in at most two dimensions. Then factors stay small.
pub(super) fn is_planar(model: &Model) -> bool {
    model.width() > 1
        && order::is_local(model)
        && 2 * Layers::new(model).ends.len().pow(2) > model.states()
}

enum Swept {
    Done(Vec<f64>),
    /// The values so far, and an order of the states that suits every policy, if there is one.
    Slow(Option<Vec<f64>>, Vec<u32>),
}

fn sweep(model: &Model, start: Option<Vec<f64>>, target: &mut Target) -> Swept {
    let separate = !model.shares_heavily();
    let routed = || model.width() == 1 && order::is_steered(model);
    let far_sighted = model.gamma >= MYOPIC || target.residual.each;
    if separate && far_sighted && (routed() || order::is_local(model)) {
        return sweep_in_order(model, start, target);
    }
    debug!("moves scatter or the discount is strong: modified policy iteration");
    let mut greedy = Greedy::new(model, start.clone());
    if modified::solve(&mut greedy, Evaluator::plain(model), target) {
        return Swept::Done(greedy.values);
    } else if separate && order::is_steered(model) {
        return sweep_in_order(model, start, target);
    }
    accelerate(greedy, Vec::new(), target)
}

fn accelerate(mut greedy: Greedy, order: Vec<u32>, target: &mut Target) -> Swept {
    debug!("plain sweeps are slow: accelerating them");
    let evaluator = Evaluator::accelerated(greedy.model);
    if modified::solve(&mut greedy, evaluator, target) {
        return Swept::Done(greedy.values);
    }
    debug!("the model mixes slowly: policy iteration");
    Swept::Slow(Some(greedy.values), order)
}

fn sweep_in_order(model: &Model, start: Option<Vec<f64>>, target: &mut Target) -> Swept {
    if let Some(start) = start.as_ref().filter(|_| !target.residual.each) {
        let mut greedy = Greedy::new(model, Some(start.clone()));
        if greedy.improve(target.margin()).residual.size() <= target.residual.uniform() {
            debug!("the start is close enough");
            return Swept::Done(greedy.values);
        }
    }
    let layers = Layers::new(model);
    // Few layers mean a hub. Then, and where moves are certain, each policy has a better order.
    let regular = model.width() > 1 && 16 * layers.ends.len().pow(2) > model.states();
    let order = if regular { layers.order.clone() } else { Vec::new() };
    if !model.chooses {
        debug!(layers = layers.ends.len(), "moves are local: solving the equations");
        return Swept::Slow(start, order);
    }
    debug!(layers = layers.ends.len(), layers.goals, "moves are local or steered: Gauss–Seidel");
    let mut sweeps = GaussSeidel::new(model, layers);
    if sweeps.solve(start.as_deref(), target) || target.work.is_spent() {
        Swept::Done(sweeps.values())
    } else if model.width() >= 3 {
        accelerate(Greedy::new(model, Some(sweeps.values())), order, target)
    } else {
        // With fewer successors, as on a chain, elimination is cheaper than any sweeps.
        debug!("the values settle slowly: policy iteration");
        Swept::Slow(Some(sweeps.values()), order)
    }
}
