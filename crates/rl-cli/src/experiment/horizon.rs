//! Learners with a `horizon`. They run on the unrolled model, but are set up and shown in terms of
//! the user's own.

use super::Case;
use crate::Error;
use crate::results::{Choices, Learning, Problem};
use rl_core::{Discount, Pair, Policy};
use rl_learn::{Horizon, Table};
use rl_models::Model;

/// Where the model of a [`Case`] was unrolled from.
pub(super) struct Unrolled {
    /// It pays costs as negative rewards.
    pub(super) horizon: Horizon,
    pub(super) original: Case,
}

impl Case {
    /// The problem over so many steps. Learners with the same horizon share it.
    pub(super) fn over(&self, steps: usize) -> Result<&Self, Error> {
        let mut case = self;
        while case.unrolled.as_ref().is_none_or(|it| it.horizon.steps() != steps) {
            let made = case.next.get().is_none().then(|| self.unroll(steps)).transpose()?;
            case = case.next.get_or_init(|| made.expect("made while there was none").into());
        }
        Ok(case)
    }

    fn unroll(&self, steps: usize) -> Result<Self, Error> {
        let Problem { model, objective, change, bandit, log, .. } = &*self.problem;
        if change.is_some() || bandit.is_some() || log.is_some() {
            return Err(Error::input("a bandit, a log or a model that changes takes no `horizon`"));
        }
        let horizon = Horizon::new(&self.paying(&model.mdp), steps)?;
        let (gamma, mdp) = (model.gamma.or(Some(Discount::ONE)), self.paying(horizon.mdp()));
        let model = Model { gamma, ..mdp.into_owned().into() };
        let mut case = self.with_problem(Problem { objective: *objective, ..model.into() }.into());
        let original = self.with_problem(self.problem.clone());
        case.unrolled = Some(Box::new(Unrolled { horizon, original }));
        Ok(case)
    }

    /// The problem that the config speaks of.
    pub(super) fn original(&self) -> &Self {
        self.unrolled.as_ref().map_or(self, |unrolled| &unrolled.original)
    }

    /// Numbers for the [`original`](Self::original)'s pairs or states, repeated at every step.
    pub(super) fn repeated(&self, numbers: Vec<f64>, by_pair: bool) -> Vec<f64> {
        let entries = if by_pair { self.space().pairs() } else { self.space().states() };
        numbers.into_iter().cycle().take(entries).collect()
    }

    /// The same for a policy.
    pub(super) fn repeated_policy(&self, policy: Policy) -> Result<Policy, Error> {
        if self.unrolled.is_none() {
            return Ok(policy);
        }
        let chances = policy.space().iter().map(|pair| policy.probability(pair)).collect();
        Ok(Policy::stochastic(self.space(), self.repeated(chances, true))?)
    }

    /// The name of a state, with its step if there is a horizon.
    pub(super) fn state_name(&self, state: usize) -> String {
        let Some(Unrolled { horizon, original }) = self.unrolled.as_deref() else {
            return self.problem.state(state);
        };
        let name = |own| format!("{} at step {}", original.problem.state(own), horizon.step(state));
        horizon.state(state).map_or_else(|| "end".into(), name)
    }
}

impl Unrolled {
    /// Keeps, of each state's results, those of the first step at which it can be reached.
    pub(super) fn fold(&self, learning: &mut Learning) {
        let (own, space) = (self.original.space(), self.horizon.mdp().space());
        let states = self.first_visits();
        let pairs: Vec<_> = states.iter().flat_map(|&state| space.available(state)).collect();
        let by_state = |all: &mut Vec<f64>| *all = states.iter().map(|&state| all[state]).collect();
        let by_pair =
            |all: &mut Vec<f64>| *all = pairs.iter().map(|pair| all[pair.index]).collect();
        match &mut learning.results.first_table {
            Table::Pairs(q) => by_pair(q),
            Table::States(v) => by_state(v),
            _ => {}
        }
        learning.values = states.iter().map(|&state| learning.values[state]).collect();
        // Without `features`, weights are only another form of the table.
        learning.linear = None;
        learning.exact_values.iter_mut().for_each(by_state);
        learning.results.first_policy.iter_mut().chain(&mut learning.exact_q).for_each(by_pair);
        for choices in [&mut learning.policy, &mut learning.exact_policy] {
            *choices = choices.take().and_then(|choices| {
                let policy = choices.to_policy(space).ok()?;
                let chances = pairs.iter().map(|&pair: &Pair| policy.probability(pair)).collect();
                Some(Choices::from(&Policy::stochastic(own, chances).ok()?))
            });
        }
        let are =
            learning.values_are.as_deref().unwrap_or("The final estimates, averaged over runs");
        learning.values_are =
            Some(format!("{are}, each at the first step that can reach its state"));
    }

    /// For each of the model's own states, its first copy that the start reaches, or else its first.
    fn first_visits(&self) -> Vec<usize> {
        let (mdp, count) = (self.horizon.mdp(), self.original.space().states());
        let (mut reached, mut first) = (vec![false; mdp.states()], vec![None; count]);
        mdp.start_or_uniform().into_iter().for_each(|(state, _)| reached[state] = true);
        for state in 0..mdp.states() {
            if let Some(own) = self.horizon.state(state).filter(|_| reached[state]) {
                first[own].get_or_insert(state);
                let onward = mdp.space().range(state).flat_map(|pair| mdp.row(pair).iter());
                onward.for_each(|(next, _)| reached[next] = true);
            }
        }
        first.into_iter().enumerate().map(|(own, first)| first.unwrap_or(own)).collect()
    }
}
