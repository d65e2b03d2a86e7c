//! Making the agents whose values or preferences are linear in features. Those among them that are
//! given no `features` have one for each state.

use super::agents::{Maker, traces};
use super::weights::{Analysis, Weighted};
use super::{Case, Learner, Target, features};
use crate::Error;
use crate::config::{self, Method, PolicyGradient, PolicySpec, Updates, Values};
use rl_core::{Basis, EightTilings, Environment, FeatureMatrix, Features, Observation, Policy};
use rl_core::{Probability, Space};
use rl_learn::{
    Actor, ActorCritic, Agent, Control, EmphaticTd, Expected, ExpectedSarsa, ExpectedUpdates,
    Initial, LambdaReturn, LinearQ, LinearV, Lstd, MonteCarlo, NStep, OffPolicyTd, Prediction,
    QLambda, QLearning, Reinforce, Sarsa, SarsaLambda, Schedule, Td, TdLambda, Tdc, Trace, Traces,
};
use rl_models::problems::MountainCar;
use rl_plan::Lookahead;

/// By default an update moves an estimate this share of the way to its target, at most (Sutton and
/// Barto, §9.6).
const SHARE: f64 = 0.1;

pub(super) fn learner(maker: Maker<'_>) -> Result<Learner, Error> {
    let Maker { setting, case, .. } = maker;
    let predicts = matches!(
        setting.spec.method,
        Method::Td(_)
            | Method::MonteCarlo(_)
            | Method::LambdaReturn(_)
            | Method::Lstd(_)
            | Method::Tdc(_)
            | Method::EmphaticTd(_)
    );
    case.gamma_for_states()?;
    if !predicts && let Some(basis) = features::of_car(setting, case)? {
        let learner = match basis.eight_tilings() {
            Some(tiles) => Linear::new(maker, tiles).driver(),
            None => Linear::new(maker, basis.clone()).driver(),
        };
        return Ok(Learner { weighted: Some(Weighted::Car(basis)), ..learner? });
    }
    let matrix = features::matrix(setting, case, maker.inputs)?;
    let mut linear = Linear::new(maker, matrix);
    let learner = if predicts { linear.prediction()? } else { linear.control(case.space())? };
    let weighted = setting.features().map(|_| learner.weighted.unwrap_or(Weighted::Finite(None)));
    Ok(Learner { weighted, notes: linear.notes, ..learner })
}

/// Features, with the environment whose states they describe.
trait Domain: Features<Self::State> + Clone + Send + Sync + 'static {
    type State: Observation;

    /// The largest x·x, and whether every feature is 0 or 1.
    fn size(&self) -> (f64, bool);

    fn learner<A>(case: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent<Self::State> + Clone + Send + Sync + 'static;

    /// The same for an agent that could also learn from a log.
    fn or_replay<A>(case: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent<Self::State> + Clone + Send + Sync + 'static,
    {
        Self::learner(case, target, agent)
    }
}

impl Domain for FeatureMatrix {
    type State = usize;

    fn size(&self) -> (f64, bool) {
        let (mut largest, mut binary) = (0.0, true);
        for state in 0..self.states() {
            let mut square = 0.0;
            self.for_each(state, |_, x| (square, binary) = (square + x * x, binary && x * x == x));
            largest = square.max(largest);
        }
        (largest, binary)
    }

    fn learner<A>(case: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent + Clone + Send + Sync + 'static,
    {
        Learner::new(case, target, agent)
    }

    fn or_replay<A>(case: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent + Clone + Send + Sync + 'static,
    {
        Learner::or_replay(case, target, agent)
    }
}

impl Domain for Basis {
    type State = [f64; 2];

    fn size(&self) -> (f64, bool) {
        (self.largest_square(), self.is_binary())
    }

    fn learner<A>(_: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent<[f64; 2]> + Clone + Send + Sync + 'static,
    {
        Ok(Learner::in_environment(target, agent, MountainCar::continuous()))
    }
}

impl Domain for EightTilings<2> {
    type State = [f64; 2];

    fn size(&self) -> (f64, bool) {
        (8.0, true)
    }

    fn learner<A>(case: &Case, target: Target, agent: A) -> Result<Learner, Error>
    where
        A: Agent<[f64; 2]> + Clone + Send + Sync + 'static,
    {
        Basis::learner(case, target, agent)
    }
}

struct Linear<'a, F> {
    maker: Maker<'a>,
    features: F,
    /// The step sizes that were chosen for the user.
    notes: Vec<String>,
}

impl<'a, F: Domain> Linear<'a, F> {
    fn new(maker: Maker<'a>, features: F) -> Self {
        Self { maker, features, notes: Vec::new() }
    }

    /// The learner that drives the continuous car.
    fn driver(mut self) -> Result<Learner, Error> {
        let learner = self.control(MountainCar::continuous().space())?;
        Ok(Learner { notes: self.notes, target: Target::Continuous, ..learner })
    }

    /// The step size of a key. By default it is `share` over the largest x·x, to two digits.
    fn step_size(&mut self, key: &str, given: Option<config::Schedule>, share: f64) -> Schedule {
        given.map(Schedule::from).unwrap_or_else(|| {
            let exact = (share / self.features.size().0).min(1.0);
            let alpha = format!("{exact:.1e}").parse().unwrap_or(exact);
            self.notes.push(format!("`{key}` is {alpha} by default here"));
            Schedule::Constant(alpha)
        })
    }

    /// The first weights, of which a feature has one for each of `actions`, or else just one.
    fn initial(
        &mut self,
        spec: &config::Initial,
        actions: Option<usize>,
    ) -> Result<Initial, Error> {
        let Maker { setting, case, .. } = self.maker;
        let count = self.features.count() * actions.unwrap_or(1);
        let message = match (spec, setting.features()) {
            (config::Initial::Values(Values::List(list)), Some(_)) if list.len() == count => {
                let signed = |&weight| case.problem.objective.signed(weight);
                return Ok(Initial::Given(list.iter().map(signed).collect()));
            }
            (config::Initial::Values(Values::List(list)), Some(_)) => {
                let each = if actions.is_some() { "action of each feature" } else { "feature" };
                format!("expected {count} weights, one for each {each}, but found {}", list.len())
            }
            (config::Initial::Values(Values::File(_) | Values::Table(_)), Some(_)) => {
                "with `features`, `initial` gives the weights: write a number or a list".into()
            }
            _ => {
                return Ok(match (self.maker.initial(spec, actions.is_some())?, actions) {
                    (Initial::Given(by_pair), Some(actions)) => {
                        let mut weights = vec![0.0; count];
                        for pair in case.space().iter() {
                            weights[pair.state * actions + pair.action] = by_pair[pair.index];
                        }
                        Initial::Given(weights.into())
                    }
                    (initial, _) => initial,
                });
            }
        };
        Err(setting.fault("initial", message).into())
    }

    fn traces(&self, keys: &config::Traces) -> Result<Option<Traces>, Error> {
        let traces = traces(keys)?;
        let replaces =
            |traces: Traces| matches!(traces.kind, Trace::Replacing | Trace::ReplacingAndClearing);
        if traces.is_some_and(replaces) && !self.features.size().1 {
            let fault =
                self.maker.setting.fault("trace", "replacing traces need features of 0 and 1");
            return Err(fault.help("try \"true-online\" or \"accumulating\"").into());
        }
        Ok(traces)
    }

    /// The settings of the method's tabular form, and the values to put in place of its table.
    fn action_values(
        &mut self,
        keys: &config::Control,
        space: &Space,
    ) -> Result<(Control, LinearQ<F, F::State>), Error> {
        let plain = config::Control { initial: Default::default(), ..keys.clone() };
        let alpha = self.step_size("alpha", keys.alpha, SHARE);
        let initial = self.initial(&keys.initial, Some(space.actions()))?;
        Ok((
            self.maker.control(&plain)?,
            LinearQ::new(space, self.features.clone(), &initial, alpha)?,
        ))
    }

    fn control(&mut self, space: &Space) -> Result<Learner, Error> {
        let Maker { setting, case, .. } = self.maker;
        let gamma = case.gamma()?;
        match &setting.spec.method {
            Method::Sarsa(keys) => {
                let (settings, q) = self.action_values(&keys.control, space)?;
                let (target, sarsa) = (Target::on_policy(&settings), Sarsa::with_discount(gamma));
                let agent = settings.learner(space, sarsa.clone())?.with_values(q);
                match (self.traces(&keys.traces)?, keys.n) {
                    (Some(traces), _) => {
                        let traced = agent.values.clone().traced(gamma, traces)?;
                        F::learner(case, target, agent.map_method(SarsaLambda).with_values(traced))
                    }
                    (_, Some(n)) => {
                        let method = NStep::over(sarsa, gamma, n)?;
                        F::learner(case, target, agent.map_method(|_| method))
                    }
                    _ => F::learner(case, target, agent),
                }
            }
            Method::ExpectedSarsa(keys) => {
                setting.refuse(
                    "behaviour",
                    "is for \"td\" and \"q-learning\" if there are features",
                )?;
                let (settings, q) = self.action_values(&keys.control, space)?;
                let agent = ExpectedSarsa::new(space, &settings)?.with_values(q);
                // One instance of the driver serves every n.
                let method = NStep::over(agent.method.clone(), gamma, keys.n.unwrap_or(1))?;
                F::learner(case, Target::on_policy(&settings), agent.map_method(|_| method))
            }
            Method::QLearning(keys) => {
                let (settings, q) = self.action_values(&keys.control, space)?;
                if let Some(traces) = self.traces(&keys.traces)? {
                    let agent = QLambda::new(space, &settings, traces)?;
                    let agent = agent.with_values(q.traced(gamma, traces)?);
                    return F::or_replay(case, Target::OPTIMUM, agent);
                }
                let agent = QLearning::new(space, &settings)?.with_values(q);
                if space != case.space() {
                    setting.refuse("behaviour", "cannot be given for a continuous state")?;
                }
                match self.maker.fixed_behaviour(&keys.behaviour)? {
                    Some(fixed) => F::learner(case, Target::OPTIMUM, agent.with_policy(fixed)),
                    None => F::or_replay(case, Target::OPTIMUM, agent),
                }
            }
            Method::Reinforce(config::Reinforce { gradient, baseline }) => {
                if !baseline {
                    setting.refuse("beta", "is not used without a baseline")?;
                }
                let beta = gradient.beta.or((!baseline).then_some(config::ALPHA));
                // A return sums about this many rewards.
                let steps = (1.0 - gamma.get()).recip().min(100.0);
                let keys = PolicyGradient { beta, ..gradient.clone() };
                let (actor, values) = self.actor_and_critic(&keys, space, steps)?;
                F::learner(
                    case,
                    Target::BestPolicy,
                    Reinforce::new(gamma, actor, values, *baseline),
                )
            }
            Method::ActorCritic(keys) => {
                let (actor, critic) = self.actor_and_critic(keys, space, 1.0)?;
                F::learner(case, Target::BestPolicy, ActorCritic::new(gamma, actor, critic))
            }
            _ => {
                let fault =
                    setting.fault("method", "this method keeps a table, and takes no `features`");
                let help = "features are for td, monte-carlo, lambda-return, lstd, tdc, emphatic-td, sarsa, \
                    expected-sarsa, q-learning, reinforce and actor-critic; for a table, write \
                    features.kind = \"none\"";
                Err(fault.help(help).into())
            }
        }
    }

    /// `steps` is how many rewards the signal that drives the actor is worth.
    #[expect(clippy::type_complexity, reason = "an alias would be longer")]
    fn actor_and_critic(
        &mut self,
        keys: &PolicyGradient,
        space: &Space,
        steps: f64,
    ) -> Result<(Actor<LinearQ<F, F::State>>, LinearV<F, F::State>), Error> {
        let case = self.maker.case;
        let reward =
            Some(case.simulator()?.reward_scale()).filter(|&size| size > 0.0).unwrap_or(1.0);
        let alpha = self.step_size("alpha", keys.alpha, SHARE / (reward * steps));
        let beta = self.step_size("beta", keys.beta, SHARE);
        // Preferences are no costs, so their sign is changed back.
        let signed = |x: &f64| case.problem.objective.signed(*x);
        let initial = match self.initial(&keys.initial, Some(space.actions()))? {
            Initial::Given(weights) => Initial::Given(weights.iter().map(signed).collect()),
            Initial::Constant(x) => Initial::Constant(signed(&x)),
            Initial::Uniform(a, b) => {
                Initial::Uniform(signed(&a).min(signed(&b)), signed(&a).max(signed(&b)))
            }
            other => other,
        };
        let actor = Actor::new(LinearQ::new(space, self.features.clone(), &initial, alpha)?);
        Ok((actor, LinearV::new(space, self.features.clone(), &Initial::default(), beta)?))
    }
}

/// What the prediction methods are made from.
struct Predicting {
    /// For the method's tabular form.
    plain: Prediction,
    /// With the first weights and their step size.
    settings: Prediction,
    values: LinearV,
    behaviour: Policy,
    /// The default `share` of a step size, made smaller where the ratio ρ can be large.
    share: f64,
}

impl Linear<'_, FeatureMatrix> {
    /// `caution` multiplies the default step size.
    fn predicting(
        &mut self,
        keys: &config::Prediction,
        behaviour: &Option<PolicySpec>,
        alpha: Option<config::Schedule>,
        caution: f64,
    ) -> Result<Predicting, Error> {
        let plain = config::Prediction { initial: Default::default(), ..keys.clone() };
        let (plain, _) = self.maker.prediction(&plain, None)?;
        let (policy, space) = (&plain.policy, self.maker.case.space());
        let behaviour = match behaviour {
            Some(spec) => self.maker.behaviour(spec, policy)?,
            None => policy.clone(),
        };
        let ratios =
            space.iter().map(|pair| policy.probability(pair) / behaviour.probability(pair));
        let share = SHARE.min(ratios.fold(1.0, f64::max).recip());
        let (alpha, initial) =
            (self.step_size("alpha", alpha, caution * share), self.initial(&keys.initial, None)?);
        let values = LinearV::new(space, self.features.clone(), &initial, alpha)?;
        let settings = Prediction { alpha, initial, ..plain.clone() };
        Ok(Predicting { plain, settings, values, behaviour, share })
    }

    fn prediction(&mut self) -> Result<Learner, Error> {
        let Maker { setting, case, .. } = self.maker;
        let (features, gamma) = (self.features.clone(), case.gamma()?);
        let (keys, behaviour, alpha, caution) = match &setting.spec.method {
            Method::Td(keys) => (&keys.prediction, &keys.updates.behaviour, keys.alpha, 1.0),
            // An episode moves an estimate toward the same return many times.
            Method::MonteCarlo(keys) => (&keys.prediction, &None, keys.alpha, 0.01),
            Method::LambdaReturn(keys) => (&keys.prediction, &None, keys.alpha, 0.1),
            Method::Lstd(keys) => (&keys.prediction, &keys.behaviour, Some(config::ALPHA), 1.0),
            Method::Tdc(keys) => (&keys.prediction, &keys.updates.behaviour, keys.alpha, 0.1),
            Method::EmphaticTd(keys) => {
                // The emphasis grows to about 1 / (1 − γ).
                let caution = (1.0 - gamma.get()).max(0.01);
                (&keys.prediction, &keys.updates.behaviour, keys.alpha, caution)
            }
            _ => return self.control(case.space()),
        };
        let Predicting { plain, settings, values, behaviour, share } =
            self.predicting(keys, behaviour, alpha, caution)?;
        let (target, mut lookahead) = (Target::Policy(plain.policy.clone()), Lookahead::Steps(1));
        let expected = |method, target| {
            self::expected(method, target, &settings, &behaviour, features.clone(), (setting, case))
        };
        let learner = match &setting.spec.method {
            Method::Td(config::Td { updates: Updates { expected: true, .. }, .. }) => {
                expected(Expected::Td, target)
            }
            Method::Td(keys) if keys.updates.behaviour.is_some() => Learner::logged(
                Learner::new,
                case,
                target,
                OffPolicyTd::new(&plain, &behaviour)?.with_values(values),
            ),
            Method::Td(keys) => match (self.traces(&keys.traces)?, keys.n) {
                (Some(traces), _) => {
                    lookahead = Lookahead::Lambda(traces.lambda);
                    let agent = TdLambda::new(&plain, traces)?;
                    Learner::logged(
                        Learner::or_replay,
                        case,
                        target,
                        agent.with_values(values.traced(gamma, traces)?),
                    )
                }
                (_, Some(n)) => {
                    lookahead = Lookahead::Steps(n);
                    Learner::logged(
                        Learner::or_replay,
                        case,
                        target,
                        NStep::td(&plain, n)?.with_values(values),
                    )
                }
                _ => Learner::logged(
                    Learner::or_replay,
                    case,
                    target,
                    Td::new(&plain)?.with_values(values),
                ),
            },
            Method::MonteCarlo(keys) => {
                let mut agent = MonteCarlo::prediction(&plain, keys.visits.into())?;
                agent.method.bootstrap = keys.bootstrap;
                Learner::logged(Learner::or_replay, case, target, agent.with_values(values))
            }
            Method::LambdaReturn(keys) => {
                let lambda = Probability::new(keys.lambda)?;
                lookahead = Lookahead::Lambda(lambda);
                Learner::logged(
                    Learner::or_replay,
                    case,
                    target,
                    LambdaReturn::new(&plain, lambda)?.with_values(values),
                )
            }
            Method::Lstd(keys) => {
                let lambda = Probability::new(keys.lambda)?;
                lookahead = Lookahead::Lambda(lambda);
                let agent = Lstd::new(&settings, &behaviour, features.clone(), lambda, keys.ridge)?;
                Learner::or_replay(case, target, agent)
            }
            Method::Tdc(keys) => {
                match (self.step_size("beta", keys.beta, share), keys.updates.expected) {
                    (beta, true) => expected(Expected::Tdc(beta), target),
                    (beta, false) => {
                        let agent = Tdc::new(&settings, &behaviour, features.clone(), beta)?;
                        Learner::or_replay(case, target, agent)
                    }
                }
            }
            Method::EmphaticTd(keys) if keys.updates.expected => {
                expected(Expected::EmphaticTd, target)
            }
            _ => {
                let agent = EmphaticTd::new(&plain, &behaviour)?.with_values(values);
                Learner::or_replay(case, target, agent)
            }
        }?;
        let emphatic = matches!(setting.spec.method, Method::EmphaticTd(_));
        let analysis = Analysis { features, policy: plain.policy, lookahead, emphatic };
        let weighted = Some(Weighted::Finite(Some(analysis)));
        Ok(Learner { weighted, behaviour: Some(behaviour), ..learner })
    }
}

/// The agent that makes a method's expected updates.
fn expected(
    method: Expected,
    target: Target,
    settings: &Prediction,
    behaviour: &Policy,
    features: FeatureMatrix,
    (setting, case): (&config::Setting<config::LearnSpec>, &Case),
) -> Result<Learner, Error> {
    let refuse = |message| Err(setting.fault("expected", message).into());
    if setting.spec.runs.episodes.is_some() {
        return refuse("expected updates have no episodes: set `steps`, one for each sweep");
    } else if case.problem.change.is_some() || case.problem.log.is_some() {
        return refuse("expected updates need a model that is given and does not change");
    }
    let mu = case.distribution(behaviour)?.to_vec();
    Learner::new(
        case,
        target,
        ExpectedUpdates::new(method, settings, &case.paying(case.problem.mdp()), features, mu)?,
    )
}
