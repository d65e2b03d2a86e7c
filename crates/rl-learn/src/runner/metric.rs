//! What can be measured.

use crate::Table;
use rl_core::{Error, Mdp, Policy, Space, bellman};
use std::borrow::Cow;
use std::sync::Arc;

/// A curve to record.
///
/// `Return` and `Length` have a point for each episode. Those from `Reward` to `Tally` have one for
/// each unit of the budget. The rest read the agent's table at the checkpoints.
///
/// An episode that starts in a terminal state has no steps. Its `Reward` is 0, and its
/// `OptimalAction` is 1.
#[derive(Clone)]
#[non_exhaustive]
pub enum Metric<'a> {
    /// The undiscounted sum of an episode's rewards.
    Return,
    /// The number of steps in an episode.
    Length,
    /// The reward of a step, or an episode's mean reward per step.
    Reward,
    /// The sum of all rewards so far.
    TotalReward,
    /// The share of steps whose action has no regret. It takes the [`regrets`](Self::regrets) of all
    /// pairs, or `None` to ask the environment, as for a bandit.
    OptimalAction(Option<Cow<'a, [f64]>>),
    /// The sum so far of the regrets of the actions taken, found as for `OptimalAction`.
    Regret(Option<Cow<'a, [f64]>>),
    /// A named weight for each pair: that of a step's pair, or their sum over an episode. With a 1 for
    /// one pair and 0 for the rest, it counts how often that action is taken.
    Tally(Cow<'a, str>, Cow<'a, [f64]>),
    /// The root mean square of the table's errors against a target, or with `None` against the
    /// environment's own action values. It skips terminal states, and entries whose target is not
    /// finite: see [`Table::reachable`].
    ValueError(Option<Table>),
    /// How far the greedy policy falls short, as the function works it out. That should be +∞ for a
    /// policy that never ends at γ = 1.
    ///
    /// The function gets the greedy policy, ties split evenly, in the states that it reaches from the
    /// model's start, and the uniform policy elsewhere. Answers are remembered, so it must be pure.
    /// An agent that learns a [policy](crate::Agent::policy) is scored by that instead.
    PolicyGap(&'a Mdp, Arc<dyn Fn(&Policy) -> f64 + Send + Sync + 'a>),
    /// Any named function of a run's state at a checkpoint. A value that is not finite counts as +∞.
    Probe(&'a str, Arc<dyn Fn(&Snapshot) -> f64 + Send + Sync + 'a>),
}

/// A run at a checkpoint, as a [`Metric::Probe`] sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Snapshot<'a> {
    /// The run's number, from 0.
    pub run: usize,
    /// The steps taken so far.
    pub steps: u64,
    /// The episodes finished so far.
    pub episodes: u64,
    /// The agent's estimates.
    pub table: &'a Table,
    /// The agent's [own policy](crate::Agent::policy), if it learns one.
    pub policy: Option<&'a Policy>,
    /// The agent's [weights](crate::Agent::weights), if it has features.
    pub weights: &'a [f64],
    /// The agent's [statistics](crate::Agent::statistics).
    pub statistics: &'a [(&'static str, f64)],
    /// What each pair is really worth, if the environment knows, as a bandit does.
    pub truth: Option<&'a [f64]>,
}

impl<'a> Metric<'a> {
    /// A [`PolicyGap`](Self::PolicyGap) from a closure.
    pub fn policy_gap(mdp: &'a Mdp, gap: impl Fn(&Policy) -> f64 + Send + Sync + 'a) -> Self {
        Self::PolicyGap(mdp, Arc::new(gap))
    }

    /// A [`Probe`](Self::Probe) from a closure.
    pub fn probe(name: &'a str, probe: impl Fn(&Snapshot) -> f64 + Send + Sync + 'a) -> Self {
        Self::Probe(name, Arc::new(probe))
    }

    /// The regret v\*(s) − q\*(s, a) of each pair. Those up to `slack`, the most that the error in `q`
    /// could explain, become 0.
    pub fn regrets(space: &Space, q: &[f64], slack: f64) -> Result<Vec<f64>, Error> {
        let v = bellman::max_q(space, q)?;
        let regret = |best: f64, q: f64| if q >= best - slack { 0.0 } else { best - q };
        Ok(space.iter().map(|pair| regret(v[pair.state], q[pair.index])).collect())
    }

    /// Whether the curve is a running total.
    pub(super) fn is_total(&self) -> bool {
        matches!(self, Self::Regret(_) | Self::TotalReward)
    }

    /// What a run scores where it has no finite number.
    pub(super) fn worst(&self) -> f64 {
        match self {
            Self::Return | Self::Reward | Self::TotalReward | Self::OptimalAction(_) => {
                f64::NEG_INFINITY
            }
            _ => f64::INFINITY,
        }
    }

    /// The name of the metric's curve.
    pub fn name(&self) -> &str {
        match self {
            Self::Return => "return",
            Self::Length => "length",
            Self::Reward => "reward",
            Self::TotalReward => "total-reward",
            Self::OptimalAction(_) => "optimal-action",
            Self::Regret(_) => "regret",
            Self::ValueError(_) => "value-error",
            Self::PolicyGap(..) => "policy-gap",
            Self::Tally(name, _) => name,
            Self::Probe(name, _) => name,
        }
    }
}
