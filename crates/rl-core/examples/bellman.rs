//! Builds a small model, iterates the Bellman operators on it, and follows the greedy policy.
#![allow(clippy::print_stdout)]

use rl_core::{Discount, Error, Generator, Mdp, Outcome, Policy, Simulator, Trajectory, bellman};

fn main() -> Result<(), Error> {
    let mut model = Mdp::builder();
    model.add("rested", "work", Outcome::to("tired").reward(4.0));
    model.add("rested", "rest", Outcome::to("rested").reward(1.0));
    model.add("tired", "work", Outcome::to("tired").probability(0.8).reward(2.0));
    model.add("tired", "work", Outcome::to("burnt out").probability(0.2).reward(-10.0));
    model.add("tired", "rest", Outcome::to("rested"));
    model.terminal("burnt out").start("rested", 1.0);
    let (mdp, gamma) = (model.build()?, Discount::new(0.9)?);

    // Each sweep shrinks the distance to the fixed point by a factor of γ.
    let uniform = Policy::uniform(mdp.space());
    let (mut random, mut best) = (vec![0.0; mdp.states()], vec![0.0; mdp.states()]);
    for _ in 0..200 {
        random = bellman::expectation(&mdp, &uniform, gamma, &random)?;
        best = bellman::optimality(&mdp, gamma, &best)?;
    }
    for (state, name) in mdp.state_labels().iter().enumerate() {
        println!("{name:10} at random {:7.3}, at best {:7.3}", random[state], best[state]);
    }

    let greedy = Policy::greedy(mdp.space(), &bellman::q_from_v(&mdp, gamma, &best)?)?;
    let path =
        Trajectory::sample(&mut Simulator::new(&mdp), &greedy, None, 100, &mut Generator::new(1))?;
    println!("100 greedy steps return {:.3}", path.discounted_return(gamma));
    Ok(())
}
