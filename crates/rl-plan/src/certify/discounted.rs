//! The verifier for γ < 1: ‖v − v\*‖ ≤ ‖T v − v‖ / (1 − γ), and the same holds for the values of
//! the greedy policy (Puterman, 1994, section 6.6).

use super::Certified;
use crate::model::passes::{by_pairs, dot};
use crate::model::{Model, prefetch};
use crate::numbers::{Bounded, NONE, larger, norm, rounded_up};
use fearless_simd::{Level, dispatch};
use std::hint::select_unpredictable;
use std::ops::Range;

/// Bounds the error of `values` in one pass, and finds their greedy policy.
///
/// The bound holds whatever is `expected` of it. That only chooses how much care is taken over
/// rounding, and ties are worked out only if the bound meets it.
pub(crate) fn verify(model: &Model, values: Vec<f64>, expected: f64) -> Certified {
    if !values.iter().fold(true, |all, v| all & v.is_finite()) {
        return Certified::unproven(values, model.first_policy());
    }
    let (gamma, size, split) = (model.gamma, norm(&values), model.split());
    let shared = model.shared_expectations(&values);
    let pass = Pass { model, values: &values, shared: shared.as_deref(), size };
    let (mut policy, mut ties) = (vec![NONE; model.states()], vec![false; model.all_pairs().len()]);
    let parts = policy.chunks_mut(split.size).zip(by_pairs(&mut ties, model.offsets, split));
    let found = split.map(parts, |first, (policy, ties)| {
        let (states, base) = (first..first + policy.len(), model.offsets[first] as usize);
        let mut advantages = pass.advantages(states.clone());
        // The largest |T v − v|, and the pairs that trail the best by little, with that gap.
        let (mut residual, mut rivals) = (0.0, Vec::new());
        for (state, chosen) in states.zip(policy) {
            let pairs = model.pairs(state);
            let advantages = &mut advantages[pairs.start - base..pairs.end - base];
            if advantages.is_empty() {
                residual = larger(residual, values[state].abs());
                continue;
            }
            let (mut slot, mut highest) = rank(advantages);
            let floor = advantages[slot].lower();
            if advantages[slot].error > expected * (1.0 - gamma) / 4.0 {
                // Summing differences is slower, but its rounding does not grow with the values.
                let close = pairs.clone().zip(&mut *advantages).filter(|(_, a)| a.upper() >= floor);
                close.for_each(|(pair, a)| *a = model.advantage(&values, state, pair));
                (slot, highest) = rank(advantages);
            }
            let floor = advantages[slot].lower();
            (*chosen, ties[pairs.start + slot - base]) = ((pairs.start + slot) as u32, true);
            residual = larger(residual, larger(highest, -floor));
            for (other, advantage) in advantages.iter().enumerate() {
                let gap = floor - advantage.upper();
                if (other != slot) & (gap <= 3.0 * expected) {
                    rivals.push((pairs.start + other, gap));
                }
            }
        }
        (residual, rivals)
    });
    let residual = found.iter().fold(0.0, |most, part| larger(most, part.0));
    // Below the smallest normal number, rounding is no longer relative.
    let underflow = if residual + size > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
    let bound = rounded_up((residual + underflow) / (1.0 - gamma));
    let slack = rounded_up(2.0 * gamma * bound);
    found.iter().flat_map(|part| &part.1).for_each(|&(pair, gap)| ties[pair] = gap <= slack);
    ties.truncate(if bound <= expected { ties.len() } else { 0 });
    Certified { values, policy, bound, errors: Vec::new(), ties }
}

#[derive(Clone, Copy)]
struct Pass<'a> {
    model: &'a Model<'a>,
    values: &'a [f64],
    /// Σ p(s′) v(s′) for each row, if rows are shared.
    shared: Option<&'a [f64]>,
    /// The size of the largest value.
    size: f64,
}

impl Pass<'_> {
    /// The advantages of the pairs of some states.
    fn advantages(self, states: Range<usize>) -> Vec<Bounded> {
        let base = self.model.offsets[states.start] as usize;
        let count = self.model.offsets[states.end] as usize - base;
        let mut advantages = vec![Bounded::default(); count];
        dispatch!(Level::new(), simd => {
            let (model, Self { values, shared, size, .. }) = (*self.model, self);
            for state in states {
                for pair in model.pairs(state) {
                    prefetch::beyond(&model.rows, pair);
                    let ahead = match shared {
                        Some(sums) => sums[model.rows.row_index(pair)],
                        None => dot(simd, &model.rows, pair, values),
                    };
                    let reward = model.reward(pair);
                    let value = reward.value + (model.gamma * ahead - values[state]);
                    let error = model.rounding(pair) * size + 2.0 * f64::EPSILON * value.abs();
                    advantages[pair - base] = Bounded { value, error: error + reward.error };
                }
            }
        });
        advantages
    }
}

/// The position of the best advantage, and a bound on the truly largest.
#[inline]
fn rank(advantages: &[Bounded]) -> (usize, f64) {
    let (mut slot, mut best, mut highest) = (0, f64::NEG_INFINITY, f64::NEG_INFINITY);
    for (other, advantage) in advantages.iter().enumerate() {
        slot = select_unpredictable(advantage.value > best, other, slot);
        (best, highest) = (larger(advantage.value, best), larger(advantage.upper(), highest));
    }
    (slot, highest)
}
