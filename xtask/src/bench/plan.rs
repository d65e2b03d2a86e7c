//! The planning tables.

use super::families::{averaged, garnet, grid, lake, queues};
use super::workloads::{SMALL, STANDARD, VARIED, Workload};
use super::{Options, Result, header, summarise, timed};
use rl_core::{Discount, Mdp, Policy};
use rl_models::{Format, Model};
use rl_plan::{Criterion, Method, Planner, Solution, Stop};
use std::fs::{self, File};
use std::hint::black_box;
use std::time::Duration;

const TOLERANCE: f64 = 1e-6;

/// A model to optimise or, if it has one action, to evaluate.
struct Problem {
    mdp: Mdp,
    gamma: Discount,
    policy: Option<Policy>,
}

impl Problem {
    fn new(mdp: Mdp, gamma: f64) -> Self {
        let policy = (mdp.space().actions() == 1).then(|| Policy::uniform(mdp.space()));
        Self { mdp, gamma: Discount::new(gamma).expect("a workload has a valid discount"), policy }
    }

    fn of(workload: &Workload) -> Self {
        Self::new((workload.build)(), workload.gamma)
    }

    /// Solves within `seconds`, to the tolerance. Anything less is an error.
    fn solve(&self, method: Method, seconds: f64) -> Result<Solution> {
        let limit = Duration::from_secs_f64(seconds);
        let planner = Planner::new(&self.mdp, self.gamma).tolerance(TOLERANCE);
        let mut planner = planner.method(method).max_time(limit);
        let solution = match &self.policy {
            Some(policy) => planner.evaluate(policy)?,
            None => planner.optimize()?,
        };
        if solution.stop != Stop::Converged {
            return Err(format!("{method} proved only {:e}", solution.error_bound).into());
        }
        Ok(solution)
    }

    fn time_auto(&self) -> Result<(f64, Solution)> {
        let (seconds, solution) = timed(|| self.solve(Method::Auto, 600.0));
        Ok((seconds, solution?))
    }

    /// The seconds that a method takes, unless it is refused or needs more than `limit`.
    fn time(&self, method: Method, limit: f64) -> Option<f64> {
        let (seconds, solution) = timed(|| self.solve(method, limit));
        (solution.is_ok() && seconds <= limit).then_some(seconds)
    }
}

/// Milliseconds to about three digits.
pub(super) fn ms(seconds: f64) -> String {
    let ms = 1e3 * seconds;
    format!("{ms:.0$}", (2.0 - ms.log10().floor()).clamp(0.0, 3.0) as usize)
}

pub(super) fn against_peers(workloads: &[Workload], options: &Options) -> Result {
    let workloads = options.select(workloads, |workload| workload.name)?;
    let scratch = tempfile::tempdir()?;
    let folder = options.save.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    let more = if options.peers { " | Fastest peer | Peer, ms | Ratio" } else { "" };
    header(&format!("Model | States | Transitions | `auto`, ms{more}"));
    let mut ratios = Vec::new();
    for workload in workloads {
        let (name, problem) = (workload.name, Problem::of(workload));
        let (seconds, solution) = problem.time_auto()?;
        let Problem { mdp, gamma, .. } = problem;
        let mut line =
            format!("| {name} | {} | {} | {} |", mdp.states(), mdp.transitions(), ms(seconds));
        let path = folder.join(format!("{name}.npz"));
        if options.peers || options.save.is_some() {
            let model = Model { gamma: Some(gamma), ..mdp.into() };
            rl_models::write(&model, Format::SparseNpz, File::create(&path)?)?;
        }
        if options.peers {
            let values = folder.join(format!("{name}.values.json"));
            fs::write(&values, serde_json::to_vec(&solution.values)?)?;
            let arguments = [path.as_ref(), values.as_ref(), workload.peer.as_ref()];
            let peer = options.peer("plan_peers.py", &arguments)?;
            let number = |key| peer[key].as_f64().ok_or(format!("the peer gave no {key}"));
            let (theirs, distance) = (number("seconds")?, number("error")?);
            if distance > TOLERANCE + solution.error_bound {
                return Err(format!("on {name}, the peer's values differ by {distance:e}").into());
            }
            ratios.push(theirs / seconds);
            line += &format!(" {} | {} | {:.1}× |", workload.peer, ms(theirs), theirs / seconds);
        }
        println!("{line}");
    }
    summarise(&ratios);
    Ok(())
}

/// Each named method that fits gets twice as long as `auto` took.
pub(super) fn against_methods(options: &Options) -> Result {
    let all: Vec<_> = STANDARD.iter().chain(VARIED).chain(SMALL).collect();
    header("Model | `auto`, ms | Best named method | Its time, ms");
    for workload in options.select(&all, |workload| workload.name)? {
        let problem = Problem::of(workload);
        let (seconds, _) = problem.time_auto()?;
        let fits = |method: &Method| {
            *method != Method::Auto
                && method.fits(Criterion::from(problem.gamma), problem.policy.is_some())
        };
        let time = |method| Some((problem.time(method, 2.0 * seconds)?, method));
        let best = Method::ALL
            .into_iter()
            .filter(fits)
            .filter_map(time)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let best = best
            .map_or(format!("none | over {}", ms(2.0 * seconds)), |(seconds, method)| {
                format!("{method} | {}", ms(seconds))
            });
        println!("| {} | {} | {best} |", workload.name, ms(seconds));
    }
    Ok(())
}

/// Evaluates a random chain and a random walk on a grid. A method drops out once it takes a second.
pub(super) fn crossover() {
    const METHODS: [Method; 3] = [Method::Direct, Method::Iterative, Method::Auto];
    let random = |side: usize| garnet(side * side, 1, 5);
    let walk = |side: usize| averaged(&grid(side));
    header("Chain | γ | States | `direct`, ms | `iterative`, ms | `auto`, ms");
    for (name, build) in [("random", &random as &dyn Fn(usize) -> Mdp), ("grid", &walk)] {
        for gamma in [0.9, 0.999] {
            let mut running = [true; METHODS.len()];
            for side in [3, 10, 18, 32, 56, 100, 316] {
                let problem = Problem::new(build(side), gamma);
                let cells = METHODS.iter().zip(&mut running).map(|(&method, running)| {
                    let seconds = running.then(|| problem.time(method, 1.0)).flatten();
                    *running = seconds.is_some_and(|seconds| seconds < 0.3);
                    seconds.map_or("–".into(), ms)
                });
                let cells: Vec<_> = cells.collect();
                println!("| {name} | {gamma} | {} | {} |", side * side, cells.join(" | "));
            }
        }
    }
}

pub(super) fn undiscounted() -> Result {
    type Build = fn(usize) -> Mdp;
    // A queue never ends, so it has no total.
    let families: [(&str, bool, Build); 5] = [
        ("grid", true, grid),
        ("lake with a cost", true, |side| lake(side, -0.01)),
        ("lake", true, |side| lake(side, 0.0)),
        ("one queue", false, |side| queues(1, side * side)),
        ("two queues", false, |side| queues(2, side)),
    ];
    header("Model | States | γ = 0.999, ms | Total, ms | Average, ms");
    for (name, ends, build) in families {
        for mdp in [100, 316].map(build) {
            let time = |criterion: Criterion| {
                let (seconds, solution) = timed(|| Planner::new(&mdp, criterion).optimize());
                solution.map(|_| ms(seconds))
            };
            let (discounted, average) =
                (time(Discount::new(0.999)?.into())?, time(Criterion::Average)?);
            let total = if ends { time(Criterion::TOTAL)? } else { "–".into() };
            println!("| {name} | {} | {discounted} | {total} | {average} |", mdp.states());
        }
    }
    Ok(())
}

pub(super) fn extremes() -> Result {
    const CALLS: u32 = 10_000;
    let Problem { mdp, gamma, .. } = Problem::new(grid(3), 0.9);
    let call =
        || Planner::new(black_box(&mdp), gamma).optimize().map(|found| drop(black_box(found)));
    let (seconds, outcome) = timed(|| (0..CALLS).try_for_each(|_| call()));
    outcome?;
    println!("A grid of 9 states: {:.1} µs a call.", 1e6 * seconds / f64::from(CALLS));
    let large = Problem::new(grid(3163), 0.999);
    println!("A grid of {} states: {:.1} s.", large.mdp.states(), large.time_auto()?.0);
    Ok(())
}
