//! Rows of up to eight action values in vector registers, and choices without branches.

use crate::parts::greedy::{explores, maximum, pick_of_eight, ties};
use crate::rules;
use fearless_simd::{f64x2, f64x4, prelude::*};
use rl_core::Generator;

/// Fills a row beyond its state's actions. It is finite, so that a step size of 0 leaves it alone.
const PADDING: f64 = -1e300;

/// A state's action values in `W` = 4, 6 or 8 slots. Up to six share a cache line with the rest.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Row<const W: usize> {
    pub(super) q: [f64; W],
    pub(super) max: f64,
    /// A bit for each slot that a choice picks from: the greedy ones, and when it explores, all.
    candidates: [u32; 2],
}

impl<const W: usize> Row<W> {
    pub(super) fn new(values: &[f64]) -> Self {
        let mut q = [PADDING; W];
        q[..values.len()].copy_from_slice(values);
        let max = maximum(values);
        Self { q, max, candidates: [ties(values, max), (1 << values.len()) - 1] }
    }

    #[inline(always)]
    pub(super) fn values(&self) -> &[f64] {
        &self.q[..self.candidates[1].trailing_ones() as usize]
    }

    /// Moves one value toward a target. Stepping the whole row, the other values with a step size of 0,
    /// keeps it in registers for the search for its maximum.
    #[inline(always)]
    pub(super) fn update<S: Simd>(&mut self, simd: S, target: f64, alphas: [f64x4<S>; 2]) {
        let target = f64x4::splat(simd, target);
        let (low, high) = self.q.split_at_mut(4);
        let first = rules::toward(f64x4::from_slice(simd, low), target, alphas[0]);
        first.store_slice(low);
        let second = match W {
            4 => first,
            // The last two values are held twice.
            6 => {
                let twice = f64x4::block_splat(f64x2::from_slice(simd, high));
                let second = rules::toward(twice, target, alphas[1]);
                second.split().0.store_slice(high);
                second
            }
            _ => {
                let second = rules::toward(f64x4::from_slice(simd, high), target, alphas[1]);
                second.store_slice(high);
                second
            }
        };
        (self.max, self.candidates[0]) = best::<S, W>(first, second);
    }

    /// The slot that a word chooses.
    #[inline(always)]
    pub(super) fn choose(&self, word: u32, epsilon: f64) -> usize {
        pick_of_eight(self.candidates[usize::from(explores(word, epsilon))] as u8, word)
    }
}

/// For each slot, the step sizes that [`Row::update`] takes: α there, and 0 elsewhere.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Alphas([[[f64; 4]; 8]; 2]);

impl Alphas {
    pub(super) fn new(width: usize, alpha: f64) -> Self {
        let slot =
            |part: usize, i: usize| if part == 1 && width == 6 { 4 + i % 2 } else { 4 * part + i };
        let vector =
            |part, hot| std::array::from_fn(|i| if slot(part, i) == hot { alpha } else { 0.0 });
        Self(std::array::from_fn(|part| std::array::from_fn(|hot| vector(part, hot))))
    }

    #[inline(always)]
    pub(super) fn of<S: Simd>(&self, simd: S, slot: usize) -> [f64x4<S>; 2] {
        let load = |part: usize| f64x4::load_array_ref(simd, &self.0[part][slot]);
        [load(0), load(1)]
    }
}

/// The largest of a row's first four and last `W − 4` values, and a bit for each slot that reaches it.
#[inline(always)]
pub(super) fn best<S: Simd, const W: usize>(first: f64x4<S>, second: f64x4<S>) -> (f64, u32) {
    let top = if W == 4 { first } else { first.max(second) };
    let top = top.max(top.slide_within_blocks::<1>(top));
    let top = top.max(top.rotate_elements_left::<2>());
    let ties = first.simd_eq(top).to_bitmask() | second.simd_eq(top).to_bitmask() << 4;
    (top[0], ties as u32 & ((1 << W) - 1))
}

/// The words below this explore, as [`explores`] has it.
#[inline(always)]
pub(super) fn threshold(epsilon: f64) -> u64 {
    let exact = epsilon * Generator::WORDS;
    let floor = exact as i64;
    (floor + i64::from((floor as f64) < exact)) as u64
}

/// Every choice that can arise when ε is constant and all states have the same number of actions, at
/// most six.
///
/// All that matters of a word is then whether it explores and its remainder by a multiple of every
/// possible number of ties. That *code* is worked out for many words at once, and a choice is one
/// look-up by code and ties.
pub(super) struct Codebook<const W: usize> {
    slots: [u8; 1 << 13],
    threshold: u64,
}

impl<const W: usize> Codebook<W> {
    const REMAINDERS: u32 = if W == 4 { 12 } else { 60 };

    pub(super) fn new(actions: usize, epsilon: f64) -> Self {
        let slot = |index: usize| {
            let (code, ties) = ((index >> W) as u32, index % (1 << W));
            let candidates = if code < Self::REMAINDERS { ties } else { (1 << actions) - 1 };
            pick_of_eight(candidates as u8, code % Self::REMAINDERS) as u8
        };
        Self { slots: std::array::from_fn(slot), threshold: threshold(epsilon) }
    }

    /// Replaces words by their codes.
    #[inline(always)]
    pub(super) fn encode(&self, words: &mut [u32]) {
        let (always, below) = (self.threshold > u32::MAX.into(), self.threshold as u32);
        for word in words {
            let explores = u32::from(always | (*word < below));
            *word = (*word % Self::REMAINDERS + explores * Self::REMAINDERS) << W;
        }
    }

    #[inline(always)]
    pub(super) fn choose(&self, row: &Row<W>, code: u32) -> usize {
        usize::from(self.slots[(code + row.candidates[0]) as usize % self.slots.len()])
    }
}
