//! What a learner needs of a problem.

use crate::{Generator, Pair, Space};

/// What followed an action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The reward.
    pub reward: f64,
    /// The state reached.
    pub next: usize,
    /// Whether the episode ended by itself. A step limit is the runner's business, not this flag's.
    pub terminated: bool,
}

/// A problem that can be sampled: a [`Simulator`](crate::Simulator) of a model, a
/// [`Bandit`](crate::Bandit), or a simulator of your own.
///
/// Only [`space`](Self::space), [`reset`](Self::reset) and [`step`](Self::step) are required. Take
/// all randomness from the generators passed in, so that a seed repeats the run.
pub trait Environment {
    /// The states and their available actions.
    fn space(&self) -> &Space;

    /// Begins an episode, and returns its first state.
    fn reset(&mut self, rng: &mut Generator) -> usize;

    /// Takes an action in the current state, which is `pair.state`.
    fn step(&mut self, pair: Pair, rng: &mut Generator) -> Step;

    /// Begins a run, before its first episode: draws whatever differs from run to run.
    fn start(&mut self, _rng: &mut Generator) {}

    /// Begins an episode in the given state, and says whether it could. Restarts and exploring
    /// starts need this.
    fn place(&mut self, _state: usize) -> bool {
        false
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

    /// The size of the largest rewards. Estimates that dwarf it count as diverged.
    fn reward_scale(&self) -> f64 {
        1e100
    }

    /// How much less the pair is worth, just now, than the best action of its state, if known.
    fn regret(&self, _pair: Pair) -> Option<f64> {
        None
    }

    /// What each pair is worth just now, if known.
    fn action_values(&self) -> Option<&[f64]> {
        None
    }
}
