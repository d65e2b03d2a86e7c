//! Running one `[[plan]]`.

use super::equations::locate;
use super::history::Recorder;
use super::policy::{self, find_all};
use super::run::{self, Job, Work};
use super::{Case, Inputs, quantities};
use crate::Error;
use crate::config::{
    Algorithm, Config, Node, Options, Paths, PlanSpec, PolicySpec, Setting, Span, Trajectories,
};
use crate::results::{self, Cell, Choices, Path, Plan, Rule, Show, System, Task};
use rl_core::{
    Discount, Generator, Observer, Policy, Probability, Progress, Simulator, Trajectory,
    discounted_return,
};
use rl_equations::Formulas;
use rl_plan::{Criterion, Method, Planner, Solution};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Up to this many states, `rl run` adds trajectories, action values and the course of the method.
pub(super) const DETAILED: usize = 10_000;

/// Up to this many states, `rl run` adds the linear system.
const TINY: usize = 16;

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
        if problem
            .bandit
            .as_ref()
            .is_some_and(|bandit| !matches!(bandit.source(), rl_core::Means::Fixed(_)))
        {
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

    /// The plan, and when its answer was found and certified.
    fn run(&self, detailed: bool) -> Result<(Plan, Instant), Error> {
        let (spec, mdp) = (self.spec, self.case.problem.mdp());
        let shows = |what| spec.show.contains(&what);
        let task = match self.epsilon {
            _ if !self.schedule.is_empty() => Task::Evaluate,
            Some(epsilon) => Task::EpsilonGreedy(epsilon.get()),
            None if spec.method == Algorithm::SoftPolicyIteration => {
                Task::Entropy(spec.temperature)
            }
            None => Task::Optimize,
        };
        let mut recorder = Recorder::new(mdp.states());
        let mut planner = self.planner();
        if shows(Show::Sweeps)
            || detailed && (spec.method != Algorithm::Auto || spec.horizon.is_some())
        {
            planner = planner.observer(|event| recorder.see(event));
        }
        let solved = match self.epsilon {
            _ if task == Task::Evaluate => planner.evaluate_schedule(&self.schedule),
            Some(epsilon) => planner.optimize_epsilon_greedy(epsilon),
            None => match spec.method {
                Algorithm::NaturalPolicyGradient => planner.optimize_by_natural_gradient(spec.eta),
                Algorithm::SoftPolicyIteration => planner.optimize_with_entropy(spec.temperature),
                _ => planner.optimize(),
            },
        };
        drop(planner);
        let solution = solved.or_else(rl_plan::Error::into_best)?;
        let solved = Instant::now();

        let (policy, gamma) = (&solution.policy, self.criterion.gamma());
        let mut notes = self.notes();
        if let Task::Entropy(_) = task {
            let plain = self.case.planner(self.criterion).evaluate(policy)?.values;
            let start: f64 =
                mdp.start_or_uniform().iter().map(|&(state, p)| p * plain[state]).sum();
            notes.push(format!(
                "the values include the bonus, without which the policy is worth {start:.6} from the \
                 start; the actions shown are its likeliest, and the policy file has the chance of each"
            ));
        }
        notes.extend(self.endless_note(&solution));
        let trajectories = spec
            .detail
            .trajectories
            .as_ref()
            .unwrap_or(&Trajectories::Count(if detailed { 3 } else { 0 }))
            .paths();
        let tiny = detailed
            && mdp.states() <= TINY
            && matches!(self.criterion, Criterion::Discounted(_))
            && !matches!(task, Task::Entropy(_));
        let plan = Plan {
            task,
            criterion: self.criterion,
            method: solution.method,
            stop: solution.stop,
            iterations: solution.iterations,
            error_bound: solution.error_bound,
            start_value: solution.start_value,
            gain: solution.gain,
            policy: policy.into(),
            later: later_changes(&solution),
            best: best_actions(&solution),
            q: (detailed || self.keep_q || shows(Show::Q))
                .then(|| solution.q_values(mdp))
                .transpose()?,
            system: (tiny || shows(Show::System) || shows(Show::Inverse))
                .then(|| self.system(policy))
                .transpose()?,
            occupancy: shows(Show::Occupancy)
                .then(|| rl_plan::occupancy(mdp, policy, gamma))
                .transpose()?,
            stationary: shows(Show::Stationary)
                .then(|| rl_plan::stationary_distribution(mdp, policy))
                .transpose()?,
            grade: self.grade().unwrap_or_else(|error| {
                notes
                    .push(format!("the policy is not graded, since no optimum was found: {error}"));
                None
            }),
            rules: Rule::all(mdp, policy),
            reported: match spec.report.as_ref().zip(self.report.as_ref()) {
                Some((expressions, (formulas, at))) => quantities::report(
                    self.case,
                    formulas,
                    (expressions, at),
                    self.criterion,
                    &solution,
                )?,
                None => Vec::new(),
            },
            edges: match self.edges || shows(Show::Edges) {
                true => quantities::edges(mdp, self.criterion, &solution).unwrap_or_else(|error| {
                    notes.push(format!("the time at the edges is not known: {error}"));
                    Vec::new()
                }),
                false => Vec::new(),
            },
            history: recorder.finish(),
            paths: self.paths(&trajectories, &solution)?,
            show: spec.show.clone(),
            notes,
            gains: solution.gains,
            values: solution.values,
        };
        Ok((plan, solved))
    }

    fn notes(&self) -> Vec<String> {
        let problem = &self.case.problem;
        let limit = problem.model.max_episode_steps.filter(|_| self.spec.horizon.is_none());
        let limit = limit.map(|steps| {
            let horizon = self.span.spell("horizon", steps);
            format!("planning ignores the model's limit of {steps} steps an episode; {horizon} plans within it")
        });
        let change = problem
            .change
            .as_ref()
            .map(|(step, _)| format!("this is the model before its change at step {step}"));
        limit.into_iter().chain(change).collect()
    }

    /// Says why some values are infinite.
    fn endless_note(&self, solution: &Solution) -> Option<String> {
        let (values, problem) = (&solution.values, &self.case.problem);
        let first = problem.state(values.iter().position(|value| value.is_infinite())?);
        let states = match values.iter().filter(|value| value.is_infinite()).count() {
            1 => format!("`{first}`"),
            count => format!("{count} states, such as `{first}`,"),
        };
        let who = if self.schedule.is_empty() { "under every policy" } else { "under this policy" };
        Some(format!(
            "from {states} {who} the episode may never end, and it then loses without bound"
        ))
    }

    fn system(&self, policy: &Policy) -> Result<System, Error> {
        let system = rl_plan::System::new(self.case.problem.mdp(), policy, self.criterion.gamma())?;
        let inverse =
            self.spec.show.contains(&Show::Inverse).then(|| system.inverse()).transpose()?;
        Ok(System { a: system.a()?, b: system.b().into(), inverse })
    }

    /// Grades the policy by its true values, even if the plan stops early on purpose.
    fn grade(&self) -> Result<Option<results::Grade>, Error> {
        let Some(policy) = &self.spec.policy else { return Ok(None) };
        let own = !matches!(policy, PolicySpec::Uniform | PolicySpec::Optimal);
        if !self.spec.grade.unwrap_or(own && self.spec.epsilon.is_none()) {
            return Ok(None);
        }
        let planner = self.case.planner(self.criterion).tolerance(Case::TOLERANCE);
        let planner = with(planner, self.final_values.as_deref(), Planner::final_values);
        let mut planner = with(planner, self.max_time(), Planner::max_time);
        // A policy that takes a wrong action is not optimal, however roughly its values are known.
        let own = planner.evaluate_schedule(&self.schedule).or_else(rl_plan::Error::into_best)?;
        // A sweep of policies is graded against one optimum.
        let plain = self.final_values.is_none() && self.max_time().is_none();
        let optimum = match plain.then(|| self.case.best(self.criterion, Probability::ZERO)) {
            Some(Ok(shared)) => shared,
            _ => Arc::new(planner.optimize().or_else(|error| match error {
                rl_plan::Error::Stalled(_) => planner.tolerance(Planner::TOLERANCE).optimize(),
                other => Err(other),
            })?),
        };
        let mut grade = rl_plan::Grade::new(self.case.problem.mdp(), &own, &optimum)?;
        grade.mistakes.sort_by(|&a, &b| grade.gaps[b].total_cmp(&grade.gaps[a]));
        let size = optimum
            .gains
            .as_ref()
            .unwrap_or(&optimum.values)
            .iter()
            .filter(|x| x.is_finite())
            .fold(0.0, |most, x| x.abs().max(most));
        let sharp = grade.error_bound <= Planner::TOLERANCE * if size > 0.0 { size } else { 1.0 };
        let optimal = Some(grade.is_optimal()).filter(|&optimal| sharp || !optimal);
        Ok(Some(results::Grade { grade, optimal, best: best_actions(&optimum) }))
    }

    fn paths(&self, wanted: &Paths, solution: &Solution) -> Result<Vec<Path>, Error> {
        if wanted.count == 0 {
            return Ok(Vec::new());
        }
        let (mut env, mut rng) =
            (Simulator::new(self.case.problem.mdp()), Generator::new(self.spec.seed.unwrap_or(0)));
        let starts = if self.from.is_empty() {
            vec![None]
        } else {
            self.from.iter().copied().map(Some).collect()
        };
        let steps = wanted.steps.min(self.spec.horizon.unwrap_or(usize::MAX));
        let mut paths = Vec::new();
        for from in starts.into_iter().flat_map(|from| std::iter::repeat_n(from, wanted.count)) {
            let mut path = Trajectory::sample(&mut env, &solution.policy, from, 0, &mut rng)?;
            let (mut states, mut rewards) = (vec![path.last], Vec::new());
            let (mut schedule, mut policy) =
                (solution.schedule().peekable(), solution.policy.clone());
            while rewards.len() < steps
                && !path.terminated
                && (rewards.is_empty() || !self.until.contains(&path.last))
            {
                if let Some((_, new)) = schedule.next_if(|(step, _)| *step == rewards.len()) {
                    policy = new;
                }
                path = Trajectory::sample(&mut env, &policy, Some(path.last), 1, &mut rng)?;
                states.push(path.last);
                rewards.extend(&path.rewards);
            }
            let [total, discounted] = [Discount::ONE, self.criterion.gamma()]
                .map(|gamma| discounted_return(&rewards, gamma));
            paths.push(Path { states, total, discounted, terminated: path.terminated });
        }
        // Where nothing is random, one of the default trajectories says it all.
        if self.spec.detail.trajectories.is_none() {
            paths.dedup_by(|a, b| a.states == b.states && a.total == b.total);
        }
        Ok(paths)
    }
}

/// Each step of a horizon at which the policy changes, with the states that do.
fn later_changes(solution: &Solution) -> Vec<(usize, Choices)> {
    let mut old = solution.policy.clone();
    let changes = |(step, new): (usize, Policy)| {
        let changes = Choices::changed(&old, &new);
        old = new;
        (step, changes)
    };
    solution.schedule().skip(1).map(changes).collect()
}

/// The model's names and the plan's own parameters, all of which its formula must use.
fn names(setting: &Setting<PlanSpec>, case: &Case) -> Result<Formulas, Error> {
    let formula =
        if let Some(PolicySpec::Formula(text)) = &setting.spec.policy { text } else { "" };
    setting.spec.parameters.iter().try_fold(case.formulas()?, |names, (name, &value)| {
        let at = setting.at(&format!("parameters.{name}"));
        if formula.split(|c: char| !c.is_alphanumeric() && c != '_').all(|word| word != name) {
            return Err(at.span.fault(format!("the policy does not use `{name}`")).into());
        }
        names.with_parameter(name, value).map_err(|error| locate(error, |_| at))
    })
}

/// Every action that ties for best.
pub(super) fn best_actions(solution: &Solution) -> Choices {
    let space = solution.policy.space();
    let pairs =
        |state| solution.optimal_actions(state).filter_map(move |action| space.pair(state, action));
    Choices::even(space, |state| pairs(state).map(|pair| pair.index))
}

/// Sets an option of the planner, if it has a value.
fn with<'p, T>(
    planner: Planner<'p>,
    value: Option<T>,
    set: fn(Planner<'p>, T) -> Planner<'p>,
) -> Planner<'p> {
    if let Some(value) = value { set(planner, value) } else { planner }
}
