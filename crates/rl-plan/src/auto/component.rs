//! Solving one component, with ever more care until its witnesses are small enough.

use super::policy_iteration::PolicyIteration;
use super::witness::{self, Terms};
use super::{plateau, select};
use crate::certify::total::Claim;
use crate::graph;
use crate::linear::Stage;
use crate::model::Model;
use crate::numbers::{Extent, add, larger};
use crate::tuning::{EPISODE, IMPATIENCE, ROUNDING};
use crate::work::{Accuracy, Target, Work};

/// The search for one component's claim.
pub(super) struct Search<'a, T> {
    /// The component. Every state can end the episode, and a policy that does not loses without
    /// bound.
    pub(super) model: &'a Model<'a>,
    pub(super) accuracy: Accuracy,
    /// Gives the terms for some values and a policy. `None` if no witnesses are wanted.
    pub(super) terms: Option<T>,
    pub(super) iteration: &'a mut PolicyIteration,
    pub(super) work: &'a mut Work,
}

/// The best claim so far, and how many times too large its witnesses are.
struct Best {
    claim: Claim,
    excess: f64,
}

impl<T: FnMut(&[f64], &[u32]) -> Terms> Search<'_, T> {
    /// The claim has no witnesses if none were wanted or found.
    pub(super) fn run(mut self, start: Option<Vec<f64>>) -> Claim {
        let (model, mut best) = (self.model, Best { claim: Claim::default(), excess: f64::NAN });
        if self.all_alike(&mut best) {
            return best.claim;
        }
        let lingers = plateau::may_linger(model);
        let flat = lingers && !select::is_small(model) && select::is_planar(model);
        if flat && self.prove_by_raising(&mut best, start.clone(), Stage::Refactorise) {
            return best.claim;
        }
        let exit = larger(1.0 - model.gamma, 1.0 / EPISODE);
        let mut target = Target { residual: self.accuracy.times(0.3 * exit), work: self.work };
        let mut values;
        if flat {
            (values, target.residual) = (best.claim.values.clone(), target.residual.utmost());
        } else {
            values = select::solve(model, start, self.iteration, &mut target);
        }
        let mut residual = target.residual;
        let mut policy = match &self.iteration.policy[..] {
            [] => select::proper_policy(model, Some(&values)),
            policy => policy.to_vec(),
        };
        loop {
            if self.prove_cheaply(&mut best, &values, &policy, residual) {
                return best.claim;
            } else if residual.tolerance == 0.0 {
                break;
            }
            // The witnesses have shown how long episodes are, and so how small a residual must be.
            let modest = best.excess < EPISODE && residual.tolerance > 1e3 * f64::EPSILON;
            residual = residual.times(if modest { (0.1 / best.excess).min(0.03) } else { 0.0 });
            self.iteration.resume(model, &policy);
            self.iteration.optimize(model, &mut values, |_, value| residual.at(value), self.work);
            policy.clone_from(&self.iteration.policy);
        }
        self.correct(&mut values, &mut policy);
        if !self.prove_sharply(&mut best, values, policy) && lingers && !flat {
            self.prove_by_raising(&mut best, None, Stage::Eliminate);
        }
        best.claim
    }

    /// Keeps a claim if it is the best so far, and says whether the search is over.
    fn offer(&self, best: &mut Best, claim: Claim) -> bool {
        let errors = claim.above.iter().zip(&claim.below).map(|(&up, &down)| larger(up, down));
        let excess = |(&value, error)| self.accuracy.excess(value, error);
        let excess = match claim.above.is_empty() || claim.below.is_empty() {
            true => f64::INFINITY,
            false => claim.values.iter().zip(errors).map(excess).fold(0.0, larger),
        };
        if best.excess.is_nan() || excess <= best.excess {
            *best = Best { claim, excess };
        }
        best.excess <= 1.0 || self.terms.is_none() || self.work.is_spent()
    }

    /// Offers values with one witness for both sides, or with none.
    fn offer_both(
        &self,
        best: &mut Best,
        values: &[f64],
        policy: &[u32],
        witness: Option<Vec<f64>>,
    ) -> bool {
        let (values, policy, above) =
            (values.to_vec(), policy.to_vec(), witness.unwrap_or_default());
        self.offer(best, Claim { values, policy, below: above.clone(), above })
    }

    /// If only endings pay and all pay the same, that is every state's value, however long an
    /// episode takes.
    fn all_alike(&mut self, best: &mut Best) -> bool {
        let (model, mut prizes) = (self.model, Extent::EMPTY);
        for pair in model.all_pairs() {
            match (model.rows.reward[pair], model.exit(pair)) {
                (0.0, 0.0) => continue,
                (_, 0.0) => return false,
                (reward, exit) => prizes = prizes.join(Extent::of(&[reward / exit])),
            }
            if prizes.radius() > self.accuracy.times(1.0 / EPISODE).at(prizes.middle()) {
                return false;
            }
        }
        let (values, policy) =
            (vec![prizes.middle(); model.states()], select::proper_policy(model, None));
        let terms = self.terms.as_mut().map(|terms| terms(&values, &policy).both(&policy));
        let witness =
            terms.and_then(|terms| witness::multiple(model, &terms, vec![1.0; values.len()]));
        self.offer_both(best, &values, &policy, witness)
    }

    /// Looks for one witness for both sides.
    fn prove_cheaply(
        &mut self,
        best: &mut Best,
        values: &[f64],
        policy: &[u32],
        residual: Accuracy,
    ) -> bool {
        let model = self.model;
        let Some(terms) = self.terms.as_mut().map(|terms| terms(values, policy).both(policy))
        else {
            return self.offer_both(best, values, policy, None);
        };
        if !select::is_small(model) {
            let witness = witness::multiple(model, &terms, witness::shape(model, values));
            let worth_offering = witness.is_some() || self.work.is_spent();
            if worth_offering && self.offer_both(best, values, policy, witness) {
                return true;
            }
        }
        let witness =
            witness::rough(model, &terms, (values, policy), residual, self.iteration, self.work);
        self.offer_both(best, values, policy, witness)
    }

    /// Solves for the error in `values`, whose own rewards are the advantages. Being small, it
    /// shows gains that are lost in the last digit of the values but add up over many steps.
    fn correct(&mut self, values: &mut [f64], policy: &mut Vec<u32>) {
        let model = self.model;
        let advantage = |(state, pair): (usize, usize)| {
            let advantage = model.advantage(values, state, pair);
            if policy[state] as usize == pair { advantage.value } else { advantage.lower() }
        };
        let advantages: Vec<_> = model.state_pairs().map(advantage).collect();
        let mut errors = vec![0.0; values.len()];
        self.iteration.resume(model, policy);
        self.iteration.optimize(
            &model.with_rewards(&advantages),
            &mut errors,
            |_, _| 0.0,
            self.work,
        );
        if errors.iter().zip(&*values).all(|(error, value)| (error + value).abs() < 1e300) {
            add(values, &errors);
            policy.clone_from(&self.iteration.policy);
        }
    }

    /// Looks for a witness for each side.
    fn prove_sharply(&mut self, best: &mut Best, values: Vec<f64>, policy: Vec<u32>) -> bool {
        let Some(terms) = self.terms.as_mut().map(|terms| terms(&values, &policy)) else {
            return true;
        };
        // The policy's side comes first, since the other moves on to the policy that suits it.
        let below = self.lower_witness(&terms, &policy);
        let above = witness::sharp(self.model, &terms.above, self.iteration, self.work);
        self.offer(best, Claim { values, policy, above: above.unwrap_or_default(), below })
    }

    fn lower_witness(&mut self, terms: &Terms, policy: &[u32]) -> Vec<f64> {
        let mut own = vec![f64::NEG_INFINITY; terms.above.len()];
        policy.iter().zip(&terms.below).for_each(|(&pair, &term)| own[pair as usize] = term);
        self.iteration.resume(self.model, policy);
        witness::sharp(self.model, &own, self.iteration, self.work).unwrap_or_default()
    }

    /// Claims an upper bound that is flat on the plateaus as the values, and a quick policy.
    fn prove_by_raising(&mut self, best: &mut Best, start: Option<Vec<f64>>, stage: Stage) -> bool {
        let (model, mut rewards) = (self.model, Vec::new());
        tracing::debug!(states = model.states(), "a policy may linger: raising an upper bound");
        let impatient = plateau::impatient(model, &mut rewards);
        let start = start.or_else(|| select::far_sighted(model, true, self.work));
        let policy = select::proper_policy(model, start.as_deref());
        let mut values = start.unwrap_or_else(|| vec![0.0; model.states()]);
        self.iteration.start(&impatient, policy, stage, Vec::new());
        self.iteration.optimize(&impatient, &mut values, |_, v| IMPATIENCE * v.abs(), self.work);
        let mut policy = std::mem::take(&mut self.iteration.policy);
        graph::make_proper(model, &mut policy);
        self.iteration.start(model, policy.clone(), stage, Vec::new());
        self.iteration.evaluate(model, &mut values, |_, _| 0.0, 0.0, self.work);
        let zeros = vec![0.0; values.len()];
        let Some(rewards) = self.terms.as_mut().map(|terms| terms(&zeros, &policy).above) else {
            return self.offer_both(best, &values, &policy, None);
        };
        // The bound starts with a margin for each step of the policy, as far as the tolerance goes.
        let accuracy =
            Accuracy { tolerance: self.accuracy.tolerance.max(1e3 * ROUNDING), ..self.accuracy };
        let room = |state: usize| accuracy.at(values[state]) / 8.0;
        let step =
            |state: usize| larger(room(state) / EPISODE, 16.0 * f64::EPSILON * values[state].abs());
        let (steps, mut lift) =
            (model.state_pairs().map(|(state, _)| step(state)).collect::<Vec<_>>(), zeros.clone());
        self.iteration.evaluate(
            &model.with_rewards(&steps),
            &mut lift,
            |s, _| step(s) / 8.0,
            0.0,
            self.work,
        );
        let guess = (0..values.len()).map(|s| values[s] + room(s) + lift[s].clamp(0.0, room(s)));
        let Some(upper) =
            plateau::raise(&model.with_rewards(&rewards), guess.collect(), step, self.work)
        else {
            return self.offer_both(best, &values, &policy, None);
        };
        let terms = self.terms.as_mut().map(|terms| terms(&upper, &policy)).unwrap_or_default();
        let below = self.lower_witness(&terms, &policy);
        self.offer(best, Claim { values: upper, policy, above: zeros, below })
    }
}
