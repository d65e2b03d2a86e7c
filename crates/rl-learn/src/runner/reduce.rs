//! Sharing runs among threads, and summing them in a fixed order.
//!
//! Runs are summed one by one within a block, and blocks one by one into the total. The size of a
//! block depends on the number of runs alone, so the sums do not depend on threads or batches.

use super::series::Bins;
use super::totals::{Block, Total, row_length};
use super::{Protocol, Record};
use crate::Results;
use rayon::prelude::*;
use rl_core::Error;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Plays one batch of runs after another on a thread, and returns their records in order.
pub(crate) type Player<'a> = Box<dyn FnMut(Range<usize>) -> Result<Vec<Record>, Error> + 'a>;

/// Roughly how many bytes the sums of later jobs may take while they wait for a slow one.
const MEMORY: usize = 128 << 20;

pub(crate) fn reduce<'a>(
    protocol: &Protocol,
    player: &(dyn Fn() -> Player<'a> + Sync),
) -> Result<Results, Error> {
    let (runs, threads) = (protocol.experiment.runs, rayon::current_num_threads());
    let block = (runs / 256).min(256).next_power_of_two();
    let job = job_size(runs.div_ceil(threads), protocol.batch, block);
    let points = protocol.experiment.budget.length().min(Bins::POINTS as u64) as usize;
    let sums = 32 * (protocol.space.states() + points * protocol.sources.len() + 64);
    let row: usize = protocol.sources.iter().map(|source| 8 * row_length(protocol, source)).sum();
    let bytes = sums * (job / block) + row * job;
    let wave = job * threads * (MEMORY / bytes / threads).max(1);
    tracing::debug!(runs, threads, batch = protocol.batch, "playing runs");

    let queue = Queue { total: Total::new(protocol), merged: 0, waiting: BTreeMap::new() };
    let queue = Mutex::new(queue);
    for wave in pieces(0..runs, wave) {
        let next = AtomicUsize::new(wave.start);
        let work = |_| {
            let mut player = player();
            while let first = next.fetch_add(job, Relaxed)
                && first < wave.end
            {
                let blocks = play(protocol, &mut player, first..wave.end.min(first + job), block);
                let blocks = blocks.inspect_err(|_| next.store(wave.end, Relaxed))?;
                queue.lock().unwrap_or_else(PoisonError::into_inner).deliver(first / job, blocks);
            }
            Ok::<_, Error>(())
        };
        (0..threads.min(wave.len().div_ceil(job)))
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(work)?;
    }
    Ok(queue.into_inner().unwrap_or_else(PoisonError::into_inner).total.results())
}

/// How many runs a thread takes at a time, of its `share`: whole blocks, and if there are runs to spare,
/// whole batches.
fn job_size(share: usize, most: usize, block: usize) -> usize {
    let batch = share.div_ceil(share.div_ceil(most));
    let mut sizes = (block..=share / 16).step_by(block);
    sizes.find(|size| size % batch == 0).unwrap_or(batch.next_multiple_of(block))
}

/// Merges finished jobs in order, whatever order they come in.
struct Queue<'a> {
    total: Total<'a>,
    /// How many jobs the total holds.
    merged: usize,
    waiting: BTreeMap<usize, Vec<Block>>,
}

impl Queue<'_> {
    fn deliver(&mut self, job: usize, blocks: Vec<Block>) {
        self.waiting.insert(job, blocks);
        while let Some(blocks) = self.waiting.remove(&self.merged) {
            blocks.into_iter().for_each(|block| self.total.merge(block));
            self.merged += 1;
        }
    }
}

fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Plays a job, and returns the sums of its blocks.
fn play(
    protocol: &Protocol,
    player: &mut Player,
    job: Range<usize>,
    block: usize,
) -> Result<Vec<Block>, Error> {
    let mut blocks: Vec<_> = pieces(job.clone(), block).map(|_| Block::new(protocol)).collect();
    for runs in pieces(job.clone(), protocol.batch) {
        let mut records = player(runs.clone())?;
        let mut run = runs.start - job.start;
        while !records.is_empty() {
            let rest = records.split_off(records.len().min(block - run % block));
            let same_block = std::mem::replace(&mut records, rest);
            run += same_block.len();
            blocks[(run - 1) / block].add(protocol, same_block);
        }
        protocol.report(runs.len())?;
    }
    Ok(blocks)
}
