//! Chapter 2: the ten-armed testbed.

use super::super::prelude::*;

/// Claims the reward and the share of optimal pulls of every learner, over steps 901 to 1,000.
fn late(lab: &mut Lab, found: &Outcome, learners: &str, program: &str) {
    let expected = |table| reference(format!("bandits.{program}: {table}"));
    let late = |metric| found.0.learners.iter().map(move |cell| cell.result.window(metric));
    lab.claim(format!("late reward: {learners}"), late("reward"), expected("reward"));
    let optimal = late("optimal-action").map(percent);
    lab.claim(format!("late % optimal: {learners}"), optimal, expected("optimal"));
}

pub(super) fn epsilon(lab: &mut Lab) -> Result {
    const GREEDY: &str = "epsilon-greedy epsilon=0";
    let found = lab.measure(|name, _| {
        let best =
            Metric::probe("best mean", |now| largest(now.truth.unwrap_or_default().to_vec()));
        Vec::from_iter((name == GREEDY).then_some(best))
    })?;
    late(lab, &found, "ε = 0, 0.01, 0.1", "epsilon");
    let greedy = found.learner(GREEDY);
    lab.claim("the best possible reward", [greedy.last("best mean")], published("1.54"))
        .note("Some printings have 1.55. The exact value is 1.5388.");
    lab.claim("greedy earns about 1", [greedy.window("reward")], published(1).within(0.05));
    let third = published("1/3").within(0.05);
    lab.claim(
        "it finds the best arm about a third of the time",
        [greedy.window("optimal-action")],
        third,
    );
    Ok(())
}

pub(super) fn optimism(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    late(lab, &found, "optimistic, realistic", "optimism");
    lab.claim(
        "the optimist's % optimal at steps 10, 11 and 12",
        [10, 11, 12].map(|step| percent(found.learner("optimistic").at("optimal-action", step))),
        reference("bandits.optimism: spike"),
    );
    Ok(())
}

pub(super) fn ucb(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    late(lab, &found, "UCB, ε-greedy", "ucb");
    let rewards = [10, 11, 12].map(|step| found.learner("ucb").at("reward", step));
    lab.claim("UCB's reward at steps 10, 11 and 12", rewards, reference("bandits.ucb: spike"));
    let [before, spike, after] = rewards.map(|reward| reward.mean);
    lab.claim(
        "step 11 stands above its neighbours",
        [spike - before, spike - after],
        published(0).exceeded(),
    );
    Ok(())
}

pub(super) fn gradient(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    late(lab, &found, "α = 0.1, 0.4, with and without the baseline", "gradient");
    Ok(())
}

pub(super) fn parameters(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    let (mut peaks, mut rises) = (Vec::new(), Vec::new());
    for method in ["epsilon-greedy", "gradient", "optimistic", "ucb"] {
        let curve: Vec<_> = found.learners(method).iter().map(|one| one.window("reward")).collect();
        let subject = format!("{method}: mean reward at each setting");
        lab.claim(subject, curve.clone(), reference(format!("bandits.parameters: {method}")));
        let peak =
            *curve.iter().max_by(|a, b| a.mean.total_cmp(&b.mean)).ok_or("no such learner")?;
        rises.push(peak.mean - curve[0].mean.max(curve[curve.len() - 1].mean));
        peaks.push(peak);
    }
    lab.claim("the four peaks", peaks.clone(), secondary("1.31 1.38 1.43 1.47").within(0.04));
    lab.claim("each curve peaks above both its ends", rises, published(0).exceeded());
    let leads = peaks[..3].iter().map(|other| peaks[3].mean - other.mean);
    lab.claim("UCB's peak is above each of the others", leads, published(0).exceeded());
    Ok(())
}
