//! Running one `[[learn]]`.

use super::external::AnyAgent;
use super::learned::learning;
use super::run::{Job, Work};
use super::score::{Scoring, ration_gap};
use super::updates::{self, Updates};
use super::weights::{Weighted, weight_curves};
use super::{Case, Inputs, agents};
use crate::Error;
use crate::config::{Insight, LearnSpec, Runs, Setting};
use crate::results::Learning;
use rl_core::{Environment, Log, Observation, Payout, Policy, Probability, Space};
use rl_learn::{Agent, Budget, Control, Experiment, Exploration, Restarts, Results};
use std::marker::PhantomData;

/// By default a log is replayed, whole, until this many steps have been taken.
const LOG_STEPS: u64 = 1_000_000;

/// What a method's table should converge to.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    /// v_π.
    Policy(Policy),
    /// The action values of the best policy that explores with this probability.
    Greedy(Probability),
    /// An optimal policy, learned directly.
    BestPolicy,
    /// The best policy of a continuous problem, which the model only approximates.
    Continuous,
    /// The best average reward. Its action values are fixed only up to a constant.
    Gain,
    /// The means of a bandit's arms.
    Means,
    /// Nothing that a planner here works out.
    Unknown,
}

impl Target {
    /// q\*.
    pub(crate) const OPTIMUM: Self = Self::Greedy(Probability::ZERO);

    /// The target of a method that learns about its own exploring policy.
    pub(crate) fn on_policy(settings: &Control) -> Self {
        match settings.exploration {
            Exploration::EpsilonGreedy(epsilon) => {
                Probability::new(epsilon.last()).map_or(Self::Unknown, Self::Greedy)
            }
            Exploration::Softmax(temperature) if temperature.last() == 0.0 => Self::OPTIMUM,
            Exploration::Softmax(_) => Self::Unknown,
        }
    }
}

/// An agent in its environment, with their types forgotten.
pub(crate) struct Learner {
    pub(super) target: Target,
    /// For prediction, the policy that acts, if it need not be the target.
    pub(super) behaviour: Option<Policy>,
    /// What its weights belong to, if it has features.
    pub(super) weighted: Option<Weighted>,
    /// Whether it learns a policy directly.
    pub(super) has_actor: bool,
    pub(super) notes: Vec<String>,
    pub(super) play: Box<dyn Play>,
    /// Its first updates, if it can show them.
    pub(super) updates: Option<Updates>,
}

pub(super) trait Play {
    /// How many weights the agent has.
    fn weights(&self) -> usize;
    fn check(&self, experiment: &Experiment) -> Result<(), rl_core::Error>;
    fn run(&self, experiment: &Experiment) -> Result<Results, rl_core::Error>;
}

impl<A, E, S: Observation> Play for (A, E, PhantomData<S>)
where
    A: Agent<S> + Clone + Send + Sync + 'static,
    E: Environment<S> + Clone + Send + Sync + 'static,
{
    fn weights(&self) -> usize {
        self.0.weights().len()
    }

    fn check(&self, experiment: &Experiment) -> Result<(), rl_core::Error> {
        experiment.single(self.0.clone(), self.1.clone(), 0).map(drop)
    }

    fn run(&self, experiment: &Experiment) -> Result<Results, rl_core::Error> {
        experiment.run(&self.0, &self.1)
    }
}

/// An agent that learns from the problem's log.
struct Replay<A>(A, Log);

impl<A: Agent + Clone + Send + Sync + 'static> Play for Replay<A> {
    fn weights(&self) -> usize {
        self.0.weights().len()
    }

    fn check(&self, experiment: &Experiment) -> Result<(), rl_core::Error> {
        self.run(&Experiment { budget: Budget::Steps(1), window: None, ..experiment.clone() })
            .map(drop)
    }

    fn run(&self, experiment: &Experiment) -> Result<Results, rl_core::Error> {
        experiment.replay(&self.0, &self.1)
    }
}

impl Learner {
    fn playing(target: Target, play: Box<dyn Play>) -> Self {
        let has_actor = matches!(target, Target::BestPolicy);
        Self {
            target,
            has_actor,
            behaviour: None,
            weighted: None,
            notes: Vec::new(),
            play,
            updates: None,
        }
    }

    /// An agent in any environment.
    pub(crate) fn in_environment<A, E, S: Observation>(target: Target, agent: A, env: E) -> Self
    where
        A: Agent<S> + Clone + Send + Sync + 'static,
        E: Environment<S> + Clone + Send + Sync + 'static,
    {
        Self::playing(target, Box::new((agent, env, PhantomData)))
    }

    /// For prediction, the policy that acts.
    pub(super) fn acting(&self) -> Option<&Policy> {
        let Target::Policy(policy) = &self.target else { return None };
        self.behaviour.as_ref().or(Some(policy))
    }

    /// An agent on the problem's model.
    pub(crate) fn new<A>(case: &Case, target: Target, agent: A) -> Result<Self, Error>
    where
        A: Agent + Clone + Send + Sync + 'static,
    {
        if case.problem.log.is_some() {
            return Err(Error::input(
                "this method must choose its own actions; on a log, try \"td\", \"monte-carlo\" or \"q-learning\"",
            ));
        }
        if let Some(external) = case.problem.external.clone() {
            return Ok(Self::in_environment(target, agent.boxed(), external));
        }
        Ok(Self::in_environment(target, agent, case.simulator()?))
    }

    /// The same for an agent that can also learn from a log.
    pub(crate) fn or_replay<A>(case: &Case, target: Target, agent: A) -> Result<Self, Error>
    where
        A: Agent + Clone + Send + Sync + 'static,
    {
        match case.log()? {
            Some(log) => Ok(Self::playing(target, Box::new(Replay(agent, log)))),
            None => Self::new(case, target, agent),
        }
    }

    /// An agent on the problem's bandit.
    pub(crate) fn bandit<A>(
        case: &Case,
        target: Target,
        make: impl FnOnce(&Space, Payout) -> Result<A, Error>,
    ) -> Result<Self, Error>
    where
        A: Agent + Clone + Send + Sync + 'static,
    {
        let misfit = || {
            Error::input("this method is for `kind = \"bandit\"`; try \"q-learning\" or \"sarsa\"")
        };
        let bandit = case.problem.bandit.clone().ok_or_else(misfit)?;
        Ok(Self::in_environment(target, make(bandit.space(), bandit.payout())?, bandit))
    }
}

impl Work for Setting<LearnSpec> {
    type Output = Learning;

    fn prepare<'a>(
        &'a self,
        case: &'a Case,
        inputs: &mut Inputs,
    ) -> Result<Job<'a, Learning>, Error> {
        let (spec, span) = (&self.spec, &self.at("method").span);
        let runs = spec.runs.count.unwrap_or(Runs::COUNT);
        let here = |error| match error {
            Error::Input(message) => span.fault(message).into(),
            other => other,
        };
        let mdp = case.problem.mdp();
        if mdp
            .start()
            .is_some_and(|start| start.iter().all(|&(state, _)| mdp.space().is_terminal(state)))
        {
            return Err(span
                .fault("every episode starts in a terminal state, so there is nothing to learn")
                .into());
        }
        let case = spec
            .runs
            .horizon
            .map_or(Ok(case), |steps| case.over(steps))
            .map_err(|error| self.fault("horizon", error))?;
        let learner = agents::learner(self, case, inputs).map_err(here)?;
        let listed = spec.updates.or(spec.show.contains(&Insight::Updates).then_some(10));
        if let Some(count) = listed {
            updates::check(case, &learner, count).map_err(|message| {
                self.fault(if spec.updates.is_some() { "updates" } else { "show" }, message)
            })?;
        }
        let by_state = matches!(learner.target, Target::Policy(_) | Target::Continuous);
        if spec.show.contains(&Insight::Q) && (by_state || learner.has_actor) {
            return Err(self.fault("show", "this learner has no table of action values").into());
        }
        let budget =
            spec.runs.steps.map(Budget::Steps).or(spec.runs.episodes.map(Budget::Episodes));
        let mut experiment = match (&case.problem.log, spec.passes, budget) {
            (None, Some(_), _) => {
                return Err(self.fault("passes", "`passes` is for `kind = \"log\"`").into());
            }
            (None, _, Some(budget)) => Experiment::new(runs, budget),
            (None, _, None) => {
                let fault = span.fault("the learner has no budget");
                return Err(fault
                    .help("set `episodes` or `steps`, here or at the top of the config")
                    .into());
            }
            // Runs over one log would all see the same data, so their spread would mean nothing.
            (Some(_), None, Some(budget)) => Experiment::new(1, budget),
            (Some(log), passes, _) => {
                let length = log.transitions().len() as u64;
                let passes = passes.unwrap_or(LOG_STEPS.div_ceil(length));
                Experiment::new(1, Budget::Steps(passes * length))
            }
        };
        if case.problem.external.is_some() {
            experiment.batch = 1;
        }
        experiment.seed = spec.seed.unwrap_or(0);
        experiment.max_episode_steps =
            spec.runs.max_episode_steps.or(case.problem.model.max_episode_steps);
        experiment.restarts = match spec.restart_every {
            Some(steps) => Restarts::Every(steps),
            None if spec.exploring_starts => Restarts::EachEpisode,
            None => Restarts::Never,
        };
        experiment.checkpoints = spec.runs.checkpoints.unwrap_or(Runs::CHECKPOINTS);
        experiment.window = spec.runs.window.map(|[first, last]| first..=last);
        if experiment.window.as_ref().is_some_and(|window| window.is_empty()) {
            return Err(self.fault("window", "a window is written [first, last]").into());
        }
        let mut scoring = Scoring::new(self, case, &learner, &experiment).map_err(here)?;
        experiment.metrics = scoring.metrics.clone();
        experiment.value_scale = scoring.value_scale(&learner.target);
        experiment.keep_runs = spec.runs.save_runs.unwrap_or(false);
        learner.play.check(&experiment).map_err(|error| span.fault(error))?;

        Ok(Box::new(move |watch| {
            let mut experiment: Experiment = experiment;
            if spec.runs.metrics.is_none() {
                ration_gap(&mut experiment, &mut scoring.notes, case, |pilot| {
                    Ok(learner.play.run(pilot)?.steps)
                })?;
            }
            experiment.metrics.extend(watch.probes);
            if learner.weighted.is_some() {
                experiment.metrics.extend(weight_curves(learner.play.weights()));
            }
            experiment.observer = watch.observer;
            let results = learner.play.run(&experiment)?;
            let mut learning = learning(results, case, &learner, &scoring, &experiment);
            if let Some((count, first)) = listed.zip(learner.updates.as_ref()) {
                let made = first(&experiment, case.simulator()?, count)?;
                learning.updates = updates::named(made, case, learning.by_pair());
            }
            learning.show_q = spec.show.contains(&Insight::Q);
            learning.exact_q = learning.show_q.then(|| scoring.exact_q()).flatten();
            case.unrolled.iter().for_each(|unrolled| unrolled.fold(&mut learning));
            Ok(learning)
        }))
    }

    fn units(&self) -> u64 {
        self.spec.runs.count.unwrap_or(1) as u64
    }

    fn repeatable(_: &Learning) -> bool {
        true
    }
}
