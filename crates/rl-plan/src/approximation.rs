//! What linear methods converge to, worked out from the model (Sutton and Barto, §9.4 and §11.4).

use crate::{Error, Planner};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef, Side};
use rl_core::{Chain, Discount, FeatureMatrix, Features, Mdp, Policy, Probability};

/// Combinations of features whose singular value is below this share of the largest count as 0.
const NEGLIGIBLE: f64 = 1e-10;

/// The most entries of the dense matrix X, and the most multiplications that one answer may take.
const MAX_ENTRIES: f64 = 3e7;
const MAX_WORK: f64 = 2e10;

/// A policy's values v_π beside the linear functions Xw of some features.
///
/// Distances are in the norm ‖v‖ = √Σ μ(s) v(s)², for a distribution μ of states. The results are
/// exact up to rounding, and come without a bound.
///
/// ```
/// use rl_core::{Discount, FeatureMatrix, Mdp, Outcome, Policy};
/// use rl_plan::{Approximation, Lookahead};
///
/// // Tsitsiklis and Van Roy's example: the first state is worth w and the second 2w.
/// let mut model = Mdp::builder();
/// model.add("first", "go", Outcome::to("second")).add("second", "go", Outcome::to("second"));
/// let mdp = model.build()?;
/// let x = FeatureMatrix::from_rows(mdp.space(), &[[1.0], [2.0]])?;
/// let (policy, gamma) = (Policy::uniform(mdp.space()), Discount::new(0.9)?);
///
/// // If both states are updated equally often, TD(0) diverges.
/// let approximation = Approximation::new(&mdp, gamma, &policy, &x, vec![0.5, 0.5])?;
/// let growth = approximation.fixed_point(Lookahead::Steps(1))?.growth;
/// assert!(growth.is_some_and(|growth| (growth - 0.2).abs() < 1e-12));
/// # Ok::<(), rl_plan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Approximation {
    /// μ, by state.
    pub distribution: Vec<f64>,
    /// v_π.
    pub values: Vec<f64>,
    features: FeatureMatrix,
    chain: Chain,
    gamma: f64,
    /// With √μ·X = UΣVᵀ: the singular values Σ that are not negligible, and VΣ⁻¹.
    singular: Vec<f64>,
    to_weights: Mat<f64>,
    /// Φ = XVΣ⁻¹, with a column for each state. It spans what X does, and is orthonormal under μ.
    phi: Mat<f64>,
}

/// A linear function, and its distance from v_π.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Fit {
    /// w. If several give the same values where μ is above 0, these are the shortest.
    pub weights: Vec<f64>,
    /// Xw.
    pub values: Vec<f64>,
    /// ‖Xw − v_π‖, which the book calls √VE.
    pub error: f64,
}

/// The solution of Aw = b, where the expected update of semi-gradient TD is w ← w + α(b − Aw).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FixedPoint {
    /// The solution, unless there is none or there are several with different values.
    pub fit: Option<Fit>,
    /// If an eigenvalue of A has a negative real part, the largest size of one. Semi-gradient TD then
    /// diverges however small α is, and in the end grows by about 1 + α·growth a step.
    pub growth: Option<f64>,
}

/// How far the target of a TD method looks before it bootstraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookahead {
    /// The n-step return.
    Steps(usize),
    /// The λ-return.
    Lambda(Probability),
}

impl Approximation {
    /// Evaluates the policy and factorises the features. `distribution` is μ, which for a learner is
    /// the [`stationary_distribution`](crate::stationary_distribution) of the policy that acts.
    pub fn new(
        mdp: &Mdp,
        gamma: Discount,
        policy: &Policy,
        features: &FeatureMatrix,
        distribution: Vec<f64>,
    ) -> Result<Self, Error> {
        let (states, count) = (mdp.states(), features.count());
        rl_core::Error::check_length("rows of features", states, features.states())?;
        rl_core::Error::check_length("shares of states", states, distribution.len())?;
        let (total, entries) = (distribution.iter().sum::<f64>(), states as f64 * count as f64);
        if !((total - 1.0).abs() < 1e-6 && distribution.iter().all(|&share| share >= 0.0)) {
            return unfit("the shares of the states must be at least 0 and sum to 1");
        } else if entries > MAX_ENTRIES || entries * count.min(states) as f64 > MAX_WORK / 4.0 {
            return unfit(format!("{count} features of {states} states are too many to factorise"));
        }
        let values = Planner::new(mdp, gamma).tolerance(1e-10).evaluate(policy)?.values;
        if (0..states).any(|state| distribution[state] > 0.0 && !values[state].is_finite()) {
            return unfit("the policy's values are infinite");
        }
        let mut x = Mat::zeros(states, count);
        (0..states).for_each(|state| features.for_each(state, |i, value| x[(state, i)] = value));
        let weighted = Mat::from_fn(states, count, |s, i| distribution[s].sqrt() * x[(s, i)]);
        let svd = weighted.thin_svd().map_err(|_| Error::IllConditioned)?;
        let all = svd.S().column_vector();
        let singular: Vec<_> = all.iter().copied().filter(|&s| s > NEGLIGIBLE * all[0]).collect();
        if singular.is_empty() {
            return unfit("the features are 0 in every state that is visited");
        }
        let to_weights = Mat::from_fn(count, singular.len(), |i, j| svd.V()[(i, j)] / singular[j]);
        let phi = to_weights.transpose() * x.transpose();
        let (features, chain, gamma) = (features.clone(), Chain::new(mdp, policy)?, gamma.get());
        Ok(Self { distribution, values, features, chain, gamma, singular, to_weights, phi })
    }

    /// How many of the features are linearly independent, on the states where μ is above 0.
    pub fn rank(&self) -> usize {
        self.singular.len()
    }

    /// ‖a − b‖.
    pub fn distance(&self, a: &[f64], b: &[f64]) -> f64 {
        self.visited().map(|(state, mu)| mu * (a[state] - b[state]).powi(2)).sum::<f64>().sqrt()
    }

    /// Πv_π, the linear function nearest to v_π. Gradient Monte Carlo converges to it.
    pub fn projection(&self) -> Fit {
        self.fit(&self.components(|state| self.values[state]))
    }

    /// ‖Π(r + γPv − v)‖ for state values v: the book's √PBE, which is 0 at the fixed point of TD(0).
    pub fn projected_bellman_error(&self, v: &[f64]) -> f64 {
        let backup = |s: usize| self.chain.rewards()[s] + self.gamma * self.chain.row(s).dot(v);
        self.components(|state| backup(state) - v[state]).norm_l2()
    }

    /// The w at which the expected update is 0: Xᵀ diag(μ) (I − M)(v_π − Xw) = 0, where M is (γP)ⁿ for
    /// n steps, and (1 − λ) Σ λᵏ⁻¹(γP)ᵏ for the λ-return.
    ///
    /// If μ is the policy's own distribution, TD converges to it, and for one step its error is at most
    /// that of the projection over √(1 − γ²) (Tsitsiklis and Van Roy, 1997).
    pub fn fixed_point(&self, lookahead: Lookahead) -> Result<FixedPoint, Error> {
        let (rank, states) = (self.rank(), self.values.len());
        let entry = |i, s: usize| if i < rank { self.phi[(i, s)] } else { self.values[s] };
        let now = Mat::from_fn(rank + 1, states, entry);
        let later = self.look_ahead(&now, lookahead)?;
        let weighted = Mat::from_fn(rank + 1, states, |i, s| match self.distribution[s] {
            0.0 => 0.0,
            mu => mu * (now[(i, s)] - later[(i, s)]),
        });
        let system = &self.phi * weighted.transpose();
        let (a, b) = (system.subcols(0, rank), system.col(rank));
        let factors = a.full_piv_lu();
        let regular = (0..rank).all(|i| factors.U()[(i, i)].abs() > 1e-12);
        let fit = regular.then(|| self.fit(&factors.solve(b)));
        Ok(FixedPoint { fit, growth: self.growth(a)? })
    }

    /// M applied to each row of `now`.
    fn look_ahead(&self, now: &Mat<f64>, lookahead: Lookahead) -> Result<Mat<f64>, Error> {
        let (steps, lambda) = match lookahead {
            Lookahead::Steps(0) => return unfit("a return needs at least one step"),
            Lookahead::Steps(steps) => (steps, 1.0),
            Lookahead::Lambda(lambda) if lambda.get() == 1.0 => {
                return Ok(Mat::zeros(now.nrows(), now.ncols()));
            }
            Lookahead::Lambda(lambda) => (usize::MAX, lambda.get()),
        };
        let entries: usize = (0..now.ncols()).map(|state| self.chain.row(state).next.len()).sum();
        let work = ((entries + now.ncols()) * (now.nrows() + 8)) as f64;
        let (mut term, mut sum) = (now.clone(), Mat::zeros(now.nrows(), now.ncols()));
        // `sum` takes (1 − λ) of each term, and the last term whole. `weight` is λᵏ⁻¹.
        let (mut weight, small) = (1.0, 1e-14 * self.size(now));
        for step in 1.. {
            term = self.backup(&term);
            if step == steps || weight * lambda * self.size(&term) <= small {
                break;
            } else if step as f64 * work > MAX_WORK {
                return unfit(
                    "returns as long as these take too much work on a model of this size",
                );
            } else if lambda < 1.0 {
                sum += faer::Scale((1.0 - lambda) * weight) * &term;
            }
            weight *= lambda;
        }
        Ok(sum + faer::Scale(weight) * term)
    }

    /// γP applied to each row.
    fn backup(&self, rows: &Mat<f64>) -> Mat<f64> {
        let mut result = Mat::zeros(rows.nrows(), rows.ncols());
        for state in 0..rows.ncols() {
            let sums = result.col_as_slice_mut(state);
            for (next, p) in self.chain.row(state).iter() {
                let (terms, weight) = (rows.col_as_slice(next), self.gamma * p);
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            }
        }
        result
    }

    /// The largest finite entry, in size.
    fn size(&self, rows: &Mat<f64>) -> f64 {
        let entries = (0..rows.ncols()).flat_map(|state| rows.col_as_slice(state));
        entries.filter(|x| x.is_finite()).fold(0.0, |most, x| x.abs().max(most))
    }

    /// `a` is A in the basis Φ. If it is positive definite, so is A, and TD is stable.
    fn growth(&self, a: MatRef<f64>) -> Result<Option<f64>, Error> {
        if (a + a.transpose()).llt(Side::Lower).is_ok() {
            return Ok(None);
        }
        let scale = &self.singular;
        let a = Mat::from_fn(a.nrows(), a.ncols(), |i, j| scale[i] * a[(i, j)] * scale[j]);
        let eigenvalues = a.eigenvalues().map_err(|_| Error::IllConditioned)?;
        let growth = eigenvalues.iter().fold(0.0, |most, value| f64::max(most, -value.re));
        Ok((growth > 1e-12 * scale[0].powi(2)).then_some(growth))
    }

    fn visited(&self) -> impl Iterator<Item = (usize, f64)> {
        self.distribution.iter().copied().enumerate().filter(|&(_, mu)| mu > 0.0)
    }

    /// The components, in the basis Φ, of the projection of a function of states.
    fn components(&self, value: impl Fn(usize) -> f64) -> Col<f64> {
        let mut weighted = Col::zeros(self.values.len());
        self.visited().for_each(|(state, mu)| weighted[state] = mu * value(state));
        &self.phi * weighted
    }

    fn fit(&self, components: &Col<f64>) -> Fit {
        let weights: Vec<_> = (&self.to_weights * components).iter().map(|w| w + 0.0).collect();
        let values = self.features.values(&weights);
        Fit { error: self.distance(&values, &self.values), weights, values }
    }
}

fn unfit<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Unfit(message.into()))
}
