//! Tables with accumulating or replacing traces and a constant step size.
//!
//! Each method tells the compiler what the [kernel's terms](super) guarantee, and then calls that of the
//! general table, whose checks fall away.

use crate::parts::greedy::NARROW;
use crate::{ActionValues, Among, Eligibility, StateValues, Table, Trace, Traced, Values};
use educe::Educe;
use rl_core::{Generator, Pair, Space};
use std::hint::assert_unchecked;

#[derive(Educe)]
#[educe(Clone)]
pub(crate) struct ConstantTraced<const BY_PAIR: bool>(Traced<BY_PAIR>);

impl<const BY_PAIR: bool> ConstantTraced<BY_PAIR> {
    pub(super) fn new(table: &Traced<BY_PAIR>) -> Option<Self> {
        let plain = table.kind as u8 <= Trace::Replacing as u8;
        let small = !table.entries.is_tracked();
        (plain && small && table.alpha.constant().is_some()).then(|| Self(table.clone()))
    }

    /// Vouches for an entry, and for the spare ones after it.
    #[inline(always)]
    fn vouch(&self, index: usize) {
        // SAFETY: the index is of a state or pair of the table's space, or one past the last pair.
        unsafe { assert_unchecked(index <= Space::MAX && index + NARROW <= self.0.entries.len()) }
    }
}

impl<const BY_PAIR: bool> Values for ConstantTraced<BY_PAIR> {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        self.0.space()
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        self.vouch(Traced::<BY_PAIR>::index(pair));
        self.0.get(pair)
    }

    fn step_size(&mut self, pair: Pair) -> f64 {
        self.0.step_size(pair)
    }

    fn add(&mut self, pair: Pair, change: f64) {
        self.0.add(pair, change);
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        if ended {
            self.0.clear_traces();
        }
    }

    fn start(&mut self, rng: &mut Generator) {
        self.0.start(rng);
    }

    fn table(&self) -> Table {
        self.0.table()
    }
}

impl<const BY_PAIR: bool> Eligibility for ConstantTraced<BY_PAIR> {
    #[inline(always)]
    fn update_traced(&mut self, pair: Pair, delta: f64, ahead: f64) {
        self.vouch(Traced::<BY_PAIR>::index(pair));
        let Traced { kind, alpha, entries, .. } = &self.0;
        // SAFETY: `new` has checked these, and they never change.
        unsafe {
            assert_unchecked(*kind as u8 <= Trace::Replacing as u8);
            assert_unchecked(!alpha.counts_visits());
            assert_unchecked(!entries.is_tracked());
        }
        self.0.update_traced(pair, delta, ahead);
    }

    fn clear_traces(&mut self) {
        self.0.clear_traces();
    }
}

impl StateValues for ConstantTraced<false> {
    #[inline(always)]
    fn value(&self, state: usize) -> f64 {
        self.vouch(state);
        self.0.value(state)
    }
}

impl ActionValues for ConstantTraced<true> {
    fn with_row<T>(&self, state: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        self.0.with_row(state, read)
    }

    #[inline(always)]
    fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        // SAFETY: the state is one of the table's space.
        unsafe {
            assert_unchecked(state <= Space::MAX && state + 2 <= self.space().offsets().len())
        };
        self.vouch(self.space().range(state).start);
        self.0.pick(state, among, word)
    }
}
