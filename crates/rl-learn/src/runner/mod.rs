//! Running an agent for many seeds, and scoring it.
//!
//! An [`Experiment`] is checked once into a [`Protocol`]. Threads play batches of [`Run`]s, and each
//! run's [`Recorder`] hears what happens. The finished records are summed in a fixed order into
//! [`Results`].

mod batch;
mod experiment;
mod medians;
mod metric;
mod moments;
mod policy_gap;
mod pool;
mod protocol;
mod recorder;
mod reduce;
mod replay;
mod results;
mod run;
mod series;
#[cfg(test)]
mod tests;
mod totals;

pub use experiment::{Budget, Experiment, Restarts};
pub use metric::{Metric, Snapshot};
pub use results::{Curve, Estimate, Results, Scores};
pub use run::Run;

pub(crate) use batch::Batch;
pub(crate) use policy_gap::reach;
pub(crate) use pool::Pool;
pub(crate) use protocol::Protocol;
pub(crate) use recorder::{AgentSnapshot, Episode, Record, Recorder, StepLog};
pub(crate) use reduce::{Player, reduce};
