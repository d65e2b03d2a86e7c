//! The model that Dyna and prioritized sweeping learn.

use super::histogram::{Histogram, Successor, successor};
use super::schedule::require;
use crate::ActionValues;
use rl_core::{Error, Generator, Pair, Space, Transition};
use std::hint::cold_path;

const UNKNOWN: u32 = u32::MAX;

/// max Q of a successor; 0 after termination.
#[inline(always)]
pub(crate) fn max_q(q: &impl ActionValues<State = usize>, next: Successor) -> f64 {
    next.map_or(0.0, |state| q.max(state as usize))
}

/// What is known of each pair, in order of first mention.
#[derive(Clone, Debug)]
pub(crate) struct LearnedModel {
    pub(crate) pairs: Vec<PairModel>,
    /// For each pair, its place in `pairs`.
    places: Vec<u32>,
}

/// What has followed a pair.
///
/// A pair whose outcome has changed at most once is taken to be deterministic, in a world that may
/// change, and is predicted by its last outcome. After a second change it is taken to be random,
/// and is predicted by the frequencies of all its outcomes.
#[derive(Clone, Debug)]
pub(crate) struct PairModel {
    pub(crate) pair: Pair,
    /// The step at which it was last tried.
    pub(crate) tried: u64,
    reward: f64,
    next: Successor,
    history: History,
}

#[derive(Clone, Debug)]
enum History {
    /// The same outcome so many times.
    Steady(u64),
    Changed(Box<Histogram>),
    Random(Box<Histogram>),
}

impl LearnedModel {
    /// An empty model, for a learner that plans `n` times a step.
    pub(crate) fn new(space: &Space, n: usize) -> Result<Self, Error> {
        require(n <= 1_000_000, "the number of planning steps", "at most a million", n as f64)?;
        Ok(Self { pairs: Vec::new(), places: vec![UNKNOWN; space.pairs()] })
    }

    #[inline(always)]
    pub(crate) fn knows(&self, pair: Pair) -> bool {
        self.places[pair.index] != UNKNOWN
    }

    /// The place of a pair. Until it is tried, a pair is taken to stay put and pay nothing.
    #[inline(always)]
    pub(crate) fn place(&mut self, pair: Pair) -> usize {
        if !self.knows(pair) {
            cold_path();
            self.places[pair.index] = self.pairs.len() as u32;
            let (next, history) = (Some(pair.state as u32), History::Steady(0));
            self.pairs.push(PairModel { pair, tried: 0, reward: 0.0, next, history });
        }
        self.places[pair.index] as usize
    }
}

impl PairModel {
    /// Records a step, and says whether its successor is new for this pair.
    #[inline(always)]
    pub(crate) fn record(&mut self, step: &Transition) -> bool {
        let (reward, next) = (step.reward, successor(step));
        match &mut self.history {
            History::Steady(times @ 1..) if (self.reward, self.next) == (reward, next) => {
                *times += 1;
                false
            }
            _ => self.record_news(reward, next),
        }
    }

    #[inline(never)]
    fn record_news(&mut self, reward: f64, next: Successor) -> bool {
        let last = (self.reward, self.next);
        (self.reward, self.next) = (reward, next);
        let changed = last != (reward, next);
        match &mut self.history {
            History::Steady(times @ 0) => {
                *times = 1;
                return true;
            }
            History::Steady(times) => {
                let mut all = Box::<Histogram>::default();
                all.add(last.0, last.1, *times);
                self.history = History::Changed(all);
            }
            History::Changed(all) if changed => self.history = History::Random(std::mem::take(all)),
            _ => {}
        }
        match &mut self.history {
            History::Changed(all) | History::Random(all) => all.add(reward, next, 1),
            History::Steady(_) => false,
        }
    }

    /// Draws a reward and a successor.
    #[inline(always)]
    pub(crate) fn sample(&self, rng: &mut Generator) -> (f64, Successor) {
        match &self.history {
            History::Random(all) => {
                cold_path();
                (all.reward(), all.sample(rng))
            }
            _ => (self.reward, self.next),
        }
    }

    /// The expected reward, and the expected `value` of the successor.
    #[inline(always)]
    pub(crate) fn expected(&self, value: impl Fn(Successor) -> f64) -> (f64, f64) {
        match &self.history {
            History::Random(all) => {
                (all.reward(), all.shares().map(|(next, p)| p * value(next)).sum())
            }
            _ => (self.reward, value(self.next)),
        }
    }

    /// The chance of going on to `next`.
    #[inline(always)]
    pub(crate) fn chance(&self, next: usize) -> f64 {
        let next = Some(next as u32);
        match &self.history {
            History::Random(all) => all.share(next),
            _ => f64::from(self.next == next),
        }
    }
}
