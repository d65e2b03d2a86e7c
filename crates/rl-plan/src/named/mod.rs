//! The textbook methods, sweep for sweep.

mod average;
mod judge;
mod policies;
mod sweeps;

use crate::answer::Answer;
use crate::graph::NONE;
use crate::howard::Howard;
use crate::job::Job;
use crate::model::Model;
use crate::options::Until;
use crate::total::Reduction;
use crate::{Criterion, Error, Method, Stop};
use judge::Judge;
use rl_core::Policy;

/// Unless told otherwise, a method gives up after visiting this many transitions…
const DEFAULT_WORK: u64 = 20_000_000_000;
/// …and making this many sweeps.
const DEFAULT_SWEEPS: u64 = 10_000;

/// Where a method stopped, for the whole model.
struct Run {
    values: Vec<f64>,
    /// The method's own policy, if it keeps one.
    choice: Option<Vec<u32>>,
    /// `Precision` if it could do no more; the bound may still turn out to meet the tolerance.
    stop: Stop,
    iterations: u64,
}

pub(crate) fn solve(
    job: &mut Job<'_, '_>,
    model: &Model<'_>,
    start: Option<Vec<f64>>,
) -> Result<Answer, Error> {
    // A round of either kind of policy iteration costs as much as some twenty sweeps.
    let sweeps = (DEFAULT_WORK / (model.mdp.transitions() as u64 + 100)).max(DEFAULT_SWEEPS);
    job.budget.sweeps =
        job.options.max_sweeps.unwrap_or(match (job.options.method, job.options.until) {
            (_, Until::Sweeps(_)) => u64::MAX,
            (Method::ModifiedPolicyIteration, _)
            | (Method::PolicyIteration, Until::Tolerance(_)) => sweeps / 20,
            _ => sweeps,
        });
    if job.options.criterion == Criterion::Average {
        return average::solve(job, model, start);
    }
    let reduction = Reduction::new(model, job.mdp)?;
    let judge = Judge::new(job, &reduction);
    let run = match job.options.method {
        Method::Direct => {
            let values = evaluate_exactly(&reduction, |model| Howard::direct(model, job.budget))?;
            Run { values, choice: None, stop: Stop::Precision, iterations: 1 }
        }
        Method::PolicyIteration => policies::iterate(job, &judge, &reduction, start)?,
        _ => sweeps::iterate(job, &judge, &reduction, start)?,
    };
    judge.certify(run)
}

/// The values of a model without choices, from its equations.
fn evaluate_exactly<'a>(
    reduction: &'a Reduction<'a>,
    equations: impl FnOnce(&'a Model<'a>) -> Result<Howard<'a>, Error>,
) -> Result<Vec<f64>, Error> {
    let mut values = Vec::new();
    if let Some(model) = reduction.model() {
        values.resize(model.states(), 0.0);
        let rewards = model.mdp.csr().reward;
        equations(model)?.evaluate(rewards, &mut values, 2).ok_or(Error::IllConditioned)?;
    }
    Ok(reduction.lift(&values).into_owned())
}

/// Where policy iteration starts: the user's policy, or a deterministic one.
fn initial_policy(
    job: &Job<'_, '_>,
    model: &Model<'_>,
    start: Option<&[f64]>,
) -> Result<Policy, Error> {
    if let Some(policy) = job.options.initial_policy {
        return Ok(policy.clone());
    }
    let choice = start.map_or_else(|| model.first_choice(), |values| model.greedy(values));
    Ok(Policy::from_pairs(model.mdp.space(), choice)?)
}

/// The pair that a policy takes in each state, or [`NONE`] where it is random.
fn choice_of(policy: &Policy) -> Vec<u32> {
    let pair = |state| policy.pair(state).map_or(NONE, |pair| pair.index as u32);
    (0..policy.space().states()).map(pair).collect()
}

/// The model that follows a choice.
fn chain_of(model: &Model<'_>, choice: &[u32]) -> Result<Model<'static>, Error> {
    model.follow(&Policy::from_pairs(model.mdp.space(), choice.to_vec())?)
}
