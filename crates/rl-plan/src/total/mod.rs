//! Total reward, γ = 1: reducing any model to one whose episodes end.
//!
//! Loops that gain are refused. Each free loop becomes one state that may stop for 0. States that
//! cannot avoid endless loss are worth −∞ and are removed. In what is left every state can end
//! the episode, and every policy that does not loses without bound.

mod loops;

pub(crate) use loops::{Sign, check_loops, doomed, free_loops};

use crate::answer::Answer;
use crate::budget::Budget;
use crate::graph::{self, EndComponents, NONE, Partition};
use crate::model::{Model, Quotient};
use crate::{Error, ending};
use rl_core::Mdp;
use std::borrow::Cow;

/// A model and the reduced one that stands for it.
pub(crate) struct Reduction<'a> {
    pub(crate) source: &'a Model<'a>,
    /// `None` if the model needs no change.
    change: Option<Change>,
}

struct Change {
    free: EndComponents,
    /// The states behind each reduced state. Those worth −∞ are in none.
    sets: Partition,
    /// `None` if the graph alone tells every value.
    quotient: Option<Quotient>,
}

impl<'a> Reduction<'a> {
    /// Reduces a model if γ = 1. Errors take the names of states from `names`.
    pub(crate) fn new(source: &'a Model<'a>, names: &Mdp) -> Result<Self, Error> {
        if source.gamma < 1.0 {
            return Ok(Self::unchanged(source));
        }
        let free = free_loops(source);
        check_loops(source, &free, names)?;
        let doomed = doomed(&source.mdp, &free.sets);
        if free.sets.parts() == 0 && !doomed.contains(&true) {
            return Ok(Self::unchanged(source));
        }
        let sets = free.sets.completed(|state| !doomed[state]);
        tracing::debug!(free_loops = free.sets.parts(), states = sets.parts(), "reduced for γ = 1");
        let safe = |pair| source.mdp.row(pair).next.iter().all(|&next| !doomed[next as usize]);
        let reward = |pair: usize| (!free.inside[pair] && safe(pair)).then(|| source.reward(pair));
        // A free loop with no way out has nothing to decide: it becomes a terminal state.
        let stop = |members: &[u32]| {
            let mut pairs = members.iter().flat_map(|&s| source.mdp.space().range(s as usize));
            let is_free = free.sets.contains(members[0] as usize);
            (is_free && pairs.any(|pair| reward(pair).is_some())).then_some(0.0)
        };
        let quotient =
            Quotient::new(source, &sets.members, |state| sets.part[state], reward, stop)?;
        Ok(Self { source, change: Some(Change { free, sets, quotient }) })
    }

    pub(crate) fn unchanged(source: &'a Model<'a>) -> Self {
        Self { source, change: None }
    }

    /// The reduced model, unless nothing is left to decide.
    pub(crate) fn model(&self) -> Option<&Model<'a>> {
        match &self.change {
            Some(change) => change.quotient.as_ref().map(|quotient| &quotient.model),
            None => Some(self.source),
        }
    }

    /// Whether some free loop can be left or kept at will.
    pub(crate) fn has_optional_loops(&self) -> bool {
        let quotient = self.change.as_ref().and_then(|change| change.quotient.as_ref());
        quotient.is_some_and(|quotient| quotient.origin.contains(&NONE))
    }

    /// Solves the reduced model, and gives the answer for the source.
    pub(crate) fn solve(&self, start: Option<&[f64]>, tolerance: f64, budget: Budget) -> Answer {
        let start = start.map(|values| self.project(values));
        let answer = match self.model() {
            Some(model) => ending::solve(model, start.as_deref(), tolerance, budget),
            None => Answer::new(Vec::new(), Vec::new(), 0.0, 0),
        };
        if self.change.is_none() {
            return answer;
        }
        let values = self.lift(&answer.values).into_owned();
        Answer { values, choice: self.lift_choice(answer.choice), ..answer }
    }

    /// Whether the graph alone tells that a set of states is worth 0.
    fn is_settled(&self, set: usize) -> bool {
        self.model().is_none_or(|model| model.mdp.space().is_terminal(set))
    }

    /// Values for the reduced model: the best of each set.
    pub(crate) fn project<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        let Some(Change { sets, .. }) = &self.change else { return values.into() };
        let best = |set| {
            let members = sets.members.of(set).iter().map(|&state| values[state as usize]);
            if self.is_settled(set) { 0.0 } else { members.fold(f64::NEG_INFINITY, f64::max) }
        };
        (0..sets.parts()).map(best).collect()
    }

    /// Values for the source.
    pub(crate) fn lift<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        let Some(Change { sets, .. }) = &self.change else { return values.into() };
        let value = |&set: &u32| match set {
            NONE => f64::NEG_INFINITY,
            set => values.get(set as usize).copied().unwrap_or(0.0),
        };
        sets.part.iter().map(value).collect()
    }

    /// Puts in `values` what the graph alone tells: −∞ for endless loss, and 0 on free loops with
    /// no way out. Any other infinite value becomes 0.
    pub(crate) fn pin(&self, values: &mut [f64]) {
        values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = 0.0);
        let Some(Change { sets, .. }) = &self.change else { return };
        for (value, &set) in values.iter_mut().zip(&sets.part) {
            if set == NONE {
                *value = f64::NEG_INFINITY;
            } else if self.is_settled(set as usize) {
                *value = 0.0;
            }
        }
    }

    /// A choice for the reduced model: a pair that some member takes, or else stopping.
    pub(crate) fn project_choice(&self, choice: &[u32]) -> Vec<u32> {
        let Some(Change { quotient: Some(quotient), .. }) = &self.change else {
            return choice.to_vec();
        };
        let taken = |&pair: &usize| match quotient.origin[pair] {
            NONE => true,
            origin => choice[self.source.mdp.space().pair_at(origin as usize).state] == origin,
        };
        let space = quotient.model.mdp.space();
        let pick = |state| space.range(state).find(taken).map_or(NONE, |pair| pair as u32);
        (0..space.states()).map(pick).collect()
    }

    /// A choice for the source. On a free loop that is to be left, every state heads for the exit.
    pub(crate) fn lift_choice(&self, reduced: Vec<u32>) -> Vec<u32> {
        let Some(Change { free, sets, quotient }) = &self.change else { return reduced };
        let space = self.source.mdp.space();
        let mut choice = self.source.first_choice();
        for (set, members) in sets.members.lists().enumerate() {
            let acting = quotient.as_ref().filter(|q| !q.model.mdp.space().is_terminal(set));
            let pair = acting.map_or(NONE, |quotient| quotient.origin[reduced[set] as usize]);
            for &state in members {
                let mut own = space.range(state as usize);
                choice[state as usize] = match pair {
                    NONE => own.find(|&pair| free.inside[pair]).map_or(NONE, |pair| pair as u32),
                    _ if own.contains(&(pair as usize)) => pair,
                    _ => NONE,
                };
            }
        }
        graph::steer(&self.source.mdp, &mut choice, |pair| free.inside[pair]);
        choice
    }
}
