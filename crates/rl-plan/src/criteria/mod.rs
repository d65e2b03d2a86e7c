//! Each criterion, reduced to what the solvers of `auto` take, and verified.

pub(crate) mod average;
mod discounted;
pub(crate) mod total;

use crate::auto::relevant;
use crate::certify::{Certified, ties::ties};
use crate::error::Endless;
use crate::model::{Model, Tables};
use crate::numbers::{Extent, NONE, larger, norm, rounded_up};
use crate::tuning::{RESOLVE_TIES, ROUNDING, TINY};
use crate::work::{Accuracy, Work};
use crate::{Criterion, Error};
use rl_core::{Mdp, Policy, Probability};

/// How actions are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule<'a> {
    /// The best one.
    Best,
    /// The best one, but a random one with this probability.
    Explore(Probability),
    /// By a policy.
    Follow(&'a Policy),
}

/// What a planner is asked.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    /// The user's model, with costs turned into rewards.
    pub(crate) mdp: &'a Mdp,
    pub(crate) criterion: Criterion,
    pub(crate) rule: Rule<'a>,
}

/// What a solver found, in rewards.
#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    /// Under average reward, its values are the gains.
    pub(crate) proven: Certified,
    /// Under average reward, the bias of the policy.
    pub(crate) bias: Option<Vec<f64>>,
}

impl<'a> Question<'a> {
    pub(crate) fn model(&self) -> Model<'a> {
        Model::new(self.mdp, self.criterion.gamma().get())
    }

    /// Whether the best action is always taken.
    pub(crate) fn is_greedy(&self) -> bool {
        match self.rule {
            Rule::Best => true,
            Rule::Explore(epsilon) => epsilon == Probability::ZERO,
            Rule::Follow(_) => false,
        }
    }

    /// The policy that takes these pairs, apart from its exploration.
    pub(crate) fn policy(&self, pairs: Vec<u32>) -> Result<Policy, Error> {
        let policy = Policy::from_pairs(self.mdp.space(), pairs)?;
        Ok(if let Rule::Explore(epsilon) = self.rule { policy.exploring(epsilon) } else { policy })
    }

    /// Solves a question with no horizon by the fastest way, from values or a bias to `start` with.
    pub(crate) fn solve(
        &self,
        start: Option<&[f64]>,
        tolerance: f64,
        work: &mut Work,
    ) -> Result<Answer, Error> {
        let (model, states) = (self.model(), self.mdp.states());
        let average = self.criterion == Criterion::Average;
        let optimizes = self.is_greedy() || !model.chooses;
        // Only the discounted solvers take shared rows as they are.
        let direct = optimizes && model.gamma < 1.0;
        let halves = (!direct && model.shares_heavily()).then(|| model.with_post_decision_states());
        let halved = halves.as_ref().map_or(model, Tables::model);
        let mixed = match self.rule {
            Rule::Follow(policy) if !optimizes => Some(halved.follow(policy)),
            Rule::Explore(epsilon) if !optimizes => Some(halved.explore(epsilon.get())),
            _ => None,
        };
        let posed = mixed.as_ref().map_or(halved, Tables::model);
        let start = start.filter(|_| posed.states() == states);
        let solved = match posed.gamma {
            _ if average => posed.split().enter(|| average::solve(&posed, start, tolerance, work)),
            1.0 => relevant::solve(&posed, start, |part, start| {
                part.split().enter(|| total::solve(part, start, tolerance, work))
            })
            .map(Answer::from),
            _ => {
                Ok(posed.split().enter(|| discounted::solve(&posed, start, tolerance, work)).into())
            }
        };
        work.check()?;
        let mut answer = solved.map_err(|endless: Endless| {
            endless.renamed(|s| s % halved.states()).explain(self.mdp)
        })?;
        if let (Rule::Explore(epsilon), false) = (self.rule, optimizes) {
            answer.average_over_coin(epsilon.get());
        }
        answer.truncate(&model);
        if let (Some(bias), Some(_)) = (&mut answer.bias, &halves) {
            // With two steps for each, the gain is halved, and every state is half a step ahead.
            answer
                .proven
                .values
                .iter_mut()
                .chain(&mut answer.proven.errors)
                .for_each(|x| *x *= 2.0);
            answer.proven.bound *= 2.0;
            bias.iter_mut().zip(&answer.proven.values).for_each(|(h, gain)| *h -= gain / 4.0);
        }
        if !optimizes || average || answer.proven.ties.is_empty() {
            answer.find_ties(&model, f64::INFINITY);
        }
        Ok(answer)
    }
}

impl From<Certified> for Answer {
    fn from(proven: Certified) -> Self {
        Self { proven, bias: None }
    }
}

impl Answer {
    /// Joins the two halves of [`Model::explore`]: v = (1 − ε) v_choosing + ε v_random.
    fn average_over_coin(&mut self, epsilon: f64) {
        let (half, proven) = (self.proven.values.len() / 2, &mut self.proven);
        let mean = |choosing: f64, random: f64| match epsilon {
            0.0 => choosing,
            1.0 => random,
            _ => (1.0 - epsilon) * choosing + epsilon * random,
        };
        let error = |state: usize| {
            let size = mean(proven.values[state].abs(), proven.values[half + state].abs());
            let rounding = if size.is_finite() { 3.0 * f64::EPSILON * size } else { 0.0 };
            rounded_up(mean(proven.error(state), proven.error(half + state)) + rounding)
        };
        proven.errors = (0..half).map(error).collect();
        proven.bound = proven.errors.iter().copied().fold(0.0, larger);
        for values in std::iter::once(&mut proven.values).chain(&mut self.bias) {
            (0..half).for_each(|state| values[state] = mean(values[state], values[half + state]));
        }
    }

    /// Drops the states and pairs that were added to a model.
    fn truncate(&mut self, model: &Model) {
        let Certified { values, policy, errors, ties, .. } = &mut self.proven;
        [values, errors].into_iter().chain(&mut self.bias).for_each(|x| x.truncate(model.states()));
        policy.truncate(model.states());
        ties.truncate(model.all_pairs().len());
    }

    /// Works out which pairs of a model may be best. Each value may be off by its proven error, but
    /// by no more than `most`.
    pub(crate) fn find_ties(&mut self, model: &Model, most: f64) {
        let proven = &self.proven;
        let error = |state| proven.error(state).min(most);
        self.proven.ties = match &self.bias {
            None => ties(model, &proven.values, error, |_| true),
            Some(bias) => {
                let nothing = vec![0.0; model.all_pairs().len()];
                let keeps_gain = match model.closed && Extent::of(&proven.values).radius() == 0.0 {
                    true => vec![true; nothing.len()],
                    false => ties(&model.with_rewards(&nothing), &proven.values, error, |_| true),
                };
                // A bias has no bound of its own, and is blurred by the rounding of every reward.
                let blur = proven.bound.min(most) + 256.0 * f64::EPSILON * norm(model.rows.reward);
                ties(model, bias, |_| blur, |pair| keeps_gain[pair])
            }
        };
    }
}

/// The accuracy that a tolerance asks of a model's values.
pub(crate) fn accuracy(model: &Model, tolerance: f64) -> Accuracy {
    // No state's best reward is more than twice the largest value, or than it if nothing cancels.
    let best = |state| {
        model.rows.reward[model.pairs(state)].iter().copied().fold(f64::NEG_INFINITY, larger)
    };
    let parts = model.map_chunks(|states| {
        let pairs = model.offsets[states.start] as usize..model.offsets[states.end] as usize;
        let sizes = states.map(best).filter(|reward| reward.is_finite()).map(f64::abs);
        (Extent::of(&model.rows.reward[pairs]), sizes.fold(0.0, larger))
    });
    let (signs, size) =
        parts.into_iter().fold((Extent::EMPTY, 0.0), |a, b| (a.0.join(b.0), larger(a.1, b.1)));
    let each = signs.low >= 0.0 || signs.high <= 0.0;
    let size = [size, signs.size()].into_iter().find(|&size| size > 0.0).unwrap_or(1.0);
    Accuracy { tolerance, scale: (if each { size } else { size / 2.0 }).clamp(TINY, 1.0), each }
}

/// Whether an answer is too coarse to tell which actions are best, where rounding is not the cause.
///
/// A small model is held to what 64 bits can tell. In a large one, a tie may stand if it is within
/// the tolerance of the state's own value, unless the state is so far from anything else that
/// its value is that of its reward for ever, and all its actions tie.
fn ties_in_doubt(model: &Model, found: &Certified, accuracy: Accuracy) -> bool {
    if !model.chooses || found.ties.is_empty() {
        return false;
    }
    let small = model.outcomes() <= RESOLVE_TIES;
    let in_doubt = |state: usize| {
        let (pairs, chosen) = (model.pairs(state), found.policy[state] as usize);
        let tied = found.ties[pairs.clone()].iter().filter(|&&tie| tie).count();
        if tied < 2 {
            return false;
        }
        let (size, error) = (found.values[state].abs(), found.error(state));
        let (own, reward) = (model.row(chosen), model.rows.reward[chosen]);
        let differs = |pair: usize| {
            let row = model.row(pair);
            (row.next, row.probability, model.rows.reward[pair])
                != (own.next, own.probability, reward)
        };
        let exit = 1.0 - model.gamma;
        let saturated = exit > 0.0
            && tied == pairs.len()
            && (found.values[state] - reward / exit).abs() <= 4.0 * error;
        let rounding = if exit > 0.0 { ROUNDING.max(64.0 * f64::EPSILON / exit) } else { ROUNDING };
        let allowed = if small || saturated { rounding } else { accuracy.tolerance };
        error > allowed * larger(size, TINY)
            && pairs.into_iter().any(|pair| found.ties[pair] && differs(pair))
    };
    model.map_chunks(|mut states| states.any(in_doubt)).contains(&true)
}

/// Whether an answer lacks digits that longer numbers could give it.
fn stalled(model: &Model, found: &Certified, tolerance: f64, work: &Work) -> bool {
    let noise = larger(ROUNDING * norm(model.rows.reward), TINY).min(tolerance);
    let enough = larger(tolerance.max(ROUNDING) * norm(&found.values), noise);
    found.bound > enough && !work.is_spent()
}

/// The one of two answers that is the more closely proven. Bounds that differ little go to the
/// second, which was made to be sharper in each state.
fn sharper(first: Certified, second: Certified, accuracy: Accuracy) -> Certified {
    let enough = accuracy.tolerance * norm(&second.values).min(1.0);
    if second.bound <= larger(first.bound, enough) { second } else { first }
}

/// The pair that a policy takes in each state, or [`NONE`] where it is random.
pub(crate) fn pairs_of(policy: &Policy) -> Vec<u32> {
    let pair = |state| policy.pair(state).map_or(NONE, |pair| pair.index as u32);
    (0..policy.space().states()).map(pair).collect()
}
