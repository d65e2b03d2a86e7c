//! The fast solver. It may be heuristic, because its values are checked afterwards.
//!
//! [`engine`] chooses among a few parts, from the model's structure and the progress it sees:
//!
//! | Model | Method | Parts |
//! |---|---|---|
//! | A few states | Policy iteration on a dense table | [`small`] |
//! | No cycles | One backward pass | [`acyclic`] |
//! | Local or steered moves | Gauss–Seidel on a moving front | [`order`], [`blocks`], [`front`] |
//! | Fast mixing | Modified policy iteration | [`mixing`], [`greedy`], [`relax`], [`compact`] |
//! | Moderate mixing | The same, with accelerated sweeps | [`series`], [`krylov`] |
//! | Any other, or if those are slow | Policy iteration with multilevel evaluation | [`iterate`], [`greedy`], [`multilevel`], [`krylov`], [`factors`], [`matrix`] |

mod acyclic;
mod blocks;
mod compact;
mod engine;
mod factors;
mod front;
mod greedy;
mod iterate;
pub(crate) mod kernel;
mod krylov;
mod matrix;
mod mixing;
mod model;
mod multilevel;
mod order;
pub(crate) mod prefetch;
mod relax;
mod series;
mod small;
#[cfg(test)]
mod tests;
mod triangle;

use crate::budget::Budget;
use model::{Averaged, Model};
use rl_core::{Mdp, Policy};

/// Values to find, in rewards. At γ = 1 every state can end the episode, and a policy that does
/// not end it loses without bound.
pub(crate) struct Task<'a> {
    pub(crate) mdp: &'a Mdp,
    pub(crate) gamma: f64,
    /// The policy to evaluate, or `None` to optimise.
    pub(crate) policy: Option<&'a Policy>,
    /// Finite values to start from, 0 in terminal states.
    pub(crate) start: Option<&'a [f64]>,
    /// The error bound that the checker should find.
    pub(crate) tolerance: f64,
    pub(crate) budget: Budget,
}

/// Finite values, 0 in terminal states, and the work that they took.
pub(crate) struct Estimate {
    pub(crate) values: Vec<f64>,
    pub(crate) sweeps: u64,
}

/// Returns when the tolerance seems met, progress stalls or the budget is spent.
pub(crate) fn solve(task: &Task<'_>) -> Estimate {
    let Task { mdp, gamma, policy, start, tolerance, budget } = *task;
    let model = Model::new(mdp, gamma);
    let averaged = policy.filter(|_| model.chooses).map(|policy| Averaged::new(&model, policy));
    let model = averaged.as_ref().map_or(model, |averaged| averaged.model(&model));
    let leak = if gamma < 1.0 { 1.0 - gamma } else { 1e-4 };
    let mut aim = Aim { residual: 0.6 * tolerance * leak, budget, sweeps: 0 };
    let start = start.map(<[f64]>::to_vec);
    let values = model.split().enter(|| engine::solve(&model, start, &mut aim));
    Estimate { values, sweeps: aim.sweeps }
}

/// When to stop.
struct Aim {
    /// The largest |T v − v| that meets the tolerance, with room for rounding.
    residual: f64,
    budget: Budget,
    sweeps: u64,
}

impl Aim {
    /// A gain too small to change an action for.
    fn margin(&self) -> f64 {
        self.residual / 8.0
    }

    /// Counts some sweeps, and says whether more are allowed.
    fn spend(&mut self, sweeps: usize) -> bool {
        self.sweeps += sweeps as u64;
        !self.is_spent()
    }

    fn left(&self) -> u64 {
        self.budget.after(self.sweeps).sweeps
    }

    fn is_spent(&self) -> bool {
        self.budget.is_spent(self.sweeps)
    }
}
