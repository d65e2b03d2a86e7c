//! What a results folder holds.

use crate::{Scratch, assert_near, files_below};
use serde_json::Value as Json;
use std::process::Stdio;

fn names(cells: &Json) -> Vec<&str> {
    cells.as_array().unwrap().iter().map(|cell| cell["name"].as_str().unwrap()).collect()
}

#[test]
fn sweeps_multiply_and_every_cell_has_its_own_name() {
    let summary = Scratch::new().run(
        "runs = 2
        steps = 10
        model = { kind = 'forest', sweep.gamma = [0, 0.9] }
        plan = [{}]
        learn = [
            { method = 'sarsa', sweep = { alpha = [0.5], epsilon = [0, 1] } },
            { method = 'td', alpha = 0.5 },
            { method = 'td', alpha = 1 },
        ]",
    );
    assert_eq!(names(&summary["plan"]), ["auto gamma=0", "auto gamma=0.9"]);
    assert_near(&summary["plan"][1]["values"], &[26.244, 29.484, 33.484], 1e-6);
    let learners =
        ["sarsa alpha=0.5 epsilon=0", "sarsa alpha=0.5 epsilon=1", "td alpha=0.5", "td alpha=1"];
    let expected: Vec<_> = learners
        .iter()
        .flat_map(|name| ["0", "0.9"].map(|gamma| format!("{name} gamma={gamma}")))
        .collect();
    assert_eq!(names(&summary["learn"]), expected);
    assert_eq!(summary["learn"][0]["steps"], 20);
}

#[test]
fn set_reaches_any_key() {
    let scratch = Scratch::new();
    scratch.write("c.toml", "episodes = 3\nmodel.kind = 'taxi'\nlearn = [{ method = 'sarsa', sweep.alpha = [0.1, 0.2] }, { method = 'q-learning' }]");
    scratch.ok("run c.toml --no-report --set steps=7 --set runs=2 --set learn.alpha=0.3 --set learn.q-learning.epsilon=1/2");
    let summary = scratch.json("results/c/summary.json");
    assert_eq!(names(&summary["learn"]), ["sarsa", "q-learning"]);
    let [sarsa, q] = [0, 1].map(|index| &summary["learn"][index]);
    assert_eq!((&sarsa["steps"], &sarsa["params"]["alpha"]), (&14.into(), &0.3.into()));
    assert_eq!((&sarsa["params"]["epsilon"], &q["params"]["epsilon"]), (&0.1.into(), &0.5.into()));
    assert!(scratch.json("results/c/run.json")["command"].as_str().unwrap().contains("steps=7"));
}

#[test]
fn results_depend_on_neither_threads_nor_other_learners() {
    let scratch = Scratch::new();
    let alone =
        "runs = 300\nepisodes = 30\nmodel.kind = 'frozen-lake'\n[[learn]]\nmethod = 'q-learning'\n";
    scratch.write("alone.toml", alone).write(
        "both.toml",
        alone.replace("[[learn]]", "[[plan]]\n[[learn]]\nmethod = 'sarsa'\n[[learn]]"),
    );
    scratch.ok("run both.toml --out one --threads 1");
    scratch.ok("run both.toml --out three --threads 3");
    assert!(scratch.results("one") == scratch.results("three"));
    scratch.ok("run alone.toml --out alone --no-report");
    assert_eq!(
        scratch.json("alone/summary.json")["learn"][0],
        scratch.json("one/summary.json")["learn"][1]
    );
}

#[test]
fn names_stay_text() {
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        r#"title = "<script>alert(1)</script> $x$ \u001b[2J"
        runs = 2
        steps = 5
        model = { kind = "table", gamma = 0.5, transitions = [["=1+1", "<b>", "状态", 1, 1], ["状态", "a,\"b", "=1+1", 1, 0], ["状态", "@x", "状态", 1, 0]] }
        plan = [{ name = "../../Up" }, { name = "up" }]
        learn = [{ name = "=cmd()", method = "sarsa" }]"#,
    );
    assert!(!scratch.ok("run c.toml --out a/out").out.contains('\u{1b}'));
    assert!(
        files_below(&scratch.path(""))
            .keys()
            .all(|name| name == "c.toml" || name.starts_with("a/out/"))
    );
    assert!(scratch.read("a/out/curves.csv").lines().nth(1).unwrap().starts_with("'=cmd()"));
    for table in ["plan-up-policy.csv", "plan-up-2-policy.csv"] {
        assert!(!scratch.read(&format!("a/out/tables/{table}")).contains("\n="));
        assert_eq!(
            scratch.solve(&format!("c.toml --policy a/out/tables/{table}"))["grade"]["optimal"],
            true
        );
    }
}

#[test]
fn a_cell_without_an_answer_fails_the_run_but_not_the_other_cells() {
    let scratch = Scratch::new();
    scratch.write("c.toml", "model = { kind = 'forest', sweep.gamma = [1, 0.9] }\nplan = [{}]");
    scratch.fails("run c.toml", 1, &["auto gamma=1", "unbounded"]);
    let summary = scratch.json("results/c/summary.json");
    assert_eq!(
        (names(&summary["plan"]), names(&summary["failed"])),
        (vec!["auto gamma=0.9"], vec!["auto gamma=1"])
    );
}

#[test]
fn a_closed_pipe_is_quiet() {
    let scratch = Scratch::new();
    scratch.write("c.toml", "model = { kind = 'garnet', states = 20000 }");
    let mut child = scratch
        .command("solve c.toml --json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
