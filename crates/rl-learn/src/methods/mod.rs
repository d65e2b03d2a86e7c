//! The learning methods, each an [`Agent`](crate::Agent).

mod bandits;
mod td;
mod td_control;
mod td_lambda;
mod thompson;

pub use bandits::{GradientBandit, Ucb, ValueBandit};
pub use td::Td;
pub use td_control::TdControl;
pub use td_lambda::{TdLambda, TraceControl};
pub use thompson::Thompson;
