//! An environment that a program supplies, of which there is no model.

use crate::results::Problem;
use crate::{Config, Error};
use rl_core::{Arrays, Environment, Generator, Labels, Pair, Rows, Space, Step};
use rl_learn::Agent;
use rl_models::{Model, limits};
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

type Boxed = Box<dyn Environment + Send + Sync>;

/// An environment that learners meet in place of a problem's model. A clone is made anew.
pub struct External {
    make: Arc<dyn Fn(&Space) -> Boxed + Send + Sync>,
    inner: Boxed,
}

impl Config {
    /// Makes the learners meet environments from `make`, in which every state offers every action.
    /// `[model]` gives only `gamma` and `max_episode_steps`, and nothing is planned or scored
    /// against an exact answer. Each thread plays one run at a time.
    pub fn with_environment(
        self,
        states: Labels,
        actions: Labels,
        make: impl Fn(&Space) -> Boxed + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let pairs = states.len().saturating_mul(actions.len());
        if pairs > limits::TRANSITIONS {
            let limit = limits::TRANSITIONS;
            return Err(Error::input(format_args!(
                "{pairs} state–action pairs are more than the limit of {limit}"
            )));
        }
        // This model only names the states and actions: each pair ends the episode at once.
        let arrays = Arrays {
            pair_offsets: (0..=states.len()).map(|state| (state * actions.len()) as u32).collect(),
            actions: (0..actions.len() as u32).cycle().take(pairs).collect(),
            reward: vec![0.0; pairs],
            row_of: vec![0; pairs],
            row_offsets: vec![0, 1],
            next: vec![0],
            probability: vec![1.0],
            terminated: vec![true],
            ..Arrays::default()
        };
        let mdp = Rows::from_arrays(states, actions, arrays)?.build()?;
        let external = Some(External { inner: make(mdp.space()), make: Arc::new(make) });
        Ok(self.in_memory(Arc::new(Problem { external, ..Model::from(mdp).into() })))
    }
}

impl Problem {
    /// Fails if there is only an environment, and so nothing to plan in.
    pub(crate) fn check_modelled(&self) -> Result<(), Error> {
        match self.external {
            Some(_) => Err(Error::input("an environment without a model has no exact answer")),
            None => Ok(()),
        }
    }
}

impl Clone for External {
    fn clone(&self) -> Self {
        Self { make: self.make.clone(), inner: (self.make)(self.space()) }
    }
}

/// Stored work is keyed by this text. It never repeats, since the environment may have changed.
impl fmt::Debug for External {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("External").field(&SystemTime::now()).finish()
    }
}

impl Environment for External {
    fn space(&self) -> &Space {
        self.inner.space()
    }

    fn reset(&mut self, rng: &mut Generator) -> usize {
        self.inner.reset(rng)
    }

    fn step(&mut self, pair: Pair, rng: &mut Generator) -> Step {
        self.inner.step(pair, rng)
    }

    fn start(&mut self, rng: &mut Generator) {
        self.inner.start(rng);
    }

    fn reset_to(&mut self, state: usize) -> Option<usize> {
        self.inner.reset_to(state)
    }

    fn truncated(&self) -> bool {
        self.inner.truncated()
    }

    fn check(&mut self) -> Result<(), rl_core::Error> {
        self.inner.check()
    }

    fn episodic(&self) -> bool {
        self.inner.episodic()
    }
}

/// An agent whose type is forgotten, so that the runner is compiled only once for an [`External`].
pub(super) trait AnyAgent: Agent + Send + Sync {
    fn boxed(&self) -> Box<dyn AnyAgent>;
}

impl<A: Agent + Clone + Send + Sync + 'static> AnyAgent for A {
    fn boxed(&self) -> Box<dyn AnyAgent> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn AnyAgent> {
    fn clone(&self) -> Self {
        (**self).boxed()
    }
}
