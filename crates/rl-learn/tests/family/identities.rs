//! Methods that must agree with each other, or with their plain definitions.

use crate::{close, gamma, methods, random_model, share, traces};
use rl_core::Policy;
use rl_learn::*;

const GAMMA: f64 = 0.9;
const ALPHA: f64 = 0.3;

fn settings() -> (Prediction, Control) {
    let initial = Initial::Uniform(-1.0, 1.0);
    let policy = Policy::uniform(random_model(0, 0.1).space());
    let control = Control { initial: initial.clone(), ..Control::new(gamma(GAMMA), ALPHA) };
    (Prediction { initial, ..Prediction::new(policy, gamma(GAMMA), ALPHA) }, control)
}

/// An agent's first table, its episodes on a random model, and its last table.
fn play<A: Agent>(agent: Result<A, Error>) -> (Vec<f64>, Vec<Vec<Transition>>, Vec<f64>) {
    let experiment =
        Experiment { max_episode_steps: Some(12), ..Experiment::new(1, Budget::Episodes(60)) };
    let env = Simulator::new(&random_model(0, 0.1));
    let mut run = experiment.single(agent.unwrap(), env, 0).unwrap();
    let first = run.agent.table().as_slice().to_vec();
    let mut episodes = vec![Vec::new(); 60];
    for episode in &mut episodes {
        while !episode.last().is_some_and(Transition::ends) {
            episode.push(run.step().unwrap());
        }
    }
    (first, episodes, run.agent.table().as_slice().to_vec())
}

fn table<A: Agent>(agent: Result<A, Error>) -> Vec<f64> {
    play(agent).2
}

#[test]
fn n_of_1_and_lambda_of_0_are_the_one_step_methods() {
    let (p, c) = settings();
    let space = p.policy.space();
    let (td, sarsa) = (table(Td::new(&p)), table(Sarsa::new(space, &c)));
    assert_eq!(table(NStep::td(&p, 1)), td);
    assert_eq!(table(NStep::sarsa(space, &c, 1)), sarsa);
    for kind in [Trace::Accumulating, Trace::Replacing, Trace::TrueOnline] {
        close(&table(TdLambda::new(&p, traces(0.0, kind))), &td, 1e-12);
        close(&table(SarsaLambda::new(space, &c, traces(0.0, kind))), &sarsa, 1e-12);
    }
    let q_learning = table(QLearning::new(space, &c));
    let watkins = QLambda::new(space, &c, traces(0.0, Trace::Accumulating));
    close(&table(watkins), &q_learning, 1e-12);
    assert_eq!(table(Dyna::new(space, &c, 0)), q_learning);
}

#[test]
fn greedy_expected_sarsa_is_q_learning() {
    let (p, c) = settings();
    let (space, c) = (p.policy.space(), c.epsilon(0.0));
    assert_eq!(table(ExpectedSarsa::new(space, &c)), table(QLearning::new(space, &c)));
}

#[test]
fn the_longest_returns_are_monte_carlo() {
    let p = settings().0;
    let every_visit = table(MonteCarlo::prediction(&p, Visits::Every));
    assert_eq!(table(LambdaReturn::new(&p, share(1.0))), every_visit);
    close(&table(NStep::td(&p, usize::MAX)), &every_visit, 1e-12);
}

#[test]
fn importance_sampling_on_policy_is_monte_carlo() {
    let p = Prediction { alpha: Schedule::AVERAGE, ..settings().0 };
    for visits in [Visits::First, Visits::Every] {
        for sampling in [Sampling::Ordinary, Sampling::Weighted] {
            let off_policy = table(OffPolicyMonteCarlo::new(&p, &p.policy, sampling, visits));
            close(&off_policy, &table(MonteCarlo::prediction(&p, visits)), 1e-12);
        }
    }
}

/// r₁ + γr₂ + … over the steps, then `v` of the last state.
fn n_step_return(steps: &[Transition], v: &[f64]) -> f64 {
    let last = steps[steps.len() - 1];
    steps.iter().rfold(last.ahead(v[last.next]), |later, step| step.reward + GAMMA * later)
}

#[test]
fn n_step_td_follows_its_definition() {
    for n in [2, 3, 8, 9] {
        let (mut v, episodes, found) = play(NStep::td(&settings().0, n));
        for episode in episodes {
            let mut bootstrap = v.clone();
            for (t, step) in episode.iter().enumerate() {
                if t + n <= episode.len() {
                    bootstrap.clone_from(&v);
                }
                let target = n_step_return(&episode[t..episode.len().min(t + n)], &bootstrap);
                v[step.pair.state] += ALPHA * (target - v[step.pair.state]);
            }
        }
        close(&found, &v, 1e-12);
    }
}

#[test]
fn true_online_td_is_the_online_lambda_return_algorithm() {
    for lambda in [0.3, 0.9, 1.0_f64] {
        let (mut v, episodes, found) =
            play(TdLambda::new(&settings().0, traces(lambda, Trace::TrueOnline)));
        for episode in episodes {
            // At each horizon, redo the episode so far toward λ-returns that stop there.
            let mut tables = vec![v.clone()];
            for horizon in 1..=episode.len() {
                v.clone_from(&tables[0]);
                for t in 0..horizon {
                    let term = |end: usize| {
                        let weight = if end == horizon { 1.0 } else { 1.0 - lambda };
                        let reach = lambda.powi((end - t - 1) as i32);
                        weight * reach * n_step_return(&episode[t..end], &tables[end - 1])
                    };
                    let (state, target) =
                        (episode[t].pair.state, (t + 1..=horizon).map(term).sum::<f64>());
                    v[state] += ALPHA * (target - v[state]);
                }
                tables.push(v.clone());
            }
        }
        close(&found, &v, 1e-10);
    }
}

#[test]
fn results_do_not_depend_on_the_threads() {
    let (p, c) = settings();
    let env = Simulator::new(&random_model(0, 0.1));
    let experiment = Experiment::new(150, Budget::Episodes(10)).metric(Metric::Return);
    let pools = [1, 2].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    for methods::Method { name, play, .. } in methods::all(&p, &c) {
        let [one, two] =
            pools.each_ref().map(|pool| pool.install(|| play(&experiment, &env).unwrap()));
        assert_eq!(format!("{one:?}"), format!("{two:?}"), "{name}");
        let reseeded = play(&Experiment { seed: 1, ..experiment.clone() }, &env).unwrap();
        assert_ne!(one.first_table, reseeded.first_table, "{name}");
    }
}
