//! What the textbook leaves open: when to stop, and how far from the answer a method then is.
//!
//! With a discount, the residual bounds the error. At γ = 1 and under average reward a small change
//! proves nothing, so the bound is the distance to a *reference*: a certified solution, found on the
//! side. The reference also tells when the smallest values have their digits.

use super::Run;
use crate::certify::{self, Certified};
use crate::criteria::{self, Answer, Question, Rule};
use crate::graph::{self, EndComponents};
use crate::model::Tables;
use crate::numbers::{NONE, distance, gap, larger, norm, rounded_up};
use crate::options::{self, Options, Until};
use crate::tuning::{REFERENCE_SHARE, ROUNDING};
use crate::work::{Accuracy, Work};
use crate::{Criterion, Error, Event, Method, Stop};
use rl_core::{Objective, Policy};

/// Shows events to the user's observer, in the user's sign.
pub(crate) struct Events<'a, 'o> {
    pub(crate) observer: Option<&'a mut (dyn FnMut(Event<'_>) + Send + 'o)>,
    pub(crate) objective: Objective,
}

impl Events<'_, '_> {
    pub(super) fn are_watched(&self) -> bool {
        self.observer.is_some()
    }

    fn signed(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.objective.signed(value)).collect()
    }

    fn show(&mut self, event: Event) {
        self.observer.iter_mut().for_each(|observer| observer(event));
    }

    pub(crate) fn sweep(&mut self, sweep: u64, values: &[f64], change: f64, error_bound: f64) {
        self.show(Event::Sweep { sweep, values: &self.signed(values), change, error_bound });
    }
}

pub(super) struct Monitor<'a, 'e, 'o> {
    question: Question<'a>,
    options: &'a Options<'a>,
    events: Events<'e, 'o>,
    pub(super) work: &'a mut Work,
    accuracy: Accuracy,
    reference: Option<Answer>,
    /// P_π and r_π, when a policy is evaluated with a discount.
    chain: Option<Tables>,
    /// At γ = 1, the zero-reward end components, where a policy may stay or leave at will.
    free: Option<EndComponents>,
    stop: Option<Stop>,
    /// The sweeps judged, the sweeps shown and the improvements so far.
    iterations: u64,
    sweeps: u64,
    rounds: u64,
    /// The values at the last power of two. If rounded sweeps return to them, they can only repeat.
    saved: Vec<f64>,
}

impl<'a, 'e, 'o> Monitor<'a, 'e, 'o> {
    pub(super) fn new(
        question: Question<'a>,
        options: &'a Options<'a>,
        events: Events<'e, 'o>,
        work: &'a mut Work,
    ) -> Result<Self, Error> {
        let model = question.model();
        let chain = match question.rule {
            Rule::Follow(policy) if model.gamma < 1.0 => Some(model.follow(policy)),
            _ => None,
        };
        let free = (question.criterion == Criterion::TOTAL && question.is_greedy())
            .then(|| EndComponents::new(&model, |pair| model.reward(pair).is_zero()));
        let accuracy = criteria::accuracy(&model, options.tolerance());
        let (reference, stop, saved) = (None, None, Vec::new());
        let mut monitor = Self {
            question,
            options,
            events,
            work,
            accuracy,
            reference,
            chain,
            free,
            stop,
            iterations: 0,
            sweeps: 0,
            rounds: 0,
            saved,
        };
        if model.gamma == 1.0 {
            // This is also what refuses a total that does not exist.
            monitor.reference(None)?;
        }
        Ok(monitor)
    }

    pub(super) fn tolerance(&self) -> f64 {
        self.options.tolerance()
    }

    pub(super) fn theta(&self) -> Option<f64> {
        if let Until::Theta(theta) = self.options.until { Some(theta) } else { None }
    }

    /// The certified solution, which is found from values `near` it when it is first needed.
    pub(super) fn reference(&mut self, near: Option<&[f64]>) -> Result<&Answer, Error> {
        let (question, tolerance) = (self.question, REFERENCE_SHARE * self.tolerance());
        let known = self.reference.take();
        let solve = || question.solve(near, tolerance, &mut self.work.uncapped());
        Ok(self.reference.insert(known.map_or_else(solve, Ok)?))
    }

    /// At γ = 1, sets what sweeps would never find: −∞ for endless loss, and 0 on a loop that pays
    /// nothing. A fixed number of sweeps starts from the values as they are.
    pub(super) fn starting_values(&self, mut values: Vec<f64>) -> Vec<f64> {
        let swept = self.question.criterion == Criterion::TOTAL
            && !matches!(self.options.until, Until::Sweeps(_));
        for (value, &known) in
            values.iter_mut().zip(self.reference.iter().flat_map(|r| &r.proven.values))
        {
            if swept && (known == 0.0 && !self.question.is_greedy() || known == f64::NEG_INFINITY) {
                *value = known;
            }
        }
        values
    }

    /// Prepares to evaluate a policy by sweeps. At γ = 1 its own loops decide where they start.
    pub(super) fn start_evaluation(&mut self, policy: &Policy, values: &mut [f64]) {
        (self.stop, self.saved) = (None, Vec::new());
        if self.question.criterion == Criterion::TOTAL {
            let (rows, losing) = graph::regular_rows(&self.question.model().follow(policy).model());
            let unknown = |(value, row): &(&mut f64, u32)| *row == NONE || value.is_infinite();
            values.iter_mut().zip(rows).filter(unknown).for_each(|(value, _)| *value = 0.0);
            losing.into_iter().for_each(|state| values[state] = f64::NEG_INFINITY);
        }
    }

    /// Whether to make another sweep.
    pub(super) fn goes_on(&mut self) -> bool {
        if self.stop.is_none() && self.options.until == Until::Sweeps(self.iterations) {
            self.stop = Some(Stop::Sweeps);
        } else if self.stop.is_none() && self.work.is_spent() {
            self.stop = Some(Stop::Limit);
        }
        self.stop.is_none()
    }

    pub(super) fn stop(&self) -> Stop {
        self.stop.unwrap_or(Stop::Limit)
    }

    pub(super) fn run(&self, values: Vec<f64>) -> Run {
        Run { values, policy: None, stop: self.stop(), iterations: self.iterations }
    }

    /// Takes the values after a sweep that changed them by Δ, and says whether that was the last.
    pub(super) fn judge_sweep(&mut self, values: &mut [f64], change: f64) -> Result<bool, Error> {
        let change = larger(change, self.deflate(values));
        self.judge(values, change, values, change == 0.0)
    }

    /// The same for estimated gains, which are differences of the relative values `h`.
    pub(super) fn judge_gains(
        &mut self,
        gains: &[f64],
        change: f64,
        h: &[f64],
    ) -> Result<bool, Error> {
        let blurred = self.bound(gains)? <= 64.0 * f64::EPSILON * norm(h);
        self.judge(gains, change, h, blurred)
    }

    fn judge(
        &mut self,
        values: &[f64],
        change: f64,
        state: &[f64],
        exhausted: bool,
    ) -> Result<bool, Error> {
        self.show_sweep(values, change)?;
        self.work.spend(1);
        self.iterations += 1;
        let until = self.options.until;
        self.stop = match until {
            Until::Sweeps(_) => None,
            Until::Theta(theta) if change < theta => Some(Stop::Theta),
            Until::Tolerance(_) if self.accepts(values, change)? => Some(Stop::Converged),
            _ => (exhausted || self.saved == state).then_some(Stop::Converged),
        };
        if self.iterations.is_power_of_two() {
            state.clone_into(&mut self.saved);
        }
        Ok(self.stop.is_some())
    }

    /// Whether the values are within the tolerance, or as close as the reference can tell.
    fn accepts(&mut self, values: &[f64], change: f64) -> Result<bool, Error> {
        let (gamma, tolerance) = (self.question.criterion.gamma().get(), self.tolerance());
        if gamma < 1.0 && gamma * change > (1.0 - gamma) * tolerance {
            return Ok(false);
        }
        let (accuracy, bound) = (self.accuracy, self.bound(values)?);
        let reference = &self.reference(Some(values))?.proven;
        let allowed = larger(
            tolerance * norm(&reference.values).min(1.0),
            accuracy.times(options::TOLERANCE).uniform().min(ROUNDING * accuracy.scale),
        );
        let close = |(state, (&value, &truth)): (usize, (&f64, &f64))| {
            let (distance, error) = (gap(value, truth), reference.error(state));
            !accuracy.each
                || truth.abs() <= error
                || distance <= larger(accuracy.at(truth) - error, error)
        };
        let floor = if gamma < 1.0 { 0.0 } else { 2.0 * reference.bound };
        let enough = bound <= allowed || floor > allowed && bound <= floor;
        Ok(enough && values.iter().zip(&reference.values).enumerate().all(close))
    }

    /// Bounds the distance from some values to the answer.
    fn bound(&mut self, values: &[f64]) -> Result<f64, Error> {
        let (model, explores) =
            (self.question.model(), matches!(self.question.rule, Rule::Explore(_)));
        if model.gamma == 1.0 || explores {
            return Ok(separation(values, &self.reference(None)?.proven));
        }
        let posed = self.chain.as_ref().map_or(model, Tables::model);
        Ok(certify::discounted::verify(&posed, values.to_vec(), self.accuracy.uniform()).bound)
    }

    pub(super) fn show_sweep(&mut self, values: &[f64], change: f64) -> Result<(), Error> {
        self.sweeps += 1;
        if self.events.are_watched() {
            let bound = self.bound(values)?;
            self.events.sweep(self.sweeps, values, change, bound);
        }
        Ok(())
    }

    /// Shows an improvement, and returns how many there have been.
    pub(super) fn show_improvement(
        &mut self,
        values: &[f64],
        old: &[u32],
        new: &[u32],
    ) -> Result<u64, Error> {
        self.rounds += 1;
        if self.events.are_watched() {
            let (values, policy) =
                (&self.events.signed(values), &self.question.policy(new.to_vec())?);
            let changed = old.iter().zip(new).filter(|(old, new)| old != new).count();
            self.events.show(Event::Improvement { round: self.rounds, values, policy, changed });
        }
        Ok(self.rounds)
    }

    /// A loop that pays nothing holds on to any value that it is given. So unless sweeps approach
    /// from one side, its states are set to the better of staying and their best exit (Brázdil and
    /// others, 2014). Returns the largest change.
    fn deflate(&self, values: &mut [f64]) -> f64 {
        let Options { method, until, warm_start, .. } = *self.options;
        let one_sided =
            self.accuracy.each && warm_start.is_none() && method != Method::ModifiedPolicyIteration;
        let needed =
            !one_sided && method != Method::PolicyIteration && !matches!(until, Until::Sweeps(_));
        let Some(free) = self.free.as_ref().filter(|_| needed) else { return 0.0 };
        let (model, mut change) = (self.question.model(), 0.0);
        for members in free.sets.members.lists().map(|set| set.iter().map(|&state| state as usize))
        {
            let exits =
                members.clone().flat_map(|state| model.pairs(state)).filter(|&p| !free.inside[p]);
            let best = exits.map(|pair| model.q(values, pair)).fold(0.0, larger);
            for state in members {
                change = larger(gap(std::mem::replace(&mut values[state], best), best), change);
            }
        }
        change
    }

    /// At γ = 1, makes the improvements that no single state can see: staying on a loop that pays
    /// nothing in place of a loss, and heading for the end where all actions are worth −∞.
    pub(super) fn mend_loops(&self, values: &[f64], q: &[f64], policy: &mut [u32]) {
        let (model, Some(reference)) = (self.question.model(), &self.reference) else { return };
        let finite = |next: &u32| reference.proven.values[*next as usize].is_finite();
        for state in
            model.open_states().filter(|&state| model.gamma == 1.0 && finite(&(state as u32)))
        {
            if q[policy[state] as usize] == f64::NEG_INFINITY {
                policy[state] = NONE;
            }
        }
        if let Some(free) = &self.free {
            for members in
                free.sets.members.lists().map(|set| set.iter().map(|&state| state as usize))
            {
                let loses = |state: usize| {
                    values[state] < 0.0 && q.get(policy[state] as usize).is_none_or(|&q| q < 0.0)
                };
                if members.clone().all(loses) {
                    for state in members {
                        policy[state] =
                            model.pairs(state).find(|&p| free.inside[p]).map_or(NONE, |p| p as u32);
                    }
                }
            }
        }
        graph::steer(&model, policy, |pair| model.row(pair).next.iter().all(finite));
        let first = model.first_policy();
        policy
            .iter_mut()
            .zip(first)
            .filter(|(pair, _)| **pair == NONE)
            .for_each(|(pair, first)| *pair = first);
    }

    /// Gives a run a policy, its ties, and a bound that covers the answer and that policy's values.
    pub(super) fn certify(mut self, run: Run) -> Result<Answer, Error> {
        self.work.check()?;
        let (question, model) = (self.question, self.question.model());
        let bound = self.bound(&run.values)?;
        let mut answer =
            Answer::from(Certified { values: run.values, bound, ..Certified::default() });
        let average = question.criterion == Criterion::Average;
        let slack = self.theta().filter(|_| run.stop == Stop::Theta).unwrap_or(0.0);
        if !average {
            answer.find_ties(&model, slack);
        }
        answer.proven.policy = run.policy.unwrap_or_else(|| greedy(question, &answer.proven));
        let (mut shortfall, bias) = self.shortfall(&answer.proven)?;
        answer.bias = bias;
        if run.stop != Stop::Converged {
            if average {
                answer.find_ties(&model, slack);
            }
            answer.proven.bound = larger(bound, shortfall);
            return Ok(answer);
        }
        let (own, allowed) = (&mut answer.proven, self.accuracy.uniform());
        let Answer { proven: reference, bias } = self.reference(Some(&own.values))?;
        let apart = separation(&own.values, reference);
        // An action that is worse by a trifle a step may be far worse in the end.
        let evaluates = matches!(question.rule, Rule::Follow(_));
        let optimal =
            |state: usize| average || evaluates || reference.ties[own.policy[state] as usize];
        if !model.open_states().all(optimal) || shortfall > larger(allowed, bound.min(apart)) {
            own.policy.clone_from(&reference.policy);
            answer.bias.clone_from(bias);
            shortfall = apart;
        }
        own.bound = larger(if bound <= allowed { bound } else { bound.min(apart) }, shortfall);
        let error =
            |s: usize| rounded_up(gap(own.values[s], reference.values[s]) + reference.error(s));
        own.errors = (0..model.states()).map(|state| error(state).min(own.bound)).collect();
        own.ties.clone_from(&reference.ties);
        if average {
            answer.find_ties(&model, f64::INFINITY);
        }
        Ok(answer)
    }

    /// Bounds the distance from some values to what their policy earns. Under average reward, also
    /// gives its bias.
    fn shortfall(&mut self, found: &Certified) -> Result<(f64, Option<Vec<f64>>), Error> {
        let model = self.question.model();
        if matches!(self.question.rule, Rule::Follow(_)) || !model.chooses {
            return Ok((0.0, self.reference.as_ref().and_then(|reference| reference.bias.clone())));
        }
        let policy = self.question.policy(found.policy.clone())?;
        if model.gamma < 1.0 && self.question.is_greedy() {
            let (chain, values) = (model.follow(&policy), found.values.clone());
            return Ok((certify::discounted::verify(&chain.model(), values, 0.0).bound, None));
        }
        let evaluation = Question { rule: Rule::Follow(&policy), ..self.question };
        let own = evaluation.solve(
            None,
            REFERENCE_SHARE * self.tolerance(),
            &mut self.work.uncapped(),
        )?;
        Ok((separation(&found.values, &own.proven), own.bias))
    }
}

/// The greedy policy. At γ = 1, where that would loop for ever, a tied action that ends is taken.
fn greedy(question: Question, found: &Certified) -> Vec<u32> {
    let model = question.model();
    let first = model.greedy(&found.values);
    let mut policy = first.clone();
    if model.gamma == 1.0 && !found.ties.is_empty() {
        graph::never_ending(&model, &first)
            .into_iter()
            .for_each(|state| policy[state as usize] = NONE);
        graph::steer(&model, &mut policy, |pair| found.ties[pair]);
    }
    policy
        .into_iter()
        .zip(first)
        .map(|(pair, first)| if pair == NONE { first } else { pair })
        .collect()
}

/// Bounds the distance from `values` to what a certified answer stands for.
fn separation(values: &[f64], answer: &Certified) -> f64 {
    let sound = !values.iter().any(|value| value.is_nan());
    if sound { rounded_up(distance(values, &answer.values) + answer.bound) } else { f64::INFINITY }
}
