//! Components that act as one state, and so are solved in closed form.
//!
//! Were a pair repeated until it leaves the component, it would earn
//! (r + γ Σ p(s′) v(s′)) / P(leave), summed over the states outside. No state is worth more than the
//! best of these, and each is worth that much if it can get to such a pair for nothing.

use super::witness::{ROOM, padded};
use crate::certify::total::Claim;
use crate::model::Model;
use crate::numbers::{NONE, larger};
use std::hint::select_unpredictable;

/// A component whose entries in the claim are still 0, and the test of whether a state is `inside`.
pub(super) struct Lump<'a, F> {
    pub(super) model: &'a Model<'a>,
    pub(super) members: &'a [u32],
    pub(super) inside: F,
}

impl<F: Fn(usize) -> bool> Lump<'_, F> {
    /// Fills in the claim, or else leaves its values and witnesses alone and says no.
    #[inline(always)]
    pub(super) fn settle(&self, claim: &mut Claim) -> bool {
        let (mut best, mut returns) = (f64::NEG_INFINITY, false);
        for state in self.states() {
            let mut chosen = self.model.offsets[state];
            for pair in self.model.pairs(state) {
                let Some((worth, loops)) = self.worth(&claim.values, pair) else { return false };
                chosen = select_unpredictable(worth > best, pair as u32, chosen);
                (best, returns) = (larger(worth, best), returns | loops);
            }
            claim.policy[state] = chosen;
        }
        if self.members.len() > 1 && !(best.is_finite() && self.route(claim, best)) {
            return false;
        }
        self.states().for_each(|state| claim.values[state] = best);
        if !claim.above.is_empty() && best > f64::NEG_INFINITY {
            let (up, down) = self.witnesses(claim, best, returns);
            self.states().for_each(|state| (claim.above[state], claim.below[state]) = (up, down));
        }
        true
    }

    #[inline(always)]
    fn states(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|&state| state as usize)
    }

    /// The chance that a pair leaves the component, by a move or by the end of the episode.
    #[inline(always)]
    fn leaving(&self, pair: usize) -> f64 {
        let away = self.model.row(pair).iter().filter(|&(next, _)| !(self.inside)(next));
        self.model.exit(pair) + self.model.gamma * away.fold(0.0, |sum, (_, p)| sum + p)
    }

    /// What repeating a pair earns, and whether it may return. `None` if it may gain for ever.
    #[inline(always)]
    fn worth(&self, values: &[f64], pair: usize) -> Option<(f64, bool)> {
        let (model, mut sum, mut loops) = (self.model, 0.0, false);
        for (next, p) in model.row(pair).iter() {
            (sum, loops) = (sum + p * values[next], loops | (self.inside)(next));
        }
        let q = model.rows.reward[pair] + model.gamma * sum;
        if !loops {
            return Some((q, false));
        }
        match self.leaving(pair) {
            0.0 if model.reward(pair).may_gain() => None,
            leaving => Some((if q == 0.0 { q } else { q / leaving }, true)),
        }
    }

    /// Sends each state by the fewest free and certain moves to a pair that leaves with the `best`
    /// worth, up to rounding. Says whether all get there.
    fn route(&self, Claim { values, policy, .. }: &mut Claim, best: f64) -> bool {
        let (model, enough) = (self.model, best - 16.0 * f64::EPSILON * best.abs());
        let leaves = |&pair: &usize| {
            self.worth(values, pair).is_some_and(|(worth, _)| worth >= enough)
                && self.leaving(pair) > 0.0
        };
        let free_move = |pair: usize| match *model.row(pair).next {
            [next] if model.reward(pair).is_zero() && self.leaving(pair) == 0.0 => Some(next),
            _ => None,
        };
        // The states that have a way out, nearest first, and the moves of the others.
        let room = self.members.len();
        let (mut queue, mut moves) = (Vec::with_capacity(room), Vec::with_capacity(2 * room));
        for state in self.states() {
            let (exit, before) = (model.pairs(state).find(leaves), moves.len());
            policy[state] = exit.map_or(NONE, |pair| pair as u32);
            if exit.is_some() {
                queue.push(state as u32);
                continue;
            }
            moves.extend(model.pairs(state).filter_map(|p| Some((state, p, free_move(p)?))));
            if moves.len() == before {
                return false;
            }
        }
        let mut arrived = 0;
        while arrived < queue.len() {
            let layer = std::mem::replace(&mut arrived, queue.len())..arrived;
            for &(state, pair, next) in &moves {
                if policy[state] == NONE && queue[layer.clone()].contains(&next) {
                    policy[state] = pair as u32;
                    queue.push(state as u32);
                }
            }
        }
        arrived == self.members.len()
    }

    /// The least constants that are witnesses from above and from below.
    #[inline(always)]
    fn witnesses(&self, claim: &Claim, best: f64, returns: bool) -> (f64, f64) {
        let (model, Claim { values, policy, above, below }) = (self.model, claim);
        let (mut up, mut down) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
        for state in self.states() {
            for pair in model.pairs(state) {
                let [drift, from_above, from_below] =
                    model.drifts([values, above, below], state, pair);
                let advantage = model.reward(pair) + drift;
                let (mut high, mut low) =
                    (padded(advantage, from_above), padded(-advantage, from_below));
                if returns {
                    // A loop that pays nothing asks that the bounds reach 0; one that loses asks nothing.
                    (high, low) = match self.leaving(pair) {
                        0.0 if advantage.is_zero() => (-best, 0.0),
                        0.0 => continue,
                        leaving => (high / leaving, low / leaving),
                    };
                }
                // A pair that may lead to −∞ gives NaN here, which `larger` passes over.
                let room = 2.0 * ROOM * model.rounding(pair);
                up = larger(high + room * high.abs(), up);
                let lowered = larger(low + room * low.abs(), down);
                down = select_unpredictable(pair == policy[state] as usize, lowered, down);
            }
        }
        (up, down)
    }
}
