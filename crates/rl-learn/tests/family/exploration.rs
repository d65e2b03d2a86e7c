//! Methods that explore by design, by hand and against the planner.

use crate::Then::To;
use crate::{close, feed, gamma, random_model, space, transition};
use rl_core::{Discount, Labels, Mdp, Means, Outcome, Payout, Rows, Space};
use rl_learn::*;
use rl_plan::{Criterion, Planner};

/// Two states. Action a leads to state a, and action 1 pays 1 in state 1.
fn two_states() -> Mdp {
    let mut rows = Rows::new(Labels::indices(2), Labels::indices(2));
    for (state, action) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        rows.push(state, action, [Outcome::to(action).reward((state * action) as f64)]);
    }
    rows.build().unwrap().with_start([(0, 1.0)]).unwrap()
}

/// The agent's table after it has taken these actions over a horizon of two steps.
fn after(make: impl Fn(&Horizon) -> Box<dyn Agent>, actions: &[usize]) -> Vec<f64> {
    let horizon = Horizon::new(&two_states(), 2).unwrap();
    let (mut agent, mut env) = (make(&horizon), Simulator::new(horizon.mdp()));
    let (mut rng, mut state) = (Generator::new(0), 0);
    for &action in actions {
        let pair = horizon.mdp().space().pair(state, action).unwrap();
        let step = Transition::new(pair, env.step(pair, &mut rng));
        agent.learn(&step, &mut rng);
        state = if step.ends() { 0 } else { step.next };
    }
    agent.table().as_slice().to_vec()
}

#[test]
fn an_unrolled_model_has_the_values_of_its_horizon() {
    for (seed, ending, steps) in [(1, 0.0, 1), (2, 0.0, 6), (3, 0.2, 3), (4, 0.2, 7)] {
        let (mdp, gamma) = (random_model(seed, ending), gamma(0.9));
        let exact = Planner::new(&mdp, Criterion::Horizon { steps, gamma }).optimize().unwrap();
        let horizon = Horizon::new(&mdp, steps).unwrap();
        let found = Planner::new(horizon.mdp(), gamma).tolerance(1e-10).optimize().unwrap();
        close(&found.values[..6], &exact.values, 1e-9);
    }
    assert!(Horizon::new(&two_states(), 0).is_err());
    assert!(Horizon::new(&two_states(), usize::MAX).is_err());
}

#[test]
fn a_model_in_layers_is_not_copied() {
    let mut rows = Rows::new(Labels::indices(4), Labels::indices(1));
    (0..4).for_each(|state| rows.push(state, 0, [Outcome::to(3).terminated(state > 1)]));
    let mdp = rows.build().unwrap().with_start([(0, 1.0)]).unwrap();
    assert_eq!([2, 4].map(|steps| Horizon::new(&mdp, steps).unwrap().mdp().pairs()), [4, 16]);
}

#[test]
fn one_episode_by_hand() {
    // The episode takes action 0 twice in state 0, so that pair has n = 2 and pays nothing.
    let bonus = 0.5 / 2.0_f64.sqrt();
    let ucbvi = after(|h| Box::new(Ucbvi::new(h, Discount::ONE, 0.5).unwrap()), &[0, 0]);
    close(&ucbvi, &[1.0 + 2.0 * bonus, 2.0, 2.0, 2.0, bonus, 1.0, 1.0, 1.0], 1e-12);

    // Each step has its own count. α is 1 on the first visit, and ¾ on the second.
    let q = after(|h| Box::new(UcbQLearning::new(h, Discount::ONE, 0.25).unwrap()), &[0, 0, 0]);
    close(&q, &[0.25 * 1.5 + 0.75 * (1.0 + bonus), 2.0, 2.0, 2.0, 0.25, 1.0, 1.0, 1.0], 1e-12);

    // One reward of 1 moves its mean to ½, and one visit moves a row from (½, ½) to (¼, ¾).
    let psrl = after(|h| Box::new(Psrl::new(h, Discount::ONE, Prior::default()).unwrap()), &[1, 1]);
    close(&psrl, &[0.25, 0.375, 0.25, 0.875, 0.0, 0.0, 0.0, 0.5], 1e-12);
}

#[test]
fn explorers_find_the_optimum_over_a_horizon() {
    for (seed, ending) in [(1, 0.0), (2, 0.2)] {
        let (horizon, gamma) = (Horizon::new(&random_model(seed, ending), 4).unwrap(), gamma(0.9));
        let (mdp, env) = (horizon.mdp(), Simulator::new(horizon.mdp()));
        let q =
            Planner::new(mdp, gamma).tolerance(1e-10).optimize().unwrap().q_values(mdp).unwrap();
        let regrets = Metric::regrets(mdp.space(), &q, 1e-9).unwrap();
        let experiment = Experiment::new(4, Budget::Episodes(10_000))
            .metric(Metric::Regret(Some(regrets.into())));
        let late = |results: Result<Results, Error>| results.unwrap().curves[0].window.mean;
        let random = QLearning::new(mdp.space(), &Control::new(gamma, 0.1).epsilon(1.0)).unwrap();
        let random = late(experiment.run(&random, &env));
        let found = [
            late(experiment.run(&Psrl::new(&horizon, gamma, Prior::default()).unwrap(), &env)),
            late(experiment.run(&Ucbvi::new(&horizon, gamma, 0.2).unwrap(), &env)),
            late(experiment.run(&UcbQLearning::new(&horizon, gamma, 0.2).unwrap(), &env)),
        ];
        assert!(found.iter().all(|&regret| regret < 0.03 * random), "{found:?} {random}");
    }
}

#[test]
fn bandit_steps_by_hand() {
    // p = ½ and K = 2, so a reward of 1 multiplies the weight by e^ε.
    let weight = 0.5_f64.exp();
    let first = 0.25 + 0.5 * weight / (weight + 1.0);
    let found = feed(&mut Exp3::new(&space(1), 0.5).unwrap(), &[(0, 0, 1.0, To(0))]);
    close(&found, &[first, 1.0 - first], 1e-12);

    // A win and a loss bound an arm by (1 + √(1 − 1/t))/2, and one loss by 1 − 1/t, which is less.
    let (mut agent, mut rng) = (KlUcb::new(&space(1), 0.0).unwrap(), Generator::new(0));
    for (arm, reward, next) in [(0, 1.0, 1), (1, 0.0, 0), (0, 0.0, 0), (0, 0.0, 0), (0, 0.0, 1)] {
        agent.learn(&transition(&space(1), (0, arm, reward, To(0))), &mut rng);
        assert_eq!(agent.act(0, &mut rng).action, next);
    }
}

#[test]
fn bandit_regret_keeps_to_its_bounds() {
    let bandit = Bandit::new(Means::Fixed(vec![0.5, 0.9]), Payout::Bernoulli).unwrap();
    let (space, pulls) = (Space::uniform(1, 2).unwrap(), 20_000);
    let experiment = Experiment::new(20, Budget::Steps(pulls)).metric(Metric::Regret(None));
    let regret = |results: Result<Results, Error>| results.unwrap().curves[0].last.mean;
    let exp3 = regret(experiment.run(&Exp3::new(&space, Exp3::tuned(2, pulls)).unwrap(), &bandit));
    assert!(exp3 < 2.63 * (2.0 * pulls as f64 * 2.0_f64.ln()).sqrt(), "{exp3}");
    let lai_robbins = 0.4 / (0.25_f64 / 0.09).sqrt().ln() * (pulls as f64).ln();
    let kl_ucb = regret(experiment.run(&KlUcb::new(&space, 0.0).unwrap(), &bandit));
    assert!((0.5..1.5).contains(&(kl_ucb / lai_robbins)), "{kl_ucb}");
    // At this ε the weights pass the largest float many times over.
    let fast = experiment.run(&Exp3::new(&space, 0.5).unwrap(), &bandit).unwrap();
    close(fast.first_table.as_slice(), &[0.25, 0.75], 1e-9);
}

#[test]
fn rtdp_backs_up_the_states_that_it_visits() {
    let mut agent = Rtdp::new(two_states(), gamma(0.5), &Initial::Constant(4.0)).unwrap();
    assert_eq!(agent.act(1, &mut Generator::new(0)).action, 1);
    assert_eq!(agent.values(&space(2)), [4.0, 3.0]);

    let (mdp, gamma) = (random_model(5, 0.1), gamma(0.9));
    let exact = Planner::new(&mdp, gamma).tolerance(1e-10).optimize().unwrap();
    let agent = Rtdp::new(mdp.clone(), gamma, &Initial::Constant(20.0)).unwrap();
    let results =
        Experiment::new(1, Budget::Steps(5000)).run(&agent, &Simulator::new(&mdp)).unwrap();
    close(&results.values.iter().map(|v| v.mean).collect::<Vec<_>>(), &exact.values, 1e-8);
}
