//! Converts a model file to the format that the second name's extension stands for.
//!
//! `cargo run -p rl-models --example convert -- model.csv model.npz`
#![expect(clippy::print_stdout, reason = "an example shows its results")]

use rl_models::{Format, ReadOptions};
use std::fs::File;
use std::path::PathBuf;

fn main() -> Result<(), String> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [from, to] = &paths[..] else { return Err("usage: convert IN OUT".into()) };
    let format = Format::of(to).ok_or("OUT must end in .csv, .tsv, .npz, .json or .toml")?;

    let model = rl_models::read(from, &ReadOptions::default()).map_err(|e| e.to_string())?;
    println!("{} states, {} transitions", model.mdp.states(), model.mdp.transitions());

    let out = File::create_new(to).map_err(|e| format!("{}: {e}", to.display()))?;
    for note in rl_models::write(&model, format, out).map_err(|e| e.to_string())? {
        println!("note: {note}");
    }
    Ok(())
}
