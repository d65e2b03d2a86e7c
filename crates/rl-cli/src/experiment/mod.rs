//! From a config's settings to its problems, planners and learners, and from those to results.

mod agents;
mod case;
mod costs;
mod equations;
mod exploration;
mod external;
mod features;
mod figures;
mod horizon;
mod learn;
mod learned;
mod linear;
mod model;
mod names;
mod plan;
mod policy;
mod quantities;
mod run;
mod score;
mod updates;
mod weights;

pub(crate) use case::{Case, Inputs};
pub use external::External;
pub(crate) use learn::{Learner, Target};
pub(crate) use run::Session;
pub use run::Shard;

use crate::Error;
use crate::config::{Checked, Config, LearnSpec, PlanSpec, Spec};
use crate::results::{Problem, Results};
use names::Entry;
use rl_core::Observer;
use rl_learn::Metric;
use std::sync::Arc;

/// Gives the further metrics of the learner with a name, on a problem.
type Probes = Box<dyn Fn(&str, &Problem) -> Vec<Metric<'static>> + Send + Sync>;

/// A checked config: its problems, and the planners and learners to run on each.
pub struct Experiment {
    spec: Spec,
    title: String,
    text: String,
    command: String,
    pub(crate) cases: Vec<Case>,
    plans: Vec<Entry<PlanSpec>>,
    learners: Vec<Entry<LearnSpec>>,
    probes: Option<Probes>,
    observer: Observer,
}

impl Config {
    /// Checks every setting, expands the sweeps and builds the problems.
    pub fn resolve(&self) -> Result<Experiment, Error> {
        self.resolve_observed(&Observer::default())
    }

    /// Builds the config's one model, for [`with_problem`](Self::with_problem).
    pub fn problem(&self, observer: &Observer) -> Result<Arc<Problem>, Error> {
        Ok(self.clone().model_only()?.resolve_observed(observer)?.cases.swap_remove(0).problem)
    }

    /// Resolves with an observer, which can follow and cancel the building and the experiment.
    /// Progress in `"runs"` is that of the whole experiment, in which a plan counts as one run.
    pub fn resolve_observed(&self, observer: &Observer) -> Result<Experiment, Error> {
        self.resolve_with(observer, plan::DETAILED)
    }

    /// Plans draw trajectories unasked on models of up to `detailed` states.
    fn resolve_with(&self, observer: &Observer, detailed: usize) -> Result<Experiment, Error> {
        let checked = self.check()?;
        equations::check_parameters(&checked, &self.root.span.source.text)?;
        let Checked { spec, models, plans, learners } = checked;
        let only_values = learners.is_empty()
            && !plans.is_empty()
            && plans.iter().all(|plan| plan.spec.detail.trajectories.is_none());
        let case = |setting: &crate::config::Setting<_>| {
            observer.check()?;
            let mut builder = model::Builder {
                inputs: Inputs::default(),
                given: self.model.as_deref(),
                sampled: if only_values { detailed } else { usize::MAX },
                observer,
            };
            let problem = builder.problem(setting)?;
            let files =
                setting.span().path().map(Into::into).into_iter().chain(builder.inputs.0.clone());
            let problem = Problem { files: files.collect(), ..problem };
            let (swept, span) = (setting.swept.clone(), setting.span().clone());
            Ok(Case::new(problem, swept, builder.inputs, span, observer.clone()))
        };
        let experiment = Experiment {
            title: spec.title.clone().unwrap_or_else(|| self.title.clone()),
            spec,
            text: self.root.span.source.text.clone(),
            command: shlex::try_join(self.command.iter().map(String::as_str))
                .map_err(Error::input)?,
            cases: models.iter().map(case).collect::<Result<_, Error>>()?,
            plans: names::assign("plan", plans)?,
            learners: names::assign("learn", learners)?,
            probes: None,
            observer: observer.clone(),
        };
        experiment.check_figures(&self.root)?;
        Ok(experiment)
    }
}

impl Spec {
    /// Checks and runs the config. Files that it names are found from the working directory.
    pub fn run(&self) -> Result<Results, Error> {
        Config::from_spec("config.toml", self)?.resolve()?.run()
    }
}

impl Experiment {
    /// The config as typed values.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Fails if there is neither a plan nor a learner.
    pub fn check_work(&self) -> Result<(), Error> {
        if self.plans.is_empty() && self.learners.is_empty() {
            return Err(Error::input(
                "the config has nothing to run: add a [[plan]] or a [[learn]]",
            ));
        }
        Ok(())
    }

    /// The problems: one, unless the model has a sweep.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.cases.iter().map(|case| &*case.problem)
    }

    /// Keeps each run's scores, as `save_runs` does, unless a learner sets that key to false.
    #[must_use]
    pub fn keeping_runs(mut self) -> Self {
        for Entry { setting, .. } in &mut self.learners {
            if setting.at("save_runs").to_json() != false {
                setting.spec.runs.save_runs = Some(true);
            }
        }
        self
    }

    /// Records further metrics, which `probes` gives for a learner's name and problem. They see
    /// costs as negative rewards.
    #[must_use]
    pub fn measuring(
        self,
        probes: impl Fn(&str, &Problem) -> Vec<Metric<'static>> + Send + Sync + 'static,
    ) -> Self {
        Self { probes: Some(Box::new(probes)), ..self }
    }
}
