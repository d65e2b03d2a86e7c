//! What the runner promises of any agent and environment.

use crate::{close, gamma, methods, random_model, space};
use rl_core::{Discount, Observer, Pair, Policy, PolicySampler, Space, Step};
use rl_learn::*;
use std::ops::ControlFlow;
use std::sync::Mutex;

#[test]
fn a_batch_takes_the_steps_of_each_run_alone() {
    let mut dice = Generator::new(1);
    for case in 0..12 {
        // A fifth of the episodes are over before their first step.
        let mdp = random_model(case, 0.1).with_start([(0, 0.8), (5, 0.2)]).unwrap();
        let env = Simulator::new(&mdp);
        let p = Prediction::new(Policy::uniform(mdp.space()), gamma(0.9), 0.2);
        let c = Control { initial: Initial::Uniform(0.0, 1.0), ..Control::new(gamma(0.9), 0.2) };
        let steps = 1 + dice.below(700) as u64;
        let experiment = Experiment {
            max_episode_steps: Some([1, 4, 300][dice.below(3)]),
            restarts: [Restarts::Never, Restarts::Every(7), Restarts::EachEpisode][dice.below(3)],
            ..Experiment::new(11, Budget::Steps(steps))
        };
        for method in methods::all(&p, &c) {
            let tables = Mutex::new(vec![Table::States(Vec::new()); 11]);
            let keep = Metric::probe("keep", |now| {
                tables.lock().unwrap()[now.run] = now.table.clone();
                0.0
            });
            let kept = Experiment { checkpoints: 2, ..experiment.clone() }.metric(keep);
            (method.play)(&kept, &env).unwrap();
            for run in [0, 10] {
                let alone = (method.step)(&experiment, &env, run, steps);
                assert_eq!(tables.lock().unwrap()[run], alone, "{}", method.name);
            }

            let budget = if case % 2 == 0 { Budget::Episodes(40) } else { experiment.budget };
            let metrics = vec![Metric::Return, Metric::Tally("late".into(), late(&mdp).into())];
            let [one, eight] = [1, 8].map(|batch| {
                let metrics = metrics.clone();
                let experiment = Experiment { batch, budget, metrics, ..experiment.clone() };
                format!("{:?}", (method.play)(&experiment, &env).unwrap())
            });
            assert_eq!(one, eight, "{}", method.name);
        }
    }
}

fn late(mdp: &rl_core::Mdp) -> Vec<f64> {
    (0..mdp.pairs()).map(|pair| 0.1 * pair as f64).collect()
}

/// Always takes the same pair, and has no table.
#[derive(Clone)]
struct Stubborn(Pair);

impl Agent for Stubborn {
    fn act(&mut self, _: usize, _: &mut Generator) -> Pair {
        self.0
    }

    fn learn(&mut self, _: &Transition, _: &mut Generator) {}
}

#[test]
fn an_action_must_be_one_that_the_state_offers() {
    let mut model = rl_core::Mdp::builder();
    for (state, action) in [(0, 0), (0, 1), (1, 0)] {
        model.add(state, action, rl_core::Outcome::to(0));
    }
    model.start(0, 1.0);
    let env = Simulator::new(&model.build().unwrap());
    let run = |(state, action, index)| {
        Experiment::new(2, Budget::Steps(5)).run(&Stubborn(Pair { state, action, index }), &env)
    };
    assert_eq!(run((0, 1, 1)).unwrap().steps, 10);
    for pair in [(1, 0, 2), (0, 0, 2), (0, 0, 1), (0, 7, 7)] {
        assert!(run(pair).unwrap_err().to_string().contains("does not offer"), "{pair:?}");
    }
}

#[test]
fn an_agent_of_another_space_is_refused_though_its_table_is_as_long() {
    let mdp = random_model(0, 0.1);
    let other = Space::from_sets([0..2, 0..3, 0..1, 0..3, 0..2, 0..0]).unwrap();
    assert_eq!((other.states(), other.pairs()), (mdp.states(), mdp.pairs()));
    let p = Prediction::new(Policy::uniform(&other), gamma(0.9), 0.2);
    for method in methods::all(&p, &Control::new(gamma(0.9), 0.2)) {
        let refusal = (method.play)(&Experiment::new(1, Budget::Steps(1)), &Simulator::new(&mdp));
        assert!(refusal.unwrap_err().to_string().contains("other states"), "{}", method.name);
    }
}

/// Stays in state 0, pays the action, reaches its own time limit at every third step, and breaks down
/// after a number of steps.
#[derive(Clone)]
struct Machine {
    space: Space,
    steps: u64,
    life: u64,
}

impl Environment for Machine {
    fn space(&self) -> &Space {
        &self.space
    }

    fn reset(&mut self, _: &mut Generator) -> usize {
        0
    }

    fn step(&mut self, pair: Pair, _: &mut Generator) -> Step {
        self.steps += 1;
        Step { reward: pair.action as f64, next: 0, terminated: false }
    }

    fn truncated(&self) -> bool {
        self.steps.is_multiple_of(3)
    }

    fn check(&mut self) -> Result<(), Error> {
        if self.steps > self.life { Err(Error::Invalid("worn out".into())) } else { Ok(()) }
    }
}

fn machine(life: u64) -> Machine {
    Machine { space: space(1), steps: 0, life }
}

#[test]
fn an_environment_can_truncate_and_fail() {
    let agent = QLearning::new(&space(1), &Control::new(gamma(0.5), 1.0).epsilon(1.0)).unwrap();
    let experiment = Experiment::new(2, Budget::Episodes(100));
    let results = experiment.run(&agent, &machine(300)).unwrap();
    assert_eq!((results.steps, results.truncated), (600, 200));
    // Bootstrapping goes on through the time limit.
    close(results.first_table.as_slice(), &[1.0, 2.0], 1e-9);
    assert_eq!(experiment.run(&agent, &machine(299)).unwrap_err().to_string(), "worn out");
}

#[test]
fn an_observer_can_cancel_a_run_that_would_take_days() {
    let agent = QLearning::new(&space(1), &Control::new(gamma(0.5), 0.1)).unwrap();
    let observer = Observer::new(|_| ControlFlow::Break(()));
    let experiment = Experiment { observer, ..Experiment::new(3, Budget::Steps(1 << 45)) };
    let thread = std::thread::spawn(move || experiment.run(&agent, &machine(u64::MAX)));
    assert!(matches!(thread.join().unwrap(), Err(Error::Cancelled(_))));
}

#[test]
fn the_runs_of_a_used_agent_draw_their_own_first_actions() {
    let agent = NStep::sarsa(&space(1), &Control::new(gamma(0.5), 0.1).epsilon(1.0), 2).unwrap();
    let mut used = Run::new(agent, machine(9), 0, 0);
    used.step().unwrap();
    let experiment = Experiment::new(400, Budget::Steps(1)).metric(Metric::Reward);
    let results = experiment.run(&used.agent, &machine(9)).unwrap();
    close(&[results.curves[0].overall.mean], &[0.5], 0.1);
    // Nor does the step in its window count again.
    assert_eq!(results.first_table.as_slice(), [0.0; 2]);
}

#[test]
fn control_can_follow_a_fixed_policy() {
    let policy = Policy::stochastic(&space(1), vec![0.75, 0.25]).unwrap();
    let agent = ExpectedSarsa::new(&space(1), &Control::new(gamma(0.5), 1.0)).unwrap();
    let agent = agent.with_policy(PolicySampler::new(&policy));
    let results = Experiment::new(1, Budget::Steps(999)).run(&agent, &machine(999)).unwrap();
    // v = ¼ / (1 − γ), and q = r + γv.
    close(results.first_table.as_slice(), &[0.25, 1.25], 1e-9);
    close(&[results.values[0].mean], &[0.5], 1e-9);
}

/// A position that starts uniform in [0, 1), and halves at each step, which pays the position.
#[derive(Clone)]
struct Halving(Space);

impl Environment<[f64; 1]> for Halving {
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, rng: &mut Generator) -> [f64; 1] {
        [rng.uniform()]
    }

    fn step(&mut self, pair: Pair<[f64; 1]>, _: &mut Generator) -> Step<[f64; 1]> {
        Step { reward: pair.state[0], next: [pair.state[0] / 2.0], terminated: false }
    }
}

/// V(x) = w·x.
#[derive(Clone)]
struct Slope(Space, f64);

impl Values for Slope {
    type State = [f64; 1];

    fn space(&self) -> &Space {
        &self.0
    }

    fn get(&self, pair: Pair<[f64; 1]>) -> f64 {
        self.value(pair.state)
    }

    fn step_size(&mut self, _: Pair<[f64; 1]>) -> f64 {
        0.5
    }

    fn add(&mut self, pair: Pair<[f64; 1]>, change: f64) {
        self.1 += change * pair.state[0];
    }

    fn tick(&mut self, _: bool) {}

    fn start(&mut self, _: &mut Generator) {}

    fn table(&self) -> Table {
        Table::Weights(vec![self.1])
    }
}

impl StateValues for Slope {
    fn value(&self, [x]: [f64; 1]) -> f64 {
        self.1 * x
    }
}

#[test]
fn the_same_step_learns_weights_on_a_continuous_state() {
    let space = Space::uniform(1, 1).unwrap();
    let td = Td::new(&Prediction::new(Policy::uniform(&space), Discount::ONE, 0.5)).unwrap();
    let agent = td.map_values(|_| Slope(space.clone(), 0.0));
    let experiment =
        Experiment { max_episode_steps: Some(3), ..Experiment::new(2, Budget::Episodes(500)) };
    // v(x) = x + x/2 + x/4 + … = 2x.
    close(experiment.run(&agent, &Halving(space)).unwrap().first_table.as_slice(), &[2.0], 1e-9);
}

#[test]
fn td_control_is_each_of_its_methods() {
    let mdp = random_model(0, 0.1);
    let (space, c, env) = (mdp.space(), Control::new(gamma(0.9), 0.2), Simulator::new(&mdp));
    let experiment = Experiment::new(2, Budget::Steps(200));
    let named = [
        experiment.run(&Sarsa::new(space, &c).unwrap(), &env),
        experiment.run(&ExpectedSarsa::new(space, &c).unwrap(), &env),
        experiment.run(&QLearning::new(space, &c).unwrap(), &env),
    ];
    let picked = [TdControl::sarsa, TdControl::expected_sarsa, TdControl::q_learning]
        .map(|new| experiment.run(&new(space, &c).unwrap(), &env));
    assert_eq!(named.map(|one| one.unwrap().values), picked.map(|one| one.unwrap().values));
}
