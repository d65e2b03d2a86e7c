//! The linear system behind policy evaluation, open to inspection.

use crate::Error;
use crate::graph::closed_classes;
use crate::model::{Model, Tables};
use faer::linalg::solvers::DenseSolveCore;
use rl_core::{Discount, Mdp, Policy};

/// The system A v = B, with A = I − γP_π and B = r_π, whose solution is the policy's values.
///
/// This is for looking at; [`Method::Direct`](crate::Method::Direct) solves it without forming a
/// dense matrix. A terminal state has a row and column of I, and 0 in B.
///
/// ```
/// use rl_core::{Discount, Mdp, Outcome, Policy};
/// use rl_plan::System;
///
/// let mut model = Mdp::builder();
/// model.add(0, "go", Outcome::to(1).reward(3.0)).add(1, "go", Outcome::to(1).reward(1.0));
/// let mdp = model.build()?;
///
/// let system = System::new(&mdp, &Policy::uniform(mdp.space()), Discount::new(0.5)?)?;
/// assert_eq!(system.a()?, [[1.0, -0.5], [0.0, 0.5]]);
/// assert_eq!(system.b(), [3.0, 1.0]);
/// assert_eq!(system.inverse()?, [[1.0, 1.0], [0.0, 2.0]]);
/// # Ok::<(), rl_plan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct System {
    chain: Tables,
    rewards: Vec<f64>,
}

impl System {
    /// The most states for which a dense matrix is formed, at 200 MB.
    pub const MAX_DENSE: usize = 5_000;

    /// Sets up the system of a policy.
    pub fn new(mdp: &Mdp, policy: &Policy, gamma: Discount) -> Result<Self, Error> {
        policy.check(mdp)?;
        let (chain, mut rewards) =
            (Model::new(mdp, gamma.get()).follow(policy), vec![0.0; mdp.states()]);
        let model = chain.model();
        model.state_pairs().for_each(|(state, row)| rewards[state] = model.rows.reward[row]);
        Ok(Self { chain, rewards })
    }

    /// The matrix A, by rows.
    pub fn a(&self) -> Result<Vec<Vec<f64>>, Error> {
        self.dense().map(|dense| rows(&dense))
    }

    /// The vector B.
    pub fn b(&self) -> &[f64] {
        &self.rewards
    }

    /// A⁻¹, by rows. Entry (s, s′) is the expected discounted number of visits to s′ from s.
    pub fn inverse(&self) -> Result<Vec<Vec<f64>>, Error> {
        let (dense, chain) = (self.dense()?, self.chain.model());
        if chain.gamma == 1.0 && closed_classes(&chain, &chain.first_policy()).nodes() > 0 {
            return Err(Error::Unfit(
                "I − γP has no inverse, because at γ = 1 the policy may go on for ever; \
                 use a discount below 1, or evaluate the policy without the inverse"
                    .into(),
            ));
        }
        let inverse = dense.partial_piv_lu().inverse();
        if inverse.is_all_finite() { Ok(rows(&inverse)) } else { Err(Error::IllConditioned) }
    }

    fn dense(&self) -> Result<faer::Mat<f64>, Error> {
        let states = self.rewards.len();
        if states > Self::MAX_DENSE {
            return Err(Error::Unfit(format!(
                "a dense matrix of {states} states is more than the {} allowed; \
                 `direct` and `auto` find the values without one",
                Self::MAX_DENSE
            )));
        }
        let (chain, mut dense) = (self.chain.model(), faer::Mat::identity(states, states));
        for (state, row) in chain.state_pairs() {
            // The diagonal is the sum of what leaves the state, which keeps a small one accurate.
            dense[(state, state)] = chain.exit(row);
            for (next, p) in chain.row(row).iter().filter(|&(next, _)| next != state) {
                dense[(state, next)] -= chain.gamma * p;
                dense[(state, state)] += chain.gamma * p;
            }
        }
        Ok(dense)
    }
}

fn rows(matrix: &faer::Mat<f64>) -> Vec<Vec<f64>> {
    // Adding 0 turns −0 into 0.
    matrix.row_iter().map(|row| row.iter().map(|entry| entry + 0.0).collect()).collect()
}
