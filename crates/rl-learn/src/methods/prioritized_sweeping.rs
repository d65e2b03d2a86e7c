//! Prioritized sweeping: planning where it will change most (Sutton and Barto, §8.4).

use crate::parts::learned_model::{LearnedModel, max_q};
use crate::parts::queue::Queue;
use crate::parts::schedule::require;
use crate::{ActionValues, Behaviour, Control, Kernel, Learner, Method, Transition};
use rl_core::{Error, Generator, Space};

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
    gamma: f64,
    model: LearnedModel,
    /// δ of each known pair, by its place in the model.
    deltas: Vec<f64>,
    /// For each state, the places of the pairs that have led to it.
    predecessors: Vec<Vec<u32>>,
    queue: Queue,
    n: usize,
    threshold: f64,
    updates: u64,
}

impl<Q: ActionValues<State = usize>, B: Behaviour<Q>> Method<Q, B> for PrioritizedSweeping {
    #[inline(always)]
    fn learn(&mut self, q: &mut Q, _: &mut B, step: &Transition, _: &mut Generator) {
        let place = self.remember(step);
        self.deltas[place] = self.target(q, place) - q.get(step.pair);
        if self.deltas[place].abs() > self.threshold {
            self.queue.raise(place, self.deltas[place].abs());
        }
        for _ in 0..self.n {
            let Some(place) = self.queue.pop() else { break };
            self.sweep(q, place);
        }
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        vec![("updates", self.updates as f64)]
    }

    fn kernel(&self, q: &Q, pi: &B) -> Option<Kernel> {
        // A kernel trusts every pair that it is given, so it takes no model that was learned elsewhere.
        self.model.pairs.is_empty().then(|| Kernel::control(self.clone(), q, pi))?
    }
}

impl PrioritizedSweeping {
    /// Updates one pair, and queues those that lead to its state.
    #[inline]
    fn sweep(&mut self, q: &mut impl ActionValues<State = usize>, place: usize) {
        let (pair, target) = (self.model.pairs[place].pair, self.target(q, place));
        let before = q.max(pair.state);
        q.update(pair, target - q.get(pair));
        self.deltas[place] = target - q.get(pair);
        self.updates += 1;

        // Passing on the change spares each predecessor a sum over all its successors.
        let change = self.gamma * (q.max(pair.state) - before);
        for earlier in self.predecessors[pair.state].iter().map(|&place| place as usize) {
            if change != 0.0 {
                self.deltas[earlier] += self.model.pairs[earlier].chance(pair.state) * change;
            }
            if self.deltas[earlier].abs() > self.threshold {
                self.queue.raise(earlier, self.deltas[earlier].abs());
            }
        }
    }

    /// r̄ + γ Σ p(s′ | s, a) max Q(s′, ·).
    #[inline(always)]
    fn target(&self, q: &impl ActionValues<State = usize>, place: usize) -> f64 {
        let (reward, ahead) = self.model.pairs[place].expected(|next| max_q(q, next));
        reward + self.gamma * ahead
    }

    /// Adds a step to the model, and returns the place of its pair.
    #[inline(always)]
    fn remember(&mut self, step: &Transition) -> usize {
        let place = self.model.place(step.pair);
        if self.model.pairs[place].record(step) {
            self.deltas.resize(self.model.pairs.len(), 0.0);
            if !step.terminated {
                self.predecessors[step.next].push(place as u32);
            }
        }
        place
    }

    /// A learner that makes at most `n` updates a step, of pairs whose error is above `threshold`.
    pub fn new(
        space: &Space,
        settings: &Control,
        n: usize,
        threshold: f64,
    ) -> Result<Learner<Self>, Error> {
        require(n > 0, "the number of planning steps", "at least 1", 0.0)?;
        require((0.0..=f64::MAX).contains(&threshold), "the threshold", "at least 0", threshold)?;
        let method = Self {
            gamma: settings.gamma.get(),
            model: LearnedModel::new(space, n)?,
            deltas: Vec::new(),
            predecessors: vec![Vec::new(); space.states()],
            queue: Queue::default(),
            n,
            threshold,
            updates: 0,
        };
        settings.learner(space, method)
    }
}
