//! `rl solve`, `rl check` and `rl convert`.

use crate::{Scratch, assert_near};
use serde_json::json;

const HEADER: &str = "state,action,next,probability,reward,terminated\n";

fn with_model(rows: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.csv", format!("{HEADER}{rows}"));
    scratch
}

fn with_kind(model: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.toml", format!("model = {{ {model} }}"));
    scratch
}

#[test]
fn every_method_finds_the_forest_values() {
    let scratch = with_kind("kind = 'forest', gamma = 0.96");
    for method in
        ["auto", "value-iteration", "gauss-seidel", "policy-iteration", "modified-policy-iteration"]
    {
        let answer = scratch.solve(&format!("m.toml --method {method}"));
        assert_near(&answer["values"], &[74.6496, 78.1056, 82.1056], 1e-6);
        assert_eq!((&answer["stop"], &answer["method"]), (&json!("converged"), &json!(method)));
        assert!(
            answer["error_bound"].as_f64().unwrap() <= 1e-6 && answer["seconds"]["solve"].is_f64()
        );
    }
    assert_near(&scratch.solve("m.toml --average")["gain"], &[3.24], 1e-6);
    assert_near(
        &scratch.solve("m.toml --gamma 0.9 --horizon 3")["values"],
        &[2.6973, 5.9373, 9.9373],
        1e-9,
    );
    assert_near(
        &scratch.solve("m.toml --set model.fire=1 --gamma 0")["values"],
        &[0.0, 1.0, 4.0],
        1e-6,
    );
}

#[test]
fn a_cap_is_a_failure_that_still_shows_its_best() {
    let scratch = with_model("s,loop,s,1,1,0\n");
    let outcome = scratch.fails(
        "solve m.csv --gamma 0.99 --method value-iteration --max-sweeps 100 --json",
        1,
        &["did not converge"],
    );
    let answer: serde_json::Value = serde_json::from_str(&outcome.out).unwrap();
    assert_near(&answer["values"], &[100.0 * (1.0 - 0.99_f64.powi(100))], 1e-9);
    assert_eq!(answer["stop"], "limit");
    scratch.fails("solve m.csv --gamma 1", 1, &["unbounded", "`s`", "horizon"]);
    scratch.fails("solve m.csv", 2, &["no discount", "--gamma"]);
}

#[test]
fn infinities_terminal_states_and_costs() {
    let scratch = with_model("a,loop,a,1,-1,0\na,exit,end,1,-1,1\nb,loop,b,1,-1,0\n");
    let answer = scratch.solve("m.csv --gamma 1");
    assert_eq!(answer["states"], json!(["a", "end", "b"]));
    assert_eq!(answer["values"], json!([-1.0, 0.0, "-inf"]));
    assert_eq!(answer["policy"], json!(["exit", null, "loop"]));
    let costs = scratch.solve("m.csv --gamma 0.5 --minimize --start a");
    assert_near(&costs["start_value"], &[-2.0], 1e-6);
    assert_eq!(costs["policy"][0], "loop");
    assert!(scratch.ok("check m.csv").out.contains("cannot avoid endless loss, 1: b"));
}

#[test]
fn a_policy_is_graded_and_any_tied_optimum_passes() {
    let scratch = with_model("a,x,b,1,0,0\na,y,b,1,0,0\nb,x,end,1,4,1\nb,y,end,1,1,1\n");
    scratch.write("tied.csv", "state,action\na,y\nb,x\n");
    scratch.write("mixed.csv", "state,action,probability\na,x,1\nb,x,1/3\nb,y,2/3\n");
    assert_eq!(scratch.solve("m.csv --gamma 0.5 --policy tied.csv")["grade"]["optimal"], true);
    let grade = &scratch.solve("m.csv --gamma 0.5 --policy mixed.csv")["grade"];
    assert_eq!(grade["wrong_states"], json!(["b"]));
    assert_near(&grade["gaps"], &[1.0, 2.0, 0.0], 1e-6);
}

#[test]
fn a_grade_sees_later_steps_and_admits_what_rounding_hides() {
    let scratch = with_model("a,invest,b,1,0,0\na,cash,a,1,1,0\nb,sell,a,1,10,0\n");
    scratch.write("p.csv", "state,action\na,invest\n");
    // The last of three steps should take the cash.
    assert_eq!(scratch.solve("m.csv --horizon 3 --policy p.csv")["grade"]["optimal"], false);
    // Values near 0.5 that are the difference of two sums near 10¹⁶.
    let scratch = with_model("a,invest,b,1,1,0\nb,sell,a,1,-1,0\n");
    scratch.write("p.csv", "state,action\na,invest\n");
    let arguments = "solve --json m.csv --gamma 0.9999999999999999 --policy p.csv";
    scratch.fails(arguments, 1, &["the policy is not graded", "stalled"]);
}

#[test]
fn a_picture_is_a_policy() {
    let grid = "model = { kind = 'grid', gamma = 0.5, map = ['S.', '#G'], cells.G = { terminal = true, reward = 4 } }";
    let summary = Scratch::new()
        .run(&format!("{grid}\n[[plan]]\nsweep.policy = ['RD / #G', '→↓/##', 'RU/#G']"));
    for (index, value) in [2.0, 2.0, 0.0].into_iter().enumerate() {
        assert_near(&summary["plan"][index]["start_value"], &[value], 1e-6);
    }
}

#[test]
fn a_saved_policy_reads_back() {
    let scratch = with_kind("kind = 'frozen-lake', gamma = 1");
    for (criterion, value) in [("", 14.0 / 17.0), ("--horizon 100", 0.744_190_287_8)] {
        scratch.ok(&format!("solve m.toml {criterion} --save-policy p.csv --force"));
        let again = scratch.solve(&format!("m.toml {criterion} --policy p.csv"));
        assert_near(&again["start_value"], &[value], 1e-6);
        assert_eq!(again["grade"]["optimal"], true);
    }
    scratch.fails("solve m.toml --policy p.csv", 2, &["--horizon 100"]);
    scratch.fails("solve m.toml --save-policy p.csv", 2, &["--force"]);
}

#[test]
fn the_system_and_its_inverse_are_shown_on_request() {
    let scratch = with_model("a,on,b,1,1,0\nb,on,a,1,0,0\n");
    let answer = scratch.solve("m.csv --gamma 0.5 --show system,inverse,q,stationary");
    assert_eq!(answer["system"], json!({ "a": [[1.0, -0.5], [-0.5, 1.0]], "b": [1.0, 0.0] }));
    assert_near(&answer["inverse"][0], &[4.0 / 3.0, 2.0 / 3.0], 1e-12);
    assert_near(&answer["q"][1]["on"], &[2.0 / 3.0], 1e-6);
    assert_near(&answer["stationary"], &[0.5, 0.5], 1e-9);
}

#[test]
fn conversion_keeps_values_and_says_what_it_loses() {
    let scratch = with_kind("kind = 'taxi', gamma = 0.99");
    let expected: Vec<f64> =
        serde_json::from_value(scratch.solve("m.toml")["values"].take()).unwrap();
    for file in ["t.csv", "t.json", "t.npz", "t.toml"] {
        let notes = scratch.ok(&format!("convert m.toml {file}")).err;
        assert_eq!(notes.contains("the start distribution"), file == "t.csv", "{notes}");
        let mut values = scratch.solve(&format!("{file} --gamma 0.99"))["values"].take();
        // Arrays add one absorbing state to stand for the end of an episode.
        values.as_array_mut().unwrap().truncate(expected.len());
        assert_near(&values, &expected, 2e-6);
    }
    scratch.ok("convert m.toml costs.toml --minimize");
    assert_eq!(scratch.solve("costs.toml")["policy"], scratch.solve("m.toml --minimize")["policy"]);
    scratch.write("kept.csv", "mine").fails("convert m.toml kept.csv", 2, &["--force"]);
    assert_eq!(scratch.read("kept.csv"), "mine");
}

#[test]
fn a_start_may_have_a_comma_inside_its_brackets() {
    let scratch = Scratch::new();
    let rows = "\"(0, 1)\",go,end,1,4\n\"(2, 3)\",go,end,1,8\nfar,go,end,1,100";
    scratch.write("model.csv", format!("state,action,next,probability,reward\n{rows}"));
    let out =
        scratch.ok("solve model.csv --gamma 0.9 --terminal end --start '(0, 1),(2, 3)' --json").out;
    assert!(out.contains("\"start_value\":6.0"), "{out}");
}
