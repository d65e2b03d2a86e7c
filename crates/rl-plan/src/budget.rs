//! Caps on work.

use std::time::Instant;

/// How long a solver may go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// The most sweeps, or rounds of policy iteration.
    pub(crate) sweeps: u64,
    pub(crate) deadline: Option<Instant>,
}

impl Budget {
    pub(crate) const UNLIMITED: Self = Self { sweeps: u64::MAX, deadline: None };

    /// Whether a solver that has made this many sweeps must stop.
    pub(crate) fn is_spent(self, sweeps: u64) -> bool {
        sweeps >= self.sweeps || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// What is left after some sweeps.
    pub(crate) fn after(self, sweeps: u64) -> Self {
        Self { sweeps: self.sweeps.saturating_sub(sweeps), ..self }
    }

    /// The same deadline, with no more than this many sweeps.
    pub(crate) fn at_most(self, sweeps: u64) -> Self {
        Self { sweeps: self.sweeps.min(sweeps), ..self }
    }

    /// The same deadline, for work that does not count as sweeps.
    pub(crate) fn time_only(self) -> Self {
        Self { sweeps: u64::MAX, ..self }
    }
}
