//! Builds the `[model]` of each config named on the command line, and prints its size.
#![allow(clippy::print_stdout)]

use rl_equations::{Equations, Options};
use std::time::Instant;

#[derive(serde::Deserialize)]
struct Config {
    model: Equations,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options { outcome_rewards_up_to: 0, ..Options::default() };
    for path in std::env::args().skip(1) {
        let Config { model } = toml::from_str(&std::fs::read_to_string(&path)?)?;
        let start = Instant::now();
        let mdp = model.build_with(&options).map_err(|error| error.to_string())?.mdp;
        let (states, pairs, rows) = (mdp.states(), mdp.pairs(), mdp.rows());
        let size = format!("{states} states, {pairs} pairs, {rows} rows");
        println!("{path}: {size}, {} transitions in {:.2?}", mdp.transitions(), start.elapsed());
    }
    Ok(())
}
