//! The named methods step by step, and what else a planner offers.

use crate::models::{
    END, assert_near, assert_solves, cliff, forest, gamma, generate, neighbour, optima, table,
};
use rl_core::{Mdp, Objective, Outcome, Policy, Probability};
use rl_plan::{
    Analysis, Criterion, Error, Event, Grade, Method, Planner, Stop, System, occupancy,
    start_value, stationary_distribution,
};
use std::time::Duration;

/// A 3×3 grid whose first cell pays 10 and leads to the last. A bump pays −1.
fn jump_grid() -> Mdp {
    generate(9, 4, |cell, action| match neighbour((3, 3), cell, action) {
        _ if cell == 0 => vec![Outcome::to(8).reward(10.0)],
        next => vec![Outcome::to(next).reward(-f64::from(next == cell))],
    })
}

#[test]
fn evaluation_sweeps_follow_the_textbook() {
    let mdp = jump_grid();
    let uniform = Policy::uniform(mdp.space());
    let planner =
        |in_place| Planner::new(&mdp, gamma(0.9)).method(Method::Iterative).in_place(in_place);
    let first = |in_place| planner(in_place).sweeps(1).evaluate(&uniform).unwrap().values;
    assert_near(&first(false)[..5], &[10.0, -0.25, -0.5, -0.25, 0.0], 1e-12);
    assert_near(&first(true)[..5], &[10.0, 2.0, -0.05, 2.0, 0.9], 1e-12);
    for (in_place, sweeps) in [(false, 101), (true, 67)] {
        let solution = planner(in_place).theta(1e-6).evaluate(&uniform).unwrap();
        assert_eq!((solution.stop, solution.iterations), (Stop::Theta, sweeps));
    }
}

#[test]
fn an_observer_sees_every_sweep_with_a_true_bound() {
    let costs = table(&[(0, 0, 0, 0.5, 1.0), (0, 0, END, 0.5, 1.0)]);
    for (discount, truth) in [(0.5, 4.0 / 3.0), (1.0, 2.0)] {
        let mut seen = Vec::new();
        let solution = Planner::new(&costs, gamma(discount))
            .objective(Objective::Minimize)
            .method(Method::ValueIteration)
            .observer(|event| {
                if let Event::Sweep { sweep, values, error_bound, .. } = event {
                    assert!((values[0] - truth).abs() <= error_bound);
                    seen.push((sweep, values[0]));
                }
            })
            .optimize()
            .unwrap();
        assert_eq!(seen[..2], [(1, 1.0), (2, 1.0 + discount / 2.0)]);
        assert_eq!(seen.last(), Some(&(solution.iterations, solution.values[0])));
    }
}

#[test]
fn policy_iteration_improves_one_step_of_a_corridor_at_a_time() {
    // Only the last cell sees the reward at first, and a tie keeps the old action.
    let step = |cell: usize, action| match cell + action {
        4 => vec![Outcome::to(cell).reward(1.0).terminated(true)],
        next => vec![Outcome::to(next)],
    };
    let (mdp, mut seen) = (generate(4, 2, step), Vec::new());
    let solution = Planner::new(&mdp, gamma(0.5))
        .method(Method::PolicyIteration)
        .observer(|event| {
            if let Event::Improvement { changed, policy, .. } = event {
                seen.push((changed, (0..4).filter_map(|cell| policy.action(cell)).sum::<usize>()));
            }
        })
        .optimize()
        .unwrap();
    assert_eq!(seen, [(1, 1), (1, 2), (1, 3), (1, 4), (0, 4)]);
    assert_solves(&solution, &[0.125, 0.25, 0.5, 1.0]);
}

#[test]
fn policy_iteration_can_evaluate_by_sweeps_from_a_random_policy() {
    let mdp = jump_grid();
    let uniform = Policy::uniform(mdp.space());
    let planner = Planner::new(&mdp, gamma(0.9)).method(Method::PolicyIteration);
    let solution = planner.initial_policy(&uniform).theta(1e-9).in_place(true).optimize().unwrap();
    assert_eq!((solution.stop, solution.iterations), (Stop::Theta, 2));
    assert_solves(&solution, &[10.0 / (1.0 - 0.9f64.powi(5))]);
}

#[test]
fn modified_policy_iteration_evaluates_between_improvements() {
    let mdp = table(&[(0, 0, 0, 1.0, 1.0)]);
    let planner = Planner::new(&mdp, gamma(0.5)).method(Method::ModifiedPolicyIteration);
    let solution = planner.evaluation_sweeps(2).sweeps(2).optimize().unwrap();
    assert_eq!(solution.values, [2.0 - 2.0 / 64.0]);
}

#[test]
fn a_warm_start_at_the_answer_needs_one_sweep() {
    let mdp = jump_grid();
    let best = Planner::new(&mdp, gamma(0.9)).tolerance(1e-10).optimize().unwrap();
    let mut again =
        Planner::new(&mdp, gamma(0.9)).method(Method::GaussSeidel).warm_start(&best.values);
    assert_eq!(again.optimize().unwrap().iterations, 1);
}

#[test]
fn a_cap_on_time_is_a_limit() {
    let mdp = jump_grid();
    let mut planner =
        Planner::new(&mdp, gamma(0.9)).method(Method::ValueIteration).max_time(Duration::ZERO);
    assert!(matches!(planner.optimize(), Err(Error::Limit(best)) if best.error_bound >= 24.4));
}

#[test]
fn a_horizon_has_a_policy_for_each_step() {
    let mdp = forest();
    let mut planner = Planner::new(&mdp, Criterion::Horizon { steps: 3, gamma: gamma(0.9) });
    let best = planner.optimize().unwrap();
    assert_solves(&best, &[2.6973, 5.9373, 9.9373]);
    assert_eq!([0, 1, 2].map(|step| best.policy_at(step).action(1)), [Some(0), Some(0), Some(1)]);
    assert_near(&best.q_values(&mdp).unwrap()[..1], &best.values[..1], 1e-12);
    let schedule: Vec<_> = best.schedule().map(|(step, policy)| (step, policy.clone())).collect();
    assert_solves(&planner.evaluate_schedule(&schedule).unwrap(), &best.values);
    let long = Criterion::Horizon { steps: 1_000_000_000, gamma: gamma(0.9) };
    assert_solves(&Planner::new(&mdp, long).optimize().unwrap(), &[26.244, 29.484, 33.484]);
}

#[test]
fn average_reward_gives_gain_and_bias() {
    let mdp = generate(2, 2, |state, action| {
        let (reward, p) = [[(3.0, 0.8), (5.0, 0.0)], [(-5.0, 0.0), (2.0, 0.4)]][state][action];
        [(0, p), (1, 1.0 - p)]
            .map(|(next, p)| Outcome::to(next).probability(p).reward(reward))
            .to_vec()
    });
    for solution in optima(&mdp, Criterion::Average) {
        assert_solves(&solution, &[20.0 / 7.0; 2]);
        assert_near(&solution.values, &[75.0 / 49.0, -30.0 / 49.0], 1e-12);
    }
}

#[test]
fn the_best_epsilon_greedy_policy_keeps_away_from_the_cliff() {
    let epsilon = Probability::new(0.1).unwrap();
    let best = |mdp: &Mdp, criterion| {
        Planner::new(mdp, criterion).optimize_epsilon_greedy(epsilon).unwrap()
    };
    let cliff = cliff(0.0);
    assert_near(&[best(&cliff, Criterion::TOTAL).start_value.unwrap()], &[-20.7077], 1e-4);
    let arms = table(&[(0, 0, 0, 1.0, 0.0), (0, 1, 0, 1.0, 1.0)]);
    assert_solves(&best(&arms, Criterion::Average), &[0.95]);
    let grid = jump_grid();
    let q = best(&grid, gamma(0.9).into()).q_values(&grid).unwrap();
    assert_near(&q[4..8], &[17.3660, 16.3066, 16.3592, 20.7090], 1e-4);
}

#[test]
fn grading_accepts_any_tied_optimum_and_finds_the_mistake() {
    let mdp = jump_grid();
    let mut planner = Planner::new(&mdp, gamma(0.9));
    let best = planner.optimize().unwrap();
    let mut grade = |action: &dyn Fn(usize) -> usize| {
        let policy = Policy::deterministic(mdp.space(), action).unwrap();
        Grade::new(&mdp, &planner.evaluate(&policy).unwrap(), &best).unwrap()
    };
    let up_first = |cell| if cell >= 3 { 0 } else { 3 };
    assert!(grade(&up_first).is_optimal());
    assert!(grade(&|cell| if cell % 3 > 0 { 3 } else { 0 }).is_optimal());
    let bumping = grade(&|cell| if cell == 6 { 3 } else { up_first(cell) });
    assert_eq!(bumping.mistakes, [6]);
    assert_near(&bumping.gaps[5..7], &[0.0, best.values[6] + 10.0], 1e-5);
}

#[test]
fn grading_over_a_horizon_sees_later_mistakes() {
    // Investing is right at first, but at the last step there is no time left to sell.
    let mdp = table(&[(0, 0, 1, 1.0, 0.0), (0, 1, 0, 1.0, 1.0), (1, 0, 0, 1.0, 10.0)]);
    let invest = Policy::deterministic(mdp.space(), |_| 0).unwrap();
    let mut planner = Planner::new(&mdp, Criterion::Horizon { steps: 3, gamma: gamma(1.0) });
    let grade = Grade::new(&mdp, &planner.evaluate(&invest).unwrap(), &planner.optimize().unwrap());
    let grade = grade.unwrap();
    assert_eq!((grade.is_optimal(), grade.gaps, grade.mistakes), (false, vec![1.0, 0.0], vec![0]));
}

#[test]
fn visits_are_counted_with_a_discount_and_in_the_long_run() {
    let rows = [
        (0, 0, 1, 0.5, 0.0),
        (0, 0, 3, 0.5, 0.0),
        (1, 0, 2, 1.0, 0.0),
        (2, 0, 1, 1.0, 0.0),
        (3, 0, 3, 1.0, 0.0),
    ];
    let mdp = table(&rows).with_start([(0, 1.0)]).unwrap();
    let policy = Policy::uniform(mdp.space());
    assert_near(
        &occupancy(&mdp, &policy, gamma(0.5)).unwrap(),
        &[1.0, 1.0 / 3.0, 1.0 / 6.0, 0.5],
        1e-12,
    );
    assert_eq!(occupancy(&mdp, &policy, gamma(1.0)).unwrap()[..2], [1.0, f64::INFINITY]);
    assert_near(&stationary_distribution(&mdp, &policy).unwrap(), &[0.0, 0.25, 0.25, 0.5], 1e-12);
    assert!(System::new(&mdp, &policy, gamma(1.0)).unwrap().inverse().is_err());

    let episodic = table(&[(0, 0, 1, 1.0, 0.0), (1, 0, 1, 0.75, 0.0), (1, 0, END, 0.25, 0.0)]);
    let episodic = episodic.with_start([(0, 1.0)]).unwrap();
    let shares = stationary_distribution(&episodic, &Policy::uniform(episodic.space()));
    assert_near(&shares.unwrap(), &[0.2, 0.8], 1e-12);
}

#[test]
fn the_start_value_alone_agrees_with_a_full_evaluation() {
    let mdp = cliff(0.0);
    let best = Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap().policy;
    let stuck = Policy::deterministic(mdp.space(), |_| 0).unwrap();
    for policy in [best.exploring(Probability::new(0.1).unwrap()), best, stuck] {
        for discount in [gamma(0.9), gamma(1.0)] {
            let full = Planner::new(&mdp, discount).evaluate(&policy).unwrap().start_value.unwrap();
            assert_near(&[start_value(&mdp, discount, &policy).unwrap()], &[full], 1e-6);
        }
    }
    let cycle = |there, back| {
        let mdp = table(&[(0, 0, 1, 1.0, there), (1, 0, 0, 1.0, back)]);
        start_value(&mdp, gamma(1.0), &Policy::uniform(mdp.space())).ok()
    };
    let found = [cycle(0.0, 0.0), cycle(1.0, -2.0), cycle(1.0, -1.0), cycle(1.0, 0.0)];
    assert_eq!(found, [Some(0.0), Some(f64::NEG_INFINITY), None, None]);
}

#[test]
fn an_analysis_sorts_the_states() {
    let mut model = Mdp::builder();
    model.add(0, "end", Outcome::to(1)).add(0, "fall", Outcome::to(2)).terminal(1).start(0, 1.0);
    model.add(2, "pay", Outcome::to(2).reward(-1.0)).add(3, "idle", Outcome::to(3));
    let mdp = model.build().unwrap();
    let Analysis { terminal, unreachable, trapping, free, infinite, total } =
        Analysis::new(&mdp, Objective::Maximize);
    assert_eq!(
        [terminal, unreachable, trapping, free, infinite],
        [vec![1], vec![3], vec![2, 3], vec![3], vec![2]]
    );
    assert!(total.is_ok());
    assert!(matches!(Analysis::new(&mdp, Objective::Minimize).total, Err(Error::Unbounded(_))));
}

#[test]
fn misfits_are_bad_input_and_name_the_way_out() {
    let mdp = jump_grid();
    let other = Policy::uniform(table(&[(0, 0, 0, 1.0, 0.0)]).space());
    let new = || Planner::new(&mdp, gamma(0.9));
    let cases = [
        (new().method(Method::Direct), "`policy-iteration`"),
        (Planner::new(&mdp, Criterion::Average).method(Method::GaussSeidel), "`value-iteration`"),
        (Planner::new(&mdp, Criterion::Horizon { steps: 0, gamma: gamma(1.0) }), "at least 1"),
        (new().method(Method::PolicyIteration).sweeps(3), "`modified-policy-iteration`"),
        (new().method(Method::PolicyIteration).initial_policy(&other), "other states"),
        (new().method(Method::ValueIteration).in_place(true), "`gauss-seidel`"),
        (new().final_values(&[0.0; 9]), "horizon"),
        (new().warm_start(&[0.0; 2]), "expected 9"),
        (new().warm_start(&[f64::NAN; 9]), "NaN"),
        (new().tolerance(0.0), "positive"),
    ];
    for (mut planner, hint) in cases {
        let error = planner.optimize().unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(hint), "{error}");
    }
    assert!(Method::ALL.iter().all(|&method| method.name().parse::<Method>().unwrap() == method));
}
