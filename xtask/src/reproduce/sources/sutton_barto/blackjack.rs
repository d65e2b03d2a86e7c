//! Chapter 5: Monte Carlo methods on blackjack.

use super::super::prelude::*;
use rl_core::{Discount, Mdp};
use rl_learn::Snapshot;
use rl_models::problems::Blackjack;
use rl_plan::Planner;

/// The state whose value figure 5.3 estimates.
const STUDIED: &str = "soft 13 vs 2";

pub(super) fn exact(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let states = [STUDIED, "hard 12 vs A", "hard 16 vs 10", "hard 20 vs 10", "hard 21 vs A"];
    for name in ["stick on 20", "optimal"] {
        let [values, game] =
            ["", " game"].map(|part| reference(format!("blackjack.values: {name}{part}")));
        let plan = found.plan(name);
        let subject = format!("{name}: v in {}", states.join(", "));
        lab.claim(subject, states.map(|state| plan.value(state)), values);
        lab.claim(format!("{name}: a whole game"), [plan.start_value()], game);
    }
    let studied = found.plan("stick on 20").value(STUDIED);
    lab.claim("the value of example 5.4", [studied], published("-0.27726").within(2e-4))
        .note("The book's number is itself an estimate, from a hundred million episodes.");

    let optimal = found.plan("optimal");
    let (best, labels) = (optimal.best(), optimal.problem.mdp().state_labels());
    for (hand, drawn) in
        [("soft", "19 18 18 18 18 18 18 18 19 19"), ("hard", "17 13 13 12 12 12 17 17 17 17")]
    {
        let lowest = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10"].map(|dealer| {
            let state = |sum| labels.find(&format!("{hand} {sum} vs {dealer}"));
            let sticks = |&sum: &u8| state(sum).is_some_and(|state| best[state] == ["stick"]);
            (12..=21).rev().take_while(sticks).last().map_or(f64::NAN, f64::from)
        });
        let subject = format!("the lowest {hand} sum to stick on, against A to 10");
        lab.claim(subject, lowest, graph(drawn).exactly());
    }
    Ok(())
}

fn planner(mdp: &Mdp) -> Planner<'_> {
    Planner::new(mdp, Discount::ONE).tolerance(1e-10)
}

pub(super) fn prediction(lab: &mut Lab) -> Result {
    let mdp = lab.problem()?.model.mdp;
    let exact = planner(&mdp).evaluate(&Blackjack::stick_on(mdp.space(), 20)?)?.values;
    let hands = [("error with a usable ace", 100..200), ("error without one", 0..100)];
    let names = hands.clone().map(|(name, _)| name);
    let found = lab.measure(move |_, _| {
        let probes = hands.clone().map(|(name, states)| {
            let exact = exact[states.clone()].to_vec();
            Metric::probe(name, move |now| rms_error(&now.table.as_slice()[states.clone()], &exact))
        });
        probes.into()
    })?;
    for games in [10_000, 500_000] {
        lab.claim(
            format!("RMS error after {games} games, with and without a usable ace"),
            names.map(|name| found.learner("monte-carlo").at(name, games)),
            reference(format!("blackjack.prediction: {games}")),
        );
    }
    Ok(())
}

pub(super) fn control(lab: &mut Lab) -> Result {
    const LEARNER: &str = "monte-carlo-control";
    let mdp = lab.problem()?.model.mdp;
    let optimal = planner(&mdp).optimize()?.q_values(&mdp)?;
    let (wrong, losses) = (Tape::default(), Tape::default());
    let tapes = (wrong.clone(), losses.clone());
    lab.measure(move |name, _| {
        let (mdp, optimal) = (mdp.clone(), optimal.clone());
        let losses = move |now: &Snapshot| mistakes(&mdp, now.table.as_slice(), &optimal);
        let same = losses.clone();
        vec![
            tapes.0.probe(name, move |now| same(now).len() as f64),
            tapes.1.probe(name, move |now| largest(losses(now)).max(0.0)),
        ]
    })?;
    let [wrong, losses] = [wrong, losses].map(|tape| tape.runs(LEARNER));
    lab.claim(
        "states with a wrong action after 500,000 and 5 million games",
        [0, 9].map(|checkpoint| mean(wrong.iter().map(|run| run[checkpoint]))),
        reference("blackjack.control: wrong"),
    );
    let subject = "the most in each run, from 500,000 games on";
    lab.claim(
        subject,
        wrong.into_iter().map(largest),
        reference("blackjack.control: most wrong").at_most(),
    );
    let subject = "the most that a wrong action then loses";
    lab.claim(
        subject,
        losses.into_iter().map(largest),
        reference("blackjack.control: largest loss").at_most(),
    );
    Ok(())
}

pub(super) fn off_policy(lab: &mut Lab) -> Result {
    const ERROR: &str = "squared-start-error";
    let found = lab.run()?;
    let errors = |sampling| {
        [("early", 1), ("early", 10), ("early", 100), ("late", 1000), ("late", 10_000)].map(
            |(part, episodes)| {
                found.learner(format!("{part} sampling={sampling}")).at(ERROR, episodes)
            },
        )
    };
    for sampling in ["ordinary", "weighted"] {
        let subject = format!("{sampling}: squared error after 1, 10, … 10,000 episodes");
        lab.claim(
            subject,
            errors(sampling),
            reference(format!("blackjack.off_policy: {sampling}")),
        );
    }
    let ratios =
        [0, 1].map(|early| errors("ordinary")[early].mean / errors("weighted")[early].mean);
    lab.claim(
        "ordinary over weighted error, after 1 and 10 episodes",
        ratios,
        published(1).exceeded(),
    );
    Ok(())
}
