//! Tables of estimates.

use crate::Initial;
use crate::parts::greedy::{self, Among, Best, NARROW};
use rl_core::{Error, Generator, Pair, Space};
use std::ops::{Deref, DerefMut};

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

    /// The states that the table covers.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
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

/// Action values Q(s, a), with each row's maximum and greedy actions kept up to date.
#[derive(Clone, Debug)]
pub struct QTable {
    space: Space,
    initial: Initial,
    /// By pair, and then [`NARROW`] more, so that every row can be read at the table's width.
    values: Vec<f64>,
    rows: Vec<Row>,
    /// The most actions in a state.
    width: usize,
}

/// All that a choice needs of a state, in one place.
#[derive(Clone, Copy, Debug)]
struct Row {
    /// In a narrow table, only its value is kept up to date.
    best: Best,
    first: u32,
    len: u32,
    /// In a narrow table, a bit for each greedy slot, and a bit for each slot.
    candidates: [u8; 2],
}

impl QTable {
    /// A table with the given first values.
    pub fn new(space: &Space, initial: &Initial) -> Result<Self, Error> {
        let width = greedy::width(space);
        let (values, rows) = (Vec::new(), Vec::new());
        let mut table =
            Self { space: space.clone(), initial: initial.clone(), values, rows, width };
        table.fill(initial.entries(space.pairs())?);
        Ok(table)
    }

    /// Draws the first values anew, if they are random.
    pub fn start(&mut self, rng: &mut Generator) {
        if let Some(values) = self.initial.draw(self.space.pairs(), rng) {
            self.fill(values);
        }
    }

    /// Whether the first values are random.
    pub(crate) fn is_random(&self) -> bool {
        matches!(self.initial, Initial::Uniform(..))
    }

    fn fill(&mut self, mut values: Vec<f64>) {
        let row = |ends: &[u32]| {
            let row = &values[ends[0] as usize..ends[1] as usize];
            let (best, narrow) = (Best::of(row), &row[..row.len().min(NARROW)]);
            let candidates = [greedy::ties(narrow, best.value), greedy::slots(narrow.len())];
            Row { best, first: ends[0], len: ends[1] - ends[0], candidates }
        };
        self.rows = self.space.offsets().windows(2).map(row).collect();
        values.extend([0.0; NARROW]);
        self.values = values;
    }

    /// Q(s, a).
    #[inline(always)]
    pub fn get(&self, pair: Pair) -> f64 {
        self.values[pair.index]
    }

    /// Q(s, a) ← value.
    #[inline(always)]
    pub fn set(&mut self, pair: Pair, value: f64) {
        let Row { best, first, len, candidates } = &mut self.rows[pair.state];
        let (values, slot) = (&mut self.values[*first as usize..], pair.index - *first as usize);
        let len = *len as usize;
        (best.value, candidates[0]) = match self.width {
            ..=4 => greedy::set_narrow::<2>(values, len, slot, value),
            5..=6 => greedy::set_narrow::<3>(values, len, slot, value),
            7..=NARROW => greedy::set_narrow::<4>(values, len, slot, value),
            _ => return best.set(&mut values[..len], slot, value),
        };
    }

    /// max Q(s, ·), or 0 in a terminal state. Takes constant time.
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        self.rows[state].best.value
    }

    /// Q(s, ·), in the order of the state's pairs.
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        let Row { first, len, .. } = self.rows[state];
        &self.values[first as usize..first as usize + len as usize]
    }

    /// A greedy pair of a state that is not terminal, with ties broken uniformly. Takes one word.
    #[inline(always)]
    pub fn greedy(&self, state: usize, rng: &mut Generator) -> Pair {
        self.pick(state, Among::Greedy, rng.word())
    }

    /// The pair that a random word picks, uniformly, `among` those of a state that is not terminal.
    #[inline(always)]
    pub fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        let row = &self.rows[state];
        let slot = match self.width {
            ..=NARROW => greedy::pick_bit(row.candidates[among as usize], word),
            _ => row.best.pick(self.row(state), among, word),
        };
        self.space.pair_in(state, row.first as usize + slot)
    }

    /// All values, by pair.
    #[inline]
    pub fn as_slice(&self) -> &[f64] {
        &self.values[..self.values.len() - NARROW]
    }

    /// The states and actions that the table covers.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_picks_as_a_plain_search_does() {
        let mut rng = Generator::new(1);
        for width in [1_usize, 2, 3, 4, 5, 6, 7, 8, 9, 50, 200] {
            let space = Space::from_sets([0..width, 0..0, 0..1, 0..width.div_ceil(2)]).unwrap();
            let mut table = QTable::new(&space, &Initial::default()).unwrap();
            let mut plain = vec![0.0; space.pairs()];
            for _ in 0..5000 {
                let pair = space.pair_at(rng.below(space.pairs()));
                plain[pair.index] = rng.below(6) as f64 - 4.0;
                table.set(pair, plain[pair.index]);
                assert_eq!(table.as_slice(), plain);

                let (row, word) = (&plain[space.range(pair.state)], rng.word());
                let best: Vec<_> = rl_core::greedy_set(row, 0.0).collect();
                assert_eq!(table.max(pair.state), row[best[0]]);
                for (among, slot) in [
                    (Among::Greedy, best[word as usize % best.len()]),
                    (Among::All, word as usize % row.len()),
                ] {
                    assert_eq!(table.pick(pair.state, among, word).action, slot);
                    assert_eq!(greedy::pick(row, among, word), slot);
                }
            }
        }
    }
}
