//! Chapters 3 and 4: Bellman equations and dynamic programming.

use super::super::prelude::*;

const RANDOM: &str = "
     3.3  8.8  4.4  5.3  1.5
     1.5  3.0  2.3  1.9  0.5
     0.1  0.7  0.7  0.4 -0.4
    -1.0 -0.4 -0.4 -0.6 -1.2
    -1.9 -1.3 -1.2 -1.4 -2.0";

const OPTIMAL: &str = "
    22.0 24.4 22.0 19.4 17.5
    19.8 22.0 19.8 17.8 16.0
    17.8 19.8 17.8 16.0 14.4
    16.0 17.8 16.0 14.4 13.0
    14.4 16.0 14.4 13.0 11.7";

const ARROWS: &str = "
    R  UDLR L  UDLR L
    UR U    UL L    L
    UR U    UL UL   UL
    UR U    UL UL   UL
    UR U    UL UL   UL";

pub(super) fn gridworld(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim("v of the random policy", found.values("random"), published(RANDOM));
    lab.claim("v*", found.values("optimal"), published(OPTIMAL));
    lab.claim_words("the optimal actions", found.plan("optimal").arrows(), published(ARROWS));
    let at_a = ["random", "optimal"].map(|plan| found.plan(plan).value("2"));
    lab.claim("both values in A", at_a, reference("jump_grids.gridworld"));
    Ok(())
}

pub(super) fn small_gridworld(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    // The lower half is the upper half, turned about.
    let whole = |upper: &str| table(upper.split(' ').chain(upper.rsplit(' ')));
    for (sweeps, upper) in [
        (2, "0.0 -1.7 -2.0 -2.0 / -1.7 -2.0 -2.0 -2.0"),
        (3, "0.0 -2.4 -2.9 -3.0 / -2.4 -2.9 -3.0 -2.9"),
        (10, "0.0 -6.1 -8.4 -9.0 / -6.1 -7.7 -8.4 -8.4"),
    ] {
        let values = found.values(format!("random sweeps={sweeps}"));
        lab.claim(format!("v after {sweeps} sweeps"), values, secondary(whole(upper)));
    }
    let limit = published(whole("0 -14 -20 -22 / -14 -18 -20 -20")).exactly();
    lab.claim("v in the limit", found.values("random, exact"), limit);

    let optimal = found.plan("optimal");
    let wrong =
        |plan| mistakes(optimal.problem.mdp(), found.plan(plan).q(), optimal.q()).len() as f64;
    lab.claim(
        "states with a greedy action that is not optimal, after 3, 10 and all sweeps",
        ["random sweeps=3", "random sweeps=10", "random, exact"].map(wrong),
        published("0 0 0").exactly(),
    );
    lab.claim(
        "the same after 2 sweeps",
        [wrong("random sweeps=2")],
        reference("planning.small_gridworld"),
    );
    Ok(())
}

pub(super) fn car_rental(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let plan = found.plan("policy iteration");
    let changes = plan.improvements().into_iter().map(|&(_, changed)| changed as f64);
    let rounds = changes.clone().filter(|&changed| changed > 0.0).count() as f64;
    lab.claim("improvements to the optimum", [rounds], published(4).exactly());
    lab.claim("states that each round changes", changes, reference("planning.car_rental: changes"));
    lab.claim(
        "v* at 0|0, 10|10, 20|0 and 0|20",
        ["0|0", "10|10", "20|0", "0|20"].map(|state| plan.value(state)),
        reference("planning.car_rental: v"),
    );
    lab.claim(
        "the largest value, at 20|20",
        [largest(plan.result.values.clone())],
        reference("planning.car_rental: largest value"),
    )
    .note("The figure's axis is labelled 420 and 612, but the surface reaches 637.");

    let pairs = plan.problem.mdp().space().iter();
    let losses = pairs.map(|pair| plan.result.values[pair.state] - plan.q()[pair.index]);
    let closest = losses.filter(|&loss| loss > 1e-6).reduce(f64::min);
    lab.claim(
        "the least that a wrong move loses",
        closest,
        reference("planning.car_rental: least loss").within(2e-6),
    );

    // A digit moves so many cars from the first site to the second, and a to d move 1 to 4 back.
    let symbol = |action: &String| match action.strip_prefix('-') {
        Some(back) => back.bytes().map(|digit| char::from(digit - b'1' + b'a')).collect(),
        None => action.clone(),
    };
    let best = plan.best();
    let rows =
        best.chunks(21).rev().map(|row| row.iter().flatten().map(symbol).collect::<String>());
    lab.claim_words(
        "the optimal policy, from 20 cars at the first site down to 0",
        rows,
        reference("planning.car_rental: policy"),
    );
    Ok(())
}

pub(super) fn gambler(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("optimal");
    lab.claim(
        "v* at capitals 1, 10, 25, 50, 51, 75 and 99",
        [1, 10, 25, 50, 51, 75, 99].map(|capital| optimal.result.values[capital]),
        reference("planning.gambler: v").exactly(),
    );
    let stakes = optimal.best();
    let drawn = (1..100_u32).map(|capital| match capital % 25 {
        0 => capital.min(100 - capital),
        past => past.min(25 - past),
    });
    let smallest = stakes.iter().filter_map(|stakes| stakes.first().cloned());
    lab.claim_words("the smallest optimal stake at each capital", smallest, graph(table(drawn)));
    let ties = stakes.iter().filter(|stakes| stakes.len() > 1).count() as f64;
    lab.claim("capitals with several optimal stakes", [ties], reference("planning.gambler: ties"));
    let tied = [51, 64].map(|capital| stakes[capital].join(","));
    lab.claim_words("the optimal stakes at 51 and 64", tied, reference("planning.gambler: stakes"));
    Ok(())
}
