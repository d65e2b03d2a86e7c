//! The entry point: a problem, options, and the questions to ask.

use crate::criteria::{Answer, Question, Rule};
use crate::dp::{self, Events, backward_induction};
use crate::numbers::{Extent, mean, norm};
use crate::options::{self, Options, Until};
use crate::solution::{Later, Origin, checksum, fingerprint};
use crate::tuning::{ROUNDING, TINY};
use crate::work::Work;
use crate::{Criterion, Error, Event, Method, Solution, Stop};
use rl_core::{Mdp, Objective, Policy, Probability};
use std::time::{Duration, Instant};

type Observer<'a> = dyn FnMut(Event<'_>) + Send + 'a;

/// Evaluates and optimises policies for one model and criterion.
///
/// Every option has a default. One that the method or criterion would ignore is refused.
///
/// ```
/// use rl_core::{Discount, Mdp, Outcome};
/// use rl_plan::{Method, Planner, Stop};
///
/// let mut model = Mdp::builder();
/// model.add("here", "stay", Outcome::to("here").reward(1.0));
/// let mdp = model.build()?;
///
/// let planner = Planner::new(&mdp, Discount::new(0.5)?);
/// let solution = planner.method(Method::ValueIteration).sweeps(3).optimize()?;
/// assert_eq!((solution.values[0], solution.stop), (1.75, Stop::Sweeps));
/// assert!(solution.error_bound >= 0.25);
/// # Ok::<(), rl_plan::Error>(())
/// ```
#[must_use]
pub struct Planner<'a> {
    pub(crate) mdp: &'a Mdp,
    pub(crate) options: Options<'a>,
    pub(crate) observer: Option<Box<Observer<'a>>>,
    pub(crate) progress: rl_core::Observer,
}

impl<'a> Planner<'a> {
    /// The default [`tolerance`](Self::tolerance).
    pub const TOLERANCE: f64 = options::TOLERANCE;

    /// The default number of [`evaluation_sweeps`](Self::evaluation_sweeps).
    pub const EVALUATION_SWEEPS: u64 = options::EVALUATION_SWEEPS;

    /// Plans for a model under a [`Criterion`], or under a plain [`Discount`](rl_core::Discount).
    pub fn new(mdp: &'a Mdp, criterion: impl Into<Criterion>) -> Self {
        Self {
            mdp,
            options: Options::new(criterion.into()),
            observer: None,
            progress: Default::default(),
        }
    }

    /// Sets whether the model's numbers are rewards, the default, or costs.
    pub fn objective(mut self, objective: Objective) -> Self {
        self.options.objective = objective;
        self
    }

    /// Sets the algorithm. The default is [`Method::Auto`].
    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// Stops once every value is proven to be this close to the truth. Where the values are below
    /// 1, the tolerance shrinks with them.
    ///
    /// This is the default rule. Of `tolerance`, [`theta`](Self::theta) and
    /// [`sweeps`](Self::sweeps), the last one set holds.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.options.until = Until::Tolerance(tolerance);
        self
    }

    /// Stops once a sweep changes every value by less than θ. The error may be far larger than θ.
    ///
    /// Policy iteration then evaluates each policy by such sweeps, not exactly. `Auto` becomes
    /// iterative evaluation or value iteration.
    pub fn theta(mut self, theta: f64) -> Self {
        self.options.until = Until::Theta(theta);
        self
    }

    /// Stops after this many sweeps, or rounds of modified policy iteration. `Auto` becomes
    /// iterative evaluation or value iteration.
    pub fn sweeps(mut self, sweeps: u64) -> Self {
        self.options.until = Until::Sweeps(sweeps);
        self
    }

    /// Sets whether evaluation sweeps use each new value at once. By default they are synchronous.
    pub fn in_place(mut self, in_place: bool) -> Self {
        self.options.in_place = in_place;
        self
    }

    /// Sets how many evaluation sweeps follow each greedy sweep of modified policy iteration.
    pub fn evaluation_sweeps(mut self, sweeps: u64) -> Self {
        self.options.evaluation_sweeps = Some(sweeps);
        self
    }

    /// Sets where policy iteration starts. By default it takes the first action in each state, or
    /// is greedy for a warm start.
    pub fn initial_policy(mut self, policy: &'a Policy) -> Self {
        self.options.initial_policy = Some(policy);
        self
    }

    /// Starts from these values, one for each state, not from 0. Infinite ones count as 0.
    pub fn warm_start(mut self, values: &'a [f64]) -> Self {
        self.options.warm_start = Some(values);
        self
    }

    /// Sets what each state is worth when a horizon runs out. An ended episode gets nothing.
    pub fn final_values(mut self, values: &'a [f64]) -> Self {
        self.options.final_values = Some(values);
        self
    }

    /// Gives up with [`Error::Limit`] after this many iterations. By default a named method gives
    /// up after visiting 2·10¹⁰ transitions, but not before 10,000 sweeps. A round of
    /// improvement counts as 20 sweeps there, and as one iteration here.
    pub fn max_sweeps(mut self, sweeps: u64) -> Self {
        self.options.max_sweeps = Some(sweeps);
        self
    }

    /// Gives up with [`Error::Limit`] after this long. The clock is read between sweeps and
    /// factorisations, and the result is still certified, so the call may take longer.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.options.max_time = Some(time);
        self
    }

    /// Shows `observer` each sweep and improvement of a named method, and each step of a horizon.
    pub fn observer(mut self, observer: impl FnMut(Event<'_>) + Send + 'a) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Reports the sweeps made to `observer`, which may end the call with [`Error::Cancelled`].
    pub fn progress(mut self, observer: rl_core::Observer) -> Self {
        self.progress = observer;
        self
    }

    /// Checks, without solving, that the method and options fit the task of evaluating `policy`
    /// or, if there is none, of optimising.
    pub fn check(&self, policy: Option<&Policy>) -> Result<(), Error> {
        self.resolve(policy.map_or(Rule::Best, Rule::Follow), &[]).map(drop)
    }

    /// Finds the optimal values and a deterministic policy that achieves them.
    pub fn optimize(&mut self) -> Result<Solution, Error> {
        self.run(Rule::Best, &[])
    }

    /// Finds the best policy among those that act at random with probability ε, and its values:
    /// v(s) = (1 − ε) maxₐ q(s, a) + ε meanₐ q(s, a). SARSA with a fixed ε converges to these.
    ///
    /// The policy returned is the stochastic one; `optimal_actions` are its greedy choices.
    pub fn optimize_epsilon_greedy(&mut self, epsilon: Probability) -> Result<Solution, Error> {
        self.run(Rule::Explore(epsilon), &[])
    }

    /// Finds the values of a policy.
    pub fn evaluate(&mut self, policy: &Policy) -> Result<Solution, Error> {
        self.run(Rule::Follow(policy), &[])
    }

    /// Finds the values of a policy that changes over a horizon. Each entry is a step and the
    /// policy that holds from it on, as in [`Solution::schedule`]; the steps rise from 0.
    pub fn evaluate_schedule(&mut self, schedule: &[(usize, Policy)]) -> Result<Solution, Error> {
        match schedule {
            [(0, first), later @ ..] if schedule.is_sorted_by(|a, b| a.0 < b.0) => {
                self.run(Rule::Follow(first), later)
            }
            _ => Err(Error::Unfit("the steps of a schedule must rise from 0".into())),
        }
    }

    fn resolve(&self, rule: Rule, later: &[(usize, Policy)]) -> Result<Options<'a>, Error> {
        let options = self.options.resolve(self.mdp, rule, later)?;
        if options.method == Method::Direct {
            dp::check_size(Question { mdp: self.mdp, criterion: options.criterion, rule })?;
        }
        Ok(options)
    }

    /// Options, then a solver with its verifier, then a solution.
    fn run(&mut self, rule: Rule, later: &[(usize, Policy)]) -> Result<Solution, Error> {
        let options = self.resolve(rule, later)?;
        let Options { criterion, objective, method, .. } = options;
        let deadline = options.max_time.and_then(|time| Instant::now().checked_add(time));
        let mut work = Work::new(options.cap(self.mdp), deadline, self.progress.clone());
        work.report();
        work.check()?;

        let negated = (objective == Objective::Minimize).then(|| self.mdp.clone().negated());
        let question = Question { mdp: negated.as_ref().unwrap_or(self.mdp), criterion, rule };
        let given = |values: &[f64]| {
            let counts =
                |state: usize| values[state].is_finite() && !self.mdp.space().is_terminal(state);
            let reward = |state| if counts(state) { objective.signed(values[state]) } else { 0.0 };
            (0..values.len()).map(reward).collect::<Vec<_>>()
        };
        let (start, last) = (options.warm_start.map(given), options.final_values.map(given));
        let origin = Origin {
            criterion,
            objective,
            optimizes: question.is_greedy(),
            model: fingerprint(self.mdp),
            final_values: checksum(last.iter().flatten()),
        };
        let mut events = Events { observer: self.observer.as_deref_mut(), objective };
        let (mut next_values, mut changes) = (None, Vec::new());
        let (mut answer, stop, iterations) = if let Criterion::Horizon { steps, .. } = criterion {
            let last = last.unwrap_or_else(|| vec![0.0; self.mdp.states()]);
            let found =
                backward_induction::solve(question, (steps, last), later, &mut events, &mut work)?;
            (next_values, changes) = (Some(found.next), found.changes);
            (found.first.into(), Stop::Converged, found.steps as u64)
        } else if method == Method::Auto {
            let answer = question.solve(start.as_deref(), options.tolerance(), &mut work)?;
            (answer, Stop::Converged, work.sweeps().max(1).min(work.cap))
        } else {
            dp::solve(question, &options, start, events, &mut work)?
        };
        work.report();
        work.check()?;
        let stop = if stop == Stop::Converged {
            verdict(self.mdp, &answer, options.tolerance(), &work)
        } else {
            stop
        };

        if stop.is_failure() && next_values.is_none() {
            // A large bound would make every action a tie.
            answer.find_ties(&question.model(), 0.0);
        }
        let Answer { proven, bias } = answer;
        let signed = |mut values: Vec<f64>| {
            values.iter_mut().for_each(|value| *value = objective.signed(*value));
            values
        };
        let (values, gains) = match bias {
            Some(bias) => (signed(bias), Some(signed(proven.values))),
            None => (signed(proven.values), None),
        };
        let epsilon = if let Rule::Explore(epsilon) = rule { Some(epsilon) } else { None };
        let (policy, later) = match rule {
            Rule::Follow(policy) => (policy.clone(), Later::Given(later.to_vec())),
            _ if changes.is_empty() => (question.policy(proven.policy)?, Later::Given(Vec::new())),
            _ => (
                question.policy(proven.policy.clone())?,
                Later::Found(proven.policy, changes, epsilon),
            ),
        };
        let gain = |gains: &Vec<f64>| {
            let Extent { low, high } = Extent::of(gains);
            mean(&self.mdp.start_or_uniform(), gains).max(low).min(high)
        };
        let solution = Solution {
            start_value: self.mdp.start().map(|start| mean(start, &values)),
            gain: gains.as_ref().map(gain),
            next_values: next_values.map(signed),
            error_bound: proven.bound,
            errors: proven.errors,
            ties: proven.ties,
            values,
            policy,
            stop,
            method,
            iterations,
            gains,
            origin,
            later,
        };
        match stop {
            Stop::Limit => Err(Error::Limit(Box::new(solution))),
            Stop::Stalled => Err(Error::Stalled(Box::new(solution))),
            _ => Ok(solution),
        }
    }
}

/// What the bound says of a solver that did all that it could.
fn verdict(mdp: &Mdp, answer: &Answer, tolerance: f64, work: &Work) -> Stop {
    let (bound, size) = (answer.proven.bound, norm(&answer.proven.values));
    // Six digits of the answer, unless it is so near 0 that the rounding of the rewards hides them.
    let has_digits = || {
        let rewards = || Some(norm(mdp.csr().reward)).filter(|&size| size > 0.0).unwrap_or(1.0);
        bound <= tolerance.max(options::TOLERANCE) * size || bound <= TINY.max(ROUNDING * rewards())
    };
    if bound <= tolerance && has_digits() {
        Stop::Converged
    } else if work.is_spent() {
        Stop::Limit
    } else if bound <= tolerance * size {
        Stop::Precision
    } else {
        Stop::Stalled
    }
}
