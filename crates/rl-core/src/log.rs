//! Recorded experience.

use crate::mdp::MAX_REWARD;
use crate::{Error, Pair, Policy, Space, Step};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

/// One step of experience: an action, and what followed it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition<S = usize> {
    /// The state and the action taken in it.
    pub pair: Pair<S>,
    /// The reward received.
    pub reward: f64,
    /// The state reached.
    pub next: S,
    /// Whether the episode ended, so that nothing after this step counts.
    pub terminated: bool,
    /// Whether the episode was cut short, so that the value of `next` still counts.
    pub truncated: bool,
}

impl<S> Transition<S> {
    /// The transition of a pair and what followed it, not truncated.
    #[inline]
    pub fn new(pair: Pair<S>, step: Step<S>) -> Self {
        let Step { reward, next, terminated } = step;
        Self { pair, reward, next, terminated, truncated: false }
    }

    /// Whether this is the last step of its episode.
    #[inline]
    pub fn ends(&self) -> bool {
        self.terminated | self.truncated
    }

    /// What is still to come after this step if `next` is worth `value`: nothing if it terminated.
    #[inline]
    pub fn ahead(&self, value: f64) -> f64 {
        if self.terminated { 0.0 } else { value }
    }
}

/// Recorded transitions, in the order in which they happened.
///
/// Every episode in a log is unbroken and has an end: a step that the following one does not go on
/// from is marked as truncated, and so is an unfinished last step. Clones share the transitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Log {
    space: Space,
    entries: Arc<Vec<Entry>>,
}

/// A [`Transition`] in half its size, since logs have millions.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    reward: f64,
    state: u32,
    pair: u32,
    next: u32,
    terminated: bool,
    truncated: bool,
}

impl Log {
    /// Checks that the transitions belong to `space` and marks where episodes end.
    ///
    /// Learners take their maxima over the pairs of `space`, so it should hold only those that
    /// were tried. A step into a state with no pairs is marked as terminated.
    pub fn new(
        space: &Space,
        transitions: impl IntoIterator<Item = Transition>,
    ) -> Result<Self, Error> {
        let entry = |(index, step): (usize, Transition)| {
            let Transition { pair, reward, next, terminated, truncated } = step;
            let fault = |what| Err(Error::Invalid(format!("transition {index} of the log {what}")));
            if space.pair(pair.state, pair.action) != Some(pair) || next >= space.states() {
                return fault("has a state or action that the space lacks");
            } else if !(-MAX_REWARD..=MAX_REWARD).contains(&reward) {
                return fault("needs a reward between -1e100 and 1e100");
            }
            let terminated = terminated || space.is_terminal(next);
            let [state, pair, next] = [pair.state, pair.index, next].map(|index| index as u32);
            Ok(Entry { reward, state, pair, next, terminated, truncated })
        };
        let mut entries =
            transitions.into_iter().enumerate().map(entry).collect::<Result<Vec<_>, _>>()?;
        if entries.is_empty() {
            return Err(Error::Invalid("the log has no transitions".into()));
        }
        entries.shrink_to_fit();
        let mut following = None;
        for step in entries.iter_mut().rev() {
            step.truncated = !step.terminated && (step.truncated || following != Some(step.next));
            following = Some(step.state);
        }
        Ok(Self { space: space.clone(), entries: Arc::new(entries) })
    }

    /// The states and their actions.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The transition at `index`, counted from 0.
    #[inline]
    pub fn get(&self, index: usize) -> Transition {
        let Entry { reward, state, pair, next, terminated, truncated } = self.entries[index];
        let (state, index) = (state as usize, pair as usize);
        let pair = Pair { state, action: self.space.action(index), index };
        Transition { pair, reward, next: next as usize, terminated, truncated }
    }

    /// All transitions, in order.
    #[inline]
    pub fn transitions(&self) -> impl ExactSizeIterator<Item = Transition> + Clone {
        (0..self.entries.len()).map(|index| self.get(index))
    }

    /// The indices of each episode's transitions in turn.
    pub fn episodes(&self) -> impl Iterator<Item = Range<usize>> {
        let episodes = self.entries.split_inclusive(|step| step.terminated | step.truncated);
        episodes.scan(0, |start, steps| Some(mem::replace(start, *start + steps.len())..*start))
    }

    /// The policy that was recorded: each action's share of the visits to its state. It is uniform
    /// in a state that was never left.
    pub fn policy(&self) -> Result<Policy, Error> {
        let mut shares = vec![0.0; self.space.pairs()];
        self.entries.iter().for_each(|step| shares[step.pair as usize] += 1.0);
        for state in 0..self.space.states() {
            let row = &mut shares[self.space.range(state)];
            let (visits, even) = (row.iter().sum::<f64>(), 1.0 / row.len() as f64);
            row.iter_mut().for_each(|n| *n = if visits > 0.0 { *n / visits } else { even });
        }
        Policy::stochastic(&self.space, shares)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_or_a_terminal_state_ends_an_episode() {
        let space = Space::from_sets([0..1, 0..1, 0..0]).unwrap();
        let step = |(state, next)| {
            let pair = space.pair(state, 0).unwrap();
            Transition { pair, reward: 0.0, next, terminated: false, truncated: false }
        };
        let log = Log::new(&space, [(0, 1), (1, 1), (0, 2), (0, 1)].map(step)).unwrap();
        let ends = log.episodes().map(|steps| (steps.len(), log.get(steps.end - 1).terminated));
        assert_eq!(ends.collect::<Vec<_>>(), [(2, false), (1, true), (1, false)]);
        assert!(Log::new(&space, vec![step((0, 3))]).is_err());
        assert!(Log::new(&space, vec![Transition { reward: f64::NAN, ..step((0, 1)) }]).is_err());
    }
}
