//! The parts that methods are made of: tables, step sizes, exploration and traces.

pub(crate) mod episode;
pub(crate) mod explore;
pub(crate) mod greedy;
pub(crate) mod histogram;
pub(crate) mod memory;
pub(crate) mod one_step;
pub(crate) mod queue;
pub(crate) mod schedule;
pub(crate) mod settings;
pub(crate) mod softmax;
pub(crate) mod table;
pub(crate) mod traces;
pub(crate) mod window;
