//! Monte Carlo control from the episodes of another policy (Sutton and Barto, §5.7).

use crate::parts::greedy::maximum;
use crate::{Agent, Initial, Table, Transition};
use rl_core::{Discount, Error, Generator, Pair, Policy, PolicySampler, Space};

/// Off-policy Monte Carlo control, by weighted importance sampling. From an episode's end backwards,
/// G ← r + γG, C(s, a) ← C(s, a) + W and Q(s, a) ← Q(s, a) + (W/C(s, a))·(G − Q(s, a)). It stops after an
/// action that is not the first greedy one, and otherwise W ← W/b(a | s).
///
/// So it learns only from the greedy tails of episodes. A first estimate that is too high can stay
/// greedy for ever, and keep everything before it from being learned. An episode that is cut short
/// bootstraps from where it stopped.
#[derive(Clone, Debug)]
pub struct OffPolicyControl {
    gamma: f64,
    behaviour: PolicySampler,
    initial: Option<Initial>,
    /// −∞ for a pair that has no estimate.
    q: Vec<f64>,
    weights: Vec<f64>,
    episode: Vec<(Pair, f64)>,
}

impl Agent for OffPolicyControl {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.behaviour.sample(state, rng)
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.episode.push((step.pair, step.reward));
        if !step.ends() {
            return;
        }
        let (q, space) = (&mut self.q, self.behaviour.space());
        let ahead = step.ahead(maximum(&q[space.range(step.next)]));
        let (mut g, mut w) = (if ahead.is_finite() { ahead } else { 0.0 }, 1.0);
        for (pair, reward) in self.episode.drain(..).rev() {
            let (i, row) = (pair.index, space.range(pair.state));
            g = reward + self.gamma * g;
            q[i] = if self.weights[i] == 0.0 { g } else { q[i] };
            self.weights[i] += w;
            q[i] += w / self.weights[i] * (g - q[i]);
            let best = maximum(&q[row.clone()]);
            w /= self.behaviour.policy().probability(pair);
            // A tail so unlikely that W would overflow ends here too.
            if row.into_iter().find(|&other| q[other] == best) != Some(i) || w > 1e250 {
                break;
            }
        }
    }

    /// A pair that has no estimate is shown 1 below the lowest that there is.
    fn table(&self) -> Table {
        let known = self.q.iter().copied().filter(|q| q.is_finite());
        let floor = known.reduce(f64::min).map_or(0.0, |lowest| lowest - 1.0);
        Table::Pairs(self.q.iter().map(|q| q.max(floor)).collect())
    }

    fn start(&mut self, rng: &mut Generator) {
        self.episode.clear();
        if let Some(q) = self.initial.as_ref().and_then(|first| first.draw(self.q.len(), rng)) {
            self.q = q;
        }
    }

    fn needs_episodes(&self) -> bool {
        true
    }

    fn fits(&self, space: &Space) -> bool {
        self.behaviour.space() == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl OffPolicyControl {
    /// A learner that acts by `behaviour`. Without `initial`, a pair is not greedy before its first
    /// update, which avoids the trap of high first estimates.
    pub fn new(
        behaviour: &Policy,
        gamma: Discount,
        initial: Option<Initial>,
    ) -> Result<Self, Error> {
        let pairs = behaviour.space().pairs();
        let q = initial.as_ref().map(|initial| initial.entries(pairs)).transpose()?;
        Ok(Self {
            gamma: gamma.get(),
            behaviour: PolicySampler::new(behaviour),
            initial,
            q: q.unwrap_or_else(|| vec![f64::NEG_INFINITY; pairs]),
            weights: vec![0.0; pairs],
            episode: Vec::new(),
        })
    }
}
