//! `cargo xtask bench`: times the workloads of `docs/performance.md` and prints its tables.

#![allow(clippy::print_stdout)]

mod equations;
mod explore;
mod families;
mod learn;
mod linear;
mod physics;
mod plan;
mod python;
mod qvbs;
mod workloads;

use clap::{Args, ValueEnum};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What to time, and beside what.
#[derive(Args)]
pub(crate) struct Options {
    /// The table to make [default: the main ones].
    table: Option<Table>,
    /// The workloads to time [default: all].
    names: Vec<String>,
    /// Time the fastest known peer beside each workload.
    #[arg(long)]
    peers: bool,
    /// A Python that has the packages of xtask/peers/requirements.txt.
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// Keep the planning models in this folder, as NAME.npz.
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// The default planner on the standard models.
    Plan,
    /// The default planner on models of other shapes.
    Varied,
    /// The Quantitative Verification Benchmark Set beside Storm. The first name is the folder of
    /// its model files.
    Qvbs,
    /// Total and average reward beside a discount, on lakes, grids and queues.
    Undiscounted,
    /// The default planner beside the named methods.
    Methods,
    /// Direct against iterative evaluation as the states grow in number.
    Crossover,
    /// A library call on nine states, and a grid of ten million.
    Extremes,
    /// The Python package beside QuantEcon. That Python must also have the package.
    Python,
    /// Building and solving models of equations.
    Equations,
    /// The learners on the standard workloads.
    Learn,
    /// The other learning methods, each on one workload.
    OtherMethods,
    /// Every kind of learner, on problems of many shapes.
    Learners,
    /// The methods that explore, RTDP, and off-policy returns.
    Explore,
    /// Learners with features, and policy gradients.
    Linear,
}

pub(crate) fn run(options: &Options) -> Result {
    let main = [Table::Plan, Table::Varied, Table::Learn];
    for table in options.table.as_ref().map_or(&main[..], std::slice::from_ref) {
        match table {
            Table::Plan => plan::against_peers(workloads::STANDARD, options)?,
            Table::Varied => plan::against_peers(workloads::VARIED, options)?,
            Table::Qvbs => qvbs::against_storm(options)?,
            Table::Undiscounted => plan::undiscounted()?,
            Table::Methods => plan::against_methods(options)?,
            Table::Crossover => plan::crossover(),
            Table::Extremes => plan::extremes()?,
            Table::Python => python::against_quantecon(options)?,
            Table::Equations => equations::run(options)?,
            Table::Learn => {
                learn::against_peers(&learn::STANDARD, &["numba", "numba-tuned"], options)?
            }
            Table::OtherMethods => learn::against_peers(&learn::OTHER, &["numba"], options)?,
            Table::Learners => learn::width(options)?,
            Table::Explore => explore::against_peers(options)?,
            Table::Linear => linear::against_peers(options)?,
        }
        println!();
    }
    Ok(())
}

impl Options {
    /// The workloads that were asked for.
    fn select<'a, T>(&self, all: &'a [T], name: impl Fn(&T) -> &str) -> Result<Vec<&'a T>> {
        let find = |wanted: &String| {
            all.iter().find(|item| name(item) == wanted).ok_or_else(|| {
                let names: Vec<_> = all.iter().map(&name).collect();
                format!("there is no workload `{wanted}`; choose from {}", names.join(", ")).into()
            })
        };
        if self.names.is_empty() {
            return Ok(all.iter().collect());
        }
        self.names.iter().map(find).collect()
    }

    /// Runs a script of `xtask/peers`, and reads the JSON on the last line that it prints.
    fn peer(&self, script: &str, arguments: &[&OsStr]) -> Result<serde_json::Value> {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers").join(script);
        let mut command = Command::new(&self.python);
        command.arg("-B").arg(&script).args(arguments).stderr(Stdio::inherit());
        let output = command.output().map_err(|e| format!("{}: {e}", self.python.display()))?;
        if !output.status.success() {
            return Err(format!("{} failed: {}", script.display(), output.status).into());
        }
        Ok(serde_json::from_str(String::from_utf8(output.stdout)?.lines().last().unwrap_or(""))?)
    }
}

/// The median seconds of up to seven calls, of which none starts after a second, and the last result.
fn timed<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (began, mut seconds) = (Instant::now(), Vec::new());
    loop {
        let start = Instant::now();
        let result = work();
        seconds.push(start.elapsed().as_secs_f64());
        if seconds.len() == 7 || began.elapsed() > Duration::from_secs(1) {
            seconds.sort_by(f64::total_cmp);
            return (seconds[seconds.len() / 2], result);
        }
    }
}

/// Starts a Markdown table. The names of its columns are separated by ` | `.
fn header(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// Sums up how many times faster than the peers we were.
fn summarise(ratios: &[f64]) {
    if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean {mean:.1}×, worst {worst:.1}×.");
    }
}
