//! One run's numbers for one metric, binned as they come.

use super::Pool;
use crate::rules::sum;
use fearless_simd::{Level, dispatch};
use std::borrow::Cow;

/// How many numbers go into a point, so that a curve has at most [`Bins::POINTS`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Bins {
    pub(super) width: u64,
    /// How often the width may double when a curve outgrows its points.
    pub(super) doublings: u32,
}

impl Bins {
    pub(super) const POINTS: usize = 10_000;

    pub(super) fn exactly(length: u64) -> Self {
        Self { width: length.div_ceil(Self::POINTS as u64), doublings: 0 }
    }

    /// For the episodes of a run whose budget is in steps.
    pub(super) fn at_most(length: u64) -> Self {
        Self { width: 1, doublings: Self::exactly(length).width.next_power_of_two().ilog2() }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Series {
    pub(super) bins: Bins,
    /// The sum in each bin.
    pub(super) sums: Vec<f64>,
    /// How many more numbers fit in the last bin.
    room: u64,
    pub(super) count: u64,
    window_sum: f64,
    window_count: u64,
}

impl Series {
    /// Shorter buffers are not worth keeping for later runs.
    const LONG: usize = 256;

    pub(super) fn new(bins: Bins, expected: u64, pool: &Pool<Vec<f64>>) -> Self {
        let points = expected.min(Bins::POINTS as u64) as usize;
        let spare = if points >= Self::LONG { pool.take() } else { None };
        let sums = spare.unwrap_or_else(|| Vec::with_capacity(points));
        Self { bins, sums, room: 0, count: 0, window_sum: 0.0, window_count: 0 }
    }

    pub(super) fn recycle(mut self, pool: &Pool<Vec<f64>>) {
        if self.sums.capacity() >= Self::LONG {
            self.sums.clear();
            pool.give(self.sums);
        }
    }

    pub(super) fn extend(&mut self, mut values: &[f64], in_window: bool) {
        if in_window {
            self.extend_window(values);
        }
        if self.bins.width == 1 && self.sums.len() + values.len() <= Bins::POINTS {
            self.count += values.len() as u64;
            return self.sums.extend_from_slice(values);
        }
        while !values.is_empty() {
            if self.room == 0 && self.sums.len() == Bins::POINTS && self.bins.doublings > 0 {
                self.coarsen();
            }
            let (width, free) =
                (self.bins.width as usize, Bins::POINTS.saturating_sub(self.sums.len()));
            if self.room == 0 && free > 0 && values.len() >= width {
                let (whole, later) = values.split_at(free.min(values.len() / width) * width);
                self.sums.extend(whole.chunks_exact(width).map(sum));
                (self.count, values) = (self.count + whole.len() as u64, later);
                continue;
            }
            let room = if self.room == 0 { self.bins.width } else { self.room };
            let (now, later) = values.split_at(room.min(values.len() as u64) as usize);
            self.add(sum(now), now.len() as u64);
            values = later;
        }
    }

    /// Adds the sum of `count` numbers that fit in one bin.
    #[inline]
    fn add(&mut self, sum: f64, count: u64) {
        match self.sums.last_mut() {
            Some(last) if self.room > 0 => *last += sum,
            _ => {
                self.sums.push(sum);
                self.room = self.bins.width;
            }
        }
        self.room -= count;
        self.count += count;
    }

    /// Doubles the width of the bins.
    pub(super) fn coarsen(&mut self) {
        self.sums = self.sums.chunks(2).map(sum).collect();
        self.bins = Bins { width: 2 * self.bins.width, doublings: self.bins.doublings - 1 };
        self.room = self.sums.len() as u64 * self.bins.width - self.count;
    }

    /// The mean of each bin.
    pub(super) fn means(&self) -> Cow<'_, [f64]> {
        let width = self.bins.width;
        if width == 1 {
            return self.sums.as_slice().into();
        }
        let mut means: Vec<_> = self.sums.iter().map(|sum| sum / width as f64).collect();
        if let (Some(mean), Some(sum)) = (means.last_mut(), self.sums.last()) {
            *mean = sum / (width - self.room) as f64;
        }
        means.into()
    }

    /// Whether no number has fallen in the window yet.
    pub(super) fn window_is_empty(&self) -> bool {
        self.window_count == 0
    }

    /// Counts numbers for the window, and not for the curve.
    #[inline]
    pub(super) fn extend_window(&mut self, values: &[f64]) {
        self.window_sum += sum(values);
        self.window_count += values.len() as u64;
    }

    /// Turns the sum of each bin into the running total at its end.
    pub(super) fn accumulate(&mut self) {
        self.sums.iter_mut().fold(0.0, |total, sum| {
            *sum += total;
            *sum
        });
    }

    /// The mean of all numbers, the mean of those in the window, and the last point. Each is NaN if
    /// there are no numbers for it. A running `total` must have been accumulated.
    pub(super) fn scores(&self, total: bool) -> [f64; 3] {
        let end = self.sums.last().copied().unwrap_or(f64::NAN);
        let (all, last) = match total {
            true => (end, end),
            false => (
                dispatch!(Level::new(), _ => sum(&self.sums)),
                end / (self.bins.width - self.room) as f64,
            ),
        };
        [all / self.count as f64, self.window_sum / self.window_count as f64, last]
    }
}
