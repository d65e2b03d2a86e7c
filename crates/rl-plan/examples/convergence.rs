//! Watches value iteration converge, and compares the change in a sweep with the proven error.
#![allow(clippy::print_stdout)]

use rl_core::{Discount, Mdp, Outcome};
use rl_plan::{Error, Event, Method, Planner};

fn main() -> Result<(), Error> {
    // A forest ages until it is cut or burns down.
    let mut forest = Mdp::builder();
    for (age, waiting, cutting) in [(0, 0.0, 0.0), (1, 0.0, 1.0), (2, 4.0, 2.0)] {
        forest.add(age, "wait", Outcome::to(2.min(age + 1)).probability(0.9).reward(waiting));
        forest.add(age, "wait", Outcome::to(0).probability(0.1).reward(waiting));
        forest.add(age, "cut", Outcome::to(0).reward(cutting));
    }
    let forest = forest.build()?;

    println!("sweep     v(0)    change     bound");
    let solution = Planner::new(&forest, Discount::new(0.96)?)
        .method(Method::ValueIteration)
        .observer(|event| {
            if let Event::Sweep { sweep, values, change, error_bound } = event
                && sweep.is_power_of_two()
            {
                println!("{sweep:5} {:8.4} {change:9.1e} {error_bound:9.1e}", values[0]);
            }
        })
        .optimize()?;
    println!("{} after {} sweeps: {:.4?}", solution.stop, solution.iterations, solution.values);
    Ok(())
}
