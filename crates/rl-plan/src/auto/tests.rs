//! The engine must reach the tolerance by itself, with no help from the planner's fallback.

use super::greedy::Greedy;
use super::mixing::{self, Evaluator};
use super::model::Model;
use super::{Aim, Estimate, Task, solve};
use crate::budget::Budget;
use crate::check::discounted::check;
use rl_core::{Discount, Labels, Mdp, Outcome, Policy, Probability, Rows, bellman};

const TOLERANCE: f64 = 1e-6;

/// Stands for the end of the episode among successors.
const END: usize = usize::MAX;

/// A number in [0, 1) that looks random.
fn noise(a: usize, b: usize) -> f64 {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mix(mix(mix(a as u64 + 1) ^ b as u64)) >> 11) as f64 / (1u64 << 53) as f64
}

/// `count` random successors of a pair, with random weights.
fn scatter(s: usize, a: usize, count: usize, among: std::ops::Range<usize>) -> Vec<(usize, f64)> {
    let pick = |k| among.start + (noise(s, 1000 * a + k + 100) * among.len() as f64) as usize;
    (0..count).map(|k| (pick(k), 0.01 + noise(s, 1000 * a + k + 500))).collect()
}

/// A model with shuffled states, from each state's number of actions and each pair's reward and row.
fn model(
    states: usize,
    actions: impl Fn(usize) -> usize,
    pair: impl Fn(usize, usize) -> (f64, Vec<(usize, f64)>),
) -> Mdp {
    let mut old: Vec<usize> = (0..states).collect();
    old.sort_by(|&a, &b| noise(a, 77).total_cmp(&noise(b, 77)));
    let mut new = old.clone();
    old.iter().enumerate().for_each(|(position, &state)| new[state] = position);
    let mut rows = Rows::new(Labels::indices(states), Labels::indices(16));
    rows.normalize(true);
    for (position, &state) in old.iter().enumerate() {
        for action in 0..actions(state) {
            let (reward, weights) = pair(state, action);
            let outcome = |(next, p): (usize, f64)| {
                let to = Outcome::to(*new.get(next).unwrap_or(&position));
                to.probability(p).reward(reward).terminated(next == END)
            };
            let mut row: Vec<_> = weights.into_iter().map(outcome).collect();
            row.sort_by_key(|outcome| outcome.next);
            rows.push(position, action, row);
        }
    }
    rows.build().unwrap()
}

/// One model for each path through the engine, with `side`² states and rewards times `scale`. Says
/// too whether the model suits γ = 1.
fn shapes(side: usize, scale: f64) -> Vec<(&'static str, Mdp, bool)> {
    let n = side * side;
    let step = |s: usize, direction: usize| match direction % 4 {
        0 if s >= side => s - side,
        1 if s % side < side - 1 => s + 1,
        2 if s + side < n => s + side,
        3 if !s.is_multiple_of(side) => s - 1,
        _ => s,
    };
    let slip = |s, a| vec![(step(s, a), 0.8), (step(s, a + 1), 0.1), (step(s, a + 3), 0.1)];
    let walk = |s| (0..4).map(|direction| (step(s, direction), 1.0)).collect::<Vec<_>>();
    let cost = |s, a| -scale * (0.1 + noise(s, a));
    let leaky = |s, a| [scatter(s, a, 3, 0..n), vec![(END, 0.01 * noise(a, s))]].concat();
    let cluster = |s: usize| s / side * side..(s / side + 1) * side;
    let coupled = |s, a| [scatter(s, a, 4, cluster(s)), vec![(s * 7 % n, 1e-3)]].concat();
    let smooth = |s: usize, a| {
        (0..n.min(150)).map(|t| (t, 1.0 / (9 + t.abs_diff(s + a).pow(2)) as f64)).collect()
    };
    let aged =
        |s: usize, a| if a == 0 { vec![(0, 0.1), (n.min(s + 2) - 1, 0.9)] } else { vec![(0, 1.0)] };
    let lock = |s: usize, a| {
        if a == s % 3 { vec![(n.min(s + 2) - 1, 1.0)] } else { scatter(s, a, 3, 0..s + 1) }
    };
    let queue = |s: usize, a| vec![(s.max(1) - 1, 0.9 + 0.2 * a as f64), (n.min(s + 2) - 1, 1.0)];
    let but_first = |actions| move |s| if s == 0 { 0 } else { actions };
    vec![
        ("random", model(n, |_| 4, |s, a| (cost(s, a), scatter(s, a, 5, 0..n))), false),
        ("wide", model(n, |_| 2, |s, a| (cost(s, a), scatter(s, a, 40, 0..n))), false),
        ("dense", model(n.min(150), |_| 2, |s, a| (cost(s, a), smooth(s, a))), false),
        ("uneven", model(n, |s| s % 11, |s, a| (cost(s, a), leaky(s, a))), true),
        ("jumps", model(n, |_| 3, |s, a| (cost(s, a), scatter(s, a, 1, 0..n))), false),
        (
            "acyclic",
            model(n, but_first(3), |s, a| {
                (cost(s, a), [scatter(s, a, 2, 0..s), vec![(s, 1.0)]].concat())
            }),
            true,
        ),
        ("goal", model(n, but_first(6), |s, a| (cost(s, a), slip(s, a))), true),
        ("no goal", model(n, |_| 4, |s, a| (cost(s, 0), slip(s, a))), false),
        ("walk", model(n, but_first(1), |s, a| (cost(s, a) / 10.0, walk(s))), true),
        (
            "clusters",
            model(n, |_| 2, |s, a| (cost(s, a) + cost(s / side, 9), coupled(s, a))),
            false,
        ),
        ("forest", model(n, |_| 2, |s, a| (scale * (a * s.min(1)) as f64, aged(s, a))), false),
        ("lock", model(n, |_| 3, |s, a| (scale * f64::from(s == n - 1), lock(s, a))), false),
        (
            "queue",
            model(n, |_| 2, |s, a| (-scale * (s as f64 / n as f64 + 0.1 * a as f64), queue(s, a))),
            false,
        ),
    ]
}

fn task(mdp: &Mdp, gamma: f64) -> Task<'_> {
    let budget = Budget::UNLIMITED.at_most(3000);
    Task { mdp, gamma, policy: None, start: None, tolerance: TOLERANCE, budget }
}

/// Solves, and checks the residual with the plain operators of `rl-core`.
#[track_caller]
fn assert_solves(name: &str, task: &Task) -> Estimate {
    let (estimate, gamma) = (solve(task), Discount::new(task.gamma).unwrap());
    let next = match task.policy {
        Some(policy) => bellman::expectation(task.mdp, policy, gamma, &estimate.values),
        None => bellman::optimality(task.mdp, gamma, &estimate.values),
    };
    let allowed = task.tolerance * (1.0 - task.gamma).max(1e-4);
    for (v, next) in estimate.values.iter().zip(next.unwrap()) {
        assert!((v - next).abs() <= allowed, "{name}, γ = {gamma}: {v} becomes {next}");
    }
    estimate
}

#[test]
fn every_shape_is_solved_at_every_discount() {
    for (name, mdp, ends) in [5, 10, 36].into_iter().flat_map(|side| shapes(side, 1.0)) {
        for gamma in [0.0, 0.5, 0.9, 0.99, 0.9999].into_iter().chain(ends.then_some(1.0)) {
            let values = assert_solves(name, &task(&mdp, gamma)).values;
            let bound = check(&mdp, gamma, None, &values, TOLERANCE).error_bound;
            assert!(gamma == 1.0 || bound <= TOLERANCE, "{name}, γ = {gamma}: {bound}");
        }
    }
}

#[test]
fn policies_are_evaluated() {
    for (name, mdp, _) in shapes(33, 1.0) {
        let first = Policy::deterministic(mdp.space(), |_| 0).unwrap();
        for policy in [first.exploring(Probability::new(0.3).unwrap()), first] {
            assert_solves(name, &Task { policy: Some(&policy), ..task(&mdp, 0.999) });
        }
    }
}

#[test]
fn the_scale_of_the_rewards_does_not_matter() {
    for scale in [1e-90, 1e90] {
        for (name, mdp, _) in shapes(6, scale).into_iter().chain(shapes(33, scale)) {
            assert_solves(name, &Task { tolerance: scale * TOLERANCE, ..task(&mdp, 0.99) });
        }
    }
}

/// A ring that is walked in steps of several sizes takes hundreds of sweeps to mix.
#[test]
fn accelerated_sweeps_solve_a_model_that_mixes_at_a_moderate_pace() {
    let n = 2000;
    let steps =
        |s: usize, a: usize| [1, 7 + a, 49, n - 3].map(|step| ((s + step) % n, 1.0)).to_vec();
    let mdp = model(n, |_| 2, |s, a| (noise(s, a) + f64::from(s < n / 2), steps(s, a)));
    let model = Model::new(&mdp, 0.999);
    let bound = |evaluator| {
        let mut aim = Aim { residual: 1e-10, budget: Budget::UNLIMITED, sweeps: 0 };
        let mut greedy = Greedy::new(&model, None);
        let solved = mixing::solve(&mut greedy, evaluator, &mut aim);
        solved.then(|| check(&mdp, 0.999, None, &greedy.values, TOLERANCE).error_bound)
    };
    assert_eq!(bound(Evaluator::plain(&model)), None);
    assert!(bound(Evaluator::accelerated(&model)).is_some_and(|bound| bound <= TOLERANCE));
}

#[test]
fn a_tolerance_below_rounding_ends_the_search_near_the_answer() {
    for (name, mdp, _) in shapes(6, 1.0).into_iter().chain(shapes(33, 1.0)) {
        let Estimate { values, sweeps } = solve(&Task { tolerance: 1e-30, ..task(&mdp, 0.99) });
        assert!(sweeps < 3000, "{name} used up its budget");
        assert!(check(&mdp, 0.99, None, &values, 0.0).error_bound < 1e-9, "{name}");
    }
}

#[test]
fn a_good_start_saves_work_and_a_bad_one_does_no_harm() {
    for (name, mdp, _) in shapes(33, 1.0) {
        let cold = assert_solves(name, &task(&mdp, 0.99));
        let warm = assert_solves(name, &Task { start: Some(&cold.values), ..task(&mdp, 0.99) });
        assert!(warm.sweeps <= 4, "{name} took {} sweeps", warm.sweeps);
        let wild: Vec<_> =
            cold.values.iter().enumerate().map(|(s, v)| v * 1e6 * (noise(s, 3) - 0.5)).collect();
        assert_solves(name, &Task { start: Some(&wild), ..task(&mdp, 0.99) });
    }
}

#[test]
fn a_spent_budget_stops_the_work_with_finite_values() {
    for (name, mdp, _) in shapes(33, 1.0) {
        for cap in [0, 1, 2, 5, 12, 40] {
            let budget = Budget::UNLIMITED.at_most(cap);
            let Estimate { values, sweeps } = solve(&Task { budget, ..task(&mdp, 0.999) });
            assert!(sweeps <= cap.max(1), "{name} took {sweeps} of {cap} sweeps");
            assert!(values.iter().all(|v| v.is_finite()), "{name}");
        }
    }
}

#[test]
fn the_values_are_the_same_for_any_number_of_threads() {
    let pools = [1, 3].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    let n = 30_000;
    let near = |s: usize, a| scatter(s, a, 3, s.max(3) - 3..n.min(s + 3));
    let random = model(n, |_| 2, |s, a| (noise(s, a), scatter(s, a, 5, 0..n)));
    let wide = model(4000, |_| 1, |s, a| (noise(s, a), scatter(s, a, 40, 0..4000)));
    for mdp in [random, wide, model(n, |_| 2, |s, a| (noise(s, a), near(s, a)))] {
        let [one, three] = pools.each_ref().map(|pool| {
            pool.install(|| {
                let values = assert_solves("large", &task(&mdp, 0.9)).values;
                (check(&mdp, 0.9, None, &values, TOLERANCE).error_bound, values)
            })
        });
        assert!(one == three);
    }
}

/// Every state pays 1 for ever, so v = 1 / (1 − γ), which is exact for these discounts.
#[test]
fn the_checker_sees_an_error_in_one_value_or_in_all() {
    let mdp = model(50, |_| 3, |s, a| (1.0, scatter(s, a, 20, 0..50)));
    let uniform = Policy::uniform(mdp.space());
    for (horizon, policy) in [(2.0, None), (1024.0, Some(&uniform)), (1_048_576.0, None)] {
        let bound = |values: &[f64], tolerance| {
            check(&mdp, 1.0 - 1.0 / horizon, policy, values, tolerance).error_bound
        };
        assert!(bound(&[horizon; 50], 0.0) < 1e-14 * horizon);
        for tolerance in [0.0, 1.0] {
            for error in [-0.25, horizon * f64::EPSILON] {
                let mut values = [horizon; 50];
                values[7] += error;
                assert!(bound(&values, tolerance) >= error.abs());
                assert!(bound(&[horizon + error; 50], tolerance) >= error.abs());
            }
            assert_eq!(bound(&[f64::NAN; 50], tolerance), f64::INFINITY);
        }
    }
}

#[test]
fn a_forbidding_reward_does_not_loosen_the_bound_or_tie() {
    let mdp = model(2, |_| 3, |s, a| ([1.0, 1.0, -1e30][a], vec![(s, 1.0)]));
    let proof = check(&mdp, 0.5, None, &[2.0, 2.0], TOLERANCE);
    assert!(proof.error_bound < 1e-13);
    assert_eq!([0, 1, 2].map(|pair| proof.ties.contains(pair)), [true, true, false]);
}
