//! Walker's alias method in whole numbers: one word picks from a row of any length in constant time.

/// An equal share of the 2³² words, split between two items.
#[derive(Clone, Copy, Debug)]
pub struct Column<T> {
    /// Words below this give the first item, and the others the second.
    pub threshold: u32,
    /// The two items, which may be the same.
    pub items: [T; 2],
}

/// Rows of discrete distributions.
///
/// Each probability is rounded to a whole number of words, and each row has a power of two of
/// columns. So nothing is lost after that rounding, and every item is drawn with its probability to
/// within 2⁻³².
#[derive(Clone, Debug)]
pub(crate) struct Alias<T> {
    starts: Vec<usize>,
    /// The columns in each row if all have the same number, or else 0. It saves a wait for memory.
    width: usize,
    columns: Vec<Column<T>>,
}

impl<T: Copy> Alias<T> {
    /// Each row gives its items with probabilities that sum to 1. An empty row cannot be sampled.
    pub(crate) fn new<R: IntoIterator<Item = (T, f64)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut table = Self { starts: vec![0], width: 0, columns: Vec::new() };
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
            table.starts.push(table.columns.len());
        }
        table.columns.shrink_to_fit();
        let widest = table.widths().max();
        table.width = widest.filter(|&most| table.widths().all(|width| width == most)).unwrap_or(0);
        table
    }

    fn widths(&self) -> impl Iterator<Item = usize> {
        self.starts.windows(2).map(|ends| ends[1] - ends[0])
    }

    pub(crate) fn row(&self, row: usize) -> &[Column<T>] {
        &self.columns[self.starts[row]..self.starts[row + 1]]
    }

    #[inline]
    pub(crate) fn sample(&self, row: usize, word: u32) -> T {
        let (first, width) = match self.width {
            0 => (self.starts[row], self.starts[row + 1] - self.starts[row]),
            width => (row * width, width),
        };
        let slot = (u64::from(word) * width as u64) >> 32;
        let column = &self.columns[first + slot as usize];
        column.items[usize::from(word >= column.threshold)]
    }

    /// How many of a word's leading bits can matter.
    pub(crate) fn bits(&self) -> u32 {
        let widest = self.widths().max().unwrap_or(1);
        let thresholds = self.columns.iter().fold(0, |bits, column| bits | column.threshold);
        widest.ilog2().max(32 - thresholds.trailing_zeros())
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
            let size = (1u64 << 32) / table.row(0).len() as u64;
            let mut words = vec![0; weights.len()];
            for (slot, column) in table.row(0).iter().enumerate() {
                let (low, high) = (slot as u64 * size, (slot as u64 + 1) * size);
                let split = u64::from(column.threshold).clamp(low, high);
                for (from, to) in [(low, split), (split, high)].into_iter().filter(|(a, b)| a < b) {
                    let item = table.sample(0, from as u32);
                    prop_assert_eq!(item, table.sample(0, (to - 1) as u32));
                    words[item] += to - from;
                }
            }
            for (words, weight) in words.into_iter().zip(weights) {
                prop_assert!((words as f64 - weight / total * 2f64.powi(32)).abs() <= 1.001);
            }
        }
    }

    #[test]
    fn dyadic_rows_need_few_bits() {
        let bits = |row: &[f64]| Alias::new([row.iter().copied().enumerate()]).bits();
        assert_eq!([bits(&[1.0]), bits(&[0.25; 4]), bits(&[0.125, 0.875])], [0, 2, 3]);
        assert!(bits(&[1.0 / 3.0; 3]) > 30);
    }
}
