//! One call of a planner, from its options to its solution.

use crate::answer::Answer;
use crate::budget::Budget;
use crate::check::{self, Ties};
use crate::model::Model;
use crate::options::Options;
use crate::planner::Observer;
use crate::total::Reduction;
use crate::vector::mean;
use crate::{
    Criterion, Error, Event, Method, Solution, Stop, auto, average, ending, horizon, named,
};
use rl_core::{Mdp, Objective, Policy, Probability};
use std::borrow::Cow;
use std::time::Instant;

/// How actions are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule<'a> {
    /// The best one.
    Best,
    /// The best one, but a random one with this probability.
    Explore(Probability),
    /// By a policy and, from the given steps of a horizon on, by others.
    Follow(&'a Policy, &'a [(usize, Policy)]),
}

pub(crate) struct Job<'a, 'o> {
    /// The user's model, with costs turned into rewards.
    pub(crate) mdp: &'a Mdp,
    pub(crate) rule: Rule<'a>,
    pub(crate) options: Options<'a>,
    pub(crate) budget: Budget,
    observer: Option<&'a mut Observer<'o>>,
}

pub(crate) fn run(
    mdp: &Mdp,
    rule: Rule<'_>,
    options: &Options<'_>,
    observer: Option<&mut Observer<'_>>,
) -> Result<Solution, Error> {
    let options = options.resolve(mdp, rule)?;
    let budget = Budget {
        sweeps: options.max_sweeps.unwrap_or(u64::MAX),
        deadline: options.max_time.and_then(|time| Instant::now().checked_add(time)),
    };
    let mdp = match options.objective {
        Objective::Maximize => Cow::Borrowed(mdp),
        Objective::Minimize => Cow::Owned(mdp.clone().negated()),
    };
    let mut job = Job { mdp: &mdp, rule, options, budget, observer };
    let (answer, ties) = match options.criterion {
        Criterion::Discounted(gamma) if gamma.get() < 1.0 && options.method == Method::Auto => {
            job.discounted(gamma.get())?
        }
        _ => (job.solve()?, None),
    };
    let mut solution = job.present(answer, ties)?;
    let measured = solution.gains.as_ref().unwrap_or(&solution.values);
    let size = measured.iter().filter(|x| x.is_finite()).fold(0.0, |size, x| x.abs().max(size));
    if solution.stop == Stop::Precision && solution.error_bound > options.tolerance() * size {
        solution.stop = Stop::Stalled;
    }
    match solution.stop {
        Stop::Limit => Err(Error::Limit(Box::new(solution))),
        Stop::Stalled => Err(Error::Stalled(Box::new(solution))),
        _ => Ok(solution),
    }
}

impl<'a> Job<'a, '_> {
    /// The model whose optimum answers the question.
    fn model(&self) -> Result<Model<'a>, Error> {
        let model = Model::new(self.mdp, self.options.criterion.gamma().get());
        match self.rule {
            Rule::Best => Ok(model),
            Rule::Explore(epsilon) => model.explore(epsilon.get()),
            Rule::Follow(policy, _) => model.follow(policy),
        }
    }

    /// The usual case: the fast solver and one pass of the checker, on the user's own arrays.
    fn discounted(&mut self, gamma: f64) -> Result<(Answer, Option<Ties>), Error> {
        let policy = match self.rule {
            Rule::Best => None,
            Rule::Follow(policy, _) => Some(policy),
            Rule::Explore(_) => return Ok((self.solve()?, None)),
        };
        let (mut estimate, tolerance) =
            (self.given(self.options.warm_start), self.options.tolerance());
        let mut sweeps = 0;
        // The fast solver may stop on a forecast. If that was wrong, it is still the cheapest way on.
        for _ in 0..2 {
            let found = auto::solve(&auto::Task {
                mdp: self.mdp,
                gamma,
                policy,
                start: estimate.as_deref(),
                tolerance,
                budget: self.budget.at_most(ending::PATIENCE).after(sweeps),
            });
            sweeps += found.sweeps;
            let proof = check::discounted::check(self.mdp, gamma, policy, &found.values, tolerance);
            if proof.error_bound <= tolerance || self.budget.is_spent(sweeps) {
                let answer = Answer::new(found.values, proof.greedy, proof.error_bound, sweeps);
                return Ok((answer.judged(tolerance, true), Some(proof.ties)));
            }
            estimate = Some(found.values);
        }
        Ok((ending::finish(&self.model()?, estimate, sweeps, tolerance, self.budget), None))
    }

    fn solve(&mut self) -> Result<Answer, Error> {
        let model = self.model()?;
        let (start, tolerance) = (self.given(self.options.warm_start), self.options.tolerance());
        match (self.options.criterion, self.options.method) {
            (Criterion::Horizon { steps, .. }, _) => horizon::solve(self, &model, steps),
            (Criterion::Discounted(_), Method::Auto) => Ok(
                Reduction::new(&model, self.mdp)?.solve(start.as_deref(), tolerance, self.budget)
            ),
            (Criterion::Average, Method::Auto) => {
                average::optimize(&model, start.as_deref(), self.budget)?.certify(&model, tolerance)
            }
            _ => named::solve(self, &model, start),
        }
    }

    /// The user's values as finite rewards, 0 in terminal states.
    pub(crate) fn given(&self, values: Option<&[f64]>) -> Option<Vec<f64>> {
        let reward = |(state, &value): (usize, &f64)| {
            let counts = value.is_finite() && !self.mdp.space().is_terminal(state);
            if counts { self.options.objective.signed(value) } else { 0.0 }
        };
        Some(values?.iter().enumerate().map(reward).collect())
    }

    /// Rewards in the user's sign.
    fn signed<'v>(&self, values: impl Into<Cow<'v, [f64]>>) -> Cow<'v, [f64]> {
        let mut values = values.into();
        if self.options.objective == Objective::Minimize {
            values.to_mut().iter_mut().for_each(|x| *x = Objective::Minimize.signed(*x));
        }
        values
    }

    /// The policy that a choice stands for, when optimising.
    fn policy(&self, choice: Vec<u32>) -> Result<Policy, Error> {
        let policy = Policy::from_pairs(self.mdp.space(), choice)?;
        Ok(if let Rule::Explore(epsilon) = self.rule { policy.exploring(epsilon) } else { policy })
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.observer.is_some()
    }

    pub(crate) fn show_sweep(&mut self, sweep: u64, values: &[f64], change: f64, error_bound: f64) {
        let values = &self.signed(values);
        if let Some(observer) = &mut self.observer {
            observer(Event::Sweep { sweep, values, change, error_bound });
        }
    }

    pub(crate) fn show_improvement(
        &mut self,
        round: u64,
        values: &[f64],
        old: &[u32],
        new: &[u32],
    ) -> Result<(), Error> {
        if !self.is_watched() {
            return Ok(());
        }
        let (values, policy) = (&self.signed(values), &self.policy(new.to_vec())?);
        let changed = old.iter().zip(new).filter(|(old, new)| old != new).count();
        if let Some(observer) = &mut self.observer {
            observer(Event::Improvement { round, values, policy, changed });
        }
        Ok(())
    }

    fn present(&self, answer: Answer, ties: Option<Ties>) -> Result<Solution, Error> {
        let Answer { values, choice, error_bound, stop, iterations, gains, next_values, later } =
            answer;
        let gamma = self.options.criterion.gamma();
        let ties = ties.unwrap_or_else(|| {
            let (model, ahead) = (Model::new(self.mdp, gamma.get()), next_values.as_ref());
            check::ties(&model, ahead.unwrap_or(&values), gains.as_deref(), error_bound)
        });
        let (policy, later) = match self.rule {
            Rule::Follow(policy, later) => (policy.clone(), later.to_vec()),
            _ => {
                let later =
                    later.into_iter().map(|(step, choice)| Ok((step, self.policy(choice)?)));
                (self.policy(choice)?, later.collect::<Result<_, Error>>()?)
            }
        };
        let signed = |values: Vec<f64>| self.signed(values).into_owned();
        let (values, gains) = (signed(values), gains.map(signed));
        let start = self.mdp.start();
        Ok(Solution {
            start_value: start.map(|start| mean(start, &values)),
            gain: gains.as_ref().map(|gains| start.map_or(gains[0], |start| mean(start, gains))),
            next_values: next_values.map(signed),
            method: self.options.method,
            values,
            policy,
            error_bound,
            stop,
            iterations,
            gains,
            gamma,
            ties,
            later,
        })
    }
}
