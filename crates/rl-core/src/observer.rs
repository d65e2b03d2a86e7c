//! Following long computations, and cancelling them.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How far a computation has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted, in the plural: `"sweeps"`, `"runs"` or `"states"`, for example.
    pub unit: &'static str,
    /// How many are done.
    pub done: u64,
    /// How many there will be, if that is known.
    pub total: Option<u64>,
    /// A solver's estimate of its remaining error, if it has one.
    pub error: Option<f64>,
}

impl Progress {
    /// `done` units of an unknown number.
    pub fn new(unit: &'static str, done: u64) -> Self {
        Self { unit, done, total: None, error: None }
    }

    /// Sets the total.
    #[must_use]
    pub fn of(self, total: u64) -> Self {
        Self { total: Some(total), ..self }
    }

    /// Sets the remaining error.
    #[must_use]
    pub fn error(self, error: f64) -> Self {
        Self { error: Some(error), ..self }
    }
}

/// The error of a computation that its [`Observer`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// A callback that receives [`Progress`], from any thread, and may cancel the computation.
///
/// Cancelling is final, and holds for all clones. The default observer does nothing.
///
/// ```
/// use rl_core::{Observer, Progress};
/// use std::ops::ControlFlow::{Break, Continue};
///
/// let observer = Observer::new(|now| if now.done == 10 { Break(()) } else { Continue(()) });
/// assert!(observer.report(Progress::new("sweeps", 9)).is_ok());
/// assert!(observer.report(Progress::new("sweeps", 10)).is_err());
/// assert!(observer.report(Progress::new("sweeps", 11)).is_err());
/// ```
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Callback<OnProgress>>>);

type OnProgress = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

struct Callback<F: ?Sized> {
    cancelled: AtomicBool,
    call: F,
}

impl Observer {
    /// An observer that calls `call`, and cancels once it breaks. Calls may come thousands of
    /// times a second, so they should be cheap.
    pub fn new(call: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Callback { cancelled: AtomicBool::new(false), call })))
    }

    /// Passes on the progress, and fails if the computation is to stop.
    #[inline]
    pub fn report(&self, progress: Progress) -> Result<(), Cancelled> {
        self.check()?;
        if let Some(callback) = &self.0
            && (callback.call)(progress).is_break()
        {
            self.cancel();
        }
        self.check()
    }

    /// Cancels from outside the callback. The default observer cannot be cancelled.
    pub fn cancel(&self) {
        self.0.iter().for_each(|callback| callback.cancelled.store(true, Ordering::Relaxed));
    }

    /// Fails if the computation has been cancelled.
    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        match &self.0 {
            Some(callback) if callback.cancelled.load(Ordering::Relaxed) => Err(Cancelled),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").field("cancelled", &self.check().is_err()).finish()
    }
}
