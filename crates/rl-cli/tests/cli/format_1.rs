//! What release 0.1.0 stored still opens. `tests/format-1/` holds configs, and files that it wrote for
//! them with `rl run NAME.toml --out NAME --no-report`.

use crate::{Scratch, assert_near, files_below, root};
use serde_json::Value as Json;
use std::fs;

fn stored() -> Scratch {
    let scratch = Scratch::new();
    for (name, path) in files_below(&root().join("crates/rl-cli/tests/format-1")) {
        scratch.write(&name, fs::read(path).unwrap());
    }
    scratch
}

/// The last column of a table.
fn numbers(table: &str) -> Vec<f64> {
    table.lines().skip(1).map(|row| row.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn stored_policies_and_values_name_the_same_states() {
    let scratch = stored();
    for name in ["grid", "blackjack", "taxi", "car-rental", "access-control"] {
        let [policy, values] =
            ["policy", "values"].map(|table| format!("{name}/tables/plan-best-{table}.csv"));
        let model = scratch.read(&format!("{name}.toml"));
        let model = model.lines().find(|line| line.starts_with("model")).unwrap();
        // A sweep from the optimal values leaves them as they are.
        let plans = format!(
            "[{{ policy = '{policy}' }}, {{ method = 'value-iteration', sweeps = 1, initial = '{values}' }}]"
        );
        let summary = scratch.run(&format!("{model}\nplan = {plans}"));
        for plan in summary["plan"].as_array().unwrap() {
            assert_near(&plan["values"], &numbers(&scratch.read(&values)), 1e-4);
        }
    }
}

#[test]
fn stored_action_values_start_a_learner() {
    let scratch = stored();
    let learner = "learn = { method = 'q-learning', alpha = 1e-12, initial = 'grid/tables/learn-q-learning-q.csv' }";
    let config = scratch.read("grid.toml");
    scratch.run(&format!("{}{learner}", config.split("plan =").next().unwrap()));
    let [before, after] = ["grid", "out"]
        .map(|folder| numbers(&scratch.read(&format!("{folder}/tables/learn-q-learning-q.csv"))));
    assert_near(&after.into(), &before, 1e-9);
}

/// Checks that `new` has every key of `old`.
fn assert_has_keys(old: &Json, new: &Json, path: &str) {
    for (key, value) in old.as_object().into_iter().flatten() {
        assert_has_keys(
            value,
            new.get(key).unwrap_or_else(|| panic!("no {path}.{key}")),
            &format!("{path}.{key}"),
        );
    }
    for (at, item) in old.as_array().into_iter().flatten().enumerate() {
        assert_has_keys(item, &new[at], path);
    }
}

#[test]
fn a_stored_folder_is_kept_whole_and_new_files_have_all_its_keys_and_columns() {
    let scratch = stored();
    let old = scratch.results("grid");
    scratch.ok("run grid.toml --out grid --no-report");
    assert!(
        scratch.results("grid/earlier/1") == old
            && scratch.path("grid/earlier/1/run.json").exists()
    );

    let [before, after] =
        ["grid/earlier/1", "grid"].map(|folder| scratch.json(&format!("{folder}/summary.json")));
    assert_eq!(before["format"], after["format"]);
    assert_has_keys(&before, &after, "summary");
    for name in old.keys().filter(|name| name.ends_with(".csv")) {
        let header = |folder: &str| {
            scratch.read(&format!("{folder}/{name}")).lines().next().unwrap().to_owned()
        };
        assert!(header("grid").starts_with(&header("grid/earlier/1")), "{name}");
    }
}
