//! Where a policy spends its time.

use crate::Error;
use crate::average::Class;
use crate::budget::Budget;
use crate::linear::{Matrix, Solver, Strategy};
use rl_core::{Discount, Mdp, Policy};

/// The discounted occupancy d(s) = Σₜ γᵗ Pr(sₜ = s), from [`Mdp::start_or_uniform`].
///
/// It counts the steps taken from each state, so terminal states get 0, and Σ d(s) r_π(s) is the
/// start value. If no episode ends it sums to 1 / (1 − γ). At γ = 1 it is the expected number of
/// visits, which is infinite on a loop that the policy never leaves.
pub fn occupancy(mdp: &Mdp, policy: &Policy, gamma: Discount) -> Result<Vec<f64>, Error> {
    let (solver, mut visits) = flow(mdp, policy, gamma.get())?;
    for class in solver.closed() {
        if class.iter().any(|&state| visits[state as usize] > 0.0) {
            class.iter().for_each(|&state| visits[state as usize] = f64::INFINITY);
        }
    }
    Ok(visits)
}

/// The long-run share of time that a policy spends in each state, from [`Mdp::start_or_uniform`].
/// It exists on periodic chains too, and sums to 1.
///
/// An episode that ends is followed by a new one from the start. So for an episodic task this is
/// the on-policy distribution: the expected visits of an episode, divided by its length.
pub fn stationary_distribution(mdp: &Mdp, policy: &Policy) -> Result<Vec<f64>, Error> {
    let (solver, visits) = flow(mdp, policy, 1.0)?;
    let mut shares = vec![0.0; mdp.states()];
    for class in Class::all(&solver, &[], Strategy::Any, Budget::UNLIMITED)? {
        let arrivals: f64 = class.states.iter().map(|&state| visits[state as usize]).sum();
        for (&state, share) in class.states.iter().zip(&class.shares) {
            shares[state as usize] = arrivals * share;
        }
    }
    // If any episode can go on for ever, sooner or later one does.
    let mut shares = if shares.iter().all(|&share| share == 0.0) { visits } else { shares };
    let total: f64 = shares.iter().sum();
    if total == 0.0 {
        return Err(Error::Unfit("every episode starts in a terminal state".into()));
    } else if !total.is_finite() {
        return Err(Error::IllConditioned);
    }
    shares.iter_mut().for_each(|share| *share /= total);
    Ok(shares)
}

/// The visits to each state outside the closed classes, and the arrivals at those inside.
fn flow(mdp: &Mdp, policy: &Policy, gamma: f64) -> Result<(Solver, Vec<f64>), Error> {
    policy.check(mdp)?;
    let mut visits = vec![0.0; mdp.states()];
    let start = mdp.start_or_uniform().into_iter();
    start.filter(|&(state, _)| !mdp.space().is_terminal(state)).for_each(|(s, p)| visits[s] = p);
    let mut solver = Solver::new(Matrix::of_mixed_policy(mdp, gamma, policy), Strategy::Any);
    solver.solve_transposed(&mut visits);
    let total: f64 = visits.iter().sum();
    if !(total.is_finite() && visits.iter().all(|&count| count >= -1e-6 * total)) {
        return Err(Error::IllConditioned);
    }
    visits.iter_mut().for_each(|count| *count = count.max(0.0));
    Ok((solver, visits))
}
