//! Project tasks.

mod bench;
mod dist;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Project tasks")]
enum Task {
    /// Time the planner and the learners, beside their peers if asked.
    Bench(bench::Options),
    /// Build a release archive, and try it outside the checkout.
    Dist,
}

#[allow(clippy::print_stderr)]
fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Dist => dist::run(),
    };
    outcome
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
