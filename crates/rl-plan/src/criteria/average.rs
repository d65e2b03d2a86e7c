//! Average reward, by maximal end components (Ashok and others, 2017).
//!
//! 1. Each end component has one best gain.
//! 2. Where to settle is a total-reward problem, in which stopping in a component pays its gain.
//! 3. Among the actions that keep the best gain, the best bias is a total-reward problem too.

use super::{Answer, total};
use crate::auto::by_components::{self, Quotient, Task};
use crate::auto::gain;
use crate::auto::policy_iteration::PolicyIteration;
use crate::certify::Certified;
use crate::certify::average::{RelativeValues, check};
use crate::certify::ties::ties;
use crate::certify::total::{Claim, conclude};
use crate::error::Endless;
use crate::graph::EndComponents;
use crate::model::{Model, Submodel};
use crate::numbers::{Bounded, Extent, NONE, add, distance, larger, norm, rounded_up};
use crate::tuning::{REFERENCE_SHARE, ROUNDING, TINY};
use crate::work::{Accuracy, Work};

/// The best way to stay in each maximal end component.
struct Staying {
    /// By component.
    gains: Vec<Bounded>,
    relative: RelativeValues,
    policy: Vec<u32>,
}

pub(super) fn solve(
    model: &Model,
    start: Option<&[f64]>,
    tolerance: f64,
    work: &mut Work,
) -> Result<Answer, Endless> {
    let ends = EndComponents::new(model, |_| true);
    // A gain is measured against its own size, since a reward may be far larger or smaller.
    let accuracy = Accuracy { tolerance: tolerance / 4.0, scale: 1.0, each: true };
    let staying = stay(model, &ends, start, accuracy, work);
    if let Some(mut claim) = one_gain(model, &staying, accuracy) {
        let bias = best_bias(model, &ends, &staying, &mut claim, &|_, _| true, tolerance, work)?;
        let ties = check(model, &claim, &ends, &staying.relative);
        return Ok(Answer { proven: conclude(claim, ties), bias: Some(bias) });
    }
    let (mut claim, ends) = settle(model, ends, &staying, tolerance, work)?;
    let verify = |claim: &Claim| check(model, claim, &ends, &staying.relative);
    let (nothing, settling) = (vec![0.0; model.all_pairs().len()], claim.policy.clone());
    let error = |state: usize| claim.above[state].max(claim.below[state]).clamp(0.0, tolerance);
    let keeps_gain = ties(&model.with_rewards(&nothing), &claim.values, error, |_| true);
    let allowed = |state: usize, pair: usize| keeps_gain[pair] || settling[state] as usize == pair;
    let bias = best_bias(model, &ends, &staying, &mut claim, &allowed, tolerance, work)?;
    if let ties @ Some(_) = verify(&claim) {
        return Ok(Answer { proven: conclude(claim, ties), bias: Some(bias) });
    }
    // The witness was made for another policy. If this one does not earn the gains either, because
    // its trifling losses add up, the other is returned.
    let policy = std::mem::replace(&mut claim.policy, settling.clone());
    let mut chain = Submodel::default();
    let states: Vec<_> = (0..model.states() as u32).collect();
    let mut taken = vec![false; model.all_pairs().len()];
    model.open_states().for_each(|state| taken[policy[state] as usize] = true);
    chain.fill(
        model,
        states.chunks(1),
        |state| Ok(state as u32),
        |pair| taken[pair].then(|| model.reward(pair)),
        |_| None,
    );
    if !model.chooses || work.check().is_err() {
        return Ok(Answer { proven: conclude(claim, None), bias: Some(bias) });
    }
    let own = solve(&chain.model(), Some(&bias), tolerance / 4.0, &mut work.uncapped())?;
    let mut proven = conclude(claim.clone(), verify(&claim));
    let shortfall = rounded_up(distance(&proven.values, &own.proven.values) + own.proven.bound);
    if shortfall <= larger(proven.bound, tolerance * norm(&proven.values).min(1.0)) {
        let bound = larger(proven.bound, shortfall);
        return Ok(Answer {
            proven: Certified { policy, bound, errors: Vec::new(), ..proven },
            bias: own.bias,
        });
    }
    let bias = best_bias(
        model,
        &ends,
        &staying,
        &mut claim,
        &|state, pair| settling[state] as usize == pair,
        tolerance,
        work,
    )?;
    proven.policy = settling;
    Ok(Answer { proven, bias: Some(bias) })
}

fn stay(
    model: &Model,
    ends: &EndComponents,
    start: Option<&[f64]>,
    accuracy: Accuracy,
    work: &mut Work,
) -> Staying {
    let zeros = || vec![0.0; model.states()];
    let relative = RelativeValues { coarse: zeros(), fine: zeros() };
    let mut staying = Staying { gains: Vec::new(), relative, policy: vec![NONE; model.states()] };
    let (mut part, mut iteration, mut place) =
        (Submodel::default(), PolicyIteration::default(), vec![0; model.states()]);
    for members in ends.sets.members.lists() {
        members.iter().zip(0..).for_each(|(&state, at)| place[state as usize] = at);
        let reward = |pair: usize| ends.inside[pair].then(|| model.reward(pair));
        part.fill(model, members.chunks(1), |state| Ok(place[state]), reward, |_| None);
        let start =
            start.map(|values| members.iter().map(|&state| values[state as usize]).collect());
        work.share = members.len() as f64 / model.states() as f64;
        let best = gain::solve(&part.model(), start, accuracy, &mut iteration, work);
        for (at, state) in members.iter().map(|&state| state as usize).enumerate() {
            staying.relative.coarse[state] = best.relative.coarse[at];
            staying.relative.fine[state] = best.relative.fine[at];
            staying.policy[state] = part.origin[best.policy[at] as usize];
        }
        let Extent { low, high } = best.range;
        let error =
            larger(high - best.gain, best.gain - low) + 4.0 * f64::EPSILON * best.range.size();
        staying.gains.push(Bounded { value: best.gain, error: rounded_up(error) });
    }
    work.share = 1.0;
    staying
}

/// If no episode ends and the components are alike in gain, it does not matter where one settles.
/// The claim still needs its policy.
fn one_gain(model: &Model, staying: &Staying, accuracy: Accuracy) -> Option<Claim> {
    let ranges = staying.gains.iter().map(|gain| Extent { low: gain.lower(), high: gain.upper() });
    let range = ranges.fold(Extent::EMPTY, Extent::join);
    let widest = staying.gains.iter().map(|gain| gain.error).fold(0.0, larger);
    let gain = staying.gains.first()?.value;
    let alike = range.radius() <= widest + accuracy.at(gain).min(ROUNDING * gain.abs());
    (alike && model.closed).then(|| {
        let error = rounded_up(larger(range.high - gain, gain - range.low));
        let all = |number: f64| vec![number; model.states()];
        Claim { values: all(gain), policy: Vec::new(), above: all(error), below: all(error) }
    })
}

/// The gains, with their witnesses and a policy that earns them.
fn settle(
    model: &Model,
    ends: EndComponents,
    staying: &Staying,
    tolerance: f64,
    work: &mut Work,
) -> Result<(Claim, EndComponents), Endless> {
    let sets = ends.sets.completed(|_| true);
    let travel = |pair: usize| (!ends.inside[pair]).then(Bounded::default);
    let stop =
        |members: &[u32]| staying.gains.get(ends.sets.part[members[0] as usize] as usize).copied();
    let part = total::merge(model, &sets, travel, stop);
    let quotient = Quotient { free: ends, sets, part };
    let choices = quotient.part.model();
    let accuracy = super::accuracy(&choices, tolerance);
    let task = Task {
        model: &choices,
        start: None,
        accuracy,
        witnesses: true,
        forbids: false,
        reduce: |_, _| Ok(None),
    };
    let found = by_components::solve(task, work)?;
    let spread = |x: &[f64]| quotient.sets.part.iter().map(|&set| x[set as usize]).collect();
    let mut policy = quotient.lift(model, &found.policy);
    for (members, &pair) in quotient.sets.members.lists().zip(&found.policy) {
        if quotient.part.origin.get(pair as usize) == Some(&NONE) {
            members
                .iter()
                .for_each(|&state| policy[state as usize] = staying.policy[state as usize]);
        }
    }
    let claim = Claim {
        values: spread(&found.values),
        policy,
        above: spread(&found.above),
        below: spread(&found.below),
    };
    Ok((claim, quotient.free))
}

/// Gives the claim the policy with the best bias among the `allowed` pairs, and returns that bias.
///
/// The rewards are the advantages for the relative values, less the gain. Staying in a component
/// by its best policy then pays exactly 0, and every other loop loses.
fn best_bias(
    model: &Model,
    ends: &EndComponents,
    staying: &Staying,
    claim: &mut Claim,
    allowed: &dyn Fn(usize, usize) -> bool,
    tolerance: f64,
    work: &mut Work,
) -> Result<Vec<f64>, Endless> {
    let (gains, relative) = (&claim.values, &staying.relative);
    // Whether staying in each component is best, and whether leaving it may be as good.
    let (mut settled, mut open) =
        (vec![true; staying.gains.len()], vec![false; staying.gains.len()]);
    for (set, members) in ends.sets.members.lists().enumerate() {
        let state = members[0] as usize;
        settled[set] = staying.gains[set].upper() >= gains[state] - claim.below[state];
        let leaves = |&state: &u32| {
            model
                .pairs(state as usize)
                .any(|pair| !ends.inside[pair] && allowed(state as usize, pair))
        };
        open[set] = members.iter().any(leaves);
    }
    let trifle = larger(f64::EPSILON * norm(model.rows.reward), TINY);
    let shaped = |(state, pair): (usize, usize)| {
        let reward = || relative.advantage(model, state, pair).value - gains[state];
        let set = ends.sets.part[state] as usize;
        match ends.inside[pair] {
            true if settled[set]
                && staying.policy[state] as usize == pair
                && allowed(state, pair) =>
            {
                0.0
            }
            true if open[set] && allowed(state, pair) => reward().min(-trifle),
            false if allowed(state, pair) => reward(),
            _ => f64::NEG_INFINITY,
        }
    };
    let rewards: Vec<_> = model.state_pairs().map(shaped).collect();
    let scale = norm(model.rows.reward).clamp(TINY, 1.0);
    let accuracy =
        Accuracy { tolerance: larger(tolerance * REFERENCE_SHARE, ROUNDING), scale, each: false };
    let task = Task {
        model: &model.with_rewards(&rewards),
        start: None,
        accuracy,
        witnesses: false,
        forbids: true,
        reduce: total::reduce,
    };
    let Claim { values: mut bias, policy, .. } = by_components::solve(task, work)?;
    add(&mut bias, &relative.fine);
    add(&mut bias, &relative.coarse);
    claim.policy = policy;
    Ok(bias)
}
