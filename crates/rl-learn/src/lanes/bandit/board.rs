//! The arms of every lane, and the ticks of each bandit method.
//!
//! The estimates are stored by arm and then by lane, so that one vector instruction treats an arm in
//! several runs. Each tick first weighs or compares the arms of all lanes, and then pulls one in each.

use crate::lanes::rows::threshold;
use crate::methods::Pace;
use crate::parts::softmax::Softmax;
use crate::runner::{Look, Recorder};
use crate::{Rate, Table, Ucb, rules};
use fearless_simd::{f64x8, i64x8, prelude::*};
use rl_core::Payout;
use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

/// The lanes that are compared at once. While one group's updates reach memory, the other is busy.
const GROUP: usize = 16;
pub(super) const LANES: usize = 2 * GROUP;
pub(super) const ARMS: usize = 64;
const STRIDE: usize = Recorder::STRIDE;
/// How many pulls of an arm have their step size and spread in a table.
const TABLED: usize = 2048;

/// A number for each arm in each lane. The spare row keeps such tables apart in the cache.
type Arms<T> = [[T; LANES]; ARMS + 1];

/// All that the ticks read and write.
#[repr(C, align(64))]
pub(super) struct Board {
    /// For the gradient bandit, the preferences.
    estimates: Arms<f64>,
    /// For UCB: √(1/N).
    spreads: Arms<f64>,
    means: Arms<f64>,
    regrets: Arms<f64>,
    counts: Arms<usize>,
    /// [`weights`] from the second pull on.
    weights: [[f64; 2]; TABLED],
    pub(super) strides: [Stride; LANES],
    baselines: [f64; LANES],
    softmax: Softmax<LANES>,
    alpha: Option<f64>,
    arms: usize,
}

/// One lane's random numbers and log for a stride.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Stride {
    /// The luck of each pull, and afterwards its reward.
    pub(super) rewards: [f64; STRIDE],
    pub(super) regrets: [f64; STRIDE],
    /// With a cache line to spare, which keeps the lanes apart in the cache.
    pub(super) words: [u32; STRIDE + 16],
}

/// What to play: some ticks of at most a stride, in the first `lanes` lanes.
pub(super) struct Round {
    pub(super) payout: Payout,
    pub(super) lanes: usize,
    pub(super) ticks: Range<u64>,
}

/// The step size and √(1/N) on an arm's N-th pull.
#[inline(always)]
fn weights(alpha: Option<f64>, pulls: usize) -> [f64; 2] {
    let share = 1.0 / pulls as i64 as f64;
    [alpha.unwrap_or(share), share.sqrt()]
}

impl Board {
    /// `alpha` is `None` for sample averages.
    pub(super) fn new(arms: usize, alpha: Option<f64>) -> Box<Self> {
        let zeros = [[0.0; _]; _];
        Box::new(Self {
            estimates: zeros,
            spreads: zeros,
            means: zeros,
            regrets: zeros,
            counts: [[0; _]; _],
            weights: from_fn(|i| weights(alpha, i + 2)),
            strides: [Stride { rewards: [0.0; _], regrets: [0.0; _], words: [0; _] }; _],
            baselines: [0.0; _],
            softmax: Softmax::new(),
            alpha,
            arms,
        })
    }

    /// Begins a run in a lane, given each arm's first estimate, mean and regret.
    pub(super) fn seat(&mut self, lane: usize, arms: impl Iterator<Item = [f64; 3]>) {
        for (arm, [estimate, mean, regret]) in arms.enumerate() {
            (self.estimates[arm][lane], self.counts[arm][lane]) = (estimate, 0);
            (self.means[arm][lane], self.regrets[arm][lane]) = (mean, regret);
        }
        self.baselines[lane] = 0.0;
    }

    pub(super) fn look(&self, lane: usize) -> Look {
        let column = |table: &Arms<f64>| table[..self.arms].iter().map(|arm| arm[lane]).collect();
        let (table, truth) = (Table::Pairs(column(&self.estimates)), Some(column(&self.means)));
        Look { table, statistics: Vec::new(), truth }
    }

    /// For each lane, a bit for each arm with the largest score. `score` takes an arm and a first lane.
    #[inline(always)]
    fn best<S: Simd>(
        &self,
        simd: S,
        lanes: usize,
        best: &mut [i64; LANES],
        score: impl Fn(usize, usize) -> f64x8<S>,
    ) {
        let arms = 0..self.arms.min(ARMS);
        for first in [0, GROUP] {
            if first >= lanes {
                break;
            }
            let mut tops = [f64x8::splat(simd, f64::NEG_INFINITY); GROUP / 8];
            for arm in arms.clone() {
                for (part, top) in tops.iter_mut().enumerate() {
                    *top = top.max(score(arm, first + 8 * part));
                }
            }
            let mut bits = [i64x8::splat(simd, 0); GROUP / 8];
            for arm in arms.clone().rev() {
                for (part, bits) in bits.iter_mut().enumerate() {
                    // A true comparison is −1.
                    *bits = *bits + *bits
                        - score(arm, first + 8 * part).simd_eq(tops[part]).to_vector();
                }
            }
            for (part, bits) in bits.iter().enumerate() {
                bits.store_slice(&mut best[first + 8 * part..][..8]);
            }
        }
    }

    /// The arm that each lane draws from the softmax of its estimates, at tick `t` of the stride.
    #[inline(always)]
    fn draw(&mut self, temperature: f64, t: usize) -> [usize; LANES] {
        let estimates = &self.estimates[..self.arms];
        let mut max = estimates[0];
        for arm in estimates {
            max = from_fn(|lane| rules::larger(arm[lane], max[lane]));
        }
        self.softmax.weigh(estimates, max, temperature);
        self.softmax.draw(from_fn(|lane| self.strides[lane].words[t]))
    }

    /// Pulls an arm in a lane at tick `t` of the stride, and returns the reward.
    #[inline(always)]
    fn pull(&mut self, payout: Payout, arm: usize, lane: usize, t: usize) -> f64 {
        let stride = &mut self.strides[lane];
        let reward = payout.reward(self.means[arm][lane], stride.rewards[t]);
        (stride.rewards[t], stride.regrets[t]) = (reward, self.regrets[arm][lane]);
        reward
    }

    /// Pulls an arm and updates its estimate. Returns √(1/N).
    #[inline(always)]
    fn sample(&mut self, payout: Payout, arm: usize, lane: usize, t: usize) -> f64 {
        let reward = self.pull(payout, arm, lane, t);
        self.counts[arm][lane] += 1;
        let (estimate, pulls) = (&mut self.estimates[arm][lane], self.counts[arm][lane]);
        if let Some(&[alpha, spread]) = self.weights.get(pulls.wrapping_sub(2)) {
            // No step here is a full one, so this is `average`.
            *estimate = rules::toward(*estimate, reward, alpha);
            return spread;
        }
        cold_path();
        let [alpha, spread] = weights(self.alpha, pulls);
        *estimate = rules::average(*estimate, reward, alpha);
        spread
    }

    #[inline(always)]
    pub(super) fn epsilon_greedy<S: Simd>(&mut self, simd: S, round: Round, epsilon: &mut Rate) {
        let Round { payout, lanes, ticks } = round;
        let (arms, mut best) = (self.arms as u64, [0; LANES]);
        let reciprocal = (u64::MAX / arms).wrapping_add(1);
        let constant = epsilon.constant().map(threshold);
        for (t, _) in (0..STRIDE).zip(ticks) {
            let threshold = constant.unwrap_or_else(|| threshold(epsilon.visit(0)));
            epsilon.tick(false);
            self.best(
                simd,
                lanes,
                &mut best,
                #[inline(always)]
                |arm, lane| f64x8::from_slice(simd, &self.estimates[arm][lane..lane + 8]),
            );
            for (lane, &best) in best[..lanes.min(LANES)].iter().enumerate() {
                let word = self.strides[lane].words[t];
                // The word's remainder by the number of arms, without a division.
                let any = (((reciprocal.wrapping_mul(word.into()) >> 32) + 1) * arms) >> 32;
                let greedy = pick(best as u64, || word);
                let arm = select_unpredictable(u64::from(word) < threshold, any as usize, greedy);
                self.sample(payout, arm % ARMS, lane, t);
            }
        }
    }

    /// `word` gives a lane's next word, which only a tie takes.
    #[inline(always)]
    pub(super) fn ucb<S: Simd>(
        &mut self,
        simd: S,
        Round { payout, lanes, ticks }: Round,
        ucb: &Ucb,
        mut word: impl FnMut(usize) -> u32,
    ) {
        let mut best = [0; LANES];
        for (t, tick) in (0..STRIDE).zip(ticks) {
            if tick < self.arms as u64 {
                let untried = |arm: usize, lane: usize| {
                    f64x8::from_fn(simd, |i| f64::from(self.counts[arm][lane + i] == 0))
                };
                self.best(simd, lanes, &mut best, untried);
            } else {
                let bonus = f64x8::splat(simd, ucb.bonus(tick));
                self.best(
                    simd,
                    lanes,
                    &mut best,
                    #[inline(always)]
                    |arm, lane| {
                        let load =
                            |all: &Arms<f64>| f64x8::from_slice(simd, &all[arm][lane..lane + 8]);
                        rules::upper_bound(load(&self.estimates), bonus, load(&self.spreads))
                    },
                );
            }
            for (lane, &best) in best[..lanes.min(LANES)].iter().enumerate() {
                let arm = pick(best as u64, || word(lane)) % ARMS;
                self.spreads[arm][lane] = self.sample(payout, arm, lane, t);
            }
        }
    }

    #[inline(always)]
    pub(super) fn softmax(
        &mut self,
        Round { payout, lanes, ticks }: Round,
        temperature: &mut Rate,
    ) {
        for (t, _) in (0..STRIDE).zip(ticks) {
            let arms = self.draw(temperature.visit(0), t);
            temperature.tick(false);
            for (lane, &arm) in arms[..lanes.min(LANES)].iter().enumerate() {
                self.sample(payout, arm % ARMS, lane, t);
            }
        }
    }

    #[inline(always)]
    pub(super) fn gradient(&mut self, round: Round, pace: &mut Pace) {
        let mut rewards = [0.0; LANES];
        for (t, _) in (0..STRIDE).zip(round.ticks) {
            let arms = self.draw(1.0, t);
            for (lane, &arm) in arms[..round.lanes.min(LANES)].iter().enumerate() {
                rewards[lane] = self.pull(round.payout, arm % ARMS, lane, t);
            }
            let steps = pace.steps(&mut self.baselines, rewards, false);
            self.softmax.ascend(&mut self.estimates, arms, steps);
        }
    }
}

/// Arm number (word mod n), of the n whose bits are set. It asks for the word only if n > 1.
#[inline(always)]
fn pick(mut best: u64, word: impl FnOnce() -> u32) -> usize {
    if best & best.wrapping_sub(1) != 0 {
        cold_path();
        for _ in 0..word() % best.count_ones() {
            best &= best - 1;
        }
    }
    best.trailing_zeros() as usize
}
