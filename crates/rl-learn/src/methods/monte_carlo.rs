//! Learning from whole episodes: Monte Carlo prediction and control, and the off-line λ-return.

use crate::parts::episode::Episode;
use crate::parts::one_step::OneStep;
use crate::{Agent, Control, Prediction, Table, Td, TdControl, Transition, Visits, rules};
use rl_core::{Error, Generator, Pair, Policy, PolicySampler, Probability, Space};

/// When an episode ends, moves the estimate of each visit toward its return Gₜ = rₜ₊₁ + γGₜ₊₁.
///
/// The updates are made in time order. With [`Schedule::AVERAGE`](crate::Schedule::AVERAGE) an
/// estimate is the mean of its returns, which is also what batch Monte Carlo arrives at. An episode
/// that is cut short takes the estimate of the state it stopped in as its last return.
#[derive(Clone, Debug)]
pub struct MonteCarlo<A> {
    base: A,
    lambda: f64,
    episode: Episode,
    /// A policy to follow in each state until it has been updated, and which states have.
    opening: Option<(PolicySampler, Vec<bool>)>,
}

impl MonteCarlo<Td> {
    /// Monte Carlo prediction, which converges to v_π.
    pub fn prediction(settings: &Prediction, visits: Visits) -> Result<Self, Error> {
        let episode = Episode::new(visits, settings.policy.space().states());
        Ok(Self { base: Td::new(settings)?, lambda: 1.0, episode, opening: None })
    }

    /// The off-line λ-return algorithm: Gₜ = rₜ₊₁ + γ[(1 − λ)V(sₜ₊₁) + λGₜ₊₁], all from the table as
    /// it stands when the episode ends. It converges to v_π, and at λ = 1 is every-visit Monte Carlo.
    pub fn lambda_return(settings: &Prediction, lambda: Probability) -> Result<Self, Error> {
        Ok(Self { lambda: lambda.get(), ..Self::prediction(settings, Visits::Every)? })
    }
}

impl MonteCarlo<TdControl> {
    /// On-policy Monte Carlo control. With a constant ε it aims at the values of the best ε-greedy
    /// policy. With ε = 0 and [`Restarts::EachEpisode`](crate::Restarts::EachEpisode) it is Monte
    /// Carlo with exploring starts, which aims at q\*.
    pub fn control(space: &Space, settings: &Control, visits: Visits) -> Result<Self, Error> {
        let (base, episode) =
            (TdControl::expected_sarsa(space, settings)?, Episode::new(visits, space.pairs()));
        Ok(Self { base, lambda: 1.0, episode, opening: None })
    }

    /// The same learner, following `policy` in each state until its first update there.
    pub fn starting_from(self, policy: &Policy) -> Result<Self, Error> {
        let space = policy.space();
        if space != self.base.q.space() {
            return Err(Error::Invalid("the policy was made for other states or actions".into()));
        }
        Ok(Self {
            opening: Some((PolicySampler::new(policy), vec![false; space.states()])),
            ..self
        })
    }
}

/// Learns from the finished episode, after which comes the value `ahead`.
#[inline(never)]
fn finish<A: OneStep>(agent: &mut MonteCarlo<A>, mut ahead: f64) {
    let MonteCarlo { base, lambda, episode, opening } = agent;
    for step in episode.steps.iter_mut().rev() {
        step.value = rules::target(step.value, base.gamma(), ahead);
        ahead = step.value;
        if *lambda < 1.0 {
            ahead = (1.0 - *lambda) * base.estimate(step.pair) + *lambda * ahead;
        }
    }
    for step in episode.steps.iter().filter(|step| step.counts) {
        base.update(step.pair, step.value);
        if let Some((_, updated)) = opening {
            updated[step.pair.state] = true;
        }
    }
    episode.clear();
}

impl<A: OneStep> Agent for MonteCarlo<A> {
    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        match &mut self.opening {
            Some((policy, updated)) if !updated[state] => policy.sample(state, rng),
            _ => self.base.act(state, rng),
        }
    }

    #[inline(always)]
    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        self.episode.push(step, A::entry(step.pair));
        if step.ends() {
            let ahead = self.base.ahead(step, rng);
            finish(self, ahead);
        }
        self.base.tick(step.ends());
    }

    fn table(&self) -> Table {
        self.base.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.base.start(rng);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.base.values(space)
    }

    fn needs_episodes(&self) -> bool {
        true
    }
}
