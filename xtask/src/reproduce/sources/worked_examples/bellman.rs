//! Returns, and the Bellman equation in its several forms.

use super::super::prelude::*;
use rl_core::{Discount, bellman};

pub(super) fn three_paths(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for gamma in [0.5, 0.9, 0.99] {
        let down = gamma / (1.0 - gamma);
        lab.claim(
            format!("at γ = {gamma}, down returns γ / (1 − γ), either ½ less, and right 1 less"),
            ["down", "either", "right"].map(|way| found.values(format!("{way} gamma={gamma}"))[0]),
            published(table([down, down - 0.5, down - 1.0])).within(1e-10),
        );
    }
    let either = found.plan("either gamma=0.9");
    let policy = either.result.policy.to_policy(either.problem.mdp().space())?;
    let v = published(table(&either.result.values)).within(1e-10);
    lab.claim("v(s) = Σ π(a | s) q(s, a)", bellman::v_from_q(&policy, either.q())?, v);
    Ok(())
}

pub(super) fn cycle(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let exact = found.plan("exact");
    let (v, mdp) = (&exact.result.values, exact.problem.mdp());
    lab.claim("the values", v, reference("planning.cycle"));

    let same = published(table(v)).within(1e-10);
    let chained = (0..4).map(|i| (i + 1) as f64 + 0.9 * v[(i + 1) % 4]);
    lab.claim("vᵢ = rᵢ + γ vᵢ₊₁", chained, same.clone());
    let policy = exact.result.policy.to_policy(mdp.space())?;
    let backed_up = bellman::expectation(mdp, &policy, Discount::new(0.9)?, v)?;
    lab.claim("v = r + γP v", backed_up, same.clone());
    let system = exact.result.system.as_ref().ok_or("no system")?;
    let times_r = |row: &Vec<f64>| row.iter().zip(&system.b).map(|(a, r)| a * r).sum::<f64>();
    lab.claim("v = (I − γP)⁻¹ r", system.inverse.iter().flatten().map(times_r), same.clone());
    lab.claim("iteration converges to v", found.values("iterated"), same);
    Ok(())
}
