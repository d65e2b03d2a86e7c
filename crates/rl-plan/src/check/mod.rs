//! The checkers, which prove error bounds from the model and the values alone.

pub(crate) mod discounted;
mod ties;

pub(crate) use ties::Ties;
