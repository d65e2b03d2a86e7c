//! Policy improvement that skips the actions which cannot have become the best (action
//! elimination; Hastings and van Nunen, 1977).

use crate::model::passes::{by_pairs, dot};
use crate::model::{Model, prefetch};
use crate::numbers::{Extent, larger};
use fearless_simd::{Level, dispatch};
use std::hint::select_unpredictable;

/// Values v, a policy π, and the residual T_π v − v.
///
/// If v moves by x, no action gains more than γ (max x − min x) on another. So an action that
/// trailed by some gap is left alone until the moves since then add up to that gap.
pub(in crate::auto) struct Greedy<'a> {
    pub(in crate::auto) model: &'a Model<'a>,
    pub(in crate::auto) values: Vec<f64>,
    /// The pair taken in each state.
    pub(in crate::auto) policy: Vec<u32>,
    residual: Vec<f64>,
    /// What is left of each pair's gap, before `drift` is taken off.
    gaps: Vec<f32>,
    drift: f32,
    /// Whether every value is 0, so that a backup is just the reward.
    blank: bool,
}

/// What a pass found.
#[derive(Clone, Copy)]
pub(in crate::auto) struct Pass {
    pub(in crate::auto) residual: Extent,
    /// The number of states whose action changed.
    pub(in crate::auto) changed: usize,
}

impl<'a> Greedy<'a> {
    pub(in crate::auto) fn new(model: &'a Model<'a>, start: Option<Vec<f64>>) -> Self {
        let states = model.states();
        Self {
            model,
            blank: start.is_none(),
            values: start.unwrap_or_else(|| vec![0.0; states]),
            policy: model.offsets[..states].to_vec(),
            residual: vec![0.0; states],
            gaps: vec![0.0; model.rows.reward.len()],
            drift: f32::INFINITY,
        }
    }

    /// Lets `correct`, given the values and the policy, turn the residual into a correction, and
    /// adds that to the values.
    pub(in crate::auto) fn advance<R>(
        &mut self,
        correct: impl FnOnce(&[f64], &[u32], &mut [f64]) -> R,
    ) -> R {
        let outcome = correct(&self.values, &self.policy, &mut self.residual);
        if self.blank {
            self.values.copy_from_slice(&self.residual);
        } else {
            self.values.iter_mut().zip(&self.residual).for_each(|(v, x)| *v += x);
        }
        let still = if self.model.closed { Extent::EMPTY } else { Extent::of(&[0.0]) };
        let span = 2.0 * Extent::of(&self.residual).join(still).radius();
        self.drift += ((1.001 * self.model.gamma * span) as f32).next_up();
        self.blank = false;
        outcome
    }

    /// The residual that rounding alone may cause.
    pub(in crate::auto) fn noise(&self) -> f64 {
        if self.blank { 0.0 } else { 2.0 * f64::EPSILON * Extent::of(&self.values).size() }
    }

    /// Whether no action gains more than `margin` on the policy's. This is much quicker than a
    /// pass, since it looks only at the states where some gap has closed. With shared rows it is
    /// not, and the answer is no.
    pub(in crate::auto) fn is_settled(&self, margin: f64) -> bool {
        let (model, split) = (self.model, self.model.split());
        let q = |pair| model.q(&self.values, pair);
        let holds = |(state, &held): (usize, &u32)| {
            let held = held as usize;
            let mut rivals =
                model.pairs(state).filter(|&pair| (pair != held) & (self.gaps[pair] <= self.drift));
            rivals.all(|pair| q(pair) <= q(held) + margin)
        };
        let chunks = self.policy.chunks(split.size);
        let all_hold = || split.map(chunks, |first, policy| (first..).zip(policy).all(holds));
        !model.chooses || model.rows.row_of.is_empty() && !all_hold().contains(&false)
    }

    /// Switches to the best action wherever that gains more than `margin`.
    pub(in crate::auto) fn improve(&mut self, margin: f64) -> Pass {
        if self.blank {
            return self.begin();
        }
        let (model, v, split) = (self.model, &self.values[..], self.model.split());
        let (drift, shared) = (std::mem::take(&mut self.drift), model.shared_expectations(v));
        let parts = (self.policy.chunks_mut(split.size).zip(self.residual.chunks_mut(split.size)))
            .zip(by_pairs(&mut self.gaps, model.offsets, split));
        let passes = split.map(parts, |first, ((policy, residual), gaps)| {
            let base = model.offsets[first];
            let pairs = candidates(base, gaps, drift);
            let q = match &shared {
                Some(sums) => look_up(model, &pairs, sums),
                None => backups(model, &pairs, 4 * pairs.len() < 3 * gaps.len(), v),
            };
            let (mut changed, mut end) = (0, 0);
            for (state, (held, residual)) in (first..).zip(policy.iter_mut().zip(&mut *residual)) {
                let (start, limit) = (end, model.offsets[state + 1]);
                end += pairs[start..].iter().take_while(|&&pair| pair < limit).count();
                if end - start <= 1 {
                    *residual = if end > start { q[start] - v[state] } else { 0.0 };
                    continue;
                }
                let (pairs, q) = (&pairs[start..end], &q[start..end]);
                let kept = pairs.iter().filter(|&pair| pair < held).count();
                let lead = larger(margin, 2.0 * f64::EPSILON * q[kept].abs());
                let slot = best(q, kept, q[kept] + lead);
                for (&pair, &other) in pairs.iter().zip(q) {
                    gaps[(pair - base) as usize] = -larger((other - q[slot]) as f32, -f32::MAX);
                }
                changed += usize::from(pairs[slot] != *held);
                (*held, *residual) = (pairs[slot], q[slot] - v[state]);
            }
            Pass { residual: Extent::of(residual), changed }
        });
        Pass::total(passes)
    }

    /// The first pass, which needs only the rewards. It records no gaps, since the first
    /// correction would close them all.
    fn begin(&mut self) -> Pass {
        let (model, split) = (self.model, self.model.split());
        let parts = self.policy.chunks_mut(split.size).zip(self.residual.chunks_mut(split.size));
        Pass::total(split.map(parts, |first, (policy, residual)| {
            for (state, (pair, residual)) in (first..).zip(policy.iter_mut().zip(&mut *residual)) {
                let rewards = &model.rows.reward[model.pairs(state)];
                let slot = best(rewards, 0, f64::NEG_INFINITY);
                *pair = model.offsets[state] + slot as u32;
                *residual = rewards.get(slot).copied().unwrap_or(0.0);
            }
            let changed = if model.chooses { policy.len() } else { 0 };
            Pass { residual: Extent::of(residual), changed }
        }))
    }
}

impl Pass {
    /// The share of the states whose action changed. To an evaluator, its `first` policy is all new.
    pub(in crate::auto) fn share(self, model: &Model, first: bool) -> f64 {
        if first && model.chooses { 1.0 } else { self.changed as f64 / model.states() as f64 }
    }

    fn total(parts: Vec<Self>) -> Self {
        parts.into_iter().fold(Self { residual: Extent::EMPTY, changed: 0 }, |a, b| Self {
            residual: a.residual.join(b.residual),
            changed: a.changed + b.changed,
        })
    }
}

/// Takes the drift off the gaps of the pairs from `base` on, and lists those that have closed.
/// Listing them first keeps branches out of the loop that waits for memory.
fn candidates(base: u32, gaps: &mut [f32], drift: f32) -> Vec<u32> {
    if drift == f32::INFINITY {
        gaps.fill(0.0);
        return (base..base + gaps.len() as u32).collect();
    }
    gaps.iter_mut().for_each(|gap| *gap = larger(*gap - drift, 0.0));
    let (mut pairs, mut count) = (vec![0; gaps.len()], 0);
    for (pair, &gap) in (base..).zip(&*gaps) {
        pairs[count] = pair;
        count += usize::from(gap <= 0.0);
    }
    pairs.truncate(count);
    pairs
}

/// The action values of some pairs.
fn backups(model: &Model, pairs: &[u32], scattered: bool, v: &[f64]) -> Vec<f64> {
    let mut q = vec![0.0; pairs.len()];
    dispatch!(Level::new(), simd => {
        // Copies stay in registers, where the originals would be read again after each store.
        let (Model { rows, gamma, .. }, pairs, scattered, v) = (*model, pairs, scattered, v);
        for (at, (q, &pair)) in q.iter_mut().zip(pairs).enumerate() {
            if scattered {
                prefetch::ahead(&rows, pairs, at);
            } else {
                prefetch::beyond(&rows, pair as usize);
            }
            *q = rows.reward[pair as usize] + gamma * dot(simd, &rows, pair as usize, v);
        }
    });
    q
}

/// The action values of some pairs, from the expectations over their shared rows.
fn look_up(model: &Model, pairs: &[u32], sums: &[f64]) -> Vec<f64> {
    let q = |pair: usize| model.rows.reward[pair] + model.gamma * sums[model.rows.row_index(pair)];
    pairs.iter().map(|&pair| q(pair as usize)).collect()
}

/// The position of the largest number that exceeds `bar`, or else `slot`.
#[inline]
fn best(q: &[f64], mut slot: usize, mut bar: f64) -> usize {
    for (other, &q) in q.iter().enumerate() {
        slot = select_unpredictable(q > bar, other, slot);
        bar = larger(q, bar);
    }
    slot
}
