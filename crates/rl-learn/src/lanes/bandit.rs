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

const LANES: usize = 16;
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
    let alpha = if alpha.is_fresh_average() { None } else { Some(alpha.constant()?) };
    let plain = bandit.drift() == 0.0 && plan.limit == u64::MAX && !plan.logs.pairs;
    if !(suits && plain && bandit.arms() <= ARMS) {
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

/// A number for each arm in each lane. The extra rows keep the grids apart in the cache.
type Grid<T> = [[T; LANES]; ARMS + 11];

/// All that the ticks read and write.
#[repr(C, align(64))]
struct Board {
    estimates: Grid<f64>,
    /// For UCB: √(1/N).
    spreads: Grid<f64>,
    means: Grid<f64>,
    regrets: Grid<f64>,
    counts: Grid<usize>,
    /// [`weights`] for each count of pulls.
    weights: [[f64; 2]; TABLED],
    strides: [Stride; LANES],
    alpha: Option<f64>,
    arms: usize,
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
        let grid = [[0.0; _]; _];
        Box::new(Self {
            estimates: grid,
            spreads: grid,
            means: grid,
            regrets: grid,
            counts: [[0; _]; _],
            weights: std::array::from_fn(|pulls| weights(alpha, pulls)),
            strides: [Stride { rewards: [0.0; _], regrets: [0.0; _], words: [0; _] }; _],
            alpha,
            arms,
        })
    }

    /// For each lane, a bit for each arm with the largest score. `score` takes an arm and a first lane.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, score: impl Fn(usize, usize) -> f64x8<S>) -> [i64; LANES] {
        let arms = 0..self.arms.min(ARMS);
        let mut tops = [f64x8::splat(simd, f64::NEG_INFINITY); LANES / 8];
        for arm in arms.clone() {
            for (part, top) in tops.iter_mut().enumerate() {
                *top = top.max(score(arm, 8 * part));
            }
        }
        let mut bits = [i64x8::splat(simd, 0); LANES / 8];
        for arm in arms.rev() {
            for (part, bits) in bits.iter_mut().enumerate() {
                // A true comparison is −1.
                *bits = *bits + *bits - score(arm, 8 * part).simd_eq(tops[part]).to_vector();
            }
        }
        let mut best = [0; LANES];
        for (bits, lanes) in bits.iter().zip(best.chunks_exact_mut(8)) {
            bits.store_slice(lanes);
        }
        best
    }

    /// Pulls an arm in a lane and learns from it, at tick `t` of the stride. Returns √(1/N).
    #[inline(always)]
    fn pull(&mut self, payout: Payout, arm: usize, lane: usize, t: usize) -> f64 {
        let (stride, pulls) = (&mut self.strides[lane], self.counts[arm][lane] + 1);
        let reward = payout.reward(self.means[arm][lane], stride.rewards[t]);
        let [alpha, spread] =
            if pulls < TABLED { self.weights[pulls] } else { weights(self.alpha, pulls) };
        self.estimates[arm][lane] = rules::average(self.estimates[arm][lane], reward, alpha);
        self.counts[arm][lane] = pulls;
        (stride.rewards[t], stride.regrets[t]) = (reward, self.regrets[arm][lane]);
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
        let arms = self.arms as u64;
        let reciprocal = (u64::MAX / arms).wrapping_add(1);
        for t in 0..ticks.min(STRIDE) {
            let best = self.best(
                simd,
                #[inline(always)]
                |arm, lane| f64x8::from_slice(simd, &self.estimates[arm][lane..lane + 8]),
            );
            let threshold = threshold(epsilon.visit(0));
            epsilon.tick(false);
            for (lane, &best) in best.iter().enumerate().take(lanes) {
                let word = self.strides[lane].words[t];
                // The word's remainder by the number of arms, without a division.
                let any =
                    (u128::from(reciprocal.wrapping_mul(word.into())) * u128::from(arms)) >> 64;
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
        for (t, tick) in (0..STRIDE).zip(ticks) {
            let best = if tick < self.arms as u64 {
                self.best(simd, |arm, lane| {
                    f64x8::from_fn(simd, |i| f64::from(self.counts[arm][lane + i] == 0))
                })
            } else {
                let bonus = f64x8::splat(simd, ucb.bonus(tick));
                self.best(
                    simd,
                    #[inline(always)]
                    |arm, lane| {
                        let load =
                            |grid: &Grid<f64>| f64x8::from_slice(simd, &grid[arm][lane..lane + 8]);
                        rules::upper_bound(load(&self.estimates), bonus, load(&self.spreads))
                    },
                )
            };
            for (lane, Lane { agent_rng, .. }) in (0..LANES).zip(&mut *lanes) {
                let arm = pick(best[lane] as u64, || agent_rng.word()) % ARMS;
                self.spreads[arm][lane] = self.pull(payout, arm, lane, t);
            }
        }
    }

    fn look(&self, lane: usize) -> Look {
        let column = |grid: &Grid<f64>| grid[..self.arms].iter().map(|arm| arm[lane]).collect();
        let (table, truth) = (Table::Pairs(column(&self.estimates)), Some(column(&self.means)));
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
            (board.estimates[arm][lane], board.counts[arm][lane]) = (first[arm], 0);
            board.means[arm][lane] = bandit.means()[arm];
            board.regrets[arm][lane] = bandit.regret(pair).unwrap_or(f64::NAN);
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
