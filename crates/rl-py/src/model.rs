//! Models, in and out.

use crate::arrays::{Column, Held, Stack};
use crate::worker::{Effort, run};
use crate::{input, parse};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rl_cli::results::Problem;
use rl_cli::{Config, Error, Options, Settings};
use rl_core::{Domain, Labels, Mdp, Objective, Observer};
use rl_models::{Frame, ReadOptions, SparseArrays};
use serde_json::{Value as Json, json};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// A problem that has been built, with the config that it came from.
#[pyclass(frozen, from_py_object, module = "tabular_rl._engine")]
#[derive(Clone)]
pub(crate) struct Model {
    pub(crate) problem: Arc<Problem>,
    /// Its plans may give the criterion, and its `[model]` can be built with other settings.
    source: Option<Arc<Config>>,
}

/// The keys of `[model]` that say how to read arrays or a table.
#[derive(serde::Deserialize)]
struct Reading {
    #[serde(default)]
    terminal: Vec<String>,
    #[serde(default)]
    normalize: bool,
    layout: Option<String>,
    columns: Option<String>,
    #[serde(default)]
    ignore: Vec<String>,
    state_names: Option<Vec<String>>,
    action_names: Option<Vec<String>>,
    /// The keys that every model has.
    #[serde(flatten)]
    common: Settings,
}

impl From<Arc<Problem>> for Model {
    fn from(problem: Arc<Problem>) -> Self {
        Self { problem, source: None }
    }
}

impl Model {
    pub(crate) fn mdp(&self) -> &Mdp {
        self.problem.mdp()
    }

    /// A state counts for more, since a linear system may take the square of their number.
    pub(crate) fn size(&self) -> usize {
        100 * self.mdp().states() + self.mdp().pairs() + self.mdp().transitions()
    }

    /// Whether a config's plans may add a criterion, such as a long horizon.
    pub(crate) fn is_from_config(&self) -> bool {
        self.source.is_some()
    }

    /// A config with this model in memory.
    pub(crate) fn config(&self) -> Config {
        match &self.source {
            Some(config) => Config::clone(config).with_problem(self.problem.clone()),
            None => Config::from_problem(self.problem.clone()),
        }
    }

    /// Reads something from the model, in time that follows its size.
    fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let model = self.clone();
        run(py, Effort::Size(self.size()), move |_| read(&model))
    }

    fn make(
        py: Python<'_>,
        effort: Effort,
        keys: PyBackedStr,
        read: impl FnOnce(&ReadOptions) -> Result<rl_models::Model, Error> + Send + 'static,
    ) -> PyResult<Self> {
        run(py, effort, move |observer| {
            let Reading {
                terminal,
                normalize,
                layout,
                columns,
                ignore,
                state_names,
                action_names,
                common,
            } = parse(&keys)?;
            // The names are given to the finished model.
            let number = |name: String| {
                let at = state_names.iter().flatten().position(|other| *other == name);
                at.map_or(name, |at| at.to_string())
            };
            let terminal = terminal.into_iter().map(number).collect();
            let layout = layout.as_deref().map(str::parse).transpose()?;
            let columns = columns.map_or(Ok(Default::default()), |columns| columns.parse())?;
            let costs = common.get("minimize").is_some_and(|flag| flag == true);
            let objective = costs.then_some(Objective::Minimize);
            let options = ReadOptions {
                terminal,
                normalize,
                layout,
                columns,
                ignore,
                objective,
                ..ReadOptions::default()
            };
            let mut model = read(&options)?;
            let notes = rl_models::unreachable_notes(&model.mdp);
            if state_names.is_some() || action_names.is_some() {
                let states =
                    state_names.map_or_else(|| model.mdp.state_labels().clone(), Labels::Names);
                let actions =
                    action_names.map_or_else(|| model.mdp.action_labels().clone(), Labels::Names);
                model.mdp = model.mdp.with_labels(states, actions)?;
            }
            let objective = model.objective.unwrap_or_default();
            let problem = Arc::new(Problem { objective, notes, ..model.into() });
            if common.is_empty() {
                return Ok(problem.into());
            }
            let mut config = Config::from_problem(problem);
            config.set_model(&options_of(common));
            Ok(config.problem(observer)?.into())
        })
    }

    fn build(mut config: Config, set: Settings, observer: &Observer) -> Result<Self, Error> {
        set.into_iter().try_for_each(|(key, value)| config.set_value(&key, value))?;
        Ok(Self { problem: config.problem(observer)?, source: Some(Arc::new(config)) })
    }

    fn with_mdp(&self, mdp: Mdp) -> Result<Self, Error> {
        let problem @ Problem { bandit: None, log: None, change: None, external: None, .. } =
            &*self.problem
        else {
            return Err(input(
                "a bandit, a log, an environment or a model that changes takes no new rewards",
            ));
        };
        // The settings no longer describe it.
        let mut problem = Problem { settings: Settings::new(), ..problem.clone() };
        problem.model.mdp = mdp;
        Ok(Self { problem: Arc::new(problem), source: self.source.clone() })
    }
}

pub(crate) fn options_of(keys: Settings) -> Options {
    keys.into_iter().fold(Options::default(), |options, (key, value)| options.with(&key, value))
}

/// A path, or the JSON of a config's keys.
#[derive(FromPyObject)]
pub(crate) struct Source(Option<PathBuf>, Option<PyBackedStr>);

impl Source {
    pub(crate) fn open(&self) -> Result<Config, Error> {
        match self {
            Self(Some(path), _) => Config::open(path),
            Self(None, keys) => {
                Config::from_json("config.toml", &parse(keys.as_deref().unwrap_or("{}"))?)
            }
        }
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn from_arrays(py: Python<'_>, p: Stack, r: Stack, keys: PyBackedStr) -> PyResult<Self> {
        Self::make(py, Effort::Size(p.size() + r.size()), keys, move |options| {
            Ok(rl_models::read_arrays(&p.array()?, &r.array()?, options)?)
        })
    }

    #[staticmethod]
    fn from_pairs(
        py: Python<'_>,
        states: Held<i64>,
        actions: Held<i64>,
        p: Stack,
        r: Held<f64>,
        keys: PyBackedStr,
    ) -> PyResult<Self> {
        Self::make(py, Effort::Size(p.size() + r.len()), keys, move |options| {
            Ok(rl_models::read_pairs(&states, &actions, &p.array()?, &r, options)?)
        })
    }

    #[staticmethod]
    fn from_frame(
        py: Python<'_>,
        columns: Vec<(String, Column)>,
        keys: PyBackedStr,
    ) -> PyResult<Self> {
        Self::make(py, Effort::UNKNOWN, keys, move |options| {
            let names = columns.iter().map(|(_, column)| column.names());
            let names = names.collect::<Result<Vec<_>, _>>()?;
            let cells = columns.iter().zip(&names);
            let frame =
                Frame::new(cells.map(|((title, column), names)| (&**title, column.cells(names))))?;
            Ok(rl_models::read_frame(&frame, options)?)
        })
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, text: PyBackedStr, keys: PyBackedStr) -> PyResult<Self> {
        Self::make(py, Effort::UNKNOWN, keys, move |options| {
            Ok(rl_models::read_json(text.to_string(), options)?)
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, source: Source, set: PyBackedStr, keys: PyBackedStr) -> PyResult<Self> {
        run(py, Effort::UNKNOWN, move |observer| {
            let mut config = source.open()?;
            config.set_model(&options_of(parse(&keys)?));
            Self::build(config, parse(&set)?, observer)
        })
    }

    /// Builds the model of the same config again, with some parameters changed.
    fn with_parameters(&self, py: Python<'_>, parameters: PyBackedStr) -> PyResult<Self> {
        let model = self.clone();
        run(py, Effort::UNKNOWN, move |observer| {
            let settings = &model.problem.settings;
            let source = model.source.filter(|_| !settings.is_empty());
            let source = source.ok_or(input("only a model straight from `load` has parameters"))?;
            let table = if settings["kind"] == "equations" { "model.parameters" } else { "model" };
            let keys = parse::<Settings>(&parameters)?.into_iter();
            let set = keys.map(|(key, value)| (format!("{table}.{key}"), value)).collect();
            Self::build(Config::clone(&source), set, observer)
        })
    }

    fn with_rewards(&self, py: Python<'_>, r: Stack) -> PyResult<Self> {
        self.read(py, move |model| {
            model.with_mdp(rl_models::with_rewards(model.mdp(), &r.array()?)?)
        })
    }

    fn with_pair_rewards(
        &self,
        py: Python<'_>,
        states: Held<i64>,
        actions: Held<i64>,
        r: Held<f64>,
    ) -> PyResult<Self> {
        self.read(py, move |model| {
            model.with_mdp(rl_models::with_pair_rewards(model.mdp(), &states, &actions, &r)?)
        })
    }

    /// Whether every pair that both models have goes on alike.
    fn agrees_with(&self, py: Python<'_>, other: Self) -> PyResult<bool> {
        self.read(py, move |model| {
            let (one, other) = (model.mdp(), other.mdp());
            Ok(one.states() == other.states()
                && one.space().iter().all(|pair| {
                    let twin = other.space().pair(pair.state, pair.action);
                    twin.is_none_or(|twin| {
                        one.row(pair.index).iter().eq(other.row(twin.index).iter())
                    })
                }))
        })
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.mdp().states(), self.mdp().action_labels().len())
    }

    #[getter]
    fn counts(&self) -> (usize, usize) {
        (self.mdp().pairs(), self.mdp().rows())
    }

    #[getter]
    fn gamma(&self) -> Option<f64> {
        self.problem.model.gamma.map(|gamma| gamma.get())
    }

    #[getter]
    fn max_episode_steps(&self) -> Option<u64> {
        self.problem.model.max_episode_steps
    }

    #[getter]
    fn minimize(&self) -> bool {
        self.problem.objective == Objective::Minimize
    }

    #[getter]
    fn reading(&self) -> &[String] {
        &self.problem.model.reading
    }

    #[getter]
    fn notes(&self) -> &[String] {
        &self.problem.notes
    }

    fn text(&self) -> String {
        self.problem.to_string()
    }

    /// The names of the states or actions as JSON: a list of names, and one for each variable.
    fn labels(&self, py: Python<'_>, of_actions: bool) -> PyResult<String> {
        let model = self.clone();
        run(py, Effort::Size(self.size() + self.shape().1), move |_| {
            let labels =
                if of_actions { model.mdp().action_labels() } else { model.mdp().state_labels() };
            let names = match labels {
                Labels::Range(range) => json!({ "start": range.start, "stop": range.end }),
                Labels::Numbers(numbers) => json!(numbers),
                _ => labels.iter().map(|label| label.to_string()).collect(),
            };
            let variables = labels.variables().map_or(&[][..], |variables| variables.columns());
            let variables = variables.iter().map(|variable| {
                let domain = match &variable.domain {
                    Domain::Numbers(numbers) => json!(numbers),
                    Domain::Names(names) => json!(names),
                };
                json!([variable.name, domain, variable.codes])
            });
            Ok(json!([names, variables.collect::<Json>()]).to_string())
        })
    }

    fn start<'py>(&self, py: Python<'py>) -> PyResult<Option<Vector<'py, f64>>> {
        let weights = self.read(py, |model| {
            let mut weights = vec![0.0; model.mdp().states()];
            let start = model.mdp().start();
            start.into_iter().flatten().for_each(|&(state, weight)| weights[state] = weight);
            Ok(start.map(|_| weights))
        })?;
        Ok(weights.map(|weights| weights.into_pyarray(py)))
    }

    /// The state, action and expected reward of each available pair.
    fn pairs<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Vector<'py, i64>, Vector<'py, i64>, Vector<'py, f64>)> {
        let (states, actions, rewards): (Vec<_>, Vec<_>, Vec<_>) = self.read(py, |model| {
            let pairs = model.mdp().space().iter();
            Ok(pairs
                .map(|p| (p.state as i64, p.action as i64, model.mdp().reward(p.index)))
                .collect())
        })?;
        Ok((states.into_pyarray(py), actions.into_pyarray(py), rewards.into_pyarray(py)))
    }

    /// The pair, successor, probability, reward and termination of each outcome.
    fn outcomes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let problem = self.problem.clone();
        type Columns = (Vec<u32>, Vec<u32>, Vec<f64>, Vec<f64>, Vec<bool>);
        let (pair, next, probability, reward, terminated): Columns =
            run(py, Effort::UNKNOWN, move |_| {
                let mdp = problem.mdp();
                let of = |pair| {
                    mdp.outcomes(pair).map(move |o| {
                        (pair as u32, o.next as u32, o.probability, o.reward, o.terminated)
                    })
                };
                Ok((0..mdp.pairs()).flat_map(of).collect())
            })?;
        Ok(vec![
            pair.into_pyarray(py).into_any(),
            next.into_pyarray(py).into_any(),
            probability.into_pyarray(py).into_any(),
            reward.into_pyarray(py).into_any(),
            terminated.into_pyarray(py).into_any(),
        ])
    }

    /// The number of actions, and the `indptr`, `indices`, `probs` and `rewards` of a sparse `.npz`.
    #[allow(clippy::type_complexity)]
    fn arrays<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(usize, Vector<'py, u32>, Vector<'py, u32>, Vector<'py, f64>, Vector<'py, f64>)>
    {
        let problem = self.problem.clone();
        let SparseArrays { actions, indptr, indices, probs, rewards, .. } =
            run(py, Effort::UNKNOWN, move |_| {
                Ok(SparseArrays::new(problem.mdp(), problem.objective)?)
            })?;
        let (indptr, indices) = (indptr.into_pyarray(py), indices.into_pyarray(py));
        Ok((actions, indptr, indices, probs.into_pyarray(py), rewards.into_pyarray(py)))
    }
}
