//! The documentation of the Python MDP Toolbox, version 4.0b3.

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "mdp-toolbox",
    title: "MDP Toolbox",
    reproductions: &[Reproduction::new("forest", "the forest example", forest)
        .showing("plan-optimal-*-value plan-four-sweeps-value")],
};

fn forest(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("optimal gamma=0.9");
    lab.claim(
        "v* at γ = 0.9",
        &optimal.result.values,
        published("26.244 29.484 33.484").within(1e-8),
    );
    lab.claim_words("the policy", optimal.best().concat(), published("wait wait wait"));
    let (youngest, older) = found.values("three decisions").split_at(1);
    lab.claim("three decisions, from age 0", youngest, published("2.6973").within(1e-8));
    lab.claim(
        "three decisions, from ages 1 and 2",
        older,
        reference("planning.forest: three decisions").within(1e-8),
    );
    let gain = found.plan("long run").gain();
    lab.claim("the average reward", [gain], published("3.24").within(1e-8));
    lab.claim(
        "four sweeps at γ = 0.96",
        found.values("four sweeps"),
        published("5.93215488 9.38815488 13.38815488").within(1e-8),
    );
    lab.claim(
        "v* at γ = 0.96",
        found.values("optimal gamma=0.96"),
        reference("planning.forest: v").within(1e-8),
    )
    .note("The documentation gives 5.93… as the result of value iteration, which stops after four sweeps.");
    Ok(())
}
