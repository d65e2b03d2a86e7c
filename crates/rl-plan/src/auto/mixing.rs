//! Modified policy iteration for models that soon forget where they started.

use super::Aim;
use super::compact::Compact;
use super::greedy::Greedy;
use super::kernel::{Split, dot};
use super::krylov::{Criterion, Krylov};
use super::model::Model;
use super::prefetch;
use super::relax::{Progress, Relaxation, Request};
use fearless_simd::{Level, dispatch};

/// Rows at least this wide are swept where they lie: copying them would cost more than it saves.
const WIDE: usize = 32;

/// The rounds without halving the residual after which the iteration is given up.
const PATIENCE: usize = 16;

enum Evaluator {
    Narrow(Compact, Relaxation<f32>),
    Wide(Relaxation<f64>),
    /// Beside wide rows, the vectors of a Krylov method cost little.
    Accelerated(Krylov),
}

/// Iterates while the model mixes fast, and says whether there is nothing more to do.
pub(super) fn solve(greedy: &mut Greedy, aim: &mut Aim) -> bool {
    let model = greedy.model;
    let mut evaluator = Evaluator::new(model);
    let (mut least, mut idle) = (f64::INFINITY, 0);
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
        let share = pass.changed as f64 / model.states() as f64;
        let rough = size * (share / 2.0).min(0.1);
        let goal = if rough < 30.0 * floor { floor } else { rough };
        let progress = greedy.advance(|_, policy, residual| {
            evaluator
                .correct(model, &mut Request { policy, residual, extent: pass.residual, goal, aim })
        });
        match (progress, &evaluator) {
            (Progress::Slow, Evaluator::Wide(_)) => {
                tracing::debug!("plain sweeps are slow: accelerating them");
                evaluator = Evaluator::Accelerated(Krylov::new(model.states()));
            }
            (Progress::Slow, _) => break,
            // If no action can change, the checker's pass may as well be the next one.
            (Progress::Reached, _) if goal == floor && greedy.is_settled(aim.margin()) => {
                return true;
            }
            _ => {}
        }
    }
    false
}

impl Evaluator {
    fn new(model: &Model) -> Self {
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
            Self::Wide(relaxation) => relaxation.correct(model, request, 0.4, |first, x, out| {
                product(model, policy, first, x, out)
            }),
            Self::Accelerated(krylov) => accelerate(model, krylov, request),
        }
    }
}

/// Sets `out` to the part of γP_π x that begins with state `first`.
fn product(model: &Model, policy: &[u32], first: usize, x: &[f64], out: &mut [f64]) {
    dispatch!(Level::new(), simd => for (state, out) in (first..).zip(out) {
        *out = 0.0;
        if !model.pairs(state).is_empty() {
            prefetch::ahead(&model.rows, policy, state);
            *out = model.gamma * dot(simd, &model.rows, policy[state] as usize, x);
        }
    });
}

/// Each direction is the residual plus the offset that would remove its mean.
fn accelerate(model: &Model, krylov: &mut Krylov, request: &mut Request) -> Progress {
    const MEMORY: usize = 12;
    let split = Split::new(model.states(), model.states() * model.width());
    let weight = if model.closed { model.gamma / model.states() as f64 } else { 0.0 };
    let scale = request.extent.size();
    krylov.restart().iter_mut().zip(&*request.residual).for_each(|(r, d)| *r = d / scale);
    let mut lengths = vec![krylov.length()];
    let progress = loop {
        krylov.step(MEMORY, Criterion::Residual, |r, z, image| {
            split.map(image.chunks_mut(split.size), |first, out| {
                product(model, request.policy, first, r, out);
            });
            let gain = weight * r.iter().sum::<f64>();
            z.iter_mut().zip(r).for_each(|(z, r)| *z = r + model.offset(gain));
            image.iter_mut().zip(r).for_each(|(image, r)| *image = r + gain - *image);
        });
        let length = krylov.length();
        lengths.push(length);
        let lags = lengths.iter().nth_back(MEMORY).is_some_and(|old| length >= 0.15 * old);
        if !request.aim.spend(1) || lags {
            break Progress::Slow;
        } else if krylov.size() * scale <= request.goal {
            break Progress::Reached;
        }
    };
    tracing::trace!(steps = lengths.len() - 1, "evaluated");
    request.residual.iter_mut().zip(&krylov.x).for_each(|(out, x)| *out = scale * x);
    progress
}
