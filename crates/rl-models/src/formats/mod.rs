//! Model files, in and out.

mod arrays;
mod dense;
mod json;
mod memory;
mod npy;
mod npz;
mod rewards;
mod second_pass;
mod sparse;
pub(crate) mod transitions;
pub(crate) mod variables;
mod workbook;
mod write_arrays;
mod write_table;

pub use dense::Axes;
pub use json::read_json;
pub use memory::{Array, Matrix, SparseArrays, policy_from_actions, policy_from_array};
pub use memory::{read_arrays, read_pairs, with_pair_rewards, with_rewards};

use crate::table::{Columns, Frame, Role, Source};
use crate::text::{Encoding, clean_name};
use crate::{Error, Model, limits};
use npz::Archive;
use rl_core::{Builder, Discount, Fault, Labels, Mdp, Objective};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use workbook::Workbook;

/// The flag in arrays and JSON which says that their rewards are costs with the sign flipped.
const NEGATED_COSTS: &str = "negated_costs";

const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

/// The ways to store a model. `docs/model-files.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One transition a row: `state,action,next,probability,reward[,terminated]`.
    Csv,
    /// The same, separated by tabs.
    Tsv,
    /// NumPy arrays that hold compressed sparse rows.
    SparseNpz,
    /// NumPy arrays `P` and `R`.
    DenseNpz(Axes),
    /// Gymnasium's table `P`.
    Json,
    /// A config with `kind = "table"`. This crate only writes it.
    Toml,
}

impl Format {
    /// The format that a file's extension stands for. `.npz` gives the sparse one.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" | "txt" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "npz" => Some(Self::SparseNpz),
            "json" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// What a user may have to say about a model file or a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The states where episodes end, if the file gives them no rows and does not mark the way in.
    pub terminal: Vec<String>,
    /// Whether probabilities with any positive sum are rescaled, and not only those near 1.
    pub normalize: bool,
    /// The encoding of a text file that is not UTF-8.
    pub encoding: Option<Encoding>,
    /// The order of the axes or rows of `P`, where its shape does not tell.
    pub layout: Option<Axes>,
    /// The column or array of each role whose title does not tell.
    pub columns: Columns,
    /// The columns, arrays and sheets that have no bearing on the model.
    pub ignore: Vec<String>,
    /// A second file that holds the rewards or costs.
    pub rewards: Option<PathBuf>,
    /// Whether the numbers are rewards or costs. A file that says otherwise is refused.
    pub objective: Option<Objective>,
    /// The discount that a log will be used with, which sets the worth of its dead ends.
    pub gamma: Option<Discount>,
}

/// Reads a model from a table, a workbook, NumPy arrays or Gymnasium's JSON. The extension tells
/// which, and a file with any other is taken for separated text. Text may be packed by gzip.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Model, Error> {
    let path = path.as_ref();
    let model = match &*extension(path) {
        "npz" | "npy" => arrays::read(path, options),
        "json" => json::read(path, options).and_then(|model| rewards::from_file(model, options)),
        "toml" => Err(Error::input("this is a config, not a model file")),
        other if WORKBOOKS.contains(&other) => workbook::read(path, options),
        _ => transitions::read_one(Source::File(path, options.encoding), options),
    };
    model.and_then(|model| options.settle(model)).map_err(|error| error.in_file(path))
}

/// Reads a model from rows of `state, action, next, probability, reward[, terminated]`, by the
/// rules of a CSV file. The line of a [`Flaw`](crate::Flaw) is the number of its row, from 1.
pub fn read_rows(rows: &[Vec<String>], options: &ReadOptions) -> Result<Model, Error> {
    use Role::{Action, Next, Probability, Reward, State, Terminated};
    let source = Source::Rows(&[State, Action, Next, Probability, Reward, Terminated], rows);
    options.settle(Model { reading: Vec::new(), ..transitions::read_one(source, options)? })
}

/// Reads a model from a table in memory, in any layout that a CSV file may have.
pub fn read_frame(frame: &Frame, options: &ReadOptions) -> Result<Model, Error> {
    let model = transitions::read_one(Source::Frame(frame), options)?;
    options.settle(model)
}

/// Calls `read` on the one table of a file: separated text, a sheet, or arrays as its columns.
pub(crate) fn with_table<T>(
    path: &Path,
    options: &ReadOptions,
    read: impl FnOnce(Source) -> Result<T, Error>,
) -> Result<T, Error> {
    let open = || match &*extension(path) {
        "npz" => {
            let mut archive = Archive::open(path, "")?;
            let table = archive.as_frame(|frame| read(Source::Frame(frame)))?;
            archive.check_unused(&options.ignore).map(|_| table)
        }
        other if WORKBOOKS.contains(&other) => {
            read(Workbook::open(path, &options.ignore)?.only()?.source())
        }
        _ => read(Source::File(path, options.encoding)),
    };
    open().map_err(|error| error.in_file(path))
}

/// A file's extension in small letters; for `a.csv.gz`, that of `a.csv`.
fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unpacked = name.strip_suffix(".gz").unwrap_or(&name);
    unpacked.rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

/// Writes a model so that reading it back gives the same values, and returns a sentence for each
/// thing that the format cannot hold.
pub fn write(model: &Model, format: Format, out: impl Write) -> Result<Vec<String>, Error> {
    let (mdp, mut notes) = (&model.mdp, losses(model, format));
    if !matches!(format, Format::SparseNpz | Format::DenseNpz(_)) {
        let rows = (0..mdp.pairs()).map(|pair| mdp.outcomes(pair).len()).sum();
        limits::check("transitions", rows, limits::TRANSITIONS)
            .map_err(|fault| Error::input(format!("{fault}; write sparse arrays instead")))?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match format {
        Format::Csv => write_table::write_csv(model, ',', &mut out)?,
        Format::Tsv => write_table::write_csv(model, '\t', &mut out)?,
        Format::Toml => write_table::write_toml(model, &mut out)?,
        Format::Json => json::write(model, &mut out)?,
        Format::SparseNpz => notes.extend(write_arrays::write(model, None, &mut out)?),
        Format::DenseNpz(axes) => notes.extend(write_arrays::write(model, Some(axes), &mut out)?),
    }
    out.flush()?;
    Ok(notes)
}

fn losses(model: &Model, format: Format) -> Vec<String> {
    let Model { mdp, gamma, max_episode_steps, layout, .. } = model;
    let bare = matches!(format, Format::Csv | Format::Tsv);
    let arrays = matches!(format, Format::SparseNpz | Format::DenseNpz(_));
    let renamed = |labels: &Labels, what: &str| {
        let indexed = *labels == Labels::indices(labels.len());
        let first: Vec<_> =
            labels.iter().take(5).zip(0..).map(|(name, i)| format!("`{name}` is {i}")).collect();
        let more = if labels.len() > first.len() { ", …" } else { "" };
        ((arrays && labels.variables().is_none() || format == Format::Json) && !indexed).then(
            || {
                format!(
                    "the names of the {what}, which are numbered in order: {}{more}",
                    first.join(", ")
                )
            },
        )
    };
    let lost = [
        gamma.filter(|_| bare).map(|gamma| format!("the discount, gamma = {gamma}")),
        mdp.start().filter(|_| bare).map(|_| "the start distribution".into()),
        max_episode_steps
            .filter(|_| bare)
            .map(|steps| format!("the limit of {steps} steps an episode")),
        renamed(mdp.state_labels(), "states"),
        renamed(mdp.action_labels(), "actions"),
        ([mdp.state_labels(), mdp.action_labels()]
            .iter()
            .any(|labels| labels.variables().is_some())
            && format == Format::Toml)
            .then(|| "the names of the variables; their values are joined by `|`".into()),
        (mdp.shares_rows() && format != Format::SparseNpz)
            .then(|| "rows that several pairs share; each pair gets a copy".into()),
        (model.objective == Some(Objective::Minimize) && (arrays || format == Format::Json))
            .then(|| "costs, so they are negated: other tools find minus the least cost".into()),
        mdp.has_noise().then(|| "the noise on rewards; their means are kept".into()),
        (arrays && mdp.has_outcome_rewards())
            .then(|| "the reward of each outcome; each action keeps its mean".into()),
        layout.as_ref().map(|_| "the map of the grid".into()),
    ];
    lost.into_iter().flatten().map(|what| format!("the format cannot hold {what}")).collect()
}

impl ReadOptions {
    fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|other| other.trim() == name)
    }

    fn settle(&self, model: Model) -> Result<Model, Error> {
        Ok(Model { objective: self.objective_given(model.objective)?, ..model })
    }

    /// Sets the flags of the states that are declared terminal here.
    pub(crate) fn mark_terminal(&self, flags: &mut [bool], states: &Labels) -> Result<(), Error> {
        for name in &self.terminal {
            flags[states.find(&spelling(name)).ok_or_else(|| unknown_terminal(name, states))?] =
                true;
        }
        Ok(())
    }

    /// The objective that the user or the file gives.
    pub(crate) fn objective_given(
        &self,
        file: Option<Objective>,
    ) -> Result<Option<Objective>, Error> {
        let fault = match (self.objective, file) {
            (Some(Objective::Maximize), Some(Objective::Minimize)) => {
                "the file holds costs, which are minimised"
            }
            (Some(Objective::Minimize), Some(Objective::Maximize)) => {
                "the reward minus the cost is maximised"
            }
            (user, file) => return Ok(user.or(file)),
        };
        Err(Error::parameter("objective", fault))
    }

    /// Makes the model from a file's outcomes, with the states declared terminal here.
    fn build(&self, mut builder: Builder) -> Result<Mdp, Error> {
        let names = self.terminal.iter().map(|name| spelling(name));
        let (known, unknown): (Vec<_>, Vec<_>) = names.partition(|name| builder.has_state(&**name));
        for name in known {
            builder.terminal(name);
        }
        let built = builder.build();
        let candidates = || match &built {
            Ok(mdp) => mdp.state_labels().clone(),
            Err(rl_core::Error::Faults(faults)) => {
                Labels::names(faults.iter().map(|f: &Fault| &f.place().state))
            }
            Err(_) => Labels::Names(Vec::new()),
        };
        unknown.first().map_or(Ok(()), |name| Err(unknown_terminal(name, &candidates())))?;
        let mdp = built?;
        limits::check("states", mdp.states(), limits::STATES).map_err(Error::input)?;
        Ok(mdp)
    }
}

/// A name from an option, spelt as the readers spell it.
fn spelling(name: &str) -> String {
    clean_name(name.trim(), false).map_or_else(|_| name.into(), Into::into)
}

/// Says that a state declared terminal is not in the model.
fn unknown_terminal(name: &str, candidates: &Labels) -> Error {
    Error::parameter("terminal", crate::results::no_state(name, candidates))
}

/// A step limit from a number in a file.
fn step_limit(steps: f64) -> Result<u64, Error> {
    if steps >= 1.0 && steps.fract() == 0.0 {
        return Ok(steps as u64);
    }
    Err(Error::input(format!("`max_episode_steps` must be a whole number from 1, not {steps}")))
}

/// The model with a start distribution given as one weight for each state.
fn with_start_weights(mdp: Mdp, weights: Vec<f64>) -> Result<Mdp, Error> {
    let started = rl_core::Error::check_length("numbers", mdp.states(), weights.len())
        .and_then(|()| mdp.with_start(weights.into_iter().enumerate()));
    started.map_err(|fault| Error::input(format!("`initial_state_distrib`: {fault}")))
}

/// A start distribution as one weight for each of `states`.
fn start_weights(mdp: &Mdp, states: usize) -> Option<Vec<f64>> {
    let start = mdp.start()?;
    let mut weights = vec![0.0; states];
    start.iter().for_each(|&(state, weight)| weights[state] = weight);
    Some(weights)
}
