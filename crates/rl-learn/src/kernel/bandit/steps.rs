//! The parts of a bandit's step, for eight runs at once: choosing an arm, pulling it, and learning.

use super::group::{Arm, Draw, Group, Lead};
use super::{LANES, Lanes, load};
use crate::parts::greedy::Best;
use crate::parts::softmax::weights;
use fearless_simd::{f64x8, prelude::*};
use rl_core::{Generator, Payout};

/// An arm for each run, with its reward, its estimate and the number of its earlier pulls.
pub(super) struct Pull<S: Simd> {
    arm: f64x8<S>,
    reward: f64x8<S>,
    q: f64x8<S>,
    pulls: f64x8<S>,
}

/// Each run's best arm, given every arm with its score.
#[inline(always)]
fn search<'a, S: Simd>(simd: S, scores: impl Iterator<Item = (&'a Arm, f64x8<S>)>) -> Lead {
    let (mut leader, lowest) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::NEG_INFINITY));
    let (mut top, mut rival) = (lowest, lowest);
    for (arm, score) in scores {
        leader = score.simd_gt(top).select(load(simd, &arm.number), leader);
        (top, rival) = (top.max(score), rival.max(top.min(score)));
    }
    Lead { arm: leader.to_array(), top: top.to_array(), rival: rival.to_array() }
}

impl Lead {
    /// Whether some run's arm may not be the only best one.
    #[inline(always)]
    fn is_open<S: Simd>(&self, simd: S) -> bool {
        load(simd, &self.rival).simd_ge(load(simd, &self.top)).any_true()
    }
}

impl Group<'_> {
    #[inline(always)]
    pub(super) fn epsilon_greedy<S: Simd>(
        &mut self,
        simd: S,
        threshold: u32,
        t: usize,
    ) -> f64x8<S> {
        let (words, mut greedy) = (self.tile.words[t % LANES], load(simd, &self.lead.arm));
        if self.lead.is_open(simd) {
            let scores = self.arms.iter().map(
                #[inline(always)]
                |arm| (arm, load(simd, &arm.estimate)),
            );
            self.lead = search(simd, scores);
            greedy = load(simd, &self.lead.arm);
            if self.lead.is_open(simd) {
                let score = |group: &Self, arm: usize, lane: usize| group.arms[arm].estimate[lane];
                greedy = load(simd, &self.break_ties(score, Some(&words)));
            }
        }
        // The remainder of each word by the number of arms. The half keeps rounding from mattering.
        let (words, arms) = (load(simd, &words), self.arms.len() as i32 as f64);
        let any = words - ((words + 0.5) * arms.recip()).floor() * arms;
        words.simd_lt(f64::from(threshold)).select(any, greedy)
    }

    /// Notes a new estimate of each run's arm, which mostly spares the next step its search.
    #[inline(always)]
    pub(super) fn follow_lead<S: Simd>(&mut self, simd: S, arm: f64x8<S>, q: f64x8<S>) {
        let Lead { arm: leader, top, rival } = &mut self.lead;
        let (leads, ceiling) = (arm.simd_eq(load(simd, leader)), load(simd, rival));
        leads.select(q, load(simd, top)).store_slice(top);
        leads.select(ceiling, ceiling.max(q)).store_slice(rival);
    }

    #[inline(always)]
    pub(super) fn upper_bound<S: Simd>(&mut self, simd: S, bonus: f64) -> f64x8<S> {
        let bounds = self.arms.iter().map(
            #[inline(always)]
            |arm| (arm, load(simd, &arm.floor) + load(simd, &arm.spread) * bonus),
        );
        let lead = search(simd, bounds);
        if !lead.is_open(simd) {
            return load(simd, &lead.arm);
        }
        let bound = |group: &Self, arm: usize, lane: usize| {
            group.arms[arm].floor[lane] + group.arms[arm].spread[lane] * bonus
        };
        load(simd, &self.break_ties(bound, None))
    }

    #[inline(always)]
    pub(super) fn thompson<S: Simd>(&mut self, simd: S) -> f64x8<S> {
        if self.used == self.draws.len() {
            self.draw_ahead(simd);
        }
        let first = self.used;
        self.used += self.arms.len();
        let draws = self.arms.iter().zip(&self.draws[first..]).map(
            #[inline(always)]
            |(arm, Draw(z))| {
                (arm, load(simd, &arm.floor) + load(simd, &arm.spread) * load(simd, z))
            },
        );
        let lead = search(simd, draws);
        if !lead.is_open(simd) {
            return load(simd, &lead.arm);
        }
        let draw = |group: &Self, arm: usize, lane: usize| {
            let Arm { floor, spread, .. } = &group.arms[arm];
            floor[lane] + spread[lane] * group.draws[first + arm].0[lane]
        };
        load(simd, &self.break_ties(draw, None))
    }

    /// Draws from the softmax of the estimates, adding in the order that the agents do.
    #[inline(always)]
    pub(super) fn softmax<S: Simd>(&mut self, simd: S, temperature: f64, t: usize) -> f64x8<S> {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mut max, mut sums) = (load(simd, &self.arms[0].estimate), [zero; 4]);
        for arm in &self.arms {
            max = max.max(load(simd, &arm.estimate));
        }
        let max = max.split();
        for four in self.arms.chunks_mut(4) {
            for (arm, sum) in four.iter_mut().zip(&mut sums) {
                let (low, high) = load(simd, &arm.estimate).split();
                let weight =
                    weights(low, max.0, temperature).combine(weights(high, max.1, temperature));
                weight.store_slice(&mut arm.weight);
                *sum += weight;
            }
        }
        let total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        total.store_slice(&mut self.total);
        let point = (load(simd, &self.tile.words[t % LANES]) + 0.5) / Generator::WORDS * total;
        let (mut sum, mut passed) = (zero, zero);
        for arm in &self.arms[..self.arms.len() - 1] {
            sum += load(simd, &arm.weight);
            passed += sum.simd_lt(point).select(one, zero);
        }
        passed
    }

    /// Each run's best arm, found one run at a time. A run with a tie takes its word from `words`, or
    /// else draws one.
    #[cold]
    #[inline(never)]
    fn break_ties(
        &mut self,
        score: impl Fn(&Self, usize, usize) -> f64,
        words: Option<&Lanes>,
    ) -> Lanes {
        let (mut picks, mut row) = ([0.0; LANES], std::mem::take(&mut self.scratch));
        for lane in 0..self.recorders.len() {
            row.clear();
            row.extend((0..self.arms.len()).map(|arm| score(self, arm, lane)));
            let rng = &mut self.agent_rngs[lane];
            let word = || words.map_or_else(|| rng.word(), |words| words[lane] as u32);
            picks[lane] = Best::of(&row).greedy(&row, word) as i32 as f64;
        }
        self.scratch = row;
        picks
    }

    /// Pulls an arm in each run.
    #[inline(always)]
    pub(super) fn pull<S: Simd>(
        &mut self,
        simd: S,
        chosen: f64x8<S>,
        payout: Payout,
        t: usize,
    ) -> Pull<S> {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mut mean, mut q, mut pulls) = (zero, zero, zero);
        for arm in &self.arms {
            let hit = chosen.simd_eq(load(simd, &arm.number));
            mean = hit.select(load(simd, &arm.mean), mean);
            q = hit.select(load(simd, &arm.estimate), q);
            pulls = hit.select(load(simd, &arm.pulls), pulls);
        }
        let noise = load(simd, &self.tile.rewards[t % LANES]);
        let reward = match payout {
            Payout::Gaussian(deviation) => mean + noise * deviation,
            Payout::Bernoulli => noise.simd_lt(mean * Generator::WORDS).select(one, zero),
        };
        reward.store_slice(&mut self.tile.rewards[t % LANES]);
        (load(simd, &self.best_mean) - mean).store_slice(&mut self.tile.regrets[t % LANES]);
        Pull { arm: chosen, reward, q, pulls }
    }

    /// H(a) ← H(a) + α·(r − b)·(1[a pulled] − π(a)), where b is the mean of `count` rewards, or else 0.
    #[inline(always)]
    pub(super) fn ascend<S: Simd>(
        &mut self,
        simd: S,
        pull: Pull<S>,
        alpha: f64,
        count: Option<f64>,
    ) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut baseline = load(simd, &self.baseline);
        if let Some(count) = count {
            baseline += (pull.reward - baseline) / count;
            baseline.store_slice(&mut self.baseline);
        }
        let (change, scale) = ((pull.reward - baseline) * alpha, one / load(simd, &self.total));
        for arm in &mut self.arms {
            let pulled = pull.arm.simd_eq(load(simd, &arm.number)).select(one, zero);
            let gradient = pulled - load(simd, &arm.weight) * scale;
            (load(simd, &arm.estimate) + change * gradient).store_slice(&mut arm.estimate);
        }
    }

    /// Q(a) ← Q(a) + α·[r − Q(a)], which it returns. Given a `deviation` σ, it also keeps σ/√N(a).
    #[inline(always)]
    pub(super) fn average<S: Simd>(
        &mut self,
        simd: S,
        Pull { arm: chosen, reward, q, pulls }: Pull<S>,
        alpha: Option<f64>,
        deviation: Option<f64>,
    ) -> f64x8<S> {
        let one = f64x8::splat(simd, 1.0);
        let (pulls, share) = (pulls + one, one / (pulls + one));
        let alpha = if let Some(alpha) = alpha { f64x8::splat(simd, alpha) } else { share };
        let q = alpha.simd_eq(one).select(reward, q + alpha * (reward - q));
        let spread = share.sqrt() * deviation.unwrap_or(0.0);
        for arm in &mut self.arms {
            let hit = chosen.simd_eq(load(simd, &arm.number));
            hit.select(q, load(simd, &arm.estimate)).store_slice(&mut arm.estimate);
            hit.select(pulls, load(simd, &arm.pulls)).store_slice(&mut arm.pulls);
            if deviation.is_some() {
                hit.select(q, load(simd, &arm.floor)).store_slice(&mut arm.floor);
                hit.select(spread, load(simd, &arm.spread)).store_slice(&mut arm.spread);
            }
        }
        q
    }
}
