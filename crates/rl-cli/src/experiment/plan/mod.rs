//! One `[[plan]]`: checking its keys against the problem, and setting up its planner.

mod answer;
mod history;
mod paths;

pub(super) use answer::best_actions;

use super::equations::{locate, words};
use super::policy::{self, find_all};
use super::run::{self, Job, Work};
use super::{Case, Inputs, quantities};
use crate::Error;
use crate::config::{
    Algorithm, Config, Node, Options, Paths, PlanSpec, PolicySpec, Setting, Span, Trajectories,
};
use crate::results::{Cell, Plan, Show};
use rl_core::{Discount, Observer, Policy, Probability, Progress};
use rl_equations::Formulas;
use rl_plan::{Criterion, Method, Planner};
use std::time::{Duration, Instant};

/// Up to this many states, `rl run` adds trajectories, action values and the course of the method.
pub(super) const DETAILED: usize = 10_000;

/// The largest linear system that is shown on request.
const MAX_SYSTEM: usize = 200;

/// A plan with its policies and values read.
struct Request<'a> {
    spec: &'a PlanSpec,
    /// Where the plan was written.
    span: &'a Span,
    /// The names of the expressions to report, and where those were written.
    report: Option<(Formulas, &'a Node)>,
    epsilon: Option<Probability>,
    case: &'a Case,
    criterion: Criterion,
    /// The policy to evaluate, from each step on.
    schedule: Vec<(usize, Policy)>,
    initial: Option<Vec<f64>>,
    initial_policy: Option<Policy>,
    final_values: Option<Vec<f64>>,
    from: Vec<usize>,
    until: Vec<usize>,
    keep_q: bool,
    /// Whether to find the time at the edges, even if it is not asked for.
    edges: bool,
}

impl Work for Setting<PlanSpec> {
    type Output = Plan;

    fn prepare<'a>(&'a self, case: &'a Case, inputs: &mut Inputs) -> Result<Job<'a, Plan>, Error> {
        let request = Request::new(self, case, inputs, &Options::default())?;
        Ok(Box::new(move |watch| {
            let outcome = request.run(case.problem.mdp().states() <= DETAILED);
            watch.observer.report(Progress::new("runs", 1))?;
            Ok(outcome?.0)
        }))
    }

    fn units(&self) -> u64 {
        1
    }

    fn repeatable(plan: &Plan) -> bool {
        plan.trouble().is_none()
    }
}

impl Config {
    /// Does what `rl solve` does: solves the config's model as the options say.
    ///
    /// Unless the options give a criterion, it is the one that the config's plans share. The
    /// result's time is that of solving and certifying. An answer that is not to be trusted says so
    /// in [`Plan::trouble`].
    pub fn solve(&self, options: &Options, observer: &Observer) -> Result<Cell<Plan>, Error> {
        Ok(self.solve_timed(options, observer, false)?.0)
    }

    /// The same, with the moment at which the model was ready. A program may solve in a loop, so
    /// only a command gets the `edges` unasked.
    pub(crate) fn solve_timed(
        &self,
        options: &Options,
        observer: &Observer,
        edges: bool,
    ) -> Result<(Cell<Plan>, Instant), Error> {
        let (config, note) = self.asking(options)?;
        let experiment = config.resolve_with(observer, 0)?;
        let (entry, case) = (&experiment.plans[0], &experiment.cases[0]);
        let start = Instant::now();
        let mut request = Request::new(&entry.setting, case, &mut Inputs::default(), options)?;
        // With a horizon, action values cannot be worked out later from the values.
        request.keep_q = request.spec.horizon.is_some();
        request.edges &= edges;
        let (mut plan, solved) = request.run(false)?;
        plan.notes.extend(note);
        Ok((run::cell(entry, case).with((solved - start).as_secs_f64(), plan), start))
    }
}

impl<'a> Request<'a> {
    fn new(
        setting: &'a Setting<PlanSpec>,
        case: &'a Case,
        inputs: &mut Inputs,
        given: &Options,
    ) -> Result<Self, Error> {
        let (spec, span) = (&setting.spec, &setting.at("method").span);
        let gamma = spec.gamma.map(Discount::new).transpose()?;
        let epsilon = spec.epsilon.map(Probability::new).transpose()?;
        let (problem, mdp) = (&case.problem, case.problem.mdp());
        if problem.is_redrawn() {
            return Err(span
                .fault("a bandit whose means are new in each run has no model to plan in")
                .into());
        }
        problem.check_modelled().map_err(|error| span.fault(error))?;
        let criterion = match spec.horizon {
            Some(steps) => Criterion::Horizon {
                steps,
                gamma: gamma.or(problem.model.gamma).unwrap_or(Discount::ONE),
            },
            None if spec.average => Criterion::Average,
            None => Criterion::Discounted(gamma.map_or_else(|| case.gamma(), Ok)?),
        };
        let mut schedule = given.policy("policy").unwrap_or_default();
        match spec.policy.as_ref().filter(|_| schedule.is_empty()) {
            Some(PolicySpec::Formula(formula)) if !spec.parameters.is_empty() => {
                let at = setting.at("policy");
                schedule.push((0, policy::from_formula(formula, &names(setting, case)?, at)?));
            }
            Some(policy) => {
                setting.refuse("parameters", "is for a policy that is a formula")?;
                schedule = policy::schedule(policy, setting.at("policy"), case, criterion, inputs)?;
            }
            None => {}
        }
        let report = spec.report.as_ref().map(|expressions| {
            let (formulas, at) = (names(setting, case)?, setting.at("report"));
            quantities::check(&formulas, expressions, at).map(|()| (formulas, at))
        });
        if let Some(epsilon) = epsilon {
            // An exploring agent meets every tie, so the optimum is taken with its ties split evenly.
            if let (Some(PolicySpec::Optimal), [(_, policy)], true) =
                (&spec.policy, &mut schedule[..], epsilon.get() > 0.0 && spec.horizon.is_none())
            {
                *policy = best_actions(&*case.best(criterion, Probability::ZERO)?)
                    .to_policy(mdp.space())?;
            }
            schedule.iter_mut().for_each(|(_, policy)| *policy = policy.exploring(epsilon));
        }
        let system = spec.show.iter().any(|show| matches!(show, Show::System | Show::Inverse));
        if system && !matches!(criterion, Criterion::Discounted(_)) {
            return Err(setting
                .fault("show", "only discounted or total reward has a system (I − γP) v = r")
                .into());
        } else if system && spec.method == Algorithm::SoftPolicyIteration {
            return Err(setting.fault("show", "the system would leave out the entropy").into());
        } else if system && mdp.states() > MAX_SYSTEM {
            let message = format!(
                "the system of {} states is too large to show; the limit is {MAX_SYSTEM}",
                mdp.states()
            );
            return Err(setting.fault("show", message).into());
        }
        let unfit = |show: &Show| match criterion {
            Criterion::Discounted(_) => false,
            Criterion::Horizon { .. } => matches!(show, Show::Occupancy | Show::Stationary),
            Criterion::Average => *show == Show::Occupancy,
        };
        if spec.show.iter().any(unfit) {
            let why = "`occupancy` is for discounted or total reward, and `stationary` is not for a horizon";
            return Err(setting.fault("show", why).into());
        }
        let Paths { from, until, .. } =
            spec.detail.trajectories.as_ref().map(Trajectories::paths).unwrap_or_default();
        let states = |names, key| find_all(mdp.state_labels(), "states", names, setting.at(key));
        let mut values = |values: &Option<_>, key| {
            let read = |values| policy::values(values, setting.at(key), case, inputs, false);
            given.values(key).map(Ok).or_else(|| values.as_ref().map(read)).transpose()
        };
        let request = Self {
            initial: values(&spec.initial, "initial")?,
            final_values: values(&spec.final_values, "final_values")?,
            initial_policy: (spec.initial_policy.as_ref())
                .map(|first| match given.policy("initial_policy").into_iter().flatten().next() {
                    Some((_, first)) => Ok(first),
                    None => policy::policy(first, setting.at("initial_policy"), case, inputs),
                })
                .transpose()?,
            from: states(from, "trajectories.from")?,
            until: states(until, "trajectories.until")?,
            keep_q: false,
            edges: problem.formulas.is_some(),
            report: report.transpose()?,
            span,
            epsilon,
            spec,
            case,
            criterion,
            schedule,
        };
        if matches!(spec.method, Algorithm::NaturalPolicyGradient | Algorithm::SoftPolicyIteration)
        {
            for key in ["policy", "epsilon"] {
                setting.refuse(key, "is not for this method, which finds a softmax policy")?;
            }
            request.planner().check_softmax().map_err(|error| span.fault(error))?;
        }
        request
            .planner()
            .check(request.schedule.first().map(|(_, policy)| policy))
            .map_err(|error| span.fault(error))?;
        Ok(request)
    }

    fn max_time(&self) -> Option<Duration> {
        self.spec.max_seconds.map(Duration::from_secs_f64)
    }

    fn planner(&self) -> Planner<'_> {
        let spec = self.spec;
        let planner = self.case.planner(self.criterion).in_place(spec.in_place);
        let planner = planner.method(match spec.method {
            // These two have calls of their own.
            Algorithm::NaturalPolicyGradient | Algorithm::SoftPolicyIteration => Method::Auto,
            Algorithm::Auto => Method::Auto,
            Algorithm::Direct => Method::Direct,
            Algorithm::Iterative => Method::Iterative,
            Algorithm::ValueIteration => Method::ValueIteration,
            Algorithm::GaussSeidel => Method::GaussSeidel,
            Algorithm::PolicyIteration => Method::PolicyIteration,
            Algorithm::ModifiedPolicyIteration => Method::ModifiedPolicyIteration,
        });
        let modified = spec.method == Algorithm::ModifiedPolicyIteration;
        let planner = with(planner, spec.detail.tolerance, Planner::tolerance);
        let planner = with(planner, spec.theta, Planner::theta);
        let planner = with(planner, spec.sweeps, Planner::sweeps);
        let planner =
            with(planner, modified.then_some(spec.evaluation_sweeps), Planner::evaluation_sweeps);
        let planner = with(planner, spec.max_sweeps, Planner::max_sweeps);
        let planner = with(planner, self.max_time(), Planner::max_time);
        let planner = with(planner, self.initial.as_deref(), Planner::warm_start);
        let planner = with(planner, self.final_values.as_deref(), Planner::final_values);
        with(planner, self.initial_policy.as_ref(), Planner::initial_policy)
    }
}

/// The model's names and the plan's own parameters, all of which its formula must use.
fn names(setting: &Setting<PlanSpec>, case: &Case) -> Result<Formulas, Error> {
    let formula =
        if let Some(PolicySpec::Formula(text)) = &setting.spec.policy { text } else { "" };
    setting.spec.parameters.iter().try_fold(case.formulas()?, |names, (name, &value)| {
        let at = setting.at(&format!("parameters.{name}"));
        if words(formula).all(|word| word != name) {
            return Err(at.span.fault(format!("the policy does not use `{name}`")).into());
        }
        names.with_parameter(name, value).map_err(|error| locate(error, |_| at))
    })
}

/// Sets an option of the planner, if it has a value.
fn with<'p, T>(
    planner: Planner<'p>,
    value: Option<T>,
    set: fn(Planner<'p>, T) -> Planner<'p>,
) -> Planner<'p> {
    if let Some(value) = value { set(planner, value) } else { planner }
}
