//! Solving, and reading the answer.

use crate::arrays::{Held, Stack};
use crate::model::{Model, Vector, options_of};
use crate::worker::{Effort, run};
use crate::{input, parse};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rl_cli::results::{Cell, Choices, Criterion, Plan};
use rl_cli::{Error, Options};
use rl_core::{Mdp, Policy, Space};
use std::sync::Arc;

/// A policy as the package passes it.
#[derive(FromPyObject)]
pub(crate) enum Given {
    Solved(Solution),
    Actions(Held<i64>),
    Probabilities(Stack),
}

impl Given {
    fn schedule(&self, mdp: &Mdp) -> Result<Vec<(usize, Policy)>, Error> {
        let policy = match self {
            Self::Actions(actions) => rl_models::policy_from_actions(mdp, actions)?,
            Self::Probabilities(table) => rl_models::policy_from_array(mdp, &table.array()?)?,
            Self::Solved(Solution(cell)) => {
                let space = cell.problem.mdp().space();
                let steps = cell.result.schedule(space);
                return steps
                    .map(|(step, choices)| Ok((step, choices.to_policy(space)?)))
                    .collect();
            }
        };
        Ok(vec![(0, policy)])
    }
}

/// `quick` says that the options cannot make a small model take long.
#[pyfunction]
pub(crate) fn solve(
    py: Python<'_>,
    model: Model,
    keys: PyBackedStr,
    values: Vec<(String, Held<f64>)>,
    policies: Vec<(String, Given)>,
    threads: usize,
    quick: bool,
) -> PyResult<Solution> {
    let quick = quick && threads == 0 && !model.is_from_config();
    let effort = if quick { Effort::Size(model.size()) } else { Effort::Threads(threads) };
    run(py, effort, move |observer| {
        let with_values = |options: Options, (key, values): &(String, Held<f64>)| {
            options.with_values(key, values.to_vec())
        };
        let mut options = values.iter().fold(options_of(parse(&keys)?), with_values);
        for (key, policy) in &policies {
            options = options.with_policy(key, policy.schedule(model.mdp())?);
        }
        Ok(Solution(Arc::new(model.config().solve(&options, observer)?)))
    })
}

/// The answer of one plan.
#[pyclass(frozen, from_py_object, module = "tabular_rl._engine")]
#[derive(Clone)]
pub(crate) struct Solution(pub(crate) Arc<Cell<Plan>>);

impl Solution {
    fn read<T: Send + 'static>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&Cell<Plan>) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<T> {
        let cell = self.0.clone();
        run(py, Effort::Size(self.model().size()), move |_| read(&cell))
    }

    /// Reads something whose cost follows the number of states.
    fn by_state<'py, T: Element + 'static>(
        &self,
        py: Python<'py>,
        read: impl FnOnce(&Mdp, &Plan) -> Result<Vec<T>, Error> + Send + 'static,
    ) -> PyResult<Vector<'py, T>> {
        let cell = self.0.clone();
        let effort = Effort::Size(cell.result.values.len());
        Ok(run(py, effort, move |_| read(cell.problem.mdp(), &cell.result))?.into_pyarray(py))
    }

    fn vector<'py, T: Element + 'static>(
        &self,
        py: Python<'py>,
        read: impl FnOnce(&Mdp, &Plan) -> Result<Vec<T>, Error> + Send + 'static,
    ) -> PyResult<Vector<'py, T>> {
        Ok(self.read(py, |cell| read(cell.problem.mdp(), &cell.result))?.into_pyarray(py))
    }
}

/// The first of the likeliest actions in each state, or −1 where it is terminal.
pub(crate) fn likeliest(space: &Space, choices: &Choices) -> Vec<i64> {
    let mut choices = choices.iter().peekable();
    let action = |state| {
        let of_state = std::iter::from_fn(|| choices.next_if(|c| c.0 < space.range(state).end));
        let best = of_state.reduce(|a, b| if b.1 > a.1 { b } else { a });
        best.map_or(-1, |(pair, _)| space.action(pair) as i64)
    };
    (0..space.states()).map(action).collect()
}

fn by_pair(mdp: &Mdp, choices: &Choices) -> Vec<f64> {
    let mut probabilities = vec![0.0; mdp.pairs()];
    choices.iter().for_each(|(pair, p)| probabilities[pair] = p);
    probabilities
}

fn policy_at(space: &Space, plan: &Plan, step: usize) -> Result<Vec<i64>, Error> {
    if let Criterion::Horizon { steps, .. } = plan.criterion
        && step >= steps
    {
        return Err(input(format!("the steps of this horizon are 0 to {}, not {step}", steps - 1)));
    }
    let mut actions = likeliest(space, &plan.policy);
    for (_, changes) in plan.later.iter().take_while(|(from, _)| *from <= step) {
        for state in changes.iter().map(|(pair, _)| space.pair_at(pair).state) {
            actions[state] =
                changes.likeliest(space, state).map_or(-1, |pair| space.action(pair) as i64);
        }
    }
    Ok(actions)
}

#[pymethods]
impl Solution {
    #[getter]
    fn model(&self) -> Model {
        self.0.problem.clone().into()
    }

    /// The method, the reason for stopping, the iterations, the error bound, the start value and
    /// the gain.
    #[getter]
    fn facts(&self) -> (&str, &str, u64, f64, Option<f64>, Option<f64>) {
        let Plan { method, stop, iterations, error_bound, start_value, gain, .. } = &self.0.result;
        (method.name(), stop.name(), *iterations, *error_bound, *start_value, *gain)
    }

    #[getter]
    fn notes(&self) -> &[String] {
        &self.0.result.notes
    }

    #[getter]
    fn trouble(&self) -> Option<String> {
        self.0.result.trouble()
    }

    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |cell| Ok(cell.to_string()))
    }

    fn values<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.by_state(py, |_, plan| Ok(plan.values.clone()))
    }

    fn gains<'py>(&self, py: Python<'py>) -> PyResult<Option<Vector<'py, f64>>> {
        let gains = self.read(py, |cell| Ok(cell.result.gains.clone()))?;
        Ok(gains.map(|gains| gains.into_pyarray(py)))
    }

    fn policy<'py>(&self, py: Python<'py>, step: usize) -> PyResult<Vector<'py, i64>> {
        self.by_state(py, move |mdp, plan| policy_at(mdp.space(), plan, step))
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.vector(py, |mdp, plan| Ok(by_pair(mdp, &plan.policy)))
    }

    fn ties<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.vector(py, |mdp, plan| Ok(by_pair(mdp, &plan.best)))
    }

    fn q<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.vector(py, |mdp, plan| plan.q_values(mdp))
    }

    fn stationary<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.vector(py, |mdp, plan| plan.stationary_distribution(mdp))
    }

    fn occupancy<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py, f64>> {
        self.vector(py, |mdp, plan| plan.discounted_occupancy(mdp))
    }

    /// The gaps, the start gap, their error bound, whether the policy is optimal, and its mistakes.
    #[allow(clippy::type_complexity)]
    fn grade<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Option<(Vector<'py, f64>, Option<f64>, f64, Option<bool>, Vector<'py, i64>)>>
    {
        let Some(grade) = &self.0.result.grade else { return Ok(None) };
        let gaps = self.by_state(py, |_, plan| {
            Ok(plan.grade.iter().flat_map(|g| &g.gaps).copied().collect())
        })?;
        let mistakes = self.by_state(py, |_, plan| {
            Ok(plan.grade.iter().flat_map(|g| &g.mistakes).map(|&state| state as i64).collect())
        })?;
        Ok(Some((gaps, grade.start_gap, grade.error_bound, grade.optimal, mistakes)))
    }

    /// The object that `rl solve --json` prints, without the times.
    fn json(&self, py: Python<'_>) -> PyResult<String> {
        self.read(py, |cell| serde_json::to_string(&cell.summary()).map_err(input))
    }
}
