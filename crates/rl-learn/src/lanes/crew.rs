//! What all lanes on a model share: random words, episodes and the recorders.
//!
//! The lanes of a crew start together and take one step each *tick*. A step uses one of the agent's
//! words and one of the environment's, so one index finds every lane's words. The ends of episodes
//! are dealt with between ticks.

use super::world::Taken;
use crate::Table;
use crate::runner::{Engine, Episode, Log, Look, Plan, Record, Recorder};
use rl_core::{Environment, Error, Generator, Simulator, Stream};
use std::hint::cold_path;
use std::ops::Range;

const STRIDE: usize = Recorder::STRIDE;

/// A learning method in the form that lanes need. It holds what its runs share.
pub(super) trait Method: Sync + Sized {
    /// What one run has learned, and where it is.
    type Learner;

    /// The pair of each [entry](Taken::entry).
    fn pairs(&self) -> &[u32];

    /// Begins a run, as [`Agent::start`](crate::Agent::start) does.
    fn start(&self, rng: &mut Generator) -> Self::Learner;

    /// Whether a step's word chooses the action of the *next* step, as in SARSA.
    fn looks_ahead(&self) -> bool {
        false
    }

    /// The agent's words for the next steps.
    fn draw(&self, rng: &mut Generator, words: &mut [u32]) {
        rng.words(words);
    }

    /// Begins an episode. The word is for a method that looks ahead.
    fn begin(&self, learner: &mut Self::Learner, state: usize, word: u32);

    /// Ends an episode.
    fn end(&self, learner: &mut Self::Learner);

    /// Calls [`Crew::stride`] with the method's step.
    fn stride(&self, crew: &mut Crew<Self>);

    fn table(&self, learner: &Self::Learner) -> Table;

    /// Ends a run, and returns its [values](crate::Agent::values).
    fn finish(&self, learner: Self::Learner, table: &Table) -> Vec<f64>;
}

/// The engine of a [`Method`].
pub(super) struct Lanes<'a, M> {
    pub(super) method: M,
    pub(super) env: &'a Simulator,
    pub(super) width: usize,
}

impl<M: Method> Engine for Lanes<'_, M> {
    fn width(&self) -> usize {
        self.width
    }

    fn play(&self, plan: &Plan, runs: Range<usize>) -> Result<Vec<Record>, Error> {
        let mut crew = Crew::new(&self.method, self.env.clone(), plan, runs);
        while !crew.lanes.is_empty() {
            crew.prepare();
            self.method.stride(&mut crew);
            crew.report();
        }
        crew.records.sort_by_key(|&(run, _)| run);
        Ok(crew.records.into_iter().map(|(_, record)| record).collect())
    }
}

/// One run in progress.
#[repr(C)]
struct Lane<'a, L> {
    learner: L,
    /// The rewards of the episode so far.
    total: f64,
    words: [u32; STRIDE],
    luck: [u32; STRIDE],
    rewards: [f64; STRIDE],
    entries: [u32; STRIDE],
    /// The tick at which the episode began.
    began: u64,
    /// The tick up to which the recorder has heard of the steps.
    reported: u64,
    run: usize,
    recorder: Recorder<'a>,
    agent_rng: Generator,
    env_rng: Generator,
    start_rng: Generator,
}

pub(super) struct Crew<'a, M: Method> {
    method: &'a M,
    plan: &'a Plan<'a>,
    /// For its starts.
    env: Simulator,
    lanes: Vec<Lane<'a, M::Learner>>,
    records: Vec<(usize, Record)>,
    /// The ticks so far.
    now: u64,
    /// The end of the stride.
    until: u64,
    /// No episode reaches the step limit before this tick.
    horizon: u64,
    /// How many words each lane has for this round of `STRIDE` ticks.
    drawn: usize,
}

impl<'a, M: Method> Crew<'a, M> {
    fn new(method: &'a M, mut env: Simulator, plan: &'a Plan<'a>, runs: Range<usize>) -> Self {
        let lane = |run| {
            let stream = |stream| Generator::for_run(plan.experiment.seed, run, stream);
            let (mut agent_rng, mut start_rng) = (stream(Stream::Agent), stream(Stream::Start));
            let mut learner = method.start(&mut agent_rng);
            let mut word = [0];
            if method.looks_ahead() {
                method.draw(&mut agent_rng, &mut word);
            }
            method.begin(&mut learner, env.reset(&mut start_rng), word[0]);
            Lane {
                learner,
                total: 0.0,
                words: [0; STRIDE],
                luck: [0; STRIDE],
                rewards: [0.0; STRIDE],
                entries: [0; STRIDE],
                began: 0,
                reported: 0,
                run,
                recorder: Recorder::new(plan, run),
                agent_rng,
                env_rng: stream(Stream::Environment),
                start_rng,
            }
        };
        let (records, lanes) = (Vec::with_capacity(runs.len()), runs.map(lane).collect());
        Self { method, plan, env, lanes, records, now: 0, until: 0, horizon: plan.limit, drawn: 0 }
    }

    /// Sets the end of the next stride, and draws words if the last ones are used up.
    fn prepare(&mut self) {
        self.until = self.now + self.lanes[0].recorder.stride() as u64;
        if self.now.is_multiple_of(STRIDE as u64) {
            self.drawn = self.lanes[0].recorder.steps_left().min(STRIDE as u64) as usize;
            for lane in &mut self.lanes {
                self.method.draw(&mut lane.agent_rng, &mut lane.words[..self.drawn]);
                if self.env.is_random() {
                    lane.env_rng.words(&mut lane.luck[..self.drawn]);
                }
            }
        }
    }

    /// Takes the ticks of one stride. `step` gets a learner, the agent's word and the environment's.
    #[inline(always)]
    pub(super) fn stride(
        &mut self,
        episodic: bool,
        step: impl Fn(&mut M::Learner, u32, u32) -> Taken,
    ) {
        let logging = self.plan.logs.any();
        while self.now < self.until {
            let (mut now, stop, lanes) =
                (self.now, self.until.min(self.horizon), &mut self.lanes[..]);
            // A bit for each lane whose episode has terminated, the first lane highest.
            let mut terminated = 0u32;
            while terminated == 0 && now < stop {
                let t = now as usize % STRIDE;
                for lane in &mut *lanes {
                    let taken = step(&mut lane.learner, lane.words[t], lane.luck[t]);
                    if episodic {
                        lane.total += taken.reward;
                        terminated = 2 * terminated + taken.terminated;
                    }
                    if logging {
                        cold_path();
                        (lane.rewards[t], lane.entries[t]) = (taken.reward, taken.entry as u32);
                    }
                }
                now += 1;
            }
            self.now = now;
            self.end_episodes(terminated);
        }
    }

    /// Ends the episodes that have terminated or reached the step limit.
    #[inline(never)]
    fn end_episodes(&mut self, mut terminated: u32) {
        // From the last lane to the first, since a lane that finishes is replaced by the last.
        let count = self.lanes.len();
        while terminated != 0 {
            self.end_episode(count - 1 - terminated.trailing_zeros() as usize, false);
            terminated &= terminated - 1;
        }
        if self.now == self.horizon {
            for index in (0..self.lanes.len()).rev() {
                if self.now - self.lanes[index].began == self.plan.limit {
                    self.end_episode(index, true);
                }
            }
            let oldest = self.lanes.iter().map(|lane| lane.began).min();
            self.horizon = oldest.unwrap_or(self.now) + self.plan.limit;
        }
    }

    #[inline(always)]
    fn end_episode(&mut self, index: usize, limited: bool) {
        let (method, now) = (self.method, self.now);
        let lane = &mut self.lanes[index];
        method.end(&mut lane.learner);
        if lane.recorder.by_episodes && self.plan.logs.any() {
            lane.report(method, now);
        }
        let total = std::mem::take(&mut lane.total);
        lane.recorder.episode(Episode { total, length: now - lane.began, limited });
        lane.began = now;
        if lane.recorder.due() && self.mark(index) {
            return;
        }
        let (lane, t) = (&mut self.lanes[index], (now - 1) as usize % STRIDE);
        // After termination the last word is still unused. After a cut it chose the action to
        // bootstrap from, so the lane's later words move up by one.
        if limited && method.looks_ahead() {
            lane.words.copy_within(t + 1..self.drawn, t);
            method.draw(&mut lane.agent_rng, &mut lane.words[self.drawn - 1..self.drawn]);
        }
        if lane.recorder.steps_left() > now - lane.reported {
            method.begin(&mut lane.learner, self.env.reset(&mut lane.start_rng), lane.words[t]);
        }
    }

    /// Tells the recorders of the stride's steps.
    fn report(&mut self) {
        for index in (0..self.lanes.len()).rev() {
            self.lanes[index].report(self.method, self.now);
            if self.lanes[index].recorder.due() {
                self.mark(index);
            }
        }
    }

    /// Shows a lane to its recorder. If that was the end of its run, retires it and says so.
    #[inline(never)]
    fn mark(&mut self, index: usize) -> bool {
        let (method, lane) = (self.method, &mut self.lanes[index]);
        lane.report(method, self.now);
        let look = |learner| Look { table: method.table(learner), statistics: vec![], truth: None };
        lane.recorder.mark(&|| look(&lane.learner));
        if !lane.recorder.finished() {
            return false;
        }
        let look = look(&lane.learner);
        let Lane { learner, run, mut recorder, .. } = self.lanes.swap_remove(index);
        let values = method.finish(learner, &look.table);
        self.records.push((run, recorder.finish(look, values)));
        if self.lanes.is_empty() {
            self.until = self.now;
        }
        true
    }
}

impl<L> Lane<'_, L> {
    /// Tells the recorder of the steps that it has not yet heard of.
    fn report(&mut self, method: &impl Method, now: u64) {
        let (first, count) = (self.reported as usize % STRIDE, (now - self.reported) as usize);
        let (rewards, pairs) =
            (&self.rewards[first..][..count], &mut self.entries[first..][..count]);
        if self.recorder.plan.logs.pairs {
            pairs.iter_mut().for_each(|entry| *entry = method.pairs()[*entry as usize]);
        }
        self.recorder.steps(count, Log { rewards, pairs, regrets: &[] });
        self.reported = now;
    }
}
