//! The methods that explore, RTDP, and off-policy returns, in millions of steps a second on one thread.

use super::{Options, Result, header, summarise, timed};
use rl_core::{Discount, Means, Payout, Policy, Probability};
use rl_learn::*;
use rl_models::problems::{DeepSea, Racetrack, RiverSwim, SmallGridworld};

const ONE: Discount = Discount::ONE;

/// Millions of steps a second.
type Speed = Result<f64>;

/// A name that `explore_peers.py` has too, and what to time.
type Workload = (&'static str, fn() -> Speed);

const WORKLOADS: [Workload; 10] = [
    ("river-psrl", || over(river()?, 50, |river| Psrl::new(river, ONE, Prior::default()))),
    ("sea-psrl", || over(sea()?, 4, |sea| Psrl::new(sea, ONE, Prior::default()))),
    ("river-ucbvi", || over(river()?, 100, |river| Ucbvi::new(river, ONE, 0.1))),
    ("sea-ucbvi", || over(sea()?, 50, |sea| Ucbvi::new(sea, ONE, 0.1))),
    ("river-ucb-q", || over(river()?, 400, |river| UcbQLearning::new(river, ONE, 0.1))),
    ("kl-ucb", || pulls(100, |arms| KlUcb::new(arms.space(), 0.0))),
    ("exp3", || pulls(500, |arms| Exp3::new(arms.space(), Exp3::tuned(10, 10_000)))),
    ("racetrack-rtdp", || {
        let mdp = Racetrack::default().build()?.mdp;
        let agent = Rtdp::new(mdp.clone(), ONE, &Initial::default())?;
        speed(Experiment::new(1000, Budget::Steps(2700)), &agent, &Simulator::new(&mdp))
    }),
    ("grid-off-policy-control", || {
        let mdp = SmallGridworld.build()?.mdp;
        let first = Some(Initial::Constant(-100.0));
        let agent = OffPolicyControl::new(&Policy::uniform(mdp.space()), ONE, first)?;
        speed(Experiment::new(500, Budget::Steps(20_000)), &agent, &Simulator::new(&mdp))
    }),
    ("grid-tree-backup", || {
        let mdp = SmallGridworld.build()?.mdp;
        let agent = QSigma::new(mdp.space(), &Control::new(ONE, 0.1), 3, Probability::ZERO)?;
        speed(Experiment::new(200, Budget::Steps(20_000)), &agent, &Simulator::new(&mdp))
    }),
];

fn river() -> Result<Horizon> {
    let (left_reward, right_reward, forward, back) = (0.005, 1.0, 0.35, 0.05);
    let (first_forward, last_back, always_pays) = (Some(0.6), Some(0.4), true);
    let river = RiverSwim {
        states: 6,
        left_reward,
        right_reward,
        always_pays,
        forward,
        back,
        first_forward,
        last_back,
    };
    Ok(Horizon::new(&river.build()?.mdp, 20)?)
}

fn sea() -> Result<Horizon> {
    Ok(Horizon::new(&DeepSea::default().build()?.mdp, 10)?)
}

type Made<A> = std::result::Result<A, Error>;

fn over<A: Agent + Clone + Sync>(
    horizon: Horizon,
    runs: usize,
    new: fn(&Horizon) -> Made<A>,
) -> Speed {
    let experiment = Experiment::new(runs, Budget::Episodes(1000)).metric(Metric::Return);
    speed(experiment, &new(&horizon)?, &Simulator::new(horizon.mdp()))
}

fn pulls<A: Agent + Clone + Sync>(runs: usize, new: fn(&Bandit) -> Made<A>) -> Speed {
    let means = vec![0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01];
    let bandit = Bandit::new(Means::Fixed(means), Payout::Bernoulli)?;
    speed(
        Experiment::new(runs, Budget::Steps(10_000)).metric(Metric::Regret(None)),
        &new(&bandit)?,
        &bandit,
    )
}

fn speed(
    experiment: Experiment,
    agent: &(impl Agent + Clone + Sync),
    env: &(impl Environment + Clone + Sync),
) -> Speed {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (seconds, results) = timed(|| pool.install(|| experiment.run(agent, env)));
    Ok(results?.steps as f64 / seconds / 1e6)
}

pub(super) fn against_peers(options: &Options) -> Result {
    header(if options.peers { "Workload | One thread | numba" } else { "Workload | One thread" });
    let mut ratios = Vec::new();
    for (name, time) in options.select(&WORKLOADS, |workload| workload.0)? {
        let speed = time()?;
        let mut row = format!("| {name} | {speed:.2} |");
        if options.peers {
            let report = options.peer("explore_peers.py", &[name.as_ref()])?;
            let theirs = report.as_f64().ok_or("the peer printed no number")? / 1e6;
            ratios.push(speed / theirs);
            row += &format!(" {theirs:.2} ({:.1}×) |", speed / theirs);
        }
        println!("{row}");
    }
    summarise(&ratios);
    Ok(())
}
