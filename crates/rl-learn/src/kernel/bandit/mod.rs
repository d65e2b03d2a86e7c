//! The ε-greedy, softmax, UCB, gradient and Gaussian Thompson bandits, with a run in each lane of a
//! vector.
//!
//! A bandit's step is mostly a search over the arms, which vector instructions do for eight runs at
//! once. This is the one place where a step is written a second time. Tests hold it to the agents'
//! results, bit for bit.

mod group;
mod steps;

use crate::methods::Normal;
use crate::runner::{Player, Protocol, Record, Recorder};
use crate::{Initial, Ucb};
use fearless_simd::{Level, Simd, dispatch, f64x8, prelude::*};
use group::Group;
use rl_core::{Bandit, Error, Payout};
use std::ops::Range;

const LANES: usize = 8;
const STRIDE: usize = Recorder::STRIDE;

/// A number for each run of a group.
type Lanes = [f64; LANES];

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array_ref(simd, lanes)
}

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
    /// From one prior for all arms, for rewards with this standard deviation.
    Thompson { prior: Normal, noise: f64 },
}

impl BanditKernel {
    /// While one group waits for its search, the other's goes on.
    pub(super) const BATCH: usize = 2 * LANES;

    /// Whether the kernel can play these runs, and is the faster way. It passes over all arms at every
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

    pub(super) fn player<'a>(&'a self, protocol: &'a Protocol, bandit: &Bandit) -> Player<'a> {
        let (mut bandit, mut groups) = (bandit.clone(), Vec::new());
        Box::new(move |runs| {
            groups.resize_with(runs.len().div_ceil(LANES), Group::new);
            self.play(protocol, &mut bandit, &mut groups, runs)
        })
    }

    fn play<'a>(
        &self,
        protocol: &'a Protocol,
        bandit: &mut Bandit,
        groups: &mut [Box<Group<'a>>],
        runs: Range<usize>,
    ) -> Result<Vec<Record>, Error> {
        for (group, first) in groups.iter_mut().zip(runs.clone().step_by(LANES)) {
            group.start(self, protocol, bandit, first..runs.end.min(first + LANES));
        }
        let (payout, mut time) = (bandit.payout(), 0);
        while let Some(count) = groups[0].stride() {
            groups.iter_mut().for_each(|group| group.draw(self.rule, payout, count));
            dispatch!(Level::new(), simd => self.steps(simd, groups, payout, time, count));
            groups.iter_mut().for_each(|group| group.report(count));
            time += count as u64;
            if time % (16 * STRIDE as u64) < count as u64 {
                protocol.report(0)?;
            }
        }
        Ok(groups.iter_mut().flat_map(|group| group.finish()).collect())
    }

    /// Takes `count` steps in every run, after `time` others.
    #[inline(always)]
    fn steps<S: Simd>(
        &self,
        simd: S,
        groups: &mut [Box<Group>],
        payout: Payout,
        time: u64,
        count: usize,
    ) {
        let alpha = self.alpha;
        // A loop for each rule, so that no step asks which it is.
        macro_rules! each_step {
            (|$group:ident, $t:ident| $step:block) => {
                for first in (0..count).step_by(LANES) {
                    for group in &mut *groups {
                        group.fill_tile(simd, first);
                    }
                    for $t in first..count.min(first + LANES) {
                        for $group in &mut *groups $step
                    }
                    for group in &mut *groups {
                        group.empty_tile(simd, first);
                    }
                }
            };
        }
        match self.rule {
            Rule::EpsilonGreedy(threshold) => each_step!(|group, t| {
                let arm = group.epsilon_greedy(simd, threshold, t);
                let pull = group.pull(simd, arm, payout, t);
                let q = group.average(simd, pull, alpha, None);
                group.follow_lead(simd, arm, q);
            }),
            Rule::Ucb(c) => {
                let mut bonuses = [0.0; STRIDE];
                (time..).zip(&mut bonuses[..count]).for_each(|(t, b)| *b = Ucb::bonus(c, t));
                each_step!(|group, t| {
                    let arm = group.upper_bound(simd, bonuses[t]);
                    let pull = group.pull(simd, arm, payout, t);
                    group.average(simd, pull, alpha, Some(1.0));
                })
            }
            Rule::Thompson { noise, .. } => each_step!(|group, t| {
                let arm = group.thompson(simd);
                let pull = group.pull(simd, arm, payout, t);
                group.average(simd, pull, alpha, Some(noise));
            }),
            Rule::Softmax(temperature) => each_step!(|group, t| {
                let arm = group.softmax(simd, temperature, t);
                let pull = group.pull(simd, arm, payout, t);
                group.average(simd, pull, alpha, None);
            }),
            Rule::Gradient(has_baseline) => each_step!(|group, t| {
                let arm = group.softmax(simd, 1.0, t);
                let pull = group.pull(simd, arm, payout, t);
                let count = has_baseline.then_some((time + t as u64 + 1) as f64);
                group.ascend(simd, pull, alpha.expect("its step size is constant"), count);
            }),
        }
    }
}
