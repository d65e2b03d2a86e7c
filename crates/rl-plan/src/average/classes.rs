//! The recurrent classes of a chain, and how it spends its time in each.

use crate::Error;
use crate::budget::Budget;
use crate::linear::{Matrix, Solver, Strategy};

/// States that lead to each other and nowhere else.
pub(crate) struct Class {
    pub(crate) states: Vec<u32>,
    /// The long-run share of time in each.
    pub(crate) shares: Vec<f64>,
    /// The state whose value is held at 0, and the equations that this makes regular. `None` for a
    /// class of one state.
    pinned: Option<(usize, Box<Solver>)>,
}

/// A pinned state may be this many times rarer than the most frequent one. Returning to a rare
/// state takes long, which makes the equations nearly singular.
const RARITY: f64 = 1e3;

impl Class {
    /// The classes of the chain in `solver`. `weight` guesses how frequent each state is.
    pub(crate) fn all(
        solver: &Solver,
        weight: &[f64],
        strategy: Strategy,
        budget: Budget,
    ) -> Result<Vec<Self>, Error> {
        let class = |states: &[u32]| {
            if states.len() == 1 {
                return Ok(Self { states: states.to_vec(), shares: vec![1.0], pinned: None });
            }
            let matrix = solver.component(states);
            let solver_of = |matrix| {
                let mut solver = Solver::new(matrix, strategy).until(budget.deadline);
                solver.check_size().map(|()| solver)
            };
            let weight: Vec<_> =
                states.iter().map(|&s| weight.get(s as usize).map_or(0.0, |&w| w)).collect();
            let (pin, solver, shares) = pin_frequent(&matrix, weight, solver_of)?;
            Ok(Self { states: states.to_vec(), shares, pinned: Some((pin, Box::new(solver))) })
        };
        solver.closed().map(class).collect()
    }

    /// The long-run mean of a function of the state.
    pub(crate) fn mean(&self, f: impl Fn(usize) -> f64) -> f64 {
        self.states.iter().zip(&self.shares).map(|(&state, share)| share * f(state as usize)).sum()
    }

    /// Replaces b, which has mean 0 on the class, with some x that has (I − P) x = b there.
    pub(crate) fn solve(&mut self, x: &mut [f64]) {
        let mut local: Vec<_> = self.states.iter().map(|&state| x[state as usize]).collect();
        let pin = self.pinned.as_mut().map_or(0, |(pin, solver)| {
            solver.solve(&mut local);
            *pin
        });
        local[pin] = 0.0;
        self.states.iter().zip(local).for_each(|(&state, value)| x[state as usize] = value);
    }
}

/// Counts the visits between two returns to a frequent state. Gives that state, the equations in
/// which reaching it ends the episode, and the shares of the visits.
fn pin_frequent(
    matrix: &Matrix,
    mut weight: Vec<f64>,
    solver_of: impl Fn(Matrix) -> Result<Solver, Error>,
) -> Result<(usize, Solver, Vec<f64>), Error> {
    let rows: Vec<_> = (0..matrix.rows() as u32).collect();
    if weight.iter().all(|&weight| weight == 0.0) {
        (0..rows.len()).flat_map(|row| matrix.row(row)).for_each(|(next, p)| weight[next] += p);
    }
    let mut last_try = false;
    loop {
        let pin = (0..rows.len()).max_by(|&a, &b| weight[a].total_cmp(&weight[b])).unwrap_or(0);
        let mut solver = solver_of(matrix.select(&rows, |state| (state != pin).then_some(state)))?;
        let mut visits = vec![0.0; rows.len()];
        visits[pin] = 1.0;
        solver.solve_transposed(&mut visits);
        let sound = -1e-9 * visits[pin]..=RARITY * visits[pin];
        if last_try || visits.iter().all(|count| sound.contains(count)) {
            let total: f64 = visits.iter().map(|count| count.max(0.0)).sum();
            return Ok((pin, solver, visits.iter().map(|count| count.max(0.0) / total).collect()));
        }
        // Visits under a slight discount can always be computed, and peak in the same place.
        let leak = (0..rows.len()).map(|row| 1e-10 * matrix.diagonal(row)).collect();
        weight.fill(1.0);
        solver_of(Matrix { leak, ..matrix.clone() })?.solve_transposed(&mut weight);
        last_try = true;
    }
}
