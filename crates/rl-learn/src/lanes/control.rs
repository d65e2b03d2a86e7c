//! ε-greedy SARSA, Expected SARSA and Q-learning in lanes, for up to eight actions a state.

use super::crew::{Crew, Lanes, Method};
use super::rows::{Alphas, Codebook, Row};
use super::with_simd;
use super::world::{Taken, Walker, World};
use crate::methods::Backup;
use crate::runner::{Engine, Plan};
use crate::{Explorer, Rate, Table, TdControl, rules};
use fearless_simd::{Level, prelude::*};
use rl_core::{Generator, Simulator};

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a TdControl,
    env: &'a Simulator,
) -> Option<Box<dyn Engine + 'a>> {
    let (space, actions) = (&plan.space, super::widest(&plan.space));
    match (actions, env.is_random()) {
        _ if agent.explorer.softmax || agent.q.space() != space => None,
        (..=4, false) => Control::<4, 4, false>::engine(plan, agent, env, actions),
        (..=4, true) => Control::<4, 4, true>::engine(plan, agent, env, actions),
        (..=6, false) => Control::<6, 8, false>::engine(plan, agent, env, actions),
        (..=6, true) => Control::<6, 8, true>::engine(plan, agent, env, actions),
        (..=8, false) => Control::<8, 8, false>::engine(plan, agent, env, actions),
        (..=8, true) => Control::<8, 8, true>::engine(plan, agent, env, actions),
        _ => None,
    }
}

/// Rows hold `W` values. The world has `SLOTS` a state: `W`, rounded up to a power of two.
struct Control<'a, const W: usize, const SLOTS: usize, const RANDOM: bool> {
    /// Present if α and ε are constant and the action sets are even.
    codebook: Option<Codebook<W>>,
    /// With α itself if there is a codebook, and otherwise with 1.
    alphas: Alphas,
    agent: &'a TdControl,
    world: World<Row<W>, SLOTS, RANDOM>,
    first: Vec<Row<W>>,
    alpha: Rate,
    epsilon: Rate,
    /// The most actions in a state.
    actions: usize,
    level: Level,
}

struct Learner<const W: usize, const SLOTS: usize, const RANDOM: bool> {
    walker: Walker<Row<W>, SLOTS, RANDOM>,
    /// The slot that SARSA has committed to.
    slot: usize,
    alpha: Rate,
    epsilon: Rate,
}

impl<'a, const W: usize, const SLOTS: usize, const RANDOM: bool> Control<'a, W, SLOTS, RANDOM> {
    fn engine(
        plan: &Plan,
        agent: &'a TdControl,
        env: &'a Simulator,
        actions: usize,
    ) -> Option<Box<dyn Engine + 'a>> {
        let (space, tuning) = (&plan.space, plan.experiment.tuning);
        let width =
            tuning.width(if W == 4 { 12 } else { 8 }, space.states() * size_of::<Row<W>>())?;
        let world = World::new(env, |state, slot| space.range(state).nth(slot))?;
        let constants = agent.alpha.constant().zip(agent.explorer.rate.constant());
        let constants = constants.filter(|_| W <= 6 && super::even(space).is_some());
        let method = Self {
            codebook: constants.map(|(_, epsilon)| Codebook::new(actions, epsilon)),
            alphas: Alphas::new(W, constants.map_or(1.0, |(alpha, _)| alpha)),
            agent,
            first: super::lay_out(space, agent.q.as_slice(), &[0.0; W][..actions], Row::new),
            alpha: agent.alpha.rearranged(world.pairs().iter().map(|&pair| pair as usize)),
            epsilon: agent.explorer.rate.rearranged((0..space.states()).chain([0])),
            world,
            actions,
            level: tuning.level(),
        };
        Some(Box::new(Lanes { method, env, width }))
    }

    /// The slot that a word, or its code, chooses in a state.
    #[inline(always)]
    fn choose(
        codebook: Option<&Codebook<W>>,
        epsilon: &mut Rate,
        state: usize,
        row: &Row<W>,
        word: u32,
    ) -> usize {
        let slot = match codebook {
            Some(codebook) => codebook.choose(row, word),
            None => row.choose(word, epsilon.visit(state)),
        };
        slot % SLOTS
    }

    /// [`TdControl`]'s `act` and `learn` in one.
    #[inline(always)]
    fn step<S: Simd>(
        &self,
        simd: S,
        (backup, gamma, codebook): (Backup, f64, Option<&Codebook<W>>),
        learner: &mut Learner<W, SLOTS, RANDOM>,
        word: u32,
        luck: u32,
    ) -> Taken {
        let Learner { walker, epsilon, .. } = learner;
        let slot = match backup {
            Backup::Sarsa => learner.slot % SLOTS,
            _ => Self::choose(codebook, epsilon, walker.state(), walker.row(), word),
        };
        let mut went = walker.go(slot, luck);
        let (next, row) = (went.state(), went.reached());
        let ahead = match backup {
            Backup::QLearning => row.max,
            Backup::ExpectedSarsa => {
                rules::epsilon_greedy_value(row.values(), row.max, epsilon.peek(next))
            }
            Backup::Sarsa => {
                learner.slot = Self::choose(codebook, epsilon, next, row, word);
                row.q[learner.slot]
            }
        };
        let mut alphas = self.alphas.of(simd, slot);
        if codebook.is_none() {
            let alpha = learner.alpha.visit(went.taken.entry);
            alphas = [alphas[0] * alpha, alphas[1] * alpha];
            learner.alpha.tick(false);
            epsilon.tick(false);
        }
        let target = rules::target(went.taken.reward, gamma, ahead);
        went.left().update(simd, target, alphas);
        went.taken
    }
}

impl<const W: usize, const SLOTS: usize, const RANDOM: bool> Method
    for Control<'_, W, SLOTS, RANDOM>
{
    type Learner = Learner<W, SLOTS, RANDOM>;

    fn pairs(&self) -> &[u32] {
        self.world.pairs()
    }

    fn start(&self, rng: &mut Generator) -> Self::Learner {
        let (space, zeros) = (self.agent.q.space(), &[0.0; W][..self.actions]);
        let rows = self.agent.q.redrawn(rng).map(|q| super::lay_out(space, &q, zeros, Row::new));
        let (alpha, epsilon) = (self.alpha.clone(), self.epsilon.clone());
        Learner {
            walker: self.world.walker(rows.as_ref().unwrap_or(&self.first)),
            slot: 0,
            alpha,
            epsilon,
        }
    }

    #[inline(always)]
    fn looks_ahead(&self) -> bool {
        self.agent.backup == Backup::Sarsa
    }

    fn draw(&self, rng: &mut Generator, words: &mut [u32]) {
        rng.words(words);
        if let Some(codebook) = &self.codebook {
            with_simd!(self.level, _simd => codebook.encode(words));
        }
    }

    #[inline(always)]
    fn begin(&self, learner: &mut Self::Learner, state: usize, word: u32) {
        let Learner { walker, slot, epsilon, .. } = learner;
        walker.place(state);
        if self.looks_ahead() {
            *slot = Self::choose(self.codebook.as_ref(), epsilon, state, walker.row(), word);
        }
    }

    #[inline(always)]
    fn end(&self, learner: &mut Self::Learner) {
        learner.alpha.tick_episode();
        learner.epsilon.tick_episode();
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        let gamma = self.agent.gamma;
        // Each use is a loop of its own, from which all that does not apply has been compiled away.
        macro_rules! stride {
            ($backup:expr, $codebook:expr) => {
                with_simd!(self.level, simd => crew.stride(true,
                    #[inline(always)]
                    move |learner, word, luck| self.step(simd, ($backup, gamma, $codebook), learner, word, luck),
                ))
            };
        }
        match (self.agent.backup, &self.codebook) {
            (Backup::QLearning, Some(book)) if W <= 6 => stride!(Backup::QLearning, Some(book)),
            (Backup::Sarsa, Some(book)) if W <= 6 => stride!(Backup::Sarsa, Some(book)),
            (Backup::ExpectedSarsa, Some(book)) if W <= 6 => {
                stride!(Backup::ExpectedSarsa, Some(book))
            }
            (backup, _) => stride!(backup, None),
        }
    }

    fn table(&self, learner: &Self::Learner) -> Table {
        super::gather(self.agent.q.space(), learner.walker.rows().iter().map(|row| row.q))
    }

    fn finish(&self, learner: Self::Learner, table: &Table) -> Vec<f64> {
        self.world.recycle(learner.walker);
        let explorer = Explorer::epsilon_greedy(learner.epsilon);
        self.agent.backup.values(&explorer, self.agent.q.space(), table.as_slice())
    }
}
