//! Features x(s), over which a value is the linear function w·x(s) (Sutton and Barto, §9.4 and §9.5).

mod basis;
mod cached;
mod matrix;
mod row;
mod tiles;

pub use basis::Basis;
pub use cached::Cached;
pub use matrix::FeatureMatrix;
pub use row::Weight;
pub use tiles::EightTilings;

/// A vector of numbers x(s) for each state `S`: a [`FeatureMatrix`], a [`Basis`], or your own.
///
/// Only [`count`](Self::count) and [`for_each`](Self::for_each) are required. A learner clones its
/// features for each run, so keep large tables behind an `Arc`. It may reuse x(s) for an equal state.
pub trait Features<S = usize> {
    /// Whether x(s) is stored already. Otherwise a learner keeps it [`Cached`].
    const LOOKED_UP: bool = false;

    /// The length of x(s).
    fn count(&self) -> usize;

    /// Calls `visit(i, xᵢ(s))` once for each feature that is not 0, and perhaps for others.
    fn for_each(&self, state: S, visit: impl FnMut(usize, f64));

    /// Says that x(s) is about to be used, so that it can be kept. This must change no result.
    #[inline(always)]
    fn observe(&mut self, _state: S) {}

    /// Whether the state is of the kind that the features were made for.
    fn covers(&self, _state: S) -> bool {
        true
    }

    /// Whether each state has a single feature, as with groups, so that no two weights interact.
    fn is_one_hot(&self) -> bool {
        false
    }

    /// w·x(s).
    #[inline]
    fn dot<W: Weight>(&self, state: S, weights: &[W]) -> W {
        let mut sum = W::ZERO;
        self.for_each(state, |i, x| sum = sum + weights[i] * x);
        sum
    }

    /// w ← w + change·x(s).
    #[inline]
    fn add<W: Weight>(&self, state: S, change: W, weights: &mut [W]) {
        self.for_each(state, |i, x| weights[i] = weights[i] + change * x);
    }
}
