//! Batch TD, by way of the model that it implies (Sutton and Barto, §6.3).

use crate::parts::histogram::{Histogram, Successor, successor};
use crate::{Agent, Initial, Table, Transition, VTable};
use rl_core::{Error, Generator, Labels, Mdp, Outcome, Pair, Policy, PolicySampler, Rows, Space};
use std::fmt;
use std::sync::Arc;

/// Batch TD(0): the table at which TD(0) settles if all steps so far are replayed for ever.
///
/// That is the value function of the Markov chain whose chances and rewards are those observed, so
/// this learner counts steps and solves the chain when its table is read. A state that it has not
/// left yet keeps its first estimate. V converges to v_π.
#[derive(Clone)]
pub struct BatchTd {
    first: VTable,
    policy: PolicySampler,
    /// What has followed each state.
    counts: Vec<Histogram>,
    solve: Arc<Solve>,
}

type Solve = dyn Fn(&Mdp) -> Option<Vec<f64>> + Send + Sync;

impl BatchTd {
    /// A learner that has seen nothing yet.
    ///
    /// `solve` returns the values of a model with one action in each state, at the discount that you
    /// want; any planner will do. If it returns `None`, the table is NaN and the run has diverged.
    pub fn new(
        policy: &Policy,
        initial: &Initial,
        solve: impl Fn(&Mdp) -> Option<Vec<f64>> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Ok(Self {
            first: VTable::new(policy.space(), initial)?,
            policy: PolicySampler::new(policy),
            counts: vec![Histogram::default(); policy.space().states()],
            solve: Arc::new(solve),
        })
    }

    fn chain(&self) -> Result<Mdp, Error> {
        let mut rows = Rows::new(Labels::indices(self.counts.len()), Labels::indices(1));
        for (state, counts) in self.counts.iter().enumerate() {
            let end = Outcome::to(state).terminated(true);
            let outcome = |(next, p): (Successor, f64)| {
                let outcome = next.map_or(end, |next| Outcome::to(next as usize));
                outcome.probability(p).reward(counts.reward())
            };
            match counts.total() {
                0 => rows.push(state, 0, [end.reward(self.first[state])]),
                _ => rows.push(state, 0, counts.shares().map(outcome)),
            }
        }
        rows.build()
    }
}

impl Agent for BatchTd {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.policy.sample(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.counts[step.pair.state].add(step.reward, successor(step), 1);
    }

    fn table(&self) -> Table {
        let states = self.counts.len();
        let values = self.chain().ok().and_then(|chain| (self.solve)(&chain));
        Table::States(
            values.filter(|v| v.len() == states).unwrap_or_else(|| vec![f64::NAN; states]),
        )
    }

    fn start(&mut self, rng: &mut Generator) {
        self.first.start(rng);
    }

    fn fits(&self, space: &Space) -> bool {
        self.policy.space() == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl fmt::Debug for BatchTd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchTd").field("counts", &self.counts).finish_non_exhaustive()
    }
}
