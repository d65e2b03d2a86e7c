//! The ε-greedy and UCB bandits, with a run in each lane of a vector.
//!
//! A bandit's step is mostly a search over the arms, which vector instructions do for eight runs at
//! once. This is the one place where a step is written a second time. Tests hold it to the agents'
//! results, bit for bit.

use crate::parts::greedy::{Among, Best};
use crate::runner::{AgentSnapshot, Protocol, Record, Recorder, StepLog};
use crate::{Initial, Table, Ucb};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rl_core::{Bandit, Environment, Error, Generator, Payout, Stream};
use std::ops::Range;

const LANES: usize = 8;
const STRIDE: usize = Recorder::STRIDE;

/// A number for each run of a group.
type Lanes = [f64; LANES];

/// A bandit agent that has counted no pulls yet.
pub(crate) struct BanditKernel {
    pub(crate) rule: Rule,
    /// `None` for sample averages.
    pub(crate) alpha: Option<f64>,
    /// Given for each arm, or else random.
    pub(crate) initial: Initial,
}

/// How arms are chosen.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// The words below this threshold explore.
    EpsilonGreedy(u32),
    /// With this confidence c.
    Ucb(f64),
}

impl BanditKernel {
    /// While one group waits for its search, the other's goes on.
    pub(super) const BATCH: usize = 2 * LANES;

    /// Whether the kernel can play these runs, and is the faster way. It searches all arms at every
    /// step, which an ε-greedy agent does not.
    pub(super) fn suits(&self, protocol: &Protocol, bandit: &Bandit) -> bool {
        let few_arms =
            bandit.arms() <= 24 || matches!(self.rule, Rule::Ucb(_)) && bandit.arms() <= 1000;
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
            let count = groups[0].runs[0].recorder.stride().min(STRIDE);
            groups.iter_mut().for_each(|group| group.draw(self.rule, payout, count));
            dispatch!(Level::new(), simd => match self.rule {
                Rule::EpsilonGreedy(threshold) => for t in 0..count {
                    for group in &mut groups {
                        let arm = group.epsilon_greedy(simd, threshold, t);
                        group.pull::<_, false>(simd, arm, self.alpha, payout, t);
                    }
                },
                Rule::Ucb(c) => for t in 0..count {
                    let bonus = Ucb::bonus(c, time + t as u64);
                    for group in &mut groups {
                        let arm = group.upper_bound(simd, bonus);
                        group.pull::<_, true>(simd, arm, self.alpha, payout, t);
                    }
                },
            });
            groups.iter_mut().for_each(|group| group.report(count));
            time += count as u64;
            if time.is_multiple_of(16 * STRIDE as u64) {
                protocol.report(0)?;
            }
        }
        Ok(groups.iter_mut().flat_map(Group::finish).collect())
    }
}

/// Up to eight runs. Lanes beyond them have one clear best arm, and nobody reads them.
#[repr(C, align(64))]
struct Group<'a> {
    /// The noise of each pull of a stride, and afterwards its reward.
    rewards: [Lanes; STRIDE],
    /// The agent's word for each pull, and afterwards the pull's regret.
    regrets: [Lanes; STRIDE],
    best_mean: Lanes,
    arms: Vec<Arm>,
    runs: Vec<Run<'a>>,
    /// Room for one run's scores.
    row: Vec<f64>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Arm {
    number: Lanes,
    mean: Lanes,
    estimate: Lanes,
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
            Arm { number, mean: zero, estimate: unused, pulls: zero, floor: unused, spread: zero }
        };
        let mut group = Box::new(Self {
            rewards: [zero; _],
            regrets: [zero; _],
            best_mean: [f64::NEG_INFINITY; _],
            arms: (0..bandit.arms()).map(arm).collect(),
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
        let noise = &mut [0.0; STRIDE][..count];
        for (lane, Run { agent_rng, env_rng, .. }) in self.runs.iter_mut().take(LANES).enumerate() {
            match payout {
                Payout::Gaussian(_) => env_rng.normals(noise),
                Payout::Bernoulli => noise.fill_with(|| env_rng.word().into()),
            }
            self.rewards.iter_mut().zip(&*noise).for_each(|(all, &one)| all[lane] = one);
            if let Rule::EpsilonGreedy(_) = rule {
                let words = self.regrets[..count].iter_mut();
                words.for_each(|word| word[lane] = agent_rng.word().into());
            }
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
        let words = load(simd, &self.regrets[t]);
        if tied {
            let words = self.regrets[t];
            let picks =
                self.break_ties(|arm, lane| arm.estimate[lane], |_, lane| words[lane] as u32);
            greedy = load(simd, &picks);
        }
        // The remainder of each word by the number of arms. The half keeps rounding from mattering.
        let arms = self.arms.len() as i32 as f64;
        let any = words - ((words + 0.5) * arms.recip()).floor() * arms;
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

    /// Pulls an arm in each run, and learns: Q(a) ← Q(a) + α·[r − Q(a)].
    #[inline(always)]
    fn pull<S: Simd, const UCB: bool>(
        &mut self,
        simd: S,
        chosen: f64x8<S>,
        alpha: Option<f64>,
        payout: Payout,
        t: usize,
    ) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mut mean, mut q, mut pulls) = (zero, zero, zero);
        for arm in &self.arms {
            let hit = chosen.simd_eq(load(simd, &arm.number));
            mean = hit.select(load(simd, &arm.mean), mean);
            q = hit.select(load(simd, &arm.estimate), q);
            pulls = hit.select(load(simd, &arm.pulls), pulls);
        }
        let noise = load(simd, &self.rewards[t]);
        let reward = match payout {
            Payout::Gaussian(deviation) => mean + noise * deviation,
            Payout::Bernoulli => noise.simd_lt(mean * Generator::WORDS).select(one, zero),
        };
        reward.store_slice(&mut self.rewards[t]);
        (load(simd, &self.best_mean) - mean).store_slice(&mut self.regrets[t]);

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
        let (mut rewards, mut regrets) = ([0.0; STRIDE], [0.0; STRIDE]);
        for (lane, Run { recorder, .. }) in self.runs.iter_mut().take(LANES).enumerate() {
            for t in 0..count.min(STRIDE) {
                (rewards[t], regrets[t]) = (self.rewards[t][lane], self.regrets[t][lane]);
            }
            let (rewards, regrets) = (&rewards[..count], &regrets[..count]);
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

fn snapshot(arms: &[Arm], lane: usize) -> AgentSnapshot {
    AgentSnapshot {
        table: Table::Pairs(arms.iter().map(|arm| arm.estimate[lane]).collect()),
        policy: None,
        weights: Vec::new(),
        statistics: Vec::new(),
        truth: Some(arms.iter().map(|arm| arm.mean[lane]).collect()),
    }
}
