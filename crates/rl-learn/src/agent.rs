//! What the runner needs of a learner.

use crate::Kernel;
use crate::parts::greedy;
use rl_core::{Error, Generator, Mdp, Pair, Policy, Space, Transition};

/// A table of values, learned or exact.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Table {
    /// V: one value for each state.
    States(Vec<f64>),
    /// Q: one value for each available pair.
    Pairs(Vec<f64>),
    /// Numbers that belong to no state or pair, such as the weights of features of a continuous state.
    Weights(Vec<f64>),
}

impl Table {
    /// The numbers.
    pub fn as_slice(&self) -> &[f64] {
        let (Self::States(values) | Self::Pairs(values) | Self::Weights(values)) = self;
        values
    }

    /// The numbers, to be changed.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        let (Self::States(values) | Self::Pairs(values) | Self::Weights(values)) = self;
        values
    }

    /// One value for each state: V, or max Q. Weights give none.
    pub fn state_values(&self, space: &Space) -> Vec<f64> {
        match self {
            Self::States(v) => v.clone(),
            Self::Pairs(q) => rl_core::bellman::max_q(space, q).unwrap_or_default(),
            Self::Weights(_) => Vec::new(),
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
                Self::Weights(_) => {}
            }
        }
        Ok(self)
    }

    pub(crate) fn check(&self, space: &Space) -> Result<(), Error> {
        match self {
            Self::States(v) => Error::check_length("state values", space.states(), v.len()),
            Self::Pairs(q) => Error::check_length("action values", space.pairs(), q.len()),
            Self::Weights(_) => Ok(()),
        }
    }
}

/// The part of a large table in which an agent may have learned anything.
#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    /// Identifies what has been changed. Two agents with the same origin must agree in every state that
    /// neither lists.
    pub origin: u64,
    /// Some states, each once.
    pub states: Vec<usize>,
    /// Their entries of the agent's table, one state after another.
    pub table: Table,
    /// The value of each.
    pub values: Vec<f64>,
}

impl Changes {
    /// Some states of a table of state values.
    pub(crate) fn of_v(origin: u64, states: Vec<usize>, v: impl Fn(usize) -> f64) -> Self {
        let values: Vec<_> = states.iter().map(|&state| v(state)).collect();
        Self { origin, states, table: Table::States(values.clone()), values }
    }

    /// Some states of a table of action values.
    pub(crate) fn of_q(
        origin: u64,
        space: &Space,
        states: Vec<usize>,
        q: impl Fn(Pair) -> f64,
    ) -> Self {
        let (mut entries, mut values) = (Vec::new(), Vec::with_capacity(states.len()));
        for &state in &states {
            let first = entries.len();
            entries.extend(space.available(state).map(&q));
            values.push(greedy::maximum(&entries[first..]));
        }
        Self { origin, states, table: Table::Pairs(entries), values }
    }
}

/// A learner, driven one step at a time: [`act`](Self::act), then [`learn`](Self::learn).
///
/// An [`Experiment`](crate::Experiment) clones the agent for each run, by [`Clone::clone_from`] into the
/// agent of a finished run if there is one. Take all randomness from the generator passed in, so that a
/// seed repeats the run. `S` is what it sees of a state.
///
/// Most of the built-in agents are a [`Learner`](crate::Learner), which needs only an update rule.
pub trait Agent<S = usize> {
    /// Chooses an action in a state that is not terminal.
    fn act(&mut self, state: S, rng: &mut Generator) -> Pair<S>;

    /// Learns from one step. After a [restart](crate::Restarts), an agent with action values is given
    /// a first step that it did not choose.
    fn learn(&mut self, step: &Transition<S>, rng: &mut Generator);

    /// A copy of the current estimates. By default there are none.
    fn table(&self) -> Table {
        Table::Weights(Vec::new())
    }

    /// The current policy, if the agent learns one directly. Otherwise it is judged by the greedy
    /// policy of its table.
    fn policy(&self) -> Option<Policy> {
        None
    }

    /// A copy of the weights of its features, if it has any: those of its policy, if it learns one.
    fn weights(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Begins a run, before its first step: draws whatever is random about the initial table, and
    /// forgets any episode in progress.
    fn start(&mut self, _rng: &mut Generator) {}

    /// The values to report for a finished run. By default V, or max Q.
    fn values(&self, space: &Space) -> Vec<f64> {
        self.table().state_values(space)
    }

    /// The states in which the [`table`](Self::table) or the [`values`](Self::values) may differ from
    /// those that the agent was made with, if it keeps track. It changes only the speed: a finished run
    /// is then read in these states alone.
    fn changes(&self) -> Option<Changes> {
        None
    }

    /// Other numbers worth reporting, such as the updates made. The names must not vary.
    fn statistics(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Whether it learns only when an episode ends, and so cannot learn a task that has none.
    fn needs_episodes(&self) -> bool {
        false
    }

    /// Whether it was made for these states and actions. The runner also checks the table's length.
    fn fits(&self, _space: &Space) -> bool {
        true
    }

    /// Whether every action is sure to be one that the state offers. The runner checks the actions of
    /// an agent that does not promise this.
    #[inline(always)]
    fn is_sound(&self) -> bool {
        false
    }

    /// A faster way to play the same runs, if there is one.
    fn kernel(&self) -> Option<Kernel> {
        None
    }
}

#[deny(clippy::missing_trait_methods)]
impl<S, A: Agent<S> + ?Sized> Agent<S> for Box<A> {
    fn act(&mut self, state: S, rng: &mut Generator) -> Pair<S> {
        (**self).act(state, rng)
    }

    fn learn(&mut self, step: &Transition<S>, rng: &mut Generator) {
        (**self).learn(step, rng);
    }

    fn table(&self) -> Table {
        (**self).table()
    }

    fn policy(&self) -> Option<Policy> {
        (**self).policy()
    }

    fn weights(&self) -> Vec<f64> {
        (**self).weights()
    }

    fn start(&mut self, rng: &mut Generator) {
        (**self).start(rng);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        (**self).values(space)
    }

    fn changes(&self) -> Option<Changes> {
        (**self).changes()
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        (**self).statistics()
    }

    fn needs_episodes(&self) -> bool {
        (**self).needs_episodes()
    }

    fn fits(&self, space: &Space) -> bool {
        (**self).fits(space)
    }

    fn is_sound(&self) -> bool {
        (**self).is_sound()
    }

    fn kernel(&self) -> Option<Kernel> {
        (**self).kernel()
    }
}
