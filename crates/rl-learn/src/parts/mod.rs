//! The parts that methods are made of.

pub(crate) mod arms;
pub(crate) mod counts;
pub(crate) mod episode;
pub(crate) mod exp;
pub(crate) mod greedy;
pub(crate) mod histogram;
pub(crate) mod learned_model;
pub(crate) mod queue;
pub(crate) mod ratios;
pub(crate) mod schedule;
pub(crate) mod settings;
pub(crate) mod softmax;
pub(crate) mod window;
