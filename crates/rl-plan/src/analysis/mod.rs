//! What else can be said of a model or a policy.

mod grade;
mod occupancy;
mod start;
mod structure;
mod system;

pub use grade::Grade;
pub use occupancy::{occupancy, stationary_distribution};
pub use start::start_value;
pub use structure::{Analysis, never_ending};
pub use system::System;
