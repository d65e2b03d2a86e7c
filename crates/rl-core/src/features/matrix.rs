//! The features of a finite set of states.

use super::row::Row;
use super::{Features, Weight};
use crate::{Error, Space};
use std::hint::cold_path;
use std::sync::Arc;

/// The matrix X whose row s is x(s). The rows of terminal states are 0. Cheap to clone.
///
/// ```
/// use rl_core::{FeatureMatrix, Features, Space};
///
/// let x = FeatureMatrix::from_rows(&Space::uniform(2, 1)?, &[[1.0, 0.0], [2.0, 0.5]])?;
/// assert_eq!(x.dot(1, &[3.0, 4.0]), 8.0);
/// # Ok::<(), rl_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureMatrix {
    states: usize,
    count: usize,
    /// If each row is a single 1, where it is, or [`NONE`] for a row of zeros. Otherwise empty. One
    /// look-up then finds both the form of a row and its content.
    groups: Arc<[u32]>,
    /// Where each row starts among the `places`. Empty if the rows are dense.
    offsets: Arc<[u32]>,
    places: Arc<[u32]>,
    /// Empty if all are 1.
    values: Arc<[f64]>,
}

const NONE: u32 = u32::MAX;

impl FeatureMatrix {
    /// The most entries other than 0.
    pub const MAX_ENTRIES: usize = 100_000_000;

    /// Tabulates `features`, which see each state that is not terminal as `observe(state)`.
    pub fn new<S: Copy>(
        space: &Space,
        features: &impl Features<S>,
        observe: impl Fn(usize) -> S,
    ) -> Result<Self, Error> {
        let (states, count) = (space.states(), features.count());
        if !(1..NONE as usize).contains(&count) {
            return Err(Error::Invalid(format!("there cannot be {count} features")));
        }
        let (mut offsets, mut entries) = (vec![0], Vec::new());
        for state in 0..states {
            if !space.is_terminal(state) {
                let (seen, mut valid) = (observe(state), true);
                if features.covers(seen) {
                    features.for_each(seen, |i, x| {
                        valid &= i < count && x.abs() <= 1e100;
                        entries.extend((x != 0.0).then_some((i as u32, x)));
                    });
                }
                if !(valid && features.covers(seen)) {
                    return Err(Error::Invalid(format!(
                        "the features of state {state} must be {count} numbers between -1e100 and 1e100"
                    )));
                }
            }
            if entries.len() > Self::MAX_ENTRIES {
                return Err(Error::Invalid(format!(
                    "{count} features of {states} states have more than the {} entries allowed",
                    Self::MAX_ENTRIES
                )));
            }
            offsets.push(entries.len() as u32);
        }
        Ok(Self::packed(count, &offsets, &entries))
    }

    /// The rows in the simplest form that holds them.
    fn packed(count: usize, offsets: &[u32], entries: &[(u32, f64)]) -> Self {
        let rows = || offsets.windows(2).map(|ends| &entries[ends[0] as usize..ends[1] as usize]);
        let (groups, places, values) = Default::default();
        let mut matrix =
            Self { states: rows().len(), count, groups, offsets: Arc::default(), places, values };
        let binary = entries.iter().all(|&(_, x)| x == 1.0);
        if binary && rows().all(|row| row.len() <= 1) {
            matrix.groups = rows().map(|row| row.first().map_or(NONE, |x| x.0)).collect();
        } else if binary || 2 * entries.len() < matrix.states.saturating_mul(count) {
            (matrix.offsets, matrix.places) =
                (offsets.into(), entries.iter().map(|x| x.0).collect());
            matrix.values = entries.iter().filter(|_| !binary).map(|x| x.1).collect();
        } else {
            let mut dense = vec![0.0; matrix.states * count];
            for (row, dense) in rows().zip(dense.chunks_mut(count)) {
                row.iter().for_each(|&(i, x)| dense[i as usize] = x);
            }
            matrix.values = dense.into();
        }
        matrix
    }

    /// The matrix with these rows, one for each state. Those of terminal states are not read.
    pub fn from_rows(space: &Space, rows: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        Error::check_length("rows of features", space.states(), rows.len())?;
        let count = rows[space.pair_at(0).state].as_ref().len();
        Self::new(space, &Written(count), |state| rows[state].as_ref())
    }

    /// A feature for each state, which makes a linear function a table.
    pub fn one_hot(space: &Space) -> Self {
        let own = |state| if space.is_terminal(state) { NONE } else { state as u32 };
        let (states, (offsets, places, values)) = (space.states(), Default::default());
        Self {
            states,
            count: states,
            groups: (0..states).map(own).collect(),
            offsets,
            places,
            values,
        }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// Xw: the value of each state under these weights.
    pub fn values(&self, weights: &[f64]) -> Vec<f64> {
        (0..self.states).map(|state| self.dot(state, weights) + 0.0).collect()
    }

    /// The row of a state, unless the matrix has `groups`.
    #[inline(always)]
    fn row(&self, state: usize) -> Row<'_> {
        if self.offsets.is_empty() {
            return Row::Dense(&self.values[state * self.count..][..self.count]);
        }
        let entries = self.offsets[state] as usize..self.offsets[state + 1] as usize;
        match self.values.get(entries.clone()) {
            Some(values) => Row::Sparse(&self.places[entries], values),
            None => Row::Ones(&self.places[entries]),
        }
    }
}

impl Features for FeatureMatrix {
    const LOOKED_UP: bool = true;

    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn for_each(&self, state: usize, mut visit: impl FnMut(usize, f64)) {
        match self.groups.get(state) {
            Some(&NONE) => {}
            Some(&group) => visit(group as usize, 1.0),
            None => self.row(state).for_each(visit),
        }
    }

    fn covers(&self, state: usize) -> bool {
        state < self.states
    }

    fn is_one_hot(&self) -> bool {
        !self.groups.is_empty()
    }

    #[inline(always)]
    fn dot<W: Weight>(&self, state: usize, weights: &[W]) -> W {
        match self.groups.get(state).map(|&group| weights.get(group as usize)) {
            Some(Some(&weight)) => weight,
            Some(None) => {
                cold_path();
                W::ZERO
            }
            None => self.row(state).dot(weights),
        }
    }

    #[inline(always)]
    fn add<W: Weight>(&self, state: usize, change: W, weights: &mut [W]) {
        match self.groups.get(state).map(|&group| weights.get_mut(group as usize)) {
            Some(Some(weight)) => *weight = *weight + change,
            Some(None) => cold_path(),
            None => self.row(state).add(change, weights),
        }
    }
}

/// So many features, which a state spells out.
struct Written(usize);

impl Features<&[f64]> for Written {
    fn count(&self) -> usize {
        self.0
    }

    fn for_each(&self, row: &[f64], mut visit: impl FnMut(usize, f64)) {
        row.iter().enumerate().for_each(|(i, &x)| visit(i, x));
    }

    fn covers(&self, row: &[f64]) -> bool {
        row.len() == self.0
    }
}
