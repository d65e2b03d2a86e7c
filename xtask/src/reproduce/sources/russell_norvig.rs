//! Stuart Russell and Peter Norvig, *Artificial Intelligence: A Modern Approach*, third and fourth
//! editions, as course notes quote them.

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "russell-norvig",
    title: "Russell and Norvig",
    reproductions: &[
        Reproduction::new("four-by-three", "figure 17.3", four_by_three)
            .showing("plan-*-value plan-*-false-policy"),
        Reproduction::new("exit-cells", "Berkeley's CS188", exit_cells)
            .showing("plan-*-value plan-*-policy plan-*-q"),
    ],
};

fn exit_cells(lab: &mut Lab) -> Result {
    let printed = secondary("0.64 0.74 0.85 1.00 / 0.57 0.57 -1.00 / 0.49 0.43 0.48 0.28");
    let found = lab.run()?;
    lab.claim("the values after 100 sweeps", found.values("100 sweeps"), printed);
    Ok(())
}

fn four_by_three(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let [third, fourth] = [true, false].map(|by| found.plan(format!("optimal state_rewards={by}")));
    lab.claim(
        "the utilities of the third edition",
        &third.result.values,
        secondary("0.812 0.868 0.918 1.000 / 0.762 0.660 -1.000 / 0.705 0.655 0.611 0.388"),
    );
    lab.claim(
        "the utilities of the fourth",
        &fourth.result.values,
        secondary(
            "0.8516 0.9078 0.9578 0.0000 / 0.8016 0.7003 0.0000 / 0.7453 0.6953 0.6514 0.4279",
        ),
    );
    let starts = [third.start_value(), fourth.start_value()];
    lab.claim("the start in each, 0.04 apart", starts, reference("planning.four_by_three"));
    lab.claim_words("the policy", fourth.arrows(), secondary("R R R - / U U - / U L L L"));

    // Each of these intervals holds one change.
    let intervals = [(-1.7, -1.6), (-0.8, -0.6), (-0.5, -0.3), (-0.1, -0.06), (-0.03, -0.025)];
    let changes = intervals.iter().map(|&(low, high)| change(lab, low, high));
    let changes = changes.collect::<Result<Vec<_>>>()?;
    let printed = secondary("-1.6497 -0.7311 -0.4526 -0.0850 -0.0273").within(1e-4);
    lab.claim("step rewards at which the policy changes", changes, printed);
    Ok(())
}

/// The step reward at which the optimal policy stops being that of `low`, by bisection.
fn change(lab: &Lab, mut low: f64, mut high: f64) -> Result<f64> {
    let policy = |reward: f64| -> Result<_> {
        let settings = [&format!("model.step_reward={reward}"), "model.state_rewards=false"];
        Ok(lab.vary(&settings)?.plan("optimal").arrows())
    };
    let first = policy(low)?;
    while high - low > 1e-6 {
        let middle = low.midpoint(high);
        (low, high) = if policy(middle)? == first { (middle, high) } else { (low, middle) };
    }
    Ok(low)
}
