//! Making the agents that explore by design, and those that learn off-policy from long returns.

use super::agents::Maker;
use super::{Learner, Target};
use crate::Error;
use crate::config;
use rl_core::{Discount, Payout, Probability, Space};
use rl_learn::{Agent, Horizon, Initial, OffPolicyControl, Prior, Psrl, QSigma, Rtdp};

impl Maker<'_> {
    /// A bandit method for rewards from 0 to 1.
    pub(super) fn bounded<A: Agent + Clone + Send + Sync + 'static>(
        &self,
        target: Target,
        make: impl FnOnce(&Space) -> Result<A, rl_core::Error>,
    ) -> Result<Learner, Error> {
        Learner::bandit(self.case, target, |space, payout| match payout {
            Payout::Bernoulli => Ok(make(space)?),
            Payout::Gaussian(_) => Err(Error::input(
                "this method needs rewards from 0 to 1: give the model `rewards = \"bernoulli\"`, or try \"ucb\"",
            )),
        })
    }

    /// A method that is made for a horizon.
    pub(super) fn episodic<A: Agent + Clone + Send + Sync + 'static>(
        &self,
        make: impl FnOnce(&Horizon, Discount) -> Result<A, rl_core::Error>,
    ) -> Result<Learner, Error> {
        let Some(unrolled) = &self.case.unrolled else {
            let fault = self.setting.fault("method", "this method needs a horizon");
            return Err(fault.help("set `horizon` to the number of steps in an episode").into());
        };
        Learner::new(self.case, Target::OPTIMUM, make(&unrolled.horizon, self.case.gamma()?)?)
    }

    pub(super) fn psrl(&self, keys: &config::Psrl) -> Result<Learner, Error> {
        self.episodic(|horizon, gamma| {
            let (least, most) = horizon.rewards();
            let size = Some(most.max(-least)).filter(|&size| size > 0.0);
            let deviation = keys.prior_deviation.or(size).unwrap_or(1.0);
            let (concentration, noise) = (keys.concentration, keys.noise.unwrap_or(deviation));
            let mean = self.case.problem.objective.signed(keys.prior_mean);
            Psrl::new(horizon, gamma, Prior { concentration, mean, deviation, noise })
        })
    }

    pub(super) fn rtdp(&mut self, keys: &config::Rtdp) -> Result<Learner, Error> {
        let (case, gamma) = (self.case, self.case.gamma_for_states()?);
        if case.problem.change.is_some() {
            return Err(Error::input("this method plans in the model, which must not change"));
        }
        let mdp = case.paying(case.problem.mdp()).into_owned();
        // What a step pays if the episode goes on may come again and again; the rest comes once.
        let outcomes = || (0..mdp.pairs()).flat_map(|pair| mdp.outcomes(pair));
        let most = |last| {
            outcomes().filter(|o| o.terminated == last).fold(0.0, |most, o| o.reward.max(most))
        };
        let (onward, last) = (most(false), most(true));
        let steps = case.unrolled.as_ref().map_or(f64::INFINITY, |it| it.horizon.steps() as f64);
        let steps = steps.min((1.0 - gamma.get()).recip());
        let initial = match &keys.initial {
            Some(initial) => self.initial(initial, false)?,
            None if onward == 0.0 => Initial::Constant(last),
            None if steps.is_finite() => Initial::Constant(steps * onward + last),
            None => {
                let fault = self.setting.fault("method", "the rewards give no bound on the values");
                return Err(fault.help("set `initial` to a value that no state can beat").into());
            }
        };
        Learner::new(case, Target::OPTIMUM, Rtdp::new(mdp, gamma, &initial)?)
    }

    pub(super) fn off_policy_control(
        &mut self,
        keys: &config::OffPolicyControl,
    ) -> Result<Learner, Error> {
        let gamma = self.case.gamma_for_states()?;
        let behaviour = self.policy("behaviour", &keys.behaviour)?;
        let initial = keys.initial.as_ref().map(|spec| self.initial(spec, true)).transpose()?;
        Learner::new(self.case, Target::OPTIMUM, OffPolicyControl::new(&behaviour, gamma, initial)?)
    }

    pub(super) fn q_sigma(
        &mut self,
        keys: &config::TreeBackup,
        sigma: f64,
    ) -> Result<Learner, Error> {
        let (case, settings) = (self.case, self.control(&keys.control)?);
        let agent = QSigma::new(case.space(), &settings, keys.n, Probability::new(sigma)?)?;
        let Some(behaviour) = &keys.behaviour else {
            return Learner::new(case, Target::OPTIMUM, agent);
        };
        let Some(policy) = &keys.policy else {
            let behaviour = self.policy("behaviour", behaviour)?;
            return Learner::new(case, Target::OPTIMUM, agent.following(&behaviour, None)?);
        };
        let policy = self.policy("policy", policy)?;
        let behaviour = self.behaviour(behaviour, &policy)?;
        let agent = agent.following(&behaviour, Some(policy.clone()))?;
        Ok(Learner {
            behaviour: Some(behaviour),
            ..Learner::new(case, Target::Policy(policy), agent)?
        })
    }
}
