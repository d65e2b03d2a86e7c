//! A policy's rows in single precision, eight states abreast, for quick sweeps: the sliced ELL
//! format (Monakov, Lokhmotov and Avetisyan, 2010).
//!
//! Single precision is enough for a correction: it gains six digits, and the next residual, in
//! double precision, shows what is left.

use crate::model::passes::Split;
use crate::model::{Model, prefetch};
use crate::numbers::larger;
use fearless_simd::{Level, Simd, dispatch, f32x8, prelude::*};

const LANES: usize = 8;

/// One successor for each of eight states. Shorter rows are padded with weight 0.
#[derive(Clone, Copy, Default)]
struct Column {
    next: [u32; LANES],
    weight: [f32; LANES],
}

#[derive(Clone, Default)]
struct Chunk {
    /// The pairs whose rows are held.
    pairs: Vec<u32>,
    /// Where the columns of each eight states start, followed by the number of columns.
    starts: Vec<usize>,
    columns: Vec<Column>,
}

pub(in crate::auto) struct SlicedEll {
    split: Split,
    chunks: Vec<Chunk>,
}

impl SlicedEll {
    pub(in crate::auto) fn new(states: usize, split: Split) -> Self {
        Self { split, chunks: vec![Chunk::default(); states.div_ceil(split.size)] }
    }

    /// Copies the rows of `policy` that are not held yet.
    pub(in crate::auto) fn hold(&mut self, model: &Model, policy: &[u32]) {
        let parts = self.chunks.iter_mut().zip(policy.chunks(self.split.size));
        self.split.map(parts, |first, (chunk, policy)| chunk.hold(model, first, policy));
    }
}

impl super::PolicyRows<f32> for SlicedEll {
    fn product(&self, first: usize, x: &[f32], out: &mut [f32]) {
        dispatch!(Level::new(), simd => self.chunks[first / self.split.size].product(simd, x, out));
    }
}

impl Chunk {
    fn hold(&mut self, model: &Model, first: usize, policy: &[u32]) {
        let open = |i: &usize| !model.pairs(first + i).is_empty();
        let width = |i: usize| model.row(policy[i] as usize).next.len();
        let room = |i: usize| self.starts[i / LANES + 1] - self.starts[i / LANES];
        let stale = |held: &[u32]| {
            (0..policy.len()).filter(|i| held.get(*i) != Some(&policy[*i]) && open(i)).collect()
        };
        let mut states: Vec<usize> = stale(&self.pairs);
        if self.pairs.is_empty() || states.iter().any(|&i| width(i) > room(i)) {
            self.starts = vec![0];
            for i in (0..policy.len()).step_by(LANES) {
                let group = (i..policy.len().min(i + LANES)).filter(open);
                self.starts.push(self.starts[i / LANES] + group.map(width).fold(0, larger));
            }
            self.columns = vec![Column::default(); self.starts[self.starts.len() - 1]];
            states = stale(&[]);
        }
        let pairs: Vec<u32> = states.iter().map(|&i| policy[i]).collect();
        for (at, &i) in states.iter().enumerate() {
            prefetch::ahead(&model.rows, &pairs, at);
            let row = model.row(policy[i] as usize);
            let columns = &mut self.columns[self.starts[i / LANES]..self.starts[i / LANES + 1]];
            let (used, spare) = columns.split_at_mut(row.next.len());
            for (column, (next, p)) in used.iter_mut().zip(row.iter()) {
                column.next[i % LANES] = next as u32;
                column.weight[i % LANES] = (model.gamma * p) as f32;
            }
            spare.iter_mut().for_each(|column| column.weight[i % LANES] = 0.0);
        }
        policy.clone_into(&mut self.pairs);
    }

    #[inline(always)]
    fn product<S: Simd>(&self, simd: S, x: &[f32], out: &mut [f32]) {
        for (ends, out) in self.starts.windows(2).zip(out.chunks_mut(LANES)) {
            let mut sum = f32x8::splat(simd, 0.0);
            for at in ends[0]..ends[1] {
                prefetch::hint(&self.columns, at + 16);
                let Column { next, weight } = &self.columns[at];
                let terms = f32x8::from_fn(simd, |lane| x[next[lane] as usize]);
                sum += f32x8::load_array_ref(simd, weight) * terms;
            }
            match out.first_chunk_mut() {
                Some(whole) => sum.store_array(whole),
                None => out.copy_from_slice(&sum.to_array()[..out.len()]),
            }
        }
    }
}
