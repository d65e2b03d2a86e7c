//! A planner's options, and the check that they fit together.

use crate::criteria::Rule;
use crate::{Criterion, Error, Method};
use rl_core::{Mdp, Objective, Policy};
use std::time::Duration;

pub(crate) const TOLERANCE: f64 = 1e-6;
pub(crate) const EVALUATION_SWEEPS: u64 = 20;

/// Unless told otherwise, a named method gives up after visiting this many transitions and making
/// this many sweeps.
const DEFAULT_CAP: (u64, u64) = (20_000_000_000, 10_000);

/// The most transitions to visit over all steps of a horizon, a few minutes' work.
const MAX_BACKUPS: f64 = 2e11;

/// When to stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Until {
    Tolerance(f64),
    Theta(f64),
    Sweeps(u64),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<'a> {
    pub(crate) criterion: Criterion,
    pub(crate) objective: Objective,
    pub(crate) method: Method,
    pub(crate) until: Until,
    pub(crate) in_place: bool,
    pub(crate) evaluation_sweeps: Option<u64>,
    pub(crate) initial_policy: Option<&'a Policy>,
    pub(crate) warm_start: Option<&'a [f64]>,
    pub(crate) final_values: Option<&'a [f64]>,
    pub(crate) max_sweeps: Option<u64>,
    pub(crate) max_time: Option<Duration>,
}

/// The largest given value. Like the cap on rewards, it keeps sums far from overflow.
const MAX_VALUE: f64 = 1e150;

impl Options<'_> {
    pub(crate) fn new(criterion: Criterion) -> Self {
        Self {
            criterion,
            objective: Objective::Maximize,
            method: Method::Auto,
            until: Until::Tolerance(TOLERANCE),
            in_place: false,
            evaluation_sweeps: None,
            initial_policy: None,
            warm_start: None,
            final_values: None,
            max_sweeps: None,
            max_time: None,
        }
    }

    /// The tolerance asked for, or the default one under another stopping rule.
    pub(crate) fn tolerance(&self) -> f64 {
        if let Until::Tolerance(tolerance) = self.until { tolerance } else { TOLERANCE }
    }

    pub(crate) fn evaluation_sweeps(&self) -> u64 {
        self.evaluation_sweeps.unwrap_or(EVALUATION_SWEEPS)
    }

    /// The most iterations.
    pub(crate) fn cap(&self, mdp: &Mdp) -> Option<u64> {
        let sweeps = (DEFAULT_CAP.0 / (size(mdp) as u64 + 100)).max(DEFAULT_CAP.1);
        self.max_sweeps.or(match (self.method, self.until, self.criterion) {
            (Method::Auto, ..) | (_, Until::Sweeps(_), _) | (.., Criterion::Horizon { .. }) => None,
            // A round of either kind of policy iteration costs as much as some twenty sweeps.
            (Method::ModifiedPolicyIteration, ..)
            | (Method::PolicyIteration, Until::Tolerance(_), _) => Some(sweeps / 20),
            _ => Some(sweeps),
        })
    }

    /// Checks the options, and settles the method where they imply one.
    pub(crate) fn resolve(
        mut self,
        mdp: &Mdp,
        rule: Rule<'_>,
        later: &[(usize, Policy)],
    ) -> Result<Self, Error> {
        let evaluating = matches!(rule, Rule::Follow(..));
        if self.method == Method::Auto && !matches!(self.until, Until::Tolerance(_)) {
            self.method = if evaluating { Method::Iterative } else { Method::ValueIteration };
        }
        self.check_numbers(mdp)?;
        if let Rule::Follow(first) = rule {
            first.check(mdp)?;
            later.iter().try_for_each(|(_, policy)| policy.check(mdp))?;
        }
        if !self.method.fits(self.criterion, evaluating) {
            let task = if evaluating { "evaluate a given policy" } else { "find the best policy" };
            let setting = match self.criterion {
                Criterion::Discounted(_) => "",
                Criterion::Horizon { .. } => " over a horizon",
                Criterion::Average => " for average reward",
            };
            let others = Method::list(|method| method.fits(self.criterion, evaluating));
            let method = self.method;
            return Err(Error::Unfit(format!("`{method}` cannot {task}{setting}; use {others}")));
        }
        if let Criterion::Horizon { steps, .. } = self.criterion
            && steps as f64 * (size(mdp) + 20) as f64 > MAX_BACKUPS
        {
            return Err(Error::Unfit(format!(
                "a horizon of {steps} steps over {} transitions is more than the {MAX_BACKUPS:e} \
                 backups allowed; use a discount, total reward or average reward",
                size(mdp)
            )));
        }
        self.misfit(!later.is_empty()).map_or(Ok(self), |message| Err(Error::Unfit(message.into())))
    }

    fn check_numbers(&self, mdp: &Mdp) -> Result<(), rl_core::Error> {
        let range = |name, allowed, value| Err(rl_core::Error::Range { name, allowed, value });
        match self.until {
            Until::Tolerance(x) if !(x > 0.0 && x.is_finite()) => {
                return range("the tolerance", "a positive number", x);
            }
            Until::Theta(x) if !(x > 0.0 && x.is_finite()) => {
                return range("theta", "a positive number", x);
            }
            _ => {}
        }
        if let Criterion::Horizon { steps: 0, .. } = self.criterion {
            return range("the horizon", "at least 1", 0.0);
        }
        let too_large = |x: &&f64| x.is_nan() || x.abs() > MAX_VALUE;
        if let Some(values) = self.warm_start {
            rl_core::Error::check_length("starting values", mdp.states(), values.len())?;
            if let Some(&x) = values.iter().filter(|x| !x.is_infinite()).find(too_large) {
                return range("a starting value", "between -1e150 and 1e150", x);
            }
        }
        if let Some(values) = self.final_values {
            rl_core::Error::check_length("final values", mdp.states(), values.len())?;
            if let Some(&x) = values.iter().find(too_large) {
                return range("a final value", "between -1e150 and 1e150", x);
            }
        }
        self.initial_policy.map_or(Ok(()), |policy| policy.check(mdp))
    }

    /// Why an option would be ignored, if one would.
    fn misfit(&self, scheduled: bool) -> Option<&'static str> {
        use Method::{Direct, GaussSeidel, Iterative, ModifiedPolicyIteration, PolicyIteration};
        let horizon = matches!(self.criterion, Criterion::Horizon { .. });
        let summed = matches!(self.criterion, Criterion::Discounted(_));
        let (theta, sweeps) =
            (matches!(self.until, Until::Theta(_)), matches!(self.until, Until::Sweeps(_)));
        let method = self.method;
        let evaluates_by_sweeps =
            matches!(method, Iterative | GaussSeidel | ModifiedPolicyIteration)
                || method == PolicyIteration && theta;
        let misfits = [
            (
                horizon && (theta || sweeps),
                "a horizon makes one sweep a step: drop theta or sweeps",
            ),
            (
                horizon && self.warm_start.is_some(),
                "a horizon takes final values, not a warm start",
            ),
            (!horizon && self.final_values.is_some(), "final values need a horizon"),
            (!horizon && scheduled, "a policy that changes with the step needs a horizon"),
            (
                method == Direct && (theta || sweeps),
                "`direct` makes no sweeps: use `iterative` to stop by theta or sweeps",
            ),
            (
                method == PolicyIteration && sweeps,
                "`policy-iteration` stops when its policy is stable: \
                 use `modified-policy-iteration` for a fixed number of rounds",
            ),
            (
                method == PolicyIteration && theta && !summed,
                "for average reward `policy-iteration` evaluates exactly: \
                 use `value-iteration` to stop by theta",
            ),
            (
                self.in_place && !(summed && evaluates_by_sweeps),
                "only evaluation sweeps for discounted or total reward can be made in place: \
                 use `iterative`, `gauss-seidel`, or `policy-iteration` with theta",
            ),
            (
                self.evaluation_sweeps.is_some() && method != ModifiedPolicyIteration,
                "only `modified-policy-iteration` takes a number of evaluation sweeps",
            ),
            (
                self.initial_policy.is_some() && method != PolicyIteration,
                "only `policy-iteration` takes an initial policy",
            ),
        ];
        misfits.into_iter().find_map(|(applies, message)| applies.then_some(message))
    }
}

/// The work of a sweep, in transitions.
fn size(mdp: &Mdp) -> usize {
    mdp.transitions().max(mdp.pairs())
}
