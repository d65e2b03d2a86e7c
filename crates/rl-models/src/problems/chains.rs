//! Problems whose states lie on a line.

use super::{check, check_probability, check_size, model};
use crate::{Error, Model, limits};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A walk that steps left or right at random until it leaves by either end (Sutton and Barto,
/// examples 6.2 and 7.1).
///
/// It starts in the middle of the states 1 to n; states 0 and n + 1 are terminal. The one action
/// is `step`. γ = 1, so the values rise in a straight line from one end's reward to the other's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RandomWalk {
    /// The number of non-terminal states. Default: 5.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub states: usize,
    /// What leaving on the left pays. Default: 0; the book's 19-state walk has −1.
    pub left_reward: f64,
    /// What leaving on the right pays. Default: 1.
    pub right_reward: f64,
}

impl Default for RandomWalk {
    fn default() -> Self {
        Self { states: 5, left_reward: 0.0, right_reward: 1.0 }
    }
}

impl RandomWalk {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let n = self.states;
        check("states", "at least 1", n as f64, 1.0..)?;
        check_size("states", n as f64, 2.0 * n as f64)?;
        let mut rows = Rows::new(Labels::indices(n + 2), Labels::names(["step"]));
        for state in 1..=n {
            let left =
                Outcome::to(state - 1).reward(if state == 1 { self.left_reward } else { 0.0 });
            let right =
                Outcome::to(state + 1).reward(if state == n { self.right_reward } else { 0.0 });
            rows.push(state, 0, [left.probability(0.5), right.probability(0.5)]);
        }
        model(rows.build()?.with_start([(n.div_ceil(2), 1.0)])?, 1.0)
    }
}

/// A gambler bets on coin flips until broke or at the goal (Sutton and Barto, example 4.3).
///
/// The state is the capital and the action is the stake, from 1 to what is at hand or still
/// needed. Reaching the goal pays 1. γ = 1, so a value is a chance of winning.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gambler {
    /// The capital that wins. Default: 100.
    #[schemars(range(min = 2, max = limits::STATES))]
    pub goal: usize,
    /// The chance of winning a flip. Default: 0.4.
    #[schemars(range(min = 0, max = 1))]
    pub heads: f64,
}

impl Default for Gambler {
    fn default() -> Self {
        Self { goal: 100, heads: 0.4 }
    }
}

impl Gambler {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let Self { goal, heads } = *self;
        check("goal", "at least 2", goal as f64, 2.0..)?;
        check_probability("heads", heads)?;
        check_size("goal", goal as f64, (goal as f64).powi(2) / 2.0)?;
        let mut rows = Rows::new(Labels::indices(goal + 1), Labels::Range(1..goal as u64 / 2 + 1));
        for capital in 1..goal {
            for stake in 1..=capital.min(goal - capital) {
                let win = Outcome::to(capital + stake).reward(f64::from(capital + stake == goal));
                let lose = Outcome::to(capital - stake).probability(1.0 - heads);
                rows.push(capital, stake - 1, [win.probability(heads), lose]);
            }
        }
        model(rows.build()?, 1.0)
    }
}

/// A forest is left to grow, at the risk of a fire, or cut (the example of the MDP Toolbox).
///
/// The state is its age, 0 at the start and after a fire or a cut. The actions are `wait` and
/// `cut`. Cutting pays 1 at any age but the first and the last. The task never ends. γ = 0.9.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Forest {
    /// The number of ages. Default: 3.
    #[schemars(range(min = 2, max = limits::STATES))]
    pub states: usize,
    /// The chance of a fire while waiting. Default: 0.1.
    #[schemars(range(min = 0, max = 1))]
    pub fire: f64,
    /// What waiting pays at the last age. Default: 4.
    pub wait_reward: f64,
    /// What cutting pays at the last age. Default: 2.
    pub cut_reward: f64,
}

impl Default for Forest {
    fn default() -> Self {
        Self { states: 3, fire: 0.1, wait_reward: 4.0, cut_reward: 2.0 }
    }
}

impl Forest {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check("states", "at least 2", self.states as f64, 2.0..)?;
        check_probability("fire", self.fire)?;
        check_size("states", self.states as f64, 3.0 * self.states as f64)?;
        let last = self.states - 1;
        let mut rows = Rows::new(Labels::indices(self.states), Labels::names(["wait", "cut"]));
        for age in 0..=last {
            let (wait, cut) = if age == last {
                (self.wait_reward, self.cut_reward)
            } else {
                (0.0, f64::from(age > 0))
            };
            let fates = [(0, self.fire), (last.min(age + 1), 1.0 - self.fire)];
            rows.push(age, 0, fates.map(|(next, p)| Outcome::to(next).probability(p).reward(wait)));
            rows.push(age, 1, [Outcome::to(0).reward(cut)]);
        }
        model(rows.build()?.with_start([(0, 1.0)])?, 0.9)
    }
}
