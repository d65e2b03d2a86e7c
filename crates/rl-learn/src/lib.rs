//! Bandits and tabular learners, for one step or many seeds at a time.
//!
//! An [`Agent`] learns from an [`Environment`]: the [`Simulator`] of a model, a [`Bandit`], or your
//! own. An [`Experiment`] plays many runs on all cores and averages their [`Metric`]s; a [`Run`] takes
//! the same steps one by one.
//!
//! ```
//! use rl_core::{Discount, Mdp, Outcome};
//! use rl_learn::{Budget, Control, Experiment, Metric, QLearning, Simulator};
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
//! let agent = QLearning::new(mdp.space(), &settings)?;
//! let experiment = Experiment::new(100, Budget::Episodes(200)).metric(Metric::Return);
//! let results = experiment.run(&agent, &Simulator::new(&mdp))?;
//!
//! assert!((results.values[0].mean + 5.0).abs() < 1e-6);
//! let late = results.curves[0].window;
//! println!("return in the last 20 episodes: {:.2} ± {:.2}", late.mean, late.se);
//! # Ok::<(), rl_core::Error>(())
//! ```
//!
//! Each method has a file of its name in `src/methods`. Most are a [`Method`]: an update rule, which a
//! [`Learner`] joins with the [`Values`] that it updates and the [`Behaviour`] that it acts by. An
//! agent of your own can be such a rule too, or implement [`Agent`] with parts such as [`QTable`].

mod actor;
mod agent;
mod behaviour;
mod horizon;
mod kernel;
mod learner;
mod methods;
mod parts;
pub mod rules;
mod runner;
mod values;

pub use actor::Actor;
pub use agent::{Agent, Changes, Table};
pub use behaviour::{Behaviour, Exploration, Explorer, OffPolicy};
pub use horizon::Horizon;
pub use kernel::Kernel;
pub use learner::{Bootstrap, Learner, Method};
pub use methods::*;
pub use parts::episode::Visits;
pub use parts::greedy::Among;
pub use parts::schedule::{Clock, Rate, Schedule};
pub use parts::settings::{Control, Prediction, Predictor};
pub use rl_core::{Bandit, Environment, Error, Generator, Observation, Simulator, Transition};
pub use runner::{
    Budget, Curve, Estimate, Experiment, Metric, Restarts, Results, Run, Scores, Snapshot,
};
pub use values::initial::Initial;
pub use values::linear::{Linear, LinearQ, LinearV};
pub use values::linear_traces::TracedLinear;
pub use values::logged::{Logged, Update};
pub use values::table::{QTable, VTable};
pub use values::tabular::{Tabular, TabularQ, TabularV};
pub use values::traces::{Trace, Traced, TracedQ, TracedV, Traces};
pub use values::{ActionValues, Eligibility, StateValues, TabularActionValues, Values};
