//! The keys that every `[[learn]]` has.

use super::learners::{LEARNERS, Make};
use super::parts::on_log;
use crate::config::kind::{choice, flag, list, name, named, whole};
use crate::config::{Located, Reader, Section, Span};
use rl_learn::{Budget, Restarts};
use std::ops::RangeInclusive;

/// The longest run, in steps or episodes.
const MAX_LENGTH: i64 = 1_000_000_000_000;

/// A checked `[[learn]]` table.
pub(crate) struct LearnSpec {
    pub(crate) make: Make,
    pub(crate) passes: Option<Located<u64>>,
    pub(crate) runs: RunSpec,
    pub(crate) restarts: Restarts,
    /// Further curves: a name, a state and an action.
    pub(crate) tally: Vec<(String, Located<String>, Located<String>)>,
    pub(crate) seed: u64,
    pub(crate) span: Span,
}

/// The keys that can be set for all learners at the top level.
pub(crate) struct RunSpec {
    pub(crate) count: usize,
    pub(crate) budget: Option<Located<Budget>>,
    pub(crate) max_episode_steps: Option<u64>,
    pub(crate) metrics: Option<Vec<Located<Score>>>,
    pub(crate) checkpoints: u64,
    pub(crate) window: Option<RangeInclusive<u64>>,
}

/// A metric that a config can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Score {
    Return,
    Length,
    Reward,
    TotalReward,
    OptimalAction,
    Regret,
    ValueError,
    PolicyGap,
    SquaredStartError,
    Episodes,
}

const METRICS: [(&str, Score); 10] = [
    ("return", Score::Return),
    ("length", Score::Length),
    ("reward", Score::Reward),
    ("total-reward", Score::TotalReward),
    ("optimal-action", Score::OptimalAction),
    ("regret", Score::Regret),
    ("value-error", Score::ValueError),
    ("policy-gap", Score::PolicyGap),
    ("squared-start-error", Score::SquaredStartError),
    ("episodes", Score::Episodes),
];

pub(super) fn section() -> Section {
    Section::new("learn", "Learners", &LEARNERS, |r| super::named(r, read))
}

pub(crate) fn read(r: &mut Reader) -> Option<(&'static str, LearnSpec)> {
    let picked = LEARNERS.read(r);
    let (runs, seed) = (read_budget(r), super::seed(r));
    r.only_if(!on_log(r), "runs", "is not used on a log, which gives one run");
    let passes = r.optional("passes", whole(1..=1_000_000).located(), "On a log, how many times to go through it, in place of `steps` or `episodes`. By default enough for a million steps.");
    let every = r.optional(
        "restart_every",
        whole(1..=MAX_LENGTH),
        "After every so many steps, go on from a random state and action.",
    );
    let each = r.or(
        "exploring_starts",
        flag(),
        false,
        "Whether each episode begins with a random state and action.",
    );
    r.only_if(!each, "restart_every", "and `exploring_starts` are two ways to restart: keep one");
    let restarts =
        every.map_or(if each { Restarts::EachEpisode } else { Restarts::Never }, Restarts::Every);
    let tally = r.optional(
        "tally",
        named("STATE", name().located()),
        "A further curve for each state = action: how often it is taken.",
    );
    let tally = tally
        .into_iter()
        .flatten()
        .map(|(state, action)| (format!("{} in {}", action.value, state.value), state, action))
        .collect();
    let (method, make) = picked?;

    Some((method, LearnSpec { make, passes, runs, restarts, tally, seed, span: r.span("method") }))
}

pub(super) fn read_budget(r: &mut Reader) -> RunSpec {
    let length = || whole(1..=MAX_LENGTH);
    let window =
        list(length()).called("a list of a first and a last number").try_map(
            |ends| match ends[..] {
                [first, last] if first <= last => Ok(first..=last),
                _ => Err("a window is written [first, last]"),
            },
        );
    let count =
        r.or("runs", whole(1..=1_000_000_000), 30, "How many independent runs each learner gets.");
    let steps = r.optional(
        "steps",
        length().map(Budget::Steps).located(),
        "How long a run lasts, in steps.",
    );
    let episodes = r.optional(
        "episodes",
        length().map(Budget::Episodes).located(),
        "How long a run lasts, in episodes.",
    );
    // A learner's own budget replaces an inherited one of either unit.
    let by_steps = r.has("steps") || steps.is_some() && !r.has("episodes");
    r.only_if(!by_steps, "episodes", "and `steps` are two budgets: keep one");
    r.only_if(by_steps, "steps", "is not used");
    RunSpec {
        count,
        budget: if by_steps { steps } else { episodes },
        max_episode_steps: r.optional("max_episode_steps", length(), "Cut each episode short after this many steps. By default the model's limit, or else a million."),
        metrics: r.optional("metrics", list(choice("metrics", METRICS).located()), "The curves to record. By default those that suit the problem."),
        checkpoints: r.or("checkpoints", whole(1..=10_000), 20, "At how many evenly spaced times the errors, `policy-gap` and `episodes` are taken."),
        window: r.optional("window", window, "The steps or episodes over which learners are compared. By default the last tenth."),
    }
}
