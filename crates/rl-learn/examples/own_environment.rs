//! Learns in a simulator of your own: a stall that restocks each morning and sells all day.

#![allow(clippy::print_stdout)]

use rl_core::{Discount, Pair, Space, Step};
use rl_learn::{Budget, Control, Environment, Error, Experiment, Generator, Metric, QLearning};

const SHELF: usize = 5;

/// The state is the stock in the morning, and the action is the number of items ordered.
#[derive(Clone)]
struct Stall {
    space: Space,
}

impl Environment for Stall {
    fn space(&self) -> &Space {
        &self.space
    }

    fn reset(&mut self, _: &mut Generator) -> usize {
        0
    }

    fn step(
        &mut self,
        Pair { state: stock, action: order, .. }: Pair,
        rng: &mut Generator,
    ) -> Step {
        let sold = rng.below(4).min(stock + order);
        let next = stock + order - sold;
        let delivery = if order > 0 { 3.0 } else { 0.0 };
        let reward = 5.0 * sold as f64 - 2.0 * order as f64 - delivery - 0.25 * next as f64;
        Step { reward, next, terminated: false }
    }

    fn episodic(&self) -> bool {
        false
    }
}

fn main() -> Result<(), Error> {
    // Each state offers only the orders that fit on the shelf.
    let space = Space::from_sets((0..=SHELF).map(|stock| 0..=SHELF - stock))?;
    let agent = QLearning::new(&space, &Control::new(Discount::new(0.9)?, 0.01))?;
    let experiment = Experiment::new(20, Budget::Steps(200_000)).metric(Metric::Reward);
    let results = experiment.run(&agent, &Stall { space: space.clone() })?;

    let profit = results.curves[0].window;
    println!("daily profit at the end, still exploring: {:.3} ± {:.3}", profit.mean, profit.se);
    if let Some(policy) = results.first_table.greedy(&space) {
        for (pair, _) in (0..=SHELF).flat_map(|stock| policy.choices(stock)) {
            println!("with {} in stock, the first run orders {}", pair.state, pair.action);
        }
    }
    Ok(())
}
