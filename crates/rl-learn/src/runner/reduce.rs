//! Sharing runs among threads, and summing them in a fixed order.
//!
//! Runs are summed one by one within a block, and blocks one by one into the total. The size of a
//! block depends on the number of runs alone, so the sums do not depend on threads or lanes.

use super::moments::Moments;
use super::plan::Source;
use super::recorder::Counts;
use super::series::{Bins, Series};
use super::{Look, Plan, Record};
use crate::{Clock, Curve, Metric, Results};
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
    let bytes = 32 * (plan.space.states() + points * plan.sources.len() + 64) * (job / block);
    let wave = job * threads * (MEMORY / bytes / threads).max(1);
    tracing::debug!(runs, threads, lanes = engine.width(), "playing runs");

    let queue = Mutex::new(Queue { total: Totals::new(plan), merged: 0, waiting: BTreeMap::new() });
    for wave in pieces(0..runs, wave) {
        pieces(wave, job).par_bridge().try_for_each(|runs| {
            let blocks = play(plan, engine, runs.clone(), block);
            queue.lock().unwrap_or_else(PoisonError::into_inner).deliver(runs.start / job, blocks)
        })?;
    }
    Ok(queue.into_inner().unwrap_or_else(PoisonError::into_inner).total.results(plan))
}

/// How many runs a thread takes at a time, of its `share`: whole blocks, and if there are runs to spare,
/// whole batches of lanes.
fn job_size(share: usize, lanes: usize, block: usize) -> usize {
    let batch = share.div_ceil(share.div_ceil(lanes));
    let mut sizes = (block..=share / 16).step_by(block);
    sizes.find(|size| size % batch == 0).unwrap_or(batch.next_multiple_of(block))
}

/// Merges finished jobs in order, whatever order they come in.
struct Queue {
    total: Totals,
    /// How many jobs the total holds.
    merged: usize,
    waiting: BTreeMap<usize, Result<Vec<Totals>, Error>>,
}

impl Queue {
    /// An error is passed on in its turn too, so it is always that of the earliest run.
    fn deliver(&mut self, job: usize, blocks: Result<Vec<Totals>, Error>) -> Result<(), Error> {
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
) -> Result<Vec<Totals>, Error> {
    let mut blocks: Vec<_> = pieces(job.clone(), block).map(|_| Totals::new(plan)).collect();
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

/// The sums of some consecutive runs.
struct Totals {
    counts: Counts,
    curves: Vec<CurveTotals>,
    values: Moments,
    statistics: Moments,
    /// The last look at run 0.
    first: Option<Look>,
}

/// How wide a curve's bins must be is known only after its longest run. So there are sums for each
/// width that is still possible, indexed by the doublings left.
struct CurveTotals {
    by_width: Vec<Moments>,
    averages: Moments,
    longest: u64,
}

impl Totals {
    fn new(plan: &Plan) -> Self {
        let curve = |source| CurveTotals {
            by_width: vec![Moments::default(); plan.bins(source).doublings as usize + 1],
            averages: Moments::default(),
            longest: 0,
        };
        Self {
            counts: Counts::default(),
            curves: plan.sources.iter().map(curve).collect(),
            values: Moments::default(),
            statistics: Moments::default(),
            first: None,
        }
    }

    fn count(&mut self, more: Counts) {
        self.counts.steps += more.steps;
        self.counts.episodes += more.episodes;
        self.counts.truncated += more.truncated;
        self.counts.diverged += more.diverged;
        self.counts.endless += more.endless;
    }

    fn add(&mut self, plan: &Plan, mut records: Vec<Record>) {
        for (curve, metric) in self.curves.iter_mut().zip(&plan.experiment.metrics).rev() {
            let mut series: Vec<_> =
                records.iter_mut().filter_map(|record| record.series.pop()).collect();
            curve.add(&mut series, matches!(metric, Metric::Regret(_) | Metric::TotalReward));
            series.into_iter().for_each(|series| series.recycle(&plan.spares));
        }
        let sound = || records.iter().filter(|record| record.counts.diverged == 0);
        self.values.add(sound().map(|record| &record.values));
        self.statistics.add(sound().map(|record| &record.statistics));
        for record in records {
            self.count(record.counts);
            self.first = self.first.take().or(record.look);
        }
    }

    fn merge(&mut self, other: Self) {
        self.count(other.counts);
        for (curve, other) in self.curves.iter_mut().zip(&other.curves) {
            curve.by_width.truncate(other.by_width.len());
            curve.by_width.iter_mut().zip(&other.by_width).for_each(|(a, b)| a.merge(b));
            curve.averages.merge(&other.averages);
            curve.longest = curve.longest.max(other.longest);
        }
        self.values.merge(&other.values);
        self.statistics.merge(&other.statistics);
        self.first = self.first.take().or(other.first);
    }

    fn results(self, plan: &Plan) -> Results {
        let Counts { steps, episodes, truncated, diverged, endless } = self.counts;
        let first = self.first.expect("there is at least one run");
        let curves = self.curves.iter().zip(&plan.sources).zip(&plan.experiment.metrics);
        let names = first.statistics.iter().map(|&(name, _)| name);
        Results {
            runs: plan.experiment.runs,
            steps,
            episodes,
            truncated,
            diverged,
            endless,
            curves: curves
                .map(|((curve, source), metric)| curve.curve(plan, source, metric))
                .collect(),
            values: self.values.estimates(),
            statistics: names.zip(self.statistics.estimates()).collect(),
            first_table: first.table,
            first_truth: first.truth,
        }
    }
}

impl CurveTotals {
    fn add(&mut self, runs: &mut [Series], cumulative: bool) {
        self.averages.add(runs.iter().map(Series::averages));
        for series in &mut *runs {
            self.longest = self.longest.max(series.count);
            self.by_width.truncate(series.bins.doublings as usize + 1);
            if cumulative {
                series.sums.iter_mut().fold(0.0, |total, sum| {
                    *sum += total;
                    *sum
                });
            }
        }
        for (doublings, moments) in self.by_width.iter_mut().enumerate().rev() {
            for series in &mut *runs {
                while series.bins.doublings as usize > doublings {
                    series.coarsen();
                }
            }
            if cumulative {
                moments.add(runs.iter().map(|series| &series.sums));
            } else {
                moments.add(runs.iter().map(Series::means));
            }
        }
    }

    fn curve(&self, plan: &Plan, source: &Source, metric: &Metric) -> Curve {
        let (bins, finest) = (plan.bins(source), self.by_width.len() - 1);
        let (width, points) =
            (bins.width << (bins.doublings as usize - finest), self.by_width[finest].estimates());
        let ends = (1..=points.len() as u64).map(|bin| self.longest.min(bin * width));
        let averages = self.averages.estimates();
        Curve {
            metric: metric.name().into(),
            clock: match source {
                Source::Return | Source::Length => Clock::Episodes,
                _ => plan.experiment.budget.clock(),
            },
            x: ends.map(|x| if source.at_checkpoints() { plan.checkpoint(x) } else { x }).collect(),
            points,
            overall: averages[0],
            window: averages[1],
        }
    }
}
