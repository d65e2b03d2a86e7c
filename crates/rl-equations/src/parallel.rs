//! Work that is done on all cores and collected in order, so that threads never change a result.

use crate::Error;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Consecutive ranges of about `size` items.
pub(crate) fn even_tasks(count: usize, size: usize) -> Vec<Range<usize>> {
    (0..count).step_by(size).map(|first| first..count.min(first + size)).collect()
}

/// Calls `produce` for each task in parallel, and `consume` for each result in order. One wave of
/// results is consumed while the next is produced, so few exist at a time.
pub(crate) fn in_order<T: Sync, R: Send>(
    tasks: &[T],
    produce: impl Fn(&T) -> Result<R, Error> + Sync,
    mut consume: impl FnMut(R) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    if let [] | [_] = tasks {
        return tasks.iter().try_for_each(|task| consume(produce(task)?));
    }
    let mut ready: Vec<Result<R, Error>> = Vec::new();
    for wave in tasks.chunks(4 * rayon::current_num_threads()).chain([&[][..]]) {
        let (consumed, produced) = rayon::join(
            || ready.drain(..).try_for_each(|result| consume(result?)),
            || wave.par_iter().with_max_len(1).map(&produce).collect(),
        );
        consumed?;
        ready = produced;
    }
    Ok(())
}

/// Working memory that tasks borrow in turn.
#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    /// Lends an item to `work`. It is not lent again if that fails.
    pub(crate) fn with<R, E>(&self, work: impl FnOnce(&mut T) -> Result<R, E>) -> Result<R, E> {
        let items = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut item = items().pop().unwrap_or_default();
        let result = work(&mut item)?;
        items().push(item);
        Ok(result)
    }
}
