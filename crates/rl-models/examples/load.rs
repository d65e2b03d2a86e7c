//! Times the reading of a model file, or of a log if its name ends in `.log.csv`.
//!
//! `cargo run --release -p rl-models --example load -- model.csv`
#![expect(clippy::print_stdout, reason = "an example shows its results")]

use rl_models::{ReadOptions, Recording};
use std::time::Instant;

fn main() -> Result<(), String> {
    let path = std::env::args().nth(1).ok_or("usage: load FILE")?;
    let (options, start) = (ReadOptions::default(), Instant::now());
    let mdp = if path.ends_with(".log.csv") {
        Recording::read(&path, None, &options).map(|recording| recording.mdp)
    } else {
        rl_models::read(&path, &options).map(|model| model.mdp)
    };
    let transitions = mdp.map_err(|error| error.to_string())?.transitions();
    println!("{transitions} transitions in {:.3} s", start.elapsed().as_secs_f64());
    Ok(())
}
