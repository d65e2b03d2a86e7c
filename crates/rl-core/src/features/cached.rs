//! Keeping the features of the last two states.

use super::row::Row;
use super::{Features, Weight};
use std::hint::cold_path;

/// Features that keep x(s) for the last two states that were [observed](Features::observe).
///
/// A step of a learner uses x(s) and x(s′) twice or more each, and its s′ is the next step's s. With
/// this, each is worked out once.
#[derive(Clone, Debug)]
pub struct Cached<F, S> {
    features: F,
    newer: Kept<S>,
    older: Kept<S>,
}

#[derive(Clone, Debug)]
struct Kept<S> {
    state: Option<S>,
    /// Room for all the features that have ever been visited at once, and how many are this state's.
    places: Vec<u32>,
    values: Vec<f64>,
    len: usize,
    /// Whether the places are 0, 1, 2 and so on.
    dense: bool,
}

impl<S> Kept<S> {
    const EMPTY: Self =
        Self { state: None, places: Vec::new(), values: Vec::new(), len: 0, dense: false };

    #[inline(always)]
    fn row(&self) -> Row<'_> {
        match self.dense {
            true => Row::Dense(&self.values[..self.len]),
            false => Row::Sparse(&self.places[..self.len], &self.values[..self.len]),
        }
    }
}

impl<F: Features<S>, S: Copy + PartialEq> Cached<F, S> {
    /// The features, with no state kept as yet.
    pub fn new(features: F) -> Self {
        Self { features, newer: Kept::EMPTY, older: Kept::EMPTY }
    }

    /// The features themselves.
    pub fn features(&self) -> &F {
        &self.features
    }

    #[inline(never)]
    fn keep(&mut self, state: S) {
        std::mem::swap(&mut self.newer, &mut self.older);
        let kept = &mut self.newer;
        loop {
            let (mut len, mut dense) = (0, true);
            let (places, values) = (&mut kept.places[..kept.values.len()], &mut kept.values[..]);
            self.features.for_each(state, |i, x| {
                if len < values.len() {
                    (places[len], values[len]) = (i as u32, x);
                }
                (len, dense) = (len + 1, dense & (i == len));
            });
            if len <= values.len() {
                return (kept.state, kept.len, kept.dense) = (Some(state), len, dense);
            }
            kept.places.resize(len, 0);
            kept.values.resize(len, 0.0);
        }
    }

    #[inline(always)]
    fn row(&self, state: S) -> Option<Row<'_>> {
        if F::LOOKED_UP {
            None
        } else if self.newer.state == Some(state) {
            Some(self.newer.row())
        } else if self.older.state == Some(state) {
            Some(self.older.row())
        } else {
            cold_path();
            None
        }
    }
}

impl<F: Features<S>, S: Copy + PartialEq> Features<S> for Cached<F, S> {
    const LOOKED_UP: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.features.count()
    }

    #[inline(always)]
    fn observe(&mut self, state: S) {
        self.features.observe(state);
        if !F::LOOKED_UP && self.row(state).is_none() {
            self.keep(state);
        }
    }

    #[inline(always)]
    fn for_each(&self, state: S, visit: impl FnMut(usize, f64)) {
        match self.row(state) {
            Some(row) => row.for_each(visit),
            None => self.features.for_each(state, visit),
        }
    }

    fn covers(&self, state: S) -> bool {
        self.features.covers(state)
    }

    fn is_one_hot(&self) -> bool {
        self.features.is_one_hot()
    }

    #[inline(always)]
    fn dot<W: Weight>(&self, state: S, weights: &[W]) -> W {
        match self.row(state) {
            Some(row) => row.dot(weights),
            None => self.features.dot(state, weights),
        }
    }

    #[inline(always)]
    fn add<W: Weight>(&self, state: S, change: W, weights: &mut [W]) {
        match self.row(state) {
            Some(row) => row.add(change, weights),
            None => self.features.add(state, change, weights),
        }
    }
}
