//! Where a policy spends its time.

use crate::Error;
use crate::graph::{Graph, closed_classes};
use crate::linear::{Side, Solver, Stage};
use crate::model::Model;
use crate::numbers::{NONE, add, norm};
use crate::tuning::{LEAST_EXIT, RARE};
use crate::work::Work;
use rl_core::{Discount, Mdp, Policy};

/// The discounted occupancy d(s) = Σₜ γᵗ Pr(sₜ = s), from [`Mdp::start_or_uniform`].
///
/// It counts the steps taken from each state, so terminal states get 0, and Σ d(s) r_π(s) is the
/// start value. If no episode ends it sums to 1 / (1 − γ). At γ = 1 it is the expected number of
/// visits, which is infinite on a loop that the policy never leaves.
pub fn occupancy(mdp: &Mdp, policy: &Policy, gamma: Discount) -> Result<Vec<f64>, Error> {
    policy.check(mdp)?;
    let chain = Model::new(mdp, gamma.get()).follow(policy);
    let (classes, mut visits) = flow(mdp, &chain.model())?;
    for class in classes.lists() {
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
    policy.check(mdp)?;
    let chain = Model::new(mdp, 1.0).follow(policy);
    let (classes, visits) = flow(mdp, &chain.model())?;
    let arrivals = |class: &[u32]| class.iter().map(|&state| visits[state as usize]).sum::<f64>();
    let reached: Vec<_> = classes.lists().filter(|class| arrivals(class) > 0.0).collect();
    let mut shares = round_trips(&chain.model(), &reached)?;
    for class in reached {
        let weight = arrivals(class) / class.iter().map(|&s| shares[s as usize]).sum::<f64>();
        class.iter().for_each(|&state| shares[state as usize] *= weight);
    }
    // If any episode can go on for ever, sooner or later one does.
    let mut shares = if shares.iter().all(|&share| share == 0.0) { visits } else { shares };
    let total: f64 = shares.iter().sum();
    if total == 0.0 {
        return Err(Error::Unfit("every episode starts in a terminal state".into()));
    }
    shares.iter_mut().for_each(|share| *share /= total);
    Ok(shares)
}

/// The recurrent classes of a chain, and the visits to each state outside them or the arrivals at
/// those inside.
fn flow(mdp: &Mdp, chain: &Model) -> Result<(Graph, Vec<f64>), Error> {
    let mut rows = chain.first_policy();
    let classes =
        if chain.gamma < 1.0 { Graph::with_capacity(0, 0) } else { closed_classes(chain, &rows) };
    classes.targets.iter().for_each(|&state| rows[state as usize] = NONE);
    let mut start = vec![0.0; mdp.states()];
    let open = mdp.start_or_uniform().into_iter().filter(|&(s, _)| !mdp.space().is_terminal(s));
    open.for_each(|(state, p)| start[state] = p);
    let visits = visits(chain, &rows, &start)?;
    // So many visits mean that the solver's floor on exit probabilities has cut them short.
    if norm(&visits) * LEAST_EXIT > 1e-20 {
        Err(Error::IllConditioned)
    } else {
        Ok((classes, visits))
    }
}

/// The visits to the states of each class between two returns to one of them. That one must be
/// frequent, since the long wait for a rare state makes the equations nearly singular.
fn round_trips(chain: &Model, classes: &[&[u32]]) -> Result<Vec<f64>, Error> {
    let (own, mut rows) = (chain.first_policy(), vec![NONE; chain.states()]);
    let (mut weights, members) = (vec![0.0; chain.states()], classes.iter().copied().flatten());
    members.clone().for_each(|&state| rows[state as usize] = own[state as usize]);
    for &state in members.clone() {
        chain.row(own[state as usize] as usize).iter().for_each(|(next, p)| weights[next] += p);
    }
    let from_heaviest = |weights: &[f64]| {
        let (mut rows, mut start) = (rows.clone(), vec![0.0; weights.len()]);
        for class in classes {
            let heavier =
                |a: &&u32, b: &&u32| weights[**a as usize].total_cmp(&weights[**b as usize]);
            let state = class.iter().max_by(heavier).map_or(0, |&state| state as usize);
            let row = chain.row(std::mem::replace(&mut rows[state], NONE) as usize);
            row.iter().for_each(|(next, p)| start[next] += p);
        }
        visits(chain, &rows, &start)
    };
    from_heaviest(&weights)
        .and_then(|trip| Some(trip).filter(|trip| norm(trip) <= RARE).ok_or(Error::IllConditioned))
        .or_else(|_| {
            // Visits under a slight discount can always be computed, and peak in the same place.
            from_heaviest(&visits(&chain.with_gamma(1.0 - 1e-10), &rows, &weights)?)
        })
}

/// Solves d = start + γ Pᵀd, where states without a row pass nothing on.
fn visits(chain: &Model, rows: &[u32], start: &[f64]) -> Result<Vec<f64>, Error> {
    let (mut solver, mut visits) =
        (Solver::new(chain, rows, Stage::Eliminate), vec![0.0; rows.len()]);
    let mut residual = start.to_vec();
    for pass in 0..5 {
        solver.solve((chain, rows), Side::Visits, &mut residual, 0.0, &mut Work::unlimited());
        add(&mut visits, &residual);
        residual = start.iter().zip(&visits).map(|(start, visits)| start - visits).collect();
        for (&row, visits) in rows.iter().zip(&visits).filter(|(row, _)| **row != NONE) {
            chain
                .row(row as usize)
                .iter()
                .for_each(|(next, p)| residual[next] += chain.gamma * p * visits);
        }
        // What is left over is flow that has gone missing.
        let missing: f64 = residual.iter().map(|flow| flow.abs()).sum();
        if solver.is_exact()
            || missing <= if pass < 2 { 1e-11 } else { 1e-7 } * start.iter().sum::<f64>()
        {
            visits.iter_mut().for_each(|count| *count = count.max(0.0));
            return Ok(visits);
        }
    }
    Err(Error::IllConditioned)
}
