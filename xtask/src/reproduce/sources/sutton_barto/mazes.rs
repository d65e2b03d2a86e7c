//! Chapter 8: planning in a learned model.

use super::super::prelude::*;
use rl_core::{Discount, Policy};
use rl_learn::Snapshot;

/// The moves of the shortest path, from its value γ^(moves − 1).
fn shortest(found: &Outcome, plan: &str) -> f64 {
    1.0 + found.plan(plan).start_value().log(0.95)
}

pub(super) fn dyna(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim("the shortest path", [shortest(&found, "shortest")], graph(14).within(1e-6));

    let mdp = found.plan("shortest").problem.mdp();
    let visits = rl_plan::occupancy(mdp, &Policy::uniform(mdp.space()), Discount::ONE)?;
    lab.claim(
        "the mean length of a random walk to the goal",
        [visits.iter().sum::<f64>()],
        reference("mazes.random_walk"),
    );
    let learners = found.learners("dyna-q");
    let first = learners.iter().map(|learner| learner.at("length", 1));
    lab.claim(
        "the first episode, at n = 0, 5 and 50",
        first,
        reference("mazes.random_walk").each(),
    )
    .note("The book says about 1,700 steps. It is a random walk, whose mean is known exactly.");

    for n in [0, 5, 50] {
        let [early, late] =
            ["early", "late"].map(|part| reference(format!("mazes.dyna_maze: {part} {n}")));
        let learner = found.learner(format!("dyna-q planning_steps={n}"));
        let lengths = [2, 3, 5, 10].map(|episode| learner.at("length", episode));
        lab.claim(format!("n = {n}: episodes 2, 3, 5 and 10"), lengths, early);
        lab.claim(format!("n = {n}: episodes 41 to 50"), [learner.window("length")], late);
    }
    let settled = [(0, 25, 3.0), (5, 5, 1.0), (50, 3, 0.0)];
    for ((n, about, give_or_take), learner) in settled.into_iter().zip(learners) {
        let before = learner.points("length").iter().position(|length| length.mean < 25.0);
        lab.claim(
            format!("n = {n}: the first episode to average under 25 steps"),
            before.map(|before| before as f64 + 1.0),
            published(about).within(give_or_take),
        );
    }
    Ok(())
}

/// Claims the total reward of both learners at the change, at the end, and in the last 1,000 steps,
/// and gives that last one for each of their runs.
fn changing(lab: &mut Lab, change: u64, program: &str) -> Result<[Vec<f64>; 2]> {
    // Each episode pays 1, on its last step.
    const TOTAL: &str = "episodes";
    let totals = Tape::default();
    let tape = totals.clone();
    let found = lab.measure(move |name, _| vec![tape.probe(name, |now| now.episodes as f64)])?;
    let names = ["dyna-q", "dyna-q-plus"];
    let [plain, plus] = names.map(|name| found.learner(name));
    let steps = &plain.curve(TOTAL).ok_or("no total reward")?.x;
    let last = steps.len() - 1;
    let earlier =
        steps.iter().position(|&x| x + 1000 == steps[last]).ok_or("too few checkpoints")?;
    let late = names
        .map(|name| Vec::from_iter(totals.runs(name).iter().map(|run| run[last] - run[earlier])));

    for (name, late) in names.iter().zip(&late) {
        let learner = found.learner(name);
        lab.claim(
            format!("{name}: total reward at the change, at the end, and in the last 1,000 steps"),
            [learner.at(TOTAL, change), learner.last(TOTAL), mean(late.clone())],
            reference(format!("mazes.{program}: {name}")),
        );
    }
    let leads =
        [change, steps[last]].map(|step| plus.at(TOTAL, step).mean - plain.at(TOTAL, step).mean);
    lab.claim("Dyna-Q+ leads, at the change and at the end", leads, graph(0).exceeded())
        .note("The book gives no settings, so the heights of its curves are not targets.");
    Ok(late)
}

pub(super) fn blocking(lab: &mut Lab) -> Result {
    let [plain, _] = changing(lab, 1000, "blocking")?;
    let stuck = share(plain.iter().map(|&goals| goals == 0.0));
    lab.claim(
        "% of Dyna-Q's runs with no goal in the last 1,000 steps",
        [stuck],
        reference("mazes.blocking: stuck"),
    );
    Ok(())
}

pub(super) fn shortcut(lab: &mut Lab) -> Result {
    let late = changing(lab, 3000, "shortcut")?;
    lab.claim(
        "% of each one's runs that use the shortcut: over 63 goals in the last 1,000 steps",
        late.map(|runs| share(runs.iter().map(|&goals| goals > 63.0))),
        reference("mazes.shortcut: found"),
    );
    Ok(())
}

pub(super) fn sweeping(lab: &mut Lab) -> Result {
    let (spent, good) = (Tape::default(), Tape::default());
    let tapes = (spent.clone(), good.clone());
    let found = lab.measure(move |name, problem| {
        let mdp = problem.mdp().clone();
        let scale = match problem.spec().map(|spec| spec.kind) {
            Ok(rl_cli::config::Kind::DynaMaze(maze)) => maze.scale as f64,
            _ => f64::NAN,
        };
        let longest = 1.2 * (13.0 * scale + 1.0);
        let good =
            move |now: &Snapshot| f64::from(greedy_path(&mdp, now.table.as_slice()) <= longest);
        vec![tapes.0.probe(name, updates), tapes.1.probe(name, good)]
    })?;
    let plans = [1, 2, 3].map(|scale| format!("shortest scale={scale}"));
    let states = plans.iter().map(|plan| found.values(plan).len() as f64);
    lab.claim("the states of each maze", states, reference("mazes.sizes: states"));
    let paths = plans.iter().map(|plan| shortest(&found, plan));
    lab.claim("their shortest paths", paths, reference("mazes.sizes: shortest"));

    let until_good = |name: &str| {
        // The rare run that never gets there counts with all that it has spent.
        mean(spent.runs(name).iter().zip(good.runs(name)).map(|(spent, good)| {
            spent[good.iter().position(|&good| good == 1.0).unwrap_or(spent.len() - 1)]
        }))
    };
    lab.show_statistic("Updates until a good path", until_good);
    let needed = |method| [1, 2, 3].map(|scale| until_good(&format!("{method} scale={scale}")));
    let (dyna, sweeping) = (needed("dyna-q"), needed("prioritized-sweeping"));

    let subject = "updates until the greedy path is within 20% of the shortest";
    lab.claim(format!("Dyna-Q's {subject}"), dyna, reference("mazes.sweeping: dyna-q"));
    lab.claim(format!("sweeping's {subject}"), sweeping, reference("mazes.sweeping: prioritized"));
    let ratios = dyna.iter().zip(sweeping).map(|(dyna, sweeping)| dyna.mean / sweeping.mean);
    let least = reference("mazes.sweeping: ratio").exceeded();
    lab.claim("how many times fewer sweeping needs", ratios, least).note(
        "The book says often 5 to 10 times, from another study whose settings it does not give.",
    );
    Ok(())
}

fn updates(now: &Snapshot) -> f64 {
    now.statistics.iter().find(|(name, _)| *name == "updates").map_or(f64::NAN, |&(_, count)| count)
}
