//! Models made from other models.

use super::{Model, RewardErrors, prefetch};
use crate::numbers::{Bounded, NONE};
use rl_core::{Csr, Policy};

/// The arrays of a derived model, filled in order of state and pair.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tables {
    offsets: Vec<u32>,
    starts: Vec<u32>,
    stops: Vec<u32>,
    next: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
    reward_errors: Vec<f64>,
    gamma: f64,
    terminates: bool,
    /// The blur of the source, and the most roundings that any probability has been through since.
    inherited: f64,
    roundings: usize,
}

impl Tables {
    /// Empties the arrays, and keeps their memory.
    fn restart(&mut self, source: &Model, states: usize, pairs: usize, outcomes: usize) {
        let Self { offsets, starts, stops, next, probability, reward, reward_errors, .. } = self;
        for (list, room) in [(offsets, states), (starts, pairs), (stops, pairs), (next, outcomes)] {
            list.clear();
            list.reserve(room + 1);
        }
        for (list, room) in [(probability, outcomes), (reward, pairs), (reward_errors, 0)] {
            list.clear();
            list.reserve(room);
        }
        self.offsets.push(0);
        self.starts.push(0);
        (self.gamma, self.terminates) = (source.gamma, false);
        (self.inherited, self.roundings) = (source.blur, 0);
    }

    #[inline]
    fn push_move(&mut self, next: u32, probability: f64) {
        self.next.push(next);
        self.probability.push(probability);
    }

    /// Ends the row of a pair that ends the episode with probability `ending`.
    #[inline]
    fn end_pair(&mut self, reward: Bounded, ending: f64, roundings: usize) {
        self.stops.push(self.next.len() as u32);
        if ending > 0.0 {
            self.push_move(0, ending);
            self.terminates = true;
        }
        self.starts.push(self.next.len() as u32);
        if reward.error > 0.0 {
            self.reward_errors.resize(self.reward.len(), 0.0);
            self.reward_errors.push(reward.error);
        }
        self.reward.push(reward.value);
        self.roundings = self.roundings.max(roundings);
    }

    #[inline]
    fn end_state(&mut self) {
        self.offsets.push(self.reward.len() as u32);
    }

    /// Adds a pair that takes each of some pairs with its share.
    fn push_mixture(
        &mut self,
        source: &Model,
        shares: impl Iterator<Item = (usize, f64)>,
        merger: &mut Merger,
    ) {
        let start = self.next.len();
        let (mut reward, mut size, mut ending) = (Bounded::default(), 0.0, 0.0);
        let (mut pairs, mut longest, mut outcomes) = (0, 0, 0);
        for (pair, share) in shares {
            for (next, p) in source.row(pair).iter() {
                let slot = merger.slot(&mut self.next, start, next as u32);
                match self.probability.get_mut(slot) {
                    Some(sum) => *sum += scaled(share, p),
                    None => self.probability.push(scaled(share, p)),
                }
            }
            let Bounded { value, error } = source.reward(pair);
            ending += scaled(share, source.termination(pair));
            reward.value += share * value;
            reward.error += share * error;
            size += share * value.abs();
            let length = source.length(pair) as usize;
            (pairs, longest, outcomes) = (pairs + 1, longest.max(length), outcomes + length);
        }
        // Each row misses a sum of 1 in its own way. Then come a share, a product, and a sum for
        // each outcome that was merged with another.
        let mixed = usize::from(pairs > 1);
        let rounding = (mixed * (2 * pairs + 2)) as f64 * f64::EPSILON;
        reward.error += rounding * (reward.error + size);
        let sums = outcomes - (self.next.len() - start);
        self.end_pair(reward, ending, mixed * (3 * longest + 4) + sums);
    }

    pub(crate) fn model(&self) -> Model<'_> {
        let Self { offsets, starts, stops, next, probability, reward, .. } = self;
        let rows = Csr { row_of: &[], starts, stops, next, probability, reward, increasing: false };
        Model {
            blur: self.inherited + 0.5 * (self.roundings + 1) as f64 * f64::EPSILON,
            reward_errors: RewardErrors::Listed(&self.reward_errors),
            ..Model::of_arrays(offsets, rows, self.gamma, self.terminates)
        }
    }
}

/// A product of probabilities, which must not vanish from the graph by underflow.
#[inline]
fn scaled(share: f64, p: f64) -> f64 {
    if p == 0.0 || share == 0.0 { 0.0 } else { (share * p).max(f64::MIN_POSITIVE) }
}

impl Model<'_> {
    fn derived(&self, states: usize, pairs: usize, outcomes: usize) -> Tables {
        let mut tables = Tables::default();
        tables.restart(self, states, pairs, outcomes);
        // A row's blur also shifts its sum, and so its weight in a mixture.
        tables.inherited *= 2.0;
        tables
    }

    /// P_π and r_π: the model in which each state's only action is to follow a policy. States past
    /// those of the policy keep their one action.
    pub(crate) fn follow(&self, policy: &Policy) -> Tables {
        let (states, mut merger) = (self.states(), Merger::new());
        let mut chain = self.derived(states, states, states * self.width());
        for state in 0..states {
            let pairs = self.pairs(state);
            if pairs.len() == 1 {
                chain.push_mixture(self, pairs.map(|pair| (pair, 1.0)), &mut merger);
            } else if !pairs.is_empty() {
                let shares = policy.choices(state).map(|(pair, share)| (pair.index, share));
                chain.push_mixture(self, shares, &mut merger);
            }
            chain.end_state();
        }
        chain
    }

    /// The same on the states that a policy reaches from the `start`, numbered as they are reached.
    /// Also gives the start in the new numbers.
    pub(crate) fn follow_from(
        &self,
        policy: &Policy,
        start: &[(usize, f64)],
    ) -> (Tables, Vec<(usize, f64)>) {
        let (mut chain, mut merger) = (self.derived(64, 64, 128), Merger::new());
        let mut reached: Vec<_> = start.iter().map(|&(state, _)| state).collect();
        let mut index = vec![NONE; self.states()];
        reached.iter().zip(0..).for_each(|(&state, at)| index[state] = at);
        while let Some(&state) = reached.get(chain.offsets.len() - 1) {
            if !self.pairs(state).is_empty() {
                let first = chain.next.len();
                let shares = policy.choices(state).map(|(pair, share)| (pair.index, share));
                chain.push_mixture(self, shares, &mut merger);
                for next in &mut chain.next[first..chain.stops[chain.stops.len() - 1] as usize] {
                    if index[*next as usize] == NONE {
                        index[*next as usize] = reached.len() as u32;
                        reached.push(*next as usize);
                    }
                    *next = index[*next as usize];
                }
            }
            chain.end_state();
        }
        (chain, start.iter().enumerate().map(|(at, &(_, p))| (at, p)).collect())
    }

    /// The model of an agent that acts at random with probability ε. The coin is tossed on arrival:
    /// in state s of the first n it may choose, and in state n + s it must act at random. So each
    /// row only doubles, however many actions there are. Pairs keep their indices.
    pub(crate) fn explore(&self, epsilon: f64) -> Tables {
        let (states, mut merger) = (self.states(), Merger::new());
        let mut random = self.derived(states, states, 0);
        for pairs in (0..states).map(|state| self.pairs(state)) {
            if !pairs.is_empty() {
                let share = 1.0 / pairs.len() as f64;
                random.push_mixture(self, pairs.map(|pair| (pair, share)), &mut merger);
            }
            random.end_state();
        }
        let random = random.model();
        let outcomes = 2 * (self.outcomes() + random.transitions());
        let mut both = random.derived(2 * states, self.all_pairs().len() + states, outcomes);
        for source in [self, &random] {
            for state in 0..states {
                for pair in source.pairs(state) {
                    for (first, share) in [(0, 1.0 - epsilon), (states, epsilon)] {
                        for (next, p) in source.row(pair).iter().filter(|_| share > 0.0) {
                            both.push_move((first + next) as u32, scaled(share, p));
                        }
                    }
                    let sums = source.endings(pair).len();
                    both.end_pair(source.reward(pair), source.termination(pair), sums + 2);
                }
                both.end_state();
            }
        }
        both
    }

    /// The model with a post-decision state for each shared row, numbered after the true states.
    /// A step becomes two, and the discount a chance that the second ends the episode. Pairs keep
    /// their indices.
    pub(crate) fn with_post_decision_states(&self) -> Tables {
        let (states, pairs, rows) = (self.states(), self.all_pairs().len(), self.rows.stops.len());
        let mut both = self.derived(states + rows, pairs + rows, pairs + rows + self.transitions());
        for state in 0..states {
            for pair in self.pairs(state) {
                both.push_move((states + self.rows.row_index(pair)) as u32, 1.0);
                both.end_pair(self.reward(pair), 0.0, 0);
            }
            both.end_state();
        }
        let by_row = Model { rows: Csr { row_of: &[], ..self.rows }, ..*self };
        for row in 0..rows {
            for (next, p) in by_row.row(row).iter().filter(|_| self.gamma > 0.0) {
                both.push_move(next as u32, scaled(self.gamma, p));
            }
            // The discount's part of the exit probability misses the row's own scale.
            let roundings = 4 * by_row.length(row) as usize + 4;
            both.end_pair(Bounded::default(), by_row.exit(row), roundings);
            both.end_state();
        }
        Tables { gamma: 1.0, ..both }
    }
}

/// A part of a model, in which some sets of states may have become one state each.
#[derive(Default)]
pub(crate) struct Submodel {
    tables: Tables,
    /// The pair that each pair was made from, or [`NONE`] for stopping.
    pub(crate) origin: Vec<u32>,
}

impl Submodel {
    /// Makes a state of each of the `sets`. `place` tells the new state of an old one or, if it is
    /// outside, the value that a move to it ends the episode with.
    ///
    /// A state offers the pairs of its members for which `reward` gives one, unless they may lead
    /// to −∞. Last comes an action that ends the episode, if `stop` gives a reward for that.
    pub(crate) fn fill<'s>(
        &mut self,
        source: &Model,
        sets: impl ExactSizeIterator<Item = &'s [u32]> + Clone,
        place: impl Fn(usize) -> Result<u32, f64>,
        reward: impl Fn(usize) -> Option<Bounded>,
        stop: impl Fn(&[u32]) -> Option<Bounded>,
    ) {
        let Self { tables, origin } = self;
        let pairs = sets.len() * source.actions();
        tables.restart(source, sets.len(), pairs, pairs * (source.width() + 1));
        origin.clear();
        origin.reserve(pairs);
        let mut ahead = prefetch::States::new(source, sets.clone().map(|members| members[0]));
        for members in sets {
            ahead.advance();
            for pair in members.iter().flat_map(|&member| source.pairs(member as usize)) {
                let Some(mut reward) = reward(pair) else { continue };
                let (start, mut ending) = (tables.next.len(), source.termination(pair));
                for (next, p) in source.row(pair).iter() {
                    match place(next) {
                        Ok(next) => tables.push_move(next, p),
                        Err(value) => {
                            reward.value += source.gamma * p * value;
                            ending += p;
                        }
                    }
                }
                if reward.value > f64::NEG_INFINITY {
                    // Counting the outcomes twice keeps the allowance for rounding above the source's.
                    tables.end_pair(reward, ending, 2 * source.length(pair) as usize);
                    origin.push(pair as u32);
                } else {
                    tables.next.truncate(start);
                    tables.probability.truncate(start);
                }
            }
            if let Some(reward) = stop(members) {
                tables.end_pair(reward, 1.0, 0);
                origin.push(NONE);
            }
            tables.end_state();
        }
    }

    pub(crate) fn model(&self) -> Model<'_> {
        self.tables.model()
    }
}

/// Finds repeats in a list of states through a table small enough for the fastest cache. Now and
/// then it misses one, which costs a spare entry and changes no sum.
pub(crate) struct Merger([u32; 512]);

impl Merger {
    pub(crate) fn new() -> Self {
        Self([0; 512])
    }

    /// The position of `state` in `list`, at `start` or later. It is pushed if it is not found.
    #[inline]
    pub(crate) fn slot(&mut self, list: &mut Vec<u32>, start: usize, state: u32) -> usize {
        let seen = &mut self.0[(state.wrapping_mul(0x9E37_79B1) >> 23) as usize];
        if (*seen as usize) < start || list.get(*seen as usize) != Some(&state) {
            *seen = list.len() as u32;
            list.push(state);
        }
        *seen as usize
    }

    /// The item that goes with `state`, in two lists that are kept in step.
    #[inline]
    pub(crate) fn entry<'a, T: Default>(
        &mut self,
        states: &mut Vec<u32>,
        items: &'a mut Vec<T>,
        state: u32,
    ) -> &'a mut T {
        let slot = self.slot(states, 0, state);
        if slot == items.len() {
            items.push(T::default());
        }
        &mut items[slot]
    }
}
