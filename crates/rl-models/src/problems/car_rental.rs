//! Jack's car rental.

use super::{build, check, check_size, model};
use crate::{Error, Layout, Model, limits};
use rl_equations::{Equations, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Two sites rent out cars, and some can be moved between them overnight (Sutton and Barto,
/// example 4.2).
///
/// State `3|7` has 3 cars at the first site and 7 at the second. Action `2` moves two cars from
/// the first to the second, and `-2` moves two back; only cars that are there can be moved, and
/// cars beyond a site's capacity are lost. Then requests arrive, and then returns, both Poisson
/// with the whole tail kept. Each outcome pays the day's expected profit. The layout has a row
/// for each stock at the first site. The variables are `first`, `second` and `moved`. γ = 0.9.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CarRental {
    /// The most cars that a site holds. Default: 20.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub capacity: usize,
    /// The most cars moved in a night. Default: 5.
    #[schemars(range(min = 0, max = limits::STATES))]
    pub max_move: usize,
    /// What moving a car costs. Default: 2.
    pub move_cost: f64,
    /// What renting out a car pays. Default: 10.
    pub price: f64,
    /// The mean number of requests a day at each site. Default: 3 and 4.
    #[schemars(inner(range(min = 0)))]
    pub requests: [f64; 2],
    /// The mean number of returns a day at each site. Default: 3 and 2.
    #[schemars(inner(range(min = 0)))]
    pub returns: [f64; 2],
}

impl Default for CarRental {
    fn default() -> Self {
        let (requests, returns) = ([3.0, 4.0], [3.0, 2.0]);
        Self { capacity: 20, max_move: 5, move_cost: 2.0, price: 10.0, requests, returns }
    }
}

impl CarRental {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check("capacity", "at least 1", self.capacity as f64, 1.0..)?;
        for (name, means) in [("requests", self.requests), ("returns", self.returns)] {
            means
                .iter()
                .try_for_each(|&mean| check(name, "between 0 and 500", mean, 0.0..=500.0))?;
        }
        let states = (self.capacity as f64 + 1.0).powi(2);
        check_size("capacity", states, states * states)?;

        let mut equations = Equations::default()
            .parameter("capacity", self.capacity as f64)
            .parameter("most", self.max_move as f64)
            .parameter("price", self.price)
            .parameter("move_cost", self.move_cost)
            .action("moved", "-min(second, most)..min(first, most)")
            .reward("price * (rented0 + rented1) - move_cost * abs(moved)");
        for (i, (cars, sign)) in [("first", '-'), ("second", '+')].into_iter().enumerate() {
            equations = equations
                .state(cars, "0..capacity")
                .random(&format!("requests{i}"), format!("poisson({:e})", self.requests[i]))
                .random(&format!("returns{i}"), format!("poisson({:e})", self.returns[i]))
                .define(&format!("morning{i}"), format!("min({cars} {sign} moved, capacity)"))
                .define(&format!("rented{i}"), format!("min(morning{i}, requests{i})"))
                .next(cars, format!("min(morning{i} - rented{i} + returns{i}, capacity)"));
        }
        let mdp = build(&equations, &Options { outcome_rewards_up_to: 0, ..Options::default() })?;
        let side = self.capacity + 1;
        let layout = Layout::new(&(".".repeat(side) + "\n").repeat(side), [])?;
        model(Model { layout: Some(layout), ..mdp.into() }, 0.9)
    }
}
