//! Solving a model one strongly connected component at a time, each after those that it leads to
//! (topological value iteration; Dai and Goldsmith, 2007). The values and witnesses of a finished
//! component are what a move into it ends the episode with.

use super::component::Search;
use super::lump::Lump;
use super::order::is_tangled;
use super::policy_iteration::PolicyIteration;
use super::witness::{Terms, padded};
use crate::certify::total::Claim;
use crate::error::Endless;
use crate::graph::{self, Components, EndComponents, Partition};
use crate::model::passes::{by_pairs, zeros};
use crate::model::{Model, Submodel};
use crate::numbers::{Bounded, NONE};
use crate::tuning::{CHUNK, DOMINANT_COMPONENT, FEW_STATES, MANY_OUTCOMES};
use crate::work::{Accuracy, Work};
use std::ops::ControlFlow::{Break, Continue};

/// A component at γ = 1, with each zero-reward end component merged into one state that may stop,
/// and without the states worth −∞.
pub(crate) struct Quotient {
    pub(crate) free: EndComponents,
    /// The states behind each state of `part`.
    pub(crate) sets: Partition,
    pub(crate) part: Submodel,
}

/// Turns a component into one in which every state can end the episode, and every policy that does
/// not loses without bound. Gives `None` if it is one already. It is told whether some pairs were
/// left out because they lead to −∞.
pub(crate) type Reduce = fn(&Model, bool) -> Result<Option<Quotient>, Endless>;

/// What is wanted of a model.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub(crate) model: &'a Model<'a>,
    pub(crate) start: Option<&'a [f64]>,
    pub(crate) accuracy: Accuracy,
    /// Whether to find witnesses, or only values and a policy.
    pub(crate) witnesses: bool,
    /// Whether some rewards may be −∞.
    pub(crate) forbids: bool,
    pub(crate) reduce: Reduce,
}

/// Solves every component. Witnesses that are not found are left infinite.
pub(crate) fn solve(task: Task, work: &mut Work) -> Result<Claim, Endless> {
    Ok(search(task, None, work)?.expect("a search without a limit does not give up"))
}

/// The values of a discounted model, unless it turns out to be mostly one component.
pub(crate) fn solve_if_divided(task: Task, work: &mut Work) -> Option<Vec<f64>> {
    if task.model.transitions() >= MANY_OUTCOMES * task.model.states() && is_tangled(task.model) {
        tracing::debug!("a random walk suggests one large component");
        return None;
    }
    let limit = FEW_STATES.0.max((DOMINANT_COMPONENT * task.model.states() as f64) as usize);
    Some(search(task, Some(limit as u32), work).ok()??.values)
}

fn search(task: Task, limit: Option<u32>, work: &mut Work) -> Result<Option<Claim>, Endless> {
    let (model, states) = (*task.model, task.model.states());
    let witness = || zeros(if task.witnesses { states } else { 0 });
    // A search that may give up should not pay for the states that it never meets.
    let (values, place) = match limit {
        Some(_) => (vec![0.0; states], vec![0; states]),
        None => (zeros(states), zeros(states)),
    };
    let mut solver = Solver {
        task,
        claim: Claim { values, policy: vec![0; states], above: witness(), below: witness() },
        nonzero: vec![false; states],
        done: 0,
        place,
        part: Submodel::default(),
        iteration: PolicyIteration::default(),
        work,
    };
    let successors = |state| {
        let allowed = |&pair: &usize| !task.forbids || model.rows.reward[pair] > f64::NEG_INFINITY;
        let allowed = model.pairs(state).filter(allowed);
        allowed.flat_map(|pair| model.row(pair).next).copied()
    };
    let mut components = Components::default();
    components.limit = limit;
    // States are mostly numbered as they were first reached, so their successors tend to come later.
    let stopped = components.run(states, (0..states).rev(), successors, |members| {
        match solver.component(members) {
            Ok(()) if members.len() == 1 || solver.work.check().is_ok() => Continue(()),
            outcome => Break(Some(outcome)),
        }
    });
    solver.work.share = 1.0;
    match stopped {
        Some(None) => Ok(None),
        Some(Some(Err(endless))) => Err(endless),
        _ => Ok(Some(solver.claim)),
    }
}

struct Solver<'a, 'w> {
    task: Task<'a>,
    /// All 0 for the states that are still to be solved.
    claim: Claim,
    /// Whether each state has been solved, and is not known to be worth exactly 0.
    nonzero: Vec<bool>,
    /// The number of states that have been solved.
    done: usize,
    /// One more than each state's place in the present component, or 0 if it is outside.
    place: Vec<u32>,
    part: Submodel,
    iteration: PolicyIteration,
    work: &'w mut Work,
}

impl Solver<'_, '_> {
    #[inline]
    fn component(&mut self, members: &[u32]) -> Result<(), Endless> {
        let (states, before) = (self.task.model.states(), self.done);
        self.done += members.len();
        let settled = self.worth_nothing(members) || {
            members.iter().for_each(|&state| self.nonzero[state as usize] = true);
            match *members {
                [state] => {
                    let inside = |next| next == state as usize;
                    Lump { model: self.task.model, members: &[state], inside }
                        .settle(&mut self.claim)
                }
                _ => self.as_one(members),
            }
        };
        if before / CHUNK != self.done / CHUNK {
            self.work.report();
        }
        if settled { Ok(()) } else { self.general(members, states) }
    }

    /// Settles a small component at γ = 1, if it acts as one state.
    fn as_one(&mut self, members: &[u32]) -> bool {
        let Self { task: Task { model, .. }, claim, place, .. } = self;
        if model.gamma < 1.0 || members.len() > FEW_STATES.0 {
            return false;
        }
        members.iter().for_each(|&state| place[state as usize] = 1);
        let settled = Lump { model, members, inside: |next: usize| place[next] > 0 }.settle(claim);
        members.iter().for_each(|&state| place[state as usize] = 0);
        if settled {
            tracing::trace!(states = members.len(), "the component acts as one state");
        }
        settled
    }

    /// Settles a component from which nothing can be gained, and nothing need be lost: it leads only
    /// to states worth exactly 0, no pair pays more than that, and every state has one that does.
    #[inline]
    fn worth_nothing(&mut self, members: &[u32]) -> bool {
        let model = self.task.model;
        for state in members.iter().map(|&state| state as usize) {
            let mut chosen = NONE;
            for pair in model.pairs(state).rev() {
                let reward = model.reward(pair);
                let counts = |&next: &u32| self.nonzero[next as usize];
                if reward.may_gain()
                    || reward.value.is_finite() && model.row(pair).next.iter().any(counts)
                {
                    return false;
                } else if reward.is_zero() {
                    chosen = pair as u32;
                }
            }
            if chosen == NONE && !model.pairs(state).is_empty() {
                return false;
            }
            self.claim.policy[state] = chosen;
        }
        true
    }

    /// Copies a component into a model of its own, and solves that.
    fn general(&mut self, members: &[u32], states: usize) -> Result<(), Endless> {
        let Self { task, claim, place, part, iteration, work, done, .. } = self;
        let model = task.model;
        members.iter().zip(1..).for_each(|(&state, at)| place[state as usize] = at);
        let locate = |state: usize| place[state].checked_sub(1).ok_or_else(|| claim.values[state]);
        part.fill(model, members.chunks(1), locate, |pair| Some(model.reward(pair)), |_| None);
        members.iter().for_each(|&state| place[state as usize] = 0);

        let (whole, pairs) = (part.model(), members.iter().map(|&s| model.pairs(s as usize).len()));
        let quotient = match model.gamma {
            1.0 => (task.reduce)(&whole, part.origin.len() < pairs.sum()),
            _ => Ok(None),
        };
        let quotient = quotient.map_err(|endless| endless.renamed(|at| members[at] as usize))?;
        let view = View { members, part, quotient: quotient.as_ref() };
        let reduced = quotient.as_ref().map_or(whole, |quotient| quotient.part.model());

        // Errors add up from one component to the next, so each may use its share of the tolerance.
        let accuracy = task.accuracy.times(0.2 + 0.7 * *done as f64 / states as f64);
        let start = |start: &[f64]| (0..reduced.states()).map(|at| start[view.state(at)]).collect();
        let terms = |values: &[f64], policy: &[u32]| {
            view.spread(values, f64::NEG_INFINITY, &mut claim.values);
            view.terms(model, &reduced, claim, values, policy)
        };
        work.share = members.len() as f64 / states as f64;
        let found = match reduced.states() {
            0 => Claim::default(),
            _ => {
                let terms = task.witnesses.then_some(terms);
                Search { model: &reduced, accuracy, terms, iteration, work }
                    .run(task.start.map(start))
            }
        };
        view.spread(&found.values, f64::NEG_INFINITY, &mut claim.values);
        if task.witnesses {
            view.spread(&found.above, 0.0, &mut claim.above);
            view.spread(&found.below, 0.0, &mut claim.below);
        }
        view.spread_policy(model, found.policy, &mut claim.policy);
        Ok(())
    }
}

/// How the model that was solved for a component stands to the whole.
struct View<'a> {
    members: &'a [u32],
    part: &'a Submodel,
    quotient: Option<&'a Quotient>,
}

impl View<'_> {
    /// A state of the whole model that a solved state stands for.
    fn state(&self, at: usize) -> usize {
        self.members[self.quotient.map_or(at, |q| q.sets.members.of(at)[0] as usize)] as usize
    }

    /// Gives each member the entry of its solved state, or `removed` if it has none. Entries that
    /// are missing count as infinite.
    fn spread(&self, entries: &[f64], removed: f64, whole: &mut [f64]) {
        for (member, &state) in self.members.iter().enumerate() {
            whole[state as usize] =
                match self.quotient.map_or(member as u32, |q| q.sets.part[member]) {
                    NONE => removed,
                    at => entries.get(at as usize).copied().unwrap_or(f64::INFINITY),
                };
        }
    }

    /// The terms of the solved model, from the same sums that the verifier will make.
    fn terms(
        &self,
        model: &Model,
        reduced: &Model,
        claim: &Claim,
        values: &[f64],
        policy: &[u32],
    ) -> Terms {
        let (mut above, mut below) =
            (vec![0.0; reduced.all_pairs().len()], vec![0.0; policy.len()]);
        let split = reduced.split();
        let parts = by_pairs(&mut above, reduced.offsets, split).zip(below.chunks_mut(split.size));
        split.map(parts, |first, (above, below)| {
            let base = reduced.offsets[first] as usize;
            for (at, below) in (first..).zip(below) {
                for pair in reduced.pairs(at) {
                    let (advantage, [up, down]) = match reduced.may_end(pair) {
                        true => self.leaving(model, claim, at, pair),
                        false => (reduced.advantage(values, at, pair), Default::default()),
                    };
                    above[pair - base] = padded(advantage, up);
                    if pair == policy[at] as usize {
                        *below = padded(-advantage, down);
                    }
                }
            }
        });
        Terms { above, below }
    }

    /// The advantage of a pair that may leave the component, and the witnesses that it meets there.
    fn leaving(
        &self,
        model: &Model,
        claim: &Claim,
        at: usize,
        pair: usize,
    ) -> (Bounded, [Bounded; 2]) {
        let (state, origin) =
            (self.state(at), self.quotient.map_or(pair as u32, |q| q.part.origin[pair]));
        let Some(&pair) = self.part.origin.get(origin as usize) else {
            return (Bounded::exact(-claim.values[state]), Default::default());
        };
        let [drift, above, below] =
            model.drifts([&claim.values, &claim.above, &claim.below], state, pair as usize);
        (model.reward(pair as usize) + drift, [above, below])
    }

    fn spread_policy(&self, model: &Model, found: Vec<u32>, whole: &mut [u32]) {
        let found = match self.quotient {
            Some(quotient) => quotient.lift(&self.part.model(), &found),
            None => found,
        };
        for (&state, pair) in self.members.iter().zip(found) {
            let first = model.offsets[state as usize];
            whole[state as usize] = self.part.origin.get(pair as usize).copied().unwrap_or(first);
        }
    }
}

impl Quotient {
    /// The policy for the `source` of the quotient. In an end component that is to be left, every
    /// state heads for the exit. A state that was removed gets no action.
    pub(crate) fn lift(&self, source: &Model, found: &[u32]) -> Vec<u32> {
        let mut policy = vec![NONE; source.states()];
        for (members, &pair) in self.sets.members.lists().zip(found) {
            let pair = self.part.origin.get(pair as usize).copied().unwrap_or(NONE);
            for &state in members {
                let mut own = source.pairs(state as usize);
                policy[state as usize] = match pair {
                    NONE => {
                        own.find(|&pair| self.free.inside[pair]).map_or(NONE, |pair| pair as u32)
                    }
                    _ if own.contains(&(pair as usize)) => pair,
                    _ => NONE,
                };
            }
        }
        graph::steer(source, &mut policy, |pair| self.free.inside[pair]);
        policy
    }
}
