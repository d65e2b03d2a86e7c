//! The best average reward of an end component, in which every state can reach every other.
//!
//! This is policy iteration on policies with one recurrent class (Haviv and Puterman, 1991). One
//! recurrent state is the *reference*: its relative value is 0, and reaching it ends the episode
//! for the equations of all others. The gain is the reward of a round trip divided by its length.

use super::policy_iteration::{PolicyIteration, height};
use super::select;
use crate::certify::average::RelativeValues;
use crate::graph;
use crate::linear::{Side, Stage};
use crate::model::Model;
use crate::numbers::{Extent, NONE, larger, norm};
use crate::tuning::{FEW_STATES, PATIENCE, RARE};
use crate::work::{Accuracy, Work};

/// A policy and its relative values, which have a long-run mean of 0.
pub(crate) struct Best {
    pub(crate) gain: f64,
    /// The least advantage of the policy's pairs and the largest of all, which enclose the gain.
    pub(crate) range: Extent,
    pub(crate) relative: RelativeValues,
    pub(crate) policy: Vec<u32>,
}

pub(crate) fn solve(
    model: &Model,
    start: Option<Vec<f64>>,
    accuracy: Accuracy,
    iteration: &mut PolicyIteration,
    work: &mut Work,
) -> Best {
    let zeros = || vec![0.0; model.states()];
    let mut relative = RelativeValues { coarse: zeros(), fine: zeros() };
    let policy = model.greedy(&relative.coarse);
    let range = range(model, &relative, &policy);
    if range.low == range.high {
        return Best { gain: range.low, range, relative, policy };
    }
    let start = start.or_else(|| select::far_sighted(model, false, work));
    let policy = start.as_ref().map_or(policy, |values| model.greedy(values));
    let mut search = Search::new(model, policy, start.unwrap_or_else(zeros), iteration, work);
    let (mut gain, coarse) = search.run(model, accuracy.times(0.1));
    relative.coarse = coarse;
    let mut policy = search.iteration.policy.clone();
    let mut range = self::range(model, &relative, &policy);
    if range.radius() > accuracy.at(gain) / 4.0 || range.radius().is_nan() {
        // Advantages have the same gain as the rewards, and relative values that are far smaller.
        let advantage = |(state, pair)| model.advantage(&relative.coarse, state, pair).value;
        let advantages: Vec<_> = model.state_pairs().map(advantage).collect();
        let (closer, fine) = search.run(&model.with_rewards(&advantages), accuracy.times(0.1));
        let refined = RelativeValues { coarse: relative.coarse.clone(), fine };
        let narrower = self::range(model, &refined, &search.iteration.policy);
        if narrower.radius() < range.radius() {
            (gain, range, relative) = (closer, narrower, refined);
            policy.clone_from(&search.iteration.policy);
        }
    }
    Best { gain: gain.max(range.low).min(range.high), range, relative, policy }
}

fn range(model: &Model, relative: &RelativeValues, policy: &[u32]) -> Extent {
    let mut range = Extent::EMPTY;
    for (state, pair) in model.state_pairs() {
        let advantage = relative.advantage(model, state, pair);
        range.high = larger(advantage.upper(), range.high);
        if pair == policy[state] as usize {
            range.low = range.low.min(advantage.lower());
        }
    }
    range
}

/// Where a policy's relative values dwarf the rewards, it has found states that pay more than its
/// recurrent class and that it hardly ever leaves. Then this sends all other states there, as it
/// would to a better recurrent class, and says that it has.
pub(crate) fn settle_in_best(model: &Model, relative: &[f64], policy: &mut [u32]) -> bool {
    let top = Extent::of(relative).high;
    let dwarfs = f64::EPSILON * top > norm(model.rows.reward);
    if dwarfs {
        let before = policy.to_vec();
        policy
            .iter_mut()
            .zip(relative)
            .filter(|(_, h)| **h < top / 2.0)
            .for_each(|(pair, _)| *pair = NONE);
        graph::steer(model, policy, |pair| !model.may_end(pair));
        policy
            .iter_mut()
            .zip(&before)
            .filter(|(new, _)| **new == NONE)
            .for_each(|(new, old)| *new = *old);
        return *policy != before;
    }
    false
}

struct Search<'a> {
    iteration: &'a mut PolicyIteration,
    work: &'a mut Work,
    reference: usize,
    /// The policy with no action in the reference state, and the steps that it takes to get there.
    stopping: Vec<u32>,
    steps: Vec<f64>,
    /// Values to start from, and to tell the better of two recurrent classes by.
    guess: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(
        model: &Model,
        policy: Vec<u32>,
        guess: Vec<f64>,
        iteration: &'a mut PolicyIteration,
        work: &'a mut Work,
    ) -> Self {
        iteration.restart(policy, Stage::Eliminate, Vec::new());
        let stopping = iteration.policy.clone();
        let mut search = Self { iteration, work, reference: 0, stopping, steps: Vec::new(), guess };
        search.move_to_new_class(model);
        search
    }

    /// Improves the policy until it is stable. Gives its gain and relative values.
    fn run(&mut self, model: &Model, accuracy: Accuracy) -> (f64, Vec<f64>) {
        let (mut gain, mut record, mut idle) = (0.0, (f64::NEG_INFINITY, i128::MIN), 0);
        let mut values = std::mem::take(&mut self.guess);
        values.resize(model.states(), 0.0);
        let mut share: f64 = 1.0;
        loop {
            self.prepare(model, &mut values, share < 1.0 / 3.0);
            let rough = if model.chooses { (10.0 * share).min(0.03) } else { 0.0 };
            let settled;
            (gain, settled) = self.evaluate(
                model,
                |_, pair| model.rows.reward[pair],
                (gain, &mut values),
                accuracy,
                rough,
            );
            let noise = 64.0 * f64::EPSILON * gain.abs();
            let rose =
                gain > record.0 + noise || gain >= record.0 - noise && height(&values) > record.1;
            (record, idle) = if rose { ((gain, height(&values)), 0) } else { (record, idle + 1) };
            if !self.work.spend(1) || !model.chooses || idle > PATIENCE && settled {
                break;
            } else if idle <= 1 && settle_in_best(model, &values, &mut self.iteration.policy) {
                share = 1.0;
                continue;
            }
            let changed =
                self.iteration.improve(model, gain, &mut values, |_, _| accuracy.at(gain));
            tracing::trace!(states = values.len(), gain, changed, idle, "improved");
            share = if idle < PATIENCE / 2 { changed as f64 / values.len() as f64 } else { 0.0 };
            if changed == 0 && settled {
                break;
            }
        }
        // The long-run mean of the relative values is the gain of a chain that pays them.
        let size = norm(&values);
        let accuracy = Accuracy {
            tolerance: accuracy.tolerance * size.max(1.0),
            scale: size.min(1.0),
            each: false,
        };
        let (mean, _) = self.evaluate(
            model,
            |state, _| values[state],
            (0.0, &mut vec![0.0; values.len()]),
            accuracy.times(1e-3),
            0.0,
        );
        values.iter_mut().for_each(|value| *value -= mean);
        (gain, values)
    }

    /// Sets up the equations of the policy, after giving it one recurrent class and a reference
    /// state that it visits often.
    fn prepare(&mut self, model: &Model, values: &mut Vec<f64>, similar: bool) {
        let unchanged =
            |(state, (old, new)): (usize, (&u32, &u32))| old == new || state == self.reference;
        if !self.steps.is_empty()
            && self.stopping.iter().zip(&self.iteration.policy).enumerate().all(unchanged)
        {
            return;
        }
        self.update(model, similar);
        if !self.iteration.solver.is_proper() {
            // A class that an improvement has made has a higher gain than the one before it.
            std::mem::swap(values, &mut self.guess);
            if self.move_to_new_class(model) {
                self.update(model, false);
            }
            std::mem::swap(values, &mut self.guess);
        }
        self.count_steps(model);
        if !(1.0..=RARE * model.states() as f64).contains(&self.round_trip(model, 1.0, &self.steps))
        {
            self.reference = if !self.iteration.solver.is_exact() {
                let classes = graph::closed_classes(model, &self.iteration.policy);
                busiest(model, &self.iteration.policy, classes.of(0))
            } else {
                let mut visits = vec![0.0; model.states()];
                let first = model.row(self.iteration.policy[self.reference] as usize);
                first.iter().for_each(|(next, p)| visits[next] += p);
                let chain = (model, &self.stopping[..]);
                self.iteration.solver.solve(chain, Side::Visits, &mut visits, 1e-3, self.work);
                argmax(0..visits.len(), &visits)
            };
            self.update(model, false);
            self.count_steps(model);
        }
    }

    fn update(&mut self, model: &Model, similar: bool) {
        self.stopping.clone_from(&self.iteration.policy);
        self.stopping[self.reference] = NONE;
        self.iteration.solver.update(model, &self.stopping, similar);
    }

    /// If the policy has a recurrent class without the reference state, moves the reference into
    /// it and sends every state there.
    fn move_to_new_class(&mut self, model: &Model) -> bool {
        let classes = graph::closed_classes(model, &self.stopping);
        if classes.targets.is_empty() {
            return false;
        }
        self.reference = argmax(classes.targets.iter().map(|&state| state as usize), &self.guess);
        let policy = &mut self.iteration.policy;
        let best = classes.lists().find(|class| class.contains(&(self.reference as u32)));
        if let Some(class) = best.filter(|class| class.len() > FEW_STATES.1) {
            self.reference = busiest(model, policy, class);
        }
        let own = std::mem::replace(&mut policy[self.reference], NONE);
        graph::never_ending(model, policy)
            .into_iter()
            .for_each(|state| policy[state as usize] = NONE);
        policy[self.reference] = own;
        graph::steer(model, policy, |_| true);
        true
    }

    fn count_steps(&mut self, model: &Model) {
        self.steps.clear();
        self.steps.resize(model.states(), 1.0);
        self.steps[self.reference] = 0.0;
        self.iteration.solver.solve(
            (model, &self.stopping),
            Side::Values,
            &mut self.steps,
            1e-3,
            self.work,
        );
    }

    /// What a round trip from the reference state adds up to, given its first term and the rest.
    fn round_trip(&self, model: &Model, first: f64, rest: &[f64]) -> f64 {
        first + model.row(self.iteration.policy[self.reference] as usize).dot(rest)
    }

    /// Solves g + h = r + P h from a guess of both. It may stop once only the share `rough` of the
    /// residual is left. Gives g, and whether it got all the way.
    fn evaluate(
        &mut self,
        model: &Model,
        reward: impl Fn(usize, usize) -> f64,
        (mut gain, values): (f64, &mut [f64]),
        accuracy: Accuracy,
        rough: f64,
    ) -> (f64, bool) {
        let (exact, length) =
            (self.iteration.solver.is_exact(), self.round_trip(model, 1.0, &self.steps));
        let (level, mut previous) = (values[self.reference], f64::INFINITY);
        values.iter_mut().for_each(|value| *value = if exact { 0.0 } else { *value - level });
        let mut x = vec![0.0; values.len()];
        for pass in 0.. {
            for (state, &pair) in self.iteration.policy.iter().enumerate() {
                let drift =
                    if exact { 0.0 } else { model.drift(values, state, pair as usize).value };
                x[state] = reward(state, pair as usize) - gain + drift;
            }
            let (size, allowed) =
                (norm(&x), accuracy.at(gain).max(2.0 * f64::EPSILON * norm(values)));
            if !exact && (size <= allowed || size > previous / 4.0 || self.work.is_spent()) {
                break;
            }
            let (first, goal) = (std::mem::take(&mut x[self.reference]), allowed / size / 2.0);
            self.iteration.solver.solve(
                (model, &self.stopping),
                Side::Values,
                &mut x,
                goal.max(rough),
                self.work,
            );
            let rise = self.round_trip(model, first, &x) / length;
            if !rise.is_finite() {
                break;
            } else if exact && pass > 0 {
                values.copy_from_slice(&x);
                return (gain + rise, true);
            } else if !exact {
                let steps = x.iter().zip(&self.steps).map(|(x, steps)| x - rise * steps);
                values.iter_mut().zip(steps).for_each(|(value, step)| *value += step);
            }
            (gain, previous) = (gain + rise, size);
            if !self.iteration.solver.is_exact() && rough > goal {
                return (gain, false);
            }
        }
        (gain, true)
    }
}

/// The state of a recurrent class that is likeliest after some steps from anywhere in it. Unlike the
/// equations for a rare reference state, this cannot fail.
fn busiest(model: &Model, policy: &[u32], class: &[u32]) -> usize {
    let (members, mut shares) =
        (class.iter().map(|&state| state as usize), vec![0.0; policy.len()]);
    members.clone().for_each(|state| shares[state] = 1.0);
    for _ in 0..2 * PATIENCE {
        // Half of each share stays, which keeps a periodic class from oscillating.
        let moving: Vec<_> = members.clone().map(|state| shares[state] / 2.0).collect();
        for (state, share) in members.clone().zip(moving) {
            shares[state] -= share;
            model
                .row(policy[state] as usize)
                .iter()
                .for_each(|(next, p)| shares[next] += p * share);
        }
    }
    argmax(members, &shares)
}

fn argmax(states: impl Iterator<Item = usize>, values: &[f64]) -> usize {
    states.max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
