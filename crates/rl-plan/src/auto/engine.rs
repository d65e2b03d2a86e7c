//! The choice of method, from the structure of a model and the progress seen on it.

use super::front::Front;
use super::greedy::Greedy;
use super::mixing::Evaluator;
use super::model::Model;
use super::order::{self, Layers};
use super::{Aim, acyclic, iterate, mixing, small};
use tracing::debug;

/// Below this discount, values depend on so few steps that every model mixes fast.
const MYOPIC: f64 = 0.8;

pub(super) fn solve(model: &Model, start: Option<Vec<f64>>, aim: &mut Aim) -> Vec<f64> {
    if model.states() <= small::STATES && model.gamma < 1.0 {
        debug!("the model is small: policy iteration by elimination");
        return small::solve(model, start, aim);
    }
    if let Some(values) = acyclic::solve(model) {
        debug!("the model has no cycles: one backward pass");
        aim.spend(1);
        return values;
    }
    let routed = || model.width() == 1 && order::is_steered(model);
    if model.gamma >= MYOPIC && (routed() || order::is_local(model)) {
        return solve_local(model, start, aim);
    }
    debug!("moves scatter or the discount is strong: modified policy iteration");
    let mut greedy = Greedy::new(model, start.clone());
    if mixing::solve(&mut greedy, Evaluator::plain(model), aim) {
        return greedy.values;
    } else if order::is_steered(model) {
        return solve_local(model, start, aim);
    } else if accelerate(&mut greedy, aim) {
        return greedy.values;
    }
    debug!("the model mixes slowly: policy iteration with multilevel evaluation");
    iterate::solve(greedy, None, None, aim)
}

/// Goes on with a Krylov method over plain sweeps, and says whether there is nothing more to do.
fn accelerate(greedy: &mut Greedy, aim: &mut Aim) -> bool {
    debug!("plain sweeps are slow: accelerating them");
    mixing::solve(greedy, Evaluator::accelerated(greedy.model), aim)
}

fn solve_local(model: &Model, start: Option<Vec<f64>>, aim: &mut Aim) -> Vec<f64> {
    if let Some(start) = &start {
        let mut greedy = Greedy::new(model, Some(start.clone()));
        if greedy.improve(aim.margin()).residual.size() <= aim.residual {
            debug!("the start is close enough");
            return greedy.values;
        }
    }
    let layers = Layers::new(model);
    // Few layers mean a hub. Then, and where moves are certain, each policy has a better order.
    let regular = model.width() > 1 && 16 * layers.ends.len().pow(2) > model.states();
    let order = regular.then(|| layers.order.clone());
    if !model.chooses {
        debug!(layers = layers.ends.len(), "moves are local: multilevel evaluation");
        return iterate::solve(Greedy::new(model, start), order, None, aim);
    }
    debug!(
        layers = layers.ends.len(),
        layers.goals, "moves are local or steered: Gauss–Seidel on a moving front"
    );
    let mut front = Front::new(model, layers);
    if front.solve(start.as_deref(), aim) || aim.is_spent() {
        return front.values();
    }
    let mut greedy = Greedy::new(model, Some(front.values()));
    // With fewer successors, as on a chain, elimination is cheaper than any sweeps.
    if model.width() >= 3 && accelerate(&mut greedy, aim) {
        return greedy.values;
    }
    debug!("the values settle slowly: policy iteration with multilevel evaluation");
    iterate::solve(greedy, order, Some(front), aim)
}
