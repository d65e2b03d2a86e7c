//! Chapter 6: prediction by temporal differences and by Monte Carlo.

use super::super::prelude::*;

/// Claims the RMS errors of the learners whose name starts with `method`.
fn errors(lab: &mut Lab, found: &Outcome, program: &str, method: &str, drawn: &str) {
    let after = |episodes| (episodes, reference(format!("walks.{program}: {method} {episodes}")));
    for (episodes, expected) in [after(25), after(100), (100, graph(drawn).within(0.01))] {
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
    errors(lab, &found, "online", "td", "0.034 0.055 0.070");
    errors(lab, &found, "online", "monte-carlo", "0.095 0.078 0.087 0.10");
    let first = found.learner("first-visit").last("value-error");
    lab.claim("first-visit updates at α = 0.01", [first], reference("walks.online: first-visit"))
        .note("The graph shows 0.095, so its updates are made at every visit.");
    Ok(())
}

pub(super) fn batch(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    errors(lab, &found, "batch", "batch-td", "0.035");
    errors(lab, &found, "batch", "batch-monte-carlo", "0.053");
    Ok(())
}

pub(super) fn predictor(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (method, values) in [("batch-td", "3/4 3/4"), ("batch-monte-carlo", "0 3/4")] {
        let learned = found.learner(method).first_table.as_slice().iter().take(2);
        lab.claim(format!("{method}: V(A) and V(B)"), learned, published(values).exactly());
    }
    Ok(())
}
