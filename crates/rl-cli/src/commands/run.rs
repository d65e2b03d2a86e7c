//! `rl run`.

use super::{Threads, model, print, progress, tell};
use crate::Error;
use crate::experiment::{Session, Shard};
use crate::report::{self, Report};
use crate::store::{Folder, hash_file};
use crate::views::number::count;
use crate::views::{self, files};
use std::path::{Path, PathBuf};
use std::time::Instant;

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
    /// Run only share I of N of the cells, counted from 1. A plain run then finishes the results
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// The config's encoding, if it is not UTF-8 or UTF-16
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    #[command(flatten)]
    threads: Threads,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
    };
    let shard = text.split_once('/').and_then(parse);
    shard
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or("write I/N, with I from 1 to N")
}

impl Run {
    pub(super) fn run(self) -> Result<(), Error> {
        self.threads.apply()?;
        let start = Instant::now();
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
        let session = Session::new(&experiment)?;
        if session.units() == 0 {
            return Err(Error::input(
                "the config has nothing to run: add a [[plan]] or a [[learn]]",
            ));
        }

        let binary =
            std::env::current_exe().map_err(Error::io("find", Path::new("the rl binary")))?;
        let build = hash_file(&binary)?;
        let name = self.config.file_stem().map(Path::new).filter(|name| name.file_name().is_some());
        let root =
            self.out.unwrap_or_else(|| Path::new("results").join(name.unwrap_or(Path::new("run"))));
        let folder = Folder::open(&root, session.key(&build))?;
        folder.check(&files::ALWAYS)?;
        folder.check(&["tables/"])?;
        if !self.no_report {
            folder.check(&[report::PAGE, "figures/"])?;
        }
        let moved = |earlier: Option<PathBuf>| {
            earlier.iter().for_each(|to| {
                tell(format_args!("The results of other settings were moved to {}", to.display()))
            })
        };
        // A run that starts from the folder's own tables needs them until it has finished.
        if !session.reads_from(&root.join("tables")) {
            moved(folder.clear()?);
        }

        let (results, tally) = session.run(Some((&folder.cells(), &build)), self.shard)?;
        bar.finish_and_clear();
        let cells = format!("{} run, {} reused", count(tally.ran, "cell"), tally.reused);
        if let Some(Shard { index, count }) = self.shard {
            tell(format_args!(
                "Shard {index}/{count}: {cells}. Run without --shard to write the results."
            ));
        } else {
            let report = (!self.no_report).then(|| Report::new(&results));
            let files = files::outputs(&results, &build, start.elapsed().as_secs_f64());
            let outputs = report.into_iter().flat_map(Report::outputs).chain(files);
            moved(folder.publish(outputs.collect())?);
            print(views::summary(&results))?;
            tell(format_args!("\nWrote {} ({cells})", root.display()));
        }
        match results.troubles() {
            troubles if troubles.is_empty() => Ok(()),
            troubles => Err(Error::Failed(troubles.join("\n"))),
        }
    }
}
