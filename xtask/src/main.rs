//! Project tasks.

mod bench;
mod dist;
mod reproduce;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Project tasks")]
enum Task {
    /// Time the planner and the learners, beside their peers if asked.
    Bench(bench::Options),
    /// Build a release archive and a Python wheel, and try them outside the checkout.
    Dist(dist::Options),
    /// Check the textbooks' figures and examples, and write a gallery of them.
    Reproduce(reproduce::Args),
}

#[allow(clippy::print_stderr)]
fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(options) => bench::run(&options).map(|()| ExitCode::SUCCESS),
        Task::Dist(options) => dist::run(&options).map(|()| ExitCode::SUCCESS),
        Task::Reproduce(args) => reproduce::run(&args),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).unwrap_or(ExitCode::FAILURE)
}
