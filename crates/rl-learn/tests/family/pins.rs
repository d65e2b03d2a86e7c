//! A seed gives the same numbers for ever. If an upgrade of a library or a change to a method moves
//! these, results can no longer be repeated.

use crate::{close, gamma, methods, random_model};
use rl_core::{Means, Outcome, Payout, Policy, Stream};
use rl_learn::*;

fn experiment() -> Experiment<'static> {
    Experiment { seed: 7, ..Experiment::new(3, Budget::Steps(200)) }.metric(Metric::Reward)
}

fn mean_reward<A: Agent + Clone + Sync>(
    experiment: &Experiment,
    agent: Result<A, Error>,
    env: &(impl Environment + Clone + Sync),
) -> f64 {
    experiment.run(&agent.unwrap(), env).unwrap().curves[0].overall.mean
}

#[test]
fn the_streams() {
    let streams = [Stream::Problem, Stream::Agent, Stream::Environment, Stream::Start];
    let words = streams.map(|stream| f64::from(Generator::for_run(7, 2, stream).word()));
    let mut rng = Generator::new(7);
    // So many normal numbers take in the sampler's rare paths too.
    let normals: f64 = (0..100_000).map(|_| rng.normal()).sum();
    close(
        &[&words[..], &[normals, rng.uniform()]].concat(),
        &[1485823005.0, 610236458.0, 3189404851.0, 318092909.0, -528.169171, 0.947016],
        1e-6,
    );
}

#[test]
fn the_methods_on_a_model() {
    let mdp = random_model(0, 0.1);
    let initial = Initial::Uniform(0.0, 1.0);
    let p = Prediction {
        initial: initial.clone(),
        ..Prediction::new(Policy::uniform(mdp.space()), gamma(0.9), 0.1)
    };
    let c = Control { initial, ..Control::new(gamma(0.9), 0.1) };
    let value = |method: &methods::Method| {
        (method.play)(&experiment(), &Simulator::new(&mdp)).unwrap().values[0].mean
    };
    let pinned = [
        1.849937, 2.440863, 2.284008, 2.451056, 2.626733, 2.168751, 1.946305, 2.681351, 2.914974,
        2.959691, 2.443718, 2.130461, 2.207653, 2.938940, 2.718868, 2.913958, 2.789952, 2.791200,
        2.834053, 2.355659, 2.929286, 1.823180, 2.865583, 3.071120, 2.503582,
    ];
    close(&methods::all(&p, &c).iter().map(value).collect::<Vec<_>>(), &pinned, 1e-6);
}

#[test]
fn restarts_softmax_policies_and_noise() {
    let mdp = random_model(0, 0.1);
    let (space, env, c) = (mdp.space(), Simulator::new(&mdp), Control::new(gamma(0.9), 0.1));
    let softmax =
        Control { exploration: Exploration::Softmax(Schedule::Constant(0.5)), ..c.clone() };
    let restarting = Experiment { restarts: Restarts::Every(5), ..experiment() };
    let uneven =
        Policy::greedy(space, &vec![0.0; space.pairs()]).unwrap().exploring(crate::share(0.3));
    let noisy = crate::pitfalls::one_state(&[Outcome::to(0).noise(2.0)]);
    let td = |policy| Td::new(&Prediction::new(policy, gamma(0.9), 0.1));
    let found = [
        mean_reward(&restarting, QLearning::new(space, &c), &env),
        mean_reward(&experiment(), QLearning::new(space, &softmax), &env),
        mean_reward(&restarting, td(uneven), &env),
        mean_reward(&experiment(), td(Policy::uniform(noisy.space())), &Simulator::new(&noisy)),
    ];
    close(&found, &[0.684098, 0.763502, 0.851254, -0.063972], 1e-6);
}

#[test]
fn the_bandits() {
    let bandit =
        |payout| Bandit::new(Means::Drawn { arms: 4, mean: 0.5, spread: 0.4 }, payout).unwrap();
    let (normal, coins) = (bandit(Payout::Gaussian(1.0)), bandit(Payout::Bernoulli));
    let (space, all, average) = (normal.space(), experiment(), Schedule::AVERAGE);
    let by_value = |exploration| ValueBandit::new(space, exploration, average, &Initial::default());
    let drifting = normal.clone().drifting(0.1).unwrap();
    let found = [
        mean_reward(&all, by_value(Exploration::epsilon(0.1)), &normal),
        mean_reward(&all, by_value(Exploration::epsilon(0.1)), &drifting),
        mean_reward(&all, by_value(Exploration::Softmax(Schedule::Constant(0.2))), &normal),
        mean_reward(&all, Ucb::new(space, 2.0, average), &coins),
        mean_reward(&all, GradientBandit::new(space, Schedule::Constant(0.1), true), &normal),
        mean_reward(&all, Thompson::flat(space, 1.0), &normal),
        mean_reward(&all, Thompson::beta(space, 1.0, 1.0), &coins),
    ];
    close(&found, &[1.144720, 1.527692, 1.188180, 0.790000, 0.990066, 1.209013, 0.873333], 1e-6);
}
