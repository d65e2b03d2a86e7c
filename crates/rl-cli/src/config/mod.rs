//! From text to checked settings. This module knows TOML, but no problem or method.

pub(crate) mod kind;
mod reader;
mod reference;
mod registry;
pub(crate) mod set;
mod source;
pub(crate) mod sweep;
mod tree;

pub(crate) use reader::{Absent, Key, Reader};
pub(crate) use reference::{Reference, Section};
pub(crate) use registry::{Item, Registry};
pub(crate) use source::{Located, Span};
pub(crate) use tree::{Node, Value, same_word};

pub use reader::Settings;
pub use source::Fault;
