//! Monte Carlo prediction and control (Sutton and Barto, §5.1, §5.3 and §5.4).

use crate::parts::episode::Episode;
use crate::{
    Behaviour, Bootstrap, Control, ExpectedSarsa, Kernel, Learner, Method, Prediction, Predictor,
    Tabular, Td, Values, Visits,
};
use rl_core::{Error, Generator, Observation, Policy, PolicySampler, Space, Transition};

/// When an episode ends, each visit has the return Gₜ = rₜ₊₁ + γGₜ₊₁. Then, in time order,
/// δ = Gₜ − Q(sₜ, aₜ) and Q(sₜ, aₜ) ← Q(sₜ, aₜ) + αδ, or the same for V.
///
/// With [`Schedule::AVERAGE`](crate::Schedule::AVERAGE) an estimate is the mean of its returns, which
/// is also what batch Monte Carlo arrives at. An episode that is cut short takes the estimate of the
/// state it stopped in as its last return, unless [`bootstrap`](Self::bootstrap) is off.
#[derive(Clone, Debug)]
pub struct MonteCarlo<M, S = usize> {
    /// Whether an episode that is cut short ends with an estimate, as it does by default, and not with 0.
    pub bootstrap: bool,
    /// Values the state where an episode is cut short.
    one_step: M,
    episode: Episode<S>,
    /// A policy to follow in each state until it has been updated, and which states have.
    opening: Option<(PolicySampler, Vec<bool>)>,
    /// Set where the one-step method is known, since the step itself is written for any.
    kernel: fn(&Self, Tabular, f64) -> Option<Kernel>,
}

impl<M: Bootstrap<V, B>, V: Values, B: Behaviour<V>> Method<V, B> for MonteCarlo<M, V::State> {
    #[inline(always)]
    fn learn(&mut self, q: &mut V, pi: &mut B, step: &Transition<V::State>, rng: &mut Generator) {
        self.episode.push(step);
        if !step.ends() {
            return;
        }
        let gamma = self.one_step.gamma();
        let mut g = if self.bootstrap { self.one_step.ahead(q, pi, step, rng) } else { 0.0 };
        let returns = self.episode.targets(|reward| {
            g = reward + gamma * g;
            g
        });
        for visit in returns {
            let pair = visit.pair(q.space());
            let delta = visit.value - q.get(pair);
            q.update(pair, delta);
            if let Some((_, updated)) = &mut self.opening {
                updated[pair.state.index()] = true;
            }
        }
        self.episode.clear();
    }

    #[inline(always)]
    fn chosen(&mut self, state: V::State, rng: &mut Generator) -> Option<usize> {
        let (policy, updated) = self.opening.as_ref()?;
        std::hint::cold_path();
        (!updated[state.index()]).then(|| policy.sample(state, rng).index)
    }

    fn start(&mut self, _: &V) {
        self.episode.clear();
    }

    fn on_policy(&self) -> bool {
        self.one_step.on_policy()
    }

    fn needs_episodes(&self) -> bool {
        true
    }

    fn kernel(&self, q: &V, pi: &B) -> Option<Kernel> {
        // A kernel trusts every pair that it is given, so it takes none from an opening policy.
        self.opening.is_none().then(|| (self.kernel)(self, q.tabular()?, pi.epsilon()?))?
    }
}

impl MonteCarlo<Td> {
    /// Monte Carlo prediction, which converges to v_π.
    pub fn prediction(settings: &Prediction, visits: Visits) -> Result<Predictor<Self>, Error> {
        let episode = Episode::of_states(visits, settings.policy.space());
        Ok(Td::new(settings)?.map_method(|one_step| Self {
            bootstrap: true,
            one_step,
            episode,
            opening: None,
            kernel: |_, _, _| None,
        }))
    }
}

impl MonteCarlo<ExpectedSarsa> {
    /// On-policy Monte Carlo control. With a constant ε it aims at the values of the best ε-greedy
    /// policy. With ε = 0 and [`Restarts::EachEpisode`](crate::Restarts::EachEpisode) it is Monte
    /// Carlo with exploring starts, which aims at q\*.
    pub fn control(
        space: &Space,
        settings: &Control,
        visits: Visits,
    ) -> Result<Learner<Self>, Error> {
        let (learner, episode) =
            (ExpectedSarsa::new(space, settings)?, Episode::of_pairs(visits, space));
        Ok(learner.map_method(|one_step| Self {
            bootstrap: true,
            one_step,
            episode,
            opening: None,
            kernel: |method, q, epsilon| Kernel::epsilon_greedy(method.clone(), q, epsilon),
        }))
    }
}

impl Learner<MonteCarlo<ExpectedSarsa>> {
    /// The same learner, following `policy` in each state until its first update there.
    pub fn starting_from(mut self, policy: &Policy) -> Result<Self, Error> {
        let space = policy.space();
        if space != self.values.space() {
            return Err(Error::Invalid("the policy was made for other states or actions".into()));
        }
        self.method.opening = Some((PolicySampler::new(policy), vec![false; space.states()]));
        Ok(self)
    }
}
