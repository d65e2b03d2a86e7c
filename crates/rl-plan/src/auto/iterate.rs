//! Policy iteration for models that mix slowly, evaluating only as closely as is useful.

use super::factors::SMALL;
use super::front::Front;
use super::greedy::Greedy;
use super::multilevel::Multilevel;
use super::order::Layers;
use super::{Aim, order};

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
    fixed: Option<&[u32]>,
    mut front: Option<Front>,
    aim: &mut Aim,
) -> Vec<f64> {
    let model = greedy.model;
    let last = if model.gamma < 1.0 { 0.0 } else { DAMPING.1 };
    let mut damping = if model.gamma == 1.0 && model.chooses { DAMPING.0 } else { last };
    let (mut least, mut idle, mut stuck) = (f64::INFINITY, 0, 0);
    let (mut solver, mut own) = (Multilevel::new(model.states()), Vec::new());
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
        let stalled = stuck > PATIENCE || solver.failures > 3 || idle > 100 + model.states();
        if !aim.spend(1) || size <= floor || stalled {
            break;
        }
        let changed = if round == 0 && model.chooses { model.states() } else { pass.changed };
        let renew = round == 0 || changed > 0 || damping > last;
        if renew && solver.release(3 * changed < model.states()) && fixed.is_none() {
            own = order::downstream_first(model, &greedy.policy);
        }
        let order = fixed.unwrap_or(&own);
        if renew {
            damping = (damping / 30.0).max(last);
            solver.update(|matrix| matrix.fill(model, &greedy.policy, order, damping));
        }
        // Rough evaluations could go round in circles, so they tighten while nothing is gained.
        let share = changed as f64 / model.states() as f64;
        let rough = (10.0 * share).min(0.03) * 0.8f64.powi(idle.min(200) as i32);
        let goal = rough.max(floor / size / 1.5).max(1e-12);
        if idle >= SLOW && front.is_none() && model.states() > SMALL && changed > 0 {
            tracing::debug!("the policy improves slowly: adding Gauss–Seidel sweeps");
            front = Some(Front::new(model, Layers::new(model)));
        }
        greedy.advance(|values, _, residual| {
            let b = order.iter().map(|&state| residual[state as usize] / size);
            let x = solver.solve(b, goal, aim);
            order.iter().zip(x).for_each(|(&state, x)| residual[state as usize] = size * x);
            if let Some(front) = front.as_mut().filter(|_| changed > 0 && !aim.is_spent()) {
                front.spread(values, residual, 4 + 2 * idle.min(16), aim);
            }
        });
        if aim.is_spent() {
            break;
        }
    }
    greedy.values
}
