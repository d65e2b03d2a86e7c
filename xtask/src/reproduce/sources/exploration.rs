//! Regret, on the problems of papers about exploration.

use super::prelude::*;

/// Claims the optimum and each learner's regret. `program` has the references.
fn regrets(lab: &mut Lab, problem: &str, program: &str) -> Result {
    let found = lab.run()?;
    let optimum = reference(format!("exploration.optima: {problem}"));
    lab.claim("the optimal value of the start", [found.plan("optimal").start_value()], optimum);
    for method in ["psrl", "ucbvi", "ucb-q-learning", "q-learning"] {
        let regrets = found.learners(method).into_iter().map(|one| one.last("regret"));
        let expected = reference(format!("exploration.{program}: {method}"));
        lab.claim(format!("{method}: regret after 1,000 episodes"), regrets, expected);
    }
    Ok(())
}

pub(super) fn river_swim(lab: &mut Lab) -> Result {
    regrets(lab, "river", "river_swim")
}

pub(super) fn deep_sea(lab: &mut Lab) -> Result {
    regrets(lab, "sea", "deep_sea")
}

pub(super) fn kl_ucb(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for name in ["ucb1", "kl-ucb", "thompson", "exp3"] {
        let expected = reference(format!("exploration.rare_rewards: {name}"));
        let regret = found.learner(name).last("regret");
        lab.claim(format!("{name}: regret after 10,000 pulls"), [regret], expected);
    }
    let rates =
        ["kl-ucb", "thompson"].map(|name| found.learner(name).last("regret").mean / 1e4_f64.ln());
    lab.claim(
        "the regret of KL-UCB and of Thompson sampling over ln t, against the constant of Lai and Robbins",
        rates,
        reference("exploration.lai_robbins").at_most(),
    )
    .note("Their lower bound holds as t grows, and is no floor after 10,000 pulls.");
    Ok(())
}
