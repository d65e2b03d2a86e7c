//! TD(0) in lanes.

use super::crew::{Crew, Lanes, Method};
use super::moves::{Move, Moves, Random, World, with_moves};
use crate::runner::{Engine, Plan, Recorder};
use crate::{Rate, Table, Td, rules};
use rl_core::{Column, Generator, Simulator};

pub(super) fn engine<'a>(
    plan: &Plan,
    agent: &'a Td,
    env: &'a Simulator,
) -> Option<Box<dyn Engine + 'a>> {
    let (space, policy) = (&plan.space, &agent.policy);
    let width = plan.experiment.tuning.width(8, 8 * space.states())?;
    if policy.space() != space {
        return None;
    }
    let bits = policy.bits();
    let (choices, world) = if bits <= 3 {
        let pairs = (0..space.states() << bits).map(|entry| {
            let word = ((entry as u64) << (32 - bits)) as u32;
            (!space.is_terminal(entry >> bits)).then(|| policy.pick(entry >> bits, word).index)
        });
        (Choices::Listed(bits), World::new(env, pairs)?)
    } else {
        let mut choices = Random::default();
        for state in 0..space.states() {
            choices.push(policy.columns(state).iter().map(|&Column { threshold, items }| Column {
                threshold,
                items: items.map(|next| Move { reward: 0.0, next }),
            }));
        }
        (Choices::Random(choices), World::new(env, (0..space.pairs()).map(Some))?)
    };
    Some(Box::new(Lanes(Prediction { agent, world, choices, width })))
}

/// How a word picks an entry in a state.
enum Choices {
    /// So few of its bits matter that each state has an entry for each of their values.
    Listed(u32),
    /// The entries are the pairs, and the policy is a move from a state to one of them.
    Random(Random),
}

struct Prediction<'a> {
    agent: &'a Td,
    world: World<'a>,
    choices: Choices,
    width: usize,
}

struct Learner {
    v: Box<[f64]>,
    state: u32,
    alpha: Rate,
}

impl Prediction<'_> {
    #[inline(always)]
    fn stride_with(
        &self,
        choose: impl Fn(usize, u32) -> usize,
        moves: impl Moves,
        steady: bool,
        crew: &mut Crew<Self>,
    ) {
        let gamma = self.agent.gamma;
        crew.stride(
            #[inline(always)]
            |learner, word, luck| {
                let (v, state) = (&mut *learner.v, learner.state as usize);
                let entry = choose(state, word);
                let Move { reward, next } = moves.go(entry, luck);
                let alpha = if steady { learner.alpha.now() } else { learner.alpha.visit(state) };
                v[state] =
                    rules::toward(v[state], rules::target(reward, gamma, v[next as usize]), alpha);
                if !steady {
                    learner.alpha.tick(false);
                }
                learner.state = next;
                (entry, Move { reward, next })
            },
        );
    }
}

impl Method for Prediction<'_> {
    type Learner = Learner;

    fn world(&self) -> &World<'_> {
        &self.world
    }

    fn width(&self) -> usize {
        self.width
    }

    fn start(&self, rng: &mut Generator) -> Learner {
        let mut v = self.agent.v.clone();
        v.start(rng);
        Learner { v: [&v[..], &[0.0]].concat().into(), state: 0, alpha: self.agent.alpha.clone() }
    }

    /// With listed choices, only the bits that matter are kept, ready to be added to an index.
    fn draw(&self, rng: &mut Generator, words: &mut [u32]) {
        if !self.agent.policy.is_bytewise() {
            return rng.words(words);
        }
        let mut packed = [0; Recorder::STRIDE / 4];
        rng.words(&mut packed[..words.len().div_ceil(4)]);
        let shift = if let Choices::Listed(bits) = self.choices { 32 - bits } else { 0 };
        for (word, &byte) in words.iter_mut().zip(packed.map(u32::to_le_bytes).as_flattened()) {
            *word = (u32::from(byte) << 24).unbounded_shr(shift);
        }
    }

    #[inline(always)]
    fn begin(&self, learner: &mut Learner, state: u32, _: u32) {
        learner.state = state;
    }

    #[inline(always)]
    fn end(&self, learner: &mut Learner) {
        learner.alpha.tick_episode();
    }

    fn stride(&self, crew: &mut Crew<Self>) {
        let steady = self.agent.alpha.is_steady();
        with_moves!(self.world, moves => match &self.choices {
            &Choices::Listed(bits) => {
                let entries = 1 << bits;
                let choose = |state, word| state * entries + word as usize;
                match steady {
                    true => self.stride_with(choose, moves, true, crew),
                    false => self.stride_with(choose, moves, false, crew),
                }
            }
            Choices::Random(choices) => {
                let choices = choices.view();
                self.stride_with(|state, word| choices.go(state, word).next as usize, moves, steady, crew);
            }
        });
    }

    fn table(&self, learner: &Learner) -> Table {
        Table::States(learner.v[..self.agent.v.len()].to_vec())
    }

    fn values(&self, _: &Learner, table: &Table) -> Vec<f64> {
        table.as_slice().to_vec()
    }
}
