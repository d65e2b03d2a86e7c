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
            "river-swim",
            "Osband, Russo and Van Roy (2013), RiverSwim",
            exploration::river_swim,
        )
        .showing("curve-*"),
        Reproduction::new("deep-sea", "Osband and others (2020), DeepSea", exploration::deep_sea)
            .showing("curve-* learn-ucbvi-policy"),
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
