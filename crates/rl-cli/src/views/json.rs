//! Results as JSON. Long lists are written as they are walked, never built.

use crate::results::{Cell, Choices, Estimate, Fit, Learning, Plan, Problem, Results, Show};
use rl_core::{Label, Value, Variables};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value as Json, json};
use std::sync::Arc;

/// The version of the layout of `summary.json` and `run.json`.
const FORMAT: u32 = 1;

/// JSON has no infinities, so they are written as texts. NaN, a mean of nothing, is null.
struct Number(f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0.is_infinite() { out.collect_str(&self.0) } else { out.serialize_f64(self.0) }
    }
}

struct Name<'a>(Label<'a>);

impl Serialize for Name<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&self.0)
    }
}

/// The value of a variable. Whole numbers have no decimals.
struct Level<'a>(Value<'a>);

impl Serialize for Level<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(x) if x == x as i64 as f64 => out.serialize_i64(x as i64),
            Value::Number(x) => out.serialize_f64(x),
            Value::Name(name) => out.serialize_str(name),
        }
    }
}

/// A list for each variable, with its value in each of the given states or actions.
fn columns(
    variables: &Variables,
    indices: impl Iterator<Item = Option<usize>> + Clone,
) -> impl Serialize {
    Object(variables.columns().iter().map(move |variable| {
        (&variable.name, List(indices.clone().map(|index| Some(Level(variable.value(index?))))))
    }))
}

struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.clone())
    }
}

struct Object<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for Object<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.clone())
    }
}

fn numbers(values: &[f64]) -> impl Serialize {
    List(values.iter().map(|&x| Number(x)))
}

/// A plan as `rl solve --json` prints it, or as an entry of `summary.json`.
pub(crate) struct PlanObject<'a> {
    pub(crate) cell: &'a Cell<Plan>,
    /// How long loading took. Only `rl solve` reports times, and it has no name to report.
    pub(crate) load_seconds: Option<f64>,
}

/// The most actions in the whole policies of a horizon's later steps.
const MAX_LATER_ACTIONS: usize = 100_000;

impl Serialize for PlanObject<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Cell { name, problem, seconds, result: plan, .. } = self.cell;
        let (mdp, space) = (problem.mdp(), problem.mdp().space());
        let states = 0..mdp.states();
        let state = |state| Name(mdp.state_labels().get(state));
        let action = |pair| Name(mdp.action_labels().get(space.action(pair)));
        let mut map = out.serialize_map(None)?;
        if self.load_seconds.is_none() {
            map.serialize_entry("name", name)?;
        }
        if !self.cell.swept.is_empty() {
            map.serialize_entry("swept", &Object(self.cell.swept.iter().cloned()))?;
        }
        map.serialize_entry("states", &List(states.clone().map(state)))?;
        if let Some(variables) = mdp.state_labels().variables() {
            map.serialize_entry("state_variables", &columns(variables, states.clone().map(Some)))?;
        }
        map.serialize_entry("values", &numbers(&plan.values))?;
        map.serialize_entry("policy", &policy(problem, &plan.policy))?;
        if let Some(variables) = mdp.action_labels().variables() {
            let chosen = |state| plan.policy.likeliest(space, state).map(|pair| space.action(pair));
            map.serialize_entry(
                "action_variables",
                &columns(variables, states.clone().map(chosen)),
            )?;
        }
        if states.clone().any(|state| plan.policy.of(space, state).nth(1).is_some()) {
            let shares = |state| {
                Object(plan.policy.of(space, state).map(move |(pair, p)| (action(pair), p)))
            };
            map.serialize_entry("probabilities", &List(states.clone().map(shares)))?;
        }
        let best = |state| List(plan.best.of(space, state).map(move |(pair, _)| action(pair)));
        map.serialize_entry("optimal_actions", &List(states.clone().map(best)))?;
        if !plan.later.is_empty() {
            let changes = plan.later.iter().map(|(step, choices)| {
                let change = move |at| (state(at), choices.likeliest(space, at).map(action));
                (step, List(choices.states(space).map(change)))
            });
            map.serialize_entry("policy_changes", &Object(changes))?;
        }
        if (1..=MAX_LATER_ACTIONS).contains(&(plan.later.len() * mdp.states())) {
            let later: Vec<_> = plan.schedule(space).skip(1).collect();
            let later = later.iter().map(|(step, choices)| (step, policy(problem, choices)));
            map.serialize_entry("later_policies", &Object(later))?;
        }
        map.serialize_entry("error_bound", &Number(plan.error_bound))?;
        map.serialize_entry("stop", plan.stop.name())?;
        map.serialize_entry("method", plan.method.name())?;
        map.serialize_entry("iterations", &plan.iterations)?;
        for (key, value) in [("start_value", plan.start_value), ("gain", plan.gain)] {
            value.map(|value| map.serialize_entry(key, &Number(value))).transpose()?;
        }
        for (key, values) in [
            ("gains", &plan.gains),
            ("occupancy", &plan.occupancy),
            ("stationary", &plan.stationary),
        ] {
            values.as_ref().map(|values| map.serialize_entry(key, &numbers(values))).transpose()?;
        }
        if let Some(q) = plan.q.as_ref().filter(|_| plan.show.contains(&Show::Q)) {
            let row =
                |state| Object(space.range(state).map(move |pair| (action(pair), Number(q[pair]))));
            map.serialize_entry("q", &List(states.map(row)))?;
        }
        for (key, value) in extras(problem, plan) {
            map.serialize_entry(key, &value)?;
        }
        if let Some(load) = self.load_seconds {
            map.serialize_entry("seconds", &json!({ "load": load, "solve": seconds }))?;
        }
        map.end()
    }
}

fn policy(problem: &Problem, choices: &Choices) -> impl Serialize {
    let (labels, space) = (problem.mdp().action_labels(), problem.mdp().space());
    List((0..space.states()).map(move |state| {
        choices.likeliest(space, state).map(|pair| Name(labels.get(space.action(pair))))
    }))
}

/// The parts that only some plans have.
fn extras(problem: &Problem, plan: &Plan) -> Vec<(&'static str, Json)> {
    let shows = |what| plan.show.contains(&what);
    let mut extras = Vec::new();
    if let Some(system) = &plan.system {
        extras.extend(
            shows(Show::System).then(|| ("system", json!({ "a": system.a, "b": system.b }))),
        );
        extras.extend(system.inverse.as_ref().map(|inverse| ("inverse", json!(inverse))));
    }
    if shows(Show::Sweeps) {
        let frames = plan.history.frames.iter().map(|frame| match &frame.improvement {
            Some((choices, changed)) => json!({ "improvement": frame.number, "changed": changed, "policy": policy(problem, choices) }),
            None => json!({ "sweep": frame.number, "values": numbers(&frame.values) }),
        });
        extras.push(("sweeps", frames.collect()));
    }
    if let Some(grade) = &plan.grade {
        let wrong: Vec<_> = grade.mistakes.iter().map(|&state| problem.state(state)).collect();
        let (gaps, start_gap) = (numbers(&grade.gaps), grade.start_gap.map(Number));
        extras.push(("grade", json!({ "optimal": grade.optimal, "error_bound": Number(grade.error_bound), "wrong_states": wrong, "gaps": gaps, "start_gap": start_gap })));
    }
    extras.extend((!plan.rules.is_empty()).then(|| ("rules", json!(plan.rules))));
    if !plan.reported.is_empty() {
        let reported = plan.reported.iter().map(|one| {
            (
                &one.name,
                json!({ "value": Number(one.value), "error_bound": Number(one.error_bound) }),
            )
        });
        extras.push(("report", json!(Object(reported))));
    }
    extras.extend((!plan.edges.is_empty()).then(|| ("edges", json!(plan.edges))));
    if !plan.paths.is_empty() {
        let paths = plan.paths.iter().map(|path| {
            let states: Vec<_> = path.states.iter().map(|&state| problem.state(state)).collect();
            json!({ "states": states, "total": path.total, "return": path.discounted, "terminated": path.terminated })
        });
        extras.push(("trajectories", paths.collect()));
    }
    let notes: Vec<_> = problem.notes.iter().chain(&plan.notes).collect();
    extras.extend((!notes.is_empty()).then(|| ("notes", json!(notes))));
    extras
}

fn estimate(Estimate { mean, se, n, median, failed }: Estimate) -> Json {
    json!({ "mean": Number(mean), "se": Number(se), "n": n, "median": median.map(Number), "failed": failed })
}

fn learner(Cell { name, method, params, problem, result, .. }: &Cell<Learning>) -> Json {
    let scores = result.curves.iter().map(|curve| {
        let (last, exact) = (estimate(curve.last), result.exact_scores.get(&curve.metric));
        (&curve.metric, json!({ "overall": estimate(curve.overall), "window": estimate(curve.window), "last": last, "exact": exact }))
    });
    let fit = |fit: &Fit| json!({ "error": Number(fit.error), "weights": List(fit.weights.iter().copied().map(Number)) });
    let approximation = result.limits().map(|limits| {
        json!({
            "error": Number(limits.to_exact),
            "projection": fit(&limits.projection),
            "fixed_point": limits.fixed_point.as_ref().map(fit),
            "fixed_point_of": limits.method,
            "growth": limits.growth,
            "rank": limits.rank,
        })
    });
    json!({
        "name": name,
        "method": method,
        "params": params,
        "runs": result.runs,
        "steps": result.steps,
        "episodes": result.episodes,
        "truncated": result.truncated,
        "diverged": result.diverged,
        "endless": result.endless,
        "values": List(result.values.iter().map(|value| Number(value.mean))),
        "values_se": List(result.values.iter().map(|value| Number(value.se))),
        "weights": result.linear.as_ref().map(|_| List(result.weights.iter().map(|weight| Number(weight.mean)))),
        "approximation": approximation,
        "target": Some(&result.target).filter(|target| !target.is_empty()),
        "regret": result.regret,
        "updates": result.updates,
        "metrics": Object(scores),
        "statistics": Object(result.statistics.iter().map(|(name, value)| (name, estimate(*value)))),
        "notes": List(problem.notes.iter().chain(&result.notes)),
    })
}

impl Cell<Plan> {
    /// Its entry in `summary.json`.
    pub fn summary(&self) -> impl Serialize {
        PlanObject { cell: self, load_seconds: None }
    }
}

impl Results {
    /// What `summary.json` holds.
    pub fn summary(&self) -> impl Serialize {
        Summary(self)
    }
}

/// `summary.json`.
pub(super) struct Summary<'a>(pub(super) &'a Results);

impl Serialize for Summary<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Results { title, plans, learners, failures, .. } = self.0;
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("format", &FORMAT)?;
        map.serialize_entry("title", title)?;
        map.serialize_entry(
            "plan",
            &List(plans.iter().map(|cell| PlanObject { cell, load_seconds: None })),
        )?;
        let changes = self.0.policy_changes();
        if !changes.is_empty() {
            let changes = changes.iter().map(|change| {
                let plans = change.plans.map(|cell| &cell.name);
                json!({ "key": change.key, "between": change.between, "plans": plans, "states": change.states })
            });
            map.serialize_entry("policy_changes", &List(changes))?;
        }
        map.serialize_entry("learn", &List(learners.iter().map(learner)))?;
        map.serialize_entry(
            "failed",
            &List(failures.iter().map(|cell| json!({ "name": cell.name, "error": cell.result }))),
        )?;
        map.end()
    }
}

/// `run.json`: what is needed to repeat the results, and how long they took.
pub(super) fn record(results: &Results, build: &str, seconds: f64) -> Json {
    let mut models: Vec<Arc<Problem>> = Vec::new();
    let mut entry = |cell: Cell<()>| {
        let known = models.iter().position(|other| Arc::ptr_eq(other, &cell.problem));
        let model = known.unwrap_or_else(|| {
            models.push(cell.problem.clone());
            models.len() - 1
        });
        json!({ "name": cell.name, "model": model, "method": cell.method, "params": cell.params, "inputs": cell.inputs, "seconds": cell.seconds })
    };
    let plans: Vec<_> =
        results.plans.iter().map(|cell| entry(cell.with(cell.seconds, ()))).collect();
    let learners: Vec<_> =
        results.learners.iter().map(|cell| entry(cell.with(cell.seconds, ()))).collect();
    json!({
        "format": FORMAT,
        "version": env!("CARGO_PKG_VERSION"),
        "build": build,
        "command": results.command,
        "config": results.config,
        "models": List(models.iter().map(|problem| json!({ "settings": problem.settings, "hash": problem.hash() }))),
        "plan": plans,
        "learn": learners,
        "seconds": seconds,
    })
}
