//! A user's Gymnasium environment, as learners meet it.

use crate::worker::attach;
use pyo3::prelude::*;
use rl_cli::Config;
use rl_core::{Cancelled, Domain, Environment, Error, Generator, Labels, Observer};
use rl_core::{Pair, Space, Step, Variables};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The package's `Adapter`, which numbers the observations and actions.
#[derive(FromPyObject)]
pub(crate) struct Adapter {
    reset: Py<PyAny>,
    step: Py<PyAny>,
    /// The name, first value and number of values of each part of an observation.
    variables: Vec<(String, i64, u32)>,
    /// The first action, and their number.
    actions: (i64, u32),
}

/// Where the first exception of an environment waits for the caller.
pub(crate) type Raised = Arc<OnceLock<PyErr>>;

impl Adapter {
    /// Puts the environment into a config. Runs share it, so they must be played on one thread.
    pub(crate) fn enter(
        self,
        config: Config,
        observer: Observer,
        raised: Raised,
    ) -> Result<Config, rl_cli::Error> {
        let values = |first: i64, count: u32| first..first.saturating_add(count.into());
        let states = match &self.variables[..] {
            &[(_, first, count)] => labels(values(first, count)),
            parts => {
                Labels::Variables(Variables::product(parts.iter().map(|(name, first, count)| {
                    (name.as_str(), Domain::integers(values(*first, *count)))
                }))?)
            }
        };
        let (actions, adapter) = (labels(values(self.actions.0, self.actions.1)), Arc::new(self));
        config.with_environment(states, actions, move |space| {
            Box::new(Gymnasium {
                adapter: adapter.clone(),
                space: space.clone(),
                observer: observer.clone(),
                raised: raised.clone(),
                seeded: false,
                truncated: false,
            })
        })
    }
}

fn labels(values: Range<i64>) -> Labels {
    match u64::try_from(values.start) {
        Ok(first) => Labels::Range(first..values.end as u64),
        Err(_) => Labels::names(values.map(|value| value.to_string())),
    }
}

struct Gymnasium {
    adapter: Arc<Adapter>,
    space: Space,
    observer: Observer,
    raised: Raised,
    seeded: bool,
    truncated: bool,
}

impl Gymnasium {
    /// Calls Python. An exception cancels the experiment, and what is returned is then not used.
    fn call<T: Default>(&self, call: impl FnOnce(Python<'_>, &Adapter) -> PyResult<T>) -> T {
        let called = self.observer.check().ok().and_then(|()| {
            attach(|py| call(py, &self.adapter).map_err(|error| drop(self.raised.set(error))).ok())?
        });
        called.unwrap_or_else(|| {
            self.observer.cancel();
            T::default()
        })
    }
}

impl Environment for Gymnasium {
    fn space(&self) -> &Space {
        &self.space
    }

    fn start(&mut self, _: &mut Generator) {
        self.seeded = false;
    }

    fn reset(&mut self, rng: &mut Generator) -> usize {
        // Gymnasium is seeded once, here for each run, and then follows its own generator.
        let seed = (!self.seeded).then(|| rng.word());
        (self.seeded, self.truncated) = (true, false);
        self.call(|py, adapter| adapter.reset.bind(py).call1((seed,))?.extract())
    }

    fn step(&mut self, pair: Pair, _: &mut Generator) -> Step {
        let (next, reward, terminated, truncated) =
            self.call(|py, adapter| adapter.step.bind(py).call1((pair.action,))?.extract());
        self.truncated = truncated;
        Step { reward, next, terminated }
    }

    fn truncated(&self) -> bool {
        self.truncated
    }

    fn check(&mut self) -> Result<(), Error> {
        self.observer.check().map_err(|Cancelled| Cancelled.into())
    }
}
