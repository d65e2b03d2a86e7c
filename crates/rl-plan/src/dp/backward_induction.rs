//! Backward induction over a finite horizon: vₜ = maxₐ (r + γ P vₜ₊₁), from the last step to the
//! first. It is exact but for rounding.

use super::Events;
use crate::Error;
use crate::certify::horizon::Rounding;
use crate::certify::{Certified, ties::ties};
use crate::criteria::{Question, Rule};
use crate::model::passes::Split;
use crate::numbers::{NONE, distance, norm};
use crate::solution::Change;
use crate::work::Work;
use rl_core::{Policy, bellman};

/// The most changes of action to keep, 4 GB of them.
const MAX_CHANGES: usize = 1 << 28;

/// The values and policy of the first step, and how the policy goes on.
pub(crate) struct Induction {
    pub(crate) first: Certified,
    /// The values one step later.
    pub(crate) next: Vec<f64>,
    pub(crate) changes: Vec<Change>,
    /// The steps worked out, which is all of them unless the work ran out.
    pub(crate) steps: usize,
}

/// Works back from the `last` values. A rule that follows a policy turns to each of the `later`
/// ones from its step on.
pub(crate) fn solve(
    question: Question,
    (steps, last): (usize, Vec<f64>),
    later: &[(usize, Policy)],
    events: &mut Events,
    work: &mut Work,
) -> Result<Induction, Error> {
    let model = question.model();
    let largest = |policy: &Policy| {
        let taken = (0..last.len()).flat_map(|state| policy.choices(state));
        taken.map(|(pair, _)| model.rows.reward[pair.index].abs()).fold(0.0, f64::max)
    };
    let averaged = match question.rule {
        _ if question.is_greedy() => None,
        Rule::Follow(first) => {
            Some(later.iter().fold(largest(first), |most, l| most.max(largest(&l.1))))
        }
        _ => Some(norm(model.rows.reward)),
    };
    let mut rounding = Rounding::new(&model, &last, averaged);
    let (mut v, mut next, mut next_bound) = (last.clone(), last, 0.0);
    let (mut policy, mut changes) = (vec![NONE; v.len()], Vec::new());
    let mut step = steps;
    work.total = Some(steps as u64);
    while step > 0 && !work.is_spent() {
        step -= 1;
        let current = later[..later.partition_point(|&(from, _)| from <= step)].last();
        let (from, rule) =
            current.map_or((0, question.rule), |(from, policy)| (*from, Rule::Follow(policy)));

        std::mem::swap(&mut v, &mut next);
        let changed = backup(Question { rule, ..question }, &next, &mut v, &mut policy)?;
        changes.extend(changed.into_iter().rev().map(|(state, pair)| Change {
            step: step + 1,
            state,
            pair,
        }));

        next_bound = rounding.bound;
        rounding.step(&next, &v);
        work.spend(1);
        if changes.len() > MAX_CHANGES {
            let why =
                "the policy of this horizon changes so often that it would take more than 4 GB";
            return Err(Error::Unfit(format!("{why}; use a shorter one, or a discount")));
        } else if events.are_watched() {
            events.sweep((steps - step) as u64, &v, distance(&v, &next), rounding.bound);
        } else if v == next && step > from {
            // Every earlier step under this rule would repeat this one.
            rounding.repeat(step - from);
            (step, next_bound) = (from, rounding.bound);
        }
    }
    work.check()?;
    changes.reverse();
    let first = if step > 0 {
        let ties = ties(&model, &next, |_| 0.0, |_| true);
        Certified {
            ties,
            ..Certified::unproven(v, if step == steps { model.first_policy() } else { policy })
        }
    } else {
        let (errors, ahead) =
            (rounding.errors(&v, rounding.bound), rounding.errors(&next, next_bound));
        let ties = ties(&model, &next, |state| ahead[state], |_| true);
        Certified { values: v, policy, bound: rounding.bound, errors, ties }
    };
    Ok(Induction { first, next, changes, steps: steps - step })
}

/// One step back. A state keeps the action of the later step where that ties, so that rounding
/// makes no changes. Returns the states that do change, each with its pair of the later step.
fn backup(
    question: Question,
    next: &[f64],
    v: &mut [f64],
    policy: &mut [u32],
) -> Result<Vec<(u32, u32)>, Error> {
    let (mdp, gamma) = (question.mdp, question.criterion.gamma());
    let split = Split::new(mdp.states(), mdp.transitions().max(mdp.pairs()));
    let shared = mdp.shares_rows().then(|| bellman::q_from_v(mdp, gamma, next)).transpose()?;
    let q = |pair: usize| {
        shared.as_ref().map_or_else(|| bellman::backup(mdp, gamma, next, pair), |q| q[pair])
    };
    let chunks = v.chunks_mut(split.size).zip(policy.chunks_mut(split.size));
    let changed = split.map(chunks, |first, (v, policy)| {
        let mut changed = Vec::new();
        for (state, (value, held)) in (first..).zip(v.iter_mut().zip(policy)) {
            let best;
            (*value, best) = question.rule.value(mdp.space(), state, q);
            let ties = || {
                let top = q(best as usize);
                q(*held as usize) >= top - Rounding::SLACK * top.abs()
            };
            if best != *held && (*held == NONE || !ties()) {
                changed.extend((*held != NONE).then_some((state as u32, *held)));
                *held = best;
            }
        }
        changed
    });
    Ok(changed.concat())
}
