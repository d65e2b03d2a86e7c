//! Exact policy evaluation: v = (I − γP_π)⁻¹ r_π.
//!
//! The inverse is never formed. The matrix is factorised, one strongly connected component at a
//! time, and the result is exact but for rounding.

use super::{Monitor, Run};
use crate::criteria::{Question, Rule};
use crate::graph::regular_rows;
use crate::linear::{Side, Solver, Stage};
use crate::model::Model;
use crate::numbers::{NONE, add};
use crate::work::Work;
use crate::{Criterion, Error, Stop};
use rl_core::Policy;

/// The values of a policy. The first `stage` decides whether the solver may turn to iteration.
pub(super) fn evaluate(model: &Model, policy: &Policy, stage: Stage, work: &mut Work) -> Vec<f64> {
    let chain = model.follow(policy);
    let chain = chain.model();
    let (rows, losing) = regular_rows(&chain);
    let mut solver = Solver::new(&chain, &rows, stage);
    let mut v = vec![0.0; chain.states()];
    // The first pass solves (I − γP_π) v = r_π. Later ones solve for what rounding has left.
    for _ in 0..if solver.is_exact() { 1 } else { 3 } {
        let residual = |(state, &row): (usize, &u32)| match row {
            NONE => 0.0,
            row => chain.advantage(&v, state, row as usize).value,
        };
        let mut x: Vec<_> = rows.iter().enumerate().map(residual).collect();
        solver.solve((&chain, &rows), Side::Values, &mut x, 0.0, work);
        add(&mut v, &x);
    }
    losing.into_iter().for_each(|state| v[state] = f64::NEG_INFINITY);
    v
}

pub(super) fn solve(
    question: Question,
    policy: &Policy,
    monitor: &mut Monitor,
) -> Result<Run, Error> {
    let values = match question.criterion {
        // The gain and the bias of a chain come from the same equations, class by class.
        Criterion::Average => monitor.reference(None)?.proven.values.clone(),
        _ => evaluate(&question.model(), policy, Stage::Factorise, &mut monitor.work.uncapped()),
    };
    Ok(Run { values, policy: None, stop: Stop::Converged, iterations: 1 })
}

/// Refuses a policy whose factors would be too large.
pub(crate) fn check_size(question: Question) -> Result<(), Error> {
    let Rule::Follow(policy) = question.rule else { return Ok(()) };
    let chain = question.model().follow(policy);
    let chain = chain.model();
    let rows = if question.criterion == Criterion::Average {
        chain.first_policy()
    } else {
        regular_rows(&chain).0
    };
    Solver::too_large(&chain, &rows).map_or(Ok(()), |states| {
        Err(Error::Unfit(format!(
            "`direct` does not fit this model: {states} states all lead to each other, and their \
             LU factors would take gigabytes or hours; use `auto` or `iterative`"
        )))
    })
}
