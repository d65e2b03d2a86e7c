//! Features x(s), over which a value is the linear function w·x(s) (Sutton and Barto, §9.4 and §9.5).

mod basis;
mod matrix;
mod tiles;

pub use basis::Basis;
pub use matrix::FeatureMatrix;
pub use tiles::EightTilings;

/// A vector of numbers x(s) for each state `S`: a [`FeatureMatrix`], a [`Basis`], or your own.
///
/// Only [`count`](Self::count) and [`for_each`](Self::for_each) are required. A learner clones its
/// features for each run, so keep large tables behind an `Arc`.
pub trait Features<S = usize> {
    /// The length of x(s).
    fn count(&self) -> usize;

    /// Calls `visit(i, xᵢ(s))` once for each feature that is not 0, and perhaps for others.
    fn for_each(&self, state: S, visit: impl FnMut(usize, f64));

    /// Whether the state is of the kind that the features were made for.
    fn covers(&self, _state: S) -> bool {
        true
    }

    /// Whether each state has a single feature, as with groups, so that no two weights interact.
    fn is_one_hot(&self) -> bool {
        false
    }

    /// w·x(s).
    #[inline(always)]
    fn dot(&self, state: S, weights: &[f64]) -> f64 {
        // Unlike 0, this is a sum that the compiler may leave out.
        let mut sum = -0.0;
        self.for_each(state, |i, x| sum += weights[i] * x);
        sum
    }

    /// w ← w + change·x(s).
    #[inline(always)]
    fn add(&self, state: S, change: f64, weights: &mut [f64]) {
        self.for_each(state, |i, x| weights[i] += change * x);
    }
}
