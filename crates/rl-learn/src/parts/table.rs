//! Tables of estimates, and their first values.

use super::greedy::Best;
use super::schedule::require;
use rl_core::{Error, Generator, Pair, Space};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// The first estimates. Terminal states are always worth 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Initial {
    /// The same for every entry.
    Constant(f64),
    /// Uniform between two numbers, and new in each run.
    Uniform(f64, f64),
    /// One for each entry, such as the table that an earlier run learned.
    Given(Arc<[f64]>),
}

impl Default for Initial {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl Initial {
    /// Checks the numbers and makes the entries. Random ones are those of seed 0 until redrawn.
    pub(crate) fn entries(&self, count: usize) -> Result<Vec<f64>, Error> {
        let check = |x: f64| {
            require(x.abs() <= 1e100, "an initial value", "between -1e100 and 1e100", x)?;
            // The sum turns -0 into 0, after which no update can make a -0.
            Ok(x + 0.0)
        };
        match *self {
            Self::Constant(x) => Ok(vec![check(x)?; count]),
            Self::Uniform(low, high) => {
                let valid = check(low)? <= check(high)?;
                require(valid, "the top of the initial range", "at least its bottom", high)?;
                Ok(self.draw(count, &mut Generator::new(0)).unwrap_or_default())
            }
            Self::Given(ref values) => {
                Error::check_length("initial values", count, values.len())?;
                values.iter().copied().map(check).collect()
            }
        }
    }

    /// New entries, if they are random.
    pub(crate) fn draw(&self, count: usize, rng: &mut Generator) -> Option<Vec<f64>> {
        let Self::Uniform(low, high) = *self else { return None };
        Some((0..count).map(|_| low + (high - low) * rng.uniform()).collect())
    }
}

/// State values V(s): a slice indexed by state.
#[derive(Clone, Debug)]
pub struct VTable {
    space: Space,
    initial: Initial,
    values: Vec<f64>,
}

impl VTable {
    /// A table with the given first values.
    pub fn new(space: &Space, initial: &Initial) -> Result<Self, Error> {
        let values = initial.entries(space.states())?;
        let mut table = Self { space: space.clone(), initial: initial.clone(), values };
        table.clear_terminals();
        Ok(table)
    }

    /// Draws the first values anew, if they are random, and says whether they are.
    pub fn start(&mut self, rng: &mut Generator) -> bool {
        let Some(values) = self.initial.draw(self.values.len(), rng) else { return false };
        self.values = values;
        self.clear_terminals();
        true
    }

    fn clear_terminals(&mut self) {
        for state in (0..self.space.states()).filter(|&state| self.space.is_terminal(state)) {
            self.values[state] = 0.0;
        }
    }
}

impl Deref for VTable {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.values
    }
}

impl DerefMut for VTable {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }
}

/// Action values Q(s, a), with each row's maximum kept up to date.
#[derive(Clone, Debug)]
pub struct QTable {
    space: Space,
    initial: Initial,
    values: Vec<f64>,
    rows: Vec<Row>,
}

/// All that a choice needs of a state, in one place.
#[derive(Clone, Copy, Debug)]
struct Row {
    best: Best,
    first: u32,
    end: u32,
}

impl QTable {
    /// A table with the given first values.
    pub fn new(space: &Space, initial: &Initial) -> Result<Self, Error> {
        let values = initial.entries(space.pairs())?;
        let mut table =
            Self { space: space.clone(), initial: initial.clone(), values, rows: vec![] };
        table.scan();
        Ok(table)
    }

    /// Draws the first values anew, if they are random.
    pub fn start(&mut self, rng: &mut Generator) {
        if let Some(values) = self.initial.draw(self.values.len(), rng) {
            self.values = values;
            self.scan();
        }
    }

    /// The values that [`start`](Self::start) would draw, if they are random.
    pub(crate) fn redrawn(&self, rng: &mut Generator) -> Option<Vec<f64>> {
        self.initial.draw(self.values.len(), rng)
    }

    fn scan(&mut self) {
        let row = |ends: &[u32]| {
            let (first, end) = (ends[0], ends[1]);
            Row { best: Best::of(&self.values[first as usize..end as usize]), first, end }
        };
        self.rows = self.space.offsets().windows(2).map(row).collect();
    }

    /// Q(s, a).
    #[inline(always)]
    pub fn get(&self, pair: Pair) -> f64 {
        self.values[pair.index]
    }

    /// Q(s, a) ← value.
    #[inline(always)]
    pub fn set(&mut self, pair: Pair, value: f64) {
        let Row { best, first, end } = &mut self.rows[pair.state];
        let (row, slot) = (*first as usize..*end as usize, pair.index - *first as usize);
        best.set(&mut self.values[row], slot, value);
    }

    /// max Q(s, ·), or 0 in a terminal state. Takes constant time.
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        self.rows[state].best.value
    }

    /// Q(s, ·), in the order of the state's pairs.
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        let Row { first, end, .. } = self.rows[state];
        &self.values[first as usize..end as usize]
    }

    /// A greedy pair of a state that is not terminal, with ties broken uniformly. Takes one word.
    #[inline]
    pub fn greedy(&self, state: usize, rng: &mut Generator) -> Pair {
        self.pair(state, self.best(state).pick(self.row(state), rng.word()))
    }

    /// All values, by pair.
    #[inline]
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }

    /// The states and actions that the table covers.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    pub(crate) fn best(&self, state: usize) -> Best {
        self.rows[state].best
    }

    /// The pair at a slot of a state's row.
    #[inline(always)]
    pub(crate) fn pair(&self, state: usize, slot: usize) -> Pair {
        let index = self.rows[state].first as usize + slot;
        Pair { state, action: self.space.action(index), index }
    }
}
