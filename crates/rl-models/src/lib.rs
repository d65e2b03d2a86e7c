//! Built-in decision problems, and model files in and out.
//!
//! A [`Model`] comes from the [`problems`] of the textbooks, from a [`Grid`] drawn as text, or from
//! a file through [`read`]. [`write()`] saves one in any [`Format`]. Policies, values and logs of
//! transitions are CSV files, read by [`read_policy`], [`read_values`], [`read_q`] and
//! [`Recording::read`]. An [`Error`] names the place and the cause, and suggests a way to mend it.
//!
//! ```
//! use rl_models::{Cell, Format, Grid, ReadOptions};
//!
//! let goal = Cell { terminal: true, reward: Some(1.0), ..Cell::default() };
//! let model = Grid::new("S.G").cell("G", goal).build()?;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("corridor.csv");
//! let notes = rl_models::write(&model, Format::Csv, std::fs::File::create(&path)?)?;
//! assert_eq!(notes[0], "the format cannot hold the start distribution");
//!
//! let back = rl_models::read(&path, &ReadOptions::default())?;
//! assert_eq!(back.mdp.with_start([(0, 1.0)])?, model.mdp);
//! # Ok::<(), rl_models::Error>(())
//! ```

mod coordinates;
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
mod unreachable;

pub use coordinates::Coordinate;
pub use error::{Error, Flaw};
pub use formats::{Array, Matrix, SparseArrays, policy_from_actions, policy_from_array};
pub use formats::{Axes, Format, ReadOptions, read, read_frame, read_rows, write};
pub use formats::{read_arrays, read_json, read_pairs, with_pair_rewards, with_rewards};
pub use grid::{Cell, Direction, Grid, Jump, Layout};
pub use model::Model;
pub use recording::Recording;
pub use results::{read_features, read_policies, read_policy, read_q, read_values};
pub use results::{write_policies, write_policy, write_q, write_values};
pub use table::{Cells, Columns, Frame, Role};
pub use table::{Parameter, ParameterOptions, read_parameter};
pub use unreachable::unreachable_notes;
