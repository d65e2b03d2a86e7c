//! The steps of an episode, kept until it ends.

use rl_core::{Pair, Transition};

/// Which visits of an episode a Monte Carlo method learns from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visits {
    /// The first to each state or pair. The returns are then independent and unbiased.
    #[default]
    First,
    /// All of them.
    Every,
}

#[derive(Clone, Debug)]
pub(crate) struct Episode {
    pub(crate) steps: Vec<Kept>,
    /// Whether each entry of the table has been visited. Empty if every visit counts.
    seen: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Kept {
    pub(crate) pair: Pair,
    /// The reward, until the method replaces it by a target.
    pub(crate) value: f64,
    entry: u32,
    /// Whether to learn from this visit.
    pub(crate) counts: bool,
}

impl Episode {
    pub(crate) fn new(visits: Visits, entries: usize) -> Self {
        let seen = if visits == Visits::First { vec![false; entries] } else { Vec::new() };
        Self { steps: Vec::new(), seen }
    }

    /// Keeps a step that visits this entry of the table.
    #[inline(always)]
    pub(crate) fn push(&mut self, step: &Transition, entry: usize) {
        let counts = self.seen.get_mut(entry).is_none_or(|seen| !std::mem::replace(seen, true));
        self.steps.push(Kept { pair: step.pair, value: step.reward, entry: entry as u32, counts });
    }

    /// Forgets the episode, in time linear in its length.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if !self.seen.is_empty() {
            self.steps.iter().for_each(|step| self.seen[step.entry as usize] = false);
        }
        self.steps.clear();
    }
}
