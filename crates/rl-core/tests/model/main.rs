//! Models, policies and operators, through the public API.

mod arrays;
mod building;
mod features;
mod labels;
mod operators;
mod policies;
mod sampling;
