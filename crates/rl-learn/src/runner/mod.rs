//! Running an agent for many seeds, and scoring it.
//!
//! An [`Experiment`] is checked once into a [`Plan`]. An engine plays runs and tells each one's
//! [`Recorder`] what happens. The finished records are summed in a fixed order into [`Results`].

mod experiment;
mod medians;
mod metric;
mod moments;
mod plan;
mod policy_gap;
mod recorder;
mod reduce;
mod replay;
mod results;
mod run;
mod series;
mod spares;
#[cfg(test)]
mod tests;
mod totals;

pub use experiment::{Budget, Experiment, Restarts};
pub use metric::{Metric, Snapshot};
pub use results::{Curve, Estimate, Results, Scores};
pub use run::Run;

pub(crate) use plan::Plan;
pub(crate) use policy_gap::reach;
pub(crate) use recorder::{Episode, Log, Look, Record, Recorder};
pub(crate) use reduce::Engine;
pub(crate) use spares::Spares;
