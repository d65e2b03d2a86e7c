//! The search for witnesses: functions u with u(s) ≥ term(s, a) + γ Σ p(s′) u(s′) for every pair.
//! See [`certify::total`](crate::certify::total) for what they prove.

use super::gauss_seidel::sweep_while_fast;
use super::policy_iteration::PolicyIteration;
use crate::model::Model;
use crate::model::passes::zeros;
use crate::numbers::{Bounded, Extent, NONE, larger, norm, rounded_up};
use crate::tuning::TINY;
use crate::work::{Accuracy, Work};

/// The verifier sums over the whole model, in another order and with its own allowance for
/// rounding. An inequality that holds here by this many times our allowance passes there too.
pub(super) const ROOM: f64 = 5.0;

/// What the witnesses must cover.
#[derive(Default)]
pub(crate) struct Terms {
    /// For each pair, at least its advantage.
    pub(crate) above: Vec<f64>,
    /// For each state, at least minus the advantage of the policy's pair.
    pub(crate) below: Vec<f64>,
}

impl Terms {
    /// The terms of a whole model.
    pub(crate) fn new(model: &Model, values: &[f64], policy: &[u32]) -> Self {
        let mut terms = Self { above: Vec::new(), below: vec![0.0; values.len()] };
        terms.above.extend(model.state_pairs().map(|(state, pair)| {
            let advantage = model.advantage(values, state, pair);
            if pair == policy[state] as usize {
                terms.below[state] = padded(-advantage, Bounded::default());
            }
            padded(advantage, Bounded::default())
        }));
        terms
    }

    /// The terms of one witness that serves both sides.
    pub(crate) fn both(mut self, policy: &[u32]) -> Vec<f64> {
        for (&pair, &below) in policy.iter().zip(&self.below).filter(|(pair, _)| **pair != NONE) {
            self.above[pair as usize] = larger(self.above[pair as usize], below);
        }
        self.above
    }
}

/// An advantage plus what the pair `inherits` from the witnesses of other components, with room
/// for the verifier's rounding.
#[inline]
pub(super) fn padded(advantage: Bounded, inherits: Bounded) -> f64 {
    let size = advantage.value.abs() + advantage.error + inherits.value.abs();
    advantage.upper() + inherits.value + ROOM * (inherits.error + 2.0 * f64::EPSILON * size)
}

/// The least multiple of `shape` that is a witness for some `terms`, if there is one.
pub(crate) fn multiple(model: &Model, terms: &[f64], mut shape: Vec<f64>) -> Option<Vec<f64>> {
    // The factor must cover the terms where the shape falls, and not outweigh them where it rises.
    let limits = model.map_chunks(|states| {
        let (model, mut least, mut most) = (*model, 0.0, f64::INFINITY);
        for state in states {
            for pair in model.pairs(state) {
                let (term, rise) = (terms[pair], model.drift(&shape, state, pair));
                let rescaling = if rise.is_zero() { 0.0 } else { 2.0 * f64::EPSILON };
                let fall = -rise.value - ROOM * rise.error - rescaling * shape[state].abs();
                if fall > 0.0 {
                    least = larger(term / fall, least);
                } else if term > 0.0 || term.is_nan() || fall.is_nan() {
                    return (f64::INFINITY, 0.0);
                } else if fall < 0.0 {
                    most = most.min(term / fall);
                }
            }
        }
        (least, most)
    });
    let (least, most) =
        limits.into_iter().fold((0.0, f64::INFINITY), |a, b| (larger(a.0, b.0), a.1.min(b.1)));
    let factor = rounded_up(least);
    shape.iter_mut().for_each(|entry| *entry *= factor);
    (rounded_up(factor) <= most && factor.is_finite()).then_some(shape)
}

/// A function of the values that may fall along every good action, and takes no solving.
///
/// Where values have one sign, it is |v| (2 + ln(V / |v|)) for the largest size V. This is concave
/// and rising, so it falls wherever a step pays, and by γ it counts the steps to the next reward.
/// Otherwise it is c − v, which falls if every step that cannot end the episode costs something.
pub(crate) fn shape(model: &Model, values: &[f64]) -> Vec<f64> {
    let (signs, size) = (Extent::of(model.rows.reward), norm(values).max(TINY));
    let mut shape = vec![0.0; values.len()];
    if signs.low >= 0.0 || signs.high <= 0.0 {
        for state in model.open_states() {
            let own = larger(values[state].abs(), TINY);
            shape[state] = own * (2.0 + size.ln() - own.ln());
        }
    } else {
        let endings = model.all_pairs().filter(|&pair| model.exit(pair) > 0.0);
        let prize = endings.map(|pair| model.rows.reward[pair] / model.exit(pair));
        let ceiling = prize.fold(Extent::of(values).high, f64::max) + size;
        model.open_states().for_each(|state| shape[state] = ceiling - values[state]);
    }
    shape
}

/// Solves for the expected sum of the terms with a margin for each step, which is as large as the
/// `residual` allowed in the `values`. With that margin a rough solution will do.
pub(super) fn rough(
    model: &Model,
    terms: &[f64],
    (values, policy): (&[f64], &[u32]),
    residual: Accuracy,
    iteration: &mut PolicyIteration,
    work: &mut Work,
) -> Option<Vec<f64>> {
    let swept = iteration.policy.is_empty();
    let cheap = !swept && iteration.solver.is_exact();
    let margin = |state: usize| match cheap {
        true => f64::EPSILON * residual.size(values[state]),
        false => residual.at(values[state]),
    };
    let mut raised = terms.to_vec();
    for state in 0..model.states() {
        let margin = margin(state);
        raised[model.pairs(state)].iter_mut().for_each(|term| *term += margin);
    }
    let (padded, allowed) = (model.with_rewards(&raised), |state, _| margin(state) / 2.0);
    let mut witness = zeros(values.len());
    if !(swept && sweep_while_fast(&padded, &mut witness, allowed, work)) {
        iteration.resume(model, policy);
        iteration.optimize(&padded, &mut witness, allowed, work);
    }
    multiple(model, terms, witness)
}

/// Solves for the expected sum of the terms with as little margin as will pass. Terms of either
/// sign then cancel, as the rounding of the values does along an episode. A term of −∞ forbids
/// its pair.
pub(super) fn sharp(
    model: &Model,
    terms: &[f64],
    iteration: &mut PolicyIteration,
    work: &mut Work,
) -> Option<Vec<f64>> {
    let (mut witness, mut raised) = (vec![0.0; model.states()], terms.to_vec());
    let mut margins = witness.clone();
    for _ in 0..8 {
        iteration.optimize(
            &model.with_rewards(&raised),
            &mut witness,
            |s, _| margins[s] / 2.0,
            work,
        );
        let mut holds = true;
        for (state, margin) in margins.iter_mut().enumerate() {
            let mut needed = 0.0;
            for pair in model.pairs(state).filter(|&pair| terms[pair] > f64::NEG_INFINITY) {
                let rise = model.drift(&witness, state, pair);
                let miss = terms[pair] + rise.value + ROOM * rise.error;
                holds &= miss <= 0.0;
                needed = larger(miss, needed);
            }
            *margin = larger(*margin + 4.0 * needed, 32.0 * f64::EPSILON * witness[state].abs());
            model.pairs(state).for_each(|pair| raised[pair] = terms[pair] + *margin);
        }
        if holds || work.is_spent() {
            return holds.then_some(witness);
        }
    }
    None
}
