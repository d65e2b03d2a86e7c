//! A model as complete arrays, for callers that make them in bulk.

use crate::Error;

/// The compressed sparse rows of a model, which [`Rows::from_arrays`](crate::Rows::from_arrays)
/// takes over without copying. An optional array is left empty where the model has no use for it.
///
/// Pairs that lead to the same distribution, a *post-decision state*, may share one row. A sweep
/// then takes that row's expectation once.
///
/// ```
/// use rl_core::{Arrays, Labels, Rows};
///
/// // Replacing a machine leads to the same row, whatever its state.
/// let arrays = Arrays {
///     pair_offsets: vec![0, 2, 4],
///     actions: vec![0, 1, 0, 1],
///     reward: vec![10.0, -5.0, 4.0, -8.0],
///     row_of: vec![0, 0, 1, 0],
///     row_offsets: vec![0, 2, 3],
///     next: vec![0, 1, 1],
///     probability: vec![0.7, 0.3, 1.0],
///     ..Arrays::default()
/// };
/// let (states, actions) = (Labels::names(["new", "worn"]), Labels::names(["run", "replace"]));
/// let mdp = Rows::from_arrays(states, actions, arrays)?.build()?;
/// assert_eq!((mdp.pairs(), mdp.rows(), mdp.transitions()), (4, 2, 3));
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrays {
    /// Where each state's pairs start, followed by the number of pairs.
    pub pair_offsets: Vec<u32>,
    /// The action of each pair, increasing within a state.
    pub actions: Vec<u32>,
    /// What each pair pays, whatever its outcome.
    pub reward: Vec<f64>,
    /// Optional: the row of each pair. Without it, row `i` belongs to pair `i`.
    pub row_of: Vec<u32>,
    /// Where each row's outcomes start, followed by the number of outcomes.
    pub row_offsets: Vec<u32>,
    /// The successor of each outcome.
    pub next: Vec<u32>,
    /// The probability of each outcome.
    pub probability: Vec<f64>,
    /// Optional: what each outcome pays on top of its pair's reward.
    pub outcome_reward: Vec<f64>,
    /// Optional: the standard deviation of each outcome's reward.
    pub noise: Vec<f64>,
    /// Optional: whether each outcome ends the episode. One that enters a terminal state does.
    pub terminated: Vec<bool>,
}

impl Arrays {
    /// Checks that the arrays fit together. Their numbers are checked when the model is built.
    pub(crate) fn check(&self, states: usize, actions: usize) -> Result<(), Error> {
        let (pairs, outcomes) = (self.actions.len(), self.next.len());
        Error::check_length("pair offsets", states + 1, self.pair_offsets.len())?;
        Error::check_length("rewards", pairs, self.reward.len())?;
        Error::check_length("probabilities", outcomes, self.probability.len())?;
        if self.row_of.is_empty() {
            Error::check_length("row offsets", pairs + 1, self.row_offsets.len())?;
        }
        for (what, expected, found) in [
            ("row indices", pairs, self.row_of.len()),
            ("rewards of outcomes", outcomes, self.outcome_reward.len()),
            ("standard deviations", outcomes, self.noise.len()),
            ("termination flags", outcomes, self.terminated.len()),
        ] {
            if found != 0 {
                Error::check_length(what, expected, found)?;
            }
        }
        check_offsets("pair", &self.pair_offsets, pairs)?;
        check_offsets("row", &self.row_offsets, outcomes)?;
        match self.actions.iter().max().filter(|&&last| last as usize >= actions) {
            Some(last) => Err(Error::Invalid(format!("there is no action with index {last}"))),
            None => Ok(()),
        }
    }
}

fn check_offsets(what: &str, offsets: &[u32], end: usize) -> Result<(), Error> {
    if offsets.first() == Some(&0)
        && offsets[offsets.len() - 1] as usize == end
        && offsets.is_sorted()
    {
        return Ok(());
    }
    Err(Error::Invalid(format!("{what} offsets must rise from 0 to {end}")))
}
