//! Learners, as configs set them up.

use crate::{Scratch, assert_near};
use serde_json::{Value as Json, json};

/// From `a`, the sure way costs 1 + 1 and the short way 3.
const TWO_WAYS: &str = "[model]
kind = 'table'
gamma = 1
start = 'a'
terminal = 'end'
transitions = [['a', 'long', 'b', 1, 1], ['a', 'short', 'end', 1, 3], ['b', 'long', 'end', 1, 1]]
";

fn learners(tables: &[&str]) -> String {
    tables
        .iter()
        .enumerate()
        .map(|(index, keys)| format!("[[learn]]\nname = '{index}'\nmethod = {keys}\n"))
        .collect()
}

fn each(summary: &Json) -> &[Json] {
    summary["learn"].as_array().unwrap()
}

#[test]
fn every_prediction_method_finds_the_policys_values() {
    let tables = learners(&[
        "'td'\nalpha = '1/n'",
        "'td'\nalpha = '1/n'\nn = 3",
        "'td'\nalpha = 0.01\nlambda = 0.5\ntrace = 'true-online'",
        "'monte-carlo'\nvisits = 'every'",
        "'off-policy-monte-carlo'\nbehaviour = { a = { long = 0.3, short = 0.7 } }",
        "'lambda-return'\nalpha = { schedule = 'visits', omega = 0.8 }",
        "'batch-td'",
        "'batch-monte-carlo'",
    ]);
    let summary = Scratch::new().run(&format!("runs = 8\nepisodes = 4000\n{TWO_WAYS}{tables}"));
    for learner in each(&summary) {
        assert_near(&learner["values"], &[2.5, 1.0, 0.0], 0.05);
        assert_near(&learner["metrics"]["value-error"]["last"]["mean"], &[0.0], 0.05);
    }
}

#[test]
fn every_control_method_minimises_costs_in_the_users_sign() {
    let fading = "epsilon = { schedule = 'linear', to = 0, over = 1000 }";
    let tables = learners(&[
        &format!("'sarsa'\n{fading}"),
        &format!("'sarsa'\n{fading}\nlambda = 0.5\ntrace = 'replacing'"),
        &format!("'sarsa'\n{fading}\nn = 2"),
        &format!("'expected-sarsa'\n{fading}"),
        "'q-learning'\nepsilon = 0\ninitial = 'random'",
        "'q-learning'\ntemperature = 0.1\nlambda = 0.5",
        "'double-q-learning'\nepsilon = { schedule = 'exponential', decay = 0.99 }",
        "'monte-carlo-control'\nexploring_starts = true",
        &format!("'dyna-q'\n{fading}"),
        &format!("'dyna-q-plus'\n{fading}\nkappa = 0"),
        &format!("'prioritized-sweeping'\n{fading}"),
    ]);
    let summary = Scratch::new()
        .run(&format!("runs = 4\nepisodes = 2000\n{TWO_WAYS}objective = 'minimize'\n{tables}"));
    for learner in each(&summary) {
        assert_near(&learner["values"], &[2.0, 1.0, 0.0], 1e-3);
        assert_near(&learner["metrics"]["policy-gap"]["last"]["mean"], &[0.0], 0.0);
    }
    let earned = &summary["learn"][0]["metrics"]["return"];
    assert_near(&earned["window"]["mean"], &[2.0], 1e-9);
    assert_near(&earned["exact"], &[2.0], 1e-6);
}

#[test]
fn sarsa_is_scored_against_the_best_exploring_policy() {
    let tables = learners(&["'expected-sarsa'\nepsilon = 0.5\nalpha = 0.5"]);
    let summary = Scratch::new()
        .run(&format!("episodes = 2000\n{TWO_WAYS}[[plan]]\nepsilon = 0.5\n{tables}"));
    // The greedy way pays 3 and is taken three times in four; the other pays 2.
    assert_near(&summary["plan"][0]["values"], &[2.75, 1.0, 0.0], 1e-6);
    assert_near(&summary["learn"][0]["values"], &[2.75, 1.0, 0.0], 1e-6);
    assert_near(&summary["learn"][0]["metrics"]["value-error"]["last"]["mean"], &[0.0], 1e-6);
}

#[test]
fn every_bandit_method_finds_the_better_arm() {
    let tables = learners(&["'epsilon-greedy'", "'softmax'", "'ucb'", "'gradient'", "'thompson'"]);
    let model = "model = { kind = 'bandit', rewards = 'bernoulli', means = [0.1, 0.9] }";
    for learner in each(&Scratch::new().run(&format!("steps = 2000\n{model}\n{tables}"))) {
        let share = learner["metrics"]["optimal-action"]["window"]["mean"].as_f64().unwrap();
        assert!((0.9..=1.0).contains(&share), "{share}");
    }
}

#[test]
fn differential_sarsa_learns_the_gain() {
    let tables = learners(&["'differential-sarsa'\nepsilon = 0"]);
    let model = "model = { kind = 'table', transitions = [[0, 0, 1, 1, 1], [1, 0, 0, 1, 0]] }";
    let summary = Scratch::new().run(&format!("runs = 1\nsteps = 10000\n{model}\n{tables}"));
    assert_near(&summary["learn"][0]["statistics"]["average-reward"]["mean"], &[0.5], 1e-3);
}

#[test]
fn a_log_is_learned_from_and_planned_in() {
    let scratch = Scratch::new();
    let later = "B,go,1,T,true\n".repeat(6);
    scratch.write("log.csv", format!("state,action,reward,next,terminated\nA,go,0,B,false\nB,go,0,T,true\n{later}B,go,0,T,true\n"));
    let tables =
        learners(&["'batch-td'", "'monte-carlo'", "'q-learning'\nalpha = 0.005\npasses = 4000"]);
    let summary = scratch.run(&format!(
        "model = {{ kind = 'log', path = 'log.csv', gamma = 1 }}\n[[plan]]\n{tables}"
    ));
    assert_near(&summary["plan"][0]["values"], &[0.75, 0.75, 0.0], 1e-6);
    assert_near(&summary["learn"][0]["values"], &[0.75, 0.75, 0.0], 1e-6);
    assert_near(&summary["learn"][1]["values"], &[0.0, 0.75, 0.0], 1e-12);
    assert_near(&summary["learn"][2]["values"], &[0.75, 0.75, 0.0], 0.01);
    scratch.ok("run config.toml --set model.objective=minimize --out costs --no-report");
    assert_near(
        &scratch.json("costs/summary.json")["learn"][2]["values"],
        &[0.75, 0.75, 0.0],
        0.01,
    );
    scratch.fails(
        "run config.toml --set learn.1.method=sarsa",
        2,
        &["must choose its own actions"],
    );
}

#[test]
fn a_model_changes_at_its_step() {
    let model = "[model]\nkind = 'grid'\ngamma = 0.5\nmap = 'A'\ncells.A.reward = 1\nmoves = ['stay']\nchange = { at = 4, cells.A.reward = 3 }";
    let scratch = Scratch::new();
    scratch.run(&format!("runs = 1\nsteps = 6\n{model}\n{}", learners(&["'q-learning'"])));
    let curves = scratch.read("out/curves.csv");
    let rewards: Vec<_> =
        curves.lines().skip(1).map(|line| line.split(',').nth(3).unwrap()).collect();
    assert_eq!(rewards, ["1.0", "1.0", "1.0", "1.0", "3.0", "3.0"]);
}

#[test]
fn a_learner_that_diverges_is_counted_and_the_others_finish() {
    let tables = learners(&["'td'\nalpha = 1\nlambda = 1", "'td'"]);
    let summary = Scratch::new()
        .run(&format!("episodes = 200\nmodel = {{ kind = 'random-walk', states = 19 }}\n{tables}"));
    assert_eq!(
        [&summary["learn"][0]["diverged"], &summary["learn"][1]["diverged"]],
        [&json!(30), &json!(0)]
    );
}

#[test]
fn a_learned_table_starts_another_run_and_its_policy_can_be_graded() {
    let scratch = Scratch::new();
    scratch.run(&format!(
        "episodes = 500\n{TWO_WAYS}{}",
        learners(&["'q-learning'\nalpha = 1\nepsilon = 1"])
    ));
    assert_eq!(
        scratch.solve("config.toml --policy out/tables/learn-0-policy.csv")["grade"]["optimal"],
        true
    );

    let summary = scratch.run(&format!(
        "episodes = 1\n{TWO_WAYS}{}",
        learners(&["'q-learning'\ninitial = 'out/tables/learn-0-q.csv'"])
    ));
    assert_near(&summary["learn"][0]["values"], &[3.0, 1.0, 0.0], 0.0);
}

#[test]
fn the_default_gap_covers_every_run_at_fewer_checkpoints() {
    let config = "runs = 60\nsteps = 100\nmodel = { kind = 'taxi', gamma = 0.5 }\nlearn.method = 'q-learning'";
    let scored = |config: &str| {
        let scratch = Scratch::new();
        let runs = scratch.run(config)["learn"][0]["metrics"]["policy-gap"]["last"]["n"].take();
        (runs, scratch.read("out/curves.csv").matches("policy-gap").count())
    };
    // 10⁷ steps' worth pays for 13 checkpoints, at 4 for each of 3,000 transitions and 60 runs.
    assert_eq!(scored(config), (json!(60), 10));
    assert_eq!(scored(&format!("metrics = ['policy-gap']\n{config}")), (json!(60), 20));
}

#[test]
fn runs_whose_policy_never_ends_stay_in_every_statistic() {
    // Nothing is learned, so the random first estimates decide whether a run waits for ever.
    let model = "[model]\nkind = 'table'\ngamma = 1\nterminal = 'out'\nobjective = 'minimize'
transitions = [['in', 'wait', 'in', 1, 1], ['in', 'walk', 'out', 1, 2], ['in', 'ride', 'out', 1, 2]]";
    let learner = learners(&["'q-learning'\nalpha = 1e-12\nepsilon = 1\ninitial = 'random'"]);
    let scratch = Scratch::new();
    let summary =
        scratch.run(&format!("runs = 90\nepisodes = 4\nsave_runs = true\n{model}\n{learner}"));
    let runs = scratch.read("out/runs.csv");
    let scores = |metric: &str| -> Vec<f64> {
        let rows = runs.lines().filter(|row| row.split(',').nth(1) == Some(metric));
        rows.map(|row| row.split(',').nth(3).unwrap().parse().unwrap()).collect()
    };
    let failed = scores("policy-gap").iter().filter(|gap| gap.is_infinite()).count();
    assert!((15..45).contains(&failed), "{failed}");
    let metrics = &summary["learn"][0]["metrics"];
    assert_eq!(
        metrics["policy-gap"]["last"],
        json!({ "mean": "inf", "se": null, "n": 90, "median": 0.0, "failed": failed })
    );
    let row = format!("0,policy-gap,4,inf,,90,episode,0.0,{failed}\n");
    assert!(scratch.read("out/curves.csv").contains(&row));
    let cost = scores("return").iter().sum::<f64>() / 90.0;
    assert!(cost >= 2.0);
    assert_near(&metrics["return"]["window"]["mean"], &[cost], 1e-12);
}

#[test]
fn estimates_far_beyond_any_true_value_have_diverged() {
    let tables = learners(&["'td'\nalpha = 0.6\nlambda = 1"]);
    let model = "model = { kind = 'random-walk', states = 15 }";
    let scratch = Scratch::new();
    let summary = scratch.run(&format!("episodes = 8\nsave_runs = true\n{model}\n{tables}"));
    let runs = scratch.read("out/runs.csv");
    let errors = runs.lines().skip(1).map(|row| row.split(',').nth(3).unwrap().parse().unwrap());
    let (failed, sound): (Vec<f64>, Vec<f64>) = errors.partition(|error: &f64| error.is_infinite());
    // No true value exceeds 1.
    assert!(!failed.is_empty() && sound.iter().all(|&error| error < 1001.0), "{sound:?}");
    assert_eq!(summary["learn"][0]["diverged"], failed.len());
}

#[test]
fn a_coin_flip_is_right_half_the_time_however_small_the_rewards() {
    for reward in ["3", "3e-12", "3e-40"] {
        let rows = format!("[['s', 'a', 't', 1, 0], ['s', 'b', 't', 1, {reward}]]");
        let summary = Scratch::new().run(&format!(
            "episodes = 400\nmetrics = ['optimal-action']\nlearn = {{ method = 'q-learning', epsilon = 1 }}
model = {{ kind = 'table', gamma = 0.9, terminal = 't', transitions = {rows} }}"
        ));
        assert_near(
            &summary["learn"][0]["metrics"]["optimal-action"]["overall"]["mean"],
            &[0.5],
            0.02,
        );
    }
}

#[test]
fn errors_against_different_targets_say_so() {
    let scratch = Scratch::new();
    let tables = learners(&["'sarsa'\nepsilon = 0.25", "'q-learning'"]);
    scratch.write("config.toml", format!("episodes = 5\n{TWO_WAYS}{tables}"));
    let out = scratch.ok("run config.toml --no-report").out;
    for target in ["the best ε-greedy policy, ε = 0.25", "the optimal policy"] {
        assert!(out.lines().any(|line| line.contains('±') && line.ends_with(target)), "{out}");
    }
}

#[test]
fn a_budget_shorter_than_an_episode_is_explained() {
    let summary = Scratch::new().run(
        "steps = 3\nmetrics = ['return']\nmodel.kind = 'cliff-walking'\nlearn.method = 'sarsa'",
    );
    assert!(summary["learn"][0]["notes"][0].as_str().unwrap().starts_with("no episode ended"));
}
