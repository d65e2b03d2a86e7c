//! Double Q-learning.

use crate::{Agent, Control, Explorer, QTable, Rate, Table, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// Double Q-learning: Q₁(s, a) ← Q₁(s, a) + α·[r + γQ₂(s′, argmax Q₁(s′, ·)) − Q₁(s, a)].
///
/// A fair coin decides at each step which table is Q₁. One table picks the action and the other
/// values it, which removes the upward bias of a maximum of noisy estimates. The agent acts on the
/// mean of the two, and that is its table. It converges to q\* when Q-learning does.
#[derive(Clone, Debug)]
pub struct DoubleQ {
    halves: [QTable; 2],
    mean: QTable,
    gamma: f64,
    /// Counts the visits to each half apart.
    alpha: Rate,
    explorer: Explorer,
}

impl DoubleQ {
    /// A learner whose two tables start alike.
    pub fn new(space: &Space, settings: &Control) -> Result<Self, Error> {
        let mean = QTable::new(space, &settings.initial)?;
        Ok(Self {
            halves: [mean.clone(), mean.clone()],
            mean,
            gamma: settings.gamma.get(),
            alpha: Rate::step_size(settings.alpha, 2 * space.pairs())?,
            explorer: Explorer::new(settings.exploration, space)?,
        })
    }
}

impl Agent for DoubleQ {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.explorer.choose(&self.mean, state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        let (pair, side) = (step.pair, rng.below(2));
        let (own, other) = (&self.halves[side], &self.halves[1 - side]);
        let ahead = if step.terminated { 0.0 } else { other.get(own.greedy(step.next, rng)) };
        let target = rules::target(step.reward, self.gamma, ahead);
        let value = rules::toward(own.get(pair), target, self.alpha.visit(2 * pair.index + side));
        self.mean.set(pair, 0.5 * (value + other.get(pair)));
        self.halves[side].set(pair, value);
        self.alpha.tick(step.ends());
        self.explorer.tick(step.ends());
    }

    fn table(&self) -> Table {
        Table::Pairs(self.mean.as_slice().to_vec())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.halves.iter_mut().for_each(|half| half.start(&mut rng.clone()));
        self.mean.start(rng);
    }
}
