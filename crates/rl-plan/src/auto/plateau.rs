//! Models with steps that pay nothing, such as the chance of reaching a goal.
//!
//! There, wide regions have the same value to sixteen digits, and some policy lingers on them for
//! 10²⁰ steps. Its equations are singular in all but name, and a witness that allows a margin for
//! every step is useless. So the policy is found with a slight impatience, and the upper bound is
//! made flat where the values are: differences of equal numbers need no margin.

use super::witness::ROOM;
use crate::graph::Graph;
use crate::model::Model;
use crate::numbers::{Bounded, Extent, larger};
use crate::tuning::{IMPATIENCE, RAISES};
use crate::work::Work;
use std::collections::VecDeque;

/// Whether some step pays nothing and cannot end the episode.
pub(super) fn may_linger(model: &Model) -> bool {
    let free = |pair: usize| model.rows.reward[pair] == 0.0 && !model.may_end(pair);
    model.gamma == 1.0 && model.chooses && model.all_pairs().any(free)
}

/// The model with a trifling cost for each step, so that the quickest of nearly equal policies is
/// the best. Where nothing is ever lost it is a discount, which spares the digits of small values.
pub(super) fn impatient<'a>(model: &Model<'a>, rewards: &'a mut Vec<f64>) -> Model<'a> {
    let signs = Extent::of(model.rows.reward);
    if signs.low >= 0.0 {
        return model.with_gamma(1.0 - IMPATIENCE);
    }
    rewards.extend(model.rows.reward.iter().map(|reward| reward - IMPATIENCE * signs.size()));
    model.with_rewards(rewards)
}

/// A constant that no value passes, if only endings pay: the most that one can bring.
fn ceiling(model: &Model) -> f64 {
    let worth = |pair: usize| match (model.rows.reward[pair], model.exit(pair)) {
        (reward, 0.0) if reward > 0.0 => f64::INFINITY,
        (_, 0.0) => f64::NEG_INFINITY,
        (reward, exit) => (reward + 4.0 * ROOM * model.rounding(pair) * reward.abs()) / exit,
    };
    model.all_pairs().map(worth).fold(f64::NEG_INFINITY, larger)
}

/// Raises a guess U until U(s) ≥ r + Σ p(s′) U(s′) for every pair, as optimistic value iteration
/// does (Hartmanns and Kaminski, 2020). A state overshoots by its `step`, but a pair that pays
/// nothing never raises it above its highest successor. `None` if that does not come to an end.
pub(super) fn raise(
    model: &Model,
    mut upper: Vec<f64>,
    step: impl Fn(usize) -> f64,
    work: &mut Work,
) -> Option<Vec<f64>> {
    let (model, states, ceiling) = (*model, model.states(), ceiling(model));
    upper.iter_mut().for_each(|value| *value = value.min(ceiling));
    let edges = (0..states).flat_map(|s| model.successors(s).map(move |next| (next, s as u32)));
    let sources = Graph::from_edges(states, edges);
    let (mut queue, mut queued) = (VecDeque::from_iter(0..states), vec![true; states]);
    for visit in 1..RAISES * states {
        let Some(state) = queue.pop_front() else { return Some(upper) };
        let mut needed = f64::NEG_INFINITY;
        for pair in model.pairs(state) {
            let (reward, Bounded { value, error }) =
                (model.rows.reward[pair], model.drift(&upper, state, pair));
            let excess = reward + value + ROOM * error;
            if excess > 0.0 {
                let (mut leaving, mut highest) = (model.exit(pair), f64::NEG_INFINITY);
                for (next, p) in model.row(pair).iter().filter(|&(next, _)| next != state) {
                    (leaving, highest) = (leaving + p, larger(upper[next], highest));
                }
                let cap = if !model.may_end(pair) && reward <= 0.0 { highest } else { ceiling };
                let raised = cap.min(upper[state] + excess / leaving + step(state));
                if !(upper[state] < raised && raised < 1e300) {
                    return None;
                }
                needed = larger(raised, needed);
            }
        }
        queued[state] = false;
        if needed > upper[state] {
            upper[state] = needed;
            for source in sources.of(state).iter().map(|&source| source as usize).chain([state]) {
                if !std::mem::replace(&mut queued[source], true) {
                    queue.push_back(source);
                }
            }
        }
        if visit % states == 0 && !work.spend(1) {
            break;
        }
    }
    None
}
