//! Sampling a model.

use crate::alias::Alias;
use crate::{BuiltIn, Environment, Error, Generator, Mdp, Outcome, Pair, Space, Step};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use std::hash::BuildHasher;
use std::hint::cold_path;
use std::sync::Arc;

/// The [`Environment`] of an [`Mdp`]. Cheap to clone.
///
/// A step takes constant time however many outcomes its row has, and each outcome keeps its own
/// reward and noise. A step draws one word, or none if the whole model is deterministic. Episodes
/// begin by [`Mdp::start_or_uniform`].
#[derive(Debug)]
pub struct Simulator {
    space: Space,
    /// Short cuts to the moves of `now`, if they are of these kinds and never change.
    certain: Arc<[Certain]>,
    random: Option<Arc<Alias<Move>>>,
    shifted: Option<Arc<Shifted>>,
    now: Arc<Dynamics>,
    change: Option<Change>,
    steps: u64,
}

impl Clone for Simulator {
    fn clone(&self) -> Self {
        Self {
            space: self.space.clone(),
            certain: self.certain.clone(),
            random: self.random.clone(),
            shifted: self.shifted.clone(),
            now: self.now.clone(),
            change: self.change.clone(),
            steps: self.steps,
        }
    }

    /// Like a [`Space`], it leaves the shared reference counts alone if it can.
    fn clone_from(&mut self, source: &Self) {
        if !Arc::ptr_eq(&self.now, &source.now) || self.change.is_some() || source.change.is_some()
        {
            *self = source.clone();
        }
    }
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
    Shifted(Arc<Shifted>),
    General(General),
}

/// Rows that are the same relative to their state, as inside a walk, a queue or a slippery grid. Keeping
/// one of each lets a large model be sampled from the processor's cache.
#[derive(Debug)]
struct Shifted {
    /// The row of each pair.
    rows: Vec<u32>,
    /// `next` is the change of state, modulo 2³².
    moves: Alias<Move>,
}

impl Shifted {
    /// Fewer transitions than this are in the cache anyway.
    const LEAST: usize = 1 << 15;

    /// `None` unless the distinct rows hold at most a quarter of the transitions.
    fn new(mdp: &Mdp) -> Option<Self> {
        let shifted = |pair: Pair| {
            let shift = move |next: usize| (next as u32).wrapping_sub(pair.state as u32) as usize;
            mdp.outcomes(pair.index)
                .map(move |outcome| Outcome { next: shift(outcome.next), ..outcome })
        };
        let (hasher, mut room) = (RandomState::default(), mdp.transitions() / 4);
        let (mut known, mut distinct, mut rows) = (HashMap::default(), Vec::new(), Vec::new());
        for pair in mdp.space().iter() {
            let key = |o: Outcome| (o.next, o.probability.to_bits(), o.reward.to_bits());
            let hash =
                shifted(pair).fold(0, |hash: u64, outcome| hasher.hash_one((hash, key(outcome))));
            let row = known.entry(hash).or_insert(distinct.len());
            if distinct.get(*row).is_none_or(|&other| !shifted(pair).eq(shifted(other))) {
                room = room.checked_sub(shifted(pair).len())?;
                *row = distinct.len();
                distinct.push(pair);
            }
            rows.push(*row as u32);
        }
        let moves = |&pair: &Pair| shifted(pair).map(|o| (Move::new(o), o.probability));
        Some(Self { rows, moves: Alias::new(distinct.iter().map(moves)) })
    }

    #[inline(always)]
    fn sample(&self, pair: Pair, word: u32) -> Move {
        let step = *self.moves.sample(self.rows[pair.index] as usize, word);
        Move { next: step.next.wrapping_add(pair.state as u32), ..step }
    }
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
            return match (mdp.transitions() >= Shifted::LEAST).then(|| Shifted::new(mdp)).flatten()
            {
                Some(shifted) => Self::Shifted(shifted.into()),
                None => Self::Random(Alias::new(by_pair().map(|row| row.map(weighted))).into()),
            };
        }
        let pair = |pair| (mdp.csr().row_index(pair) as u32, mdp.pair_reward(pair));
        let noise = || Alias::new(by_row().map(|row| row.map(|o| (o.noise, o.probability))));
        Self::General(General {
            pairs: (0..mdp.pairs()).map(pair).collect(),
            moves: Alias::new(by_row().map(|row| row.map(weighted))),
            noise: mdp.has_noise().then(noise),
        })
    }

    fn sample(&self, pair: Pair, rng: &mut Generator) -> Move {
        match self {
            Self::Certain(moves) => moves[pair.index].0,
            Self::Random(moves) => *moves.sample(pair.index, rng.word()),
            Self::Shifted(moves) => moves.sample(pair, rng.word()),
            Self::General(General { pairs, moves, noise }) => {
                let ((row, reward), word) = (pairs[pair.index], rng.word());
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
        let (mut certain, mut random, mut shifted) = Default::default();
        match &now.moves {
            Moves::Certain(moves) => certain = Arc::clone(moves),
            Moves::Random(moves) => random = Some(Arc::clone(moves)),
            Moves::Shifted(moves) => shifted = Some(Arc::clone(moves)),
            Moves::General(_) => {}
        }
        Self { space: mdp.space().clone(), certain, random, shifted, now, change: None, steps: 0 }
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
        Ok(Self {
            space: self.space,
            certain,
            random: None,
            shifted: None,
            now,
            change: Some(change),
            steps: 0,
        })
    }

    /// It takes no `Pair`, whose action the other steps would then have to look up too.
    #[inline(never)]
    fn general_step(&mut self, state: usize, index: usize, rng: &mut Generator) -> Move {
        let step = self.now.moves.sample(self.space.pair_in(state, index), rng);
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
        }
        // These take longer in any case, so the shortest step gets the straight path.
        cold_path();
        if let Some(moves) = &self.random {
            return moves.sample(pair.index, rng.word()).step();
        } else if let Some(moves) = &self.shifted {
            return moves.sample(pair, rng.word()).step();
        }
        cold_path();
        self.general_step(pair.state, pair.index, rng).step()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shifted_rows_give_the_same_steps_as_rows_of_their_own() {
        let mut model = Mdp::builder();
        for (state, action) in (0..100usize).flat_map(|state| [(state, 0), (state, 1)]) {
            let down = Outcome::to(state.saturating_sub(2)).reward(f64::from(state == 50));
            model.add(state, action, down.probability(0.3));
            model.add(state, action, Outcome::to(state + action).probability(0.7));
        }
        model.terminal(100);
        let mdp = model.build().unwrap();
        let (shifted, own) = (Moves::Shifted(Shifted::new(&mdp).unwrap().into()), Moves::new(&mdp));
        assert!(matches!(own, Moves::Random(_)));
        let mut rng = Generator::new(1);
        for pair in (0..20).flat_map(|_| mdp.space().iter()) {
            let expected = own.sample(pair, &mut rng.clone()).step();
            assert_eq!(shifted.sample(pair, &mut rng).step(), expected);
        }
    }
}
