//! Turning what happens in one run into its metrics.

use super::Protocol;
use super::protocol::{Signal, Source};
use super::series::Series;
use crate::{Changes, Clock, Snapshot, Table};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rl_core::Policy;
use std::ops::{AddAssign, Range};

/// How many episodes are filed at a time.
const EPISODES: usize = 32;

/// An estimate has diverged when it is this many times as large as a true value can be. Stable methods
/// overshoot too, but by small factors.
const HEADROOM: f64 = 1e3;

/// A finished episode.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Episode {
    pub(crate) total: f64,
    pub(crate) length: u64,
    /// Whether the step limit ended it.
    pub(crate) limited: bool,
}

/// Some consecutive steps. Only the columns that the [`Protocol`] asks for need be filled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StepLog<'a> {
    pub(crate) rewards: &'a [f64],
    pub(crate) pairs: &'a [u32],
    pub(crate) regrets: &'a [f64],
}

impl<'a> StepLog<'a> {
    /// Some steps of three whole columns.
    pub(crate) fn of(
        rewards: &'a [f64],
        pairs: &'a [u32],
        regrets: &'a [f64],
        steps: Range<usize>,
    ) -> Self {
        Self {
            rewards: &rewards[steps.clone()],
            pairs: &pairs[steps.clone()],
            regrets: &regrets[steps],
        }
    }
}

/// What can be seen of a run's agent and environment.
pub(crate) struct AgentSnapshot {
    pub(crate) table: Table,
    pub(crate) policy: Option<Policy>,
    pub(crate) weights: Vec<f64>,
    pub(crate) statistics: Vec<(&'static str, f64)>,
    pub(crate) truth: Option<Vec<f64>>,
}

/// All that is kept of a finished run.
pub(crate) struct Record {
    pub(super) run: usize,
    pub(super) counts: Counts,
    pub(super) series: Vec<Series>,
    pub(super) values: Vec<f64>,
    /// The states that the values are of, if the others still have their first values.
    pub(super) changed: Option<Vec<usize>>,
    pub(super) weights: Vec<f64>,
    pub(super) statistics: Vec<f64>,
    /// The last snapshot, if this is run 0.
    pub(super) snapshot: Option<AgentSnapshot>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub(super) steps: u64,
    pub(super) episodes: u64,
    pub(super) truncated: u64,
    pub(super) diverged: usize,
    pub(super) endless: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.steps += more.steps;
        self.episodes += more.episodes;
        self.truncated += more.truncated;
        self.diverged += more.diverged;
        self.endless += more.endless;
    }
}

/// Follows one run.
///
/// The driver takes at most a [`stride`](Self::stride) of steps. It reports each
/// [`episode`](Self::episode) as it ends, and the [`steps`](Self::steps) afterwards. Whenever the
/// recorder is then [`due`](Self::due), the driver stops and calls [`mark`](Self::mark).
pub(crate) struct Recorder<'a> {
    pub(crate) protocol: &'a Protocol<'a>,
    run: usize,
    /// Whether the budget is in episodes.
    pub(crate) by_episodes: bool,
    counts: Counts,
    series: Vec<Series>,
    /// For each metric of steps, its sum over the episode in progress.
    pending: Vec<f64>,
    /// The returns and lengths of the episodes that wait to be filed together.
    totals: [f64; EPISODES],
    lengths: [f64; EPISODES],
    waiting: usize,
    /// The size of the largest return so far, or else the protocol's scale of values.
    value_scale: f64,
    /// The next time to stop: a checkpoint, an edge of the window, or the end.
    mark: u64,
    checkpoints: u64,
    in_window: bool,
    finished: bool,
}

impl<'a> Recorder<'a> {
    /// Strides that are logged end at multiples of this, so that a run's steps fit a log of this size.
    pub(crate) const STRIDE: usize = 256;

    pub(crate) fn new(protocol: &'a Protocol<'a>, run: usize) -> Self {
        let budget = protocol.experiment.budget;
        let series = |source: &Source| {
            let bins = protocol.bins(source);
            let expected =
                if source.at_checkpoints() { protocol.checkpoints } else { budget.length() };
            Series::new(bins, expected, &protocol.pool)
        };
        let mut recorder = Self {
            protocol,
            run,
            by_episodes: budget.clock() == Clock::Episodes,
            counts: Counts::default(),
            series: protocol.sources.iter().map(series).collect(),
            pending: vec![0.0; protocol.sources.len()],
            totals: [0.0; EPISODES],
            lengths: [0.0; EPISODES],
            waiting: 0,
            value_scale: protocol.value_scale,
            mark: 0,
            checkpoints: 0,
            in_window: false,
            finished: false,
        };
        recorder.aim();
        recorder
    }

    /// The time, in the budget's unit.
    #[inline]
    fn time(&self) -> u64 {
        if self.by_episodes { self.counts.episodes } else { self.counts.steps }
    }

    fn next_checkpoint(&self) -> Option<u64> {
        (self.checkpoints < self.protocol.checkpoints)
            .then(|| self.protocol.checkpoint(self.checkpoints + 1))
    }

    fn aim(&mut self) {
        let (now, window) = (self.time(), &self.protocol.window);
        let end = self.protocol.experiment.budget.length();
        let marks = [window.start, window.end, self.next_checkpoint().unwrap_or(end), end];
        self.mark = marks.into_iter().filter(|&mark| mark > now).min().unwrap_or(u64::MAX);
        (self.in_window, self.finished) = (window.contains(&now), now == end);
    }

    /// The most steps to take before reporting them.
    #[inline]
    pub(crate) fn stride(&self) -> u64 {
        let (steps, stride) = (self.counts.steps, Self::STRIDE as u64);
        let room = if self.protocol.logs.any() { stride - steps % stride } else { u64::MAX };
        if self.by_episodes { room } else { room.min(self.mark - steps) }
    }

    #[inline]
    pub(crate) fn due(&self) -> bool {
        self.time() == self.mark
    }

    #[inline]
    pub(crate) fn finished(&self) -> bool {
        self.finished
    }

    /// Reports `count` steps. If the budget is in episodes, the log of an episode's steps must come
    /// before the episode does, by this method or by [`log`](Self::log).
    pub(crate) fn steps(&mut self, count: usize, log: StepLog) {
        self.counts.steps += count as u64;
        if self.protocol.logs.any() {
            self.log(log);
        }
    }

    /// Reports what some steps were like, without counting them.
    pub(crate) fn log(&mut self, log: StepLog) {
        let metrics = self.protocol.sources.iter().zip(&mut self.series).zip(&mut self.pending);
        for ((source, series), pending) in metrics {
            let Source::Steps { signal, .. } = source else { continue };
            let mut take = |values: &[f64]| match self.by_episodes {
                true => *pending = values.iter().fold(*pending, |sum, x| sum + x),
                false => series.extend(values, self.in_window),
            };
            match signal {
                Signal::Reward => take(log.rewards),
                Signal::Regret => take(log.regrets),
                Signal::Optimal => mapped(log.regrets, |regret| f64::from(regret == 0.0), take),
                Signal::Weight(weights) => mapped(log.pairs, |pair| weights[pair as usize], take),
            }
        }
    }

    #[inline(always)]
    pub(crate) fn episode(&mut self, episode: Episode) {
        self.counts.episodes += 1;
        self.counts.truncated += u64::from(episode.limited);
        let (slot, length) = (self.waiting % EPISODES, episode.length as i64 as f64);
        (self.totals[slot], self.lengths[slot], self.waiting) = (episode.total, length, slot + 1);
        if self.by_episodes && self.protocol.logs.any() {
            self.close_sums(length);
        }
        if self.waiting == EPISODES {
            self.file_episodes();
        }
    }

    /// Ends the episode's sums of the metrics of steps.
    fn close_sums(&mut self, length: f64) {
        let metrics = self.protocol.sources.iter().zip(&mut self.series).zip(&mut self.pending);
        for ((source, series), pending) in metrics {
            if let Source::Steps { mean, .. } = *source {
                let sum = std::mem::take(pending);
                // The only mean is the share of optimal actions, and without steps none is wrong.
                let share = if length > 0.0 { sum / length } else { 1.0 };
                series.extend(&[if mean { share } else { sum }], self.in_window);
            }
        }
    }

    fn file_episodes(&mut self) {
        let count = std::mem::take(&mut self.waiting);
        let (totals, lengths) = (&self.totals[..count], &self.lengths[..count]);
        let larger = |most: f64, total: &f64| if total.abs() > most { total.abs() } else { most };
        self.value_scale = totals.iter().fold(self.value_scale, larger);
        for (source, series) in self.protocol.sources.iter().zip(&mut self.series) {
            match source {
                Source::Return => series.extend(totals, self.in_window),
                Source::Length => series.extend(lengths, self.in_window),
                Source::MeanReward => {
                    let means: [f64; EPISODES] =
                        std::array::from_fn(|i| self.totals[i] / self.lengths[i].max(1.0));
                    series.extend(&means[..count], self.in_window);
                }
                _ => {}
            }
        }
    }

    /// Scores the agent if this is a checkpoint, or the end of a window that has had none. Then moves
    /// on to the next mark.
    pub(crate) fn mark(&mut self, snapshot: &dyn Fn() -> AgentSnapshot) {
        self.file_episodes();
        let checkpoint = self.next_checkpoint() == Some(self.time());
        let closing = self.protocol.checkpoints > 0 && self.time() == self.protocol.window.end;
        self.checkpoints += u64::from(checkpoint);
        if checkpoint || closing {
            self.score(&snapshot(), checkpoint, closing);
        }
        self.aim();
    }

    fn score(&mut self, snapshot: &AgentSnapshot, checkpoint: bool, closing: bool) {
        let (table, truth) = (snapshot.table.as_slice(), snapshot.truth.as_deref());
        let diverged = self.diverged(table);
        for (source, series) in self.protocol.sources.iter().zip(&mut self.series) {
            let is_point = checkpoint && self.protocol.reads(source, self.checkpoints);
            if !(is_point || closing && series.window_is_empty()) {
                continue;
            }
            let value = match source {
                Source::ValueError(_) | Source::PolicyGap(_) if diverged => f64::INFINITY,
                Source::ValueError(target) => {
                    let target = target.as_deref().or(truth).unwrap_or(&[]);
                    dispatch!(Level::new(), simd => rms(simd, table, target))
                }
                Source::PolicyGap(gap) => {
                    let own = snapshot.policy.as_ref();
                    let gap = own.map_or_else(|| gap.of(table), |policy| (gap.measure)(policy));
                    self.counts.endless = usize::from(gap == f64::INFINITY);
                    gap
                }
                Source::Probe(probe) => probe(&Snapshot {
                    run: self.run,
                    steps: self.counts.steps,
                    episodes: self.counts.episodes,
                    table: &snapshot.table,
                    policy: snapshot.policy.as_ref(),
                    weights: &snapshot.weights,
                    statistics: &snapshot.statistics,
                    truth,
                }),
                _ => continue,
            };
            match is_point {
                true => series.extend(&[value], self.in_window),
                false => series.extend_window(&[value]),
            }
        }
    }

    fn diverged(&self, table: &[f64]) -> bool {
        let ceiling = HEADROOM * self.value_scale;
        dispatch!(Level::new(), _ => table.iter().filter(|x| x.abs() <= ceiling).count())
            < table.len()
    }

    /// Ends the run, given the last snapshot of it and the agent's [values](crate::Agent::values).
    pub(crate) fn finish(&mut self, snapshot: AgentSnapshot, mut values: Vec<f64>) -> Record {
        if self.diverged(snapshot.table.as_slice()) {
            (self.counts.diverged, self.counts.endless) = (1, 0);
            values.fill(f64::NAN);
        }
        let record = self.record(values, snapshot.weights.clone(), &snapshot.statistics);
        Record { snapshot: (self.run == 0).then_some(snapshot), ..record }
    }

    /// Whether the run may be ended by [`finish_changed`](Self::finish_changed).
    pub(crate) fn takes_changes(&self) -> bool {
        self.run > 0 && self.protocol.origin.is_some()
    }

    /// Ends the run, given only what it changed, unless it has diverged or has replaced its table.
    pub(crate) fn finish_changed(
        &mut self,
        Changes { origin, states, table, values }: Changes,
        weights: Vec<f64>,
        statistics: &[(&str, f64)],
    ) -> Option<Record> {
        (self.protocol.origin == Some(origin) && !self.diverged(table.as_slice()))
            .then(|| Record { changed: Some(states), ..self.record(values, weights, statistics) })
    }

    fn record(&mut self, values: Vec<f64>, weights: Vec<f64>, named: &[(&str, f64)]) -> Record {
        Record {
            run: self.run,
            counts: self.counts,
            series: std::mem::take(&mut self.series),
            values,
            changed: None,
            weights,
            statistics: named.iter().map(|&(_, value)| value).collect(),
            snapshot: None,
        }
    }
}

/// Hands on the images of at most a stride of items.
#[inline(always)]
fn mapped<T: Copy>(items: &[T], map: impl Fn(T) -> f64, mut take: impl FnMut(&[f64])) {
    if items.len() <= 16 {
        let images: [f64; 16] = std::array::from_fn(|i| items.get(i).map_or(0.0, |&x| map(x)));
        return take(&images[..items.len()]);
    }
    let mut images = [0.0; Recorder::STRIDE];
    dispatch!(Level::new(), _ => for (image, &item) in images.iter_mut().zip(items) {
        *image = map(item);
    });
    take(&images[..items.len()]);
}

/// The root mean square error over the entries with a finite target.
#[inline(always)]
fn rms<S: Simd>(simd: S, table: &[f64], target: &[f64]) -> f64 {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let (mut squares, mut counts) = (zero, zero);
    let mut add = {
        #[inline(always)]
        |estimates: &[f64; 8], targets: &[f64; 8]| {
            let targets = f64x8::load_array_ref(simd, targets);
            let finite = targets.abs().simd_lt(f64::INFINITY);
            let errors = finite.select(f64x8::load_array_ref(simd, estimates) - targets, zero);
            squares += errors * errors;
            counts += finite.select(one, zero);
        }
    };
    let ((estimates, last_estimates), (targets, last_targets)) =
        (table.as_chunks(), target.as_chunks());
    for (estimates, targets) in estimates.iter().zip(targets) {
        add(estimates, targets);
    }
    let padded = |last: &[f64]| std::array::from_fn(|i| last.get(i).copied().unwrap_or(f64::NAN));
    add(&padded(last_estimates), &padded(last_targets));
    (squares.to_array().iter().sum::<f64>() / counts.to_array().iter().sum::<f64>()).sqrt()
}
