//! Sampling a model.

use crate::alias::Alias;
use crate::{BuiltIn, Environment, Error, Generator, Mdp, Outcome, Pair, Space, Step};
use std::hint::cold_path;
use std::sync::Arc;

/// The [`Environment`] of an [`Mdp`]. Cheap to clone.
///
/// A step takes constant time however many outcomes its row has, and each outcome keeps its own
/// reward and noise. A step draws one word, or none if the whole model is deterministic. Episodes
/// begin by [`Mdp::start_or_uniform`].
#[derive(Clone, Debug)]
pub struct Simulator {
    space: Space,
    /// Short cuts to the moves of `now`, if they are of these kinds and never change.
    certain: Arc<[Certain]>,
    random: Option<Arc<Alias<Move>>>,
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
    moves: Moves,
    start: Alias<u32>,
    only_start: Option<usize>,
    terminates: bool,
    reward_scale: f64,
}

/// The outcomes of a model, in the simplest form that holds them.
#[derive(Debug)]
enum Moves {
    /// One for each pair.
    Certain(Arc<[Certain]>),
    /// A row for each pair.
    Random(Arc<Alias<Move>>),
    General(General),
}

/// Rows that are shared, or have noisy rewards.
#[derive(Debug)]
struct General {
    /// The row of each pair, and the pair's own part of the reward.
    pairs: Vec<(u32, f64)>,
    moves: Alias<Move>,
    /// Laid out like the moves, so that one word picks a move and its noise.
    noise: Option<Alias<f64>>,
}

/// Packed, so that a column of two fills half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
struct Move {
    reward: f64,
    next: u32,
    terminated: bool,
}

/// A move, with a size that makes it cheap to find.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
struct Certain(Move);

impl Move {
    fn new(outcome: Outcome) -> Self {
        Self { reward: outcome.reward, next: outcome.next as u32, terminated: outcome.terminated }
    }

    #[inline(always)]
    fn step(&self) -> Step {
        Step { reward: self.reward, next: self.next as usize, terminated: self.terminated }
    }
}

impl Moves {
    fn new(mdp: &Mdp) -> Self {
        let weighted = |outcome: Outcome| (Move::new(outcome), outcome.probability);
        let by_pair = || (0..mdp.pairs()).map(|pair| mdp.outcomes(pair));
        let by_row = || (0..mdp.rows()).map(|row| mdp.row_outcomes(row, 0.0));
        if !mdp.has_noise() && by_row().all(|row| row.len() == 1) {
            return Self::Certain(by_pair().flatten().map(|o| Certain(Move::new(o))).collect());
        } else if !mdp.has_noise() && !mdp.shares_rows() {
            return Self::Random(Alias::new(by_pair().map(|row| row.map(weighted))).into());
        }
        let pair = |pair| (mdp.csr().row_index(pair) as u32, mdp.pair_reward(pair));
        let noise = || Alias::new(by_row().map(|row| row.map(|o| (o.noise, o.probability))));
        Self::General(General {
            pairs: (0..mdp.pairs()).map(pair).collect(),
            moves: Alias::new(by_row().map(|row| row.map(weighted))),
            noise: mdp.has_noise().then(noise),
        })
    }

    fn sample(&self, pair: usize, rng: &mut Generator) -> Move {
        match self {
            Self::Certain(moves) => moves[pair].0,
            Self::Random(moves) => *moves.sample(pair, rng.word()),
            Self::General(General { pairs, moves, noise }) => {
                let ((row, reward), word) = (pairs[pair], rng.word());
                let mut step = *moves.sample(row as usize, word);
                step.reward += reward;
                let deviation = noise.as_ref().map_or(0.0, |all| *all.sample(row as usize, word));
                if deviation > 0.0 {
                    step.reward += deviation * rng.normal();
                }
                step
            }
        }
    }
}

impl Dynamics {
    fn new(mdp: &Mdp) -> Arc<Self> {
        let outcomes = (0..mdp.rows()).flat_map(|row| mdp.row_outcomes(row, 0.0));
        let of_rows = outcomes.map(|o| o.reward.abs() + o.noise).fold(0.0, f64::max);
        let of_pairs = (0..mdp.pairs()).map(|pair| mdp.pair_reward(pair).abs()).fold(0.0, f64::max);
        let start = mdp.start_or_uniform();
        Arc::new(Self {
            moves: Moves::new(mdp),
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
        let now = Dynamics::new(mdp);
        let (certain, random) = match &now.moves {
            Moves::Certain(moves) => (Arc::clone(moves), None),
            Moves::Random(moves) => (Arc::default(), Some(Arc::clone(moves))),
            Moves::General(_) => Default::default(),
        };
        Self { space: mdp.space().clone(), certain, random, now, change: None, steps: 0 }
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
        let (certain, now) = (Arc::default(), change.first());
        Ok(Self { space: self.space, certain, random: None, now, change: Some(change), steps: 0 })
    }

    #[inline(never)]
    fn general_step(&mut self, pair: usize, rng: &mut Generator) -> Move {
        let step = self.now.moves.sample(pair, rng);
        if let Some(change) = &self.change {
            self.steps += 1;
            if self.steps == change.at {
                self.now = Arc::clone(&change.after);
            }
        }
        step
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
        self.now.only_start.unwrap_or_else(|| *self.now.start.sample(0, rng.word()) as usize)
    }

    #[inline(always)]
    fn step(&mut self, pair: Pair, rng: &mut Generator) -> Step {
        if let Some(Certain(only)) = self.certain.get(pair.index) {
            return only.step();
        } else if let Some(moves) = &self.random {
            return moves.sample(pair.index, rng.word()).step();
        }
        cold_path();
        self.general_step(pair.index, rng).step()
    }

    fn start(&mut self, _: &mut Generator) {
        if let Some(change) = &self.change {
            (self.now, self.steps) = (change.first(), 0);
        }
    }

    fn reset_to(&mut self, state: usize) -> Option<usize> {
        Some(state)
    }

    fn episodic(&self) -> bool {
        self.now.terminates || self.change.as_ref().is_some_and(|change| change.after.terminates)
    }

    #[inline]
    fn is_sound(&self) -> bool {
        true
    }

    fn built_in(&self) -> Option<BuiltIn<'_>> {
        Some(BuiltIn::Simulator(self))
    }

    fn reward_scale(&self) -> f64 {
        let later = self.change.as_ref().map_or(0.0, |change| change.after.reward_scale);
        self.now.reward_scale.max(later)
    }
}
