//! `rl check`.

use super::model::ModelArgs;
use super::{Threads, print};
use crate::Error;
use crate::experiment::Session;
use crate::results::Problem;
use crate::views::number::{count, grouped};
use crate::views::{self, text::Text};
use rl_core::Objective;
use rl_plan::Analysis;

/// Validate a config or model without running it, and explain the model
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rl check cliff.toml\n  rl check inventory.csv --terminal bankrupt"
)]
pub(super) struct Check {
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    threads: Threads,
}

impl Check {
    pub(super) fn run(self) -> Result<(), Error> {
        self.threads.apply()?;
        let (line, observer) = super::progress::bar();
        let experiment = self.model.config()?.resolve_observed(&observer)?;
        let [plans, learners] = Session::new(&experiment)?.counts();
        drop(line);
        let mut out = Text::default();
        out.heading(format_args!("{} is valid", self.model.path.display()));
        if self.model.is_config() {
            let models = experiment.problems().count();
            let first = if models > 1 {
                format!(", on {models} models, of which this is the first")
            } else {
                String::new()
            };
            out.line(format_args!(
                "{} and {}{first}",
                count(plans, "plan"),
                count(learners, "learner")
            ));
        }
        experiment.problems().take(1).for_each(|problem| explain(problem, &mut out));
        print(out)
    }
}

fn explain(problem: &Problem, out: &mut Text) {
    out.line(views::describe(problem));
    problem.model.reading.iter().for_each(|line| out.line(line));
    problem.notes.iter().for_each(|note| out.note(note));
    if problem.bandit.is_some() {
        return;
    }
    let (mdp, space) = (problem.mdp(), problem.mdp().space());
    let some = |states: &[usize]| {
        let names: Vec<_> = states.iter().take(8).map(|&state| problem.state(state)).collect();
        match states.len() {
            0 => "none".into(),
            len => format!(
                "{}: {}{}",
                grouped(len),
                names.join(", "),
                if len > names.len() { ", …" } else { "" }
            ),
        }
    };
    let span =
        |low: String, high: String| if low == high { low } else { format!("{low} to {high}") };
    let widths = (0..mdp.states()).map(|state| space.range(state).len()).filter(|&width| width > 0);
    let rewards = (0..mdp.pairs()).map(|pair| mdp.reward(pair));
    let [low, high] = [f64::min, f64::max]
        .map(|pick| views::number::plain(rewards.clone().reduce(pick).unwrap_or(0.0)));
    let starts: Vec<_> = mdp.start().into_iter().flatten().map(|&(state, _)| state).collect();
    let analysis = Analysis::new(mdp, problem.objective);
    let total = match &analysis.total {
        Err(error) => format!("ill posed: {error}"),
        Ok(()) if analysis.infinite.is_empty() => "well posed".into(),
        Ok(()) => {
            format!(
                "infinite in the states that cannot avoid endless loss, {}",
                some(&analysis.infinite)
            )
        }
    };
    let costs = problem.objective == Objective::Minimize;
    let rows = [
        (
            "Actions a state",
            span(grouped(widths.clone().min().unwrap_or(0)), grouped(widths.max().unwrap_or(0))),
        ),
        (if costs { "Expected costs" } else { "Expected rewards" }, span(low, high)),
        ("Start states", if starts.is_empty() { "not given".into() } else { some(&starts) }),
        ("Step limit", problem.model.max_episode_steps.map_or("none".into(), grouped)),
        ("Terminal states", some(&analysis.terminal)),
        ("Unreachable from the start", some(&analysis.unreachable)),
        ("Trapping (no way to an end)", some(&analysis.trapping)),
        ("Able to loop for free", some(&analysis.free)),
        (if costs { "Total cost (γ = 1)" } else { "Total reward (γ = 1)" }, total),
    ];
    out.gap();
    let variables =
        [("State variable", mdp.state_labels()), ("Action variable", mdp.action_labels())];
    let variables =
        variables.into_iter().flat_map(|(what, labels)| views::variables::ranges(what, labels));
    out.table("l", variables.chain(rows.map(|(name, value)| vec![name.into(), value])));
}
