//! Results from research papers.

use super::exploration;
use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "papers",
    title: "Papers",
    reproductions: &[
        Reproduction::new("boyan", "Boyan (1999), section 4", boyan)
            .showing("curve-* learn-*-weights"),
        Reproduction::new("kl-ucb", "Garivier and Cappé (2011), figure 2", exploration::kl_ucb)
            .showing("curve-regret"),
        Reproduction::new(
            "river-swim-regret",
            "Osband, Russo and Van Roy (2013), RiverSwim",
            exploration::river_swim,
        )
        .showing("curve-*"),
        Reproduction::new(
            "deep-sea-regret",
            "Osband and others (2020), DeepSea",
            exploration::deep_sea,
        )
        .showing("curve-* learn-ucbvi-policy"),
        Reproduction::new(
            "natural-gradient",
            "Agarwal, Kakade, Lee and Mahajan (2021), theorem 16",
            natural_gradient,
        )
        .showing("plan-*-value"),
    ],
};

fn boyan(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let lstd = found.learner("lstd");
    let limits = lstd.limits().ok_or("no limits")?;
    let line = table((0..13).map(|state| -2 * state));
    lab.claim("the true values", &limits.exact, secondary(line).within(1e-9));
    let weights = limits.fixed_point.iter().flat_map(|fit| &fit.weights);
    lab.claim(
        "the weights that the expected sums give",
        weights,
        secondary("-24 -16 -8 0").within(1e-9),
    );
    let errors = [100, 1000].map(|episodes| lstd.at("value-error", episodes));
    lab.claim("LSTD's error after 100 and 1,000 episodes", errors, reference("linear.boyan"));
    Ok(())
}

fn natural_gradient(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let gaps = |steps: u32| {
        let own = found.values(format!("natural gradient sweeps={steps}"));
        found.values("optimal").iter().zip(own).map(|(best, own)| best - own)
    };
    let means = [1, 10, 100].map(|steps| gaps(steps).sum::<f64>() / 25.0);
    lab.claim("the mean gap after 1, 10 and 100 steps", means, reference("gradients.natural"));
    // The theorem is for rewards from 0 to 1, and these span 11.
    let bound = 4f64.ln() / 0.01 + 11.0 / 0.1f64.powi(2);
    let scaled = [1, 10, 100].map(|steps| f64::from(steps) * largest(gaps(steps)));
    lab.claim(
        "the largest gap times the steps",
        scaled,
        secondary(format!("{bound:.1}")).at_most(),
    );
    for tau in [1.0, 0.1] {
        let (values, expected) =
            (found.values(format!("soft temperature={tau}")), format!("gradients.soft: {tau}"));
        lab.claim(format!("the soft values at τ = {tau}"), values, reference(expected));
    }
    Ok(())
}
