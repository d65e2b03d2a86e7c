//! The paths of `auto` for large models, against the exact oracle.
//!
//! A large model is made of many copies of a small one. Each move also goes to another copy, by a
//! layout that gives the whole its shape. Neither rewards nor moves depend on the copy, so a state
//! is worth exactly what the oracle finds for its original.

use crate::models::{gamma, generate, neighbour, scatter};
use crate::oracle::{Problem, Value, exact};
use crate::trace::Trace;
use num_traits::{Signed, Zero};
use rl_core::{Mdp, Outcome};
use rl_plan::{Criterion, Error, Planner};

const SIZE: usize = 4;
const SIDE: usize = 16;
const COPIES: usize = SIDE * SIDE;

/// The copies that an action leads to from a copy, all equally likely.
type Layout = fn(usize, usize) -> Vec<usize>;

const LAYOUTS: [(&str, Layout); 6] = [
    ("apart", |copy, _| vec![copy]),
    ("stages", |copy, _| vec![copy, copy.saturating_sub(1)]),
    ("ring", |copy, action| vec![(copy + 1 + action) % COPIES]),
    ("queue", |copy, _| vec![copy.saturating_sub(1), COPIES.min(copy + 2) - 1]),
    ("grid", |copy, _| (0..4).map(|way| neighbour((SIDE, SIDE), copy, way)).collect()),
    ("random", |copy, a| (0..8).map(|k| scatter(32 * copy + 8 * a + k, COPIES)).collect()),
];

/// A small model with free steps, losses and a few gains. Its probabilities halve without rounding.
fn original(seed: usize) -> Mdp {
    generate(SIZE, 2, |state, action| {
        let draw =
            |what: usize, below| scatter(((seed * SIZE + state) * 2 + action) * 8 + what, below);
        let reward = [0.0, 0.0, 0.0, 0.0, -1.0, -0.3, -2.0, 0.7][draw(0, 8)];
        let p = [1.0, 1.0, 0.5, 0.75, 1023.0 / 1024.0][draw(1, 5)];
        let to = |what, p| Outcome::to(draw(what, SIZE)).probability(p).reward(reward);
        vec![to(2, p), to(3, 1.0 - p).terminated(draw(4, 2) == 0)]
    })
}

/// The copies, followed by `idle` states that pay nothing. If there are any, endings lead there.
fn copied(small: &Mdp, layout: Layout, idle: usize) -> Mdp {
    let first_idle = SIZE * COPIES;
    generate(first_idle + idle, 2, |state, action| {
        if state >= first_idle {
            return vec![Outcome::to(first_idle + scatter(2 * state + action, idle))];
        }
        let copies = layout(state / SIZE, action);
        let split = |outcome: Outcome| {
            let outcome = outcome.probability(outcome.probability / copies.len() as f64);
            copies.iter().map(move |copy| match outcome.terminated && idle > 0 {
                true => outcome.with_next(first_idle + copy).terminated(false),
                false => outcome.with_next(SIZE * copy + outcome.next),
            })
        };
        small.outcomes(2 * (state % SIZE) + action).flat_map(split).collect()
    })
}

/// The optimal values or gains, or `None` if a loop that pays something does not lose at γ = 1.
fn truth(problem: &Problem, criterion: Criterion) -> Option<Vec<Value>> {
    if criterion == Criterion::Average {
        return Some(problem.best(|chain| chain.gains().into_iter().map(Some).collect()));
    }
    let mut classes = problem.chains().flat_map(|chain| chain.classes());
    let posed = criterion != Criterion::TOTAL
        || classes.all(|class| class.size.is_zero() || class.gain.is_negative());
    posed.then(|| problem.best(|chain| chain.values(&exact(criterion.gamma().get()))))
}

fn check(
    name: &str,
    problem: &Problem,
    large: &Mdp,
    criterion: Criterion,
    truth: Option<&[Value]>,
) {
    let (solution, truth) = match (Planner::new(large, criterion).optimize(), truth) {
        (Err(Error::Unbounded(_) | Error::Undefined(_)), None) => return,
        (Ok(solution), Some(truth)) => (solution, truth),
        (other, _) => panic!("{name}: {:?}", other.map(|solution| solution.stop)),
    };
    assert!(solution.error_bound <= 1e-6, "{name}: {:e}", solution.error_bound);
    let (found, nothing) = (solution.gains.as_ref().unwrap_or(&solution.values), Some(exact(0.0)));
    for (state, &value) in found.iter().enumerate() {
        let bound = solution.error(state).min(solution.error_bound);
        let within = match if state < SIZE * COPIES { &truth[state % SIZE] } else { &nothing } {
            Some(truth) => value.is_finite() && (exact(value) - truth).abs() <= exact(bound),
            None => value == f64::NEG_INFINITY,
        };
        assert!(within, "{name}: {value} in state {state}");
    }
    for (original, steps) in problem.0.iter().enumerate().filter(|_| solution.gains.is_none()) {
        let q: Vec<_> = steps.iter().map(|a| a.q(&exact(criterion.gamma().get()), truth)).collect();
        for action in (0..q.len()).filter(|&action| Some(&q[action]) == q.iter().max()) {
            let listed =
                |copy| solution.optimal_actions(SIZE * copy + original).any(|a| a == action);
            assert!((0..COPIES).all(listed), "{name}: action {action} of state {original}");
        }
    }
}

#[test]
fn copies_of_a_small_model_have_its_exact_values() {
    let trace = Trace::start();
    for seed in 0..24 {
        let small = original(seed);
        let problem = Problem::new(&small, 0.0);
        let plain = LAYOUTS.map(|(name, layout)| (name, copied(&small, layout, 0)));
        let idle = ("idle", copied(&small, LAYOUTS[seed % LAYOUTS.len()].1, 8 * SIZE * COPIES));
        for criterion in
            [gamma(0.5).into(), gamma(0.999).into(), Criterion::TOTAL, Criterion::Average]
        {
            let truth = truth(&problem, criterion);
            for (name, large) in
                plain.iter().chain((criterion == Criterion::TOTAL).then_some(&idle))
            {
                let name = format!("model {seed}, {name}, {criterion:?}");
                check(&name, &problem, large, criterion, truth.as_deref());
            }
        }
    }
    trace.assert_took(&[
        "few states can reach a reward",
        "acts as one state",
        "the model is small",
        "small components",
        "modified policy iteration",
        "accelerating them",
        "local or steered",
        "cycles are rare",
        "slowly: policy iteration",
    ]);
}
