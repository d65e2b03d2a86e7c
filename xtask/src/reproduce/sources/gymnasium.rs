//! The toy-text environments of Gymnasium 1.4.0.

use super::prelude::*;

pub(super) const SOURCE: Source = Source {
    folder: "gymnasium",
    title: "Gymnasium",
    reproductions: &[
        Reproduction::new("frozen-lake-4x4", "FrozenLake-v1", |lab| {
            lake(lab, "small_lake", "0.74")
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
        Reproduction::new("frozen-lake-8x8", "FrozenLake8x8-v1", |lab| {
            lake(lab, "large_lake", "0.91")
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
        Reproduction::new("taxi", "Taxi-v4", taxi).showing("study-*"),
        Reproduction::new("cliff-walking", "CliffWalking-v1", |lab| {
            start_values(lab, "cliff_walking").map(drop)
        })
        .showing("plan-*-0.99-value plan-*-0.99-policy"),
    ],
};

const LIMITED: &str = "within the limit";

fn start_values(lab: &mut Lab, program: &str) -> Result<Outcome> {
    let found = lab.run()?;
    let values =
        [0.9, 0.99, 1.0].map(|gamma| found.plan(format!("optimal gamma={gamma}")).start_value());
    let expected = reference(format!("toy_text.{program}: unlimited")).exactly();
    lab.claim("the optimal start value at γ = 0.9, 0.99 and 1", values, expected);
    Ok(found)
}

fn lake(lab: &mut Lab, program: &str, noted: &str) -> Result {
    let value = start_values(lab, program)?.plan(LIMITED).start_value();
    let limited = reference(format!("toy_text.{program}: limited"));
    lab.claim("the best chance of crossing within the step limit", [value], limited);
    lab.claim("that chance, as the package notes it", [value], published(noted));
    Ok(())
}

fn taxi(lab: &mut Lab) -> Result {
    let value = start_values(lab, "taxi")?.plan(LIMITED).start_value();
    let limited = reference("toy_text.taxi: limited").exactly();
    lab.claim("the best mean score within the step limit", [value], limited)
        .note("The package notes an optimum of 8.46 and sets a threshold of 8. No policy averages either.");
    Ok(())
}
