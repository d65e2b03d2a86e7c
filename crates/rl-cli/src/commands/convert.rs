//! `rl convert`.

use super::model::{ModelArgs, spare};
use super::tell;
use crate::Error;
use crate::store::{check_free, write_file};
use crate::views::text::printable;
use rl_models::{Axes, Format};
use std::io;
use std::path::PathBuf;

/// Write a model, from a file or any config, in another format
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rl convert taxi.toml taxi.csv\n  rl convert machine.csv machine.npz --dense ass"
)]
pub(super) struct Convert {
    #[command(flatten)]
    model: ModelArgs,
    /// The file to write. Its extension picks the format: .csv, .tsv, .npz, .json or .toml
    out: PathBuf,
    /// Write a .npz as dense arrays P and R: ass for pymdptoolbox, sas for QuantEcon
    #[arg(long, value_name = "ass|sas")]
    dense: Option<Axes>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Convert {
    pub(super) fn run(self) -> Result<(), Error> {
        let format = match (Format::of(&self.out), self.dense) {
            (Some(Format::SparseNpz), Some(axes)) => Format::DenseNpz(axes),
            (Some(format), None) => format,
            (Some(_), Some(_)) => return Err(Error::input("--dense is for a .npz file")),
            (None, _) => {
                return Err(Error::input(format_args!(
                    "{} must end in .csv, .tsv, .npz, .json or .toml",
                    self.out.display()
                )));
            }
        };
        check_free(&self.out, self.force)?;
        let (line, observer) = super::progress::bar();
        let experiment = self.model.config()?.model_only()?.resolve_observed(&observer)?;
        drop(line);
        let problem = &experiment.cases[0].problem;
        spare(problem, &self.out)?;
        if problem.is_redrawn() {
            return Err(Error::input(
                "a bandit whose means are new in each run is no one model; give it `means`",
            ));
        }
        let mut refusal = None;
        let written = write_file(&self.out, self.force, |out| {
            match rl_models::write(&problem.model, format, &mut *out) {
                Err(rl_models::Error::Io(error)) => Err(error),
                Err(other) => Err(io::Error::other(refusal.insert(Error::from(other)).clone())),
                Ok(losses) => Ok(losses),
            }
        });
        let losses = written.map_err(|error| refusal.unwrap_or(error))?;
        let beyond = [
            (problem.change.is_some(), "the file holds the model before its change"),
            (problem.bandit.is_some(), "the file holds the arms' means, without noise or drift"),
        ];
        let beyond = beyond.into_iter().filter_map(|(applies, note)| applies.then_some(note));
        for note in problem.notes.iter().chain(&losses).map(String::as_str).chain(beyond) {
            tell(format_args!("note: {}", printable(note)));
        }
        tell(format_args!("Wrote {}", self.out.display()));
        Ok(())
    }
}
