//! Every path through `auto`, on models whose exact answers are known at any size.
//!
//! The answers are planted. Given values v and a shortfall that is 0 for one action of each state,
//! the rewards r = v − γ P v − shortfall make v optimal and that action the only best one. All
//! numbers have few binary digits, so this arithmetic is exact.

use crate::models::{END, gamma, generate, neighbour, scatter};
use crate::trace::Trace;
use rl_core::{Arrays, Labels, Mdp, Observer, Outcome, Policy, Probability, Rows};
use rl_plan::{Criterion, Error, Method, Planner, Solution, Stop};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The successors of a pair, with probabilities in 1024ths.
type Row = Vec<(usize, u32)>;

struct Shape {
    name: &'static str,
    states: usize,
    actions: usize,
    row: Box<dyn Fn(usize, usize) -> Row>,
}

const GAIN: f64 = 0.75;

impl Shape {
    fn best(&self, state: usize) -> usize {
        if self.name == "grid" {
            3 * usize::from(state < 36)
        } else {
            scatter(state + 5, self.actions)
        }
    }

    fn ends(&self) -> bool {
        (0..self.states).any(|state| (self.row)(state, 0).iter().any(|&(next, _)| next == END))
    }

    /// The model, and its values or, under average reward, its relative values.
    fn plant(&self, criterion: Criterion, scale: f64) -> (Mdp, Vec<f64>) {
        let values: Vec<_> = (0..self.states).map(|s| scale * scatter(s, 64) as f64).collect();
        let gain = if criterion == Criterion::Average { scale * GAIN } else { 0.0 };
        let mut rows = Rows::new(Labels::indices(self.states), Labels::indices(self.actions));
        for (state, action) in (0..self.states).flat_map(|s| (0..self.actions).map(move |a| (s, a)))
        {
            let row =
                (self.row)(state, action).into_iter().map(|(to, p)| (to, f64::from(p) / 1024.0));
            let ahead: f64 = row.clone().map(|(to, p)| p * values.get(to).unwrap_or(&0.0)).sum();
            let shortfall =
                (action != self.best(state)).then(|| 1 + scatter(state * 9 + action, 8));
            let reward = gain + values[state]
                - criterion.gamma().get() * ahead
                - scale * shortfall.unwrap_or(0) as f64 / 8.0;
            let outcome = |(to, p)| {
                let outcome = Outcome::to(if to == END { state } else { to });
                outcome.probability(p).reward(reward).terminated(to == END)
            };
            rows.push(state, action, row.map(outcome));
        }
        (rows.build().unwrap(), values)
    }
}

fn shapes() -> Vec<Shape> {
    fn shape(
        name: &'static str,
        states: usize,
        actions: usize,
        row: impl Fn(usize, usize) -> Row + 'static,
    ) -> Shape {
        Shape { name, states, actions, row: Box::new(row) }
    }
    fn spread(s: usize, a: usize, count: u32, total: u32, among: std::ops::Range<usize>) -> Row {
        let pick = |k| among.start + scatter((s * 8 + a) * 256 + k as usize, among.len());
        (0..count).map(|k| (pick(k), total / count)).collect()
    }
    const N: usize = 36 * 36;
    let step = |s, way| neighbour((36, 36), s, way);
    let slip = move |s, a| vec![(step(s, a), 768), (step(s, a + 1), 128), (step(s, a + 3), 128)];
    let walk = move |s| (0..4).map(|way| (step(s, way), 256)).collect::<Row>();
    let exit = |s, row| if s == 0 { vec![(END, 1024)] } else { row };
    let stage = |s: usize, size: usize| s / size * size..(s / size + 1) * size;
    let down = |s: usize, size| s.checked_sub(size).unwrap_or(END);
    vec![
        shape("small", 24, 3, |s, a| spread(s, a, 4, 1024, 0..24)),
        shape("random", N, 4, |s, a| spread(s, a, 8, 1024, 0..N)),
        shape("wide", 300, 2, |s, a| spread(s, a, 128, 1024, 0..300)),
        shape("leaky", N, 3, |s, a| [spread(s, a, 4, 1020, 0..N), vec![(END, 4)]].concat()),
        shape("acyclic", N, 3, move |s, a| {
            exit(s, [spread(s, a, 2, 512, 0..s.max(1)), vec![(s, 512)]].concat())
        }),
        shape("stages", N, 3, move |s, a| {
            [spread(s, a, 2, 896, stage(s, 12)), vec![(down(s, 12), 128)]].concat()
        }),
        shape("retries", N, 2, |s, a| match s % 8 {
            0 => vec![(N - 1 - a, 4), (s.checked_sub(1).unwrap_or(END), 1020)],
            _ => vec![(s - 1, 1024)],
        }),
        shape("grid", N, 4, move |s, a| exit(s, slip(s, a))),
        shape("no goal", N, 4, slip),
        shape("walk", N, 1, move |s, _| exit(s, walk(s))),
        shape("clusters", N, 2, move |s, a| {
            [spread(s, a, 3, 1023, stage(s, 36)), vec![(s * 7 % N, 1)]].concat()
        }),
        shape("ring", N, 2, |s, a| [1, 7 + a, 49, N - 3].map(|step| ((s + step) % N, 256)).into()),
        shape("queue", N, 2, |s, a| {
            vec![(s.max(1) - 1, 512 + 8 * a as u32), (N.min(s + 2) - 1, 512 - 8 * a as u32)]
        }),
    ]
}

#[track_caller]
fn assert_exact(name: &str, solution: &Solution, truth: impl Fn(usize) -> f64) {
    let found = solution.gains.as_ref().unwrap_or(&solution.values);
    assert_eq!(solution.stop, Stop::Converged, "{name}");
    for (state, value) in found.iter().enumerate() {
        let bound = solution.error(state).min(solution.error_bound);
        assert!((value - truth(state)).abs() <= bound, "{name}: {value} in state {state}");
    }
}

#[test]
fn every_path_finds_the_planted_answer() {
    let trace = Trace::start();
    for shape in shapes() {
        let endless = if shape.ends() { Criterion::TOTAL } else { Criterion::Average };
        let discounts = [0.5, 0.875, 1.0 - 1.0 / 8192.0].map(|g| Criterion::from(gamma(g)));
        for (criterion, scale) in
            discounts.into_iter().chain([endless]).zip([1.0, 2f64.powi(-200), 1.0, 1.0])
        {
            let ((mdp, values), name) =
                (shape.plant(criterion, scale), format!("{}, {criterion:?}", shape.name));
            let truth =
                |state: usize| if criterion == Criterion::Average { GAIN } else { values[state] };
            let mut planner = Planner::new(&mdp, criterion);
            let best = planner.optimize().unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_exact(&name, &best, truth);
            assert!(best.error_bound <= 1e-6 * (64.0 * scale).min(1.0), "{name}");
            let policy = Policy::deterministic(mdp.space(), |state| shape.best(state)).unwrap();
            assert_exact(&name, &planner.evaluate(&policy).unwrap(), truth);
            if criterion != Criterion::Average {
                assert!(
                    (0..shape.states).all(|s| best.optimal_actions(s).eq([shape.best(s)])),
                    "{name}"
                );
            }
            let wild: Vec<_> =
                (0..shape.states).map(|s| scale * 1e6 * scatter(s, 9) as f64).collect();
            assert_exact(&name, &planner.warm_start(&wild).optimize().unwrap(), truth);
        }
    }
    trace.assert_took(&[
        "the model is small",
        "small components",
        "modified policy iteration",
        "accelerating them",
        "local or steered",
        "cycles are rare",
        "solving the equations",
        "slowly: policy iteration",
        "merging strongly tied states",
    ]);
}

#[test]
fn wide_rows_are_searched_for_components_only_if_they_are_not_tangled() {
    for (stage, path) in [(400, "one large component"), (20, "small components")] {
        let mdp = generate(400, 2, |s, a| {
            let within = (0..15).map(|k| s / stage * stage + scatter((2 * s + a) * 16 + k, stage));
            let outcome = |next| Outcome::to(next).probability(1.0 / 16.0).reward(a as f64);
            within.chain([s.saturating_sub(stage)]).map(outcome).collect()
        });
        let trace = Trace::start();
        assert_exact(path, &Planner::new(&mdp, gamma(0.75)).optimize().unwrap(), |_| 4.0);
        trace.assert_took(&[path]);
    }
}

#[test]
fn free_moves_lead_by_the_shortest_way_to_a_best_exit() {
    // A corridor whose ends pay 1, at once or after some tries. The door in its middle pays less.
    let mdp = generate(8, 3, |s, a| {
        let door = |p, reward| Outcome::to(s).probability(p).reward(reward).terminated(true);
        match (s, a) {
            (0, 0) => vec![door(1.0, 1.0)],
            (7, 1) => vec![door(0.25, 1.0), Outcome::to(3).probability(0.75)],
            (3, 2) => vec![door(1.0, 0.5)],
            (_, 0 | 1) => vec![Outcome::to(s + 2 * a - 1)],
            _ => vec![],
        }
    });
    let trace = Trace::start();
    let best = Planner::new(&mdp, Criterion::TOTAL).optimize().unwrap();
    trace.assert_took(&["acts as one state"]);
    assert_exact("corridor", &best, |_| 1.0);
    assert!((0..8).all(|s| best.policy.action(s) == Some(s / 4)));
}

#[test]
fn a_loop_that_gains_is_named_among_states_that_reach_no_reward() {
    let mdp = generate(1000, 1, |s, _| match s {
        700 => vec![Outcome::to(900).reward(1.0)],
        900 => vec![Outcome::to(700)],
        _ => vec![Outcome::to(s / 2)],
    });
    let trace = Trace::start();
    let found = Planner::new(&mdp, Criterion::TOTAL).optimize();
    trace.assert_took(&["few states can reach a reward"]);
    assert!(matches!(found, Err(Error::Unbounded(named)) if named.states == [700, 900]));
}

#[test]
fn a_cap_leaves_a_true_bound() {
    for shape in shapes() {
        let criterion = gamma(1.0 - 1.0 / 1024.0).into();
        let (mdp, values) = shape.plant(criterion, 1.0);
        for cap in [0, 1, 5, 40] {
            let found = Planner::new(&mdp, criterion).max_sweeps(cap).optimize();
            let found = found.or_else(Error::into_best).unwrap();
            let within = |(found_value, value): (&f64, &f64)| {
                (found_value - value).abs() <= found.error_bound
            };
            assert!(
                found.iterations <= cap && found.values.iter().zip(&values).all(within),
                "{}",
                shape.name
            );
        }
    }
}

#[test]
fn every_method_and_criterion_reports_progress_and_can_be_cancelled() {
    let shapes = shapes();
    let grid = shapes.iter().find(|shape| shape.name == "grid").unwrap();
    let horizon = Criterion::Horizon { steps: 100, gamma: gamma(1.0) };
    let mdp = grid.plant(Criterion::TOTAL, 1.0).0;
    let policy = Policy::deterministic(mdp.space(), |state| grid.best(state)).unwrap();
    for criterion in [gamma(0.999).into(), Criterion::TOTAL, Criterion::Average, horizon] {
        for method in Method::ALL {
            let calls = Arc::new(AtomicU64::new(0));
            let counter = Arc::clone(&calls);
            let observer = Observer::new(move |_| match counter.fetch_add(1, Ordering::Relaxed) {
                0 => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            });
            let mut planner = Planner::new(&mdp, criterion).method(method).progress(observer);
            // A planner can be sent to another thread.
            let solve = || {
                if method.fits(criterion, false) {
                    planner.optimize()
                } else {
                    planner.evaluate(&policy)
                }
            };
            let result = std::thread::scope(|scope| scope.spawn(solve).join().unwrap());
            let fits = method.fits(criterion, false) || method.fits(criterion, true);
            let cancelled =
                matches!(result, Err(Error::Cancelled(_))) && calls.load(Ordering::Relaxed) == 2;
            assert_eq!(cancelled, fits, "{method}, {criterion:?}");
        }
    }
}

#[test]
fn shared_rows_give_the_answers_of_separate_ones() {
    // Each pair leads to one of a few rows, which may end the episode.
    for (states, actions, count, ending) in [(6, 2, 5, 0.125), (60, 12, 9, 0.125), (60, 12, 9, 0.0)]
    {
        let row_of: Vec<_> = (0..states * actions).map(|pair| (pair * 7 % count) as u32).collect();
        let reward: Vec<_> =
            (0..states * actions).map(|pair| scatter(pair, 100) as f64 / -7.0).collect();
        let row = |row: usize| {
            let moves = (0..32).map(move |k| {
                Outcome::to(scatter(32 * row + k, states)).probability((1.0 - ending) / 32.0)
            });
            moves.chain([Outcome::to(0).probability(ending).terminated(true)])
        };
        let outcomes: Vec<_> = (0..count).flat_map(row).collect();
        let arrays = Arrays {
            pair_offsets: (0..=states).map(|state| (state * actions) as u32).collect(),
            actions: (0..states * actions).map(|pair| (pair % actions) as u32).collect(),
            row_offsets: (0..=count as u32).map(|row| 33 * row).collect(),
            next: outcomes.iter().map(|outcome| outcome.next as u32).collect(),
            probability: outcomes.iter().map(|outcome| outcome.probability).collect(),
            terminated: outcomes.iter().map(|outcome| outcome.terminated).collect(),
            reward,
            row_of,
            ..Arrays::default()
        };
        let shared = Rows::from_arrays(Labels::indices(states), Labels::indices(actions), arrays);
        let shared = shared.unwrap().build().unwrap();
        let separate = generate(states, actions, |s, a| shared.outcomes(s * actions + a).collect());
        let (uniform, epsilon) = (Policy::uniform(shared.space()), Probability::new(0.25).unwrap());
        let horizon = Criterion::Horizon { steps: 9, gamma: gamma(1.0) };
        for criterion in [gamma(0.95).into(), Criterion::TOTAL, Criterion::Average, horizon] {
            for (method, task) in
                Method::ALL.into_iter().flat_map(|m| (0..3).map(move |task| (m, task)))
            {
                if !method.fits(criterion, task == 2) {
                    continue;
                }
                let [one, other] = [&shared, &separate].map(|mdp| {
                    let mut planner = Planner::new(mdp, criterion).method(method);
                    match task {
                        0 => planner.optimize().unwrap(),
                        1 => planner.optimize_epsilon_greedy(epsilon).unwrap(),
                        _ => planner.evaluate(&uniform).unwrap(),
                    }
                });
                let within = one.error_bound + other.error_bound;
                crate::models::assert_near(&one.values, &other.values, within + 1e-9);
                crate::models::assert_near(one.gain.as_slice(), other.gain.as_slice(), within);
            }
        }
    }
}
