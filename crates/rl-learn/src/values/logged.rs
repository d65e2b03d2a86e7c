//! Values that write down their updates, for following a method by hand.

use crate::{
    ActionValues, Among, Behaviour, Eligibility, Experiment, Learner, Method, StateValues, Table,
    Transition, Values,
};
use rl_core::{Environment, Error, Generator, Pair, Space};

/// One update, with its numbers. Its target is `before + delta`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Update {
    /// The pair whose estimate, or whose state's, was compared with a target.
    pub pair: Pair,
    /// That estimate.
    pub before: f64,
    /// The error δ.
    pub delta: f64,
    /// The importance-sampling ratio ρ, if the update was weighted by one.
    pub rho: Option<f64>,
    /// The step size α, unless the update went by traces.
    pub alpha: Option<f64>,
    /// The estimate afterwards.
    pub after: f64,
    /// The other entries of the table that changed, each with its value before and after.
    pub others: Vec<(usize, f64, f64)>,
}

/// Values that behave as `V` does, and keep their [`Update`]s. Each update copies the table twice.
#[derive(Clone, Debug)]
pub struct Logged<V> {
    values: V,
    updates: Vec<Update>,
    /// How many more updates to keep.
    room: usize,
}

impl<M, V: Values<State = usize>, B> Learner<M, V, B> {
    /// The first `count` updates of an experiment's first run, or as many as its budget has, each with
    /// the step after which it was made and that step's number, from 1.
    pub fn first_updates(
        self,
        experiment: &Experiment,
        env: impl Environment,
        count: usize,
    ) -> Result<Vec<(u64, Transition, Update)>, Error>
    where
        M: Method<Logged<V>, B>,
        B: Behaviour<Logged<V>>,
    {
        let logged = self.map_values(|values| Logged { values, updates: Vec::new(), room: count });
        let (mut run, mut found) = (experiment.single(logged, env, 0)?, Vec::new());
        let (mut steps, mut time) = (0, 0);
        while found.len() < count && time < experiment.budget.length() {
            let step = run.step()?;
            steps += 1;
            time += u64::from(step.ends() || experiment.budget.clock() == crate::Clock::Steps);
            found.extend(run.agent.values.updates.drain(..).map(|update| (steps, step, update)));
        }
        Ok(found)
    }
}

impl<V: Values<State = usize>> Logged<V> {
    /// Makes an update, which returns its step size, and keeps it.
    fn log(
        &mut self,
        pair: Pair,
        rho: Option<f64>,
        delta: f64,
        update: impl FnOnce(&mut V) -> Option<f64>,
    ) {
        let Some(room) = self.room.checked_sub(1) else {
            update(&mut self.values);
            return;
        };
        let (old, before) = (self.table(), self.get(pair));
        let alpha = update(&mut self.values);
        let (new, after) = (self.table(), self.get(pair));
        let own = if matches!(new, Table::States(_)) { pair.state } else { pair.index };
        let entries = old.as_slice().iter().zip(new.as_slice()).enumerate();
        let others = entries.map(|(entry, (&old, &new))| (entry, old, new));
        let others = others.filter(|&(entry, old, new)| entry != own && old != new).collect();
        self.updates.push(Update { pair, before, delta, rho, alpha, after, others });
        self.room = room;
    }

    fn log_without_traces(&mut self, pair: Pair, rho: Option<f64>, delta: f64) {
        self.log(pair, rho, delta, |values| {
            let alpha = values.step_size(pair);
            values.add(pair, alpha * (rho.unwrap_or(1.0) * delta));
            Some(alpha)
        });
    }
}

impl<V: Values<State = usize>> Values for Logged<V> {
    type State = usize;

    fn update(&mut self, pair: Pair, delta: f64) {
        self.log_without_traces(pair, None, delta);
    }

    fn update_off_policy(&mut self, pair: Pair, rho: f64, delta: f64) {
        self.log_without_traces(pair, Some(rho), delta);
    }

    fn observe(&mut self, state: usize) {
        self.values.observe(state);
    }

    fn space(&self) -> &Space {
        self.values.space()
    }

    fn get(&self, pair: Pair) -> f64 {
        self.values.get(pair)
    }

    fn step_size(&mut self, pair: Pair) -> f64 {
        self.values.step_size(pair)
    }

    fn add(&mut self, pair: Pair, change: f64) {
        self.values.add(pair, change);
    }

    fn tick(&mut self, ended: bool) {
        self.values.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.values.start(rng);
    }

    fn table(&self) -> Table {
        self.values.table()
    }
}

impl<V: StateValues<State = usize>> StateValues for Logged<V> {
    fn value(&self, state: usize) -> f64 {
        self.values.value(state)
    }
}

impl<V: ActionValues<State = usize>> ActionValues for Logged<V> {
    fn with_row<T>(&self, state: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        self.values.with_row(state, read)
    }

    fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        self.values.pick(state, among, word)
    }
}

impl<V: Eligibility<State = usize>> Eligibility for Logged<V> {
    fn update_traced(&mut self, pair: Pair, delta: f64, ahead: f64) {
        self.log(pair, None, delta, |values| {
            values.update_traced(pair, delta, ahead);
            None
        });
    }

    fn clear_traces(&mut self) {
        self.values.clear_traces();
    }
}
