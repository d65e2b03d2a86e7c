//! Discounted reward, γ < 1.
//!
//! One bound for all states is the cheapest to prove, and mostly enough. Where values span many
//! orders of magnitude, each state gets a bound of its own, as it does under total reward.

use super::{sharper, ties_in_doubt, total};
use crate::auto::by_components::{self, Task};
use crate::auto::policy_iteration::PolicyIteration;
use crate::auto::select;
use crate::auto::witness::{self, Terms};
use crate::certify::total::Claim;
use crate::certify::{self, Certified};
use crate::model::{Model, Tables};
use crate::numbers::{Extent, norm};
use crate::tuning::{REFERENCE_SHARE, ROUNDING};
use crate::work::{Accuracy, Target, Work};
use tracing::debug;

pub(super) fn solve(
    model: &Model,
    start: Option<&[f64]>,
    tolerance: f64,
    work: &mut Work,
) -> Certified {
    let accuracy = super::accuracy(model, tolerance);
    // Where most states pay nothing, values fall off with the distance to those that do.
    let samples = model.rows.reward.iter().step_by(1 + model.all_pairs().len() / 61);
    let sparse =
        accuracy.each && 2 * samples.clone().filter(|&&r| r == 0.0).count() > samples.len();
    let mut aim =
        if sparse { accuracy.times(REFERENCE_SHARE) } else { Accuracy { each: false, ..accuracy } };
    let mut values =
        by_components(model, start, aim, work).ok_or_else(|| start.map(<[f64]>::to_vec));
    let (mut iteration, mut found) = (PolicyIteration::default(), Certified::default());
    // A solver may stop on a forecast, or before it is known how small the values get. Then it is
    // still the cheapest way on.
    for _ in 0..2 {
        let mut target = Target { residual: aim.times(0.6 * (1.0 - model.gamma)), work };
        let estimate =
            values.unwrap_or_else(|start| select::solve(model, start, &mut iteration, &mut target));
        found = certify::discounted::verify(
            model,
            estimate,
            tolerance * (2.0 * accuracy.scale / (1.0 - model.gamma)).min(1.0),
        );
        let needed = needed(model, &found, accuracy);
        let in_doubt = || ties_in_doubt(model, &found, accuracy);
        let enough = found.bound <= needed;
        if work.is_spent() || enough && !in_doubt() {
            return found;
        } else if select::is_small(model) || aim.each || needed < ROUNDING * norm(&found.values) {
            break;
        }
        let tolerance = if enough { 0.0 } else { needed.min(aim.uniform()) / aim.scale };
        (aim, values) = (Accuracy { tolerance, ..aim }, Err(Some(found.values.clone())));
    }
    debug!(bound = found.bound, "one bound for all states is too coarse");
    let halves = model.shares_heavily().then(|| model.with_post_decision_states());
    if accuracy.each && halves.is_none() {
        let own = by_shape(model, &found);
        let excess = |(&value, &error)| accuracy.excess(value, error);
        let sharp = own.bound.is_finite()
            && own.values.iter().zip(&own.errors).all(|state| excess(state) <= 1.0);
        if sharp && !ties_in_doubt(model, &own, accuracy) {
            return own;
        }
    }
    let posed = halves.as_ref().map_or(*model, Tables::model);
    let start = Some(&found.values[..]).filter(|_| halves.is_none());
    let aim = if ties_in_doubt(model, &found, accuracy) && !accuracy.each {
        accuracy.utmost()
    } else {
        accuracy
    };
    match total::prove(&posed, start, aim, work) {
        Ok(second) => sharper(found, second, accuracy),
        Err(_) => found,
    }
}

/// The values of a model that falls into many components.
fn by_components(
    model: &Model,
    start: Option<&[f64]>,
    accuracy: Accuracy,
    work: &mut Work,
) -> Option<Vec<f64>> {
    if select::is_small(model) || model.shares_heavily() {
        return None;
    }
    let task =
        Task { model, start, accuracy, witnesses: false, forbids: false, reduce: total::reduce };
    let values = by_components::solve_if_divided(task, work)?;
    debug!("the model falls into small components: solved one by one");
    Some(values)
}

/// The one bound that would give every value its accuracy.
fn needed(model: &Model, found: &Certified, accuracy: Accuracy) -> f64 {
    let (values, extent) = (&found.values, Extent::of(&found.values));
    let mut size = extent.size();
    if accuracy.each && extent.low < 1.0 && extent.high > -1.0 {
        // A state needs no digits if it is sure to be worth exactly 0.
        let near_zero = |&next: &u32| values[next as usize].abs() <= found.bound;
        let idle = |pair: usize| {
            model.reward(pair).is_zero() && model.row(pair).next.iter().all(near_zero)
        };
        let worthless = |state: usize| match extent.high > found.bound {
            true => model.pairs(state).all(idle),
            false => idle(found.policy[state] as usize),
        };
        for state in model.open_states() {
            if values[state].abs() < size && !(near_zero(&(state as u32)) && worthless(state)) {
                size = values[state].abs();
            }
        }
    } else if accuracy.each {
        size = 1.0;
    }
    accuracy.tolerance * size.min(1.0)
}

/// Bounds for each state from a witness that takes no solving.
fn by_shape(model: &Model, found: &Certified) -> Certified {
    let (values, policy) = (found.values.clone(), found.policy.clone());
    let terms = Terms::new(model, &values, &policy).both(&policy);
    match witness::multiple(model, &terms, witness::shape(model, &values)) {
        Some(above) => {
            certify::total::verify(model, Claim { values, policy, below: above.clone(), above })
        }
        None => Certified::unproven(values, policy),
    }
}
