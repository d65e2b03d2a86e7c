//! The best actions of a row, and how one random word chooses among them.
//!
//! A word's size decides whether to explore, and its remainder picks among the candidates: all
//! actions, or the greedy ones. Each action's probability is then exact to 2⁻³¹.

use crate::rules::larger;
use rl_core::Generator;

/// The largest value of a row, and where it stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Best {
    /// The maximum; 0 for an empty row.
    pub(crate) value: f64,
    /// A bit for each slot that reaches it, in rows of at most [`Best::SLOTS`]; otherwise 0.
    pub(crate) ties: u64,
}

impl Best {
    pub(crate) const SLOTS: usize = u64::BITS as usize;

    #[inline(always)]
    pub(crate) fn of(row: &[f64]) -> Self {
        match *row {
            [a, b] => Self::scan(&[a, b]),
            [a, b, c, d] => Self::scan(&[a, b, c, d]),
            _ => Self::scan(row),
        }
    }

    #[inline(always)]
    fn scan(row: &[f64]) -> Self {
        let value = maximum(row);
        let bits = |ties, q: &f64| ties << 1 | u64::from(*q == value);
        Self { value, ties: if row.len() <= Self::SLOTS { row.iter().rfold(0, bits) } else { 0 } }
    }

    /// The best of `row`, given that `self` was the best before the value at `slot` changed.
    #[inline(always)]
    pub(crate) fn after(self, row: &[f64], slot: usize) -> Self {
        // A short row is scanned sooner than the branches below are mispredicted.
        if row.len() <= 8 || self.ties == 0 {
            return Self::of(row);
        }
        let (value, bit) = (row[slot], 1 << slot);
        if value > self.value {
            Self { value, ties: bit }
        } else if value == self.value {
            Self { ties: self.ties | bit, ..self }
        } else if self.ties != bit {
            Self { ties: self.ties & !bit, ..self }
        } else {
            Self::scan(row)
        }
    }

    /// The greedy slot that a word picks.
    #[inline(always)]
    pub(crate) fn pick(self, row: &[f64], word: u32) -> usize {
        if self.ties == 0 {
            return self.pick_by_scan(row, word);
        }
        Self::pick_tied(self.ties, word)
    }

    /// Slot number (word mod n), of the n > 0 whose bits are set.
    #[inline(always)]
    pub(crate) fn pick_tied(mut ties: u64, word: u32) -> usize {
        if ties & (ties - 1) != 0 {
            for _ in 0..word % ties.count_ones() {
                ties &= ties - 1;
            }
        }
        ties.trailing_zeros() as usize
    }

    /// For long rows, and for rows that have diverged to NaN, where any slot will do.
    fn pick_by_scan(self, row: &[f64], word: u32) -> usize {
        let count = row.iter().filter(|&&q| q == self.value).count().max(1);
        let mut slots = (0..row.len()).filter(|&slot| row[slot] == self.value);
        slots.nth(word as usize % count).unwrap_or_else(|| any(row.len(), word))
    }
}

/// The largest value of a row; 0 if it is empty.
#[inline(always)]
pub(crate) fn maximum(row: &[f64]) -> f64 {
    // Four running maxima let neighbouring comparisons overlap.
    let (quads, rest) = row.as_chunks::<4>();
    let merge = |a: [f64; 4], b: [f64; 4]| std::array::from_fn(|i| larger(a[i], b[i]));
    let head = quads.iter().copied().reduce(merge);
    let head = head.map(|[a, b, c, d]| larger(larger(a, c), larger(b, d)));
    head.into_iter().chain(rest.iter().copied()).reduce(larger).unwrap_or(0.0)
}

/// Whether a word explores.
#[inline(always)]
pub(crate) fn explores(word: u32, epsilon: f64) -> bool {
    f64::from(word) < epsilon * Generator::WORDS
}

/// The slot that a word picks from all `slots`.
#[inline(always)]
pub(crate) fn any(slots: usize, word: u32) -> usize {
    (word % slots as u32) as usize
}
