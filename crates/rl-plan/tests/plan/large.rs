//! Models that are too large for the oracle, against closed forms and against each other.

use crate::models::{assert_near, assert_solves, gamma, generate, grid, scatter};
use rl_core::{Mdp, Outcome, Policy};
use rl_plan::{
    Analysis, Criterion, Error, Grade, Method, Planner, Stop, System, occupancy,
    stationary_distribution,
};

fn random(states: usize, ending: f64) -> Mdp {
    generate(states, 2, |state, action| {
        let seed = 8 * (2 * state + action);
        let pays = Outcome::to(state).reward(scatter(seed, 100) as f64 / 100.0);
        let moves = (1..=4)
            .map(|k| pays.with_next(scatter(seed + k, states)).probability((1.0 - ending) / 4.0));
        moves.chain([pays.probability(ending).terminated(true)]).collect()
    })
}

fn chain(states: usize) {
    let step = |s, _| if s + 1 < states { vec![Outcome::to(s + 1).reward(-1.0)] } else { vec![] };
    let mdp = generate(states, 1, step);
    let length = (states - 1) as f64;
    assert_solves(&Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap(), &[-length]);
    let mut direct = Planner::new(&mdp, Criterion::TOTAL).method(Method::Direct);
    assert_solves(&direct.evaluate(&Policy::uniform(mdp.space())).unwrap(), &[-length]);
    assert_eq!(Planner::new(&mdp, Criterion::Average).optimize().unwrap().values[0], -length);
}

#[test]
fn a_long_chain_needs_no_recursion_and_no_dense_matrix() {
    chain(200_000);
}

#[test]
#[ignore = "takes a few gigabytes"]
fn a_chain_of_ten_million_states_works() {
    chain(10_000_000);
}

#[test]
fn free_loops_that_peel_off_one_by_one_are_all_found() {
    // Each rung is a free loop of two states, and a fair walk along the ladder pays 1 at the top.
    let n = 100_000;
    let mdp = generate(n + 1, 2, |state, action| match action {
        _ if state == n => vec![],
        0 => vec![Outcome::to(state ^ 1)],
        _ => {
            let up = Outcome::to(n.min(state + 2)).reward(f64::from(state + 2 >= n));
            vec![up.probability(0.5), Outcome::to(state.saturating_sub(2)).probability(0.5)]
        }
    });
    assert_eq!(Analysis::new(&mdp, Default::default()).free.len(), n);
    assert_solves(&Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap(), &[1.0; 4]);
}

#[test]
fn a_fair_walk_takes_the_square_of_its_length() {
    let n = 2_000;
    let step = |s: usize, _| match s {
        0 => vec![],
        _ if s == n => vec![],
        _ => [s - 1, s + 1].map(|next| Outcome::to(next).probability(0.5).reward(1.0)).to_vec(),
    };
    let steps: Vec<_> = (0..=n).map(|s| (s * (n - s)) as f64).collect();
    assert_solves(
        &Planner::new(&generate(n + 1, 1, step), Criterion::TOTAL).optimize().unwrap(),
        &steps,
    );
}

#[test]
fn stages_that_pay_only_at_the_end_are_certified_after_one_pass() {
    // Each stage is survived with probability 0.999, or with 0.99 by the other action.
    let n = 1_000;
    let mdp = generate(n + 1, 2, |state, action| {
        let survival = [0.999, 0.99][action];
        let on = Outcome::to(state + 1).reward(f64::from(state + 1 == n));
        let wait = Outcome::to(state).probability(0.5);
        match state % 2 {
            _ if state == n => vec![],
            0 => vec![on.probability(0.5), wait],
            _ => vec![on.probability(survival), Outcome::to(n).probability(1.0 - survival)],
        }
    });
    let solution = Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap();
    assert_solves(&solution, &[0.999f64.powi(500)]);
    assert_eq!(solution.iterations, 1);
}

#[test]
fn a_sure_goal_is_certified_however_long_it_takes() {
    let n = 3_000;
    let mdp = generate(n + 1, 1, |s, _| {
        let up = Outcome::to(s + 1).probability(0.4).reward(f64::from(s + 1 == n));
        if s == n { vec![] } else { vec![up, Outcome::to(s.saturating_sub(1)).probability(0.6)] }
    });
    assert_solves(&Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap(), &vec![1.0; n]);
}

#[test]
fn the_chance_of_crossing_a_wide_lake_is_certified() {
    for (slip, one_hole_in) in [(0.2, 10), (2.0 / 3.0, 10), (2.0 / 3.0, 5)] {
        let mdp = grid(30, slip, 0.0, 1.0, |cell| cell > 60 && scatter(cell, one_hole_in) == 0);
        let best = Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap();
        assert_solves(&best, &[]);
        let own = Planner::new(&mdp, Criterion::TOTAL).evaluate(&best.policy).unwrap();
        assert_near(&own.values, &best.values, best.error_bound + own.error_bound);
        // Sweeps from 0 rise toward the truth, so they can never pass it.
        let below = Planner::new(&mdp, Criterion::TOTAL)
            .method(Method::GaussSeidel)
            .sweeps(2_000)
            .optimize();
        let mut pairs = below.unwrap().values.into_iter().zip(&best.values);
        assert!(pairs.all(|(below, best_value)| below <= best_value + best.error_bound + 1e-12));
    }
}

#[test]
fn dense_sparse_and_iterative_solvers_agree() {
    for mdp in [random(400, 0.0), random(1_500, 0.0), grid(90, 0.2, -1.0, 5.0, |_| false)] {
        let policy = Policy::uniform(mdp.space());
        let by = |method| Planner::new(&mdp, gamma(0.95)).method(method).evaluate(&policy).unwrap();
        let direct = by(Method::Direct);
        assert_solves(&by(Method::Iterative), &direct.values);
        let visits = occupancy(&mdp, &policy, gamma(0.95)).unwrap();
        let system = System::new(&mdp, &policy, gamma(0.95)).unwrap();
        let earned: f64 =
            visits.iter().zip(system.b()).map(|(visits, reward)| visits * reward).sum();
        let value: f64 = mdp.start_or_uniform().iter().map(|&(s, p)| p * direct.values[s]).sum();
        assert_near(&[earned], &[value], 1e-8);
    }
}

#[test]
fn a_total_that_ends_at_a_constant_rate_is_a_discounted_one() {
    let ending = 2f64.powi(-20);
    let total = Planner::new(&random(2_000, ending), Criterion::TOTAL).optimize().unwrap();
    let discounted = Planner::new(&random(2_000, 0.0), gamma(1.0 - ending)).optimize().unwrap();
    assert_solves(&discounted, &[]);
    assert_solves(&total, &[]);
    assert_near(&total.values, &discounted.values, total.error_bound + discounted.error_bound);
    let gain = Planner::new(&random(2_000, 0.0), Criterion::Average).optimize().unwrap().gain;
    assert_near(&[gain.unwrap()], &[ending * total.values[0]], 1e-5);
}

#[test]
fn a_long_queue_has_the_geometric_distribution() {
    let n = 50_000;
    let mdp = generate(n, 1, |s, _| {
        let pays = Outcome::to(s).reward(s as f64);
        vec![
            pays.with_next((s + 1).min(n - 1)).probability(0.25),
            pays.with_next(s.saturating_sub(1)).probability(0.75),
        ]
    });
    assert_solves(&Planner::new(&mdp, Criterion::Average).optimize().unwrap(), &[0.5]);
    let shares = stationary_distribution(&mdp, &Policy::uniform(mdp.space())).unwrap();
    assert_near(&shares[..3], &[2.0 / 3.0, 2.0 / 9.0, 2.0 / 27.0], 1e-10);
}

#[test]
fn what_would_not_fit_is_refused() {
    let mdp = random(50_000, 0.0);
    let policy = Policy::uniform(mdp.space());
    let mut direct = Planner::new(&mdp, gamma(0.9)).method(Method::Direct);
    let refusals = [
        direct.check(Some(&policy)).unwrap_err(),
        direct.evaluate(&policy).unwrap_err(),
        System::new(&mdp, &policy, gamma(0.9)).unwrap().inverse().unwrap_err(),
    ];
    assert!(
        refusals.iter().all(|error| matches!(error, Error::Unfit(why) if why.contains("`auto`")))
    );
    let endless = Criterion::Horizon { steps: usize::MAX, gamma: gamma(1.0) };
    assert!(Planner::new(&mdp, endless).optimize().unwrap_err().is_bad_input());
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let mdp = grid(150, 0.2, -1.0, 0.0, |_| false);
    for criterion in [Criterion::TOTAL, Criterion::Horizon { steps: 5, gamma: gamma(0.9) }] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Planner::new(&mdp, criterion).optimize().unwrap())
        });
        assert!(
            (one.values, one.policy, one.error_bound)
                == (three.values, three.policy, three.error_bound)
        );
    }
}

/// A model with ties, free loops, traps and uneven action sets, whose moves go at most `reach`.
fn tangled(seed: usize) -> Mdp {
    let (states, reach) = ([40, 250, 600][seed % 3], [2, 9, 600][seed / 3 % 3]);
    let rewards = [&[0.0, 0.0, -1.0][..], &[-1.0, -2.0], &[0.0], &[0.0, -1e-6, -1e3]][seed / 9 % 4];
    generate(states, 3, |state, action| {
        let draw = |k, below| scatter(16 * (3 * (seed * 600 + state) + action) + k, below);
        let (count, reward) = (1 + draw(0, 3), rewards[draw(1, rewards.len())]);
        let outcome = |k| {
            let next = (state + states + draw(2 + k, 2 * reach + 1) - reach % states) % states;
            let outcome = Outcome::to(next).probability(1.0 / count as f64).reward(reward);
            let prize = outcome.reward(draw(6, 3) as f64).terminated(true);
            if draw(7 + k, 40) == 0 { prize } else { outcome }
        };
        if action > 0 && draw(10, 2) == 0 { vec![] } else { (0..count).map(outcome).collect() }
    })
}

#[test]
fn auto_agrees_with_policy_iteration_and_its_policy_earns_its_values() {
    for seed in 0..36 {
        let mdp = tangled(seed);
        for criterion in [gamma(0.999).into(), Criterion::TOTAL, Criterion::Average] {
            let planner = || Planner::new(&mdp, criterion);
            let context = |error| panic!("model {seed}, {criterion:?}: {error}");
            let best = planner().optimize().unwrap_or_else(context);
            let textbook = planner().method(Method::PolicyIteration).optimize();
            for other in [textbook, planner().evaluate(&best.policy)] {
                let other = other.unwrap_or_else(context);
                let grade = Grade::new(&mdp, &other, &best).unwrap();
                let converged = [best.stop, other.stop] == [Stop::Converged; 2];
                assert!(converged && grade.is_optimal(), "model {seed}, {criterion:?}");
            }
        }
    }
}
