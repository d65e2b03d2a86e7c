//! Listing the actions of states: each pair's reward, and the key of its row.

use super::factors::Factors;
use super::loops::{Batch, Failure, Frame, Loops, Stage};
use super::rows::{Recipe, Row, RowMaker};
use crate::distributions::between;
use crate::error::shown;
use crate::parallel::Pool;
use crate::system::{Declared, System};
use crate::{Error, Options, limits};
use std::ops::Range;

/// Some states, by their numbers in the product of the variables.
#[derive(Clone)]
pub(crate) enum States<'a> {
    Range(Range<usize>),
    Listed(&'a [u64]),
}

impl States<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Range(range) => range.len(),
            Self::Listed(numbers) => numbers.len(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> u64 {
        match self {
            Self::Range(range) => (range.start + index) as u64,
            Self::Listed(numbers) => numbers[index],
        }
    }

    pub(crate) fn slice(&self, part: Range<usize>) -> Self {
        match self {
            Self::Range(range) => Self::Range(range.start + part.start..range.start + part.end),
            Self::Listed(numbers) => Self::Listed(&numbers[part]),
        }
    }
}

/// What the ranges of the actions come to in some states, before `allowed` is looked at.
pub(crate) struct Survey {
    /// The number of actions in each state: 0 if it is terminal.
    pub(crate) candidates: Vec<u32>,
    /// The least and the greatest value of each action variable.
    pub(crate) ends: Vec<(f64, f64)>,
}

/// The pairs of some states.
#[derive(Default)]
pub(crate) struct Pairs {
    /// How many each state has.
    pub(crate) counts: Vec<u32>,
    pub(crate) actions: Vec<u32>,
    /// The terms of the reward that hold no draw.
    pub(crate) reward: Vec<f64>,
    /// The keys of their rows, one after another.
    pub(crate) keys: Vec<f64>,
}

/// A system, ready to be run on any states from any thread.
pub(crate) struct Generator<'a> {
    pub(crate) system: System,
    pub(crate) factors: Factors,
    /// What a step in each state variable adds to the number of a state.
    pub(crate) strides: Vec<u64>,
    pub(crate) options: &'a Options,
    pub(crate) keeps_rewards: bool,
    survey: (Loops, Pool<Vec<Frame>>),
    pairs: (Loops, Pool<Vec<Frame>>),
    makers: Pool<RowMaker>,
}

/// What a step in each variable adds to the number of a combination. The last changes fastest.
pub(crate) fn strides(variables: &[Declared]) -> Vec<u64> {
    let after =
        |index: usize| variables[index + 1..].iter().map(|other| other.axis.len() as u64).product();
    (0..variables.len()).map(after).collect()
}

/// Appends the outputs in `columns` to `keys`, lane by lane.
pub(crate) fn append_keys(batch: &Batch, columns: Range<usize>, keys: &mut Vec<f64>) {
    let (start, width) = (keys.len(), columns.len());
    keys.resize(start + width * batch.origin().len(), 0.0);
    for (column, output) in columns.enumerate() {
        let lanes = keys[start..].chunks_exact_mut(width).zip(batch.output(output));
        lanes.for_each(|(key, &value)| key[column] = value);
    }
}

impl<'a> Generator<'a> {
    pub(crate) fn new(mut system: System, options: &'a Options) -> Self {
        let strides = strides(&system.states);
        let System { scope, states, actions, open, allowed, next, reward, .. } = &mut system;
        let next: Vec<_> =
            next.iter().zip(&strides).map(|(&id, &stride)| (id, stride as f64)).collect();
        let factors = Factors::new(scope, &next, reward.0);
        let inputs: Vec<_> =
            (0..states.len() + actions.len()).map(|variable| scope.input(variable)).collect();
        let (given, chosen) = inputs.split_at(states.len());

        let mut stages: Vec<_> = open.iter().map(|open| Stage::Keep(open.0)).collect();
        let ends: Vec<_> =
            actions.iter().flat_map(|action| action.range.parameters.clone()).collect();
        let survey = (Loops::new(&scope.graph, given, &stages, &ends, ends.len()), Pool::default());
        stages.extend(actions.iter().map(|action| Stage::Each(&action.range)));
        stages.extend(allowed.iter().map(|allowed| Stage::Keep(allowed.0)));
        let outputs = [&[factors.reward], &factors.key[..], chosen].concat();
        let pairs = (Loops::new(&scope.graph, given, &stages, &outputs, 2), Pool::default());
        Self {
            system,
            factors,
            strides,
            options,
            keeps_rewards: false,
            survey,
            pairs,
            makers: Pool::default(),
        }
    }

    /// The position of a variable in the state with this number.
    #[inline]
    pub(crate) fn position(&self, state: u64, variable: usize) -> u32 {
        (state / self.strides[variable] % self.system.states[variable].axis.len() as u64) as u32
    }

    #[inline]
    fn input(&self, state: u64, variable: usize) -> f64 {
        self.system.states[variable].axis.origin() + f64::from(self.position(state, variable))
    }

    /// The error for a failure in the state with this number.
    pub(crate) fn explain(&self, failure: Failure, state: u64) -> Error {
        let given = (0..self.strides.len()).map(|variable| (variable, self.input(state, variable)));
        failure.explain(&self.system.scope, given, &self.system.reward.1)
    }

    fn run(
        &self,
        (loops, frames): &(Loops, Pool<Vec<Frame>>),
        states: &States,
        mut sink: impl FnMut(Batch) -> Result<(), Failure>,
    ) -> Result<(), Error> {
        let given = |variable, cases: Range<usize>, column: &mut Vec<f64>| {
            column.extend(cases.map(|index| self.input(states.get(index), variable)));
        };
        let data = &self.system.scope.graph.data;
        let done = frames.with(|frames| loops.run(frames, data, states.len(), given, &mut sink));
        done.map_err(|failure| {
            let state = states.get(failure.lane);
            self.explain(failure, state)
        })
    }

    pub(crate) fn survey(&self, states: &States) -> Result<Survey, Error> {
        let actions = &self.system.actions;
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); actions.len()];
        let mut candidates = vec![0; states.len()];
        self.run(&self.survey, states, |batch| {
            batch.origin().iter().for_each(|&state| candidates[state as usize] = 1);
            for (index, (action, ends)) in actions.iter().zip(&mut ends).enumerate() {
                let ranges = batch.output(2 * index).iter().zip(batch.output(2 * index + 1));
                for (lane, (&state, (&low, &high))) in batch.origin().iter().zip(ranges).enumerate()
                {
                    let (first, count) = between(low, high);
                    let product = f64::from(candidates[state as usize]) * count;
                    if count == 0.0 || product > limits::STATES as f64 || first.abs() > 1e15 {
                        let range = format!("the range from {} to {}", shown(low), shown(high));
                        let message = match count {
                            0.0 => format!("{range} is empty, so the state has no action"),
                            _ => format!(
                                "{range} gives the state more than {} actions",
                                limits::STATES
                            ),
                        };
                        return Err(Failure::new(lane, action.range.site.fault(message)));
                    }
                    candidates[state as usize] = product as u32;
                    *ends = (ends.0.min(first), ends.1.max(first + count - 1.0));
                }
            }
            Ok(())
        })?;
        Ok(Survey { candidates, ends })
    }

    /// The pairs of states that have been surveyed. Their actions are numbered on the given axes.
    pub(crate) fn pairs(&self, states: &States, axes: &[Declared]) -> Result<Pairs, Error> {
        let mut pairs = Pairs { counts: vec![0; states.len()], ..Pairs::default() };
        let (width, strides) = (self.factors.key.len(), strides(axes));
        self.run(&self.pairs, states, |batch| {
            let runs = batch.origin().chunk_by(|a, b| a == b);
            runs.for_each(|run| pairs.counts[run[0] as usize] += run.len() as u32);
            let start = pairs.reward.len();
            pairs.reward.extend_from_slice(batch.output(0));
            append_keys(&batch, 1..1 + width, &mut pairs.keys);
            pairs.actions.resize(pairs.reward.len(), 0);
            for (index, (variable, &stride)) in axes.iter().zip(&strides).enumerate() {
                let origin = variable.axis.origin();
                let lanes = pairs.actions[start..].iter_mut().zip(batch.output(1 + width + index));
                lanes
                    .for_each(|(action, value)| *action += (value - origin) as u32 * stride as u32);
            }
            Ok(())
        })?;
        Ok(pairs)
    }

    /// From now on, lets the outcomes of rows keep their rewards.
    pub(crate) fn keep_rewards(&mut self) {
        self.keeps_rewards = self.factors.random_reward;
        self.makers = Pool::default();
    }

    fn recipe(&self) -> Recipe<'_> {
        let (scope, observer) = (&self.system.scope, &self.options.observer);
        Recipe { scope, factors: &self.factors, keep_rewards: self.keeps_rewards, observer }
    }

    /// The number of outcomes in the row with this key, and of combinations of draws in each of
    /// its factors. `None` if it has a fault.
    pub(crate) fn measure(&self, key: &[f64]) -> Option<(usize, Vec<usize>)> {
        let mut length = 0;
        let draws = self.makers.with(|maker| {
            maker.rows(&self.recipe(), key, |row| length = row.head.len() * row.tail.len())?;
            Ok::<_, Failure>(maker.draws())
        });
        Some((length, draws.ok()?))
    }

    /// Visits the row of each key. All of them belong to pairs of the given states.
    pub(crate) fn rows(
        &self,
        keys: &[f64],
        states: &States,
        visit: impl FnMut(Row),
    ) -> Result<(), Error> {
        let Err(Failure { lane, variables, cause }) =
            self.makers.with(|maker| maker.rows(&self.recipe(), keys, visit))
        else {
            return Ok(());
        };
        self.options.observer.check()?;
        // The first pair with the key at fault serves as the example.
        let width = self.factors.key.len();
        let key = &keys[lane * width..][..width];
        self.run(&self.pairs, states, |batch| {
            let has_key = |&lane: &usize| {
                (0..width).all(|i| batch.output(1 + i)[lane].to_bits() == key[i].to_bits())
            };
            match (0..batch.origin().len()).find(has_key) {
                Some(lane) => {
                    Err(Failure { lane, variables: variables.clone(), cause: cause.clone() })
                }
                None => Ok(()),
            }
        })?;
        Err(self.system.reward.1.fault("a row belongs to no pair"))
    }
}
