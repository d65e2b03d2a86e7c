//! The actions that a bound cannot tell from the best.

use crate::model::{Bounded, Model};
use crate::vector::{gap, norm, rounded_up};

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
    // A bias has no bound of its own, and is blurred by the rounding of the largest reward.
    let slack = slack + gains.map_or(0.0, |_| 256.0 * f64::EPSILON * norm(model.mdp.csr().reward));
    let expected = |pair: usize, values: &[f64]| {
        let terms = model.mdp.row(pair).iter().map(|(next, p)| model.gamma * p * values[next]);
        let (value, size) = terms.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
        Bounded { value, error: model.rounding(pair) * size }
    };
    let gaps = model.map_chunks(|states| {
        let (mut gaps, mut scores) = (Vec::with_capacity(4 * states.len()), Vec::new());
        for pairs in states.map(|state| model.mdp.space().range(state)) {
            let excluded = Bounded::exact(f64::NEG_INFINITY);
            let q = pairs.clone().map(|pair| model.reward(pair) + expected(pair, values));
            scores.clear();
            scores.extend(q.map(|q| if q.value.is_finite() { q } else { excluded }));
            let mut best = floor(scores.iter().copied());
            if let Some(gains) = gains {
                // The leaders in gain set the mark, which those that come close may then match.
                let gains = pairs.map(|pair| expected(pair, gains));
                let needed = floor(gains.clone());
                let leaders = scores.iter().zip(gains.clone()).filter(|(_, g)| g.upper() >= needed);
                best = floor(leaders.map(|(&score, _)| score));
                let losers =
                    scores.iter_mut().zip(gains).filter(|(_, g)| g.upper() < needed - slack);
                losers.for_each(|(score, _)| *score = excluded);
            }
            gaps.extend(scores.iter().map(|q| gap(best.max(q.upper()), q.upper()) as f32));
        }
        gaps
    });
    Ties { gaps: gaps.concat(), slack }
}

/// What the largest of some numbers is at least.
fn floor(numbers: impl Iterator<Item = Bounded>) -> f64 {
    numbers.map(Bounded::lower).fold(f64::NEG_INFINITY, f64::max)
}
