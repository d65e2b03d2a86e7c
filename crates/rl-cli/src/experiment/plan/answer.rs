//! Solving a plan, and working out all that is shown beside its values.

use super::history::Recorder;
use super::{Request, with};
use crate::Error;
use crate::config::{Algorithm, PolicySpec, Trajectories};
use crate::experiment::{Case, quantities};
use crate::results::{self, Choices, Plan, Rule, Show, System, Task};
use rl_core::{Policy, Probability};
use rl_plan::{Criterion, Planner, Solution};
use std::sync::Arc;
use std::time::Instant;

/// Up to this many states, `rl run` adds the linear system.
const TINY: usize = 16;

impl Request<'_> {
    /// The plan, and when its answer was found and certified.
    pub(super) fn run(&self, detailed: bool) -> Result<(Plan, Instant), Error> {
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

/// Every action that ties for best.
pub(crate) fn best_actions(solution: &Solution) -> Choices {
    let space = solution.policy.space();
    let pairs =
        |state| solution.optimal_actions(state).filter_map(move |action| space.pair(state, action));
    Choices::even(space, |state| pairs(state).map(|pair| pair.index))
}
