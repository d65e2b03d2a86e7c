//! The best actions of a row, and how one random word picks among them.
//!
//! The word's remainder by the number of candidates picks one. That leaves its size to decide whether
//! to explore, and each action's probability is still exact to 2⁻³¹.

use crate::rules::larger;
use fearless_simd::{Level, dispatch, f64x2, prelude::*};
use rl_core::Space;
use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};

/// A row of up to this many actions is searched in vector registers, without a branch.
pub(crate) const NARROW: usize = 6;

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

/// The largest of an even number of values, and a bit for each that reaches it.
#[inline(always)]
pub(crate) fn search<const N: usize>(row: [f64; N]) -> (f64, u8) {
    dispatch!(Level::baseline(), simd => {
        let twos = || row.as_chunks().0.iter().map(|two| f64x2::load_array_ref(simd, two));
        let top = twos().reduce(|top, two| top.max(two)).expect("at least two values");
        let top = top.max(top.rotate_elements_left::<1>());
        (top[0], twos().rfold(0, |ties, two| ties << 2 | two.simd_eq(top).to_bitmask() as u8))
    })
}

/// The same among the first `len` values.
#[inline(always)]
pub(crate) fn search_first<const N: usize>(row: [f64; N], len: usize) -> (f64, u8) {
    let ceilings = &CEILINGS[NARROW - len..][..N];
    let (max, ties) =
        search::<N>(from_fn(|i| if ceilings[i] < row[i] { ceilings[i] } else { row[i] }));
    (max, ties & slots(len))
}

/// A window on these has +∞ for the slots of a row, and −∞ for those after it.
const CEILINGS: &[f64; 2 * NARROW] = &{
    let (mut ceilings, mut slot) = ([f64::NEG_INFINITY; _], 0);
    while slot < NARROW {
        ceilings[slot] = f64::INFINITY;
        slot += 1;
    }
    ceilings
};

/// For each slot, all bits there and none elsewhere.
pub(crate) const ONE_HOT: &Masks = &{
    let (mut masks, mut slot) = ([[0; 8]; NARROW], 0);
    while slot < NARROW {
        masks[slot][slot] = u64::MAX;
        slot += 1;
    }
    Masks(masks)
};

#[repr(align(64))]
pub(crate) struct Masks(pub(crate) [[u64; 8]; NARROW]);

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
    #[inline(always)]
    pub(crate) fn of(row: &[f64]) -> Self {
        let (&value, rest) = row.split_first().unwrap_or((&0.0, &[]));
        let mut best = Self { value, rival: f64::NEG_INFINITY, leader: 0 };
        for (&q, slot) in rest.iter().zip(1..) {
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
        // Whether the slot leads cannot be predicted, so it picks bits and not a branch.
        let leads = slot == self.leader as usize;
        let pick =
            |a: f64, b: f64| f64::from_bits(select_unpredictable(leads, a.to_bits(), b.to_bits()));
        self.value = pick(value, self.value);
        self.rival = larger(pick(f64::NEG_INFINITY, value), self.rival);
        if self.value > self.rival {
            return;
        }
        cold_path();
        if value != old {
            self.search_again(row);
        }
    }

    #[inline(never)]
    fn search_again(&mut self, row: &[f64]) {
        *self = Self::of(row);
    }

    #[inline(always)]
    pub(crate) fn rival(&self) -> f64 {
        self.rival
    }

    #[inline(always)]
    fn is_tied(&self) -> bool {
        self.rival >= self.value
    }

    /// The slot that a word picks.
    #[inline(always)]
    pub(crate) fn pick(&self, row: &[f64], among: Among, word: u32) -> usize {
        if self.is_tied() {
            return self.pick_tied(row, among, word);
        }
        select_unpredictable(among == Among::All, word % row.len() as u32, self.leader) as usize
    }

    /// A best slot. It takes a word only to break a tie.
    #[inline(always)]
    pub(crate) fn greedy(&self, row: &[f64], word: impl FnOnce() -> u32) -> usize {
        if self.is_tied() {
            self.pick_tied(row, Among::Greedy, word())
        } else {
            self.leader as usize
        }
    }

    #[cold]
    #[inline(never)]
    fn pick_tied(&self, row: &[f64], among: Among, word: u32) -> usize {
        if among == Among::All {
            return word as usize % row.len();
        }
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

/// For each set of up to six slots, the one that a word picks, by the first six bits of the fraction
/// (word mod 60) / 60. Every possible number of slots divides 60.
const PICKS: &[[u8; 64]; 256] = &{
    let (mut picks, mut case) = ([[0; 64]; 256], 60);
    while case < 60 << NARROW {
        let (set, remainder) = (case / 60, case % 60);
        let (mut rest, mut rank) = (set, remainder % (set as u8).count_ones() as usize);
        while rank > 0 {
            (rest, rank) = (rest & (rest - 1), rank - 1);
        }
        picks[set][64 * remainder / 60] = rest.trailing_zeros() as u8;
        case += 1;
    }
    picks
};

/// Candidate number (word mod n), of the n whose bits are set, with no branch and no division.
#[inline(always)]
pub(crate) fn pick_bit(candidates: u8, word: u32) -> usize {
    let fraction = u64::from(word).wrapping_mul(u64::MAX / 60 + 1);
    PICKS[usize::from(candidates)][(fraction >> 58) as usize].into()
}
