//! A priority queue in which an item's priority can rise.

use std::collections::BinaryHeap;

/// Small whole numbers, each queued at most once, by positive priority.
///
/// Raising an item leaves its old entry in the heap, to be skipped when it comes up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    /// The bits of positive floats sort as the floats do.
    heap: BinaryHeap<(u64, u32)>,
    /// The bits of each item's priority; 0 if it is not queued.
    priorities: Vec<u64>,
}

impl Queue {
    /// Queues an item, unless it is there with a higher priority.
    #[inline]
    pub(crate) fn raise(&mut self, item: usize, priority: f64) {
        if item >= self.priorities.len() {
            self.priorities.resize(item + 1, 0);
        }
        if priority.to_bits() > self.priorities[item] {
            self.priorities[item] = priority.to_bits();
            self.heap.push((priority.to_bits(), item as u32));
            if self.heap.len() > 2 * self.priorities.len() {
                self.rebuild();
            }
        }
    }

    /// Removes the item with the highest priority.
    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<usize> {
        if self.heap.is_empty() { None } else { self.pop_current() }
    }

    fn pop_current(&mut self) -> Option<usize> {
        loop {
            let (priority, item) = self.heap.pop()?;
            if self.priorities[item as usize] == priority {
                self.priorities[item as usize] = 0;
                return Some(item as usize);
            }
        }
    }

    /// Drops the old entries, so that memory stays linear in the items.
    #[cold]
    fn rebuild(&mut self) {
        self.heap.clear();
        self.heap.extend(self.priorities.iter().copied().zip(0..).filter(|&(bits, _)| bits > 0));
    }
}
