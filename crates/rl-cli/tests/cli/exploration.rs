//! Learners over a horizon or on average, and what a learner can show.

use crate::{Scratch, assert_near};

/// Cashing in pays 1. Investing pays nothing, and lets the next cashing in pay 5.
const INVEST: &str = "[model]
kind = 'table'
start = 'poor'
transitions = [
    ['poor', 'cash', 'poor', 1, 1], ['poor', 'invest', 'rich', 1, 0],
    ['rich', 'cash', 'poor', 1, 5], ['rich', 'invest', 'rich', 1, 0],
]
";

const CASH: &str =
    "[[learn]]\nmethod = 'q-learning'\nbehaviour = { '*' = 'cash' }\nmetrics = ['regret']\n";

#[test]
fn regret_follows_the_criterion_and_says_what_it_sums() {
    // Always cashing in earns 3 of 6 in three steps, and 1 of 2.5 a step. At γ = ½ its gap is ⅔.
    for (top, model, sums, regret) in [
        ("horizon = 3\nepisodes = 10", "", "episodic", 30.0),
        ("horizon = 2\nepisodes = 10", "gamma = 0.5", "episodic", 10.0),
        ("average = true\nsteps = 10", "gamma = 0.5", "average", 15.0),
        ("steps = 9", "gamma = 0.5", "action-gaps", 6.0),
    ] {
        let summary = Scratch::new().run(&format!("runs = 1\n{top}\n{INVEST}{model}\n{CASH}"));
        assert_eq!(summary["learn"][0]["regret"], sums);
        assert_near(&summary["learn"][0]["metrics"]["regret"]["last"]["mean"], &[regret], 1e-6);
    }
}

#[test]
fn learners_over_a_horizon_find_its_optimum_as_costs_too() {
    let methods = [
        "psrl",
        "ucbvi",
        "ucb-q-learning",
        "q-learning",
        "sarsa",
        "rtdp",
        "tree-backup",
        "q-sigma",
        "off-policy-monte-carlo-control",
    ];
    let tables = methods.map(|method| format!("[[learn]]\nmethod = '{method}'\n")).concat();
    for (objective, best) in [("maximize", 6.0), ("minimize", 0.0)] {
        let config = format!(
            "runs = 2\nepisodes = 1000\nhorizon = 3\n{INVEST}objective = '{objective}'\n[[plan]]\n{tables}"
        );
        let summary = Scratch::new().run(&config);
        assert_near(&summary["plan"][0]["values"][0], &[best], 1e-9);
        for learner in summary["learn"].as_array().unwrap() {
            assert_near(&learner["metrics"]["policy-gap"]["last"]["mean"], &[0.0], 1e-6);
            assert_eq!(learner["values"].as_array().unwrap().len(), 2);
        }
    }
}

#[test]
fn a_learner_shows_its_table_and_its_updates() {
    let scratch = Scratch::new();
    let config = format!(
        "runs = 1\nsteps = 5\n{INVEST}gamma = 0.5\n{CASH}alpha = 0.5\nshow = ['q']\nupdates = 2"
    );
    let updates = &scratch.run(&config)["learn"][0]["updates"];
    assert_eq!(
        (updates.as_array().unwrap().len(), &updates[1]["entry"]),
        (2, &"Q(poor, cash)".into())
    );
    let numbers = ["before", "delta", "alpha", "after"].map(|key| updates[1][key].clone());
    assert_near(&numbers.to_vec().into(), &[0.5, 0.75, 0.5, 0.875], 0.0);
    let printed = scratch.write("shown.toml", config).ok("run shown.toml").out;
    assert!(printed.contains("final action values") && printed.contains("0.875"), "{printed}");
}

#[test]
fn off_policy_updates_with_features_show_their_ratio_and_the_other_states() {
    let config = "runs = 1\nsteps = 60\nmodel.kind = 'baird'\n[[learn]]\nmethod = 'td'\nalpha = 0.01\n\
        features = { kind = 'groups', count = 1 }\ninitial = [3]\nupdates = 60\n\
        policy = { '*' = 'solid' }\nbehaviour = { '*' = { dashed = 0.75, solid = 0.25 } }";
    let summary = Scratch::new().run(config);
    let (learner, solid) =
        (&summary["learn"][0], |it: &&serde_json::Value| it["action"] == "solid");
    let updates = learner["updates"].as_array().unwrap();
    for update in updates {
        assert_eq!(update["rho"], if solid(&update) { 4.0 } else { 0.0 });
    }
    // All states share one weight, so δ = 0.99·3 − 3.
    let first = updates.iter().find(solid).unwrap();
    let numbers = ["before", "delta", "after"].map(|key| first[key].clone());
    assert_near(&numbers.to_vec().into(), &[3.0, -0.03, 3.0 - 0.01 * 4.0 * 0.03], 1e-12);
    assert_eq!(first["others"].as_array().unwrap().len(), 6);
}

#[test]
fn what_does_not_fit_is_refused() {
    for (model, keys, message) in [
        ("kind = 'river-swim'", "method = 'psrl'", "needs a horizon"),
        ("kind = 'taxi'", "method = 'sarsa'\nhorizon = 1_000_000", "the limit is"),
        ("kind = 'river-swim'\nforward = 0.95", "method = 'sarsa'", "`back`"),
        ("kind = 'river-swim'\ngamma = 1", "method = 'rtdp'", "set `initial`"),
        ("kind = 'river-swim'", "method = 'dyna-q'\nupdates = 3", "updates are listed for"),
        (
            "kind = 'river-swim'\nstates = 2000",
            "method = 'td'\nupdates = 501\nfeatures = { kind = 'groups', count = 2 }",
            "at most 1,000,000",
        ),
        ("kind = 'river-swim'", "method = 'td'\nshow = ['q']", "no table of action values"),
        ("kind = 'deep-sea'", "method = 'sarsa'\naverage = true", "never ends"),
        ("kind = 'racetrack'\nmap = 'F.S'", "method = 'rtdp'", "no `F` can be reached"),
        ("kind = 'bandit'", "method = 'kl-ucb'", "rewards from 0 to 1"),
        ("kind = 'bandit'", "method = 'ucb'\nhorizon = 3", "takes no `horizon`"),
    ] {
        let config = format!("steps = 10\n[model]\n{model}\n[[learn]]\n{keys}");
        Scratch::new().write("c.toml", config).fails("run c.toml", 2, &[message]);
    }
}
