//! The Markov reward process that a policy induces.

use crate::{Error, Mdp, Policy, Row};

/// P_π and r_π, where P_π(s, s′) = Σₐ π(a | s) p(s′ | s, a) and r_π(s) = Σₐ π(a | s) r(s, a).
///
/// Rows are sparse, sorted and free of repeats. They leave out terminated outcomes, so a row sums
/// to the chance that the episode goes on.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    offsets: Vec<usize>,
    next: Vec<u32>,
    probability: Vec<f64>,
    rewards: Vec<f64>,
}

impl Chain {
    /// Averages the model's rows over the policy.
    pub fn new(mdp: &Mdp, policy: &Policy) -> Result<Self, Error> {
        policy.check(mdp)?;
        let mut chain =
            Self { offsets: vec![0], next: vec![], probability: vec![], rewards: vec![] };
        let mut row = Vec::new();
        for state in 0..mdp.states() {
            let mut reward = 0.0;
            for (pair, share) in policy.choices(state) {
                reward += share * mdp.reward(pair.index);
                row.extend(mdp.row(pair.index).iter().map(|(next, p)| (next as u32, share * p)));
            }
            row.sort_by_key(|&(next, _)| next);
            for same in row.chunk_by(|a, b| a.0 == b.0) {
                chain.next.push(same[0].0);
                chain.probability.push(same.iter().map(|&(_, p)| p).sum());
            }
            row.clear();
            chain.offsets.push(chain.next.len());
            chain.rewards.push(reward);
        }
        Ok(chain)
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.rewards.len()
    }

    /// One row of P_π.
    #[inline]
    pub fn row(&self, state: usize) -> Row<'_> {
        let range = self.offsets[state]..self.offsets[state + 1];
        Row { next: &self.next[range.clone()], probability: &self.probability[range] }
    }

    /// The vector r_π.
    pub fn rewards(&self) -> &[f64] {
        &self.rewards
    }
}
