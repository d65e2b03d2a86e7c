//! Random models.

use super::{check, check_size, model};
use crate::{Error, Model, limits};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use rl_core::{Rows, Space};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The pairs drawn from one stream. Fixed, so that the model does not depend on the threads.
const BLOCK: usize = 4096;

/// A random model, for tests and benchmarks.
///
/// Each pair has a few distinct successors drawn uniformly, probabilities drawn uniformly from all
/// that sum to 1, and a reward uniform on [0, 1). The task never ends. γ = 0.95.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Garnet {
    /// The number of states. Default: 100.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub states: usize,
    /// The number of actions in each state. Default: 4.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub actions: usize,
    /// The number of successors of each pair. Default: 5.
    #[schemars(range(min = 1, max = limits::STATES))]
    pub successors: usize,
    /// Which model is drawn. Default: 0.
    pub seed: u64,
}

impl Default for Garnet {
    fn default() -> Self {
        Self { states: 100, actions: 4, successors: 5, seed: 0 }
    }
}

impl Garnet {
    /// Draws the model.
    pub fn build(&self) -> Result<Model, Error> {
        let [states, actions, successors] =
            [self.states, self.actions, self.successors].map(|n| n as f64);
        check("states", "at least 1", states, 1.0..)?;
        check("actions", "at least 1", actions, 1.0..)?;
        check("successors", "between 1 and the number of states", successors, 1.0..=states)?;
        check_size("states", states, states * actions * successors)?;

        let (pairs, width) = (self.states * self.actions, self.successors);
        let (mut next, mut probability) = (vec![0; pairs * width], vec![0.0; pairs * width]);
        let mut reward = vec![0.0; pairs];
        let entries = BLOCK.saturating_mul(width);
        (
            next.par_chunks_mut(entries),
            probability.par_chunks_mut(entries),
            reward.par_chunks_mut(BLOCK),
        )
            .into_par_iter()
            .enumerate()
            .for_each_init(
                || vec![0; self.states.div_ceil(64)],
                |taken, (block, (next, probability, reward))| {
                    let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
                    rng.set_stream(block as u64);
                    next.chunks_mut(width)
                        .for_each(|row| self.draw_successors(row, taken, &mut rng));
                    probability.chunks_mut(width).for_each(|row| draw_chances(row, &mut rng));
                    reward.fill_with(|| rng.random());
                },
            );
        let offsets = (0..=pairs).map(|pair| (pair * width) as u32).collect();
        let space = Space::uniform(self.states, self.actions)?;
        model(Rows::from_csr(&space, offsets, next, probability, reward)?.build()?, 0.95)
    }

    /// Floyd's sampling without replacement. `taken` has a bit for each state, and is left clear.
    fn draw_successors(&self, row: &mut [u32], taken: &mut [u64], rng: &mut ChaCha8Rng) {
        let first = (self.states - row.len()) as u32;
        for (next, highest) in row.iter_mut().zip(first..) {
            let drawn = rng.random_range(0..=highest);
            *next =
                if taken[drawn as usize / 64] >> (drawn % 64) & 1 == 0 { drawn } else { highest };
            taken[*next as usize / 64] |= 1 << (*next % 64);
        }
        row.iter().for_each(|&next| taken[next as usize / 64] = 0);
        row.sort_unstable();
    }
}

/// The gaps between uniform cuts of the unit interval.
fn draw_chances(row: &mut [f64], rng: &mut ChaCha8Rng) {
    let last = row.len() - 1;
    row[..last].fill_with(|| rng.random());
    row[..last].sort_unstable_by_key(|cut| cut.to_bits());
    row[last] = 1.0;
    for gap in (1..=last).rev() {
        row[gap] -= row[gap - 1];
    }
}
