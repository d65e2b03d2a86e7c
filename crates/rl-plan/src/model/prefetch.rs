//! Asking for rows before they are needed, when they are visited out of order.

use super::Model;
use rl_core::Csr;

/// How many rows cover the wait for memory.
const DISTANCE: usize = 8;

/// Whether a model is too large to stay in the nearer caches. If not, hints only cost time.
#[inline(always)]
fn pays(rows: &Csr) -> bool {
    rows.next.len() >= crate::tuning::PARALLEL && rows.row_of.is_empty()
}

/// Prepares for the rows a little after `pairs[at]`: first their bounds, later their entries.
#[inline(always)]
pub(crate) fn ahead(rows: &Csr, pairs: &[u32], at: usize) {
    if !pays(rows) {
        return;
    }
    if let Some(&pair) = pairs.get(at + 2 * DISTANCE) {
        hint(rows.starts, pair as usize);
        hint(rows.reward, pair as usize);
    }
    if let Some(&start) = pairs.get(at + DISTANCE).and_then(|&pair| rows.starts.get(pair as usize))
    {
        entries(rows, start as usize);
    }
}

/// Prepares for the rows that follow a pair's in the model.
#[inline(always)]
pub(crate) fn beyond(rows: &Csr, pair: usize) {
    if pays(rows) {
        entries(rows, rows.starts[pair] as usize + 128);
    }
}

/// Prepares for about a dozen entries. The processor follows a longer row by itself.
#[inline(always)]
fn entries(rows: &Csr, start: usize) {
    hint(rows.next, start);
    hint(rows.next, start + 8);
    hint(rows.probability, start);
    hint(rows.probability, start + 8);
}

/// Starts loading `items[index]`. The index may be out of range.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn hint<T>(items: &[T], index: usize) {
    let _address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accepts any address: it never
    // faults, and changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// Prepares for the rows of states that are visited in a known order. Each of the three arrays on
/// the way to a state's entries is asked for once the one before it has arrived.
pub(crate) struct States<'a, I> {
    model: &'a Model<'a>,
    states: I,
    /// The last states that were announced, in a ring.
    recent: [u32; 4 * DISTANCE],
    count: usize,
}

impl<'a, I: ExactSizeIterator<Item = u32>> States<'a, I> {
    pub(crate) fn new(model: &'a Model<'a>, states: I) -> Self {
        let mut this = Self { model, states, recent: [0; 4 * DISTANCE], count: 2 * DISTANCE };
        if this.states.len() > 4 * DISTANCE {
            (0..3 * DISTANCE).for_each(|_| this.advance());
        }
        this
    }

    /// To be called once for each state that is visited.
    #[inline(always)]
    pub(crate) fn advance(&mut self) {
        let Model { offsets, rows, .. } = self.model;
        let Some(state) = self.states.next().filter(|_| pays(rows)) else { return };
        self.count += 1;
        self.recent[self.count % (4 * DISTANCE)] = state;
        hint(offsets, state as usize);
        let first =
            |back| offsets[self.recent[(self.count - back) % (4 * DISTANCE)] as usize] as usize;
        hint(rows.starts, first(DISTANCE));
        hint(rows.stops, first(DISTANCE));
        hint(rows.reward, first(DISTANCE));
        entries(rows, rows.starts[first(2 * DISTANCE)] as usize);
    }
}
