//! TOML values that remember where they were written. This module knows no problem or method.

pub(crate) mod set;
pub(crate) mod sweep;
mod syntax;
pub(crate) mod tree;

use crate::fault::{Fault, Span};
use tree::{Node, Value};
