//! Chapters 6 and 10: control by temporal differences.

use super::super::prelude::*;
use rl_cli::results::Problem;

/// A probe for the length of the greedy path.
fn path(tape: &Tape, learner: &str, problem: &Problem) -> Metric<'static> {
    let mdp = problem.mdp().clone();
    tape.probe(learner, move |now| greedy_path(&mdp, now.table.as_slice()))
}

pub(super) fn windy_grid(lab: &mut Lab) -> Result {
    const BOOK: &str = "sarsa, 8000 steps";
    let (paths, clocks) = (Tape::default(), Tape::default());
    let tapes = (paths.clone(), clocks.clone());
    let found = lab.measure(move |name, problem| match name {
        BOOK => vec![path(&tapes.0, name, problem), tapes.1.probe(name, |now| now.episodes as f64)],
        "sarsa" => vec![tapes.1.probe(name, |now| now.steps as f64)],
        _ => vec![path(&tapes.0, name, problem)],
    })?;
    let steps = |found: &Outcome, plan| [-found.plan(plan).start_value()];
    lab.claim("the shortest path", steps(&found, "shortest"), published(15).within(1e-6));
    let kings = lab.vary(&["model.diagonals=true", "learn.runs=1"])?;
    lab.claim(
        "the shortest with diagonal moves",
        steps(&kings, "shortest"),
        reference("control.windy_steps: diagonal"),
    );

    let episodes = found.learner(BOOK).last("episodes");
    lab.claim(
        "SARSA's episodes in 8,000 steps",
        [episodes],
        reference("control.windy_early: episodes"),
    );
    let drawn = graph(170).se(reference("control.windy_early: spread").value());
    lab.claim("the same, against the book's single run", [episodes], drawn);
    let usual = share(clocks.ends(BOOK).iter().map(|count| (142.0..=175.0).contains(count)));
    lab.claim(
        "% of runs with 142 to 175 episodes",
        [usual],
        reference("control.windy_early: usual"),
    );

    let optimal = |name| share(paths.ends(name).iter().map(|&moves| moves == 15.0));
    lab.claim(
        "% of runs whose greedy path is then the shortest",
        [optimal(BOOK)],
        reference("control.windy_early: optimal"),
    )
    .note("The book says that the greedy policy was optimal long before. It is in about one run in six.");
    let recent = clocks.runs("sarsa").into_iter().filter_map(|ends| {
        let last = ends.iter().rposition(|&steps| steps <= 8000.0)?;
        Some((ends[last] - ends[last.checked_sub(20)?]) / 20.0)
    });
    lab.claim(
        "the length of the last 20 episodes before then",
        [mean(recent)],
        reference("control.windy_early: last lengths"),
    )
    .note("The book says about 17, which SARSA at α = 0.5 does not reach, even much later.");
    lab.claim(
        "the length of episodes 801 to 1,000, for SARSA and Q-learning",
        ["sarsa", "q-learning"].map(|name| found.learner(name).window("length")),
        reference("control.windy_late: lengths"),
    );
    lab.claim(
        "the best ε-greedy policy's steps",
        steps(&found, "exploring"),
        reference("control.windy_steps: exploring"),
    );
    let all = reference("control.windy_late: optimal");
    lab.claim("% of Q-learning's runs that end on the shortest path", [optimal("q-learning")], all);
    Ok(())
}

pub(super) fn cliff(lab: &mut Lab) -> Result {
    let paths = Tape::default();
    let tape = paths.clone();
    let found = lab.measure(move |name, problem| vec![path(&tape, name, problem)])?;
    let plans = ["optimal", "optimal, exploring", "best exploring"];
    lab.claim(
        "the optimal return; the same when exploring, ties split evenly; the best when exploring",
        plans.map(|plan| found.plan(plan).start_value()),
        reference("control.cliff_returns"),
    );
    let returns =
        ["sarsa", "q-learning", "expected-sarsa"].map(|name| found.learner(name).window("return"));
    let expected = reference("control.cliff_learning: returns");
    lab.claim("episodes 401 to 500 of SARSA, Q-learning and Expected SARSA", returns, expected);
    lab.claim(
        "where the book's two curves level off",
        returns.into_iter().take(2),
        graph("-25 -47").within(5.0),
    );

    let taking = |(name, moves)| share(paths.ends(name).iter().map(|&path| path == moves));
    lab.claim(
        "% of SARSA's greedy paths that take 17 moves, and that loop",
        [("sarsa", 17.0), ("sarsa", f64::INFINITY)].map(taking),
        reference("control.cliff_learning: sarsa paths"),
    );
    lab.claim(
        "% of Q-learning's that take 13, and of Expected SARSA's that take 15",
        [("q-learning", 13.0), ("expected-sarsa", 15.0)].map(taking),
        reference("control.cliff_learning: other paths"),
    );
    Ok(())
}

pub(super) fn cliff_step_sizes(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    for (learners, alphas) in [
        ("interim method=sarsa", "0.1, 0.5, 0.9, 1"),
        ("interim method=q-learning", "0.1, 0.5, 0.9, 1"),
        ("interim method=expected-sarsa", "0.1, 0.5, 0.9, 1"),
        ("asymptotic sarsa", "0.1, 0.5, 0.9"),
        ("asymptotic method=q-learning", "0.1, 0.5, 1"),
        ("asymptotic method=expected-sarsa", "0.1, 0.5, 1"),
    ] {
        let name = learners.replace("method=", "");
        lab.claim(
            format!("{name}: mean return at α = {alphas}"),
            found.learners(learners).into_iter().map(|one| one.window("return")),
            reference(format!("control.cliff_step_sizes: {name}")),
        );
    }
    Ok(())
}

pub(super) fn maximization_bias(lab: &mut Lab) -> Result {
    const LEFT: &str = "left in A";
    let found = lab.run()?;
    let floor = found.plan("floor");
    let left = floor.result.policy.of(floor.problem.mdp().space(), 0).next();
    lab.claim(
        "% left under the best ε-greedy policy",
        left.map(|(_, p)| 100.0 * p),
        published(5).exactly(),
    );

    let left = |name, episode| percent(found.learner(name).at(LEFT, episode));
    for name in ["q-learning", "double-q-learning"] {
        let subject = format!("{name}: % left in episodes 1, 20, 100 and 300");
        lab.claim(
            subject,
            [1, 20, 100, 300].map(|episode| left(name, episode)),
            reference(format!("control.maximization_bias: {name}")),
        );
    }
    let peak = largest(found.learner("q-learning").points(LEFT).iter().map(|point| point.mean));
    lab.claim("Q-learning's peak", [100.0 * peak], graph(94).within(3.0));
    lab.claim(
        "Q-learning in episodes 100 and 300, and Double Q-learning in 300",
        [left("q-learning", 100), left("q-learning", 300), left("double-q-learning", 300)],
        graph("46 12 7").within(3.0),
    );
    Ok(())
}

pub(super) fn access_control(lab: &mut Lab) -> Result {
    let found = lab.run()?;
    lab.claim(
        "the gain of the optimum, of accepting everyone, and of the best ε-greedy policy",
        ["optimal", "accept everyone", "best exploring"].map(|plan| found.plan(plan).gain()),
        reference("control.access_control: gains"),
    );
    let optimal = found.plan("optimal");
    let choices = optimal.arrows();
    lab.claim_words(
        "accept or reject, with 0 to 10 servers free, for customers who pay 1, 2, 4 and 8",
        (0..4).map(|kind| choices.iter().skip(kind).step_by(4).cloned().collect::<String>()),
        reference("control.access_control: policy"),
    );
    let mdp = optimal.problem.mdp();
    let state = mdp.state_labels().find("10 free: 1").ok_or("no such state")?;
    let q = &optimal.q()[mdp.space().range(state)];
    lab.claim(
        "what rejecting a 1 gains with all servers free",
        [q[0] - q[1]],
        reference("control.access_control: margin"),
    );

    let learner = found.learner("differential-sarsa");
    lab.claim(
        "the reward over the second million steps",
        [learner.window("reward")],
        reference("control.access_learning: reward"),
    );
    let estimates = learner.statistics.iter().filter(|(name, _)| name == "average-reward");
    let expected = reference("control.access_learning: estimate");
    lab.claim("the learned average reward", estimates.map(|&(_, mean)| mean), expected)
        .note("The book reports about 2.31. That estimate scatters by about 0.2, so it is one draw and not the gain.");
    Ok(())
}
