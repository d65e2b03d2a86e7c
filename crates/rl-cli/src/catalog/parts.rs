//! The keys that several learning methods share.

use super::learners::Make;
use super::policy::{PolicySpec, ValuesSpec, policy, values};
use crate::Error;
use crate::config::kind::{
    Kind, choice, non_negative, number, positive, probability, step_size, table, whole, word,
};
use crate::config::{Located, Reader};
use crate::experiment::{Case, Inputs, Learner, Target};
use rl_core::{Discount, Probability};
use rl_learn::{Clock, Control, Exploration, Initial, Prediction, Schedule, Trace, Traces, Visits};
use serde_json::{Value as Json, json};

/// The default step size of temporal-difference methods.
pub(super) const ALPHA: f64 = 0.1;

/// The step size that gives sample averages.
pub(super) const AVERAGE: &str = "1/n";

/// The default chance of a random action.
pub(super) const EPSILON: f64 = 0.1;

/// A constant, or a table that says how the number changes. `value` is the kind of its ends.
fn schedule(value: fn() -> Kind<f64>) -> Kind<Schedule> {
    #[derive(Clone, Copy, PartialEq)]
    enum Shape {
        Linear,
        Exponential,
        Visits,
    }
    let changing = table(move |r| {
        let shapes = [
            ("linear", Shape::Linear),
            ("exponential", Shape::Exponential),
            ("visits", Shape::Visits),
        ];
        let shape = r.required(
            "schedule",
            choice("schedules", shapes),
            "How it changes: in a line, by a factor, or as from / n^omega on the n-th visit.",
        );
        let from = r.or("from", value(), 1, "The first value.");
        let to = r.or("to", non_negative(), 0, "The last value.");
        let over = r.optional("over", whole(1..=i64::MAX), "How long a linear change takes.");
        let decay =
            r.optional("decay", probability(), "The factor by which the distance to `to` shrinks.");
        let clock = r.or(
            "per",
            choice("units", [("episode", Clock::Episodes), ("step", Clock::Steps)]),
            "episode",
            "The unit of `over` and `decay`.",
        );
        let omega = r.or("omega", step_size(), 1, "The exponent of the visit count.").get();
        let shape = shape?;
        r.only_if(shape == Shape::Linear, "over", "belongs to a linear schedule");
        r.only_if(shape == Shape::Exponential, "decay", "belongs to an exponential schedule");
        r.only_if(shape == Shape::Visits, "omega", "belongs to a schedule by visits");
        for key in ["to", "per"] {
            r.only_if(shape != Shape::Visits, key, "is not used by a schedule by visits");
        }
        match (shape, over, decay) {
            (Shape::Linear, Some(over), _) => Some(Schedule::Linear { from, to, over, clock }),
            (Shape::Exponential, _, Some(decay)) => {
                Some(Schedule::Exponential { from, to, decay: decay.get(), clock })
            }
            (Shape::Visits, ..) => Some(Schedule::Visits { scale: from, omega }),
            (Shape::Linear, ..) => r.missing("over"),
            (Shape::Exponential, ..) => r.missing("decay"),
        }
    });
    value()
        .map(Schedule::Constant)
        .or(word(AVERAGE, Schedule::AVERAGE))
        .or(changing.called("a schedule").opaque())
}

/// Whether the learner replays a log, and so does not act.
pub(super) fn on_log(r: &Reader) -> bool {
    r.node("model").is_some_and(|model| model.says("kind", "log"))
}

pub(super) fn alpha(r: &mut Reader, default: impl Into<Json>) -> Schedule {
    let mut default = default.into();
    // A constant step size would leave the estimates at the mercy of a log's last rows.
    if default.is_number() && on_log(r) {
        default = json!({ "schedule": "visits", "omega": 0.8 });
    }
    r.or(
        "alpha",
        schedule(|| step_size().map(|alpha| alpha.get())),
        default,
        "The step size α. \"1/n\" gives sample averages.",
    )
}

pub(super) fn rate(r: &mut Reader, key: &str, default: f64, meaning: &'static str) -> Schedule {
    r.or(key, schedule(positive), default, meaning)
}

pub(super) fn epsilon(r: &mut Reader, default: f64) -> Schedule {
    r.or(
        "epsilon",
        schedule(|| probability().map(Probability::get)),
        default,
        "The chance ε of a random action.",
    )
}

fn exploration(r: &mut Reader, default: f64) -> Exploration {
    let epsilon = epsilon(r, default);
    let temperature = r.optional(
        "temperature",
        schedule(positive),
        "Explore by softmax at this temperature, in place of ε-greedy.",
    );
    r.only_if(
        temperature.is_none(),
        "epsilon",
        "and `temperature` are two ways to explore: keep one",
    );
    for key in ["epsilon", "temperature"] {
        r.only_if(!on_log(r), key, "is not used on a log, which has its own actions");
    }
    temperature.map_or(Exploration::EpsilonGreedy(epsilon), Exploration::Softmax)
}

/// The first estimates, in the user's sign.
pub(super) enum InitialSpec {
    Uniform(f64, f64),
    Values(ValuesSpec),
}

impl InitialSpec {
    pub(super) fn read(r: &mut Reader) -> Self {
        let range = table(|r| {
            let (from, to) = (
                r.required("from", number(), "The least."),
                r.required("to", number(), "The most."),
            );
            Some(Self::Uniform(from?, to?))
        });
        let random = word("random", ()).map(|()| Self::Uniform(0.0, 1.0));
        let kind = random.or(range.opaque()).or(values().map(Self::Values));
        let kind = kind
            .called("a number, a list, a file, \"random\" (from 0 to 1), or { from = …, to = … }");
        r.or(
            "initial",
            kind,
            0,
            "The first estimates. Random ones are uniform, and new in each run.",
        )
    }

    pub(super) fn resolve(
        &self,
        case: &Case,
        inputs: &mut Inputs,
        by_pair: bool,
    ) -> Result<Initial, Error> {
        let signed = |x| case.problem.objective.signed(x);
        Ok(match self {
            Self::Uniform(from, to) => {
                Initial::Uniform(signed(*from).min(signed(*to)), signed(*from).max(signed(*to)))
            }
            Self::Values(values) => match values.constant() {
                Some(x) => Initial::Constant(signed(x)),
                None => Initial::Given(
                    values.resolve(case, inputs, by_pair)?.into_iter().map(signed).collect(),
                ),
            },
        })
    }
}

/// The keys of a prediction method.
pub(super) struct PredictionSpec {
    policy: Located<PolicySpec>,
    given: bool,
    alpha: Schedule,
    initial: InitialSpec,
}

impl PredictionSpec {
    /// `alpha` is the default step size, if the method takes one.
    pub(super) fn read(r: &mut Reader, default_alpha: Option<Json>) -> Self {
        let policy = r.or("policy", policy(), "uniform", "The policy whose values are learned.");
        let alpha = default_alpha.map_or(Schedule::AVERAGE, |default| alpha(r, default));
        Self { policy, given: r.has("policy"), alpha, initial: InitialSpec::read(r) }
    }

    /// `learner` makes the agent, once the settings have been checked against the problem.
    pub(super) fn make(
        self,
        learner: impl Fn(&Case, &Prediction, Target, &mut Inputs) -> Result<Learner, Error> + 'static,
    ) -> Make {
        Box::new(move |case, inputs| {
            let gamma = case.gamma_for_states()?;
            let policy = match &case.problem.log {
                Some(_) if self.given => {
                    return Err(self
                        .policy
                        .span
                        .fault("a log gives the values of the policy that it recorded")
                        .into());
                }
                Some(log) => log.policy()?,
                None => PolicySpec::resolve(&self.policy, case, inputs)?,
            };
            let (target, initial) =
                (Target::Policy(policy.clone()), self.initial.resolve(case, inputs, false)?);
            learner(case, &Prediction { gamma, alpha: self.alpha, policy, initial }, target, inputs)
        })
    }
}

/// The keys of a control method.
pub(super) struct ControlSpec {
    alpha: Schedule,
    exploration: Exploration,
    initial: InitialSpec,
}

impl ControlSpec {
    pub(super) fn read(
        r: &mut Reader,
        default_alpha: impl Into<Json>,
        default_epsilon: f64,
    ) -> Self {
        Self {
            alpha: alpha(r, default_alpha),
            exploration: exploration(r, default_epsilon),
            initial: InitialSpec::read(r),
        }
    }

    pub(super) fn resolve(
        &self,
        case: &Case,
        inputs: &mut Inputs,
        gamma: Discount,
    ) -> Result<Control, Error> {
        let initial = self.initial.resolve(case, inputs, true)?;
        Ok(Control { gamma, alpha: self.alpha, exploration: self.exploration, initial })
    }

    /// `learner` makes the agent, once the settings have been checked against the problem.
    pub(super) fn make(
        self,
        learner: impl Fn(&Case, &Control, &mut Inputs) -> Result<Learner, Error> + 'static,
    ) -> Make {
        Box::new(move |case, inputs| {
            learner(case, &self.resolve(case, inputs, case.gamma_for_states()?)?, inputs)
        })
    }
}

pub(super) fn visits(r: &mut Reader) -> Visits {
    let kinds = choice("kinds of visit", [("first", Visits::First), ("every", Visits::Every)]);
    r.or("visits", kinds, "first", "Which visits in an episode count.")
}

/// `lambda` with its `trace` and `trace_cutoff`; `None` for the one-step method.
pub(super) fn traces(r: &mut Reader) -> Option<Traces> {
    let kinds = [
        ("accumulating", Trace::Accumulating),
        ("replacing", Trace::Replacing),
        ("replacing-and-clearing", Trace::ReplacingAndClearing),
        ("true-online", Trace::TrueOnline),
    ];
    let lambda = r.optional("lambda", probability(), "The decay λ of eligibility traces.");
    let kind =
        r.or("trace", choice("traces", kinds), "accumulating", "What a visit does to a trace.");
    let cutoff = r
        .or("trace_cutoff", probability(), Traces::CUTOFF, "Traces below this may be dropped.")
        .get();
    for key in ["trace", "trace_cutoff"] {
        r.only_if(r.has("lambda"), key, "needs `lambda`");
    }
    // The one-step agents give the same tables, and faster.
    let lambda = lambda.filter(|&lambda| lambda != Probability::ZERO);
    Some(Traces { lambda: lambda?, kind, cutoff })
}

/// `n`, for a method that may also have traces.
pub(super) fn n_steps(r: &mut Reader) -> Option<usize> {
    let n = r.optional("n", whole(1..=1_000_000), "Use n-step returns.");
    r.only_if(!r.has("lambda"), "n", "and `lambda` are two ways to look ahead: keep one");
    n
}
