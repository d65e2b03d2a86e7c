//! A model renumbered and packed for Gauss–Seidel sweeps.
//!
//! Four actions are backed up at once over the successors that they share, with self-loops solved
//! in closed form. Models with local moves repeat a few patterns of probabilities, so each vector
//! of four is stored once and named by a number: a state of a grid takes 40 bytes.

use crate::graph::Graph;
use crate::linear::positions;
use crate::model::{Merger, Model, prefetch};
use crate::numbers::larger;
use crate::work::Accuracy;
use fearless_simd::{Level, Simd, dispatch, f64x4, prelude::*};

/// The states in a block, which is updated or skipped as a whole.
pub(in crate::auto) const BLOCK: usize = 64;

/// The blocks in a page, which is built by one thread.
const PAGE: usize = 32;

const LANES: usize = 4;

/// A successor and its weights. Each run of these follows a header, which holds twice their
/// number (plus one if more actions of the state follow) and the rewards.
#[derive(Clone, Copy)]
struct Term {
    key: u32,
    vector: u32,
}

struct Page {
    /// Where the terms of each block start, followed by the number of terms.
    starts: Vec<usize>,
    terms: Vec<Term>,
    vectors: Vec<[f64; LANES]>,
}

pub(in crate::auto) struct Blocks {
    pages: Vec<Page>,
    /// The blocks that read each block.
    pub(in crate::auto) readers: Graph,
}

impl Blocks {
    pub(in crate::auto) fn new(model: &Model, order: &[u32]) -> Self {
        let (position, split) = (positions(order), model.split().sized(PAGE * BLOCK));
        let built =
            split.map(order.chunks(split.size), |_, states| Page::new(model, states, &position));
        let sources = built.iter().flat_map(|(_, sources)| sources.lists()).zip(0..);
        let edges = sources.flat_map(|(sources, block)| sources.iter().map(move |&s| (s, block)));
        let readers = Graph::from_edges(order.len().div_ceil(BLOCK), edges);
        Self { pages: built.into_iter().map(|(page, _)| page).collect(), readers }
    }

    /// Backs up each state of a block in turn, and gives the largest change, as a multiple of
    /// what is `allowed` in its smallest value.
    pub(in crate::auto) fn update(
        &self,
        block: usize,
        values: &mut [f64],
        allowed: Accuracy,
    ) -> f64 {
        dispatch!(Level::new(), simd => self.pages[block / PAGE].update(simd, block, values, allowed))
    }
}

impl Page {
    /// Packs the rows of some states. Also lists the blocks that each block reads.
    fn new(model: &Model, states: &[u32], position: &[u32]) -> (Self, Graph) {
        let terms = Vec::with_capacity((LANES + 1) * states.len());
        let mut page = Self { starts: vec![0], terms, vectors: Vec::new() };
        let firsts: Vec<u32> = states.iter().map(|&state| model.offsets[state as usize]).collect();
        let (mut merger, mut known, mut sources) =
            (Merger::new(), [0; 256], Graph::with_capacity(PAGE, 8 * PAGE));
        let (mut next, mut weights) = (Vec::new(), Vec::<[f64; LANES]>::new());
        for (i, &state) in states.iter().enumerate() {
            prefetch::ahead(&model.rows, &firsts, i);
            let pairs = model.pairs(state as usize);
            if pairs.is_empty() {
                page.push(0, [0.0; LANES], &mut known);
            }
            for first in pairs.clone().step_by(LANES) {
                let (mut reward, mut stay) = ([f64::NEG_INFINITY; LANES], [0.0; LANES]);
                for (lane, pair) in (first..pairs.end).take(LANES).enumerate() {
                    reward[lane] = model.rows.reward[pair];
                    for (successor, p) in model.row(pair).iter() {
                        if successor == state as usize {
                            stay[lane] += p;
                        } else {
                            merger.entry(&mut next, &mut weights, successor as u32)[lane] += p;
                        }
                    }
                }
                let repeats =
                    stay.map(|p| 1.0 / (1.0 - model.gamma * p).max(f64::EPSILON * f64::EPSILON));
                let scaled =
                    |x: [f64; LANES], by: f64| std::array::from_fn(|i| x[i] * repeats[i] * by);
                let key = 2 * next.len() + usize::from(first + LANES < pairs.end);
                page.push(key as u32, scaled(reward, 1.0), &mut known);
                for (next, weights) in next.drain(..).zip(weights.drain(..)) {
                    page.push(position[next as usize], scaled(weights, model.gamma), &mut known);
                }
            }
            if (i + 1) % BLOCK == 0 || i + 1 == states.len() {
                page.close_block(&mut merger, &mut sources);
            }
        }
        (page, sources)
    }

    /// Appends a term. `known` finds most of the vectors that are stored already.
    #[inline]
    fn push(&mut self, key: u32, vector: [f64; LANES], known: &mut [u32; 256]) {
        let [a, b, c, d] = vector.map(f64::to_bits);
        let mixed = a ^ b.rotate_left(13) ^ c.rotate_left(29) ^ d.rotate_left(47);
        let slot = &mut known[(mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize];
        if self.vectors.get(*slot as usize) != Some(&vector) {
            *slot = self.vectors.len() as u32;
            self.vectors.push(vector);
        }
        self.terms.push(Term { key, vector: *slot });
    }

    /// Ends a block, and lists the blocks that it reads.
    fn close_block(&mut self, merger: &mut Merger, sources: &mut Graph) {
        let start = sources.targets.len();
        let mut rest = &self.terms[self.starts[self.starts.len() - 1]..];
        while let Some((_, run)) = next_run(&mut rest) {
            run.iter().for_each(|term| {
                _ = merger.slot(&mut sources.targets, start, term.key / BLOCK as u32)
            });
        }
        self.starts.push(self.terms.len());
        sources.end_node();
    }

    #[inline(always)]
    fn update<S: Simd>(&self, simd: S, block: usize, values: &mut [f64], allowed: Accuracy) -> f64 {
        let mut rest = &self.terms[self.starts[block % PAGE]..self.starts[block % PAGE + 1]];
        let (mut state, mut best, mut change) = (block * BLOCK, f64::NEG_INFINITY, 0.0);
        let (vectors, mut least) = (&self.vectors[..], f64::INFINITY);
        while let Some((header, run)) = next_run(&mut rest) {
            let mut q = f64x4::load_array_ref(simd, &vectors[header.vector as usize]);
            for term in run {
                let weights = f64x4::load_array_ref(simd, &vectors[term.vector as usize]);
                q += weights * values[term.key as usize];
            }
            best = larger(best, q.reduce_max());
            if header.key % 2 == 0 {
                change = larger(change, (best - values[state]).abs());
                least = if best.abs() < least { best.abs() } else { least };
                values[state] = std::mem::replace(&mut best, f64::NEG_INFINITY);
                state += 1;
            }
        }
        change / allowed.at(least)
    }
}

#[inline(always)]
fn next_run<'a>(rest: &mut &'a [Term]) -> Option<(Term, &'a [Term])> {
    let header = *rest.split_off_first()?;
    Some((header, rest.split_off(..header.key as usize / 2)?))
}
