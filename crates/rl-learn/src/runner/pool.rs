//! Buffers that finished runs leave for later ones.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Freed in bulk, large buffers go back to the operating system, and each new batch of runs would pay
/// to fault them in again. Each thread keeps its own, which are still in its cache.
pub(crate) struct Pool<T>(Vec<Mutex<Vec<T>>>);

impl<T> Pool<T> {
    pub(crate) fn new() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }

    pub(crate) fn take(&self) -> Option<T> {
        self.own().pop()
    }

    pub(crate) fn give(&self, spare: T) {
        self.own().push(spare);
    }

    fn own(&self) -> MutexGuard<'_, Vec<T>> {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.0.len();
        self.0[thread].lock().unwrap_or_else(PoisonError::into_inner)
    }
}
