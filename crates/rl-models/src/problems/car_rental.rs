//! Jack's car rental.

use super::{check, check_size, model};
use crate::{Error, Layout, Model, limits};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Two sites rent out cars, and some can be moved between them overnight (Sutton and Barto,
/// example 4.2).
///
/// State `3|7` has 3 cars at the first site and 7 at the second. Action `2` moves two cars from
/// the first to the second, and `-2` moves two back; only cars that are there can be moved, and
/// cars beyond a site's capacity are lost. Then requests arrive, and then returns, both Poisson
/// with the whole tail kept. Each outcome pays the day's expected profit. The layout has a row
/// for each stock at the first site. γ = 0.9.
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

/// A day at one site, from a given number of cars in the morning.
struct Day {
    /// The expected number of rentals.
    rentals: f64,
    /// The chance of each number of cars in the evening.
    evening: Vec<f64>,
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
        let most = self.max_move.min(self.capacity);
        let states = (self.capacity as f64 + 1.0).powi(2);
        check_size("capacity", states, states * states * (2.0 * most as f64 + 1.0))?;

        let side = self.capacity + 1;
        let stocks = || (0..side).flat_map(|first| (0..side).map(move |second| (first, second)));
        let moves = -(most as isize)..=most as isize;
        let mut rows = Rows::new(
            Labels::names(stocks().map(|(first, second)| format!("{first}|{second}"))),
            Labels::names(moves.clone().map(|moved| moved.to_string())),
        );
        let days =
            [0, 1].map(|site| (0..side).map(|cars| self.day(site, cars)).collect::<Vec<_>>());
        for (state, (first, second)) in stocks().enumerate() {
            for (action, moved) in moves.clone().enumerate() {
                let morning =
                    first.checked_add_signed(-moved).zip(second.checked_add_signed(moved));
                let Some((first, second)) = morning else { continue };
                let (first, second) =
                    (&days[0][first.min(self.capacity)], &days[1][second.min(self.capacity)]);
                let profit = self.price * (first.rentals + second.rentals)
                    - self.move_cost * moved.abs() as f64;
                let chances =
                    first.evening.iter().flat_map(|p| second.evening.iter().map(move |q| p * q));
                let outcome = |(next, p)| Outcome::to(next).probability(p).reward(profit);
                rows.push(state, action, chances.enumerate().map(outcome));
            }
        }
        let layout = Layout::new(&(".".repeat(side) + "\n").repeat(side), [])?;
        model(Model { layout: Some(layout), ..rows.build()?.into() }, 0.9)
    }

    fn day(&self, site: usize, cars: usize) -> Day {
        let mut day = Day { rentals: 0.0, evening: vec![0.0; self.capacity + 1] };
        for (rented, p) in capped_poisson(self.requests[site], cars).enumerate() {
            day.rentals += p * rented as f64;
            let left = cars - rented;
            let returned = capped_poisson(self.returns[site], self.capacity - left);
            day.evening[left..].iter_mut().zip(returned).for_each(|(chance, q)| *chance += p * q);
        }
        day
    }
}

/// The distribution of min(X, `cap`) for a Poisson variable X.
fn capped_poisson(mean: f64, cap: usize) -> impl Iterator<Item = f64> {
    (0..=cap).scan(((-mean).exp(), 1.0_f64), move |(term, tail), count| {
        let p = if count == cap { tail.max(0.0) } else { *term };
        (*term, *tail) = (p * mean / (count + 1) as f64, *tail - p);
        Some(p)
    })
}
