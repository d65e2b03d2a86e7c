//! Kernels must repeat the general agents bit for bit.

use crate::{gamma, traces};
use rl_core::{Labels, Mdp, Means, Outcome, Pair, Payout, Policy, Probability, Rows, Space};
use rl_learn::*;

/// The same agent without its kernel, cloned and read out whole for each run.
#[derive(Clone)]
pub(crate) struct General<A>(pub(crate) A);

impl<A: Agent> Agent for General<A> {
    fn act(&mut self, state: usize, rng: &mut Generator) -> Pair {
        self.0.act(state, rng)
    }

    fn learn(&mut self, step: &Transition, rng: &mut Generator) {
        self.0.learn(step, rng);
    }

    fn table(&self) -> Table {
        self.0.table()
    }

    fn start(&mut self, rng: &mut Generator) {
        self.0.start(rng);
    }

    fn values(&self, space: &Space) -> Vec<f64> {
        self.0.values(space)
    }

    fn statistics(&self) -> Vec<(&'static str, f64)> {
        self.0.statistics()
    }
}

#[track_caller]
fn assert_identical<A, E>(experiment: &Experiment, agent: Result<A, Error>, env: &E)
where
    A: Agent + Clone + Sync,
    E: Environment + Clone + Sync,
{
    let agent = agent.unwrap();
    assert!(agent.kernel().is_some());
    // On one thread, four runs are enough for every kernel.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let general = General(agent.clone());
    let [fast, plain] =
        pool.install(|| [experiment.run(&agent, env), experiment.run(&general, env)]);
    // As text, since results may hold NaN.
    assert_eq!(format!("{:?}", fast.unwrap()), format!("{:?}", plain.unwrap()));
}

/// Random cases.
struct Dice(Generator);

impl Dice {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len())].clone()
    }

    fn upto(&mut self, most: usize) -> usize {
        1 + self.0.below(most)
    }

    /// Few different rewards, so that there are ties. The last state is terminal.
    fn model(&mut self) -> Mdp {
        let (states, actions) = (self.upto(12), self.upto(6));
        let (uneven, outcomes) = (self.0.chance(0.4), self.one_of(&[1, 1, 3, 9]));
        let mut rows = Rows::new(Labels::indices(states + 1), Labels::indices(actions));
        rows.normalize(true).terminal([states]);
        for state in 0..states {
            for action in 0..if uneven { self.upto(actions) } else { actions } {
                let count = self.upto(outcomes);
                let outcome = |_| {
                    Outcome::to(self.0.below(states + 1))
                        .probability(0.1 + self.0.uniform())
                        .reward(self.one_of(&[-1.0, 0.0, 0.0, 0.3]))
                        .terminated(self.0.chance(0.05))
                };
                rows.push(state, action, (0..count).map(outcome));
            }
        }
        rows.build().unwrap()
    }

    fn initial(&mut self) -> Initial {
        self.one_of(&[Initial::Constant(0.0), Initial::Constant(2.0), Initial::Uniform(-1.0, 1.0)])
    }

    fn experiment(&mut self, budget: Budget) -> Experiment<'static> {
        let mut experiment = Experiment::new(3 + self.upto(32), budget).metric(Metric::Reward);
        (experiment.seed, experiment.checkpoints) = (self.0.word().into(), self.upto(7) as u64);
        experiment.metric(Metric::probe("sum", |now| now.table.as_slice().iter().sum()))
    }
}

#[test]
fn on_models() {
    let mut dice = Dice(Generator::new(1));
    for _ in 0..60 {
        let mdp = dice.model();
        let (space, env) = (mdp.space(), Simulator::new(&mdp));
        let budgets =
            [Budget::Steps(dice.upto(600) as u64), Budget::Episodes(dice.upto(20) as u64)];
        let budget = dice.one_of(&budgets);
        let experiment = Experiment {
            max_episode_steps: Some(dice.one_of(&[1, 4, 100])),
            restarts: dice.one_of(&[Restarts::Never, Restarts::Never, Restarts::EachEpisode]),
            ..dice.experiment(budget)
        };
        let (discount, epsilon) = (gamma(dice.one_of(&[0.9, 1.0])), dice.one_of(&[0.0, 0.1, 0.5]));
        let c = Control { initial: dice.initial(), ..Control::new(discount, 0.5).epsilon(epsilon) };
        let falling = Schedule::Linear { from: 1.0, to: 0.1, over: 9, clock: Clock::Episodes };
        for alpha in [c.alpha, dice.one_of(&[Schedule::AVERAGE, falling])] {
            let c = Control { alpha, ..c.clone() };
            assert_identical(&experiment, QLearning::new(space, &c), &env);
            assert_identical(&experiment, TdControl::sarsa(space, &c), &env);
            assert_identical(&experiment, ExpectedSarsa::new(space, &c), &env);
            assert_identical(&experiment, NStep::sarsa(space, &c, dice.upto(10)), &env);
            assert_identical(&experiment, PrioritizedSweeping::new(space, &c, 2, 1e-3), &env);
            assert_identical(&experiment, Dyna::plus(space, &c, 2, 0.01), &env);
            assert_identical(&experiment, MonteCarlo::control(space, &c, Visits::First), &env);
        }
        assert_identical(&experiment, DoubleQ::new(space, &c), &env);
        let kind = dice.one_of(&[Trace::Accumulating, Trace::Replacing]);
        let lambda = traces(dice.one_of(&[0.0, 0.5, 1.0]), kind);
        assert_identical(&experiment, SarsaLambda::new(space, &c, lambda), &env);

        let first = Policy::deterministic(space, |_| 0).unwrap();
        let policy = first.exploring(Probability::new(2.0 * epsilon).unwrap());
        let p = Prediction { initial: dice.initial(), ..Prediction::new(policy, discount, 0.5) };
        assert_identical(&experiment, Td::new(&p), &env);
        assert_identical(&experiment, TdLambda::new(&p, lambda), &env);
    }
}

#[test]
fn values_of_minus_infinity_never_lead_to_an_action_that_is_not_there() {
    let mdp = crate::pitfalls::one_state(&[Outcome::to(0)]);
    let mut agent = QLearning::new(mdp.space(), &Control::new(gamma(0.9), 0.5)).unwrap();
    agent.values.table.set(mdp.space().pair_at(0), f64::NEG_INFINITY);
    let counts = Metric::Tally("pairs".into(), vec![1.0].into());
    let experiment = Experiment::new(8, Budget::Steps(500)).metric(counts);
    assert_identical(&experiment, Ok(agent), &Simulator::new(&mdp));
}

#[test]
fn on_bandits() {
    let mut dice = Dice(Generator::new(1));
    for _ in 0..50 {
        let means = Means::Drawn { arms: dice.one_of(&[1, 2, 3, 10, 24]), mean: 0.5, spread: 0.4 };
        let payout =
            dice.one_of(&[Payout::Gaussian(1.0), Payout::Gaussian(0.0), Payout::Bernoulli]);
        let bandit = Bandit::new(means, payout).unwrap();
        let budget = Budget::Steps(dice.one_of(&[1, 30, 300, 600, 2500]));
        let mut experiment = dice.experiment(budget);
        experiment.metrics.extend([Metric::Regret(None), Metric::ValueError(None)]);
        let alphas = [Schedule::AVERAGE, Schedule::Constant(0.1), Schedule::Constant(1.0)];
        let (space, alpha) = (bandit.space(), dice.one_of(&alphas));
        let exploration = Exploration::epsilon(dice.one_of(&[0.0, 0.1, 0.9]));
        let by_value = ValueBandit::new(space, exploration, alpha, &dice.initial());
        assert_identical(&experiment, by_value, &bandit);
        let softmax = Exploration::Softmax(Schedule::Constant(dice.one_of(&[1e-4, 0.2])));
        let by_softmax = ValueBandit::new(space, softmax, alpha, &dice.initial());
        assert_identical(&experiment, by_softmax, &bandit);
        let ascent = Schedule::Constant(dice.one_of(&[0.1, 4.0]));
        let gradient = GradientBandit::new(space, ascent, dice.0.chance(0.5));
        assert_identical(&experiment, gradient, &bandit);
        assert_identical(&experiment, Ucb::new(space, dice.one_of(&[0.0, 2.0]), alpha), &bandit);
        let noise = dice.one_of(&[0.0, 1.0]);
        assert_identical(&experiment, Thompson::flat(space, noise), &bandit);
        let deviation = dice.one_of(&[1e-100, 0.5]);
        assert_identical(&experiment, Thompson::gaussian(space, 0.5, deviation, noise), &bandit);
    }
}
