//! The solver for models whose episodes end: those with γ < 1, and those in which every state can
//! end the episode and every policy that does not loses without bound.

use crate::answer::Answer;
use crate::budget::Budget;
use crate::check::plateau::Side;
use crate::check::witness;
use crate::howard::Howard;
use crate::model::Model;
use crate::vector::{add, norm};
use crate::{auto, graph};

/// Up to this many states, policy iteration takes microseconds and is exact.
pub(crate) const SMALL: usize = 200;

/// The sweeps after which solving equations promises more than sweeping on.
pub(crate) const PATIENCE: u64 = 20_000;

/// Tries the methods that suit the model, fastest first, and keeps the best answer.
pub(crate) fn solve(
    model: &Model<'_>,
    start: Option<&[f64]>,
    tolerance: f64,
    budget: Budget,
) -> Answer {
    let free = |pair| model.mdp.reward(pair) == 0.0 && model.leak(pair) == 0.0;
    let (flat, large) = ((0..model.mdp.pairs()).any(free), model.states() > SMALL);
    let usual = |budget| match large {
        true => by_sweeps(model, start, tolerance, budget),
        false => finish(model, start.map(<[f64]>::to_vec), 0, tolerance, budget),
    };
    let careful = |budget| over_plateaus(model, tolerance, budget);
    // Where tied actions can linger, the usual way is slow to find that it has failed.
    let careful_first = flat && large && model.has_choices() && graph::has_loops(&model.mdp, free);
    let first = if careful_first { careful(budget) } else { usual(budget) };
    let left = budget.after(first.iterations);
    if !flat || first.error_bound <= tolerance || left.is_spent(0) {
        return first;
    }
    let second = if careful_first { usual(left) } else { careful(left) };
    let iterations = first.iterations + second.iterations;
    let best = if second.error_bound < first.error_bound { second } else { first };
    Answer { iterations, ..best }.judged(tolerance, budget.is_spent(iterations))
}

/// Runs the fast solver, and goes on by policy iteration if that is not enough.
fn by_sweeps(model: &Model<'_>, start: Option<&[f64]>, tolerance: f64, budget: Budget) -> Answer {
    let mut estimate = start.map(<[f64]>::to_vec);
    let (mut sweeps, mut aim) = (0, tolerance);
    for _ in 0..2 {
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
        let mut bound = witness::quick(model, &found.values, &choice);
        if bound > tolerance {
            bound = bound.min(witness::ranked(model, &found.values, &choice));
        }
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

/// A policy that ends every episode: greedy for an estimate, or else heading straight for the end.
fn proper_choice(model: &Model<'_>, estimate: Option<&[f64]>) -> Vec<u32> {
    let mut choice = match estimate {
        _ if !model.has_choices() => return model.first_choice(),
        Some(values) => model.greedy(values),
        None if model.gamma < 1.0 => model.first_choice(),
        None => vec![graph::NONE; model.states()],
    };
    if model.gamma == 1.0 {
        graph::make_proper(&model.mdp, &mut choice);
    }
    choice
}

/// Goes on by policy iteration from an estimate that took `sweeps`.
pub(crate) fn finish(
    model: &Model<'_>,
    estimate: Option<Vec<f64>>,
    sweeps: u64,
    tolerance: f64,
    budget: Budget,
) -> Answer {
    let choice = proper_choice(model, estimate.as_deref());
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

/// Policy iteration with a tiny toll on each step, so that it prefers the quickest of nearly equal
/// policies, whose equations are far from singular. The bound is for the model without the toll.
fn over_plateaus(model: &Model<'_>, tolerance: f64, budget: Budget) -> Answer {
    tracing::debug!(states = model.states(), "solving by policy iteration with a toll");
    let rewards = model.mdp.csr().reward;
    let mut choice = vec![graph::NONE; model.states()];
    let prize = |pair: usize| rewards[pair] > 0.0 && model.leak(pair) > 0.0;
    graph::steer_to(&model.mdp, &mut choice, |_| true, prize);
    graph::steer(&model.mdp, &mut choice, |_| true);
    let mut howard = Howard::new(model, choice, budget);
    let (mut values, toll) = (vec![0.0; model.states()], 1e-13 * norm(rewards));
    howard.optimize(&rewards.iter().map(|reward| reward - toll).collect::<Vec<_>>(), &mut values);
    howard.evaluate(rewards, &mut values, 1);
    let sides = [Side::Below(&howard.choice), Side::Above];
    let [low, high] = sides.map(|side| side.limit(model));
    model.open_states().for_each(|state| values[state] = values[state].max(low).min(high));

    // The witnesses start with a margin for each step of the policy, as far as the tolerance goes.
    let step = (1e-5 * tolerance).max(16.0 * f64::EPSILON * norm(&values));
    let mut lift = vec![0.0; model.states()];
    howard.evaluate(&vec![step; rewards.len()], &mut lift, 1);
    let room = 2e4 * step;
    lift.iter_mut().for_each(|lift| *lift = room + lift.clamp(0.0, room));
    let time = budget.time_only();
    let sides = [Side::Below(&howard.choice), Side::Above];
    let bound = sides.map(|side| side.raise(model, &values, &lift, step, time));
    let spent = howard.is_spent();
    Answer::new(values, howard.choice, bound[0].max(bound[1]), howard.rounds)
        .judged(tolerance, spent)
}
