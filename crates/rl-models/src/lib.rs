//! Built-in decision problems, and model files in and out.

mod error;
mod grid;
pub mod limits;
mod model;
pub mod problems;

pub use error::{Error, Flaw};
pub use grid::{Cell, Direction, Grid, Jump, Layout};
pub use model::Model;
