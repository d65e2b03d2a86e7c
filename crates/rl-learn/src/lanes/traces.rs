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

    /// The largest value, and a bit for each slot that a greedy choice picks from. `offered` has a bit
    /// for each action.
    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, owed: f64, offered: u8) -> (f64, u8) {
        let part = |at: usize| {
            let load = |values: &[f64; W]| f64x4::from_slice(simd, &values[at..at + 4]);
            Entry { base: load(&self.bases), trace: load(&self.traces) }
                .value(f64x4::splat(simd, owed))
        };
        let (first, second) = (part(0), part(W - 4));
        if (first.is_nan() | second.is_nan()).any_true() {
            return self.diverged_best(owed, offered);
        }
        let (max, ties) = rows::best::<S, W>(first, second);
        (max, ties as u8 & offered)
    }

    /// Vector instructions rank NaN in their own way, so a run that has diverged does as its agent does.
    #[cold]
    fn diverged_best(&self, owed: f64, offered: u8) -> (f64, u8) {
        let values: [f64; W] = std::array::from_fn(|slot| self.value(slot, owed));
        let row = &values[..offered.count_ones() as usize];
        let best = Best::of(row);
        let ties =
            if best.is_tied() { greedy::ties(row, best.value) } else { 1 << best.pick(row, 0) };
        (best.value, ties as u8)
    }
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
    first: Vec<Row<W>>,
    alpha: Rate,
    epsilon: Rate,
    level: Level,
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
        let method = Self {
            agent,
            offered: actions.map(|actions| u8::MAX >> (8 - actions)).collect(),
            first: super::lay_out(space, &agent.q(), &[0.0], Row::new),
            alpha: agent.alpha.rearranged(world.pairs().iter().map(|&pair| pair as usize)),
            epsilon: agent.explorer.rate.rearranged((0..space.states()).chain([0])),
            world,
            level: tuning.level(),
        };
        Some(Box::new(Lanes { method, env, width }))
    }

    /// The slot that a word chooses in the learner's state, and the slots that are greedy there.
    #[inline(always)]
    fn choose<S: Simd>(
        &self,
        simd: S,
        learner: &mut Learner<W, RANDOM>,
        word: u32,
    ) -> (usize, f64) {
        let Learner { walker, traces, epsilon, .. } = learner;
        let offered = self.offered[walker.state()];
        let (max, greedy) = walker.row().best(simd, traces.owed(), offered);
        let explores = greedy::explores(word, epsilon.visit(walker.state()));
        (
            greedy::pick_of_eight(std::hint::select_unpredictable(explores, offered, greedy), word)
                % W,
            max,
        )
    }

    /// [`TraceControl`]'s `act` and `learn` in one.
    #[inline(always)]
    fn step<S: Simd>(
        &self,
        simd: S,
        backup: Backup,
        learner: &mut Learner<W, RANDOM>,
        word: u32,
        luck: u32,
    ) -> Taken {
        if backup == Backup::QLearning {
            let max;
            (learner.slot, max) = self.choose(simd, learner, word);
            if learner.walker.row().value(learner.slot, learner.traces.owed()) < max {
                learner.traces.clear(learner.walker.rows_mut());
            }
        }
        let taken = learner.walker.go(learner.slot, luck).taken;
        let owed = learner.traces.owed();
        let ahead = if backup == Backup::QLearning {
            learner.walker.row().best(simd, owed, self.offered[learner.walker.state()]).0
        } else {
            learner.slot = self.choose(simd, learner, word).0;
            learner.walker.row().value(learner.slot, owed)
        };
        // Once a run has diverged, even the extra state is no longer worth 0.
        let ahead = if taken.terminated == 1 { 0.0 } else { ahead };
        let (index, target) = (taken.entry, rules::target(taken.reward, self.agent.gamma, ahead));
        let (row, alpha) = (index / W * W..index / W * W + W, learner.alpha.visit(index));
        learner.traces.learn(learner.walker.rows_mut(), Visit { index, row, alpha, target, ahead });
        learner.alpha.tick(false);
        learner.epsilon.tick(false);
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
            learner.slot = with_simd!(self.level, simd => self.choose(simd, learner, word).0);
        }
    }

    fn end(&self, learner: &mut Self::Learner) {
        learner.traces.clear(learner.walker.rows_mut());
        learner.alpha.tick_episode();
        learner.epsilon.tick_episode();
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        let backup = self.agent.backup;
        with_simd!(self.level, simd => crew.stride(
            true,
            #[inline(always)]
            move |learner, word, luck| self.step(simd, backup, learner, word, luck),
        ));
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
