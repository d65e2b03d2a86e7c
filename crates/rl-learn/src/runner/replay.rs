//! Learning from recorded experience.

use crate::{Agent, Experiment, Restarts, Results, Table, Transition};
use rl_core::{Environment, Error, Generator, Log, Pair, Policy, Space, Step};

impl Experiment<'_> {
    /// Like [`run`](Self::run), but the agent does not act: it learns from the steps of a log, in
    /// order, starting over at the end until the budget is spent.
    ///
    /// The agent must have been made for the log's space. Prediction methods learn the values of the
    /// policy that was recorded, and Q-learning the best values that the recorded steps support. A log
    /// has its own episodes, so restarts and a step limit are errors.
    pub fn replay<A>(&self, agent: &A, log: &Log) -> Result<Results, Error>
    where
        A: Agent + Clone + Sync,
    {
        if self.restarts != Restarts::Never || self.max_episode_steps.is_some() {
            return Err(Error::Invalid(
                "a log has its own episodes: it takes no restarts and no `max_episode_steps`"
                    .into(),
            ));
        }
        let tape = Tape { log: log.clone(), at: 0 };
        // No episode is longer than the log, but one may be longer than the default guard.
        let unlimited =
            Self { max_episode_steps: Some(log.transitions().len() as u64), ..self.clone() };
        unlimited.run(&Listener { agent: agent.clone(), tape: tape.clone() }, &tape)
    }
}

/// A place in a log. As an environment, it tells the runner what happened whatever the action.
#[derive(Clone)]
struct Tape {
    log: Log,
    at: usize,
}

impl Tape {
    #[inline]
    fn pair(&self) -> Pair {
        self.log.get(self.at).pair
    }

    #[inline]
    fn advance(&mut self) -> Transition {
        let steps = self.log.transitions();
        let step = self.log.get(self.at);
        self.at = if self.at + 1 == steps.len() { 0 } else { self.at + 1 };
        step
    }
}

impl Environment for Tape {
    fn space(&self) -> &Space {
        self.log.space()
    }

    #[inline]
    fn reset(&mut self, _: &mut Generator) -> usize {
        self.pair().state
    }

    #[inline]
    fn step(&mut self, _: Pair, _: &mut Generator) -> Step {
        let step = self.advance();
        Step { reward: step.reward, next: step.next, terminated: step.ends() }
    }

    fn reward_scale(&self) -> f64 {
        self.log.transitions().map(|step| step.reward.abs()).fold(0.0, f64::max)
    }
}

/// An agent that takes the recorded actions. It reads the steps from a tape of its own, because an
/// environment cannot say that an episode was truncated.
#[derive(Clone)]
struct Listener<A> {
    agent: A,
    tape: Tape,
}

impl<A: Agent> Agent for Listener<A> {
    #[inline]
    fn act(&mut self, _: usize, _: &mut Generator) -> Pair {
        self.tape.pair()
    }

    #[inline]
    fn learn(&mut self, _: &Transition, rng: &mut Generator) {
        self.agent.learn(&self.tape.advance(), rng);
    }

    fn table(&self) -> Table {
        self.agent.table()
    }

    fn policy(&self) -> Option<Policy> {
        self.agent.policy()
    }

    fn weights(&self) -> Vec<f64> {
        self.agent.weights()
    }

    fn fits(&self, space: &Space) -> bool {
        self.agent.fits(space)
    }

    #[inline]
    fn is_sound(&self) -> bool {
        true
    }

    fn start(&mut self, rng: &mut Generator) {
        self.agent.start(rng);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.agent.values(space)
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        self.agent.statistics()
    }
}
