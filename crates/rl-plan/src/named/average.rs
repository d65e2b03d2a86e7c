//! The textbook methods for average reward.

use super::judge::{REFERENCE_SHARE, separation};
use super::sweeps::{Repeats, Sweeper};
use super::{chain_of, choice_of, initial_policy};
use crate::answer::Answer;
use crate::average::{self, Evaluation, Improver};
use crate::graph::NONE;
use crate::job::Job;
use crate::linear::Strategy;
use crate::model::Model;
use crate::options::Until;
use crate::vector::distance;
use crate::{Error, Method, Stop};

pub(super) fn solve(
    job: &mut Job<'_, '_>,
    model: &Model<'_>,
    start: Option<Vec<f64>>,
) -> Result<Answer, Error> {
    let tolerance = job.options.tolerance();
    match job.options.method {
        Method::Direct => {
            let choice = model.first_choice();
            let evaluation = Evaluation::new(model, choice, None, Strategy::Direct, job.budget)?;
            Ok(evaluation.certify(model, tolerance, 1)?.judged(tolerance, false))
        }
        Method::PolicyIteration => policy_iteration(job, model, start.as_deref()),
        _ => relative_value_iteration(job, model, start),
    }
}

fn policy_iteration(
    job: &mut Job<'_, '_>,
    model: &Model<'_>,
    start: Option<&[f64]>,
) -> Result<Answer, Error> {
    let policy = initial_policy(job, model, start)?;
    let (mut choice, mut rounds) = (choice_of(&policy), 0);
    if model.open_states().any(|state| choice[state] == NONE) {
        // A random policy is evaluated once, and gives way to its greedy one.
        let chain = model.follow(&policy)?;
        let bias = average::optimize(&chain, None, job.budget)?.evaluation.bias();
        let random = std::mem::replace(&mut choice, model.greedy(&bias));
        rounds += 1;
        job.show_improvement(rounds, &bias, &random, &choice)?;
    }
    let budget = job.budget;
    let search =
        average::iterate(&Improver::new(model, Vec::new()), choice, budget, |old, new| {
            rounds += 1;
            job.show_improvement(rounds, &old.bias(), &old.choice, new)
        })?;
    Ok(Answer { iterations: rounds, ..search.certify(model, job.options.tolerance())? })
}

/// Sweeps h ← h + ½ (T h − h), in which T h − h tends to the gains. The half step is the usual
/// cure for periodic models, on which full steps oscillate for ever.
fn relative_value_iteration(
    job: &mut Job<'_, '_>,
    model: &Model<'_>,
    start: Option<Vec<f64>>,
) -> Result<Answer, Error> {
    let (tolerance, time) = (job.options.tolerance(), job.budget.time_only());
    let exact =
        |model| average::optimize(model, None, time)?.certify(model, REFERENCE_SHARE * tolerance);
    let reference = exact(model)?;
    let mut sweeper = Sweeper::new(start.unwrap_or_else(|| vec![0.0; model.states()]));
    let (mut gains, mut previous) = (vec![0.0; model.states()], vec![0.0; model.states()]);
    let (mut choice, mut repeats) = (model.first_choice(), Repeats::default());
    let stop = loop {
        if job.options.until == Until::Sweeps(sweeper.count) {
            break Stop::Sweeps;
        } else if job.budget.is_spent(sweeper.count) {
            break Stop::Limit;
        }
        std::mem::swap(&mut gains, &mut previous);
        // Only differences matter, unless the end of an episode anchors the values at 0.
        let anchored = model.mdp.terminates() || model.mdp.space().is_terminal(0);
        let level = if anchored { 0.0 } else { sweeper.values[0] };
        let moved = sweeper.sweep(false, |values, state| {
            let (pair, value) = model.best(values, state);
            (choice[state], gains[state]) = (pair, value - values[state]);
            if pair == NONE { 0.0 } else { values[state] + 0.5 * gains[state] - level }
        });
        let (change, bound) = (distance(&gains, &previous), separation(&gains, &reference));
        job.show_sweep(sweeper.count, &gains, change, bound);
        // The gains cannot be resolved more finely than the values that they are differences of.
        let blurred = || bound <= 64.0 * f64::EPSILON * crate::vector::norm(&sweeper.values);
        match job.options.until {
            Until::Theta(theta) if change < theta => break Stop::Theta,
            Until::Tolerance(_) if bound <= tolerance => break Stop::Converged,
            Until::Sweeps(_) => {}
            _ if repeats.found(&sweeper.values, moved) || blurred() => break Stop::Precision,
            _ => {}
        }
    };
    let chain = chain_of(model, &choice)?;
    let own = Answer { choice, ..exact(&chain)? };
    let finished = matches!(stop, Stop::Converged | Stop::Precision);
    let bound = separation(&gains, &reference);
    let falls_short = separation(&gains, &own) > tolerance.max(2.0 * bound);
    let policy = if finished && falls_short { reference } else { own };
    let error_bound = bound.max(separation(&gains, &policy));
    let answer =
        Answer { error_bound, gains: Some(gains), stop, iterations: sweeper.count, ..policy };
    Ok(if finished { answer.judged(tolerance, false) } else { answer })
}
