//! Finding the states that can be reached from the start, by breadth-first search.
//!
//! The search keeps no rows, so the build works them out again, in the order of the states. Keeping
//! them would double the memory, and taking that memory costs about as much time as the search.

use super::keys::{Keys, RankedSet};
use super::pairs::{Generator, Pairs, States};
use super::size::{per_task, tasks};
use crate::parallel::{even_tasks, in_order};
use crate::{Error, limits};
use foldhash::HashSet;
use rl_core::Progress;
use std::ops::Range;

/// The most states that are expanded at a time.
const FRONTIER: usize = 1 << 16;

/// States by their numbers in the product of the variables.
pub(crate) struct Reached {
    /// In increasing order.
    pub(crate) numbers: Vec<u64>,
    pub(crate) set: RankedSet,
}

impl Generator<'_> {
    /// The start states with their probabilities, if there is a start.
    pub(crate) fn start(&self) -> Result<Option<Vec<(u64, f64)>>, Error> {
        let Some(variables) = &self.system.start else { return Ok(None) };
        let count = variables.iter().map(Vec::len).fold(1, usize::saturating_mul);
        self.check(count, "states", limits::STATES, &[])?;
        let extend = |states: Vec<(u64, f64)>, (positions, stride): (&Vec<(f64, f64)>, &u64)| {
            let each = |&(state, p): &(u64, f64)| {
                positions.iter().map(move |(at, q)| (state + *at as u64 * stride, p * q))
            };
            states.iter().flat_map(each).collect()
        };
        Ok(Some(variables.iter().zip(&self.strides).fold(vec![(0, 1.0)], extend)))
    }

    /// The states that some policy may reach, out of `product`.
    pub(crate) fn reach(&self, start: &[(u64, f64)], product: usize) -> Result<Reached, Error> {
        let mut set = RankedSet::new(product as u64);
        let mut numbers: Vec<u64> =
            start.iter().map(|start| start.0).filter(|&state| set.insert(state)).collect();
        let (mut rows, mut done) = (Keys::default(), 0);
        let (mut candidates, mut transitions) = (0, 0);
        while done < numbers.len() {
            let frontier = States::Listed(&numbers[done..numbers.len().min(done + FRONTIER)]);
            let (counts, actions) = self.candidates(&frontier, &mut candidates)?;
            let tasks = tasks(&counts, self.work_per_pair(&frontier, &counts, &actions)?);
            let pairs = |task: &Range<usize>| self.pairs(&frontier.slice(task.clone()), &[]);
            let successors = |keys: &[f64]| self.new_successors(keys, &frontier, &set);
            let mut found = Vec::new();
            let note = |(new, outcomes): (HashSet<u64>, usize)| {
                found.extend(new);
                transitions += outcomes;
                self.check(transitions, "transitions", limits::TRANSITIONS, &actions)?;
                Ok(self
                    .options
                    .observer
                    .report(Progress::new("states found", numbers.len() as u64))?)
            };
            if self.factors.repeats {
                let (width, known) = (self.factors.key.len(), rows.numbers.len());
                in_order(&tasks, pairs, |pairs: Pairs| {
                    pairs.keys.chunks_exact(width).for_each(|key| _ = rows.index(key));
                    Ok(self.options.observer.check()?)
                })?;
                let keys = &rows.numbers[known..];
                let size = per_task(self.work_per_row(keys, &actions)?) * width;
                in_order(
                    &even_tasks(keys.len(), size),
                    |task| successors(&keys[task.clone()]),
                    note,
                )?;
            } else {
                in_order(&tasks, |task| successors(&pairs(task)?.keys), note)?;
            }
            done += frontier.len();
            found.retain(|&state| set.insert(state));
            found.sort_unstable();
            numbers.extend(found);
            self.check(numbers.len(), "states", limits::STATES, &[])?;
        }
        numbers.sort_unstable();
        set.count(&numbers);
        Ok(Reached { numbers, set })
    }

    /// The successors of rows that are not in `seen`, and the number of their outcomes.
    fn new_successors(
        &self,
        keys: &[f64],
        states: &States,
        seen: &RankedSet,
    ) -> Result<(HashSet<u64>, usize), Error> {
        let (mut new, mut outcomes) = (HashSet::default(), 0);
        self.rows(keys, states, |row| {
            outcomes += row.head.len() * row.tail.len();
            for first in row.head {
                let next = row.tail.iter().map(|second| first.offset + second.offset);
                next.filter(|&state| !seen.contains(state)).for_each(|state| _ = new.insert(state));
            }
        })?;
        Ok((new, outcomes))
    }
}
