//! Reports in headless Chromium.

use crate::{Scratch, root};
use serde_json::{Value as Json, json};
use std::process::Command;

/// Goes before the page's own script, so that it sees every error.
const WATCH: &str = include_str!("browser.js");

fn shipped(config: &str) -> String {
    std::fs::read_to_string(root().join("configs").join(config)).unwrap()
}

/// What `browser.js` finds in the report of a config, whose results are in `out`.
fn browse(scratch: &Scratch, config: &str) -> Json {
    scratch.write("config.toml", config).ok("run config.toml --out out --set runs=3");
    let results = scratch.results("out");
    let files = results.iter().filter(|(name, _)| name.starts_with("figures/"));
    let files = json!(files.map(|(_, svg)| String::from_utf8_lossy(svg)).collect::<Vec<_>>());
    let page = scratch.read("out/report.html");
    let data = format!("const [files, source] = {};", json!([files, page])).replace('<', "\\u003c");
    let script = format!("<head><meta charset=utf-8><script>{data}{WATCH}</script>");
    scratch.write("page.html", page.replacen("<head>", &script, 1));

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--window-size=500,800", "--virtual-time-budget=200000"]);
    chromium.arg(format!("--user-data-dir={}", scratch.path("profile").display()));
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&scratch.path("page.html").metadata().unwrap()) == 0 {
        // Chromium refuses to start as root with its sandbox on.
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg("--dump-dom").arg(scratch.path("page.html")).output();
    let output = output.expect("this test needs `chromium` on PATH");
    let page = String::from_utf8_lossy(&output.stdout);
    let found = page.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    let found = found.and_then(|(text, _)| serde_json::from_str(text).ok());
    found.unwrap_or_else(|| panic!("no findings:\n{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
#[ignore = "needs chromium"]
fn reports_have_no_faults_and_their_sliders_work() {
    for (config, sliders) in
        [("grid3x3.toml", 2), ("bandit.toml", 0), ("sweep.toml", 0), ("zhao/one-by-two.toml", 3)]
    {
        let found = browse(&Scratch::new(), &shipped(config));
        assert_eq!(found["faults"], json!([]), "{config}");
        assert_eq!(found["sliders"], sliders, "{config}");
        assert!(found["figures"].as_u64() >= Some(4), "{config}");
    }
}

#[test]
#[ignore = "needs chromium"]
fn a_point_of_a_curve_and_a_state_can_be_looked_up() {
    let scratch = Scratch::new();
    let found = browse(&scratch, &shipped("cliff.toml"));
    assert_eq!(found["faults"], json!([]));
    let curves = scratch.read("out/curves.csv");
    let row = curves.lines().find_map(|row| row.strip_prefix("sarsa,return,100,")).unwrap();
    let mean: f64 = row.split(',').next().unwrap().parse().unwrap();
    let shown = found["reading"][1].as_str().unwrap().replace('−', "-");
    let shown: f64 =
        shown.strip_prefix("sarsa: ").unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(found["reading"][0] == "Episode 100" && (shown - mean).abs() <= 0.5, "{found}");
    // The goal is the last of 48 states, beyond the rows that are shown at first.
    assert_eq!(found["row"], json!([["48", "0", ""]]));
}

#[test]
#[ignore = "needs chromium"]
fn wide_tables_and_long_names_fit_paper_and_a_phone() {
    let config = r#"
        episodes = 20
        metrics = ["return", "length", "reward", "total-reward", "episodes", "optimal-action", "regret", "value-error", "policy-gap"]
        model = { kind = "small-gridworld", gamma = 0.9 }
        plan = [{ policy = "uniform", show = ["system", "inverse"], trajectories = 2 }, {}]
        [[learn]]
        name = "a_learner_whose_name_is_long_and_has_no_place_at_which_to_break_a_line"
        method = "dyna-q"
        sweep.alpha = [0.1, 0.2, 0.3, 0.4, 0.5]
        sweep.epsilon = [0.1, 0.2, 0.3]
    "#;
    assert_eq!(browse(&Scratch::new(), config)["faults"], json!([]));
}
