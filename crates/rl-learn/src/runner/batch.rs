//! The driver: a batch of runs that take their steps in turn.
//!
//! One run is a chain of loads, each waiting for the last, and leaves most of a processor idle. When
//! several runs take a step each, their chains overlap. Each run has its own agent, environment and
//! random streams, so its result does not depend on the others in its batch.

use super::run::no_steps;
use super::{Episode, Player, Protocol, Record, Recorder, StepLog};
use crate::{Agent, Experiment, Run, Transition};
use rl_core::{Environment, Error, Observation, Pair, Step};
use std::hint::cold_path;
use std::ops::Range;
use std::time::{Duration, Instant};

const STRIDE: usize = Recorder::STRIDE;

/// A thread's runs. Each new one takes the place and the memory of one that has finished.
pub(crate) struct Batch<'a, A, E, S> {
    protocol: &'a Protocol<'a>,
    agent: &'a A,
    env: &'a E,
    playing: Vec<Box<Recorded<'a, A, E, S>>>,
    finished: Vec<Box<Recorded<'a, A, E, S>>>,
    pace: Pace,
}

impl<'a, A: Agent<S> + Clone, E: Environment<S> + Clone, S: Observation> Batch<'a, A, E, S> {
    pub(crate) fn player(protocol: &'a Protocol<'a>, agent: &'a A, env: &'a E) -> Player<'a> {
        let (playing, finished) = Default::default();
        let mut batch = Self { protocol, agent, env, playing, finished, pace: Pace::new() };
        Box::new(move |runs| batch.play(runs))
    }

    /// Plays some runs to their end, and returns their records in order.
    fn play(&mut self, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let (mut records, mut time) = (Vec::with_capacity(runs.len()), 0);
        for number in runs {
            records.extend(self.start(number)?);
        }
        let (log, mut until) = (self.protocol.logs.any(), self.pace.steps);
        loop {
            for mut over in self.playing.extract_if(.., |run| run.recorder.finished()) {
                records.push(finish(&over.run, &mut over.recorder));
                self.finished.push(over);
            }
            if self.playing.is_empty() {
                records.sort_unstable_by_key(|record| record.run);
                return Ok(records);
            }
            time = match (S::IS_NUMBER, log) {
                (true, true) => interleave::<A, E, S, true>(&mut self.playing, time, until)?,
                (true, false) => interleave::<A, E, S, false>(&mut self.playing, time, until)?,
                (false, _) => in_phases(&mut self.playing, log, time, until)?,
            };
            if time == until {
                if self.pace.is_time_to_report() {
                    self.protocol.report(0)?;
                }
                until += self.pace.steps;
            }
        }
    }

    /// Starts a run. Returns its record if it is over before its first step.
    fn start(&mut self, number: usize) -> Result<Option<Record>, Error> {
        let mut recorder = Recorder::new(self.protocol, number);
        let mut begin = |run: &mut Run<A, E, S>| {
            run.start_under(self.protocol, number)?;
            Ok::<_, Error>(
                next_action(run, &mut recorder)?.ok_or_else(|| finish(run, &mut recorder)),
            )
        };
        let mut new = if let Some(mut old) = self.finished.pop() {
            old.run.agent.clone_from(self.agent);
            old.run.env.clone_from(self.env);
            match begin(&mut old.run)? {
                Ok(pair) => {
                    (old.state, old.chosen, old.recorder) = (pair.state, pair.index, recorder)
                }
                Err(record) => return Ok(Some(record)),
            }
            old
        } else {
            let mut run = Run::unstarted(self.agent.clone(), self.env.clone());
            match begin(&mut run)? {
                Ok(pair) => Box::new(Recorded::new(run, recorder, pair)),
                Err(record) => return Ok(Some(record)),
            }
        };
        (new.reported, new.report_at) = (0, new.recorder.stride());
        new.stop = new.run.cut.min(new.report_at);
        self.playing.push(new);
        Ok(None)
    }
}

/// Lets every run take its steps after `time`, up to `until` or until one of them finishes. Returns
/// the time then.
#[inline(never)]
fn interleave<A: Agent<S>, E: Environment<S>, S: Observation, const LOG: bool>(
    batch: &mut [Box<Recorded<A, E, S>>],
    time: u64,
    until: u64,
) -> Result<u64, Error> {
    with_wide_vectors(
        #[inline(always)]
        move || {
            // Unlike captured values, these can stay in registers.
            let (batch, mut time, mut until) = (batch, time, until);
            while time < until {
                time += 1;
                for run in batch.iter_mut().map(Box::as_mut) {
                    let step = run.take(LOG, time).map_err(|error| *error)?;
                    run.respond(step, time, &mut until).map_err(|error| *error)?;
                }
            }
            Ok(time)
        },
    )
}

/// The same for steps that compute, as physics and features do. They are too long for a processor to
/// see past one, so all the environments move first, and then all the agents learn.
#[inline(never)]
fn in_phases<A: Agent<S>, E: Environment<S>, S: Observation>(
    batch: &mut [Box<Recorded<A, E, S>>],
    log: bool,
    mut time: u64,
    mut until: u64,
) -> Result<u64, Error> {
    let stay = |run: &Recorded<A, E, S>| {
        Transition::new(run.pair(), Step { reward: 0.0, next: run.state, terminated: false })
    };
    let mut steps: Vec<_> = batch.iter().map(|run| stay(run)).collect();
    with_wide_vectors(
        #[inline(always)]
        move || {
            while time < until {
                time += 1;
                for (run, step) in batch.iter_mut().zip(&mut steps) {
                    *step = run.take(log, time).map_err(|error| *error)?;
                }
                for (run, &step) in batch.iter_mut().zip(&steps) {
                    run.respond(step, time, &mut until).map_err(|error| *error)?;
                }
            }
            Ok(time)
        },
    )
}

/// Compiles `work` for vectors of four numbers too, and uses them if the processor has them. A
/// `dispatch!` would make a copy of each learner for every level.
#[inline(always)]
fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, work);
    }
    work()
}

/// A run with its recorder, stopped just before an action is taken.
struct Recorded<'a, A, E, S> {
    run: Run<A, E, S>,
    state: S,
    /// The index of the pair that the agent has chosen.
    chosen: usize,
    /// The time of the next step that needs more than learning, unless the episode ends before.
    stop: u64,
    /// The recorder has heard of the steps up to this time, and must hear again at that one.
    reported: u64,
    report_at: u64,
    recorder: Recorder<'a>,
    rewards: [f64; STRIDE],
    pairs: [u32; STRIDE],
    regrets: [f64; STRIDE],
}

impl<'a, A: Agent<S>, E: Environment<S>, S: Observation> Recorded<'a, A, E, S> {
    fn new(run: Run<A, E, S>, recorder: Recorder<'a>, pair: Pair<S>) -> Self {
        Self {
            state: pair.state,
            chosen: pair.index,
            stop: 0,
            reported: 0,
            report_at: 0,
            run,
            recorder,
            rewards: [0.0; _],
            pairs: [0; _],
            regrets: [0.0; _],
        }
    }

    #[inline(always)]
    fn pair(&self) -> Pair<S> {
        self.run.space.pair_in(self.state, self.chosen)
    }

    /// Takes the chosen action, as step number `time`.
    #[inline(always)]
    fn take(&mut self, log: bool, time: u64) -> Result<Transition<S>, Box<Error>> {
        let (pair, slot) = (self.pair(), (time - 1) as usize % STRIDE);
        if log {
            self.regrets[slot] = self.run.env.regret(pair).unwrap_or(f64::NAN);
        }
        let step = self.run.take(pair)?;
        if log {
            (self.pairs[slot], self.rewards[slot]) = (pair.index as u32, step.reward);
        }
        Ok(step)
    }

    /// Learns from that step, and chooses the next action. If the run finishes, so does the loop that
    /// runs `until` a time.
    #[inline(always)]
    fn respond(
        &mut self,
        step: Transition<S>,
        time: u64,
        until: &mut u64,
    ) -> Result<(), Box<Error>> {
        let outcome = (step.reward, step.next);
        if step.terminated {
            cold_path();
            return self.pause(outcome, (true, false), time, until);
        } else if step.truncated || time == self.stop {
            cold_path();
            return self.pause(outcome, (false, step.truncated), time, until);
        }
        self.run.learn(&step);
        (self.state, self.chosen) = (step.next, self.run.act(step.next)?.index);
        Ok(())
    }

    /// The rest of a step at which an episode ends or the recorder must hear. Keeping this apart lets
    /// the compiler drop every test for the end of an episode from the usual step.
    #[inline(never)]
    fn pause(
        &mut self,
        (reward, next): (f64, S),
        (terminated, truncated): (bool, bool),
        time: u64,
        until: &mut u64,
    ) -> Result<(), Box<Error>> {
        let pair = self.pair();
        let mut step = Transition { pair, reward, next, terminated, truncated };
        if let Some(episode) = self.run.conclude(&mut step, time) {
            if self.recorder.by_episodes && self.recorder.protocol.logs.any() {
                self.report(time);
            }
            self.recorder.episode(episode);
        }
        if time == self.report_at || self.recorder.due() {
            self.report(time);
            if self.recorder.due() {
                self.recorder.mark(&|| self.run.snapshot());
            }
            self.report_at = time.saturating_add(self.recorder.stride());
            if self.recorder.finished() {
                *until = time;
                return Ok(());
            }
        }
        let pair = match self.run.resume()? {
            Some(pair) => pair,
            None => {
                cold_path();
                self.report(time);
                record_empty_episode(&self.run, &mut self.recorder);
                match next_action(&mut self.run, &mut self.recorder)? {
                    Some(pair) => pair,
                    None => {
                        *until = time;
                        return Ok(());
                    }
                }
            }
        };
        (self.state, self.chosen) = (pair.state, pair.index);
        self.stop = self.run.cut.min(self.report_at);
        Ok(())
    }

    /// Tells the recorder of the steps up to `time`.
    #[inline(never)]
    fn report(&mut self, time: u64) {
        let (first, count) = (self.reported as usize % STRIDE, (time - self.reported) as usize);
        let logged = if self.recorder.protocol.logs.any() { first..first + count } else { 0..0 };
        let log = StepLog::of(&self.rewards, &self.pairs, &self.regrets, logged);
        self.recorder.steps(count, log);
        self.reported = time;
    }
}

/// The next action, after any episodes that begin in a terminal state; `None` if the run is over.
#[inline(never)]
fn next_action<A: Agent<S>, E: Environment<S>, S: Observation>(
    run: &mut Run<A, E, S>,
    recorder: &mut Recorder,
) -> Result<Option<Pair<S>>, Error> {
    for _ in 0..Experiment::GUARD {
        if recorder.finished() {
            return Ok(None);
        } else if let Some(pair) = run.resume()? {
            return Ok(Some(pair));
        }
        record_empty_episode(run, recorder);
    }
    Err(no_steps())
}

#[cold]
fn record_empty_episode<A: Agent<S>, E: Environment<S>, S: Observation>(
    run: &Run<A, E, S>,
    recorder: &mut Recorder,
) {
    recorder.episode(Episode::default());
    if recorder.due() {
        recorder.mark(&|| run.snapshot());
    }
}

fn finish<A: Agent<S>, E: Environment<S>, S: Observation>(
    run: &Run<A, E, S>,
    recorder: &mut Recorder,
) -> Record {
    let Run { agent, space, .. } = run;
    let changes = recorder.takes_changes().then(|| agent.changes()).flatten();
    let brief = changes
        .and_then(|changes| recorder.finish_changed(changes, agent.weights(), &agent.statistics()));
    brief.unwrap_or_else(|| recorder.finish(run.snapshot(), agent.values(space)))
}

/// Spaces out the reports to the observer, whether a step takes nanoseconds or milliseconds.
struct Pace {
    /// How many steps each run takes before the clock is read again.
    steps: u64,
    read: Instant,
}

impl Pace {
    const INTERVAL: Duration = Duration::from_millis(1);

    fn new() -> Self {
        Self { steps: 16, read: Instant::now() }
    }

    fn is_time_to_report(&mut self) -> bool {
        let now = Instant::now();
        let slow = now - std::mem::replace(&mut self.read, now) >= Self::INTERVAL;
        self.steps = if slow { self.steps.div_ceil(2) } else { 2 * self.steps };
        slow
    }
}
