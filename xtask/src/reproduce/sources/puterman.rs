//! Martin Puterman and Timothy Chan, *Markov Decision Processes and Reinforcement Learning* (the
//! text of 2025), and the inventory model of Puterman's *Markov Decision Processes* (1994).

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "puterman",
    title: "Puterman",
    reproductions: &[
        Reproduction::new("two-state", "examples 2.2, 7.5 and 7.8, with Chan", two_state)
            .showing("plan-long-run-bias study-*"),
        Reproduction::new("inventory", "§3.2", inventory)
            .showing("plan-*-value plan-long-run-policy"),
    ],
};

fn two_state(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("long run");
    lab.claim_words("the optimal policy", optimal.best().concat(), published("b b"));
    lab.claim("its gain", [optimal.gain()], published("20/7"));
    lab.claim("its bias", &optimal.result.values, published("75/49 -30/49"));
    lab.claim("h(s1) − h(s2)", [optimal.value("s1") - optimal.value("s2")], published("15/7"));
    let round = |n: u32| found.values(format!("value iteration horizon={n}"));
    let first = published("5 2 / 7.4 5.2 / 10.2 8.08").exactly();
    lab.claim("the first three rounds of value iteration", [1, 2, 3].map(round).concat(), first);
    lab.claim("the tenth", round(10), published("30.21635 28.07346"));
    Ok(())
}

fn inventory(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let optimal = found.plan("discounted");
    lab.claim("v*", &optimal.result.values, reference("planning.inventory: v"));
    lab.claim_words(
        "the orders, by stock",
        optimal.best().concat(),
        reference("planning.inventory: orders"),
    );

    let worth = reference("planning.inventory: three decisions").exactly();
    lab.claim("what three decisions are worth", found.values("three decisions"), worth);
    let optimal = found.plan("long run");
    lab.claim(
        "the optimal gain",
        [optimal.gain()],
        reference("planning.inventory: gain").exactly(),
    );
    lab.claim_words(
        "the orders, by stock",
        optimal.best().concat(),
        reference("planning.inventory: long-run orders"),
    );
    Ok(())
}
