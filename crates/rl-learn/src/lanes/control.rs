//! ε-greedy SARSA, Expected SARSA and Q-learning in lanes, for up to eight actions a state.

use super::crew::{Crew, Lanes, Method};
use super::moves::{Move, Moves, World, with_moves};
use super::rows::{self, PADDING};
use super::with_simd;
use crate::methods::Backup;
use crate::runner::{Engine, Plan};
use crate::{Explorer, Rate, Table, TdControl, rules};
use fearless_simd::{Level, f64x4, prelude::*};
use rl_core::{Generator, Simulator, Space};

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a TdControl,
    env: &'a Simulator,
) -> Option<Box<dyn Engine + 'a>> {
    let space = &plan.space;
    match (0..space.states()).map(|state| space.range(state).len()).max()? {
        _ if agent.explorer.softmax || agent.q.space() != space => None,
        ..=4 => Some(Box::new(Lanes(Control::<1>::new(plan, agent, env)?))),
        5..=8 => Some(Box::new(Lanes(Control::<2>::new(plan, agent, env)?))),
        _ => None,
    }
}

/// A state's values, in `N` vectors of four.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Row<const N: usize> {
    q: [[f64; 4]; N],
    max: f64,
    /// The slots that a choice picks from: the greedy ones, and when it explores, all.
    candidates: [u8; 2],
    actions: u8,
}

impl<const N: usize> Row<N> {
    fn new(values: &[f64]) -> Self {
        // A terminal state gets one action worth 0, which SARSA can choose and bootstrap from.
        let values = if values.is_empty() { &[0.0] } else { values };
        let mut q = [[PADDING; 4]; N];
        q.as_flattened_mut()[..values.len()].copy_from_slice(values);
        let best = crate::parts::greedy::Best::of(values);
        let candidates = [best.ties as u8, u8::MAX >> (8 - values.len())];
        Self { q, max: best.value, candidates, actions: values.len() as u8 }
    }

    #[inline(always)]
    fn values(&self) -> &[f64] {
        &self.q.as_flattened()[..self.actions.into()]
    }

    /// The slot that a word chooses.
    #[inline(always)]
    fn choose(&self, word: u32, threshold: u64) -> usize {
        rows::pick(self.candidates[usize::from(u64::from(word) < threshold)], word) % (4 * N)
    }

    /// Moves one value toward a target. Stepping the whole row, the others by 0, keeps it in registers.
    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, slot: usize, target: f64, alpha: f64) {
        let (target, alpha) = (f64x4::splat(simd, target), f64x4::splat(simd, alpha));
        let mut row = [target; N];
        for i in 0..N {
            let alpha = alpha * f64x4::load_array_ref(simd, &ONE_HOT[slot][i]);
            row[i] = rules::toward(f64x4::load_array_ref(simd, &self.q[i]), target, alpha);
            row[i].store_array(&mut self.q[i]);
        }
        (self.max, self.candidates[0]) = rows::best(row);
    }
}

/// For each slot, a row with 1 there and 0 elsewhere.
static ONE_HOT: [[[f64; 4]; 2]; 8] = {
    let (mut rows, mut slot) = ([[[0.0; 4]; 2]; 8], 0);
    while slot < 8 {
        rows[slot][slot / 4][slot % 4] = 1.0;
        slot += 1;
    }
    rows
};

struct Control<'a, const N: usize> {
    agent: &'a TdControl,
    world: World<'a>,
    first: Learner<N>,
    width: usize,
    level: Level,
}

#[derive(Clone)]
struct Learner<const N: usize> {
    rows: Box<[Row<N>]>,
    state: u32,
    /// The slot that SARSA has committed to.
    slot: u32,
    /// The current ε as a threshold, if it changes only between episodes.
    threshold: u64,
    alpha: Rate,
    epsilon: Rate,
}

impl<'a, const N: usize> Control<'a, N> {
    fn new(plan: &Plan, agent: &'a TdControl, env: &'a Simulator) -> Option<Self> {
        let (space, tuning) = (&plan.space, plan.experiment.tuning);
        let states = space.states() + 1;
        let width = tuning.width(8, states * size_of::<Row<N>>())?;
        let slots = |state| space.range(state).map(Some).chain([None; 8]).take(4 * N);
        let world = World::new(env, (0..space.states()).flat_map(slots))?;
        let first = Learner {
            rows: Self::rows(space, agent.q.as_slice()),
            state: 0,
            slot: 0,
            threshold: rows::threshold(agent.explorer.rate.now()),
            alpha: agent.alpha.rearranged(world.pairs.iter().map(|&pair| pair as usize)),
            epsilon: agent.explorer.rate.rearranged((0..space.states()).chain([0])),
        };
        Some(Self { agent, world, first, width, level: tuning.level() })
    }

    fn rows(space: &Space, q: &[f64]) -> Box<[Row<N>]> {
        let rows = (0..space.states()).map(|state| &q[space.range(state)]);
        rows.chain([&[][..]]).map(Row::new).collect()
    }

    #[inline(always)]
    fn stride_with<S: Simd>(&self, simd: S, moves: impl Moves, crew: &mut Crew<Self>) {
        let gamma = self.agent.gamma;
        macro_rules! stride {
            ($backup:expr, $steady:expr) => {
                crew.stride(
                    #[inline(always)]
                    |learner, word, luck| {
                        learner.step(simd, moves, $backup, $steady, gamma, word, luck)
                    },
                )
            };
        }
        let steady = self.first.alpha.is_steady() && self.first.epsilon.is_steady();
        match self.agent.backup {
            Backup::QLearning if steady => stride!(Backup::QLearning, true),
            Backup::Sarsa if steady => stride!(Backup::Sarsa, true),
            Backup::ExpectedSarsa if steady => stride!(Backup::ExpectedSarsa, true),
            backup => stride!(backup, false),
        }
    }
}

impl<const N: usize> Learner<N> {
    /// [`TdControl`]'s `act` and `learn` in one. `steady` says that α and ε stay put during an episode.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "most are constants once it is inlined")]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        moves: impl Moves,
        backup: Backup,
        steady: bool,
        gamma: f64,
        word: u32,
        luck: u32,
    ) -> (usize, Move) {
        let (rows, state) = (&mut *self.rows, self.state as usize);
        let mut threshold = |state| match steady {
            true => self.threshold,
            false => rows::threshold(self.epsilon.visit(state)),
        };
        let slot = match backup {
            Backup::Sarsa => self.slot as usize % (4 * N),
            _ => rows[state].choose(word, threshold(state)),
        };
        let entry = 4 * N * state + slot;
        let Move { reward, next } = moves.go(entry, luck);
        let row = &rows[next as usize];
        let ahead = match backup {
            Backup::QLearning => row.max,
            Backup::ExpectedSarsa => {
                rules::epsilon_greedy_value(row.values(), row.max, self.epsilon.peek(next as usize))
            }
            Backup::Sarsa => {
                let slot = row.choose(word, threshold(next as usize));
                self.slot = slot as u32;
                row.q.as_flattened()[slot]
            }
        };
        let alpha = if steady { self.alpha.now() } else { self.alpha.visit(entry) };
        rows[state].update(simd, slot, rules::target(reward, gamma, ahead), alpha);
        if !steady {
            self.alpha.tick(false);
            self.epsilon.tick(false);
        }
        self.state = next;
        (entry, Move { reward, next })
    }
}

impl<const N: usize> Method for Control<'_, N> {
    type Learner = Learner<N>;

    fn world(&self) -> &World<'_> {
        &self.world
    }

    fn width(&self) -> usize {
        self.width
    }

    fn start(&self, rng: &mut Generator) -> Learner<N> {
        let mut learner = self.first.clone();
        if let Some(q) = self.agent.q.redrawn(rng) {
            learner.rows = Self::rows(self.agent.q.space(), &q);
        }
        learner
    }

    fn looks_ahead(&self) -> bool {
        self.agent.backup == Backup::Sarsa
    }

    #[inline(always)]
    fn begin(&self, learner: &mut Learner<N>, state: u32, word: u32) {
        learner.state = state;
        if self.looks_ahead() {
            let threshold = rows::threshold(learner.epsilon.visit(state as usize));
            learner.slot = learner.rows[state as usize].choose(word, threshold) as u32;
        }
    }

    #[inline(always)]
    fn end(&self, learner: &mut Learner<N>) {
        learner.alpha.tick_episode();
        if learner.epsilon.tick_episode() {
            learner.threshold = rows::threshold(learner.epsilon.now());
        }
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        with_moves!(self.world, moves => with_simd!(self.level, simd => self.stride_with(simd, moves, crew)));
    }

    fn table(&self, learner: &Learner<N>) -> Table {
        // Copying whole rows, each over the last one's padding, is faster than copying each to measure.
        let space = self.agent.q.space();
        let mut q = vec![0.0; space.pairs() + 4 * N];
        for (row, &first) in learner.rows.iter().zip(space.offsets()) {
            q[first as usize..][..4 * N].copy_from_slice(row.q.as_flattened());
        }
        q.truncate(space.pairs());
        Table::Pairs(q)
    }

    fn values(&self, learner: &Learner<N>, table: &Table) -> Vec<f64> {
        let explorer = Explorer::epsilon_greedy(learner.epsilon.clone());
        self.agent.backup.values(&explorer, self.agent.q.space(), table.as_slice())
    }
}
