//! Tables of estimates.

use super::tracked::{Tracked, states_of};
use crate::parts::greedy::{self, Among, Best, NARROW};
use crate::{Changes, Initial};
use educe::Educe;
use rl_core::{Error, Generator, Pair, Space};
use std::borrow::Cow;
use std::hint::cold_path;
use std::ops::{Deref, DerefMut, Range};

/// State values V(s): a slice indexed by state.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct VTable {
    space: Space,
    initial: Initial,
    pub(crate) values: Tracked<f64>,
}

impl VTable {
    /// A table with the given first values.
    pub fn new(space: &Space, initial: &Initial) -> Result<Self, Error> {
        let values = Tracked::new(zero_terminals(space, initial.entries(space.states())?));
        Ok(Self { space: space.clone(), initial: initial.clone(), values })
    }

    /// Draws the first values anew, if they are random, and says whether they are.
    pub fn start(&mut self, rng: &mut Generator) -> bool {
        let Some(values) = self.initial.draw(self.values.len(), rng) else { return false };
        *self.values.mut_all() = zero_terminals(&self.space, values);
        true
    }

    /// The states that the table covers.
    #[inline]
    pub fn space(&self) -> &Space {
        &self.space
    }
}

/// State values, with 0 in the terminal states.
pub(super) fn zero_terminals(space: &Space, mut values: Vec<f64>) -> Vec<f64> {
    (0..space.states())
        .filter(|&state| space.is_terminal(state))
        .for_each(|state| values[state] = 0.0);
    values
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
        self.values.mut_all()
    }
}

/// Action values Q(s, a), with each row's maximum and greedy actions kept up to date.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct QTable {
    space: Space,
    initial: Initial,
    /// The most actions in a state.
    pub(crate) width: usize,
    /// A row for each state if they all fit, and otherwise empty.
    pub(crate) packed: Tracked<PackedRow>,
    /// If `packed` is empty, the values by pair and a row for each state.
    values: Tracked<f64>,
    wide: Tracked<WideRow>,
}

/// Where the values of a state with many actions are, and the best of them.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
struct WideRow {
    best: Best,
    first: u32,
    end: u32,
}

impl WideRow {
    fn new(range: Range<usize>, values: &[f64]) -> Self {
        Self { first: range.start as u32, end: range.end as u32, best: Best::of(&values[range]) }
    }

    #[inline(always)]
    fn range(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

/// All that a step needs of a state with few actions, in one cache line. It is updated and searched in
/// vector registers, without a branch, which makes Q-learning about twice as fast.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct PackedRow {
    /// −∞ beyond the state's actions.
    pub(crate) values: [f64; NARROW],
    pub(crate) max: f64,
    /// The index of the state's first pair.
    first: u32,
    /// For each kind of [`Among`], a bit for each slot.
    candidates: [u8; 2],
    len: u8,
}

impl PackedRow {
    fn new(first: usize, row: &[f64]) -> Self {
        let values = std::array::from_fn(|slot| *row.get(slot).unwrap_or(&f64::NEG_INFINITY));
        let max = greedy::maximum(row);
        let candidates = [greedy::ties(row, max), greedy::slots(row.len())];
        Self { values, max, first: first as u32, candidates, len: row.len() as u8 }
    }

    #[inline(always)]
    pub(crate) fn slot(&self, pair: Pair) -> usize {
        pair.index - self.first as usize
    }

    #[inline(always)]
    pub(crate) fn row(&self) -> &[f64] {
        &self.values[..self.len.into()]
    }

    /// The index of the pair that a word picks.
    #[inline(always)]
    pub(crate) fn pick(&self, among: Among, word: u32) -> usize {
        self.first as usize + greedy::pick_bit(self.candidates[among as usize], word)
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, width: usize, slot: usize, change: f64) {
        self.change(width, slot, |old, mask| old + f64::from_bits(change.to_bits() & mask));
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, width: usize, slot: usize, value: f64) {
        let blend = |old: f64, mask: u64| old.to_bits() & !mask | value.to_bits() & mask;
        self.change(width, slot, |old, mask| f64::from_bits(blend(old, mask)));
    }

    /// Maps each value, given a mask that is all ones for this slot and else 0, and searches them. Doing
    /// both in registers spares the search a wait for the new value to reach memory.
    #[inline(always)]
    fn change(&mut self, width: usize, slot: usize, change: impl Fn(f64, u64) -> f64) {
        let mask = &greedy::ONE_HOT.0[slot];
        let changed = |slot| change(self.values[slot], mask[slot]);
        if width <= 4 {
            let values: [f64; 4] = std::array::from_fn(changed);
            self.values[..4].copy_from_slice(&values);
            self.search(values);
        } else {
            self.values = std::array::from_fn(changed);
            self.search(self.values);
        }
    }

    #[inline(always)]
    fn search<const N: usize>(&mut self, values: [f64; N]) {
        let (max, ties) = greedy::search(values);
        // If the values have diverged to −∞, the padding ties with them, and must not be chosen.
        (self.max, self.candidates[0]) = (max, ties & self.candidates[1]);
    }
}

impl QTable {
    /// A table with the given first values.
    pub fn new(space: &Space, initial: &Initial) -> Result<Self, Error> {
        Ok(Self::of(space, initial, initial.entries(space.pairs())?))
    }

    /// Draws the first values anew, if they are random.
    pub fn start(&mut self, rng: &mut Generator) {
        if let Some(values) = self.initial.draw(self.space.pairs(), rng) {
            *self = Self::of(&self.space, &self.initial, values);
            self.packed.mut_all();
            self.values.mut_all();
        }
    }

    /// Takes the first values that another table has drawn, if they are random.
    pub(crate) fn start_as(&mut self, other: &Self) {
        if matches!(other.initial, Initial::Uniform(..)) {
            self.clone_from(other);
        }
    }

    fn of(space: &Space, initial: &Initial, mut values: Vec<f64>) -> Self {
        let (width, mut packed, mut wide) = (greedy::width(space), Vec::new(), Vec::new());
        let rows = (0..space.states()).map(|state| space.range(state));
        if width <= NARROW {
            packed.extend(rows.map(|row| PackedRow::new(row.start, &values[row])));
            values = Vec::new();
        } else {
            wide.extend(rows.map(|row| WideRow::new(row, &values)));
        }
        let (packed, values, wide) =
            (Tracked::new(packed), Tracked::new(values), Tracked::new(wide));
        Self { space: space.clone(), initial: initial.clone(), width, packed, values, wide }
    }

    /// The states whose values may have changed since the table was made, if it keeps track.
    pub(crate) fn changes(&self) -> Option<Changes> {
        let (origin, states) = match self.packed.changed() {
            Some(states) => (self.packed.origin, states.collect()),
            None => (self.values.origin, states_of(&self.space, self.values.changed()?)),
        };
        Some(Changes::of_q(origin, &self.space, states, |pair| self.get(pair)))
    }

    /// Q(s, a).
    #[inline(always)]
    pub fn get(&self, pair: Pair) -> f64 {
        if let Some(row) = self.packed.get(pair.state) {
            return row.values[row.slot(pair)];
        }
        cold_path();
        self.values[pair.index]
    }

    /// Q(s, a) ← value.
    #[inline(always)]
    pub fn set(&mut self, pair: Pair, value: f64) {
        let Some(row) = self.packed.mut_at(pair.state).get_mut(pair.state) else {
            return self.set_wide(pair.state, pair.index, value);
        };
        row.set(self.width, row.slot(pair), value);
    }

    /// Q(s, a) ← Q(s, a) + change.
    #[inline(always)]
    pub fn add(&mut self, pair: Pair, change: f64) {
        let Some(row) = self.packed.mut_at(pair.state).get_mut(pair.state) else {
            return self.set_wide(pair.state, pair.index, self.values[pair.index] + change);
        };
        row.add(self.width, row.slot(pair), change);
    }

    #[inline(always)]
    fn set_wide(&mut self, state: usize, index: usize, value: f64) {
        cold_path();
        let row = &mut self.wide.mut_at(state)[state];
        let values = &mut self.values.mut_at(index)[row.range()];
        row.best.set(values, index - row.first as usize, value);
    }

    /// max Q(s, ·), or 0 in a terminal state. Takes constant time.
    #[inline(always)]
    pub fn max(&self, state: usize) -> f64 {
        if let Some(row) = self.packed.get(state) {
            return row.max;
        }
        cold_path();
        self.wide[state].best.value
    }

    /// Q(s, ·), in the order of the state's pairs.
    #[inline(always)]
    pub fn row(&self, state: usize) -> &[f64] {
        match self.packed.get(state) {
            Some(row) => row.row(),
            None => &self.values[self.wide[state].range()],
        }
    }

    /// A greedy pair of a state that is not terminal, with ties broken uniformly. Takes one word.
    #[inline(always)]
    pub fn greedy(&self, state: usize, rng: &mut Generator) -> Pair {
        self.pick(state, Among::Greedy, rng.word())
    }

    /// The pair that a random word picks, uniformly, `among` those of a state that is not terminal.
    #[inline(always)]
    pub fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        let index = match self.packed.get(state) {
            Some(row) => row.pick(among, word),
            None => self.pick_wide(state, among, word),
        };
        self.space.pair_in(state, index)
    }

    #[inline(always)]
    fn pick_wide(&self, state: usize, among: Among, word: u32) -> usize {
        cold_path();
        let row = &self.wide[state];
        row.first as usize + row.best.pick(&self.values[row.range()], among, word)
    }

    /// All values, by pair. They may have to be copied, so a step should read a [`row`](Self::row).
    pub fn as_slice(&self) -> Cow<'_, [f64]> {
        if self.packed.is_empty() {
            return Cow::Borrowed(&self.values);
        }
        // Copying whole rows, each over the last one's padding, is faster than copying each to measure.
        let mut values = vec![0.0; self.space.pairs() + NARROW];
        for row in &*self.packed {
            values[row.first as usize..][..NARROW].copy_from_slice(&row.values);
        }
        values.truncate(self.space.pairs());
        Cow::Owned(values)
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
