//! Real-time dynamic programming (Sutton and Barto, §8.7).

use crate::parts::greedy::{self, Among};
use crate::{Agent, Initial, Table, Transition, VTable};
use rl_core::{Discount, Error, Generator, Mdp, Pair, Space, bellman};
use std::sync::Arc;

/// RTDP: in each state that it visits, V(s) ← maxₐ [r(s, a) + γ Σ p(s′ | s, a) V(s′)] by the true model,
/// and then it takes a maximising action. Ties break uniformly.
///
/// If V starts at or above v\*, it converges to v\* in the states that an optimal policy reaches from
/// the start, and may never visit the rest. At γ = 1, a policy that never ends must be worth −∞. The
/// agent's table holds the action values that V gives.
#[derive(Clone, Debug)]
pub struct Rtdp {
    mdp: Arc<Mdp>,
    gamma: Discount,
    v: VTable,
    updated: Vec<bool>,
    row: Vec<f64>,
}

impl Agent for Rtdp {
    #[inline]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        let (pairs, csr) = (self.mdp.space().range(state), self.mdp.csr());
        let (gamma, v) = (self.gamma.get(), &*self.v);
        self.row.clear();
        self.row
            .extend(pairs.clone().map(|pair| self.mdp.reward(pair) + gamma * csr.row(pair).dot(v)));
        (self.v[state], self.updated[state]) = (greedy::maximum(&self.row), true);
        let slot = greedy::pick(&self.row, Among::Greedy, rng.word());
        self.mdp.space().pair_in(state, pairs.start + slot)
    }

    /// What happens only decides which state comes next.
    #[inline]
    fn learn(&mut self, _: &Transition, _: &mut Generator) {}

    fn table(&self) -> Table {
        let q = |pair| bellman::backup(&self.mdp, self.gamma, &self.v, pair);
        Table::Pairs((0..self.mdp.pairs()).map(q).collect())
    }

    fn values(&self, _: &Space) -> Vec<f64> {
        self.v.to_vec()
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("states-updated", self.updated.iter().filter(|&&is| is).count() as f64)]
    }

    fn start(&mut self, rng: &mut Generator) {
        self.v.start(rng);
    }

    fn fits(&self, space: &Space) -> bool {
        self.mdp.space() == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl Rtdp {
    /// An agent that plans in `mdp`, with these first values by state.
    pub fn new(mdp: Mdp, gamma: Discount, initial: &Initial) -> Result<Self, Error> {
        let (v, updated) = (VTable::new(mdp.space(), initial)?, vec![false; mdp.states()]);
        Ok(Self { mdp: mdp.into(), gamma, v, updated, row: Vec::new() })
    }
}
