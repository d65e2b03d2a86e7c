//! The ε-greedy and UCB bandits in lanes.
//!
//! The estimates are stored by arm and then by lane, so that one vector instruction compares an arm
//! in several runs. Each tick first finds every lane's best arms, and then pulls one in each lane.

use super::rows::threshold;
use crate::parts::greedy::Best;
use crate::runner::{Engine, Log, Look, Plan, Record, Recorder};
use crate::{Rate, Table, Ucb, ValueBandit, rules};
use fearless_simd::{Level, f64x8, i64x8, prelude::*};
use rl_core::{Bandit, Environment, Error, Generator, Payout, Stream};
use std::hint::select_unpredictable;
use std::ops::Range;

const LANES: usize = 16;
const STRIDE: usize = Recorder::STRIDE;

pub(super) fn epsilon_greedy<'a>(
    plan: &Plan,
    agent: &'a ValueBandit,
    bandit: &'a Bandit,
) -> Option<Box<dyn Engine + 'a>> {
    let suits = !agent.explorer.softmax;
    suits.then(|| Bandits::boxed(plan, Method::EpsilonGreedy(agent), &agent.alpha, bandit))?
}

pub(super) fn ucb<'a>(
    plan: &Plan,
    agent: &'a Ucb,
    bandit: &'a Bandit,
) -> Option<Box<dyn Engine + 'a>> {
    (agent.pulls == 0).then(|| Bandits::boxed(plan, Method::Ucb(agent), &agent.alpha, bandit))?
}

#[derive(Clone, Copy)]
enum Method<'a> {
    EpsilonGreedy(&'a ValueBandit),
    Ucb(&'a Ucb),
}

struct Bandits<'a> {
    method: Method<'a>,
    /// `None` for sample averages.
    alpha: Option<f64>,
    bandit: &'a Bandit,
    /// 1/n and √(1/n) for small n.
    reciprocals: Vec<[f64; 2]>,
    width: usize,
    level: Level,
}

/// One arm in every lane.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Arm {
    estimates: [f64; LANES],
    /// For UCB: √(1/N).
    spreads: [f64; LANES],
    /// For UCB: the bound at this tick.
    bounds: [f64; LANES],
    means: [f64; LANES],
    regrets: [f64; LANES],
    counts: [u64; LANES],
}

/// One run's random numbers and log for a stride.
struct Lane<'a> {
    words: [u32; STRIDE],
    /// The luck of each pull, and afterwards its reward.
    rewards: [f64; STRIDE],
    regrets: [f64; STRIDE],
    arms: [u32; STRIDE],
    agent_rng: Generator,
    env_rng: Generator,
    recorder: Recorder<'a>,
}

impl<'a> Bandits<'a> {
    fn boxed(
        plan: &Plan,
        method: Method<'a>,
        alpha: &Rate,
        bandit: &'a Bandit,
    ) -> Option<Box<dyn Engine + 'a>> {
        let (tuning, length) = (plan.experiment.tuning, plan.experiment.budget.length());
        let alpha = if alpha.is_fresh_average() { None } else { Some(alpha.constant()?) };
        let simple =
            bandit.drift() == 0.0 && plan.limit == u64::MAX && bandit.arms() <= Best::SLOTS;
        let reciprocal = |n| 1.0 / n as f64;
        let reciprocals = (0..=length.min(4096)).map(reciprocal).map(|x| [x, x.sqrt()]).collect();
        let (width, level) = (tuning.width(LANES, 1)?.min(LANES), tuning.level());
        let engine = Self { method, alpha, bandit, reciprocals, width, level };
        simple.then(|| Box::new(engine) as Box<dyn Engine>)
    }

    /// Takes the ticks `ticks` in every lane.
    #[inline(always)]
    fn stride<S: Simd>(
        &self,
        simd: S,
        arms: &mut [Arm],
        lanes: &mut [Lane],
        epsilon: &mut Option<Rate>,
        ticks: Range<u64>,
    ) {
        let payout = self.bandit.payout();
        let (count, used) = (arms.len() as u64, lanes.len());
        let reciprocal = (u64::MAX / count).wrapping_add(1);
        for (t, tick) in (0..STRIDE).zip(ticks) {
            let mut ties = [0; LANES];
            match (self.method, &mut *epsilon) {
                (Method::Ucb(ucb), _) => {
                    if tick < count {
                        for (slot, arm) in arms.iter().enumerate() {
                            for (ties, &pulls) in ties.iter_mut().zip(&arm.counts) {
                                *ties |= i64::from(pulls == 0) << slot;
                            }
                        }
                    } else {
                        let bonus = f64x8::splat(simd, ucb.bonus(tick));
                        find_best(
                            simd,
                            arms,
                            used,
                            &mut ties,
                            #[inline(always)]
                            |arm, part| {
                                let load = |values: &[f64]| {
                                    f64x8::from_slice(simd, &values[part..part + 8])
                                };
                                rules::upper_bound(load(&arm.estimates), bonus, load(&arm.spreads))
                            },
                        );
                    }
                    for (i, lane) in (0..LANES).zip(&mut *lanes) {
                        let ties = ties[i] as u64;
                        let slot = match ties & (ties - 1) {
                            0 => ties.trailing_zeros() as usize,
                            _ => Best::pick_tied(ties, lane.agent_rng.word()),
                        };
                        arms[slot].spreads[i] =
                            self.pull(&mut arms[slot], i, lane, t, slot, payout);
                    }
                }
                (_, Some(epsilon)) => {
                    find_best(
                        simd,
                        arms,
                        used,
                        &mut ties,
                        #[inline(always)]
                        |arm, part| f64x8::from_slice(simd, &arm.estimates[part..part + 8]),
                    );
                    let threshold = threshold(epsilon.visit(0));
                    epsilon.tick(false);
                    for (i, lane) in (0..LANES).zip(&mut *lanes) {
                        let word = lane.words[t];
                        // word mod count, without a division
                        let fraction = reciprocal.wrapping_mul(word.into());
                        let any = ((u128::from(fraction) * u128::from(count)) >> 64) as usize;
                        let greedy = Best::pick_tied(ties[i] as u64, word);
                        let slot = select_unpredictable(u64::from(word) < threshold, any, greedy);
                        self.pull(&mut arms[slot], i, lane, t, slot, payout);
                    }
                }
                _ => {}
            }
        }
    }

    /// Pulls an arm in lane `i` and learns from it. Returns √(1/N).
    #[inline(always)]
    fn pull(
        &self,
        arm: &mut Arm,
        i: usize,
        lane: &mut Lane,
        t: usize,
        slot: usize,
        payout: Payout,
    ) -> f64 {
        let reward = payout.reward(arm.means[i], lane.rewards[t]);
        arm.counts[i] += 1;
        let [share, spread] =
            self.reciprocals.get(arm.counts[i] as usize).copied().unwrap_or_else(|| {
                let share = 1.0 / arm.counts[i] as i64 as f64;
                [share, share.sqrt()]
            });
        arm.estimates[i] = rules::average(arm.estimates[i], reward, self.alpha.unwrap_or(share));
        (lane.rewards[t], lane.regrets[t], lane.arms[t]) = (reward, arm.regrets[i], slot as u32);
        spread
    }
}

/// Sets a bit in `ties` for each arm with the largest score in its lane.
#[inline(always)]
fn find_best<S: Simd>(
    simd: S,
    arms: &mut [Arm],
    lanes: usize,
    ties: &mut [i64; LANES],
    score: impl Fn(&Arm, usize) -> f64x8<S>,
) {
    let _ = lanes;
    let mut tops = [f64x8::splat(simd, f64::NEG_INFINITY); LANES / 8];
    for arm in &*arms {
        for (part, top) in tops.iter_mut().enumerate() {
            *top = top.max(score(arm, 8 * part));
        }
    }
    let mut bits = [i64x8::splat(simd, 0); LANES / 8];
    for arm in arms.iter().rev() {
        for (part, bits) in bits.iter_mut().enumerate() {
            // A true comparison is −1.
            *bits = *bits + *bits - score(arm, 8 * part).simd_eq(tops[part]).to_vector();
        }
    }
    for (part, bits) in bits.iter().enumerate() {
        bits.store_slice(&mut ties[8 * part..][..8]);
    }
}

impl Engine for Bandits<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let zeros = [0.0; LANES];
        let arm = Arm {
            estimates: zeros,
            spreads: zeros,
            bounds: zeros,
            means: zeros,
            regrets: zeros,
            counts: [0; LANES],
        };
        let (mut arms, mut bandit) = (vec![arm; self.bandit.arms()], self.bandit.clone());
        let lane = |(i, run)| {
            let stream = |stream| Generator::for_run(plan.experiment.seed, run, stream);
            let mut agent_rng = stream(Stream::Agent);
            bandit.start(&mut stream(Stream::Problem));
            for (arm, pair) in arms.iter_mut().zip(plan.space.iter()) {
                arm.means[i] = bandit.means()[pair.index];
                arm.regrets[i] = bandit.regret(pair).unwrap_or(f64::NAN);
            }
            if let Method::EpsilonGreedy(agent) = self.method {
                let redrawn = agent.q.redrawn(&mut agent_rng);
                let first = redrawn.as_deref().unwrap_or(agent.q.as_slice());
                arms.iter_mut().zip(first).for_each(|(arm, &q)| arm.estimates[i] = q);
            }
            Lane {
                words: [0; STRIDE],
                rewards: [0.0; STRIDE],
                regrets: [0.0; STRIDE],
                arms: [0; STRIDE],
                agent_rng,
                env_rng: stream(Stream::Environment),
                recorder: Recorder::new(plan, run),
            }
        };
        let mut lanes: Vec<_> = (0..LANES).zip(runs).map(lane).collect();
        let mut epsilon = match self.method {
            Method::EpsilonGreedy(agent) => Some(agent.explorer.rate.clone()),
            Method::Ucb(_) => None,
        };
        let look = |arms: &[Arm], i: usize| Look {
            table: Table::Pairs(arms.iter().map(|arm| arm.estimates[i]).collect()),
            statistics: Vec::new(),
            truth: Some(arms.iter().map(|arm| arm.means[i]).collect()),
        };

        let mut now = 0;
        while !lanes[0].recorder.finished() {
            let count = lanes[0].recorder.stride();
            for lane in &mut lanes {
                if epsilon.is_some() {
                    lane.agent_rng.words(&mut lane.words[..count]);
                }
                bandit.payout().fill_luck(&mut lane.rewards[..count], &mut lane.env_rng);
            }
            let ticks = now..now + count as u64;
            now = ticks.end;
            fearless_simd::dispatch!(self.level, simd => {
                self.stride(simd, &mut arms, &mut lanes, &mut epsilon, ticks)
            });
            for (i, Lane { rewards, regrets, arms: pairs, recorder, .. }) in
                lanes.iter_mut().enumerate()
            {
                recorder.steps(count, Log::of(rewards, pairs, regrets, 0..count));
                if recorder.due() {
                    recorder.mark(&|| look(&arms, i));
                }
            }
        }
        let record = |(i, lane): (usize, Lane)| {
            let look = look(&arms, i);
            let values = look.table.as_slice().to_vec();
            lane.recorder.finish(look, values)
        };
        Ok(lanes.into_iter().enumerate().map(record).collect())
    }
}
