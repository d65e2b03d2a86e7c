//! One run: the loop of agent and environment.

use super::{AgentSnapshot, Episode, Protocol};
use crate::{Agent, Experiment, Restarts, Transition};
use rl_core::{Environment, Error, Generator, Observation, Pair, Space, Stream};

/// An agent and an environment, with the random streams of one run.
///
/// It takes exactly the steps that an [`Experiment`] takes in the run of the same seed and number.
/// [`Experiment::single`] makes one with a step limit or restarts.
#[derive(Clone, Debug)]
pub struct Run<A, E, S = usize> {
    /// The agent, as far as it has learned.
    pub agent: A,
    /// The environment.
    pub env: E,
    pub(super) space: Space,
    agent_rng: Generator,
    env_rng: Generator,
    start_rng: Generator,
    limit: u64,
    restarts: Restarts,
    /// Whether a restart chooses the action too.
    control: bool,
    /// The steps taken, up to the last that was [concluded](Self::conclude).
    pub(super) time: u64,
    /// When the next restart is due.
    restart_at: u64,
    /// `None` between episodes.
    state: Option<S>,
    /// When the episode in progress began, and when it will be cut short.
    began: u64,
    pub(super) cut: u64,
    /// The sum of its rewards so far.
    total: f64,
}

impl<A: Agent<S>, E: Environment<S>, S: Observation> Run<A, E, S> {
    /// Starts run number `run` of a seed. The agent must have been made for the environment's space.
    pub fn new(agent: A, env: E, seed: u64, run: usize) -> Self {
        let mut new = Self::unstarted(agent, env);
        new.start(seed, run);
        new
    }

    pub(super) fn unstarted(agent: A, env: E) -> Self {
        Self {
            space: env.space().clone(),
            limit: u64::MAX,
            agent,
            env,
            agent_rng: Generator::new(0),
            env_rng: Generator::new(0),
            start_rng: Generator::new(0),
            restarts: Restarts::Never,
            control: false,
            time: 0,
            restart_at: u64::MAX,
            state: None,
            began: 0,
            cut: 0,
            total: 0.0,
        }
    }

    fn start(&mut self, seed: u64, run: usize) {
        self.start_rng.move_to(seed, run, Stream::Problem);
        self.env.start(&mut self.start_rng);
        self.start_rng.move_to(seed, run, Stream::Start);
        self.env_rng.move_to(seed, run, Stream::Environment);
        self.agent_rng.move_to(seed, run, Stream::Agent);
        self.agent.start(&mut self.agent_rng);
        self.limit = if self.env.episodic() { Experiment::GUARD } else { u64::MAX };
        (self.time, self.state) = (0, None);
    }

    /// Starts run number `run` of an experiment. The agent and the environment must be fresh.
    pub(super) fn start_under(&mut self, protocol: &Protocol, run: usize) -> Result<(), Error> {
        let Experiment { seed, restarts, .. } = *protocol.experiment;
        self.start(seed, run);
        (self.limit, self.restarts, self.control) = (protocol.limit, restarts, protocol.control);
        self.restart_at = if let Restarts::Every(steps) = restarts { steps } else { u64::MAX };
        self.env.check()
    }

    /// Lets the agent act and learn once, in a new episode if the last has ended.
    ///
    /// It is an error if the agent chooses an action that its state does not offer, or if the
    /// environment fails, or gives a state that does not exist or a reward that is not finite.
    pub fn step(&mut self) -> Result<Transition<S>, Error> {
        for _ in 0..Experiment::GUARD {
            if let Some(pair) = self.resume()? {
                let mut step = self.take(pair)?;
                self.conclude(&mut step, self.time + 1);
                return Ok(step);
            }
        }
        Err(no_steps())
    }

    /// The next action, in a new episode if need be; `None` if that was over before its first step.
    #[inline(always)]
    pub(super) fn resume(&mut self) -> Result<Option<Pair<S>>, Error> {
        let state = match self.state {
            Some(state) => state,
            None => match self.begin()? {
                (state, _) if self.space.is_terminal(state.index()) => return Ok(None),
                (state, Some(index)) => return Ok(Some(self.space.pair_in(state, index))),
                (state, None) => state,
            },
        };
        self.act(state).map(Some)
    }

    /// Begins an episode. Returns its first state, and its first pair if a restart chooses that.
    #[inline(always)]
    fn begin(&mut self) -> Result<(S, Option<usize>), Error> {
        let (state, pair) = match self.restarts {
            Restarts::EachEpisode => self.restart()?,
            Restarts::Every(steps) if self.time == self.restart_at => {
                self.restart_at += steps;
                self.restart()?
            }
            _ => (self.env.reset(&mut self.start_rng), None),
        };
        self.env.check()?;
        if state.index() >= self.space.states() {
            return Err(bad_start(state.index()));
        }
        (self.began, self.total) = (self.time, 0.0);
        self.cut = self.time.saturating_add(self.limit).min(self.restart_at);
        Ok((state, pair))
    }

    /// Starts in a uniform pair for control, or else in a uniform state that is not terminal.
    #[inline(never)]
    fn restart(&mut self) -> Result<(S, Option<usize>), Error> {
        let (space, rng) = (&self.space, &mut self.start_rng);
        let (state, pair) = loop {
            if self.control {
                let pair = space.pair_at(rng.below(space.pairs()));
                break (pair.state, Some(pair.index));
            }
            let state = rng.below(space.states());
            if !space.is_terminal(state) {
                break (state, None);
            }
        };
        match self.env.reset_to(state) {
            Some(seen) if seen.index() == state => Ok((seen, pair)),
            _ => self
                .env
                .check()
                .and(Err(Error::Invalid(format!("the environment cannot start in state {state}")))),
        }
    }

    /// Asks the agent for an action.
    #[inline(always)]
    pub(super) fn act(&mut self, state: S) -> Result<Pair<S>, Error> {
        let pair = self.agent.act(state, &mut self.agent_rng);
        let offered = || {
            pair.state.index() == state.index()
                && self.space.range(state.index()).contains(&pair.index)
                && self.space.action(pair.index) == pair.action
        };
        if !self.agent.is_sound() && !offered() {
            return Err(bad_action(state.index(), pair.state.index(), pair.action, pair.index));
        }
        Ok(Pair { state, ..pair })
    }

    /// Takes an action in the environment.
    #[inline(always)]
    pub(super) fn take(&mut self, pair: Pair<S>) -> Result<Transition<S>, Error> {
        let mut step = Transition::new(pair, self.env.step(pair, &mut self.env_rng));
        self.env.check()?;
        if !self.env.is_sound() {
            let (next, states) = (step.next.index(), self.space.states());
            if next >= states || !(-1e100..=1e100).contains(&step.reward) {
                return Err(bad_step(pair.state.index(), pair.action, step.reward, next, states));
            }
            step.terminated |= self.space.is_terminal(next);
        }
        step.truncated = self.env.truncated() && !step.terminated;
        self.total += step.reward;
        Ok(step)
    }

    /// Lets the agent learn from a step. One that may end its episode must be concluded instead.
    #[inline(always)]
    pub(super) fn learn(&mut self, step: &Transition<S>) {
        self.agent.learn(step, &mut self.agent_rng);
    }

    /// Lets the agent learn from step number `time`, and returns the episode if that ends it.
    #[inline(always)]
    pub(super) fn conclude(&mut self, step: &mut Transition<S>, time: u64) -> Option<Episode> {
        let length = time - self.began;
        let limited = step.truncated || length == self.limit && !step.terminated;
        step.truncated |= time == self.cut && !step.terminated;
        self.learn(step);
        (self.time, self.state) = (time, (!step.ends()).then_some(step.next));
        step.ends().then_some(Episode { total: self.total, length, limited })
    }

    pub(super) fn snapshot(&self) -> AgentSnapshot {
        AgentSnapshot {
            table: self.agent.table(),
            policy: self.agent.policy(),
            weights: self.agent.weights(),
            statistics: self.agent.statistics(),
            truth: self.env.action_values().map(<[f64]>::to_vec),
        }
    }
}

#[cold]
pub(super) fn no_steps() -> Error {
    Error::Invalid("a million episodes in a row began in a terminal state".into())
}

#[cold]
fn bad_start(state: usize) -> Error {
    Error::Invalid(format!("the environment started in state {state}, which does not exist"))
}

#[cold]
fn bad_action(state: usize, claimed: usize, action: usize, index: usize) -> Error {
    Error::Invalid(format!(
        "in state {state}, the agent chose a pair that the state does not offer: state {claimed}, \
         action {action}, index {index}"
    ))
}

#[cold]
fn bad_step(state: usize, action: usize, reward: f64, next: usize, states: usize) -> Error {
    let fault = match next >= states {
        true => format!("led to state {next}, which does not exist"),
        false => format!("paid {reward:e}, which is not a number between -1e100 and 1e100"),
    };
    Error::Invalid(format!("in the environment, action {action} in state {state} {fault}"))
}
