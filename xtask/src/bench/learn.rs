//! The learning tables. Every figure is millions of environment steps a second.

use super::{Options, Result, header, summarise, timed};
use rl_core::{Discount, Means, Pair, Payout, Policy, Probability, Space, Step};
use rl_learn::*;
use rl_models::problems::{CliffWalking, FrozenLake, Garnet, Taxi};
use rl_models::{Cell, Grid, Jump, Model};

type Play = dyn Fn(&Experiment) -> Made<Results> + Sync;

/// An experiment with its agent and environment.
struct Job {
    experiment: Experiment<'static>,
    play: Box<Play>,
}

impl Job {
    fn new<A, E>(experiment: Experiment<'static>, agent: A, env: E) -> Result<Self>
    where
        A: Agent + Clone + Sync + 'static,
        E: Environment + Clone + Sync + 'static,
    {
        Ok(Self { experiment, play: Box::new(move |experiment| experiment.run(&agent, &env)) })
    }

    /// The speed of a changed experiment, and its results.
    fn speed(&self, threads: usize, change: impl Fn(&mut Experiment)) -> Result<(f64, Results)> {
        let mut experiment = self.experiment.clone();
        change(&mut experiment);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let play = &self.play;
        let (seconds, results) = timed(|| pool.install(|| play(&experiment)));
        let results = results?;
        Ok((results.steps as f64 / seconds / 1e6, results))
    }
}

/// A workload that `learn_peers.py` has too.
pub(super) struct Workload {
    name: &'static str,
    job: fn() -> Result<Job>,
    /// What was learned, measured as the peers measure it, and how far from theirs it may be.
    quality: (fn(&Results) -> f64, f64),
}

pub(super) const STANDARD: [Workload; 8] = [
    Workload {
        name: "bandit-eps",
        job: || testbed(10, |arms| averaging(arms, Exploration::epsilon(0.1))),
        quality: (late, 0.02),
    },
    Workload {
        name: "bandit-ucb",
        job: || testbed(10, |arms| Ucb::new(arms, 2.0, Schedule::AVERAGE)),
        quality: (late, 0.02),
    },
    Workload { name: "cliff-q", job: || cliff(QLearning::new), quality: (late, 1.0) },
    Workload { name: "cliff-sarsa", job: || cliff(Sarsa::new), quality: (late, 1.0) },
    Workload {
        name: "taxi-q",
        job: || control(Taxi.build()?, episodes(1500, 2000, Some(200)), 0.99, 0.5, QLearning::new),
        quality: (late, 0.3),
    },
    Workload { name: "lake-q", job: || lake(QLearning::new), quality: (late, 0.03) },
    Workload {
        name: "grid-lambda",
        job: || control(field(100)?, episodes(300, 20, Some(5000)), 0.99, 0.1, sarsa_lambda),
        quality: (|results| mean(results.first_table.as_slice()), 0.1),
    },
    Workload {
        name: "grid-td0",
        job: || jump_grid(4096, Td::new),
        quality: (|results| results.values[0].mean, 0.05),
    },
];

pub(super) const OTHER: [Workload; 8] = [
    Workload { name: "cliff-double-q", job: || cliff(DoubleQ::new), quality: (late, 1.0) },
    Workload {
        name: "cliff-4-step",
        job: || cliff(|space, c| NStep::sarsa(space, &with_alpha(c, Schedule::Constant(0.1)), 4)),
        quality: (late, 1.0),
    },
    Workload {
        name: "lake-monte-carlo",
        job: || {
            lake(|space, c| {
                MonteCarlo::control(space, &with_alpha(c, Schedule::AVERAGE), Visits::First)
            })
        },
        quality: (late, 0.05),
    },
    Workload {
        name: "grid-td-lambda",
        job: || jump_grid(2048, |settings| TdLambda::new(settings, traces()?)),
        quality: (|results| results.values[0].mean, 0.05),
    },
    Workload {
        name: "cliff-softmax",
        job: || cliff_with(|c| c.exploration = Exploration::Softmax(Schedule::Constant(1.0))),
        quality: (late, 1.0),
    },
    Workload {
        name: "cliff-dyna",
        job: || cliff(|space, c| Dyna::new(space, c, 5)),
        quality: (late, 1.0),
    },
    Workload {
        name: "cliff-sweeping",
        job: || {
            cliff(|space, c| {
                PrioritizedSweeping::new(space, &with_alpha(c, Schedule::Constant(1.0)), 5, 1e-4)
            })
        },
        quality: (late, 1.0),
    },
    Workload {
        name: "bandit-thompson",
        job: || testbed(10, |arms| Thompson::gaussian(arms, 0.0, 1.0, 1.0)),
        quality: (late, 0.02),
    },
];

fn with_alpha(settings: &Control, alpha: Schedule) -> Control {
    Control { alpha, ..settings.clone() }
}

/// The last curve's average over its last hundred points.
fn late(results: &Results) -> f64 {
    let points = results.curves.last().map_or(&[][..], |curve| &curve.points);
    mean(&points.iter().rev().take(100).map(|point| point.mean).collect::<Vec<_>>())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn episodes(runs: usize, episodes: u64, max_episode_steps: Option<u64>) -> Experiment<'static> {
    let experiment = Experiment::new(runs, Budget::Episodes(episodes)).metric(Metric::Return);
    Experiment { max_episode_steps, ..experiment }
}

/// What the library returns.
type Made<A> = std::result::Result<A, Error>;

fn averaging(arms: &Space, exploration: Exploration) -> Made<ValueBandit> {
    ValueBandit::new(arms, exploration, Schedule::AVERAGE, &Initial::default())
}

fn traces() -> Made<Traces> {
    Ok(Traces { lambda: Probability::new(0.9)?, kind: Trace::Accumulating, cutoff: 1e-6 })
}

fn sarsa_lambda(space: &Space, settings: &Control) -> Made<Learner<SarsaLambda, TracedQ>> {
    SarsaLambda::new(space, settings, traces()?)
}

fn testbed<A: Agent + Clone + Sync + 'static>(
    arms: usize,
    new: fn(&Space) -> Made<A>,
) -> Result<Job> {
    let bandit = Bandit::new(Means::Drawn { arms, mean: 0.0, spread: 1.0 }, Payout::Gaussian(1.0))?;
    let experiment = Experiment::new(50_000, Budget::Steps(1000)).metric(Metric::Reward);
    Job::new(experiment.metric(Metric::OptimalAction(None)), new(bandit.space())?, bandit)
}

fn control<A: Agent + Clone + Sync + 'static>(
    model: Model,
    experiment: Experiment<'static>,
    gamma: f64,
    alpha: f64,
    new: fn(&Space, &Control) -> Made<A>,
) -> Result<Job> {
    let agent = new(model.mdp.space(), &Control::new(Discount::new(gamma)?, alpha))?;
    Job::new(experiment, agent, Simulator::new(&model.mdp))
}

fn cliff<A: Agent + Clone + Sync + 'static>(new: fn(&Space, &Control) -> Made<A>) -> Result<Job> {
    control(CliffWalking::default().build()?, episodes(10_000, 500, None), 1.0, 0.5, new)
}

fn lake<A: Agent + Clone + Sync + 'static>(new: fn(&Space, &Control) -> Made<A>) -> Result<Job> {
    let lake = FrozenLake { size: Some(8), ..FrozenLake::default() }.build()?;
    control(lake, episodes(384, 5000, Some(200)), 0.99, 0.1, new)
}

/// An open square, to be crossed from corner to corner at a cost of 1 a step.
fn field(side: usize) -> Result<Model> {
    let mut map = vec![".".repeat(side); side].join("\n");
    map.replace_range(..1, "S");
    map.replace_range(map.len() - 1.., "G");
    let goal = Cell { terminal: true, ..Cell::default() };
    Ok(Grid { step_reward: -1.0, ..Grid::new(map) }.cell("G", goal).build()?)
}

fn jump_grid<A: Agent + Clone + Sync + 'static>(
    runs: usize,
    new: fn(&Prediction) -> Made<A>,
) -> Result<Job> {
    let jump =
        Cell { on_leave: Some(Jump { to: "B".into(), reward: Some(10.0) }), ..Cell::default() };
    let mdp =
        Grid { bump_reward: Some(-1.0), ..Grid::new("A..\n...\n..B") }.cell("A", jump).build()?.mdp;
    let agent = new(&Prediction::new(Policy::uniform(mdp.space()), Discount::new(0.9)?, 0.01))?;
    Job::new(Experiment::new(runs, Budget::Steps(100_000)), agent, Simulator::new(&mdp))
}

/// Some workloads on two threads and on one, beside these peers if they are asked for.
pub(super) fn against_peers(workloads: &[Workload], peers: &[&str], options: &Options) -> Result {
    let peers = if options.peers { peers } else { &[] };
    header(&[&["Workload", "Two threads", "One thread"], peers].concat().join(" | "));
    let mut ratios = vec![Vec::new(); peers.len()];
    for Workload { name, job, quality: (quality, allowed) } in
        options.select(workloads, |w| w.name)?
    {
        let job = job()?;
        let (speed, results) = job.speed(2, |_| {})?;
        let single = job.speed(1, |experiment| experiment.runs /= 2)?.0;
        let mut row = format!("| {name} | {speed:.0} | {single:.0} |");
        for (peer, ratios) in peers.iter().zip(&mut ratios) {
            let report = options.peer("learn_peers.py", &[name.as_ref(), peer.as_ref()])?;
            let number = |key: &str| report[key].as_f64().ok_or("the peer printed no such figure");
            let (theirs, learned) = (number("steps_per_s")? / 1e6, number("quality")?);
            if !(0.0..=*allowed).contains(&(quality(&results) - learned).abs()) {
                return Err(
                    format!("{name}: rl learned {}, {peer} {learned}", quality(&results)).into()
                );
            }
            ratios.push(speed / theirs);
            row += &format!(" {theirs:.0} ({:.1}×) |", speed / theirs);
        }
        println!("{row}");
    }
    ratios.iter().for_each(|ratios| summarise(ratios));
    Ok(())
}

/// Cliff walking, as a user would write it.
#[derive(Clone)]
struct OwnCliff(Space);

impl Environment for OwnCliff {
    fn space(&self) -> &Space {
        &self.0
    }

    fn reset(&mut self, _: &mut Generator) -> usize {
        36
    }

    fn step(&mut self, Pair { state, action, .. }: Pair, _: &mut Generator) -> Step {
        let (down, right) = [(-1, 0), (0, 1), (1, 0), (0, -1)][action];
        let row = (state / 12).saturating_add_signed(down).min(3);
        match 12 * row + (state % 12).saturating_add_signed(right).min(11) {
            37..=46 => Step { reward: -100.0, next: 36, terminated: false },
            next => Step { reward: -1.0, next, terminated: next == 47 },
        }
    }
}

fn garnet(states: usize, actions: usize, successors: usize) -> Result<Job> {
    let model = Garnet { states, actions, successors, seed: 0 }.build()?;
    control(model, Experiment::new(1, Budget::Steps(1)), 0.95, 0.1, QLearning::new)
}

/// Q-learning on the cliff with other settings.
fn cliff_with(change: fn(&mut Control)) -> Result<Job> {
    let (mdp, mut settings) =
        (CliffWalking::default().build()?.mdp, Control::new(Discount::ONE, 0.5));
    change(&mut settings);
    Job::new(
        episodes(10_000, 500, None),
        QLearning::new(mdp.space(), &settings)?,
        Simulator::new(&mdp),
    )
}

type Case = (&'static str, fn() -> Result<Job>);

const WIDTH: [Case; 26] = [
    ("q-learning", || cliff(QLearning::new)),
    ("expected-sarsa", || cliff(ExpectedSarsa::new)),
    ("alpha-by-visits", || cliff_with(|c| c.alpha = Schedule::Visits { scale: 1.0, omega: 0.7 })),
    ("falling-epsilon", || {
        cliff_with(|c| {
            let fall = Schedule::Linear { from: 1.0, to: 0.1, over: 1000, clock: Clock::Steps };
            c.exploration = Exploration::EpsilonGreedy(fall);
        })
    }),
    ("softmax", || cliff_with(|c| c.exploration = Exploration::Softmax(Schedule::Constant(1.0)))),
    ("own-environment", || {
        let space = Space::uniform(48, 4)?;
        let agent = QLearning::new(&space, &Control::new(Discount::ONE, 0.5))?;
        Job::new(episodes(1, 1, None), agent, OwnCliff(space))
    }),
    ("sarsa-lambda", || cliff(sarsa_lambda)),
    ("watkins", || cliff(|space, c| QLambda::new(space, c, traces()?))),
    ("double-q", || cliff(DoubleQ::new)),
    ("8-step-sarsa", || cliff(|space, c| NStep::sarsa(space, c, 8))),
    ("dyna-q-5", || cliff(|space, c| Dyna::new(space, c, 5))),
    ("2-actions", || garnet(100, 2, 1)),
    ("7-actions", || garnet(100, 7, 1)),
    ("50-actions", || garnet(100, 50, 1)),
    ("30-outcomes", || garnet(1000, 4, 30)),
    ("1000-outcomes", || garnet(1000, 4, 1000)),
    ("10-states", || garnet(10, 4, 3)),
    ("10k-states", || garnet(10_000, 4, 3)),
    ("1m-states", || garnet(1_000_000, 4, 3)),
    ("traces-1m-states", || control(field(1000)?, episodes(1, 1, None), 0.99, 0.1, sarsa_lambda)),
    ("bandit-eps", || testbed(10, |arms| averaging(arms, Exploration::epsilon(0.1)))),
    ("bandit-ucb", || testbed(10, |arms| Ucb::new(arms, 2.0, Schedule::AVERAGE))),
    ("bandit-1000-arms", || testbed(1000, |arms| averaging(arms, Exploration::epsilon(0.1)))),
    ("bandit-softmax", || {
        testbed(10, |arms| averaging(arms, Exploration::Softmax(Schedule::Constant(0.2))))
    }),
    ("bandit-gradient", || {
        testbed(10, |arms| GradientBandit::new(arms, Schedule::Constant(0.1), true))
    }),
    ("bandit-thompson", || testbed(10, |arms| Thompson::gaussian(arms, 0.0, 1.0, 1.0))),
];

/// Three million steps on one thread, as one run and as thirty.
pub(super) fn width(options: &Options) -> Result {
    header("Case | 1 run | 30 runs");
    for (name, job) in options.select(&WIDTH, |case| case.0)? {
        let job = job()?;
        let speed = |runs: usize| {
            let budget = Budget::Steps(3_000_000 / runs as u64);
            job.speed(1, |experiment| (experiment.runs, experiment.budget) = (runs, budget))
        };
        println!("| {name} | {:.1} | {:.1} |", speed(1)?.0, speed(30)?.0);
    }
    Ok(())
}
