//! The entry point: a problem, options, and the questions to ask.

use crate::job::{self, Rule};
use crate::linear::{Matrix, Solver, Strategy};
use crate::options::{Options, Until};
use crate::{Criterion, Error, Event, Method, Solution};
use rl_core::{Mdp, Objective, Policy, Probability};
use std::time::Duration;

pub(crate) type Observer<'a> = dyn FnMut(Event<'_>) + Send + 'a;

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
    mdp: &'a Mdp,
    options: Options<'a>,
    observer: Option<Box<Observer<'a>>>,
    progress: rl_core::Observer,
}

impl<'a> Planner<'a> {
    /// The default [`tolerance`](Self::tolerance).
    pub const TOLERANCE: f64 = 1e-6;

    /// The default number of [`evaluation_sweeps`](Self::evaluation_sweeps).
    pub const EVALUATION_SWEEPS: u64 = 20;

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

    /// Stops once every value is proven to be this close to the truth. This is the default rule;
    /// of `tolerance`, [`theta`](Self::theta) and [`sweeps`](Self::sweeps), the last one set holds.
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
        let rule = policy.map_or(Rule::Best, |policy| Rule::Follow(policy, &[]));
        let Options { method, criterion, .. } = self.options.resolve(self.mdp, rule)?;
        let Some(policy) = policy.filter(|_| method == Method::Direct) else { return Ok(()) };
        // Average reward factorises closed classes too, as any discount does.
        let gamma = if criterion == Criterion::Average { 0.5 } else { criterion.gamma().get() };
        Solver::new(Matrix::of_mixed_policy(self.mdp, gamma, policy), Strategy::Direct).check_size()
    }

    /// Finds the optimal values and a deterministic policy that achieves them.
    pub fn optimize(&mut self) -> Result<Solution, Error> {
        self.run(Rule::Best)
    }

    /// Finds the best policy among those that act at random with probability ε, and its values:
    /// v(s) = (1 − ε) maxₐ q(s, a) + ε meanₐ q(s, a). SARSA with a fixed ε converges to these.
    ///
    /// The policy returned is the stochastic one; `optimal_actions` are its greedy choices.
    pub fn optimize_epsilon_greedy(&mut self, epsilon: Probability) -> Result<Solution, Error> {
        self.run(Rule::Explore(epsilon))
    }

    /// Finds the values of a policy.
    pub fn evaluate(&mut self, policy: &Policy) -> Result<Solution, Error> {
        self.run(Rule::Follow(policy, &[]))
    }

    /// Finds the values of a policy that changes over a horizon. Each entry is a step and the
    /// policy that holds from it on, as in [`Solution::schedule`]; the steps rise from 0.
    pub fn evaluate_schedule(&mut self, schedule: &[(usize, Policy)]) -> Result<Solution, Error> {
        match schedule {
            [(0, first), later @ ..] if schedule.is_sorted_by(|a, b| a.0 < b.0) => {
                self.run(Rule::Follow(first, later))
            }
            _ => Err(Error::Unfit("the steps of a schedule must rise from 0".into())),
        }
    }

    fn run(&mut self, rule: Rule<'_>) -> Result<Solution, Error> {
        self.progress.report(rl_core::Progress::new("sweeps", 0))?;
        job::run(self.mdp, rule, &self.options, self.observer.as_deref_mut())
    }
}
