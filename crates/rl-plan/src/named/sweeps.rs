//! Iterative evaluation, value iteration, Gauss–Seidel and modified policy iteration.
//!
//! Each repeats v ← maxₐ (r + γ P v), which for evaluation has one action to choose from. With
//! γ < 1 a sweep that changes no value by more than Δ leaves an error of at most γΔ / (1 − γ).

use super::{Judge, Run};
use crate::graph::NONE;
use crate::job::Job;
use crate::model::Model;
use crate::options::Until;
use crate::total::Reduction;
use crate::vector::gap;
use crate::{Error, Method, Planner, Stop};

/// Values, and the sweeps that update them.
pub(super) struct Sweeper {
    pub(super) values: Vec<f64>,
    /// Sweeps so far.
    pub(super) count: u64,
    scratch: Vec<f64>,
}

impl Sweeper {
    pub(super) fn new(values: Vec<f64>) -> Self {
        Self { scratch: Vec::new(), values, count: 0 }
    }

    /// Sets each state's value to `backup`, in order of state. Returns Δ.
    #[inline]
    pub(super) fn sweep(
        &mut self,
        in_place: bool,
        mut backup: impl FnMut(&[f64], usize) -> f64,
    ) -> f64 {
        let Self { values, scratch, count } = self;
        let mut change = 0.0;
        scratch.resize(if in_place { scratch.len() } else { values.len() }, 0.0);
        for state in 0..values.len() {
            let value = backup(values, state);
            let moved = gap(value, values[state]);
            change = if moved > change { moved } else { change };
            *(if in_place { &mut values[state] } else { &mut scratch[state] }) = value;
        }
        if !in_place {
            std::mem::swap(values, scratch);
        }
        *count += 1;
        change
    }

    /// Shows the last sweep to the observer, if there is one.
    pub(super) fn show(
        &self,
        job: &mut Job<'_, '_>,
        judge: &Judge<'_>,
        stage: &Reduction<'_>,
        change: f64,
    ) {
        if job.is_watched() {
            let values = stage.lift(&self.values);
            job.show_sweep(self.count, &values, change, judge.bound(&values));
        }
    }
}

/// Notices when rounded sweeps return to earlier values, after which they can only repeat. As in
/// Brent's cycle detection, it remembers the values at doubling intervals.
#[derive(Default)]
pub(super) struct Repeats {
    saved: Vec<f64>,
    calls: u64,
}

impl Repeats {
    pub(super) fn found(&mut self, values: &[f64], change: f64) -> bool {
        let repeated = change == 0.0 || self.saved == values;
        self.calls += 1;
        if self.calls.is_power_of_two() {
            values.clone_into(&mut self.saved);
        }
        repeated
    }
}

pub(super) fn iterate(
    job: &mut Job<'_, '_>,
    judge: &Judge<'_>,
    reduction: &Reduction<'_>,
    start: Option<Vec<f64>>,
) -> Result<Run, Error> {
    let options = job.options;
    let whole = Reduction::unchanged(reduction.source);
    let stage = if sweeps_suffice(job, reduction) { &whole } else { reduction };
    let model = stage.model().unwrap_or(reduction.source);
    let mut values = start.unwrap_or_else(|| vec![0.0; reduction.source.states()]);
    if !matches!(options.until, Until::Sweeps(_)) {
        reduction.pin(&mut values);
    }
    let mut sweeper = Sweeper::new(stage.project(&values).into_owned());
    let modified = options.method == Method::ModifiedPolicyIteration;
    let in_place = !modified && (options.in_place || options.method == Method::GaussSeidel);
    let (mut choice, mut shown) = (vec![NONE; model.states()], vec![NONE; values.len()]);
    let (mut rounds, mut repeats) = (0, Repeats::default());
    let stop = loop {
        if options.until == Until::Sweeps(rounds) {
            break Stop::Sweeps;
        } else if job.budget.is_spent(rounds) {
            break Stop::Limit;
        }
        rounds += 1;
        if modified && job.is_watched() {
            let new = stage.lift_choice(model.greedy(&sweeper.values));
            job.show_improvement(rounds, &stage.lift(&sweeper.values), &shown, &new)?;
            shown = new;
        }
        let change = sweeper.sweep(in_place, |values, state| {
            let (pair, value) = model.best(values, state);
            choice[state] = pair;
            value
        });
        sweeper.show(job, judge, stage, change);
        match options.until {
            Until::Theta(theta) if change < theta => break Stop::Theta,
            Until::Tolerance(_) if judge.accepts(&stage.lift(&sweeper.values), change) => {
                break Stop::Converged;
            }
            Until::Tolerance(_) if judge.is_hopeless() => break Stop::Precision,
            Until::Sweeps(_) => {}
            _ if repeats.found(&sweeper.values, change) => break Stop::Precision,
            _ => {}
        }
        let evaluations = options.evaluation_sweeps.unwrap_or(Planner::EVALUATION_SWEEPS);
        for _ in (0..evaluations).take_while(|_| modified) {
            let change = sweeper
                .sweep(options.in_place, |values, state| follow(model, &choice, values, state));
            sweeper.show(job, judge, stage, change);
            if job.budget.time_only().is_spent(0) || change == 0.0 {
                break;
            }
        }
    };
    Ok(Run {
        values: stage.lift(&sweeper.values).into_owned(),
        choice: None,
        stop,
        iterations: rounds,
    })
}

#[inline]
fn follow(model: &Model<'_>, choice: &[u32], values: &[f64], state: usize) -> f64 {
    if choice[state] == NONE { 0.0 } else { model.q(values, choice[state] as usize) }
}

/// Whether to sweep the model as it is. A free loop holds on to any value that it is given, so
/// sweeps may settle on a wrong one, unless they approach from one side.
fn sweeps_suffice(job: &Job<'_, '_>, reduction: &Reduction<'_>) -> bool {
    let rewards = reduction.source.mdp.csr().reward;
    let one_sided = || {
        job.options.warm_start.is_none()
            && job.options.method != Method::ModifiedPolicyIteration
            && (rewards.iter().all(|&r| r >= 0.0) || rewards.iter().all(|&r| r <= 0.0))
    };
    matches!(job.options.until, Until::Sweeps(_)) || !reduction.has_optional_loops() || one_sided()
}
