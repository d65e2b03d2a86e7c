//! Eligibility traces, kept lazily.

use super::schedule::require;
use rl_core::{Discount, Error, Probability};
use std::hint::select_unpredictable;
use std::ops::{Add, Mul, Range};

/// What a visit does to an entry's trace z. Every trace then fades by γλ a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// An estimate and its trace. A trace of +0 marks an entry that is not active, and −0 one that is
/// active but cleared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry<T = f64> {
    pub(crate) base: T,
    pub(crate) trace: T,
}

impl<T: Add<Output = T> + Mul<Output = T>> Entry<T> {
    #[inline(always)]
    pub(crate) fn value(self, owed: T) -> T {
        self.base + self.trace * owed
    }
}

impl Entry {
    /// Entries with these values and no traces.
    pub(crate) fn table(values: &[f64]) -> Vec<Self> {
        values.iter().map(|&base| Self { base, trace: 0.0 }).collect()
    }
}

/// A table of entries, however it is laid out.
pub(crate) trait Entries {
    fn change<T>(&mut self, index: usize, change: impl FnOnce(&mut Entry) -> T) -> T;
}

impl Entries for [Entry] {
    #[inline(always)]
    fn change<T>(&mut self, index: usize, change: impl FnOnce(&mut Entry) -> T) -> T {
        change(&mut self[index])
    }
}

/// What [`Eligibility::learn`] needs to know of a step.
pub(crate) struct Visit {
    /// The entry visited.
    pub(crate) index: usize,
    /// All entries of its state.
    pub(crate) row: Range<usize>,
    pub(crate) alpha: f64,
    /// r + γ·ahead.
    pub(crate) target: f64,
    pub(crate) ahead: f64,
}

/// Keeps the traces of a table of [`Entries`].
///
/// The plain update adds δ·z to every entry at every step. Here an entry is worth
/// `base + trace·owed`, where `owed` sums the errors δ, each weighted by how far the traces had faded
/// when it came. So a step changes one entry and two numbers. Now and then the debt is settled, at a
/// cost that the steps since the last time have paid for, whatever the size of the table.
///
/// The step size of a visit is part of its trace, which lets it differ between entries.
#[derive(Clone, Debug)]
pub(crate) struct Eligibility {
    kind: Trace,
    /// γλ.
    decay: f64,
    cutoff: f64,
    owed: f64,
    /// (γλ)^age, where age counts the steps since the last settlement. A trace is now `trace·fade`.
    fade: f64,
    /// The steps left before a settlement is due in any case.
    term: usize,
    /// The estimate that the last step bootstrapped from, before its update.
    old: f64,
    /// The first `listed` are the entries that may have a trace. There is room for `term` more.
    active: Vec<u32>,
    listed: usize,
}

impl Eligibility {
    /// Below this `fade`, new traces are so magnified that `base + trace·owed` loses digits.
    const FAINT: f64 = 1.0 / 4096.0;
    /// How long a debt may run, unless there are more active entries than this.
    const TERM: usize = 256;

    pub(crate) fn new(gamma: Discount, traces: Traces) -> Result<Self, Error> {
        let Traces { lambda, kind, cutoff } = traces;
        require(
            (0.0..1.0).contains(&cutoff),
            "the trace cutoff",
            "at least 0 and below 1",
            cutoff,
        )?;
        // Subnormal traces would change nothing, slowly.
        Ok(Self::with(kind, gamma.get() * lambda.get(), cutoff.max(1e-200)))
    }

    /// The same settings, with no traces.
    pub(crate) fn fresh(&self) -> Self {
        Self::with(self.kind, self.decay, self.cutoff)
    }

    fn with(kind: Trace, decay: f64, cutoff: f64) -> Self {
        let (term, active) = (Self::TERM, vec![0; Self::TERM]);
        Self { kind, decay, cutoff, owed: 0.0, fade: 1.0, term, old: 0.0, active, listed: 0 }
    }

    #[inline(always)]
    pub(crate) fn owed(&self) -> f64 {
        self.owed
    }

    /// What some entries are worth.
    #[inline(always)]
    pub(crate) fn values(&self, entries: &[Entry]) -> impl ExactSizeIterator<Item = f64> {
        entries.iter().map(|entry| entry.value(self.owed))
    }

    /// One step: marks the visit, and moves every estimate by δ = target − estimate times its trace.
    #[inline(always)]
    pub(crate) fn learn<E: Entries + ?Sized>(&mut self, entries: &mut E, visit: Visit) {
        let Visit { index, row, alpha, target, ahead } = visit;
        if self.kind == Trace::ReplacingAndClearing {
            for other in row.filter(|&other| other != index) {
                entries.change(other, |entry| {
                    if entry.trace != 0.0 {
                        self.retrace(entry, 0.0);
                    }
                });
            }
        }
        let delta = entries.change(
            index,
            #[inline(always)]
            |entry| {
                // Always writing the index avoids a branch that cannot be predicted.
                self.active[self.listed] = index as u32;
                self.listed += usize::from(entry.trace.to_bits() == 0);
                let (estimate, fresh) = (entry.value(self.owed), alpha / self.fade);
                let trace = match self.kind {
                    Trace::Accumulating => entry.trace + fresh,
                    Trace::Replacing | Trace::ReplacingAndClearing => fresh,
                    Trace::TrueOnline => entry.trace + fresh - alpha * entry.trace,
                };
                self.retrace(entry, trace);
                if self.kind != Trace::TrueOnline {
                    return target - estimate;
                }
                let drift = estimate - std::mem::replace(&mut self.old, ahead);
                entry.base -= alpha * drift;
                target - estimate + drift
            },
        );
        self.owed += delta * self.fade;
        self.fade *= self.decay;
        self.term -= 1;
        if self.fade < Self::FAINT || self.term == 0 {
            self.settle(entries, self.fade, self.cutoff * alpha);
        }
    }

    /// Sets every trace to 0.
    pub(crate) fn clear<E: Entries + ?Sized>(&mut self, entries: &mut E) {
        self.settle(entries, 0.0, 0.0);
        self.old = 0.0;
    }

    /// Changes an active entry's trace, and keeps its value.
    #[inline(always)]
    fn retrace(&self, entry: &mut Entry, trace: f64) {
        entry.base -= (trace - entry.trace) * self.owed;
        entry.trace = if trace == 0.0 { -0.0 } else { trace };
    }

    /// Pays what is owed, multiplies the traces by `fade`, and drops those not above `floor`.
    #[inline(never)]
    fn settle<E: Entries + ?Sized>(&mut self, entries: &mut E, fade: f64, floor: f64) {
        let (active, owed, mut kept) = (&mut self.active[..self.listed], self.owed, 0);
        for position in 0..active.len() {
            let index = active[position];
            active[kept] = index;
            kept += entries.change(index as usize, |entry| {
                // Traces are not negative, so their bits compare as they do, and without a branch.
                let trace = (entry.trace * fade).abs().to_bits();
                let stays = trace > floor.to_bits();
                *entry = Entry {
                    base: entry.value(owed),
                    trace: f64::from_bits(select_unpredictable(stays, trace, 0)),
                };
                usize::from(stays)
            });
        }
        (self.owed, self.fade, self.listed, self.term) = (0.0, 1.0, kept, kept.max(Self::TERM));
        if self.active.len() < kept + self.term {
            self.active.resize(kept + self.term, 0);
        }
    }
}
