//! The last n steps, with the return from the oldest in constant time.

use rl_core::Pair;

/// A queue of steps that knows the discounted sum of its rewards.
///
/// Keeping a running sum would need a division by γ, which magnifies rounding without bound. So the
/// queue is two stacks: when the older runs out, the newer is turned over and its sums are taken
/// afresh. Each reward is added twice, whatever n is.
#[derive(Clone, Debug)]
pub(crate) struct Window<S> {
    gamma: f64,
    /// Oldest on top, each with the stretch from it to the bottom.
    older: Vec<(Pair<S>, Stretch)>,
    /// Newest on top, each with its reward.
    newer: Vec<(Pair<S>, f64)>,
    /// The stretch of all of `newer`.
    recent: Stretch,
}

/// The discounted sum of k rewards, and γᵏ.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    sum: f64,
    discount: f64,
}

impl Stretch {
    const EMPTY: Self = Self { sum: 0.0, discount: 1.0 };

    #[inline]
    fn then(self, later: Self) -> Self {
        Self { sum: self.ending_in(later.sum), discount: self.discount * later.discount }
    }

    #[inline]
    fn ending_in(self, value: f64) -> f64 {
        self.sum + self.discount * value
    }
}

impl<S> Window<S> {
    pub(crate) fn new(gamma: f64) -> Self {
        Self { gamma, older: Vec::new(), newer: Vec::new(), recent: Stretch::EMPTY }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.older.len() + self.newer.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, pair: Pair<S>, reward: f64) {
        self.newer.push((pair, reward));
        self.recent = self.recent.then(Stretch { sum: reward, discount: self.gamma });
    }

    /// Removes the oldest step. Its return takes the value `ahead` after the newest.
    #[inline]
    pub(crate) fn pop(&mut self, ahead: f64) -> Option<(Pair<S>, f64)> {
        if self.older.is_empty() {
            let mut later = Stretch::EMPTY;
            while let Some((pair, reward)) = self.newer.pop() {
                later = Stretch { sum: reward, discount: self.gamma }.then(later);
                self.older.push((pair, later));
            }
            self.recent = Stretch::EMPTY;
        }
        let (pair, stretch) = self.older.pop()?;
        Some((pair, stretch.ending_in(self.recent.ending_in(ahead))))
    }
}
