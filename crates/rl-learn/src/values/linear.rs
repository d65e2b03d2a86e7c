//! Values that are linear in features (Sutton and Barto, §9.4 and §10.1).

use crate::parts::greedy::{self, Among};
use crate::{ActionValues, Initial, Rate, Schedule, StateValues, Table, Values};
use rl_core::{Error, FeatureMatrix, Features, Generator, Observation, Pair, Space};
use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};
use std::marker::PhantomData;

/// V(s) = w·x(s).
pub type LinearV<F = FeatureMatrix, S = usize> = Linear<F, S, false>;

/// Q(s, a) = wₐ·x(s). The weights are in order of feature, then of action.
pub type LinearQ<F = FeatureMatrix, S = usize> = Linear<F, S, true>;

/// Up to this many actions are valued side by side, in vector registers.
const SIDE_BY_SIDE: usize = 4;

/// The most weights.
const MAX_WEIGHTS: usize = 100_000_000;

/// Estimates that are linear in the features `F` of a state `S`, so that their gradient is x(s).
///
/// A tabular method becomes its gradient or semi-gradient form when it is given these
/// [in place of its table](crate::Learner::with_values). A step size that goes by visits counts those
/// of a weight if the features are [one-hot](Features::is_one_hot). Otherwise it counts all updates,
/// since step sizes that differ between states would move the point of convergence.
#[derive(Clone, Debug)]
pub struct Linear<F, S, const BY_PAIR: bool> {
    space: Space,
    features: F,
    initial: Initial,
    alpha: Rate,
    /// With [`SIDE_BY_SIDE`] to spare, so that a feature's weights can be read at that width.
    pub(super) weights: Vec<f64>,
    /// Narrow enough that an index of a weight cannot overflow, which spares a check of each.
    actions: u32,
    /// Whether every state that has actions has all of them, and they are few.
    narrow: bool,
    state: PhantomData<S>,
}

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> Linear<F, S, BY_PAIR> {
    /// Estimates with the given first weights and step size.
    pub fn new(
        space: &Space,
        features: F,
        initial: &Initial,
        alpha: Schedule,
    ) -> Result<Self, Error> {
        let (actions, states) = (space.actions(), 0..space.states());
        let count = features.count().saturating_mul(if BY_PAIR { actions } else { 1 });
        if count > MAX_WEIGHTS {
            let message = format!("{count} weights are more than the {MAX_WEIGHTS} allowed");
            return Err(Error::Invalid(message));
        } else if !states.clone().filter_map(S::numbered).all(|state| features.covers(state)) {
            return Err(Error::Invalid("the features were made for other states".into()));
        } else if let Initial::Given(weights) = initial {
            Error::check_length("initial weights", count, weights.len())?;
        }
        let complete = states.into_iter().all(|s| [0, actions].contains(&space.range(s).len()));
        let mut weights = initial.entries(count)?;
        weights.extend([0.0; SIDE_BY_SIDE]);
        Ok(Self {
            space: space.clone(),
            features,
            initial: initial.clone(),
            alpha: Rate::step_size(alpha, count)?,
            weights,
            actions: actions as u32,
            narrow: complete && actions <= SIDE_BY_SIDE,
            state: PhantomData,
        })
    }

    /// The features.
    pub fn features(&self) -> &F {
        &self.features
    }

    /// w.
    pub fn as_slice(&self) -> &[f64] {
        &self.weights[..self.weights.len() - SIDE_BY_SIDE]
    }

    /// w, to be changed.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        let count = self.as_slice().len();
        &mut self.weights[..count]
    }

    #[inline(always)]
    fn actions(&self) -> usize {
        self.actions as usize
    }

    /// Visits the entries of the gradient: the index of a weight, and its feature.
    #[inline(always)]
    pub(super) fn gradient(&self, pair: Pair<S>, mut visit: impl FnMut(usize, f64)) {
        let (stride, action) = if BY_PAIR { (self.actions(), pair.action) } else { (1, 0) };
        self.features.for_each(pair.state, |i, x| visit(i * stride + action, x));
    }
}

impl<F: Features<S>, S: Observation, const BY_PAIR: bool> Values for Linear<F, S, BY_PAIR> {
    type State = S;

    #[inline(always)]
    fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    fn get(&self, pair: Pair<S>) -> f64 {
        if !BY_PAIR {
            return self.features.dot(pair.state, &self.weights);
        }
        let mut sum = -0.0;
        self.gradient(pair, |index, x| sum += self.weights[index] * x);
        sum
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair<S>) -> f64 {
        let mut counter = 0;
        if self.alpha.counts_visits() && self.features.is_one_hot() {
            cold_path();
            self.gradient(pair, |index, _| counter = index);
        }
        self.alpha.visit(counter)
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair<S>, change: f64) {
        let (actions, weights) = (self.actions(), &mut self.weights[..]);
        if !BY_PAIR {
            return self.features.add(pair.state, change, weights);
        }
        self.features.for_each(pair.state, |i, x| weights[i * actions + pair.action] += change * x);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        if let Some(weights) = self.initial.draw(self.as_slice().len(), rng) {
            self.as_mut_slice().copy_from_slice(&weights);
        }
    }

    /// The estimate of every state or pair; or the weights, if states are more than their numbers.
    fn table(&self) -> Table {
        let space = &self.space;
        let value = |state: usize| match space.is_terminal(state) {
            true => Some(0.0),
            false => Some(self.features.dot(S::numbered(state)?, &self.weights) + 0.0),
        };
        let q =
            |pair: Pair| Some(self.get(space.pair_in(S::numbered(pair.state)?, pair.index)) + 0.0);
        let table = match BY_PAIR {
            true => space.iter().map(q).collect::<Option<_>>().map(Table::Pairs),
            false => (0..space.states()).map(value).collect::<Option<_>>().map(Table::States),
        };
        table.unwrap_or_else(|| Table::Weights(self.weights()))
    }

    fn weights(&self) -> Vec<f64> {
        self.as_slice().to_vec()
    }
}

impl<F: Features<S>, S: Observation> StateValues for LinearV<F, S> {
    #[inline(always)]
    fn value(&self, state: S) -> f64 {
        self.features.dot(state, &self.weights)
    }
}

impl<F: Features<S>, S: Observation> LinearQ<F, S> {
    /// The values of the first `N` actions. There may be up to [`SIDE_BY_SIDE`] fewer.
    #[inline(always)]
    fn side_by_side<const N: usize>(&self, state: S) -> [f64; N] {
        let mut sums = [-0.0; N];
        let windows = &self.weights[..];
        self.features.for_each(state, |i, x| {
            let first = i as u32 as usize * self.actions();
            let weights = &windows[first..first + N];
            sums = from_fn(|action| sums[action] + weights[action] * x);
        });
        sums
    }

    #[inline(never)]
    fn wide_row(&self, state: S) -> Vec<f64> {
        let pairs = self.space.available(state.index());
        let mut row = vec![0.0; pairs.len()];
        self.features.for_each(state, |i, x| {
            let weights = &self.weights[i * self.actions()..];
            row.iter_mut().zip(pairs.clone()).for_each(|(q, pair)| *q += weights[pair.action] * x);
        });
        row
    }
}

impl<F: Features<S>, S: Observation> ActionValues for LinearQ<F, S> {
    #[inline(always)]
    fn with_row<T>(&self, state: S, read: impl FnOnce(&[f64]) -> T) -> T {
        match self.narrow {
            true => read(
                &self.side_by_side::<SIDE_BY_SIDE>(state)[..self.space.range(state.index()).len()],
            ),
            false => read(&self.wide_row(state)),
        }
    }

    #[inline(always)]
    fn pick(&self, state: S, among: Among, word: u32) -> Pair<S> {
        if !self.narrow {
            return self.pair(state, greedy::pick(&self.wide_row(state), among, word));
        }
        let (_, ties) =
            greedy::search_first(self.side_by_side::<SIDE_BY_SIDE>(state), self.actions());
        let all = greedy::slots(self.actions());
        self.pair(
            state,
            greedy::pick_bit(select_unpredictable(among == Among::All, all, ties), word),
        )
    }

    #[inline(always)]
    fn row_of<const N: usize>(&self, state: S) -> [f64; N] {
        if N == self.actions() {
            return self.side_by_side(state);
        }
        cold_path();
        let row = self.wide_row(state);
        from_fn(|slot| row[slot])
    }

    #[inline(always)]
    fn add_to_row(&mut self, state: S, changes: &[f64]) {
        let (actions, weights) = (self.actions(), &mut self.weights[..]);
        if changes.len() == actions {
            return self.features.for_each(state, |i, x| {
                let weights = &mut weights[i * actions..i * actions + changes.len()];
                weights.iter_mut().zip(changes).for_each(|(w, change)| *w += change * x);
            });
        }
        cold_path();
        let pairs = self.space.available(state.index());
        self.features.for_each(state, |i, x| {
            let weights = &mut weights[i * actions..];
            pairs.clone().zip(changes).for_each(|(pair, c)| weights[pair.action] += c * x);
        });
    }
}
