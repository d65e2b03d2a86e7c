//! A model's dynamics laid out for the lanes, and a walk over them without bounds checks.
//!
//! Every terminated outcome leads to one extra state, numbered after the others, whose values stay 0.
//! So an update needs no test for termination.
//!
//! This is the crate's only `unsafe` code. A step is some thirty instructions, and checking and scaling
//! its indices would add a third. So a [`World`] checks every successor once and stores it as a byte
//! offset, and a [`Walker`] makes sure that it has a row for each.

#![allow(unsafe_code)]

use crate::runner::Spares;
use rl_core::{Column, Environment, Simulator, Step};
use std::sync::Arc;

/// What follows an action.
#[derive(Clone, Copy)]
struct Move {
    reward: f64,
    /// The state reached, times the size of a row.
    next: u32,
    terminated: u32,
}

/// The moves of a state's slots, with eight bytes a slot in each array so that indexing is free.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Moves<const SLOTS: usize> {
    rewards: [f64; SLOTS],
    /// `next` and `terminated`.
    arrivals: [[u32; 2]; SLOTS],
}

/// An alias column of two moves, in half a cache line.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Split {
    rewards: [f64; 2],
    next: [u32; 2],
    threshold: u32,
    terminated: [u16; 2],
}

/// The columns of a state's slots. Each has at least one.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Spans<const SLOTS: usize> {
    firsts: [usize; SLOTS],
    counts: [u64; SLOTS],
}

/// A model with `SLOTS` slots in each state, each of which stands for a pair, for runs that keep an `R`
/// for each state. `RANDOM` says whether a step takes one of the environment's words.
pub(super) struct World<R, const SLOTS: usize, const RANDOM: bool> {
    /// One for each state, if the model is deterministic; otherwise empty.
    moves: Arc<[Moves<SLOTS>]>,
    /// One for each state, if it is not; otherwise empty.
    spans: Arc<[Spans<SLOTS>]>,
    splits: Arc<[Split]>,
    /// The pair of each slot.
    pairs: Vec<u32>,
    /// The number of states, the extra one included.
    states: usize,
    tables: Spares<Vec<R>>,
}

impl<R: Copy, const SLOTS: usize, const RANDOM: bool> World<R, SLOTS, RANDOM> {
    /// `pair(state, slot)` gives a slot's pair, or `None` if it is never taken.
    pub(super) fn new(
        env: &Simulator,
        pair: impl Fn(usize, usize) -> Option<usize>,
    ) -> Option<Self> {
        let (end, pairs) = (env.space().states(), 0..env.space().pairs());
        if (end + 1) * size_of::<R>() > u32::MAX as usize {
            return None;
        }
        let convert = |Step { reward, next, terminated }| {
            assert!(next < end);
            let next = if terminated { end } else { next } * size_of::<R>();
            Move { reward, next: next as u32, terminated: terminated.into() }
        };
        let slots =
            (0..(end + 1) * SLOTS).map(|i| (i / SLOTS < end).then(|| pair(i / SLOTS, i % SLOTS)));
        let taken: Vec<_> = slots.map(|pair| pair.flatten().unwrap_or(0) as u32).collect();
        let (mut moves, mut spans, mut splits) = (Vec::new(), Vec::new(), Vec::new());
        assert_eq!(RANDOM, env.is_random());
        if !RANDOM {
            let only = |pair: u32| {
                env.columns(pair as usize).next().map(|column| convert(column.items[0]))
            };
            let state = |pairs: &[u32; SLOTS]| {
                let moves = pairs.map(|pair| only(pair).expect("every pair has an outcome"));
                Moves {
                    rewards: moves.map(|m| m.reward),
                    arrivals: moves.map(|m| [m.next, m.terminated]),
                }
            };
            moves = taken.as_chunks().0.iter().map(state).collect();
        } else {
            let split = |Column { threshold, items }: Column<Step>| {
                let moves = items.map(convert);
                let (rewards, next) = (moves.map(|m| m.reward), moves.map(|m| m.next));
                Split { rewards, next, threshold, terminated: moves.map(|m| m.terminated as u16) }
            };
            let span = |pair| {
                let first = splits.len();
                splits.extend(env.columns(pair).map(split));
                assert!(splits.len() > first);
                (first, (splits.len() - first) as u64)
            };
            let by_pair: Vec<_> = pairs.map(span).collect();
            let state = |pairs: &[u32; SLOTS]| {
                let spans = pairs.map(|pair| by_pair[pair as usize]);
                Spans { firsts: spans.map(|span| span.0), counts: spans.map(|span| span.1) }
            };
            spans = taken.as_chunks().0.iter().map(state).collect();
        }
        let (moves, spans, splits) = (moves.into(), spans.into(), splits.into());
        Some(Self { moves, spans, splits, pairs: taken, states: end + 1, tables: Spares::new() })
    }

    /// The pair of each slot of each state.
    pub(super) fn pairs(&self) -> &[u32] {
        &self.pairs
    }

    /// A walker in state 0, given a row for each state and one for the extra state.
    pub(super) fn walker(&self, first: &[R]) -> Walker<R, SLOTS, RANDOM> {
        assert_eq!(first.len(), self.states);
        // The room to spare keeps a small table away from what other threads use, and from what their
        // processors fetch along with it.
        let room = first.len() + 2048 / size_of::<R>();
        let mut rows = self.tables.take().unwrap_or_else(|| Vec::with_capacity(room));
        first.clone_into(&mut rows);
        let (moves, spans, splits) = (self.moves.clone(), self.spans.clone(), self.splits.clone());
        Walker { rows, here: 0, moves, spans, splits }
    }

    /// Keeps a walker's memory for a later one.
    pub(super) fn recycle(&self, walker: Walker<R, SLOTS, RANDOM>) {
        self.tables.give(walker.rows);
    }
}

/// One run's table, and its current state.
pub(super) struct Walker<R, const SLOTS: usize, const RANDOM: bool> {
    rows: Vec<R>,
    /// The byte offset of one of the `rows`.
    here: usize,
    moves: Arc<[Moves<SLOTS>]>,
    spans: Arc<[Spans<SLOTS>]>,
    splits: Arc<[Split]>,
}

/// A step that a [`Walker`] has just taken.
pub(super) struct Went<'a, R> {
    rows: &'a mut [R],
    /// The byte offsets of two of the `rows`.
    from: usize,
    to: usize,
    pub(super) taken: Taken,
}

/// What a crew records of a step.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    /// The slot, numbered through all states.
    pub(super) entry: usize,
    pub(super) reward: f64,
    /// 1 or 0.
    pub(super) terminated: u32,
}

impl<R, const SLOTS: usize, const RANDOM: bool> Walker<R, SLOTS, RANDOM> {
    pub(super) fn rows(&self) -> &[R] {
        &self.rows
    }

    #[inline(always)]
    pub(super) fn rows_mut(&mut self) -> &mut [R] {
        &mut self.rows
    }

    #[inline(always)]
    pub(super) fn place(&mut self, state: usize) {
        assert!(state < self.rows.len());
        self.here = state * size_of::<R>();
    }

    #[inline(always)]
    pub(super) fn state(&self) -> usize {
        self.here / size_of::<R>()
    }

    /// The row of the current state.
    #[inline(always)]
    pub(super) fn row(&self) -> &R {
        // SAFETY: `here` comes from `place` or from the world, and both check it.
        unsafe { &*self.rows.as_ptr().byte_add(self.here) }
    }

    /// Takes a slot of the current state.
    #[inline(always)]
    pub(super) fn go(&mut self, slot: usize, word: u32) -> Went<'_, R> {
        let (from, slot) = (self.here, slot % SLOTS);
        let Move { reward, next, terminated } = if RANDOM {
            // SAFETY: a random world has spans for each state.
            let Spans { firsts, counts } = unsafe { self.beside(&self.spans) };
            let column = firsts[slot] + ((u64::from(word) * counts[slot]) >> 32) as usize;
            // SAFETY: the product over 2³² is below the count, and the span lies within `splits`.
            let split = unsafe { self.splits.get_unchecked(column) };
            let side = usize::from(word >= split.threshold);
            let terminated = split.terminated[side].into();
            Move { reward: split.rewards[side], next: split.next[side], terminated }
        } else {
            // SAFETY: a deterministic world has moves for each state.
            let Moves { rewards, arrivals } = unsafe { self.beside(&self.moves) };
            Move { reward: rewards[slot], next: arrivals[slot][0], terminated: arrivals[slot][1] }
        };
        self.here = next as usize;
        let taken = Taken { entry: from / size_of::<R>() * SLOTS + slot, reward, terminated };
        Went { rows: &mut self.rows, from, to: self.here, taken }
    }

    /// Starts to fetch what a later [`go`](Self::go) with this slot will lead to, if that is certain.
    #[inline(always)]
    pub(super) fn expect(&self, slot: usize) {
        #[cfg(target_arch = "x86_64")]
        if !RANDOM {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a deterministic world has moves for each state, and a prefetch never faults.
            unsafe {
                let next = self.beside(&self.moves).arrivals[slot % SLOTS][0] as usize;
                let moves = next * (size_of::<Moves<SLOTS>>() / size_of::<R>());
                _mm_prefetch::<_MM_HINT_T0>(self.rows.as_ptr().byte_add(next).cast());
                _mm_prefetch::<_MM_HINT_T0>(self.moves.as_ptr().byte_add(moves).cast());
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = slot;
    }

    /// The item of the current state.
    ///
    /// # Safety
    ///
    /// There must be an item for each row.
    #[inline(always)]
    unsafe fn beside<'a, T>(&self, items: &'a [T]) -> &'a T {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<R>())) };
        debug_assert!(self.state() < items.len());
        // SAFETY: this is the offset of item number `self.state()`.
        unsafe { &*items.as_ptr().byte_add(self.here * (size_of::<T>() / size_of::<R>())) }
    }
}

impl<R> Went<'_, R> {
    /// The state reached.
    #[inline(always)]
    pub(super) fn state(&self) -> usize {
        self.to / size_of::<R>()
    }

    /// The row of the state reached.
    #[inline(always)]
    pub(super) fn reached(&self) -> &R {
        // SAFETY: the offset was checked when the world was made.
        unsafe { &*self.rows.as_ptr().byte_add(self.to) }
    }

    /// The row of the state left.
    #[inline(always)]
    pub(super) fn left(&mut self) -> &mut R {
        // SAFETY: the offset was the walker's `here`.
        unsafe { &mut *self.rows.as_mut_ptr().byte_add(self.from) }
    }
}
