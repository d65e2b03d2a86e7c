//! Tabular reinforcement learning experiments from TOML configs: the library behind `rl`.
//!
//! A [`Config`] is resolved into an [`Experiment`], which runs into [`results`]. To build a config
//! from typed values, see [`config`].
//!
//! ```
//! let config = rl_cli::Config::parse(
//!     "forest.toml",
//!     r#"
//!     model = { kind = "forest", gamma = 0.9 }
//!     plan = [{ name = "best" }]
//!     "#,
//! )?;
//! let results = config.resolve()?.run()?;
//! let plan = &results.plans[0].result;
//! assert!((plan.values[0] - 26.244).abs() <= plan.error_bound + 1e-12);
//! # Ok::<(), rl_cli::Error>(())
//! ```

mod commands;
pub mod config;
mod error;
mod experiment;
mod fault;
pub mod memory;
mod report;
pub mod results;
mod save;
mod store;
mod views;

pub use commands::{command, main};
pub use config::{Config, Fault, Options, Settings, Spec, Swept};
pub use error::Error;
pub use experiment::{Experiment, External, Shard};
pub use report::{Figure, Report};
pub use save::{Destination, Saved};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/crates.md")]
struct CratesPage;
