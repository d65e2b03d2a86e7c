//! The keys of a `[[plan]]`, and its methods.

use super::policy::{PolicySpec, ValuesSpec, policy, values};
use crate::config::kind::{
    Kind, choice, discount, flag, list, name, positive, probability, table, whole,
};
use crate::config::{Item, Located, Reader, Registry, Section, Span};
use crate::results::Show;
use rl_core::{Discount, Probability};
use rl_plan::{Method, Planner};
use std::time::Duration;

/// A checked `[[plan]]` table.
pub(crate) struct PlanSpec {
    pub(crate) algorithm: Algorithm,
    pub(crate) policy: Option<Located<PolicySpec>>,
    pub(crate) epsilon: Option<Probability>,
    pub(crate) grade: Option<bool>,
    pub(crate) gamma: Option<Discount>,
    pub(crate) horizon: Option<usize>,
    pub(crate) final_values: Option<ValuesSpec>,
    pub(crate) average: bool,
    pub(crate) tolerance: f64,
    pub(crate) show: Located<Vec<Show>>,
    pub(crate) trajectories: Option<Trajectories>,
    pub(crate) seed: u64,
    pub(crate) span: Span,
}

/// A method with the settings that are its own.
#[derive(Default)]
pub(crate) struct Algorithm {
    pub(crate) method: Method,
    pub(crate) theta: Option<f64>,
    pub(crate) sweeps: Option<u64>,
    pub(crate) in_place: bool,
    pub(crate) evaluation_sweeps: Option<u64>,
    pub(crate) initial: Option<ValuesSpec>,
    pub(crate) initial_policy: Option<Located<PolicySpec>>,
    pub(crate) max_sweeps: Option<u64>,
    pub(crate) max_time: Option<Duration>,
}

/// Which sample trajectories to draw.
#[derive(Clone)]
pub(crate) struct Trajectories {
    pub(crate) count: usize,
    pub(crate) steps: usize,
    pub(crate) from: Vec<Located<String>>,
    pub(crate) until: Vec<Located<String>>,
}

impl Trajectories {
    const STEPS: usize = 20;

    pub(crate) fn new(count: usize) -> Self {
        Self { count, steps: Self::STEPS, from: Vec::new(), until: Vec::new() }
    }
}

macro_rules! method {
    ($method:ident $(, $keys:ident)*) => {
        Item {
            name: Method::$method.name(),
            summary: Method::$method.summary(),
            read: |_r| {
                #[allow(unused_mut)]
                let mut algorithm = Algorithm { method: Method::$method, ..Algorithm::default() };
                $($keys(_r, &mut algorithm);)*
                Some(algorithm)
            },
        }
    };
}

const PLANNERS: Registry<Algorithm> = Registry {
    key: "method",
    meaning: "Which algorithm plans.",
    plural: "planning methods",
    default: Some("auto"),
    items: &[
        method!(Auto, theta, sweeps, iterating),
        method!(Direct),
        method!(Iterative, theta, sweeps, in_place, iterating),
        method!(ValueIteration, theta, sweeps, iterating),
        method!(GaussSeidel, theta, sweeps, iterating),
        method!(PolicyIteration, theta, in_place, initial_policy, iterating),
        method!(ModifiedPolicyIteration, theta, sweeps, evaluation_sweeps, in_place, iterating),
    ],
};

fn theta(r: &mut Reader, algorithm: &mut Algorithm) {
    let meaning = "Stop sweeping once no value changes by this much. The error may be far larger.";
    algorithm.theta = r.optional("theta", positive(), meaning);
}

fn sweeps(r: &mut Reader, algorithm: &mut Algorithm) {
    algorithm.sweeps =
        r.optional("sweeps", whole(0..=1_000_000_000), "Stop after this many sweeps.");
    r.only_if(algorithm.sweeps.is_none(), "theta", "and `sweeps` are two ways to stop: keep one");
}

fn in_place(r: &mut Reader, algorithm: &mut Algorithm) {
    algorithm.in_place =
        r.or("in_place", flag(), false, "Whether an evaluation sweep uses each new value at once.");
}

fn evaluation_sweeps(r: &mut Reader, algorithm: &mut Algorithm) {
    let meaning = "How many evaluation sweeps follow each greedy one.";
    algorithm.evaluation_sweeps =
        Some(r.or("evaluation_sweeps", whole(0..=1_000_000), Planner::EVALUATION_SWEEPS, meaning));
}

fn initial_policy(r: &mut Reader, algorithm: &mut Algorithm) {
    let meaning = "The policy to start from. By default, the first action in each state.";
    algorithm.initial_policy = r.optional("initial_policy", policy(), meaning);
}

fn iterating(r: &mut Reader, algorithm: &mut Algorithm) {
    algorithm.initial = r.optional("initial", values(), "The values to start from, in place of 0.");
    algorithm.max_sweeps =
        r.optional("max_sweeps", whole(1..=i64::MAX), "Give up after this many iterations.");
    let seconds = positive().try_map(Duration::try_from_secs_f64);
    algorithm.max_time = r.optional("max_seconds", seconds, "Give up after this long.");
}

pub(super) fn section() -> Section {
    Section::new("plan", "Planners", &PLANNERS, |r| super::named(r, read))
}

pub(crate) fn read(r: &mut Reader) -> Option<(&'static str, PlanSpec)> {
    let picked = PLANNERS.read(r);
    let policy = r.optional(
        "policy",
        policy(),
        "The policy to evaluate. Without it, the plan finds the best one.",
    );
    let epsilon = r.optional("epsilon", probability(), "The chance of a random action: the plan finds the best ε-greedy policy, or makes `policy` ε-greedy (\"optimal\" with its ties split evenly).");
    let grade = r.optional("grade", flag(), "Whether to compare `policy` with the optimum. By default, unless it is \"uniform\" or \"optimal\", or `epsilon` is set.");
    let gamma = r.optional("gamma", discount(), "The discount, in place of the model's.");
    let horizon = r.optional(
        "horizon",
        whole(1..=10_000_000),
        "Plan for this many steps. The discount is the model's, or else 1.",
    );
    let final_values =
        r.optional("final_values", values(), "What each state is worth when the horizon runs out.");
    let average =
        r.or("average", flag(), false, "Whether to plan for the long-run reward per step.");
    let show = r.or(
        "show",
        list(shown()).located(),
        [""; 0],
        "What to print beside the values and the policy.",
    );
    let (tolerance, trajectories) = read_inherited(r);
    let seed = super::seed(r);

    r.only_if(policy.is_some(), "grade", "needs a `policy`");
    r.only_if(horizon.is_some(), "final_values", "needs a `horizon`");
    r.only_if(!average, "horizon", "and `average` are two criteria: keep one");
    r.only_if(!average, "gamma", "is not used for average reward");
    let (method, algorithm) = picked?;
    let by_tolerance = algorithm.theta.is_none() && algorithm.sweeps.is_none();
    r.only_if(by_tolerance, "tolerance", "is not used when `theta` or `sweeps` says when to stop");
    Some((
        method,
        PlanSpec {
            algorithm,
            policy,
            epsilon,
            grade,
            gamma,
            horizon,
            final_values,
            average,
            tolerance,
            show,
            trajectories,
            seed,
            span: r.span("method"),
        },
    ))
}

/// The keys that can be set for all plans at the top level.
pub(super) fn read_inherited(r: &mut Reader) -> (f64, Option<Trajectories>) {
    let paths = "Sample trajectories of a plan's policy. By default `rl run` draws 3 on models of up to 10,000 states.";
    (
        r.or(
            "tolerance",
            positive(),
            Planner::TOLERANCE,
            "The largest error allowed in any of a plan's values.",
        ),
        r.optional("trajectories", trajectories(), paths),
    )
}

fn shown() -> Kind<Show> {
    let options = [
        ("q", Show::Q),
        ("system", Show::System),
        ("inverse", Show::Inverse),
        ("sweeps", Show::Sweeps),
        ("occupancy", Show::Occupancy),
        ("stationary", Show::Stationary),
    ];
    choice("things to show", options)
}

fn trajectories() -> Kind<Trajectories> {
    let states = || {
        name()
            .located()
            .map(|state| vec![state])
            .or(list(name().located()))
            .called("a state or a list of states")
    };
    whole(0..=100).map(Trajectories::new).or(table(move |r| {
        Some(Trajectories {
            count: r.or(
                "count",
                whole(0..=100),
                1,
                "How many to draw, from the start or from each state of `from`.",
            ),
            steps: r.or("steps", whole(1..=10_000), Trajectories::STEPS, "The most steps in each."),
            from: r.optional("from", states(), "Where they begin.").unwrap_or_default(),
            until: r
                .optional("until", states(), "States at which they are cut off.")
                .unwrap_or_default(),
        })
    }))
}
