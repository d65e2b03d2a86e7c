//! Answers that are tiny, huge or hard to reach: they are right, or they are refused.

use crate::models::{
    END, assert_near, assert_solves, gamma, generate, grid, optima, scatter, table,
};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rl_core::{Mdp, Objective, Outcome, Policy};
use rl_plan::{
    Criterion, Error, Grade, Method, Planner, Stop, never_ending, stationary_distribution,
};

/// Action 0 steps back or bumps the wall, and action 1 steps toward the goal past the last cell.
fn corridor(cells: usize, step: f64, prize: f64) -> Mdp {
    generate(cells, 2, |cell, action| match (action, cell + 1 == cells) {
        (1, true) => vec![Outcome::to(cell).reward(prize).terminated(true)],
        (1, false) => vec![Outcome::to(cell + 1).reward(step)],
        _ => vec![Outcome::to(cell.saturating_sub(1)).reward(step)],
    })
}

#[test]
fn a_far_goal_is_found_and_its_value_has_six_digits() {
    let horizon = Criterion::Horizon { steps: 400, gamma: gamma(0.5) };
    for (cells, criterion) in [(26, gamma(0.5).into()), (300, gamma(0.5).into()), (300, horizon)] {
        let mdp = corridor(cells, 0.0, 1.0);
        let bumping = Policy::deterministic(mdp.space(), |cell| usize::from(cell > 0)).unwrap();
        let own = Planner::new(&mdp, criterion).evaluate(&bumping).unwrap();
        for best in optima(&mdp, criterion) {
            let truth = 0.5f64.powi(cells as i32 - 1);
            assert!(
                (best.values[0] - truth).abs() <= best.error(0) && best.error(0) <= 1e-6 * truth
            );
            assert!((0..cells).all(|cell| best.optimal_actions(cell).eq([1])), "{}", best.method);
            assert!((0..cells).all(|cell| best.policy.action(cell) == Some(1)), "{}", best.method);
            assert_eq!(Grade::new(&mdp, &own, &best).unwrap().mistakes, [0]);
        }
    }
}

#[test]
fn a_far_end_to_the_costs_is_found_where_64_bits_can_tell() {
    // The first cell is worth −2 + 2⁻³⁹, or −10 + 10 · 0.9²⁰⁰.
    for (cells, discount) in [(40, 0.5), (200, 0.9)] {
        for best in optima(&corridor(cells, -1.0, -1.0), gamma(discount)) {
            assert!((0..cells).all(|cell| best.optimal_actions(cell).eq([1])), "{}", best.method);
            assert!((0..cells).all(|cell| best.policy.action(cell) == Some(1)), "{}", best.method);
        }
    }
}

#[test]
fn every_value_of_a_large_grid_has_its_digits() {
    let side = 120;
    let best = Planner::new(&grid(side, 0.2, 0.0, 1.0, |_| false), gamma(0.7)).optimize().unwrap();
    assert!(0.0 < best.values[0] && best.values[0] < 1e-36);
    for cell in 0..side * side - 1 {
        assert!(best.error(cell) <= 1e-6 * best.values[cell]);
        assert!(best.optimal_actions(cell).all(|right_or_down| (1..=2).contains(&right_or_down)));
    }
}

#[test]
fn tiny_rewards_are_told_apart() {
    let mdp = table(&[(0, 0, 0, 1.0, 3e-11), (0, 1, 0, 1.0, 4e-11)]);
    for (criterion, truth) in [(gamma(0.75).into(), 16e-11), (Criterion::Average, 4e-11)] {
        for best in optima(&mdp, criterion) {
            assert_near(&[best.gain.unwrap_or(best.values[0])], &[truth], 1e-6 * truth);
            assert!(best.optimal_actions(0).eq([1]), "{}", best.method);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn once_values_are_below_1_halving_the_rewards_changes_nothing_else(
        seed in 0..10_000usize,
        states in select(vec![3, 30, 300]),
        reach in select(vec![2, 300]),
        signs in select(vec![[0.0, 0.0, 1.0], [0.0, -1.0, -1.0], [1.0, 0.0, -1.0]]),
        kind in 0..4usize,
        halvings in select(vec![1, 10, 100]),
    ) {
        let horizon = Criterion::Horizon { steps: 20, gamma: gamma(0.9) };
        let criterion = [gamma(0.6).into(), Criterion::TOTAL, Criterion::Average, horizon][kind];
        let answers = [1.0, 0.5f64.powi(halvings)].map(|scale| {
            let mdp = generate(states, 3, |state, action| {
                let draw = |k, below| scatter(8 * (3 * (300 * seed + state) + action) + k, below);
                let pays = Outcome::to(state).reward(scale * signs[draw(0, 3)] * draw(1, 4) as f64 / 64.0);
                let to = |k| pays.with_next((state + draw(k, reach + 1)) % states);
                vec![to(2).probability(0.5), to(3).probability(0.25), to(4).probability(0.25).terminated(kind == 1)]
            });
            let mut planner = Planner::new(&mdp, criterion);
            let best = planner.optimize().unwrap();
            let own = planner.evaluate(&Policy::deterministic(mdp.space(), |_| 0).unwrap()).unwrap();
            let ties = Vec::from_iter((0..states).map(|state| Vec::from_iter(best.optimal_actions(state))));
            (Grade::new(&mdp, &own, &best).unwrap().mistakes, ties, best.policy, best.stop)
        });
        prop_assert_eq!(&answers[0], &answers[1]);
    }
}

/// Swimming upstream is slow and pays 100 at the far bank; drifting back pays 1 at the near one.
fn river(states: usize) -> Mdp {
    generate(states, 2, |state, action| {
        let (back, on) = (Outcome::to(state.max(1) - 1), Outcome::to(states.min(state + 2) - 1));
        let pays = |outcome: Outcome, p| {
            outcome.probability(p).reward(100.0 * f64::from(state + 1 == states))
        };
        match action {
            0 => vec![back.reward(f64::from(state == 0))],
            _ => vec![pays(back, 0.1), pays(Outcome::to(state), 0.5), pays(on, 0.4)],
        }
    })
}

#[test]
fn a_long_river_is_swum_by_auto_and_by_policy_iteration() {
    for (states, method) in
        [100, 3_000].into_iter().flat_map(|n| [(n, Method::Auto), (n, Method::PolicyIteration)])
    {
        let mdp = river(states);
        let best = Planner::new(&mdp, Criterion::Average).method(method).optimize().unwrap();
        // The share of time falls by 4 with each step from the far bank.
        assert_solves(&best, &[75.0]);
        assert!((0..states).all(|state| best.policy.action(state) == Some(1)), "{method}");
        assert_near(
            &stationary_distribution(&mdp, &best.policy).unwrap()[states - 1..],
            &[0.75],
            1e-9,
        );
    }
}

#[test]
fn barely_slippery_lakes_are_certified() {
    for (seed, slip) in (0..12).zip([1e-2, 1e-3, 1e-5].into_iter().cycle()) {
        let mdp = grid(16, slip, 0.0, 1.0, |cell| cell > 0 && scatter(256 * seed + cell, 8) == 0);
        let mut planner = Planner::new(&mdp, Criterion::TOTAL);
        let best = planner.optimize().unwrap_or_else(|error| panic!("lake {seed}: {error}"));
        let own = planner.evaluate(&best.policy).unwrap();
        assert_solves(&best, &[]);
        assert_near(&own.values, &best.values, best.error_bound + own.error_bound);
    }
}

#[test]
fn a_bound_that_rounding_does_not_explain_is_a_failure() {
    let mdp = table(&[(0, 0, 1, 1.0, 0.1), (1, 0, 0, 1.0, 0.7)]);
    let error = Planner::new(&mdp, gamma(0.9)).tolerance(1e-30).optimize().unwrap_err();
    assert!(
        matches!(&error, Error::Stalled(best) if best.stop == Stop::Stalled && best.error_bound < 1e-12)
    );
    assert!(!error.is_bad_input() && error.to_string().contains("stalled"));
}

#[test]
fn a_policy_that_takes_ages_is_graded_and_one_that_never_ends_is_named() {
    for cells in [19, 60] {
        // Walking on succeeds one time in ten, and otherwise starts again. Action 1 leaves at once.
        let mdp = generate(cells, 3, |cell, action| {
            let on =
                Outcome::to(cells.min(cell + 2) - 1).reward(-1.0).terminated(cell + 1 == cells);
            let walk = vec![on.probability(0.1), Outcome::to(0).reward(-1.0).probability(0.9)];
            [walk, vec![on.terminated(true)], vec![Outcome::to(cell).reward(-1.0)]][action].clone()
        });
        let mut planner = Planner::new(&mdp, Criterion::TOTAL);
        let [walking, waiting] =
            [0, 2].map(|action| Policy::deterministic(mdp.space(), |_| action).unwrap());
        let own = planner.evaluate(&walking).or_else(Error::into_best).unwrap();
        assert!(own.values[0] < -1e18);
        assert_eq!(
            Grade::new(&mdp, &own, &planner.optimize().unwrap()).unwrap().mistakes.len(),
            cells
        );
        assert_eq!(
            [walking, waiting].map(|policy| never_ending(&mdp, &policy).unwrap().len()),
            [0, cells]
        );
    }
}

#[test]
fn a_method_that_is_stopped_early_lists_its_greedy_actions() {
    let mdp = corridor(4, 0.0, 1.0);
    let early = Planner::new(&mdp, gamma(0.9)).sweeps(1).optimize().unwrap();
    let listed = Vec::from_iter((0..4).map(|cell| early.optimal_actions(cell).count()));
    assert_eq!((listed, early.stop), (vec![2, 2, 1, 1], Stop::Sweeps));
}

#[test]
fn the_gain_and_the_shares_of_time_have_one_start() {
    let mdp = table(&[(0, 0, 0, 1.0, 1.0), (1, 0, 1, 1.0, 5.0), (2, 0, 1, 1.0, 0.0)]);
    let best = Planner::new(&mdp, Criterion::Average).optimize().unwrap();
    let shares = stationary_distribution(&mdp, &best.policy).unwrap();
    assert_near(&[best.gain.unwrap(), shares[0] + 5.0 * shares[1]], &[11.0 / 3.0; 2], 1e-12);
}

#[test]
fn a_horizon_keeps_only_the_changes_of_its_policy() {
    // Quitting pays 1 and the far goal 2, so each cell changes its mind once.
    let mdp = generate(500, 2, |cell, action| match action {
        0 => vec![Outcome::to(cell).reward(1.0).terminated(true)],
        _ => vec![
            Outcome::to(499.min(cell + 1))
                .reward(2.0 * f64::from(cell == 499))
                .terminated(cell == 499),
        ],
    });
    let best = Planner::new(&mdp, Criterion::Horizon { steps: 2_000, gamma: gamma(1.0) })
        .optimize()
        .unwrap();
    assert_eq!((best.changes().len(), best.schedule().count()), (499, 500));
    assert_eq!([1_500, 1_501].map(|step| best.policy_at(step).action(0)), [Some(1), Some(0)]);
}

#[test]
fn a_grade_refuses_the_solutions_of_different_questions() {
    let model = |reward| table(&[(0, 0, END, 1.0, reward), (0, 1, 0, 1.0, -1.0)]);
    let (mdp, other) = (model(1.0), model(2.0));
    let horizon = |steps| Criterion::Horizon { steps, gamma: gamma(1.0) };
    let new = || Planner::new(&mdp, horizon(3));
    let own = new().evaluate(&Policy::uniform(mdp.space())).unwrap();
    assert!(!Grade::new(&mdp, &own, &new().optimize().unwrap()).unwrap().is_optimal());
    let planners = [
        Planner::new(&mdp, horizon(4)),
        Planner::new(&other, horizon(3)),
        new().objective(Objective::Minimize),
        new().final_values(&[7.0]),
    ];
    for best in planners.map(|mut planner| planner.optimize().unwrap()).iter().chain([&own]) {
        assert!(Grade::new(&mdp, &own, best).unwrap_err().is_bad_input());
    }
}
