//! Experiments, and the `rl` command.

use crate::environment::{Adapter, Raised};
use crate::model::{Model, Source, Vector};
use crate::solution::{Solution, likeliest};
use crate::worker::{self, Effort};
use crate::{input, parse};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rl_cli::results::{self, Cell, Learning};
use rl_cli::{Destination, Error, Report, Settings};
use rl_core::{Cancelled, Observer};
use std::cell::RefCell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// `binary` is this module's file: the running program is the interpreter.
#[pyfunction]
pub(crate) fn command(py: Python<'_>, arguments: Vec<OsString>, binary: PathBuf) -> u8 {
    worker::IS_COMMAND.store(true, Relaxed);
    py.detach(|| rl_cli::command(arguments, Some(binary)))
}

/// `out` is a folder, whether it gets a report, and this module's file. Also returns where the
/// folder's earlier results were moved.
#[pyfunction]
pub(crate) fn run(
    py: Python<'_>,
    source: Source,
    set: PyBackedStr,
    model: Option<Model>,
    env: Option<Adapter>,
    out: Option<(PathBuf, bool, PathBuf)>,
    threads: usize,
) -> PyResult<(Results, Vec<PathBuf>)> {
    let (raised, calls_python) = (Raised::default(), env.is_some());
    let slot = raised.clone();
    let job = move |observer: &Observer| {
        let mut config = source.open()?;
        if let Some(model) = model {
            config = config.with_problem(model.problem);
        }
        if let Some(env) = env {
            config = env.enter(config, observer.clone(), slot)?;
        }
        for (key, value) in parse::<Settings>(&set)? {
            config.set_value(&key, value)?;
        }
        let experiment = config.resolve_observed(observer)?;
        experiment.check_work()?;
        let moved = RefCell::new(Vec::new());
        let results = match out {
            None => experiment.keeping_runs().run()?,
            Some((folder, report, binary)) => {
                let mut to = Destination::new(folder);
                (to.report, to.binary) = (report, Some(binary));
                experiment.run_into(&to, |earlier| moved.borrow_mut().push(earlier.into()))?.results
            }
        };
        Ok((Results(Arc::new(results)), moved.into_inner()))
    };
    let outcome = match calls_python {
        false => worker::run(py, Effort::Threads(threads), job),
        true => worker::run(py, Effort::Threads(1), |observer| {
            worker::keeping_thread(|| job(observer)).ok_or(Cancelled)?
        }),
    };
    raised.get().map_or(outcome, |error| Err(error.clone_ref(py)))
}

/// The results of a whole config.
#[pyclass(frozen, module = "tabular_rl._engine")]
pub(crate) struct Results(Arc<results::Results>);

impl Results {
    fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&results::Results) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let results = self.0.clone();
        worker::run(py, Effort::UNKNOWN, move |_| read(&results))
    }
}

/// A curve's learner, metric and unit, and the numbers of its rows.
type Rows<'py> = (String, String, &'static str, Vector<'py, f64>);

impl Results {
    fn rows<'py>(
        &self,
        py: Python<'py>,
        numbers: fn(&results::Curve) -> Vec<f64>,
    ) -> PyResult<Vec<Rows<'py>>> {
        let curves: Vec<_> = self.read(py, move |results| {
            let curves = results.learners.iter().flat_map(|cell| {
                let curves = cell.result.curves.iter();
                curves.map(|c| (cell.name.clone(), c.metric.clone(), c.unit(), numbers(c)))
            });
            Ok(curves.collect())
        })?;
        Ok(curves
            .into_iter()
            .map(|(a, b, c, numbers)| (a, b, c, numbers.into_pyarray(py)))
            .collect())
    }
}

#[pymethods]
impl Results {
    #[getter]
    fn troubles(&self) -> Vec<String> {
        self.0.troubles()
    }

    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |results| Ok(results.to_string()))
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |results| serde_json::to_string(&results.summary()).map_err(input))
    }

    /// The page, and the name, caption and SVG of each figure.
    #[allow(clippy::type_complexity)]
    fn report(&self, py: Python<'_>) -> PyResult<(String, Vec<(String, String, String)>)> {
        self.read(py, |results| {
            let Report { html, figures, .. } = Report::standalone(results);
            Ok((html, figures.into_iter().map(|f| (f.name, f.caption, f.svg)).collect()))
        })
    }

    fn inline_report(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |results| Ok(Report::inline(results)))
    }

    fn plans(&self, py: Python<'_>) -> PyResult<Vec<(String, Solution)>> {
        let solution = |cell: &Cell<_>| (cell.name.clone(), Solution(Arc::new(cell.clone())));
        self.read(py, move |results| Ok(results.plans.iter().map(solution).collect()))
    }

    fn learners(&self, py: Python<'_>) -> PyResult<Vec<(String, Learned)>> {
        let shared = self.0.clone();
        self.read(py, move |results| {
            let cells = results.learners.iter().enumerate();
            Ok(cells.map(|(at, cell)| (cell.name.clone(), Learned(shared.clone(), at))).collect())
        })
    }

    /// Each point's x, mean, se, n, median and failed.
    fn curves<'py>(&self, py: Python<'py>) -> PyResult<Vec<Rows<'py>>> {
        self.rows(py, |curve| {
            let row = |(&x, p): (&u64, &results::Estimate)| {
                [x as f64, p.mean, p.se, p.n as f64, p.median.unwrap_or(f64::NAN), p.failed as f64]
            };
            curve.x.iter().zip(&curve.points).flat_map(row).collect()
        })
    }

    /// Each run's number, score, overall, window and last.
    fn runs<'py>(&self, py: Python<'py>) -> PyResult<Vec<Rows<'py>>> {
        self.rows(py, |curve| {
            let row = |(run, of): (usize, &results::Scores)| {
                let score = if curve.scored_at_end { of.last } else { of.window };
                [run as f64, score, of.overall, of.window, of.last]
            };
            curve.runs.iter().enumerate().flat_map(row).collect()
        })
    }
}

/// One learner out of some results.
#[pyclass(frozen, module = "tabular_rl._engine")]
pub(crate) struct Learned(Arc<results::Results>, usize);

impl Learned {
    fn cell(&self) -> &Cell<Learning> {
        &self.0.learners[self.1]
    }
}

#[pymethods]
impl Learned {
    #[getter]
    fn model(&self) -> Model {
        self.cell().problem.clone().into()
    }

    /// The mean values, the first run's action values if it has any, and its greedy policy.
    #[allow(clippy::type_complexity)]
    fn tables<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Vector<'py, f64>, Option<Vector<'py, f64>>, Option<Vector<'py, i64>>)> {
        let learned = Self(self.0.clone(), self.1);
        let (values, q, policy) = worker::run(py, Effort::Size(self.model().size()), move |_| {
            let Cell { problem, result, .. } = learned.cell();
            let values: Vec<_> = result.values.iter().map(|value| value.mean).collect();
            let q = result.by_pair().then(|| result.first_table.as_slice().to_vec());
            Ok((values, q, result.policy.as_ref().map(|p| likeliest(problem.mdp().space(), p))))
        })?;
        Ok((
            values.into_pyarray(py),
            q.map(|q| q.into_pyarray(py)),
            policy.map(|p| p.into_pyarray(py)),
        ))
    }
}
