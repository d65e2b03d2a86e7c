//! The parts that methods are made of: tables, step sizes, exploration and traces.

pub(crate) mod explore;
pub(crate) mod greedy;
pub(crate) mod schedule;
pub(crate) mod settings;
pub(crate) mod table;
pub(crate) mod traces;
