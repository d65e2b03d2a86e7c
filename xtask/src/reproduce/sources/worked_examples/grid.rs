//! The 3×3 grid in which cell 1 pays 10 and jumps to cell 9.

use super::super::prelude::*;
use rl_core::{Discount, Mdp, Probability, discounted_return};
use rl_plan::Planner;

const A: &str = "
     1      0      0      0      0      0      0      0     -0.9
    -0.225  0.775 -0.225  0     -0.225  0      0      0      0
     0     -0.225  0.55   0      0     -0.225  0      0      0
    -0.225  0      0      0.775 -0.225  0     -0.225  0      0
     0     -0.225  0     -0.225  1     -0.225  0     -0.225  0
     0      0     -0.225  0     -0.225  0.775  0      0     -0.225
     0      0      0     -0.225  0      0      0.55  -0.225  0
     0      0      0      0     -0.225  0     -0.225  0.775 -0.225
     0      0      0      0      0     -0.225  0     -0.225  0.55";

const B: &str = "10 -0.25 -0.5 0 -0.25 -0.5";

const AFTER_101: &str = "8.85467727 2.49590905 -0.06978246 0.92324015 -0.44426238 -1.27257986";

const EXACT: &str = "8.85468581 2.49591759 -0.06977392 0.92324869 -0.44425384 -1.27257132";

/// The grid is symmetric about its diagonal, so cells 1, 2, 3, 5, 6 and 9 give all nine.
fn mirrored(six: &str) -> String {
    let six: Vec<_> = six.split(' ').collect();
    table([0, 1, 2, 1, 3, 4, 2, 4, 5].map(|cell| six[cell]))
}

pub(super) fn system(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let system = found.plan("exact").result.system.as_ref().ok_or("no system")?;
    lab.claim("the matrix A = I − γP", system.a.concat(), published(A).within(1e-12));
    lab.claim("the rewards B", &system.b, published(mirrored(B)).within(1e-12));
    for (sweeps, printed) in [(1, B), (101, AFTER_101)] {
        let v = found.values(format!("after sweeps={sweeps}"));
        lab.claim(format!("V after sweep {sweeps}"), v, published(mirrored(printed)).within(1e-8));
    }
    Ok(())
}

pub(super) fn prediction(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let errors = ["TD(0)", "TD(0.8)"].map(|name| found.learner(name).last("value-error"));
    lab.claim("the RMS errors of TD(0) and TD(0.8)", errors, reference("jump_grids.prediction"));
    Ok(())
}

pub(super) fn evaluation(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let exact = found.plan("exact");
    let (v, system) = (&exact.result.values, exact.result.system.as_ref().ok_or("no system")?);
    let without_bump = system.inverse.as_ref().map(|inverse| v[0] + 0.25 * inverse[0][7]);
    lab.claim(
        "V(1) without the bump below cell 8",
        without_bump,
        reference("jump_grids.misreadings: no bump below cell 8"),
    )
    .note("The source's list of bumps leaves that one out, but its B and its program have it.");

    lab.claim("V to two decimals", v, published(mirrored("8.85 2.50 -0.07 0.92 -0.44 -1.27")));
    let printed = mirrored("8.8547 2.4959 -0.0698 0.9232 -0.4443 -1.2726");
    lab.claim("V to four decimals", v, published(printed));
    lab.claim("V to eight decimals", v, published(mirrored(EXACT)).within(1e-8));
    let gaps: Vec<_> = v.iter().map(|v| (v - (v * 100.0).round() / 100.0).abs()).collect();
    let printed = mirrored("0.0047 0.0041 0.0002 0.0032 0.0043 0.0026");
    lab.claim("what rounding V to two decimals loses", &gaps, published(printed));
    lab.claim("its mean over the cells", [gaps.iter().sum::<f64>() / 9.0], published("0.0031"));

    for (sweeps, printed) in [
        (1, mirrored(B)),
        (101, mirrored(AFTER_101)),
        (201, mirrored("8.85468581 2.49591758 -0.06977392 0.92324868 -0.44425384 -1.27257132")),
        (301, mirrored(EXACT)),
        (401, mirrored(EXACT)),
    ] {
        lab.claim(
            format!("V after sweep {sweeps}, the source's \"episode {}\"", sweeps - 1),
            found.values(format!("synchronous sweeps={sweeps}")),
            published(printed).within(1e-8),
        );
    }
    lab.claim(
        "V after one sweep in place",
        found.values("one sweep in place"),
        reference("jump_grids.sweeps: first in place"),
    );
    let until = found.0.plans.iter().filter(|cell| cell.group == "until");
    lab.claim(
        "sweeps until Δ < 1e-4, 1e-6 and 1e-8, synchronous and in place",
        until.map(|cell| cell.result.iterations as f64),
        reference("jump_grids.sweeps: needed").exactly(),
    );

    let paths: [&[usize]; 3] = [&[1, 9], &[5, 8, 9], &[9, 8, 5, 8, 5, 8, 7, 7, 4, 4, 4, 1, 9]];
    let totals = paths.into_iter().filter_map(|cells| total(exact.problem.mdp(), cells));
    lab.claim("the totals of the three sample paths", totals, published("10 0 7").exactly());
    Ok(())
}

/// The undiscounted total of a path through these cells, if it can be walked.
fn total(mdp: &Mdp, cells: &[usize]) -> Option<f64> {
    let reward = |step: &[usize]| {
        let mut outcomes = mdp.space().range(step[0] - 1).flat_map(|pair| mdp.outcomes(pair));
        Some(outcomes.find(|outcome| outcome.next == step[1] - 1)?.reward)
    };
    let rewards: Vec<_> = cells.windows(2).map(reward).collect::<Option<_>>()?;
    Some(discounted_return(&rewards, Discount::ONE))
}

pub(super) fn jump_on_entry(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim(
        "V(2)",
        [found.plan("exact").value("2")],
        reference("jump_grids.misreadings: jump on entry"),
    )
    .note("The source prints 2.50, so its jump comes with the action after the arrival.");
    Ok(())
}

pub(super) fn optimum(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("optimal");
    let formula = reference("jump_grids.optimum: closed form").exactly();
    let v = &optimal.result.values;
    lab.claim("V* = γᵈ · 10 / (1 − γ⁵), d cells from cell 1", v, formula);
    lab.claim(
        "V* by policy iteration",
        found.values("policy iteration"),
        reference("jump_grids.optimum: v"),
    );
    lab.claim("Q*", optimal.q(), reference("jump_grids.optimum: q"));
    let actions = reference("jump_grids.optimum: actions");
    lab.claim_words("the optimal actions", optimal.arrows(), actions);
    let policies: f64 = optimal.best().iter().map(|actions| actions.len() as f64).product();
    lab.claim(
        "deterministic optimal policies",
        [policies],
        reference("jump_grids.optimum: policies"),
    );

    let space = optimal.problem.mdp().space();
    let first = found.plan("policy iteration").improvements().first().map(|(policy, _)| {
        let chosen =
            (0..9).flat_map(|cell| policy.of(space, cell).map(move |(pair, _)| (cell, pair)));
        largest(chosen.map(|(cell, pair)| v[cell] - optimal.q()[pair]))
    });
    lab.claim(
        "what one greedy step from the random walk still loses",
        first,
        reference("jump_grids.optimum: loss after one improvement").exactly(),
    );

    for epsilon in [0.1, 0.2] {
        let q = reference(format!("jump_grids.exploring: q {epsilon}"));
        let exploring = found.plan(format!("exploring epsilon={epsilon}"));
        lab.claim(format!("SARSA's fixed point at ε = {epsilon}"), exploring.q(), q);
        let actions = reference(format!("jump_grids.exploring: actions {epsilon}"));
        lab.claim_words("its greedy actions", exploring.arrows(), actions);
    }
    Ok(())
}

pub(super) fn learning(lab: &mut Lab) -> Result {
    let mdp = lab.problem()?.model.mdp;
    let exact = |epsilon| -> Result<Vec<f64>> {
        let mut planner = Planner::new(&mdp, Discount::new(0.9)?).tolerance(1e-10);
        Ok(planner.optimize_epsilon_greedy(Probability::new(epsilon)?)?.q_values(&mdp)?)
    };
    let targets = [exact(0.0)?, exact(0.1)?, exact(0.2)?];
    let (errors, wrong) = (Tape::default(), Tape::default());
    let tapes = (errors.clone(), wrong.clone());
    lab.measure(move |name, problem| {
        let target = match name {
            "q-learning" => &targets[0],
            "sarsa epsilon=0.2" => &targets[2],
            _ => &targets[1],
        };
        let (target, optimal, mdp) = (target.clone(), targets[0].clone(), problem.mdp().clone());
        vec![
            tapes.0.probe(name, move |now| largest_error(now.table.as_slice(), &target)),
            tapes.1.probe(name, move |now| {
                mistakes(&mdp, now.table.as_slice(), &optimal).len() as f64
            }),
        ]
    })?;

    let error = |name| mean(errors.ends(name));
    lab.claim(
        "SARSA's largest error in Q, at ε = 0.1 and 0.2",
        ["sarsa epsilon=0.1", "sarsa epsilon=0.2"].map(error),
        reference("jump_grids.learning: sarsa errors"),
    );
    for name in ["sarsa epsilon=0.1", "sarsa epsilon=0.2", "q-learning"] {
        let bound = reference(format!("jump_grids.learning: bound for {name}"));
        let subject = format!("{name}: the largest error in Q, in each run");
        lab.claim(subject, errors.ends(name), bound.at_most());
        let subject = format!("{name}: cells whose greedy action is not optimal, in each run");
        lab.claim(
            subject,
            wrong.ends(name),
            reference("jump_grids.learning: wrong cells").at_most(),
        );
    }
    let alone = "sarsa without restarts";
    let expected = reference("jump_grids.learning: error without restarts");
    lab.claim("without restarts, the largest error", [error(alone)], expected)
        .note("The source's loop has no restarts. It leaves most pairs all but untried.");
    let optimal = share(wrong.ends(alone).iter().map(|&cells| cells == 0.0));
    lab.claim(
        "without restarts, % of runs that end optimal",
        [optimal],
        reference("jump_grids.learning: optimal without restarts"),
    );
    Ok(())
}
