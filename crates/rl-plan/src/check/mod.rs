//! The checkers, which prove error bounds from the model and the values, whatever made them.

pub(crate) mod discounted;
pub(crate) mod gain;
pub(crate) mod plateau;
mod ties;
pub(crate) mod witness;

pub(crate) use ties::{Ties, ties};
