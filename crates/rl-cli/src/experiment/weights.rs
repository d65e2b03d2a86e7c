//! Setting a learner's weights beside what they should converge to.

use super::{Case, costs};
use crate::Error;
use crate::results::{Estimate, Limits, Linear};
use rl_core::{Basis, FeatureMatrix, Features, Objective, Policy};
use rl_learn::{Metric, Results, Table};
use rl_models::problems::MountainCar;
use rl_plan::{Approximation, FixedPoint, Lookahead};
use std::sync::Arc;

/// Up to this many weights each get a curve.
const CURVES: usize = 24;

/// What a learner's weights belong to.
pub(super) enum Weighted {
    /// The states of the model. Prediction can be analysed exactly.
    Finite(Option<Analysis>),
    /// The continuous mountain car.
    Car(Basis),
}

/// A problem of linear prediction.
#[derive(Clone, PartialEq)]
pub(super) struct Analysis {
    pub(super) features: FeatureMatrix,
    pub(super) policy: Policy,
    /// The return whose fixed point is shown.
    pub(super) lookahead: Lookahead,
    /// Whether the fixed point weights states by their emphasis.
    pub(super) emphatic: bool,
}

impl Analysis {
    /// The policy's values and the features, under a distribution of states.
    pub(super) fn under(&self, case: &Case, mu: Arc<[f64]>) -> Result<Arc<Approximation>, Error> {
        let Self { features, policy, .. } = self;
        case.remembered((features.clone(), policy.clone(), mu.clone()), || {
            let made = Approximation::new(
                case.problem.mdp(),
                case.gamma()?,
                policy,
                features,
                mu.to_vec(),
            );
            Ok(Arc::new(made.map_err(|error| Error::Failed(error.to_string()))?))
        })
    }

    fn fixed_point(&self, case: &Case, mu: Arc<[f64]>) -> Result<FixedPoint, Error> {
        let plain = self.under(case, mu.clone())?;
        if !self.emphatic {
            return Ok(plain.fixed_point(self.lookahead)?);
        }
        // μ·m = μ + γP_πᵀ(μ·m) is the policy's discounted occupancy when it starts from μ.
        let start = mu.iter().copied().enumerate().filter(|&(_, share)| share > 0.0);
        let from_mu = case.problem.mdp().clone().with_start(start)?;
        let emphasis = rl_plan::occupancy(&from_mu, &self.policy, case.gamma()?)?;
        let total: f64 = emphasis.iter().sum();
        let emphatic = self.under(case, emphasis.iter().map(|m| m / total).collect())?;
        let mut point = emphatic.fixed_point(self.lookahead)?;
        point.fit.iter_mut().for_each(|fit| fit.error = plain.distance(&fit.values, &plain.values));
        Ok(point)
    }

    fn limits(
        &self,
        case: &Case,
        behaviour: &Policy,
        weights: &[Estimate],
    ) -> Result<Limits, Error> {
        let mu = case.distribution(behaviour)?;
        let exact = self.under(case, mu.clone())?;
        let fixed = case.remembered((self.clone(), mu.clone()), || self.fixed_point(case, mu))?;
        let (projection, FixedPoint { fit: fixed_point, growth }) = (exact.projection(), fixed);
        let estimates = self.features.values(&weights.iter().map(|w| w.mean).collect::<Vec<_>>());
        let distance = |values: &[f64]| exact.distance(&estimates, values);
        Ok(Limits {
            distribution: exact.distribution.clone(),
            exact: exact.values.clone(),
            rank: exact.rank(),
            method: match self.lookahead {
                _ if self.emphatic => "emphatic TD".into(),
                Lookahead::Steps(1) => "TD(0)".into(),
                Lookahead::Steps(n) => format!("{n}-step TD"),
                Lookahead::Lambda(lambda) => format!("TD({lambda})"),
            },
            to_exact: distance(&exact.values),
            to_projection: distance(&projection.values),
            to_fixed_point: fixed_point.as_ref().map(|fit| distance(&fit.values)),
            estimates,
            projection,
            fixed_point,
            growth,
        })
    }
}

/// A curve for each of so many weights, if they are few.
pub(super) fn weight_curves<'a>(count: usize) -> impl Iterator<Item = Metric<'a>> {
    let shown = if count <= CURVES { count } else { 0 };
    (0..shown).map(|index| Metric::probe("weight", move |run| run.weights[index]))
}

impl Weighted {
    /// Takes the [`weight_curves`] out of the results, and puts the weights in the user's sign. What
    /// cannot be worked out is said in `notes`.
    pub(super) fn results(
        &self,
        results: &mut Results,
        case: &Case,
        (behaviour, actor): (Option<&Policy>, bool),
        notes: &mut Vec<String>,
    ) -> Linear {
        let count = results.weights.len();
        let mut curves =
            results.curves.split_off(results.curves.len() - weight_curves(count).count());
        let labels = case.problem.mdp().action_labels();
        let actions = if behaviour.is_some() { 1 } else { case.space().actions() };
        let name = |index: usize| match (if actor { 'θ' } else { 'w' }, index / actions + 1) {
            (letter, feature) if behaviour.is_some() => format!("{letter}{feature}"),
            (letter, feature) => format!("{letter}{feature} {}", labels.get(index % actions)),
        };
        let names: Vec<_> = (0..count).map(name).collect();
        curves.iter_mut().zip(&names).for_each(|(curve, name)| curve.metric.clone_from(name));
        if case.problem.objective == Objective::Minimize && !actor {
            curves.iter_mut().for_each(costs::curve);
            results.weights.iter_mut().for_each(costs::estimate);
            results.first_weights.iter_mut().for_each(costs::number);
        }
        let limits = match (self, behaviour) {
            (Self::Finite(Some(analysis)), Some(behaviour)) if case.problem.change.is_none() => {
                let limits = analysis.limits(case, behaviour, &results.weights);
                let why =
                    |error| notes.push(format!("there is no projection or fixed point: {error}"));
                limits.map_err(why).ok()
            }
            (Self::Car(basis), _) => {
                on_grid(basis, results, case, actor);
                None
            }
            _ => None,
        };
        Linear { names, curves, limits }
    }
}

/// Gives the car's first run a table, or a policy, at the grid points of the model.
fn on_grid(basis: &Basis, results: &mut Results, case: &Case, actor: bool) {
    let space = case.space();
    let (car, actions) = (MountainCar { points: space.states().isqrt() }, space.actions());
    let value = |pair: rl_core::Pair| {
        let (mut sum, weights) = (0.0, &results.first_weights);
        basis.for_each(car.point(pair.state), |i, x| sum += weights[i * actions + pair.action] * x);
        sum
    };
    let mut q: Vec<_> = space.iter().map(value).collect();
    if actor {
        for row in q.chunks_mut(actions) {
            let top = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let total: f64 = row.iter().map(|h| (h - top).exp()).sum();
            row.iter_mut().for_each(|h| *h = (*h - top).exp() / total);
        }
        results.first_policy = Some(q);
    } else {
        results.first_table = Table::Pairs(q);
        results.values = of_one_run(results.first_table.state_values(space));
    }
}

/// The numbers of a single run, as estimates.
pub(super) fn of_one_run(values: Vec<f64>) -> Vec<Estimate> {
    values.into_iter().map(|value| Estimate::new(value, f64::NAN, 1)).collect()
}
