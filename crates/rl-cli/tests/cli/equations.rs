//! Models as equations, from the config to the answer in their variables.

use crate::{Scratch, assert_near};
use serde_json::json;

/// A machine wears out by one step with probability 1/2. Running it costs its wear.
const MACHINE: &str = r#"
[model]
kind = "equations"
gamma = 0.5
start = { wear = 0 }
cost = "wear + price * renewed"
parameters.price = 100
state.wear = "0..3"
action.job = ["run", "renew"]
random.worse = "bernoulli(0.5)"
define.renewed = "job == 'renew'"
next.wear = "if(renewed, 0, min(wear + worse, 3))"
"#;

fn machine() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("m.toml", MACHINE);
    scratch
}

#[test]
fn reported_expressions_and_edges_follow_the_criterion() {
    let scratch = machine();
    let renewing = "m.toml --policy \"job = if(wear == 3, 'renew', 'run')\" --report renewed,wear";
    // A cycle spends two steps at each of 0, 1 and 2, and one at 3.
    let long_run = scratch.solve(&format!("{renewing} --average"));
    assert_near(&long_run["report"]["renewed"]["value"], &[1.0 / 7.0], 1e-6);
    assert_near(&long_run["report"]["wear"]["value"], &[9.0 / 7.0], 1e-6);
    assert_near(&long_run["edges"][0]["lowest"], &[2.0 / 7.0], 1e-6);
    assert_near(&long_run["grade"]["start_gap"], &[109.0 / 7.0 - 3.0], 1e-5);

    // Each level is left after 4/3 discounted steps, which passes on a third of the weight.
    let discounted = scratch.solve("m.toml --report wear");
    assert_near(&discounted["report"]["wear"]["value"], &[26.0 / 27.0], 1e-6);
    assert_near(&discounted["edges"][0]["highest"], &[1.0 / 27.0], 1e-6);

    let short = scratch.solve("m.toml --gamma 1 --horizon 4 --report 'wear == 3'");
    assert_near(&short["report"]["wear == 3"]["value"], &[1.0 / 8.0], 1e-9);
    assert_near(&short["edges"][0]["highest"], &[1.0 / 32.0], 1e-9);
}

#[test]
fn answers_have_a_column_for_each_variable() {
    let scratch = machine();
    let options = "m.toml --average --set model.parameters.price=1";
    let best = scratch.solve(&format!("{options} --save-table best.csv"));
    assert_eq!(best["state_variables"], json!({ "wear": [0, 1, 2, 3] }));
    assert_eq!(best["action_variables"], json!({ "job": ["run", "renew", "renew", "renew"] }));
    assert_eq!(best["rules"][0]["formula"], "job = if(wear <= 0, 'run', 'renew')");
    assert!(scratch.read("best.csv").starts_with("wear,gain,bias,job\n0,"));
    assert!(scratch.ok(&format!("solve {options}")).out.contains("job = 'run' when wear ≤ 0"));
    assert!(scratch.ok("check m.toml").out.contains("run, renew"));
}

#[test]
fn a_sweep_says_where_the_policy_changes() {
    let scratch = Scratch::new();
    // Renewing at wear 1 has the gain (1 + price) / 3, at 2 (4 + price) / 5, at 3 (9 + price) / 7,
    // and never renewing 3. The best changes at prices of 3.5, 8.5 and 12.
    let swept =
        MACHINE.replace("parameters.price = 100", "sweep.parameters.price = [2, 3, 4, 8, 9]");
    let summary = scratch.run(&format!("{swept}[[plan]]\naverage = true\nreport = 'renewed'"));
    let changes = summary["policy_changes"].as_array().unwrap();
    let places: Vec<_> = changes.iter().map(|change| &change["between"]).collect();
    assert_eq!(json!(places), json!([[3.0, 4.0], [8.0, 9.0]]));
    let table = scratch.read("out/plans.csv");
    assert!(table.contains("name,model.parameters.price,value,error_bound,renewed"), "{table}");
    assert_eq!(table.lines().count(), 6);
}

#[test]
fn the_parameters_of_a_formula_are_swept_and_a_learner_finds_the_best() {
    let plan = "[[plan]]\npolicy = \"job = wear >= limit\"\nreport = 'limit'\nsweep.parameters.limit = [0, 9]";
    let learn = "[[learn]]\nmethod = 'q-learning'\nalpha = 0.05\nsteps = 4000\nruns = 2\nmax_episode_steps = 5";
    let summary = Scratch::new().run(&format!("{MACHINE}{plan}\n{learn}"));
    assert_near(&summary["plan"][0]["start_value"], &[200.0], 1e-6);
    assert_near(&summary["plan"][1]["report"]["limit"]["value"], &[18.0], 1e-6);
    assert_eq!(summary["plan"][1]["grade"]["optimal"], true);
    assert_near(&summary["learn"][0]["values"][0], &[26.0 / 27.0], 0.3);
}

#[test]
fn parameters_come_from_files_and_the_model_goes_to_one() {
    let scratch = Scratch::new();
    scratch.write("course.csv", "from;ill;well\r\nwell;0,25;0,75\r\nill;1;0\r\n").write(
        "m.toml",
        "[model]\nkind = 'equations'\ngamma = 0.5\nreward = \"health == 'well'\"\n\
         parameters.course = { file = 'course.csv' }\nstate.health = ['well', 'ill']\n\
         random.later = 'categorical(course[health])'\nnext.health = 'later'",
    );
    assert_near(&scratch.solve("m.toml")["values"], &[1.6, 0.0], 1e-6);
    assert_eq!(scratch.solve("m.toml --start health=ill")["states"], json!(["ill"]));
    scratch.ok("convert m.toml m.csv");
    assert_near(&scratch.solve("m.csv --gamma 0.5")["values"], &[1.6, 0.0], 1e-6);
}

#[test]
fn faults_point_into_the_expression() {
    let scratch = machine();
    scratch.write("bad.toml", MACHINE.replace("min(wear + worse, 3)", "wear + worse"));
    let example = "in state wear = 3 with action job = 'run' and draw worse = 1";
    scratch.fails("check bad.toml", 2, &["bad.toml:12:14", "`wear` would be 4", example]);
    scratch.write("bad.toml", MACHINE.replace("price * renewed", "price * renwed"));
    scratch.fails("solve bad.toml", 2, &["bad.toml:6:24", "did you mean `renewed`"]);
    scratch.fails("solve m.toml --set model.parameters.prize=3", 2, &["did you mean `price`"]);
    scratch.fails("solve m.toml --policy 'job = wear'", 2, &["`job` would be 2", "wear = 2"]);
    scratch.fails("solve m.toml --report waer", 2, &["`waer` is not defined"]);
    scratch.fails("solve m.toml --set model.objective=maximize", 2, &["costs"]);
}

#[test]
fn built_in_problems_take_formulas() {
    let scratch = Scratch::new();
    let best = scratch.solve("inventory --policy 'order = if(stock < 1, 3 - stock, 0)'");
    assert_eq!(best["grade"]["optimal"], true);
    let timid =
        scratch.solve("gambler --set model.goal=4 --set model.heads=0.5 --policy 'action = 1'");
    assert_near(&timid["values"], &[0.0, 0.25, 0.5, 0.75, 0.0], 1e-6);
}
