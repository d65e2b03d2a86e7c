//! Walker's alias method in whole numbers: one word picks from a row of any length in constant time.

use std::hint::{cold_path, select_unpredictable};

/// An equal share of the 2³² words, split between two items.
#[derive(Clone, Copy, Debug)]
struct Column<T> {
    /// Words below this give the first item, and the others the second.
    threshold: u32,
    /// The two items, which may be the same.
    items: [T; 2],
}

/// Rows of discrete distributions.
///
/// Each probability is rounded to a whole number of words, and each row has a power of two of
/// columns. So nothing is lost after that rounding, and every item is drawn with its probability to
/// within 2⁻³².
#[derive(Clone, Debug)]
pub(crate) struct Alias<T> {
    /// If all rows have 2ᵏ columns, 32 − k. That saves a wait for memory.
    shift: u32,
    /// Empty in that case.
    rows: Vec<Span>,
    columns: Vec<Column<T>>,
}

/// The columns of one row.
#[derive(Clone, Copy, Debug)]
struct Span {
    first: usize,
    width: u64,
}

impl<T: Copy> Alias<T> {
    /// Each row gives its items with probabilities that sum to 1. An empty row cannot be sampled.
    pub(crate) fn new<R: IntoIterator<Item = (T, f64)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut table = Self { shift: 0, rows: Vec::new(), columns: Vec::new() };
        let (mut shares, mut poor, mut rich) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            share_words(row, &mut shares);
            let size = (1u64 << 32) / shares.len().max(1) as u64;
            for (slot, &(_, words)) in shares.iter().enumerate() {
                if words < size { poor.push(slot) } else { rich.push(slot) }
            }
            let first = table.columns.len();
            let whole = |&(item, _): &(T, u64)| Column { threshold: 0, items: [item; 2] };
            table.columns.extend(shares.iter().map(whole));
            while let (Some(slot), Some(&donor)) = (poor.pop(), rich.last()) {
                let (item, words) = shares[slot];
                let threshold = (slot as u64 * size + words) as u32;
                table.columns[first + slot] = Column { threshold, items: [item, shares[donor].0] };
                shares[donor].1 -= size - words;
                if shares[donor].1 < size {
                    poor.extend(rich.pop());
                }
            }
            rich.clear();
            table.rows.push(Span { first, width: shares.len() as u64 });
        }
        table.columns.shrink_to_fit();
        table.even_out();
        table
    }

    /// Gives all rows the same width, if that at most doubles the columns, by splitting those of the
    /// narrower rows. Every word still picks the same item.
    fn even_out(&mut self) {
        let width = self.rows.iter().map(|row| row.width).max().unwrap_or(0) as usize;
        let total = width * self.rows.len();
        if total > 2 * self.columns.len() || self.rows.iter().any(|row| row.width == 0) {
            return;
        } else if total > self.columns.len() {
            let old = &self.columns;
            let split = |&Span { first, width: own }| {
                (0..width).map(move |slot| old[first + slot * own as usize / width])
            };
            let mut columns = Vec::with_capacity(total);
            columns.extend(self.rows.iter().flat_map(split));
            self.columns = columns;
        }
        (self.shift, self.rows) = (32 - width.max(1).ilog2(), Vec::new());
    }

    #[inline(always)]
    pub(crate) fn sample(&self, row: usize, word: u32) -> &T {
        let column = match self.rows.get(row) {
            None => (((row as u64) << 32 | u64::from(word)) >> self.shift) as usize,
            Some(Span { first, width }) => {
                cold_path();
                first + ((u64::from(word) * width) >> 32) as usize
            }
        };
        let Column { threshold, items: [first, second] } = &self.columns[column];
        select_unpredictable(word < *threshold, first, second)
    }
}

/// Gives each item its number of words, 2³² in all, and pads the row to a power of two.
fn share_words<T: Copy>(row: impl IntoIterator<Item = (T, f64)>, shares: &mut Vec<(T, u64)>) {
    const ALL: u64 = 1 << 32;
    shares.clear();
    // Rounding the running total keeps the errors from adding up.
    let (mut total, mut given) = (0.0, 0);
    for (item, probability) in row {
        total += probability;
        let reached = ((total * ALL as f64 + 0.5) as u64).min(ALL);
        shares.push((item, reached - given));
        given = reached;
    }
    if let Some((item, words)) = shares.pop() {
        shares.push((item, words + ALL - given));
        shares.resize(shares.len().next_power_of_two(), (item, 0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_item_gets_its_share_of_the_words(weights in prop::collection::vec(1e-6..1.0, 1..200)) {
            let total: f64 = weights.iter().sum();
            let table = Alias::new([weights.iter().map(|weight| weight / total).enumerate()]);
            let size = (1u64 << 32) / table.columns.len() as u64;
            let mut words = vec![0; weights.len()];
            for (slot, column) in table.columns.iter().enumerate() {
                let (low, high) = (slot as u64 * size, (slot as u64 + 1) * size);
                let split = u64::from(column.threshold).clamp(low, high);
                for (from, to) in [(low, split), (split, high)].into_iter().filter(|(a, b)| a < b) {
                    let item = *table.sample(0, from as u32);
                    prop_assert_eq!(item, *table.sample(0, (to - 1) as u32));
                    words[item] += to - from;
                }
            }
            for (words, weight) in words.into_iter().zip(weights) {
                prop_assert!((words as f64 - weight / total * 2f64.powi(32)).abs() <= 1.001);
            }
        }
    }
}
