//! Scoring a learner against the exact answer.

use super::plan::best_actions;
use super::policy::find_all;
use super::weights::Weighted;
use super::{Case, Learner, Target};
use crate::Error;
use crate::config::{LearnSpec, Method, Score, Setting};
use crate::results::{Choices, Regret};
use rl_core::{Discount, Environment, Mdp, Policy, Probability};
use rl_learn::{Budget, Experiment, Metric, Restarts, Table};
use rl_plan::{Criterion, Planner, Solution};
use std::sync::Arc;

/// A learner's metrics, and the exact answer behind them.
pub(super) struct Scoring<'a> {
    pub(super) metrics: Vec<Metric<'a>>,
    pub(super) notes: Vec<String>,
    case: &'a Case,
    /// What the learner should converge to, if a metric needed it.
    exact: Option<Arc<Solution>>,
    control: bool,
    /// Whether policies are judged by their reward per step.
    average: bool,
    pub(super) regret: Option<Regret>,
}

impl<'a> Scoring<'a> {
    pub(super) fn new(
        setting: &'a Setting<LearnSpec>,
        case: &'a Case,
        learner: &Learner,
        experiment: &Experiment,
    ) -> Result<Self, Error> {
        let control = !matches!(learner.target, Target::Policy(_));
        let asked = setting.spec.runs.average == Some(true);
        if asked && (case.problem.mdp().terminates() || experiment.max_episode_steps.is_some()) {
            let fault = setting.fault("average", "average reward needs a task that never ends");
            return Err(fault.into());
        }
        let (average, (metrics, notes)) =
            (asked || matches!(learner.target, Target::Gain), Default::default());
        let mut scoring =
            Self { metrics, notes, case, exact: None, control, average, regret: None };
        match &setting.spec.runs.metrics {
            Some(scores) => {
                for (&score, written) in scores.iter().zip(setting.at("metrics").items()) {
                    let metric =
                        scoring.metric(score, learner, experiment).map_err(
                            |error| match error {
                                Error::Input(why) | Error::Failed(why) => written
                                    .span
                                    .fault(format!("this metric cannot be taken: {why}"))
                                    .into(),
                                located => located,
                            },
                        )?;
                    if scoring.metrics.iter().all(|other| other.name() != metric.name()) {
                        scoring.metrics.push(metric);
                    }
                }
            }
            None => {
                for score in suitable(&setting.spec, case, learner, experiment) {
                    match scoring.metric(score, learner, experiment) {
                        Ok(metric) => scoring.metrics.push(metric),
                        Err(Error::Failed(why)) => {
                            scoring.notes =
                                vec![format!("not scored against an exact answer: {why}")]
                        }
                        Err(error) => return Err(error),
                    }
                }
            }
        }
        for (state, action) in &setting.spec.tally {
            let (mdp, at) = (case.original().problem.mdp(), setting.at("tally"));
            let row = at.get(state).unwrap_or(at);
            let (s, a) = (
                find_all(mdp.state_labels(), "states", [state], at)?,
                find_all(mdp.action_labels(), "actions", [action], row)?,
            );
            let pair = mdp
                .space()
                .pair(s[0], a[0])
                .ok_or_else(|| row.span.fault("the state does not offer this action"))?;
            let weights = (0..mdp.pairs()).map(|index| f64::from(index == pair.index)).collect();
            scoring.metrics.push(Metric::Tally(
                format!("{} in {state}", action.0).into(),
                case.repeated(weights, true).into(),
            ));
        }
        Ok(scoring)
    }

    fn metric(
        &mut self,
        score: Score,
        learner: &Learner,
        experiment: &Experiment,
    ) -> Result<Metric<'a>, Error> {
        let (problem, mdp) = (&*self.case.problem, self.case.problem.mdp());
        let (bandit, target) = (problem.bandit.is_some(), &learner.target);
        Ok(match score {
            Score::Return => Metric::Return,
            Score::Length => Metric::Length,
            Score::Reward => Metric::Reward,
            Score::TotalReward => Metric::TotalReward,
            Score::Episodes => Metric::probe("episodes", |run| run.episodes as f64),
            Score::OptimalAction if bandit => Metric::OptimalAction(None),
            Score::Regret if bandit => {
                self.regret = Some(Regret::Bandit);
                Metric::Regret(None)
            }
            Score::ValueError if matches!(target, Target::Means) => Metric::ValueError(None),
            _ if problem.change.is_some() => {
                return Err(Error::input("a model that changes has no one exact answer"));
            }
            _ if let Err(unmodelled) = problem.check_modelled() => return Err(unmodelled),
            _ if matches!(target, Target::Continuous) => {
                return Err(Error::input("a continuous problem has no exact answer"));
            }
            Score::ValueError if matches!(target, Target::BestPolicy) => {
                return Err(Error::input("this method learns a policy; try \"policy-gap\""));
            }
            Score::WeightedError | Score::ProjectedBellmanError => self.weighted(score, learner)?,
            Score::OptimalAction => Metric::OptimalAction(Some(self.gaps()?.into())),
            Score::Regret => {
                if matches!(target, Target::Greedy(epsilon) if epsilon.get() == 0.0) {
                    self.exact = self.exact(target).ok();
                }
                Metric::Regret(Some(self.regrets(experiment)?.into()))
            }
            Score::ValueError => {
                let exact = self.exact(target)?;
                let (table, acting) = match target {
                    Target::Policy(policy) => {
                        (Table::States(self.rewards(exact.values.clone())), policy.clone())
                    }
                    _ => (
                        Table::Pairs(self.rewards(exact.q_values(mdp)?)),
                        Policy::uniform(mdp.space()),
                    ),
                };
                let everywhere = experiment.restarts != Restarts::Never;
                Metric::ValueError(Some(if everywhere {
                    table
                } else {
                    table.reachable(mdp, &acting)?
                }))
            }
            Score::SquaredStartError if self.control => {
                return Err(Error::input("it needs a prediction method"));
            }
            Score::SquaredStartError => {
                let (truth, start) = (
                    problem.objective.signed(from_start(mdp, &*self.exact(target)?)),
                    mdp.start_or_uniform(),
                );
                Metric::probe("squared-start-error", move |run| {
                    let estimate: f64 =
                        start.iter().map(|&(state, p)| p * run.table.as_slice()[state]).sum();
                    (estimate - truth).powi(2)
                })
            }
            Score::PolicyGap if bandit || !self.control => {
                return Err(Error::input("it needs a method that learns action values in states"));
            }
            Score::PolicyGap if self.average => {
                let (best, objective) = (from_start(mdp, &*self.optimum()?), problem.objective);
                Metric::policy_gap(mdp, move |policy| {
                    let own = Planner::new(mdp, Criterion::Average).evaluate(policy);
                    own.map_or(f64::INFINITY, |own| {
                        objective.signed(best - from_start(mdp, &own)).max(0.0)
                    })
                })
            }
            Score::PolicyGap => {
                let (gamma, objective) = (self.case.gamma()?, problem.objective);
                let optimum = optimum(self.case, target)?;
                self.exact = self.exact(target).ok();
                let best = rl_plan::start_value(mdp, gamma, &optimum.policy)?;
                if !best.is_finite() {
                    return Err(Error::Failed(
                        "from the start, even the best policy may never end".into(),
                    ));
                }
                Metric::policy_gap(mdp, move |policy| {
                    let gap = rl_plan::start_value(mdp, gamma, policy)
                        .map(|value| objective.signed(best - value));
                    gap.map_or(f64::INFINITY, |gap| gap.max(0.0))
                })
            }
        })
    }

    /// An error of prediction in which each state counts by its share of the learner's visits.
    fn weighted(&mut self, score: Score, learner: &Learner) -> Result<Metric<'a>, Error> {
        let acting =
            learner.acting().ok_or_else(|| Error::input("it needs a prediction method"))?;
        let (mu, objective) = (self.case.distribution(acting)?, self.case.problem.objective);
        let exact = self.exact(&learner.target)?;
        if score == Score::WeightedError {
            return Ok(Metric::probe("weighted-error", move |run| {
                let states = mu.iter().zip(run.table.as_slice()).zip(&exact.values);
                let square = |((mu, &v), truth): ((&f64, &f64), &f64)| {
                    mu * (objective.signed(v) - truth).powi(2)
                };
                states.filter(|((mu, _), _)| **mu > 0.0).map(square).sum::<f64>().sqrt()
            }));
        }
        let Some(Weighted::Finite(Some(analysis))) = &learner.weighted else {
            return Err(Error::input("it needs `features`"));
        };
        let approximation = analysis.under(self.case, mu)?;
        Ok(Metric::probe("projected-bellman-error", move |run| {
            let v: Vec<_> = run.table.as_slice().iter().map(|&v| objective.signed(v)).collect();
            approximation.projected_bellman_error(&v)
        }))
    }

    fn exact(&mut self, target: &Target) -> Result<Arc<Solution>, Error> {
        let exact = match (&self.exact, target) {
            (Some(exact), _) => exact.clone(),
            (_, Target::Policy(policy)) => self.case.evaluate(policy)?,
            (_, Target::BestPolicy) => optimum(self.case, target)?,
            (_, Target::Greedy(epsilon)) => self.case.best(self.case.gamma()?, *epsilon)?,
            _ => {
                return Err(Error::input(
                    "no planner here works out what this method converges to",
                ));
            }
        };
        Ok(self.exact.insert(exact).clone())
    }

    /// Values in the sign that learners see.
    fn rewards(&self, values: Vec<f64>) -> Vec<f64> {
        values.into_iter().map(|x| self.case.problem.objective.signed(x)).collect()
    }

    /// The optimum under the criterion that policies are judged by.
    fn optimum(&self) -> Result<Arc<Solution>, Error> {
        optimum(self.case, if self.average { &Target::Gain } else { &Target::OPTIMUM })
    }

    /// What each pair adds to the regret. Over an episode, the gaps γᵗ(v\* − q\*) sum on average to what
    /// its policy loses, and with less noise than the rewards have.
    fn regrets(&mut self, experiment: &Experiment) -> Result<Vec<f64>, Error> {
        let (case, mdp) = (self.case, self.case.problem.mdp());
        if self.average {
            let gain = from_start(mdp, &*self.optimum()?);
            self.regret = Some(Regret::Average);
            return Ok(self.rewards((0..mdp.pairs()).map(|pair| gain - mdp.reward(pair)).collect()));
        }
        let (mut gaps, gamma) = (self.gaps()?, case.gamma()?.get());
        if let Some(unrolled) = &case.unrolled {
            let step = |state| unrolled.horizon.step(state) as i32;
            mdp.space().iter().for_each(|pair| gaps[pair.index] *= gamma.powi(step(pair.state)));
        }
        let whole =
            experiment.max_episode_steps.is_none() && experiment.restarts == Restarts::Never;
        let episodic = whole && (case.unrolled.is_some() || gamma == 1.0);
        self.regret = Some(if episodic { Regret::Episodic } else { Regret::ActionGaps });
        Ok(gaps)
    }

    /// v\*(s) − q\*(s, a) for each pair.
    fn gaps(&self) -> Result<Vec<f64>, Error> {
        let (mdp, optimum) = (self.case.problem.mdp(), self.optimum()?);
        let mut regrets = Metric::regrets(mdp.space(), &self.rewards(optimum.q_values(mdp)?), 0.0)?;
        // The planner knows which differences its rounding and its tolerance could explain.
        for state in 0..mdp.states() {
            let tied = optimum.optimal_actions(state).filter_map(|a| mdp.space().pair(state, a));
            tied.for_each(|pair| regrets[pair.index] = 0.0);
        }
        Ok(regrets)
    }

    /// How large a learner's values can rightly be, if the model says.
    pub(super) fn value_scale(&self, target: &Target) -> Option<f64> {
        let problem = &self.case.problem;
        if problem.bandit.is_some() || problem.external.is_some() {
            return None;
        }
        let reward = self.case.simulator().ok()?.reward_scale();
        let gamma = problem.model.gamma.filter(|_| !matches!(target, Target::Gain));
        let scale = match (gamma.map(Discount::get), &self.exact) {
            (Some(gamma), _) if gamma < 1.0 => reward / (1.0 - gamma),
            (_, Some(exact)) => {
                let finite = exact.values.iter().filter(|value| value.is_finite());
                finite.fold(reward, |most, value| most.max(value.abs()))
            }
            _ => reward * problem.mdp().states() as f64,
        };
        (scale > 0.0).then_some(scale)
    }

    pub(super) fn exact_values(&self) -> Option<Vec<f64>> {
        Some(self.exact.as_ref()?.values.clone())
    }

    pub(super) fn exact_q(&self) -> Option<Vec<f64>> {
        self.exact.as_ref()?.q_values(self.case.problem.mdp()).ok()
    }

    pub(super) fn exact_policy(&self) -> Option<Choices> {
        self.exact.as_deref().filter(|_| self.control).map(best_actions)
    }
}

/// The optimum under the learner's own criterion.
fn optimum(case: &Case, target: &Target) -> Result<Arc<Solution>, Error> {
    let criterion =
        if matches!(target, Target::Gain) { Criterion::Average } else { case.gamma()?.into() };
    case.best(criterion, Probability::ZERO)
}

/// The gain, or else the value, from where learners start.
fn from_start(mdp: &Mdp, solution: &Solution) -> f64 {
    let values = solution.gains.as_ref().unwrap_or(&solution.values);
    mdp.start_or_uniform().iter().map(|&(state, p)| p * values[state]).sum()
}

/// The default metrics.
fn suitable(
    spec: &LearnSpec,
    case: &Case,
    learner: &Learner,
    experiment: &Experiment,
) -> Vec<Score> {
    let earned = if matches!(experiment.budget, Budget::Episodes(_)) {
        Score::Return
    } else {
        Score::Reward
    };
    match learner.target {
        _ if case.problem.bandit.is_some() => {
            vec![Score::Reward, Score::OptimalAction, Score::Regret]
        }
        _ if spec.runs.average == Some(true)
            && learner.acting().is_none()
            && case.problem.change.is_none() =>
        {
            vec![Score::Reward, Score::Regret, Score::PolicyGap]
        }
        _ if case.problem.change.is_some() || case.problem.model.gamma.is_none() => vec![earned],
        _ if case.problem.external.is_some() => vec![earned],
        Target::Policy(_) if learner.weighted.is_some() => vec![Score::WeightedError],
        Target::Policy(_) => vec![Score::ValueError],
        Target::Continuous => vec![earned],
        Target::Gain => vec![Score::Reward],
        _ if case.unrolled.is_some() => vec![earned, Score::Regret, Score::PolicyGap],
        // It mends values as it meets them, so its table is no guide where it has seldom been.
        _ if matches!(spec.method, Method::Rtdp(_)) => vec![earned, Score::Regret],
        _ if case.problem.log.is_some() => vec![Score::ValueError, Score::PolicyGap],
        Target::Greedy(_) => vec![earned, Score::ValueError, Score::PolicyGap],
        Target::BestPolicy | Target::Means | Target::Unknown => vec![earned, Score::PolicyGap],
    }
}

/// Keeps the default `policy-gap` from slowing a large experiment, by taking it at fewer checkpoints.
/// The rule counts steps and not seconds, so that it gives the same results every time.
pub(super) fn ration_gap(
    experiment: &mut Experiment,
    notes: &mut Vec<String>,
    case: &Case,
    count_steps: impl FnOnce(&Experiment) -> Result<u64, Error>,
) -> Result<(), Error> {
    /// An evaluation takes about as long as this many learning steps for each transition.
    const COST: f64 = 4.0;
    /// The share of the learning steps that evaluations may cost.
    const SHARE: f64 = 1.0 / 32.0;
    /// This many steps' worth take some hundredths of a second, and are always allowed.
    const FREE: f64 = 1e7;

    let is_gap = |metric: &Metric| matches!(metric, Metric::PolicyGap(..));
    let Experiment { runs, budget, checkpoints, .. } = *experiment;
    let checkpoints = checkpoints.min(budget.length());
    let each = COST * case.problem.mdp().transitions() as f64 * runs as f64;
    if each * checkpoints as f64 <= FREE || !experiment.metrics.iter().any(is_gap) {
        return Ok(());
    }
    let steps = match budget {
        Budget::Episodes(_) if runs >= 30 => {
            count_steps(&Experiment { runs: 1, metrics: Vec::new(), ..experiment.clone() })?
        }
        _ => budget.length(),
    };
    let affordable = ((SHARE * steps as f64 * runs as f64).max(FREE) / each) as u64;
    experiment.gap_every = checkpoints.div_ceil(affordable.max(1));
    let when = match checkpoints.div_ceil(experiment.gap_every) {
        all if all == checkpoints => return Ok(()),
        1 => "only at the end".into(),
        some => format!("at {some} of {checkpoints} checkpoints"),
    };
    notes.push(format!(
        "to save time, `policy-gap` is taken {when}; name it in `metrics` to take it at every checkpoint"
    ));
    Ok(())
}

/// What the optimal policy (for prediction, the given one) scores on a metric, if that is known and
/// cheap to find.
pub(super) fn exact_level(
    metric: &str,
    case: &Case,
    target: &Target,
    experiment: &Experiment,
) -> Option<f64> {
    /// The most transitions that are visited for the sake of one line in a figure.
    const WORK: u64 = 20_000_000;

    let (problem, mdp) = (&case.problem, case.problem.mdp());
    if problem.bandit.is_some() {
        let means = problem.constant_means().filter(|_| metric == "reward")?;
        return means.iter().copied().reduce(f64::max);
    }
    problem.check_modelled().ok()?;
    let limit = experiment.max_episode_steps;
    let criterion = match (metric, limit) {
        ("return", Some(steps)) => {
            Criterion::Horizon { steps: steps.try_into().ok()?, gamma: Discount::ONE }
        }
        ("return", None) => Criterion::TOTAL,
        ("reward", None) if !mdp.terminates() => Criterion::Average,
        _ => return None,
    };
    let plain =
        problem.change.is_none() && problem.log.is_none() && experiment.restarts == Restarts::Never;
    if !plain || (mdp.transitions() as u64).saturating_mul(limit.unwrap_or(1000)) > WORK {
        return None;
    }
    let policy = match target {
        Target::Policy(policy) => policy.clone(),
        Target::Continuous => return None,
        _ => optimum(case, target).ok()?.policy.clone(),
    };
    let solution = case.planner(criterion).evaluate(&policy).ok()?;
    Some(from_start(mdp, &solution)).filter(|level: &f64| level.is_finite())
}
