//! The colours of a policy's actions.

use crate::report::draw::{Axis, Color, Key, Ramp, Span, Tile, minus};
use crate::report::page::group_by;
use crate::results::Order;
use crate::views::number::percent;
use rl_core::Mdp;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Up to this many actions are each named in the legend.
const SWATCHES: usize = 16;

/// An action is known by its rank on an axis.
pub(super) struct Palette<'a> {
    mdp: &'a Mdp,
    order: Order,
    /// How many states take each action that any does.
    counts: BTreeMap<usize, usize>,
    ramp: Ramp,
}

impl<'a> Palette<'a> {
    pub(super) const MIXED: Color = Color::RULE;

    pub(super) fn new(mdp: &'a Mdp, order: Order, ranks: impl Iterator<Item = usize>) -> Self {
        let mut counts = BTreeMap::new();
        ranks.for_each(|rank| *counts.entry(rank).or_default() += 1);
        let mut palette = Self { mdp, order, counts, ramp: Ramp(Span::UNIT) };
        // A few actions keep their colours from one policy to the next.
        let (all, used) = (0..palette.order.sorted.len(), palette.counts.keys().copied());
        let ranks: Vec<_> = if all.len() <= SWATCHES { all.collect() } else { used.collect() };
        palette.ramp = Ramp::over(ranks.into_iter().map(|rank| palette.place(rank)));
        palette
    }

    /// What the actions are called.
    pub(super) fn label(&self) -> &'a str {
        super::line::label("Action", self.mdp.action_labels())
    }

    pub(super) fn name(&self, rank: usize) -> String {
        let name = self.mdp.action_labels().get(self.order.sorted[rank]).to_string();
        if self.order.numbers.is_some() { minus(name) } else { name }
    }

    /// Whether the actions are amounts, too many to name, so that their mean makes sense.
    pub(super) fn averages(&self) -> bool {
        self.order.numbers.is_some() && self.counts.len() > SWATCHES
    }

    /// Where an action lies on the ramp.
    pub(super) fn place(&self, rank: usize) -> f64 {
        match &self.order.numbers {
            _ if self.order.sorted.len() <= SWATCHES => rank as f64,
            Some(numbers) if self.averages() => numbers[rank],
            _ if self.counts.len() <= SWATCHES => self.counts.range(..rank).count() as f64,
            _ => rank as f64,
        }
    }

    fn color(&self, rank: usize) -> Color {
        // Red is kept for frames, and grey for mixed cells.
        const PLAIN: [usize; 8] = [0, 4, 2, 3, 9, 8, 5, 7];
        match self.order.sorted.len() {
            few @ ..=8 if few <= 4 || self.order.numbers.is_none() => {
                Color::nth(PLAIN[rank]).shade(1)
            }
            _ => self.ramp.color(self.place(rank)),
        }
    }

    pub(super) fn tile(&self, ranks: &[usize]) -> Tile {
        let (low, high) =
            ranks.iter().fold((usize::MAX, 0), |(low, high), &at| (low.min(at), high.max(at)));
        if low == high {
            return Tile { color: self.color(low), text: self.name(low), reading: self.name(low) };
        } else if self.averages() {
            let mean = ranks.iter().map(|&rank| self.place(rank)).sum::<f64>() / ranks.len() as f64;
            let reading = format!("{} to {}", self.name(low), self.name(high));
            return Tile { color: self.ramp.color(mean), text: String::new(), reading };
        }
        let share = |same: &Vec<&usize>| {
            format!("{} {}", self.name(*same[0]), percent(same.len(), ranks.len()))
        };
        let shares: Vec<_> = group_by(ranks, |&&rank| rank).iter().map(share).collect();
        Tile { color: Self::MIXED, text: String::new(), reading: shares.join(", ") }
    }

    pub(super) fn key(&self, mixed: bool) -> Key {
        let all = self.counts.values().sum();
        let swatch = |(&rank, &count): (&usize, &usize)| {
            (format!("{} ({})", self.name(rank), percent(count, all)), self.color(rank))
        };
        if self.counts.len() <= SWATCHES {
            let several = mixed.then(|| ("several actions".into(), Self::MIXED));
            return Key::Swatches(self.counts.iter().map(swatch).chain(several).collect());
        }
        let names = self.counts.keys().map(|&rank| (rank as f64, self.name(rank)));
        let ticks = if self.averages() { Vec::new() } else { names.collect() };
        Key::Bar(self.ramp, Axis { ticks, ..Axis::new(self.label()) })
    }

    /// The actions most of whose states lie in mixed cells, the commonest first.
    pub(super) fn hidden(&self, blocks: &[Vec<(usize, usize)>]) -> Vec<usize> {
        let mixed = blocks.iter().filter(|block| block.iter().any(|own| own.1 != block[0].1));
        let mut hidden = BTreeMap::<usize, usize>::new();
        mixed.flatten().for_each(|&(_, rank)| *hidden.entry(rank).or_default() += 1);
        hidden.retain(|rank, count| 2 * *count > self.counts[rank] && !self.averages());
        let mut ranks: Vec<_> = hidden.into_keys().collect();
        ranks.sort_by_key(|rank| Reverse(self.counts[rank]));
        // If all are hidden, the commonest is what the others leave.
        if ranks.len() == self.counts.len() { ranks.split_off(ranks.len().min(1)) } else { ranks }
    }
}
