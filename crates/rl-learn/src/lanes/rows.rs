//! Rows of up to eight action values in vector registers, and choices without branches.

use fearless_simd::{f64x4, prelude::*};

/// Fills a row beyond its state's actions. It is finite, so that a step size of 0 leaves it alone.
pub(super) const PADDING: f64 = -1e300;

/// The largest value of a row of `N` vectors, and a bit for each slot that reaches it.
#[inline(always)]
pub(super) fn best<S: Simd, const N: usize>(row: [f64x4<S>; N]) -> (f64, u8) {
    let mut top = row[0];
    for part in &row[1..] {
        top = top.max(*part);
    }
    top = top.max(top.slide_within_blocks::<1>(top));
    top = top.max(top.rotate_elements_left::<2>());
    let mut ties = 0;
    for (i, part) in row.iter().enumerate() {
        ties |= part.simd_eq(top).to_bitmask() << (4 * i);
    }
    (top[0], ties as u8)
}

/// How a word picks from each set of candidate slots.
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

/// Candidate number (word mod n), of the n whose bits are set.
#[inline(always)]
pub(super) fn pick(candidates: u8, word: u32) -> usize {
    let fraction = PICKS.reciprocals[usize::from(candidates)].wrapping_mul(word.into());
    PICKS.slots[usize::from(candidates)][(fraction >> 61) as usize].into()
}

/// The words below this explore, as [`explores`](crate::parts::greedy::explores) has it.
#[inline(always)]
pub(super) fn threshold(epsilon: f64) -> u64 {
    let exact = epsilon * rl_core::Generator::WORDS;
    let floor = exact as i64;
    (floor + i64::from((floor as f64) < exact)) as u64
}
