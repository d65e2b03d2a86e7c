//! What every pass over a model needs: a split into chunks for threads, and a fast row product.
//!
//! Chunks depend on the model alone and their results are combined in order. Sums have a fixed
//! shape and no fused multiply-add. So no result depends on the threads or the processor.

use super::prefetch;
use crate::tuning::{CHUNK, PARALLEL};
use fearless_simd::{Simd, f64x4, prelude::*};
use rayon::prelude::*;
use rl_core::{Csr, Row};

/// Consecutive states, cut into chunks of equal length.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    /// The states in a chunk: a multiple of 8.
    pub(crate) size: usize,
    parallel: bool,
}

impl Split {
    pub(crate) fn new(states: usize, transitions: usize) -> Self {
        let size = (CHUNK / (1 + transitions / states.max(1))).max(1).next_multiple_of(8);
        Self { size, parallel: transitions >= PARALLEL }
    }

    /// The same choice of threads, with chunks of `size` states.
    pub(crate) fn sized(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Chunks that fit evenly into about `phases` runs of states, and the length of a run.
    pub(crate) fn phased(self, states: usize, phases: usize) -> (Self, usize) {
        let run = states.div_ceil(phases);
        let chunks = run.div_ceil(self.size).next_multiple_of(1 + usize::from(self.parallel));
        let size = run.div_ceil(chunks).next_multiple_of(8);
        (self.sized(size), size * chunks)
    }

    /// Calls `work` with the first state and the part of each chunk.
    pub(crate) fn map<T: Send, R: Send>(
        self,
        parts: impl Iterator<Item = T>,
        work: impl Fn(usize, T) -> R + Sync,
    ) -> Vec<R> {
        let work = |(chunk, part)| work(chunk * self.size, part);
        if self.parallel {
            parts.collect::<Vec<_>>().into_par_iter().enumerate().map(work).collect()
        } else {
            parts.enumerate().map(work).collect()
        }
    }

    /// Runs `job` on a thread of the pool, from where each pass starts without a system call.
    pub(crate) fn enter<R: Send>(self, job: impl FnOnce() -> R + Send) -> R {
        if self.parallel { rayon::scope(|_| job()) } else { job() }
    }
}

/// A table of zeros that will be read before it is written. Left to the system, each page of a
/// large one would be mapped twice, for reading and then for writing, and all by one thread.
pub(crate) fn zeros<T: Copy + Default + Send>(length: usize) -> Vec<T> {
    match length {
        PARALLEL.. => rayon::iter::repeat_n(T::default(), length).collect(),
        _ => vec![T::default(); length],
    }
}

/// Cuts a table with one entry per pair into the parts that belong to each chunk of states.
pub(crate) fn by_pairs<'a, T>(
    mut table: &'a mut [T],
    offsets: &'a [u32],
    split: Split,
) -> impl Iterator<Item = &'a mut [T]> {
    let states = offsets.len() - 1;
    (0..states).step_by(split.size).map_while(move |first| {
        let pairs = offsets[states.min(first + split.size)] - offsets[first];
        table.split_off_mut(..pairs as usize)
    })
}

/// Σ p(s′) v(s′) over the row of a pair. If successors are known to increase, a row without gaps is
/// spotted from its length or its ends, and its indices are never read.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, rows: &Csr, pair: usize, v: &[f64]) -> f64 {
    let row = rows.row(pair);
    let count = row.next.len();
    if count < 16 {
        return row.dot(v);
    } else if rows.increasing && count == v.len() {
        return dense_dot(simd, row.probability, v);
    }
    let (first, last) = (row.next[0] as usize, row.next[count - 1] as usize);
    if rows.increasing && last - first == count - 1 {
        return dense_dot(simd, row.probability, &v[first..=last]);
    }
    let (next, rest) = row.next.as_chunks::<4>();
    let (probability, rest_probability) = row.probability.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (next, p) in next.iter().zip(probability) {
        prefetch::hint(p, 128);
        prefetch::hint(next, 128);
        for lane in 0..4 {
            sums[lane] += p[lane] * v[next[lane] as usize];
        }
    }
    let rest = Row { next: rest, probability: rest_probability }.dot(v);
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// Σ aᵢ bᵢ.
#[inline(always)]
pub(crate) fn dense_dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, rest_a), (b, rest_b)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [f64x4::splat(simd, 0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for (i, sum) in sums.iter_mut().enumerate() {
            let lanes = 4 * i..4 * i + 4;
            *sum += f64x4::from_slice(simd, &a[lanes.clone()]) * f64x4::from_slice(simd, &b[lanes]);
        }
    }
    let sums = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
    let rest = rest_a.iter().zip(rest_b).fold(0.0, |sum, (a, b)| sum + a * b);
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}
