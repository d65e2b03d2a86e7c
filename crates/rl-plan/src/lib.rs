//! Exact evaluation and dynamic programming, with a proven error bound on every answer.
//!
//! A [`Planner`] evaluates a policy or finds the best one, under a [`Criterion`] (discounted, total,
//! finite-horizon or average reward) and by a [`Method`]. Its [`Solution`] holds the values, a
//! policy that achieves them, every tied action, and an `error_bound` that allows for rounding.
//!
//! ```
//! use rl_core::{Discount, Mdp, Outcome, Policy};
//! use rl_plan::{Criterion, Grade, Method, Planner, Stop};
//!
//! let mut model = Mdp::builder();
//! model.add("good", "run", Outcome::to("good").probability(0.75).reward(4.0));
//! model.add("good", "run", Outcome::to("worn").probability(0.25).reward(4.0));
//! model.add("worn", "run", Outcome::to("worn").reward(1.0));
//! model.add("worn", "repair", Outcome::to("good").reward(-6.0));
//! let mdp = model.build()?;
//! let gamma = Discount::new(0.9)?;
//!
//! let best = Planner::new(&mdp, gamma).optimize()?;
//! assert_eq!(best.stop, Stop::Converged);
//! assert!((best.values[0] - 2.65 / 0.1225).abs() <= best.error_bound + 1e-12);
//! assert_eq!(best.policy.action(1), mdp.action_labels().find("repair"));
//!
//! // Never repairing is a mistake in one state, and costs something in both.
//! let careless = Policy::deterministic(mdp.space(), |_| 0)?;
//! let own = Planner::new(&mdp, gamma).method(Method::Direct).evaluate(&careless)?;
//! assert_eq!(Grade::new(&mdp, &own, &best)?.mistakes, [1]);
//!
//! // In the long run the machine earns 2 a step, so its total has no limit.
//! let gain = Planner::new(&mdp, Criterion::Average).optimize()?.gain;
//! assert!(gain.is_some_and(|gain| (gain - 2.0).abs() < 1e-9));
//! assert!(Planner::new(&mdp, Criterion::TOTAL).optimize().is_err());
//! # Ok::<(), rl_plan::Error>(())
//! ```
//!
//! [`System`] shows the equations of a policy, [`occupancy`] and [`stationary_distribution`] tell
//! where it spends its time, and [`Analysis`] what a model's graph alone implies.
//!
//! Large models use the threads of the current `rayon` pool. Results do not depend on how many
//! there are.

mod analysis;
mod approximation;
mod auto;
mod certify;
mod criteria;
mod dp;
mod error;
mod graph;
mod linear;
mod long;
mod method;
mod model;
mod numbers;
mod options;
mod planner;
mod softmax;
mod solution;
mod tuning;
mod work;

pub use analysis::{
    Analysis, Grade, System, never_ending, occupancy, start_value, stationary_distribution,
};
pub use approximation::{Approximation, Fit, FixedPoint, Lookahead};
pub use error::{Error, Loop};
pub use method::{Criterion, Method};
pub use planner::Planner;
pub use solution::{Change, Event, Solution, Stop};
