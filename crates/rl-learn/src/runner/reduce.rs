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
    let (jobs, most_open) = (runs.div_ceil(job), (MEMORY / bytes).max(2 * threads));
    tracing::debug!(runs, threads, batch = protocol.batch, "playing runs");

    let mut queue = Mutex::new(Queue::new(Total::new(protocol), jobs, most_open));
    loop {
        let locked = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |_| {
            let (mut player, next) = (player(), || locked().next());
            while let Some(number) = next() {
                let own = number * job..runs.min((number + 1) * job);
                let blocks = play(protocol, &mut player, own, block);
                let blocks = blocks.inspect_err(|_| locked().halted = true)?;
                locked().deliver(number, blocks);
            }
            Ok::<_, Error>(())
        };
        (0..threads.min(jobs)).into_par_iter().with_max_len(1).try_for_each(work)?;
        let rest = queue.into_inner().unwrap_or_else(PoisonError::into_inner);
        if rest.merged == jobs {
            return Ok(rest.total.results());
        }
        queue = Mutex::new(Queue { halted: false, ..rest });
    }
}

/// How many runs a thread takes at a time, of its `share`: whole blocks, and if there are runs to spare,
/// whole batches.
fn job_size(share: usize, most: usize, block: usize) -> usize {
    let batch = share.div_ceil(share.div_ceil(most));
    let mut sizes = (block..=share / 16).step_by(block);
    sizes.find(|size| size % batch == 0).unwrap_or(batch.next_multiple_of(block))
}

/// Hands out jobs, and merges them in order, whatever order they come back in.
struct Queue<'a> {
    total: Total<'a>,
    /// How many jobs there are, how many have been handed out, and how many the total holds.
    jobs: usize,
    begun: usize,
    merged: usize,
    /// The most that may have begun and not be merged.
    most_open: usize,
    /// Whether threads must stop after their present jobs: one has failed, or is holding up too many.
    halted: bool,
    waiting: BTreeMap<usize, Vec<Block>>,
}

impl<'a> Queue<'a> {
    fn new(total: Total<'a>, jobs: usize, most_open: usize) -> Self {
        Self {
            total,
            jobs,
            begun: 0,
            merged: 0,
            most_open,
            halted: false,
            waiting: BTreeMap::new(),
        }
    }

    fn next(&mut self) -> Option<usize> {
        self.halted |= self.begun == self.jobs.min(self.merged + self.most_open);
        self.begun += usize::from(!self.halted);
        (!self.halted).then(|| self.begun - 1)
    }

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
