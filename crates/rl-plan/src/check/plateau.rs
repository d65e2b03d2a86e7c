//! Witnesses for models with free steps, such as the chance of reaching a goal.
//!
//! There, wide regions have the same value to sixteen digits, and some policy lingers on them for
//! 10²⁰ steps. A witness that allows a margin for every step would be useless. But no margin is
//! needed where a function is exactly flat, since its differences are computed without error. So
//! this raises the values until they pass the check, never above their highest neighbour.

use crate::budget::Budget;
use crate::graph::Graph;
use crate::model::{Bounded, Model};
use crate::vector::rounded_up;
use std::collections::VecDeque;

/// Raising gives up after this many visits for each state.
const VISITS: usize = 2_000;

/// One side of a bound: all pairs from above, or one policy's from below, with signs reversed.
#[derive(Clone, Copy)]
pub(crate) enum Side<'a> {
    Above,
    Below(&'a [u32]),
}

impl Side<'_> {
    fn sign(self) -> f64 {
        if matches!(self, Self::Above) { 1.0 } else { -1.0 }
    }

    fn pairs(self, model: &Model<'_>, state: usize) -> std::ops::Range<usize> {
        match self {
            Self::Below(choice) if !model.mdp.space().is_terminal(state) => {
                choice[state] as usize..choice[state] as usize + 1
            }
            _ => model.mdp.space().range(state),
        }
    }

    fn reward(self, model: &Model<'_>, pair: usize) -> Bounded {
        let reward = model.reward(pair);
        Bounded { value: self.sign() * reward.value, ..reward }
    }

    /// A constant that no value on this side passes, if rewards on it come only with a chance of
    /// ending: the most that an ending can bring. Otherwise infinite.
    pub(crate) fn limit(self, model: &Model<'_>) -> f64 {
        let worth = |pair| match (self.reward(model, pair).upper(), model.leak(pair)) {
            (reward, 0.0) => {
                if reward > 0.0 {
                    f64::INFINITY
                } else {
                    f64::NEG_INFINITY
                }
            }
            (reward, leak) => (reward + 4.0 * model.rounding(pair) * reward.abs()) / leak,
        };
        let pairs = model.open_states().flat_map(|state| self.pairs(model, state));
        self.sign() * pairs.map(worth).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Finds a U ≥ `values` with U(s) ≥ r + Σ p(s′) U(s′) for this side's pairs, starting from
    /// `values + lift` and overshooting by `step`. Returns the largest U − v, or ∞ if it gives up.
    pub(crate) fn raise(
        self,
        model: &Model<'_>,
        values: &[f64],
        lift: &[f64],
        step: f64,
        budget: Budget,
    ) -> f64 {
        let (sign, mdp) = (self.sign(), &*model.mdp);
        let limit = sign * self.limit(model);
        let mut upper: Vec<_> =
            values.iter().zip(lift).map(|(v, lift)| limit.min(sign * v + lift)).collect();
        let sources =
            Graph::of_moves(mdp, |state, pair| self.pairs(model, state).contains(&pair)).reversed();
        let mut queue: VecDeque<_> = model.open_states().collect();
        let mut queued = vec![true; values.len()];
        for visit in 0..VISITS * (values.len() + 100) {
            let Some(state) = queue.pop_front() else {
                let above = model.open_states().map(|state| upper[state] - sign * values[state]);
                return rounded_up(above.fold(0.0, f64::max));
            };
            queued[state] = false;
            let mut needed = None;
            for pair in self.pairs(model, state) {
                let reward = self.reward(model, pair);
                let excess = (reward + model.drift(&upper, state, pair)).upper();
                if excess > 0.0 {
                    let away = mdp.row(pair).iter().filter(|&(next, _)| next != state);
                    let leaving = away.clone().fold(model.leak(pair), |sum, (_, p)| sum + p);
                    let cap = match model.leak(pair) == 0.0 && reward.upper() <= 0.0 {
                        true => away.fold(f64::NEG_INFINITY, |top, (next, _)| top.max(upper[next])),
                        false => limit,
                    };
                    let raised = cap.min(upper[state] + excess / leaving + step);
                    needed = Some(needed.map_or(raised, |other| raised.max(other)));
                }
            }
            match needed {
                None => {}
                Some(raised) if raised > upper[state] && raised < 1e300 => upper[state] = raised,
                Some(_) => break,
            }
            // The state is checked again too, so that every inequality is verified as it stands.
            for &source in
                sources.of(state).iter().chain([&(state as u32)]).filter(|_| needed.is_some())
            {
                if !std::mem::replace(&mut queued[source as usize], true) {
                    queue.push_back(source as usize);
                }
            }
            if visit % 65_536 == 65_535 && budget.is_spent(0) {
                break;
            }
        }
        f64::INFINITY
    }
}
