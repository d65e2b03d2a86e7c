//! Making the agent of each learning method from its keys.

use super::{Case, Inputs, Learner, Target};
use super::{linear, policy};
use crate::Error;
use crate::config::{self, ALPHA, Decay, EPSILON, LearnSpec, Method, PolicySpec, Setting, Values};
use rl_core::{Discount, Mdp, Payout, Policy, PolicySampler, Probability};
use rl_learn::{
    BatchTd, Clock, Control, DifferentialSarsa, DoubleQ, Dyna, ExpectedSarsa, Exploration,
    GradientBandit, Initial, LambdaReturn, MonteCarlo, NStep, OffPolicy, OffPolicyMonteCarlo,
    Prediction, PrioritizedSweeping, QLambda, QLearning, Sampling, Sarsa, SarsaLambda, Schedule,
    Td, TdLambda, Thompson, Trace, Traces, Ucb, ValueBandit, Visits,
};
use rl_learn::{Exp3, KlUcb, UcbQLearning, Ucbvi};
use rl_plan::Planner;

pub(super) fn learner(
    setting: &Setting<LearnSpec>,
    case: &Case,
    inputs: &mut Inputs,
) -> Result<Learner, Error> {
    let (mut maker, space) = (Maker { setting, case, inputs }, case.space());
    match &setting.spec.method {
        _ if setting.features().is_some() => linear::learner(maker),
        Method::Lstd(_)
        | Method::Tdc(_)
        | Method::EmphaticTd(_)
        | Method::Reinforce(_)
        | Method::ActorCritic(_) => linear::learner(maker),
        Method::Td(keys) if keys.updates != Default::default() => linear::learner(maker),

        Method::EpsilonGreedy(keys) => {
            let exploration = Exploration::EpsilonGreedy(keys.epsilon.unwrap_or(EPSILON).into());
            maker.value_bandit(exploration, keys.alpha, &keys.initial)
        }
        Method::Softmax(keys) => maker.value_bandit(
            Exploration::Softmax(keys.temperature.into()),
            keys.alpha,
            &keys.initial,
        ),
        Method::Ucb(keys) => Learner::bandit(case, Target::Means, |space, _| {
            Ok(Ucb::new(space, keys.c, step_size(keys.alpha))?)
        }),
        Method::KlUcb(keys) => maker.bounded(Target::Means, |space| KlUcb::new(space, keys.c)),
        Method::Exp3(keys) => maker.bounded(Target::Unknown, |space| {
            let pulls = setting.spec.runs.steps.or(setting.spec.runs.episodes).unwrap_or(1);
            Exp3::new(space, keys.epsilon.unwrap_or_else(|| Exp3::tuned(space.pairs(), pulls)))
        }),
        Method::Gradient(keys) => Learner::bandit(case, Target::Unknown, |space, _| {
            Ok(GradientBandit::new(space, Schedule::from(keys.alpha), keys.baseline)?)
        }),
        Method::Thompson(keys) => Learner::bandit(case, Target::Means, |space, payout| {
            let refuse =
                |keys: [&str; 2], why| keys.iter().try_for_each(|key| setting.refuse(key, why));
            Ok(match payout {
                Payout::Gaussian(noise) => {
                    refuse(["prior_wins", "prior_losses"], "is for Bernoulli arms")?;
                    match (keys.prior_mean, keys.prior_deviation) {
                        (None, None) => Thompson::flat(space, noise)?,
                        (mean, deviation) => {
                            let (mean, deviation) = (mean.unwrap_or(0.0), deviation.unwrap_or(1.0));
                            Thompson::gaussian(space, mean, deviation, noise)?
                        }
                    }
                }
                Payout::Bernoulli => {
                    refuse(["prior_mean", "prior_deviation"], "is for Gaussian arms")?;
                    Thompson::beta(space, keys.prior_wins, keys.prior_losses)?
                }
            })
        }),

        Method::Td(keys) => {
            let (settings, target) = maker.prediction(&keys.prediction, keys.alpha)?;
            match (traces(&keys.traces)?, keys.n) {
                (Some(traces), _) => Learner::logged(
                    Learner::or_replay,
                    case,
                    target,
                    TdLambda::new(&settings, traces)?,
                ),
                (_, Some(n)) => {
                    Learner::logged(Learner::or_replay, case, target, NStep::td(&settings, n)?)
                }
                _ => Learner::logged(Learner::or_replay, case, target, Td::new(&settings)?),
            }
        }
        Method::MonteCarlo(keys) => {
            let (settings, target) = maker.prediction(&keys.prediction, keys.alpha)?;
            let mut agent = MonteCarlo::prediction(&settings, keys.visits.into())?;
            agent.method.bootstrap = keys.bootstrap;
            Learner::logged(Learner::or_replay, case, target, agent)
        }
        Method::OffPolicyMonteCarlo(keys) => {
            let (settings, target) = maker.prediction(&keys.prediction, keys.alpha)?;
            let behaviour = maker.behaviour(&keys.behaviour, &settings.policy)?;
            let (sampling, visits) = (keys.sampling.into(), keys.visits.into());
            let agent = OffPolicyMonteCarlo::new(&settings, &behaviour, sampling, visits)?;
            Ok(Learner { behaviour: Some(behaviour), ..Learner::new(case, target, agent)? })
        }
        Method::LambdaReturn(keys) => {
            let (settings, target) = maker.prediction(&keys.prediction, keys.alpha)?;
            let lambda = Probability::new(keys.lambda)?;
            Learner::logged(Learner::or_replay, case, target, LambdaReturn::new(&settings, lambda)?)
        }
        Method::BatchTd(keys) => {
            let (Prediction { gamma, policy, initial, .. }, target) =
                maker.prediction(keys, None)?;
            let solve = move |chain: &Mdp| {
                let mut planner = Planner::new(chain, gamma).tolerance(Case::TOLERANCE);
                Some(planner.evaluate(&Policy::uniform(chain.space())).ok()?.values)
            };
            Learner::or_replay(case, target, BatchTd::new(&policy, &initial, solve)?)
        }
        Method::BatchMonteCarlo(keys) => {
            let (settings, target) = maker.prediction(keys, Some(config::Schedule::Average))?;
            Learner::or_replay(case, target, MonteCarlo::prediction(&settings, Visits::Every)?)
        }

        Method::Sarsa(keys) => {
            let settings = maker.control(&keys.control)?;
            let target = Target::on_policy(&settings);
            match (traces(&keys.traces)?, keys.n) {
                (Some(traces), _) => Learner::logged(
                    Learner::new,
                    case,
                    target,
                    SarsaLambda::new(space, &settings, traces)?,
                ),
                (_, Some(n)) => {
                    Learner::logged(Learner::new, case, target, NStep::sarsa(space, &settings, n)?)
                }
                _ => Learner::logged(Learner::new, case, target, Sarsa::new(space, &settings)?),
            }
        }
        Method::ExpectedSarsa(keys) => {
            let settings = maker.control(&keys.control)?;
            let target = Target::on_policy(&settings);
            match (keys.n, maker.fixed_behaviour(&keys.behaviour)?) {
                (Some(n), _) => Learner::logged(
                    Learner::new,
                    case,
                    target,
                    NStep::expected_sarsa(space, &settings, n)?,
                ),
                (_, Some(behaviour)) => {
                    let agent = ExpectedSarsa::new(space, &settings)?;
                    let policies = OffPolicy { behaviour, target: agent.policy.clone() };
                    Learner::logged(Learner::new, case, target, agent.with_policy(policies))
                }
                _ => Learner::logged(
                    Learner::new,
                    case,
                    target,
                    ExpectedSarsa::new(space, &settings)?,
                ),
            }
        }
        Method::QLearning(keys) => {
            let (settings, target) = (maker.control(&keys.control)?, Target::OPTIMUM);
            match (traces(&keys.traces)?, maker.fixed_behaviour(&keys.behaviour)?) {
                (Some(traces), _) => Learner::logged(
                    Learner::or_replay,
                    case,
                    target,
                    QLambda::new(space, &settings, traces)?,
                ),
                (_, Some(behaviour)) => Learner::logged(
                    Learner::new,
                    case,
                    target,
                    QLearning::new(space, &settings)?.with_policy(behaviour),
                ),
                _ => Learner::logged(
                    Learner::or_replay,
                    case,
                    target,
                    QLearning::new(space, &settings)?,
                ),
            }
        }
        Method::DoubleQLearning(keys) => {
            Learner::or_replay(case, Target::OPTIMUM, DoubleQ::new(space, &maker.control(keys)?)?)
        }
        Method::MonteCarloControl(keys) => {
            let settings = maker.control(&keys.control)?;
            let mut agent = MonteCarlo::control(space, &settings, keys.visits.into())?;
            if let Some(first) = &keys.initial_policy {
                agent = agent.starting_from(&maker.policy("initial_policy", first)?)?;
            }
            agent.method.bootstrap = keys.bootstrap;
            Learner::logged(Learner::new, case, Target::on_policy(&settings), agent)
        }
        Method::OffPolicyMonteCarloControl(keys) => maker.off_policy_control(keys),
        Method::TreeBackup(keys) => maker.q_sigma(keys, 0.0),
        Method::QSigma(keys) => maker.q_sigma(&keys.backup, keys.sigma),
        Method::Rtdp(keys) => maker.rtdp(keys),
        Method::Psrl(keys) => maker.psrl(keys),
        Method::Ucbvi(keys) => maker.episodic(|horizon, gamma| Ucbvi::new(horizon, gamma, keys.c)),
        Method::UcbQLearning(keys) => {
            maker.episodic(|horizon, gamma| UcbQLearning::new(horizon, gamma, keys.c))
        }
        Method::DifferentialSarsa(keys) => {
            if case.problem.bandit.is_some() || case.problem.mdp().terminates() {
                return Err(Error::input(
                    "average reward needs a task with states that never ends",
                ));
            }
            let settings = maker.control_with(&keys.control, Discount::ONE)?;
            Learner::new(
                case,
                Target::Gain,
                DifferentialSarsa::new(space, &settings, Schedule::from(keys.beta))?,
            )
        }
        Method::DynaQ(keys) => {
            let settings = maker.control(&keys.control)?;
            Learner::new(case, Target::OPTIMUM, Dyna::new(space, &settings, keys.planning_steps)?)
        }
        Method::DynaQPlus(config::DynaQPlus { dyna, kappa }) => {
            let settings = maker.control(&dyna.control)?;
            Learner::new(
                case,
                Target::OPTIMUM,
                Dyna::plus(space, &settings, dyna.planning_steps, *kappa)?,
            )
        }
        Method::PrioritizedSweeping(keys) => {
            let settings = maker.control(&keys.control)?;
            let agent =
                PrioritizedSweeping::new(space, &settings, keys.planning_steps, keys.threshold)?;
            Learner::new(case, Target::OPTIMUM, agent)
        }
    }
}

/// Checks the keys that methods share against the problem, and reads the files that they name.
pub(super) struct Maker<'a> {
    pub(super) setting: &'a Setting<LearnSpec>,
    pub(super) case: &'a Case,
    pub(super) inputs: &'a mut Inputs,
}

impl Maker<'_> {
    pub(super) fn policy(&mut self, key: &str, spec: &PolicySpec) -> Result<Policy, Error> {
        let (at, case) = (self.setting.at(key), self.case);
        match spec {
            PolicySpec::Optimal => policy::policy(spec, at, case, self.inputs),
            _ => case.repeated_policy(policy::policy(spec, at, case.original(), self.inputs)?),
        }
    }

    /// The policy that acts, which must cover the `target`.
    pub(super) fn behaviour(
        &mut self,
        spec: &PolicySpec,
        target: &Policy,
    ) -> Result<Policy, Error> {
        let behaviour = self.policy("behaviour", spec)?;
        let uncovered =
            |&pair: &_| target.probability(pair) > 0.0 && behaviour.probability(pair) == 0.0;
        let Some(pair) = self.case.space().iter().find(uncovered) else { return Ok(behaviour) };
        let pair = self.case.unrolled.as_ref().map_or(pair, |it| it.horizon.pair(pair));
        let place = self.case.original().problem.mdp().place(pair);
        let message = format!("{place}: `policy` takes this action, but `behaviour` never does");
        Err(self.setting.fault("behaviour", message).into())
    }

    /// The fixed policy that a control method acts by, if it has one.
    pub(super) fn fixed_behaviour(
        &mut self,
        spec: &Option<PolicySpec>,
    ) -> Result<Option<PolicySampler>, Error> {
        let policy = spec.as_ref().map(|spec| self.policy("behaviour", spec)).transpose()?;
        Ok(policy.as_ref().map(PolicySampler::new))
    }

    /// The first estimates. The config gives them in the user's sign.
    pub(super) fn initial(
        &mut self,
        spec: &config::Initial,
        by_pair: bool,
    ) -> Result<Initial, Error> {
        let signed = |x| self.case.problem.objective.signed(x);
        let uniform =
            |a: f64, b| Initial::Uniform(signed(a).min(signed(b)), signed(a).max(signed(b)));
        Ok(match spec {
            config::Initial::Random => uniform(0.0, 1.0),
            config::Initial::Uniform { from, to } => uniform(*from, *to),
            config::Initial::Values(Values::Constant(x)) => Initial::Constant(signed(*x)),
            config::Initial::Values(values) => {
                let at = self.setting.at("initial");
                let values =
                    policy::values(values, at, self.case.original(), self.inputs, by_pair)?;
                let values = self.case.repeated(values, by_pair);
                Initial::Given(values.into_iter().map(signed).collect())
            }
        })
    }

    fn value_bandit(
        &mut self,
        exploration: Exploration,
        alpha: Option<config::Schedule>,
        initial: &config::Initial,
    ) -> Result<Learner, Error> {
        Learner::bandit(self.case, Target::Means, |space, _| {
            Ok(ValueBandit::new(
                space,
                exploration,
                step_size(alpha),
                &self.initial(initial, true)?,
            )?)
        })
    }

    pub(super) fn prediction(
        &mut self,
        keys: &config::Prediction,
        alpha: Option<config::Schedule>,
    ) -> Result<(Prediction, Target), Error> {
        let gamma = self.case.gamma_for_states()?;
        let policy = match &self.case.problem.log {
            Some(log) => {
                self.setting.refuse(
                    "policy",
                    "is not used on a log, which gives the values of the policy that it recorded",
                )?;
                log.policy()?
            }
            None => self.policy("policy", &keys.policy)?,
        };
        let (target, initial) =
            (Target::Policy(policy.clone()), self.initial(&keys.initial, false)?);
        Ok((Prediction { gamma, alpha: step_size(alpha), policy, initial }, target))
    }

    pub(super) fn control(&mut self, keys: &config::Control) -> Result<Control, Error> {
        self.control_with(keys, self.case.gamma_for_states()?)
    }

    fn control_with(&mut self, keys: &config::Control, gamma: Discount) -> Result<Control, Error> {
        let exploration = match keys.temperature {
            Some(temperature) => Exploration::Softmax(temperature.into()),
            None => Exploration::EpsilonGreedy(keys.epsilon.unwrap_or(EPSILON).into()),
        };
        let initial = self.initial(&keys.initial, true)?;
        Ok(Control { gamma, alpha: step_size(keys.alpha), exploration, initial })
    }
}

fn step_size(alpha: Option<config::Schedule>) -> Schedule {
    alpha.unwrap_or(ALPHA).into()
}

/// `None` for λ = 0 too: the one-step agents give the same tables, and faster.
pub(super) fn traces(keys: &config::Traces) -> Result<Option<Traces>, Error> {
    let kind = match keys.trace {
        config::Trace::Accumulating => Trace::Accumulating,
        config::Trace::Replacing => Trace::Replacing,
        config::Trace::ReplacingAndClearing => Trace::ReplacingAndClearing,
        config::Trace::TrueOnline => Trace::TrueOnline,
    };
    let lambda = keys.lambda.filter(|&lambda| lambda > 0.0).map(Probability::new).transpose()?;
    Ok(lambda.map(|lambda| Traces { lambda, kind, cutoff: keys.trace_cutoff }))
}

impl From<config::Schedule> for Schedule {
    fn from(schedule: config::Schedule) -> Self {
        let clock = |per| if per == config::Unit::Step { Clock::Steps } else { Clock::Episodes };
        match schedule {
            config::Schedule::Average => Self::AVERAGE,
            config::Schedule::Constant(value) => Self::Constant(value),
            config::Schedule::Changing(Decay::Linear { from, to, over, per }) => {
                Self::Linear { from, to, over, clock: clock(per) }
            }
            config::Schedule::Changing(Decay::Exponential { from, to, decay, per }) => {
                Self::Exponential { from, to, decay, clock: clock(per) }
            }
            config::Schedule::Changing(Decay::Visits { from, omega }) => {
                Self::Visits { scale: from, omega }
            }
            config::Schedule::Changing(Decay::Harmonic { from, n0 }) => {
                Self::Harmonic { scale: from, n0 }
            }
        }
    }
}

impl From<config::Visits> for Visits {
    fn from(visits: config::Visits) -> Self {
        match visits {
            config::Visits::First => Self::First,
            config::Visits::Every => Self::Every,
        }
    }
}

impl From<config::Sampling> for Sampling {
    fn from(sampling: config::Sampling) -> Self {
        match sampling {
            config::Sampling::Weighted => Self::Weighted,
            config::Sampling::Ordinary => Self::Ordinary,
        }
    }
}
