//! A seed gives the same numbers for ever. If an upgrade of a library or a change to a method moves
//! these, results can no longer be repeated.

use crate::{close, gamma, methods, random_model, share, traces};
use rl_core::{FeatureMatrix, Mdp, Means, Outcome, Payout, Policy, PolicySampler, Space, Stream};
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
    let normals: f64 = (0..100_000).map(|_| rng.normal()).sum();
    close(
        &[&words[..], &[normals, rng.uniform()]].concat(),
        &[1485823005.0, 610236458.0, 3189404851.0, 318092909.0, 316.011215, 0.211668],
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
    let uneven = Policy::greedy(space, &vec![0.0; space.pairs()]).unwrap().exploring(share(0.3));
    let noisy = crate::pitfalls::one_state(&[Outcome::to(0).noise(2.0)]);
    let td = |policy| Td::new(&Prediction::new(policy, gamma(0.9), 0.1));
    let found = [
        mean_reward(&restarting, QLearning::new(space, &c), &env),
        mean_reward(&experiment(), QLearning::new(space, &softmax), &env),
        mean_reward(&restarting, td(uneven), &env),
        mean_reward(&experiment(), td(Policy::uniform(noisy.space())), &Simulator::new(&noisy)),
    ];
    close(&found, &[0.684098, 0.763502, 0.851254, 0.124275], 1e-6);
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
    close(&found, &[0.609852, 1.329832, 0.638091, 0.790000, 0.586071, 0.658699, 0.848333], 1e-6);
    let found = [
        mean_reward(&all, KlUcb::new(space, 0.0), &coins),
        mean_reward(&all, Exp3::new(space, 0.1), &coins),
    ];
    close(&found, &[0.865000, 0.741667], 1e-6);
}

/// The sum of the first run's estimates, which the actions and the updates both affect.
fn learned<A: Agent + Clone + Sync>(agent: Result<A, Error>, mdp: &Mdp) -> f64 {
    let results = experiment().run(&agent.unwrap(), &Simulator::new(mdp)).unwrap();
    results.first_table.as_slice().iter().sum()
}

fn features(space: &Space) -> FeatureMatrix {
    let rows = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|s| [1.0, s / 5.0, s % 2.0]);
    FeatureMatrix::from_rows(space, &rows).unwrap()
}

/// A policy that prefers each state's first action.
fn leaning(space: &Space) -> Policy {
    let q: Vec<_> = space.iter().map(|pair| -(pair.action as f64)).collect();
    Policy::epsilon_greedy(space, &q, share(0.5)).unwrap()
}

#[test]
fn the_methods_with_features() -> Result<(), Error> {
    let (mdp, gamma, first) = (random_model(0, 0.1), gamma(0.9), Initial::Uniform(0.0, 1.0));
    let (space, x, b) = (mdp.space(), features(mdp.space()), Policy::uniform(mdp.space()));
    let (p, c) = (Prediction::new(leaning(space), gamma, 0.02), Control::new(gamma, 0.02));
    let v = LinearV::new(space, x.clone(), &first, p.alpha)?;
    let q = LinearQ::new(space, x.clone(), &first, c.alpha)?;
    let (online, plain) = (traces(0.7, Trace::TrueOnline), traces(0.7, Trace::Accumulating));
    let (traced_v, traced_q) = (v.clone().traced(gamma, plain)?, q.clone().traced(gamma, online)?);
    let cut_q = q.clone().traced(gamma, plain)?;
    let found = [
        learned(Td::new(&p).map(|a| a.with_values(v.clone())), &mdp),
        learned(NStep::td(&p, 3).map(|a| a.with_values(v.clone())), &mdp),
        learned(TdLambda::new(&p, plain).map(|a| a.with_values(traced_v)), &mdp),
        learned(MonteCarlo::prediction(&p, Visits::Every).map(|a| a.with_values(v.clone())), &mdp),
        learned(EmphaticTd::new(&p, &b).map(|a| a.with_values(v.clone())), &mdp),
        learned(Tdc::new(&p, &b, x.clone(), Schedule::Constant(0.05)), &mdp),
        learned(Lstd::new(&p, &b, x, share(0.5), 1e-3), &mdp),
        learned(Sarsa::new(space, &c).map(|a| a.with_values(q.clone())), &mdp),
        learned(ExpectedSarsa::new(space, &c).map(|a| a.with_values(q.clone())), &mdp),
        learned(QLearning::new(space, &c).map(|a| a.with_values(q.clone())), &mdp),
        learned(SarsaLambda::new(space, &c, online).map(|a| a.with_values(traced_q)), &mdp),
        learned(QLambda::new(space, &c, plain).map(|a| a.with_values(cut_q)), &mdp),
    ];
    let pinned = [
        13.452664, 19.554941, 19.036649, 20.319137, 15.534841, 3.303179, 17.220837, 11.455014,
        11.777145, 12.021790, 21.645095, 21.901078,
    ];
    close(&found, &pinned, 1e-6);
    Ok(())
}

#[test]
fn the_policy_gradients() -> Result<(), Error> {
    let (mdp, gamma, alpha) = (random_model(0, 0.1), gamma(0.9), Schedule::Constant(0.1));
    let (space, x, first) = (mdp.space(), features(mdp.space()), Initial::Uniform(0.0, 1.0));
    let table = Actor::new(TabularQ::new(space, &first, alpha)?);
    let linear = Actor::new(LinearQ::new(space, x.clone(), &first, alpha)?);
    let (v, w) = (TabularV::new(space, &first, alpha)?, LinearV::new(space, x, &first, alpha)?);
    let plain = Reinforce::new(gamma, table.clone(), v.clone(), false);
    let found = [
        mean_reward(&experiment(), Ok(plain), &Simulator::new(&mdp)),
        learned(Ok(Reinforce::new(gamma, table.clone(), v.clone(), true)), &mdp),
        learned(Ok(ActorCritic::new(gamma, table, v)), &mdp),
        learned(Ok(Reinforce::new(gamma, linear.clone(), w.clone(), true)), &mdp),
        learned(Ok(ActorCritic::new(gamma, linear, w)), &mdp),
    ];
    close(&found, &[0.446082, 10.201085, 9.957861, 12.018513, 25.351619], 1e-6);
    Ok(())
}

#[test]
fn the_explorers() -> Result<(), Error> {
    let (model, gamma) = (random_model(0, 0.1), gamma(0.9));
    let horizon = Horizon::new(&model, 4)?;
    let found = [
        learned(Psrl::new(&horizon, gamma, Prior::default()), horizon.mdp()),
        learned(Ucbvi::new(&horizon, gamma, 0.2), horizon.mdp()),
        learned(UcbQLearning::new(&horizon, gamma, 0.2), horizon.mdp()),
        learned(Rtdp::new(model.clone(), gamma, &Initial::Constant(20.0)), &model),
    ];
    close(&found, &[56.883665, 74.747329, 101.258689, 52.260060], 1e-6);
    Ok(())
}

#[test]
fn the_off_policy_methods() -> Result<(), Error> {
    let (mdp, gamma) = (random_model(0, 0.1), gamma(0.9));
    let (space, b, c) = (mdp.space(), Policy::uniform(mdp.space()), Control::new(gamma, 0.1));
    let (behaviour, expected) = (PolicySampler::new(&b), ExpectedSarsa::new(space, &c)?);
    let off = OffPolicy { behaviour: behaviour.clone(), target: expected.policy.clone() };
    let q_sigma = |sigma| QSigma::new(space, &c, 3, share(sigma));
    let found = [
        learned(OffPolicyTd::new(&Prediction::new(leaning(space), gamma, 0.1), &b), &mdp),
        learned(QLearning::new(space, &c).map(|a| a.with_policy(behaviour)), &mdp),
        learned(Ok(expected.with_policy(off)), &mdp),
        learned(OffPolicyControl::new(&b, gamma, None), &mdp),
        learned(q_sigma(0.0), &mdp),
        learned(q_sigma(0.5)?.following(&b, Some(leaning(space))), &mdp),
    ];
    close(&found, &[9.668116, 11.051374, 10.000382, 32.894247, 23.466733, 8.849850], 1e-6);
    Ok(())
}
