//! Working out rows from their keys: each factor's distribution, and then their product.

use super::factors::{Factor, Factors};
use super::keys::Keys;
use super::loops::{BATCH, Batch, Failure, Frame};
use crate::language::scope::Scope;
use crate::limits;
use rl_core::Observer;

/// A factor with more outcomes than this keeps one for each next state, with the mean and the
/// variance of its reward. Otherwise a row would be as long as the draws are many.
const DISTINCT_REWARDS: usize = 64;

/// A factor forgets its distributions when it holds more keys or more outcomes than these, at
/// which looking one up is no faster than working it out.
const REMEMBERED: (usize, usize) = (1 << 16, 1 << 21);

/// One outcome of a factor, or of a product of factors.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    /// What it adds to the number of the next state.
    pub(crate) offset: u64,
    pub(crate) probability: f64,
    pub(crate) reward: f64,
    pub(crate) variance: f64,
}

impl Part {
    const CERTAIN: Self = Self { offset: 0, probability: 1.0, reward: 0.0, variance: 0.0 };

    #[inline]
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self {
            offset: self.offset + other.offset,
            probability: self.probability * other.probability,
            reward: self.reward + other.reward,
            variance: self.variance + other.variance,
        }
    }

    /// Takes in another outcome with the same next state.
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.probability += other.probability;
        if other.reward != self.reward && self.probability > 0.0 {
            let (share, gap) = (other.probability / self.probability, other.reward - self.reward);
            self.reward += share * gap;
            self.variance = (1.0 - share) * (self.variance + share * gap * gap);
        }
    }
}

/// The outcomes of a row: each of `head` with each of `tail`.
pub(crate) struct Row<'a> {
    pub(crate) head: &'a [Part],
    pub(crate) tail: &'a [Part],
    /// The expectation of the terms of the reward that hold a draw.
    pub(crate) reward: f64,
}

/// One distribution of a factor.
#[derive(Clone, Copy, Default)]
struct Span {
    /// Where its parts lie.
    start: usize,
    end: usize,
    /// Its expected reward.
    reward: f64,
    /// How many combinations of draws went into it.
    draws: usize,
}

/// Distributions of one factor, one after another.
#[derive(Default)]
struct Distributions {
    parts: Vec<Part>,
    spans: Vec<Span>,
    /// The one that is being added.
    open: Span,
}

impl Distributions {
    /// Adds combinations of draws. Their origins count from the distribution with index `first`.
    fn add(&mut self, batch: &Batch, first: usize, keep_rewards: bool) {
        let lanes =
            batch.origin().iter().zip(batch.output(0)).zip(batch.output(1)).zip(batch.output(2));
        for (((&origin, &offset), &reward), &probability) in lanes {
            if first + origin as usize != self.spans.len() {
                self.close();
            }
            self.open.reward += probability * reward;
            self.open.draws += 1;
            let reward = if keep_rewards { reward } else { 0.0 };
            let part = Part { offset: offset as i64 as u64, probability, reward, variance: 0.0 };
            match &mut self.parts[self.open.start..] {
                [.., last] if last.offset == part.offset && last.reward == reward => {
                    last.probability += probability
                }
                _ => self.parts.push(part),
            }
        }
    }

    fn close(&mut self) {
        let start = self.open.start;
        self.parts[start..]
            .sort_unstable_by(|a, b| a.offset.cmp(&b.offset).then(a.reward.total_cmp(&b.reward)));
        self.merge(start, |a, b| a.offset == b.offset && a.reward == b.reward);
        if self.parts.len() - start > DISTINCT_REWARDS {
            self.merge(start, |a, b| a.offset == b.offset);
        }
        self.spans.push(Span { end: self.parts.len(), ..self.open });
        self.open = Span { start: self.parts.len(), ..Span::default() };
    }

    fn merge(&mut self, start: usize, same: impl Fn(&Part, &Part) -> bool) {
        let mut last = start;
        for index in start + 1..self.parts.len() {
            let part = self.parts[index];
            if same(&self.parts[last], &part) {
                self.parts[last].merge(&part);
            } else {
                last += 1;
                self.parts[last] = part;
            }
        }
        self.parts.truncate(last + 1);
    }
}

/// What one thread knows of one factor.
#[derive(Default)]
struct Memo {
    frames: Vec<Frame>,
    keys: Keys,
    distributions: Distributions,
    /// For each row at hand, the index of its distribution.
    found: Vec<u32>,
    /// The rows at hand whose distribution is new.
    missing: Vec<usize>,
    key: Vec<f64>,
}

/// What rows are made from.
pub(crate) struct Recipe<'a> {
    pub(crate) scope: &'a Scope,
    pub(crate) factors: &'a Factors,
    /// Whether outcomes keep their rewards. Otherwise only a row's expectation is kept.
    pub(crate) keep_rewards: bool,
    pub(crate) observer: &'a Observer,
}

/// One thread's memory for making rows. After a failure, it must not be used again.
#[derive(Default)]
pub(crate) struct RowMaker {
    memos: Vec<Memo>,
    head: Vec<Part>,
    spare: Vec<Part>,
}

impl Memo {
    /// Finds or works out the factor's distribution for each of the rows with the given keys.
    fn find(&mut self, recipe: &Recipe, factor: &Factor, keys: &[f64]) -> Result<(), Failure> {
        let Self { frames, distributions, found, missing, .. } = self;
        if !factor.repeats
            || self.keys.len() > REMEMBERED.0
            || distributions.parts.len() > REMEMBERED.1
        {
            self.keys.clear();
            distributions.parts.clear();
            distributions.spans.clear();
            distributions.open.start = 0;
        }
        let (width, known) = (recipe.factors.key.len(), distributions.spans.len());
        found.clear();
        missing.clear();
        for (row, key) in keys.chunks_exact(width).enumerate() {
            let mut index = row as u32;
            if factor.repeats {
                // Neighbouring rows often differ only in what this factor does not use.
                let own = factor.key.iter().map(|&column| key[column]);
                let same = own.clone().zip(&self.key).all(|(a, b)| a.to_bits() == b.to_bits());
                index = found.last().copied().filter(|_| same).unwrap_or_else(|| {
                    self.key.clear();
                    self.key.extend(own);
                    self.keys.index(&self.key)
                });
            }
            if index as usize == known + missing.len() {
                missing.push(row);
            }
            found.push(index);
        }
        let given = |index: usize, cases, column: &mut Vec<f64>| {
            let rows: &[usize] = &missing[cases];
            column.extend(rows.iter().map(|row| keys[row * width + factor.key[index]]));
        };
        let sink = |batch: Batch| {
            recipe.observer.check().map_err(|cancelled| Failure::new(0, cancelled))?;
            if distributions.open.draws > limits::DRAWS {
                return Err(too_many(recipe.scope, &[factor], 0));
            }
            distributions.add(&batch, known, recipe.keep_rewards);
            Ok(())
        };
        let done = factor.loops.run(frames, &recipe.scope.graph.data, missing.len(), given, sink);
        done.map_err(|failure| Failure { lane: missing[failure.lane], ..failure })?;
        if !missing.is_empty() {
            distributions.close();
        }
        Ok(())
    }

    /// The distribution of a row at hand, and its expected reward.
    #[inline]
    fn of(&self, row: usize) -> (&[Part], f64) {
        let Span { start, end, reward, .. } = self.distributions.spans[self.found[row] as usize];
        (&self.distributions.parts[start..end], reward)
    }
}

impl RowMaker {
    /// Visits the row of each key in turn. The lane of a failure is the index of its key.
    pub(crate) fn rows(
        &mut self,
        recipe: &Recipe,
        keys: &[f64],
        mut visit: impl FnMut(Row),
    ) -> Result<(), Failure> {
        let Factors { factors, key, .. } = recipe.factors;
        self.memos.resize_with(factors.len(), Memo::default);
        for (block, keys) in keys.chunks(BATCH * key.len()).enumerate() {
            let shift =
                |failure: Failure| Failure { lane: block * BATCH + failure.lane, ..failure };
            for (memo, factor) in self.memos.iter_mut().zip(factors) {
                memo.find(recipe, factor, keys).map_err(shift)?;
            }
            for (row, key) in keys.chunks_exact(key.len()).enumerate() {
                let too_long =
                    || shift(too_many(recipe.scope, &factors.iter().collect::<Vec<_>>(), row));
                visit(
                    self.product(row, key[0] as i64 as u64, recipe.factors.ordered)
                        .ok_or_else(too_long)?,
                );
            }
        }
        Ok(())
    }

    /// For each factor of the first row at hand, how many combinations of draws went into it.
    pub(crate) fn draws(&self) -> Vec<usize> {
        self.memos
            .iter()
            .map(|memo| memo.distributions.spans[memo.found[0] as usize].draws)
            .collect()
    }

    /// Multiplies out the factors of a row at hand, unless it would be too long. The last factor
    /// is left to the caller, which can write the product where it is needed.
    #[inline]
    fn product(&mut self, row: usize, offset: u64, ordered: bool) -> Option<Row<'_>> {
        let Self { memos, head, spare } = self;
        let mut multiply = |head: &mut Vec<Part>, tail: &[Part]| {
            spare.clear();
            head.iter().for_each(|first| spare.extend(tail.iter().map(|second| first.and(second))));
            std::mem::swap(head, spare);
        };
        head.clear();
        head.push(Part { offset, ..Part::CERTAIN });
        let (mut tail, mut reward): (&[Part], f64) = (&[Part::CERTAIN], 0.0);
        for (index, memo) in memos.iter().enumerate() {
            if index > 0 {
                multiply(head, tail);
            }
            let (parts, mean) = memo.of(row);
            (tail, reward) = (parts, reward + mean);
            if head.len() * tail.len() > limits::DRAWS {
                return None;
            }
        }
        if ordered {
            return Some(Row { head, tail, reward });
        }
        multiply(head, tail);
        head.sort_unstable_by_key(|part| part.offset);
        Some(Row { head: &[Part::CERTAIN], tail: head, reward })
    }
}

#[cold]
fn too_many(scope: &Scope, factors: &[&Factor], lane: usize) -> Failure {
    let draws = scope.listed(factors.iter().fold(0, |all, factor| all | factor.draws));
    let message = format!("{draws} together have more than {} outcomes", limits::DRAWS);
    let fault = factors[0].site.fault(message);
    Failure::new(lane, fault.help("give them fewer values, or draw their sum in their place"))
}
