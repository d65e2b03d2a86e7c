//! Learners with features, and policy gradients.

use crate::{Scratch, assert_near};

/// Two states worth 3 and 2. With the features 1 and 2, the projection has w = 7/5, and the TD fixed
/// point has w = 5/3.
const CHAIN: &str = r#"
    runs = 1
    episodes = 300
    features = { kind = "table", rows = { a = [1], b = [2] } }
    [model]
    kind = "table"
    gamma = 1
    start = "a"
    terminal = "end"
    transitions = [["a", "go", "b", 1, 1], ["b", "go", "end", 1, 2]]
"#;

#[test]
fn learners_reach_their_limits_with_rewards_and_with_costs() {
    let learners = r#"
        [[learn]]
        method = "lstd"
        sweep.lambda = [0, 1]
        [[learn]]
        method = "td"
        steps = 500
        expected = true
        initial = [4]
    "#;
    for objective in ["maximize", "minimize"] {
        let scratch = Scratch::new();
        let summary = scratch.run(&format!("{CHAIN}objective = \"{objective}\"\n{learners}"));
        for (learner, weight) in
            summary["learn"].as_array().unwrap().iter().zip([5.0 / 3.0, 1.4, 5.0 / 3.0])
        {
            assert_near(&learner["weights"], &[weight], 1e-6);
            assert_near(&learner["approximation"]["fixed_point"]["weights"], &[weight], 1e-9);
            assert_near(&learner["approximation"]["projection"]["weights"], &[1.4], 1e-9);
        }
        let error = &summary["learn"][1]["metrics"]["weighted-error"]["last"]["mean"];
        assert_near(error, &[1.6f64.sqrt()], 1e-6);
        assert!(scratch.read("out/tables/learn-td-approximation.csv").contains("\na,0.5,1.66666"));
        assert!(scratch.read("out/curves.csv").contains("\ntd,w1,500,1.66666"));
    }
}

#[test]
fn a_file_of_features_is_read_whole_or_refused() {
    let scratch = Scratch::new();
    let learner = "[[learn]]\nmethod = \"lstd\"\nfeatures = { kind = \"file\", path = \"x.csv\" }";
    scratch.write("x.csv", "\u{feff}first;State;second\r\n0;b;0,5\r\n1;a;0\r\n");
    assert_near(
        &scratch.run(&format!("{CHAIN}{learner}"))["learn"][0]["weights"],
        &[3.0, 4.0],
        1e-6,
    );
    for (file, fault) in [
        ("state,x\na,1\n", "state `b` has no features"),
        ("state,x\na,1\nb,\n", "`x` needs a finite number"),
        ("state,x\na,1\nb,2\na,3\n", "already has features"),
        ("state,x\na,1\nb,2\nend,1\n", "is terminal"),
        ("state,x,colour\na,1,red\nb,2,blue\n", "`colour` cannot be a feature"),
    ] {
        scratch.write("x.csv", file).fails("check config.toml", 2, &[fault]);
    }
}

#[test]
fn keys_that_do_not_fit_the_features_are_refused() {
    for (keys, fault) in [
        ("method = \"dyna-q\"", "takes no `features`"),
        ("method = \"td\"\ninitial = [1, 2]", "expected 1 weights"),
        ("method = \"td\"\nlambda = 0.5\ntrace = \"replacing\"", "features of 0 and 1"),
        ("method = \"td\"\nexpected = true", "set `steps`"),
        ("method = \"td\"\nfeatures = { kind = \"groups\", variables = [\"stat\"] }", "`state`"),
        (
            "method = \"td\"\nfeatures = { kind = \"table\", rows = { a = [1], b = [1, 2] } }",
            "2 features",
        ),
    ] {
        let config = format!("{CHAIN}[[learn]]\n{keys}");
        Scratch::new().write("config.toml", config).fails("check config.toml", 2, &[fault]);
    }
}

#[test]
fn a_learned_policy_is_scored_by_its_exact_value() {
    // The step size is too small to matter, so the odds of going right stay at 3 to 1.
    let summary = Scratch::new().run(
        r#"
        runs = 1
        episodes = 1
        [model]
        kind = "short-corridor"
        [[learn]]
        method = "reinforce"
        features = { kind = "groups", count = 1 }
        initial = [0, 1.0986122886681098]
        alpha = 1e-12
        "#,
    );
    let (learner, value) = (&summary["learn"][0], (2.0 * 0.75 - 4.0) / (0.75 * 0.25));
    assert_near(&learner["values"][0], &[value], 1e-6);
    assert_near(&learner["metrics"]["policy-gap"]["last"]["mean"], &[-3.0 - value], 1e-6);
}

#[test]
fn every_control_method_drives_the_continuous_car() {
    let scratch = Scratch::new();
    let config = r#"
        runs = 1
        episodes = 2
        max_episode_steps = 50
        [model]
        kind = "mountain-car"
        points = 11
        [[learn]]
        sweep.method = ["sarsa", "expected-sarsa", "q-learning", "reinforce", "actor-critic"]
        sweep.features.kind = ["tiles", "fourier"]
    "#;
    scratch.write("config.toml", config).ok("run config.toml --out out --all");
    for learner in scratch.json("out/summary.json")["learn"].as_array().unwrap() {
        assert_eq!(learner["values"].as_array().unwrap().len(), 121);
        assert!(learner["weights"].as_array().unwrap().iter().any(|weight| weight != 0.0));
    }
}

#[test]
fn q_learning_finds_the_optimum_under_a_fixed_behaviour() {
    let summary = Scratch::new().run(
        r#"
        runs = 1
        episodes = 200
        [model]
        kind = "short-corridor"
        [[learn]]
        method = "q-learning"
        behaviour = "uniform"
        alpha = 1
        "#,
    );
    assert_near(&summary["learn"][0]["values"], &[-3.0, -2.0, -1.0, 0.0], 1e-12);
    assert!(summary["learn"][0]["steps"].as_u64() > Some(1500));
}

#[test]
fn a_log_teaches_weights() {
    let scratch = Scratch::new();
    scratch.write("log.csv", "state,action,reward,next,done\na,go,1,b,0\nb,go,2,end,1\n");
    let summary = scratch.run(
        r#"
        runs = 1
        episodes = 2000
        model = { kind = "log", path = "log.csv", gamma = 1 }
        [[learn]]
        method = "td"
        alpha = 0.1
        features = { kind = "table", rows = { a = [1, 1], b = [0, 1] } }
        "#,
    );
    assert_near(&summary["learn"][0]["weights"], &[1.0, 2.0], 1e-6);
}
