//! The types of a config. A field is a key, and its doc comment is the key's text in the manual.
//!
//! Ranges are `#[schemars(range(…))]`, or a `transform` from [`ranges`]. These further keywords go
//! in `#[schemars(extend(…))]`:
//!
//! | Keyword | On | Meaning |
//! |---|---|---|
//! | `"needs" = "lambda"` | A key | It is refused without that key. |
//! | `"excludes" = ["lambda"]` | A key | It is refused beside any of those keys. |
//! | `"default" = 30` | An `Option` | What `None` stands for, unless it is inherited. |
//! | `"defaults" = { "alpha": 1 }` | A variant | Its own defaults for such keys. |
//! | `"choice" = "method"`, `"for" = […]` | A struct; a key | Only those methods take the key. |
//! | `"plural" = "metrics"` | An enum | What messages call its words. |
//! | `"placeholder" = "STATE"` | A map | What the reference calls its keys. |
//! | `"opaque" = true` | A table | The reference leaves out its keys. |
//! | `"hidden" = true` | A variant | The reference and the schema leave it out. |
//!
//! `#[schemars(title = "…")]` replaces the words that describe a value.

mod exploration;
mod features;
mod figure;
mod learn;
mod methods;
mod model;
mod plan;
mod ranges;
mod values;

pub use exploration::*;
pub use features::*;
pub use figure::*;
pub use learn::*;
pub use methods::*;
pub use model::*;
pub use plan::*;
pub use values::*;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A whole config: one model, and the plans and learners to run on it.
///
/// Deserializing makes the checks that `rl` makes on keys and ranges. Serializing leaves out
/// defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Spec {
    /// The heading of the output and the report.
    pub title: Option<String>,
    /// The seed of all random numbers.
    #[schemars(extend("default" = 0))]
    pub seed: Option<u64>,
    /// What learners inherit.
    #[serde(flatten)]
    pub runs: Runs,
    /// What plans inherit.
    #[serde(flatten)]
    pub detail: Detail,
    /// The problem.
    #[schemars(title = "a [model] table")]
    pub model: ModelSpec,
    /// The exact answers to work out.
    #[serde(default)]
    #[schemars(title = "[[plan]] tables")]
    pub plan: Vec<PlanSpec>,
    /// The learners to run.
    #[serde(default)]
    #[schemars(title = "[[learn]] tables")]
    pub learn: Vec<LearnSpec>,
    /// Figures for a paper, which are drawn from the results.
    #[serde(default)]
    #[schemars(title = "[[figure]] tables")]
    pub figure: Vec<FigureSpec>,
    /// Which states the report draws.
    #[serde(default, skip_serializing_if = "View::is_default")]
    #[schemars(title = "a [report] table")]
    pub report: View,
}

impl Spec {
    /// A config with this model and nothing to run on it yet.
    pub fn new(model: impl Into<ModelSpec>) -> Self {
        let (title, seed, runs, detail, plan, learn, figure, report) = Default::default();
        Self { title, seed, runs, detail, model: model.into(), plan, learn, figure, report }
    }
}
