//! The solver for models whose episodes end: those with γ < 1, and those in which every state can
//! end the episode and every policy that does not loses without bound.

use crate::answer::Answer;
use crate::budget::Budget;
use crate::check::witness;
use crate::howard::Howard;
use crate::model::Model;
use crate::vector::add;
use crate::{auto, graph};

/// Up to this many states, policy iteration takes microseconds and is exact.
pub(crate) const SMALL: usize = 200;

/// The sweeps after which solving equations promises more than sweeping on.
pub(crate) const PATIENCE: u64 = 20_000;

/// Tries the fast solver on a large model, and falls back on policy iteration.
pub(crate) fn solve(
    model: &Model<'_>,
    start: Option<&[f64]>,
    tolerance: f64,
    budget: Budget,
) -> Answer {
    let mut estimate = start.map(<[f64]>::to_vec);
    let (mut sweeps, mut aim) = (0, tolerance);
    for _ in 0..if model.states() > SMALL { 2 } else { 0 } {
        let found = auto::solve(&auto::Task {
            mdp: &model.mdp,
            gamma: model.gamma,
            policy: None,
            start: estimate.as_deref(),
            tolerance: aim,
            budget: budget.at_most(PATIENCE).after(sweeps),
        });
        sweeps += found.sweeps;
        let choice = model.greedy(&found.values);
        let bound = witness::quick(model, &found.values, &choice);
        if bound <= tolerance {
            return Answer::new(found.values, choice, bound, sweeps).judged(tolerance, false);
        }
        estimate = Some(found.values);
        aim *= tolerance / bound / 2.0;
        if aim < 1e-4 * tolerance {
            break;
        }
    }
    finish(model, estimate, sweeps, tolerance, budget)
}

/// Goes on by policy iteration from an estimate that took `sweeps`.
pub(crate) fn finish(
    model: &Model<'_>,
    estimate: Option<Vec<f64>>,
    sweeps: u64,
    tolerance: f64,
    budget: Budget,
) -> Answer {
    let mut choice = match &estimate {
        Some(values) => model.greedy(values),
        None if model.gamma < 1.0 || !model.has_choices() => model.first_choice(),
        None => vec![graph::NONE; model.states()],
    };
    if model.gamma == 1.0 && model.has_choices() {
        graph::make_proper(&model.mdp, &mut choice);
    }
    let mut values = estimate.unwrap_or_else(|| vec![0.0; model.states()]);
    let mut howard = Howard::new(model, choice, budget.after(sweeps));
    if !howard.is_spent() {
        tracing::debug!(states = model.states(), sweeps, "solving by policy iteration");
        howard.optimize(model.mdp.csr().reward, &mut values);
    }
    let mut bound = witness::quick(model, &values, &howard.choice);
    if bound > tolerance && !howard.is_spent() {
        correct(&mut howard, &mut values);
        bound = witness::quick(model, &values, &howard.choice);
    }
    let (choice, rounds, spent) = (howard.choice.clone(), howard.rounds, howard.is_spent());
    if bound > tolerance && !budget.time_only().is_spent(0) {
        bound = bound.min(witness::solved(howard, &values));
    }
    let spent = spent || budget.time_only().is_spent(0);
    Answer::new(values, choice, bound, sweeps + rounds).judged(tolerance, spent)
}

/// Solves for the error in `values`, whose own rewards are the advantages. Being small, it shows
/// gains that are lost in the last digit of the values but add up over many steps.
fn correct(howard: &mut Howard<'_>, values: &mut [f64]) {
    let model = howard.model;
    let advantages = model.mdp.space().iter().map(|pair| {
        let advantage = model.advantage(values, pair.state, pair.index);
        let chosen = howard.choice[pair.state] as usize == pair.index;
        if chosen { advantage.value } else { advantage.lower() }
    });
    let advantages: Vec<_> = advantages.collect();
    let mut errors = vec![0.0; values.len()];
    howard.optimize(&advantages, &mut errors);
    add(values, &errors);
}
