//! What a user types and sees at the terminal.

use crate::{Scratch, assert_near};

const CHOICE: &str = "[model]\nkind = 'table'\ngamma = 0.9\n\
    transitions = [['s', 'cheap', 's', 1, 1], ['s', 'dear', 's', 1, 100]]\n";

#[test]
fn a_number_that_may_be_thousands_is_refused_everywhere() {
    let scratch = Scratch::new();
    scratch.write("c.toml", format!("steps = 5\nlearn.method = 'sarsa'\n{CHOICE}"));
    scratch.write("grid.toml", "model = { kind = 'grid', map = 'SG', cells.G.reward = '2,500' }");
    for command in [
        "solve c.toml --horizon 1,000",
        "solve c.toml --horizon 1.000",
        "solve c.toml --initial 1,000",
        "run c.toml --set runs=1,000",
        "check grid.toml",
    ] {
        scratch.fails(command, 2, &["ambiguous"]);
    }
    assert_near(&scratch.solve("c.toml --gamma 0,5")["values"], &[200.0], 1e-6);
    assert_near(&scratch.solve("c.toml --gamma 1 --horizon 1_000")["values"], &[1e5], 1e-6);
}

#[test]
fn a_discount_rate_is_not_taken_for_the_factor() {
    let scratch = Scratch::new();
    scratch.write("c.toml", CHOICE).fails("solve c.toml --gamma 3.5%", 2, &["1/1.035", "0.035"]);
    for option in ["--gamma 1/1.25", "--gamma 80%"] {
        assert_near(&scratch.solve(&format!("c.toml {option}"))["values"], &[500.0], 1e-6);
    }
    for option in ["--discount", "--beta"] {
        scratch.fails(&format!("solve c.toml {option} 0.05"), 2, &["--gamma"]);
    }
    scratch.fails("solve c.toml --set model.discount=0.5", 2, &["is `gamma`"]);
}

#[test]
fn solve_takes_the_criterion_that_the_plans_share() {
    let scratch = Scratch::new();
    let value = |plans: &str, options: &str, expected: f64| {
        scratch.write("c.toml", format!("{CHOICE}{plans}"));
        let found = scratch.solve(&format!("c.toml {options}"));
        assert_near(found.get("gain").unwrap_or(&found["values"]), &[expected], 1e-6);
        found["notes"].to_string()
    };
    value("[[plan]]\nhorizon = 2", "", 190.0);
    value("[[plan]]\nhorizon = 2", "--gamma 0.5", 150.0);
    value("[[plan]]\nhorizon = 2\ngamma = 0.5", "--horizon 3", 175.0);
    value("[[plan]]\nhorizon = 2", "--average", 100.0);
    value("[[plan]]\naverage = true", "", 100.0);
    value("[[plan]]\naverage = true", "--gamma 0.5", 200.0);
    assert!(value("[[plan]]\nhorizon = 2\n[[plan]]", "", 1000.0).contains("differ in `horizon`"));
    scratch.fails("solve c.toml --set plan.policy=uniform", 2, &["--policy"]);
}

#[test]
fn a_mean_is_not_called_the_value_of_the_start() {
    let scratch = Scratch::new();
    scratch.write("m.csv", "state,action,next,probability,reward\na,go,b,1,0\nb,go,b,1,1\n");
    let last = |options: &str| {
        let out = scratch.ok(&format!("solve m.csv --gamma 0.5 {options}")).out;
        out.lines().last().unwrap().to_owned()
    };
    assert_eq!(last(""), "Value, mean over all states: 1.5000");
    assert_eq!(last("--start a"), "Value from the start: 1");
}

#[test]
fn a_name_in_brackets_keeps_its_comma() {
    let scratch = Scratch::new();
    scratch.write("m.csv", "state;action;next;probability;reward\n(0, 3);go;(1, 3);1;7\n");
    let found = scratch.solve("m.csv --gamma 1 --start '(0, 3)' --terminal '(1, 3)'");
    assert_near(&found["start_value"], &[7.0], 1e-9);
}

#[test]
fn built_in_problems_are_solved_by_name_and_shown_in_full() {
    let scratch = Scratch::new();
    let rows = |options: &str| scratch.ok(&format!("solve taxi {options}")).out.lines().count();
    assert!(rows("") < 40 && rows("--all") > 500);
    assert!(scratch.ok("solve forest --digits 7").out.contains("26.24400"));
    scratch.fails("solve taxy", 2, &["did you mean `taxi`?"]);
}

#[test]
fn every_shipped_config_can_be_written_from_the_binary() {
    let scratch = Scratch::new();
    let listing = scratch.ok("list configs").out;
    assert!(listing.contains("zhao/two-by-two"));
    for name in listing.lines().skip(1).filter_map(|line| line.split_whitespace().next()) {
        scratch.ok(&format!("new {name} --out c.toml --force"));
        rl_cli::Config::load(scratch.path("c.toml")).unwrap().spec().unwrap();
    }
    // This one needs a data file.
    let scratch = Scratch::new();
    scratch.ok("new predictor");
    let told = scratch.ok("run predictor.toml").err;
    assert!(told.trim_end().ends_with("report.html"), "{told}");
}

#[test]
fn a_built_in_problem_gets_a_config_with_its_defaults() {
    let scratch = Scratch::new();
    for name in ["garnet", "zhao-grid", "thousand-walk"] {
        scratch.ok(&format!("new {name} --out c.toml --force"));
        assert_eq!(scratch.solve("c.toml")["values"], scratch.solve(name)["values"]);
    }
    scratch.fails("run zhao/detour", 2, &["`rl new zhao/detour`"]);
}

#[test]
fn force_never_replaces_the_model() {
    let scratch = Scratch::new();
    let model = "state,action,next,probability,reward\ns,stay,s,1,1\n";
    scratch
        .write("m.csv", model)
        .write("c.toml", "model = { kind = 'file', path = 'm.csv', gamma = 0.5 }");
    for command in [
        "solve m.csv --gamma 0.5 --save-policy ./m.csv",
        "solve c.toml --save-values m.csv",
        "solve c.toml --save-values c.toml",
        "convert c.toml m.csv",
    ] {
        scratch.fails(&format!("{command} --force"), 2, &["the model is read from"]);
    }
    assert_eq!(scratch.read("m.csv"), model);
    scratch.ok("solve c.toml --save-values v.csv");
    scratch.ok("solve c.toml --initial v.csv --save-values v.csv --force");
}

#[test]
fn small_settings_give_the_same_files_side_by_side() {
    let scratch = Scratch::new();
    scratch.write(
        "c.toml",
        "runs = 2\nepisodes = 5\n[model]\nkind = 'random-walk'\nsweep.states = [3, 5, 7]\n\
         [[plan]]\n[[learn]]\nmethod = 'td'\nsweep.alpha = [0.1, 0.2, 0.3, 0.4]",
    );
    for threads in [1, 4] {
        scratch.ok(&format!("run c.toml --threads {threads} --out {threads}"));
    }
    assert_eq!(scratch.results("1"), scratch.results("4"));
}
