//! Model files, in and out.

mod arrays;
mod dense;
mod json;
mod npz;
mod sparse;
mod transitions;

pub use dense::Axes;

use crate::table::Table;
use crate::text::{Encoding, clean_name};
use crate::{Error, Model, limits};
use rl_core::{Builder, Fault, Labels, Mdp};
use std::io::{BufWriter, Write};
use std::path::Path;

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

/// What a user may have to say about a model file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadOptions {
    /// The states where episodes end, if the file gives them no rows and does not mark the way in.
    pub terminal: Vec<String>,
    /// Whether probabilities with any positive sum are rescaled, and not only those near 1.
    pub normalize: bool,
    /// The encoding of a text file that is not UTF-8.
    pub encoding: Option<Encoding>,
    /// The order of a dense `P`, needed if there are as many states as actions.
    pub layout: Option<Axes>,
}

/// Reads a model from a CSV, `.npz` or Gymnasium JSON file. The extension tells which; a file with
/// any other is taken for CSV.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Model, Error> {
    let path = path.as_ref();
    let model = match Format::of(path) {
        Some(Format::SparseNpz | Format::DenseNpz(_)) => arrays::read(path, options),
        Some(Format::Json) => json::read(path, options),
        Some(Format::Toml) => Err(Error::input("this is a config, not a model file")),
        _ => transitions::read(Table::File(path, options.encoding), options),
    };
    model.map_err(|error| error.in_file(path))
}

/// Reads a model from rows of `state, action, next, probability, reward[, terminated]`, by the
/// rules of a CSV file. The line of a [`Flaw`](crate::Flaw) is the number of its row, from 1.
pub fn read_rows(rows: &[Vec<String>], options: &ReadOptions) -> Result<Model, Error> {
    transitions::read(Table::Rows(rows), options)
}

/// Writes a model so that reading it back gives the same values, and returns a sentence for each
/// thing that the format cannot hold.
pub fn write(model: &Model, format: Format, out: impl Write) -> Result<Vec<String>, Error> {
    let mut notes = losses(model, format);
    let mut out = BufWriter::with_capacity(1 << 16, out);
    match format {
        Format::Csv => transitions::write_csv(&model.mdp, ',', &mut out)?,
        Format::Tsv => transitions::write_csv(&model.mdp, '\t', &mut out)?,
        Format::Toml => transitions::write_toml(model, &mut out)?,
        Format::Json => json::write(model, &mut out)?,
        Format::SparseNpz => notes.extend(arrays::write(model, None, &mut out)?),
        Format::DenseNpz(axes) => notes.extend(arrays::write(model, Some(axes), &mut out)?),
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
        ((arrays || format == Format::Json) && !indexed).then(|| {
            format!(
                "the names of the {what}, which are numbered in order: {}{more}",
                first.join(", ")
            )
        })
    };
    let lost = [
        gamma.filter(|_| bare).map(|gamma| format!("the discount, gamma = {gamma}")),
        mdp.start().filter(|_| bare).map(|_| "the start distribution".into()),
        max_episode_steps
            .filter(|_| bare)
            .map(|steps| format!("the limit of {steps} steps an episode")),
        renamed(mdp.state_labels(), "states"),
        renamed(mdp.action_labels(), "actions"),
        mdp.has_noise().then(|| "the noise on rewards; their means are kept".into()),
        (arrays && mdp.has_outcome_rewards())
            .then(|| "the reward of each outcome; each action keeps its mean".into()),
        layout.as_ref().map(|_| "the map of the grid".into()),
    ];
    lost.into_iter().flatten().map(|what| format!("the format cannot hold {what}")).collect()
}

impl ReadOptions {
    /// Makes the model from a file's outcomes, with the states declared terminal here.
    fn build(&self, mut builder: Builder) -> Result<Mdp, Error> {
        let names = self.terminal.iter().map(|name| spelling(name));
        let (known, unknown): (Vec<_>, Vec<_>) = names.partition(|name| builder.has_state(&**name));
        for name in known {
            builder.terminal(name);
        }
        builder.normalize(self.normalize);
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
