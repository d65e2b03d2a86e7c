//! Q-learning with upper confidence bounds (Jin, Allen-Zhu, Bubeck and Jordan, 2018).

use crate::parts::counts::Layers;
use crate::parts::schedule::require;
use crate::{Agent, Horizon, Initial, QTable, Table, Transition, rules};
use rl_core::{Discount, Error, Generator, Pair, Space};

/// Greedy Q-learning with Hoeffding's bonus. On the n-th visit to a pair at step t,
/// δ = r + γ·min(Uₜ₊₁, max Qₜ₊₁(s′, ·)) + c·Wₜ/√n − Qₜ(s, a), and α = (H + 1)/(H + n).
///
/// Qₜ starts at Uₜ, the most that the remaining steps can pay. Wₜ is the width of their range: both are
/// H − t for rewards in [0, 1].
///
/// The paper proves a regret of Õ(H²·√(SAT)) for a bonus of the order of √(H³·ln(SAT/δ)/n). Far smaller
/// bonuses learn far sooner, without that guarantee.
#[derive(Clone, Debug)]
pub struct UcbQLearning {
    c: f64,
    layers: Layers,
    q: QTable,
    visits: Vec<f64>,
}

impl Agent for UcbQLearning {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.q.greedy(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let Layers { gamma, width, steps, ref ceilings, ref spans, .. } = self.layers;
        self.visits[step.pair.index] += 1.0;
        let (n, t, h) = (self.visits[step.pair.index], step.pair.state / width, steps as f64);
        let ahead = step.ahead(self.q.max(step.next).min(ceilings[t + 1]));
        let target = step.reward + gamma * ahead + self.c * spans[t] / n.sqrt();
        self.q.set(step.pair, rules::toward(self.q.get(step.pair), target, (h + 1.0) / (h + n)));
    }

    fn table(&self) -> Table {
        Table::Pairs(self.q.as_slice().into_owned())
    }

    fn fits(&self, space: &Space) -> bool {
        &self.layers.space == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl UcbQLearning {
    /// A learner for `horizon.mdp()` that has seen nothing yet.
    pub fn new(horizon: &Horizon, gamma: Discount, c: f64) -> Result<Self, Error> {
        require((0.0..=1e100).contains(&c), "the confidence c", "between 0 and 1e100", c)?;
        let (layers, space) = (Layers::new(horizon, gamma), horizon.mdp().space());
        let first = space.iter().map(|pair| layers.ceilings[horizon.step(pair.state)]);
        let q = QTable::new(space, &Initial::Given(first.collect()))?;
        Ok(Self { c, layers, q, visits: vec![0.0; space.pairs()] })
    }
}
