//! How results are drawn: `[report]` and `[[figure]]`.

use indexmap::IndexMap;
use rl_core::Variable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Which states are drawn, of a model whose states have several variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct View {
    /// The state variable on the x axis of values and policies and, if a second follows, that on the
    /// y axis. By default the two with the most values.
    pub axes: Vec<String>,
    /// The value at which another state variable is held. By default its value at the start.
    #[schemars(extend("placeholder" = "VARIABLE"))]
    pub slice: IndexMap<String, Level>,
}

impl View {
    /// The position of the value at which a variable is held, if it is.
    pub(crate) fn code(&self, variable: &Variable) -> Option<usize> {
        variable.domain.finder()(&self.slice.get(&variable.name)?.to_string())
    }
}

/// A value of a state variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "a number or a text")]
pub enum Level {
    /// A number.
    Number(f64),
    /// A text.
    Text(String),
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
