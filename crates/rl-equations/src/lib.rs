//! Decision processes built from equations, or explored from closures.
//!
//! [`Equations`] state a model as people know it: state variables, a decision, something random
//! and a law of motion. They can be read with serde, or written as below. [`Formulas`] then turn
//! further expressions into policies, or into quantities to report. An [`Explorer`] does the same
//! job for a state type of your own.
//!
//! ```
//! use rl_equations::Equations;
//!
//! let built = Equations::default()
//!     .parameter("room", 20)
//!     .state("stock", "0..room")
//!     .action("order", "0..room - stock")
//!     .random("demand", "poisson(4)")
//!     .define("sold", "min(stock + order, demand)")
//!     .next("stock", "stock + order - sold")
//!     .reward("5 * sold - 2 * order - 10 * (order > 0)")
//!     .build()?;
//!
//! // Pairs with the same stock after ordering share their row.
//! assert_eq!((built.mdp.states(), built.mdp.pairs(), built.mdp.rows()), (21, 231, 21));
//! # Ok::<(), rl_equations::Error>(())
//! ```
//!
//! Three things make the build fast. Pairs that lead to the same distribution share one row.
//! Draws that decide different variables are worked out apart, and multiplied. Expressions are
//! evaluated on batches, on all cores, and only as often as their variables change.

mod assembly;
mod build;
mod definitions;
mod distributions;
mod equations;
mod error;
mod explore;
mod formulas;
mod grids;
mod language;
pub mod limits;
mod parallel;
mod system;
mod variables;

pub use build::{Built, Options};
pub use equations::{Entry, Equations};
pub use error::{Error, Fault};
pub use explore::{Explored, Explorer, labels};
pub use formulas::Formulas;
