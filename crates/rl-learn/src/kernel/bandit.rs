//! The ε-greedy, softmax, UCB and gradient bandits, with a run in each lane of a vector.
//!
//! A bandit's step is mostly a search over the arms, which vector instructions do for eight runs at
//! once. This is the one place where a step is written a second time. Tests hold it to the agents'
//! results, bit for bit.

use crate::parts::greedy::{Among, Best};
use crate::parts::softmax::weights;
use crate::runner::{AgentSnapshot, Protocol, Record, Recorder, StepLog};
use crate::{Initial, Table, Ucb};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rl_core::{Bandit, Environment, Error, Generator, Payout, Stream};
use std::array::from_fn;
use std::ops::Range;

const LANES: usize = 8;
const STRIDE: usize = Recorder::STRIDE;

/// A number for each run of a group.
type Lanes = [f64; LANES];

/// A reward, with its arm's estimate and number of earlier pulls.
type Pull<S> = (f64x8<S>, f64x8<S>, f64x8<S>);

/// A bandit agent that has counted no pulls yet.
pub(crate) struct BanditKernel {
    pub(crate) rule: Rule,
    /// `None` for sample averages.
    pub(crate) alpha: Option<f64>,
    /// Given for each arm, or else random.
    pub(crate) initial: Initial,
}

/// How arms are chosen, and for the gradient bandit how it learns.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// The words below this threshold explore.
    EpsilonGreedy(u32),
    /// With this confidence c.
    Ucb(f64),
    /// At this temperature.
    Softmax(f64),
    /// With a baseline or without.
    Gradient(bool),
}

impl BanditKernel {
    /// While one group waits for its search, the other's goes on.
    pub(super) const BATCH: usize = 2 * LANES;

    /// Whether the kernel can play these runs, and is the faster way. It searches all arms at every
    /// step, which an ε-greedy agent does not.
    pub(super) fn suits(&self, protocol: &Protocol, bandit: &Bandit) -> bool {
        let most_arms = if let Rule::EpsilonGreedy(_) = self.rule { 24 } else { 1000 };
        let few_arms = bandit.arms() <= most_arms;
        let many_runs = protocol.experiment.runs >= LANES / 2 * rayon::current_num_threads();
        few_arms
            && many_runs
            && bandit.drift() == 0.0
            && protocol.is_unbroken()
            && !protocol.logs.pairs
    }

    pub(super) fn play(
        &self,
        protocol: &Protocol,
        bandit: &Bandit,
        runs: Range<usize>,
    ) -> Result<Vec<Record>, Error> {
        let firsts = runs.clone().step_by(LANES);
        let group = |first| Group::new(self, protocol, bandit, first..runs.end.min(first + LANES));
        let mut groups: Vec<_> = firsts.map(group).collect();
        let (payout, mut time) = (bandit.payout(), 0);
        while !groups[0].runs[0].recorder.finished() {
            let count = groups[0].runs[0].recorder.stride().min(STRIDE as u64) as usize;
            groups.iter_mut().for_each(|group| group.draw(self.rule, payout, count));
            dispatch!(Level::new(), simd => self.steps(simd, &mut groups, payout, time, count));
            groups.iter_mut().for_each(|group| group.report(count));
            time += count as u64;
            if time % (16 * STRIDE as u64) < count as u64 {
                protocol.report(0)?;
            }
        }
        Ok(groups.iter_mut().flat_map(Group::finish).collect())
    }

    /// Takes `count` steps in every run, after `time` others.
    #[inline(always)]
    fn steps<S: Simd>(&self, simd: S, groups: &mut Groups, payout: Payout, time: u64, count: usize) {
        let alpha = self.alpha;
        // A loop for each rule, so that no step asks which it is.
        macro_rules! each_step {
            (|$group:ident, $t:ident| $step:expr) => {
                for first in (0..count).step_by(LANES) {
                    for group in &mut *groups {
                        group.turn_to_lanes(simd, first);
                    }
                    for $t in first..count.min(first + LANES) {
                        for $group in &mut *groups {
                            $step;
                        }
                    }
                    for group in &mut *groups {
                        group.turn_to_runs(simd, first);
                    }
                }
            };
        }
        match self.rule {
            Rule::EpsilonGreedy(threshold) => each_step!(|group, t| {
                let arm = group.epsilon_greedy(simd, threshold, t);
                let pull = group.pull(simd, arm, payout, t);
                group.average::<_, false>(simd, arm, pull, alpha)
            }),
            Rule::Ucb(c) => {
                let mut bonuses = [0.0; STRIDE];
                (time..).zip(&mut bonuses[..count]).for_each(|(t, bonus)| *bonus = Ucb::bonus(c, t));
                each_step!(|group, t| {
                    let arm = group.upper_bound(simd, bonuses[t]);
                    let pull = group.pull(simd, arm, payout, t);
                    group.average::<_, true>(simd, arm, pull, alpha)
                })
            }
            Rule::Softmax(temperature) => each_step!(|group, t| {
                let arm = group.softmax(simd, temperature, t);
                let pull = group.pull(simd, arm, payout, t);
                group.average::<_, false>(simd, arm, pull, alpha)
            }),
            Rule::Gradient(has_baseline) => each_step!(|group, t| {
                let arm = group.softmax(simd, 1.0, t);
                let (reward, ..) = group.pull(simd, arm, payout, t);
                let count = has_baseline.then_some((time + t as u64 + 1) as f64);
                group.ascend(simd, arm, reward, alpha.unwrap_or(1.0), count)
            }),
        }
    }
}

type Groups<'a> = [Box<Group<'a>>];

/// Up to eight runs. Lanes beyond them have one clear best arm, and nobody reads them.
#[repr(C, align(64))]
struct Group<'a> {
    /// For each run, the noise of each pull of a stride, and afterwards its reward. A cache line to spare
    /// keeps the runs apart in the cache.
    rewards: [[f64; STRIDE + 8]; LANES],
    regrets: [[f64; STRIDE + 8]; LANES],
    words: [[u32; STRIDE + 16]; LANES],
    tile: Tile,
    /// The sum of the softmax's weights, and the gradient bandit's baseline.
    total: Lanes,
    baseline: Lanes,
    best_mean: Lanes,
    arms: Vec<Arm>,
    /// The number of arms, and its reciprocal.
    count: (f64, f64),
    runs: Vec<Run<'a>>,
    /// Room for one run's scores.
    row: Vec<f64>,
}

/// Eight steps of a stride, with a vector for each step.
#[derive(Default)]
struct Tile {
    rewards: [Lanes; LANES],
    regrets: [Lanes; LANES],
    words: [Lanes; LANES],
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Arm {
    number: Lanes,
    mean: Lanes,
    /// Q, or the gradient bandit's preference.
    estimate: Lanes,
    /// In the softmax.
    weight: Lanes,
    pulls: Lanes,
    /// UCB's bound is `floor + bonus·spread`: Q and √(1/N), or +∞ and 0 until the arm is tried.
    floor: Lanes,
    spread: Lanes,
}

struct Run<'a> {
    agent_rng: Generator,
    env_rng: Generator,
    recorder: Recorder<'a>,
}

impl<'a> Group<'a> {
    fn new(
        kernel: &BanditKernel,
        protocol: &'a Protocol,
        bandit: &Bandit,
        runs: Range<usize>,
    ) -> Box<Self> {
        let zero = [0.0; LANES];
        let arm = |arm| {
            let (number, unused) =
                ([arm as f64; LANES], [if arm == 0 { 0.0 } else { -1e9 }; LANES]);
            Arm {
                number,
                mean: zero,
                estimate: unused,
                weight: zero,
                pulls: zero,
                floor: unused,
                spread: zero,
            }
        };
        let mut group = Box::new(Self {
            rewards: [[0.0; _]; _],
            regrets: [[0.0; _]; _],
            words: [[0; _]; _],
            tile: Tile::default(),
            total: zero,
            baseline: zero,
            best_mean: [f64::NEG_INFINITY; _],
            arms: (0..bandit.arms()).map(arm).collect(),
            count: (bandit.arms() as f64, (bandit.arms() as f64).recip()),
            runs: Vec::with_capacity(runs.len()),
            row: Vec::new(),
        });
        let (mut bandit, arms) = (bandit.clone(), bandit.arms());
        let given = if let Initial::Given(given) = &kernel.initial { &given[..] } else { &[] };
        for (lane, run) in runs.enumerate() {
            let stream = |stream| Generator::for_run(protocol.experiment.seed, run, stream);
            let (mut agent_rng, env_rng) = (stream(Stream::Agent), stream(Stream::Environment));
            bandit.start(&mut stream(Stream::Problem));
            let drawn = kernel.initial.draw(arms, &mut agent_rng);
            let firsts = bandit.means().iter().zip(drawn.as_deref().unwrap_or(given));
            for (arm, (&mean, &estimate)) in group.arms.iter_mut().zip(firsts) {
                (arm.mean[lane], arm.estimate[lane]) = (mean, estimate);
                arm.floor[lane] = f64::INFINITY;
                group.best_mean[lane] = group.best_mean[lane].max(mean);
            }
            group.runs.push(Run { agent_rng, env_rng, recorder: Recorder::new(protocol, run) });
        }
        group
    }

    /// Draws the random numbers of the next pulls.
    fn draw(&mut self, rule: Rule, payout: Payout, count: usize) {
        let buffers = self.rewards.iter_mut().zip(&mut self.words);
        for (Run { agent_rng, env_rng, .. }, (noise, words)) in self.runs.iter_mut().zip(buffers) {
            match payout {
                Payout::Gaussian(_) => env_rng.normals(&mut noise[..count]),
                Payout::Bernoulli => noise[..count].fill_with(|| env_rng.word().into()),
            }
            if !matches!(rule, Rule::Ucb(_)) {
                agent_rng.words(&mut words[..count]);
            }
        }
    }

    /// Fills the tile with the random numbers of the steps from `first` on.
    #[inline(always)]
    fn turn_to_lanes<S: Simd>(&mut self, simd: S, first: usize) {
        let (mut noise, mut words) = ([[0.0; LANES]; LANES], [[0.0; LANES]; LANES]);
        for lane in 0..LANES {
            noise[lane].copy_from_slice(&self.rewards[lane][first % STRIDE..][..LANES]);
            words[lane] = from_fn(|t| self.words[lane][first % STRIDE + t].into());
        }
        (self.tile.rewards, self.tile.words) = (transpose(simd, &noise), transpose(simd, &words));
    }

    /// Gives each run its outcomes from the tile.
    #[inline(always)]
    fn turn_to_runs<S: Simd>(&mut self, simd: S, first: usize) {
        let rewards = transpose(simd, &self.tile.rewards);
        let regrets = transpose(simd, &self.tile.regrets);
        for lane in 0..LANES {
            self.rewards[lane][first % STRIDE..][..LANES].copy_from_slice(&rewards[lane]);
            self.regrets[lane][first % STRIDE..][..LANES].copy_from_slice(&regrets[lane]);
        }
    }

    /// Each run's arm with the highest score, and whether any run has a tie.
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, score: impl Fn(&Arm) -> f64x8<S>) -> (f64x8<S>, bool) {
        let (mut leader, lowest) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::NEG_INFINITY));
        let (mut top, mut rival) = (lowest, lowest);
        for arm in &self.arms {
            let score = score(arm);
            leader = score.simd_gt(top).select(load(simd, &arm.number), leader);
            (top, rival) = (top.max(score), rival.max(top.min(score)));
        }
        (leader, rival.simd_ge(top).any_true())
    }

    #[inline(always)]
    fn epsilon_greedy<S: Simd>(&mut self, simd: S, threshold: u32, t: usize) -> f64x8<S> {
        let (mut greedy, tied) = self.search(
            simd,
            #[inline(always)]
            |arm| load(simd, &arm.estimate),
        );
        let words = load(simd, &self.tile.words[t % LANES]);
        if tied {
            let words = words.to_array();
            let picks =
                self.break_ties(|arm, lane| arm.estimate[lane], |_, lane| words[lane] as u32);
            greedy = load(simd, &picks);
        }
        // The remainder of each word by the number of arms. The half keeps rounding from mattering.
        let any = words - ((words + 0.5) * self.count.1).floor() * self.count.0;
        words.simd_lt(f64::from(threshold)).select(any, greedy)
    }

    #[inline(always)]
    fn upper_bound<S: Simd>(&mut self, simd: S, bonus: f64) -> f64x8<S> {
        let (leader, tied) = self.search(
            simd,
            #[inline(always)]
            |arm| load(simd, &arm.floor) + load(simd, &arm.spread) * bonus,
        );
        if !tied {
            return leader;
        }
        let bound = |arm: &Arm, lane: usize| arm.floor[lane] + arm.spread[lane] * bonus;
        load(simd, &self.break_ties(bound, |run, _| run.agent_rng.word()))
    }

    /// Draws from the softmax of the estimates, adding in the order that the agents do.
    #[inline(always)]
    fn softmax<S: Simd>(&mut self, simd: S, temperature: f64, t: usize) -> f64x8<S> {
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

    /// Each run's best arm, found one run at a time. Only a run with a tie is asked for a word.
    #[cold]
    #[inline(never)]
    fn break_ties(
        &mut self,
        score: impl Fn(&Arm, usize) -> f64,
        mut word: impl FnMut(&mut Run, usize) -> u32,
    ) -> Lanes {
        let (mut picks, row) = ([0.0; LANES], &mut self.row);
        for (lane, run) in self.runs.iter_mut().take(LANES).enumerate() {
            row.clear();
            row.extend(self.arms.iter().map(|arm| score(arm, lane)));
            let best = Best::of(row);
            let word = if best.is_tied() { word(run, lane) } else { 0 };
            picks[lane] = best.pick(row, Among::Greedy, word) as i32 as f64;
        }
        picks
    }

    /// Pulls an arm in each run.
    #[inline(always)]
    fn pull<S: Simd>(&mut self, simd: S, chosen: f64x8<S>, payout: Payout, t: usize) -> Pull<S> {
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
        (reward, q, pulls)
    }

    /// H(a) ← H(a) + α·(r − b)·(1[a pulled] − π(a)), where b is the mean of `count` rewards, or else 0.
    #[inline(always)]
    fn ascend<S: Simd>(
        &mut self,
        simd: S,
        chosen: f64x8<S>,
        reward: f64x8<S>,
        alpha: f64,
        count: Option<f64>,
    ) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut baseline = load(simd, &self.baseline);
        if let Some(count) = count {
            baseline += (reward - baseline) / count;
            baseline.store_slice(&mut self.baseline);
        }
        let (change, scale) = ((reward - baseline) * alpha, one / load(simd, &self.total));
        for arm in &mut self.arms {
            let pulled = chosen.simd_eq(load(simd, &arm.number)).select(one, zero);
            let gradient = pulled - load(simd, &arm.weight) * scale;
            (load(simd, &arm.estimate) + change * gradient).store_slice(&mut arm.estimate);
        }
    }

    /// Q(a) ← Q(a) + α·[r − Q(a)].
    #[inline(always)]
    fn average<S: Simd, const UCB: bool>(
        &mut self,
        simd: S,
        chosen: f64x8<S>,
        (reward, q, pulls): Pull<S>,
        alpha: Option<f64>,
    ) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (pulls, share) = (pulls + one, one / (pulls + one));
        let alpha = if let Some(alpha) = alpha { f64x8::splat(simd, alpha) } else { share };
        let q = alpha.simd_eq(one).select(reward, q + alpha * (reward - q));
        let spread = if UCB { share.sqrt() } else { zero };
        for arm in &mut self.arms {
            let hit = chosen.simd_eq(load(simd, &arm.number));
            hit.select(q, load(simd, &arm.estimate)).store_slice(&mut arm.estimate);
            hit.select(pulls, load(simd, &arm.pulls)).store_slice(&mut arm.pulls);
            if UCB {
                hit.select(q, load(simd, &arm.floor)).store_slice(&mut arm.floor);
                hit.select(spread, load(simd, &arm.spread)).store_slice(&mut arm.spread);
            }
        }
    }

    /// Tells the recorders of the pulls of a stride.
    fn report(&mut self, count: usize) {
        for (lane, Run { recorder, .. }) in self.runs.iter_mut().enumerate() {
            let (rewards, regrets) = (&self.rewards[lane][..count], &self.regrets[lane][..count]);
            recorder.steps(count, StepLog { rewards, pairs: &[], regrets });
            if recorder.due() {
                recorder.mark(&|| snapshot(&self.arms, lane));
            }
        }
    }

    fn finish(self: &mut Box<Self>) -> impl Iterator<Item = Record> {
        let Self { runs, arms, .. } = &mut **self;
        runs.iter_mut().enumerate().map(|(lane, run)| {
            let snapshot = snapshot(arms, lane);
            let values = snapshot.table.as_slice().to_vec();
            run.recorder.finish(snapshot, values)
        })
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array_ref(simd, lanes)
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
