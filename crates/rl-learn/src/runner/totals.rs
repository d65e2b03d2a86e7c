//! The statistics of runs: sums for blocks of runs, and the total that takes the blocks in order.

use super::medians::Medians;
use super::moments::{Moments, is_score};
use super::protocol::Source;
use super::recorder::Counts;
use super::series::Series;
use super::{AgentSnapshot, Protocol, Record};
use crate::{Clock, Curve, Estimate, Metric, Results, Scores};
use rl_core::Policy;

/// The sums of some consecutive runs.
pub(super) struct Block {
    counts: Counts,
    curves: Vec<CurveSums>,
    /// For each curve, the numbers of which medians are taken: a row for each run.
    rows: Vec<Vec<f64>>,
    values: Moments,
    /// The states and values of the runs that report only their changes.
    changes: Vec<(Vec<usize>, Vec<f64>)>,
    weights: Moments,
    statistics: Moments,
    /// The last snapshot of run 0.
    first: Option<AgentSnapshot>,
}

/// How wide a curve's bins must be is known only after its longest run. So there are sums for each
/// width that is still possible, indexed by the doublings left.
struct CurveSums {
    by_width: Vec<Moments>,
    scores: Moments,
    /// The fewest and the most numbers that a run gave.
    shortest: u64,
    longest: u64,
}

/// A run has this many [`Scores`]. They lead its row.
const SCORES: usize = 3;

/// The length of a run's row: its scores, and its points if they are taken at checkpoints. A median
/// for each step would cost more than the step.
pub(super) fn row_length(protocol: &Protocol, source: &Source) -> usize {
    let points = protocol.checkpoints_of(source);
    SCORES + if points == 0 { 0 } else { points.div_ceil(protocol.bins(source).width) as usize }
}

impl Block {
    pub(super) fn new(protocol: &Protocol) -> Self {
        let curve = |source| CurveSums {
            by_width: vec![Moments::default(); protocol.bins(source).doublings as usize + 1],
            scores: Moments::default(),
            shortest: u64::MAX,
            longest: 0,
        };
        Self {
            counts: Counts::default(),
            curves: protocol.sources.iter().map(curve).collect(),
            rows: vec![Vec::new(); protocol.sources.len()],
            values: Moments::default(),
            changes: Vec::new(),
            weights: Moments::default(),
            statistics: Moments::default(),
            first: None,
        }
    }

    pub(super) fn add(&mut self, protocol: &Protocol, mut records: Vec<Record>) {
        for (index, metric) in protocol.experiment.metrics.iter().enumerate().rev() {
            let mut series: Vec<_> =
                records.iter_mut().filter_map(|record| record.series.pop()).collect();
            if metric.is_total() {
                series.iter_mut().for_each(Series::accumulate);
            }
            let scores: Vec<_> = series.iter().map(|one| one.scores(metric.is_total())).collect();
            let ranked = |&x: &f64| if is_score(x) { x } else { metric.worst() };
            for (series, scores) in series.iter().zip(&scores) {
                self.rows[index].extend(scores.iter().map(ranked));
                if protocol.sources[index].at_checkpoints() {
                    self.rows[index].extend(series.means().iter().map(ranked));
                }
            }
            self.curves[index].scores.add(scores);
            self.curves[index].add(&mut series, metric.is_total());
            series.into_iter().for_each(|series| series.recycle(&protocol.pool));
        }
        self.values.add(records.iter().filter(|one| one.changed.is_none()).map(|one| &one.values));
        self.weights.add(records.iter().map(|record| &record.weights));
        self.statistics.add(records.iter().map(|record| &record.statistics));
        for record in records {
            self.counts += record.counts;
            self.changes.extend(record.changed.map(|states| (states, record.values)));
            self.first = self.first.take().or(record.snapshot);
        }
    }
}

/// The statistics of all runs so far.
pub(super) struct Total<'a> {
    protocol: &'a Protocol<'a>,
    sums: Block,
    medians: Vec<Medians>,
    kept: Vec<Vec<Scores>>,
    /// How many runs have reported only their changes, and how many of them changed each state.
    brief_runs: u64,
    changed_by: Vec<u64>,
}

impl<'a> Total<'a> {
    pub(super) fn new(protocol: &'a Protocol<'a>) -> Self {
        let medians =
            protocol.sources.iter().map(|source| Medians::new(row_length(protocol, source)));
        let kept = vec![Vec::new(); protocol.sources.len()];
        let changed_by = vec![0; protocol.first_values.len()];
        let (sums, medians) = (Block::new(protocol), medians.collect());
        Self { protocol, sums, medians, kept, brief_runs: 0, changed_by }
    }

    /// Takes in the runs that come next.
    pub(super) fn merge(&mut self, block: Block) {
        let Self { protocol, sums, medians, kept, brief_runs, changed_by } = self;
        for (index, source) in protocol.sources.iter().enumerate() {
            sums.curves[index].merge(&block.curves[index]);
            for row in block.rows[index].chunks_exact(row_length(protocol, source)) {
                medians[index].add(row);
                if protocol.experiment.keep_runs {
                    kept[index].push(Scores { overall: row[0], window: row[1], last: row[2] });
                }
            }
        }
        sums.counts += block.counts;
        sums.values.absorb(block.values);
        for (states, values) in block.changes {
            *brief_runs += 1;
            for (state, value) in states.into_iter().zip(values) {
                sums.values.add_at(state, value, 1);
                changed_by[state] += 1;
            }
        }
        sums.weights.merge(&block.weights);
        sums.statistics.merge(&block.statistics);
        sums.first = sums.first.take().or(block.first);
    }

    pub(super) fn results(self) -> Results {
        let Self { protocol, mut sums, medians, kept, brief_runs, changed_by } = self;
        for (state, &first) in protocol.first_values.iter().enumerate() {
            sums.values.add_at(state, first, brief_runs - changed_by[state]);
        }
        let Counts { steps, episodes, truncated, diverged, endless } = sums.counts;
        let (runs, first) =
            (protocol.experiment.runs, sums.first.expect("there is at least one run"));
        let curve = |(index, kept): (usize, _)| {
            let (source, metric) = (&protocol.sources[index], &protocol.experiment.metrics[index]);
            sums.curves[index].curve(protocol, source, metric, &medians[index].finish(), kept)
        };
        let names = first.statistics.iter().map(|&(name, _)| name.to_owned());
        let shares =
            |policy: Policy| policy.space().iter().map(|pair| policy.probability(pair)).collect();
        let first_policy = first.policy.map(shares);
        Results {
            runs,
            steps,
            episodes,
            truncated,
            diverged,
            endless,
            curves: kept.into_iter().enumerate().map(curve).collect(),
            values: sums.values.estimates(runs, f64::NAN),
            statistics: names.zip(sums.statistics.estimates(runs, f64::NAN)).collect(),
            weights: sums.weights.estimates(runs, f64::NAN),
            first_table: first.table,
            first_weights: first.weights,
            first_policy,
            first_truth: first.truth,
        }
    }
}

impl CurveSums {
    fn add(&mut self, runs: &mut [Series], total: bool) {
        for series in &mut *runs {
            self.shortest = self.shortest.min(series.count);
            self.longest = self.longest.max(series.count);
            self.by_width.truncate(series.bins.doublings as usize + 1);
        }
        for (doublings, moments) in self.by_width.iter_mut().enumerate().rev() {
            for series in &mut *runs {
                while series.bins.doublings as usize > doublings {
                    series.coarsen();
                }
            }
            if total {
                moments.add(runs.iter().map(|series| &series.sums));
            } else {
                moments.add(runs.iter().map(Series::means));
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.by_width.truncate(other.by_width.len());
        self.by_width.iter_mut().zip(&other.by_width).for_each(|(own, other)| own.merge(other));
        self.scores.merge(&other.scores);
        self.shortest = self.shortest.min(other.shortest);
        self.longest = self.longest.max(other.longest);
    }

    fn curve(
        &self,
        protocol: &Protocol,
        source: &Source,
        metric: &Metric,
        medians: &[f64],
        runs: Vec<Scores>,
    ) -> Curve {
        let experiment = protocol.experiment;
        let estimates = |moments: &Moments, medians: &[f64]| {
            let mut estimates = moments.estimates(experiment.runs, metric.worst());
            estimates.iter_mut().zip(medians).for_each(|(one, &median)| one.median = Some(median));
            estimates
        };
        let (bins, finest) = (protocol.bins(source), self.by_width.len() - 1);
        let width = bins.width << (bins.doublings as usize - finest);
        let mut points: Vec<Estimate> = estimates(&self.by_width[finest], &medians[SCORES..]);
        // Later points would speak only for the runs with the shortest episodes.
        points.truncate(self.shortest.div_ceil(width).max(1) as usize);
        let ends = (1..=points.len() as u64).map(|bin| self.longest.min(bin * width));
        let time = |x| if source.at_checkpoints() { protocol.checkpoint_of(source, x) } else { x };
        let scores = estimates(&self.scores, &medians[..SCORES]);
        Curve {
            metric: metric.name().into(),
            clock: match source {
                Source::Return | Source::Length => Clock::Episodes,
                _ => experiment.budget.clock(),
            },
            x: ends.map(time).collect(),
            points,
            overall: scores[0],
            window: scores[1],
            last: scores[2],
            scored_at_end: metric.is_total()
                || source.at_checkpoints() && experiment.window.is_none(),
            runs,
        }
    }
}
