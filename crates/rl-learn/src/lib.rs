//! Bandits and tabular learners, for one step or many seeds at a time.
//!
//! An [`Agent`] learns from an [`Environment`]: the [`Simulator`] of a model, a [`Bandit`], or your
//! own. An [`Experiment`] plays many runs on all cores and averages their [`Metric`]s; a [`Run`] takes
//! the same steps one by one.
//!
//! ```
//! use rl_core::{Discount, Mdp, Outcome};
//! use rl_learn::{Budget, Control, Experiment, Metric, Simulator, TdControl};
//!
//! // A corridor of five cells, in which every move costs 1 and the way out is on the right.
//! let mut model = Mdp::builder();
//! for cell in 0..5usize {
//!     model.add(cell, "left", Outcome::to(cell.saturating_sub(1)).reward(-1.0));
//!     model.add(cell, "right", Outcome::to(cell + 1).reward(-1.0));
//! }
//! model.terminal(5).start(0, 1.0);
//! let mdp = model.build()?;
//!
//! let settings = Control::new(Discount::ONE, 0.5).epsilon(0.1);
//! let agent = TdControl::q_learning(mdp.space(), &settings)?;
//! let experiment = Experiment::new(100, Budget::Episodes(200)).metric(Metric::Return);
//! let results = experiment.run(&agent, &Simulator::new(&mdp))?;
//!
//! assert!((results.values[0].mean + 5.0).abs() < 1e-6);
//! let late = results.curves[0].window;
//! println!("return in the last 20 episodes: {:.2} ± {:.2}", late.mean, late.se);
//! # Ok::<(), rl_core::Error>(())
//! ```
//!
//! The methods are made of a few parts, which an agent of your own can use too: [`QTable`] and
//! [`VTable`], a [`Rate`] that follows a [`Schedule`], an [`Explorer`], and the update [`rules`].

mod agent;
mod lanes;
mod methods;
mod parts;
pub mod rules;
mod runner;

pub use agent::{Agent, Table};
#[doc(hidden)]
pub use lanes::{Tuning, Vectors};
pub use methods::*;
pub use parts::episode::Visits;
pub use parts::explore::{Exploration, Explorer};
pub use parts::schedule::{Clock, Rate, Schedule};
pub use parts::settings::{Control, Prediction};
pub use parts::table::{Initial, QTable, VTable};
pub use parts::traces::{Trace, Traces};
pub use rl_core::{Bandit, Environment, Error, Generator, Simulator, Transition};
pub use runner::{
    Budget, Curve, Estimate, Experiment, Metric, Restarts, Results, Run, Scores, Snapshot,
};
