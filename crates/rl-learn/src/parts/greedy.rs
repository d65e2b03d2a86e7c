//! The best actions of a row, and how one random word chooses among them.
//!
//! A word's size decides whether to explore, and its remainder picks among the candidates: all
//! actions, or the greedy ones. Each action's probability is then exact to 2⁻³¹.

use crate::rules::larger;
use rl_core::Generator;
use std::hint::select_unpredictable;

/// The largest value of a row, and enough about the rest that most updates need no new search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Best {
    /// The maximum; 0 for an empty row.
    pub(crate) value: f64,
    /// At least as large as every other slot's value, and equal to the maximum only if one is.
    rival: f64,
    /// A slot that reaches the maximum.
    leader: usize,
}

impl Best {
    #[inline(always)]
    pub(crate) fn of(row: &[f64]) -> Self {
        let value = row.first().copied().unwrap_or(0.0);
        let mut best = Self { value, rival: f64::NEG_INFINITY, leader: 0 };
        for (slot, &q) in row.iter().enumerate().skip(1) {
            best = Self {
                value: larger(q, best.value),
                rival: larger(if q < best.value { q } else { best.value }, best.rival),
                leader: select_unpredictable(q > best.value, slot, best.leader),
            };
        }
        best
    }

    /// Sets a value of the row that this is the best of.
    #[inline(always)]
    pub(crate) fn set(&mut self, row: &mut [f64], slot: usize, value: f64) {
        let old = std::mem::replace(&mut row[slot], value);
        if slot == self.leader && value > self.rival {
            self.value = value;
        } else if old < self.value && value < self.value {
            self.rival = larger(value, self.rival);
        } else if value != old {
            *self = Self::of(row);
        }
    }

    #[inline(always)]
    pub(crate) fn rival(self) -> f64 {
        self.rival
    }

    #[inline(always)]
    pub(crate) fn is_tied(self) -> bool {
        self.rival >= self.value
    }

    /// The greedy slot that a word picks.
    #[inline(always)]
    pub(crate) fn pick(self, row: &[f64], word: u32) -> usize {
        if !self.is_tied() {
            self.leader
        } else if row.len() <= 8 {
            pick_of_eight(ties(row, self.value) as u8, word)
        } else {
            self.pick_of_many(row, word)
        }
    }

    fn pick_of_many(self, row: &[f64], word: u32) -> usize {
        let count = |part: &[f64]| part.iter().filter(|&&q| q == self.value).count();
        let mut rank = any(count(row).max(1), word);
        for (skipped, part) in row.chunks(8).enumerate() {
            let ties = ties(part, self.value) as u8;
            match rank.checked_sub(ties.count_ones() as usize) {
                Some(rest) => rank = rest,
                None => return 8 * skipped + pick_of_eight(ties, rank as u32),
            }
        }
        self.leader
    }
}

/// The largest value of a row; 0 if it is empty.
#[inline(always)]
pub(crate) fn maximum(row: &[f64]) -> f64 {
    let max = |max, &q: &f64| larger(q, max);
    if row.len() <= 8 {
        return row.split_first().map_or(0.0, |(&first, rest)| rest.iter().fold(first, max));
    }
    // Several running maxima let neighbouring comparisons overlap.
    let (chunks, rest) = row.as_chunks::<8>();
    let merge = |a: [f64; 8], b: &[f64; 8]| std::array::from_fn(|i| larger(b[i], a[i]));
    chunks[1..].iter().fold(chunks[0], merge).iter().chain(rest).fold(row[0], max)
}

/// A bit for each slot of a short row that has this value.
#[inline(always)]
pub(crate) fn ties(row: &[f64], value: f64) -> u32 {
    row.iter().rfold(0, |ties, &q| ties << 1 | u32::from(q == value))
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

/// How a word picks from each set of up to eight slots.
struct Picks {
    /// ⌈2⁶⁴ / n⌉ for a set of n. Times a word, it gives (word mod n) / n as a binary fraction.
    reciprocals: [u64; 256],
    /// The slot for each value of that fraction's first three bits, which tell all n ≤ 8 apart.
    slots: [[u8; 8]; 256],
}

static PICKS: Picks = {
    let mut picks = Picks { reciprocals: [0; 256], slots: [[0; 8]; 256] };
    let mut set = 1;
    while set < 256 {
        let count = (set as u8).count_ones() as usize;
        picks.reciprocals[set] = (u64::MAX / count as u64).wrapping_add(1);
        let (mut rest, mut rank) = (set, 0);
        while rest != 0 {
            picks.slots[set][8 * rank / count] = rest.trailing_zeros() as u8;
            (rest, rank) = (rest & (rest - 1), rank + 1);
        }
        set += 1;
    }
    picks
};

/// Candidate number (word mod n), of the n whose bits are set, with no branch and no division.
#[inline(always)]
pub(crate) fn pick_of_eight(candidates: u8, word: u32) -> usize {
    let fraction = PICKS.reciprocals[usize::from(candidates)].wrapping_mul(word.into());
    PICKS.slots[usize::from(candidates)][(fraction >> 61) as usize].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cached_best_picks_as_a_plain_search_does() {
        let mut rng = Generator::new(1);
        for length in [1, 2, 3, 7, 8, 9, 50, 200] {
            let mut row = vec![0.0; length];
            let mut best = Best::of(&row);
            for _ in 0..5000 {
                best.set(&mut row, rng.below(length), rng.below(6) as f64 - 3.0);
                let (greedy, word): (Vec<_>, _) =
                    (rl_core::greedy_set(&row, 0.0).collect(), rng.word());
                assert_eq!((best.value, best.is_tied()), (row[greedy[0]], greedy.len() > 1));
                assert_eq!(best.pick(&row, word), greedy[word as usize % greedy.len()]);
            }
        }
    }
}
