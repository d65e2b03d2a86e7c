//! Models made from other models.

use super::{Bounded, Model};
use crate::Error;
use rl_core::{Labels, Outcome, Policy, Rows};
use std::borrow::Cow;

/// The most transitions in a derived model, about 12 GB of them.
const MAX_TRANSITIONS: usize = 1_000_000_000;

impl Model<'_> {
    /// The model in which each state's only action is to follow a policy.
    pub(crate) fn follow(&self, policy: &Policy) -> Result<Model<'static>, Error> {
        let mut mixer = Mixer::new(self, 1);
        for state in self.open_states() {
            policy.choices(state).for_each(|(pair, share)| mixer.add(pair.index, share));
            mixer.end_row(state, 0)?;
        }
        mixer.finish()
    }

    /// The model in which a chosen action is replaced by a random one with probability ε. It has
    /// the same pairs.
    pub(crate) fn explore(&self, epsilon: f64) -> Result<Model<'static>, Error> {
        let (space, mut random) = (self.mdp.space(), Mixer::new(self, 1));
        let mut mixer = Mixer::new(self, space.actions());
        for state in self.open_states() {
            let share = epsilon / space.range(state).len() as f64;
            random.mixture.clear();
            space.range(state).for_each(|pair| random.add(pair, share));
            for pair in space.available(state) {
                mixer.mixture.copy_from(&random.mixture);
                mixer.add(pair.index, 1.0 - epsilon);
                mixer.end_row(state, pair.action)?;
            }
        }
        mixer.finish()
    }
}

/// Builds a model row by row from another one, keeping track of the errors.
pub(super) struct Derivation {
    rows: Rows,
    gamma: f64,
    inherited: f64,
    /// The most roundings behind any probability.
    roundings: usize,
    reward_errors: Vec<f64>,
}

impl Derivation {
    pub(super) fn new(source: &Model<'_>, states: usize, actions: usize) -> Self {
        Self {
            rows: Rows::new(Labels::indices(states), Labels::indices(actions)),
            gamma: source.gamma,
            inherited: source.blur,
            roundings: 1,
            reward_errors: Vec::new(),
        }
    }

    /// Adds a row: where it goes on to, and the chance that it ends the episode.
    pub(super) fn push(
        &mut self,
        (state, action): (usize, usize),
        reward: Bounded,
        moves: impl Iterator<Item = (usize, f64)>,
        ending: f64,
    ) {
        // Only rounding can carry a derived reward past the cap on rewards.
        let pays = Outcome::to(state).reward(reward.value.clamp(-1e100, 1e100));
        let moves = moves.map(|(next, p)| pays.with_next(next).probability(p));
        self.rows.push(state, action, moves.chain([pays.probability(ending).terminated(true)]));
        self.reward_errors.push(reward.error);
    }

    /// Notes that a probability has been through this many roundings.
    pub(super) fn rounded(&mut self, roundings: usize) {
        self.roundings = self.roundings.max(roundings);
    }

    pub(super) fn finish(self) -> Result<Model<'static>, Error> {
        Ok(Model {
            mdp: Cow::Owned(self.rows.build()?),
            gamma: self.gamma,
            blur: self.inherited + 0.5 * (self.roundings + 1) as f64 * f64::EPSILON,
            reward_errors: Cow::Owned(self.reward_errors),
        })
    }
}

/// A weighted sum of rows.
struct Mixture {
    probability: Vec<f64>,
    reached: Vec<usize>,
    totals: Totals,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    ending: f64,
    reward: Bounded,
    /// Σ share · |r|.
    size: f64,
    pairs: usize,
    outcomes: usize,
    /// The most outcomes of one pair.
    longest: usize,
}

impl Mixture {
    fn clear(&mut self) {
        self.reached.drain(..).for_each(|state| self.probability[state] = 0.0);
        self.totals = Totals::default();
    }

    /// Fills an empty mixture.
    fn copy_from(&mut self, other: &Self) {
        self.reached.extend(&other.reached);
        other.reached.iter().for_each(|&state| self.probability[state] = other.probability[state]);
        self.totals = other.totals;
    }
}

/// Derives a model whose rows are mixtures of another's.
struct Mixer<'a> {
    source: &'a Model<'a>,
    mixture: Mixture,
    derivation: Derivation,
    transitions: usize,
}

impl<'a> Mixer<'a> {
    fn new(source: &'a Model<'a>, actions: usize) -> Self {
        let probability = vec![0.0; source.states()];
        let mixture = Mixture { probability, reached: Vec::new(), totals: Totals::default() };
        let mut derivation = Derivation::new(source, source.states(), actions);
        // A row's blur also shifts its sum, and so its weight in a mixture.
        derivation.inherited *= 2.0;
        Self { source, mixture, derivation, transitions: 0 }
    }

    fn add(&mut self, pair: usize, share: f64) {
        if share == 0.0 {
            return;
        }
        let Mixture { probability, reached, totals } = &mut self.mixture;
        // A product that underflows must not vanish from the graph.
        let scaled = |p: f64| if p == 0.0 { 0.0 } else { (share * p).max(f64::MIN_POSITIVE) };
        for (next, p) in self.source.mdp.row(pair).iter() {
            if probability[next] == 0.0 {
                reached.push(next);
            }
            probability[next] += scaled(p);
        }
        let reward = self.source.reward(pair);
        totals.ending += scaled(self.source.mdp.termination(pair));
        totals.reward.value += share * reward.value;
        totals.reward.error += share * reward.error;
        totals.size += share * reward.value.abs();
        totals.pairs += 1;
        let outcomes = self.source.mdp.outcomes(pair).len();
        totals.outcomes += outcomes;
        totals.longest = totals.longest.max(outcomes);
    }

    fn end_row(&mut self, state: usize, action: usize) -> Result<(), Error> {
        let Mixture { probability, reached, totals } = &self.mixture;
        self.transitions += reached.len();
        if self.transitions > MAX_TRANSITIONS {
            return Err(Error::Unfit(format!(
                "mixing the actions of this model gives more than {MAX_TRANSITIONS} transitions"
            )));
        }
        let rounding = (2 * totals.pairs + 2) as f64 * f64::EPSILON;
        let error = totals.reward.error * (1.0 + rounding) + rounding * totals.size;
        let moves = reached.iter().map(|&next| (next, probability[next]));
        self.derivation.push(
            (state, action),
            Bounded { error, ..totals.reward },
            moves,
            totals.ending,
        );
        // Each row of a mixture misses a sum of 1 in its own way. Then come a share, a product,
        // and a sum for each outcome that was merged with another.
        let misses = if totals.pairs > 1 { 3 * totals.longest + 2 } else { 0 };
        self.derivation.rounded(misses + totals.outcomes - reached.len());
        self.mixture.clear();
        Ok(())
    }

    fn finish(self) -> Result<Model<'static>, Error> {
        self.derivation.finish()
    }
}
