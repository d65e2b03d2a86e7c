//! Every lane width and instruction set must repeat the step-at-a-time API bit for bit, run by run.

use crate::runner::Plan;
use crate::*;
use proptest::prelude::*;
use rl_core::{Discount, Labels, Mdp, Means, Outcome, Payout, Policy, Rows};
use std::sync::Mutex;

/// Random cases, drawn from the library's own generator.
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
        let (states, actions) = (self.upto(12), self.upto(8));
        let (uneven, outcomes) = (self.0.chance(0.3), self.one_of(&[1, 1, 3, 9]));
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
        let mdp = rows.build().unwrap();
        if self.0.chance(0.5) { mdp } else { mdp.with_start([(0, 1.0)]).unwrap() }
    }

    fn schedule(&mut self, from: f64) -> Schedule {
        let clock = self.one_of(&[Clock::Steps, Clock::Episodes]);
        self.one_of(&[
            Schedule::Constant(from),
            Schedule::Constant(from),
            Schedule::Constant(from),
            Schedule::Constant(from),
            Schedule::Linear { from, to: 0.0, over: 150, clock },
            Schedule::Exponential { from, to: 0.01, decay: 0.99, clock },
            Schedule::Visits { scale: from, omega: 0.7 },
        ])
    }

    fn exploration(&mut self) -> Exploration {
        let epsilon = self.one_of(&[0.0, 0.1, 0.5, 1.0]);
        Exploration::EpsilonGreedy(self.schedule(epsilon))
    }

    fn initial(&mut self) -> Initial {
        self.one_of(&[Initial::Constant(0.0), Initial::Constant(2.0), Initial::Uniform(-1.0, 1.0)])
    }

    fn gamma(&mut self) -> Discount {
        Discount::new(self.one_of(&[0.0, 0.9, 1.0])).unwrap()
    }

    fn experiment(&mut self, budget: Budget) -> Experiment<'static> {
        let mut experiment = Experiment::new(self.upto(35), budget);
        (experiment.seed, experiment.checkpoints) = (self.0.word().into(), self.upto(7) as u64);
        experiment
    }

    fn episodic_experiment(&mut self, mdp: &Mdp) -> Experiment<'static> {
        let budgets =
            [Budget::Steps(self.upto(900) as u64), Budget::Episodes(self.upto(60) as u64)];
        let budget = self.one_of(&budgets);
        let mut experiment = self.experiment(budget);
        experiment.max_episode_steps = Some(self.one_of(&[1, 4, 30, 300]));
        experiment.metrics = vec![Metric::Return, Metric::Length];
        if self.0.chance(0.5) {
            let regrets = (0..mdp.pairs()).map(|_| self.one_of(&[0.0, 0.7, 0.1])).collect();
            experiment.metrics.extend([Metric::Reward, Metric::Regret(Some(regrets))]);
        }
        experiment
    }
}

fn bits(table: &Table) -> Vec<u64> {
    // The sign and payload of a NaN are the compiler's choice.
    table
        .as_slice()
        .iter()
        .map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() })
        .collect()
}

/// The results, as text since they may hold NaN, and the last table of each run.
fn play<A, E>(
    experiment: &Experiment,
    tuning: Tuning,
    agent: &A,
    env: &E,
) -> (String, Vec<Vec<u64>>)
where
    A: Agent + Clone + Sync + 'static,
    E: Environment + Clone + Sync + 'static,
{
    let tables = Mutex::new(vec![Vec::new(); experiment.runs]);
    let experiment =
        Experiment { tuning, ..experiment.clone() }.metric(Metric::probe("sum", |now| {
            tables.lock().unwrap()[now.run] = bits(now.table);
            now.table.as_slice().iter().sum::<f64>() + now.steps as f64
        }));
    let plan = Plan::new(&experiment, agent, &mut env.clone()).unwrap();
    assert_eq!(super::engine(&plan, agent, env).is_some(), tuning.lanes != Some(0));
    let results = experiment.run(agent, env).unwrap();
    (format!("{results:?}"), tables.lock().unwrap().clone())
}

fn assert_identical<A, E>(dice: &mut Dice, experiment: &Experiment, agent: A, env: E)
where
    A: Agent + Clone + Sync + 'static,
    E: Environment + Clone + Sync + 'static,
{
    let expected = play(experiment, Tuning { lanes: Some(0), ..Tuning::default() }, &agent, &env);
    for (k, table) in expected.1.iter().enumerate() {
        let (mut run, mut left) =
            (experiment.single(agent.clone(), env.clone(), k).unwrap(), experiment.budget.length());
        while left > 0 {
            left -=
                u64::from(run.step().unwrap().ends() || experiment.budget.clock() == Clock::Steps);
        }
        assert_eq!(*table, bits(&run.agent.table()), "run {k}");
    }
    for lanes in [1, dice.upto(32), 32] {
        for vectors in [Vectors::Widest, Vectors::Avx2, Vectors::Baseline] {
            let tuning = Tuning { lanes: Some(lanes), vectors };
            assert_eq!(play(experiment, tuning, &agent, &env), expected, "{tuning:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 80,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn control(seed: u64) {
        let mut dice = Dice(Generator::new(seed));
        let mdp = dice.model();
        let (alpha, exploration) = (dice.schedule(0.5), dice.exploration());
        let settings = Control { gamma: dice.gamma(), alpha, exploration, initial: dice.initial() };
        let new = dice.one_of(&[TdControl::sarsa, TdControl::expected_sarsa, TdControl::q_learning]);
        let (agent, experiment) = (new(mdp.space(), &settings).unwrap(), dice.episodic_experiment(&mdp));
        assert_identical(&mut dice, &experiment, agent, Simulator::new(&mdp));
    }

    #[test]
    fn traces(seed: u64) {
        let mut dice = Dice(Generator::new(seed));
        let mdp = dice.model();
        // Full steps with accumulating traces make some runs diverge.
        let alpha = dice.one_of(&[0.2, 1.0]);
        let (alpha, exploration) = (dice.schedule(alpha), dice.exploration());
        let settings = Control { gamma: dice.gamma(), alpha, exploration, initial: dice.initial() };
        let lambda = rl_core::Probability::new(dice.one_of(&[0.0, 0.5, 0.9, 1.0])).unwrap();
        let kinds = [Trace::Accumulating, Trace::Replacing, Trace::ReplacingAndClearing, Trace::TrueOnline];
        let traces = Traces { lambda, kind: dice.one_of(&kinds), cutoff: dice.one_of(&[0.0, 1e-3]) };
        let watkins = traces.kind != Trace::TrueOnline && dice.0.chance(0.5);
        let new = if watkins { TraceControl::watkins } else { TraceControl::sarsa };
        let (agent, experiment) = (new(mdp.space(), &settings, traces).unwrap(), dice.episodic_experiment(&mdp));
        assert_identical(&mut dice, &experiment, agent, Simulator::new(&mdp));
    }

    #[test]
    fn prediction(seed: u64) {
        let mut dice = Dice(Generator::new(seed));
        let mdp = dice.model();
        let (space, epsilon) = (mdp.space(), dice.one_of(&[0.0, 0.125, 0.5, 0.3, 1.0]));
        let policy = Policy::deterministic(space, |_| 0).unwrap();
        let policy = policy.exploring(rl_core::Probability::new(epsilon).unwrap());
        let alpha = dice.schedule(0.5);
        let settings = Prediction { gamma: dice.gamma(), alpha, policy, initial: dice.initial() };
        let (agent, experiment) = (Td::new(&settings).unwrap(), dice.episodic_experiment(&mdp));
        assert_identical(&mut dice, &experiment, agent, Simulator::new(&mdp));
    }

    #[test]
    fn bandits(seed: u64) {
        let mut dice = Dice(Generator::new(seed));
        let means = Means::Drawn { arms: dice.one_of(&[1, 2, 3, 10, 64]), mean: 0.5, spread: 0.4 };
        let payout = dice.one_of(&[Payout::Gaussian(1.0), Payout::Gaussian(0.0), Payout::Bernoulli]);
        let bandit = Bandit::new(means, payout).unwrap();
        let budget = Budget::Steps(dice.one_of(&[1, 30, 300, 300, 600, 2500]));
        let mut experiment = dice.experiment(budget);
        experiment.metrics = vec![Metric::Reward, Metric::OptimalAction(None), Metric::Regret(None)];
        experiment.metrics.push(Metric::ValueError(None));
        let alpha = dice.one_of(&[Schedule::AVERAGE, Schedule::Constant(0.1)]);
        if dice.0.chance(0.25) {
            // The largest step size makes runs diverge.
            let alpha = dice.one_of(&[0.1, 4.0, 1e308]);
            let agent = GradientBandit::new(bandit.space(), dice.schedule(alpha), dice.0.chance(0.5));
            experiment.metrics.pop();
            assert_identical(&mut dice, &experiment, agent.unwrap(), bandit);
        } else if dice.0.chance(0.3) {
            let agent = Ucb::new(bandit.space(), dice.one_of(&[0.0, 2.0]), alpha).unwrap();
            assert_identical(&mut dice, &experiment, agent, bandit);
        } else {
            let explorations = [dice.exploration(), Exploration::Softmax(dice.schedule(0.2))];
            let agent = ValueBandit::new(bandit.space(), dice.one_of(&explorations), alpha, &dice.initial());
            assert_identical(&mut dice, &experiment, agent.unwrap(), bandit);
        }
    }
}

#[test]
fn traces_that_diverge_to_nan() {
    let (mut dice, mut cases_with_nan) = (Dice(Generator::new(1)), 0);
    for _ in 0..30 {
        let (mut model, actions) = (Mdp::builder(), dice.upto(8));
        for pair in 0..3 * actions {
            let outcome = Outcome::to(dice.0.below(3)).reward(1e100 * dice.0.uniform());
            model.add(pair / actions, pair % actions, outcome);
        }
        let mdp = model.build().unwrap();
        let traces = Traces::new(rl_core::Probability::ONE, Trace::Accumulating);
        let new = dice.one_of(&[TraceControl::watkins, TraceControl::sarsa]);
        let agent = new(mdp.space(), &Control::new(Discount::ONE, 1.0), traces).unwrap();
        let experiment = Experiment::new(3, Budget::Steps(2000)).metric(Metric::Reward);
        let table = experiment.run(&agent, &Simulator::new(&mdp)).unwrap().first_table;
        cases_with_nan += usize::from(table.as_slice().iter().any(|q| q.is_nan()));
        assert_identical(&mut dice, &experiment, agent, Simulator::new(&mdp));
    }
    assert!(cases_with_nan >= 5, "{cases_with_nan}");
}
