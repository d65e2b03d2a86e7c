//! When a solver stops: the accuracy that it aims for, and the work that it may do.

use crate::numbers::larger;
use crate::tuning::{ROUNDING, TINY};
use rl_core::{Cancelled, Observer, Progress};
use std::time::Instant;

/// An error that is small enough: absolute for values above 1, and relative below.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Accuracy {
    /// 0 asks for all that rounding allows.
    pub(crate) tolerance: f64,
    /// The size of the largest value, as far as it is known, but at most 1.
    pub(crate) scale: f64,
    /// Whether each value is measured against its own size, and not against `scale`.
    pub(crate) each: bool,
}

impl Accuracy {
    /// The error allowed in all values alike.
    pub(crate) fn uniform(self) -> f64 {
        self.tolerance * self.scale
    }

    /// The size that the error in a value is measured against.
    #[inline]
    pub(crate) fn size(self, value: f64) -> f64 {
        larger(value.abs(), if self.each { TINY } else { self.scale })
    }

    /// The error allowed in a value. It is never below the value's last few digits.
    #[inline]
    pub(crate) fn at(self, value: f64) -> f64 {
        let size = self.size(value);
        larger(self.tolerance * -larger(-size, -1.0), 2.0 * f64::EPSILON * size)
    }

    /// How many times too large a proven `error` in a value is.
    #[inline]
    pub(crate) fn excess(self, value: f64, error: f64) -> f64 {
        error / if self.tolerance > 0.0 { self.at(value) } else { ROUNDING * self.size(value) }
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { tolerance: factor * self.tolerance, ..self }
    }

    /// Every value to its last digits.
    pub(crate) fn utmost(self) -> Self {
        Self { tolerance: 0.0, each: true, ..self }
    }
}

/// Counts sweeps, reports them, and tells when a cap is reached or the caller has cancelled.
#[derive(Clone, Debug)]
pub(crate) struct Work {
    sweeps: f64,
    /// The share of the model that a sweep covers at present.
    pub(crate) share: f64,
    /// The most sweeps, or rounds of policy iteration.
    pub(crate) cap: u64,
    /// The sweeps that there will be, if that is known.
    pub(crate) total: Option<u64>,
    deadline: Option<Instant>,
    observer: Observer,
}

impl Work {
    pub(crate) fn new(cap: Option<u64>, deadline: Option<Instant>, observer: Observer) -> Self {
        let cap = cap.unwrap_or(u64::MAX);
        Self { sweeps: 0.0, share: 1.0, cap, total: None, deadline, observer }
    }

    pub(crate) fn unlimited() -> Self {
        Self::new(None, None, Observer::default())
    }

    /// The same deadline and observer, for work on the side that the cap does not count.
    pub(crate) fn uncapped(&self) -> Self {
        Self { cap: u64::MAX, total: None, ..self.clone() }
    }

    /// Counts some sweeps, and says whether more are allowed.
    pub(crate) fn spend(&mut self, sweeps: usize) -> bool {
        let before = self.sweeps as u64;
        self.sweeps += self.share * sweeps as f64;
        if self.sweeps as u64 > before {
            self.report();
        }
        !self.is_spent()
    }

    /// Tells the observer how far the work has come. If it cancels, the work is spent.
    pub(crate) fn report(&self) {
        let progress = Progress::new("sweeps", self.sweeps as u64);
        _ = self.observer.report(self.total.map_or(progress, |total| progress.of(total)));
    }

    pub(crate) fn sweeps(&self) -> u64 {
        self.sweeps.round() as u64
    }

    pub(crate) fn left(&self) -> u64 {
        self.cap.saturating_sub(self.sweeps as u64)
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left() == 0 || self.is_interrupted()
    }

    /// Whether the time is up or the caller has cancelled.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.check().is_err() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn check(&self) -> Result<(), Cancelled> {
        self.observer.check()
    }
}

/// When a solver stops.
pub(crate) struct Target<'w> {
    /// The |T v − v| that is small enough.
    pub(crate) residual: Accuracy,
    pub(crate) work: &'w mut Work,
}

impl Target<'_> {
    /// A gain too small to change an action for.
    pub(crate) fn margin(&self) -> f64 {
        self.residual.uniform() / 8.0
    }
}
