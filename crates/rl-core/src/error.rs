//! What can be wrong with a model, a policy or a parameter.

use crate::{Labels, Pair};
use std::fmt;

/// An invalid model, policy or parameter.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its range.
    #[error("{name} must be {allowed}, not {value}")]
    Range {
        /// What the number is.
        name: &'static str,
        /// Its range, in words.
        allowed: &'static str,
        /// The number given.
        value: f64,
    },
    /// A slice has the wrong length.
    #[error("expected {expected} {what}, found {found}")]
    Length {
        /// What the slice holds.
        what: &'static str,
        /// The length that the model calls for.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// The rows of a model or policy are wrong. Holds the first few faults.
    #[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))]
    Faults(Vec<Fault>),
    /// The arguments do not fit together.
    #[error("{0}")]
    Invalid(String),
    /// An [`Observer`](crate::Observer) stopped the computation.
    #[error(transparent)]
    Cancelled(#[from] crate::Cancelled),
}

impl Error {
    /// Checks that a slice of `what` has the expected length.
    pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }
}

/// A state, or one of its actions, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The state's name.
    pub state: String,
    /// The action's name, if the fault lies in one action.
    pub action: Option<String>,
}

impl Place {
    pub(crate) fn of_state(states: &Labels, state: usize) -> Self {
        Self { state: states.get(state).to_string(), action: None }
    }

    pub(crate) fn of_pair(states: &Labels, actions: &Labels, pair: Pair) -> Self {
        let action = Some(actions.get(pair.action).to_string());
        Self { action, ..Self::of_state(states, pair.state) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "state `{}`", self.state)?;
        self.action.iter().try_for_each(|action| write!(f, ", action `{action}`"))
    }
}

/// One fault in the rows of a model or policy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A probability is negative or not finite.
    #[error("{0}: {1} is not a probability")]
    Probability(Place, f64),
    /// Probabilities do not sum to 1.
    #[error("{0}: the probabilities sum to {sum}, not 1", sum = (.1 * 1e9).round() / 1e9)]
    Sum(Place, f64),
    /// A reward is too large or not a number.
    #[error("{0}: a reward must be a number between -1e100 and 1e100, not {1:e}")]
    Reward(Place, f64),
    /// A standard deviation is negative or too large.
    #[error("{0}: noise must be a number between 0 and 1e100, not {1:e}")]
    Noise(Place, f64),
    /// A successor's index is not a state.
    #[error("{0}: there is no state with index {1}")]
    Successor(Place, usize),
    /// A state has no actions and is not declared terminal, so its name may be a typo.
    #[error("{0} has no actions: correct its name, give it rows, or declare it terminal")]
    NoActions(Place),
    /// A state is declared terminal but has actions.
    #[error("{0} is declared terminal but has actions")]
    TerminalActs(Place),
    /// A policy uses an action that the state does not offer.
    #[error("{0}: the action is not available in this state")]
    Unavailable(Place),
}

impl Fault {
    /// How many faults one error lists at most.
    pub const SHOWN: usize = 10;

    /// Where the fault lies.
    pub fn place(&self) -> &Place {
        match self {
            Self::Probability(place, _)
            | Self::Sum(place, _)
            | Self::Reward(place, _)
            | Self::Noise(place, _)
            | Self::Successor(place, _)
            | Self::NoActions(place)
            | Self::TerminalActs(place)
            | Self::Unavailable(place) => place,
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Faults(vec![fault])
    }
}
