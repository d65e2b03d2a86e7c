//! Policy iteration with exact evaluation, for any rewards on a model whose episodes end.
//!
//! It finds values, corrections to them, and the witnesses that prove their bounds.

use crate::budget::Budget;
use crate::graph::{self, Graph};
use crate::linear::{Matrix, Solver, Strategy};
use crate::model::Model;
use crate::vector::{add, norm};

/// A proper policy, one that ends every episode, with its equations ready to solve.
pub(crate) struct Howard<'a> {
    pub(crate) model: &'a Model<'a>,
    pub(crate) choice: Vec<u32>,
    /// The number of policies evaluated.
    pub(crate) rounds: u64,
    solver: Solver,
    /// The order of improvement; empty until it is needed.
    order: Vec<u32>,
    budget: Budget,
}

impl<'a> Howard<'a> {
    pub(crate) fn new(model: &'a Model<'a>, choice: Vec<u32>, budget: Budget) -> Self {
        let solver = equations(model, &choice, Strategy::Any, budget);
        Self { model, choice, rounds: 0, solver, order: Vec::new(), budget }
    }

    /// Evaluates by factorisation alone, or refuses.
    pub(crate) fn direct(model: &'a Model<'a>, budget: Budget) -> Result<Self, crate::Error> {
        let choice = model.first_choice();
        let mut solver = equations(model, &choice, Strategy::Direct, budget);
        solver.check_size()?;
        Ok(Self { model, choice, rounds: 0, solver, order: Vec::new(), budget })
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.budget.is_spent(self.rounds)
    }

    /// Lifts the cap on rounds, for work that only certifies.
    pub(crate) fn uncapped(self) -> Self {
        Self { budget: self.budget.time_only(), ..self }
    }

    fn residuals(&self, rewards: &[f64], values: &[f64]) -> Vec<f64> {
        let mut residuals = vec![0.0; values.len()];
        for state in self.model.open_states() {
            let pair = self.choice[state] as usize;
            residuals[state] = rewards[pair] + self.model.drift(values, state, pair).value;
        }
        residuals
    }

    /// Moves `values` to those of the policy by solving for their error, at least `passes` times
    /// and until the residual is down to rounding. Returns the residual, or `None` on overflow.
    pub(crate) fn evaluate(
        &mut self,
        rewards: &[f64],
        values: &mut [f64],
        passes: u32,
    ) -> Option<f64> {
        let mut previous = f64::INFINITY;
        for pass in 0.. {
            let mut errors = self.residuals(rewards, values);
            let residual = norm(&errors);
            let settled =
                residual <= 4.0 * f64::EPSILON * norm(values) || residual > previous / 8.0;
            if pass >= passes && settled || residual == 0.0 {
                return Some(residual);
            }
            self.solver.solve(&mut errors);
            if !errors.iter().all(|error| error.abs() < 1e300) {
                break;
            }
            add(values, &errors);
            previous = if pass == 0 { previous } else { residual };
        }
        None
    }

    /// Moves the policy and `values` to the optimum for `rewards`, as far as rounding and the
    /// budget allow. A reward of −∞ forbids a pair.
    pub(crate) fn optimize(&mut self, rewards: &[f64], values: &mut [f64]) {
        self.rounds += 1;
        let Some(mut residual) = self.evaluate(rewards, values, 1) else { return };
        while self.model.has_choices() && !self.is_spent() {
            if self.order.is_empty() {
                self.order = there_and_back(self.model);
            }
            let (mut choice, mut raised) = (self.choice.clone(), values.to_vec());
            let noise = 2.0 * residual + 4.0 * f64::EPSILON * norm(values);
            improve(self.model, rewards, noise, &self.order, &mut choice, &mut raised);
            if choice == self.choice {
                return;
            }
            let mut solver = equations(self.model, &choice, Strategy::Any, self.budget);
            if solver.closed().next().is_some() {
                // Rounding made an endless loop look good.
                graph::stuck(&self.model.mdp, &choice)
                    .iter()
                    .for_each(|&s| choice[s] = self.choice[s]);
                solver = equations(self.model, &choice, Strategy::Any, self.budget);
            }
            std::mem::swap(&mut self.choice, &mut choice);
            std::mem::swap(&mut self.solver, &mut solver);
            self.rounds += 1;
            let outcome = self.evaluate(rewards, &mut raised, 1);
            // Insisting that the values rise keeps rounding from causing a cycle.
            let rise: f64 = raised.iter().zip(&*values).map(|(new, old)| new - old).sum();
            tracing::trace!(round = self.rounds, rise, "policy iteration");
            match outcome {
                Some(new) if rise > 0.0 => residual = new,
                _ => return (self.choice, self.solver) = (choice, solver),
            }
            values.copy_from_slice(&raised);
        }
    }
}

fn equations(model: &Model<'_>, choice: &[u32], strategy: Strategy, budget: Budget) -> Solver {
    Solver::new(Matrix::of_policy(&model.mdp, model.gamma, choice), strategy).until(budget.deadline)
}

/// The states, each after its successors as far as loops allow, and then all of them backwards.
pub(crate) fn there_and_back(model: &Model<'_>) -> Vec<u32> {
    let mut order = Graph::of_moves(&model.mdp, |_, _| true).components().members.targets;
    order.extend_from_within(..);
    order[model.states()..].reverse();
    order
}

/// Switches each state of `order` in turn to a pair that beats its choice by more than `noise`.
/// Values rise as it goes, so that news travels far in one round.
pub(crate) fn improve(
    model: &Model<'_>,
    rewards: &[f64],
    noise: f64,
    order: &[u32],
    choice: &mut [u32],
    values: &mut [f64],
) {
    let mut changed = false;
    for (visit, &state) in order.iter().enumerate() {
        let (state, pairs) = (state as usize, model.mdp.space().range(state as usize));
        if visit == model.states() && !changed {
            return;
        } else if pairs.is_empty() {
            continue;
        }
        let gain = |pair: usize| rewards[pair] + model.drift(values, state, pair).value;
        let current = choice[state] as usize;
        let mut best = gain(current);
        for pair in pairs.filter(|&pair| pair != current && rewards[pair] > f64::NEG_INFINITY) {
            let drift = model.drift(values, state, pair);
            if rewards[pair] + drift.value > best + noise + drift.error {
                (best, choice[state], changed) = (rewards[pair] + drift.value, pair as u32, true);
            }
        }
        if changed && best > noise {
            values[state] += best;
        }
    }
}
