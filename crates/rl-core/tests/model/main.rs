//! Models, policies and operators, through the public API.

mod building;
mod operators;
mod policies;
mod sampling;
