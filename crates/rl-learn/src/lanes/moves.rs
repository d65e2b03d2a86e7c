//! A model's dynamics, laid out for the lanes.
//!
//! Every terminated outcome leads to one extra state, numbered after the others, whose values stay 0.
//! So an update needs no test for termination.

use rl_core::{Column, Environment, Simulator, Step};

/// A step's result.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Move {
    pub(super) reward: f64,
    pub(super) next: u32,
}

/// What follows each *entry*: a slot of a lane's table, which stands for a pair.
pub(super) trait Moves: Copy {
    fn go(self, entry: usize, word: u32) -> Move;
}

impl Moves for &[Move] {
    #[inline(always)]
    fn go(self, entry: usize, _: u32) -> Move {
        self[entry]
    }
}

/// Alias columns, as the [`Simulator`] has them.
#[derive(Default)]
pub(super) struct Random {
    /// Each entry's first column, and how many it has.
    spans: Vec<(u32, u32)>,
    columns: Vec<Split>,
}

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Split {
    rewards: [f64; 2],
    next: [u32; 2],
    threshold: u32,
}

pub(super) type RandomView<'a> = (&'a [(u32, u32)], &'a [Split]);

impl Random {
    /// Adds an entry.
    pub(super) fn push(&mut self, columns: impl ExactSizeIterator<Item = Column<Move>>) {
        self.spans.push((self.columns.len() as u32, columns.len() as u32));
        self.columns.extend(columns.map(|Column { threshold, items }| Split {
            rewards: items.map(|item| item.reward),
            next: items.map(|item| item.next),
            threshold,
        }));
    }

    #[inline(always)]
    pub(super) fn view(&self) -> RandomView<'_> {
        (&self.spans, &self.columns)
    }
}

impl Moves for RandomView<'_> {
    #[inline(always)]
    fn go(self, entry: usize, word: u32) -> Move {
        let (first, count) = self.0[entry];
        let split = &self.1[first as usize + ((u64::from(word) * u64::from(count)) >> 32) as usize];
        let side = usize::from(word >= split.threshold);
        Move { reward: split.rewards[side], next: split.next[side] }
    }
}

pub(super) enum Dynamics {
    Certain(Vec<Move>),
    Random(Random),
}

/// A model as the lanes see it.
pub(super) struct World<'a> {
    pub(super) env: &'a Simulator,
    pub(super) dynamics: Dynamics,
    /// The pair of each entry.
    pub(super) pairs: Vec<u32>,
    /// The state that stands for termination.
    pub(super) end: u32,
}

impl<'a> World<'a> {
    /// The most columns worth copying. In a larger model, every step waits for memory anyway.
    const COLUMNS: usize = 1 << 23;

    /// `pairs` gives the pair of each entry, or `None` for padding.
    pub(super) fn new(
        env: &'a Simulator,
        pairs: impl Iterator<Item = Option<usize>>,
    ) -> Option<Self> {
        let (space, pairs): (_, Vec<_>) = (env.space(), pairs.collect());
        let end = space.states() as u32;
        let convert = |step: Step| Move {
            reward: step.reward,
            next: if step.terminated { end } else { step.next as u32 },
        };
        let columns = |pair| {
            let column =
                |c: Column<Step>| Column { threshold: c.threshold, items: c.items.map(convert) };
            env.columns(pair).map(column)
        };
        let counts = || pairs.iter().flatten().map(|&pair| columns(pair).len());
        if counts().sum::<usize>() > Self::COLUMNS {
            return None;
        }
        let dynamics = if (0..space.pairs()).all(|pair| columns(pair).len() == 1) {
            let only = |pair: &Option<usize>| Some(columns((*pair)?).next()?.items[0]);
            Dynamics::Certain(pairs.iter().map(|pair| only(pair).unwrap_or_default()).collect())
        } else {
            let mut random = Random::default();
            for pair in &pairs {
                random.push(columns(pair.unwrap_or(0)).take(pair.map_or(0, |_| usize::MAX)));
            }
            Dynamics::Random(random)
        };
        let pairs = pairs.iter().map(|pair| pair.unwrap_or(0) as u32).collect();
        Some(Self { env, dynamics, pairs, end })
    }
}

/// Evaluates `$body` with `$moves` bound to the [`Moves`] of a world.
macro_rules! with_moves {
    ($world:expr, $moves:ident => $body:expr) => {
        match &$world.dynamics {
            $crate::lanes::moves::Dynamics::Certain(moves) => {
                let $moves = moves.as_slice();
                $body
            }
            $crate::lanes::moves::Dynamics::Random(moves) => {
                let $moves = moves.view();
                $body
            }
        }
    };
}
pub(super) use with_moves;
