use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rl_core::{
    Chain, Discount, Mdp, Outcome, Policy, bellman, discounted_return, discounted_returns,
};

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn one_step_by_hand() {
    let mut model = Mdp::builder();
    model.add(0, "stay", Outcome::to(0).reward(1.0));
    model.add(0, "try", Outcome::to(1).probability(0.5).reward(4.0));
    model.add(0, "try", Outcome::to(1).probability(0.5).terminated(true));
    model.add(1, "stay", Outcome::to(1));
    let (mdp, gamma, v) = (model.build().unwrap(), Discount::new(0.5).unwrap(), [2.0, 8.0]);
    let uniform = Policy::uniform(mdp.space());

    // 1 + 0.5·2, then 2 + 0.5·(0.5·8), then 0.5·8.
    assert_eq!(bellman::q_from_v(&mdp, gamma, &v).unwrap(), [2.0, 4.0, 4.0]);
    assert_eq!(bellman::optimality(&mdp, gamma, &v).unwrap(), [4.0, 4.0]);
    assert_eq!(bellman::expectation(&mdp, &uniform, gamma, &v).unwrap(), [3.0, 4.0]);
    let q = [0.0, 4.0, 8.0];
    assert_eq!(bellman::optimality_q(&mdp, gamma, &q).unwrap(), [3.0, 4.0, 4.0]);
    assert_eq!(bellman::expectation_q(&mdp, &uniform, gamma, &q).unwrap(), [2.0, 4.0, 4.0]);
    assert!(bellman::optimality(&mdp, gamma, &[0.0]).is_err());

    let chain = Chain::new(&mdp, &uniform).unwrap();
    assert!(chain.row(0).iter().eq([(0, 0.5), (1, 0.25)]));
    assert_eq!(chain.rewards(), [1.5, 0.0]);
}

#[test]
fn a_cycle_has_its_closed_form() {
    let (rewards, gamma) = ([1.0, 2.0, 3.0, 4.0], Discount::new(0.9).unwrap());
    let mut model = Mdp::builder();
    for (state, reward) in rewards.into_iter().enumerate() {
        model.add(state, "on", Outcome::to((state + 1) % 4).reward(reward));
    }
    let mdp = model.build().unwrap();
    let v = (0..400).fold(vec![0.0; 4], |v, _| bellman::optimality(&mdp, gamma, &v).unwrap());
    let lap = 1.0 + 0.9 * 2.0 + 0.81 * 3.0 + 0.729 * 4.0;
    assert!((v[0] - lap / (1.0 - 0.6561)).abs() < 1e-12);
    assert!((discounted_return(&rewards, gamma) - lap).abs() < 1e-12);
    assert!(distance(&discounted_returns(&rewards, gamma), &[lap, 7.94, 6.6, 4.0]) < 1e-12);
}

const STATES: usize = 4;

fn models() -> impl Strategy<Value = Mdp> {
    let outcome = (0..STATES, 0.1..1.0, -5.0..5.0, prop::bool::weighted(0.2));
    let state = prop::collection::vec(prop::collection::vec(outcome, 1..4), 1..4);
    prop::collection::vec(state, STATES).prop_map(|states| {
        let mut model = Mdp::builder();
        model.normalize(true);
        for (state, actions) in states.iter().enumerate() {
            for (action, row) in actions.iter().enumerate() {
                for &(next, p, reward, end) in row {
                    model.add(
                        state,
                        action,
                        Outcome::to(next).probability(p).reward(reward).terminated(end),
                    );
                }
            }
        }
        model.build().unwrap()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn operators_contract_and_agree_with_the_chain(
        mdp in models(),
        gamma in 0.0..1.0,
        u in prop::collection::vec(-9.0..9.0, STATES),
        v in prop::collection::vec(-9.0..9.0, STATES),
    ) {
        let (discount, policy) = (Discount::new(gamma).unwrap(), Policy::uniform(mdp.space()));
        let best = |v| bellman::optimality(&mdp, discount, v).unwrap();
        let mean = |v| bellman::expectation(&mdp, &policy, discount, v).unwrap();
        prop_assert!(distance(&best(&u), &best(&v)) <= gamma * distance(&u, &v) + 1e-12);
        prop_assert!(distance(&mean(&u), &mean(&v)) <= gamma * distance(&u, &v) + 1e-12);

        let chain = Chain::new(&mdp, &policy).unwrap();
        let affine: Vec<_> = (0..STATES).map(|s| chain.rewards()[s] + gamma * chain.row(s).dot(&v)).collect();
        prop_assert!(distance(&mean(&v), &affine) < 1e-12);

        let greedy = Policy::greedy(mdp.space(), &bellman::q_from_v(&mdp, discount, &v).unwrap()).unwrap();
        prop_assert_eq!(bellman::expectation(&mdp, &greedy, discount, &v).unwrap(), best(&v));
    }
}
