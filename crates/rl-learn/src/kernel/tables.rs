//! Tables whose types know their width and their kind of step size, and ε-greedy choice with a constant ε.
//!
//! They index without checks, on the [kernel's terms](super).

use crate::behaviour::{epsilon_greedy, epsilon_greedy_value, threshold};
use crate::values::table::PackedRow;
use crate::{ActionValues, Among, Behaviour, QTable, Rate, StateValues, Table, Tabular};
use crate::{TabularActionValues, VTable, Values};
use educe::Educe;
use rl_core::{Generator, Pair, Space};

/// The item of a state of the table's space.
#[inline(always)]
fn of<T>(items: &[T], state: usize) -> &T {
    // SAFETY: there is an item for each state; see the kernel's terms.
    unsafe { items.get_unchecked(state) }
}

#[inline(always)]
fn of_mut<T>(items: &mut [T], state: usize) -> &mut T {
    // SAFETY: as above.
    unsafe { items.get_unchecked_mut(state) }
}

/// A step size: a number if it is constant, and otherwise a [`Rate`].
pub(crate) trait StepSize: Clone {
    fn of(rate: &Rate) -> Option<Self>;
    fn visit(&mut self, entry: usize) -> f64;
    fn tick(&mut self, ended: bool);
}

impl StepSize for f64 {
    fn of(rate: &Rate) -> Option<Self> {
        rate.constant()
    }

    #[inline(always)]
    fn visit(&mut self, _: usize) -> f64 {
        *self
    }

    #[inline(always)]
    fn tick(&mut self, _: bool) {}
}

impl StepSize for Rate {
    fn of(rate: &Rate) -> Option<Self> {
        Some(rate.clone())
    }

    #[inline(always)]
    fn visit(&mut self, entry: usize) -> f64 {
        self.visit_often(entry)
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        Rate::tick(self, ended);
    }
}

/// Action values for at most `W` actions a state.
#[derive(Educe)]
#[educe(Clone)]
pub(crate) struct NarrowQ<const W: usize, A = f64> {
    table: QTable,
    alpha: A,
}

impl<const W: usize, A: StepSize> NarrowQ<W, A> {
    pub(super) fn new(q: Tabular) -> Option<Self> {
        let Tabular::Q(q) = q else { return None };
        if q.table.width > W || q.table.packed.is_tracked() {
            return None;
        }
        Some(Self { alpha: A::of(&q.alpha)?, table: q.table.clone() })
    }

    /// The place of a pair in its row.
    #[inline(always)]
    fn slot(row: &PackedRow, pair: Pair) -> usize {
        let slot = row.slot(pair);
        // SAFETY: the pair is one of its state's, and no state has more than `W`.
        unsafe { std::hint::assert_unchecked(slot < W) };
        slot
    }
}

impl<const W: usize, A: StepSize> Values for NarrowQ<W, A> {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.table.space()
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        let row = of(&self.table.packed, pair.state);
        row.values[Self::slot(row, pair)]
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair) -> f64 {
        self.alpha.visit(pair.index)
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair, change: f64) {
        let row = of_mut(self.table.packed.mut_noted(), pair.state);
        row.add(W, Self::slot(row, pair), change);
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
}

impl<const W: usize, A: StepSize> ActionValues for NarrowQ<W, A> {
    #[inline(always)]
    fn with_row<T>(&self, state: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        // A length that the compiler knows unrolls the reader's loops.
        match of(&self.table.packed, state).row() {
            row if row.len() == W => read(&row[..W]),
            row => read(row),
        }
    }

    #[inline(always)]
    fn max(&self, state: usize) -> f64 {
        of(&self.table.packed, state).max
    }

    #[inline(always)]
    fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        self.space().pair_in(state, of(&self.table.packed, state).pick(among, word))
    }
}

impl<const W: usize, A: StepSize> TabularActionValues for NarrowQ<W, A> {
    #[inline(always)]
    fn set(&mut self, pair: Pair, value: f64) {
        let row = of_mut(self.table.packed.mut_noted(), pair.state);
        row.set(W, Self::slot(row, pair), value);
    }

    fn start_as(&mut self, other: &Self) {
        self.table.start_as(&other.table);
    }
}

/// State values.
#[derive(Educe)]
#[educe(Clone)]
pub(crate) struct ConstantV {
    table: VTable,
    alpha: f64,
}

impl ConstantV {
    pub(super) fn new(v: Tabular) -> Option<Self> {
        let Tabular::V(v) = v else { return None };
        v.alpha
            .constant()
            .filter(|_| !v.table.values.is_tracked())
            .map(|alpha| Self { table: v.table.clone(), alpha })
    }
}

impl Values for ConstantV {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.table.space()
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        self.value(pair.state)
    }

    #[inline(always)]
    fn step_size(&mut self, _: Pair) -> f64 {
        self.alpha
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair, change: f64) {
        *of_mut(self.table.values.mut_noted(), pair.state) += change;
    }

    #[inline(always)]
    fn tick(&mut self, _: bool) {}

    fn start(&mut self, rng: &mut Generator) {
        self.table.start(rng);
    }

    fn table(&self) -> Table {
        Table::States(self.table.to_vec())
    }
}

impl StateValues for ConstantV {
    #[inline(always)]
    fn value(&self, state: usize) -> f64 {
        *of(&self.table, state)
    }
}

/// ε-greedy with a constant ε below 1.
#[derive(Clone, Copy)]
pub(crate) struct EpsilonGreedy {
    epsilon: f64,
    threshold: u32,
}

impl EpsilonGreedy {
    pub(super) fn new(epsilon: f64) -> Option<Self> {
        Some(Self { epsilon, threshold: threshold(epsilon)? })
    }
}

impl<Q: ActionValues> Behaviour<Q> for EpsilonGreedy {
    #[inline(always)]
    fn choose(&mut self, q: &Q, state: Q::State, rng: &mut Generator) -> Pair<Q::State> {
        let word = rng.word();
        epsilon_greedy(q, state, word < self.threshold, word)
    }

    #[inline(always)]
    fn expected(&self, _: usize, row: &[f64]) -> f64 {
        epsilon_greedy_value(row, self.epsilon)
    }

    fn fits(&self, _: &Space) -> bool {
        true
    }
}
