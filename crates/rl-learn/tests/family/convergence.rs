//! On random models with uneven action sets, each method ends near the planner's answer.

use crate::methods::{self, Limit};
use crate::{close, gamma, random_model, share};
use rl_core::{Discount, Log, Mdp, Policy, bellman};
use rl_learn::*;
use rl_plan::{Criterion, Planner};

const EPSILON: f64 = 0.4;
const ALPHA: Schedule = Schedule::Visits { scale: 1.0, omega: 0.8 };
/// For the root mean square error. The rarest pairs get some 4,000 visits, where α is 0.0013, and
/// targets with a deviation of 1 then leave an error of √(α/2) ≈ 0.025.
const TOLERANCE: f64 = 0.05;

fn settings(policy: Policy) -> (Prediction, Control) {
    let control = Control { alpha: ALPHA, ..Control::new(gamma(0.8), 1.0).epsilon(EPSILON) };
    (Prediction { alpha: ALPHA, ..Prediction::new(policy, gamma(0.8), 1.0) }, control)
}

/// Most episodes are cut short, so a method that mishandles truncation misses its limit.
fn experiment() -> Experiment<'static> {
    Experiment { max_episode_steps: Some(4), ..Experiment::new(1, Budget::Steps(200_000)) }
}

fn exact(mdp: &Mdp, policy: &Policy, limit: Limit) -> Vec<f64> {
    let mut planner = Planner::new(mdp, gamma(0.8));
    let solution = match limit {
        Limit::Policy => return planner.evaluate(policy).unwrap().values,
        Limit::BestEpsilonGreedy => planner.optimize_epsilon_greedy(share(EPSILON)),
        Limit::Optimal => planner.optimize(),
    };
    solution.unwrap().q_values(mdp).unwrap()
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert_eq!(a.len(), b.len());
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

/// Prefers the best actions, so that its values are not those of the uniform policy.
fn leaning(mdp: &Mdp) -> Policy {
    Planner::new(mdp, gamma(0.8)).optimize().unwrap().policy.exploring(share(0.5))
}

#[test]
fn every_method_reaches_its_own_limit() {
    for seed in 0..3 {
        let mdp = random_model(seed, 0.1);
        let (p, c) = settings(leaning(&mdp));
        let limit = |limit| exact(&mdp, &p.policy, limit);
        let uniform = exact(&mdp, &Policy::uniform(mdp.space()), Limit::Policy);
        assert!(distance(&limit(Limit::Policy), &uniform) > 2.0 * TOLERANCE);
        assert!(
            distance(&limit(Limit::Optimal), &limit(Limit::BestEpsilonGreedy)) > 2.0 * TOLERANCE
        );
        for method in methods::all(&p, &c) {
            let results = (method.play)(&experiment(), &Simulator::new(&mdp)).unwrap();
            let error = distance(results.first_table.as_slice(), &limit(method.limit));
            assert!(error < TOLERANCE, "{} on model {seed} is off by {error}", method.name);
        }
    }
}

#[test]
fn exploring_starts_reach_the_optimum() {
    for seed in 0..3 {
        let mdp = random_model(seed, 0.1);
        let (p, c) = settings(Policy::uniform(mdp.space()));
        let agent = MonteCarlo::control(mdp.space(), &c.epsilon(0.0), Visits::First).unwrap();
        let experiment = Experiment { restarts: Restarts::EachEpisode, ..experiment() };
        let results = experiment.run(&agent, &Simulator::new(&mdp)).unwrap();
        let optimal = exact(&mdp, &p.policy, Limit::Optimal);
        assert!(distance(results.first_table.as_slice(), &optimal) < TOLERANCE);
    }
}

#[test]
fn differential_sarsa_learns_the_best_epsilon_greedy_gain() {
    for seed in 0..3 {
        let mdp = random_model(seed, 0.0);
        let mut planner = Planner::new(&mdp, Criterion::Average);
        let gain = planner.optimize_epsilon_greedy(share(EPSILON)).unwrap().gains.unwrap()[0];
        let control = Control { gamma: Discount::ONE, ..settings(Policy::uniform(mdp.space())).1 };
        let agent = DifferentialSarsa::new(mdp.space(), &control, ALPHA).unwrap();
        let experiment = Experiment::new(1, Budget::Steps(200_000)).metric(Metric::Reward);
        let results = experiment.run(&agent, &Simulator::new(&mdp)).unwrap();
        close(&[results.statistics[0].1.mean, results.curves[0].window.mean], &[gain; 2], 0.03);
    }
}

#[test]
fn a_log_teaches_what_the_model_would() {
    let mdp = random_model(0, 0.1);
    let policy = leaning(&mdp);
    let walker = Td::new(&settings(policy.clone()).0).unwrap();
    let mut run = experiment().single(walker, Simulator::new(&mdp), 0).unwrap();
    let log = Log::new(mdp.space(), (0..150_000).map(|_| run.step().unwrap())).unwrap();

    let (p, c) = settings(log.policy().unwrap());
    let twice = Experiment::new(1, Budget::Steps(300_000));
    let learned = [
        (twice.replay(&Td::new(&p).unwrap(), &log), Limit::Policy),
        (twice.replay(&MonteCarlo::prediction(&p, Visits::First).unwrap(), &log), Limit::Policy),
        (twice.replay(&QLearning::new(mdp.space(), &c).unwrap(), &log), Limit::Optimal),
    ];
    for (results, limit) in learned {
        let table = results.unwrap().first_table;
        assert!(distance(table.as_slice(), &exact(&mdp, &policy, limit)) < TOLERANCE);
    }
    let batch = twice.replay(&methods::batch_td(&p).unwrap(), &log).unwrap().first_table;
    let backed_up = bellman::expectation(&mdp, &policy, p.gamma, batch.as_slice()).unwrap();
    close(batch.as_slice(), &backed_up, 0.03);
    assert!(experiment().replay(&Td::new(&p).unwrap(), &log).is_err());
}

#[test]
fn bandit_methods_settle_on_the_best_arm() {
    fn best_share<A: Agent + Clone + Sync + 'static>(
        agent: Result<A, Error>,
        bandit: &Bandit,
    ) -> f64 {
        let experiment =
            Experiment::new(20, Budget::Steps(2000)).metric(Metric::OptimalAction(None));
        experiment.run(&agent.unwrap(), bandit).unwrap().curves[0].window.mean
    }
    let means = rl_core::Means::Fixed(vec![0.2, 0.8, 0.3]);
    let bandit = Bandit::new(means, rl_core::Payout::Bernoulli).unwrap();
    let (space, average) = (bandit.space(), Schedule::AVERAGE);
    let by_value = |exploration| ValueBandit::new(space, exploration, average, &Initial::default());
    let softmax = 1.0 / (1.0 + (-1.2_f64).exp() + (-1.0_f64).exp());
    let exploring = [Exploration::epsilon(0.3), Exploration::Softmax(Schedule::Constant(0.5))];
    // Four standard errors of a share over 4,000 pulls.
    close(&exploring.map(|rule| best_share(by_value(rule), &bandit)), &[0.8, softmax], 0.032);
    let settling = [
        best_share(Ucb::new(space, 1.0, average), &bandit),
        best_share(GradientBandit::new(space, Schedule::Constant(0.2), true), &bandit),
        best_share(Thompson::beta(space, 1.0, 1.0), &bandit),
        best_share(Thompson::gaussian(space, 0.0, 1.0, 0.5), &bandit),
    ];
    close(&settling, &[1.0; 4], 0.03);
}
