//! `rl run`.

use super::{Shown, Threads, model, print, progress, tell};
use crate::views::{self, number::count};
use crate::{Destination, Error, Saved, Shard};
use std::path::{Path, PathBuf};

/// Run a config's planners and learners, and write their results and a report
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rl run cliff.toml\n  \
    rl run cliff.toml --set runs=10000 --set learn.sarsa.alpha=0.1 --out results/slow-sarsa")]
pub(super) struct Run {
    /// A TOML config; `rl new` writes one
    config: PathBuf,
    /// Where to write [default: results/<config name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Override a key: runs=100, model.gamma=0.5, learn.alpha=0.1 for every learner, or
    /// learn.WHICH.alpha=0.1 by name, method or position from 1
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Skip report.html and figures/
    #[arg(long)]
    no_report: bool,
    /// Run only share I of N of the settings, counted from 1. A plain run then finishes the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The config's encoding, if it is not UTF-8 or UTF-16
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    #[command(flatten)]
    shown: Shown,
    #[command(flatten)]
    threads: Threads,
}

impl Run {
    pub(super) fn run(self, binary: Option<PathBuf>) -> Result<(), Error> {
        self.threads.apply()?;
        if rl_models::Format::of(&self.config)
            .is_some_and(|format| format != rl_models::Format::Toml)
        {
            return Err(Error::input(format_args!(
                "{} is not a config; `rl solve` takes a model file",
                self.config.display()
            )));
        }
        let mut config = model::load(&self.config, &self.encoding)?;
        self.set.iter().try_for_each(|assignment| config.set(assignment))?;
        let (bar, observer) = progress::bar();
        let experiment = config.resolve_observed(&observer)?;
        let name = self.config.file_stem().map(Path::new).filter(|name| name.file_name().is_some());
        let folder =
            self.out.unwrap_or_else(|| Path::new("results").join(name.unwrap_or(Path::new("run"))));
        let to = Destination { folder, report: !self.no_report, shard: self.shard, binary };
        let moved = |to: &Path| {
            bar.suspend(|| {
                tell(format_args!("The earlier results were moved to {}", to.display()))
            });
        };
        let Saved { results, ran, reused, report } = experiment.run_into(&to, moved)?;
        bar.finish_and_clear();

        let tally = format!("{} run, {reused} reused", count(ran, "setting"));
        if let Some(Shard { index, count }) = self.shard {
            tell(format_args!(
                "Shard {index}/{count}: {tally}. Run without --shard to write the results."
            ));
        } else {
            print(views::summary(&results, self.shown.text()))?;
            tell(format_args!("\nWrote {} ({tally})", to.folder.display()));
            report.inspect(|page| tell(format_args!("Report: {}", page.display())));
        }
        match results.troubles() {
            troubles if troubles.is_empty() => Ok(()),
            troubles => Err(Error::Failed(troubles.join("\n"))),
        }
    }
}
