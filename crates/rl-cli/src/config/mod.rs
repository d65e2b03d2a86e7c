//! Configs: as typed values ([`Spec`]), and as the text that users write ([`Config`]).
//!
//! The types are the one description of every key. Their doc comments, defaults and ranges give
//! the checks on a config, `rl list`, the JSON Schema and the reference in the manual.
//!
//! ```
//! use rl_cli::config::{Control, Kind, LearnSpec, Method, QLearning, Spec};
//! use rl_models::problems::CliffWalking;
//!
//! let mut spec = Spec::new(Kind::CliffWalking(CliffWalking::default()));
//! spec.runs.episodes = Some(50);
//! let control = Control { alpha: Some(0.5.into()), ..Control::default() };
//! spec.learn.push(LearnSpec::new(Method::QLearning(QLearning { control, ..Default::default() })));
//!
//! assert!(spec.to_toml()?.contains("[[learn]]\nmethod = \"q-learning\"\nalpha = 0.5\n"));
//! assert_eq!(spec.run()?.learners[0].result.runs, 30);
//! # Ok::<(), rl_cli::Error>(())
//! ```

mod document;
pub(crate) mod keys;
mod options;
mod settings;
mod spec;
pub(crate) mod text;
mod write;

pub use crate::fault::Fault;
pub use document::Config;
pub use options::Options;
pub use spec::*;
pub use text::sweep::Swept;

pub(crate) use crate::fault::Span;
pub(crate) use settings::{Checked, Setting, typed};
pub(crate) use text::sweep;
pub(crate) use text::tree::{Node, Value, same_word};

/// The keys of one table with their values, defaults included.
pub type Settings = serde_json::Map<String, serde_json::Value>;
