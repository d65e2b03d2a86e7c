//! Eight runs of a bandit: what they know, their random numbers and their records.
//!
//! Generators and recorders deal with many steps of one run, and a vector holds one step of many runs.
//! A [`Tile`] turns one into the other.

use super::{BanditKernel, LANES, Lanes, Rule, STRIDE, load};
use crate::runner::{AgentSnapshot, Protocol, Record, Recorder, StepLog};
use crate::{Initial, Table, Thompson};
use fearless_simd::prelude::*;
use rl_core::{Bandit, Environment, Generator, Payout, Stream};
use std::array::from_fn;
use std::ops::Range;

const ZERO: Lanes = [0.0; LANES];
const LOWEST: Lanes = [f64::NEG_INFINITY; LANES];

/// Up to eight runs. Lanes beyond them have one clear best arm, and nobody reads them.
#[repr(C, align(64))]
pub(super) struct Group<'a> {
    /// For each run, the noise of each pull of a stride, and afterwards its reward. A cache line to spare
    /// keeps the runs apart in the cache.
    rewards: [[f64; STRIDE + 8]; LANES],
    regrets: [[f64; STRIDE + 8]; LANES],
    words: [[u32; STRIDE + 16]; LANES],
    pub(super) tile: Tile,
    pub(super) lead: Lead,
    /// The sum of the softmax's weights, and the gradient bandit's baseline.
    pub(super) total: Lanes,
    pub(super) baseline: Lanes,
    pub(super) best_mean: Lanes,
    pub(super) arms: Vec<Arm>,
    /// Thompson's normal numbers for the next steps, and how many have been used.
    pub(super) draws: Vec<Draw>,
    pub(super) used: usize,
    /// For each lane, whether or not it has a run.
    pub(super) agent_rngs: [Generator; LANES],
    env_rngs: [Generator; LANES],
    pub(super) recorders: Vec<Recorder<'a>>,
    /// Room for some numbers, one run after another.
    pub(super) scratch: Vec<f64>,
}

/// Eight steps of a stride, with a vector for each step.
#[derive(Default)]
pub(super) struct Tile {
    pub(super) rewards: [Lanes; LANES],
    pub(super) regrets: [Lanes; LANES],
    pub(super) words: [Lanes; LANES],
}

/// Each run's best arm, its score, and a ceiling on the scores of the others.
#[derive(Default)]
pub(super) struct Lead {
    pub(super) arm: Lanes,
    pub(super) top: Lanes,
    pub(super) rival: Lanes,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Arm {
    pub(super) number: Lanes,
    pub(super) mean: Lanes,
    /// Q, or the gradient bandit's preference.
    pub(super) estimate: Lanes,
    /// In the softmax.
    pub(super) weight: Lanes,
    pub(super) pulls: Lanes,
    /// UCB's bound and Thompson's draw are `floor` plus a multiple of `spread`. These are Q and σ/√N, or
    /// +∞ and 0 for an arm that must be tried.
    pub(super) floor: Lanes,
    pub(super) spread: Lanes,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Draw(pub(super) Lanes);

impl<'a> Group<'a> {
    pub(super) fn new() -> Box<Self> {
        Box::new(Self {
            rewards: [[0.0; _]; _],
            regrets: [[0.0; _]; _],
            words: [[0; _]; _],
            tile: Tile::default(),
            lead: Lead::default(),
            total: ZERO,
            baseline: ZERO,
            best_mean: ZERO,
            arms: Vec::new(),
            draws: Vec::new(),
            used: 0,
            agent_rngs: from_fn(|_| Generator::new(0)),
            env_rngs: from_fn(|_| Generator::new(0)),
            recorders: Vec::new(),
            scratch: Vec::new(),
        })
    }

    /// Begins these runs, in place of any before.
    pub(super) fn start(
        &mut self,
        kernel: &BanditKernel,
        protocol: &'a Protocol,
        bandit: &mut Bandit,
        runs: Range<usize>,
    ) {
        let (floor, spread, pulls) = match kernel.rule {
            Rule::Thompson { prior, .. } => (prior.mean, prior.deviation, prior.weight),
            _ => (f64::INFINITY, 0.0, 0.0),
        };
        let unused = |arm| {
            let (number, score) = ([arm as f64; LANES], [if arm == 0 { 0.0 } else { -1e9 }; LANES]);
            Arm { number, estimate: score, floor: score, ..Arm::default() }
        };
        self.arms.clear();
        self.arms.extend((0..bandit.arms()).map(unused));
        self.recorders.clear();
        (self.lead, self.baseline, self.best_mean) = (Lead::default(), ZERO, LOWEST);
        self.used = self.draws.len();

        let given = if let Initial::Given(given) = &kernel.initial { &given[..] } else { &[] };
        for (lane, run) in runs.enumerate() {
            let (agent_rng, env_rng) = (&mut self.agent_rngs[lane], &mut self.env_rngs[lane]);
            env_rng.move_to(protocol.experiment.seed, run, Stream::Problem);
            bandit.start(env_rng);
            env_rng.move_to(protocol.experiment.seed, run, Stream::Environment);
            agent_rng.move_to(protocol.experiment.seed, run, Stream::Agent);
            let drawn = kernel.initial.draw(self.arms.len(), agent_rng);
            let firsts = bandit.means().iter().zip(drawn.as_deref().unwrap_or(given));
            for (arm, (&mean, &estimate)) in self.arms.iter_mut().zip(firsts) {
                (arm.mean[lane], arm.estimate[lane]) = (mean, estimate);
                (arm.floor[lane], arm.spread[lane], arm.pulls[lane]) = (floor, spread, pulls);
                self.best_mean[lane] = self.best_mean[lane].max(mean);
            }
            self.recorders.push(Recorder::new(protocol, run));
        }
    }

    /// How many steps to take next; `None` if the runs are over.
    pub(super) fn stride(&self) -> Option<usize> {
        let recorder = &self.recorders[0];
        (!recorder.finished()).then(|| recorder.stride().min(STRIDE as u64) as usize)
    }

    /// Draws the random numbers of the next pulls.
    pub(super) fn draw(&mut self, rule: Rule, payout: Payout, count: usize) {
        for lane in 0..self.recorders.len() {
            let (env_rng, noise) = (&mut self.env_rngs[lane], &mut self.rewards[lane][..count]);
            match payout {
                Payout::Gaussian(_) => env_rng.normals(noise),
                Payout::Bernoulli => noise.fill_with(|| env_rng.word().into()),
            }
            if !matches!(rule, Rule::Ucb(_) | Rule::Thompson { .. }) {
                self.agent_rngs[lane].words(&mut self.words[lane][..count]);
            }
        }
    }

    /// Draws Thompson's next normal numbers, as many at once as the agent does.
    #[inline(always)]
    pub(super) fn draw_ahead<S: Simd>(&mut self, simd: S) {
        let count = Thompson::draws_at_once(self.arms.len());
        let padded = count.next_multiple_of(LANES);
        self.scratch.resize(LANES * padded, 0.0);
        for (normals, rng) in self.scratch.chunks_mut(padded).zip(&mut self.agent_rngs) {
            rng.normals(&mut normals[..count]);
        }
        self.draws.resize(padded, Draw::default());
        let eights = self.scratch.as_chunks::<LANES>().0;
        for (tile, draws) in self.draws.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let rows = from_fn(|lane| eights[lane * (padded / LANES) + tile]);
            *draws = transpose(simd, &rows).map(Draw);
        }
        self.draws.truncate(count);
        self.used = 0;
    }

    /// Fills the tile with the random numbers of the steps from `first` on.
    #[inline(always)]
    pub(super) fn fill_tile<S: Simd>(&mut self, simd: S, first: usize) {
        let (mut noise, mut words) = ([ZERO; LANES], [ZERO; LANES]);
        for lane in 0..LANES {
            noise[lane].copy_from_slice(&self.rewards[lane][first % STRIDE..][..LANES]);
            words[lane] = from_fn(|t| self.words[lane][first % STRIDE + t].into());
        }
        (self.tile.rewards, self.tile.words) = (transpose(simd, &noise), transpose(simd, &words));
    }

    /// Gives each run its outcomes from the tile.
    #[inline(always)]
    pub(super) fn empty_tile<S: Simd>(&mut self, simd: S, first: usize) {
        let rewards = transpose(simd, &self.tile.rewards);
        let regrets = transpose(simd, &self.tile.regrets);
        for lane in 0..LANES {
            self.rewards[lane][first % STRIDE..][..LANES].copy_from_slice(&rewards[lane]);
            self.regrets[lane][first % STRIDE..][..LANES].copy_from_slice(&regrets[lane]);
        }
    }

    /// Tells the recorders of the pulls of a stride.
    pub(super) fn report(&mut self, count: usize) {
        for (lane, recorder) in self.recorders.iter_mut().enumerate() {
            let (rewards, regrets) = (&self.rewards[lane][..count], &self.regrets[lane][..count]);
            recorder.steps(count, StepLog { rewards, pairs: &[], regrets });
            if recorder.due() {
                recorder.mark(&|| snapshot(&self.arms, lane));
            }
        }
    }

    pub(super) fn finish(&mut self) -> impl Iterator<Item = Record> {
        self.recorders.iter_mut().enumerate().map(|(lane, recorder)| {
            let snapshot = snapshot(&self.arms, lane);
            let values = snapshot.table.as_slice().to_vec();
            recorder.finish(snapshot, values)
        })
    }
}

/// Three perfect shuffles of the rows turn them into columns.
#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &[Lanes; LANES]) -> [Lanes; LANES] {
    let mut rows = *rows;
    for _ in 0..3 {
        let old = rows;
        for i in 0..LANES / 2 {
            let (low, high) = load(simd, &old[i]).interleave(load(simd, &old[i + LANES / 2]));
            (rows[2 * i], rows[2 * i + 1]) = (low.to_array(), high.to_array());
        }
    }
    rows
}

fn snapshot(arms: &[Arm], lane: usize) -> AgentSnapshot {
    AgentSnapshot {
        table: Table::Pairs(arms.iter().map(|arm| arm.estimate[lane]).collect()),
        policy: None,
        weights: Vec::new(),
        statistics: Vec::new(),
        truth: Some(arms.iter().map(|arm| arm.mean[lane]).collect()),
    }
}
