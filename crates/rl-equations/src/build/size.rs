//! Measuring a model before it is built: to refuse one that is too large, and to share out the work.

use super::pairs::{Generator, States, Survey};
use crate::error::shown;
use crate::parallel::{even_tasks, in_order};
use crate::system::Declared;
use crate::variables::Axis;
use crate::{Error, limits};
use std::ops::Range;

/// About how many pairs, outcomes or draws one task handles. Its results then fit in the cache.
const TASK: usize = 1 << 15;

/// Fewer pairs or rows than this are not worth sampling.
const FEW: usize = 32;

/// An estimate from a sample must be this far past a limit for the model to be refused.
const MARGIN: f64 = 2.0;

/// Consecutive ranges of states that make a task each, if a pair takes this much `work`.
pub(crate) fn tasks(candidates: &[u32], work: f64) -> Vec<Range<usize>> {
    let (mut tasks, mut first, mut sum) = (Vec::new(), 0, 0);
    for (state, &count) in candidates.iter().enumerate() {
        sum += count.max(1) as usize;
        if sum >= per_task(work) || state + 1 == candidates.len() {
            tasks.push(first..state + 1);
            (first, sum) = (state + 1, 0);
        }
    }
    tasks
}

/// How many rows make a task, if each takes this much `work`.
pub(crate) fn per_task(work: f64) -> usize {
    (TASK as f64 / work.max(1.0)).ceil() as usize
}

/// Up to 128 indices below `count`, spread by the golden ratio so as to follow no variable's period.
fn sample(count: usize) -> impl ExactSizeIterator<Item = usize> {
    (0..count.div_ceil(32).min(128))
        .map(move |i| ((0.5 + i as f64 * 0.618_033_988_749_895).fract() * count as f64) as usize)
}

/// The error for a count past its limit. It blames the variable with the most values.
fn too_large<'a>(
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

/// What a sample says of all rows together.
#[derive(Default)]
struct Estimate {
    outcomes: f64,
    /// The combinations of draws that are gone through to find them.
    draws: f64,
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
            Ok(())
        } else {
            Err(self.too_large(&format!("at least {count} {what}"), limit, actions))
        }
    }

    fn too_large(&self, count: &str, limit: usize, actions: &[Declared]) -> Error {
        too_large(self.system.states.iter().chain(actions), count, limit)
    }

    fn check_estimate(
        &self,
        count: f64,
        what: &str,
        limit: usize,
        actions: &[Declared],
    ) -> Result<(), Error> {
        if count <= MARGIN * limit as f64 {
            return Ok(());
        }
        Err(self.too_large(&format!("an estimated {count:.0e} {what}"), limit, actions))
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

    /// Estimates from a sample of states how much work goes with each candidate pair, and refuses
    /// a model that is clearly too large. Shared rows are work for later.
    pub(crate) fn work_per_pair(
        &self,
        states: &States,
        candidates: &[u32],
        actions: &[Declared],
    ) -> Result<f64, Error> {
        let total: usize = candidates.iter().map(|&count| count as usize).sum();
        if total < FEW || self.factors.repeats && total < limits::TRANSITIONS {
            return Ok(1.0);
        }
        let (mut pairs, mut estimate, width) = (0.0, Estimate::default(), self.factors.key.len());
        let weight = states.len() as f64 / sample(states.len()).len() as f64;
        for index in sample(states.len()) {
            // A fault is left for the build to find, which reports the first.
            let Ok(some) = self.pairs(&states.slice(index..index + 1), &[]) else { break };
            let (count, rows) = (some.reward.len(), weight * some.reward.len() as f64);
            pairs += rows;
            self.check_estimate(pairs, "state–action pairs", limits::TRANSITIONS, actions)?;
            if count > 0 && !self.factors.repeats {
                let key = &some.keys[index % count * width..][..width];
                self.add_row(&mut estimate, key, [rows, total as f64], actions)?;
            }
        }
        Ok((estimate.outcomes + estimate.draws) / total as f64)
    }

    /// The same for each of the rows with these keys.
    pub(crate) fn work_per_row(&self, keys: &[f64], actions: &[Declared]) -> Result<f64, Error> {
        let (width, mut estimate) = (self.factors.key.len(), Estimate::default());
        let rows = keys.len() / width;
        for row in sample(rows).filter(|_| rows >= FEW) {
            let weight = rows as f64 / sample(rows).len() as f64;
            self.add_row(
                &mut estimate,
                &keys[row * width..][..width],
                [weight, rows as f64],
                actions,
            )?;
        }
        Ok((estimate.outcomes + estimate.draws) / rows.max(1) as f64)
    }

    /// Adds a sampled row, which stands for `weight` out of all `rows`.
    fn add_row(
        &self,
        estimate: &mut Estimate,
        key: &[f64],
        [weight, rows]: [f64; 2],
        actions: &[Declared],
    ) -> Result<(), Error> {
        let Some((outcomes, draws)) = self.measure(key) else { return Ok(()) };
        estimate.outcomes += weight * outcomes as f64;
        for (factor, draws) in self.factors.factors.iter().zip(draws) {
            // A factor is worked out once for each combination of the variables that it uses.
            let variables = self.system.states.iter().chain(actions).enumerate();
            let used = variables.filter(|(index, _)| factor.uses >> index & 1 == 1);
            let cases: f64 = used.map(|(_, variable)| variable.axis.len() as f64).product();
            estimate.draws += weight * draws as f64 * (cases / rows).min(1.0);
        }
        self.check_estimate(estimate.outcomes, "transitions", limits::TRANSITIONS, actions)?;
        self.check_estimate(estimate.draws, "combinations of draws", limits::WORK, actions)
    }
}
