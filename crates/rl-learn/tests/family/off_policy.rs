//! Long returns off-policy and at a step limit, and the log of updates.

use crate::Then::{Cut, End, To};
use crate::{close, feed, gamma, given, random_model, share, space, traces, transition};
use rl_core::{Discount, Policy};
use rl_learn::*;
use rl_plan::Planner;

#[test]
fn off_policy_control_learns_from_the_greedy_tail() {
    let uniform = Policy::uniform(&space(2));
    let agent = |initial| OffPolicyControl::new(&uniform, Discount::ONE, initial).unwrap();
    // The first pair has a return of 3 with weight 2, and one of 6 with weight 1.
    let script = [(0, 0, 1.0, To(1)), (1, 1, 2.0, End), (0, 0, 6.0, End)];
    close(&feed(&mut agent(Some(Initial::default())), &script), &[4.0, 0.0, 0.0, 2.0], 1e-12);
    close(
        &feed(&mut agent(Some(Initial::Constant(5.0))), &script[..2]),
        &[5.0, 5.0, 5.0, 2.0],
        0.0,
    );
    close(&feed(&mut agent(None), &script[..2]), &[3.0, 1.0, 1.0, 2.0], 0.0);
}

#[test]
fn q_sigma_weighs_later_steps() {
    // Example 5.5: after one step left, a second ends with 1. It has π = 1 and b = ½.
    let (space, settings) = (space(2), Control::new(Discount::ONE, 1.0));
    let left = Policy::deterministic(&space, |_| 0).unwrap();
    for (sigma, weight) in [(0.0, 1.0), (0.5, 1.5), (1.0, 2.0)] {
        let agent = QSigma::new(&space, &settings, 3, share(sigma)).unwrap();
        let mut agent = agent.following(&Policy::uniform(&space), Some(left.clone())).unwrap();
        let mut rng = Generator::new(0);
        for line in [(0, 0, 0.0, To(1)), (1, 0, 1.0, End)] {
            agent.act(line.0, &mut rng);
            agent.learn(&transition(&space, line), &mut rng);
        }
        assert_eq!(agent.table(), Table::States(vec![weight, 1.0]));
    }
    // Tree backup stops at an action that is not greedy, and takes the greedy one's value.
    let settings =
        Control { initial: given(&[0.0, 0.0, 4.0, 2.0]), ..Control::new(gamma(0.5), 1.0) };
    let mut agent = QSigma::new(&space, &settings, 2, share(0.0)).unwrap();
    close(&feed(&mut agent, &[(0, 0, 1.0, To(1)), (1, 1, 9.0, End)]), &[3.0, 0.0, 4.0, 9.0], 0.0);
}

#[test]
fn q_sigma_finds_the_optimal_action_values() {
    let (mdp, gamma) = (random_model(3, 0.3), gamma(0.8));
    let (space, env) = (mdp.space(), Simulator::new(&mdp));
    let exact = Planner::new(&mdp, gamma).optimize().unwrap().q_values(&mdp).unwrap();
    let experiment = Experiment::new(1, Budget::Steps(1_000_000));
    let check = |results: Result<Results, Error>| {
        close(results.unwrap().first_table.as_slice(), &exact, 0.05)
    };
    let alpha = Schedule::Visits { scale: 1.0, omega: 0.8 };
    for exploration in [Exploration::epsilon(0.5), Exploration::Softmax(Schedule::Constant(1.0))] {
        for sigma in [0.0, 0.5, 1.0] {
            let settings = Control { alpha, exploration, ..Control::new(gamma, 1.0) };
            check(experiment.run(&QSigma::new(space, &settings, 3, share(sigma)).unwrap(), &env));
        }
    }
}

/// Over a horizon, since the weights of tails of any length have an infinite variance.
#[test]
fn off_policy_control_finds_the_optimal_action_values() {
    let (horizon, gamma) = (Horizon::new(&random_model(3, 0.3), 3).unwrap(), gamma(0.8));
    let (mdp, experiment) = (horizon.mdp(), Experiment::new(1, Budget::Steps(1_000_000)));
    let exact = Planner::new(mdp, gamma).optimize().unwrap().q_values(mdp).unwrap();
    let agent = OffPolicyControl::new(&Policy::uniform(mdp.space()), gamma, None).unwrap();
    close(
        experiment.run(&agent, &Simulator::new(mdp)).unwrap().first_table.as_slice(),
        &exact,
        0.05,
    );
}

#[test]
fn monte_carlo_need_not_bootstrap_at_a_step_limit() {
    let plain = Prediction::new(Policy::uniform(&space(2)), Discount::ONE, 1.0);
    let settings = Prediction { initial: given(&[0.0, 5.0]), ..plain };
    for (bootstrap, expected) in [(true, 6.0), (false, 1.0)] {
        let mut agent = MonteCarlo::prediction(&settings, Visits::First).unwrap();
        agent.method.bootstrap = bootstrap;
        assert_eq!(feed(&mut agent, &[(0, 0, 1.0, Cut(1))])[0], expected);
    }
}

#[test]
fn the_logged_updates_add_up_to_the_first_run() {
    let (mdp, settings) = (random_model(1, 0.1), Control::new(gamma(0.9), 0.5));
    let (experiment, env) = (Experiment::new(3, Budget::Steps(40)), Simulator::new(&mdp));
    let agent = SarsaLambda::new(mdp.space(), &settings, traces(0.5, Trace::Accumulating)).unwrap();
    let (results, mut q) = (experiment.run(&agent, &env).unwrap(), vec![0.0; mdp.pairs()]);
    let updates = agent.first_updates(&experiment, env, 1000).unwrap();
    assert_eq!(updates.len(), 40);
    for (_, _, update) in updates {
        close(&[q[update.pair.index]], &[update.before], 1e-12);
        q[update.pair.index] = update.after;
        update.others.iter().for_each(|&(entry, _, after)| q[entry] = after);
    }
    close(&q, results.first_table.as_slice(), 1e-12);
}
