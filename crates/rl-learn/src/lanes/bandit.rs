//! The ε-greedy and UCB bandits in lanes, for up to 64 arms.
//!
//! The estimates are stored by arm and then by lane, so that one vector instruction compares an arm
//! in several runs. Each tick first finds every lane's best arms, and then pulls one in each lane.

use super::rows::threshold;
use crate::runner::{Engine, Log, Look, Plan, Record, Recorder, Spares};
use crate::{Rate, Table, Ucb, ValueBandit, rules};
use fearless_simd::{Level, f64x8, i64x8, prelude::*};
use rl_core::{Bandit, Environment, Error, Generator, Payout, Stream};
use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

/// The lanes that are compared at once. While one group's updates reach memory, the other is busy.
const GROUP: usize = 16;
const LANES: usize = 2 * GROUP;
const ARMS: usize = 64;
const STRIDE: usize = Recorder::STRIDE;
/// How many pulls of an arm have their step size and spread in a table.
const TABLED: usize = 2048;

#[derive(Clone, Copy)]
pub(super) enum Method<'a> {
    EpsilonGreedy(&'a ValueBandit),
    Ucb(&'a Ucb),
}

pub(super) fn engine<'a>(
    plan: &Plan,
    method: Method<'a>,
    bandit: &'a Bandit,
) -> Option<Box<dyn Engine + 'a>> {
    let (alpha, suits) = match method {
        Method::EpsilonGreedy(agent) => (&agent.alpha, !agent.explorer.softmax),
        Method::Ucb(agent) => (&agent.alpha, agent.pulls == 0),
    };
    let alpha = if alpha.is_fresh_average() {
        None
    } else {
        Some(alpha.constant().filter(|&alpha| alpha < 1.0)?)
    };
    let plain = bandit.drift() == 0.0 && plan.limit == u64::MAX && !plan.logs.pairs;
    // The vectors cost as much for one run as for sixteen.
    let enough = plan.experiment.tuning.lanes.is_some()
        || plan.experiment.runs > 2 * rayon::current_num_threads();
    if !(suits && plain && enough && bandit.arms() <= ARMS) {
        return None;
    }
    let tuning = plan.experiment.tuning;
    let (width, level) = (tuning.width(LANES, 1)?.min(LANES), tuning.level());
    Some(Box::new(Bandits { method, alpha, bandit, width, level, boards: Spares::new() }))
}

struct Bandits<'a> {
    method: Method<'a>,
    /// `None` for sample averages.
    alpha: Option<f64>,
    bandit: &'a Bandit,
    width: usize,
    level: Level,
    boards: Spares<Box<Board>>,
}

/// One arm in every lane.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Arm {
    estimates: [f64; LANES],
    /// For UCB: √(1/N).
    spreads: [f64; LANES],
    means: [f64; LANES],
    regrets: [f64; LANES],
    counts: [usize; LANES],
}

/// All that the ticks read and write.
#[repr(C)]
struct Board {
    arms: [Arm; ARMS],
    /// [`weights`] from the second pull on.
    weights: [[f64; 2]; TABLED],
    strides: [Stride; LANES],
    alpha: Option<f64>,
    /// How many of the arms there are.
    count: usize,
}

/// One lane's random numbers and log for a stride.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Stride {
    /// The luck of each pull, and afterwards its reward.
    rewards: [f64; STRIDE],
    regrets: [f64; STRIDE],
    /// With a cache line to spare, which keeps the lanes apart in the cache.
    words: [u32; STRIDE + 16],
}

/// The step size and √(1/N) on an arm's N-th pull.
#[inline(always)]
fn weights(alpha: Option<f64>, pulls: usize) -> [f64; 2] {
    let share = 1.0 / pulls as i64 as f64;
    [alpha.unwrap_or(share), share.sqrt()]
}

impl Board {
    fn new(arms: usize, alpha: Option<f64>) -> Box<Self> {
        let zeros = [0.0; _];
        Box::new(Self {
            arms: [Arm {
                estimates: zeros,
                spreads: zeros,
                means: zeros,
                regrets: zeros,
                counts: [0; _],
            }; _],
            weights: std::array::from_fn(|i| weights(alpha, i + 2)),
            strides: [Stride { rewards: [0.0; _], regrets: [0.0; _], words: [0; _] }; _],
            alpha,
            count: arms,
        })
    }

    /// For each lane, a bit for each arm with the largest score. `score` takes an arm and a first lane.
    #[inline(always)]
    fn best<S: Simd>(
        &self,
        simd: S,
        lanes: usize,
        best: &mut [i64; LANES],
        score: impl Fn(&Arm, usize) -> f64x8<S>,
    ) {
        let arms = self.arms[..self.count].iter();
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

    /// Pulls an arm in a lane and learns from it, at tick `t` of the stride. Returns √(1/N).
    #[inline(always)]
    fn pull(&mut self, payout: Payout, arm: usize, lane: usize, t: usize) -> f64 {
        let (stride, arm) = (&mut self.strides[lane], &mut self.arms[arm]);
        let reward = payout.reward(arm.means[lane], stride.rewards[t]);
        (stride.rewards[t], stride.regrets[t]) = (reward, arm.regrets[lane]);
        arm.counts[lane] += 1;
        let (estimate, pulls) = (&mut arm.estimates[lane], arm.counts[lane]);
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
    fn epsilon_greedy<S: Simd>(
        &mut self,
        simd: S,
        payout: Payout,
        epsilon: &mut Rate,
        lanes: usize,
        ticks: usize,
    ) {
        let (arms, mut best) = (self.count as u64, [0; LANES]);
        let reciprocal = (u64::MAX / arms).wrapping_add(1);
        let constant = epsilon.constant().map(threshold);
        for t in 0..ticks.min(STRIDE) {
            let threshold = constant.unwrap_or_else(|| threshold(epsilon.visit(0)));
            epsilon.tick(false);
            self.best(
                simd,
                lanes,
                &mut best,
                #[inline(always)]
                |arm, lane| f64x8::from_slice(simd, &arm.estimates[lane..lane + 8]),
            );
            for (lane, &best) in best[..lanes.min(LANES)].iter().enumerate() {
                let word = self.strides[lane].words[t];
                // The word's remainder by the number of arms, without a division.
                let any = (((reciprocal.wrapping_mul(word.into()) >> 32) + 1) * arms) >> 32;
                let greedy = pick(best as u64, || word);
                let arm = select_unpredictable(u64::from(word) < threshold, any as usize, greedy);
                self.pull(payout, arm % ARMS, lane, t);
            }
        }
    }

    #[inline(always)]
    fn ucb<S: Simd>(
        &mut self,
        simd: S,
        payout: Payout,
        ucb: &Ucb,
        lanes: &mut [Lane],
        ticks: Range<u64>,
    ) {
        let mut best = [0; LANES];
        for (t, tick) in (0..STRIDE).zip(ticks) {
            if tick < self.count as u64 {
                let untried = |arm: &Arm, lane: usize| {
                    f64x8::from_fn(simd, |i| f64::from(arm.counts[lane + i] == 0))
                };
                self.best(simd, lanes.len(), &mut best, untried);
            } else {
                let bonus = f64x8::splat(simd, ucb.bonus(tick));
                self.best(
                    simd,
                    lanes.len(),
                    &mut best,
                    #[inline(always)]
                    |arm, lane| {
                        let load = |all: &[f64]| f64x8::from_slice(simd, &all[lane..lane + 8]);
                        rules::upper_bound(load(&arm.estimates), bonus, load(&arm.spreads))
                    },
                );
            }
            for lane in 0..lanes.len().min(LANES) {
                let arm = pick(best[lane] as u64, || lanes[lane].agent_rng.word()) % ARMS;
                self.arms[arm].spreads[lane] = self.pull(payout, arm, lane, t);
            }
        }
    }

    fn look(&self, lane: usize) -> Look {
        let arms = self.arms[..self.count].iter();
        let table = Table::Pairs(arms.clone().map(|arm| arm.estimates[lane]).collect());
        let truth = Some(arms.map(|arm| arm.means[lane]).collect());
        Look { table, statistics: Vec::new(), truth }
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

struct Lane<'a> {
    agent_rng: Generator,
    env_rng: Generator,
    recorder: Recorder<'a>,
}

impl Bandits<'_> {
    /// Begins a run in a lane.
    fn start<'a>(
        &self,
        plan: &'a Plan<'a>,
        bandit: &mut Bandit,
        board: &mut Board,
        lane: usize,
        run: usize,
    ) -> Lane<'a> {
        let stream = |stream| Generator::for_run(plan.experiment.seed, run, stream);
        let mut agent_rng = stream(Stream::Agent);
        bandit.start(&mut stream(Stream::Problem));
        let redrawn;
        let first = match self.method {
            Method::Ucb(_) => &[0.0; ARMS],
            Method::EpsilonGreedy(agent) => {
                redrawn = agent.q.redrawn(&mut agent_rng);
                redrawn.as_deref().unwrap_or(agent.q.as_slice())
            }
        };
        for (arm, pair) in plan.space.available(0).enumerate() {
            let Arm { estimates, means, regrets, counts, .. } = &mut board.arms[arm];
            (estimates[lane], counts[lane], means[lane]) = (first[arm], 0, bandit.means()[arm]);
            regrets[lane] = bandit.regret(pair).unwrap_or(f64::NAN);
        }
        Lane { agent_rng, env_rng: stream(Stream::Environment), recorder: Recorder::new(plan, run) }
    }
}

impl Engine for Bandits<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let (mut bandit, payout) = (self.bandit.clone(), self.bandit.payout());
        let mut board = self.boards.take().unwrap_or_else(|| Board::new(bandit.arms(), self.alpha));
        let start = |(lane, run)| self.start(plan, &mut bandit, &mut board, lane, run);
        let mut lanes: Vec<_> = runs.enumerate().map(start).collect();
        let (mut now, mut epsilon) = (0, None);
        while !lanes[0].recorder.finished() {
            let count = lanes[0].recorder.stride();
            for (lane, stride) in lanes.iter_mut().zip(&mut board.strides) {
                payout.fill_luck(&mut stride.rewards[..count], &mut lane.env_rng);
                if let Method::EpsilonGreedy(_) = self.method {
                    lane.agent_rng.words(&mut stride.words[..count]);
                }
            }
            let (ticks, board) = (now..now + count as u64, &mut *board);
            now = ticks.end;
            match self.method {
                Method::EpsilonGreedy(agent) => {
                    let epsilon = epsilon.get_or_insert_with(|| agent.explorer.rate.clone());
                    let (lanes, board) = (lanes.len(), &mut *board);
                    fearless_simd::dispatch!(self.level, simd => board.epsilon_greedy(simd, payout, epsilon, lanes, count));
                }
                Method::Ucb(ucb) => {
                    fearless_simd::dispatch!(self.level, simd => board.ucb(simd, payout, ucb, &mut lanes, ticks));
                }
            }
            for (lane, Lane { recorder, .. }) in lanes.iter_mut().enumerate() {
                let Stride { rewards, regrets, .. } = &board.strides[lane];
                recorder.steps(
                    count,
                    Log { rewards: &rewards[..count], pairs: &[], regrets: &regrets[..count] },
                );
                if recorder.due() {
                    recorder.mark(&|| board.look(lane));
                }
            }
        }
        let record = |(lane, Lane { recorder, .. }): (usize, &mut Lane)| {
            let look = board.look(lane);
            let values = look.table.as_slice().to_vec();
            recorder.finish(look, values)
        };
        let records = lanes.iter_mut().enumerate().map(record).collect();
        self.boards.give(board);
        Ok(records)
    }
}
