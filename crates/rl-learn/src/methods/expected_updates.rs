//! One-step TD methods without their noise (Sutton and Barto, figures 11.2, 11.5 and 11.6).

use crate::{Agent, LinearV, Prediction, Rate, Schedule, Table, Transition, Values};
use rl_core::{Chain, Error, FeatureMatrix, Features, Generator, Mdp, Pair, PolicySampler, Space};
use std::sync::Arc;

/// Which method's expected update is made. δ̄ = r_π + γP_π V − V is the expected TD error of a state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Expected {
    /// w ← w + α Σ μ(s) δ̄(s) x(s), which the book calls semi-gradient DP.
    Td,
    /// The expectation of [`Tdc`](crate::Tdc), with this step size β.
    Tdc(Schedule),
    /// Like `Td` with μ·m in place of μ, for the expected emphasis m. That starts at 1, and after each
    /// sweep μ·m ← μ + γP_πᵀ(μ·m).
    EmphaticTd,
}

/// An agent that ignores what happens, and at each step makes a method's expected update from the
/// model: one sweep over states weighted by a distribution μ.
///
/// This is the path that the sampled method follows on average, as its step sizes shrink.
#[derive(Clone, Debug)]
pub struct ExpectedUpdates {
    method: Expected,
    gamma: f64,
    chain: Arc<Chain>,
    mu: Arc<[f64]>,
    policy: PolicySampler,
    values: LinearV,
    alpha: Rate,
    beta: Rate,
    h: Vec<f64>,
    /// μ·m.
    emphasis: Vec<f64>,
}

impl ExpectedUpdates {
    fn sweep(&mut self) {
        let (x, chain) = (self.values.features().clone(), &*self.chain);
        let (v, guesses) = (x.values(self.values.as_slice()), x.values(&self.h));
        let (alpha, beta, w) =
            (self.alpha.visit(0), self.beta.visit(0), self.values.as_mut_slice());
        let mut emphasis = self.mu.to_vec();
        for (s, &mu) in self.mu.iter().enumerate() {
            let delta = chain.rewards()[s] + self.gamma * chain.row(s).dot(&v) - v[s];
            x.add(s, alpha * self.emphasis[s] * delta, w);
            let onward = chain.row(s).iter().map(|(next, p)| (next, self.gamma * p));
            match self.method {
                Expected::Td => {}
                Expected::Tdc(_) => {
                    onward.for_each(|(next, p)| x.add(next, -alpha * mu * p * guesses[s], w));
                    x.add(s, beta * mu * (delta - guesses[s]), &mut self.h);
                }
                Expected::EmphaticTd => {
                    onward.for_each(|(next, p)| emphasis[next] += p * self.emphasis[s]);
                }
            }
        }
        self.emphasis = emphasis;
    }

    /// An agent for the values of `settings.policy`, with `settings.initial` as w. `distribution` is μ:
    /// the share of its time that the behaviour policy spends in each state.
    pub fn new(
        method: Expected,
        settings: &Prediction,
        mdp: &Mdp,
        features: FeatureMatrix,
        distribution: Vec<f64>,
    ) -> Result<Self, Error> {
        Error::check_length("shares of states", mdp.states(), distribution.len())?;
        let beta = if let Expected::Tdc(beta) = method { beta } else { settings.alpha };
        Ok(Self {
            method,
            gamma: settings.gamma.get(),
            chain: Chain::new(mdp, &settings.policy)?.into(),
            mu: distribution.as_slice().into(),
            policy: PolicySampler::new(&settings.policy),
            h: vec![0.0; features.count()],
            values: LinearV::new(mdp.space(), features, &settings.initial, settings.alpha)?,
            alpha: Rate::step_size(settings.alpha, 1)?,
            beta: Rate::step_size(beta, 1)?,
            emphasis: distribution,
        })
    }
}

impl Agent for ExpectedUpdates {
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.policy.sample(state, rng)
    }

    /// For a schedule, a sweep is both a step and an episode.
    fn learn(&mut self, _: &Transition, _: &mut Generator) {
        self.sweep();
        self.alpha.tick(true);
        self.beta.tick(true);
    }

    fn table(&self) -> Table {
        self.values.table()
    }

    fn weights(&self) -> Vec<f64> {
        self.values.weights()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.values.start(rng);
    }

    fn fits(&self, space: &Space) -> bool {
        self.policy.space() == space
    }
}
