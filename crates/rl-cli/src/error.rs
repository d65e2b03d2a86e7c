//! The ways a command can fail, and their exit statuses.

use crate::fault::Fault;
use std::fmt::Display;
use std::path::Path;

/// Why a command failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad input at known places in a config or on the command line.
    #[error("{}", Fault::render(.0, false))]
    Config(Vec<Fault>),
    /// Other bad input.
    #[error("{0}")]
    Input(String),
    /// No trustworthy answer: not converged, unbounded, or a fault in reading or writing.
    #[error("{0}")]
    Failed(String),
    /// An [`Observer`](rl_core::Observer) stopped the work.
    #[error(transparent)]
    Cancelled(#[from] rl_core::Cancelled),
}

impl Error {
    /// The exit status: 2 for bad input, 1 otherwise.
    pub fn status(&self) -> u8 {
        match self {
            Self::Config(_) | Self::Input(_) => 2,
            Self::Failed(_) | Self::Cancelled(_) => 1,
        }
    }

    pub(crate) fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    /// Turns an I/O error into one that says what was being done to which file.
    pub(crate) fn io<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::Failed(format!("cannot {verb} {}: {cause}", path.display()))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Config(vec![fault])
    }
}

impl From<Vec<Fault>> for Error {
    fn from(faults: Vec<Fault>) -> Self {
        Self::Config(faults)
    }
}

impl From<rl_core::Error> for Error {
    fn from(error: rl_core::Error) -> Self {
        match error {
            rl_core::Error::Cancelled(cancelled) => cancelled.into(),
            error => Self::input(error),
        }
    }
}

impl From<rl_models::Error> for Error {
    fn from(error: rl_models::Error) -> Self {
        match error {
            rl_models::Error::Io(cause) => Self::Failed(cause.to_string()),
            other => Self::input(other),
        }
    }
}

impl From<rl_plan::Error> for Error {
    fn from(error: rl_plan::Error) -> Self {
        match error {
            rl_plan::Error::Cancelled { .. } => rl_core::Cancelled.into(),
            _ if error.is_bad_input() => Self::input(error),
            _ => Self::Failed(error.to_string()),
        }
    }
}
