//! Modified policy iteration for models that forget where they started within some hundred steps.

use super::kernels::{Greedy, InPlace, Neumann, Progress, Relaxation, Request, SlicedEll};
use crate::model::Model;
use crate::tuning::{PATIENCE, WIDE};
use crate::work::Target;
/// Turns the residual of a policy into a correction.
pub(super) enum Evaluator {
    Narrow(SlicedEll, Relaxation<f32>),
    Wide(Relaxation<f64>),
    Accelerated(Box<Neumann>),
}

/// Iterates while the evaluator keeps up, and says whether there is nothing more to do.
pub(super) fn solve(greedy: &mut Greedy, mut evaluator: Evaluator, target: &mut Target) -> bool {
    let model = greedy.model;
    let (mut least, mut idle, mut first) = (f64::INFINITY, 0, true);
    while idle < PATIENCE && !target.work.is_spent() {
        let pass = greedy.improve(target.margin());
        let (centre, size) = model.centred(pass.residual);
        tracing::trace!(size, pass.changed, "improved");
        let floor = target.residual.uniform().max(greedy.noise());
        if !target.work.spend(1) || size <= floor {
            greedy.advance(|_, _, correction| correction.fill(model.offset(centre)));
            return true;
        }
        (least, idle) = if size < least / 2.0 { (size, 0) } else { (least, idle + 1) };
        // While the policy is changing, evaluating it closely is wasted work.
        let share = pass.share(model, std::mem::take(&mut first));
        let rough = size * (share / 2.0).min(0.1);
        let goal = if rough < 30.0 * floor { floor } else { rough };
        let progress = greedy.advance(|_, policy, residual| {
            let extent = pass.residual;
            evaluator.correct(
                model,
                &mut Request { policy, changed: share, residual, extent, goal, target },
            )
        });
        match progress {
            Progress::Slow => break,
            // If no action can change, the verifier's pass may as well be the next one.
            Progress::Reached if goal == floor && greedy.is_settled(target.margin()) => {
                return true;
            }
            _ => {}
        }
    }
    target.work.is_spent()
}

impl Evaluator {
    pub(super) fn accelerated(model: &Model) -> Self {
        Self::Accelerated(Box::new(Neumann::new(model)))
    }

    pub(super) fn plain(model: &Model) -> Self {
        if model.width() >= WIDE.0 || model.shares_heavily() {
            return Self::Wide(Relaxation::new(model));
        }
        let relaxation = Relaxation::new(model);
        Self::Narrow(SlicedEll::new(model.states(), relaxation.split), relaxation)
    }

    /// Sweeps go on while each leaves less of the residual than the next method would for the cost.
    fn correct(&mut self, model: &Model, request: &mut Request) -> Progress {
        let policy = request.policy;
        match self {
            Self::Narrow(rows, relaxation) => {
                rows.hold(model, policy);
                relaxation.correct(model, request, 0.94, rows)
            }
            Self::Wide(relaxation) => {
                relaxation.correct(model, request, 0.4, &mut InPlace::new(model, policy))
            }
            Self::Accelerated(series) => series.correct(model, request),
        }
    }
}
