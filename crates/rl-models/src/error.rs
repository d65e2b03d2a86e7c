//! What can be wrong with a file or a problem's settings.

use std::io;
use std::path::PathBuf;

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
    /// A file cannot be opened.
    #[error("cannot read {}: {cause}", file.display())]
    Open {
        /// The file.
        file: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Reading or writing failed part of the way.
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
