//! The last n steps, with the return from the oldest.

use std::array::from_fn;
use std::hint::cold_path;

/// Up to this n, adding each reward to the sums of all waiting steps is the faster way.
const FEW: usize = 8;

/// A queue of at most n steps that knows the discounted sum of its rewards.
///
/// Keeping a running sum would need a division by γ, which magnifies rounding without bound. So a long
/// queue of rewards is two stacks: when the older runs out, the newer is turned over and its sums are
/// taken afresh. Each reward is added twice, whatever n is.
#[derive(Clone, Debug)]
pub(crate) struct Window<S> {
    gamma: f64,
    n: usize,
    /// Each state with the index of its pair, in a ring of `mask + 1` places that fills as it is used.
    /// With a `VecDeque`, n-step SARSA is a tenth slower.
    visits: Vec<(S, usize)>,
    mask: usize,
    /// How many steps have been pushed, and how many popped, since the queue was last cleared.
    pushed: usize,
    popped: usize,
    /// If n is few: the discounted sums of the last 1, 2, … rewards, and γ⁰, γ¹, …
    sums: [f64; FEW],
    powers: [f64; FEW + 1],
    /// Otherwise: the oldest on top, each as the stretch from it to the bottom.
    older: Vec<Stretch>,
    /// The newest on top.
    newer: Vec<f64>,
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

impl<S: Copy> Window<S> {
    pub(crate) fn new(gamma: f64, n: usize) -> Self {
        Self {
            gamma,
            n,
            visits: Vec::new(),
            mask: n.checked_next_power_of_two().map_or(usize::MAX, |places| places - 1),
            pushed: 0,
            popped: 0,
            sums: [0.0; FEW],
            powers: from_fn(|k| std::iter::repeat_n(gamma, k).product()),
            older: Vec::new(),
            newer: Vec::new(),
            recent: Stretch::EMPTY,
        }
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        (self.pushed, self.popped, self.recent) = (0, 0, Stretch::EMPTY);
        self.older.clear();
        self.newer.clear();
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.pushed - self.popped
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len() == self.n
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, state: S, pair: usize, reward: f64) {
        match self.visits.get_mut(self.pushed & self.mask) {
            Some(place) => *place = (state, pair),
            None => {
                cold_path();
                self.visits.push((state, pair));
            }
        }
        self.pushed += 1;
        if self.n <= FEW {
            let before = |k: usize| if k == 0 { 0.0 } else { self.sums[k - 1] };
            self.sums = from_fn(|k| before(k) + self.powers[k] * reward);
        } else {
            cold_path();
            self.push_long(reward);
        }
    }

    /// Removes the oldest step. Its return takes the value `ahead` after the newest.
    #[inline(always)]
    pub(crate) fn pop(&mut self, ahead: f64) -> Option<(S, usize, f64)> {
        let later = self.len().checked_sub(1)?;
        let (state, pair) = self.visits[self.popped & self.mask];
        self.popped += 1;
        if self.n > FEW {
            cold_path();
            return Some((state, pair, self.pop_long(ahead)?));
        }
        let later = later % FEW;
        Some((state, pair, self.sums[later] + self.powers[later + 1] * ahead))
    }

    #[inline(never)]
    fn push_long(&mut self, reward: f64) {
        self.newer.push(reward);
        self.recent = self.recent.then(Stretch { sum: reward, discount: self.gamma });
    }

    #[inline(never)]
    fn pop_long(&mut self, ahead: f64) -> Option<f64> {
        if self.older.is_empty() {
            let mut later = Stretch::EMPTY;
            while let Some(reward) = self.newer.pop() {
                later = Stretch { sum: reward, discount: self.gamma }.then(later);
                self.older.push(later);
            }
            self.recent = Stretch::EMPTY;
        }
        Some(self.older.pop()?.ending_in(self.recent.ending_in(ahead)))
    }
}
