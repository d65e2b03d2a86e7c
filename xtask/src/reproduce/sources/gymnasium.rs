//! The toy-text environments of Gymnasium 1.4.0.

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "gymnasium",
    title: "Gymnasium",
    reproductions: &[
        Reproduction::new("frozen-lake-4x4", "FrozenLake-v1", |lab| {
            lake(lab, "0.06889090 0.54202593 14/17", "0.744190", "0.74")
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
        Reproduction::new("frozen-lake-8x8", "FrozenLake8x8-v1", |lab| {
            lake(lab, "0.00641111 0.41464036 1.00000000", "0.913220", "0.91")
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
        Reproduction::new("taxi", "Taxi-v4", taxi).showing("study-*"),
        Reproduction::new("cliff-walking", "CliffWalking-v1", |lab| {
            start_values(lab, "-7.45813417 -12.24789770 -13.00000000").map(drop)
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
    ],
};

const LIMITED: &str = "within the limit";

fn start_values(lab: &mut Lab, expected: &str) -> Result<Outcome> {
    let found = lab.run()?;
    let values =
        [0.9, 0.99, 1.0].map(|gamma| found.plan(format!("optimal gamma={gamma}")).start_value());
    lab.claim("the optimal start value at γ = 0.9, 0.99 and 1", values, reference(expected));
    Ok(found)
}

fn lake(lab: &mut Lab, unlimited: &str, limited: &str, noted: &str) -> Result {
    let value = start_values(lab, unlimited)?.plan(LIMITED).start_value();
    lab.claim("the best chance of crossing within the step limit", [value], reference(limited));
    lab.claim("that chance, as the package notes it", [value], published(noted));
    Ok(())
}

fn taxi(lab: &mut Lab) -> Result {
    let value = start_values(lab, "-1.26332310 6.32746431 7.93000000")?.plan(LIMITED).start_value();
    lab.claim("the best mean score within the step limit", [value], reference("7.93").exactly())
        .note("The package notes an optimum of 8.46 and sets a threshold of 8. No policy averages either.");
    Ok(())
}
