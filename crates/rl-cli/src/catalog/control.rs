//! The control methods: their keys, and how they make an agent.

use super::learners::Make;
use super::parts::{self, ALPHA, AVERAGE, ControlSpec, EPSILON};
use super::policy::{PolicySpec, policy};
use crate::Error;
use crate::config::kind::{non_negative, whole};
use crate::config::{Node, Reader, Value};
use crate::experiment::{Learner, Target};
use rl_core::Discount;
use rl_learn::{
    DifferentialSarsa, DoubleQ, Dyna, MonteCarlo, NStep, PrioritizedSweeping, TdControl,
    TraceControl,
};

pub(super) fn sarsa(r: &mut Reader) -> Option<Make> {
    let spec = ControlSpec::read(r, ALPHA, EPSILON);
    let (traces, n) = (parts::traces(r), parts::n_steps(r));
    Some(spec.make(move |case, settings, _| {
        let (space, target) = (case.space(), Target::on_policy(settings));
        match (traces, n) {
            (Some(traces), _) => {
                Learner::new(case, target, TraceControl::sarsa(space, settings, traces)?)
            }
            (_, Some(n)) => Learner::new(case, target, NStep::sarsa(space, settings, n)?),
            _ => Learner::new(case, target, TdControl::sarsa(space, settings)?),
        }
    }))
}

pub(super) fn expected_sarsa(r: &mut Reader) -> Option<Make> {
    let (spec, n) = (ControlSpec::read(r, ALPHA, EPSILON), parts::n_steps(r));
    Some(spec.make(move |case, settings, _| {
        let (space, target) = (case.space(), Target::on_policy(settings));
        match n {
            Some(n) => Learner::new(case, target, NStep::expected_sarsa(space, settings, n)?),
            None => Learner::new(case, target, TdControl::expected_sarsa(space, settings)?),
        }
    }))
}

pub(super) fn q_learning(r: &mut Reader) -> Option<Make> {
    let (spec, traces) = (ControlSpec::read(r, ALPHA, EPSILON), parts::traces(r));
    Some(spec.make(move |case, settings, _| match traces {
        Some(traces) => Learner::or_replay(
            case,
            Target::OPTIMUM,
            TraceControl::watkins(case.space(), settings, traces)?,
        ),
        None => Learner::or_replay(
            case,
            Target::OPTIMUM,
            TdControl::q_learning(case.space(), settings)?,
        ),
    }))
}

pub(super) fn double_q(r: &mut Reader) -> Option<Make> {
    Some(ControlSpec::read(r, ALPHA, EPSILON).make(|case, settings, _| {
        Learner::or_replay(case, Target::OPTIMUM, DoubleQ::new(case.space(), settings)?)
    }))
}

pub(super) fn monte_carlo(r: &mut Reader) -> Option<Make> {
    // Exploring starts take the place of random actions.
    let explores =
        matches!(r.node("exploring_starts"), Some(Node { value: Value::Flag(true), .. }));
    let (spec, visits) =
        (ControlSpec::read(r, AVERAGE, if explores { 0.0 } else { EPSILON }), parts::visits(r));
    let first = r.optional(
        "initial_policy",
        policy(),
        "The policy to follow in each state until its first update.",
    );
    Some(spec.make(move |case, settings, inputs| {
        let mut agent = MonteCarlo::control(case.space(), settings, visits)?;
        if let Some(first) = &first {
            agent = agent.starting_from(&PolicySpec::resolve(first, case, inputs)?)?;
        }
        Learner::new(case, Target::on_policy(settings), agent)
    }))
}

pub(super) fn differential_sarsa(r: &mut Reader) -> Option<Make> {
    let spec = ControlSpec::read(r, ALPHA, EPSILON);
    let beta = parts::rate(r, "beta", 0.01, "The step size of the estimated average reward.");
    Some(Box::new(move |case, inputs| {
        if case.problem.bandit.is_some() || case.problem.mdp().terminates() {
            return Err(Error::input("average reward needs a task with states that never ends"));
        }
        let settings = spec.resolve(case, inputs, Discount::ONE)?;
        Learner::new(case, Target::Gain, DifferentialSarsa::new(case.space(), &settings, beta)?)
    }))
}

fn planning_steps(r: &mut Reader, least: i64) -> usize {
    r.or(
        "planning_steps",
        whole(least..=1_000_000),
        5,
        "How many updates are made in the learned model after each real step.",
    )
}

pub(super) fn dyna_q(r: &mut Reader) -> Option<Make> {
    let (spec, n) = (ControlSpec::read(r, ALPHA, EPSILON), planning_steps(r, 0));
    Some(spec.make(move |case, settings, _| {
        Learner::new(case, Target::OPTIMUM, Dyna::new(case.space(), settings, n)?)
    }))
}

pub(super) fn dyna_q_plus(r: &mut Reader) -> Option<Make> {
    let (spec, n) = (ControlSpec::read(r, ALPHA, EPSILON), planning_steps(r, 0));
    let kappa = r.or(
        "kappa",
        non_negative(),
        1e-3,
        "A pair last tried τ steps ago gets the bonus κ√τ in planning.",
    );
    Some(spec.make(move |case, settings, _| {
        Learner::new(case, Target::OPTIMUM, Dyna::plus(case.space(), settings, n, kappa)?)
    }))
}

pub(super) fn prioritized_sweeping(r: &mut Reader) -> Option<Make> {
    let (spec, n) = (ControlSpec::read(r, 1, EPSILON), planning_steps(r, 1));
    let threshold =
        r.or("threshold", non_negative(), 0, "Only pairs whose error is above this are queued.");
    Some(spec.make(move |case, settings, _| {
        Learner::new(
            case,
            Target::OPTIMUM,
            PrioritizedSweeping::new(case.space(), settings, n, threshold)?,
        )
    }))
}
