//! The fast solvers. They may be heuristic, because what they find is verified afterwards.
//!
//! | File | Job |
//! |---|---|
//! | [`relevant`] | Leaves out the states that can reach no reward |
//! | [`by_components`] | Splits a model into strongly connected components, and settles the simple ones |
//! | [`lump`] | Solves a component that acts as one state |
//! | [`component`] | Solves one component, until its witnesses are small enough |
//! | [`witness`] | Searches for the witnesses |
//! | [`plateau`] | The same where a policy can linger on equal values |
//! | [`select`] | Chooses among the next three, from the structure of a model and the progress seen |
//! | [`gauss_seidel`] | For local or steered moves |
//! | [`modified`] | For models that mix fast |
//! | [`policy_iteration`] | For small models, certain moves, and whatever the others find slow |
//! | [`gain`] | The best average reward of an end component |
//! | [`long`] | The last resort, where 64 bits are too few for a proof |

pub(crate) mod by_components;
mod component;
pub(crate) mod gain;
mod gauss_seidel;
mod kernels;
pub(crate) mod long;
mod lump;
mod modified;
mod order;
mod plateau;
pub(crate) mod policy_iteration;
pub(crate) mod relevant;
pub(crate) mod select;
pub(crate) mod witness;
