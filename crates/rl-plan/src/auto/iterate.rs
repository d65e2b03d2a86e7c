//! Policy iteration for models that mix slowly, evaluating only as closely as is useful.

use super::front::Front;
use super::greedy::Greedy;
use super::model::Model;
use super::multilevel::Multilevel;
use super::order::Layers;
use super::{Aim, order};
use crate::linear;

/// At γ = 1 a policy that never ends has a singular matrix. Adding δ to the diagonal makes the
/// correction that of λ-policy iteration, which is finite, and δ falls from the first to the last.
const DAMPING: (f64, f64) = (1e-3, 1e-15);

/// The rounds after which a residual that no change of policy explains is taken for rounding.
const PATIENCE: usize = 6;

/// The rounds without halving the residual after which a front is worth building.
const SLOW: usize = 10;

/// Improves and evaluates until the aim is reached or progress stops.
///
/// Without a `fixed` order of the states, each policy gets its own. A `front` carries each round's
/// gains further than the one step of plain policy iteration.
pub(super) fn solve(
    mut greedy: Greedy,
    fixed: Option<Vec<u32>>,
    mut front: Option<Front>,
    aim: &mut Aim,
) -> Vec<f64> {
    let model = greedy.model;
    let last = if model.gamma < 1.0 { 0.0 } else { DAMPING.1 };
    let mut damping = if model.gamma == 1.0 && model.chooses { DAMPING.0 } else { last };
    let mut evaluator = Evaluator::new(model, fixed);
    let (mut least, mut idle, mut stuck) = (f64::INFINITY, 0, 0);
    for round in 0.. {
        let pass = greedy.improve(aim.margin());
        let (size, noise) = (pass.residual.size(), greedy.noise());
        tracing::trace!(size, pass.changed, "improved");
        if size < least / 2.0 || damping > last {
            (least, idle, stuck) = (size, 0, 0);
        } else {
            idle += 1;
            stuck += usize::from(pass.changed == 0 || size < 100.0 * noise);
        }
        let floor = aim.residual.max(noise);
        let stalled = stuck > PATIENCE || evaluator.has_failed() || idle > 100 + model.states();
        if !aim.spend(1) || size <= floor || stalled {
            break;
        }
        let share = pass.share(model, round == 0);
        if round == 0 || share > 0.0 || damping > last {
            damping = (damping / 30.0).max(last);
            evaluator.update(model, &greedy.policy, damping, share);
        }
        if idle >= SLOW && front.is_none() && share > 0.0 {
            tracing::debug!("the policy improves slowly: adding Gauss–Seidel sweeps");
            front = Some(Front::new(model, Layers::new(model)));
        }
        // Rough evaluations could go round in circles, so they tighten while nothing is gained.
        let rough = (10.0 * share).min(0.03) * 0.8f64.powi(idle.min(200) as i32);
        let goal = rough.max(floor / size / 1.5).max(1e-7);
        greedy.advance(|values, _, residual| {
            evaluator.correct(residual, size, goal, aim);
            if let Some(front) = front.as_mut().filter(|_| share > 0.0 && !aim.is_spent()) {
                front.spread(values, residual, 4 + 2 * idle.min(16), aim);
            }
        });
        if aim.is_spent() {
            break;
        }
    }
    greedy.values
}

/// Turns the residual of a policy into a correction.
enum Evaluator {
    Direct(Option<Box<linear::Solver>>),
    Krylov { solver: Box<Multilevel>, order: Vec<u32>, fixed: bool },
}

impl Evaluator {
    /// Factorising wins on few states, and on some more if their order makes a narrow band.
    fn new(model: &Model, fixed: Option<Vec<u32>>) -> Self {
        let most = if fixed.is_some() && model.gamma >= 0.99 { 1024 } else { 128 };
        if model.states() <= most {
            tracing::debug!("there are few states: evaluating by factorisation");
            return Self::Direct(None);
        }
        let solver = Box::new(Multilevel::new(model.states()));
        Self::Krylov { solver, fixed: fixed.is_some(), order: fixed.unwrap_or_default() }
    }

    fn has_failed(&self) -> bool {
        matches!(self, Self::Krylov { solver, .. } if solver.failures > 3)
    }

    /// Takes a new policy, which differs from the last in a `share` of the states.
    fn update(&mut self, model: &Model, policy: &[u32], damping: f64, share: f64) {
        match self {
            Self::Direct(solver) => {
                let mut matrix = linear::Matrix::with_capacity(policy.len());
                for (state, pair) in policy.iter().map(|&pair| pair as usize).enumerate() {
                    if model.pairs(state).is_empty() {
                        matrix.end_row(1.0);
                        continue;
                    }
                    model.rows.row(pair).iter().for_each(|(s, p)| matrix.add(s, model.gamma * p));
                    matrix.end_row(model.leak(pair) + damping);
                }
                *solver = Some(Box::new(linear::Solver::new(matrix, linear::Strategy::Any)));
            }
            Self::Krylov { solver, order, fixed } => {
                if solver.release(share < 1.0 / 3.0) && !*fixed {
                    *order = order::downstream_first(model, policy);
                }
                solver.update(|matrix| matrix.fill(model, policy, order, damping));
            }
        }
    }

    /// May leave the share `goal` of a residual whose largest entry is `size`.
    fn correct(&mut self, residual: &mut [f64], size: f64, goal: f64, aim: &mut Aim) {
        match self {
            Self::Direct(solver) => solver.iter_mut().for_each(|solver| solver.solve(residual)),
            Self::Krylov { solver, order, .. } => {
                let b = order.iter().map(|&state| residual[state as usize] / size);
                let x = solver.solve(b, goal, aim);
                order.iter().zip(x).for_each(|(&state, x)| residual[state as usize] = size * x);
            }
        }
        if !residual.iter().all(|x| x.abs() < 1e200) {
            residual.fill(0.0);
        }
    }
}
