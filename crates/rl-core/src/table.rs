//! Filling and rearranging the columns of a model under construction.
//!
//! The columns `noise` and `terminated` reach only as far as their last entry that is set.

use crate::Outcome;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub(crate) offsets: Vec<u32>,
    pub(crate) next: Vec<u32>,
    pub(crate) probability: Vec<f64>,
    /// The reward of each row: that of its first outcome, and in the end the expected one.
    pub(crate) reward: Vec<f64>,
    /// Empty if all outcomes of a row always pay the same.
    pub(crate) outcome_reward: Vec<f64>,
    /// Empty if no reward is noisy.
    pub(crate) noise: Vec<f64>,
    pub(crate) terminated: Vec<bool>,
}

impl Table {
    #[inline]
    pub(crate) fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The outcomes of a row, without their `terminated` flags.
    pub(crate) fn outcomes(&self, row: usize) -> impl Iterator<Item = Outcome> {
        self.range(row).map(move |entry| {
            Outcome::to(self.next[entry] as usize)
                .probability(self.probability[entry])
                .reward(self.outcome_reward.get(entry).copied().unwrap_or(self.reward[row]))
                .noise(self.noise.get(entry).copied().unwrap_or(0.0))
        })
    }

    /// Appends an outcome, except for its reward.
    #[inline]
    pub(crate) fn push_entry(&mut self, outcome: Outcome) {
        if outcome.noise != 0.0 {
            self.noise.resize(self.next.len(), 0.0);
            self.noise.push(outcome.noise);
        }
        if outcome.terminated {
            self.terminated.resize(self.next.len(), false);
            self.terminated.push(true);
        }
        self.next.push(outcome.next.try_into().unwrap_or(u32::MAX));
        self.probability.push(outcome.probability);
    }

    /// Exchanges two entries, except for their `terminated` flags.
    pub(crate) fn swap(&mut self, a: usize, b: usize) {
        self.next.swap(a, b);
        for column in [&mut self.probability, &mut self.outcome_reward, &mut self.noise] {
            if !column.is_empty() {
                column.swap(a, b);
            }
        }
    }

    /// Makes entry `i` what entry `sources[i]` was, copying one column at a time.
    pub(crate) fn gather(&mut self, sources: &[u32]) {
        fn column<T: Copy + Default>(values: &mut Vec<T>, sources: &[u32]) {
            if !values.is_empty() {
                let value = |&entry: &u32| values.get(entry as usize).copied().unwrap_or_default();
                *values = sources.iter().map(value).collect();
            }
        }
        column(&mut self.next, sources);
        column(&mut self.probability, sources);
        column(&mut self.outcome_reward, sources);
        column(&mut self.noise, sources);
        column(&mut self.terminated, sources);
    }

    /// Removes entries of probability 0, which graph analysis would take for edges.
    pub(crate) fn drop_impossible(&mut self) {
        fn column<T>(values: &mut Vec<T>, probability: &[f64]) {
            let mut possible = probability.iter().map(|&p| p != 0.0);
            values.retain(|_| possible.next() == Some(true));
        }
        if !self.probability.contains(&0.0) {
            return;
        }
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.offsets[1..] {
            kept += self.probability[start..*end as usize].iter().filter(|&&p| p != 0.0).count();
            start = std::mem::replace(end, kept as u32) as usize;
        }
        column(&mut self.next, &self.probability);
        column(&mut self.outcome_reward, &self.probability);
        column(&mut self.noise, &self.probability);
        column(&mut self.terminated, &self.probability);
        self.probability.retain(|&p| p != 0.0);
    }

    /// Gives each row the reward of its first outcome, and drops the rewards of single outcomes
    /// if no others differ.
    pub(crate) fn share_rewards(&mut self) {
        let rewards = std::mem::take(&mut self.outcome_reward);
        let rows = (0..self.offsets.len() - 1).map(|pair| &rewards[self.range(pair)]);
        let shared = rows.clone().all(|row| row.windows(2).all(|two| two[0] == two[1]));
        if rows.clone().all(|row| row.len() == 1) {
            self.reward = rewards;
            return;
        }
        self.reward = rows.map(|row| row.first().copied().unwrap_or(0.0)).collect();
        if !shared {
            self.outcome_reward = rewards;
        }
    }
}
