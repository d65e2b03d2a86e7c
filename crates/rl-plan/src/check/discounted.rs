//! The checker for γ < 1: ‖v − v\*‖ ≤ ‖T v − v‖ / (1 − γ), and likewise for T_π and v_π.
//!
//! Each advantage q(s, a) − v(s) is computed with a bound on its rounding. With ε = 2⁻⁵², a row of
//! k outcomes sums to within 1.5 kε of 1 and a product over it errs by 0.5 kε, both relative to the
//! size of its terms. The bounds below have a few ε more than that and the last operations need.

use super::Ties;
use crate::auto::kernel::{Extent, Split, by_pairs, dot, larger};
use crate::auto::prefetch;
use fearless_simd::{Level, dispatch};
use rl_core::{Mdp, Policy};
use std::hint::select_unpredictable;
use std::ops::Range;

const EPSILON: f64 = f64::EPSILON;

/// What one pass over the model proves about some values.
pub(crate) struct Certificate {
    /// The distance to v\* and to the values of `greedy`, or to those of the policy given.
    pub(crate) error_bound: f64,
    /// The pair with the best action value in each state that is not terminal.
    pub(crate) greedy: Vec<u32>,
    pub(crate) ties: Ties,
}

/// q(s, a) − v(s), give or take `error`.
#[derive(Clone, Copy, Default)]
struct Advantage {
    value: f64,
    error: f64,
}

struct Checker<'a> {
    mdp: &'a Mdp,
    gamma: f64,
    values: &'a [f64],
    /// The size of the largest value.
    size: f64,
}

/// Bounds the error of finite `values`, as optimal values or as those of `policy`. The `tolerance`
/// only chooses how much care is taken over rounding: the bound holds either way.
pub(crate) fn check(
    mdp: &Mdp,
    gamma: f64,
    policy: Option<&Policy>,
    values: &[f64],
    tolerance: f64,
) -> Certificate {
    let size = if values.iter().all(|v| v.is_finite()) {
        Extent::of(values).size()
    } else {
        f64::INFINITY
    };
    let checker = Checker { mdp, gamma, values, size };
    let (split, offsets) = (Split::new(mdp.states(), mdp.transitions()), mdp.space().offsets());
    let (mut greedy, mut gaps) = (vec![0; mdp.states()], vec![0.0; mdp.pairs()]);
    let parts = greedy.chunks_mut(split.size).zip(by_pairs(&mut gaps, offsets, split));
    let residuals = split.map(parts, |first, (greedy, gaps)| {
        let (states, base) = (first..first + greedy.len(), offsets[first] as usize);
        let advantages = checker.advantages(states.clone(), tolerance * (1.0 - gamma) / 4.0);
        let mut residual = 0.0;
        for (state, greedy) in states.zip(greedy) {
            let pairs = mdp.space().range(state);
            let slots = pairs.start - base..pairs.end - base;
            let advantages = &advantages[slots.clone()];
            if advantages.is_empty() {
                residual = larger(residual, values[state].abs());
                continue;
            }
            let (slot, best) = rank(advantages, &mut gaps[slots]);
            *greedy = (pairs.start + slot) as u32;
            let own = policy.filter(|_| pairs.len() > 1).map_or(best, |policy| {
                let shares = policy.choices(state);
                mix(shares.map(|(pair, p)| (p, advantages[pair.index - pairs.start])), pairs.len())
            });
            residual = larger(residual, own);
        }
        residual
    });
    let residual = residuals.into_iter().fold(0.0, larger);
    // Below the smallest normal number, rounding is no longer relative.
    let underflow = if residual + size > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
    let error_bound = (residual + underflow) / (1.0 - gamma) * (1.0 + 4.0 * EPSILON);
    let error_bound = if size.is_finite() { error_bound } else { f64::INFINITY };
    Certificate { error_bound, greedy, ties: Ties { gaps, slack: 2.0 * gamma * error_bound } }
}

impl Checker<'_> {
    /// The advantages of the pairs of some states, with care where rounding would exceed `allowed`.
    fn advantages(&self, states: Range<usize>, allowed: f64) -> Vec<Advantage> {
        let (mdp, offsets) = (self.mdp, self.mdp.space().offsets());
        let base = offsets[states.start] as usize;
        let mut advantages = vec![Advantage::default(); offsets[states.end] as usize - base];
        dispatch!(Level::new(), simd => for state in states {
            let (&Self { gamma, values, size, .. }, rows) = (self, mdp.csr());
            for pair in mdp.space().range(state) {
                prefetch::beyond(&rows, pair);
                let terms = 2.0 * rows.entries(rows.row_index(pair)).len() as f64 + 4.0;
                let error = terms * EPSILON * size;
                advantages[pair - base] = if error > allowed {
                    self.by_differences(state, pair, terms)
                } else {
                    let value = rows.reward[pair] + (gamma * dot(simd, &rows, pair, values) - values[state]);
                    Advantage { value, error: error + 2.0 * EPSILON * value.abs() }
                };
            }
        });
        if mdp.has_outcome_rewards() {
            (base..).zip(&mut advantages).for_each(|(pair, a)| a.error += mdp.reward_error(pair));
        }
        advantages
    }

    /// r + γ Σ p(s′) [v(s′) − v(s)] − (1 − γ + γ p(end)) v(s), whose terms stay small however large
    /// the values grow as γ nears 1.
    fn by_differences(&self, state: usize, pair: usize, terms: f64) -> Advantage {
        let Self { mdp, gamma, values, .. } = *self;
        let own = values[state];
        let mut sum = -mdp.termination(pair) * own;
        let mut size = sum.abs();
        for (next, p) in mdp.row(pair).iter() {
            let term = p * (values[next] - own);
            (sum, size) = (sum + term, size + term.abs());
        }
        let lost = (1.0 - gamma) * own;
        let value = mdp.reward(pair) + (gamma * sum - lost);
        Advantage { value, error: EPSILON * (terms * size + 3.0 * lost.abs() + 2.0 * value.abs()) }
    }
}

/// Finds the best action and the least that each trails it by. Also bounds the size of both its
/// advantage and the truly largest.
#[inline]
fn rank(advantages: &[Advantage], gaps: &mut [f32]) -> (usize, f64) {
    let (mut slot, mut best, mut highest) = (0, f64::NEG_INFINITY, f64::NEG_INFINITY);
    for (other, &Advantage { value, error }) in advantages.iter().enumerate() {
        slot = select_unpredictable(value > best, other, slot);
        (best, highest) = (larger(value, best), larger(value + error, highest));
    }
    let lowest = best - advantages[slot].error;
    for (gap, other) in gaps.iter_mut().zip(advantages) {
        *gap = (lowest - (other.value + other.error)) as f32;
    }
    (slot, larger(highest, -lowest))
}

/// Bounds the size of Σ π(a | s) [q(s, a) − v(s)], where the shares may miss a sum of 1 by rounding.
fn mix(terms: impl Iterator<Item = (f64, Advantage)>, actions: usize) -> f64 {
    let rounding = (2 * actions + 4) as f64 * EPSILON;
    let (sum, error) = terms.fold((0.0, 0.0), |(sum, error), (p, a)| {
        (sum + p * a.value, error + p * (a.error + rounding * (a.value.abs() + a.error)))
    });
    f64::abs(sum) + error
}
