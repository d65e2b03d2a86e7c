//! `tabular_rl._engine`, the native part of the Python package.
//!
//! It only converts. The package in `python/` turns its arguments into NumPy arrays and JSON, and
//! every algorithm, check and message is in the other crates. `_engine.pyi` has the signatures.

mod arrays;
mod environment;
mod experiment;
mod model;
mod solution;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _engine {
    #[pymodule_export]
    use crate::experiment::{Learned, Results, command, run};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::solution::{Solution, solve};

    #[pymodule_export]
    const MAX_STATES: usize = rl_models::limits::STATES;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Reads what the package has written with `json.dumps`.
fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, rl_cli::Error> {
    serde_json::from_str(json).map_err(input)
}

fn input(message: impl ToString) -> rl_cli::Error {
    rl_cli::Error::Input(message.to_string())
}
