//! Policy iteration on a dense table, for discounted models so small that allocating would be most
//! of the work of any other method.

use super::Aim;
use super::kernel::larger;
use super::model::Model;

/// The most states.
pub(super) const STATES: usize = 40;

/// The rounds without a change of policy after which what is left is taken for rounding.
const REFINEMENTS: usize = 3;

pub(super) fn solve(model: &Model, start: Option<Vec<f64>>, aim: &mut Aim) -> Vec<f64> {
    let states = model.states();
    let mut values = start.unwrap_or_else(|| vec![0.0; states]);
    let mut policy = [0; STATES];
    policy.iter_mut().zip(model.offsets).for_each(|(pair, &first)| *pair = first as usize);
    // Each row holds the weights on the states, the leak and the residual.
    let mut table = vec![0.0; states * (states + 2)];
    let mut stable = 0;
    loop {
        table.fill(0.0);
        let (mut size, mut scale) = (0.0, 0.0);
        stable += 1;
        for (state, row) in table.chunks_exact_mut(states + 2).enumerate() {
            if model.pairs(state).is_empty() {
                row[states] = 1.0;
                continue;
            }
            let q =
                |pair| model.rows.reward[pair] + model.gamma * model.rows.row(pair).dot(&values);
            let (held, mut best) = (policy[state], q(policy[state]));
            let lead = larger(aim.margin(), 16.0 * f64::EPSILON * best.abs());
            for (pair, q) in
                model.pairs(state).filter(|&pair| pair != held).map(|pair| (pair, q(pair)))
            {
                if q > best + lead {
                    (policy[state], best, stable) = (pair, q, 0);
                }
            }
            model.rows.row(policy[state]).iter().for_each(|(next, p)| row[next] += model.gamma * p);
            (row[states], row[states + 1]) = (model.leak(policy[state]), best - values[state]);
            (size, scale) = (larger(size, row[states + 1].abs()), larger(scale, best.abs()));
        }
        let done = size <= larger(aim.residual, 2.0 * f64::EPSILON * scale);
        // Policy iteration needs far fewer rounds than there are pairs, unless ties flip for ever.
        if done || stable > REFINEMENTS || aim.sweeps > 50 + model.rows.reward.len() as u64 {
            aim.spend(usize::from(aim.sweeps == 0));
            return values;
        }
        eliminate(&mut table, &mut values);
        if !aim.spend(1) {
            return values;
        }
    }
}

/// Solves for the correction and adds it to the values. Each pivot is the sum of what is left in
/// its row, so nothing is subtracted.
fn eliminate(table: &mut [f64], values: &mut [f64]) {
    let (states, width) = (values.len(), values.len() + 2);
    for k in 0..states {
        let (pivot, below) = table[k * width..].split_at_mut(width);
        pivot[k] = 1.0 / pivot[k + 1..=states].iter().sum::<f64>();
        for row in below.chunks_exact_mut(width).filter(|row| row[k] != 0.0) {
            let factor = row[k] * pivot[k];
            row[k + 1..].iter_mut().zip(&pivot[k + 1..]).for_each(|(w, p)| *w += factor * p);
        }
    }
    let mut x = [0.0; STATES];
    for (k, row) in table.chunks_exact(width).enumerate().rev() {
        let later: f64 = row[k + 1..states].iter().zip(&x[k + 1..]).map(|(w, x)| w * x).sum();
        x[k] = (row[states + 1] + later) * row[k];
        values[k] += x[k];
    }
}
