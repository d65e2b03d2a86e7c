//! The last resort: policy iteration on values in [long numbers](crate::long).
//!
//! Each step is paid a few times the verifier's allowance for rounding, which is in proportion to
//! how much the values change in it. That amounts to moving the probabilities by a few units in
//! their last place, which moves the values little however long an episode takes (O'Cinneide,
//! 1993). With that bonus the best values are an upper bound; with the same as a charge, those of
//! the policy are a lower one.
//!
//! The equations end every step with probability [`LEAST_EXIT`]. In a model that never ends, this
//! vanishing discount makes every advantage the gain.

use super::gain::Best;
use crate::certify::average::RelativeValues;
use crate::certify::long::{Enclosure, advantage};
use crate::linear::{Multifrontal, Side};
use crate::long::Long;
use crate::model::Model;
use crate::numbers::Bounded;
use crate::tuning::{LEAST_EXIT, LONG_WORK, PATIENCE};
use crate::work::Work;

/// The bonus, in allowances for rounding. A policy is evaluated to within one.
const BONUS: f64 = 8.0;

/// Improves a policy, which must end its episodes if the model can. Every state has an action.
/// `None` if that takes too long.
pub(crate) fn solve(model: &Model, mut policy: Vec<u32>, work: &mut Work) -> Option<Enclosure> {
    tracing::debug!(states = policy.len(), "64 bits are too few: solving in long numbers");
    let mut search = Search { model, changes: vec![0.0; policy.len()], left: LONG_WORK, work };
    let mut upper = vec![Long::default(); policy.len()];
    loop {
        let solver = Multifrontal::of_policy(model, &policy, search.left / PATIENCE)?;
        search.evaluate(&solver, &policy, BONUS, &mut upper)?;
        if !search.improve(&mut policy, &upper) {
            let mut lower = upper.clone();
            search.evaluate(&solver, &policy, -BONUS, &mut lower)?;
            return Some(Enclosure { upper, lower, policy });
        }
    }
}

/// The same for the average reward of an end component.
pub(crate) fn gain(model: &Model, policy: Vec<u32>, work: &mut Work) -> Option<Best> {
    let found = solve(model, policy, work)?;
    let (range, Enclosure { lower, policy, .. }) = (found.range(model), found);
    // Under the vanishing discount, visits are in proportion to the long-run shares of time.
    let mut shares = vec![LEAST_EXIT / policy.len() as f64; policy.len()];
    Multifrontal::of_policy(model, &policy, usize::MAX)?.solve(&mut shares, Side::Visits);
    let mean = Long::mean(0.0, 0.0, shares.into_iter().enumerate(), &lower);
    let parts = |value: &Long| (value.minus(&mean), value.plus(-value.minus(&mean)).minus(&mean));
    let (coarse, fine) = lower.iter().map(parts).unzip();
    let gain = if range.low <= 0.0 && 0.0 <= range.high { 0.0 } else { range.middle() };
    Some(Best { gain, range, relative: RelativeValues { coarse, fine }, policy })
}

struct Search<'a> {
    model: &'a Model<'a>,
    changes: Vec<f64>,
    /// The operations on long numbers that are still allowed.
    left: usize,
    work: &'a mut Work,
}

impl Search<'_> {
    /// The residual of a pair's equation, with the allowance for rounding as its error.
    fn residual(&mut self, values: &[Long], state: usize, pair: usize) -> Bounded {
        let found = advantage(self.model, values, (state, pair), &mut self.changes);
        let discount = LEAST_EXIT * values[state].rounded();
        let endless = self.model.closed;
        let floor = discount.abs() * if endless { 2.0 * f64::EPSILON } else { 1.0 };
        Bounded { value: found.value - discount, error: found.error + floor + 1e-300 }
    }

    /// Corrects the values by what their residuals add up to. Each pass gains some 14 digits.
    fn evaluate(
        &mut self,
        solver: &Multifrontal,
        policy: &[u32],
        bonus: f64,
        values: &mut [Long],
    ) -> Option<()> {
        for pass in 0..4 * PATIENCE {
            self.left = self.left.checked_sub(solver.entries() + self.model.transitions())?;
            let miss = |(state, &pair): (usize, &u32)| {
                let Bounded { value, error } = self.residual(values, state, pair as usize);
                Some(value + bonus * error).filter(|miss| miss.abs() > error).unwrap_or(0.0)
            };
            let misses: Vec<_> = policy.iter().enumerate().map(miss).collect();
            if misses.iter().all(|&miss| miss == 0.0) {
                tracing::trace!(pass, "evaluated");
                return Some(());
            }
            values.iter_mut().zip(solver.solve_long(misses)).for_each(|(x, more)| x.add(&more));
            self.work.spend(1).then_some(())?;
        }
        None
    }

    /// Switches to the pairs for which the values are no upper bound. Says whether there were any.
    fn improve(&mut self, policy: &mut [u32], values: &[Long]) -> bool {
        let mut changed = 0;
        for (state, chosen) in policy.iter_mut().enumerate() {
            let (held, mut top) = (*chosen as usize, 0.0);
            for pair in self.model.pairs(state).filter(|&pair| pair != held) {
                let excess = self.residual(values, state, pair).upper();
                if excess > top {
                    (*chosen, top) = (pair as u32, excess);
                }
            }
            changed += usize::from(top > 0.0);
        }
        tracing::trace!(changed, "improved");
        changed > 0
    }
}
