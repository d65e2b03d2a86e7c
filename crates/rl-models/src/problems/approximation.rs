//! Finite problems that show what function approximation can and cannot do.

use super::{check, check_size, model};
use crate::{Error, Model, limits};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A walk that jumps to one of its nearest states, all equally likely (Sutton and Barto, example
/// 9.1).
///
/// It starts in the middle of the states 1 to n. A jump past the left end pays −1 and leads to the
/// terminal state 0; one past the right end pays 1 and leads to n + 1. The one action is `step`.
/// γ = 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ThousandWalk {
    /// The number of non-terminal states. Default: 1,000.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub states: usize,
    /// The longest jump to either side. Default: 100.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub jump: usize,
}

impl Default for ThousandWalk {
    fn default() -> Self {
        Self { states: 1000, jump: 100 }
    }
}

impl ThousandWalk {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let Self { states: n, jump } = *self;
        check("states", "at least 1", n as f64, 1.0..)?;
        check("jump", "at least 1", jump as f64, 1.0..)?;
        check_size("states", n as f64, n as f64 * (2.0 * jump as f64).min(n as f64 + 1.0))?;
        let mut rows = Rows::new(Labels::indices(n + 2), Labels::names(["step"]));
        for state in 1..=n {
            let to = |next, jumps: usize| {
                Outcome::to(next).probability(0.5 * jumps as f64 / jump as f64)
            };
            let (left, right) = (jump.min(state - 1), jump.min(n - state));
            let inside = (state - left..=state + right).filter(|&next| next != state);
            let exits = [to(0, jump - left).reward(-1.0), to(n + 1, jump - right).reward(1.0)];
            rows.push(state, 0, inside.map(|next| to(next, 1)).chain(exits));
        }
        model(rows.build()?.with_start([(n.div_ceil(2), 1.0)])?, 1.0)
    }
}

/// Baird's counterexample, on which off-policy TD with linear features diverges (Sutton and Barto,
/// §11.2).
///
/// In each of the states 1 to 7, `dashed` leads to one of 1 to 6 at random and `solid` leads to 7.
/// Nothing pays anything, so every value is 0. The start is uniform, and γ = 0.99.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baird;

impl Baird {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let mut rows = Rows::new(Labels::Range(1..8), Labels::names(["dashed", "solid"]));
        for state in 0..7 {
            rows.push(state, 0, (0..6).map(|next| Outcome::to(next).probability(1.0 / 6.0)));
            rows.push(state, 1, [Outcome::to(6)]);
        }
        model(rows.build()?.with_start((0..7).map(|state| (state, 1.0)))?, 0.99)
    }
}

/// Boyan's chain, the first test of least-squares TD (Boyan, 1999).
///
/// The walk starts in the last state and drops by one or two, paying −3. From state 1 it pays −2
/// and ends in 0. The one action is `step`. γ = 1, so state s is worth −2s.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Boyan {
    /// The number of non-terminal states. Default: 12.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub states: usize,
}

impl Default for Boyan {
    fn default() -> Self {
        Self { states: 12 }
    }
}

impl Boyan {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let n = self.states;
        check("states", "at least 1", n as f64, 1.0..)?;
        check_size("states", n as f64, 2.0 * n as f64)?;
        let mut rows = Rows::new(Labels::indices(n + 1), Labels::names(["step"]));
        rows.push(1, 0, [Outcome::to(0).reward(-2.0)]);
        for state in 2..=n {
            let fall = |by| Outcome::to(state - by).probability(0.5).reward(-3.0);
            rows.push(state, 0, [fall(1), fall(2)]);
        }
        model(rows.build()?.with_start([(n, 1.0)])?, 1.0)
    }
}

/// A corridor whose second cell swaps `left` and `right` (Sutton and Barto, example 13.1).
///
/// The walk starts in cell 0, where `left` stays put, and ends in cell 3. Every step pays −1, and
/// γ = 1. A policy that cannot tell the cells apart does best to go right with chance 2 − √2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShortCorridor;

impl ShortCorridor {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let mut rows = Rows::new(Labels::indices(4), Labels::names(["left", "right"]));
        for (cell, moves) in [[0, 1], [2, 0], [1, 3]].into_iter().enumerate() {
            for (action, next) in moves.into_iter().enumerate() {
                rows.push(cell, action, [Outcome::to(next).reward(-1.0)]);
            }
        }
        model(rows.build()?.with_start([(0, 1.0)])?, 1.0)
    }
}
