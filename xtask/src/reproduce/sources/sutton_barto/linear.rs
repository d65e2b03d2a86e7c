//! Chapters 9 and 11: prediction with linear features, on the 1000-state walk and Baird's star.

use super::super::prelude::*;
use rl_cli::results::Learning;

fn errors(learners: Vec<&Learning>) -> Vec<rl_cli::results::Estimate> {
    learners.into_iter().map(|learner| learner.last("weighted-error")).collect()
}

pub(super) fn aggregation(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let (monte_carlo, td) =
        (found.learner("gradient Monte Carlo"), found.learner("semi-gradient TD"));
    let limits = td.limits().ok_or("no limits")?;
    let (best, fixed) = (&limits.projection, limits.fixed_point.as_ref().ok_or("no fixed point")?);
    let shares = [500, 1].map(|state| 100.0 * limits.distribution[state]);
    lab.claim("% of the visits that go to states 500 and 1", shares, published("1.37 0.0147"));
    lab.claim(
        "the projection's weights",
        &best.weights,
        reference("linear.walk_limits: projection"),
    );
    lab.claim("the TD fixed point's", &fixed.weights, reference("linear.walk_limits: fixed point"));
    lab.claim(
        "the errors of the two",
        [best.error, fixed.error],
        reference("linear.walk_limits: errors"),
    );
    let expected = reference("linear.aggregation: monte-carlo");
    lab.claim("Monte Carlo's last error", errors(vec![monte_carlo]), expected);
    lab.claim("TD's last error", errors(vec![td]), reference("linear.aggregation: td"));
    Ok(())
}

pub(super) fn n_step(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let errors = [(1, 0.8), (4, 0.4), (16, 0.1)]
        .map(|(n, alpha)| found.learner(format!("td n={n} alpha={alpha}")).window("value-error"));
    lab.claim(
        "the error at n = 1, 4 and 16, with α = 0.8, 0.4 and 0.1",
        errors,
        reference("linear.steps"),
    );
    Ok(())
}

pub(super) fn bases(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (name, key, end) in [("polynomial", "polynomial", 0.13), ("Fourier", "fourier", 0.06)] {
        let (subject, errors) = (
            format!("{name}: the last error at orders 5, 10 and 20"),
            errors(found.learners(name)),
        );
        lab.claim(&subject, errors.clone(), reference(format!("linear.bases: {key}")));
        lab.claim(&subject, errors, graph(end).each().within(0.015));
    }
    Ok(())
}

pub(super) fn tilings(lab: &mut Lab) -> Result {
    let (subject, errors) =
        ("the last error with one tiling and with 50", errors(lab.run()?.learners("")));
    lab.claim(subject, errors.clone(), reference("linear.tilings"));
    lab.claim(subject, errors, graph("0.115 0.075").within(0.015));
    Ok(())
}

pub(super) fn baird(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let weights =
        |name| found.learner(name).weights.iter().map(|weight| weight.mean).collect::<Vec<_>>();
    let error = |name| found.learner(name).last("weighted-error");
    let td = found.learner("td expected=false");
    let growth = td.limits().and_then(|limits| limits.growth);
    lab.claim("minus the least eigenvalue of A", growth, reference("linear.baird_sweeps: growth"));
    lab.claim(
        "TD's weights after 1,000 sweeps",
        weights("td expected=true"),
        reference("linear.baird_sweeps: td"),
    );
    lab.claim("w8 after 1,000 samples", [td.weights[7]], reference("linear.baird_mean"));
    let (swept, sampled) = (error("tdc expected=true").mean, error("tdc expected=false"));
    lab.claim("TDC's error after the sweeps", [swept], reference("linear.baird_sweeps: tdc"));
    lab.claim("after the samples", [sampled], reference("linear.baird"));
    lab.claim("both stall just under 2", [swept, sampled.mean], published(2).at_most());
    let expected = reference("linear.baird_sweeps: emphatic");
    lab.claim("emphatic TD's weights after the sweeps", weights("emphatic-td"), expected);
    lab.claim("its error vanishes", [error("emphatic-td").mean], published(0).within(1e-6));
    Ok(())
}
