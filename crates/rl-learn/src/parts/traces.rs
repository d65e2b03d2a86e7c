//! Eligibility traces, kept lazily.

use super::schedule::require;
use rl_core::{Discount, Error, Probability};
use std::ops::Range;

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

/// A table of estimates with a trace for each.
///
/// The plain update adds δ·z to every entry at every step. Here an entry is worth
/// `base + trace·owed`, where `owed` sums the errors δ, each weighted by how far the traces had faded
/// when it came. So a step changes one entry and two numbers. Now and then the debt is settled, at a
/// cost that the steps since the last time have paid for, whatever the size of the table.
///
/// The step size of a visit is part of its trace, which lets it differ between entries.
#[derive(Clone, Debug)]
pub(crate) struct Eligibility {
    entries: Vec<Entry>,
    /// The entries that may have a trace.
    active: Vec<u32>,
    kind: Trace,
    /// γλ.
    decay: f64,
    cutoff: f64,
    owed: f64,
    /// (γλ)^age. An entry's trace is now `trace·fade`.
    fade: f64,
    /// Steps since the last settlement.
    age: usize,
    /// The estimate that the last step bootstrapped from, before its update.
    old: f64,
}

/// A trace of +0 marks an entry that is not active, and −0 one that is active but cleared.
#[derive(Clone, Copy, Debug)]
struct Entry {
    base: f64,
    trace: f64,
}

impl Eligibility {
    /// Below this `fade`, new traces are so magnified that `base + trace·owed` loses digits.
    const FAINT: f64 = 1.0 / 1024.0;
    /// How long a debt may run, unless there are more active entries than this.
    const TERM: usize = 1024;

    pub(crate) fn new(values: &[f64], gamma: Discount, traces: Traces) -> Result<Self, Error> {
        let Traces { lambda, kind, cutoff } = traces;
        require(
            (0.0..1.0).contains(&cutoff),
            "the trace cutoff",
            "at least 0 and below 1",
            cutoff,
        )?;
        let entries = values.iter().map(|&base| Entry { base, trace: 0.0 }).collect();
        let (active, decay) = (Vec::new(), gamma.get() * lambda.get());
        // Subnormal traces would change nothing, slowly.
        let cutoff = cutoff.max(1e-200);
        Ok(Self { entries, active, kind, decay, cutoff, owed: 0.0, fade: 1.0, age: 0, old: 0.0 })
    }

    /// Replaces the estimates, before the first step.
    pub(crate) fn load(&mut self, values: &[f64]) {
        self.entries.iter_mut().zip(values).for_each(|(entry, &value)| entry.base = value);
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> f64 {
        self.entries[index].value(self.owed)
    }

    #[inline(always)]
    pub(crate) fn values(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = f64> {
        self.entries[range].iter().map(|entry| entry.value(self.owed))
    }

    pub(crate) fn to_vec(&self) -> Vec<f64> {
        self.values(0..self.entries.len()).collect()
    }

    /// One step: marks the visit, and moves every estimate by δ = target − estimate times its trace.
    #[inline(always)]
    pub(crate) fn learn(&mut self, visit: Visit) {
        let Visit { index, row, alpha, target, ahead, ends } = visit;
        let (estimate, trace, fresh) =
            (self.get(index), self.entries[index].trace, alpha / self.fade);
        let mut delta = target - estimate;
        match self.kind {
            Trace::Accumulating => self.mark(index, trace + fresh),
            Trace::Replacing => self.mark(index, fresh),
            Trace::ReplacingAndClearing => {
                for other in row.filter(|&other| other != index) {
                    if self.entries[other].trace != 0.0 {
                        self.mark(other, 0.0);
                    }
                }
                self.mark(index, fresh);
            }
            Trace::TrueOnline => {
                self.mark(index, trace + fresh - alpha * trace);
                let drift = estimate - self.old;
                self.entries[index].base -= alpha * drift;
                (delta, self.old) = (delta + drift, ahead);
            }
        }
        self.owed += delta * self.fade;
        self.fade *= self.decay;
        self.age += 1;
        if ends {
            self.clear();
        } else if self.fade < Self::FAINT || self.age >= Self::TERM.max(self.active.len()) {
            self.settle(self.fade, self.cutoff * alpha);
        }
    }

    /// Sets every trace to 0.
    pub(crate) fn clear(&mut self) {
        self.settle(0.0, 0.0);
        self.old = 0.0;
    }

    /// Changes an entry's trace, and keeps its value.
    #[inline(always)]
    fn mark(&mut self, index: usize, trace: f64) {
        let entry = &mut self.entries[index];
        // Pushing and then taking back avoids a branch that cannot be predicted.
        let listed = self.active.len() + usize::from(entry.trace.to_bits() == 0);
        self.active.push(index as u32);
        self.active.truncate(listed);
        entry.base -= (trace - entry.trace) * self.owed;
        entry.trace = if trace == 0.0 { -0.0 } else { trace };
    }

    /// Pays what is owed, multiplies the traces by `fade`, and drops those not above `floor`.
    #[inline(never)]
    fn settle(&mut self, fade: f64, floor: f64) {
        let (entries, active, mut kept) = (&mut self.entries[..], &mut self.active[..], 0);
        for position in 0..active.len() {
            let index = active[position];
            let entry = &mut entries[index as usize];
            let trace = entry.trace * fade;
            let stays = trace > floor;
            *entry = Entry { base: entry.value(self.owed), trace: if stays { trace } else { 0.0 } };
            active[kept] = index;
            kept += usize::from(stays);
        }
        self.active.truncate(kept);
        (self.owed, self.fade, self.age) = (0.0, 1.0, 0);
    }
}

impl Entry {
    #[inline(always)]
    fn value(self, owed: f64) -> f64 {
        self.base + self.trace * owed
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
    /// Whether the episode ends here, for whatever reason.
    pub(crate) ends: bool,
}
