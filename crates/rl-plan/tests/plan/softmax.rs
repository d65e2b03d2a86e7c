//! Natural policy gradient, and entropy-regularised values.

use rl_core::{Discount, Generator, Mdp, Objective, Outcome, bellman};
use rl_plan::{Criterion, Error, Planner, Stop};

/// One state, whose two actions pay 0 and 1.
fn two_arms() -> Mdp {
    let mut model = Mdp::builder();
    model.add(0, 0, Outcome::to(0)).add(0, 1, Outcome::to(0).reward(1.0));
    model.build().unwrap()
}

/// Rewards lie between 0 and 1.
fn random_model(rng: &mut Generator) -> Mdp {
    let mut model = Mdp::builder();
    for (state, action) in (0..6usize).flat_map(|state| (0..3usize).map(move |a| (state, a))) {
        let (p, reward) = (rng.uniform(), rng.uniform());
        model.add(state, action, Outcome::to(rng.below(6)).probability(p).reward(reward));
        model.add(state, action, Outcome::to(rng.below(6)).probability(1.0 - p).reward(reward));
    }
    model.build().unwrap()
}

#[test]
fn a_natural_gradient_step_multiplies_the_odds() {
    let (mdp, gamma) = (two_arms(), Discount::new(0.5).unwrap());
    // The odds grow by exp(η·1 / (1 − γ)) = 3 a step.
    let found = Planner::new(&mdp, gamma).sweeps(2).optimize_by_natural_gradient(3f64.ln() / 2.0);
    let found = found.unwrap();
    assert!((found.policy.probability(mdp.space().pair_at(1)) - 0.9).abs() < 1e-12);
    assert!((found.values[0] - 1.8).abs() < 1e-9 && found.error_bound >= 0.2 - 1e-9);
    assert_eq!((found.stop, found.iterations), (Stop::Sweeps, 2));
}

#[test]
fn soft_values_have_their_closed_form_for_rewards_and_costs() {
    let (mdp, gamma, tau) = (two_arms(), Discount::new(0.9).unwrap(), 0.5);
    for (objective, sign) in [(Objective::Maximize, 1.0), (Objective::Minimize, -1.0)] {
        let found =
            Planner::new(&mdp, gamma).objective(objective).optimize_with_entropy(tau).unwrap();
        let value = sign * tau * (1.0 + f64::exp(sign / tau)).ln() / 0.1;
        assert!(
            (found.values[0] - value).abs() <= found.error_bound + 1e-13
                && found.error_bound < 1e-6
        );
        assert!((found.q_values(&mdp).unwrap()[1] - (1.0 + 0.9 * value)).abs() < 1e-6);
        assert!(found.optimal_actions(0).eq([usize::from(sign > 0.0)]));
    }
}

#[test]
fn bounds_hold_at_every_step() {
    let (mut rng, gamma) = (Generator::new(1), Discount::new(0.8).unwrap());
    for _ in 0..20 {
        let (mdp, tau, eta) = (random_model(&mut rng), 0.01 + rng.uniform(), 0.05 + rng.uniform());
        let planner = || Planner::new(&mdp, gamma);
        let best = planner().tolerance(1e-12).optimize().unwrap().values;
        let soft = (0..300).fold(vec![0.0; 6], |v, _| {
            let q = bellman::q_from_v(&mdp, gamma, &v).unwrap();
            q.chunks(3).map(|q| tau * q.iter().map(|q| (q / tau).exp()).sum::<f64>().ln()).collect()
        });
        let gap = |a: &[f64], b: &[f64]| {
            a.iter().zip(b).fold(0.0, |most, (a, b)| (a - b).abs().max(most))
        };
        for steps in [1, 2, 10] {
            let found = planner().sweeps(steps).optimize_by_natural_gradient(eta).unwrap();
            let theorem = (3f64.ln() / eta + 25.0) / steps as f64;
            assert!(gap(&found.values, &best) <= (found.error_bound + 1e-12).min(theorem));
            let found = planner().sweeps(steps).optimize_with_entropy(tau).unwrap();
            assert!(gap(&found.values, &soft) <= found.error_bound + 1e-13);
        }
        assert!(gap(&planner().optimize_by_natural_gradient(10.0).unwrap().values, &best) < 1e-6);
        assert!(gap(&planner().optimize_with_entropy(tau).unwrap().values, &soft) < 1e-6);
        assert!(gap(&planner().optimize_with_entropy(1e-12).unwrap().values, &best) < 1e-6);
    }
}

#[test]
fn what_cannot_work_is_an_error() {
    let (mdp, gamma) = (two_arms(), Discount::new(0.5).unwrap());
    let slow = Planner::new(&mdp, gamma).max_sweeps(5).optimize_by_natural_gradient(1e-6);
    assert!(matches!(slow, Err(Error::Limit(best)) if best.iterations == 5));
    assert!(Planner::new(&mdp, gamma).optimize_with_entropy(0.0).is_err());
    assert!(Planner::new(&mdp, gamma).theta(0.1).optimize_with_entropy(1.0).is_err());
    assert!(Planner::new(&mdp, Criterion::Average).optimize_by_natural_gradient(1.0).is_err());
}
