//! The choice of method, from the structure of a model and the progress seen on it.

use super::front::Front;
use super::greedy::Greedy;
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
    if model.gamma >= MYOPIC && order::is_local(model) {
        return solve_local(model, start, aim);
    }
    debug!("moves scatter or the discount is strong: modified policy iteration");
    let mut greedy = Greedy::new(model, start);
    if mixing::solve(&mut greedy, aim) || aim.is_spent() {
        return greedy.values;
    }
    debug!("the model mixes slowly: policy iteration with Krylov evaluation");
    iterate::solve(greedy, None, None, aim)
}

fn solve_local(model: &Model, start: Option<Vec<f64>>, aim: &mut Aim) -> Vec<f64> {
    let layers = Layers::new(model);
    // Few layers mean a hub. Then, and where moves are certain, each policy has a better order.
    let regular = model.width() > 1 && 16 * layers.ends.len().pow(2) > model.states();
    let order = regular.then(|| layers.order.clone());
    if !model.chooses {
        debug!(layers = layers.ends.len(), "moves are local: Krylov evaluation");
        return iterate::solve(Greedy::new(model, start), order, None, aim);
    }
    debug!(
        layers = layers.ends.len(),
        layers.goals, "moves are local: Gauss–Seidel on a moving front"
    );
    let mut front = Front::new(model, layers);
    if front.solve(start.as_deref(), aim) || aim.is_spent() {
        return front.values();
    }
    debug!("the values settle slowly: policy iteration with Krylov evaluation");
    iterate::solve(Greedy::new(model, Some(front.values())), order, Some(front), aim)
}
