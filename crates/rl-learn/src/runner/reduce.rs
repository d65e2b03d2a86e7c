//! Sharing runs among threads, and summing them in a fixed order.
//!
//! Runs are summed one by one within a block, and blocks one by one into the total. The size of a
//! block depends on the number of runs alone, so the sums do not depend on threads or lanes.

use super::series::Bins;
use super::totals::{Block, Total, row_length};
use super::{Plan, Record};
use crate::Results;
use rayon::prelude::*;
use rl_core::Error;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// A way to play runs.
pub(crate) trait Engine: Sync {
    /// The most runs that it plays at once.
    fn width(&self) -> usize;

    /// Plays at most [`width`](Self::width) runs, and returns their records in order.
    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error>;
}

/// Roughly how many bytes the sums of later jobs may take while they wait for a slow one.
const MEMORY: usize = 128 << 20;

pub(super) fn run(plan: &Plan, engine: &dyn Engine) -> Result<Results, Error> {
    let (runs, threads) = (plan.experiment.runs, rayon::current_num_threads());
    let block = (runs / 256).min(256).next_power_of_two();
    let job = job_size(runs.div_ceil(threads), engine.width(), block);
    let points = plan.experiment.budget.length().min(Bins::POINTS as u64) as usize;
    let sums = 32 * (plan.space.states() + points * plan.sources.len() + 64);
    let row: usize = plan.sources.iter().map(|source| 8 * row_length(plan, source)).sum();
    let bytes = sums * (job / block) + row * job;
    let wave = job * threads * (MEMORY / bytes / threads).max(1);
    tracing::debug!(runs, threads, lanes = engine.width(), "playing runs");

    let queue = Mutex::new(Queue { total: Total::new(plan), merged: 0, waiting: BTreeMap::new() });
    for wave in pieces(0..runs, wave) {
        pieces(wave, job).par_bridge().try_for_each(|runs| {
            let blocks = play(plan, engine, runs.clone(), block);
            queue.lock().unwrap_or_else(PoisonError::into_inner).deliver(runs.start / job, blocks)
        })?;
    }
    Ok(queue.into_inner().unwrap_or_else(PoisonError::into_inner).total.results())
}

/// How many runs a thread takes at a time, of its `share`: whole blocks, and if there are runs to spare,
/// whole batches of lanes.
fn job_size(share: usize, lanes: usize, block: usize) -> usize {
    let batch = share.div_ceil(share.div_ceil(lanes));
    let mut sizes = (block..=share / 16).step_by(block);
    sizes.find(|size| size % batch == 0).unwrap_or(batch.next_multiple_of(block))
}

/// Merges finished jobs in order, whatever order they come in.
struct Queue<'a> {
    total: Total<'a>,
    /// How many jobs the total holds.
    merged: usize,
    waiting: BTreeMap<usize, Result<Vec<Block>, Error>>,
}

impl Queue<'_> {
    /// An error is passed on in its turn too, so it is always that of the earliest run.
    fn deliver(&mut self, job: usize, blocks: Result<Vec<Block>, Error>) -> Result<(), Error> {
        self.waiting.insert(job, blocks);
        while let Some(blocks) = self.waiting.remove(&self.merged) {
            blocks?.into_iter().for_each(|block| self.total.merge(block));
            self.merged += 1;
        }
        Ok(())
    }
}

fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// Plays a job, and returns the sums of its blocks.
fn play(
    plan: &Plan,
    engine: &dyn Engine,
    job: Range<usize>,
    block: usize,
) -> Result<Vec<Block>, Error> {
    let mut blocks: Vec<_> = pieces(job.clone(), block).map(|_| Block::new(plan)).collect();
    for batch in pieces(job.clone(), engine.width()) {
        let mut records = engine.play(plan, batch.clone())?;
        let mut run = batch.start - job.start;
        while !records.is_empty() {
            let rest = records.split_off(records.len().min(block - run % block));
            let same_block = std::mem::replace(&mut records, rest);
            run += same_block.len();
            blocks[(run - 1) / block].add(plan, same_block);
        }
        plan.experiment.progress.inspect(|progress| progress(batch.len()));
    }
    Ok(blocks)
}
