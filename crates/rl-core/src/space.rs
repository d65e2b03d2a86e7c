//! States and the actions available in each.

use crate::Error;
use std::ops::Range;
use std::sync::Arc;

/// An action available in a state. The state is a number, or another
/// [`Observation`](crate::Observation).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair<S = usize> {
    /// The state.
    pub state: S,
    /// The action.
    pub action: usize,
    /// The pair's place in a table of action values.
    pub index: usize,
}

/// The states of a problem and the actions available in each. Cheap to clone.
///
/// Pairs are numbered by state, then by action. A state with no actions is terminal. Methods that
/// take an index panic when it is out of range, as slices do.
#[derive(Debug, PartialEq, Eq)]
pub struct Space(Arc<Sets>);

impl Clone for Space {
    #[inline]
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    /// Threads that keep changing one reference count slow each other down.
    #[inline]
    fn clone_from(&mut self, source: &Self) {
        if !Arc::ptr_eq(&self.0, &source.0) {
            *self = source.clone();
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Sets {
    offsets: Vec<u32>,
    actions: Vec<u32>,
    action_count: usize,
}

impl Space {
    /// The most states, pairs or transitions that `u32` indices can number.
    pub const MAX: usize = u32::MAX as usize - 1;

    /// A space in which every state offers the actions `0..actions`.
    pub fn uniform(states: usize, actions: usize) -> Result<Self, Error> {
        check_size("state–action pairs", states.saturating_mul(actions.max(1)))?;
        Self::from_sets((0..states).map(|_| 0..actions))
    }

    /// A space with the given actions for each state in turn, each set in increasing order.
    pub fn from_sets<S>(sets: impl IntoIterator<Item = S>) -> Result<Self, Error>
    where
        S: IntoIterator<Item = usize>,
    {
        let (mut offsets, mut actions) = (vec![0], Vec::new());
        for set in sets {
            for action in set {
                check_size("actions", action)?;
                actions.push(action as u32);
            }
            check_size("state–action pairs", actions.len())?;
            offsets.push(actions.len() as u32);
        }
        Self::from_parts(offsets, actions)
    }

    pub(crate) fn from_parts(offsets: Vec<u32>, actions: Vec<u32>) -> Result<Self, Error> {
        check_size("states", offsets.len() - 1)?;
        if actions.is_empty() {
            return Err(Error::Invalid("a model needs at least one state with an action".into()));
        }
        let increasing =
            |ends: &[u32]| actions[ends[0] as usize..ends[1] as usize].is_sorted_by(|a, b| a < b);
        if let Some(state) = offsets.windows(2).position(|ends| !increasing(ends)) {
            return Err(Error::Invalid(format!(
                "the actions of state {state} must be distinct and in increasing order"
            )));
        }
        let action_count = actions.iter().max().map_or(0, |&last| last as usize + 1);
        Ok(Self(Arc::new(Sets { offsets, actions, action_count })))
    }

    /// The number of states.
    #[inline]
    pub fn states(&self) -> usize {
        self.0.offsets.len() - 1
    }

    /// One more than the largest action.
    #[inline]
    pub fn actions(&self) -> usize {
        self.0.action_count
    }

    /// The number of available state–action pairs.
    #[inline]
    pub fn pairs(&self) -> usize {
        self.0.actions.len()
    }

    /// The indices of a state's pairs: its row in a table of action values.
    #[inline]
    pub fn range(&self, state: usize) -> Range<usize> {
        let ends = &self.0.offsets[state..][..2];
        ends[0] as usize..ends[1] as usize
    }

    /// Where each state's pairs start, followed by the number of pairs.
    #[inline]
    pub fn offsets(&self) -> &[u32] {
        &self.0.offsets
    }

    /// Whether a state has no actions.
    #[inline]
    pub fn is_terminal(&self, state: usize) -> bool {
        self.range(state).is_empty()
    }

    /// The states that have actions, in order.
    #[inline]
    pub fn non_terminal(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.states()).filter(|&state| !self.is_terminal(state))
    }

    /// The action of the pair at `index`.
    #[inline]
    pub fn action(&self, index: usize) -> usize {
        self.0.actions[index] as usize
    }

    /// The pairs available in a state.
    #[inline]
    pub fn available(&self, state: usize) -> impl ExactSizeIterator<Item = Pair> + Clone {
        self.range(state).map(move |index| Pair { state, action: self.action(index), index })
    }

    /// The pair of a state and an action, if there is such a state and it offers the action.
    pub fn pair(&self, state: usize, action: usize) -> Option<Pair> {
        let range = (state < self.states()).then(|| self.range(state))?;
        let slot = self.0.actions[range.clone()].binary_search(&action.try_into().ok()?).ok()?;
        Some(Pair { state, action, index: range.start + slot })
    }

    /// The pair at `index`, found by binary search.
    pub fn pair_at(&self, index: usize) -> Pair {
        let state = self.0.offsets.partition_point(|&start| start as usize <= index) - 1;
        Pair { state, action: self.action(index), index }
    }

    /// The pair at `index`, whose state the caller knows. It never panics, so that a loop which does
    /// not use the action does not pay for it; an index out of range gets an action that is too.
    #[inline(always)]
    pub fn pair_in<S>(&self, state: S, index: usize) -> Pair<S> {
        let action = self.0.actions.get(index).map_or(usize::MAX, |&action| action as usize);
        Pair { state, action, index }
    }

    /// All pairs, in order.
    pub fn iter(&self) -> impl Iterator<Item = Pair> {
        (0..self.states()).flat_map(|state| self.available(state))
    }
}

pub(crate) fn check_size(what: &str, count: usize) -> Result<(), Error> {
    if count <= Space::MAX {
        return Ok(());
    }
    Err(Error::Invalid(format!("{count} {what} are more than the {} allowed", Space::MAX)))
}
