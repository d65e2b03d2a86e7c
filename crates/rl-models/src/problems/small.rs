//! Problems with two states to decide in.

use super::{check, model};
use crate::{Error, Model, limits};
use rl_core::{Mdp, Outcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Many noisy, losing actions look like a winning one to a learner that takes a maximum (Sutton
/// and Barto, example 6.7).
///
/// In state `A`, `right` ends the episode and `left` leads to `B`, both for 0. In `B` the actions
/// `1`, `2`, … all end it with a Gaussian reward. γ = 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MaximizationBias {
    /// The number of actions in `B`. Default: 10.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub actions: usize,
    /// Their mean reward. Default: −0.1.
    pub reward: f64,
    /// Its standard deviation. Default: 1.
    #[schemars(range(min = 0))]
    pub noise: f64,
}

impl Default for MaximizationBias {
    fn default() -> Self {
        Self { actions: 10, reward: -0.1, noise: 1.0 }
    }
}

impl MaximizationBias {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check("actions", "between 1 and a million", self.actions as f64, 1.0..=1e6)?;
        let mut mdp = Mdp::builder();
        mdp.add("A", "left", Outcome::to("B")).add("A", "right", Outcome::to("end"));
        for action in 1..=self.actions {
            mdp.add("B", action, Outcome::to("end").reward(self.reward).noise(self.noise));
        }
        mdp.start("A", 1.0).terminal("end");
        model(mdp.build()?, 1.0)
    }
}

/// Puterman and Chan's running example: states `s1` and `s2`, each with actions `a` and `b`.
///
/// The task never ends. Taking `b` in both has the best average reward, 20/7. γ = 0.9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TwoState;

impl TwoState {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let mut mdp = Mdp::builder();
        let rows = [
            ("s1", "a", 3.0, 0.8),
            ("s1", "b", 5.0, 0.0),
            ("s2", "a", -5.0, 0.0),
            ("s2", "b", 2.0, 0.4),
        ];
        for (state, action, reward, to_first) in rows {
            for (next, p) in [("s1", to_first), ("s2", 1.0 - to_first)] {
                mdp.add(state, action, Outcome::to(next).probability(p).reward(reward));
            }
        }
        model(mdp.build()?, 0.9)
    }
}
