//! Semi-gradient SARSA on a continuous state, with an environment and features of your own.

#![allow(clippy::print_stdout)]

use rl_core::{Discount, Features, Pair, Space, Step};
use rl_learn::{
    Budget, Control, Environment, Error, Experiment, Generator, LinearQ, Metric, Sarsa,
};

/// The angle of a pole from the upright, and its rate of change.
type State = [f64; 2];

/// A pole that is pushed left or right, and costs 1 when it falls.
#[derive(Clone)]
struct Pole(Space);

impl Environment<State> for Pole {
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, rng: &mut Generator) -> State {
        [0.1 * rng.normal(), 0.0]
    }

    fn step(&mut self, pair: Pair<State>, rng: &mut Generator) -> Step<State> {
        let ([angle, rate], push) = (pair.state, [-5.0, 5.0][pair.action]);
        let rate = rate + 0.05 * (9.8 * angle.sin() + push + rng.normal());
        let angle = angle + 0.05 * rate;
        let terminated = angle.abs() > 0.6;
        Step { reward: -f64::from(terminated), next: [angle, rate], terminated }
    }
}

/// Radial basis functions: a Gaussian bump on each point of a 3 × 3 grid.
#[derive(Clone)]
struct Bumps;

impl Features<State> for Bumps {
    fn count(&self) -> usize {
        9
    }

    fn for_each(&self, [angle, rate]: State, mut visit: impl FnMut(usize, f64)) {
        for i in 0..9 {
            let (row, column) = ((i / 3) as f64 - 1.0, (i % 3) as f64 - 1.0);
            visit(i, f64::exp(-(angle / 0.4 - row).powi(2) - (rate / 1.5 - column).powi(2)));
        }
    }
}

fn main() -> Result<(), Error> {
    // A continuous problem has a space of one state, which lists the actions.
    let space = Space::uniform(1, 2)?;
    let settings = Control::new(Discount::new(0.95)?, 0.1).epsilon(0.05);
    let values = LinearQ::new(&space, Bumps, &settings.initial, settings.alpha)?;
    let agent = settings.learner(&space, Sarsa::with_discount(settings.gamma))?.with_values(values);

    let mut experiment = Experiment::new(20, Budget::Episodes(100)).metric(Metric::Length);
    experiment.max_episode_steps = Some(500);
    let lengths = &experiment.run(&agent, &Pole(space))?.curves[0];
    let (first, late) = (lengths.points[0].mean, lengths.window.mean);
    println!(
        "The pole stays up for {first:.0} steps at first, and for {late:.0} of 500 in the end."
    );
    Ok(())
}
