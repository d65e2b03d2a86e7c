//! `[[figure]]` tables as files.

use crate::Scratch;

const CONFIG: &str =
    "runs = 4\nepisodes = 30\nmodel.kind = 'cliff-walking'\nlearn.method = 'sarsa'\n";

#[test]
fn a_changed_figure_is_redrawn_from_the_stored_results() {
    let scratch = Scratch::new();
    scratch.write("config.toml", CONFIG).ok("run config.toml --out out");
    for label in ["first", "second"] {
        let figure = format!("{CONFIG}[[figure]]\nfile = 'mine.svg'\ny_label = '{label}'");
        let said = scratch.write("config.toml", figure).ok("run config.toml --out out").err;
        assert!(said.contains("0 settings run, 1 reused") && !said.contains("moved"), "{said}");
        assert!(scratch.read("out/figures/mine.svg").contains(label));
    }
}

#[test]
fn a_figure_that_cannot_be_drawn_fails_the_run_but_costs_no_results() {
    let scratch = Scratch::new();
    scratch.write("config.toml", format!("{CONFIG}[[figure]]\nmetric = 'regret'"));
    let outcome = scratch.rl("run config.toml --out out");
    assert!(
        outcome.status == 2 && outcome.err.contains("cannot draw figures/figure-1.svg"),
        "{}",
        outcome.err
    );
    assert!(
        scratch.read("out/report.html").contains("figure-1.svg")
            && scratch.path("out/summary.json").exists()
    );
}

#[test]
#[ignore = "needs a Chinese font and pdftotext"]
fn png_and_pdf_have_their_size_and_chinese_text() {
    let scratch = Scratch::new();
    let figures = |title: &str| {
        let figure = |file| {
            format!(
                "[[figure]]\nfile = '{file}'\nwidth = '4in'\nheight = '3in'\ndpi = 100\ntitle = \"{title}\"\n"
            )
        };
        format!("{CONFIG}{}{}", figure("a.png"), figure("a.pdf"))
    };
    let files = |title: &str| {
        scratch.write("config.toml", figures(title)).ok("run config.toml --out out");
        ["png", "pdf"]
            .map(|ending| std::fs::read(scratch.path(&format!("out/figures/a.{ending}"))).unwrap())
    };
    let [other, first, again] = ["迷宫寻路", "悬崖行走", "悬崖行走"].map(files);
    // Empty boxes would look the same for both titles.
    assert!(first == again && first[0] != other[0]);
    assert_eq!(first[0][16..24], [400_u32.to_be_bytes(), 300_u32.to_be_bytes()].concat());
    let text = std::process::Command::new("pdftotext")
        .arg("-bbox")
        .arg(scratch.path("out/figures/a.pdf"))
        .arg("-")
        .output();
    let text = String::from_utf8(text.unwrap().stdout).unwrap();
    assert!(
        text.contains("悬崖行走") && text.contains(r#"width="288.000000" height="216.000000""#),
        "{text}"
    );

    // No font has this character, which is not assigned.
    let outcome = scratch.write("config.toml", figures("\\u0378")).rl("run config.toml --out out");
    assert!(
        outcome.status == 1 && outcome.err.contains("no font on this computer has"),
        "{}",
        outcome.err
    );
}
