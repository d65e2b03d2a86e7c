//! Average reward, by maximal end components (Ashok and others, 2017).
//!
//! 1. Each end component has one best gain.
//! 2. Where to settle is a total-reward problem, in which stopping in a component pays its gain.
//! 3. Among the actions that keep the best gain, the best bias is a total-reward problem too.

use super::{Answer, stalled, total};
use crate::auto::by_components::{self, Quotient, Task};
use crate::auto::policy_iteration::PolicyIteration;
use crate::auto::{gain, long};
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
    let found = prove(model, start, tolerance, work)?;
    let retry = stalled(model, &found.proven, tolerance, work);
    let second = retry.then(|| prove_in_long_numbers(model, &found, tolerance, work)).flatten();
    Ok(second.filter(|second| second.proven.bound < found.proven.bound).unwrap_or(found))
}

fn prove(
    model: &Model,
    start: Option<&[f64]>,
    tolerance: f64,
    work: &mut Work,
) -> Result<Answer, Endless> {
    let ends = EndComponents::new(model, |_| true);
    // A gain is measured against its own size, since a reward may be far larger or smaller.
    let accuracy = Accuracy { tolerance: tolerance / 4.0, scale: 1.0, each: true };
    let mut iteration = PolicyIteration::default();
    let staying = stay(model, &ends, work, |part, members, work| {
        let start = start.map(|values| members.iter().map(|&s| values[s as usize]).collect());
        gain::solve(part, start, accuracy, &mut iteration, work)
    });
    if let Some(mut claim) = one_gain(model, &staying, accuracy) {
        let bias = best_bias(model, &ends, &staying, &mut claim, &|_, _| true, tolerance, work)?;
        let ties = check(model, &claim, &ends, &staying.relative);
        return Ok(Answer { proven: conclude(claim, ties), bias: Some(bias) });
    }
    let quotient = choices(model, ends, &staying);
    let claim = settle(model, &quotient, &staying, tolerance, work)?;
    let verify = |claim: &Claim| check(model, claim, &quotient.free, &staying.relative);
    answer(model, &quotient.free, &staying, claim, &verify, tolerance, work)
}

/// Takes the first two steps again, from a `rough` answer.
fn prove_in_long_numbers(
    model: &Model,
    rough: &Answer,
    tolerance: f64,
    work: &mut Work,
) -> Option<Answer> {
    let (ends, bias) = (EndComponents::new(model, |_| true), rough.bias.as_ref()?);
    let accuracy = Accuracy { tolerance: ROUNDING, scale: 1.0, each: true };
    let mut iteration = PolicyIteration::default();
    let staying = stay(model, &ends, work, |part, members, work| {
        let start = members.iter().map(|&state| bias[state as usize]).collect();
        let first = gain::solve(part, Some(start), accuracy, &mut iteration, work);
        if first.range.radius() <= accuracy.at(first.gain) {
            return first;
        }
        let second = long::gain(part, first.policy.clone(), work);
        second.filter(|second| second.range.radius() < first.range.radius()).unwrap_or(first)
    });
    let quotient = choices(model, ends, &staying);
    let Certified { values, policy, errors, .. } =
        total::prove_quotient(&quotient, &rough.proven.values, work)?;
    let policy = lift(model, &quotient, &staying, &policy);
    let claim = Claim { values, policy: policy.clone(), above: errors.clone(), below: errors };
    // The errors are proven already, for this policy.
    let verify = |claim: &Claim| (claim.policy == policy).then(Vec::new);
    answer(model, &quotient.free, &staying, claim, &verify, tolerance, work).ok()
}

/// Takes the third step, if the policy that it leads to can be proven to earn the gains claimed.
fn answer(
    model: &Model,
    ends: &EndComponents,
    staying: &Staying,
    mut claim: Claim,
    verify: &dyn Fn(&Claim) -> Option<Vec<bool>>,
    tolerance: f64,
    work: &mut Work,
) -> Result<Answer, Endless> {
    let (nothing, settling) = (vec![0.0; model.all_pairs().len()], claim.policy.clone());
    let error = |state: usize| claim.above[state].max(claim.below[state]).clamp(0.0, tolerance);
    let keeps_gain = ties(&model.with_rewards(&nothing), &claim.values, error, |_| true);
    let allowed = |state: usize, pair: usize| keeps_gain[pair] || settling[state] as usize == pair;
    let bias = best_bias(model, ends, staying, &mut claim, &allowed, tolerance, work)?;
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
    // Near a gain of 0 both bounds are mere rounding, and either may be the larger.
    let noise = (4.0 * proven.bound).min(ROUNDING * norm(model.rows.reward)).min(tolerance);
    if shortfall <= proven.bound.max(noise).max(tolerance * norm(&proven.values).min(1.0)) {
        let bound = larger(proven.bound, shortfall);
        return Ok(Answer {
            proven: Certified { policy, bound, errors: Vec::new(), ..proven },
            bias: own.bias,
        });
    }
    let bias = best_bias(
        model,
        ends,
        staying,
        &mut claim,
        &|state, pair| settling[state] as usize == pair,
        tolerance,
        work,
    )?;
    proven.policy = settling;
    Ok(Answer { proven, bias: Some(bias) })
}

/// `solve` is given each end component, as a model and as states of the whole.
fn stay(
    model: &Model,
    ends: &EndComponents,
    work: &mut Work,
    mut solve: impl FnMut(&Model, &[u32], &mut Work) -> gain::Best,
) -> Staying {
    let zeros = || vec![0.0; model.states()];
    let relative = RelativeValues { coarse: zeros(), fine: zeros() };
    let mut staying = Staying { gains: Vec::new(), relative, policy: vec![NONE; model.states()] };
    let (mut part, mut place) = (Submodel::default(), vec![0; model.states()]);
    for members in ends.sets.members.lists() {
        members.iter().zip(0..).for_each(|(&state, at)| place[state as usize] = at);
        let reward = |pair: usize| ends.inside[pair].then(|| model.reward(pair));
        part.fill(model, members.chunks(1), |state| Ok(place[state]), reward, |_| None);
        work.share = members.len() as f64 / model.states() as f64;
        let best = solve(&part.model(), members, work);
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

/// The total-reward problem of where to settle.
fn choices(model: &Model, ends: EndComponents, staying: &Staying) -> Quotient {
    let sets = ends.sets.completed(|_| true);
    let travel = |pair: usize| (!ends.inside[pair]).then(Bounded::default);
    let stop = |members: &[u32]| {
        let (state, ended) = (members[0] as usize, Bounded::default());
        let gain = staying.gains.get(ends.sets.part[state] as usize).copied();
        gain.or(model.pairs(state).is_empty().then_some(ended))
    };
    let part = total::merge(model, &sets, travel, stop);
    Quotient { free: ends, sets, part }
}

/// The gains, with their witnesses and a policy that earns them.
fn settle(
    model: &Model,
    quotient: &Quotient,
    staying: &Staying,
    tolerance: f64,
    work: &mut Work,
) -> Result<Claim, Endless> {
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
    Ok(Claim {
        values: spread(&found.values),
        policy: lift(model, quotient, staying, &found.policy),
        above: spread(&found.above),
        below: spread(&found.below),
    })
}

/// The policy that settles where one for the quotient stops.
fn lift(model: &Model, quotient: &Quotient, staying: &Staying, found: &[u32]) -> Vec<u32> {
    let mut policy = quotient.lift(model, found);
    for (members, &pair) in quotient.sets.members.lists().zip(found) {
        if quotient.part.origin.get(pair as usize) == Some(&NONE) {
            members
                .iter()
                .for_each(|&state| policy[state as usize] = staying.policy[state as usize]);
        }
    }
    policy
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
