//! The planner, through its public interface.

mod approximation;
mod large;
mod models;
mod oracle;
mod pitfalls;
mod properties;
mod textbook;
