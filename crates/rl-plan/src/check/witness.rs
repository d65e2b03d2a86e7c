//! The checker for total reward. It also sharpens the discounted bound when γ is close to 1.
//!
//! Under a policy that ends every episode, the true values exceed v by the expected sum of the
//! advantages A(s, a) = q(s, a) − v(s) met on the way. A *witness* is any u with
//! u(s) ≥ A(s, a) + γ Σ p(s′ | s, a) u(s′) for all pairs: by induction u bounds that sum, so
//! v\* ≤ v + u. The same argument, with −A and the pairs of one policy, bounds that policy's
//! values, and so v\*, from below. Witnesses are found by any means and then verified.

use crate::graph::Graph;
use crate::howard::Howard;
use crate::model::{Bounded, Model};
use crate::vector::{norm, rounded_up};

/// Tries the witness δ·w with w = c + σ·v, which takes no solving; ∞ if it does not work.
///
/// With a discount, a constant w will do. Without, if every step that cannot end the episode
/// costs something, then −v falls by that cost along every good action, as a count of the steps
/// left would. A finite bound also proves that `choice` ends every episode.
pub(crate) fn quick(model: &Model<'_>, values: &[f64], choice: &[u32]) -> f64 {
    let (sign, constant) = shape(model);
    let fall = |_, pair, drift: Bounded| {
        let leaked = constant * model.leak(pair);
        Bounded { value: leaked, error: leaked * model.rounding(pair) }
            + Bounded { value: -sign * drift.value, error: sign.abs() * drift.error }
    };
    multiple(model, values, choice, |state| constant + sign * values[state], fall)
}

/// Tries the witness δ·w with w a rank that every move lowers; ∞ if the model has a cycle.
pub(crate) fn ranked(model: &Model<'_>, values: &[f64], choice: &[u32]) -> f64 {
    let components = Graph::of_moves(&model.mdp, |_, _| true).components();
    if components.parts() < model.states() {
        return f64::INFINITY;
    }
    let ranks: Vec<_> = components.part.iter().map(|&rank| f64::from(rank) + 1.0).collect();
    let fall = |state, pair, _| {
        let rise = model.drift(&ranks, state, pair);
        Bounded { value: -rise.value, ..rise }
    };
    multiple(model, values, choice, |state| ranks[state], fall)
}

/// The largest entry of the least multiple of `w` that is a witness for both sides, or ∞. Given a
/// state, its pair and the drift of the values there, `fall` tells how far w falls on average.
fn multiple(
    model: &Model<'_>,
    values: &[f64],
    choice: &[u32],
    w: impl Fn(usize) -> f64 + Sync,
    fall: impl Fn(usize, usize, Bounded) -> Bounded + Sync,
) -> f64 {
    let scales = model.map_chunks(|states| {
        let mut scale = Scale::ANY;
        for state in states.filter(|&state| !model.mdp.space().is_terminal(state)) {
            scale.height = scale.height.max(w(state));
            for pair in model.mdp.space().range(state) {
                let drift = model.drift(values, state, pair);
                let advantage = model.reward(pair) + drift;
                let (fall, mut excess) = (fall(state, pair, drift).lower(), advantage.upper());
                let chosen = pair == choice[state] as usize;
                if chosen {
                    excess = excess.max(-advantage.lower());
                }
                if excess.is_nan() || fall <= 0.0 && (chosen || excess > 0.0) {
                    return Scale { least: f64::INFINITY, most: 0.0, ..scale };
                } else if fall < 0.0 {
                    scale.most = scale.most.min(excess / fall);
                } else if excess > 0.0 {
                    scale.least = scale.least.max(excess / fall);
                }
            }
        }
        scale
    });
    let Scale { least, most, height } = scales.into_iter().fold(Scale::ANY, |a, b| Scale {
        least: a.least.max(b.least),
        most: a.most.min(b.most),
        height: a.height.max(b.height),
    });
    if rounded_up(least) <= most { rounded_up(least * height) } else { f64::INFINITY }
}

/// What some states demand of δ: enough to cover the advantages where w falls, and not so much
/// that it outweighs them where w rises.
#[derive(Clone, Copy)]
struct Scale {
    least: f64,
    most: f64,
    /// The largest w.
    height: f64,
}

impl Scale {
    const ANY: Self = Self { least: 0.0, most: f64::INFINITY, height: 0.0 };
}

/// The σ and c that make w fall along tied pairs by σ·r + c·leak > 0, if any do.
fn shape(model: &Model<'_>) -> (f64, f64) {
    let pairs = (0..model.mdp.pairs()).map(|pair| (model.mdp.reward(pair), model.leak(pair)));
    let endless = pairs.clone().filter(|&(_, leak)| leak == 0.0).map(|(reward, _)| reward);
    let Some(highest) = endless.reduce(f64::max) else { return (0.0, 1.0) };
    let sign = if highest > 0.0 { 1.0 } else { -1.0 };
    let needed =
        |(reward, leak)| if leak > 0.0 { (highest.abs() - sign * reward) / leak } else { 0.0 };
    (sign, pairs.map(needed).fold(0.0, f64::max))
}

/// Solves for the least witnesses, given the policy that `howard` holds; ∞ if none is found.
pub(crate) fn solved(howard: Howard<'_>, values: &[f64]) -> f64 {
    let mut howard = howard.uncapped();
    let model = howard.model;
    let (mut above, mut below) = (Vec::new(), Vec::new());
    for pair in model.mdp.space().iter() {
        let advantage = model.advantage(values, pair.state, pair.index);
        let chosen = howard.choice[pair.state] as usize == pair.index;
        above.push(advantage.upper());
        below.push(if chosen { -advantage.lower() } else { f64::NEG_INFINITY });
    }
    // The policy's side comes first, since the other moves on to whatever policy is worst for it.
    ceiling(&mut howard, &below).max(ceiling(&mut howard, &above))
}

/// A bound of at least 0 on the expected sum of `terms` under any policy that ends the episode.
fn ceiling(howard: &mut Howard<'_>, terms: &[f64]) -> f64 {
    let model = howard.model;
    let chosen: Vec<_> = model.open_states().map(|s| terms[howard.choice[s] as usize]).collect();
    // A solution meets the inequalities only up to rounding, so each step gets a margin.
    let mut margin = 1e-12 * norm(&chosen);
    let mut witness = vec![0.0; model.states()];
    for _ in 0..6 {
        let padded: Vec<_> = terms.iter().map(|term| term + margin).collect();
        howard.optimize(&padded, &mut witness);
        let pairs = model.mdp.space().iter();
        let misses =
            pairs.map(|p| terms[p.index] + model.drift(&witness, p.state, p.index).upper());
        let miss = misses
            .fold(0.0, |worst, miss| if miss > worst || miss.is_nan() { miss } else { worst });
        if miss == 0.0 {
            return witness.into_iter().fold(0.0, f64::max);
        } else if howard.is_spent() || !miss.is_finite() {
            break;
        }
        margin = 4.0 * (margin + miss) + 16.0 * f64::EPSILON * norm(&witness);
    }
    f64::INFINITY
}

#[cfg(test)]
mod tests {
    use super::*;
    use rl_core::{Mdp, Outcome};

    /// Each of ten states is left for the next half the time, and nothing pays: every value is 0.
    fn stages(last: Outcome) -> Mdp {
        let mut model = Mdp::builder();
        for state in 0..10 {
            let on = if state < 9 { Outcome::to(state + 1) } else { last };
            model.add(state, 0, on.probability(0.5));
            model.add(state, 0, Outcome::to(state).probability(0.5));
        }
        model.build().unwrap()
    }

    #[test]
    fn ranks_add_up_small_advantages_of_either_sign() {
        let (mdp, choice) = (stages(Outcome::to(9).terminated(true)), Vec::from_iter(0..10));
        for slope in [1e-3, -1e-3] {
            let values: Vec<_> = (0..10).map(|state| slope * f64::from(10 - state)).collect();
            let bound = ranked(&Model::new(&mdp, 1.0), &values, &choice);
            assert!((0.01..0.010_001).contains(&bound), "{bound}");
        }
    }

    #[test]
    fn ranks_prove_nothing_where_episodes_need_not_end() {
        for last in [0, 9] {
            let (mdp, choice) = (stages(Outcome::to(last)), Vec::from_iter(0..10));
            assert_eq!(ranked(&Model::new(&mdp, 1.0), &[5.0; 10], &choice), f64::INFINITY);
        }
    }
}
