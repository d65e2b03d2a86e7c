//! Arrays that know where they have changed.

use rl_core::Space;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The items of a table. A large one notes which have changed since it was made, so that a short run on
/// it is read out, and undone by [`clone_from`](Clone::clone_from), without a pass over all of them.
#[derive(Debug)]
pub(crate) struct Tracked<T> {
    items: Vec<T>,
    /// A flag for each item, or none if changes are not noted.
    changed: Vec<bool>,
    /// Identifies the items that it was made with, and is shared by its clones. 0 if changes are not noted.
    pub(crate) origin: u64,
}

impl<T> Tracked<T> {
    /// Smaller arrays stay in the cache, where a pass takes next to no time.
    const LEAST_BYTES: usize = 1 << 21;

    pub(crate) fn new(items: Vec<T>) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        if size_of_val(&items[..]) < Self::LEAST_BYTES {
            return Self { items, changed: Vec::new(), origin: 0 };
        }
        Self { changed: vec![false; items.len()], items, origin: NEXT.fetch_add(1, Relaxed) }
    }

    /// Whether changes are noted.
    #[inline(always)]
    pub(crate) fn is_tracked(&self) -> bool {
        !self.changed.is_empty()
    }

    /// All items, of which the caller changes at most the one at `index`.
    #[inline(always)]
    pub(crate) fn mut_at(&mut self, index: usize) -> &mut [T] {
        if let Some(changed) = self.changed.get_mut(index) {
            std::hint::cold_path();
            *changed = true;
        }
        &mut self.items
    }

    /// All items, of which the caller changes only those that it has changed before, or any if changes
    /// are not noted.
    #[inline(always)]
    pub(crate) fn mut_noted(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// All items, of which any may be changed. So changes are no longer noted.
    #[inline]
    pub(crate) fn mut_all(&mut self) -> &mut Vec<T> {
        if self.is_tracked() {
            (self.changed, self.origin) = Default::default();
        }
        &mut self.items
    }

    /// The indices of the items that may have changed, in order, if they are noted.
    pub(crate) fn changed(&self) -> Option<impl Iterator<Item = usize>> {
        self.is_tracked().then(|| raised(&self.changed))
    }
}

/// The states of some pairs, given by their indices in order.
pub(crate) fn states_of(space: &Space, pairs: impl Iterator<Item = usize>) -> Vec<usize> {
    let (mut states, ends, mut state) = (Vec::new(), &space.offsets()[1..], 0);
    for index in pairs {
        // The next state is mostly near, so the search doubles its range from here.
        let mut reach = 1;
        while ends.get(state + reach).is_some_and(|&end| end as usize <= index) {
            reach *= 2;
        }
        let near = &ends[state..ends.len().min(state + reach)];
        state += near.partition_point(|&end| end as usize <= index);
        if states.last() != Some(&state) {
            states.push(state);
        }
    }
    states
}

/// The indices of the flags that are true.
fn raised(flags: &[bool]) -> impl Iterator<Item = usize> {
    // Most blocks have none, and in the rest a branch on each flag could not be predicted.
    let (mut indices, mut found) = (Vec::new(), [0; 64]);
    for (block, some) in flags.chunks(64).enumerate() {
        if some.iter().fold(false, |any, &flag| any | flag) {
            let mut count = 0;
            for (i, &flag) in some.iter().enumerate() {
                found[count % 64] = 64 * block + i;
                count += usize::from(flag);
            }
            indices.extend_from_slice(&found[..count]);
        }
    }
    indices.into_iter()
}

impl<T> Deref for Tracked<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: Copy> Clone for Tracked<T> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), changed: self.changed.clone(), origin: self.origin }
    }

    fn clone_from(&mut self, source: &Self) {
        if self.is_tracked() && self.origin == source.origin {
            for index in raised(&self.changed).chain(raised(&source.changed)) {
                self.items[index] = source.items[index];
            }
        } else {
            self.items.clone_from(&source.items);
        }
        self.changed.clone_from(&source.changed);
        self.origin = source.origin;
    }
}
