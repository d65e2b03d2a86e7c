//! Chapter 13: policy gradients in the short corridor.

use super::super::prelude::*;
use rl_cli::results::Learning;
use rl_core::{Discount, Policy};

const RIGHT: &str = "chance of going right";

pub(super) fn corridor(lab: &mut Lab) -> Result {
    let found = lab.measure(|_, _| {
        let right = |policy: &Policy| policy.probability(policy.space().pair_at(1));
        vec![Metric::probe(RIGHT, move |run| run.policy.map_or(f64::NAN, right))]
    })?;
    let best = found.plan("best blind policy");
    let mdp = best.problem.mdp();
    let value = |right: f64| -> Result<f64> {
        let policy = Policy::stochastic(mdp.space(), [1.0 - right, right].repeat(3))?;
        Ok(rl_plan::start_value(mdp, Discount::ONE, &policy)?)
    };
    let values = [best.start_value(), value(0.95)?, value(0.05)?];
    let subject = "the value of going right with chance 2 − √2, 0.95 and 0.05";
    lab.claim(subject, values, reference("gradients.corridor"));
    lab.claim("the first", [values[0]], published(-11.6).within(0.1));
    let below = [-44.0 - values[1], -82.0 - values[2]];
    lab.claim("how far the others lie below −44 and −82", below, published(0).exceeded());
    let peak =
        (1..100).map(|k| Ok((value(f64::from(k) / 100.0)?, k))).collect::<Result<Vec<_>>>()?;
    let peak =
        peak.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, k)| f64::from(k) / 100.0);
    lab.claim("the best chance, in hundredths", peak, published("0.59"));

    let chances = |name| -> Vec<_> {
        let both = |learner: &Learning| [100, 1000].map(|episode| learner.at(RIGHT, episode));
        found.learners(name).into_iter().flat_map(both).collect()
    };
    let subject = "the mean chance after 100 and 1,000 episodes, at α = 2⁻¹⁴, 2⁻¹³ and 2⁻¹²";
    lab.claim(subject, chances("REINFORCE"), reference("gradients.reinforce: plain"));
    lab.claim(
        "with a baseline",
        chances("with a baseline"),
        reference("gradients.reinforce: baseline"),
    );
    lab.claim("by actor–critic", chances("actor-critic"), reference("gradients.actor_critic"));
    Ok(())
}
