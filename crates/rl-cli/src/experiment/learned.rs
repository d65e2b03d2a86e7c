//! Putting a learner's results in the user's terms.

use super::score::{Scoring, exact_level};
use super::weights::of_one_run;
use super::{Case, Learner, Target, costs};
use crate::results::{Choices, Curve, Learning};
use rl_core::{Objective, Policy};
use rl_learn::{Budget, Clock, Experiment, Restarts, Results, Table};

/// The results in the user's sign, with the exact answers beside them.
pub(super) fn learning(
    mut results: Results,
    case: &Case,
    learner: &Learner,
    scoring: &Scoring,
    experiment: &Experiment,
) -> Learning {
    let (target, mut remarks) = (&learner.target, [&learner.notes[..], &scoring.notes].concat());
    let linear = learner.weighted.as_ref().map(|weighted| {
        weighted.results(&mut results, case, (learner.acting(), learner.has_actor), &mut remarks)
    });
    if linear.is_none() {
        (results.weights, results.first_weights) = Default::default();
    }
    let own =
        results.first_policy.clone().and_then(|own| Policy::stochastic(case.space(), own).ok());
    let policy = own.clone().or_else(|| results.first_table.greedy(case.space()));
    if case.problem.objective == Objective::Minimize {
        costs::results(&mut results);
    }
    if learner.has_actor {
        // What counts is the policy, so its exact values stand in place of the critic's estimates.
        let exact = own.and_then(|own| case.evaluate(&own).ok()).map(|exact| exact.values.clone());
        let values = exact.unwrap_or_else(|| vec![f64::NAN; case.space().states()]);
        (results.first_table, results.values) = (Table::States(values.clone()), of_one_run(values));
    }
    let weighs = linear.as_ref().is_some_and(|linear| linear.limits.is_some())
        || results.curve("weighted-error").is_some();
    if weighs && (results.truncated > 0 || experiment.restarts != Restarts::Never) {
        remarks.push(
            "weighted errors, the projection and the fixed point take the states' shares in whole \
             episodes from the start, which restarts and step limits change"
                .into(),
        );
    }
    if let Some(gamma) = case.problem.model.gamma.filter(|gamma| gamma.get() < 1.0)
        && case.unrolled.is_some()
    {
        remarks.push(format!(
            "values and regret over the horizon are discounted by the model's γ = {gamma}; `gamma = 1` \
             there gives plain totals"
        ));
    }
    for curve in &mut results.curves {
        curve.scored_at_end |= curve.metric == "episodes";
    }
    // Returns are those of the policy that acts.
    let acting =
        learner.acting().map_or_else(|| target.clone(), |policy| Target::Policy(policy.clone()));
    let level = |curve: &Curve| {
        Some((curve.metric.clone(), exact_level(&curve.metric, case, &acting, experiment)?))
    };
    Learning {
        policy: policy.as_ref().map(Choices::from),
        linear,
        regret: scoring.regret,
        show_q: false,
        exact_q: None,
        updates: Vec::new(),
        values_are: match (target, learner.has_actor) {
            (Target::Continuous, true) => {
                Some("The values of the first run's final policy on the model's grid".into())
            }
            (Target::Continuous, false) => {
                Some("The first run's final estimates at the model's grid points".into())
            }
            (_, true) => Some("The exact values of the first run's final policy".into()),
            _ => None,
        },
        exact_values: scoring.exact_values().or(results.first_truth.take()),
        exact_policy: scoring.exact_policy().filter(|_| !learner.has_actor),
        exact_scores: results.curves.iter().filter_map(level).collect(),
        target: match target {
            Target::Policy(_) => "the policy's values".into(),
            Target::Greedy(epsilon) if epsilon.get() > 0.0 => {
                format!("the best ε-greedy policy, ε = {epsilon}")
            }
            Target::Greedy(_) | Target::BestPolicy => "the optimal policy".into(),
            Target::Means => "the means of the arms".into(),
            Target::Gain | Target::Continuous | Target::Unknown => String::new(),
        },
        notes: remarks.into_iter().chain(notes(&results, experiment, case)).collect(),
        results,
    }
}

/// Why runs failed, and what else the figures do not show by themselves.
fn notes(results: &Results, experiment: &Experiment, case: &Case) -> Vec<String> {
    let Results { runs, episodes, truncated, diverged, endless, .. } = *results;
    let mut notes = Vec::new();
    if diverged > 0 {
        notes.push(format!("{diverged} of {runs} runs diverged, so the final values have no mean"));
    }
    if endless > 0 {
        notes.push(format!(
            "in {endless} of {runs} runs the last greedy policy never ends, so its `policy-gap` is infinite"
        ));
    }
    let by_episode = results.curves.iter().find(|curve| curve.clock == Clock::Episodes);
    if let (Some(curve), Budget::Steps(_)) = (by_episode, experiment.budget) {
        let (metric, shown) = (&curve.metric, curve.x.last().copied().unwrap_or(0));
        if episodes == 0 {
            notes.push(format!("no episode ended within the budget, so there is no `{metric}`"));
        } else if curve.window.failed > 0 {
            notes.push(format!(
                "{} of {runs} runs finished no episode in the steps that are scored, so they have no `{metric}`",
                curve.window.failed
            ));
        }
        if 2 * shown < episodes / runs as u64 {
            notes.push(format!(
                "the `{metric}` curve ends at episode {shown}, where the run with the fewest episodes does; a budget in `episodes` gives a whole curve"
            ));
        }
    }
    if truncated > 0 && experiment.max_episode_steps.is_none() && case.problem.external.is_none() {
        notes.push(format!(
            "{truncated} episodes had not ended after a million steps, and were cut short"
        ));
    }
    notes
}
