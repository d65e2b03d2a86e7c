//! The verifier for total reward. With a discount it gives each state a bound of its own.
//!
//! A *witness* is any u with u(s) ≥ A(s, a) + γ Σ p(s′) u(s′) for all pairs. By induction it bounds
//! the expected sum of the advantages of any policy that ends, so such a policy earns at most
//! v + u. A second witness, for −A and the pairs of one policy, bounds what that policy earns from
//! below.
//!
//! An episode that never ends settles in an end component. If one of the inequalities there is
//! strict, the episode loses without bound on the first side, and on the second it would gain
//! without bound, which the first has ruled out. The allowance for rounding makes every verified
//! inequality strict, except for a *flat* pair: one that pays nothing, and moves between equal
//! values and witnesses. So only the end components of flat pairs remain to be checked.

use super::Certified;
use crate::graph::{EndComponents, closed_classes};
use crate::model::Model;
use crate::model::passes::by_pairs;
use crate::numbers::{Bounded, NONE, larger, rounded_up};

/// Values and a policy, with the witnesses that are to prove them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claim {
    /// That a state is worth −∞ is known from the graph, and is not verified again.
    pub(crate) values: Vec<f64>,
    pub(crate) policy: Vec<u32>,
    /// How far the optimum may lie above each value.
    pub(crate) above: Vec<f64>,
    /// How far what the policy earns may lie below it.
    pub(crate) below: Vec<f64>,
}

/// Checks every inequality, for a model in which staying in an end component earns nothing more.
pub(crate) fn verify(model: &Model, claim: Claim) -> Certified {
    let ties = check(model, &claim, |_, _| Some(Bounded::default()));
    conclude(claim, ties)
}

/// Turns witnesses into bounds, if the check has passed and given the `ties`.
pub(crate) fn conclude(claim: Claim, ties: Option<Vec<bool>>) -> Certified {
    let Claim { mut values, policy, above: mut errors, below } = claim;
    let Some(ties) = ties else { return Certified::unproven(values, policy) };
    let mut bound = 0.0;
    for ((value, error), below) in values.iter_mut().zip(&mut errors).zip(below) {
        // The truth lies between two ends. A value that is plainly off, or is itself the upper end,
        // gives way to the lower one, which the policy is sure to earn.
        let (width, rounding) = (*error + below, f64::EPSILON * (value.abs() + below.abs()));
        let replaced = rounded_up(width + rounding);
        *error = larger(*error, below);
        if 2.0 * replaced < *error || width == below && below > 1e3 * rounding {
            (*value, *error) = (*value - below, replaced);
        }
        bound = larger(bound, *error);
    }
    Certified { values, policy, bound, errors, ties }
}

/// What the check found in a run of states.
#[derive(Default)]
struct Findings {
    failed: bool,
    /// The flat pairs that would break the upper bound if an end component held them.
    above: Vec<u32>,
    /// The states that would break the lower bound if the policy returned to them for ever.
    below: Vec<u32>,
}

/// Whether each pair may be optimal, or `None` if the claim is not proven.
///
/// `stay` tells what an episode earns by taking a pair again and again. It may give `None` for a
/// pair that is in no end component.
pub(super) fn check(
    model: &Model,
    claim: &Claim,
    stay: impl Fn(usize, usize) -> Option<Bounded> + Sync,
) -> Option<Vec<bool>> {
    let (split, mut ties) = (model.split(), vec![false; model.all_pairs().len()]);
    let found = split.map(by_pairs(&mut ties, model.offsets, split), |first, ties| {
        let (model, mut findings) = (*model, Findings::default());
        let base = model.offsets[first] as usize;
        for state in first..model.states().min(first + split.size) {
            let pairs = model.pairs(state);
            let ties = &mut ties[pairs.start - base..pairs.end - base];
            findings.failed |= !check_state(&model, claim, &stay, state, ties, &mut findings);
        }
        findings
    });
    let holds = !found.iter().any(|findings| findings.failed)
        && outside_end_components(model, claim, found.iter().flat_map(|part| &part.above))
        && transient(model, &claim.policy, found.iter().flat_map(|part| &part.below));
    holds.then_some(ties)
}

/// Whether the inequalities of one state hold. Every comparison fails on NaN.
#[inline(always)]
fn check_state(
    model: &Model,
    Claim { values, policy, above, below }: &Claim,
    stay: impl Fn(usize, usize) -> Option<Bounded>,
    state: usize,
    ties: &mut [bool],
    findings: &mut Findings,
) -> bool {
    let (value, pairs, chosen) = (values[state], model.pairs(state), policy[state] as usize);
    let mut holds = above[state].is_finite() && below[state].is_finite();
    if pairs.is_empty() {
        return value == 0.0 && above[state] == 0.0 && below[state] == 0.0;
    } else if value == f64::NEG_INFINITY {
        ties.fill(true);
        return holds && pairs.into_iter().all(|pair| model.q(values, pair) == value);
    }
    holds &= value.is_finite() && pairs.contains(&chosen);
    for (pair, tie) in pairs.zip(ties) {
        let [drift, up, down] = model.drifts([values, above, below], state, pair);
        let advantage = model.reward(pair) + drift;
        if advantage.value == f64::NEG_INFINITY && pair != chosen {
            continue;
        }
        let (excess, shortfall) = (advantage + up, -advantage + down);
        // What staying for ever earns beyond the value, if this pair is flat and allows it.
        let flat = excess.is_zero() || pair == chosen && shortfall.is_zero();
        let earned = if flat && !model.may_end(pair) && model.gamma == 1.0 {
            stay(state, pair)
        } else {
            None
        };
        let surplus = earned.map(|earned| earned + Bounded::exact(-value));
        holds &= excess.upper() <= 0.0;
        *tie = (excess + Bounded::exact(above[state])).upper() >= -below[state];
        if excess.is_zero() && !surplus.is_none_or(|more| more.upper() <= above[state]) {
            findings.above.push(pair as u32);
        }
        if pair == chosen {
            holds &= shortfall.upper() <= 0.0;
            if shortfall.is_zero() && !surplus.is_none_or(|more| -more.lower() <= below[state]) {
                findings.below.push(state as u32);
            }
        }
    }
    holds
}

/// Whether none of some pairs is in an end component of flat pairs.
fn outside_end_components<'a>(
    model: &Model,
    claim: &Claim,
    mut pairs: impl Iterator<Item = &'a u32> + Clone,
) -> bool {
    if pairs.clone().next().is_none() {
        return true;
    }
    let flat = |(state, pair)| {
        (model.advantage(&claim.values, state, pair) + model.drift(&claim.above, state, pair))
            .is_zero()
    };
    let flat: Vec<_> = model.state_pairs().map(flat).collect();
    let ends = EndComponents::new(model, |pair| flat[pair]);
    pairs.all(|&pair| !ends.inside[pair as usize])
}

/// Whether none of some states is in a recurrent class of the policy.
fn transient<'a>(model: &Model, policy: &[u32], states: impl Iterator<Item = &'a u32>) -> bool {
    // Only the part of the policy that those states reach is searched.
    let mut queue: Vec<u32> = states.copied().collect();
    if queue.is_empty() {
        return true;
    }
    let (mut reached, mut suspect) = (vec![NONE; policy.len()], vec![false; policy.len()]);
    queue.iter().for_each(|&state| suspect[state as usize] = true);
    while let Some(state) = queue.pop().map(|state| state as usize) {
        if reached[state] == NONE && !model.may_end(policy[state] as usize) {
            reached[state] = policy[state];
            queue.extend(model.row(policy[state] as usize).next);
        }
    }
    closed_classes(model, &reached).targets.iter().all(|&state| !suspect[state as usize])
}
