//! Policy iteration: evaluate v = r_π + γ P_π v, make π greedy for v, and repeat until no state
//! changes. A state keeps its action on ties, so the method cannot flip between equal policies.

use super::sweeps::{Repeats, Sweeper};
use super::{Judge, Run, choice_of, evaluate_exactly, initial_policy};
use crate::average::Seen;
use crate::graph::{self, NONE};
use crate::howard::Howard;
use crate::job::Job;
use crate::model::Model;
use crate::options::Until;
use crate::total::Reduction;
use crate::{Error, Stop};
use rl_core::Policy;

pub(super) fn iterate(
    job: &mut Job<'_, '_>,
    judge: &Judge<'_>,
    reduction: &Reduction<'_>,
    start: Option<Vec<f64>>,
) -> Result<Run, Error> {
    let model = reduction.source;
    let mut policy = initial_policy(job, model, start.as_deref())?;
    let mut sweeper = Sweeper::new(start.unwrap_or_else(|| vec![0.0; model.states()]));
    let (mut rounds, mut seen) = (0, Seen::default());
    loop {
        let chain = model.follow(&policy)?;
        let ending = Reduction::new(&chain, job.mdp)?;
        let evaluated = match job.options.until {
            Until::Theta(theta) => sweep_until(theta, job, judge, &ending, &mut sweeper),
            _ => {
                let equations =
                    |chain| Ok(Howard::new(chain, Model::first_choice(chain), job.budget));
                sweeper.values = evaluate_exactly(&ending, equations)?;
                Stop::Precision
            }
        };
        let old = choice_of(&policy);
        let new = improve(reduction, &sweeper.values, &old);
        rounds += 1;
        job.show_improvement(rounds, &sweeper.values, &old, &new)?;
        // Rough evaluations may rightly lead back to an earlier policy; exact ones cannot.
        let stable = new == old || evaluated == Stop::Precision && !seen.is_new(&new);
        if stable || evaluated == Stop::Limit || job.budget.is_spent(rounds) {
            let stop = if stable { evaluated } else { Stop::Limit };
            return Ok(Run { values: sweeper.values, choice: Some(new), stop, iterations: rounds });
        }
        policy = Policy::from_pairs(model.mdp.space(), new)?;
    }
}

/// Evaluates a chain by sweeps from the last policy's values, until Δ < θ.
fn sweep_until(
    theta: f64,
    job: &mut Job<'_, '_>,
    judge: &Judge<'_>,
    ending: &Reduction<'_>,
    sweeper: &mut Sweeper,
) -> Stop {
    let (chain, mut repeats) = (ending.source, Repeats::default());
    ending.pin(&mut sweeper.values);
    while !job.budget.is_spent(sweeper.count) {
        let change =
            sweeper.sweep(job.options.in_place, |values, state| chain.best(values, state).1);
        sweeper.show(job, judge, &Reduction::unchanged(chain), change);
        if change < theta {
            return Stop::Theta;
        } else if repeats.found(&sweeper.values, change) {
            return Stop::Precision;
        }
    }
    Stop::Limit
}

/// The greedy choice, keeping the old one wherever only rounding tells them apart. At γ = 1 it is
/// made on the reduced model, and led to the end where all values ahead are −∞.
fn improve(reduction: &Reduction<'_>, values: &[f64], old: &[u32]) -> Vec<u32> {
    let Some(model) = reduction.model() else { return reduction.lift_choice(Vec::new()) };
    let (values, mut choice) = (reduction.project(values), reduction.project_choice(old));
    let largest = values.iter().filter(|v| v.is_finite()).fold(0.0f64, |size, v| size.max(v.abs()));
    for state in model.open_states() {
        let (best, value) = model.best(&values, state);
        let ahead = model.mdp.row(best as usize).iter().map(|(next, p)| p * values[next].abs());
        let size = ahead.sum::<f64>() + model.mdp.reward(best as usize).abs() + 1e-9 * largest;
        let noise = 4.0 * model.rounding(best as usize) * size;
        if value == f64::NEG_INFINITY {
            choice[state] = NONE;
        } else if choice[state] == NONE || value > model.q(&values, choice[state] as usize) + noise
        {
            choice[state] = best;
        }
    }
    if model.gamma == 1.0 {
        graph::make_proper(&model.mdp, &mut choice);
    }
    reduction.lift_choice(choice)
}
