//! Off-policy returns, from chapters 5 and 7.

use super::super::prelude::*;
use rl_core::{Discount, Policy};
use rl_plan::Planner;

pub(super) fn infinite_variance(lab: &mut Lab) -> Result {
    let estimates = Tape::default();
    let tape = estimates.clone();
    let found =
        lab.measure(move |name, _| vec![tape.probe(name, |now| now.table.as_slice()[0])])?;
    let ends = |sampling| estimates.ends(&format!("off-policy-monte-carlo sampling={sampling}"));
    let low = share(ends("ordinary").into_iter().map(|v| v < 1.0));
    lab.claim(
        "% of ordinary estimates below 1 after 1,000 episodes",
        [low],
        reference("off_policy.loop"),
    )
    .note("They are unbiased, because a few are very large.");
    lab.claim("every weighted estimate", ends("weighted"), published("1").exactly().each());
    let values = found.learners("q-sigma").into_iter().map(|one| one.values[0].mean);
    lab.claim("Q(left) by Q(σ), for σ = 0, ½ and 1", values, published("1 1 1").within(1e-9));
    Ok(())
}

pub(super) fn control(lab: &mut Lab) -> Result {
    let mdp = lab.problem()?.model.mdp;
    let optimum = Planner::new(&mdp, Discount::ONE).optimize()?;
    let wrong = Tape::default();
    let tape = wrong.clone();
    lab.measure(move |name, _| {
        let (space, optimum) = (mdp.space().clone(), optimum.clone());
        vec![tape.probe(name, move |now| {
            let errs = |policy: &Policy, state| {
                let action = policy.action(state);
                action.is_some_and(|own| optimum.optimal_actions(state).all(|best| best != own))
            };
            Policy::greedy(&space, now.table.as_slice()).map_or(f64::NAN, |policy| {
                (0..space.states()).filter(|&state| errs(&policy, state)).count() as f64
            })
        })]
    })?;
    for name in ["low start", "no first estimates"] {
        let optimal = share(wrong.ends(name).into_iter().map(|cells| cells == 0.0));
        let subject = format!("{name}: % of runs that are optimal everywhere after 1,000 episodes");
        lab.claim(subject, [optimal], reference("off_policy.control: low"));
    }
    lab.claim(
        "high start: cells with a wrong action after 10,000 episodes, in each run",
        wrong.ends("high start"),
        reference("off_policy.control: high").exceeded(),
    );
    Ok(())
}
