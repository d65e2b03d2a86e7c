//! Least-squares TD (Sutton and Barto, §9.8; Boyan, 1999).

use crate::parts::ratios::ratios;
use crate::parts::schedule::require;
use crate::{Agent, LinearV, Prediction, Table, Transition, Values};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use rl_core::{Error, FeatureMatrix, Features, Generator, Observation, Pair, Policy};
use rl_core::{PolicySampler, Probability, Space};
use std::sync::Arc;

/// LSTD(λ): z ← ρ(γλz + x), A ← A + z(x − γx′)ᵀ and b ← b + rz. Its weights solve
/// (A + εI)w = b + εw₀, where the small ε keeps the first weights w₀ until the data overrule them.
///
/// It has no step size, and converges to the TD(λ) fixed point even where TD diverges. It follows a
/// behaviour policy b, and ρ = π(a | s) / b(a | s). With d features it takes d² numbers of memory, and
/// d³ operations whenever its estimates are read.
#[derive(Clone, Debug)]
pub struct Lstd<F = FeatureMatrix, S = usize> {
    gamma: f64,
    lambda: f64,
    ridge: f64,
    ratios: Arc<[f64]>,
    behaviour: PolicySampler,
    /// The estimates with the weights w₀.
    first: LinearV<F, S>,
    a: Mat<f64>,
    b: Vec<f64>,
    z: Vec<f64>,
}

impl<F: Features<S> + Clone, S: Observation> Agent<S> for Lstd<F, S> {
    #[inline(always)]
    fn learn(&mut self, step: &Transition<S>, _: &mut Generator) {
        let Self { gamma, a, b, z, .. } = self;
        let (features, rho) = (self.first.features(), self.ratios[step.pair.index]);
        features.add(step.pair.state, 1.0, z);
        let add = |sums: &mut [f64], factor: f64| {
            sums.iter_mut().zip(&*z).for_each(|(sum, z)| *sum += rho * factor * z);
        };
        features.for_each(step.pair.state, |i, x| add(a.col_as_slice_mut(i), x));
        if !step.terminated {
            features.for_each(step.next, |i, x| add(a.col_as_slice_mut(i), -*gamma * x));
        }
        add(b, step.reward);
        let decay = if step.ends() { 0.0 } else { rho * *gamma * self.lambda };
        // Subnormal traces would change nothing, slowly.
        z.iter_mut().for_each(|z| *z = if z.abs() < 1e-200 { 0.0 } else { decay * *z });
    }

    fn weights(&self) -> Vec<f64> {
        let (first, count) = (self.first.as_slice(), self.b.len());
        let a = Mat::from_fn(count, count, |i, j| self.a[(i, j)] + self.ridge * f64::from(i == j));
        let b = Col::from_fn(count, |i| self.b[i] + self.ridge * first[i]);
        a.partial_piv_lu().solve(b).iter().copied().collect()
    }

    fn table(&self) -> Table {
        let mut values = self.first.clone();
        values.as_mut_slice().copy_from_slice(&self.weights());
        values.table()
    }

    #[inline(always)]
    fn act(&mut self, state: S, rng: &mut Generator) -> Pair<S> {
        self.behaviour.sample(state, rng)
    }

    fn start(&mut self, rng: &mut Generator) {
        self.first.start(rng);
        self.z.fill(0.0);
    }

    fn fits(&self, space: &Space) -> bool {
        self.behaviour.space() == space
    }
}

impl Lstd {
    /// The most features.
    pub const MAX_FEATURES: usize = 2000;
}

impl<F: Features<S>, S: Observation> Lstd<F, S> {
    /// A learner of the values of `settings.policy`, with `settings.initial` as w₀ and `ridge` as ε. The
    /// `behaviour` must be able to take every action that the policy does.
    pub fn new(
        settings: &Prediction,
        behaviour: &Policy,
        features: F,
        lambda: Probability,
        ridge: f64,
    ) -> Result<Self, Error> {
        let count = features.count();
        let few = count <= Lstd::MAX_FEATURES;
        require(few, "the number of features for LSTD", "at most 2,000", count as f64)?;
        require(ridge > 0.0 && ridge.is_finite(), "the ridge", "above 0", ridge)?;
        Ok(Self {
            gamma: settings.gamma.get(),
            lambda: lambda.get(),
            ridge,
            ratios: ratios(&settings.policy, behaviour)?,
            behaviour: PolicySampler::new(behaviour),
            first: LinearV::new(behaviour.space(), features, &settings.initial, settings.alpha)?,
            a: Mat::zeros(count, count),
            b: vec![0.0; count],
            z: vec![0.0; count],
        })
    }
}
