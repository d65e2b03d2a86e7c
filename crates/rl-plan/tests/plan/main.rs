//! The planner, through its public interface.

mod large;
mod models;
mod oracle;
mod pitfalls;
mod properties;
mod textbook;
