//! Modified policy iteration for models that forget where they started within some hundred steps.

use super::Aim;
use super::compact::Compact;
use super::greedy::Greedy;
use super::model::Model;
use super::relax::{Progress, Relaxation, Request};
use super::series::Series;

/// Rows at least this wide are swept where they lie: copying them would cost more than it saves.
const WIDE: usize = 32;

/// The rounds without halving the residual after which the iteration is given up.
const PATIENCE: usize = 16;

/// Turns the residual of a policy into a correction.
pub(super) enum Evaluator {
    Narrow(Compact, Relaxation<f32>),
    Wide(Relaxation<f64>),
    Accelerated(Box<Series>),
}

/// Iterates while the evaluator keeps up, and says whether there is nothing more to do.
pub(super) fn solve(greedy: &mut Greedy, mut evaluator: Evaluator, aim: &mut Aim) -> bool {
    let model = greedy.model;
    let (mut least, mut idle, mut first) = (f64::INFINITY, 0, true);
    while idle < PATIENCE && !aim.is_spent() {
        let pass = greedy.improve(aim.margin());
        let (centre, size) = model.centred(pass.residual);
        tracing::trace!(size, pass.changed, "improved");
        let floor = aim.residual.max(greedy.noise());
        if !aim.spend(1) || size <= floor {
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
                &mut Request { policy, changed: share, residual, extent, goal, aim },
            )
        });
        match progress {
            Progress::Slow => break,
            // If no action can change, the checker's pass may as well be the next one.
            Progress::Reached if goal == floor && greedy.is_settled(aim.margin()) => {
                return true;
            }
            _ => {}
        }
    }
    aim.is_spent()
}

impl Evaluator {
    pub(super) fn accelerated(model: &Model) -> Self {
        Self::Accelerated(Box::new(Series::new(model)))
    }

    pub(super) fn plain(model: &Model) -> Self {
        if model.width() >= WIDE {
            return Self::Wide(Relaxation::new(model));
        }
        let relaxation = Relaxation::new(model);
        Self::Narrow(Compact::new(model.states(), relaxation.split), relaxation)
    }

    /// Sweeps go on while each leaves less of the residual than the next method would for the cost.
    fn correct(&mut self, model: &Model, request: &mut Request) -> Progress {
        let policy = request.policy;
        match self {
            Self::Narrow(rows, relaxation) => {
                rows.hold(model, policy);
                relaxation
                    .correct(model, request, 0.94, |first, x, out| rows.product(first, x, out))
            }
            Self::Wide(relaxation) => relaxation
                .correct(model, request, 0.4, |first, x, out| model.product(policy, first, x, out)),
            Self::Accelerated(series) => series.correct(model, request),
        }
    }
}
