//! How often each successor has followed a state or a pair.

use rl_core::{Generator, Transition};

/// The state that a step leads on to; `None` if the episode terminated.
pub(crate) type Successor = Option<u32>;

/// Where a step leads on to.
#[inline]
pub(crate) fn successor(step: &Transition) -> Successor {
    (!step.terminated).then_some(step.next as u32)
}

/// Counts of successors, with the mean reward on the way to them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram {
    /// The successors in order, each with its count plus all those before it.
    cumulative: Vec<(Successor, u64)>,
    reward: f64,
}

impl Histogram {
    /// Counts an outcome `times` more, and says whether its successor is new.
    #[inline]
    pub(crate) fn add(&mut self, reward: f64, next: Successor, times: u64) -> bool {
        let found = self.find(next);
        let place = found.unwrap_or_else(|place| {
            self.cumulative.insert(place, (next, self.before(place)));
            place
        });
        self.cumulative[place..].iter_mut().for_each(|(_, count)| *count += times);
        self.reward += (reward - self.reward) * (times as f64 / self.total() as f64);
        found.is_err()
    }

    /// The mean reward.
    #[inline]
    pub(crate) fn reward(&self) -> f64 {
        self.reward
    }

    #[inline]
    pub(crate) fn total(&self) -> u64 {
        self.before(self.cumulative.len())
    }

    /// The share of outcomes that led to `next`.
    #[inline]
    pub(crate) fn share(&self, next: Successor) -> f64 {
        self.find(next).map_or(0.0, |place| self.share_at(place))
    }

    /// Each successor with its share.
    #[inline]
    pub(crate) fn shares(&self) -> impl Iterator<Item = (Successor, f64)> {
        self.cumulative.iter().enumerate().map(|(place, &(next, _))| (next, self.share_at(place)))
    }

    /// Draws a successor by its share. There must be one.
    #[inline]
    pub(crate) fn sample(&self, rng: &mut Generator) -> Successor {
        let drawn = rng.below(self.total() as usize) as u64;
        self.cumulative[self.cumulative.partition_point(|&(_, count)| count <= drawn)].0
    }

    #[inline]
    fn find(&self, next: Successor) -> Result<usize, usize> {
        self.cumulative.binary_search_by_key(&next, |&(next, _)| next)
    }

    #[inline]
    fn before(&self, place: usize) -> u64 {
        place.checked_sub(1).map_or(0, |last| self.cumulative[last].1)
    }

    #[inline]
    fn share_at(&self, place: usize) -> f64 {
        (self.cumulative[place].1 - self.before(place)) as f64 / self.total() as f64
    }
}
