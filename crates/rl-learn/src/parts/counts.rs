//! What model-based explorers share: counts of what has happened, and backward induction.

use crate::parts::greedy::{self, Among};
use crate::{Horizon, Transition};
use rl_core::{Discount, Error, Generator, Pair, Space};

/// The visits, rewards and outcomes of each of the model's own pairs, over all steps of the horizon.
#[derive(Clone, Debug)]
pub(crate) struct Counts {
    pub(crate) layers: Layers,
    pub(crate) visits: Vec<f64>,
    /// The sum of each pair's rewards.
    pub(crate) rewards: Vec<f64>,
    /// A row for each pair, with a count for each outcome.
    counts: Vec<f64>,
    /// One for each state of a layer and, if an episode can end early, one for that.
    pub(crate) outcomes: usize,
}

impl Counts {
    /// The most counts that a run keeps.
    const MAX: usize = 4_000_000;

    pub(crate) fn new(horizon: &Horizon, gamma: Discount) -> Result<Self, Error> {
        let pairs = horizon.original().pairs();
        let outcomes = horizon.width() + usize::from(horizon.ends_early());
        if pairs.saturating_mul(outcomes) > Self::MAX {
            return Err(Error::Invalid(format!(
                "this method counts {outcomes} outcomes for each of {pairs} pairs, and the limit is {} in all",
                Self::MAX
            )));
        }
        let (visits, counts) = (vec![0.0; pairs], vec![0.0; pairs * outcomes]);
        let layers = Layers::new(horizon, gamma);
        Ok(Self { layers, rewards: visits.clone(), visits, counts, outcomes })
    }

    pub(crate) fn of(&self, pair: usize) -> &[f64] {
        &self.counts[pair * self.outcomes..][..self.outcomes]
    }

    #[inline]
    pub(crate) fn record(&mut self, step: &Transition) {
        let Layers { width, steps, .. } = self.layers;
        let pair = step.pair.index % self.visits.len();
        let outcome = if step.next == (steps + 1) * width { width } else { step.next % width };
        self.visits[pair] += 1.0;
        self.rewards[pair] += step.reward;
        self.counts[pair * self.outcomes + outcome.min(self.outcomes - 1)] += 1.0;
    }

    /// Fills `q` from the last step to the first. `backup` is given the step, one of the model's own
    /// pairs, and the values of the next layer.
    #[inline]
    pub(crate) fn plan(&self, q: &mut [f64], backup: impl Fn(usize, usize, &[f64]) -> f64) {
        let Layers { ref space, width, steps, .. } = self.layers;
        let mut next = vec![0.0; width];
        for step in (0..steps).rev() {
            let [from, to] = [step, step + 1].map(|at| space.offsets()[at * width] as usize);
            for (q, pair) in q[from..to].iter_mut().zip(from % self.visits.len()..) {
                *q = backup(step, pair, &next);
            }
            for (value, state) in next.iter_mut().zip(step * width..) {
                *value = greedy::maximum(&q[space.range(state)]);
            }
        }
    }
}

/// What a learner is told of a [`Horizon`]: its shape and the range of its rewards.
#[derive(Clone, Debug)]
pub(crate) struct Layers {
    pub(crate) space: Space,
    pub(crate) gamma: f64,
    pub(crate) width: usize,
    pub(crate) steps: usize,
    /// For each step and the end, the most that the rest of an episode can be worth.
    pub(crate) ceilings: Vec<f64>,
    /// For each, the width of the range of what it can be worth.
    pub(crate) spans: Vec<f64>,
}

impl Layers {
    pub(crate) fn new(horizon: &Horizon, gamma: Discount) -> Self {
        let (steps, gamma, (least, most)) = (horizon.steps(), gamma.get(), horizon.rewards());
        let remaining = |reward: f64| {
            let mut sums = vec![0.0; steps + 1];
            (0..steps).rev().for_each(|step| sums[step] = reward + gamma * sums[step + 1]);
            sums
        };
        let (space, width) = (horizon.mdp().space().clone(), horizon.width());
        let (ceilings, spans) = (remaining(most), remaining(most - least));
        Self { space, gamma, width, steps, ceilings, spans }
    }

    /// A pair with the largest value in `q`. Ties break uniformly.
    #[inline]
    pub(crate) fn greedy(&self, q: &[f64], state: usize, rng: &mut Generator) -> Pair {
        let row = self.space.range(state);
        let slot = greedy::pick(&q[row.clone()], Among::Greedy, rng.word());
        self.space.pair_in(state, row.start + slot)
    }
}

/// Σ a·b, as far as the shorter goes.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
