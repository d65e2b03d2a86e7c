//! Ordering stock against random demand.

use super::{build, check, check_probability, check_size, model};
use crate::{Error, Model, limits};
use rl_equations::{Equations, Options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A shop orders stock, which arrives at once, and then meets what it can of a random demand.
///
/// The state is the `stock`, 0 at the start, and the action is the size of the `order`. Unmet
/// demand is lost. The task never ends. γ = 0.9.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inventory {
    /// The most units in stock. Default: 3.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub capacity: usize,
    /// The chance of a demand of 0, 1, 2, … units. Default: 1/4, 1/2, 1/4.
    #[schemars(inner(range(min = 0, max = 1)))]
    pub demand: Vec<f64>,
    /// What placing an order costs. Default: 4.
    pub order_cost: f64,
    /// What each unit ordered costs. Default: 2.
    pub unit_cost: f64,
    /// What each unit in stock costs, counted after ordering. Default: 1.
    pub holding_cost: f64,
    /// What each unit sold pays. Default: 8.
    pub price: f64,
}

impl Default for Inventory {
    fn default() -> Self {
        Self {
            capacity: 3,
            demand: vec![0.25, 0.5, 0.25],
            order_cost: 4.0,
            unit_cost: 2.0,
            holding_cost: 1.0,
            price: 8.0,
        }
    }
}

impl Inventory {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check("capacity", "at least 1", self.capacity as f64, 1.0..)?;
        self.demand.iter().try_for_each(|&p| check_probability("demand", p))?;
        let total = self.demand.iter().fold(0.0, |sum, p| sum + p);
        check("demand", "chances that sum to 1", total, 1.0 - 1e-5..=1.0 + 1e-5)?;
        let states = self.capacity as f64 + 1.0;
        check_size("capacity", states, states * states / 2.0)?;

        let equations = Equations::default()
            .parameter("capacity", self.capacity as f64)
            .parameter("chances", self.demand.clone())
            .parameter("costs", [self.order_cost, self.unit_cost, self.holding_cost])
            .parameter("price", self.price)
            .state("stock", "0..capacity")
            .action("order", "0..capacity - stock")
            .random("demand", "categorical(chances)")
            .define(
                "cost",
                "costs[0] * (order > 0) + costs[1] * order + costs[2] * (stock + order)",
            )
            .next("stock", "max(stock + order - demand, 0)")
            .reward("price * min(stock + order, demand) - cost");
        model(build(&equations, &Options::default())?.with_start([(0, 1.0)])?, 0.9)
    }
}
