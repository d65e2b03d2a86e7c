//! Builds a slippery grid from a map, and draws its best policy.
#![expect(clippy::print_stdout, reason = "an example shows its results")]

use rl_core::{Discount, Policy, Probability, bellman};
use rl_models::{Cell, Grid};

const MAP: &str = "
    ...G
    .#.X
    S...
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let exit = |reward| Cell { terminal: true, reward: Some(reward), ..Cell::default() };
    let grid = Grid { step_reward: -0.04, slip: Probability::new(0.2)?, ..Grid::new(MAP) };
    let model = grid.cell("G", exit(1.0)).cell("X", exit(-1.0)).build()?;
    let (mdp, layout) = (&model.mdp, model.layout.as_ref().ok_or("a grid has a layout")?);

    // The crate `rl-plan` does this faster, and proves a bound on the error.
    let (gamma, mut v) = (Discount::new(0.99)?, vec![0.0; mdp.states()]);
    for _ in 0..1000 {
        v = bellman::optimality(mdp, gamma, &v)?;
    }
    let policy = Policy::greedy(mdp.space(), &bellman::q_from_v(mdp, gamma, &v)?)?;

    for row in 0..layout.rows() {
        for column in 0..layout.columns() {
            match layout.state(row, column).and_then(|state| policy.action(state)) {
                Some(action) => print!("{} ", layout.directions()[action].arrow()),
                None => print!("{} ", layout.symbol(row, column)),
            }
        }
        println!();
    }
    Ok(())
}
