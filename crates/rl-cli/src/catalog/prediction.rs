//! The prediction methods: their keys, and how they make an agent.

use super::learners::Make;
use super::parts::{self, ALPHA, AVERAGE, PredictionSpec};
use super::policy::{PolicySpec, policy};
use crate::config::Reader;
use crate::config::kind::{choice, probability};
use crate::experiment::Learner;
use rl_core::{Mdp, Policy};
use rl_learn::{BatchTd, MonteCarlo, NStep, OffPolicyMonteCarlo, Sampling, Td, TdLambda, Visits};
use rl_plan::Planner;

pub(super) fn td(r: &mut Reader) -> Option<Make> {
    let spec = PredictionSpec::read(r, Some(ALPHA.into()));
    let (traces, n) = (parts::traces(r), parts::n_steps(r));
    Some(spec.make(move |case, settings, target, _| match (traces, n) {
        (Some(traces), _) => Learner::or_replay(case, target, TdLambda::new(settings, traces)?),
        (_, Some(n)) => Learner::or_replay(case, target, NStep::td(settings, n)?),
        _ => Learner::or_replay(case, target, Td::new(settings)?),
    }))
}

pub(super) fn monte_carlo(r: &mut Reader) -> Option<Make> {
    let (spec, visits) = (PredictionSpec::read(r, Some(AVERAGE.into())), parts::visits(r));
    Some(spec.make(move |case, settings, target, _| {
        Learner::or_replay(case, target, MonteCarlo::prediction(settings, visits)?)
    }))
}

pub(super) fn off_policy(r: &mut Reader) -> Option<Make> {
    let (spec, visits) = (PredictionSpec::read(r, Some(AVERAGE.into())), parts::visits(r));
    let behaviour = r.or("behaviour", policy(), "uniform", "The policy that acts.");
    let kinds = choice(
        "kinds of sampling",
        [("weighted", Sampling::Weighted), ("ordinary", Sampling::Ordinary)],
    );
    let sampling = r.or(
        "sampling",
        kinds,
        "weighted",
        "Whether weighted returns are divided by the sum of their weights or by their number.",
    );
    Some(spec.make(move |case, settings, target, inputs| {
        let (span, behaviour) = (&behaviour.span, PolicySpec::resolve(&behaviour, case, inputs)?);
        let uncovered = |&pair: &_| {
            settings.policy.probability(pair) > 0.0 && behaviour.probability(pair) == 0.0
        };
        if let Some(pair) = case.space().iter().find(uncovered) {
            let place = case.problem.mdp().place(pair);
            return Err(span
                .fault(format!("{place}: `policy` takes this action, but `behaviour` never does"))
                .into());
        }
        Learner::new(
            case,
            target,
            OffPolicyMonteCarlo::new(settings, &behaviour, sampling, visits)?,
        )
    }))
}

pub(super) fn lambda_return(r: &mut Reader) -> Option<Make> {
    let spec = PredictionSpec::read(r, Some(ALPHA.into()));
    let lambda = r.or("lambda", probability(), 0.9, "The weight λ of longer returns.");
    Some(spec.make(move |case, settings, target, _| {
        Learner::or_replay(case, target, MonteCarlo::lambda_return(settings, lambda)?)
    }))
}

pub(super) fn batch_td(r: &mut Reader) -> Option<Make> {
    Some(PredictionSpec::read(r, None).make(|case, settings, target, _| {
        let gamma = settings.gamma;
        let solve = move |chain: &Mdp| {
            let mut planner = Planner::new(chain, gamma).tolerance(1e-9);
            Some(planner.evaluate(&Policy::uniform(chain.space())).ok()?.values)
        };
        Learner::or_replay(case, target, BatchTd::new(&settings.policy, &settings.initial, solve)?)
    }))
}

pub(super) fn batch_monte_carlo(r: &mut Reader) -> Option<Make> {
    Some(PredictionSpec::read(r, None).make(|case, settings, target, _| {
        Learner::or_replay(case, target, MonteCarlo::prediction(settings, Visits::Every)?)
    }))
}
