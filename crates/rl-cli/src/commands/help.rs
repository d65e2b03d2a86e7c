//! The commands that help a user start: `new`, `list`, `schema` and `completions`.

use super::{Cli, emit, print, tell};
use crate::Error;
use crate::config::Span;
use crate::config::keys::{reference, schema};
use crate::store::write_file;
use clap::{CommandFactory, ValueEnum};
use std::io::Write;
use std::path::PathBuf;

/// Write a commented config to start from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rl new cliff && rl run cliff.toml")]
pub(super) struct New {
    /// Which config
    #[arg(value_enum, default_value_t = Template::Grid)]
    template: Template,
    /// The file to write, or - to print it [default: <template>.toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Template {
    /// A 3×3 grid: exact values, sweeps, policy iteration, TD(λ) and Q-learning
    Grid,
    /// SARSA against Q-learning on a map of your own
    Cliff,
    /// A model written as a table of transitions
    Machine,
    /// A ten-armed bandit
    Bandit,
    /// A parameter study
    Sweep,
}

impl New {
    pub(super) fn run(self) -> Result<(), Error> {
        let (name, text) = match self.template {
            Template::Grid => ("grid", include_str!("../../../../configs/grid3x3.toml")),
            Template::Cliff => ("cliff", include_str!("../../../../configs/cliff.toml")),
            Template::Machine => ("machine", include_str!("../../../../configs/machine.toml")),
            Template::Bandit => ("bandit", include_str!("../../../../configs/bandit.toml")),
            Template::Sweep => ("sweep", include_str!("../../../../configs/sweep.toml")),
        };
        // The first line points to a schema file, which a new folder does not have.
        let text = text.split_once('\n').map_or(text, |(_, rest)| rest);
        let path = self.out.unwrap_or_else(|| format!("{name}.toml").into());
        if path.as_os_str() == "-" {
            return print(text);
        }
        write_file(&path, self.force, |out| out.write_all(text.as_bytes()))?;
        tell(format_args!("Wrote {0}. Edit it, then: rl run {0}", path.display()));
        Ok(())
    }
}

/// List the problems and methods, or explain one with its keys and defaults
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rl list\n  rl list sarsa")]
pub(super) struct List {
    /// A problem or method to explain in full, or a topic such as learners or metrics
    name: Option<String>,
    /// Print every key as Markdown tables
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
}

impl List {
    pub(super) fn run(self) -> Result<(), Error> {
        let unknown = |name: &str| {
            let fault =
                Span::option(name).fault(format!("there is no problem, method or topic `{name}`"));
            fault.suggest(name, "names", &reference::names())
        };
        print(match &self.name {
            Some(name) => reference::explain(name).ok_or_else(|| unknown(name))?,
            None if self.markdown => reference::markdown(),
            None => format!(
                "{}`rl list NAME` explains one of them, and `rl list TOPIC` one of these topics:\n  {}\n",
                reference::overview(),
                reference::TOPICS.join(", ")
            ),
        })
    }
}

/// Print the JSON Schema of a config, which gives editors completion
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rl schema > rl.schema.json\n  \
    Then begin a config with the line: #:schema ./rl.schema.json")]
pub(super) struct Schema;

impl Schema {
    pub(super) fn run(self) -> Result<(), Error> {
        emit(|out| writeln!(out, "{}", schema::schema()))
    }
}

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rl completions bash > ~/.local/share/bash-completion/completions/rl"
)]
pub(super) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<(), Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "rl", &mut script);
        emit(|out| out.write_all(&script))
    }
}
