//! Sampling a model.

use crate::alias::{Alias, Column};
use crate::{Environment, Error, Generator, Mdp, Outcome, Pair, Space, Step};
use std::sync::Arc;

/// The [`Environment`] of an [`Mdp`]. Cheap to clone.
///
/// A step takes constant time however many outcomes its row has, and each outcome keeps its own
/// reward and noise. A step draws one word, or none if the whole model is deterministic. Episodes
/// begin by [`Mdp::start_or_uniform`].
#[derive(Clone, Debug)]
pub struct Simulator {
    space: Space,
    now: Arc<Dynamics>,
    change: Option<Change>,
    steps: u64,
}

#[derive(Clone, Debug)]
struct Change {
    at: u64,
    before: Arc<Dynamics>,
    after: Arc<Dynamics>,
}

#[derive(Debug)]
struct Dynamics {
    /// By row.
    moves: Moves,
    /// The row of each pair and the pair's own reward, if rows are shared; otherwise empty.
    shared: Vec<(u32, f64)>,
    /// Laid out like the moves, so that one word picks a move and its noise.
    noise: Option<Alias<f64>>,
    start: Alias<u32>,
    only_start: Option<usize>,
    terminates: bool,
    reward_scale: f64,
}

#[derive(Debug)]
enum Moves {
    Certain(Vec<Move>),
    Random(Alias<Move>),
}

/// Packed, so that a column of two fills half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
struct Move {
    reward: f64,
    next: u32,
    terminated: bool,
}

impl Move {
    fn new(outcome: Outcome) -> Self {
        Self { reward: outcome.reward, next: outcome.next as u32, terminated: outcome.terminated }
    }

    #[inline]
    fn step(self) -> Step {
        Step { reward: self.reward, next: self.next as usize, terminated: self.terminated }
    }
}

impl Dynamics {
    fn new(mdp: &Mdp) -> Arc<Self> {
        let paid = |row| if mdp.shares_rows() { 0.0 } else { mdp.pair_reward(row) };
        let rows = || (0..mdp.rows()).map(|row| mdp.row_outcomes(row, paid(row)));
        let row_of = mdp.csr().row_of.iter().enumerate();
        let shared: Vec<_> = row_of.map(|(pair, &row)| (row, mdp.pair_reward(pair))).collect();
        let of_rows = rows().flatten().map(|o| o.reward.abs() + o.noise).fold(0.0, f64::max);
        let of_pairs = shared.iter().map(|(_, reward)| reward.abs()).fold(0.0, f64::max);
        let moves = if rows().all(|row| row.len() == 1) {
            Moves::Certain(rows().flatten().map(Move::new).collect())
        } else {
            Moves::Random(Alias::new(rows().map(|row| row.map(|o| (Move::new(o), o.probability)))))
        };
        let noise = || Alias::new(rows().map(|row| row.map(|o| (o.noise, o.probability))));
        let start = mdp.start_or_uniform();
        Arc::new(Self {
            moves,
            shared,
            noise: mdp.has_noise().then(noise),
            start: Alias::new([start.iter().map(|&(state, p)| (state as u32, p))]),
            only_start: (start.len() == 1).then_some(start[0].0),
            terminates: mdp.terminates(),
            reward_scale: of_rows + of_pairs,
        })
    }
}

impl Simulator {
    /// Prepares a model for sampling, in time and memory linear in its pairs and its stored
    /// transitions.
    pub fn new(mdp: &Mdp) -> Self {
        Self { space: mdp.space().clone(), now: Dynamics::new(mdp), change: None, steps: 0 }
    }

    /// The same simulator, following the model `after` once a run has taken `at` steps, even in
    /// the middle of an episode. Both models must have the same states and actions.
    pub fn changing(self, after: &Mdp, at: u64) -> Result<Self, Error> {
        if self.space != *after.space() {
            return Err(Error::Invalid(
                "a model must keep its states and their actions when it changes".into(),
            ));
        }
        let before = self.change.map_or(self.now, |change| change.before);
        let change = Change { at, before, after: Dynamics::new(after) };
        Ok(Self { space: self.space, now: change.first(), change: Some(change), steps: 0 })
    }

    /// Whether every step is one look-up in [`columns`](Self::columns), and every episode has a
    /// step: the model never changes, has no noise, and never starts in a terminal state.
    #[doc(hidden)]
    pub fn is_plain(&self) -> bool {
        let mut starts = self.now.start.row(0).iter().flat_map(|column| column.items);
        let open = starts.all(|state| !self.space.is_terminal(state as usize));
        open && self.change.is_none() && self.now.noise.is_none() && self.now.shared.is_empty()
    }

    /// Whether a step takes a word.
    #[doc(hidden)]
    pub fn is_random(&self) -> bool {
        matches!(self.now.moves, Moves::Random(_))
    }

    /// How a word picks a pair's step: its leading bits pick one of these columns.
    #[doc(hidden)]
    pub fn columns(&self, pair: usize) -> impl ExactSizeIterator<Item = Column<Step>> {
        let count = match &self.now.moves {
            Moves::Certain(_) => 1,
            Moves::Random(moves) => moves.row(pair).len(),
        };
        (0..count).map(move |slot| {
            let Column { threshold, items } = match &self.now.moves {
                Moves::Certain(moves) => Column { threshold: 0, items: [moves[pair]; 2] },
                Moves::Random(moves) => moves.row(pair)[slot],
            };
            Column { threshold, items: items.map(Move::step) }
        })
    }
}

impl Change {
    fn first(&self) -> Arc<Dynamics> {
        Arc::clone(if self.at == 0 { &self.after } else { &self.before })
    }
}

impl Environment for Simulator {
    #[inline]
    fn space(&self) -> &Space {
        &self.space
    }

    #[inline]
    fn reset(&mut self, rng: &mut Generator) -> usize {
        self.now.only_start.unwrap_or_else(|| self.now.start.sample(0, rng.word()) as usize)
    }

    #[inline(always)]
    fn step(&mut self, pair: Pair, rng: &mut Generator) -> Step {
        let shared = self.now.shared.get(pair.index);
        let row = shared.map_or(pair.index, |&(row, _)| row as usize);
        let (mut step, word) = match &self.now.moves {
            Moves::Certain(moves) => (moves[row].step(), 0),
            Moves::Random(moves) => {
                let word = rng.word();
                (moves.sample(row, word).step(), word)
            }
        };
        if let Some((_, reward)) = shared {
            step.reward += reward;
        }
        if let Some(noise) = &self.now.noise {
            let noise = noise.sample(row, word);
            if noise > 0.0 {
                step.reward += noise * rng.normal();
            }
        }
        if let Some(change) = &self.change {
            self.steps += 1;
            if self.steps == change.at {
                self.now = Arc::clone(&change.after);
            }
        }
        step
    }

    fn start(&mut self, _: &mut Generator) {
        if let Some(change) = &self.change {
            (self.now, self.steps) = (change.first(), 0);
        }
    }

    fn place(&mut self, _: usize) -> bool {
        true
    }

    fn episodic(&self) -> bool {
        self.now.terminates || self.change.as_ref().is_some_and(|change| change.after.terminates)
    }

    #[inline]
    fn is_sound(&self) -> bool {
        true
    }

    fn reward_scale(&self) -> f64 {
        let later = self.change.as_ref().map_or(0.0, |change| change.after.reward_scale);
        self.now.reward_scale.max(later)
    }
}
