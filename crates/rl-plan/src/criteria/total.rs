//! Total reward, γ = 1: reducing each component to a stochastic shortest path problem (Bertsekas
//! and Tsitsiklis, 1991).
//!
//! Loops that gain are refused. Each zero-reward end component becomes one state that may stop for
//! 0. States that cannot avoid endless loss are worth −∞ and are removed. In what is left every
//! state can end the episode, and every policy that does not loses without bound.

use super::{sharper, stalled, ties_in_doubt};
use crate::auto::by_components::{self, Quotient, Task};
use crate::auto::policy_iteration::PolicyIteration;
use crate::auto::{gain, long};
use crate::certify::{self, Certified};
use crate::error::Endless;
use crate::graph::{self, EndComponents, Partition};
use crate::model::{Model, Submodel};
use crate::numbers::{Bounded, NONE, norm};
use crate::tuning::{ROUNDING, TINY};
use crate::work::{Accuracy, Work};

pub(super) fn solve(
    model: &Model,
    start: Option<&[f64]>,
    tolerance: f64,
    work: &mut Work,
) -> Result<Certified, Endless> {
    let found = prove(model, start, super::accuracy(model, tolerance), work)?;
    let retry = stalled(model, &found, tolerance, work);
    let second = retry.then(|| prove_in_long_numbers(model, &found, work)).flatten();
    Ok(second.filter(|second| second.bound < found.bound).unwrap_or(found))
}

/// Reduces the whole model at once, and solves it from a `rough` answer.
fn prove_in_long_numbers(model: &Model, rough: &Certified, work: &mut Work) -> Option<Certified> {
    let free = EndComponents::new(model, |pair| model.reward(pair).is_zero());
    // A terminal state may stop for 0, as a zero-reward end component may.
    let mut havens = free.sets.clone();
    (0..model.states()).filter(|&s| model.pairs(s).is_empty()).for_each(|s| havens.part[s] = 0);
    let lost = graph::cannot_surely_end(model, &havens);
    let sets = free.sets.completed(|state| !lost[state]);
    let stop = |members: &[u32]| havens.contains(members[0] as usize).then(Bounded::default);
    let part = merge(model, &sets, |pair| (!free.inside[pair]).then(|| model.reward(pair)), stop);
    let quotient = Quotient { free, sets, part };
    let found = prove_quotient(&quotient, &rough.values, work)?;
    let mut policy = quotient.lift(model, &found.policy);
    let first = policy.iter_mut().zip(model.first_policy());
    first.filter(|(pair, _)| **pair == NONE).for_each(|(pair, first)| *pair = first);
    Some(Certified { policy, ..found })
}

/// Solves a quotient in long numbers. The values and errors are those of its source's states, as
/// the `start` is; the policy is its own.
pub(super) fn prove_quotient(
    Quotient { sets, part, .. }: &Quotient,
    start: &[f64],
    work: &mut Work,
) -> Option<Certified> {
    let model = Some(part.model()).filter(|model| model.states() > 0)?;
    let start: Vec<_> = sets.members.lists().map(|members| start[members[0] as usize]).collect();
    let mut policy = model.greedy(&start);
    graph::make_proper(&model, &mut policy);
    let found = long::solve(&model, policy, work)?.verify(&model);
    let spread = |x: &[f64], removed| {
        sets.part.iter().map(|&set| x.get(set as usize).copied().unwrap_or(removed)).collect()
    };
    let (values, errors) = (spread(&found.values, f64::NEG_INFINITY), spread(&found.errors, 0.0));
    found.bound.is_finite().then_some(Certified { values, errors, ..found })
}

/// Solves by components and verifies; again with more care if the values turn out smaller than
/// foreseen, or the ties are in doubt.
pub(super) fn prove(
    model: &Model,
    start: Option<&[f64]>,
    accuracy: Accuracy,
    work: &mut Work,
) -> Result<Certified, Endless> {
    let mut attempt = |start: Option<&[f64]>, accuracy| {
        let task = Task { model, start, accuracy, witnesses: true, forbids: false, reduce };
        let claim = by_components::solve(task, work)?;
        Ok((certify::total::verify(model, claim), work.is_spent()))
    };
    let (first, spent) = attempt(start, accuracy)?;
    let scale = norm(&first.values).clamp(TINY, 1.0);
    let aim = if spent || accuracy.tolerance == 0.0 {
        return Ok(first);
    } else if ties_in_doubt(model, &first, accuracy) {
        accuracy.utmost()
    } else if scale < accuracy.scale && first.bound > accuracy.tolerance * scale {
        Accuracy { scale, ..accuracy }
    } else {
        return Ok(first);
    };
    let finite: Vec<_> =
        first.values.iter().map(|&v| if v.is_finite() { v } else { 0.0 }).collect();
    Ok(sharper(first, attempt(Some(&finite), aim)?.0, accuracy))
}

/// See [`Reduce`](by_components::Reduce).
pub(crate) fn reduce(model: &Model, pruned: bool) -> Result<Option<Quotient>, Endless> {
    let (mut ends, mut free, mut gains) = (false, false, false);
    for pair in model.all_pairs() {
        let (reward, stays) = (model.reward(pair), !model.may_end(pair));
        ends |= !stays;
        free |= stays & reward.is_zero();
        gains |= stays & reward.may_gain();
    }
    if ends && !pruned && !free && !gains {
        return Ok(None);
    }
    // Most components have no end component at all, which answers every question at once.
    let all = gains.then(|| EndComponents::new(model, |_| true));
    let possible = |pair: usize| free && all.as_ref().is_none_or(|all| all.inside[pair]);
    let free = EndComponents::new(model, |pair| possible(pair) && model.reward(pair).is_zero());
    if let Some(all) = all.filter(|all| tempting(model, all).next().is_some()) {
        check_loops(model, &all, &free)?;
    }
    let lost = (pruned || !ends && free.sets.parts() == 0)
        .then(|| graph::cannot_surely_end(model, &free.sets));
    let lost = lost.filter(|lost| lost.contains(&true));
    if free.sets.parts() == 0 && lost.is_none() {
        return Ok(None);
    }
    let sets = free.sets.completed(|state| lost.as_ref().is_none_or(|lost| !lost[state]));
    let stop = |members: &[u32]| free.sets.contains(members[0] as usize).then(Bounded::default);
    let part = merge(model, &sets, |pair| (!free.inside[pair]).then(|| model.reward(pair)), stop);
    Ok(Some(Quotient { free, sets, part }))
}

/// The model whose states are `sets`. A state in none of them is worth −∞.
pub(super) fn merge(
    model: &Model,
    sets: &Partition,
    reward: impl Fn(usize) -> Option<Bounded>,
    stop: impl Fn(&[u32]) -> Option<Bounded>,
) -> Submodel {
    let place = |state| Some(sets.part[state]).filter(|&set| set != NONE).ok_or(f64::NEG_INFINITY);
    let mut part = Submodel::default();
    part.fill(model, sets.members.lists(), place, reward, stop);
    part
}

/// The end components with a pair that may gain.
fn tempting<'a>(model: &'a Model, ends: &'a EndComponents) -> impl Iterator<Item = &'a [u32]> {
    ends.sets.members.lists().filter(|members| {
        let mut pairs = members.iter().flat_map(|&state| model.pairs(state as usize));
        pairs.any(|pair| ends.inside[pair] && model.reward(pair).may_gain())
    })
}

/// Checks that every loop pays nothing or loses on average.
fn check_loops(model: &Model, all: &EndComponents, free: &EndComponents) -> Result<(), Endless> {
    // A loop with gains and no losses needs no arithmetic, however small the gains.
    let no_loss = |reward: Bounded| reward.is_zero() || reward.lower() > 0.0;
    let lossless =
        EndComponents::new(model, |pair| all.inside[pair] && no_loss(model.reward(pair)));
    if let Some(members) = tempting(model, &lossless).next() {
        return Err(Endless { states: members.iter().map(|&s| s as usize).collect(), gains: true });
    }
    // Zero-reward loops have gain 0 too, so they are merged before looking for gains near 0.
    let sets = free.sets.completed(|_| true);
    let reward = |pair: usize| (all.inside[pair] && !free.inside[pair]).then(|| model.reward(pair));
    let merged = merge(model, &sets, reward, |_| Some(Bounded::default()));
    let (merged, mut undecided) = (merged.model(), Ok(()));
    let ends = EndComponents::new(&merged, |_| true);
    let mut place = vec![0; merged.states()];
    for members in tempting(&merged, &ends) {
        members.iter().zip(0..).for_each(|(&state, at)| place[state as usize] = at);
        let (mut part, reward) =
            (Submodel::default(), |pair: usize| ends.inside[pair].then(|| merged.reward(pair)));
        part.fill(&merged, members.chunks(1), |state| Ok(place[state]), reward, |_| None);
        let Some(Endless { states, gains }) = best_loop(&part.model()) else { continue };
        let states = states.iter().flat_map(|&at| sets.members.of(members[at] as usize));
        let endless = Endless { states: states.map(|&state| state as usize).collect(), gains };
        if gains {
            return Err(endless);
        }
        undecided = undecided.and(Err(endless));
    }
    undecided
}

/// The loop with the best average reward in an end component, unless all provably lose.
///
/// If some h makes r + P h − h negative for every pair, every loop loses. The relative values of
/// the best policy are such an h. Solving with each reward raised by a trifle leaves room for
/// rounding in proportion, so that large rewards do not drown a loop of small ones.
fn best_loop(model: &Model) -> Option<Endless> {
    let raised = |reward: Bounded| reward.upper() + ROUNDING * reward.value.abs();
    let raised: Vec<_> = model.all_pairs().map(|pair| raised(model.reward(pair))).collect();
    let accuracy = Accuracy { tolerance: 0.0, scale: 1.0, each: true };
    let (mut iteration, mut work) = (PolicyIteration::default(), Work::unlimited());
    let best = gain::solve(&model.with_rewards(&raised), None, accuracy, &mut iteration, &mut work);
    let advantage = |state, pair| best.relative.advantage(model, state, pair);
    if model.state_pairs().all(|(state, pair)| advantage(state, pair).upper() < 0.0) {
        return None;
    }
    let class = graph::closed_classes(model, &best.policy);
    let states: Vec<_> = class.of(0).iter().map(|&state| state as usize).collect();
    let gains =
        states.iter().all(|&state| advantage(state, best.policy[state] as usize).lower() > 0.0);
    Some(Endless { states, gains })
}
