//! Running an experiment into a results folder.

use crate::experiment::{Session, Shard};
use crate::report;
use crate::results::Results;
use crate::store::{Folder, hash_file};
use crate::views::files;
use crate::{Error, Experiment};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Where and what [`Experiment::run_into`] writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Destination {
    /// The results folder.
    pub folder: PathBuf,
    /// Whether to write `report.html` and `figures/`.
    pub report: bool,
    /// Runs only this share of the settings, and keeps them for a later run that writes the files.
    pub shard: Option<Shard>,
    /// The file that holds this library's code, if it is not the running program. Finished settings
    /// are reused only by the same build.
    pub binary: Option<PathBuf>,
}

impl Destination {
    /// All files, the report included, in this folder.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), report: true, shard: None, binary: None }
    }
}

/// What [`Experiment::run_into`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Saved {
    /// The results; of a shard, only its own.
    pub results: Results,
    /// How many settings were run.
    pub ran: usize,
    /// How many had been finished by an earlier run.
    pub reused: usize,
    /// The report, if one was written.
    pub report: Option<PathBuf>,
}

impl Experiment {
    /// Does what `rl run` does: runs the settings that the folder has not finished yet, and writes
    /// the results. If it holds another experiment's, `moved` is told where those were put.
    pub fn run_into(&self, to: &Destination, moved: impl Fn(&Path)) -> Result<Saved, Error> {
        let start = Instant::now();
        let session = Session::new(self)?;
        self.check_work()?;
        let binary = to.binary.clone().map_or_else(std::env::current_exe, Ok);
        let build = hash_file(&binary.map_err(Error::io("find", Path::new("the rl binary")))?)?;
        let folder = Folder::open(&to.folder, session.key(&build))?;
        folder.check(&files::ALWAYS)?;
        folder.check(&["tables/"])?;
        if to.report {
            folder.check(&[report::PAGE, "figures/"])?;
        }
        // A run that starts from the folder's own tables needs them until it has finished.
        if !session.reads_from(&to.folder.join("tables")) {
            folder.clear()?.inspect(|earlier| moved(earlier));
        }

        let (results, tally) = session.run(Some((&folder.cells(), &build)), to.shard)?;
        if to.shard.is_none() {
            let files = files::outputs(&results, &build, start.elapsed().as_secs_f64());
            let names: Vec<_> = files.iter().map(|(name, _)| name.clone()).collect();
            let (mut outputs, errors) =
                if to.report { report::outputs(&results, &names) } else { Default::default() };
            outputs.extend(files);
            folder.publish(outputs)?.inspect(|earlier| moved(earlier));
            if let Some(first) = errors.first() {
                let all: Vec<_> = errors.iter().map(Error::to_string).collect();
                let all =
                    format!("{}\nAll else was written to {}.", all.join("\n"), to.folder.display());
                return Err(if first.status() == 2 {
                    Error::Input(all)
                } else {
                    Error::Failed(all)
                });
            }
        }
        let report = (to.report && to.shard.is_none()).then(|| to.folder.join(report::PAGE));
        Ok(Saved { results, ran: tally.ran, reused: tally.reused, report })
    }
}
