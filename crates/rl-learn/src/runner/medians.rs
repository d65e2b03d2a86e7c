//! Medians across runs, in bounded memory.

/// The median of each column of a stream of rows.
///
/// It is exact while the rows fit in one buffer of about 32 MB. After that it is the *remedian* of
/// Rousseeuw and Bassett (1990): a full buffer is replaced by its medians, which go as one row into
/// the buffer of the next level. The answer depends on the order of the rows alone.
#[derive(Clone, Debug)]
pub(super) struct Medians {
    columns: usize,
    /// The rows in a full buffer: an odd number.
    base: usize,
    /// A row of level k stands for baseᵏ rows of the stream.
    levels: Vec<Vec<f64>>,
}

impl Medians {
    pub(super) fn new(columns: usize) -> Self {
        Self::with_base(columns, ((1 << 22) / columns).max(255) | 1)
    }

    fn with_base(columns: usize, base: usize) -> Self {
        Self { columns, base, levels: Vec::new() }
    }

    pub(super) fn add(&mut self, row: &[f64]) {
        self.add_at(0, row);
    }

    fn add_at(&mut self, level: usize, row: &[f64]) {
        if level == self.levels.len() {
            self.levels.push(Vec::new());
        }
        if self.levels[level].len() == self.base * self.columns {
            let medians = self.of_level(level);
            self.levels[level].clear();
            self.add_at(level + 1, &medians);
        }
        self.levels[level].extend_from_slice(row);
    }

    fn column(&self, level: usize, column: usize) -> impl Iterator<Item = f64> {
        self.levels[level][column..].iter().step_by(self.columns).copied()
    }

    fn of_level(&self, level: usize) -> Vec<f64> {
        (0..self.columns).map(|column| median(self.column(level, column).collect())).collect()
    }

    /// One median for each column. At least one row must have been added.
    pub(super) fn finish(&self) -> Vec<f64> {
        if self.levels.len() == 1 {
            return self.of_level(0);
        }
        let weighted = |column| {
            let level = |k| self.column(k, column).map(move |x| (x, self.base.pow(k as u32)));
            weighted_median((0..self.levels.len()).flat_map(level).collect())
        };
        (0..self.columns).map(weighted).collect()
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    let count = values.len();
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match count % 2 {
        1 => middle,
        _ => middle.midpoint(lower.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
    }
}

fn weighted_median(mut values: Vec<(f64, usize)>) -> f64 {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: usize = values.iter().map(|&(_, weight)| weight).sum();
    let mut below = 0;
    let middle = values.iter().find(|&&(_, weight)| {
        below += weight;
        2 * below >= total
    });
    middle.expect("the weights add up to their total").0
}

#[cfg(test)]
mod tests {
    use super::*;
    use rl_core::{Generator, Stream};

    #[test]
    fn rows_that_fit_give_the_exact_median() {
        let mut medians = Medians::new(3);
        let infinity = f64::INFINITY;
        for row in [[4.0, infinity, 1.0], [1.0, 2.0, infinity], [9.0, 3.0, infinity], [2.0; 3]] {
            medians.add(&row);
        }
        assert_eq!(medians.finish(), [3.0, 2.5, infinity]);
    }

    #[test]
    fn a_long_stream_keeps_few_rows_and_finds_the_middle() {
        let mut medians = Medians::with_base(1, 255);
        let mut rng = Generator::for_run(0, 0, Stream::Agent);
        (0..100_000).for_each(|_| medians.add(&[rng.uniform()]));
        assert!(medians.levels.iter().map(Vec::len).sum::<usize>() <= 3 * 255);
        // The sample median of as many uniform numbers has a standard deviation of 0.0016.
        assert!((medians.finish()[0] - 0.5).abs() < 0.01);
    }
}
