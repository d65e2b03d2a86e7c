//! What the runner needs of a learner.

use rl_core::{Error, Generator, Mdp, Pair, Policy, Space, Transition};

/// A table of values, learned or exact.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Table {
    /// V: one value for each state.
    States(Vec<f64>),
    /// Q: one value for each available pair.
    Pairs(Vec<f64>),
}

impl Table {
    /// The numbers.
    pub fn as_slice(&self) -> &[f64] {
        let (Self::States(values) | Self::Pairs(values)) = self;
        values
    }

    /// One value for each state: V, or max Q.
    pub fn state_values(&self, space: &Space) -> Vec<f64> {
        match self {
            Self::States(v) => v.clone(),
            Self::Pairs(q) => rl_core::bellman::max_q(space, q).unwrap_or_default(),
        }
    }

    /// The greedy policy, with ties split evenly. `None` for V, or for a Q that has diverged to NaN.
    pub fn greedy(&self, space: &Space) -> Option<Policy> {
        let Self::Pairs(q) = self else { return None };
        Policy::epsilon_greedy(space, q, rl_core::Probability::ZERO).ok()
    }

    /// The same table with NaN, which [`ValueError`](crate::Metric::ValueError) skips, for the states
    /// that `policy` cannot reach from the start. For control, pass the uniform policy.
    pub fn reachable(mut self, mdp: &Mdp, policy: &Policy) -> Result<Self, Error> {
        policy.check(mdp)?;
        self.check(mdp.space())?;
        let start = mdp.start_or_uniform().into_iter().map(|(state, _)| state);
        let reached = crate::runner::reach(mdp, start, |state, pairs| {
            pairs.extend(policy.choices(state).map(|(pair, _)| pair.index as u32));
        });
        for state in (0..mdp.states()).filter(|&state| !reached.states[state]) {
            match &mut self {
                Self::States(v) => v[state] = f64::NAN,
                Self::Pairs(q) => q[mdp.space().range(state)].fill(f64::NAN),
            }
        }
        Ok(self)
    }

    pub(crate) fn check(&self, space: &Space) -> Result<(), Error> {
        match self {
            Self::States(v) => Error::check_length("state values", space.states(), v.len()),
            Self::Pairs(q) => Error::check_length("action values", space.pairs(), q.len()),
        }
    }
}

/// A learner, driven one step at a time: [`act`](Self::act), then [`learn`](Self::learn).
///
/// An [`Experiment`](crate::Experiment) clones the agent for each run. Take all randomness from the
/// generator passed in, so that a seed repeats the run.
pub trait Agent {
    /// Chooses an action in a state that is not terminal.
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair;

    /// Learns from one step. After a [restart](crate::Restarts), an agent with action values is given
    /// a first step that it did not choose.
    fn learn(&mut self, step: &Transition, rng: &mut Generator);

    /// A copy of the current estimates.
    fn table(&self) -> Table;

    /// Begins a run, before its first step: draws whatever is random about the initial table.
    fn start(&mut self, _rng: &mut Generator) {}

    /// The values to report for a finished run. By default V, or max Q.
    fn values(&self, space: &Space) -> Vec<f64> {
        self.table().state_values(space)
    }

    /// Other numbers worth reporting, such as the updates made. The names must not vary.
    fn statistics(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Whether it learns only when an episode ends, and so cannot learn a task that has none.
    fn needs_episodes(&self) -> bool {
        false
    }
}
