//! The model that `solve`, `check` and `convert` take: a file or a built-in problem.

use crate::results::Problem;
use crate::{Config, Error, Options};
use rl_models::Format;
use std::path::{Path, PathBuf};

const USE_GAMMA: &str =
    "the option is --gamma, the discount factor; for a discount rate r, that is 1/(1 + r)";

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// A model file (.csv, .tsv, .xlsx, .npz, .npy, .json), a config (.toml) or a built-in problem, such as taxi
    #[arg(value_name = "MODEL")]
    pub(super) path: PathBuf,
    /// The discount factor, from 0 to 1, in place of the model's own
    #[arg(long, value_name = "G", allow_negative_numbers = true, help_heading = "Model")]
    pub(super) gamma: Option<String>,
    // These are not aliases of --gamma, because a "discount" is as often the rate as the factor.
    #[arg(long = "discount", aliases = ["beta", "discount-factor", "discount-rate"], hide = true)]
    #[arg(value_name = "G", value_parser = |_: &str| Err::<String, _>(USE_GAMMA))]
    _discount: Option<String>,
    /// The states where episodes end
    #[arg(long, value_name = "STATE,...", allow_negative_numbers = true, help_heading = "Model")]
    terminal: Vec<String>,
    /// The states where episodes start, all equally likely
    #[arg(long, value_name = "STATE,...", allow_negative_numbers = true, help_heading = "Model")]
    start: Vec<String>,
    /// Take the model's numbers for costs, not rewards
    #[arg(long, help_heading = "Model")]
    minimize: bool,
    /// Rescale rows whose probabilities do not sum to 1
    #[arg(long, help_heading = "Model")]
    normalize: bool,
    /// Which column, or array, is which: state, action, next, probability, reward, cost, terminated. a+b joins columns, and #3 is the third
    #[arg(long, value_name = "ROLE=NAME,...", help_heading = "Model")]
    columns: Vec<String>,
    /// The columns, arrays or sheets that have no bearing on the model
    #[arg(long, value_name = "NAME,...", help_heading = "Model")]
    ignore: Vec<String>,
    /// A second file with the rewards or costs: by state, by pair or by transition
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    rewards: Option<String>,
    /// Take the file for a log of recorded steps, and use its empirical model
    #[arg(long, help_heading = "Model")]
    log: bool,
    /// The encoding of files that are not UTF-8 or UTF-16, such as windows-1252 or gbk
    #[arg(long, value_name = "NAME", help_heading = "Model")]
    encoding: Option<String>,
    /// The order of a P whose shape does not tell: ass is P[action, state, next], sas is P[state, action, next]
    #[arg(long, value_name = "ass|sas", help_heading = "Model")]
    layout: Option<String>,
    /// Override a key of a config, as in model.slip=0.2
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Model")]
    set: Vec<String>,
}

impl ModelArgs {
    pub(super) fn is_config(&self) -> bool {
        Format::of(&self.path) == Some(Format::Toml)
    }

    /// The config, or one that names the model, with `--set` applied.
    pub(super) fn open(&self) -> Result<Config, Error> {
        let mut config = match self.is_config() {
            true => load(&self.path, &self.encoding)?,
            false if self.path.components().count() > 1 => {
                super::new::check_written(&self.path)?;
                Config::open(&self.path)?
            }
            false => Config::open(&self.path)?,
        };
        if self.log {
            config.set("model.kind=log")?;
        }
        self.set.iter().try_for_each(|assignment| config.set(assignment))?;
        Ok(config)
    }

    /// The options that are keys of `[model]`.
    pub(super) fn options(&self, command: &str) -> Options {
        let mut options = Options::of_command(command);
        options.value("gamma", &self.gamma);
        options.list("terminal", &self.terminal);
        options.list("start", &self.start);
        options.flag("minimize", self.minimize);
        options.flag("normalize", self.normalize);
        options.text("encoding", &self.encoding.clone().filter(|_| !self.is_config()));
        options.text("columns", &Some(self.columns.join(",")).filter(|text| !text.is_empty()));
        options.list("ignore", &self.ignore);
        options.text("rewards", &self.rewards);
        options.text("layout", &self.layout);
        options
    }

    /// The config with all the options applied.
    pub(super) fn config(&self) -> Result<Config, Error> {
        let mut config = self.open()?;
        config.set_model(&self.options("rl"));
        Ok(config)
    }
}

/// Refuses to write over a file that the problem was read from, even with `--force`.
pub(super) fn spare(problem: &Problem, target: &Path) -> Result<(), Error> {
    let Ok(full) = target.canonicalize() else { return Ok(()) };
    if problem.files.iter().flat_map(|file| file.canonicalize()).any(|file| file == full) {
        let name = target.display();
        return Err(Error::input(format_args!(
            "the model is read from {name}; write to another file"
        )));
    }
    Ok(())
}

/// Reads a config that may be in another encoding.
pub(super) fn load(path: &Path, encoding: &Option<String>) -> Result<Config, Error> {
    super::new::check_written(path)?;
    Config::load_as(path, encoding.as_deref().map(str::parse).transpose()?)
}
