//! What to run, and for how long.

use super::{Batch, Protocol, reduce};
use crate::{Agent, Clock, Metric, Results, Run};
use rl_core::{Environment, Error, Observation, Observer};
use std::ops::RangeInclusive;

/// How long each run lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// This many environment steps, even if the last falls in the middle of an episode.
    Steps(u64),
    /// This many episodes, truncated ones included.
    Episodes(u64),
}

impl Budget {
    /// The number of steps or episodes.
    pub fn length(self) -> u64 {
        let (Self::Steps(length) | Self::Episodes(length)) = self;
        length
    }

    /// What is counted.
    pub fn clock(self) -> Clock {
        match self {
            Self::Steps(_) => Clock::Steps,
            Self::Episodes(_) => Clock::Episodes,
        }
    }
}

/// When an episode begins at random and not at the environment's own start: in a uniform pair for an
/// agent with action values, and in a uniform state that is not terminal for one with state values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restarts {
    /// Never.
    #[default]
    Never,
    /// After every so many steps of the run. The episode in progress is cut short.
    Every(u64),
    /// Always: exploring starts.
    EachEpisode,
}

/// Many independent runs of one agent on one problem.
///
/// Run k depends on the seed and k alone, and the [`Results`] are the same bit for bit on any number
/// of threads. Memory is bounded whatever `runs` is, unless their scores are kept.
#[derive(Clone)]
pub struct Experiment<'a> {
    /// The key of all random streams.
    pub seed: u64,
    /// The number of runs.
    pub runs: usize,
    /// How long each lasts.
    pub budget: Budget,
    /// Cuts every episode short after this many steps. If `None`, the limit is
    /// [`GUARD`](Self::GUARD), or none at all on a task that never ends.
    pub max_episode_steps: Option<u64>,
    /// When episodes begin at random.
    pub restarts: Restarts,
    /// The curves to record.
    pub metrics: Vec<Metric<'a>>,
    /// At how many evenly spaced times, the end included, the metrics that read the agent's table are
    /// taken. More than the budget's length means after every step or episode.
    pub checkpoints: u64,
    /// [`PolicyGap`](Metric::PolicyGap) can cost far more than the learning does. It is taken at the
    /// last checkpoint, and at every so many before it. By default, at each one.
    pub gap_every: u64,
    /// The steps or episodes, counted from 1 as the budget is, that [`Curve::window`](crate::Curve)
    /// averages over. If `None`, the last tenth. If it holds no checkpoint, the agent's table is read
    /// at its end.
    pub window: Option<RangeInclusive<u64>>,
    /// How large the true values can be, such as max |r| / (1 − γ). A run has diverged when one of its
    /// estimates is over 1,000 times as large as this, as its first estimates, and as every return that
    /// it has seen. If `None`, it is a million times the largest reward.
    pub value_scale: Option<f64>,
    /// Whether to keep each run's scores, in [`Curve::runs`](crate::Curve).
    pub keep_runs: bool,
    /// The most runs that a thread plays at once, a step of each in turn. It changes only the speed and
    /// the memory, and by default the runner chooses. Set it to 1 if clones of the agent or the environment are large, or share state.
    pub batch: usize,
    /// Hears how many `"runs"` have finished, also while none does, and may cancel the experiment.
    pub observer: Observer,
}

impl<'a> Experiment<'a> {
    /// The default limit on an episode's steps, which stops one that can never end.
    pub const GUARD: u64 = 1_000_000;

    /// Runs with seed 0, 20 checkpoints and no metrics.
    pub fn new(runs: usize, budget: Budget) -> Self {
        Self {
            seed: 0,
            runs,
            budget,
            max_episode_steps: None,
            restarts: Restarts::Never,
            metrics: Vec::new(),
            checkpoints: 20,
            gap_every: 1,
            window: None,
            value_scale: None,
            keep_runs: false,
            batch: usize::MAX,
            observer: Observer::default(),
        }
    }

    /// The same experiment with one more metric.
    #[must_use]
    pub fn metric(mut self, metric: Metric<'a>) -> Self {
        self.metrics.push(metric);
        self
    }

    /// Plays every run on fresh clones of `agent` and `env`, in rayon's current thread pool.
    ///
    /// The agent must have been made for the environment's space. A run that diverges is counted and is
    /// no error.
    pub fn run<A, E, S>(&self, agent: &A, env: &E) -> Result<Results, Error>
    where
        A: Agent<S> + Clone + Sync,
        E: Environment<S> + Clone + Sync,
        S: Observation,
    {
        let mut protocol = Protocol::new(self, agent, &mut env.clone())?;
        if let Some(first) = agent.changes().filter(|all| self.runs > 1 && all.states.is_empty()) {
            (protocol.origin, protocol.first_values) =
                (Some(first.origin), agent.values(&protocol.space));
        }
        let by_kernel = env.built_in().and_then(|env| agent.kernel()?.run(&mut protocol, env));
        by_kernel.unwrap_or_else(|| reduce(&protocol, &|| Batch::player(&protocol, agent, env)))
    }

    /// Run number `run` of this experiment, counted from 0, to be taken one step at a time.
    pub fn single<A, E, S>(&self, agent: A, mut env: E, run: usize) -> Result<Run<A, E, S>, Error>
    where
        A: Agent<S>,
        E: Environment<S>,
        S: Observation,
    {
        let protocol = Protocol::new(self, &agent, &mut env)?;
        let mut single = Run::unstarted(agent, env);
        single.start_under(&protocol, run).map(|()| single)
    }
}
