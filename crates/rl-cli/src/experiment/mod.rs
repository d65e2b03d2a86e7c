//! From a config to its cells, and from cells to results.

mod case;
mod history;
mod learn;
mod names;
mod plan;
mod run;
mod score;

pub(crate) use case::{Case, Inputs};
pub(crate) use learn::{Learner, Target};
pub(crate) use run::{Progress, Session, Shard};

use crate::Error;
use crate::catalog::learn::LearnSpec;
use crate::catalog::model::ModelSpec;
use crate::catalog::plan::PlanSpec;
use crate::catalog::{self, Top};
use crate::config::sweep::{self, MAX_CELLS};
use crate::config::{Fault, Node, Reader, Span, set};
use crate::results::Problem;
use names::Entry;
use rl_learn::Metric;
use rl_models::text::Encoding;
use std::path::Path;

/// A config that has been parsed but not yet checked.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) root: Node,
    title: String,
    command: Vec<String>,
}

impl Config {
    /// Reads a config file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_as(path.as_ref(), None)
    }

    pub(crate) fn load_as(path: &Path, encoding: Option<Encoding>) -> Result<Self, Error> {
        Self::parse(path, rl_models::text::read_file(path, encoding)?)
    }

    /// Parses the text of a config. Files that it names are found relative to `path`.
    pub fn parse(path: impl AsRef<Path>, text: impl Into<String>) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self::from_tree(path, Node::parse(&Span::file(path, text.into()))?))
    }

    pub(crate) fn from_tree(path: &Path, root: Node) -> Self {
        let title = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Self { root, title, command: vec!["rl".into(), "run".into(), path.display().to_string()] }
    }

    /// Applies one `KEY=VALUE`, as `--set` does.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        set::apply(&mut self.root, assignment)?;
        self.command.extend(["--set".into(), assignment.into()]);
        Ok(())
    }

    /// Checks every setting, expands the sweeps and builds the problems.
    pub fn resolve(&self) -> Result<Experiment, Error> {
        let (Top { title, model, plans, learners }, _) =
            Reader::new(&self.root).read(catalog::top)?;
        let mut faults = Vec::new();
        let models = sweep::expand(&model, MAX_CELLS)?;
        let mut room = MAX_CELLS / models.len();
        let mut specs = Vec::new();
        for (table, swept) in models {
            match ModelSpec::read(&table) {
                Ok(spec) => specs.push((spec, swept)),
                Err(more) => faults.extend(more),
            }
        }
        let plans = self.entries(&plans, catalog::plan::read, &mut room, &mut faults)?;
        let learners = self.entries(&learners, catalog::learn::read, &mut room, &mut faults)?;
        if !faults.is_empty() {
            return Err(faults.into());
        }
        let mut cases = Vec::new();
        for (spec, swept) in specs {
            let mut inputs = Inputs::default();
            cases.push(Case::new(spec.build(&mut inputs)?, swept, inputs, model.span.clone()));
        }
        Ok(Experiment {
            title: title.unwrap_or_else(|| self.title.clone()),
            text: self.root.span.source.text.clone(),
            command: shlex::try_join(self.command.iter().map(String::as_str))
                .map_err(Error::input)?,
            cases,
            plans: names::assign(plans)?,
            learners: names::assign(learners)?,
            probes: None,
        })
    }

    /// Reads each `[[plan]]` or `[[learn]]`, once for each combination of its swept values.
    fn entries<T>(
        &self,
        tables: &[Node],
        read: fn(&mut Reader) -> Option<(&'static str, T)>,
        room: &mut usize,
        faults: &mut Vec<Fault>,
    ) -> Result<Vec<Entry<T>>, Fault> {
        let mut entries = Vec::new();
        for (position, table) in tables.iter().enumerate() {
            let cells = sweep::expand(table, *room)?;
            *room -= cells.len();
            for (node, swept) in cells {
                match Reader::new(&node).inheriting(&self.root).read(|r| catalog::named(r, read)) {
                    Ok(((name, (method, spec)), params)) => {
                        entries.push(Entry::new(
                            (position, node),
                            name,
                            method,
                            params,
                            swept,
                            spec,
                        ));
                    }
                    Err(more) => faults.extend(more),
                }
            }
        }
        Ok(entries)
    }
}

/// Gives the further metrics of the learner with a name, on a problem.
type Probes = Box<dyn Fn(&str, &Problem) -> Vec<Metric<'static>>>;

/// A checked config: its problems, and the planners and learners to run on each.
pub struct Experiment {
    title: String,
    text: String,
    command: String,
    pub(crate) cases: Vec<Case>,
    plans: Vec<Entry<PlanSpec>>,
    learners: Vec<Entry<LearnSpec>>,
    probes: Option<Probes>,
}

impl Experiment {
    /// The problems: one, unless the model has a sweep.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.cases.iter().map(|case| &*case.problem)
    }

    /// Records further metrics, which `probes` gives for a learner's name and problem. They see
    /// costs as negative rewards.
    #[must_use]
    pub fn measuring(
        self,
        probes: impl Fn(&str, &Problem) -> Vec<Metric<'static>> + 'static,
    ) -> Self {
        Self { probes: Some(Box::new(probes)), ..self }
    }
}
