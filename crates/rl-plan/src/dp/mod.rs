//! Dynamic programming as in the textbook (Sutton and Barto, 2018, chapter 4; Puterman, 1994),
//! sweep for sweep. Each method has a file of its name. The [`Monitor`] tells it when to stop, and
//! bounds the error of what it finds.

pub(crate) mod backward_induction;
mod direct;
mod iterative;
mod modified;
mod monitor;
mod policy_iteration;
mod relative_value_iteration;
mod value_iteration;

pub(crate) use direct::check_size;
pub(crate) use monitor::Events;

use crate::criteria::{Answer, Question, Rule};
use crate::numbers::{NONE, gap, larger};
use crate::options::Options;
use crate::work::Work;
use crate::{Criterion, Error, Method, Stop};
use monitor::Monitor;
use rl_core::Space;

/// Where a method stopped.
struct Run {
    /// Under average reward, the gains.
    values: Vec<f64>,
    /// The method's own policy, if it keeps one.
    policy: Option<Vec<u32>>,
    /// `Converged` if it did all that it could; its bound will tell how well.
    stop: Stop,
    iterations: u64,
}

/// Runs the method of the options, from the values `start`.
pub(crate) fn solve(
    question: Question,
    options: &Options,
    start: Option<Vec<f64>>,
    events: Events,
    work: &mut Work,
) -> Result<(Answer, Stop, u64), Error> {
    let mut monitor = Monitor::new(question, options, events, work)?;
    let first_policy = || policy_iteration::first_policy(question, options, start.as_deref());
    let zeros = || vec![0.0; question.mdp.states()];
    let values = monitor.starting_values(start.clone().unwrap_or_else(zeros));
    let in_place = options.in_place || options.method == Method::GaussSeidel;
    let average = question.criterion == Criterion::Average;
    let run = match (options.method, question.rule) {
        (Method::Direct, Rule::Follow(policy)) => direct::solve(question, policy, &mut monitor),
        (Method::PolicyIteration, _) if average => {
            policy_iteration::solve_average(question, first_policy()?, &mut monitor)
        }
        (Method::PolicyIteration, _) => {
            policy_iteration::solve(question, first_policy()?, values, in_place, &mut monitor)
        }
        _ if average => relative_value_iteration::solve(question, values, &mut monitor),
        (_, Rule::Follow(policy)) => {
            iterative::solve(question, policy, values, in_place, &mut monitor)
        }
        (Method::ModifiedPolicyIteration, _) => {
            modified::solve(question, values, options, &mut monitor)
        }
        _ if in_place => value_iteration::solve_in_place(question, values, &mut monitor),
        _ => value_iteration::solve(question, values, &mut monitor),
    }?;
    let (stop, iterations) = (run.stop, run.iterations);
    Ok((monitor.certify(run)?, stop, iterations))
}

impl Rule<'_> {
    /// A state's value from its action values `q`: their largest, (1 − ε) times that plus ε times
    /// their mean, or their mean under a policy. Also gives the first pair with the largest.
    #[inline]
    fn value(self, space: &Space, state: usize, q: impl Fn(usize) -> f64) -> (f64, u32) {
        if let Self::Follow(policy) = self {
            let terms = policy.choices(state).map(|(pair, share)| share * q(pair.index));
            return (terms.fold(0.0, |sum, term| sum + term), NONE);
        }
        let pairs = space.range(state);
        let (mut best, mut chosen, mut sum) = (f64::NEG_INFINITY, pairs.start, 0.0);
        for pair in pairs.clone() {
            let q = q(pair);
            chosen = std::hint::select_unpredictable(q > best, pair, chosen);
            (best, sum) = (larger(q, best), sum + q);
        }
        let value = match self {
            _ if pairs.is_empty() => return (0.0, NONE),
            Self::Explore(epsilon) if epsilon.get() > 0.0 && best.is_finite() => {
                (1.0 - epsilon.get()) * best + epsilon.get() * sum / pairs.len() as f64
            }
            _ => best,
        };
        (value, chosen as u32)
    }
}

/// Sets each state's value to its `backup`, in order of state, and returns Δ, the largest change.
/// A sweep `in_place` uses each new value at once; otherwise all come from the old ones.
#[inline]
fn sweep(values: &mut [f64], in_place: bool, mut backup: impl FnMut(&[f64], usize) -> f64) -> f64 {
    let (old, mut change) = ((!in_place).then(|| values.to_vec()), 0.0);
    for state in 0..values.len() {
        let value = backup(old.as_deref().unwrap_or(values), state);
        change = larger(gap(value, values[state]), change);
        values[state] = value;
    }
    change
}
