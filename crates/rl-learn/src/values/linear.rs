//! Values that are linear in features (Sutton and Barto, §9.4 and §10.1).

use super::weights::{Four, Slots};
use crate::parts::greedy::{self, Among};
use crate::{ActionValues, Initial, Rate, Schedule, StateValues, Table, Values};
use rl_core::{Cached, Error, FeatureMatrix, Features, Generator, Observation, Pair, Space};
use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

/// V(s) = w·x(s).
pub type LinearV<F = FeatureMatrix, S = usize> = Linear<F, S, f64>;

/// Q(s, a) = wₐ·x(s). The weights are in order of feature, then of action.
pub type LinearQ<F = FeatureMatrix, S = usize> = Linear<F, S, Four>;

/// The most weights.
const MAX_WEIGHTS: usize = 100_000_000;

/// Estimates that are linear in the features `F` of a state `S`, so that their gradient is x(s).
///
/// A tabular method becomes its gradient or semi-gradient form when it is given these
/// [in place of its table](crate::Learner::with_values). A step size that goes by visits counts those
/// of a weight if the features are [one-hot](Features::is_one_hot). Otherwise it counts all updates,
/// since step sizes that differ between states would move the point of convergence.
#[derive(Clone, Debug)]
pub struct Linear<F, S, W> {
    space: Space,
    pub(super) features: Cached<F, S>,
    initial: Initial,
    alpha: Rate,
    /// For Q, every feature's weights for the first four actions, then for the next four, and so on.
    pub(super) weights: Vec<W>,
    /// How many weights a feature has.
    actions: usize,
    /// Whether there are at most four actions, and every state that has any has them all.
    narrow: bool,
}

impl<F: Features<S>, S: Observation, W: Slots> Linear<F, S, W> {
    /// Estimates with the given first weights and step size.
    pub fn new(
        space: &Space,
        features: F,
        initial: &Initial,
        alpha: Schedule,
    ) -> Result<Self, Error> {
        let (actions, mut states) =
            (if W::LEN > 1 { space.actions() } else { 1 }, 0..space.states());
        let count = features.count().saturating_mul(actions);
        if count > MAX_WEIGHTS {
            let message = format!("{count} weights are more than the {MAX_WEIGHTS} allowed");
            return Err(Error::Invalid(message));
        } else if !states.clone().filter_map(S::numbered).all(|state| features.covers(state)) {
            return Err(Error::Invalid("the features were made for other states".into()));
        } else if let Initial::Given(weights) = initial {
            Error::check_length("initial weights", count, weights.len())?;
        }
        let mut values = Self {
            space: space.clone(),
            alpha: Rate::step_size(alpha, if features.is_one_hot() { count } else { 1 })?,
            features: Cached::new(features),
            initial: initial.clone(),
            weights: Vec::new(),
            actions,
            narrow: actions <= W::LEN
                && states.all(|s| [0, actions].contains(&space.range(s).len())),
        };
        values.set_weights(&initial.entries(count)?);
        Ok(values)
    }

    /// The features.
    pub fn features(&self) -> &F {
        self.features.features()
    }

    fn set_weights(&mut self, all: &[f64]) {
        let block = |first| {
            let rows = all.chunks(self.actions);
            rows.map(move |row| W::from_fn(|slot| row.get(first + slot).copied().unwrap_or(0.0)))
        };
        self.weights = (0..self.actions).step_by(W::LEN).flat_map(block).collect();
    }

    /// Where the weights of an action are.
    #[inline(always)]
    pub(super) fn block(&self, action: usize) -> Range<usize> {
        if W::LEN == 1 || self.narrow {
            return 0..self.weights.len();
        }
        let (block, count) = (action / W::LEN, self.features.count());
        block * count..(block + 1) * count
    }

    /// The values of an action and of those beside it.
    #[inline(always)]
    pub(super) fn dot(&self, state: S, action: usize) -> W {
        self.features.dot(state, &self.weights[self.block(action)])
    }
}

impl<F, S> LinearV<F, S> {
    /// w.
    pub fn as_slice(&self) -> &[f64] {
        &self.weights
    }

    /// w, to be changed.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.weights
    }
}

impl<F: Features<S>, S: Observation, W: Slots> Values for Linear<F, S, W> {
    type State = S;

    #[inline(always)]
    fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    fn observe(&mut self, state: S) {
        self.features.observe(state);
    }

    #[inline(always)]
    fn get(&self, pair: Pair<S>) -> f64 {
        self.dot(pair.state, pair.action).slot(pair.action)
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair<S>) -> f64 {
        #[cold]
        #[inline(never)]
        fn group<S>(features: &impl Features<S>, state: S) -> usize {
            let mut group = 0;
            features.for_each(state, |i, _| group = i);
            group
        }
        let action = if W::LEN > 1 { pair.action } else { 0 };
        self.alpha.visit(match self.alpha.counts_visits() && self.features.is_one_hot() {
            true => group(&self.features, pair.state) * self.actions + action,
            false => 0,
        })
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair<S>, change: f64) {
        let block = self.block(pair.action);
        self.features.add(pair.state, W::only(pair.action, change), &mut self.weights[block]);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        if let Some(weights) = self.initial.draw(self.features.count() * self.actions, rng) {
            self.set_weights(&weights);
        }
    }

    /// The estimate of every state or pair; or the weights, if states are more than their numbers.
    fn table(&self) -> Table {
        let space = &self.space;
        let q = |state, action| Some(self.dot(S::numbered(state)?, action).slot(action) + 0.0);
        let v = |state| if space.is_terminal(state) { Some(0.0) } else { q(state, 0) };
        let table = match W::LEN {
            1 => (0..space.states()).map(v).collect::<Option<_>>().map(Table::States),
            _ => {
                space.iter().map(|p| q(p.state, p.action)).collect::<Option<_>>().map(Table::Pairs)
            }
        };
        table.unwrap_or_else(|| Table::Weights(self.weights()))
    }

    fn weights(&self) -> Vec<f64> {
        let mut all = vec![0.0; self.features.count() * self.actions];
        for action in 0..self.actions {
            for (row, w) in all.chunks_mut(self.actions).zip(&self.weights[self.block(action)]) {
                row[action] = w.slot(action);
            }
        }
        all
    }
}

impl<F: Features<S>, S: Observation> StateValues for LinearV<F, S> {
    #[inline(always)]
    fn value(&self, state: S) -> f64 {
        self.features.dot(state, &self.weights)
    }
}

/// Linear action values, with or without traces.
pub trait ByFours: Values {
    /// The number of actions, if it is at most four and every state that has any has them all.
    fn narrow(&self) -> Option<usize>;

    /// Q(s, ·) for the block of four actions that this one is in.
    fn four(&self, state: Self::State, action: usize) -> Four;

    /// [`add`](Values::add) for the first four actions.
    fn add_four(&mut self, state: Self::State, changes: Four);
}

impl<F: Features<S>, S: Observation> ByFours for LinearQ<F, S> {
    #[inline(always)]
    fn narrow(&self) -> Option<usize> {
        self.narrow.then_some(self.actions)
    }

    #[inline(always)]
    fn four(&self, state: S, action: usize) -> Four {
        self.dot(state, action)
    }

    #[inline(always)]
    fn add_four(&mut self, state: S, changes: Four) {
        self.features.add(state, changes, &mut self.weights);
    }
}

#[inline(never)]
fn with_wide_row<Q: ByFours, T>(q: &Q, state: Q::State, read: impl FnOnce(&[f64]) -> T) -> T {
    let (pairs, mut short, mut long) = (q.space().available(state.index()), [0.0; 32], Vec::new());
    let row = short.get_mut(..pairs.len()).unwrap_or_else(|| {
        long.resize(pairs.len(), 0.0);
        &mut long
    });
    let (mut block, mut four) = (usize::MAX, Four([0.0; 4]));
    for (value, Pair { action, .. }) in row.iter_mut().zip(pairs) {
        if block != action / 4 {
            (block, four) = (action / 4, q.four(state, action));
        }
        *value = four.slot(action);
    }
    read(row)
}

impl<Q: ByFours> ActionValues for Q {
    #[inline(always)]
    fn with_row<T>(&self, state: Q::State, read: impl FnOnce(&[f64]) -> T) -> T {
        match self.narrow() {
            Some(_) => read(&self.four(state, 0).0[..self.space().range(state.index()).len()]),
            None => with_wide_row(self, state, read),
        }
    }

    #[inline(always)]
    fn max(&self, state: Q::State) -> f64 {
        match self.narrow().filter(|_| !self.space().is_terminal(state.index())) {
            Some(actions) => greedy::search_first(self.four(state, 0).0, actions).0,
            None => with_wide_row(self, state, greedy::maximum),
        }
    }

    #[inline(always)]
    fn pick(&self, state: Q::State, among: Among, word: u32) -> Pair<Q::State> {
        self.pick_valued(state, among, word).0
    }

    #[inline(always)]
    fn pick_valued(&self, state: Q::State, among: Among, word: u32) -> (Pair<Q::State>, f64) {
        let Some(actions) = self.narrow() else {
            cold_path();
            let (slot, value) = with_wide_row(self, state, |row| {
                let slot = greedy::pick(row, among, word);
                (slot, row[slot])
            });
            return (self.pair(state, slot), value);
        };
        let four = self.four(state, 0);
        let (max, ties) = greedy::search_first(four.0, actions);
        let candidates = select_unpredictable(among == Among::All, greedy::slots(actions), ties);
        let action = greedy::pick_bit(candidates, word);
        // The maximum is known long before the action is.
        let value = if among == Among::Greedy { max } else { four.slot(action) };
        (Pair { action, ..self.pair(state, action) }, value)
    }

    #[inline(always)]
    fn row_of<const N: usize>(&self, state: Q::State) -> [f64; N] {
        if self.narrow().is_none() {
            cold_path();
            return with_wide_row(self, state, |row| from_fn(|slot| row[slot]));
        }
        let four = self.four(state, 0);
        from_fn(|slot| four.slot(slot))
    }

    #[inline(always)]
    fn add_to_row(&mut self, state: Q::State, changes: &[f64]) {
        #[inline(never)]
        fn add_each<Q: ActionValues>(q: &mut Q, state: Q::State, changes: &[f64]) {
            for (slot, &change) in changes.iter().enumerate() {
                q.add(q.pair(state, slot), change);
            }
        }
        match self.narrow() {
            Some(_) => self.add_four(state, Four::from_fn(|i| *changes.get(i).unwrap_or(&-0.0))),
            None => add_each(self, state, changes),
        }
    }
}
