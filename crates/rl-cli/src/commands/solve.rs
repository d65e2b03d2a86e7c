//! `rl solve`.

use super::model::{ModelArgs, spare};
use super::{Shown, Threads, emit, print, progress, tell};
use crate::store::{check_free, write_file};
use crate::views::json::PlanObject;
use crate::views::{self, files};
use crate::{Error, Options};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

/// Find a model's best policy, or evaluate one, with a proven error bound
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rl solve taxi --gamma 0.99\n  rl solve machine.csv --gamma 0.95\n  \
    rl solve lake.json --horizon 100 --save-policy best.csv\n  \
    rl solve machine.csv --gamma 0.95 --policy mine.csv"
)]
pub(super) struct Solve {
    /// Evaluate this policy and do not optimise. A CSV file, or a formula like "order = 10 - stock", is also graded against the optimum
    #[arg(long, value_name = "uniform|FILE|FORMULA")]
    policy: Option<String>,
    /// Plan for this many steps. The discount factor is the model's, or else 1
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    horizon: Option<String>,
    /// What each state is worth when the horizon runs out: a number or a CSV file
    #[arg(long, value_name = "VALUES", allow_negative_numbers = true)]
    final_values: Option<String>,
    /// Plan for the long-run reward per step
    #[arg(long, conflicts_with = "gamma")]
    average: bool,
    /// Find the best policy that acts at random with this probability, or make --policy do so
    #[arg(long, value_name = "E")]
    epsilon: Option<String>,

    #[arg(long, value_name = "M", help_heading = "Method", help = methods())]
    method: Option<String>,
    /// The step size of natural-policy-gradient [default: 1]
    #[arg(long, value_name = "ETA", help_heading = "Method")]
    eta: Option<String>,
    /// The weight of the entropy in soft-policy-iteration [default: 1]
    #[arg(long, value_name = "T", help_heading = "Method")]
    temperature: Option<String>,
    /// The largest error allowed in any value [default: 1e-6]
    #[arg(long, value_name = "E", allow_negative_numbers = true, help_heading = "Method")]
    tolerance: Option<String>,
    /// Stop instead once a sweep changes no value by this much
    #[arg(long, value_name = "T", help_heading = "Method")]
    theta: Option<String>,
    /// Stop instead after this many sweeps
    #[arg(long, value_name = "N", help_heading = "Method")]
    sweeps: Option<String>,
    /// Make evaluation sweeps in place
    #[arg(long, help_heading = "Method")]
    in_place: bool,
    /// How many evaluation sweeps follow each greedy one in modified policy iteration
    #[arg(long, value_name = "N", help_heading = "Method")]
    evaluation_sweeps: Option<String>,
    /// Start from these values: a number or a CSV file
    #[arg(long, value_name = "VALUES", allow_negative_numbers = true, help_heading = "Method")]
    initial: Option<String>,
    /// Start policy iteration from this policy
    #[arg(long, value_name = "uniform|FILE", help_heading = "Method")]
    initial_policy: Option<String>,
    /// Give up after this many iterations
    #[arg(long, value_name = "N", help_heading = "Method")]
    max_sweeps: Option<String>,
    /// Give up after this long
    #[arg(long, value_name = "S", help_heading = "Method")]
    max_seconds: Option<String>,

    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Also print any of: q, system, inverse, sweeps, occupancy, stationary, edges
    #[arg(long, value_name = "WHAT,...", help_heading = "Output")]
    show: Vec<String>,
    /// Also add up these expressions of the model's names under the policy
    #[arg(long, value_name = "NAME,...", help_heading = "Output")]
    report: Vec<String>,
    /// Also print this many sample trajectories
    #[arg(long, value_name = "N", help_heading = "Output")]
    trajectories: Option<String>,
    /// Write the policy to a CSV file, which --policy reads back
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_policy: Option<PathBuf>,
    /// Write the values to a CSV file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_values: Option<PathBuf>,
    /// Write each state's variables, value and action to a CSV file, with a column for each
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_table: Option<PathBuf>,
    /// Replace those files if they exist
    #[arg(long, help_heading = "Output")]
    force: bool,

    #[command(flatten)]
    shown: Shown,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    model: ModelArgs,
}

fn methods() -> String {
    use rl_plan::Method;
    let all =
        Method::ALL.into_iter().chain([Method::NaturalPolicyGradient, Method::SoftPolicyIteration]);
    format!("The algorithm: {}", all.map(Method::name).collect::<Vec<_>>().join(", "))
}

impl Solve {
    pub(super) fn run(self) -> Result<(), Error> {
        self.threads.apply()?;
        let saved =
            || [&self.save_policy, &self.save_values, &self.save_table].into_iter().flatten();
        saved().try_for_each(|path| check_free(path, self.force))?;
        if saved().enumerate().any(|(at, path)| saved().take(at).any(|other| other == path)) {
            return Err(Error::input(
                "--save-policy, --save-values and --save-table each need a file of their own",
            ));
        }
        let start = Instant::now();
        let (line, observer) = progress::bar();
        let (cell, loaded) = self.model.open()?.solve_timed(&self.options(), &observer, true)?;
        drop(line);
        let load_seconds = Some((loaded - start).as_secs_f64());
        let (problem, plan) = (&cell.problem, &cell.result);
        saved().try_for_each(|path| spare(problem, path))?;

        if self.json {
            emit(|out| {
                serde_json::to_writer(&mut *out, &PlanObject { cell: &cell, load_seconds })?;
                writeln!(out)
            })?;
            problem
                .notes
                .iter()
                .chain(&plan.notes)
                .for_each(|note| tell(format_args!("note: {}", views::text::printable(note))));
        } else {
            print(views::answer(&cell, self.shown.text()))?;
        }
        if let Some(path) = &self.save_policy {
            write_file(path, self.force, |out| {
                files::write_policy(problem, plan, out).map_err(io::Error::other)
            })?;
        }
        if let Some(path) = &self.save_values {
            write_file(path, self.force, |out| {
                rl_models::write_values(problem.mdp(), &plan.values, out).map_err(io::Error::other)
            })?;
        }
        if let Some(path) = &self.save_table {
            write_file(path, self.force, |out| views::variables::write_states(problem, plan, out))?;
        }
        plan.trouble().map_or(Ok(()), |trouble| Err(Error::Failed(trouble)))
    }

    fn options(&self) -> Options {
        let mut options = self.model.options("rl solve");
        for (key, text) in [
            ("method", &self.method),
            ("policy", &self.policy),
            ("initial_policy", &self.initial_policy),
        ] {
            options.text(key, text);
        }
        for (key, value) in [
            ("horizon", &self.horizon),
            ("final_values", &self.final_values),
            ("epsilon", &self.epsilon),
            ("eta", &self.eta),
            ("temperature", &self.temperature),
            ("tolerance", &self.tolerance),
            ("theta", &self.theta),
            ("sweeps", &self.sweeps),
            ("evaluation_sweeps", &self.evaluation_sweeps),
            ("initial", &self.initial),
            ("max_sweeps", &self.max_sweeps),
            ("max_seconds", &self.max_seconds),
            ("trajectories", &self.trajectories),
        ] {
            options.value(key, value);
        }
        options.flag("average", self.average);
        options.flag("in_place", self.in_place);
        options.list("report", &self.report);
        options.list("show", &self.show);
        options
    }
}
