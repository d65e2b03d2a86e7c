//! Whole reports, from small configs.

mod figures;
mod ranking;
mod states;

use super::Report;
use crate::Config;
use crate::results::{Estimate, Results};

fn run(config: &str) -> Results {
    Config::parse("test.toml", config).unwrap().resolve().unwrap().run().unwrap()
}

fn names(report: &Report) -> Vec<&str> {
    report.figures.iter().map(|figure| &*figure.name).collect()
}

fn figure<'a>(report: &'a Report, name: &str) -> &'a super::Figure {
    let figure = report.figures.iter().find(|figure| figure.name == name);
    figure.unwrap_or_else(|| panic!("{name} is not in {:?}", names(report)))
}

/// The texts of a figure, in the order in which they are drawn.
fn texts<'a>(report: &'a Report, name: &str) -> Vec<&'a str> {
    let svg = &figure(report, name).svg;
    svg.split("<text").skip(1).filter_map(|text| text.split(['>', '<']).nth(1)).collect()
}

const WALK: &str = r#"
    runs = 5
    episodes = 20
    model = { kind = "grid", gamma = 0.9, map = "S..\n.#G", step_reward = -1, cells.G.terminal = true }
    plan = [{ name = "best", method = "value-iteration" }]
    learn = [{ method = "sarsa" }, { method = "q-learning" }]
"#;

#[test]
fn the_same_results_give_the_same_bytes() {
    let (report, again) = (Report::new(&run(WALK)), Report::new(&run(WALK)));
    assert!(report.html == again.html);
    for name in ["map", "plan-best-q", "plan-best-sweeps", "curve-return", "learn-sarsa-policy"] {
        assert!(names(&report).contains(&name), "{name} is not in {:?}", names(&report));
    }
}

#[test]
fn users_text_stays_text() {
    let odd = r"../</script><x y='$a$'>&amp;\u001b悬崖";
    let report = Report::new(&run(&format!(
        r#"
        title = "{odd}"
        episodes = 5
        plan = [{{ name = "{odd}", method = "value-iteration" }}]
        learn = [{{ name = "{odd}", method = "sarsa", sweep.alpha = [0.1, 0.2] }}]
        [model]
        kind = "table"
        gamma = 0.9
        terminal = ["end"]
        transitions = [["<x>", "<x/>", "end", 1, 1], ["<x>", "b", "<x>", 1, 0]]
        "#
    )));
    assert!(report.html.contains("../&lt;/script&gt;&lt;x y='$a$'&gt;&amp;amp;\u{fffd}悬崖</h1>"));
    assert_eq!(report.html.matches("</script>").count(), report.html.matches("<script").count());
    assert!(!report.html.contains("<x") && !report.html.contains('\u{1b}'));
    for figure in &report.figures {
        assert!(!figure.svg.contains('\u{1b}') && !figure.name.contains(['/', '<', '$']));
    }
}

#[test]
fn numbers_that_are_not_finite_break_no_figure() {
    let clean = run(WALK);
    for odd in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, -1e299, 5e-324] {
        for step in [1, 2] {
            let mut results = clean.clone();
            let plan = &mut results.plans[0].result;
            let frames = plan.history.frames.iter_mut().flat_map(|frame| &mut frame.values);
            let numbers = plan.values.iter_mut().chain(plan.q.iter_mut().flatten()).chain(frames);
            numbers.step_by(step).for_each(|x| *x = odd);
            for cell in &mut results.learners {
                let found = &mut cell.result.results;
                let points = found.curves.iter_mut().flat_map(|curve| &mut curve.points);
                let estimates = points.chain(&mut found.values).step_by(step);
                estimates.for_each(|estimate| (estimate.mean, estimate.se) = (odd, odd.abs()));
            }
            for figure in Report::new(&results).figures {
                let broken = ["NaN", "inf"]
                    .iter()
                    .any(|word| figure.svg.replace("infinite", "").contains(word));
                assert!(!broken && figure.svg.len() < 10_000, "{} with {odd:e}", figure.name);
            }
        }
    }
}

#[test]
fn verdicts_follow_the_objective_and_the_intervals() {
    let verdicts = |objective: &str, scores: [(f64, usize); 3]| {
        let mut results = run(&format!(
            r#"
            steps = 10
            metrics = ["reward"]
            model = {{ kind = "forest", gamma = 0.9, objective = "{objective}" }}
            learn = [{{ name = "L", method = "sarsa", sweep.alpha = [0.1, 0.2, 0.3] }}]
            "#
        ));
        for (cell, (mean, n)) in results.learners.iter_mut().zip(scores) {
            cell.result.curves[0].window =
                Estimate { failed: 30 - n, ..Estimate::new(mean, 1.0, 30) };
        }
        let html = Report::new(&results).html;
        let rows = html.split("<tr>").filter_map(|row| {
            let (alpha, verdict) = (row.split_once("alpha=")?.1, row.split_once("\"verdict ")?.1);
            Some(format!("{} {}", &alpha[..3], verdict.split_once('"')?.0))
        });
        rows.collect::<Vec<_>>().join(", ")
    };
    // A gap of 3.2 is 2.26 standard errors: enough for one pair (2.00), but not for three (2.47).
    let scores = [(0.0, 30), (3.2, 30), (10.0, 30)];
    assert_eq!(verdicts("maximize", scores), "0.3 best, 0.2 worse, 0.1 worse");
    assert_eq!(verdicts("minimize", scores), "0.1 best, 0.2 tied, 0.3 worse");
    let one_failed = [(0.0, 30), (3.2, 30), (10.0, 29)];
    assert_eq!(verdicts("maximize", one_failed), "0.2 best, 0.1 worse, 0.3 unsure");
}

#[test]
fn a_large_sweep_stays_small() {
    let values = |count: u32| (1..=count).map(|k| f64::from(k) / 20.0).collect::<Vec<_>>();
    let report = Report::new(&run(&format!(
        r#"
        runs = 2
        steps = 50
        model = {{ kind = "forest", sweep.gamma = {:?} }}
        plan = [{{ method = "value-iteration" }}]
        learn = [{{ method = "sarsa", sweep.alpha = {:?}, sweep.epsilon = {:?} }}]
        "#,
        values(13),
        values(8),
        values(7),
    )));
    assert!(report.html.len() < 1_000_000, "{} bytes", report.html.len());
    assert!(names(&report).iter().any(|name| name.starts_with("study-reward-sarsa-epsilon")));
}

#[test]
fn a_greedy_policy_keeps_its_ties() {
    let results = run(WALK);
    let problem = &results.plans[0].problem;
    let mut q = vec![f64::NEG_INFINITY; problem.mdp().pairs()];
    q[..4].copy_from_slice(&[0.3, 0.1 + 0.2, 0.29, 0.3]);
    let greedy = super::states::greedy(problem, &q);
    let pairs =
        |state| greedy.of(problem.mdp().space(), state).map(|(pair, _)| pair).collect::<Vec<_>>();
    assert_eq!([pairs(0), pairs(1)], [vec![0, 1, 3], vec![4, 5, 6, 7]]);
}

#[test]
fn a_page_that_would_be_too_large_shows_less() {
    // Nothing pays, so all moves tie, and each picture of a policy is full of arrows.
    let results = run(&format!(
        r#"
        steps = 10
        runs = 1
        model = {{ kind = "grid", gamma = 0.5, map = "{}" }}
        plan = [{{ policy = "uniform", method = "iterative", sweeps = 3 }}]
        learn = [{{ method = "sarsa" }}]
        "#,
        format!("{}\\n", ".".repeat(60)).repeat(60)
    ));
    assert!(super::document(&results, &[], &mut super::Page::default()).len() > super::BYTES);
    let html = Report::new(&results).html;
    assert!(html.len() < super::BYTES && html.contains("too large"), "{}", html.len());
}

#[test]
fn notes_set_code_and_are_given_once() {
    let mut results = run(WALK);
    results.learners.iter_mut().for_each(|cell| cell.result.notes = vec!["set `<a>`".into()]);
    results.plans[0].result.notes = vec!["a lone ` stays".into()];
    let html = Report::new(&results).html;
    assert!(html.contains("sarsa and 1 other: set <code>&lt;a&gt;</code>."));
    assert!(html.contains("a lone ` stays."));
}

#[test]
fn learners_that_are_left_out_are_counted() {
    let mut results = run(WALK);
    let copy =
        |at: usize| crate::results::Cell { group: at.to_string(), ..results.learners[0].clone() };
    results.learners = (0..15).map(copy).collect();
    assert!(Report::new(&results).html.contains(">3 more not shown"));
}

#[test]
fn plans_get_only_the_figures_that_say_something() {
    let report = Report::new(&run(r#"
        model = { kind = "forest", gamma = 0.9 }
        plan = [
            { name = "three", horizon = 3 },
            { name = "long", average = true },
            { name = "cut", policy = "uniform", method = "iterative", sweep.sweeps = [3, 5] },
        ]
    "#));
    assert!(texts(&report, "plan-three-sweeps").contains(&"Steps to go"));
    let has = |name| names(&report).contains(&name);
    assert!(
        has("plan-long-bias") && has("plan-cut-sweeps-3-bound") && has("plan-cut-sweeps-3-greedy")
    );
    assert_eq!(["plan-three-bound", "plan-long-gain", "error-bounds"].map(has), [false; 3]);
}

#[test]
fn rounding_noise_from_the_start_is_zero() {
    let mut results = run(WALK);
    let plan = &mut results.plans[0].result;
    (plan.start_value, plan.error_bound) = (Some(-1e-18), 1e-14);
    assert!(Report::new(&results).html.contains("from the start: <b>0</b>"));
}

#[test]
fn a_study_has_axes_that_suit_its_keys() {
    let report = Report::new(&run(r#"
        steps = 10
        metrics = ["reward"]
        model = { kind = "forest", gamma = 0.9 }
        learn = [
            { name = "a", method = "sarsa", sweep.alpha = [0.1, 0.5] },
            { name = "b", method = "sarsa", sweep.epsilon = [0.2, 0.3] },
            { name = "c", method = "dyna-q", sweep.planning_steps = [5, 50] },
            { name = "d", method = "sarsa", sweep.lambda = [0.1, 0.9], sweep.alpha = [0.1, 0.5] },
        ]
    "#));
    assert!(texts(&report, "study-reward-alpha-epsilon").contains(&"α, ε"));
    assert!(texts(&report, "study-reward-planning-steps").contains(&"c"));
    assert!(texts(&report, "study-reward-d").contains(&"λ = 0.9"));
    assert!(texts(&report, "curve-reward").contains(&"d λ=0.9 α=0.5"));
}

#[test]
fn a_lake_shows_its_holes_and_not_its_ice() {
    let report =
        Report::new(&run("model = { kind = 'frozen-lake', gamma = 0.9 }\nplan = [{ name = 'p' }]"));
    for name in ["map", "plan-p-value", "plan-p-policy"] {
        let mut letters = texts(&report, name);
        letters.retain(|text| ["S", "F", "H", "G"].contains(text));
        letters.sort_unstable();
        assert_eq!(letters.concat(), "GHHHHS", "{name}");
    }
}

#[test]
fn hazards_are_red_and_goals_are_not() {
    let red = |map: &str| {
        let pit = if map.contains('X') { ", cells.X.reward = -1" } else { "" };
        let model =
            format!("kind = 'grid', gamma = 0.9, map = '{map}', cells.G.terminal = true{pit}");
        let report = Report::new(&run(&format!("model = {{ {model} }}\nplan = [{{}}]")));
        let fill = format!(r#"z" fill="{}""#, super::draw::Color::RED.tint());
        report.figures[0].svg.contains(&format!("h-136{fill}"))
    };
    assert_eq!(["XX.G", "GG.S"].map(red), [true, false]);
}

#[test]
fn what_was_learned_is_drawn_on_the_changed_map() {
    let report = Report::new(&run(r#"
        steps = 20
        learn = [{ name = "L", method = "sarsa" }]
        [model]
        kind = "grid"
        gamma = 0.9
        map = "S.AB"
        cells = { A.reward = 1, B.reward = 2 }
        change = { at = 10, map = "S.BA" }
    "#));
    assert!(texts(&report, "learn-l-values").windows(3).any(|three| three == ["S", "B", "A"]));
}

#[test]
fn a_map_says_what_its_letters_jumps_and_wind_do() {
    let report = Report::new(&run(r#"
        plan = [{}]
        [model]
        kind = "grid"
        gamma = 0.9
        map = "S.T\nt.G"
        wind = [0, 1, 0]
        step_reward = -2
        cells = { T.on_leave = { to = "t", reward = 7 }, G = { terminal = true, reward = 3 } }
    "#));
    let texts = texts(&report, "map");
    let keys = [
        "T: every action leads to t and pays 7",
        "t: where T leads",
        "G: entering pays 3; ends the episode",
    ];
    assert!(keys.iter().chain(&["S: start", "↑1"]).all(|key| texts.contains(key)), "{texts:?}");
    assert!(figure(&report, "map").caption.contains("Any other move pays −2."));
}

#[test]
fn a_saved_figure_says_what_its_band_is() {
    let report = Report::new(&run(WALK));
    assert!(
        texts(&report, "curve-return")
            .join(" ")
            .contains("Mean of 5 runs; a band is its 95% confidence interval.")
    );
}

#[test]
fn a_slider_says_what_it_leaves_out_and_whose_values_it_shows() {
    let page = |plan: &str| {
        Report::new(&run(&format!("model = {{ kind = 'gridworld' }}\n[[plan]]\n{plan}"))).html
    };
    assert!(page("method = 'value-iteration'\nsweeps = 700").contains(" of the 700 sweeps"));
    assert!(!page("method = 'value-iteration'\nsweeps = 7").contains("The slider has"));
    let improved = page("method = 'policy-iteration'");
    assert!(
        improved.contains("Value before the improvement") && improved.contains("Policy after it")
    );
}

#[test]
fn an_inline_report_is_one_element_without_links_to_files() {
    let inline = Report::inline(&run(WALK));
    assert!(inline.starts_with("<iframe") && inline.matches('<').count() == 2);
    assert!(inline.contains("Learning curves") && !inline.contains("figures/"));
}
