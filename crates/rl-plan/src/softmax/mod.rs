//! Planners whose policy is a softmax. Each evaluates its policy exactly, and then gives every action
//! a new preference from its value.

mod natural_gradient;
mod soft_policy_iteration;

use crate::certify::{soft, ties::ties};
use crate::dp::Events;
use crate::model::Model;
use crate::numbers::{distance, larger, mean, norm};
use crate::options::Until;
use crate::solution::{Origin, fingerprint};
use crate::tuning::ROUNDING;
use crate::work::Work;
use crate::{Criterion, Error, Method, Planner, Solution, Stop};
use rl_core::{Discount, Objective, Policy, Space, bellman};
use std::time::Instant;

/// The default cap on steps: as many as visit 10⁸ transitions, within these limits. An evaluation
/// passes over them some dozens of times.
const DEFAULT_CAP: (usize, [usize; 2]) = (100_000_000, [200, 100_000]);

impl Planner<'_> {
    /// Checks, without solving, that the criterion and the options suit
    /// [`optimize_by_natural_gradient`](Self::optimize_by_natural_gradient) and
    /// [`optimize_with_entropy`](Self::optimize_with_entropy).
    pub fn check_softmax(&self) -> Result<Discount, Error> {
        let options = &self.options;
        let unused = options.method != Method::Auto
            || matches!(options.until, Until::Theta(_))
            || options.warm_start.is_some();
        match options.criterion {
            _ if unused => Err(Error::Unfit(
                "this method starts from the uniform policy, and stops by a tolerance or by sweeps"
                    .into(),
            )),
            Criterion::Discounted(gamma) if gamma.get() < 1.0 => self.check(None).map(|()| gamma),
            _ => Err(Error::Unfit("this method needs a discount below 1, and no horizon".into())),
        }
    }

    /// Iterates ln π ← `preference(ln π, q)`, normalised, where each step also pays −τ ln π.
    fn iterate_softmax(
        &mut self,
        method: Method,
        temperature: f64,
        preference: impl Fn(f64, f64) -> f64,
    ) -> Result<Solution, Error> {
        let (gamma, options) = (self.check_softmax()?, self.options);
        let (objective, tolerance) = (options.objective, options.tolerance());
        let negated = (objective == Objective::Minimize).then(|| self.mdp.clone().negated());
        let mdp = negated.as_ref().unwrap_or(self.mdp);
        let (model, space) = (Model::new(mdp, gamma.get()), mdp.space());
        let (visits, [fewest, most]) = DEFAULT_CAP;
        let cap = (visits / mdp.transitions().max(mdp.pairs())).clamp(fewest, most) as u64;
        let cap =
            options.max_sweeps.or(matches!(options.until, Until::Tolerance(_)).then_some(cap));
        let deadline = options.max_time.and_then(|time| Instant::now().checked_add(time));
        let mut work = Work::new(cap, deadline, self.progress.clone());
        let mut events = Events { observer: self.observer.as_deref_mut(), objective };
        let scale = larger(norm(mdp.csr().reward), temperature);

        let (mut log_pi, mut values, mut steps) =
            (vec![0.0; mdp.pairs()], vec![0.0; mdp.states()], 0);
        let (mut solution, bound, stop) = loop {
            normalize(space, &mut log_pi);
            let policy = Policy::stochastic(space, log_pi.iter().map(|x| x.exp()).collect())?;
            // Below −1000 the action is never taken, and its reward does not matter.
            let reward = |pair: usize| mdp.reward(pair) - temperature * log_pi[pair].max(-1e3);
            let paying = mdp.with_rewards((0..mdp.pairs()).map(reward).collect())?;
            let accuracy =
                (tolerance * scale.clamp(1e-100, 1.0) * (1.0 - gamma.get()) * 1e-3).max(1e-300);
            let mut planner = Planner::new(&paying, gamma).tolerance(accuracy).warm_start(&values);
            let own = planner.evaluate(&policy).or_else(Error::into_best)?;
            drop(planner);
            let (bound, change) =
                (soft::verify(&model, &own.values, temperature), distance(&own.values, &values));
            values.clone_from(&own.values);
            if steps > 0 {
                events.sweep(steps, &values, change, bound);
            }
            work.report();
            work.check()?;
            let size = norm(&values);
            let stop = match options.until {
                Until::Sweeps(sweeps) if steps == sweeps => Some(Stop::Sweeps),
                Until::Tolerance(_)
                    if bound
                        <= tolerance
                            .min(larger(tolerance * size, ROUNDING * scale))
                            .max(1e-290) =>
                {
                    Some(Stop::Converged)
                }
                Until::Tolerance(_) if bound <= tolerance * size && change <= own.error_bound => {
                    Some(Stop::Precision)
                }
                _ => work.is_spent().then_some(Stop::Limit),
            };
            if let Some(stop) = stop {
                break (own, bound, stop);
            }
            let q = bellman::q_from_v(mdp, gamma, &values)?;
            log_pi.iter_mut().zip(q).for_each(|(log_pi, q)| *log_pi = preference(*log_pi, q));
            work.spend(1);
            steps += 1;
        };

        solution.ties = ties(&model, &values, |_| bound, |_| true);
        solution.values = values.into_iter().map(|value| objective.signed(value)).collect();
        solution.start_value = mdp.start().map(|start| mean(start, &solution.values));
        solution.origin = Origin { objective, model: fingerprint(self.mdp), ..solution.origin };
        let solution = Solution {
            error_bound: bound,
            errors: Vec::new(),
            stop,
            method,
            iterations: steps,
            ..solution
        };
        if stop == Stop::Limit { Err(Error::Limit(Box::new(solution))) } else { Ok(solution) }
    }
}

/// Shifts each state's preferences so that they are the logarithms of its chances.
fn normalize(space: &Space, preferences: &mut [f64]) {
    for state in 0..space.states() {
        let row = &mut preferences[space.range(state)];
        let top = row.iter().copied().fold(f64::NEG_INFINITY, larger);
        let log_sum = row.iter().map(|h| (h - top).exp()).sum::<f64>().ln();
        row.iter_mut().for_each(|h| *h = (*h - top) - log_sum);
    }
}

/// Checks a step size or a temperature. Within these limits no preference can overflow.
fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let range = rl_core::Error::Range { name, allowed: "between 1e-50 and 1e50", value };
    if (1e-50..=1e50).contains(&value) { Ok(value) } else { Err(range.into()) }
}
