//! The commands that help a user start: `list`, `schema` and `completions`.

use super::{Cli, emit, new, print};
use crate::Error;
use crate::config::keys::{reference, schema};
use crate::config::{Span, same_word};
use clap::CommandFactory;
use std::io::Write;

/// List the problems and methods, or explain one with its keys and defaults
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rl list\n  rl list sarsa\n  rl list configs")]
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
            let near =
                rl_models::text::nearest(name, reference::names().into_iter().chain(["configs"]));
            let near = near.map_or_else(String::new, |near| format!("did you mean `{near}`? "));
            fault.help(format!("{near}`rl list` has all the names"))
        };
        print(match &self.name {
            Some(name) if same_word(name, "configs") => new::listing()?,
            Some(name) => reference::explain(name).ok_or_else(|| unknown(name))?,
            None if self.markdown => reference::markdown(),
            None => format!(
                "{}`rl list NAME` explains one of them, and `rl list TOPIC` one of these topics:\n  {}, configs\n",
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
        emit(|out| writeln!(out, "{:#}", schema::schema()))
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
