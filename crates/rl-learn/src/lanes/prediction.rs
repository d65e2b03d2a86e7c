//! TD(0) in lanes, for policies that take up to eight actions in a state.

use super::crew::{Crew, Lanes, Method};
use super::with_simd;
use super::world::{Taken, Walker, World};
use crate::runner::{Engine, Plan, Recorder};
use crate::{Rate, Table, Td, rules};
use fearless_simd::{Level, prelude::*, u32x16};
use rl_core::{Environment, Generator, Simulator};

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a Td,
    env: &'a Simulator,
) -> Option<Box<dyn Engine + 'a>> {
    let space = &plan.space;
    match (agent.policy.bits(), env.is_random()) {
        _ if agent.policy.space() != space => None,
        (2, false) => Prediction::<4, true, false>::engine(plan, agent, env),
        (2, true) => Prediction::<4, true, true>::engine(plan, agent, env),
        _ if super::widest(space) > 8 => None,
        (_, false) => Prediction::<8, false, false>::engine(plan, agent, env),
        (_, true) => Prediction::<8, false, true>::engine(plan, agent, env),
    }
}

/// If only two bits of a word matter to the policy, it is `LISTED`: each state has a slot for each
/// of their values, and a choice costs nothing. Otherwise the slots are the state's actions.
struct Prediction<'a, const SLOTS: usize, const LISTED: bool, const RANDOM: bool> {
    agent: &'a Td,
    world: World<f64, SLOTS, RANDOM>,
    /// Whether episodes can end.
    episodic: bool,
    level: Level,
}

struct Learner<const SLOTS: usize, const RANDOM: bool> {
    walker: Walker<f64, SLOTS, RANDOM>,
    alpha: Rate,
}

impl<'a, const SLOTS: usize, const LISTED: bool, const RANDOM: bool>
    Prediction<'a, SLOTS, LISTED, RANDOM>
{
    fn engine(plan: &Plan, agent: &'a Td, env: &'a Simulator) -> Option<Box<dyn Engine + 'a>> {
        let space = &plan.space;
        let width = plan.experiment.tuning.width(16, 8 * space.states())?;
        let world = World::new(env, |state, slot| match LISTED {
            true if space.is_terminal(state) => None,
            true => Some(agent.policy.pick(state, (slot as u32) << 30).index),
            false => space.range(state).nth(slot),
        })?;
        let episodic = env.episodic() || plan.limit < u64::MAX;
        let method = Self { agent, world, episodic, level: plan.experiment.tuning.level() };
        Some(Box::new(Lanes { method, env, width }))
    }

    /// [`Td`]'s `act` and `learn` in one, given α if it is constant.
    #[inline(always)]
    fn step(
        &self,
        (gamma, alpha): (f64, Option<f64>),
        learner: &mut Learner<SLOTS, RANDOM>,
        word: u32,
        luck: u32,
    ) -> Taken {
        let (state, policy) = (learner.walker.state(), &self.agent.policy);
        let slot = match LISTED {
            true => word as usize,
            false => policy.pick(state, word).index - policy.space().offsets()[state] as usize,
        };
        let mut went = learner.walker.go(slot, luck);
        let alpha = alpha.unwrap_or_else(|| {
            let alpha = learner.alpha.visit(state);
            learner.alpha.tick(false);
            alpha
        });
        let target = rules::target(went.taken.reward, gamma, *went.reached());
        *went.left() = rules::toward(*went.left(), target, alpha);
        went.taken
    }
}

impl<const SLOTS: usize, const LISTED: bool, const RANDOM: bool> Method
    for Prediction<'_, SLOTS, LISTED, RANDOM>
{
    type Learner = Learner<SLOTS, RANDOM>;

    fn pairs(&self) -> &[u32] {
        self.world.pairs()
    }

    fn start(&self, rng: &mut Generator) -> Self::Learner {
        let mut v = self.agent.v.clone();
        v.start(rng);
        let walker = self.world.walker(&[&v[..], &[0.0]].concat());
        Learner { walker, alpha: self.agent.alpha.clone() }
    }

    fn draw(&self, rng: &mut Generator, words: &mut [u32]) {
        if !LISTED {
            return rng.words(words);
        }
        let mut packed = [0; Recorder::STRIDE / 16];
        let packed = &mut packed[..words.len().div_ceil(16)];
        rng.words(packed);
        with_simd!(self.level, simd => {
            let shifts = u32x16::from_fn(simd, |i| 2 * i as u32);
            let unpack = |word| u32x16::splat(simd, word) >> shifts;
            let (whole, rest) = words.as_chunks_mut::<16>();
            whole.iter_mut().zip(&*packed).for_each(|(slots, &word)| unpack(word).store_slice(slots));
            if let Some(&word) = packed.get(whole.len()) {
                rest.copy_from_slice(&unpack(word).as_slice()[..rest.len()]);
            }
        });
    }

    #[inline(always)]
    fn begin(&self, learner: &mut Self::Learner, state: usize, _: u32) {
        learner.walker.place(state);
    }

    #[inline(always)]
    fn end(&self, learner: &mut Self::Learner) {
        learner.alpha.tick_episode();
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        let gamma = self.agent.gamma;
        macro_rules! stride {
            ($episodic:expr, $alpha:expr) => {
                crew.stride(
                    $episodic,
                    #[inline(always)]
                    move |learner, word, luck| self.step((gamma, $alpha), learner, word, luck),
                )
            };
        }
        match self.agent.alpha.constant() {
            Some(alpha) if self.episodic => stride!(true, Some(alpha)),
            Some(alpha) => stride!(false, Some(alpha)),
            None => stride!(true, None),
        }
    }

    fn table(&self, learner: &Self::Learner) -> Table {
        Table::States(learner.walker.rows()[..self.agent.v.len()].to_vec())
    }

    fn finish(&self, learner: Self::Learner, table: &Table) -> Vec<f64> {
        self.world.recycle(learner.walker);
        table.as_slice().to_vec()
    }
}
