//! Running the settings of an experiment, or taking them from the store.

use super::names::{Entry, with_values};
use super::{Case, Experiment, Inputs, Probes};
use crate::Error;
use crate::config::{LearnSpec, PlanSpec, Setting};
use crate::results::{Cell, Results};
use crate::store::{Cells, hash_file};
use rayon::prelude::*;
use rl_core::{Observer, Progress};
use rl_learn::Metric;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::hash_map::{Entry as Slot, HashMap};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Up to this many transitions, a job's tables take some megabytes at most, and one job often has
/// too little work to share among threads.
const SMALL: usize = 100_000;

/// Something that a setting does: planning or learning.
pub(super) trait Work: Sync {
    type Output: Serialize + DeserializeOwned + Send;

    /// Checks the settings against the problem and reads their files, but runs nothing.
    fn prepare<'a>(
        &'a self,
        case: &'a Case,
        inputs: &mut Inputs,
    ) -> Result<Job<'a, Self::Output>, Error>;

    /// Whether the job needs so little memory that several may run at once. Results do not depend
    /// on this.
    fn is_small(&self, case: &Case) -> bool {
        case.problem.mdp().pairs().max(case.problem.mdp().transitions()) <= SMALL
    }

    /// How many units of progress the job reports.
    fn units(&self) -> u64;

    /// Whether the same settings would give this output again.
    fn repeatable(output: &Self::Output) -> bool;
}

pub(super) type Job<'a, T> = Box<dyn FnOnce(Watch) -> Result<T, Error> + 'a>;

/// A setting that holds its work and its problem in place of a result.
type Pending<'a, W> = Cell<(&'a W, &'a Case)>;

/// What the caller wants to see of a job, beyond its result.
pub(super) struct Watch {
    /// Hears how many of the job's units are done.
    pub(super) observer: Observer,
    pub(super) probes: Vec<Metric<'static>>,
}

/// The share `index` of `count` of an experiment's settings, counted from 1. Parsed from `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |text| rl_models::text::parse_whole(text).ok()?.try_into().ok();
        let parse = |(index, count)| Some(Self { index: number(index)?, count: number(count)? });
        let shard = text.split_once('/').and_then(parse);
        (shard.filter(|shard| (1..=shard.count).contains(&shard.index)))
            .ok_or_else(|| Error::input("write I/N, with I from 1 to N"))
    }
}

/// The checked settings of an experiment, ready to run.
pub(crate) struct Session<'a> {
    experiment: &'a Experiment,
    plans: Vec<Pending<'a, Setting<PlanSpec>>>,
    learners: Vec<Pending<'a, Setting<LearnSpec>>>,
    /// The hash of each file that a setting reads.
    hashes: HashMap<PathBuf, String>,
}

/// How many settings were run, and how many were taken from the store.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) ran: usize,
    pub(crate) reused: usize,
}

impl Experiment {
    /// Runs every setting, in rayon's current thread pool. Nothing is written to disk.
    pub fn run(&self) -> Result<Results, Error> {
        Ok(Session::new(self)?.run(None, None)?.0)
    }
}

impl<'a> Session<'a> {
    /// Checks every setting, so that no mistake waits until others have run.
    pub(crate) fn new(experiment: &'a Experiment) -> Result<Self, Error> {
        let mut hashes = HashMap::new();
        Ok(Self {
            experiment,
            plans: cells(&experiment.plans, &experiment.cases, &mut hashes)?,
            learners: cells(&experiment.learners, &experiment.cases, &mut hashes)?,
            hashes,
        })
    }

    /// Whether a setting reads a file in this folder.
    pub(crate) fn reads_from(&self, folder: &Path) -> bool {
        let inside = |folder: PathBuf| {
            self.hashes
                .keys()
                .flat_map(|file| file.canonicalize())
                .any(|file| file.starts_with(&folder))
        };
        folder.canonicalize().is_ok_and(inside)
    }

    /// How many plans there are, and how many learners.
    pub(crate) fn counts(&self) -> [usize; 2] {
        [self.plans.len(), self.learners.len()]
    }

    fn units(&self) -> u64 {
        let plans = self.plans.iter().map(|cell| cell.result.0.units());
        plans.chain(self.learners.iter().map(|cell| cell.result.0.units())).sum()
    }

    /// The hash of all that the results depend on.
    pub(crate) fn key(&self, build: &str) -> String {
        let plans = self.plans.iter().map(|cell| (&cell.name, key(cell, build)));
        let cells: Vec<_> =
            plans.chain(self.learners.iter().map(|cell| (&cell.name, key(cell, build)))).collect();
        blake3::hash(json!([self.experiment.title, cells]).to_string().as_bytes()).to_string()
    }

    /// Runs the settings of a shard, or all of them. `store` holds finished ones, with the build.
    pub(crate) fn run(
        &self,
        store: Option<(&Cells, &str)>,
        shard: Option<Shard>,
    ) -> Result<(Results, Tally), Error> {
        let Experiment { title, text, command, probes, observer, .. } = self.experiment;
        let (observer, total) = (observer.clone(), self.units().into());
        let progress = Arc::new(Meter { observer, done: 0.into(), total });
        let runner = Runner { store, shard, progress, probes: probes.as_ref(), reused: 0.into() };
        let mut failures = Vec::new();
        let plans = runner.run(&self.plans, 0, &mut failures)?;
        let learners = runner.run(&self.learners, self.plans.len(), &mut failures)?;
        let reused = runner.reused.into_inner();
        let ran = plans.len() + learners.len() + failures.len() - reused;
        let (title, config, command) = (title.clone(), text.clone(), command.clone());
        let (view, figures) =
            (self.experiment.spec.report.clone(), self.experiment.spec.figure.clone());
        let results = Results { title, config, command, plans, learners, failures, view, figures };
        Ok((results, Tally { ran, reused }))
    }
}

fn cells<'a, W>(
    entries: &'a [Entry<W>],
    cases: &'a [Case],
    hashes: &mut HashMap<PathBuf, String>,
) -> Result<Vec<Pending<'a, Setting<W>>>, Error>
where
    Setting<W>: Work,
{
    let all: Vec<_> =
        entries.iter().flat_map(|entry| cases.iter().map(move |case| (entry, case))).collect();
    let check = |&(entry, case): &(&Entry<W>, &Case)| {
        case.observer.check()?;
        let mut inputs = case.inputs.clone();
        // The job is made again when its turn comes: its tables may be large.
        drop(entry.setting.prepare(case, &mut inputs)?);
        Ok(inputs)
    };
    let inputs = map_in_order(&all, |(entry, case)| entry.setting.is_small(case), check)?;
    let mut cells = Vec::new();
    for ((entry, case), inputs) in all.into_iter().zip(inputs) {
        let mut cell = cell(entry, case);
        for path in inputs.0 {
            let name = path.strip_prefix(case.folder()).unwrap_or(&path).display().to_string();
            let hash = match hashes.entry(path) {
                Slot::Occupied(known) => known.get().clone(),
                Slot::Vacant(slot) => {
                    let hash = hash_file(slot.key())?;
                    slot.insert(hash).clone()
                }
            };
            cell.inputs.insert(name, hash);
        }
        cells.push(cell);
    }
    Ok(cells)
}

pub(super) fn cell<'a, W>(entry: &'a Entry<W>, case: &'a Case) -> Pending<'a, Setting<W>> {
    let of_model = case.swept.iter().map(|(key, value)| (format!("model.{key}"), value.clone()));
    Cell {
        name: with_values(&entry.name, case.swept.iter().map(|(key, value)| (key.as_str(), value))),
        group: entry.group.clone(),
        swept: entry.setting.swept.iter().cloned().chain(of_model).collect(),
        method: entry.method,
        params: entry.params.clone(),
        problem: case.problem.clone(),
        inputs: Default::default(),
        seconds: 0.0,
        result: (&entry.setting, case),
    }
}

/// The hash of all that a setting's result depends on. Its name is not part of that.
fn key<W>(cell: &Pending<'_, W>, build: &str) -> String {
    let all = json!([build, cell.result.1.settings_hash(), cell.inputs, cell.method, cell.params]);
    blake3::hash(all.to_string().as_bytes()).to_string()
}

/// Counts the runs of all settings. A plan counts as one.
struct Meter {
    observer: Observer,
    done: AtomicU64,
    total: AtomicU64,
}

impl Meter {
    /// An observer for one job, which adds the job's runs to the count.
    fn job(self: &Arc<Self>) -> Observer {
        let (meter, counted) = (Arc::clone(self), AtomicU64::new(0));
        Observer::new(move |job| {
            let new = job.done.saturating_sub(counted.fetch_max(job.done, Relaxed));
            let all = Progress::new("runs", meter.done.fetch_add(new, Relaxed) + new);
            match meter.observer.report(all.of(meter.total.load(Relaxed))) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        })
    }

    /// Work that is not done here must not speed up an estimate of the time left.
    fn skip(&self, runs: u64) {
        self.total.fetch_sub(runs, Relaxed);
    }
}

struct Runner<'a> {
    store: Option<(&'a Cells, &'a str)>,
    shard: Option<Shard>,
    progress: Arc<Meter>,
    probes: Option<&'a Probes>,
    reused: AtomicUsize,
}

impl Runner<'_> {
    /// Runs the shard's share of `cells`, which come after `before` others.
    fn run<W: Work>(
        &self,
        cells: &[Pending<'_, W>],
        before: usize,
        failures: &mut Vec<Cell<String>>,
    ) -> Result<Vec<Cell<W::Output>>, Error> {
        let mut own = Vec::new();
        for (position, cell) in (before..).zip(cells) {
            match self.shard {
                Some(Shard { index, count }) if position % count + 1 != index => {
                    self.progress.skip(cell.result.0.units());
                }
                _ => own.push(cell),
            }
        }
        let is_small = |cell: &&Pending<'_, W>| cell.result.0.is_small(cell.result.1);
        let outcomes = map_in_order(&own, is_small, |cell| self.outcome(cell))?;
        let mut finished = Vec::new();
        for (cell, (seconds, outcome)) in own.into_iter().zip(outcomes) {
            match outcome {
                Ok(output) => finished.push(cell.with(seconds, output)),
                Err(reason) => failures.push(cell.with(seconds, reason)),
            }
        }
        Ok(finished)
    }

    /// The seconds that a setting took, with its result or the reason why it has none.
    fn outcome<W: Work>(
        &self,
        cell: &Pending<'_, W>,
    ) -> Result<(f64, Result<W::Output, String>), Error> {
        let (work, case) = cell.result;
        self.progress.observer.check()?;
        let slot = self.store.map(|(store, build)| (store, key(cell, build)));
        if let Some((seconds, output)) = slot.as_ref().and_then(|(store, key)| store.get(key)) {
            self.progress.skip(work.units());
            self.reused.fetch_add(1, Relaxed);
            return Ok((seconds, Ok(output)));
        }
        tracing::info!("running {}", cell.name);
        let start = Instant::now();
        let watch = Watch {
            observer: self.progress.job(),
            probes: self.probes.map_or_else(Vec::new, |probes| probes(&cell.name, &cell.problem)),
        };
        let outcome = work.prepare(case, &mut Inputs::default()).and_then(|job| job(watch));
        let seconds = start.elapsed().as_secs_f64();
        match outcome {
            Ok(output) => {
                if let Some((store, key)) = slot.filter(|_| W::repeatable(&output)) {
                    store.put(&key, &(seconds, &output))?;
                }
                Ok((seconds, Ok(output)))
            }
            Err(Error::Failed(reason)) => Ok((seconds, Err(reason))),
            Err(other) => Err(other),
        }
    }
}

/// Maps the items, or gives the error of the first that fails, whatever the number of threads.
///
/// Neighbouring small items are mapped side by side. Any other gets all threads to itself, so that
/// only one large set of tables is in memory at a time.
fn map_in_order<T: Sync, U: Send>(
    items: &[T],
    is_small: impl Fn(&T) -> bool,
    map: impl Fn(&T) -> Result<U, Error> + Sync,
) -> Result<Vec<U>, Error> {
    let mut mapped = Vec::with_capacity(items.len());
    for group in items.chunk_by(|a, b| is_small(a) && is_small(b)) {
        // A lone item stays on this thread, so that a small job starts no others.
        if let [item] = group {
            mapped.push(map(item)?);
            continue;
        }
        let failed = AtomicUsize::new(usize::MAX);
        let one = |(index, item)| {
            let wanted = index < failed.load(Relaxed);
            wanted.then(|| map(item).inspect_err(|_| _ = failed.fetch_min(index, Relaxed)))
        };
        let outcomes: Vec<_> =
            group.par_iter().enumerate().with_max_len(1).filter_map(one).collect();
        outcomes.into_iter().try_for_each(|outcome| outcome.map(|value| mapped.push(value)))?;
    }
    Ok(mapped)
}
