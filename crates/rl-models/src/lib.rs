//! Built-in decision problems, and model files in and out.

mod error;
mod formats;
mod grid;
pub mod limits;
mod model;
pub mod problems;
mod recording;
mod results;
mod table;
pub mod text;

pub use error::{Error, Flaw};
pub use formats::{Axes, Format, ReadOptions, read, read_rows, write};
pub use grid::{Cell, Direction, Grid, Jump, Layout};
pub use model::Model;
pub use recording::Recording;
pub use results::{read_policies, read_policy, read_q, read_values};
pub use results::{write_policies, write_policy, write_q, write_values};
