//! One run, a step at a time.

use super::{Engine, Episode, Log, Look, Plan, Record, Recorder};
use crate::{Agent, Experiment, Restarts, Transition};
use rl_core::{Environment, Error, Generator, Pair, Space, Stream};
use std::cell::Cell;
use std::ops::Range;

/// An agent and an environment, with the random streams of one run.
///
/// It takes exactly the steps that an [`Experiment`] takes in the run of the same seed and number.
/// [`Experiment::single`] makes one with a step limit or restarts.
#[derive(Clone, Debug)]
pub struct Run<A, E> {
    /// The agent, as far as it has learned.
    pub agent: A,
    /// The environment.
    pub env: E,
    space: Space,
    agent_rng: Generator,
    env_rng: Generator,
    start_rng: Generator,
    limit: u64,
    restarts: Restarts,
    /// Whether a restart chooses the action too.
    control: bool,
    /// Steps left before the next restart.
    until_restart: u64,
    /// `None` between episodes.
    state: Option<usize>,
    forced: Option<Pair>,
    episode: Episode,
    /// The length at which the episode in progress is cut short.
    cut: u64,
}

impl<A: Agent, E: Environment> Run<A, E> {
    /// Starts run number `run` of a seed. The agent must have been made for the environment's space.
    pub fn new(mut agent: A, mut env: E, seed: u64, run: usize) -> Self {
        let stream = |stream| Generator::for_run(seed, run, stream);
        let mut agent_rng = stream(Stream::Agent);
        env.start(&mut stream(Stream::Problem));
        agent.start(&mut agent_rng);
        Self {
            space: env.space().clone(),
            limit: if env.episodic() { Experiment::GUARD } else { u64::MAX },
            agent,
            env,
            agent_rng,
            env_rng: stream(Stream::Environment),
            start_rng: stream(Stream::Start),
            restarts: Restarts::Never,
            control: false,
            until_restart: u64::MAX,
            state: None,
            forced: None,
            episode: Episode::default(),
            cut: 0,
        }
    }

    pub(super) fn planned(agent: A, env: E, plan: &Plan, run: usize) -> Self {
        let mut run = Self::new(agent, env, plan.experiment.seed, run);
        (run.limit, run.restarts, run.control) =
            (plan.limit, plan.experiment.restarts, plan.control);
        if let Restarts::Every(steps) = run.restarts {
            run.until_restart = steps;
        }
        run
    }

    /// Lets the agent act and learn once, in a new episode if the last has ended.
    ///
    /// It is an error if the environment gives a state that does not exist, or a reward that is not
    /// finite.
    pub fn step(&mut self) -> Result<Transition, Error> {
        for _ in 0..Experiment::GUARD {
            if let Some(state) = self.state_or_begin()? {
                return self.walk(state, 1, |_, _| {}, |_| {});
            }
        }
        Err(no_steps())
    }

    /// The current state, or `None` if a new episode was over before its first step.
    #[inline(always)]
    fn state_or_begin(&mut self) -> Result<Option<usize>, Error> {
        if self.state.is_none() {
            self.begin()?;
        }
        Ok(self.state)
    }

    #[inline(never)]
    fn begin(&mut self) -> Result<(), Error> {
        self.until_restart -= std::mem::take(&mut self.episode).length;
        let restart = match self.restarts {
            Restarts::Every(steps) if self.until_restart == 0 => {
                self.until_restart = steps;
                true
            }
            restarts => restarts == Restarts::EachEpisode,
        };
        self.cut = self.limit.min(self.until_restart);
        let state = if restart {
            let (state, forced) = random_start(&self.space, self.control, &mut self.start_rng);
            if !self.env.place(state) {
                return Err(Error::Invalid(format!(
                    "the environment cannot start in state {state}"
                )));
            }
            self.forced = forced;
            state
        } else {
            self.env.reset(&mut self.start_rng)
        };
        if state >= self.space.states() {
            return Err(Error::Invalid(format!(
                "the environment started in state {state}, which does not exist"
            )));
        }
        self.state = Some(state).filter(|&state| !self.space.is_terminal(state));
        Ok(())
    }

    /// Takes steps from `state` until the episode ends or `most` are taken, and returns the last. It
    /// shows each pair before it is taken, and then the reward.
    #[inline(always)]
    fn walk(
        &mut self,
        mut state: usize,
        most: u64,
        mut before: impl FnMut(&E, Pair),
        mut after: impl FnMut(f64),
    ) -> Result<Transition, Error> {
        let Self { agent, env, agent_rng, env_rng, .. } = self;
        let (offsets, mut forced) = (self.space.offsets(), self.forced.take());
        let Episode { mut total, mut length, .. } = self.episode;
        let (cut, stop) = (self.cut, self.cut.min(length + most));
        let last = loop {
            let pair = match forced.take() {
                None => agent.act(state, agent_rng),
                Some(pair) => pair,
            };
            before(env, pair);
            let mut step = Transition::new(pair, env.step(pair, env_rng));
            if !env.is_sound() {
                if step.next >= offsets.len() - 1 || !(-1e100..=1e100).contains(&step.reward) {
                    return Err(bad_step(step, offsets.len() - 1));
                }
                step.terminated |= offsets[step.next] == offsets[step.next + 1];
            }
            after(step.reward);
            (state, total, length) = (step.next, total + step.reward, length + 1);
            step.truncated = length == cut && !step.terminated;
            agent.learn(&step, agent_rng);
            if step.terminated || length == stop {
                break step;
            }
        };
        self.episode = Episode { total, length, limited: last.truncated && length == self.limit };
        self.state = (!last.ends()).then_some(state);
        Ok(last)
    }

    fn look(&self) -> Look {
        let truth = self.env.action_values().map(<[f64]>::to_vec);
        Look { table: self.agent.table(), statistics: self.agent.statistics(), truth }
    }

    /// Plays the whole run.
    fn record(mut self, plan: &Plan, mut recorder: Recorder) -> Result<Record, Error> {
        const STRIDE: usize = Recorder::STRIDE;
        let (mut rewards, mut pairs, mut regrets) = ([0.0; STRIDE], [0; STRIDE], [0.0; STRIDE]);
        let (logs, mut empty) = (plan.logs, 0);
        while !recorder.finished() {
            let (stride, mut taken, mut logged) = (recorder.stride().min(STRIDE), 0, 0);
            while taken < stride {
                if let Some(state) = self.state_or_begin()? {
                    let (most, t) = ((stride - taken) as u64, Cell::new(taken));
                    let before = |env: &E, pair: Pair| {
                        pairs[t.get() % STRIDE] = pair.index as u32;
                        if logs.regrets {
                            regrets[t.get() % STRIDE] = env.regret(pair).unwrap_or(f64::NAN);
                        }
                    };
                    let after = |reward| rewards[t.replace(t.get() + 1) % STRIDE] = reward;
                    let step = self.walk(state, most, before, after)?;
                    taken = t.get();
                    if !step.ends() {
                        continue;
                    }
                    empty = 0;
                } else {
                    empty += 1;
                    if empty == Experiment::GUARD {
                        return Err(no_steps());
                    }
                }
                if recorder.by_episodes && logs.any() {
                    recorder.log(Log::of(&rewards, &pairs, &regrets, logged..taken));
                    logged = taken;
                }
                recorder.episode(self.episode);
                if recorder.due() {
                    break;
                }
            }
            recorder.steps(taken, Log::of(&rewards, &pairs, &regrets, logged..taken));
            if recorder.due() {
                recorder.mark(&|| self.look());
            }
        }
        Ok(recorder.finish(self.look(), self.agent.values(&self.space)))
    }
}

/// A uniform pair for control, or else a uniform state that is not terminal.
fn random_start(space: &Space, control: bool, rng: &mut Generator) -> (usize, Option<Pair>) {
    if control {
        let pair = space.pair_at(rng.below(space.pairs()));
        return (pair.state, Some(pair));
    }
    loop {
        let state = rng.below(space.states());
        if !space.is_terminal(state) {
            return (state, None);
        }
    }
}

fn no_steps() -> Error {
    Error::Invalid("a million episodes in a row began in a terminal state".into())
}

#[cold]
fn bad_step(step: Transition, states: usize) -> Error {
    let Transition { pair: Pair { state, action, .. }, reward, next, .. } = step;
    let fault = match next >= states {
        true => format!("led to state {next}, which does not exist"),
        false => format!("paid {reward:e}, which is not a number between -1e100 and 1e100"),
    };
    Error::Invalid(format!("in the environment, action {action} in state {state} {fault}"))
}

/// The engine for any agent and environment: one run after another.
pub(super) struct Stepwise<'a, A, E> {
    pub(super) agent: &'a A,
    pub(super) env: &'a E,
}

impl<A: Agent + Clone + Sync, E: Environment + Clone + Sync> Engine for Stepwise<'_, A, E> {
    fn width(&self) -> usize {
        1
    }

    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let run = Run::planned(self.agent.clone(), self.env.clone(), plan, runs.start);
        Ok(vec![run.record(plan, Recorder::new(plan, runs.start))?])
    }
}
