//! The command line.

mod check;
mod convert;
mod help;
mod model;
mod new;
mod progress;
mod run;
mod solve;

use crate::Error;
use crate::config::Fault;
use crate::views::text::{Text, printable};
use anstyle::AnsiColor;
use clap::{ArgAction, Parser, Subcommand};
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use tracing::Level;

/// Exact answers and tabular learners for finite decision problems.
#[derive(Parser)]
#[command(name = "rl", version, max_term_width = 100)]
#[command(after_help = "Example:\n  rl new cliff && rl run cliff.toml\n\n\
    Exit status: 0 done, 1 no trustworthy answer, 2 bad input.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log what is being done, and why; twice for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Solve(Box<solve::Solve>),
    Check(check::Check),
    Convert(convert::Convert),
    New(new::New),
    List(help::List),
    Schema(help::Schema),
    Completions(help::Completions),
}

/// Runs the `rl` command with the process's arguments.
pub fn main() -> ExitCode {
    command(std::env::args_os(), None).into()
}

/// Runs the `rl` command, and returns its exit status. The first argument is the command's name, and
/// `binary` is as in a [`Destination`](crate::Destination).
pub fn command(arguments: impl IntoIterator<Item = OsString>, binary: Option<PathBuf>) -> u8 {
    let Cli { command, verbose } = Cli::parse_from(arguments);
    if verbose > 0 {
        let level = if verbose == 1 { Level::DEBUG } else { Level::TRACE };
        let timer = tracing_subscriber::fmt::time::uptime();
        tracing_subscriber::fmt()
            .with_max_level(level)
            .with_timer(timer)
            .with_writer(io::stderr)
            // Reporting that standard error is closed, on standard error, would panic.
            .log_internal_errors(false)
            .init();
    }
    let outcome = match command {
        Command::Run(run) => run.run(binary),
        Command::Solve(solve) => solve.run(),
        Command::Check(check) => check.run(),
        Command::Convert(convert) => convert.run(),
        Command::New(new) => new.run(),
        Command::List(list) => list.run(),
        Command::Schema(schema) => schema.run(),
        Command::Completions(completions) => completions.run(),
    };
    let Err(error) = outcome else { return 0 };
    let red = AnsiColor::BrightRed.on_default().bold();
    match &error {
        Error::Config(faults) => tell(Fault::render(faults, true)),
        other => printable(other)
            .lines()
            .for_each(|line| tell(format_args!("{red}error{red:#}: {line}"))),
    }
    error.status()
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
fn tell(line: impl Display) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

fn print(text: impl Display) -> Result<(), Error> {
    quietly(anstream::stdout().write_all(text.to_string().as_bytes()))
}

/// Writes bulk data to standard output, with no styles to strip.
fn emit(fill: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    quietly(fill(&mut out).and_then(|()| out.flush()))
}

/// A reader that has seen enough, such as `head`, is no fault.
fn quietly(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// How much the terminal shows.
#[derive(clap::Args)]
struct Shown {
    /// Print every row of a long table
    #[arg(long, help_heading = "Output")]
    all: bool,
    /// Print values with this many significant digits [default: 5]
    #[arg(long, value_name = "N", help_heading = "Output")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=17))]
    digits: Option<u8>,
}

impl Shown {
    fn text(&self) -> Text {
        Text::new(self.all, self.digits)
    }
}

#[derive(clap::Args)]
struct Threads {
    /// How many threads to use [default: all cores]. Results do not depend on it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    /// Without the option the pool starts on first use, so a small job starts no threads.
    fn apply(&self) -> Result<(), Error> {
        let Some(threads) = self.threads else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global()
            .map_err(|error| Error::Failed(format!("cannot start {threads} threads: {error}")))
    }
}
