//! An experiment, checked against its agent and environment.

use super::Pool;
use super::policy_gap::PolicyGap;
use super::series::Bins;
use crate::parts::schedule::require;
use crate::{Agent, Budget, Clock, Experiment, Metric, Restarts, Snapshot, Table};
use rl_core::{Environment, Error, Observation, Progress, Space};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many runs to play at once, if each has a table of so many entries, at about 16 bytes an entry.
///
/// Eight hide most waits, and four are better once the tables crowd a core's cache of 1 MB. There are
/// fewer if a thread's tables would pass 128 MB, or would have more entries than it has steps to take,
/// since making an entry costs about as much as a step.
fn best_batch(experiment: &Experiment, entries: usize) -> usize {
    if entries <= 1 << 13 {
        return 8;
    }
    let share = experiment.runs.div_ceil(rayon::current_num_threads()) as u64;
    let steps = if let Budget::Steps(steps) = experiment.budget { steps } else { u64::MAX };
    let repaid = steps.saturating_mul(share) / entries as u64;
    repaid.min((1 << 23) / entries as u64).clamp(1, 4) as usize
}

/// What every run of an experiment shares.
pub(crate) struct Protocol<'a> {
    pub(crate) experiment: &'a Experiment<'a>,
    pub(crate) space: Space,
    /// The most steps in an episode.
    pub(crate) limit: u64,
    /// Whether the agent has action values.
    pub(crate) control: bool,
    /// How large the true values and the first estimates can be.
    pub(super) value_scale: f64,
    /// The origin of the changes that a run may report in place of all its values, and the values there.
    pub(super) origin: Option<u64>,
    pub(super) first_values: Vec<f64>,
    /// One for each metric.
    pub(super) sources: Vec<Source<'a>>,
    /// How many checkpoints there are: 0 if no metric needs any.
    pub(super) checkpoints: u64,
    /// The units of the budget in the window, counted from 0.
    pub(super) window: Range<u64>,
    /// What must be logged of each step.
    pub(crate) logs: Logs,
    /// The most runs that a thread plays at once.
    pub(crate) batch: usize,
    /// How many runs have finished.
    finished: AtomicUsize,
    /// Buffers for long series.
    pub(super) pool: Pool<Vec<f64>>,
}

/// Which columns of a [`StepLog`](super::StepLog) the metrics read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Logs {
    pub(crate) rewards: bool,
    pub(crate) pairs: bool,
    pub(crate) regrets: bool,
}

impl Logs {
    pub(crate) fn any(self) -> bool {
        self.rewards || self.pairs || self.regrets
    }
}

/// Where a metric's numbers come from.
pub(super) enum Source<'a> {
    Return,
    Length,
    /// An episode's return over its length.
    MeanReward,
    /// A number for each step, and whether an episode takes their mean and not their sum.
    Steps {
        signal: Signal<'a>,
        mean: bool,
    },
    ValueError(Option<Cow<'a, [f64]>>),
    PolicyGap(PolicyGap<'a>),
    Probe(&'a (dyn Fn(&Snapshot) -> f64 + Send + Sync + 'a)),
}

/// A number that each step gives.
pub(super) enum Signal<'a> {
    Reward,
    /// The weight of the pair taken.
    Weight(Cow<'a, [f64]>),
    /// The regret, as the environment tells it.
    Regret,
    /// 1 if the environment tells of no regret, and otherwise 0.
    Optimal,
}

impl Source<'_> {
    pub(super) fn at_checkpoints(&self) -> bool {
        matches!(self, Self::ValueError(_) | Self::PolicyGap(_) | Self::Probe(_))
    }
}

fn invalid<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(message.into()))
}

impl<'a> Protocol<'a> {
    pub(crate) fn new<S: Observation>(
        experiment: &'a Experiment<'a>,
        agent: &dyn Agent<S>,
        env: &mut dyn Environment<S>,
    ) -> Result<Self, Error> {
        check_counts(experiment)?;
        let (space, table) = (env.space().clone(), agent.table());
        if !agent.fits(&space) || table.check(&space).is_err() {
            return invalid("the agent was made for a problem with other states or actions");
        }
        let Experiment { budget, restarts, max_episode_steps, .. } = *experiment;
        if restarts != Restarts::Never && env.reset_to(space.pair_at(0).state).is_none() {
            env.check()?;
            return invalid("restarts need an environment that can be placed in any state");
        }
        let episodic =
            env.episodic() || max_episode_steps.is_some() || matches!(restarts, Restarts::Every(_));
        if !episodic && budget.clock() == Clock::Episodes {
            return invalid(
                "this task has no episodes, since no step can end one: set `steps` instead, or `max_episode_steps`",
            );
        }
        if !episodic && agent.needs_episodes() {
            return invalid(
                "this method learns when an episode ends, and this task has none: set `max_episode_steps`",
            );
        }
        let control = matches!(table, Table::Pairs(_));
        let acts = control || agent.policy().is_some();
        let source = |metric| Source::new(metric, budget, episodic, &table, acts, env);
        let sources = experiment.metrics.iter().map(source).collect::<Result<Vec<_>, _>>()?;

        let mut logs = Logs::default();
        for source in &sources {
            match source {
                Source::Steps { signal: Signal::Reward, .. } => logs.rewards = true,
                Source::Steps { signal: Signal::Weight(_), .. } => logs.pairs = true,
                Source::Steps { .. } => logs.regrets = true,
                _ => {}
            }
        }
        let length = budget.length();
        let loose = Experiment::GUARD as f64 * env.reward_scale().max(1.0);
        let sizes = table.as_slice().iter().map(|x| x.abs());
        Ok(Self {
            experiment,
            limit: max_episode_steps.unwrap_or(if episodic { Experiment::GUARD } else { u64::MAX }),
            control,
            origin: None,
            first_values: Vec::new(),
            value_scale: sizes.fold(experiment.value_scale.unwrap_or(loose), f64::max),
            checkpoints: match sources.iter().any(Source::at_checkpoints) {
                true => experiment.checkpoints.min(length),
                false => 0,
            },
            window: match &experiment.window {
                Some(window) => window.start() - 1..*window.end(),
                None => length - length.div_ceil(10)..length,
            },
            batch: experiment.batch.clamp(1, best_batch(experiment, table.as_slice().len())),
            finished: AtomicUsize::new(0),
            space,
            sources,
            logs,
            pool: Pool::new(),
        })
    }

    /// Whether no step limit or restart ever ends an episode.
    pub(crate) fn is_unbroken(&self) -> bool {
        self.limit == u64::MAX && self.experiment.restarts == Restarts::Never
    }

    /// Tells the observer that so many more runs have finished, and fails if it cancels.
    pub(crate) fn report(&self, runs: usize) -> Result<(), Error> {
        let done = self.finished.fetch_add(runs, Relaxed) + runs;
        let progress = Progress::new("runs", done as u64).of(self.experiment.runs as u64);
        Ok(self.experiment.observer.report(progress)?)
    }

    /// When checkpoint `k` is taken, with both counted from 1.
    pub(super) fn checkpoint(&self, k: u64) -> u64 {
        let length = u128::from(self.experiment.budget.length());
        (u128::from(k) * length).div_ceil(self.checkpoints.into()) as u64
    }

    /// A source is read at the last checkpoint, and at every so many before it.
    fn stride(&self, source: &Source) -> u64 {
        if matches!(source, Source::PolicyGap(_)) { self.experiment.gap_every } else { 1 }
    }

    /// Whether a source is read at checkpoint `k`.
    pub(super) fn reads(&self, source: &Source, k: u64) -> bool {
        let stride = self.stride(source);
        stride == 1 || (self.checkpoints - k).is_multiple_of(stride)
    }

    /// At how many checkpoints a source is read.
    pub(super) fn checkpoints_of(&self, source: &Source) -> u64 {
        if source.at_checkpoints() { self.checkpoints.div_ceil(self.stride(source)) } else { 0 }
    }

    /// When a source is read for the `k`-th time.
    pub(super) fn checkpoint_of(&self, source: &Source, k: u64) -> u64 {
        self.checkpoint(self.checkpoints - (self.checkpoints_of(source) - k) * self.stride(source))
    }

    /// How a source's numbers are binned.
    pub(super) fn bins(&self, source: &Source) -> Bins {
        match (source, self.experiment.budget) {
            _ if source.at_checkpoints() => Bins::exactly(self.checkpoints_of(source)),
            (Source::Return | Source::Length, Budget::Steps(steps)) => Bins::at_most(steps),
            (_, budget) => Bins::exactly(budget.length()),
        }
    }
}

fn check_counts(experiment: &Experiment) -> Result<(), Error> {
    let count = |name, count: u64| {
        let valid = (1..=1_000_000_000_000_000).contains(&count);
        require(valid, name, "between 1 and 10^15", count as f64)
    };
    let length = experiment.budget.length();
    count("the number of runs", experiment.runs as u64)?;
    count("the number of steps or episodes", length)?;
    count("the number of checkpoints", experiment.checkpoints.min(length))?;
    count("`gap_every`", experiment.gap_every)?;
    count("the step limit of an episode", experiment.max_episode_steps.unwrap_or(1))?;
    if let Restarts::Every(steps) = experiment.restarts {
        count("the number of steps between restarts", steps)?;
    }
    match experiment.window.clone().map(|window| window.into_inner()) {
        Some((from, to)) if from < 1 || from > to || to > length => {
            invalid(format!("the window {from} to {to} must lie within 1 to {length}"))
        }
        _ => Ok(()),
    }
}

impl<'a> Source<'a> {
    fn new<S: Observation>(
        metric: &'a Metric<'a>,
        budget: Budget,
        episodic: bool,
        table: &Table,
        acts: bool,
        env: &dyn Environment<S>,
    ) -> Result<Self, Error> {
        let (space, name) = (env.space(), metric.name());
        let unfit = |why: &str| invalid(format!("the metric `{name}` {why}"));
        let weights = |weights: Cow<'a, [f64]>, mean| {
            Error::check_length("weights, one for each pair,", space.pairs(), weights.len())?;
            Ok(Self::Steps { signal: Signal::Weight(weights), mean })
        };
        match (metric, table) {
            (Metric::Return | Metric::Length, _) if !episodic => {
                unfit("needs episodes, and this task has none: use `reward`")
            }
            (Metric::Return, _) => Ok(Self::Return),
            (Metric::Length, _) => Ok(Self::Length),
            (Metric::TotalReward, _) if budget.clock() == Clock::Episodes => Ok(Self::Return),
            (Metric::TotalReward, _) => Ok(Self::Steps { signal: Signal::Reward, mean: false }),
            (Metric::Reward, _) if budget.clock() == Clock::Episodes => Ok(Self::MeanReward),
            (Metric::Reward, _) => Ok(Self::Steps { signal: Signal::Reward, mean: true }),

            (Metric::OptimalAction(None) | Metric::Regret(None), _)
                if env.action_values().is_none() =>
            {
                unfit("needs the regret of each pair, which this environment does not know")
            }
            (Metric::OptimalAction(None), _) => {
                Ok(Self::Steps { signal: Signal::Optimal, mean: true })
            }
            (Metric::Regret(None), _) => Ok(Self::Steps { signal: Signal::Regret, mean: false }),
            (Metric::OptimalAction(Some(regrets)), _) => {
                weights(regrets.iter().map(|&regret| f64::from(regret == 0.0)).collect(), true)
            }
            (Metric::Regret(Some(each)) | Metric::Tally(_, each), _) => {
                weights(Cow::Borrowed(each), false)
            }

            (Metric::ValueError(None), Table::Pairs(_)) if env.action_values().is_some() => {
                Ok(Self::ValueError(None))
            }
            (Metric::ValueError(None), _) => unfit("needs a target"),
            (Metric::ValueError(Some(target @ Table::Pairs(q))), Table::Pairs(_)) => {
                target.check(space).map(|()| Self::ValueError(Some(q.into())))
            }
            (Metric::ValueError(Some(target @ Table::States(v))), Table::States(_)) => {
                target.check(space)?;
                let open = |state| if space.is_terminal(state) { f64::NAN } else { v[state] };
                Ok(Self::ValueError(Some((0..v.len()).map(open).collect())))
            }
            (Metric::ValueError(_), _) => {
                unfit("needs a target like the agent's table: by state for V, and by pair for Q")
            }

            (Metric::PolicyGap(..), _) if !acts => unfit("needs an agent with action values"),
            (Metric::PolicyGap(mdp, _), _) if mdp.space() != space => {
                unfit("was given a model with other states or actions")
            }
            (Metric::PolicyGap(mdp, gap), _) => Ok(Self::PolicyGap(PolicyGap::new(mdp, &**gap))),
            (Metric::Probe(_, probe), _) => Ok(Self::Probe(&**probe)),
        }
    }
}
