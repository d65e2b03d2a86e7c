//! Exact evaluation and dynamic programming with proven error bounds.
#![allow(dead_code)]

mod auto;
mod budget;
mod check;
mod error;
mod job;
mod method;
mod options;
mod planner;
mod solution;

pub use error::{Error, Loop};
pub use method::{Criterion, Method};
pub use planner::Planner;
pub use solution::{Event, Solution, Stop};
