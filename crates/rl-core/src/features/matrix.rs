//! The features of a finite set of states.

use super::Features;
use crate::{Error, Space};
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
    /// If each row is a single 1, where it is, or [`NONE`] for a row of zeros. Otherwise empty.
    ones: Arc<[u32]>,
    rows: Rows,
}

/// The rows, in the simplest form that holds them.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
enum Rows {
    /// They are in `ones`, where one look-up finds both their form and their content.
    OneHot,
    /// Where each row starts, and the entries that are not 0.
    Sparse(Arc<[u32]>, Arc<[(u32, f64)]>),
    Dense(Arc<[f64]>),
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
        let (ones, rows) = Rows::new(offsets, entries, count);
        Ok(Self { states, count, ones, rows })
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
        let states = space.states();
        Self { states, count: states, ones: (0..states).map(own).collect(), rows: Rows::OneHot }
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.states
    }

    /// Xw: the value of each state under these weights.
    pub fn values(&self, weights: &[f64]) -> Vec<f64> {
        (0..self.states).map(|state| self.dot(state, weights) + 0.0).collect()
    }
}

impl Rows {
    fn new(offsets: Vec<u32>, entries: Vec<(u32, f64)>, count: usize) -> (Arc<[u32]>, Self) {
        let rows = || offsets.windows(2).map(|ends| &entries[ends[0] as usize..ends[1] as usize]);
        if rows().all(|row| matches!(row, [] | [(_, 1.0)])) {
            return (rows().map(|row| row.first().map_or(NONE, |x| x.0)).collect(), Self::OneHot);
        } else if 2 * entries.len() < rows().len().saturating_mul(count) {
            return (Arc::default(), Self::Sparse(offsets.into(), entries.into()));
        }
        let mut dense = vec![0.0; rows().len() * count];
        for (row, dense) in rows().zip(dense.chunks_mut(count)) {
            row.iter().for_each(|&(i, x)| dense[i as usize] = x);
        }
        (Arc::default(), Self::Dense(dense.into()))
    }
}

impl Features for FeatureMatrix {
    #[inline(always)]
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn for_each(&self, state: usize, mut visit: impl FnMut(usize, f64)) {
        if let Some(&one) = self.ones.get(state) {
            return if one != NONE {
                visit(one as usize, 1.0)
            };
        }
        match &self.rows {
            Rows::OneHot => {}
            Rows::Sparse(offsets, entries) => {
                let row = &entries[offsets[state] as usize..offsets[state + 1] as usize];
                row.iter().for_each(|&(i, x)| visit(i as usize, x));
            }
            Rows::Dense(all) => {
                let row = &all[state * self.count..][..self.count];
                row.iter().enumerate().for_each(|(i, &x)| visit(i, x));
            }
        }
    }

    fn covers(&self, state: usize) -> bool {
        state < self.states
    }

    fn is_one_hot(&self) -> bool {
        matches!(self.rows, Rows::OneHot)
    }

    #[inline(always)]
    fn dot(&self, state: usize, weights: &[f64]) -> f64 {
        match self.ones.get(state) {
            Some(&one) => weights.get(one as usize).copied().unwrap_or(0.0),
            None => self.row_dot(state, weights),
        }
    }

    #[inline(always)]
    fn add(&self, state: usize, change: f64, weights: &mut [f64]) {
        match self.ones.get(state) {
            Some(&one) => weights.get_mut(one as usize).into_iter().for_each(|w| *w += change),
            None => self.add_row(state, change, weights),
        }
    }
}

impl FeatureMatrix {
    #[inline]
    fn row_dot(&self, state: usize, weights: &[f64]) -> f64 {
        let Rows::Dense(all) = &self.rows else {
            let mut sum = 0.0;
            self.for_each(state, |i, x| sum += weights[i] * x);
            return sum;
        };
        dense_dot(&all[state * self.count..][..self.count], weights)
    }

    #[inline]
    fn add_row(&self, state: usize, change: f64, weights: &mut [f64]) {
        let Rows::Dense(all) = &self.rows else {
            return self.for_each(state, |i, x| weights[i] += change * x);
        };
        let row = &all[state * self.count..][..self.count];
        weights.iter_mut().zip(row).for_each(|(w, x)| *w += change * x);
    }
}

/// Four running sums let the additions overlap.
#[inline]
fn dense_dot(x: &[f64], w: &[f64]) -> f64 {
    let ((xs, last_xs), (ws, last_ws)) = (x.as_chunks::<4>(), w[..x.len()].as_chunks::<4>());
    let add = |sums: [f64; 4], (x, w): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|i| sums[i] + x[i] * w[i])
    };
    let [a, b, c, d] = xs.iter().zip(ws).fold([0.0; 4], add);
    (a + c) + (b + d) + last_xs.iter().zip(last_ws).map(|(x, w)| x * w).sum::<f64>()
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
