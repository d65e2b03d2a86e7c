//! The Python package beside QuantEcon, from the user's arrays to the answer.

use super::plan::ms;
use super::workloads::STANDARD;
use super::{Options, Result, header, summarise};
use rl_core::Discount;
use rl_models::{Format, Model};
use std::ffi::OsStr;
use std::fs::File;

/// The loops of small solves in `python_peers.py`, which finds QuantEcon's best method for each.
const LOOPS: [&str; 5] = ["nine-states", "growth", "hundred-states", "aiyagari", "aiyagari-dense"];

/// QuantEcon's best method for a standard model on which another peer is the fastest.
fn on_grid(name: &str) -> &'static str {
    match name {
        "grid-300" => "mpi-5",
        "eval-grid-300" => "pi",
        _ => "mpi-10",
    }
}

pub(super) fn against_quantecon(options: &Options) -> Result {
    let all: Vec<_> = STANDARD.iter().map(|workload| workload.name).chain(LOOPS).collect();
    let scratch = tempfile::tempdir()?;
    header("Model | States | `tabular_rl`, ms | QuantEcon's best | QuantEcon, ms | Ratio");
    let (mut of_models, mut of_loops) = (Vec::new(), Vec::new());
    for &name in options.select(&all, |name| name)? {
        let (times, ratios) = match STANDARD.iter().find(|workload| workload.name == name) {
            None => (options.peer("python_peers.py", &[name.as_ref()])?, &mut of_loops),
            Some(workload) => {
                let (path, gamma) =
                    (scratch.path().join("model.npz"), Discount::new(workload.gamma)?);
                let model = Model { gamma: Some(gamma), ..(workload.build)().into() };
                rl_models::write(&model, Format::SparseNpz, File::create(&path)?)?;
                let method = workload.peer.strip_prefix("quantecon:").unwrap_or(on_grid(name));
                let arguments = [path.as_os_str(), OsStr::new(method)];
                (options.peer("python_peers.py", &arguments)?, &mut of_models)
            }
        };
        let number = |key| times[key].as_f64().ok_or(format!("the script gave no {key}"));
        let (states, ours, theirs) = (number("states")?, number("ours")?, number("seconds")?);
        let (method, ratio) = (times["peer"].as_str().unwrap_or(""), theirs / ours);
        println!("| {name} | {states} | {} | {method} | {} | {ratio:.1}× |", ms(ours), ms(theirs));
        ratios.push(ratio);
    }
    summarise(&of_models);
    summarise(&of_loops);
    Ok(())
}
