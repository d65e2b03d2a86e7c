//! What an experiment found, as plain data. Files, terminal text and the report are views of this.

mod changes;
mod learning;
mod linear;
mod plan;
mod problem;
mod rules;
mod variables;

pub use crate::config::{Show, View};
pub use changes::PolicyChange;
pub use learning::{Curve, Estimate, Learning, Regret, Scores, Update};
pub use linear::{Fit, Limits, Linear};
pub use plan::{
    Choices, Criterion, Edge, Frame, Grade, History, Method, Path, Plan, Reported, Stop, System,
    Task,
};
pub use problem::Problem;
pub use rules::Rule;
pub(crate) use variables::{Coordinates, Order};

use crate::config::{FigureSpec, LearnSpec, PlanSpec, Settings, Swept, typed};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The results of a whole config.
#[derive(Clone, Debug)]
pub struct Results {
    /// The config's title, or else its file name.
    pub title: String,
    /// The text of the config.
    pub config: String,
    /// The command that repeats these results.
    pub command: String,
    /// One cell for each `[[plan]]` and each combination of swept values, in order.
    pub plans: Vec<Cell<Plan>>,
    /// Likewise for each `[[learn]]`.
    pub learners: Vec<Cell<Learning>>,
    /// The cells that have no result, each with the reason.
    pub failures: Vec<Cell<String>>,
    /// Which states the report draws.
    pub view: View,
    /// The figures that the config asks for.
    pub figures: Vec<FigureSpec>,
}

/// One planner or learner, with one setting of everything that is swept.
#[derive(Clone, Debug)]
pub struct Cell<T> {
    /// Unique among the plans, and among the learners.
    pub name: String,
    /// The name without the swept values. The cells of one table share it.
    pub group: String,
    /// The swept keys with their values here. Those of the model start with `model.`.
    pub swept: Swept,
    /// The method, as the config names it.
    pub method: &'static str,
    /// Its settings, with the defaults filled in.
    pub params: Settings,
    /// The problem. Cells with the same model settings share one.
    pub problem: Arc<Problem>,
    /// The hash of each file that the cell depends on.
    pub inputs: BTreeMap<String, String>,
    /// How long it took to run.
    pub seconds: f64,
    /// What was found.
    pub result: T,
}

impl<T> Cell<T> {
    pub(crate) fn with<U>(&self, seconds: f64, result: U) -> Cell<U> {
        Cell {
            name: self.name.clone(),
            group: self.group.clone(),
            swept: self.swept.clone(),
            method: self.method,
            params: self.params.clone(),
            problem: self.problem.clone(),
            inputs: self.inputs.clone(),
            seconds,
            result,
        }
    }
}

impl<T> Cell<T> {
    fn typed<S: serde::de::DeserializeOwned>(&self) -> serde_json::Result<S> {
        let method = [("method".into(), self.method.into())];
        typed(&self.params.clone().into_iter().chain(method).collect())
    }
}

impl Cell<Plan> {
    /// Its `params` as typed values.
    pub fn spec(&self) -> serde_json::Result<PlanSpec> {
        self.typed()
    }
}

impl Cell<Learning> {
    /// Its `params` as typed values.
    pub fn spec(&self) -> serde_json::Result<LearnSpec> {
        self.typed()
    }
}

impl Results {
    /// The plan with this name.
    pub fn plan(&self, name: &str) -> Option<&Cell<Plan>> {
        self.plans.iter().find(|cell| cell.name == name)
    }

    /// The learner with this name.
    pub fn learner(&self, name: &str) -> Option<&Cell<Learning>> {
        self.learners.iter().find(|cell| cell.name == name)
    }

    /// One line for each cell without a trustworthy answer.
    pub fn troubles(&self) -> Vec<String> {
        let failed = self.failures.iter().map(|cell| (&cell.name, Some(cell.result.clone())));
        let plans = self.plans.iter().map(|cell| (&cell.name, cell.result.trouble()));
        failed
            .chain(plans)
            .filter_map(|(name, trouble)| Some(format!("{name}: {}", trouble?)))
            .collect()
    }
}
