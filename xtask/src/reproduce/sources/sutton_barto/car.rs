//! Chapters 10 and 12: mountain car.

use super::super::prelude::*;
use rl_cli::results::Estimate;
use rl_core::Discount;
use rl_models::problems::MountainCar;
use rl_plan::Planner;

pub(super) fn step_sizes(lab: &mut Lab) -> Result {
    let lengths = |found: &Outcome| -> Vec<_> {
        found.learners("sarsa").iter().map(|learner| learner.window("length")).collect()
    };
    let (late, early) =
        (lengths(&lab.run()?), lengths(&lab.vary(&["episodes=50", "window=[1,50]"])?));
    let subject = "steps in episodes 1 to 50, at 8α = 0.1, 0.2 and 0.5";
    lab.claim(subject, early, reference("car.step_sizes: early"));
    lab.claim("in episodes 401 to 500", late, reference("car.step_sizes: late"));
    let subject = "the car's mean steps when it is greedy for the values of a fine grid";
    lab.claim(subject, [greedy_steps(MountainCar { points: 501 })?], reference("car.schedules").within(0.05))
        .note("The reference is the best that going right, left and right again can do. Neither is proven optimal.");
    Ok(())
}

/// The mean over 1,000 evenly spaced starts.
fn greedy_steps(grid: MountainCar) -> Result<f64> {
    let values = Planner::new(&grid.build()?.mdp, Discount::ONE).optimize()?.values;
    let value = |(point, _): &([f64; 2], bool)| -> f64 {
        grid.corners(*point).iter().map(|&(state, weight)| weight * values[state]).sum()
    };
    let next = |&(point, ended): &([f64; 2], bool)| {
        let moves = (0..3).map(|action| MountainCar::drive(point, action));
        moves.max_by(|a, b| value(a).total_cmp(&value(b))).filter(|_| !ended)
    };
    let steps = |start: u32| {
        let first = (MountainCar::start((f64::from(start) + 0.5) / 1000.0), false);
        std::iter::successors(Some(first), next).skip(1).take(1000).count() as f64
    };
    Ok((0..1000).map(steps).sum::<f64>() / 1000.0)
}

pub(super) fn traces(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let steps = |trace, alpha| {
        let paid = found.learner(format!("sarsa trace={trace} alpha={alpha}")).window("return");
        Estimate { mean: -paid.mean, ..paid }
    };
    let [online, replacing] =
        ["true-online", "replacing"].map(|trace| [0.05, 0.15].map(|a| steps(trace, a)));
    let subject = "true online: steps in episodes 1 to 20, at 8α = 0.4 and 1.2";
    lab.claim(subject, online, reference("car.traces: true online"));
    lab.claim("with replacing traces", replacing, reference("car.traces: replacing"));
    let saved = replacing[0].mean - online[0].mean;
    lab.claim("true online beats replacing traces at 8α = 0.4", [saved], published(0).exceeded());
    Ok(())
}
