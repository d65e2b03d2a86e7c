//! Tables with eligibility traces, kept lazily.

use super::table::zero_terminals;
use super::tracked::{Tracked, states_of};
use crate::parts::greedy::{self, Among, NARROW};
use crate::parts::schedule::require;
use crate::{
    ActionValues, Changes, Eligibility, Initial, Rate, Schedule, StateValues, Table, Values,
};
use educe::Educe;
use rl_core::{Discount, Error, Generator, Pair, Probability, Space};
use std::array::from_fn;
use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

/// What a visit does to an entry's trace z. Every trace then fades by γλ a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trace {
    /// z ← z + 1.
    #[default]
    Accumulating,
    /// z ← 1.
    Replacing,
    /// z ← 1, and the traces of the state's other actions ← 0.
    ReplacingAndClearing,
    /// The dutch trace z ← z + 1 − αz, with the correction that makes the method equal the online
    /// λ-return algorithm.
    TrueOnline,
}

/// The settings of eligibility traces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traces {
    /// λ: 0 gives the one-step method, and 1 comes closest to Monte Carlo.
    pub lambda: Probability,
    /// What a visit does.
    pub kind: Trace,
    /// Traces below this may be dropped. It must be at least 0 and below 1.
    pub cutoff: f64,
}

impl Traces {
    /// The default [`cutoff`](Self::cutoff).
    pub const CUTOFF: f64 = 1e-12;

    /// Traces with the default cutoff.
    pub fn new(lambda: Probability, kind: Trace) -> Self {
        Self { lambda, kind, cutoff: Self::CUTOFF }
    }
}

/// State values with traces.
pub type TracedV = Traced<false>;

/// Action values with traces.
pub type TracedQ = Traced<true>;

/// A table with an entry for each state or for each pair, and a trace for each entry.
///
/// The plain update adds δ·z to every entry at every step. Here an entry is worth
/// `base + trace·owed`, where `owed` sums the errors δ, each weighted by how far the traces had faded
/// when it came. So a step changes one entry and two numbers. Now and then the debt is settled, at a
/// cost that the steps since the last time have paid for, whatever the size of the table.
///
/// The step size of a visit is part of its trace, which lets it differ between entries.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct Traced<const BY_PAIR: bool> {
    space: Space,
    initial: Initial,
    pub(crate) alpha: Rate,
    pub(crate) kind: Trace,
    /// γλ.
    decay: f64,
    cutoff: f64,
    /// With [`NARROW`] to spare, so that every row can be read as if it had that many.
    pub(crate) entries: Tracked<Entry>,
    owed: f64,
    /// (γλ)^age, where age counts the steps since the last settlement. A trace is now `trace·fade`.
    fade: f64,
    /// The steps left until the next settlement.
    term: usize,
    /// The steps that `fade` takes to become [`FAINT`].
    lifetime: usize,
    /// The estimate that the last step bootstrapped from, before its update.
    old: f64,
    /// The first `listed` are the entries that may have a trace. There is room for `term` more.
    active: Vec<u32>,
    listed: usize,
}

/// An estimate and its trace. A trace of +0 marks an entry that is not active, and −0 one that is
/// active but cleared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    base: f64,
    trace: f64,
}

impl Entry {
    #[inline(always)]
    fn value(self, owed: f64) -> f64 {
        self.base + self.trace * owed
    }

    /// Changes an active entry's trace, and keeps its value.
    #[inline(always)]
    fn retrace(&mut self, trace: f64, owed: f64) {
        self.base -= (trace - self.trace) * owed;
        self.trace = trace;
    }
}

/// Below this `fade`, new traces are so magnified that `base + trace·owed` loses digits.
const FAINT: f64 = 1.0 / 4096.0;
/// How long a debt may run, unless there are more active entries than this.
const TERM: usize = 256;

impl<const BY_PAIR: bool> Traced<BY_PAIR> {
    /// A table with the given first values and step size, and no traces yet.
    pub fn new(
        space: &Space,
        initial: &Initial,
        alpha: Schedule,
        gamma: Discount,
        Traces { lambda, kind, cutoff }: Traces,
    ) -> Result<Self, Error> {
        let valid = (0.0..1.0).contains(&cutoff);
        require(valid, "the trace cutoff", "at least 0 and below 1", cutoff)?;
        let count = if BY_PAIR { space.pairs() } else { space.states() };
        let decay = gamma.get() * lambda.get();
        let lifetime = ((FAINT.ln() / decay.ln()).abs() + 1.0) as usize;
        Ok(Self {
            space: space.clone(),
            initial: initial.clone(),
            alpha: Rate::step_size(alpha, count)?,
            kind,
            decay,
            // Subnormal traces would change nothing, slowly.
            cutoff: cutoff.max(1e-200),
            entries: Tracked::new(Self::entries(space, initial.entries(count)?)),
            owed: 0.0,
            fade: 1.0,
            term: TERM.min(lifetime),
            lifetime,
            old: 0.0,
            active: vec![0; TERM],
            listed: 0,
        })
    }

    fn entries(space: &Space, values: Vec<f64>) -> Vec<Entry> {
        let values = if BY_PAIR { values } else { zero_terminals(space, values) };
        values.into_iter().chain([0.0; NARROW]).map(|base| Entry { base, trace: 0.0 }).collect()
    }

    #[inline(always)]
    pub(crate) fn index(pair: Pair) -> usize {
        if BY_PAIR { pair.index } else { pair.state }
    }

    /// Pays what is owed, multiplies the traces by `fade`, and drops those not above `floor`.
    #[inline(never)]
    fn settle(&mut self, fade: f64, floor: f64) {
        let (active, owed, mut kept) = (&mut self.active[..self.listed], self.owed, 0);
        let entries = self.entries.mut_noted();
        for position in 0..active.len() {
            let index = active[position];
            let entry = &mut entries[index as usize];
            // Traces are not negative, so their bits compare as they do, and without a branch.
            let trace = (entry.trace * fade).abs().to_bits();
            let stays = trace > floor.to_bits();
            let trace = f64::from_bits(select_unpredictable(stays, trace, 0));
            *entry = Entry { base: entry.value(owed), trace };
            active[kept] = index;
            kept += usize::from(stays);
        }
        (self.owed, self.fade, self.listed) = (0.0, 1.0, kept);
        self.term = kept.max(TERM).min(self.lifetime);
        if self.active.len() < kept + self.term {
            self.active.resize(kept + self.term, 0);
        }
    }
}

impl<const BY_PAIR: bool> Eligibility for Traced<BY_PAIR> {
    #[inline(always)]
    fn update_traced(&mut self, pair: Pair, mut delta: f64, ahead: f64) {
        let (index, alpha, owed) = (Self::index(pair), self.step_size(pair), self.owed);
        let (kind, entries) = (self.kind, self.entries.mut_at(index));
        if BY_PAIR && kind == Trace::ReplacingAndClearing {
            cold_path();
            let row = entries[self.space.range(pair.state)].iter_mut();
            row.filter(|entry| entry.trace != 0.0).for_each(|entry| entry.retrace(-0.0, owed));
        }
        let (entry, fresh) = (&mut entries[index], alpha / self.fade);
        // Always writing the index avoids a branch that cannot be predicted.
        self.active[self.listed] = index as u32;
        self.listed += usize::from(entry.trace.to_bits() == 0);
        let trace = match kind {
            Trace::Accumulating => entry.trace + fresh,
            Trace::Replacing | Trace::ReplacingAndClearing => fresh,
            Trace::TrueOnline => {
                // van Seijen and others (2016): w ← w + α(δ + Q − Q_old)z − α(Q − Q_old)x.
                let drift = entry.value(owed) - std::mem::replace(&mut self.old, ahead);
                (delta, entry.base) = (delta + drift, entry.base - alpha * drift);
                entry.trace + fresh - alpha * entry.trace
            }
        };
        entry.retrace(trace, owed);
        self.owed += delta * self.fade;
        self.fade *= self.decay;
        self.term -= 1;
        if self.term == 0 {
            cold_path();
            self.settle(self.fade, self.cutoff * alpha);
        }
    }

    #[inline]
    fn clear_traces(&mut self) {
        self.settle(0.0, 0.0);
        self.old = 0.0;
    }
}

impl<const BY_PAIR: bool> Values for Traced<BY_PAIR> {
    type State = usize;

    #[inline(always)]
    fn space(&self) -> &Space {
        &self.space
    }

    #[inline(always)]
    fn get(&self, pair: Pair) -> f64 {
        self.entries[Self::index(pair)].value(self.owed)
    }

    #[inline(always)]
    fn step_size(&mut self, pair: Pair) -> f64 {
        self.alpha.visit(Self::index(pair))
    }

    #[inline(always)]
    fn add(&mut self, pair: Pair, change: f64) {
        let index = Self::index(pair);
        self.entries.mut_at(index)[index].base += change;
    }

    #[inline(always)]
    fn tick(&mut self, ended: bool) {
        if ended {
            self.clear_traces();
        }
        self.alpha.tick(ended);
    }

    fn start(&mut self, rng: &mut Generator) {
        self.clear_traces();
        if let Some(values) = self.initial.draw(self.entries.len() - NARROW, rng) {
            *self.entries.mut_all() = Self::entries(&self.space, values);
        }
    }

    fn table(&self) -> Table {
        let entries = self.entries[..self.entries.len() - NARROW].iter();
        let values = entries.map(|entry| entry.value(self.owed)).collect();
        if BY_PAIR { Table::Pairs(values) } else { Table::States(values) }
    }

    fn changes(&self) -> Option<Changes> {
        let (changed, value) =
            (self.entries.changed()?, |index: usize| self.entries[index].value(self.owed));
        let origin = self.entries.origin;
        Some(match BY_PAIR {
            true => Changes::of_q(origin, &self.space, states_of(&self.space, changed), |pair| {
                value(pair.index)
            }),
            false => Changes::of_v(origin, changed.collect(), value),
        })
    }
}

impl StateValues for TracedV {
    #[inline(always)]
    fn value(&self, state: usize) -> f64 {
        self.entries[state].value(self.owed)
    }

    fn traced(&self) -> Option<&Self> {
        Some(self)
    }
}

impl TracedQ {
    /// The values of `N` entries from `first` on.
    #[inline(always)]
    fn read<const N: usize>(&self, first: usize) -> [f64; N] {
        let entries = &self.entries[first..first + NARROW];
        from_fn(|slot| entries[slot].value(self.owed))
    }

    /// The largest value of a row and a bit for each slot that reaches it, if the row is narrow.
    #[inline(always)]
    fn search(&self, row: Range<usize>) -> Option<(f64, u8)> {
        let len = row.end - row.start;
        if len == 4 {
            return Some(greedy::search::<4>(self.read(row.start)));
        }
        cold_path();
        (len <= NARROW).then(|| greedy::search_first::<NARROW>(self.read(row.start), len))
    }
}

impl ActionValues for TracedQ {
    #[inline(never)]
    fn with_row<T>(&self, state: usize, read: impl FnOnce(&[f64]) -> T) -> T {
        let row = self.space.range(state);
        if row.len() <= NARROW {
            return read(&self.read::<NARROW>(row.start)[..row.len()]);
        }
        read(&self.entries[row].iter().map(|entry| entry.value(self.owed)).collect::<Vec<_>>())
    }

    #[inline(always)]
    fn max(&self, state: usize) -> f64 {
        let row = self.space.range(state);
        match self.search(row.clone()) {
            Some((max, _)) if !row.is_empty() => max,
            _ => self.with_row(state, greedy::maximum),
        }
    }

    #[inline(always)]
    fn pick(&self, state: usize, among: Among, word: u32) -> Pair {
        let row = self.space.range(state);
        let slot = match self.search(row.clone()) {
            Some((_, ties)) => {
                let all = greedy::slots(row.end - row.start);
                greedy::pick_bit(select_unpredictable(among == Among::All, all, ties), word)
            }
            None => self.with_row(state, |row| greedy::pick(row, among, word)),
        };
        self.space.pair_in(state, row.start + slot)
    }

    fn traced(&self) -> Option<&Self> {
        Some(self)
    }
}
