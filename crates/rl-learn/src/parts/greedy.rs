//! The best actions of a row, and how one random word picks among them.
//!
//! The word's remainder by the number of candidates picks one. That leaves its size to decide whether
//! to explore, and each action's probability is still exact to 2⁻³¹.

use crate::rules::larger;
use fearless_simd::{Level, dispatch, f64x2, prelude::*};
use rl_core::Space;
use std::array::from_fn;
use std::hint::select_unpredictable;

/// A row of up to this many actions is searched in vector registers, without a branch.
pub(crate) const NARROW: usize = 8;

/// Which actions of a state a uniform choice is among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    /// Those with the largest value.
    Greedy,
    /// All that are available.
    All,
}

/// The most actions in a state.
pub(crate) fn width(space: &Space) -> usize {
    space.offsets().windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize
}

/// The slot of a row that a word picks.
#[inline(always)]
pub(crate) fn pick(row: &[f64], among: Among, word: u32) -> usize {
    if row.len() > NARROW {
        return Best::of(row).pick(row, among, word);
    }
    pick_bit([ties(row, maximum(row)), slots(row.len())][among as usize], word)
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
    let merge = |a: [f64; 8], b: &[f64; 8]| from_fn(|i| larger(b[i], a[i]));
    chunks[1..].iter().fold(chunks[0], merge).iter().chain(rest).fold(row[0], max)
}

/// A bit for each slot of a narrow row that has this value.
#[inline(always)]
pub(crate) fn ties(row: &[f64], value: f64) -> u8 {
    row.iter().rfold(0, |ties, &q| ties << 1 | u8::from(q == value))
}

/// A bit for each slot of a narrow row.
#[inline(always)]
pub(crate) fn slots(len: usize) -> u8 {
    ((1u32 << len) - 1) as u8
}

/// The largest of the first `len` values, and a bit for each of them that reaches it.
#[inline(always)]
pub(crate) fn search<const N: usize>(row: [[f64; 2]; N], len: usize) -> (f64, u8) {
    dispatch!(Level::baseline(), simd => {
        let ceilings = CEILINGS[len % 16].as_chunks::<2>().0;
        let load = |values| f64x2::load_array_ref(simd, values);
        let row: [_; N] = from_fn(|i| load(&row[i]).min(load(&ceilings[i])));
        let top = row[1..].iter().fold(row[0], |top, &part| top.max(part));
        let top = top.max(top.rotate_elements_left::<1>());
        let ties = row.iter().rfold(0, |ties, part| ties << 2 | part.simd_eq(top).to_bitmask());
        (top[0], ties as u8 & SLOTS[len % 16])
    })
}

/// Sets one of the `len` values that `values` begins with, and searches them. Changing the row in
/// registers spares the search a wait for the value to reach memory.
#[inline(always)]
pub(crate) fn set_narrow<const N: usize>(
    values: &mut [f64],
    len: usize,
    slot: usize,
    value: f64,
) -> (f64, u8) {
    let row: &mut [[f64; 2]; N] = values.as_chunks_mut().0.first_chunk_mut().expect("padding");
    let hits = ONE_HOT[slot % NARROW].as_chunks::<2>().0;
    *row = from_fn(|i| {
        from_fn(|j| {
            let (old, hit) = (row[i][j].to_bits(), hits[i][j]);
            f64::from_bits(old ^ (old ^ value.to_bits()) & hit)
        })
    });
    search(*row, len)
}

/// For each slot, all bits there and none elsewhere.
static ONE_HOT: [[u64; NARROW]; NARROW] = {
    let (mut masks, mut slot) = ([[0; NARROW]; NARROW], 0);
    while slot < NARROW {
        masks[slot][slot] = u64::MAX;
        slot += 1;
    }
    masks
};

/// For each length, +∞ in the row's slots and −∞ after them.
static CEILINGS: [[f64; NARROW]; 16] = {
    let (mut ceilings, mut len) = ([[f64::NEG_INFINITY; NARROW]; 16], 1);
    while len <= NARROW {
        ceilings[len] = ceilings[len - 1];
        ceilings[len][len - 1] = f64::INFINITY;
        len += 1;
    }
    ceilings
};
static SLOTS: [u8; 16] = [0, 1, 3, 7, 15, 31, 63, 127, 255, 0, 0, 0, 0, 0, 0, 0];

/// The largest value of a wide row, and enough about the rest that most updates need no new search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Best {
    /// The maximum; 0 for an empty row.
    pub(crate) value: f64,
    /// At least as large as every other slot's value, and equal to the maximum only if one is.
    rival: f64,
    /// A slot that reaches the maximum.
    leader: u32,
}

impl Best {
    #[inline]
    pub(crate) fn of(row: &[f64]) -> Self {
        let value = row.first().copied().unwrap_or(0.0);
        let mut best = Self { value, rival: f64::NEG_INFINITY, leader: 0 };
        for (slot, &q) in row.iter().enumerate().skip(1) {
            best = Self {
                value: larger(q, best.value),
                rival: larger(if q < best.value { q } else { best.value }, best.rival),
                leader: select_unpredictable(q > best.value, slot as u32, best.leader),
            };
        }
        best
    }

    /// Sets a value of the row that this is the best of.
    #[inline(always)]
    pub(crate) fn set(&mut self, row: &mut [f64], slot: usize, value: f64) {
        let old = std::mem::replace(&mut row[slot], value);
        if slot == self.leader as usize && value > self.rival {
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

    /// The slot that a word picks.
    #[inline(always)]
    pub(crate) fn pick(&self, row: &[f64], among: Among, word: u32) -> usize {
        match among {
            Among::All => (word % row.len() as u32) as usize,
            Among::Greedy if self.rival >= self.value => self.pick_tied(row, word),
            Among::Greedy => self.leader as usize,
        }
    }

    fn pick_tied(&self, row: &[f64], word: u32) -> usize {
        let count = row.iter().filter(|&&q| q == self.value).count();
        let mut rank = word % count.max(1) as u32;
        for (skipped, part) in row.chunks(NARROW).enumerate() {
            let ties = ties(part, self.value);
            match rank.checked_sub(ties.count_ones()) {
                Some(rest) => rank = rest,
                None => return NARROW * skipped + pick_bit(ties, rank),
            }
        }
        self.leader as usize
    }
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
pub(crate) fn pick_bit(candidates: u8, word: u32) -> usize {
    let fraction = PICKS.reciprocals[usize::from(candidates)].wrapping_mul(word.into());
    PICKS.slots[usize::from(candidates)][(fraction >> 61) as usize].into()
}
