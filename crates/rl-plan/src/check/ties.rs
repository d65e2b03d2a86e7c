//! The actions that a bound cannot tell from the best.

/// A set of pairs, held as gaps so that it can be filled before the error bound is known.
#[derive(Clone, Debug)]
pub(crate) struct Ties {
    /// For each pair, how far its action value lies below the best of its state.
    pub(crate) gaps: Vec<f32>,
    /// The largest gap that may be due to error.
    pub(crate) slack: f64,
}

impl Ties {
    /// Rounding to `f32` keeps order, so it loses no tie.
    pub(crate) fn contains(&self, pair: usize) -> bool {
        self.gaps[pair] <= self.slack as f32
    }
}
