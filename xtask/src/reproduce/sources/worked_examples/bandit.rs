//! ε-greedy on ten arms with given means and initial estimates.

use super::super::prelude::*;
use rl_cli::config::{self, EpsilonGreedy, Method, Values};
use rl_core::{Generator, Policy, Probability, Space, Step, Transition, greedy_set};
use rl_learn::{Agent, Exploration, Initial, Schedule, ValueBandit};

const BEST: usize = 7;

pub(super) fn check(lab: &mut Lab) -> Result {
    let found = lab.measure(|_, _| {
        vec![
            Metric::probe("greedy on the best arm", |now| {
                f64::from(greedy_set(now.table.as_slice(), 0.0).eq([BEST]))
            }),
            Metric::probe("largest error", |now| {
                largest_error(now.table.as_slice(), now.truth.unwrap_or_default())
            }),
        ]
    })?;

    let limit = found.plan("limit");
    let space = limit.problem.mdp().space();
    lab.claim_words("the best arm", limit.best().concat(), published(BEST));
    lab.claim("its mean", [limit.q()[BEST]], published("1.48").exactly());
    let pulls = limit.result.policy.of(space, 0).nth(BEST).map(|(_, share)| share);
    lab.claim(
        "its share of the pulls in the limit",
        pulls,
        reference("bandits.worked_choices: final share").exactly(),
    );
    lab.claim(
        "the mean reward in the limit",
        &limit.result.values,
        reference("bandits.worked_choices: final reward"),
    );

    let Method::EpsilonGreedy(EpsilonGreedy {
        initial: config::Initial::Values(Values::List(initial)),
        ..
    }) = found.0.learners[0].spec()?.method
    else {
        return Err("the first learner is not ε-greedy from a list of estimates".into());
    };
    first_pull(lab, space, &initial)?;

    let learners = [found.learner("short"), found.learner("long")];
    lab.claim(
        "mean reward over 1,000 and 10,000 steps",
        learners.map(|learner| learner.overall("reward")),
        reference("bandits.worked_learning: reward"),
    );
    lab.claim(
        "% of the last 100 pulls on arm 7",
        learners.map(|learner| percent(learner.window("optimal-action"))),
        reference("bandits.worked_learning: optimal"),
    );
    lab.claim(
        "% of runs that end greedy on arm 7",
        learners.map(|learner| percent(learner.last("greedy on the best arm"))),
        reference("bandits.worked_learning: greedy"),
    );
    lab.claim(
        "largest error of an estimate at the end",
        learners.map(|learner| learner.last("largest error")),
        reference("bandits.worked_learning: error"),
    );
    Ok(())
}

/// The one step that the source takes by hand, which is a greedy one.
fn first_pull(lab: &mut Lab, space: &Space, initial: &[f64]) -> Result {
    let first = Policy::epsilon_greedy(space, initial, Probability::new(0.2)?)?;
    let chances = space.iter().map(|arm| first.probability(arm));
    let expected = reference("bandits.worked_choices: first pull").exactly();
    lab.claim("each arm's chance of the first pull", chances, expected)
        .note("The source has arm 4 come first for certain, which holds only for a greedy step.");

    let (greedy, initial) = (Exploration::epsilon(0.0), Initial::Given(initial.into()));
    let mut agent = ValueBandit::new(space, greedy, Schedule::AVERAGE, &initial)?;
    let rng = &mut Generator::new(0);
    agent.start(rng);
    let pull = agent.act(0, rng);
    lab.claim_words("the first greedy arm", [pull.action.to_string()], published(4));

    agent.learn(&Transition::new(pull, Step { reward: -0.76, next: 0, terminated: false }), rng);
    lab.claim(
        "the estimates after it pays −0.76",
        agent.table().as_slice(),
        published("0.05 0.86 -0.96 0.73 -0.76 -1.19 -0.66 0.82 1.97 -0.13").within(1e-12),
    );
    lab.claim_words(
        "the next greedy arm",
        [agent.act(0, rng).action.to_string()],
        reference("bandits.worked_choices: next greedy arm"),
    );
    Ok(())
}
