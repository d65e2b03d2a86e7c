//! The steps of an episode, kept until it ends.

use rl_core::{Observation, Pair, Space, Transition};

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
pub(crate) struct Episode<S> {
    pub(crate) steps: Vec<Visit<S>>,
    /// Whether a visit is to a pair, and not to a state.
    by_pair: bool,
    /// Whether each state or pair has been visited. Empty if every visit counts.
    seen: Vec<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit<S> {
    state: S,
    index: u32,
    /// Whether to learn from this visit.
    pub(crate) counts: bool,
    /// The reward, until the method replaces it by a target.
    pub(crate) value: f64,
}

impl<S: Copy> Visit<S> {
    #[inline(always)]
    pub(crate) fn pair(&self, space: &Space) -> Pair<S> {
        space.pair_in(self.state, self.index as usize)
    }
}

impl<S: Observation> Episode<S> {
    pub(crate) fn of_states(visits: Visits, space: &Space) -> Self {
        Self::new(visits, false, space.states())
    }

    pub(crate) fn of_pairs(visits: Visits, space: &Space) -> Self {
        Self::new(visits, true, space.pairs())
    }

    fn new(visits: Visits, by_pair: bool, entries: usize) -> Self {
        let seen = if visits == Visits::First { vec![false; entries] } else { Vec::new() };
        Self { steps: Vec::new(), by_pair, seen }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, step: &Transition<S>) {
        let Pair { state, index, .. } = step.pair;
        let seen = self.seen.get_mut(if self.by_pair { index } else { state.index() });
        let counts = seen.is_none_or(|seen| !std::mem::replace(seen, true));
        self.steps.push(Visit { state, index: index as u32, counts, value: step.reward });
    }

    /// Turns each reward into a target, from the last to the first, and returns the visits that count,
    /// in time order. Afterwards the episode can only be cleared.
    #[inline(always)]
    pub(crate) fn targets(&mut self, mut target: impl FnMut(f64) -> f64) -> &[Visit<S>] {
        let steps = &mut self.steps[..];
        let mut first = steps.len();
        for time in (0..steps.len()).rev() {
            // Which visits count cannot be predicted, so each is written, and the rest are overwritten.
            let visit = Visit { value: target(steps[time].value), ..steps[time] };
            steps[first - 1] = visit;
            first -= usize::from(visit.counts);
        }
        &steps[first..]
    }

    /// Forgets the episode, in time linear in its length.
    #[inline]
    pub(crate) fn clear(&mut self) {
        if self.seen.len() <= 32 * self.steps.len() {
            self.seen.fill(false);
        } else {
            for Visit { state, index, .. } in &self.steps {
                self.seen[if self.by_pair { *index as usize } else { state.index() }] = false;
            }
        }
        self.steps.clear();
    }
}
