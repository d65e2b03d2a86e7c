//! What a planner found.

use super::Rule;
use crate::Error;
use crate::config::Show;
use rl_core::{Mdp, Policy, Space, bellman};
use serde::{Deserialize, Serialize};
use std::ops::Deref;

pub use rl_plan::{Criterion, Method, Stop};

/// Values and a policy with their certificate, in the user's sign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// What was asked.
    pub task: Task,
    /// How rewards add up.
    pub criterion: Criterion,
    /// The method that ran.
    pub method: Method,
    /// Why it stopped.
    pub stop: Stop,
    /// Its sweeps, or its rounds of improvement.
    pub iterations: u64,
    /// No value (under average reward, no gain) is further than this from the truth.
    pub error_bound: f64,
    /// One for each state; the bias under average reward. They may be infinite at γ = 1.
    pub values: Vec<f64>,
    /// The value of the start distribution, where there is one.
    pub start_value: Option<f64>,
    /// Under average reward, the gain of each state.
    pub gains: Option<Vec<f64>>,
    /// Under average reward, the gain from the start.
    pub gain: Option<f64>,
    /// The policy found or evaluated; with a horizon, that of the first step.
    pub policy: Choices,
    /// With a horizon, each later step at which the policy changes, with the new choices of the
    /// states that change.
    pub later: Vec<(usize, Choices)>,
    /// Every action that ties for best; after an evaluation, for the policy's own values.
    pub best: Choices,
    /// The value of each pair, unless the model is large and they were not asked for.
    pub q: Option<Vec<f64>>,
    /// The policy's linear system, if the model is small or it was asked for.
    pub system: Option<System>,
    /// The policy's discounted occupancy of each state, if asked for.
    pub occupancy: Option<Vec<f64>>,
    /// The policy's stationary distribution, if asked for.
    pub stationary: Option<Vec<f64>>,
    /// How the evaluated policy compares with the optimum.
    pub grade: Option<Grade>,
    /// The policy as a rule, for each action variable that follows a simple one exactly.
    pub rules: Vec<Rule>,
    /// The expressions that were asked for, under the policy.
    pub reported: Vec<Reported>,
    /// For a model of equations, the policy's time at the ends of each numeric variable.
    pub edges: Vec<Edge>,
    /// The way there, for a named method or a horizon.
    pub history: History,
    /// Sample trajectories of the policy.
    pub paths: Vec<Path>,
    /// What the user asked to see.
    pub show: Vec<Show>,
    /// What a user should know to read the values rightly.
    pub notes: Vec<String>,
}

impl Plan {
    /// The value of each pair of the model that was solved. With a horizon they must have been
    /// asked for, since they depend on the values of the second step.
    pub fn q_values(&self, mdp: &Mdp) -> Result<Vec<f64>, Error> {
        let gamma = match (&self.q, self.criterion) {
            (Some(q), _) => return Ok(q.clone()),
            (None, Criterion::Horizon { .. }) => {
                return Err(Error::input(
                    "with a horizon, ask for action values by `show = \"q\"`",
                ));
            }
            (None, criterion) => criterion.gamma(),
        };
        let mut q = bellman::q_from_v(mdp, gamma, &self.values)?;
        if let Some(gains) = &self.gains {
            mdp.space().iter().for_each(|pair| q[pair.index] -= gains[pair.state]);
        }
        Ok(q)
    }

    /// The policy's [stationary distribution](rl_plan::stationary_distribution).
    pub fn stationary_distribution(&self, mdp: &Mdp) -> Result<Vec<f64>, Error> {
        if matches!(self.criterion, Criterion::Horizon { .. }) {
            return Err(Error::input("a policy for a horizon has no stationary distribution"));
        }
        Ok(rl_plan::stationary_distribution(mdp, &self.policy.to_policy(mdp.space())?)?)
    }

    /// The policy's [discounted occupancy](rl_plan::occupancy).
    pub fn discounted_occupancy(&self, mdp: &Mdp) -> Result<Vec<f64>, Error> {
        let Criterion::Discounted(gamma) = self.criterion else {
            return Err(Error::input("`occupancy` is for discounted or total reward"));
        };
        Ok(rl_plan::occupancy(mdp, &self.policy.to_policy(mdp.space())?, gamma)?)
    }

    /// The whole policy of step 0, then of each later step at which it changes.
    pub fn schedule<'a>(
        &'a self,
        space: &'a Space,
    ) -> impl Iterator<Item = (usize, Choices)> + Clone + 'a {
        let later = self.later.iter().scan(self.policy.clone(), |policy, (step, changes)| {
            *policy = policy.updated(space, changes);
            Some((*step, policy.clone()))
        });
        std::iter::once((0, self.policy.clone())).chain(later)
    }

    /// The value of an expression that the plan reports.
    pub fn reported(&self, name: &str) -> Option<f64> {
        self.reported.iter().find(|one| one.name == name).map(|one| one.value)
    }

    /// Whether the values may still be far from the answer.
    pub(crate) fn stopped_early(&self) -> bool {
        !matches!(self.stop, Stop::Converged | Stop::Precision)
    }

    /// A value or gain for display. A 0 may come out as rounding noise, which would set the format
    /// of its whole column.
    pub(crate) fn without_noise(&self, x: f64) -> f64 {
        if x.abs() <= self.error_bound.min(1e-12) { 0.0 } else { x }
    }

    /// Why the answer is not to be trusted, if it is not.
    pub fn trouble(&self) -> Option<String> {
        let Self { method, iterations, error_bound, .. } = self;
        if self.stop == Stop::Stalled {
            return Some(format!(
                "{method} stalled short of the tolerance, with an error of up to {error_bound:.2e}"
            ));
        }
        (self.stop == Stop::Limit).then(|| {
            format!(
                "{method} did not converge: it was stopped after {iterations} iterations, \
                 with an error of up to {error_bound:.2e}"
            )
        })
    }
}

/// An expression, added up under a policy as the criterion adds up rewards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    /// The expression.
    pub name: String,
    /// Its expected total or long-run mean, from where the plan's own value is taken.
    pub value: f64,
    /// The value is no further than this from the truth.
    pub error_bound: f64,
}

/// The share of its time that a policy spends at each end of a variable's range.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edge {
    /// The variable.
    pub variable: String,
    /// The ends of a state variable. Those of an action are what each state offers.
    pub range: Option<[f64; 2]>,
    /// The share at the lower end.
    pub lowest: f64,
    /// The share at the upper end.
    pub highest: f64,
}

/// What a planner was asked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Find the best policy.
    Optimize,
    /// Find the best policy that explores with this probability.
    EpsilonGreedy(f64),
    /// Find the best policy when each step also pays this much times the entropy of its choice.
    Entropy(f64),
    /// Find the values of a given policy.
    Evaluate,
}

/// Some pairs in each state, each with a probability.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices(Vec<(u32, f64)>);

impl Choices {
    /// The pairs that `chosen` gives for each state, all equally likely.
    pub(crate) fn even<I>(space: &Space, chosen: impl Fn(usize) -> I) -> Self
    where
        I: Iterator<Item = usize>,
    {
        let mut choices = Vec::with_capacity(space.states());
        for state in 0..space.states() {
            let first = choices.len();
            chosen(state).for_each(|pair| choices.push((pair as u32, 0.0)));
            let share = 1.0 / (choices.len() - first) as f64;
            choices[first..].iter_mut().for_each(|choice| choice.1 = share);
        }
        Self(choices)
    }

    /// The indices of the pairs chosen in a state, with their probabilities.
    pub fn of(
        &self,
        space: &Space,
        state: usize,
    ) -> impl Iterator<Item = (usize, f64)> + Clone + use<'_> {
        let range = space.range(state);
        let first = self.0.partition_point(|&(pair, _)| (pair as usize) < range.start);
        let rest = self.0[first..].iter().map(|&(pair, p)| (pair as usize, p));
        rest.take_while(move |&(pair, _)| pair < range.end)
    }

    /// The indices of all chosen pairs in order, with their probabilities.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> {
        self.0.iter().map(|&(pair, p)| (pair as usize, p))
    }

    /// The first of the likeliest pairs in a state; `None` if it is terminal.
    pub fn likeliest(&self, space: &Space, state: usize) -> Option<usize> {
        self.of(space, state).reduce(|a, b| if b.1 > a.1 { b } else { a }).map(|(pair, _)| pair)
    }

    /// The states in which something is chosen, in order.
    pub fn states<'a>(&'a self, space: &'a Space) -> impl Iterator<Item = usize> + Clone + 'a {
        let state = |choice: &(u32, f64)| space.pair_at(choice.0 as usize).state;
        self.0.chunk_by(move |a, b| state(a) == state(b)).map(move |same| state(&same[0]))
    }

    /// The choices of a new policy in the states where they differ from an old one's.
    pub(crate) fn changed(old: &Policy, new: &Policy) -> Self {
        let differs = |&state: &usize| !old.choices(state).eq(new.choices(state));
        let states = (0..new.space().states()).filter(differs);
        Self(states.flat_map(|s| new.choices(s)).map(|(pair, p)| (pair.index as u32, p)).collect())
    }

    /// These choices, with those of `changes` in the states that it covers.
    fn updated(&self, space: &Space, changes: &Self) -> Self {
        let (mut merged, mut rest) = (Vec::with_capacity(self.0.len()), &self.0[..]);
        for state in changes.states(space) {
            let before = |end: usize| rest.partition_point(|&(pair, _)| (pair as usize) < end);
            let (start, end) = (before(space.range(state).start), before(space.range(state).end));
            merged.extend(&rest[..start]);
            merged.extend(changes.of(space, state).map(|(pair, p)| (pair as u32, p)));
            rest = &rest[end..];
        }
        merged.extend(rest);
        Self(merged)
    }

    /// The same choices as a policy.
    pub fn to_policy(&self, space: &Space) -> Result<Policy, rl_core::Error> {
        let mut probabilities = vec![0.0; space.pairs()];
        self.0.iter().for_each(|&(pair, p)| probabilities[pair as usize] = p);
        Policy::stochastic(space, probabilities)
    }
}

impl From<&Policy> for Choices {
    fn from(policy: &Policy) -> Self {
        let choices = (0..policy.space().states()).flat_map(|state| policy.choices(state));
        Self(choices.map(|(pair, p)| (pair.index as u32, p)).collect())
    }
}

/// A v = B, with A = I − γP_π and B = r_π.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct System {
    /// A, by rows.
    pub a: Vec<Vec<f64>>,
    /// B.
    pub b: Vec<f64>,
    /// A⁻¹, if asked for.
    pub inverse: Option<Vec<Vec<f64>>>,
}

/// How far a policy is from optimal: a [grade](rl_plan::Grade), to which it dereferences, with the
/// actions that would be right.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grade {
    /// The gaps, and the states in which the policy goes wrong, the largest gap first.
    pub grade: rl_plan::Grade,
    /// Whether the policy is optimal; `None` if rounding leaves too wide a bound to say.
    pub optimal: Option<bool>,
    /// Every action that ties for best under the optimal values.
    pub best: Choices,
}

impl Deref for Grade {
    type Target = rl_plan::Grade;

    fn deref(&self) -> &Self::Target {
        &self.grade
    }
}

/// How a method converged. A long history is thinned, keeping the first steps and the last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Sweep numbers, each with the error bound after that sweep.
    pub bounds: Vec<(u64, f64)>,
    /// Sweeps and improvements in order. Empty for a large model.
    pub frames: Vec<Frame>,
}

/// The state of a method after a sweep or an improvement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    /// The number of this sweep or improvement, from 1.
    pub number: u64,
    /// The values then.
    pub values: Vec<f64>,
    /// For an improvement, the new policy and how many states changed.
    pub improvement: Option<(Choices, usize)>,
}

/// A sample trajectory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Path {
    /// The states passed through, the first and the last included.
    pub states: Vec<usize>,
    /// The sum of its rewards.
    pub total: f64,
    /// Their discounted sum.
    pub discounted: f64,
    /// Whether the episode ended by itself.
    pub terminated: bool,
}
