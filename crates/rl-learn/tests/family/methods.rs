//! One of each discounted method, for tests that hold for them all.

use crate::{share, traces};
use rl_core::{Error, Mdp, Policy};
use rl_learn::*;
use rl_plan::Planner;

/// What a method should converge to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    Policy,
    BestEpsilonGreedy,
    Optimal,
}

type Play = dyn Fn(&Experiment, &Simulator) -> Result<Results, Error> + Sync;

/// The table of one run after so many steps, taken one by one.
type Step = dyn Fn(&Experiment, &Simulator, usize, u64) -> Table;

pub(crate) struct Method {
    pub(crate) name: &'static str,
    pub(crate) limit: Limit,
    pub(crate) agent: Box<dyn Agent>,
    pub(crate) play: Box<Play>,
    pub(crate) step: Box<Step>,
}

fn method<A>(name: &'static str, limit: Limit, agent: Result<A, Error>) -> Method
where
    A: Agent + Clone + Sync + 'static,
{
    let agent = agent.unwrap();
    let copy = agent.clone();
    let step = move |experiment: &Experiment, env: &Simulator, run, steps| {
        let mut run = experiment.single(copy.clone(), env.clone(), run).unwrap();
        (0..steps).for_each(|_| _ = run.step().unwrap());
        run.agent.table()
    };
    Method {
        name,
        limit,
        agent: Box::new(agent.clone()),
        play: Box::new(move |e, env| e.run(&agent, env)),
        step: Box::new(step),
    }
}

pub(crate) fn batch_td(p: &Prediction) -> Result<BatchTd, Error> {
    let gamma = p.gamma;
    BatchTd::new(&p.policy, &p.initial, move |chain: &Mdp| {
        let mut planner = Planner::new(chain, gamma).tolerance(1e-10);
        planner.evaluate(&Policy::uniform(chain.space())).ok().map(|solution| solution.values)
    })
}

pub(crate) fn all(p: &Prediction, c: &Control) -> Vec<Method> {
    use Limit::{BestEpsilonGreedy as Soft, Optimal};
    let (space, v_pi) = (p.policy.space(), Limit::Policy);
    let td_lambda = |kind| TdLambda::new(p, traces(0.7, kind));
    let sarsa_lambda = |kind| SarsaLambda::new(space, c, traces(0.7, kind));
    let off_policy =
        |sampling| OffPolicyMonteCarlo::new(p, &Policy::uniform(space), sampling, Visits::Every);
    vec![
        method("TD(0)", v_pi, Td::new(p)),
        method("accumulating TD(λ)", v_pi, td_lambda(Trace::Accumulating)),
        method("replacing TD(λ)", v_pi, td_lambda(Trace::Replacing)),
        method("true online TD(λ)", v_pi, td_lambda(Trace::TrueOnline)),
        method("n-step TD", v_pi, NStep::td(p, 3)),
        method("λ-return", v_pi, LambdaReturn::new(p, share(0.7))),
        method("first-visit Monte Carlo", v_pi, MonteCarlo::prediction(p, Visits::First)),
        method("every-visit Monte Carlo", v_pi, MonteCarlo::prediction(p, Visits::Every)),
        method("ordinary sampling", v_pi, off_policy(Sampling::Ordinary)),
        method("weighted sampling", v_pi, off_policy(Sampling::Weighted)),
        method("batch TD", v_pi, batch_td(p)),
        method("SARSA", Soft, Sarsa::new(space, c)),
        method("Expected SARSA", Soft, ExpectedSarsa::new(space, c)),
        method("accumulating SARSA(λ)", Soft, sarsa_lambda(Trace::Accumulating)),
        method("clearing SARSA(λ)", Soft, sarsa_lambda(Trace::ReplacingAndClearing)),
        method("true online SARSA(λ)", Soft, sarsa_lambda(Trace::TrueOnline)),
        method("n-step SARSA", Soft, NStep::sarsa(space, c, 3)),
        method("n-step Expected SARSA", Soft, NStep::expected_sarsa(space, c, 3)),
        method("Monte Carlo control", Soft, MonteCarlo::control(space, c, Visits::First)),
        method("Q-learning", Optimal, QLearning::new(space, c)),
        method("Q(λ)", Optimal, QLambda::new(space, c, traces(0.7, Trace::Replacing))),
        method("Double Q-learning", Optimal, DoubleQ::new(space, c)),
        method("Dyna-Q", Optimal, Dyna::new(space, c, 1)),
        method("Dyna-Q+", Optimal, Dyna::plus(space, c, 1, 1e-4)),
        method("prioritized sweeping", Optimal, PrioritizedSweeping::new(space, c, 1, 1e-6)),
    ]
}
