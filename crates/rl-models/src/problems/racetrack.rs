//! A car that must take a bend without leaving the track.

use super::{check, check_probability, check_size, check_symbols, model};
use crate::{Error, Layout, Model};
use rl_core::{Domain, Labels, Outcome, Rows, Variable, Variables};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const TRACK: [&str; 10] = [
    "###........F",
    "##.........F",
    "#..........F",
    "#.....######",
    ".....#######",
    ".....#######",
    ".....#######",
    "#....#######",
    "#....#######",
    "#SSSS#######",
];

/// A race around a right turn (after Sutton and Barto, exercise 5.12 and example 8.6).
///
/// A state is a `row` and a `column`, from 0 at the bottom left, and the speeds `up` and `right`. Only
/// those that can be reached are in the model.
///
/// The car starts at rest on any `S`. An action adds −1, 0 or 1 to each speed, which
/// stays between 0 and the top speed. The car then moves cell by cell, first up and then right.
/// Touching `F` ends the episode. Touching `#`, or leaving the map, puts the car back at the start.
/// Every step pays −1. γ = 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Racetrack {
    /// The track, one line for each row: `.` is road, `#` is not, `S` a start and `F` the finish. By
    /// default a bend of 10 rows and 12 columns.
    pub map: Option<String>,
    /// The largest speed in each direction. Default: 4.
    #[schemars(range(min = 1, max = 100))]
    pub top_speed: usize,
    /// The chance that an action leaves the speeds as they are. Default: 0.1.
    #[schemars(range(min = 0, max = 1))]
    pub slip: f64,
}

impl Default for Racetrack {
    fn default() -> Self {
        Self { map: None, top_speed: 4, slip: 0.1 }
    }
}

/// A row from the top, a column, and the speeds up and right.
type Car = [usize; 4];

enum Move {
    To(Car),
    Crash,
    Finish,
}

impl Racetrack {
    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        check("top_speed", "between 1 and 100", self.top_speed as f64, 1.0..=100.0)?;
        check_probability("slip", self.slip)?;
        let map = self.map.clone().unwrap_or_else(|| TRACK.join("\n"));
        check_symbols(&map, ".#SF")?;
        let track = Layout::new(&map, Vec::new())?;
        let cells = (0..track.rows()).flat_map(|row| (0..track.columns()).map(move |at| (row, at)));
        let starts = cells.filter(|&(row, column)| track.symbol(row, column) == "S");
        let starts: Vec<Car> = starts.map(|(row, column)| [row, column, 0, 0]).collect();
        let cars = self.reachable(&track, &starts)?;
        let state = |car: &Car| cars.partition_point(|other| other < car);

        let variable = |(axis, name): (usize, &str)| {
            let code = |car: &Car| if axis == 0 { track.rows() - 1 - car[0] } else { car[axis] };
            let codes: Vec<_> = cars.iter().map(|car| code(car) as u32).collect();
            let domain = Domain::integers(0..=codes.iter().max().map_or(0, |&most| most.into()));
            Variable { name: name.into(), domain, codes }
        };
        let states = ["row", "column", "up", "right"].into_iter().enumerate().map(variable);
        let actions = ["add up", "add right"].map(|name| (name, Domain::integers(-1..=1)));
        let (states, actions) = (Variables::new(states.collect())?, Variables::product(actions)?);
        let mut rows = Rows::new(Labels::Variables(states), Labels::Variables(actions));
        let mut row = Vec::new();
        for (here, &car) in cars.iter().enumerate() {
            for action in 0..9 {
                for (taken, p) in [(action, 1.0 - self.slip), (4, self.slip)] {
                    let to = |next, p| Outcome::to(next).probability(p).reward(-1.0);
                    let restart = |start| to(state(start), p / starts.len() as f64);
                    match self.drive(&track, car, taken) {
                        Move::To(next) => row.push(to(state(&next), p)),
                        Move::Crash => row.extend(starts.iter().map(restart)),
                        Move::Finish => row.push(to(here, p).terminated(true)),
                    }
                }
                row.sort_by_key(|outcome| (outcome.next, outcome.terminated));
                row.dedup_by(|later, first| {
                    let same = (later.next, later.terminated) == (first.next, first.terminated);
                    first.probability += if same { later.probability } else { 0.0 };
                    same
                });
                rows.push(here, action, row.drain(..));
            }
        }
        model(rows.build()?.with_start(starts.iter().map(|car| (state(car), 1.0)))?, 1.0)
    }

    /// The states that the starts lead to, in order.
    fn reachable(&self, track: &Layout, starts: &[Car]) -> Result<Vec<Car>, Error> {
        let (mut seen, mut open) = (BTreeSet::from_iter(starts.to_vec()), starts.to_vec());
        let (mut finishes, mut transitions) = (false, 0);
        while let Some(car) = open.pop() {
            for action in 0..9 {
                match self.drive(track, car, action) {
                    Move::To(next) => open.extend(seen.insert(next).then_some(next)),
                    Move::Crash => transitions += starts.len(),
                    Move::Finish => finishes = true,
                }
            }
            transitions += 18;
            check_size("map", seen.len() as f64, transitions as f64)?;
        }
        if !finishes {
            let fault = "no `F` can be reached from an `S` by driving up and right";
            return Err(Error::parameter("map", fault));
        }
        Ok(seen.into_iter().collect())
    }

    /// Action 3i + j adds i − 1 to the speed up, and j − 1 to the speed right.
    fn drive(&self, track: &Layout, [row, column, up, right]: Car, action: usize) -> Move {
        let speed = |old: usize, push: usize| (old + push).saturating_sub(1).min(self.top_speed);
        let (up, right) = (speed(up, action / 3), speed(right, action % 3));
        for moved in 1..=up + right {
            let (climbed, across) = (moved.min(up), column + moved.saturating_sub(up));
            let inside = row.checked_sub(climbed).filter(|_| across < track.columns());
            match inside.map_or("#", |row| track.symbol(row, across)) {
                "#" => return Move::Crash,
                "F" => return Move::Finish,
                _ => {}
            }
        }
        Move::To([row - up, column + right, up, right])
    }
}
