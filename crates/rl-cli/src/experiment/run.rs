//! Running the cells of an experiment, or taking them from the store.

use super::names::{Entry, with_values};
use super::{Case, Experiment, Inputs};
use crate::Error;
use crate::config::{LearnSpec, PlanSpec, Setting};
use crate::results::{Cell, Problem, Results};
use crate::store::{Cells, hash_file};
use rl_core::{Observer, Progress};
use rl_learn::Metric;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::collections::hash_map::{Entry as Slot, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Something that a cell does: planning or learning.
pub(super) trait Work {
    type Output: Serialize + DeserializeOwned;

    /// Checks the settings against the problem and reads their files, but runs nothing.
    fn prepare<'a>(
        &'a self,
        case: &'a Case,
        inputs: &mut Inputs,
    ) -> Result<Job<'a, Self::Output>, Error>;

    /// How many units of progress the job reports.
    fn units(&self) -> u64;

    /// Whether the same settings would give this output again.
    fn repeatable(output: &Self::Output) -> bool;
}

pub(super) type Job<'a, T> = Box<dyn FnOnce(Watch<'_>) -> Result<T, Error> + 'a>;

/// What the caller wants to see of a job, beyond its result.
pub(super) struct Watch<'a> {
    pub(super) advance: &'a (dyn Fn(usize) + Sync),
    pub(super) probes: Vec<Metric<'static>>,
}

/// The share `index` of `count` of the cells, counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

/// The checked cells of an experiment, ready to run.
pub(crate) struct Session<'a> {
    experiment: &'a Experiment,
    plans: Vec<Cell<(&'a Setting<PlanSpec>, &'a Case)>>,
    learners: Vec<Cell<(&'a Setting<LearnSpec>, &'a Case)>>,
    /// The hash of each file that a cell reads.
    hashes: HashMap<PathBuf, String>,
}

/// How many cells were run, and how many were taken from the store.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) ran: usize,
    pub(crate) reused: usize,
}

impl Experiment {
    /// Runs every cell, in rayon's current thread pool. Nothing is written to disk.
    pub fn run(&self) -> Result<Results, Error> {
        Ok(Session::new(self)?.run(None, None)?.0)
    }
}

impl<'a> Session<'a> {
    /// Checks every cell, so that no mistake waits until others have run.
    pub(crate) fn new(experiment: &'a Experiment) -> Result<Self, Error> {
        let mut hashes = HashMap::new();
        Ok(Self {
            experiment,
            plans: cells(&experiment.plans, &experiment.cases, &mut hashes)?,
            learners: cells(&experiment.learners, &experiment.cases, &mut hashes)?,
            hashes,
        })
    }

    /// Whether a cell reads a file in this folder.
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

    pub(crate) fn units(&self) -> u64 {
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

    /// Runs the cells of a shard, or all of them. `store` holds finished cells, with the build.
    pub(crate) fn run(
        &self,
        store: Option<(&Cells, &str)>,
        shard: Option<Shard>,
    ) -> Result<(Results, Tally), Error> {
        let Experiment { title, text, command, probes, observer, .. } = self.experiment;
        let probes = |name: &str, problem: &Problem| {
            probes.as_ref().map_or_else(Vec::new, |probes| probes(name, problem))
        };
        let mut runner = Runner {
            store,
            shard,
            progress: &Meter { observer, done: 0.into(), total: self.units().into() },
            probes: &probes,
            seen: 0,
            tally: Tally::default(),
            failures: Vec::new(),
        };
        let results = Results {
            title: title.clone(),
            config: text.clone(),
            command: command.clone(),
            plans: runner.run(&self.plans)?,
            learners: runner.run(&self.learners)?,
            failures: runner.failures,
        };
        Ok((results, runner.tally))
    }
}

fn cells<'a, W>(
    entries: &'a [Entry<W>],
    cases: &'a [Case],
    hashes: &mut HashMap<PathBuf, String>,
) -> Result<Vec<Cell<(&'a Setting<W>, &'a Case)>>, Error>
where
    Setting<W>: Work,
{
    let mut cells = Vec::new();
    for (entry, case) in
        entries.iter().flat_map(|entry| cases.iter().map(move |case| (entry, case)))
    {
        let mut inputs = case.inputs.clone();
        // The job is made again when its turn comes: its tables may be large.
        drop(entry.setting.prepare(case, &mut inputs)?);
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

pub(super) fn cell<'a, W>(entry: &'a Entry<W>, case: &'a Case) -> Cell<(&'a Setting<W>, &'a Case)> {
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

/// The hash of all that a cell's result depends on. Its name is not part of that.
fn key<W>(cell: &Cell<(&W, &Case)>, build: &str) -> String {
    let all = json!([build, cell.result.1.settings_hash(), cell.inputs, cell.method, cell.params]);
    blake3::hash(all.to_string().as_bytes()).to_string()
}

/// Counts the runs of all settings. A plan counts as one.
struct Meter<'a> {
    observer: &'a Observer,
    done: AtomicU64,
    total: AtomicU64,
}

impl Meter<'_> {
    fn advance(&self, runs: u64) {
        let done = self.done.fetch_add(runs, Relaxed) + runs;
        // A cancellation is remembered, and found by the next check.
        let _ = self.observer.report(Progress::new("runs", done).of(self.total.load(Relaxed)));
    }

    /// Work that is not done here must not speed up an estimate of the time left.
    fn skip(&self, runs: u64) {
        self.total.fetch_sub(runs, Relaxed);
    }
}

struct Runner<'a> {
    store: Option<(&'a Cells, &'a str)>,
    shard: Option<Shard>,
    progress: &'a Meter<'a>,
    probes: &'a dyn Fn(&str, &Problem) -> Vec<Metric<'static>>,
    seen: usize,
    tally: Tally,
    failures: Vec<Cell<String>>,
}

impl Runner<'_> {
    fn run<W: Work>(&mut self, cells: &[Cell<(&W, &Case)>]) -> Result<Vec<Cell<W::Output>>, Error> {
        let mut finished = Vec::new();
        for cell in cells {
            let (work, case) = cell.result;
            self.seen += 1;
            if self.shard.is_some_and(|Shard { index, count }| (self.seen - 1) % count + 1 != index)
            {
                self.progress.skip(work.units());
                continue;
            }
            let slot = self.store.map(|(store, build)| (store, key(cell, build)));
            if let Some((seconds, output)) = slot.as_ref().and_then(|(store, key)| store.get(key)) {
                self.progress.skip(work.units());
                self.tally.reused += 1;
                finished.push(cell.with(seconds, output));
                continue;
            }
            tracing::info!("running {}", cell.name);
            self.progress.observer.check()?;
            self.tally.ran += 1;
            let (start, progress) = (Instant::now(), self.progress);
            let watch = Watch {
                advance: &|units| progress.advance(units as u64),
                probes: (self.probes)(&cell.name, &cell.problem),
            };
            let outcome = work.prepare(case, &mut Inputs::default()).and_then(|job| job(watch));
            let seconds = start.elapsed().as_secs_f64();
            match outcome {
                Ok(output) => {
                    if let Some((store, key)) = slot.filter(|_| W::repeatable(&output)) {
                        store.put(&key, &(seconds, &output))?;
                    }
                    finished.push(cell.with(seconds, output));
                }
                Err(Error::Failed(reason)) => self.failures.push(cell.with(seconds, reason)),
                Err(bad_input) => return Err(bad_input),
            }
        }
        Ok(finished)
    }
}
