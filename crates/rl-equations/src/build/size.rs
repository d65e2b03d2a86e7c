//! Measuring a model before it is built: to refuse one that is too large, and to share out the work.

use super::pairs::{Generator, States, Survey};
use crate::error::shown;
use crate::parallel::in_order;
use crate::system::Declared;
use crate::variables::Axis;
use crate::{Error, limits};
use std::ops::Range;

/// About how many pairs, or outcomes, one task handles. Its results then fit in the cache.
const TASK: usize = 1 << 15;

/// Fewer pairs or rows than this are not worth sampling.
const FEW: usize = 256;

/// An estimate from a sample must be this far past a limit for the model to be refused.
const MARGIN: f64 = 2.0;

/// Consecutive ranges of about `size` items.
pub(crate) fn even_tasks(count: usize, size: usize) -> Vec<Range<usize>> {
    (0..count).step_by(size).map(|first| first..count.min(first + size)).collect()
}

/// Consecutive ranges of states with about [`TASK`] outcomes each, if a pair has `length`.
pub(crate) fn tasks(candidates: &[u32], length: f64) -> Vec<Range<usize>> {
    let (mut tasks, mut first, mut sum) = (Vec::new(), 0, 0);
    for (state, &count) in candidates.iter().enumerate() {
        sum += count.max(1) as usize;
        if sum >= per_task(length) || state + 1 == candidates.len() {
            tasks.push(first..state + 1);
            (first, sum) = (state + 1, 0);
        }
    }
    tasks
}

/// How many rows of this length make a task.
pub(crate) fn per_task(length: f64) -> usize {
    (TASK as f64 / length.max(1.0)).ceil() as usize
}

/// Up to 128 indices below `count`, spread by the golden ratio so as to follow no variable's period.
fn sample(count: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..count.div_ceil(32).min(128))
        .map(move |i| ((0.5 + i as f64 * 0.618_033_988_749_895).fract() * count as f64) as usize)
}

/// The error for a count past its limit. It blames the variable with the most values.
pub(crate) fn too_large<'a>(
    variables: impl IntoIterator<Item = &'a Declared>,
    count: &str,
    limit: usize,
) -> Error {
    let message = format!("the model has {count}, and the limit is {limit}");
    match variables.into_iter().min_by_key(|variable| std::cmp::Reverse(variable.axis.len())) {
        Some(Declared { name, axis, site }) => {
            site.fault(message).help(format!("shrink `{name}`, which has {} values", axis.len()))
        }
        None => rl_core::Error::Invalid(message).into(),
    }
}

/// How many combinations the variables have, if that is within the limit.
pub(crate) fn combinations(
    variables: &[Declared],
    what: &str,
    limit: usize,
) -> Result<usize, Error> {
    let count: f64 = variables.iter().map(|variable| variable.axis.len() as f64).product();
    if count <= limit as f64 {
        Ok(count as usize)
    } else {
        Err(too_large(variables, &format!("{} {what}", shown(count)), limit))
    }
}

impl Generator<'_> {
    /// Fails if the model has more than `limit` of `what`. That is `count` or more.
    pub(crate) fn check(
        &self,
        count: usize,
        what: &str,
        limit: usize,
        actions: &[Declared],
    ) -> Result<(), Error> {
        if count <= limit {
            return Ok(());
        }
        Err(too_large(
            self.system.states.iter().chain(actions),
            &format!("at least {count} {what}"),
            limit,
        ))
    }

    fn check_estimate(&self, count: f64, what: &str, actions: &[Declared]) -> Result<(), Error> {
        if count <= MARGIN * limits::TRANSITIONS as f64 {
            return Ok(());
        }
        Err(too_large(
            self.system.states.iter().chain(actions),
            &format!("about {count:.0e} {what}"),
            limits::TRANSITIONS,
        ))
    }

    /// The number of actions in each state before `allowed` is looked at, and the axes on which
    /// they all lie. `total` counts them, with those of any states before.
    pub(crate) fn candidates(
        &self,
        states: &States,
        total: &mut usize,
    ) -> Result<(Vec<u32>, Vec<Declared>), Error> {
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); self.system.actions.len()];
        let mut candidates = Vec::with_capacity(states.len());
        let limit =
            if self.system.allowed.is_some() { limits::CANDIDATES } else { limits::TRANSITIONS };
        let consume = |survey: Survey| {
            ends.iter_mut()
                .zip(survey.ends)
                .for_each(|(all, some)| *all = (all.0.min(some.0), all.1.max(some.1)));
            *total += survey.candidates.iter().map(|&count| count as usize).sum::<usize>();
            candidates.extend(survey.candidates);
            if *total > limit {
                self.check(*total, "state–action pairs", limit, &self.axes(&ends))?;
            }
            Ok(self.options.observer.check()?)
        };
        in_order(
            &even_tasks(states.len(), TASK),
            |task| self.survey(&states.slice(task.clone())),
            consume,
        )?;
        Ok((candidates, self.axes(&ends)))
    }

    fn axes(&self, ends: &[(f64, f64)]) -> Vec<Declared> {
        let axes = self.system.actions.iter().zip(ends).map(|(action, &(first, last))| Declared {
            name: self.system.scope.variables[action.range.variable].0.clone(),
            axis: action
                .axis
                .clone()
                .unwrap_or(Axis::Whole { first, len: (last - first + 1.0) as usize }),
            site: action.range.site.clone(),
        });
        axes.collect()
    }

    /// Estimates from a sample of states how many outcomes are worked out with each candidate
    /// pair, and refuses a model that is clearly too large.
    pub(crate) fn pair_length(
        &self,
        states: &States,
        candidates: &[u32],
        actions: &[Declared],
    ) -> Result<f64, Error> {
        let total: usize = candidates.iter().map(|&count| count as usize).sum();
        if total < FEW || self.factors.repeats && total < limits::TRANSITIONS {
            return Ok(1.0);
        }
        let (mut pairs, mut outcomes, width) = (0.0, 0.0, self.factors.key.len());
        let weight = states.len() as f64 / sample(states.len()).len() as f64;
        for index in sample(states.len()) {
            let state = states.slice(index..index + 1);
            // A fault is left for the build to find, which reports the first.
            let Ok(some) = self.pairs(&state, &[]) else { break };
            let count = some.reward.len();
            pairs += weight * count as f64;
            self.check_estimate(pairs, "state–action pairs", actions)?;
            if count > 0 && !self.factors.repeats {
                let Some(length) = self.length(&some.keys[index % count * width..][..width]) else {
                    break;
                };
                outcomes += weight * count as f64 * length;
                self.check_estimate(outcomes, "transitions", actions)?;
            }
        }
        Ok(outcomes / total as f64)
    }

    /// Estimates from a sample how many outcomes the rows with these keys have on average, and
    /// refuses a model that is clearly too large.
    pub(crate) fn row_length(&self, keys: &[f64], actions: &[Declared]) -> Result<f64, Error> {
        let width = self.factors.key.len();
        let (rows, mut mean) = (keys.len() / width, 0.0);
        for row in sample(rows).filter(|_| rows >= FEW) {
            let Some(length) = self.length(&keys[row * width..][..width]) else { break };
            mean += length / sample(rows).len() as f64;
            self.check_estimate(mean * rows as f64, "transitions", actions)?;
        }
        Ok(mean)
    }

    fn length(&self, key: &[f64]) -> Option<f64> {
        let mut length = 0;
        self.rows(key, &States::Range(0..0), |row| length = row.head.len() * row.tail.len())
            .ok()?;
        Some(length as f64)
    }
}
