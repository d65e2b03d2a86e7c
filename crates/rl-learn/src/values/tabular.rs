//! A table with its step size.

use crate::{
    ActionValues, Among, Changes, Initial, QTable, Rate, Schedule, StateValues, Table,
    TabularActionValues, VTable, Values,
};
use educe::Educe;
use rl_core::{Error, Generator, Pair, Space};

/// Values that are a plain table.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Tabular<'a> {
    /// State values.
    V(&'a TabularV),
    /// Action values.
    Q(&'a TabularQ),
}

/// State values in a table.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct TabularV {
    /// The estimates.
    pub table: VTable,
    pub(crate) alpha: Rate,
}

impl TabularV {
    /// A table with the given first values and step size.
    pub fn new(space: &Space, initial: &Initial, alpha: Schedule) -> Result<Self, Error> {
        let alpha = Rate::step_size(alpha, space.states())?;
        Ok(Self { table: VTable::new(space, initial)?, alpha })
    }
}

impl Values for TabularV {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.table.space()
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        self.table[pair.state]
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair) -> f64 {
        self.alpha.visit(pair.state)
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair, change: f64) {
        self.table.values.mut_at(pair.state)[pair.state] += change;
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.table.start(rng);
    }

    fn table(&self) -> Table {
        Table::States(self.table.to_vec())
    }

    fn changes(&self) -> Option<Changes> {
        let v = &self.table.values;
        Some(Changes::of_v(v.origin, v.changed()?.collect(), |state| v[state]))
    }

    fn tabular(&self) -> Option<Tabular<'_>> {
        Some(Tabular::V(self))
    }
}

impl StateValues for TabularV {
    #[inline(always)]
    fn value(&self, state: usize) -> f64 {
        self.table[state]
    }
}

/// Action values in a table.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct TabularQ {
    /// The estimates.
    pub table: QTable,
    pub(crate) alpha: Rate,
}

impl TabularQ {
    /// A table with the given first values and step size.
    pub fn new(space: &Space, initial: &Initial, alpha: Schedule) -> Result<Self, Error> {
        let alpha = Rate::step_size(alpha, space.pairs())?;
        Ok(Self { table: QTable::new(space, initial)?, alpha })
    }
}

impl Values for TabularQ {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.table.space()
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        self.table.get(pair)
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair) -> f64 {
        self.alpha.visit(pair.index)
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair, change: f64) {
        self.table.add(pair, change);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.table.start(rng);
    }

    fn table(&self) -> Table {
        Table::Pairs(self.table.as_slice().into_owned())
    }

    fn changes(&self) -> Option<Changes> {
        self.table.changes()
    }

    fn tabular(&self) -> Option<Tabular<'_>> {
        Some(Tabular::Q(self))
    }
}

impl ActionValues for TabularQ {
    #[inline(always)]
    fn with_row<T>(&self, state: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        read(self.table.row(state))
    }

    #[inline(always)]
    fn max(&self, state: usize) -> f64 {
        self.table.max(state)
    }

    #[inline(always)]
    fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        self.table.pick(state, among, word)
    }
}

impl TabularActionValues for TabularQ {
    #[inline(always)]
    fn set(&mut self, pair: Pair, value: f64) {
        self.table.set(pair, value);
    }

    fn start_as(&mut self, other: &Self) {
        self.table.start_as(&other.table);
    }
}
