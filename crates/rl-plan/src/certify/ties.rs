//! The actions that the errors in some values cannot tell from the best.

use crate::model::Model;
use crate::model::passes::by_pairs;
use crate::numbers::{Bounded, larger};

/// Whether each pair may have the largest action value among the `eligible` pairs of its state,
/// if each value may be off by its `error`. No pair that has it is left out.
pub(crate) fn ties(
    model: &Model,
    values: &[f64],
    error: impl Fn(usize) -> f64 + Sync,
    eligible: impl Fn(usize) -> bool + Sync,
) -> Vec<bool> {
    if !model.chooses {
        return vec![true; model.all_pairs().len()];
    }
    // Σ p(s′) v(s′), Σ p(s′) |v(s′)| and Σ p(s′) error(s′) of a row.
    let sums = |row: usize| {
        model.rows.stored_row(row).iter().fold([0.0; 3], |[sum, size, errors], (next, p)| {
            [sum + p * values[next], size + p * values[next].abs(), errors + p * error(next)]
        })
    };
    let shared = if model.rows.row_of.is_empty() { 0 } else { model.rows.stops.len() };
    let shared: Vec<_> = (0..shared).map(sums).collect();
    let q = |pair: usize| {
        let row = model.rows.row_index(pair);
        let [sum, size, errors] = shared.get(row).copied().unwrap_or_else(|| sums(row));
        let error = errors + model.rounding(pair) * (size + errors);
        match model.gamma {
            _ if sum == f64::NEG_INFINITY => Bounded::exact(sum),
            0.0 => model.reward(pair),
            gamma => model.reward(pair) + Bounded { value: gamma * sum, error: gamma * error },
        }
    };
    let (split, mut ties) = (model.split(), vec![false; model.all_pairs().len()]);
    split.map(by_pairs(&mut ties, model.offsets, split), |first, ties| {
        let (base, mut scores) = (model.offsets[first] as usize, Vec::new());
        for state in first..model.states().min(first + split.size) {
            scores.clear();
            scores.extend(model.pairs(state).filter(|&p| eligible(p)).map(|pair| (pair, q(pair))));
            let floor = scores.iter().fold(f64::NEG_INFINITY, |top, (_, q)| larger(q.lower(), top));
            scores.iter().for_each(|(pair, q)| ties[pair - base] = q.upper() >= floor);
        }
    });
    ties
}
