//! Double Q-learning (Sutton and Barto, §6.7).

use crate::{Among, Behaviour, Control, Kernel, Learner, Method, TabularActionValues};
use crate::{TabularQ, Transition};
use educe::Educe;
use rl_core::{Error, Generator, Space};

/// Double Q-learning: δ = r + γQ₂(s′, argmax Q₁(s′, ·)) − Q₁(s, a), then Q₁(s, a) ← Q₁(s, a) + αδ.
///
/// A fair coin decides at each step which table is Q₁. One table picks the action and the other
/// values it, which removes the upward bias of a maximum of noisy estimates. The agent acts on the
/// mean of the two, and that is its table. It converges to q\* when Q-learning does.
#[derive(Debug, Educe)]
#[educe(Clone)]
pub struct DoubleQ<Q = TabularQ> {
    pub(crate) gamma: f64,
    pub(crate) halves: [Q; 2],
}

impl<Q: TabularActionValues, B: Behaviour<Q>> Method<Q, B> for DoubleQ<Q> {
    #[inline(always)]
    fn learn(&mut self, mean: &mut Q, _: &mut B, step: &Transition, rng: &mut Generator) {
        // The word's first bit is the coin, and its remainder breaks ties.
        let (pair, word) = (step.pair, rng.word());
        let side = (word >> 31) as usize;
        let (q1, q2) = (&self.halves[side], &self.halves[1 - side]);
        let ahead = match step.terminated {
            true => 0.0,
            false => q2.get(q1.pick(step.next, Among::Greedy, word)),
        };
        let delta = step.reward + self.gamma * ahead - q1.get(pair);
        self.halves[side].update(pair, delta);

        let [first, second] = &mut self.halves;
        mean.set(pair, 0.5 * (first.get(pair) + second.get(pair)));
        first.tick(step.ends());
        second.tick(step.ends());
    }

    fn start(&mut self, mean: &Q) {
        self.halves.iter_mut().for_each(|half| half.start_as(mean));
    }

    fn kernel(&self, mean: &Q, pi: &B) -> Option<Kernel> {
        let [first, second] = &self.halves;
        Kernel::double_q(
            self.gamma,
            [mean.tabular()?, first.tabular()?, second.tabular()?],
            pi.epsilon()?,
        )
    }
}

impl DoubleQ {
    /// A learner whose two tables start alike.
    pub fn new(space: &Space, settings: &Control) -> Result<Learner<Self>, Error> {
        let half = TabularQ::new(space, &settings.initial, settings.alpha)?;
        settings.learner(space, Self { gamma: settings.gamma.get(), halves: [half.clone(), half] })
    }
}
