//! Finite Markov decision processes, policies and Bellman operators.
//!
//! An [`Mdp`] is immutable and valid by construction. Its [`Space`] numbers the available
//! state–action [`Pair`]s, so state values are a slice indexed by state and action values a slice
//! indexed by pair. A [`Policy`] chooses among the pairs, and [`bellman`] holds the operators
//! that planners iterate.
//!
//! ```
//! use rl_core::{Discount, Mdp, Outcome, Policy, bellman};
//!
//! let mut model = Mdp::builder();
//! model.add("low", "wait", Outcome::to("low").reward(1.0));
//! model.add("low", "climb", Outcome::to("high").probability(0.5));
//! model.add("low", "climb", Outcome::to("low").probability(0.5));
//! model.add("high", "wait", Outcome::to("high").reward(3.0));
//! let mdp = model.build()?;
//!
//! let gamma = Discount::new(0.9)?;
//! let mut v = vec![0.0; mdp.states()];
//! for _ in 0..300 {
//!     v = bellman::optimality(&mdp, gamma, &v)?;
//! }
//! assert!((v[1] - 30.0).abs() < 1e-9);
//!
//! let policy = Policy::greedy(mdp.space(), &bellman::q_from_v(&mdp, gamma, &v)?)?;
//! assert_eq!(policy.action(0), mdp.action_labels().find("climb"));
//! # Ok::<(), rl_core::Error>(())
//! ```

mod alias;
mod arrays;
mod bandit;
pub mod bellman;
mod builder;
mod chain;
mod environment;
mod error;
mod features;
mod labels;
mod log;
mod mdp;
mod names;
mod normal;
mod numbers;
mod observer;
mod outcome;
mod policy;
mod random;
mod returns;
mod rollout;
mod rows;
mod simulator;
mod space;
mod table;
mod texts;
mod validate;
mod variables;

pub use arrays::Arrays;
pub use bandit::{Bandit, Means, Payout};
pub use builder::Builder;
pub use chain::Chain;
pub use environment::{BuiltIn, Environment, Observation, Step};
pub use error::{Error, Fault, Place};
pub use features::{Basis, Cached, EightTilings, FeatureMatrix, Features, Weight};
pub use labels::{Label, Labels};
pub use log::{Log, Transition};
pub use mdp::{Csr, Mdp, Row};
pub use names::{Key, Names};
pub use numbers::{Discount, Objective, Probability, StepSize};
pub use observer::{Cancelled, Observer, Progress};
pub use outcome::Outcome;
pub use policy::{Policy, greedy_set};
pub use rand;
pub use random::{Generator, Stream};
pub use returns::{discounted_return, discounted_returns};
pub use rollout::{PolicySampler, Trajectory};
pub use rows::Rows;
pub use simulator::Simulator;
pub use space::{Pair, Space};
pub use validate::SUM_TOLERANCE;
pub use variables::{Combination, Domain, Value, Variable, Variables};
