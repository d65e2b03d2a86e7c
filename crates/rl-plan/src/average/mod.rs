//! Average reward by policy iteration, which periods and several recurrent classes do not upset.

mod classes;
mod evaluation;

pub(crate) use classes::Class;
pub(crate) use evaluation::Evaluation;

use crate::answer::Answer;
use crate::budget::Budget;
use crate::graph::{self, EndComponents, NONE};
use crate::howard::{improve, there_and_back};
use crate::linear::Strategy;
use crate::model::Model;
use crate::vector::norm;
use crate::{Error, auto, ending};
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many times its rounding a rise in gain may be asked to be, to break a cycle of policies.
const MAX_CAUTION: f64 = 1e7;

/// The last policy of a search.
pub(crate) struct Search {
    pub(crate) evaluation: Evaluation,
    rounds: u64,
    spent: bool,
}

impl Search {
    pub(crate) fn certify(self, model: &Model<'_>, tolerance: f64) -> Result<Answer, Error> {
        Ok(self.evaluation.certify(model, tolerance, self.rounds)?.judged(tolerance, self.spent))
    }
}

/// Searches from the greedy policy for a warm start or, in a large model, for a discount near 1.
pub(crate) fn optimize(
    model: &Model<'_>,
    start: Option<&[f64]>,
    budget: Budget,
) -> Result<Search, Error> {
    let choice = match start {
        _ if !model.has_choices() => model.first_choice(),
        Some(values) => model.greedy(values),
        None if model.states() <= ending::SMALL => model.greedy(&vec![0.0; model.states()]),
        None => model.greedy(&far_sighted(model, budget)),
    };
    let improver = Improver::new(model, there_and_back(model));
    iterate(&improver, choice, budget, |_, _| Ok(()))
}

/// Rough values for a discount that looks about as far as the model is wide.
fn far_sighted(model: &Model<'_>, budget: Budget) -> Vec<f64> {
    let horizon = 100.0 + 10.0 * (model.states() as f64).sqrt();
    let task = auto::Task {
        mdp: &model.mdp,
        gamma: 1.0 - 1.0 / horizon,
        policy: None,
        start: None,
        tolerance: 1e-4 * norm(model.mdp.csr().reward).max(f64::MIN_POSITIVE),
        budget: budget.time_only().at_most(2_000),
    };
    auto::solve(&task).values
}

/// Improves a policy until it is stable. `watch` sees each evaluation and the choice that follows.
pub(crate) fn iterate(
    improver: &Improver<'_>,
    choice: Vec<u32>,
    budget: Budget,
    mut watch: impl FnMut(&Evaluation, &[u32]) -> Result<(), Error>,
) -> Result<Search, Error> {
    let model = improver.model;
    let mut seen = Seen::default();
    seen.is_new(&choice);
    let mut evaluation = Evaluation::new(model, choice, None, Strategy::Any, budget)?;
    let (mut rounds, mut caution) = (0, 4.0);
    loop {
        rounds += 1;
        let choice = improver.improve(&evaluation, caution);
        watch(&evaluation, &choice)?;
        let (stable, spent) = (choice == evaluation.choice, budget.is_spent(rounds));
        if !stable && !seen.is_new(&choice) {
            // Steps for the bias have lost gain within rounding, and others have won it back.
            (caution, seen) = (caution * 100.0, Seen::default());
        }
        if stable || spent || caution > MAX_CAUTION {
            return Ok(Search { evaluation, rounds, spent });
        }
        let next = Evaluation::new(model, choice, Some(&evaluation), Strategy::Any, budget)?;
        if !next.is_finite() {
            return Ok(Search { evaluation, rounds, spent });
        }
        evaluation = next;
    }
}

/// The policies met so far. Meeting one again means that it is stable, or that rounding cycles.
#[derive(Default)]
pub(crate) struct Seen(HashSet<u64>);

impl Seen {
    pub(crate) fn is_new(&mut self, choice: &[u32]) -> bool {
        let mut hasher = DefaultHasher::new();
        choice.hash(&mut hasher);
        self.0.insert(hasher.finish())
    }
}

/// The improvement step: first toward higher gain, and only then toward higher bias.
pub(crate) struct Improver<'a> {
    model: &'a Model<'a>,
    ends: EndComponents,
    /// The order of sweeps in place. Empty for the textbook's synchronous step.
    order: Vec<u32>,
}

impl<'a> Improver<'a> {
    pub(crate) fn new(model: &'a Model<'a>, order: Vec<u32>) -> Self {
        let choices = model.has_choices();
        Self { model, ends: EndComponents::new(&model.mdp, |_| choices), order }
    }

    /// A rise in gain counts if it is `caution` times what rounding could cause.
    fn improve(&self, evaluation: &Evaluation, caution: f64) -> Vec<u32> {
        let (model, Evaluation { choice: old, gains, coarse, fine, .. }) = (self.model, evaluation);
        let mut choice = old.clone();
        if !model.has_choices() || !evaluation.is_finite() {
            return choice;
        }
        let noise = 64.0 * f64::EPSILON * norm(gains);
        // Within an end component every state can reach the best one, and share its gain.
        for members in self.ends.sets.members.lists() {
            let top = members.iter().fold(f64::NEG_INFINITY, |top, &s| top.max(gains[s as usize]));
            let behind =
                members.iter().filter(|&&state| gains[state as usize] < top - caution * noise);
            behind.for_each(|&state| choice[state as usize] = NONE);
        }
        graph::steer(&model.mdp, &mut choice, |pair| self.ends.inside[pair]);
        if choice != *old {
            return choice;
        }

        // A pair that only moves between equal gains compares exactly, however slowly it moves.
        let doubt = |state: usize, pair: usize| {
            let moves = model.mdp.row(pair).iter().filter(|&(next, _)| gains[next] != gains[state]);
            noise * moves.fold(model.leak(pair), |sum, (_, p)| sum + p)
        };
        let chosen = |state: usize, pair: usize| old[state] as usize == pair;
        let toward_gain = |state, pair: usize| match self.ends.inside[pair] {
            _ if chosen(state, pair) => 0.0,
            true => f64::NEG_INFINITY,
            false => -caution * (doubt(state, pair) + doubt(state, old[state] as usize)),
        };
        // A second visit could go back to a loop that has just been left, which would tie by then.
        self.switch(toward_gain, 0.0, gains, &self.order[..self.order.len() / 2], &mut choice);
        if choice != *old {
            return choice;
        }

        let toward_bias = |state, pair: usize| {
            let advantage = model.advantage(coarse, state, pair);
            let keeps_gain = || model.drift(gains, state, pair).upper() >= -doubt(state, pair);
            if chosen(state, pair) {
                advantage.value - gains[state]
            } else if self.ends.inside[pair] || keeps_gain() {
                advantage.lower() - gains[state]
            } else {
                f64::NEG_INFINITY
            }
        };
        let noise = noise + 64.0 * f64::EPSILON * (norm(fine) + norm(model.mdp.csr().reward));
        self.switch(toward_bias, noise, fine, &self.order, &mut choice);
        choice
    }

    /// Moves to the pairs with the largest `reward` + P·`values`.
    fn switch(
        &self,
        reward: impl Fn(usize, usize) -> f64,
        noise: f64,
        values: &[f64],
        order: &[u32],
        choice: &mut [u32],
    ) {
        let model = self.model;
        let rewards: Vec<_> = model.mdp.space().iter().map(|p| reward(p.state, p.index)).collect();
        let mut scratch = values.to_vec();
        if !order.is_empty() {
            return improve(model, &rewards, noise, order, choice, &mut scratch);
        }
        for state in model.open_states() {
            improve(model, &rewards, noise, &[state as u32], choice, &mut scratch);
            scratch[state] = values[state];
        }
    }
}
