//! Planning with a learned model, where it will change most.

use crate::parts::memory::{Memory, worth};
use crate::parts::one_step::OneStep;
use crate::parts::queue::Queue;
use crate::parts::schedule::require;
use crate::{Agent, Control, Table, TdControl, Transition, rules};
use rl_core::{Error, Generator, Pair, Space};

/// Prioritized sweeping: after each real step, up to n updates of the pairs with the largest errors
/// δ = r̄ + γ Σ p(s′ | s, a) max Q(s′, ·) − Q(s, a), each by Q(s, a) ← Q(s, a) + αδ.
///
/// The model is learned as in [`Dyna`](crate::Dyna). A pair is queued, if |δ| is above a threshold θ,
/// when it is tried and when one of its successors is updated; only queued pairs are updated, and the
/// statistic `updates` counts them. Updates are expected ones, so α = 1 suits random problems too. Q
/// converges to q\*, within θ / (1 − γ). An update takes time linear in the number of pairs that lead
/// to its state.
#[derive(Clone, Debug)]
pub struct PrioritizedSweeping {
    base: TdControl,
    memory: Memory,
    /// δ of each known pair, by its place in the memory.
    errors: Vec<f64>,
    /// For each state, the places of the pairs that have led to it.
    sources: Vec<Vec<u32>>,
    queue: Queue,
    n: usize,
    threshold: f64,
    updates: u64,
}

impl PrioritizedSweeping {
    /// A learner that makes at most `n` updates a step, of pairs whose error is above `threshold`.
    pub fn new(space: &Space, settings: &Control, n: usize, threshold: f64) -> Result<Self, Error> {
        require(n > 0, "the number of planning steps", "at least 1", 0.0)?;
        require((0.0..=f64::MAX).contains(&threshold), "the threshold", "at least 0", threshold)?;
        Ok(Self {
            base: TdControl::q_learning(space, settings)?,
            memory: Memory::for_planning(space, n)?,
            errors: Vec::new(),
            sources: vec![Vec::new(); space.states()],
            queue: Queue::default(),
            n,
            threshold,
            updates: 0,
        })
    }

    #[inline]
    fn target(&self, place: usize) -> f64 {
        let (reward, ahead) = self.memory.known[place].expected(|next| worth(&self.base.q, next));
        rules::target(reward, self.base.gamma, ahead)
    }

    /// Updates one pair, and queues those that lead to its state.
    #[inline]
    fn sweep(&mut self, place: usize) {
        let (pair, target) = (self.memory.known[place].pair, self.target(place));
        let before = self.base.q.max(pair.state);
        self.base.update(pair, target);
        self.errors[place] = target - self.base.estimate(pair);
        self.updates += 1;

        // Passing on the change spares each source a sum over all its successors.
        let change = self.base.gamma * (self.base.q.max(pair.state) - before);
        for source in self.sources[pair.state].iter().map(|&source| source as usize) {
            if change != 0.0 {
                self.errors[source] += self.memory.known[source].chance(pair.state) * change;
            }
            if self.errors[source].abs() > self.threshold {
                self.queue.raise(source, self.errors[source].abs());
            }
        }
    }
}

impl Agent for PrioritizedSweeping {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.base.act(state, rng)
    }

    #[inline]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        let place = self.memory.place(step.pair);
        if self.memory.known[place].record(step) && !step.terminated {
            self.sources[step.next].push(place as u32);
        }
        let error = self.target(place) - self.base.estimate(step.pair);
        self.errors.resize(self.memory.known.len(), 0.0);
        self.errors[place] = error;
        if error.abs() > self.threshold {
            self.queue.raise(place, error.abs());
        }
        for _ in 0..self.n {
            let Some(place) = self.queue.pop() else { break };
            self.sweep(place);
        }
        self.base.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.base.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.base.start(rng);
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("updates", self.updates as f64)]
    }
}
