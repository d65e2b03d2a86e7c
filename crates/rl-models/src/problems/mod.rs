//! Well-known problems, each a struct of parameters whose `Default` is the textbook's.
//!
//! ```
//! use rl_models::problems::Gambler;
//!
//! let model = Gambler { heads: 0.25, ..Gambler::default() }.build()?;
//! assert_eq!(model.mdp.states(), 101);
//! # Ok::<(), rl_models::Error>(())
//! ```

mod approximation;
mod blackjack;
mod car_rental;
mod chains;
mod exploration;
mod garnet;
mod grids;
mod gymnasium;
mod inventory;
mod mazes;
mod mountain_car;
mod queue;
mod racetrack;
mod small;
mod taxi;
#[cfg(test)]
mod tests;

pub use approximation::{Baird, Boyan, ShortCorridor, ThousandWalk};
pub use blackjack::Blackjack;
pub use car_rental::CarRental;
pub use chains::{Forest, Gambler, RandomWalk};
pub use exploration::{DeepSea, RiverSwim};
pub use garnet::Garnet;
pub use grids::{FourByThree, Gridworld, SmallGridworld, WindyGrid, ZhaoGrid};
pub use gymnasium::{CliffWalking, FrozenLake};
pub use inventory::Inventory;
pub use mazes::{BlockingMaze, DynaMaze, ShortcutMaze};
pub use mountain_car::{ContinuousCar, MountainCar};
pub use queue::AccessControl;
pub use racetrack::Racetrack;
pub use small::{MaximizationBias, TwoState};
pub use taxi::Taxi;

use crate::{Cell, Error, Grid, Model, limits};
use rl_core::{Discount, Mdp, Outcome, Rows};
use rl_equations::{Equations, Options};
use std::ops::RangeBounds;

/// Gives a problem its default discount.
fn model(problem: impl Into<Model>, gamma: f64) -> Result<Model, Error> {
    Ok(Model { gamma: Some(Discount::new(gamma)?), ..problem.into() })
}

/// The model of a problem that is written as equations.
fn build(equations: &Equations, options: &Options) -> Result<Mdp, Error> {
    match equations.build_with(options) {
        Ok(built) => Ok(built.mdp),
        Err(rl_equations::Error::Model(error)) => Err(error.into()),
        Err(error) => Err(rl_core::Error::Invalid(error.to_string()).into()),
    }
}

/// Checks that a parameter lies in `range`, which `allowed` puts in words.
fn check(key: &str, allowed: &str, value: f64, range: impl RangeBounds<f64>) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::parameter(key, format!("must be {allowed}, not {value}")))
}

fn check_probability(key: &str, value: f64) -> Result<(), Error> {
    check(key, "between 0 and 1", value, 0.0..=1.0)
}

/// Refuses a problem that `key` makes too large. The counts are floats so as not to overflow.
fn check_size(key: &str, states: f64, transitions: f64) -> Result<(), Error> {
    limits::check("states", states as usize, limits::STATES)
        .and(limits::check("transitions", transitions as usize, limits::TRANSITIONS))
        .map_err(|fault| Error::parameter(key, fault))
}

/// A cell that ends the episode and pays `reward` for entering, or else the step reward.
fn terminal(reward: Option<f64>) -> Cell {
    Cell { terminal: true, reward, ..Cell::default() }
}

/// The same grid with the outcomes `row(grid, state, action)`; `None` leaves the action out.
fn rewrite(
    grid: Model,
    row: impl Fn(&Mdp, usize, usize) -> Option<Vec<Outcome>>,
) -> Result<Model, Error> {
    let old = &grid.mdp;
    let mut rows = Rows::new(old.state_labels().clone(), old.action_labels().clone());
    for state in 0..old.states() {
        for action in 0..old.space().actions() {
            row(old, state, action).into_iter().for_each(|row| rows.push(state, action, row));
        }
    }
    Ok(Model { mdp: rows.build()?.with_start(old.start_or_uniform())?, ..grid })
}

/// Checks that a user's map has only the given `symbols`, and gives those it has their meaning.
fn with_legend<const N: usize>(
    grid: Grid,
    symbols: &str,
    cells: [(&str, Cell); N],
) -> Result<Grid, Error> {
    check_symbols(&grid.map, symbols)?;
    let drawn = cells.into_iter().filter(|(symbol, _)| grid.map.contains(symbol));
    Ok(Grid { cells: drawn.map(|(symbol, cell)| (symbol.into(), cell)).collect(), ..grid })
}

fn check_symbols(map: &str, symbols: &str) -> Result<(), Error> {
    let Some(odd) = map.chars().find(|&c| !c.is_whitespace() && !symbols.contains(c)) else {
        return Ok(());
    };
    let fault = format!("`{odd}` has no meaning here: use only the characters of `{symbols}`");
    Err(Error::parameter("map", fault))
}
