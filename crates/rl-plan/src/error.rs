//! Why there is no answer.

use crate::Solution;
use rl_core::Mdp;
use std::fmt;

/// Bad input, or a problem with no trustworthy answer.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A policy, a parameter or a vector of values is invalid.
    #[error(transparent)]
    Input(#[from] rl_core::Error),
    /// The method or an option does not fit the problem. The message names one that does.
    #[error("{0}")]
    Unfit(String),
    /// At γ = 1, a loop gains without end.
    #[error(
        "the total is unbounded: a loop through {0} has a positive mean reward, or a negative \
         mean cost; use a discount below 1, a horizon or average reward"
    )]
    Unbounded(Loop),
    /// At γ = 1, a loop mixes gains and losses that balance, so its total has no limit.
    #[error(
        "the total is undefined: a loop through {0} mixes gains and losses whose average cannot \
         be told from 0; use a discount below 1, a horizon or average reward"
    )]
    Undefined(Loop),
    /// A cap ran out before the tolerance was met. Holds the best result, with its true bound.
    #[error(
        "{} did not converge: it stopped after {} iterations with an error bound of {:.2e}",
        .0.method, .0.iterations, .0.error_bound
    )]
    Limit(Box<Solution>),
    /// The method gave up short of the tolerance. Holds the best result, with its true bound.
    #[error(
        "{} stalled short of the tolerance, with an error bound of {:.2e}",
        .0.method, .0.error_bound
    )]
    Stalled(Box<Solution>),
    /// The [`Observer`](rl_core::Observer) stopped the computation.
    #[error(transparent)]
    Cancelled(#[from] rl_core::Cancelled),
    /// The equations of a policy are too close to singular for `f64`.
    #[error(
        "the policy's equations cannot be solved in 64-bit arithmetic, because it takes too long \
         to leave some states"
    )]
    IllConditioned,
}

impl Error {
    /// The best result of a method that reached a limit or stalled, or else the error itself.
    pub fn into_best(self) -> Result<Solution, Self> {
        match self {
            Self::Limit(best) | Self::Stalled(best) => Ok(*best),
            other => Err(other),
        }
    }

    /// Whether the request was at fault. Otherwise it was valid, but has no trustworthy answer.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Unfit(_))
    }
}

/// A loop that keeps the total reward from existing, by the indices of its states.
#[derive(Debug)]
pub(crate) struct Endless {
    pub(crate) states: Vec<usize>,
    /// Whether it surely gains. Otherwise its gains and losses may balance.
    pub(crate) gains: bool,
}

impl Endless {
    pub(crate) fn renamed(self, index: impl Fn(usize) -> usize) -> Self {
        Self { states: self.states.into_iter().map(index).collect(), ..self }
    }

    /// The error, with the names of the states. Those that the model lacks are left out.
    pub(crate) fn explain(mut self, mdp: &Mdp) -> Error {
        self.states.retain(|&state| state < mdp.states());
        let states = Loop::new(mdp, self.states);
        if self.gains { Error::Unbounded(states) } else { Error::Undefined(states) }
    }
}

/// States among which an episode can go on for ever. Displays the first few by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The states, in order of index.
    pub states: Vec<usize>,
    names: Vec<String>,
}

impl Loop {
    const SHOWN: usize = 8;

    fn new(mdp: &Mdp, mut states: Vec<usize>) -> Self {
        states.sort_unstable();
        states.dedup();
        let name = |&state: &usize| format!("`{}`", mdp.state_labels().get(state));
        Self { names: states.iter().take(Self::SHOWN).map(name).collect(), states }
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.states.len() == 1 { "state" } else { "states" };
        write!(f, "{noun} {}", self.names.join(", "))?;
        match self.states.len() - self.names.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
