//! Projections and TD fixed points.

use rl_core::{Discount, FeatureMatrix, Generator, Mdp, Outcome, Policy, Probability, bellman};
use rl_plan::{Approximation, Lookahead, stationary_distribution};

fn lambda(lambda: f64) -> Lookahead {
    Lookahead::Lambda(Probability::new(lambda).unwrap())
}

fn on_policy(mdp: &Mdp, gamma: Discount, x: &FeatureMatrix) -> Approximation {
    let policy = Policy::uniform(mdp.space());
    let mu = stationary_distribution(mdp, &policy).unwrap();
    Approximation::new(mdp, gamma, &policy, x, mu).unwrap()
}

#[test]
fn a_chain_of_two_states_has_the_closed_forms() {
    // The states are worth 3 and 2, and have the features 1 and 2.
    let mut model = Mdp::builder();
    model.add("a", "go", Outcome::to("b").reward(1.0)).add(
        "b",
        "go",
        Outcome::to("end").reward(2.0),
    );
    model.terminal("end").start("a", 1.0);
    let mdp = model.build().unwrap();
    let x = FeatureMatrix::from_rows(mdp.space(), &[[1.0], [2.0], [0.0]]).unwrap();
    let found = on_policy(&mdp, Discount::ONE, &x);
    let weight = |lookahead| found.fixed_point(lookahead).unwrap().fit.unwrap().weights[0];

    assert!((found.projection().weights[0] - 7.0 / 5.0).abs() < 1e-12);
    assert!((found.projection().error - 1.6f64.sqrt()).abs() < 1e-12);
    assert!((weight(Lookahead::Steps(2)) - 7.0 / 5.0).abs() < 1e-12);
    // (1 + 2(1 − λ)w + 2λ − w) + 2(2 − 2w) = 0.
    for l in [0.0, 0.3, 1.0] {
        assert!((weight(lambda(l)) - (5.0 + 2.0 * l) / (3.0 + 2.0 * l)).abs() < 1e-12);
    }
}

#[test]
fn on_policy_td_is_stable_and_within_its_bound() {
    let (mut rng, gamma) = (Generator::new(1), Discount::new(0.8).unwrap());
    for _ in 0..30 {
        let mut model = Mdp::builder();
        for state in 0..8usize {
            model.add(state, 0, Outcome::to((state + 1) % 8).reward(rng.normal()));
            model.add(state, 1, Outcome::to(rng.below(8)).reward(rng.normal()));
        }
        let mdp = model.build().unwrap();
        // The third feature depends on the others.
        let rows = [(); 8].map(|()| (rng.normal(), rng.normal())).map(|(a, b)| [a, b, a - b]);
        let found = on_policy(&mdp, gamma, &FeatureMatrix::from_rows(mdp.space(), &rows).unwrap());
        let (best, point) = (found.projection(), found.fixed_point(Lookahead::Steps(1)).unwrap());
        assert_eq!((found.rank(), point.growth), (2, None));
        let fit = point.fit.unwrap();
        assert!(best.error <= fit.error + 1e-12 && fit.error <= best.error / 0.6);
        assert!(found.projected_bellman_error(&fit.values) < 1e-9);

        let backup = bellman::expectation(&mdp, &Policy::uniform(mdp.space()), gamma, &fit.values);
        let (backup, mu) = (backup.unwrap(), &found.distribution);
        let update = |i: usize| {
            (0..8).map(|s| mu[s] * (backup[s] - fit.values[s]) * rows[s][i]).sum::<f64>()
        };
        assert!((0..3).all(|i| update(i).abs() < 1e-9));

        let table = on_policy(&mdp, gamma, &FeatureMatrix::one_hot(mdp.space()));
        assert!(table.fixed_point(lambda(0.5)).unwrap().fit.unwrap().error < 1e-9);
    }
}

#[test]
fn a_singular_system_has_no_fixed_point() {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(1).reward(1.0)).add(1, 0, Outcome::to(1));
    let mdp = model.build().unwrap();
    let x = FeatureMatrix::from_rows(mdp.space(), &[[1.0], [2.0]]).unwrap();
    let (policy, gamma) = (Policy::uniform(mdp.space()), Discount::new(0.5).unwrap());
    let found = Approximation::new(&mdp, gamma, &policy, &x, vec![1.0, 0.0]).unwrap();
    assert_eq!(found.fixed_point(Lookahead::Steps(1)).unwrap().fit, None);
    assert!(Approximation::new(&mdp, gamma, &policy, &x, vec![1.0, 1.0]).is_err());
}
