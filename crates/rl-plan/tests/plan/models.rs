//! Models for the tests, and small helpers.

use rl_core::{Discount, Labels, Mdp, Outcome, Rows};
use rl_plan::{Criterion, Method, Planner, Solution};

/// Stands for the end of the episode in a [`table`].
pub(crate) const END: usize = usize::MAX;

pub(crate) fn gamma(gamma: f64) -> Discount {
    Discount::new(gamma).unwrap()
}

/// A model from rows of state, action, next state, probability and reward.
pub(crate) fn table(rows: &[(usize, usize, usize, f64, f64)]) -> Mdp {
    let mut model = Mdp::builder();
    for &(state, action, next, p, reward) in rows {
        let outcome = Outcome::to(if next == END { state } else { next });
        model.add(state, action, outcome.probability(p).reward(reward).terminated(next == END));
    }
    model.build().unwrap()
}

/// A large model from the outcomes of each pair. A pair with none is not available.
pub(crate) fn generate(
    states: usize,
    actions: usize,
    row: impl Fn(usize, usize) -> Vec<Outcome>,
) -> Mdp {
    let mut rows = Rows::new(Labels::indices(states), Labels::indices(actions));
    for (state, action) in (0..states * actions).map(|pair| (pair / actions, pair % actions)) {
        let outcomes = row(state, action);
        if !outcomes.is_empty() {
            rows.push(state, action, outcomes);
        }
    }
    rows.build().unwrap()
}

/// A number in `0..below` that looks random.
pub(crate) fn scatter(seed: usize, below: usize) -> usize {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as usize % below
}

/// The cell that a move up, right, down or left leads to.
pub(crate) fn neighbour((rows, columns): (usize, usize), cell: usize, direction: usize) -> usize {
    match direction % 4 {
        0 if cell >= columns => cell - columns,
        1 if cell % columns + 1 < columns => cell + 1,
        2 if cell / columns + 1 < rows => cell + columns,
        3 if !cell.is_multiple_of(columns) => cell - 1,
        _ => cell,
    }
}

/// Quarter turns away from the intended move, with their probabilities.
fn slips(slip: f64) -> [(usize, f64); 3] {
    [(0, 1.0 - slip), (1, slip / 2.0), (3, slip / 2.0)]
}

/// A square grid that ends in its last cell or in a hole. Moves slip sideways.
pub(crate) fn grid(
    side: usize,
    slip: f64,
    step: f64,
    goal: f64,
    hole: impl Fn(usize) -> bool,
) -> Mdp {
    let last = side * side - 1;
    generate(side * side, 4, |cell, action| {
        let outcome = |(turn, p)| {
            let next = neighbour((side, side), cell, action + turn);
            Outcome::to(next).probability(p).reward(if next == last { goal } else { step })
        };
        let moves = slips(slip).map(outcome);
        if cell == last || hole(cell) { vec![] } else { moves.to_vec() }
    })
}

/// The solution of every method that can optimise under a criterion.
pub(crate) fn optima(mdp: &Mdp, criterion: impl Into<Criterion>) -> Vec<Solution> {
    let criterion = criterion.into();
    let methods = Method::ALL.into_iter().filter(|method| method.fits(criterion, false));
    methods.map(|method| Planner::new(mdp, criterion).method(method).optimize().unwrap()).collect()
}

#[track_caller]
pub(crate) fn assert_near(found: &[f64], expected: &[f64], within: f64) {
    let near = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= within;
    let all = found.len() == expected.len() && found.iter().zip(expected).all(near);
    assert!(all, "{found:?} is not within {within:e} of {expected:?}");
}

/// Asserts that a solution meets the default tolerance, and that its first values are these up to
/// its bound and the rounding of the literals.
#[track_caller]
pub(crate) fn assert_solves(solution: &Solution, expected: &[f64]) {
    assert!(solution.error_bound <= 1e-6, "{}: {:e}", solution.method, solution.error_bound);
    let found = solution.gains.as_ref().unwrap_or(&solution.values);
    assert_near(&found[..expected.len()], expected, solution.error_bound + 1e-9);
}

/// A forest of three ages. Waiting risks a fire; cutting starts again.
pub(crate) fn forest() -> Mdp {
    generate(3, 2, |age, action| {
        let pays = Outcome::to(0).reward([[0.0, 0.0, 4.0], [0.0, 1.0, 2.0]][action][age]);
        let wait = vec![pays.probability(0.1), pays.with_next(2.min(age + 1)).probability(0.9)];
        if action == 0 { wait } else { vec![pays] }
    })
}

/// The 4×4 FrozenLake.
pub(crate) fn frozen_lake(slip: f64) -> Mdp {
    grid(4, slip, 0.0, 1.0, |cell| [5, 7, 11, 12].contains(&cell))
}

/// Cliff walking on 4×12 cells, from the bottom left to the bottom right.
pub(crate) fn cliff(slip: f64) -> Mdp {
    let mdp = generate(48, 4, |cell, action| {
        let outcome = |(turn, p)| match neighbour((4, 12), cell, action + turn) {
            37..47 => Outcome::to(36).probability(p).reward(-100.0),
            next => Outcome::to(next).probability(p).reward(-1.0).terminated(next == 47),
        };
        slips(slip).map(outcome).to_vec()
    });
    mdp.with_start([(36, 1.0)]).unwrap()
}

/// Taxi. A state is the taxi's cell, the passenger's depot (4 when aboard) and the destination.
/// Delivery ends the episode, though the state that it reaches has actions.
pub(crate) fn taxi() -> Mdp {
    let (depots, walled_on_right) = ([0, 4, 20, 23], [1, 6, 15, 17, 20, 22]);
    let mdp = generate(500, 6, |state, action| {
        let (cell, passenger, destination) = (state / 20, state / 4 % 5, state % 4);
        let to =
            |cell, passenger| Outcome::to(20 * cell + 4 * passenger + destination).reward(-1.0);
        vec![match (action, depots.iter().position(|&depot| depot == cell)) {
            (0..4, _) => {
                let next = neighbour((5, 5), cell, action);
                let blocked = action % 2 == 1 && walled_on_right.contains(&cell.min(next));
                to(if blocked { cell } else { next }, passenger)
            }
            (4, Some(depot)) if depot == passenger => to(cell, 4),
            (5, Some(depot)) if passenger == 4 && depot == destination => {
                to(cell, depot).reward(20.0).terminated(true)
            }
            (5, Some(depot)) if passenger == 4 => to(cell, depot),
            _ => to(cell, passenger).reward(-10.0),
        }]
    });
    let starts = (0..500).filter(|state| state / 4 % 5 < 4 && state / 4 % 5 != state % 4);
    mdp.with_start(starts.map(|state| (state, 1.0))).unwrap()
}
