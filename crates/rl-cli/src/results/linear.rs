//! The weights of a learner with features, and what they should converge to.

use super::Curve;
pub use rl_plan::Fit;
use serde::{Deserialize, Serialize};

/// What a learner with features has beside its [`weights`](rl_learn::Results::weights).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Linear {
    /// The name of each weight, such as `w3`, or `w3 left` for that of an action.
    pub names: Vec<String>,
    /// Each weight at the checkpoints, if they are few.
    pub curves: Vec<Curve>,
    /// For prediction, the exact answers.
    pub limits: Option<Limits>,
}

/// A prediction with features beside the exact values, their projection and the TD fixed point.
/// Distances are √Σ μ(s) (a(s) − b(s))².
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// μ: the share of its time that the learner spends in each state.
    pub distribution: Vec<f64>,
    /// The value of each state under the final weights, averaged over runs.
    pub estimates: Vec<f64>,
    /// v_π.
    pub exact: Vec<f64>,
    /// The linear function nearest to v_π.
    pub projection: Fit,
    /// The method whose fixed point is given, such as `TD(0)`.
    pub method: String,
    /// Where that method's expected update is 0, if there is just one such function.
    pub fixed_point: Option<Fit>,
    /// If that method [diverges](rl_plan::FixedPoint::growth), how fast.
    pub growth: Option<f64>,
    /// How many of the features are linearly independent.
    pub rank: usize,
    /// The distance from `estimates` to `exact`.
    pub to_exact: f64,
    /// The distance from `estimates` to the projection.
    pub to_projection: f64,
    /// The distance from `estimates` to the fixed point.
    pub to_fixed_point: Option<f64>,
}

impl Limits {
    /// The values of the states under each name: the estimates, and then what they are compared with.
    pub fn values(&self) -> Vec<(String, &[f64])> {
        let own = [("estimate".into(), &self.estimates[..]), ("exact".into(), &self.exact[..])];
        own.into_iter().chain(self.fits().map(|(name, fit)| (name, &fit.values[..]))).collect()
    }

    /// The projection and, if there is one, the fixed point, each with its name.
    pub fn fits(&self) -> impl Iterator<Item = (String, &Fit)> {
        let fixed =
            self.fixed_point.iter().map(|fit| (format!("{} fixed point", self.method), fit));
        [("projection".into(), &self.projection)].into_iter().chain(fixed)
    }

    /// What a reader should know about the fixed point.
    pub fn remarks(&self) -> Vec<String> {
        let (Self { method, rank, .. }, count) = (self, self.projection.weights.len());
        let diverges = self.growth.map(|growth| {
            format!(
                "Semi-gradient {method} diverges here, however small α is: the matrix A of its expected \
                 update w ← w + α(b − Aw) has an eigenvalue with real part −{}.",
                format!("{growth:.3e}").parse().unwrap_or(growth)
            )
        });
        let singular = (self.fixed_point.is_none()).then(|| {
            format!("{method} has no single fixed point here, since its matrix A is singular.")
        });
        let redundant = (*rank < count).then(|| {
            format!(
                "On the states that are visited the {count} features have rank {rank}, so many weights give \
                 the same values. The exact answers show the shortest."
            )
        });
        [diverges, singular, redundant].into_iter().flatten().collect()
    }
}
