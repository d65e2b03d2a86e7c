//! Models on which planners are commonly wrong without saying so.

use crate::models::{
    END, assert_near, assert_solves, cliff, forest, frozen_lake, gamma, generate, optima, table,
    taxi,
};
use rl_core::{Objective, Outcome, Policy};
use rl_plan::{Criterion, Error, Method, Planner, Stop};

const ENDLESS: f64 = f64::NEG_INFINITY;

#[test]
fn the_right_policy_does_not_pass_for_the_right_values() {
    for solution in optima(&forest(), gamma(0.96)) {
        assert_solves(&solution, &[74.6496, 78.1056, 82.1056]);
    }
}

#[test]
fn a_cap_does_not_pass_for_convergence() {
    let mdp = table(&[(0, 0, 0, 1.0, 1.0)]);
    optima(&mdp, gamma(0.99)).iter().for_each(|solution| assert_solves(solution, &[100.0]));
    let mut capped = Planner::new(&mdp, gamma(0.99)).method(Method::ValueIteration).max_sweeps(100);
    let error = capped.optimize().unwrap_err();
    assert!(!error.is_bad_input() && error.to_string().contains("did not converge"));
    let Error::Limit(best) = error else { panic!("{error}") };
    assert_near(&best.values, &[63.40], 0.005);
    assert!(best.stop == Stop::Limit && best.error_bound >= 100.0 - best.values[0]);
}

#[test]
fn equal_rewards_have_a_bound() {
    let forest = forest();
    for reward in [0.0, 1.0] {
        let row = |s, a| forest.outcomes(2 * s + a).map(|outcome| outcome.reward(reward)).collect();
        for solution in optima(&generate(3, 2, row), gamma(0.9)) {
            assert_solves(&solution, &[10.0 * reward; 3]);
        }
    }
}

#[test]
fn the_first_policy_may_never_end() {
    let mdp = table(&[(0, 0, 0, 1.0, -1.0), (0, 1, END, 1.0, -1.0)]);
    for solution in optima(&mdp, Criterion::TOTAL) {
        assert_solves(&solution, &[-1.0]);
        assert_eq!(solution.policy.action(0), Some(1));
    }
    let looping = Policy::deterministic(mdp.space(), |_| 0).unwrap();
    for method in [Method::Auto, Method::Direct, Method::Iterative] {
        let solution = Planner::new(&mdp, Criterion::TOTAL).method(method).evaluate(&looping);
        assert_solves(&solution.unwrap(), &[ENDLESS]);
    }
}

#[test]
fn a_free_loop_is_worth_nothing() {
    let mdp = table(&[(0, 0, 1, 1.0, -1.0), (1, 0, 1, 1.0, 0.0)]);
    optima(&mdp, Criterion::TOTAL)
        .iter()
        .for_each(|solution| assert_solves(solution, &[-1.0, 0.0]));
    let mut direct = Planner::new(&mdp, Criterion::TOTAL).method(Method::Direct);
    assert_solves(&direct.evaluate(&Policy::uniform(mdp.space())).unwrap(), &[-1.0, 0.0]);
}

#[test]
fn a_free_loop_does_not_keep_a_value_that_cannot_be_collected() {
    let mdp = table(&[(0, 0, 0, 1.0, 0.0), (0, 1, 1, 1.0, 1.0), (1, 0, END, 1.0, -2.0)]);
    optima(&mdp, Criterion::TOTAL)
        .iter()
        .for_each(|solution| assert_solves(solution, &[0.0, -2.0]));
}

#[test]
fn a_tied_action_that_never_finishes_is_not_chosen() {
    for solution in optima(&table(&[(0, 0, 0, 1.0, 0.0), (0, 1, END, 1.0, 1.0)]), Criterion::TOTAL)
    {
        assert_solves(&solution, &[1.0]);
        assert_eq!(solution.policy.action(0), Some(1));
        assert!(solution.optimal_actions(0).eq([0, 1]));
    }
    let lake = frozen_lake(0.0);
    for solution in optima(&lake, Criterion::TOTAL) {
        assert_solves(
            &Planner::new(&lake, Criterion::TOTAL).evaluate(&solution.policy).unwrap(),
            &[1.0],
        );
    }
}

#[test]
fn endless_loss_leaves_the_other_states_finite() {
    // State 1 risks the trap in state 2; state 0 can pay to avoid that.
    let rows = [
        (0, 0, 1, 1.0, 0.0),
        (0, 1, END, 1.0, -5.0),
        (1, 0, END, 0.999, 0.0),
        (1, 0, 2, 0.001, 0.0),
        (2, 0, 2, 1.0, -1e-9),
    ];
    for solution in optima(&table(&rows), Criterion::TOTAL) {
        assert_solves(&solution, &[-5.0, ENDLESS, ENDLESS]);
    }
    let costs = table(&rows).negated();
    let solution = Planner::new(&costs, Criterion::TOTAL).objective(Objective::Minimize).optimize();
    assert_solves(&solution.unwrap(), &[5.0, f64::INFINITY, f64::INFINITY]);
}

#[test]
fn a_loop_is_judged_by_its_average() {
    let cycle = |back: f64| {
        let mdp = table(&[
            (0, 0, END, 1.0, 0.0),
            (1, 0, 2, 1.0, 1.0),
            (2, 0, 1, 1.0, back),
            (2, 1, 0, 1.0, 0.0),
        ]);
        Planner::new(&mdp, Criterion::TOTAL).optimize()
    };
    assert_solves(&cycle(-1.001).unwrap(), &[0.0, 1.0, 0.0]);
    assert!(matches!(cycle(-1.0), Err(Error::Undefined(states)) if states.states == [1, 2]));
    for back in [1.0, 0.0, -0.999] {
        let error = cycle(back).unwrap_err();
        assert!(matches!(error, Error::Unbounded(_)) && !error.is_bad_input());
        let words = ["states `1`, `2`", "discount", "horizon", "average"];
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
    }
}

#[test]
fn large_rewards_do_not_hide_a_slightly_losing_loop() {
    let rows =
        [(0, 0, 0, 1.0, -1e-9), (0, 1, 1, 1.0, 1e9), (1, 0, 0, 1.0, -2e9), (1, 1, END, 1.0, -1e9)];
    let solution = Planner::new(&table(&rows), Criterion::TOTAL).optimize().unwrap();
    assert_near(&solution.values, &[0.0, -1e9], solution.error_bound.min(1e-4));
}

#[test]
fn slow_termination_keeps_a_tight_bound() {
    let p = 2f64.powi(-20);
    let alone = table(&[(0, 0, 0, 1.0 - p, 1.0), (0, 0, END, p, 1.0)]);
    assert_solves(&Planner::new(&alone, Criterion::TOTAL).optimize().unwrap(), &[1.0 / p]);
    let pair = table(&[(0, 0, 1, 1.0, -0.3), (1, 0, 0, 1.0 - p, -0.2), (1, 0, END, p, -0.2)]);
    assert_solves(&Planner::new(&pair, Criterion::TOTAL).optimize().unwrap(), &[-0.5 / p]);
    // The better action gains less a step than the last digit of the value, but 1e-5 in all.
    let close = table(&[
        (0, 0, 0, 1.0 - p, 1.0),
        (0, 0, END, p, 1.0),
        (0, 1, 0, 1.0 - p, 1.0 + 1e-11),
        (0, 1, END, p, 1.0 + 1e-11),
    ]);
    assert_solves(
        &Planner::new(&close, Criterion::TOTAL).optimize().unwrap(),
        &[(1.0 + 1e-11) / p],
    );
}

#[test]
fn rounding_is_reported_as_precision() {
    let mdp = table(&[(0, 0, 1, 1.0, 1e12 / 3.0), (1, 0, 0, 1.0, 0.1)]);
    for solution in optima(&mdp, gamma(0.9)) {
        assert_eq!(solution.stop, Stop::Precision, "{}", solution.method);
        assert!(solution.error_bound < 0.1);
    }
}

#[test]
fn policy_iteration_stops_among_equal_policies() {
    for solution in optima(&frozen_lake(2.0 / 3.0), gamma(0.99)) {
        assert_solves(&solution, &[0.542_025_932_0]);
    }
}

#[test]
fn every_optimal_action_is_listed() {
    let mdp = generate(101, 51, |capital, stake| {
        if !(1..=capital.min(100 - capital)).contains(&stake) {
            return vec![];
        }
        let win = Outcome::to(capital + stake).reward(f64::from(capital + stake == 100));
        vec![win.probability(0.4), Outcome::to(capital - stake).probability(0.6)]
    });
    let solution = Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap();
    assert!(solution.optimal_actions(51).eq([1, 49]));
    assert!(solution.optimal_actions(64).eq([11, 14, 36]));
    assert_eq!((0..mdp.states()).filter(|&s| solution.optimal_actions(s).count() > 1).count(), 72);
}

#[test]
fn a_periodic_model_has_a_gain() {
    for solution in optima(&table(&[(0, 0, 1, 1.0, 1.0), (1, 0, 0, 1.0, 0.0)]), Criterion::Average)
    {
        assert_solves(&solution, &[0.5, 0.5]);
        assert_near(&solution.values, &[0.25, -0.25], 1e-12);
    }
}

#[test]
fn gains_differ_between_recurrent_classes() {
    // A bonus of 100 leads to the poorer class; the other action tosses a coin for the richer one.
    let rows = [
        (0, 0, 1, 1.0, 100.0),
        (0, 1, 1, 0.5, 0.0),
        (0, 1, 2, 0.5, 0.0),
        (1, 0, 1, 1.0, 1.0),
        (2, 0, 2, 1.0, 3.0),
    ];
    for solution in optima(&table(&rows), Criterion::Average) {
        assert_solves(&solution, &[2.0, 1.0, 3.0]);
        assert_near(&solution.values, &[-2.0, 0.0, 0.0], 1e-12);
        assert!(solution.optimal_actions(0).eq([1]));
    }
}

#[test]
fn a_loop_is_left_for_a_chance_of_a_higher_gain() {
    let rows =
        [(0, 0, 0, 1.0, -1.0), (0, 1, 1, 0.5, -2.0), (0, 1, END, 0.5, -2.0), (1, 0, 1, 1.0, -1.0)];
    for solution in optima(&table(&rows), Criterion::Average) {
        assert_solves(&solution, &[-0.5, -1.0]);
    }
}

#[test]
fn a_missing_action_is_not_filled_in() {
    let mdp = table(&[(0, 0, 0, 1.0, -1.0), (1, 0, 0, 1.0, 0.0), (1, 1, 1, 1.0, 0.0)]);
    optima(&mdp, gamma(0.9)).iter().for_each(|solution| assert_solves(solution, &[-10.0, 0.0]));
}

#[test]
fn termination_counts_where_the_goal_is_not_absorbing() {
    let taxi = taxi();
    let cliff = cliff(2.0 / 3.0);
    let cases = [(&taxi, 0.99, 6.327_464_314_9), (&taxi, 1.0, 7.93), (&cliff, 1.0, -64.709_175_91)];
    for (mdp, discount, expected) in cases {
        for solution in optima(mdp, gamma(discount)) {
            assert_solves(&solution, &[]);
            assert_near(&[solution.start_value.unwrap()], &[expected], solution.error_bound + 1e-9);
        }
    }
}

#[test]
fn an_endless_horizon_is_not_a_long_one() {
    let lake = frozen_lake(2.0 / 3.0);
    optima(&lake, Criterion::TOTAL)
        .iter()
        .for_each(|solution| assert_solves(solution, &[14.0 / 17.0]));
    for solution in optima(&lake, Criterion::Horizon { steps: 100, gamma: gamma(1.0) }) {
        assert_solves(&solution, &[0.744_190_287_8]);
    }
}

#[test]
fn a_rescaled_row_loses_no_probability() {
    let build = |outcomes: &[f64]| {
        let mut model = rl_core::Mdp::builder();
        for &p in outcomes {
            model.add("s", "a", Outcome::to("s").probability(p).reward(1.0));
        }
        model.build()
    };
    let mdp = build(&[0.083_333_333_33; 12]).unwrap();
    let almost_one = 1.0 - 2f64.powi(-14);
    assert_solves(&Planner::new(&mdp, gamma(almost_one)).optimize().unwrap(), &[16_384.0]);
    for (row, sum) in [([0.5, 0.497], "0.997"), ([0.9, 0.9], "1.8")] {
        let message = build(&row).unwrap_err().to_string();
        assert!(["`s`", "`a`", sum].iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_loop_that_gains_nothing_is_kept_for_its_bias() {
    // The loop pays 2, −1, −1 and 0. Starting at its top is worth 3/4, and leaving at best 0.
    let mdp = table(&[
        (0, 0, 2, 1.0, -1.0),
        (1, 0, 0, 1.0, -1.0),
        (2, 0, 3, 1.0, 0.0),
        (3, 0, 1, 1.0, 2.0),
        (3, 1, END, 1.0, -1.0),
        (3, 2, END, 1.0, 0.0),
    ]);
    let solution = Planner::new(&mdp, Criterion::Average).optimize().unwrap();
    assert_solves(&solution, &[0.0; 4]);
    assert_near(&solution.values, &[-0.25, -1.25, 0.75, 0.75], 1e-9);
    assert_eq!(solution.policy.action(3), Some(0));
}
