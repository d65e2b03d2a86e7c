//! Copying rows out of an array, with equal ones stored once where that pays.

use super::array::{Array, Buffer, Matrix};
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use rl_core::Arrays;
use std::hash::{BuildHasher, Hasher};

/// After this many rows, and whenever their number has doubled, sharing must be seen to pay.
const TRIAL: usize = 8192;

/// With fewer numbers to copy, a second thread costs more than it saves.
const PARALLEL: usize = 1 << 19;

/// Fills the transitions of `model` with some rows of `p`, one for each pair. If it may `share`,
/// equal rows may be stored once.
pub(super) fn copy(p: &Array, rows: &[u32], share: bool, model: &mut Arrays) {
    let sample = Sample::of(p, rows);
    let shared = (share && sample.repeats).then(|| distinct(p, rows)).flatten();
    let (stored, row_of) = shared.unwrap_or_else(|| (all(p, rows, &sample), Vec::new()));
    let Stored { offsets, next, probability } = stored;
    (model.row_offsets, model.next, model.probability) = (offsets, next, probability);
    model.row_of = row_of;
}

/// What 5√n of n rows, drawn at random, tell. If a quarter of the rows repeat another, as they must
/// for sharing to pay, the sample has six repeats on average. Missing them costs only speed.
struct Sample {
    repeats: bool,
    mean_length: f64,
}

impl Sample {
    fn of(p: &Array, rows: &[u32]) -> Self {
        let draws = 0..5 * rows.len().isqrt();
        let random = foldhash::quality::FixedState::default();
        let mut drawn: Vec<_> = draws.map(|i| random.hash_one(i) as usize % rows.len()).collect();
        drawn.sort_unstable();
        drawn.dedup();
        let (mut buffer, mut entries) = (Buffer::default(), 0);
        let mut seen = HashSet::with_capacity_and_hasher(drawn.len(), Default::default());
        for &at in &drawn {
            let row = p.row(rows[at] as usize, &mut buffer);
            seen.insert(fingerprint(row));
            entries += row.0.len();
        }
        let mean_length = entries as f64 / drawn.len().max(1) as f64;
        Self { repeats: seen.len() < drawn.len(), mean_length }
    }
}

struct Stored {
    offsets: Vec<u32>,
    next: Vec<u32>,
    probability: Vec<f64>,
}

impl Stored {
    fn with_capacity(rows: usize, entries: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        Self {
            offsets,
            next: Vec::with_capacity(entries),
            probability: Vec::with_capacity(entries),
        }
    }

    #[inline]
    fn push(&mut self, (next, probability): (&[u32], &[f64])) {
        self.next.extend_from_slice(next);
        self.probability.extend_from_slice(probability);
        self.offsets.push(self.next.len() as u32);
    }

    #[inline]
    fn holds(&self, row: u32, (next, probability): (&[u32], &[f64])) -> bool {
        let entries = self.offsets[row as usize] as usize..self.offsets[row as usize + 1] as usize;
        equal(&self.next[entries.clone()], next) && equal(&self.probability[entries], probability)
    }
}

/// Unlike `==`, it does not stop early, and so is vectorised.
#[inline]
fn equal<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && a.iter().zip(b).fold(true, |all, (a, b)| all & (a == b))
}

/// One stored row for each of `rows`.
fn all(p: &Array, rows: &[u32], sample: &Sample) -> Stored {
    let consecutive = rows.iter().zip(0..).fold(true, |all, (&row, at)| all & (row == at));
    match p.whole().filter(|_| consecutive) {
        Some(Matrix::Sparse { indptr, indices, data }) if indptr[0] == 0 => {
            let entries = indptr[rows.len()] as usize;
            let (next, probability) = (copied(&indices[..entries]), copied(&data[..entries]));
            Stored { offsets: indptr[..=rows.len()].into(), next, probability }
        }
        // If there are zeros after all, building the model drops them.
        Some(Matrix::Dense(values)) if sample.mean_length == p.columns as f64 => {
            let (entries, columns) = (rows.len() * p.columns, p.columns as u32);
            let mut next = Vec::with_capacity(entries);
            let mut count = || rows.iter().for_each(|_| next.extend(0..columns));
            let copy = || copied(&values[..entries]);
            let ((), probability) =
                if entries < PARALLEL { (count(), copy()) } else { rayon::join(count, copy) };
            let offsets = (0..=rows.len()).map(|row| (row * p.columns) as u32).collect();
            Stored { offsets, next, probability }
        }
        _ => {
            let entries = (1.05 * sample.mean_length * rows.len() as f64) as usize;
            let (mut stored, mut buffer) =
                (Stored::with_capacity(rows.len(), entries), Buffer::default());
            rows.iter().for_each(|&row| stored.push(p.row(row as usize, &mut buffer)));
            stored
        }
    }
}

/// Threads share the cost of a large copy, which is mostly that of touching new memory.
fn copied<T: Copy + Send + Sync>(numbers: &[T]) -> Vec<T> {
    if numbers.len() < PARALLEL {
        return numbers.into();
    }
    numbers.par_iter().with_min_len(PARALLEL / 4).copied().collect()
}

/// The distinct rows and the index of each of `rows` among them, if that makes a sweep cheaper.
fn distinct(p: &Array, rows: &[u32]) -> Option<(Stored, Vec<u32>)> {
    // A sweep over shared rows reads each stored entry, and one index for each pair.
    let pays = |stored: usize, pairs: usize, entries: usize| 4 * (stored + pairs) <= 3 * entries;
    let (mut stored, mut buffer) = (Stored::with_capacity(0, 0), Buffer::default());
    let (mut row_of, mut entries) = (Vec::with_capacity(rows.len()), 0);
    let mut known = HashMap::<u64, u32>::default();
    // Rows recur in the same order, so the one that followed last time is tried first.
    let mut followers: Vec<u32> = Vec::new();
    for &row in rows {
        let (row, last) =
            (p.row(row as usize, &mut buffer), row_of.last().map(|&last| last as usize));
        let guess = last.map(|last| followers[last]).filter(|&guess| stored.holds(guess, row));
        let index = guess.unwrap_or_else(|| {
            let new = followers.len() as u32;
            let mut index = *known.entry(fingerprint(row)).or_insert(new);
            if index == new || !stored.holds(index, row) {
                stored.push(row);
                followers.push(new);
                index = new;
            }
            last.inspect(|&last| followers[last] = index);
            index
        });
        row_of.push(index);
        entries += row.0.len();
        let seen = row_of.len();
        let due = seen == rows.len() || seen >= TRIAL && seen.is_power_of_two();
        if due && !pays(stored.next.len(), seen, entries) {
            return None;
        }
    }
    Some((stored, row_of))
}

/// A hash of up to 16 evenly spaced entries. Its seed is fixed, so that a model is always the same.
fn fingerprint((next, probability): (&[u32], &[f64])) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write_usize(next.len());
    for entry in (0..next.len()).step_by(next.len() / 16 + 1) {
        hasher.write_u32(next[entry]);
        hasher.write_u64(probability[entry].to_bits());
    }
    hasher.finish()
}
