//! The model: compressed sparse rows over the available state–action pairs.

use crate::{Builder, Error, Fault, Labels, Outcome, Pair, Place, Space};
use std::ops::Range;
use std::sync::Arc;

/// Keeps sums of rewards and their squares far from overflow.
pub(crate) const MAX_REWARD: f64 = 1e100;

/// A finite Markov decision process, immutable and valid by construction.
///
/// Each available pair has a row of outcomes with positive probabilities that sum to 1, up to
/// rounding. A row may name a successor twice. An outcome that enters a terminal state is marked
/// as terminated, so the [`Row`]s that planners read never mention a terminal state. Several pairs
/// may share a row, each with a reward of its own; see [`Arrays`](crate::Arrays).
///
/// Make one with [`Mdp::builder`], or with [`Rows`](crate::Rows) if it is large. Clones share
/// their transitions. Methods that take an index panic when it is out of range, as slices do.
#[derive(Clone, Debug, PartialEq)]
pub struct Mdp {
    pub(crate) space: Space,
    pub(crate) transitions: Arc<Transitions>,
    pub(crate) rewards: Rewards,
    pub(crate) start: Option<Vec<(usize, f64)>>,
    pub(crate) state_labels: Arc<Labels>,
    pub(crate) action_labels: Arc<Labels>,
}

/// The owner of the arrays that [`Csr`] describes.
#[derive(Debug, PartialEq)]
pub(crate) struct Transitions {
    pub(crate) row_of: Vec<u32>,
    pub(crate) starts: Vec<u32>,
    /// Empty if no outcome is terminated.
    pub(crate) stops: Vec<u32>,
    pub(crate) next: Vec<u32>,
    pub(crate) probability: Vec<f64>,
    pub(crate) increasing: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rewards {
    /// r(s, a), by pair.
    pub(crate) expected: Vec<f64>,
    /// By entry. Empty if all outcomes of a pair always pay the same.
    pub(crate) of_outcome: Vec<f64>,
    /// By pair, added to `of_outcome`. Empty unless that is in use and rows are shared.
    pub(crate) of_pair: Vec<f64>,
    /// Σ p |r| of each row whose rewards differ, else 0. Empty if `of_outcome` is.
    pub(crate) magnitude: Vec<f64>,
    /// By entry. Empty if no reward is noisy.
    pub(crate) noise: Vec<f64>,
}

/// The outcomes of a pair after which the episode goes on. What their probabilities lack of 1 is
/// the chance that it ends.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The successors.
    pub next: &'a [u32],
    /// Their probabilities.
    pub probability: &'a [f64],
}

impl<'a> Row<'a> {
    /// Each successor with its probability.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + 'a {
        self.next.iter().zip(self.probability).map(|(&next, &p)| (next as usize, p))
    }

    /// Σ p(s′) v(s′).
    #[inline]
    pub fn dot(self, v: &[f64]) -> f64 {
        self.iter().fold(0.0, |sum, (next, p)| sum + p * v[next])
    }
}

/// The arrays behind an [`Mdp`], for inner loops.
///
/// Row `i` goes on through the entries `starts[i]..stops[i]` and terminates through
/// `stops[i]..starts[i + 1]`. It belongs to pair `i`, unless rows are shared.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// The row of each pair if rows are shared, and otherwise empty.
    pub row_of: &'a [u32],
    /// Where each row's entries start, followed by the number of entries.
    pub starts: &'a [u32],
    /// Where each row's terminated entries start.
    pub stops: &'a [u32],
    /// The successor of each entry.
    pub next: &'a [u32],
    /// The probability of each entry.
    pub probability: &'a [f64],
    /// The expected reward of each pair.
    pub reward: &'a [f64],
    /// Whether every [`Row`] lists its successors in increasing order, each once.
    pub increasing: bool,
}

impl<'a> Csr<'a> {
    /// The index of a pair's row.
    #[inline]
    pub fn row_index(&self, pair: usize) -> usize {
        if self.row_of.is_empty() { pair } else { self.row_of[pair] as usize }
    }

    /// The outcomes of a pair after which the episode goes on.
    #[inline]
    pub fn row(&self, pair: usize) -> Row<'a> {
        self.stored_row(self.row_index(pair))
    }

    /// The same by the index of the row.
    #[inline]
    pub fn stored_row(&self, row: usize) -> Row<'a> {
        let range = self.starts[row] as usize..self.stops[row] as usize;
        Row { next: &self.next[range.clone()], probability: &self.probability[range] }
    }

    /// All entries of a row, the terminated ones too.
    #[inline]
    pub fn entries(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }
}

impl Mdp {
    /// Starts a model whose outcomes come in any order, by name or by index.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The states and their available actions.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// The number of states.
    #[inline]
    pub fn states(&self) -> usize {
        self.space.states()
    }

    /// The number of available state–action pairs.
    #[inline]
    pub fn pairs(&self) -> usize {
        self.space.pairs()
    }

    /// The number of stored rows: one for each pair, unless rows are shared.
    #[inline]
    pub fn rows(&self) -> usize {
        self.transitions.starts.len() - 1
    }

    /// Whether pairs find their rows through [`Csr::row_of`].
    #[inline]
    pub fn shares_rows(&self) -> bool {
        !self.transitions.row_of.is_empty()
    }

    /// The number of outcomes over all stored rows.
    pub fn transitions(&self) -> usize {
        self.transitions.next.len()
    }

    /// The arrays behind the model.
    #[inline]
    pub fn csr(&self) -> Csr<'_> {
        let Transitions { row_of, starts, stops, next, probability, increasing } =
            &*self.transitions;
        let stops = if stops.is_empty() { &starts[1..] } else { stops };
        let reward = &self.rewards.expected;
        Csr { row_of, starts, stops, next, probability, reward, increasing: *increasing }
    }

    /// The outcomes of a pair after which the episode goes on.
    #[inline]
    pub fn row(&self, pair: usize) -> Row<'_> {
        self.csr().row(pair)
    }

    /// The expected reward r(s, a) of a pair.
    #[inline]
    pub fn reward(&self, pair: usize) -> f64 {
        self.rewards.expected[pair]
    }

    /// A bound on the rounding in [`reward`](Self::reward): 0 if all outcomes pay the same.
    #[inline]
    pub fn reward_error(&self, pair: usize) -> f64 {
        let (csr, Rewards { magnitude, of_pair, .. }) = (self.csr(), &self.rewards);
        let row = csr.row_index(pair);
        let Some(magnitude) = magnitude.get(row).filter(|&&size| size > 0.0) else { return 0.0 };
        let size = magnitude + of_pair.get(pair).map_or(0.0, |reward| reward.abs());
        (2 * csr.entries(row).len() + 4) as f64 * f64::EPSILON * size
    }

    /// All outcomes of a pair, the terminated ones last.
    #[inline]
    pub fn outcomes(&self, pair: usize) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        self.row_outcomes(self.csr().row_index(pair), self.pair_reward(pair))
    }

    /// The part of a pair's reward that is not stored with the outcomes of its row.
    #[inline]
    pub fn pair_reward(&self, pair: usize) -> f64 {
        if self.has_outcome_rewards() {
            self.rewards.of_pair.get(pair).copied().unwrap_or(0.0)
        } else {
            self.reward(pair)
        }
    }

    /// All outcomes of a stored row, for a pair whose [`pair_reward`](Self::pair_reward) is given.
    #[inline]
    pub fn row_outcomes(
        &self,
        row: usize,
        pair_reward: f64,
    ) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let (csr, Rewards { of_outcome, noise, .. }) = (self.csr(), &self.rewards);
        csr.entries(row).map(move |entry| Outcome {
            next: csr.next[entry] as usize,
            probability: csr.probability[entry],
            reward: of_outcome.get(entry).map_or(pair_reward, |reward| pair_reward + reward),
            noise: noise.get(entry).copied().unwrap_or(0.0),
            terminated: entry >= csr.stops[row] as usize,
        })
    }

    /// The probability that a pair ends the episode.
    #[inline]
    pub fn termination(&self, pair: usize) -> f64 {
        let csr = self.csr();
        let row = csr.row_index(pair);
        let terminated = csr.stops[row] as usize..csr.starts[row + 1] as usize;
        csr.probability[terminated].iter().fold(0.0, |sum, p| sum + p)
    }

    /// Whether a state is terminal, or as good as terminal: every action stays and pays nothing.
    pub fn is_absorbing(&self, state: usize) -> bool {
        let mut outcomes = self.space.range(state).flat_map(|pair| self.outcomes(pair));
        outcomes.all(|o| o.next == state && o.reward == 0.0 && o.noise == 0.0)
    }

    /// Whether any outcome ends the episode.
    pub fn terminates(&self) -> bool {
        !self.transitions.stops.is_empty()
    }

    /// Whether the outcomes of some pair differ in their rewards.
    #[inline]
    pub fn has_outcome_rewards(&self) -> bool {
        !self.rewards.of_outcome.is_empty()
    }

    /// Whether any reward is noisy.
    pub fn has_noise(&self) -> bool {
        !self.rewards.noise.is_empty()
    }

    /// The start distribution, if the model has one: states in order, with positive probabilities.
    pub fn start(&self) -> Option<&[(usize, f64)]> {
        self.start.as_deref()
    }

    /// The start distribution or, if there is none, the uniform one over non-terminal states.
    pub fn start_or_uniform(&self) -> Vec<(usize, f64)> {
        self.start.clone().unwrap_or_else(|| {
            let open = self.space.non_terminal();
            let share = 1.0 / open.clone().count() as f64;
            open.map(|state| (state, share)).collect()
        })
    }

    /// The same model, starting from the given states in proportion to their weights.
    pub fn with_start(
        mut self,
        weights: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<Self, Error> {
        let mut start: Vec<_> = weights.into_iter().filter(|&(_, weight)| weight != 0.0).collect();
        for &(state, weight) in &start {
            if state >= self.states() {
                return Err(Error::Invalid(format!("there is no state {state} to start in")));
            } else if !(weight > 0.0 && weight.is_finite()) {
                return Err(Fault::Probability(self.state_place(state), weight).into());
            }
        }
        start.sort_by_key(|&(state, _)| state);
        let total: f64 = start.iter().map(|&(_, weight)| weight).sum();
        if !(total > 0.0 && total.is_finite()) {
            return Err(Error::Invalid("the start weights need a positive, finite sum".into()));
        }
        let merged = start.chunk_by(|a, b| a.0 == b.0);
        let share = |same: &[(usize, f64)]| same.iter().map(|s| s.1).sum::<f64>() / total;
        self.start = Some(merged.map(|same| (same[0].0, share(same))).collect());
        Ok(self)
    }

    /// The same transitions, not copied, with new rewards r(s, a): one for each pair, paid
    /// whatever the outcome and without noise.
    pub fn with_rewards(&self, rewards: Vec<f64>) -> Result<Self, Error> {
        Error::check_length("rewards", self.pairs(), rewards.len())?;
        if let Some(pair) = rewards.iter().position(|r| !(-MAX_REWARD..=MAX_REWARD).contains(r)) {
            return Err(Fault::Reward(self.place(self.space.pair_at(pair)), rewards[pair]).into());
        }
        Ok(Self {
            space: self.space.clone(),
            transitions: Arc::clone(&self.transitions),
            rewards: Rewards { expected: rewards, ..Rewards::default() },
            start: self.start.clone(),
            state_labels: Arc::clone(&self.state_labels),
            action_labels: Arc::clone(&self.action_labels),
        })
    }

    /// The same model with other names for its states and actions.
    pub fn with_labels(self, states: Labels, actions: Labels) -> Result<Self, Error> {
        Error::check_length("names of states", self.states(), states.len())?;
        Error::check_length("names of actions", self.action_labels.len(), actions.len())?;
        states.check("states").and(actions.check("actions"))?;
        Ok(Self { state_labels: Arc::new(states), action_labels: Arc::new(actions), ..self })
    }

    /// The same model with the sign of every reward flipped: costs become rewards.
    #[must_use]
    pub fn negated(mut self) -> Self {
        let Rewards { expected, of_outcome, of_pair, .. } = &mut self.rewards;
        for reward in expected.iter_mut().chain(of_outcome).chain(of_pair) {
            *reward = 0.0 - *reward;
        }
        self
    }

    /// The names of the states.
    pub fn state_labels(&self) -> &Labels {
        &self.state_labels
    }

    /// The names of the actions.
    pub fn action_labels(&self) -> &Labels {
        &self.action_labels
    }

    /// A state by name, for messages.
    pub fn state_place(&self, state: usize) -> Place {
        Place::of_state(&self.state_labels, state)
    }

    /// A pair by name, for messages.
    pub fn place(&self, pair: Pair) -> Place {
        Place::of_pair(&self.state_labels, &self.action_labels, pair)
    }
}
