//! What a policy does, in the model's own terms: reported expressions, and time at the edges.

use super::Case;
use super::equations::locate;
use crate::Error;
use crate::config::{Expressions, Node};
use crate::results::{Edge, Reported};
use rl_core::{Domain, Mdp, Pair, Policy, Variable};
use rl_equations::Formulas;
use rl_plan::{Criterion, Method, Planner, Solution};

/// A variable with fewer values is always at an edge, or nearly so.
const FEWEST_VALUES: usize = 4;

/// Checks the expressions that a plan reports, before any time is spent on solving.
pub(super) fn check(
    formulas: &Formulas,
    expressions: &Expressions,
    at: &Node,
) -> Result<(), Error> {
    let check =
        |(text, at): (&String, &Node)| formulas.check(text).map_err(|error| locate(error, |_| at));
    expressions.all().iter().zip(at.items()).try_for_each(check)
}

/// The total of each expression under the solution's policy, or its long-run mean, as the criterion
/// adds up rewards.
pub(super) fn report(
    case: &Case,
    formulas: &Formulas,
    (expressions, at): (&Expressions, &Node),
    criterion: Criterion,
    solution: &Solution,
) -> Result<Vec<Reported>, Error> {
    let schedule: Vec<_> = solution.schedule().collect();
    let total = |(name, at): (&String, &Node)| {
        let policies: Vec<_> = schedule.iter().map(|(_, policy)| policy).collect();
        let rewards =
            formulas.rewards_under(name, &policies).map_err(|error| locate(error, |_| at))?;
        let mdp = case.problem.mdp().with_rewards(rewards)?;
        let mut planner = Planner::new(&mdp, criterion).progress(case.observer.clone());
        // The user has no say in this method, so one that stalls gives way to elimination.
        let own = planner.evaluate_schedule(&schedule).or_else(|error| match error {
            rl_plan::Error::Stalled(_) => {
                planner.method(Method::Direct).evaluate_schedule(&schedule)
            }
            other => Err(other),
        });
        let own = own.map_err(|error| match Error::from(error) {
            Error::Cancelled(cancelled) => cancelled.into(),
            error => Error::Failed(format!("cannot report `{name}`: {error}")),
        })?;
        let mean = || own.values.iter().sum::<f64>() / own.values.len() as f64;
        let value = own.gain.or(own.start_value).unwrap_or_else(mean);
        Ok(Reported { name: name.clone(), value, error_bound: own.error_bound })
    };
    expressions.all().iter().zip(at.items()).map(total).collect()
}

/// The share of its time that the solution's policy spends at each end of each numeric variable.
///
/// Steps count as the criterion counts rewards. An action is at an end if the state offers no
/// value beyond it.
pub(super) fn edges(
    mdp: &Mdp,
    criterion: Criterion,
    solution: &Solution,
) -> Result<Vec<Edge>, Error> {
    let (states, actions) = (ranges(mdp.state_labels()), ranges(mdp.action_labels()));
    if states.is_empty() && actions.is_empty() {
        return Ok(Vec::new());
    }
    let (space, time) = (mdp.space(), time_in_pairs(mdp, criterion, solution)?);
    let total: f64 = time.iter().map(|(_, time)| time).sum();
    let shares = |at_end: &dyn Fn(Pair) -> [bool; 2]| {
        let add = |sums: [f64; 2], &(pair, time): &(Pair, f64)| {
            let ends = at_end(pair);
            [0, 1].map(|end| sums[end] + if ends[end] { time } else { 0.0 })
        };
        time.iter().fold([0.0; 2], add).map(|sum| if total > 0.0 { sum / total } else { 0.0 })
    };
    let of_state = |&(variable, numbers): &(&Variable, &[f64])| {
        let [lowest, highest] = shares(&|pair| {
            [0, numbers.len() - 1].map(|end| variable.codes[pair.state] as usize == end)
        });
        Edge {
            variable: variable.name.clone(),
            range: Some([numbers[0], numbers[numbers.len() - 1]]),
            lowest,
            highest,
        }
    };
    let of_action = |&(variable, _): &(&Variable, &[f64])| {
        let [lowest, highest] = shares(&|pair| {
            let (own, mut offered) = (
                variable.codes[pair.action],
                space.available(pair.state).map(|other| variable.codes[other.action]),
            );
            [offered.clone().all(|code| code >= own), offered.all(|code| code <= own)]
        });
        Edge { variable: variable.name.clone(), range: None, lowest, highest }
    };
    Ok(states.iter().map(of_state).chain(actions.iter().map(of_action)).collect())
}

/// The variables that run over enough numbers to have edges.
fn ranges(labels: &rl_core::Labels) -> Vec<(&Variable, &[f64])> {
    let columns = labels.variables().into_iter().flat_map(|variables| variables.columns());
    let numeric = columns.filter_map(|variable| match &variable.domain {
        Domain::Numbers(numbers) if numbers.len() >= FEWEST_VALUES => {
            Some((variable, &numbers[..]))
        }
        _ => None,
    });
    numeric.collect()
}

/// The pairs that the policy takes, each with a weight in proportion to its time.
fn time_in_pairs(
    mdp: &Mdp,
    criterion: Criterion,
    solution: &Solution,
) -> Result<Vec<(Pair, f64)>, Error> {
    let policy = &solution.policy;
    let time = match criterion {
        Criterion::Horizon { steps, gamma } => {
            return Ok(time_within(mdp, steps, gamma.get(), solution));
        }
        Criterion::Average => rl_plan::stationary_distribution(mdp, policy)?,
        Criterion::Discounted(gamma) => match rl_plan::occupancy(mdp, policy, gamma)? {
            visits if visits.contains(&f64::INFINITY) => {
                rl_plan::stationary_distribution(mdp, policy)?
            }
            visits => visits,
        },
    };
    Ok(taken(policy, &time).collect())
}

fn taken<'a>(policy: &'a Policy, time: &'a [f64]) -> impl Iterator<Item = (Pair, f64)> + 'a {
    let visited = time.iter().enumerate().filter(|(_, time)| **time > 0.0);
    visited.flat_map(|(state, time)| policy.choices(state).map(move |(pair, p)| (pair, time * p)))
}

/// The same over a horizon, by carrying the distribution of the state forward step by step.
fn time_within(mdp: &Mdp, steps: usize, gamma: f64, solution: &Solution) -> Vec<(Pair, f64)> {
    let (mut now, mut time) = (vec![0.0; mdp.states()], vec![0.0; mdp.pairs()]);
    mdp.start_or_uniform().into_iter().for_each(|(state, p)| now[state] = p);
    let (mut schedule, mut policy) = (solution.schedule().peekable(), solution.policy.clone());
    for step in 0..steps {
        policy = schedule.next_if(|change| change.0 == step).map_or(policy, |change| change.1);
        let mut next = vec![0.0; mdp.states()];
        for (pair, weight) in taken(&policy, &now) {
            time[pair.index] += weight;
            mdp.row(pair.index).iter().for_each(|(state, p)| next[state] += gamma * weight * p);
        }
        now = next;
    }
    mdp.space().iter().zip(time).filter(|&(_, time)| time > 0.0).collect()
}
