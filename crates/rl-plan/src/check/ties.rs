//! The actions that a bound cannot tell from the best.

use crate::model::{Bounded, Model};
use crate::vector::{gap, rounded_up};

/// A set of pairs, held as gaps so that it can be filled before the error bound is known.
#[derive(Clone, Debug)]
pub(crate) struct Ties {
    /// For each pair, how far its action value lies below the best of its state.
    pub(crate) gaps: Vec<f32>,
    /// The largest gap that may be due to error.
    pub(crate) slack: f64,
}

impl Ties {
    /// Rounding to `f32` keeps order, so it loses no tie.
    pub(crate) fn contains(&self, pair: usize) -> bool {
        self.gaps[pair] <= self.slack as f32
    }
}

/// Finds the ties for `values` that are within `bound` of the truth. With `gains`, the values are
/// a bias, and only the pairs that lead to the best gain compete.
pub(crate) fn ties(model: &Model<'_>, values: &[f64], gains: Option<&[f64]>, bound: f64) -> Ties {
    let slack = if model.gamma == 0.0 { 0.0 } else { rounded_up(2.0 * model.gamma * bound) };
    let expected = |pair: usize, values: &[f64]| {
        let terms = model.mdp.row(pair).iter().map(|(next, p)| model.gamma * p * values[next]);
        let (value, size) = terms.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
        Bounded { value, error: model.rounding(pair) * size }
    };
    let (mut gaps, mut scores) = (Vec::with_capacity(model.mdp.pairs()), Vec::new());
    for state in model.open_states() {
        let pairs = model.mdp.space().range(state);
        let gain = |pair| gains.map_or(Bounded::default(), |gains| expected(pair, gains));
        let needed = pairs.clone().map(|pair| gain(pair).lower()).fold(f64::NEG_INFINITY, f64::max);
        scores.clear();
        scores.extend(pairs.map(|pair| {
            let q = model.reward(pair) + expected(pair, values);
            let competes = q.value.is_finite() && gain(pair).upper() >= needed - slack;
            if competes { q } else { Bounded::exact(f64::NEG_INFINITY) }
        }));
        let best = scores.iter().map(|q| q.lower()).fold(f64::NEG_INFINITY, f64::max);
        gaps.extend(scores.iter().map(|q| gap(best.max(q.upper()), q.upper()) as f32));
    }
    Ties { gaps, slack }
}
