//! What can be wrong with a file or a problem's settings.

use crate::text::did_you_mean;
use rl_core::{Fault, Labels};
use std::io;
use std::path::{Path, PathBuf};

/// Why a model or table could not be made, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting of a grid or built-in problem is wrong.
    #[error("`{key}`: {message}")]
    Parameter {
        /// The setting, as a dotted path such as `cells.A.on_enter.to`.
        key: String,
        /// What is wrong with it.
        message: String,
    },
    /// The content of a file or table is wrong.
    #[error("{}", list(file.as_ref(), flaws))]
    Input {
        /// The file, if the input came from one.
        file: Option<PathBuf>,
        /// The first few things that are wrong.
        flaws: Vec<Flaw>,
    },
    /// A file cannot be opened or read.
    #[error("cannot read {}: {cause}", file.display())]
    Read {
        /// The file.
        file: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The numbers do not make a decision process.
    #[error(transparent)]
    Model(#[from] rl_core::Error),
}

/// One thing that is wrong with a file or table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    /// The line of a file or the row of a table, counted from 1.
    pub line: Option<u64>,
    /// What is wrong and, where that is known, how to mend it.
    pub message: String,
}

impl Error {
    /// A wrong setting.
    pub(crate) fn parameter(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Parameter { key: key.into(), message: message.into() }
    }

    /// A flaw in the input as a whole.
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::Input { file: None, flaws: vec![Flaw { line: None, message: message.into() }] }
    }

    /// A flaw in one line.
    pub(crate) fn at(line: u64, message: impl Into<String>) -> Self {
        Self::Input { file: None, flaws: vec![Flaw { line: Some(line), message: message.into() }] }
    }

    /// An error with the first few flaws, if there are any.
    pub(crate) fn check(flaws: impl IntoIterator<Item = Flaw>) -> Result<(), Self> {
        let flaws: Vec<_> = flaws.into_iter().take(Fault::SHOWN).collect();
        if flaws.is_empty() { Ok(()) } else { Err(Self::Input { file: None, flaws }) }
    }

    /// The same error, with the ways to mend each fault in a model's rows.
    pub(crate) fn explained(self) -> Self {
        let Self::Model(rl_core::Error::Faults(faults)) = self else { return self };
        let flaws = faults.iter().map(|one| explain(one, &faults, &Labels::indices(0)).into());
        Self::Input { file: None, flaws: flaws.collect() }
    }

    /// The same error, blamed on a file that was being read.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        let flaws = match self.explained() {
            Self::Io(cause) => return Self::Read { file: path.into(), cause },
            Self::Input { file: None, flaws } => flaws,
            Self::Model(error) => vec![error.to_string().into()],
            other => return other,
        };
        Self::Input { file: Some(path.into()), flaws }
    }
}

impl From<String> for Flaw {
    fn from(message: String) -> Self {
        Self { line: None, message }
    }
}

pub(crate) const TERMINAL_PAYS: &str = "A terminal state is worth 0: give the reward to the \
    transitions that enter the state, or to an action there that leads on to a terminal state";

/// How far from 1 a sum of probabilities with two decimals may well be.
pub(crate) const ROUNDING: f64 = 0.025;

/// One of `all` the faults in a model's rows, with the ways to mend it. `acting` names the states
/// that have rows.
pub(crate) fn explain(fault: &Fault, all: &[Fault], acting: &Labels) -> String {
    // Rescaling makes any rows valid, so it is advised only where it explains every sum.
    let sums_near = |total: f64| {
        all.iter().all(|f| !matches!(f, Fault::Sum(_, sum) if (sum / total - 1.0).abs() > ROUNDING))
    };
    let rescale = "rescale with `--normalize` (`normalize = true` in a config)";
    match fault {
        Fault::NoActions(place) => {
            let name = &place.state;
            let typo = Some(did_you_mean(name, acting.iter())).filter(|hint| !hint.is_empty());
            format!(
                "{place} has no actions{} If episodes end there, mark the way in as `terminated`, \
                 or declare it with `--terminal` (`terminal = [{name:?}]` in a config)",
                typo.as_deref().unwrap_or(": correct its name, or give it rows."),
            )
        }
        Fault::Sum(_, 0.0) => format!(
            "{fault}. If the action is not available, leave it out; if it ends the episode, give \
             it probability 1 and mark it as `terminated`"
        ),
        Fault::Sum(..) if sums_near(1.0) => {
            format!(
                "{fault}. Look for a missing or mistyped one; if they are only rounded, {rescale}"
            )
        }
        Fault::Sum(..) if sums_near(100.0) => {
            format!("{fault}. If they are percentages, {rescale}")
        }
        Fault::Sum(_, sum) if *sum > 1.0 => format!(
            "{fault}. Is one mistyped, or do the rows repeat or belong to different cases? A \
             column of counts needs the title `count`"
        ),
        Fault::Sum(..) => format!("{fault}. Is one missing or mistyped?"),
        Fault::TerminalActs(_) => format!("{fault} that move or pay. {TERMINAL_PAYS}"),
        Fault::Reward(_, f64::INFINITY) => format!(
            "{fault}. If the numbers are costs, add `--minimize`: ∞ then marks an unavailable action"
        ),
        _ => fault.to_string(),
    }
}

fn list(file: Option<&PathBuf>, flaws: &[Flaw]) -> String {
    let show = |Flaw { line, message }: &Flaw| match (file, line) {
        (Some(file), Some(line)) => format!("{}:{line}: {message}", file.display()),
        (Some(file), None) => format!("{}: {message}", file.display()),
        (None, Some(line)) => format!("row {line}: {message}"),
        (None, None) => message.clone(),
    };
    flaws.iter().map(show).collect::<Vec<_>>().join("\n")
}
