//! Mountain car, on its continuous state and on a grid.

use super::{check, check_size, model};
use crate::{Error, Model};
use rl_core::{
    Domain, Environment, Generator, Labels, Outcome, Pair, Rows, Space, Step, Variables,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const LEFT: f64 = -1.2;
const GOAL: f64 = 0.5;
const TOP_SPEED: f64 = 0.07;

/// A car too weak to climb a hill must first back up the opposite slope (Sutton and Barto, example
/// 10.1).
///
/// Its state is a position and a velocity, and its actions are `reverse`, `coast` and `forward`. It
/// starts at rest between −0.6 and −0.4, pays −1 a step, and ends at position 0.5. γ = 1.
///
/// The model is an approximation on a grid: a move that ends between grid points goes to the four
/// around it, with the weights of bilinear interpolation as probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MountainCar {
    /// The number of grid points along each variable, for plans and tabular learners. Learners with
    /// `features` drive the continuous car. Default: 101.
    #[schemars(range(min = 11, max = 3001))]
    pub points: usize,
}

impl Default for MountainCar {
    fn default() -> Self {
        Self { points: 101 }
    }
}

impl MountainCar {
    /// The ranges of the position and the velocity.
    pub const RANGES: [RangeInclusive<f64>; 2] = [LEFT..=GOAL, -TOP_SPEED..=TOP_SPEED];

    /// The state one step after an action from 0 to 2, and whether it has reached the goal.
    #[inline(always)]
    pub fn drive([position, velocity]: [f64; 2], action: usize) -> ([f64; 2], bool) {
        let push = 0.001 * (f64::from(action as u8) - 1.0) - 0.0025 * slope(position);
        let velocity = (velocity + push).clamp(-TOP_SPEED, TOP_SPEED);
        let position = position + velocity;
        if position <= LEFT {
            std::hint::cold_path();
            return ([LEFT, 0.0], false);
        }
        ([position, velocity], position >= GOAL)
    }

    /// The first state of an episode, for a number from 0 to 1.
    #[inline]
    pub fn start(fraction: f64) -> [f64; 2] {
        [-0.6 + 0.2 * fraction, 0.0]
    }

    /// The position and velocity of a state of the model.
    pub fn point(&self, state: usize) -> [f64; 2] {
        let steps = [state / self.points, state % self.points];
        std::array::from_fn(|axis| self.coordinate(axis, steps[axis]))
    }

    /// The four states of the model around a point, with their weights.
    pub fn corners(&self, point: [f64; 2]) -> [(usize, f64); 4] {
        let last = (self.points - 1) as f64;
        let [(row, down), (column, across)] = std::array::from_fn(|axis| {
            let (least, most) = Self::RANGES[axis].clone().into_inner();
            let place = ((point[axis] - least) / (most - least)).clamp(0.0, 1.0) * last;
            let below = place.floor().min(last - 1.0);
            (below as usize, place - below)
        });
        let first = row * self.points + column;
        [
            (first, (1.0 - down) * (1.0 - across)),
            (first + 1, (1.0 - down) * across),
            (first + self.points, down * (1.0 - across)),
            (first + self.points + 1, down * across),
        ]
    }

    /// The car itself, for learners with features.
    pub fn continuous() -> ContinuousCar {
        ContinuousCar(Space::uniform(1, 3).expect("one state with three actions is a valid space"))
    }

    /// Makes the model.
    pub fn build(&self) -> Result<Model, Error> {
        let n = self.points;
        check("points", "at least 11", n as f64, 11.0..)?;
        check_size("points", (n as f64).powi(2), 12.0 * (n as f64).powi(2))?;
        let domain = |axis| Domain::Numbers((0..n).map(|i| self.coordinate(axis, i)).collect());
        let states = Variables::product([("position", domain(0)), ("velocity", domain(1))])?;
        let actions = Labels::names(["reverse", "coast", "forward"]);
        let mut rows = Rows::new(Labels::Variables(states), actions);
        for (state, action) in (0..n * (n - 1)).flat_map(|state| (0..3).map(move |a| (state, a))) {
            let corners = self.corners(Self::drive(self.point(state), action).0);
            let row = corners.map(|(next, p)| Outcome::to(next).probability(p).reward(-1.0));
            rows.push(state, action, row);
        }
        let mut start = vec![0.0; n * n];
        for i in 0..10 * n {
            let corners = self.corners(Self::start((i as f64 + 0.5) / (10 * n) as f64));
            corners.into_iter().for_each(|(state, p)| start[state] += p);
        }
        let start = start.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0);
        model(rows.build()?.with_start(start)?, 1.0)
    }

    /// Grid point number `step` of an axis, rounded so that its name is short.
    fn coordinate(&self, axis: usize, step: usize) -> f64 {
        let (least, most) = Self::RANGES[axis].clone().into_inner();
        let exact = least + (most - least) * step as f64 / (self.points - 1) as f64;
        (exact * 1e9).round() / 1e9 + 0.0
    }
}

/// cos(3·position), to 14 decimals on the track. Unlike [`f64::cos`], it gives the same bits on every
/// platform, and needs no call.
#[inline(always)]
fn slope(position: f64) -> f64 {
    // cos 2x = 2 cos² x − 1.
    let x = 1.5 * position;
    let (square, fourth) = (x * x, (x * x) * (x * x));
    // The Taylor series of cos x for |x| ≤ 1.8, grouped so that its products overlap.
    let terms = |[a, b, c, d]: [f64; 4]| {
        (1.0 / a - 1.0 / b * square) + (1.0 / c - 1.0 / d * square) * fourth
    };
    let late = terms([20922789888e3, 6402373705728e3, 243290200817664e4, 1.1240007277776077e21]);
    let middle = terms([40320.0, 3628800.0, 479001600.0, 87178291200.0]) + late * (fourth * fourth);
    let half = terms([1.0, 2.0, 24.0, 720.0]) + middle * (fourth * fourth);
    2.0 * half * half - 1.0
}

/// The [`Environment`] of the [`MountainCar`], whose state is `[position, velocity]`.
#[derive(Clone, Debug)]
pub struct ContinuousCar(Space);

impl Environment<[f64; 2]> for ContinuousCar {
    #[inline]
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, rng: &mut Generator) -> [f64; 2] {
        MountainCar::start(rng.uniform())
    }

    #[inline(always)]
    fn step(&mut self, pair: Pair<[f64; 2]>, _: &mut Generator) -> Step<[f64; 2]> {
        let (next, terminated) = MountainCar::drive(pair.state, pair.index);
        Step { reward: -1.0, next, terminated }
    }

    #[inline]
    fn is_sound(&self) -> bool {
        true
    }

    fn reward_scale(&self) -> f64 {
        1.0
    }
}
