//! The learning methods, each an [`Agent`](crate::Agent).

mod bandits;
mod batch;
mod differential;
mod double_q;
mod dyna;
mod gradient;
mod monte_carlo;
mod n_step;
mod off_policy;
mod sweeping;
mod td;
mod td_control;
mod td_lambda;
mod thompson;

pub use bandits::{Ucb, ValueBandit};
pub use batch::BatchTd;
pub use differential::DifferentialSarsa;
pub use double_q::DoubleQ;
pub use dyna::Dyna;
pub use gradient::GradientBandit;
pub(crate) use gradient::Pace;
pub use monte_carlo::MonteCarlo;
pub use n_step::NStep;
pub use off_policy::{OffPolicyMonteCarlo, Sampling};
pub use sweeping::PrioritizedSweeping;
pub use td::Td;
pub(crate) use td_control::Backup;
pub use td_control::TdControl;
pub use td_lambda::{TdLambda, TraceControl};
pub use thompson::Thompson;
