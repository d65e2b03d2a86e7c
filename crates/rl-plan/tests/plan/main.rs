//! The planner, through its public interface.

mod approximation;
mod copies;
mod large;
mod models;
mod oracle;
mod paths;
mod pitfalls;
mod properties;
mod rare_events;
mod small_values;
mod softmax;
mod textbook;
mod trace;
