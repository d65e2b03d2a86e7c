//! A learner's first updates, one by one.

use super::{Case, Learner, Target};
use crate::Error;
use crate::results::Update;
use rl_core::{Pair, Simulator};
use rl_learn::{Agent, Behaviour, Experiment, Logged, Method, Transition, Values};

/// Gives so many of the first run's updates.
pub(super) type Updates =
    Box<dyn Fn(&Experiment, Simulator, usize) -> Result<Vec<Made>, rl_core::Error>>;

type Make<A> = fn(&Case, Target, A) -> Result<Learner, Error>;

type Made = (u64, Transition, rl_learn::Update);

impl Learner {
    /// An agent whose updates can be shown. `make` is [`new`](Self::new) or
    /// [`or_replay`](Self::or_replay).
    pub(super) fn logged<M, V, B>(
        make: Make<rl_learn::Learner<M, V, B>>,
        case: &Case,
        target: Target,
        agent: rl_learn::Learner<M, V, B>,
    ) -> Result<Self, Error>
    where
        rl_learn::Learner<M, V, B>: Agent + Clone + 'static,
        M: Method<Logged<V>, B>,
        V: Values<State = usize>,
        B: Behaviour<Logged<V>>,
    {
        let learner = make(case, target, agent.clone())?;
        let updates: Updates = Box::new(move |experiment, env, count| {
            agent.clone().first_updates(experiment, env, count)
        });
        Ok(Self { updates: case.problem.log.is_none().then_some(updates), ..learner })
    }
}

/// Says why a learner's first `count` updates cannot be listed.
pub(super) fn check(case: &Case, learner: &Learner, count: usize) -> Result<(), &'static str> {
    if learner.updates.is_none() {
        return Err(
            "updates are listed for the methods td, monte-carlo and lambda-return, and without \
                    `features` for sarsa, expected-sarsa, q-learning and monte-carlo-control; not on a \
                    log, or with `expected`",
        );
    } else if learner.weighted.is_some() && count * case.space().states() > 1_000_000 {
        return Err(
            "with `features` an update may change every state, so the updates to list times \
                    the states can be at most 1,000,000",
        );
    }
    Ok(())
}

/// The updates by name, and in the user's sign.
pub(super) fn named(made: Vec<Made>, case: &Case, by_pair: bool) -> Vec<Update> {
    let (problem, space) = (&case.problem, case.space());
    let signed = |x| problem.objective.signed(x);
    let q =
        |pair: Pair| format!("Q({}, {})", case.state_name(pair.state), problem.action(pair.index));
    let entry = |index| match by_pair {
        true => q(space.pair_at(index)),
        false => format!("V({})", case.state_name(index)),
    };
    let name = |(step, taken, update): Made| Update {
        step,
        state: case.state_name(taken.pair.state),
        action: problem.action(taken.pair.index),
        reward: signed(taken.reward),
        next: (!taken.terminated).then(|| case.state_name(taken.next)),
        entry: entry(if by_pair { update.pair.index } else { update.pair.state }),
        before: signed(update.before),
        delta: signed(update.delta),
        rho: update.rho,
        alpha: update.alpha,
        after: signed(update.after),
        others: update
            .others
            .iter()
            .map(|&(at, old, new)| (entry(at), signed(old), signed(new)))
            .collect(),
    };
    made.into_iter().map(name).collect()
}
