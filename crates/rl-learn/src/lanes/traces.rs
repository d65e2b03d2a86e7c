//! ε-greedy SARSA(λ) and Watkins's Q(λ) in lanes, for up to eight actions a state.

use super::crew::{Crew, Lanes, Method};
use super::rows;
use super::with_simd;
use super::world::{Taken, Walker, World};
use crate::methods::Backup;
use crate::parts::greedy::{self, Best};
use crate::parts::traces::{Eligibility, Entries, Entry, Visit};
use crate::runner::{Engine, Plan};
use crate::{Explorer, Rate, Table, TraceControl, rules};
use fearless_simd::{Level, f64x4, prelude::*};
use rl_core::{Generator, Simulator};
use std::hint::cold_path;

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a TraceControl,
    env: &'a Simulator,
) -> Option<Box<dyn Engine + 'a>> {
    match (super::widest(&plan.space), env.is_random()) {
        _ if agent.explorer.softmax || agent.space != plan.space => None,
        (..=4, false) => Control::<4, false>::engine(plan, agent, env),
        (..=4, true) => Control::<4, true>::engine(plan, agent, env),
        (..=8, false) => Control::<8, false>::engine(plan, agent, env),
        (..=8, true) => Control::<8, true>::engine(plan, agent, env),
        _ => None,
    }
}

/// A state's [`Entry`]s. The slots beyond its actions are worth −∞.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Row<const W: usize> {
    bases: [f64; W],
    traces: [f64; W],
}

impl<const W: usize> Row<W> {
    fn new(values: &[f64]) -> Self {
        let bases =
            std::array::from_fn(|slot| values.get(slot).copied().unwrap_or(f64::NEG_INFINITY));
        Self { bases, traces: [0.0; W] }
    }

    #[inline(always)]
    fn value(&self, slot: usize, owed: f64) -> f64 {
        Entry { base: self.bases[slot % W], trace: self.traces[slot % W] }.value(owed)
    }

    /// The values, the largest of them, and a bit for each slot that a greedy choice picks from.
    /// `offered` has a bit for each action.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, owed: f64, offered: u8) -> ([f64; W], f64, u8) {
        let mut values = [0.0; W];
        let mut part = {
            #[inline(always)]
            |at: usize| {
                let load = |values: &[f64; W]| f64x4::from_slice(simd, &values[at..at + 4]);
                let part = Entry { base: load(&self.bases), trace: load(&self.traces) }
                    .value(f64x4::splat(simd, owed));
                part.store_slice(&mut values[at..at + 4]);
                part
            }
        };
        let (first, second) = (part(0), part(W - 4));
        let (max, ties) = match (first.is_nan() | second.is_nan()).any_true() {
            true => diverged_best(&values[..offered.count_ones() as usize]),
            false => rows::best::<S, W>(first, second),
        };
        (values, max, ties as u8 & offered)
    }
}

/// Vector instructions rank NaN in their own way, so a run that has diverged does as its agent does.
#[cold]
fn diverged_best(row: &[f64]) -> (f64, u32) {
    let best = Best::of(row);
    (
        best.value,
        if best.is_tied() { greedy::ties(row, best.value) } else { 1 << best.pick(row, 0) },
    )
}

impl<const W: usize> Entries for [Row<W>] {
    #[inline(always)]
    fn change<T>(&mut self, index: usize, change: impl FnOnce(&mut Entry) -> T) -> T {
        let (Row { bases, traces }, slot) = (&mut self[index / W], index % W);
        let mut entry = Entry { base: bases[slot], trace: traces[slot] };
        let result = change(&mut entry);
        (bases[slot], traces[slot]) = (entry.base, entry.trace);
        result
    }
}

struct Control<'a, const W: usize, const RANDOM: bool> {
    agent: &'a TraceControl,
    world: World<Row<W>, W, RANDOM>,
    /// For each state, a bit for each action.
    offered: Vec<u8>,
    constants: Option<Constants>,
    first: Vec<Row<W>>,
    alpha: Rate,
    epsilon: Rate,
    level: Level,
}

/// What every step of a run shares, if α and ε are constant and the action sets are even.
#[derive(Clone, Copy)]
struct Constants {
    alpha: f64,
    threshold: u64,
    offered: u8,
}

struct Learner<const W: usize, const RANDOM: bool> {
    walker: Walker<Row<W>, W, RANDOM>,
    /// The slot that SARSA(λ) has committed to.
    slot: usize,
    traces: Eligibility,
    alpha: Rate,
    epsilon: Rate,
}

impl<'a, const W: usize, const RANDOM: bool> Control<'a, W, RANDOM> {
    fn engine(
        plan: &Plan,
        agent: &'a TraceControl,
        env: &'a Simulator,
    ) -> Option<Box<dyn Engine + 'a>> {
        let (space, tuning) = (&plan.space, plan.experiment.tuning);
        let width = tuning.width(4, space.states() * size_of::<Row<W>>())?;
        let world = World::new(env, |state, slot| space.range(state).nth(slot))?;
        let actions = (0..space.states()).map(|state| space.range(state).len().max(1)).chain([1]);
        let constants = || {
            Some(Constants {
                alpha: agent.alpha.constant()?,
                threshold: rows::threshold(agent.explorer.rate.constant()?),
                offered: u8::MAX >> (8 - super::even(space)?),
            })
        };
        let method = Self {
            agent,
            constants: constants(),
            offered: actions.map(|actions| u8::MAX >> (8 - actions)).collect(),
            first: super::lay_out(space, &agent.q(), &[0.0], Row::new),
            alpha: agent.alpha.rearranged(world.pairs().iter().map(|&pair| pair as usize)),
            epsilon: agent.explorer.rate.rearranged((0..space.states()).chain([0])),
            world,
            level: tuning.level(),
        };
        Some(Box::new(Lanes { method, env, width }))
    }

    /// Chooses the learner's next slot. Returns its value, and the largest in its state.
    #[inline(always)]
    fn choose<S: Simd>(
        &self,
        simd: S,
        constants: Option<Constants>,
        learner: &mut Learner<W, RANDOM>,
        word: u32,
    ) -> (f64, f64) {
        let Learner { walker, traces, epsilon, slot, .. } = learner;
        let (offered, explores) = match constants {
            Some(Constants { offered, threshold, .. }) => (offered, u64::from(word) < threshold),
            None => (
                self.offered[walker.state()],
                greedy::explores(word, epsilon.visit(walker.state())),
            ),
        };
        let (values, max, greedy) = walker.row().best(simd, traces.owed(), offered);
        *slot = greedy::pick_of_eight(greedy | (offered * u8::from(explores)), word) % W;
        (values[*slot], max)
    }

    /// [`TraceControl`]'s `act` and `learn` in one.
    #[inline(always)]
    fn step<S: Simd>(
        &self,
        simd: S,
        (backup, gamma, constants): (Backup, f64, Option<Constants>),
        learner: &mut Learner<W, RANDOM>,
        word: u32,
        luck: u32,
    ) -> Taken {
        if backup == Backup::QLearning {
            let (chosen, max) = self.choose(simd, constants, learner, word);
            if chosen < max {
                learner.traces.clear(learner.walker.rows_mut());
            }
        }
        let taken = learner.walker.go(learner.slot, luck).taken;
        let mut ahead = if backup == Backup::QLearning {
            let offered = self.offered[learner.walker.state()];
            learner.walker.row().best(simd, learner.traces.owed(), offered).1
        } else {
            let (chosen, _) = self.choose(simd, constants, learner, word);
            learner.walker.expect(learner.slot);
            chosen
        };
        // Once a run has diverged, even the extra state is no longer worth 0.
        if taken.terminated == 1 {
            cold_path();
            ahead = 0.0;
        }
        let (index, target) = (taken.entry, rules::target(taken.reward, gamma, ahead));
        let alpha = constants.map(|constants| constants.alpha).unwrap_or_else(|| {
            let alpha = learner.alpha.visit(index);
            learner.alpha.tick(false);
            learner.epsilon.tick(false);
            alpha
        });
        let row = index / W * W..index / W * W + W;
        learner.traces.learn(learner.walker.rows_mut(), Visit { index, row, alpha, target, ahead });
        taken
    }
}

impl<const W: usize, const RANDOM: bool> Method for Control<'_, W, RANDOM> {
    type Learner = Learner<W, RANDOM>;

    fn pairs(&self) -> &[u32] {
        self.world.pairs()
    }

    fn start(&self, rng: &mut Generator) -> Self::Learner {
        let space = &self.agent.space;
        let redrawn = self.agent.initial.draw(space.pairs(), rng);
        let rows = redrawn.map(|q| super::lay_out(space, &q, &[0.0], Row::new));
        let walker = self.world.walker(rows.as_ref().unwrap_or(&self.first));
        let (alpha, epsilon) = (self.alpha.clone(), self.epsilon.clone());
        Learner { walker, slot: 0, traces: self.agent.traces.fresh(), alpha, epsilon }
    }

    #[inline(always)]
    fn looks_ahead(&self) -> bool {
        self.agent.backup == Backup::Sarsa
    }

    fn begin(&self, learner: &mut Self::Learner, state: usize, word: u32) {
        learner.walker.place(state);
        if self.looks_ahead() {
            with_simd!(self.level, simd => self.choose(simd, None, learner, word));
        }
    }

    fn end(&self, learner: &mut Self::Learner) {
        learner.traces.clear(learner.walker.rows_mut());
        learner.alpha.tick_episode();
        learner.epsilon.tick_episode();
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        let TraceControl { backup, gamma, .. } = *self.agent;
        macro_rules! stride {
            ($backup:expr, $constants:expr) => {
                with_simd!(self.level, simd => crew.stride(
                    true,
                    #[inline(always)]
                    move |learner, word, luck| self.step(simd, ($backup, gamma, $constants), learner, word, luck),
                ))
            };
        }
        match self.constants {
            Some(constants) if backup == Backup::Sarsa => stride!(Backup::Sarsa, Some(constants)),
            _ => stride!(backup, None),
        }
    }

    fn table(&self, learner: &Self::Learner) -> Table {
        let owed = learner.traces.owed();
        let values = |row: &Row<W>| std::array::from_fn::<_, W, _>(|slot| row.value(slot, owed));
        super::gather(&self.agent.space, learner.walker.rows().iter().map(values))
    }

    fn finish(&self, learner: Self::Learner, table: &Table) -> Vec<f64> {
        self.world.recycle(learner.walker);
        let explorer = Explorer::epsilon_greedy(learner.epsilon);
        self.agent.backup.values(&explorer, &self.agent.space, table.as_slice())
    }
}
