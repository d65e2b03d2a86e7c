//! The taxi of Dietterich, as Gymnasium has it.

use super::model;
use crate::{Error, Model};
use rl_core::{Labels, Outcome, Rows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SIDE: usize = 5;
/// Red, green, yellow and blue, as (row, column).
const DEPOTS: [(usize, usize); 4] = [(0, 0), (0, 4), (4, 0), (4, 3)];
/// The cells with a wall on their right.
const WALLS: [(usize, usize); 6] = [(0, 1), (1, 1), (3, 0), (4, 0), (3, 2), (4, 2)];
/// The passenger's place when it is no depot.
const ABOARD: usize = DEPOTS.len();
const STATES: usize = SIDE * SIDE * (ABOARD + 1) * DEPOTS.len();

/// A taxi on a 5×5 grid fetches a passenger from one of four depots and delivers them to another.
///
/// A step pays −1, the delivery +20, and a pick-up or drop-off in the wrong place −10. The numbers
/// are Gymnasium's: the state is ((row · 5 + column) · 5 + passenger) · 4 + destination, with
/// passenger 4 aboard, and actions 0 to 5 are down, up, right, left, pick up and drop off. γ = 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Taxi;

#[derive(Clone, Copy)]
struct State {
    taxi: (usize, usize),
    passenger: usize,
    destination: usize,
}

impl State {
    fn at(index: usize) -> Self {
        let cell = index / 20;
        Self { taxi: (cell / SIDE, cell % SIDE), passenger: index / 4 % 5, destination: index % 4 }
    }

    fn index(self) -> usize {
        ((self.taxi.0 * SIDE + self.taxi.1) * 5 + self.passenger) * 4 + self.destination
    }

    fn after(self, action: usize) -> Outcome {
        let (row, column) = self.taxi;
        let drive = |taxi| Outcome::to(Self { taxi, ..self }.index()).reward(-1.0);
        let seat = |passenger| Outcome::to(Self { passenger, ..self }.index()).reward(-1.0);
        let depot = DEPOTS.iter().position(|&depot| depot == self.taxi);
        match (action, depot) {
            (0, _) if row + 1 < SIDE => drive((row + 1, column)),
            (1, _) if row > 0 => drive((row - 1, column)),
            (2, _) if column + 1 < SIDE && !WALLS.contains(&self.taxi) => drive((row, column + 1)),
            (3, _) if column > 0 && !WALLS.contains(&(row, column - 1)) => drive((row, column - 1)),
            (0..=3, _) => drive(self.taxi),
            (4, Some(depot)) if self.passenger == depot => seat(ABOARD),
            (5, Some(depot)) if self.passenger == ABOARD && depot == self.destination => {
                seat(depot).reward(20.0).terminated(true)
            }
            (5, Some(depot)) if self.passenger == ABOARD => seat(depot),
            _ => drive(self.taxi).reward(-10.0),
        }
    }
}

impl Taxi {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let mut rows = Rows::new(Labels::indices(STATES), Labels::indices(6));
        for state in 0..STATES {
            for action in 0..6 {
                rows.push(state, action, [State::at(state).after(action)]);
            }
        }
        let waiting = |state: &State| ![ABOARD, state.destination].contains(&state.passenger);
        let starts = (0..STATES).map(State::at).filter(waiting).map(|state| (state.index(), 1.0));
        model(rows.build()?.with_start(starts)?, 1.0)
    }
}
