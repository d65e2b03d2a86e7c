//! Learners with features, and policy gradients, in millions of environment steps a second.

use super::{Options, Result, header, summarise, timed};
use rl_core::{Basis, Discount, FeatureMatrix, Policy, Probability};
use rl_learn::*;
use rl_models::problems::{Baird, Boyan, MountainCar, ShortCorridor, ThousandWalk};

/// The steps a second of an experiment, and the mean of one final weight with its standard error.
type Outcome = Result<(f64, Estimate)>;

type Workload = fn() -> Outcome;

/// The workloads that `linear_peers.py` has too.
const WORKLOADS: [(&str, Workload); 7] = [
    ("car-sarsa", || car(None)),
    ("walk-td", walk),
    ("corridor-reinforce", || corridor(false)),
    ("car-true-online", || car(Some(Trace::TrueOnline))),
    ("corridor-actor-critic", || corridor(true)),
    ("baird-tdc", baird),
    ("boyan-lstd", boyan),
];

fn time<A, E, S>(experiment: Experiment, agent: A, env: E, weight: usize) -> Outcome
where
    A: Agent<S> + Clone + Sync,
    E: Environment<S> + Clone + Sync,
    S: Observation,
{
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    let (seconds, results) = timed(|| pool.install(|| experiment.run(&agent, &env)));
    let results = results?;
    Ok((results.steps as f64 / seconds, results.weights[weight]))
}

fn car(trace: Option<Trace>) -> Outcome {
    let (env, settings) =
        (MountainCar::continuous(), Control::new(Discount::ONE, 0.5 / 8.0).epsilon(0.0));
    let tiles = Basis::tiles(&MountainCar::RANGES, &[8, 8], 8)?
        .eight_tilings()
        .ok_or("no eight tilings")?;
    let q = LinearQ::new(env.space(), tiles, &settings.initial, settings.alpha)?;
    let agent = settings.learner(env.space(), Sarsa::with_discount(Discount::ONE))?;
    // Coasting at the bottom of the valley, in the first tiling.
    let weight = 3 * (9 * 3 + 4) + 1;
    let Some(trace) = trace else {
        return time(
            Experiment::new(240, Budget::Episodes(500)),
            agent.with_values(q),
            env,
            weight,
        );
    };
    let q = q.traced(Discount::ONE, Traces::new(Probability::new(0.9)?, trace))?;
    time(
        Experiment::new(100, Budget::Episodes(20)),
        agent.map_method(SarsaLambda).with_values(q),
        env,
        weight,
    )
}

fn walk() -> Outcome {
    let model = ThousandWalk::default().build()?;
    let (space, states) = (model.mdp.space(), model.coordinates());
    let groups = model.features(&Basis::groups(&[states[0].range.clone()], &[10])?, &states)?;
    let settings = Prediction::new(Policy::uniform(space), Discount::ONE, 2e-4);
    let agent = Td::new(&settings)?.with_values(LinearV::new(
        space,
        groups,
        &settings.initial,
        settings.alpha,
    )?);
    time(Experiment::new(200, Budget::Episodes(10_000)), agent, Simulator::new(&model.mdp), 9)
}

fn corridor(critic: bool) -> Outcome {
    let mdp = ShortCorridor.build()?.mdp;
    let (space, env) = (mdp.space(), Simulator::new(&mdp));
    let (x, first) =
        (FeatureMatrix::from_rows(space, &[[1.0]; 4])?, Initial::Given([19f64.ln(), 0.0].into()));
    let actor =
        Actor::new(LinearQ::new(space, x.clone(), &first, Schedule::Constant(0.5f64.powi(13)))?);
    let v = LinearV::new(space, x, &Initial::default(), Schedule::Constant(0.5f64.powi(6)))?;
    let experiment = Experiment {
        max_episode_steps: Some(1000),
        ..Experiment::new(1500, Budget::Episodes(1000))
    };
    match critic {
        true => time(experiment, ActorCritic::new(Discount::ONE, actor, v), env, 1),
        false => time(experiment, Reinforce::new(Discount::ONE, actor, v, false), env, 1),
    }
}

fn baird() -> Outcome {
    let mdp = Baird.build()?.mdp;
    let mut rows = [[0.0; 8]; 7];
    for (state, row) in rows.iter_mut().enumerate() {
        (row[state], row[7]) = if state < 6 { (2.0, 1.0) } else { (1.0, 2.0) };
    }
    let (space, initial) =
        (mdp.space(), Initial::Given([1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0].into()));
    let settings =
        Prediction::new(Policy::deterministic(space, |_| 1)?, Discount::new(0.99)?, 0.005);
    let behaviour = Policy::stochastic(space, [6.0 / 7.0, 1.0 / 7.0].repeat(7))?;
    let (x, beta) = (FeatureMatrix::from_rows(space, &rows)?, Schedule::Constant(0.05));
    let agent = Tdc::new(&Prediction { initial, ..settings }, &behaviour, x, beta)?;
    time(Experiment::new(2000, Budget::Steps(10_000)), agent, Simulator::new(&mdp), 7)
}

fn boyan() -> Outcome {
    let mdp = Boyan::default().build()?.mdp;
    let row = |state| {
        [12.0, 8.0, 4.0, 0.0].map(|peak| (1.0 - (f64::from(state) - peak).abs() / 4.0).max(0.0))
    };
    let x = FeatureMatrix::from_rows(mdp.space(), &(0..13).map(row).collect::<Vec<_>>())?;
    let settings = Prediction::new(Policy::uniform(mdp.space()), Discount::ONE, 1.0);
    let agent = Lstd::new(&settings, &settings.policy, x, Probability::ZERO, 1e-6)?;
    time(Experiment::new(2000, Budget::Episodes(1000)), agent, Simulator::new(&mdp), 0)
}

pub(super) fn against_peers(options: &Options) -> Result {
    header(if options.peers { "Workload | Two threads | numba" } else { "Workload | Two threads" });
    let mut ratios = Vec::new();
    for (name, run) in options.select(&WORKLOADS, |workload| workload.0)? {
        let (speed, weight) = run()?;
        let mut row = format!("| {name} | {:.1} |", speed / 1e6);
        if options.peers {
            let report = options.peer("linear_peers.py", &[name.as_ref()])?;
            let number = |key: &str| report[key].as_f64().ok_or("the peer printed no such figure");
            let (theirs, learned) = (number("steps_per_s")?, number("weight")?);
            if !(0.0..=6.0 * weight.se).contains(&(weight.mean - learned).abs()) {
                return Err(format!("{name}: rl learned {}, numba {learned}", weight.mean).into());
            }
            ratios.push(speed / theirs);
            row += &format!(" {:.1} ({:.1}×) |", theirs / 1e6, speed / theirs);
        }
        println!("{row}");
    }
    summarise(&ratios);
    Ok(())
}
