//! Running a reproduction's config, and collecting its claims.

use super::Result;
use super::claim::{Claim, Measured};
use super::expected::Expected;
use super::measure::Tape;
use rl_cli::Config;
use rl_cli::results::{Cell, Estimate, Learning, Plan, Problem, Results};
use rl_learn::Metric;
use std::rc::Rc;

/// One reproduction at work.
pub(super) struct Lab {
    /// The config's path under `configs/`, without `.toml`.
    pub(super) name: String,
    seed: Option<u32>,
    /// The results of the config as it stands, for the gallery.
    pub(super) shown: Option<Outcome>,
    pub(super) claims: Vec<Claim>,
}

impl Lab {
    pub(super) fn new(name: &str, seed: Option<u32>) -> Self {
        Self { name: name.into(), seed, shown: None, claims: Vec::new() }
    }

    /// The seed of runs that are made outside the config.
    pub(super) fn seed(&self) -> u64 {
        self.seed.map_or(1, u64::from)
    }

    /// Runs the config.
    pub(super) fn run(&mut self) -> Result<Outcome> {
        self.measure(|_, _| Vec::new())
    }

    /// Runs the config with further metrics, which `probes` gives for a learner's name and problem.
    pub(super) fn measure(
        &mut self,
        probes: impl Fn(&str, &Problem) -> Vec<Metric<'static>> + Send + Sync + 'static,
    ) -> Result<Outcome> {
        let outcome = Outcome::new(self.config(&[])?.resolve()?.measuring(probes).run()?)?;
        Ok(self.shown.insert(outcome).clone())
    }

    /// Runs the config with some settings changed, as by `--set`.
    pub(super) fn vary(&self, settings: &[&str]) -> Result<Outcome> {
        Outcome::new(self.config(settings)?.resolve()?.run()?)
    }

    /// Gives every learner of the shown results this statistic, by its name, in place of its own.
    pub(super) fn show_statistic(&mut self, statistic: &str, of: impl Fn(&str) -> Estimate) {
        for cell in self.shown.iter_mut().flat_map(|shown| &mut Rc::make_mut(&mut shown.0).learners)
        {
            cell.result.statistics = vec![(statistic.into(), of(&cell.name))];
        }
    }

    /// The config's problem, with nothing run.
    pub(super) fn problem(&self) -> Result<Problem> {
        let experiment = self.config(&[])?.resolve()?;
        Ok(experiment.problems().next().ok_or("the config has no problem")?.clone())
    }

    fn config(&self, settings: &[&str]) -> Result<Config> {
        let mut config = Config::load(super::root().join(format!("configs/{}.toml", self.name)))?;
        if let Some(seed) = self.seed {
            config.set(&format!("seed={seed}"))?;
        }
        settings.iter().try_for_each(|setting| config.set(setting))?;
        Ok(config)
    }

    /// Claims that some numbers are as expected.
    pub(super) fn claim(
        &mut self,
        subject: impl AsRef<str>,
        measured: impl IntoIterator<Item: Into<Measured>>,
        expected: Expected,
    ) -> &mut Claim {
        let measured = measured.into_iter().map(Into::into).collect();
        self.claims.push_mut(Claim::of_numbers(subject.as_ref(), measured, &expected))
    }

    /// Claims that some words, such as the actions of a policy, are as expected.
    pub(super) fn claim_words(
        &mut self,
        subject: impl AsRef<str>,
        measured: impl IntoIterator<Item = String>,
        expected: Expected,
    ) -> &mut Claim {
        let measured = measured.into_iter().collect();
        self.claims.push_mut(Claim::of_words(subject.as_ref(), measured, &expected))
    }

    pub(super) fn holds(&self) -> bool {
        self.claims.iter().all(|claim| claim.holds)
    }
}

/// The results of a config in which every cell has a trustworthy answer.
///
/// Asking for a name that the config does not have is a mistake in the suite, and panics.
#[derive(Clone)]
pub(super) struct Outcome(pub(super) Rc<Results>);

impl Outcome {
    fn new(mut results: Results) -> Result<Self> {
        for cell in &mut results.learners {
            cell.result.curves.retain(|curve| curve.metric != Tape::METRIC);
        }
        let troubles = results.troubles();
        if troubles.is_empty() { Ok(Self(results.into())) } else { Err(troubles.join("; ").into()) }
    }

    pub(super) fn plan(&self, name: impl AsRef<str>) -> &Cell<Plan> {
        named(&self.0.plans, name.as_ref())
    }

    pub(super) fn values(&self, name: impl AsRef<str>) -> &[f64] {
        &self.plan(name).result.values
    }

    pub(super) fn learner(&self, name: impl AsRef<str>) -> &Learning {
        &named(&self.0.learners, name.as_ref()).result
    }

    /// The learners whose name starts with this, in order.
    pub(super) fn learners(&self, start: impl AsRef<str>) -> Vec<&Learning> {
        let cells = self.0.learners.iter().filter(|cell| cell.name.starts_with(start.as_ref()));
        cells.map(|cell| &cell.result).collect()
    }
}

fn named<'a, T>(cells: &'a [Cell<T>], name: &str) -> &'a Cell<T> {
    cells.iter().find(|cell| cell.name == name).unwrap_or_else(|| {
        let names: Vec<_> = cells.iter().map(|cell| &cell.name).collect();
        panic!("the config has no `{name}`, only {names:?}")
    })
}
