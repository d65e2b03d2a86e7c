//! Control problems on a plane, cut into a grid. A move is shared among the four nearest points.

use super::families::{Weights, tabulate};
use rl_core::Mdp;
use std::f64::consts::{PI, TAU};

/// Adds the points around a place, given as a share of the way along each axis.
fn interpolate(side: usize, place: [f64; 2], row: &mut Weights) {
    let [xs, ys] = place.map(|share| {
        let at = share * (side - 1) as f64;
        let below = (at as usize).min(side - 2);
        [(below, (below + 1) as f64 - at), (below + 1, at - below as f64)]
    });
    let corners = xs.into_iter().flat_map(|(x, p)| ys.map(|(y, q)| (x * side + y, p * q)));
    row.extend(corners.filter(|&(_, weight)| weight > 0.0));
}

/// A state's share of the way along each axis.
fn place(side: usize, state: usize) -> [f64; 2] {
    [state / side, state % side].map(|i| i as f64 / (side - 1) as f64)
}

/// A weak car must swing back and forth to climb out of a valley, at a cost of 1 a step.
pub(super) fn mountain_car(side: usize) -> Mdp {
    tabulate(side * side, 3, |state, action, row| {
        let [x, y] = place(side, state);
        let (position, speed) = (1.8 * x - 1.2, 0.14 * y - 0.07);
        if position >= 0.5 {
            row.push((state, 1.0));
            return 0.0;
        }
        let push = 0.001 * (action as f64 - 1.0) - 0.0025 * (3.0 * position).cos();
        let speed = (speed + push).clamp(-0.07, 0.07);
        let x = (x + speed / 1.8).max(0.0);
        interpolate(side, [x, if x == 0.0 { 0.5 } else { speed / 0.14 + 0.5 }], row);
        -1.0
    })
}

/// A pendulum is to be swung up and held there with one of seven weak torques. It never ends.
pub(super) fn pendulum(side: usize) -> Mdp {
    tabulate(side * side, 7, |state, action, row| {
        let [x, y] = place(side, state);
        let (angle, speed, torque) = (TAU * x - PI, 16.0 * y - 8.0, (action as f64 - 3.0) / 1.5);
        let next = (speed + 0.75 * angle.sin() + 0.15 * torque).clamp(-8.0, 8.0);
        interpolate(side, [(x + 0.05 * next / TAU).rem_euclid(1.0), next / 16.0 + 0.5], row);
        -(angle * angle + 0.1 * speed * speed + 0.001 * torque * torque)
    })
}
