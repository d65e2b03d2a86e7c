//! Chapter 6: prediction by temporal differences and by Monte Carlo.

use super::super::prelude::*;

/// Claims the RMS errors of the learners whose name starts with `method`.
fn errors(lab: &mut Lab, found: &Outcome, method: &str, [early, late, drawn]: [&str; 3]) {
    for (episodes, expected) in [
        (25, reference(early).se(0.0009)),
        (100, reference(late).se(0.0009)),
        (100, graph(drawn).within(0.01)),
    ] {
        let errors = found.learners(method).into_iter().map(|one| one.at("value-error", episodes));
        lab.claim(format!("{method}: RMS error after {episodes} episodes"), errors, expected);
    }
}

pub(super) fn online(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim(
        "the true values",
        &found.values("true values")[1..=5],
        published("1/6 2/6 3/6 4/6 5/6"),
    );
    errors(
        lab,
        &found,
        "td",
        ["0.1096 0.0566 0.0580", "0.0347 0.0553 0.0697", "0.034 0.055 0.070"],
    );
    errors(
        lab,
        &found,
        "monte-carlo",
        ["0.1826 0.1533 0.1400 0.1348", "0.0970 0.0820 0.0932 0.1072", "0.095 0.078 0.087 0.10"],
    );
    let first = found.learner("first-visit").last("value-error");
    lab.claim("first-visit updates at α = 0.01", [first], reference("0.129±0.0009"))
        .note("The graph shows 0.095, so its updates are made at every visit.");
    Ok(())
}

pub(super) fn batch(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    errors(lab, &found, "batch-td", ["0.0758", "0.0375", "0.035"]);
    errors(lab, &found, "batch-monte-carlo", ["0.1121", "0.0570", "0.053"]);
    Ok(())
}

pub(super) fn predictor(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (method, values) in [("batch-td", "3/4 3/4"), ("batch-monte-carlo", "0 3/4")] {
        let learned = found.learner(method).table.iter().take(2);
        lab.claim(format!("{method}: V(A) and V(B)"), learned, published(values).exactly());
    }
    Ok(())
}
