//! The model: compressed sparse rows over the available state–action pairs.

use crate::{Builder, Error, Fault, Labels, Outcome, Pair, Place, Space};
use std::ops::Range;

/// A finite Markov decision process, immutable and valid by construction.
///
/// Each available pair has a row of outcomes with positive probabilities that sum to 1, up to
/// rounding. A row may name a successor twice. An outcome that enters a terminal state is marked
/// as terminated, so the [`Row`]s that planners read never mention a terminal state.
///
/// Make one with [`Mdp::builder`], or with [`Rows`](crate::Rows) if it is large. Methods that take
/// an index panic when it is out of range, as slices do.
#[derive(Clone, Debug, PartialEq)]
pub struct Mdp {
    pub(crate) space: Space,
    pub(crate) table: Table,
    /// Where each row's terminated outcomes begin. Empty if none is.
    pub(crate) stops: Vec<u32>,
    /// See [`Csr::increasing`].
    pub(crate) increasing: bool,
    pub(crate) start: Option<Vec<(usize, f64)>>,
    pub(crate) state_labels: Labels,
    pub(crate) action_labels: Labels,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Table {
    pub(crate) offsets: Vec<u32>,
    pub(crate) next: Vec<u32>,
    pub(crate) probability: Vec<f64>,
    /// The expected reward of each row.
    pub(crate) reward: Vec<f64>,
    /// Empty if all outcomes of a row always pay the same.
    pub(crate) outcome_reward: Vec<f64>,
    /// Empty if no reward is noisy.
    pub(crate) noise: Vec<f64>,
}

impl Table {
    #[inline]
    pub(crate) fn range(&self, pair: usize) -> Range<usize> {
        self.offsets[pair] as usize..self.offsets[pair + 1] as usize
    }

    #[inline]
    pub(crate) fn outcome(&self, pair: usize, entry: usize, terminated: bool) -> Outcome {
        Outcome {
            next: self.next[entry] as usize,
            probability: self.probability[entry],
            reward: self.outcome_reward.get(entry).copied().unwrap_or(self.reward[pair]),
            noise: self.noise.get(entry).copied().unwrap_or(0.0),
            terminated,
        }
    }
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
/// Pair `i` goes on through the entries `starts[i]..stops[i]` and terminates through
/// `stops[i]..starts[i + 1]`.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// Where each pair's entries start, followed by the number of entries.
    pub starts: &'a [u32],
    /// Where each pair's terminated entries start.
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
    /// The outcomes of a pair after which the episode goes on.
    #[inline]
    pub fn row(&self, pair: usize) -> Row<'a> {
        let range = self.starts[pair] as usize..self.stops[pair] as usize;
        Row { next: &self.next[range.clone()], probability: &self.probability[range] }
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

    /// The number of outcomes over all pairs.
    pub fn transitions(&self) -> usize {
        self.table.next.len()
    }

    /// The arrays behind the model.
    #[inline]
    pub fn csr(&self) -> Csr<'_> {
        let Table { offsets, next, probability, reward, .. } = &self.table;
        let stops = if self.stops.is_empty() { &offsets[1..] } else { &self.stops };
        Csr { starts: offsets, stops, next, probability, reward, increasing: self.increasing }
    }

    /// The outcomes of a pair after which the episode goes on.
    #[inline]
    pub fn row(&self, pair: usize) -> Row<'_> {
        self.csr().row(pair)
    }

    /// The expected reward r(s, a) of a pair.
    #[inline]
    pub fn reward(&self, pair: usize) -> f64 {
        self.table.reward[pair]
    }

    /// A bound on the rounding in [`reward`](Self::reward): 0 if all outcomes pay the same.
    #[inline]
    pub fn reward_error(&self, pair: usize) -> f64 {
        if !self.has_outcome_rewards() || self.outcomes(pair).all(|o| o.reward == self.reward(pair))
        {
            return 0.0;
        }
        let size: f64 = self.outcomes(pair).map(|o| o.probability * o.reward.abs()).sum();
        (2 * self.outcomes(pair).len() + 4) as f64 * f64::EPSILON * size
    }

    /// All outcomes of a pair, the terminated ones last.
    #[inline]
    pub fn outcomes(&self, pair: usize) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let stop = self.csr().stops[pair] as usize;
        self.table.range(pair).map(move |entry| self.table.outcome(pair, entry, entry >= stop))
    }

    /// The probability that a pair ends the episode.
    #[inline]
    pub fn termination(&self, pair: usize) -> f64 {
        let Csr { starts, stops, probability, .. } = self.csr();
        probability[stops[pair] as usize..starts[pair + 1] as usize].iter().fold(0.0, |a, p| a + p)
    }

    /// Whether a state is terminal, or as good as terminal: every action stays and pays nothing.
    pub fn is_absorbing(&self, state: usize) -> bool {
        let mut outcomes = self.space.range(state).flat_map(|pair| self.outcomes(pair));
        outcomes.all(|o| o.next == state && o.reward == 0.0 && o.noise == 0.0)
    }

    /// Whether any outcome ends the episode.
    pub fn terminates(&self) -> bool {
        !self.stops.is_empty()
    }

    /// Whether the outcomes of some pair differ in their rewards.
    #[inline]
    pub fn has_outcome_rewards(&self) -> bool {
        !self.table.outcome_reward.is_empty()
    }

    /// Whether any reward is noisy.
    pub fn has_noise(&self) -> bool {
        !self.table.noise.is_empty()
    }

    /// The start distribution, if the model has one: states in order, with positive probabilities.
    pub fn start(&self) -> Option<&[(usize, f64)]> {
        self.start.as_deref()
    }

    /// The start distribution or, if there is none, the uniform one over non-terminal states.
    pub fn start_or_uniform(&self) -> Vec<(usize, f64)> {
        self.start.clone().unwrap_or_else(|| {
            let open = (0..self.states()).filter(|&state| !self.space.is_terminal(state));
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

    /// The same model with the sign of every reward flipped: costs become rewards.
    #[must_use]
    pub fn negated(mut self) -> Self {
        for reward in self.table.reward.iter_mut().chain(&mut self.table.outcome_reward) {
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
        Place { state: self.state_labels.get(state).to_string(), action: None }
    }

    /// A pair by name, for messages.
    pub fn place(&self, pair: Pair) -> Place {
        let action = Some(self.action_labels.get(pair.action).to_string());
        Place { action, ..self.state_place(pair.state) }
    }
}
