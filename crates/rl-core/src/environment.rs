//! What a learner needs of a problem.

use crate::{Bandit, Error, Generator, Pair, Simulator, Space};
use std::fmt::Debug;

/// What an agent sees of a state: its number, or else something such as a position and a velocity.
pub trait Observation: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// Whether it is just a number, which is looked up in tables and not computed with. It changes only
    /// the speed.
    const IS_NUMBER: bool = false;

    /// The state of the environment's [`Space`] whose actions are available. A continuous problem has
    /// a space of one state, which serves only to list the actions.
    fn index(&self) -> usize;

    /// What is seen in the state of this number, if the number alone settles that.
    fn numbered(_index: usize) -> Option<Self> {
        None
    }
}

impl Observation for usize {
    const IS_NUMBER: bool = true;

    #[inline(always)]
    fn index(&self) -> usize {
        *self
    }

    #[inline]
    fn numbered(index: usize) -> Option<Self> {
        Some(index)
    }
}

impl<const N: usize> Observation for [f64; N] {
    #[inline(always)]
    fn index(&self) -> usize {
        0
    }
}

/// What followed an action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step<S = usize> {
    /// The reward.
    pub reward: f64,
    /// The state reached.
    pub next: S,
    /// Whether the episode ended by itself. A step limit is the runner's business, not this flag's.
    pub terminated: bool,
}

/// One of this crate's environments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BuiltIn<'a> {
    /// The simulator of a model.
    Simulator(&'a Simulator),
    /// A bandit.
    Bandit(&'a Bandit),
}

/// A problem that can be sampled: a [`Simulator`](crate::Simulator) of a model, a
/// [`Bandit`](crate::Bandit), or a simulator of your own.
///
/// Only [`space`](Self::space), [`reset`](Self::reset) and [`step`](Self::step) are required. Take
/// all randomness from the generators passed in, so that a seed repeats the run.
pub trait Environment<S: Observation = usize> {
    /// The states and their available actions.
    fn space(&self) -> &Space;

    /// Begins an episode, and returns its first state.
    fn reset(&mut self, rng: &mut Generator) -> S;

    /// Takes an action in the current state, which is `pair.state`.
    fn step(&mut self, pair: Pair<S>, rng: &mut Generator) -> Step<S>;

    /// Begins a run, before its first episode: draws whatever differs from run to run.
    fn start(&mut self, _rng: &mut Generator) {}

    /// Begins an episode in the state of this number, if it can, and returns that state. Restarts and
    /// exploring starts need this.
    fn reset_to(&mut self, _state: usize) -> Option<S> {
        None
    }

    /// Whether the last step reached a time limit of the environment's own, so that the episode is
    /// over although the state reached still has a value.
    #[inline(always)]
    fn truncated(&self) -> bool {
        false
    }

    /// Fails if the last call did. A runner asks after each start, reset and step; on an error it
    /// ignores what that call returned, and stops the experiment.
    #[inline(always)]
    fn check(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Whether an episode can end by itself.
    fn episodic(&self) -> bool {
        true
    }

    /// Whether every step is sure to give a finite reward and a state that exists, and to terminate if
    /// that state is terminal. A runner checks the steps of an environment that does not promise this.
    #[inline]
    fn is_sound(&self) -> bool {
        false
    }

    /// The built-in environment that this is, if any. Some learners have a faster way on those.
    fn built_in(&self) -> Option<BuiltIn<'_>> {
        None
    }

    /// The size of the largest rewards. Estimates that dwarf it count as diverged.
    fn reward_scale(&self) -> f64 {
        1e100
    }

    /// What each pair is worth just now, if known.
    fn action_values(&self) -> Option<&[f64]> {
        None
    }

    /// How much less the pair is worth, just now, than the best action of its state. By default it is
    /// found from the [`action_values`](Self::action_values), and it is used only if they are known.
    #[inline(always)]
    fn regret(&self, pair: Pair<S>) -> Option<f64> {
        let q = self.action_values()?;
        let row = &q[self.space().range(pair.state.index())];
        Some(row.iter().copied().fold(f64::NEG_INFINITY, f64::max) - q[pair.index])
    }
}
