//! Reports in headless Chromium.

use crate::{Scratch, root};
use serde_json::{Value as Json, json};
use std::process::Command;

/// Goes before the page's own script, so that it sees every error.
const WATCH: &str = include_str!("browser.js");

/// What `browser.js` finds in the report of a shipped config.
fn browse(config: &str) -> Json {
    let scratch = Scratch::new();
    let text = std::fs::read(root().join("configs").join(config)).unwrap();
    scratch.write("config.toml", text).ok("run config.toml --out out --set runs=3");
    let results = scratch.results("out");
    let files = results.iter().filter(|(name, _)| name.starts_with("figures/"));
    let files = json!(files.map(|(_, svg)| String::from_utf8_lossy(svg)).collect::<Vec<_>>());
    let script =
        format!("<head><meta charset=utf-8><script>const files = {files};{WATCH}</script>");
    scratch.write("page.html", scratch.read("out/report.html").replacen("<head>", &script, 1));

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--window-size=500,800", "--virtual-time-budget=60000"]);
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
        let found = browse(config);
        assert_eq!(found["faults"], json!([]), "{config}");
        assert_eq!(found["sliders"], sliders, "{config}");
        assert!(found["figures"].as_u64() >= Some(4), "{config}");
    }
}
