//! What methods update: estimates of v or q, with their step size.
//!
//! A method sees them only through these traits. So its one step serves a table and any function
//! whose gradient is known, of which a table is the case with one-hot features.

pub(crate) mod initial;
pub(crate) mod linear;
pub(crate) mod linear_traces;
pub(crate) mod logged;
pub(crate) mod table;
pub(crate) mod tabular;
pub(crate) mod traces;
pub(crate) mod tracked;
pub(crate) mod weights;

use crate::parts::greedy::{self, Among};
use crate::{Changes, Table, Tabular, TracedQ, TracedV};
use rl_core::{Generator, Observation, Pair, Space};

/// Estimates V(s) or Q(s, a) with weights w, and the step size α by which they learn.
pub trait Values {
    /// What is seen of a state.
    type State: Observation;

    /// The states and actions that the estimates were made for.
    fn space(&self) -> &Space;

    /// Says that a state is about to be valued or updated, so that its features can be worked out once.
    #[inline(always)]
    fn observe(&mut self, _state: Self::State) {}

    /// Q(s, a), or V(s) whatever the action.
    fn get(&self, pair: Pair<Self::State>) -> f64;

    /// Counts a visit to a pair, and returns α for that visit.
    fn step_size(&mut self, pair: Pair<Self::State>) -> f64;

    /// w ← w + change·∇Q(s, a). In a table, that adds `change` to one entry.
    fn add(&mut self, pair: Pair<Self::State>, change: f64);

    /// w ← w + α·δ·∇Q(s, a). In a table, Q(s, a) ← Q(s, a) + α·δ.
    #[inline(always)]
    fn update(&mut self, pair: Pair<Self::State>, delta: f64) {
        let alpha = self.step_size(pair);
        self.add(pair, alpha * delta);
    }

    /// w ← w + α·ρ·δ·∇Q(s, a), for an importance-sampling ratio ρ.
    #[inline(always)]
    fn update_off_policy(&mut self, pair: Pair<Self::State>, rho: f64, delta: f64) {
        self.update(pair, rho * delta);
    }

    /// Lets one environment step pass. `ended` says whether it was the last of its episode.
    fn tick(&mut self, ended: bool);

    /// Begins a run: draws the first estimates anew, if they are random.
    fn start(&mut self, rng: &mut Generator);

    /// A copy of the estimates.
    fn table(&self) -> Table;

    /// See [`Agent::changes`](crate::Agent::changes). The values are V, or max Q.
    fn changes(&self) -> Option<Changes> {
        None
    }

    /// A copy of the weights w, unless they are the table itself.
    fn weights(&self) -> Vec<f64> {
        Vec::new()
    }

    /// The plain table that these values are, if they are one. A [`Kernel`](crate::Kernel) needs it.
    fn tabular(&self) -> Option<Tabular<'_>> {
        None
    }
}

/// Estimates of v.
pub trait StateValues: Values {
    /// V(s).
    fn value(&self, state: Self::State) -> f64;

    /// The table with traces that these values are, if they are one. A [`Kernel`](crate::Kernel) needs it.
    fn traced(&self) -> Option<&TracedV> {
        None
    }
}

/// Estimates of q. Only [`with_row`](Self::with_row) is required; the rest may be made faster.
pub trait ActionValues: Values {
    /// Shows Q(s, ·) to `read`, in the order of the state's pairs.
    fn with_row<T>(&self, state: Self::State, read: impl FnOnce(&[f64]) -> T) -> T;

    /// max Q(s, ·), or 0 in a terminal state.
    #[inline(always)]
    fn max(&self, state: Self::State) -> f64 {
        self.with_row(state, greedy::maximum)
    }

    /// The pair that a random word picks, uniformly, `among` those of a state that is not terminal.
    #[inline(always)]
    fn pick(&self, state: Self::State, among: Among, word: u32) -> Pair<Self::State> {
        self.pair(state, self.with_row(state, |row| greedy::pick(row, among, word)))
    }

    /// The same pair, with its value.
    #[inline(always)]
    fn pick_valued(&self, state: Self::State, among: Among, word: u32) -> (Pair<Self::State>, f64) {
        let pair = self.pick(state, among, word);
        (pair, self.get(pair))
    }

    /// Q(s, ·) for a state that has exactly `N` pairs.
    #[inline(always)]
    fn row_of<const N: usize>(&self, state: Self::State) -> [f64; N] {
        self.with_row(state, |row| std::array::from_fn(|slot| row[slot]))
    }

    /// [`add`](Values::add) for each pair of a state, with the changes in the order of the pairs.
    #[inline(always)]
    fn add_to_row(&mut self, state: Self::State, changes: &[f64]) {
        for (slot, &change) in changes.iter().enumerate() {
            self.add(self.pair(state, slot), change);
        }
    }

    /// The pair at a position of a state's row.
    #[inline(always)]
    fn pair(&self, state: Self::State, slot: usize) -> Pair<Self::State> {
        let space = self.space();
        space.pair_in(state, space.offsets()[state.index()] as usize + slot)
    }

    /// The table with traces that these values are, if they are one. A [`Kernel`](crate::Kernel) needs it.
    fn traced(&self) -> Option<&TracedQ> {
        None
    }
}

/// Estimates of q with an entry for each pair, which can be set.
pub trait TabularActionValues: ActionValues<State = usize> {
    /// Q(s, a) ← value.
    fn set(&mut self, pair: Pair, value: f64);

    /// Begins a run with the first estimates that `other` has just drawn, if they are random.
    fn start_as(&mut self, other: &Self);
}

/// Estimates with an eligibility trace z for each weight. The traces are cleared when an episode ends.
pub trait Eligibility: Values {
    /// Marks a visit in z as the kind of [`Trace`](crate::Trace) says, does w ← w + α·δ·z, and lets z
    /// fade by γλ. True online traces also need the estimate `ahead` that δ bootstrapped from.
    fn update_traced(&mut self, pair: Pair<Self::State>, delta: f64, ahead: f64);

    /// z ← 0.
    fn clear_traces(&mut self);
}
