//! Problems in which random actions hardly ever find the large reward.

use super::{check, check_probability, check_size, model};
use crate::{Direction, Error, Layout, Model, limits};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A small reward downstream tempts a swimmer away from a large one upstream (Strehl and Littman,
/// 2008).
///
/// `left` drifts one state down for sure. `right` may gain a state, lose one or stay. The swimmer
/// starts in state 0 and never stops. γ = 0.95.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RiverSwim {
    /// The number of states. Default: 6.
    #[schemars(range(min = 2, max = limits::STATES))]
    pub states: usize,
    /// What `left` pays in the first state. Default: 5.
    pub left_reward: f64,
    /// What `right` pays in the last state, if the swimmer holds on there. Default: 10,000.
    pub right_reward: f64,
    /// Whether `right` in the last state also pays when the swimmer is carried back. Default: false.
    pub always_pays: bool,
    /// The chance that `right` gains a state. Default: 0.3.
    #[schemars(range(min = 0, max = 1))]
    pub forward: f64,
    /// The chance that `right` loses a state. Default: 0.1.
    #[schemars(range(min = 0, max = 1))]
    pub back: f64,
    /// The chance that `right` gains a state from the first. By default `forward`.
    #[schemars(range(min = 0, max = 1))]
    pub first_forward: Option<f64>,
    /// The chance that `right` loses a state from the last. By default 1 − `forward`.
    #[schemars(range(min = 0, max = 1))]
    pub last_back: Option<f64>,
}

impl Default for RiverSwim {
    fn default() -> Self {
        Self {
            states: 6,
            left_reward: 5.0,
            right_reward: 10_000.0,
            always_pays: false,
            forward: 0.3,
            back: 0.1,
            first_forward: None,
            last_back: None,
        }
    }
}

impl RiverSwim {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let Self { states, forward, back, .. } = *self;
        let first = self.first_forward.unwrap_or(forward);
        let last = self.last_back.unwrap_or(1.0 - forward);
        check("states", "at least 2", states as f64, 2.0..)?;
        check_size("states", states as f64, 4.0 * states as f64)?;
        check_probability("forward", forward)?;
        check("back", "between 0 and 1 − `forward`", back, 0.0..=1.0 - forward + 1e-12)?;
        check_probability("first_forward", first)?;
        check_probability("last_back", last)?;
        let mut rows = Rows::new(Labels::indices(states), Labels::names(["left", "right"]));
        let to = |next, p| Outcome::to(next).probability(p);
        rows.push(0, 0, [to(0, 1.0).reward(self.left_reward)]);
        rows.push(0, 1, [to(0, 1.0 - first), to(1, first)]);
        for state in 1..states {
            rows.push(state, 0, [to(state - 1, 1.0)]);
            if state + 1 < states {
                let stay = (1.0 - forward - back).max(0.0);
                rows.push(state, 1, [to(state - 1, back), to(state, stay), to(state + 1, forward)]);
            } else {
                let lost = if self.always_pays { self.right_reward } else { 0.0 };
                let held = to(state, 1.0 - last).reward(self.right_reward);
                rows.push(state, 1, [to(state - 1, last).reward(lost), held]);
            }
        }
        model(rows.build()?.with_start([(0, 1.0)])?, 0.95)
    }
}

/// A diver sinks through a square grid, one row a step, and finds a treasure only by going right every
/// time (Osband and others, 2020, without the shuffling of actions).
///
/// The dive starts at the top left. `left` and `right` shift the diver by a column, within the grid.
/// `right` has a small cost, and pays 1 as well in the bottom right cell. The episode ends with the
/// action in the last row. States are named 1, 2, … row by row. γ = 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeepSea {
    /// The number of rows and of columns, and so of steps in an episode. Default: 10.
    #[schemars(range(min = 2, max = 1000))]
    pub size: usize,
    /// What going right costs over a whole dive. Default: 0.01.
    pub cost: f64,
}

impl Default for DeepSea {
    fn default() -> Self {
        Self { size: 10, cost: 0.01 }
    }
}

impl DeepSea {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let n = self.size;
        check("size", "between 2 and 1,000", n as f64, 2.0..=1000.0)?;
        let cells = Labels::Range(1..(n * n) as u64 + 1);
        let mut rows = Rows::new(cells, Labels::names(["left", "right"]));
        for state in 0..n * n {
            let (row, column) = (state / n, state % n);
            let to = |column: usize| {
                Outcome::to((n - 1).min(row + 1) * n + column).terminated(row + 1 == n)
            };
            let reward = f64::from(state + 1 == n * n) - self.cost / n as f64;
            rows.push(state, 0, [to(column.saturating_sub(1))]);
            rows.push(state, 1, [to((n - 1).min(column + 1)).reward(reward)]);
        }
        let mut map = vec![".".repeat(n); n];
        map[0].replace_range(..1, "S");
        map[n - 1].replace_range(n - 1.., "T");
        let layout = Layout::new(&map.join("\n"), [Direction::DownLeft, Direction::DownRight])?;
        Ok(Model { layout: Some(layout), ..model(rows.build()?.with_start([(0, 1.0)])?, 1.0)? })
    }
}
