//! n-step Q(σ), and tree backup as its case σ = 0 (Sutton and Barto, §7.5 and §7.6).

use crate::parts::ratios::ratios;
use crate::parts::schedule::require;
use crate::{
    ActionValues, Agent, Behaviour, Control, Explorer, Table, TabularQ, Transition, Values,
};
use rl_core::{Error, Generator, Pair, Policy, PolicySampler, Probability, Space, bellman};
use std::collections::VecDeque;

/// Q(σ) learns about a policy π while acting by b. Its n-step return is built backwards by
/// G = r + γ[(σρ′ + (1 − σ)·π(a′ | s′))·(G′ − Q(s′, a′)) + Σ π(a | s′) Q(s′, a)], where ρ′ = π/b for the
/// next pair, and G′ = Q(s′, a′) after n steps. Then Q(s, a) ← Q(s, a) + α(G − Q(s, a)).
///
/// σ = 0 is tree backup, which needs no ratios, and σ = 1 is importance sampling with control variates.
/// For any σ the expected update vanishes at q_π. By default π is greedy, with ties split evenly, and b
/// explores as the settings say. If π is fixed, the agent's table holds V(s) = Σ π(a | s) Q(s, a).
#[derive(Clone, Debug)]
pub struct QSigma {
    gamma: f64,
    sigma: f64,
    n: usize,
    q: TabularQ,
    target: Option<Policy>,
    behaviour: Option<PolicySampler>,
    explorer: Explorer,
    /// b(a | s) of the last choice.
    chance: f64,
    /// The steps that wait for their update, each with its reward and b(a | s).
    window: VecDeque<(Pair, f64, f64)>,
}

impl Agent for QSigma {
    #[inline(always)]
    fn learn(&mut self, step: &Transition, _: &mut Generator) {
        self.window.push_back((step.pair, step.reward, self.chance));
        while self.window.len() == self.n || step.ends() && !self.window.is_empty() {
            let mut ahead = step.ahead(self.value(step.next));
            for &(pair, reward, b) in self.window.range(1..).rev() {
                let weight = self.probability(pair) * (self.sigma / b + 1.0 - self.sigma);
                let error = reward + self.gamma * ahead - self.q.get(pair);
                ahead = weight * error + self.value(pair.state);
            }
            if let Some((pair, reward, _)) = self.window.pop_front() {
                self.q.update(pair, reward + self.gamma * ahead - self.q.get(pair));
            }
        }
        self.q.tick(step.ends());
        Behaviour::<TabularQ>::tick(&mut self.explorer, step.ends());
    }

    #[inline(always)]
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        let pair;
        (pair, self.chance) = match &self.behaviour {
            Some(behaviour) => {
                let pair = behaviour.sample(state, rng);
                (pair, behaviour.policy().probability(pair))
            }
            None if self.sigma == 0.0 => (self.explorer.choose(&self.q, state, rng), 1.0),
            None => self.explorer.choose_with_chance(&self.q, state, rng),
        };
        pair
    }

    fn table(&self) -> Table {
        let q = self.q.table();
        let v = self.target.as_ref().and_then(|pi| bellman::v_from_q(pi, q.as_slice()).ok());
        v.map_or(q, Table::States)
    }

    fn start(&mut self, rng: &mut Generator) {
        self.q.start(rng);
        self.window.clear();
    }

    fn fits(&self, space: &Space) -> bool {
        self.q.space() == space
    }

    #[inline(always)]
    fn is_sound(&self) -> bool {
        true
    }
}

impl QSigma {
    /// A learner of q\* that has seen nothing yet. A step takes time linear in n.
    pub fn new(
        space: &Space,
        settings: &Control,
        n: usize,
        sigma: Probability,
    ) -> Result<Self, Error> {
        require(n > 0, "the number of steps n", "at least 1", 0.0)?;
        Ok(Self {
            gamma: settings.gamma.get(),
            sigma: sigma.get(),
            n,
            q: TabularQ::new(space, &settings.initial, settings.alpha)?,
            target: None,
            behaviour: None,
            explorer: Explorer::new(settings.exploration, space)?,
            chance: 1.0,
            window: VecDeque::new(),
        })
    }

    /// The same learner acting by a fixed policy, and learning about `target` if there is one. The
    /// behaviour must be able to take every action that the target does.
    pub fn following(self, behaviour: &Policy, target: Option<Policy>) -> Result<Self, Error> {
        if behaviour.space() != self.q.space() {
            return Err(Error::Invalid("the policy was made for other states or actions".into()));
        }
        ratios(target.as_ref().unwrap_or(behaviour), behaviour)?;
        Ok(Self { behaviour: Some(PolicySampler::new(behaviour)), target, ..self })
    }

    /// π(a | s).
    #[inline(always)]
    fn probability(&self, pair: Pair) -> f64 {
        let (row, best) = (self.q.table.row(pair.state), self.q.max(pair.state));
        match &self.target {
            Some(policy) => policy.probability(pair),
            None if self.q.get(pair) == best => {
                1.0 / row.iter().filter(|&&q| q == best).count() as f64
            }
            None => 0.0,
        }
    }

    /// Σ π(a | s) Q(s, a).
    #[inline(always)]
    fn value(&self, state: usize) -> f64 {
        match &self.target {
            Some(policy) => policy.choices(state).map(|(pair, p)| p * self.q.get(pair)).sum(),
            None => self.q.max(state),
        }
    }
}
