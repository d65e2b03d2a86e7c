//! Every figure and table names the same best, and gives a learner the same colour.

use super::{Report, figure, run, texts};
use crate::report::draw::Color;
use crate::results::{Estimate, Results};

/// Twelve learners on the forest, with these final scores. Over the whole run the order is reversed.
fn scored(model: &str, metric: &str, score: impl Fn(usize) -> Estimate) -> Results {
    let mut results = run(&format!(
        "runs = 10\nsteps = 10\nmetrics = ['{metric}']\nmodel = {{ kind = 'forest', {model} }}
        [[learn]]\nname = 'L'\nmethod = 'sarsa'\nsweep.lambda = [0.1, 0.2, 0.3]\nsweep.alpha = [0.1, 0.2, 0.3, 0.4]"
    ));
    for (at, cell) in results.learners.iter_mut().enumerate() {
        let curve = &mut cell.result.curves[0];
        (curve.window, curve.last) = (score(at), score(at));
        curve.overall = Estimate { mean: -score(at).mean, ..score(at) };
    }
    results
}

fn sound(mean: usize) -> Estimate {
    Estimate::new(mean as f64, 0.1, 10)
}

fn failing(median: f64, failed: usize) -> Estimate {
    Estimate { median: Some(median), failed, ..Estimate::new(f64::INFINITY, f64::NAN, 10) }
}

/// The learners that the comparison calls best.
fn best(report: &Report) -> Vec<&str> {
    let rows =
        report.html.split("<tr><td class=\"text\">").filter_map(|row| row.split_once("</tr>"));
    rows.filter(|(row, _)| row.contains("verdict best"))
        .filter_map(|(row, _)| row.split('<').next())
        .collect()
}

/// How many cells of a heatmap are framed.
fn frames(report: &Report, name: &str) -> usize {
    let red = format!(r#"stroke="{}""#, Color::RED);
    let mut paths = figure(report, name).svg.split('<');
    paths.find(|path| path.contains(&red)).map_or(0, |path| path.matches('z').count())
}

#[test]
fn the_heatmap_the_curves_and_the_comparison_name_one_best() {
    let report = Report::new(&scored("gamma = 0.9", "reward", |at| sound((at + 5) % 12)));
    assert_eq!(best(&report), ["L lambda=0.2 alpha=0.3"]);
    let caption = &figure(&report, "curve-reward").caption;
    assert!(caption.contains("The best over the last tenth is L λ=0.2 α=0.3."), "{caption}");
    assert!(texts(&report, "curve-reward").contains(&"L λ=0.2 α=0.3"));
    assert!(report.html.contains("<h3 dir=\"auto\">L lambda=0.2 alpha=0.3</h3>"));
    let heatmap = texts(&report, "study-reward-l-heatmap");
    assert!(
        heatmap.contains(&"11") && frames(&report, "study-reward-l-heatmap") == 1,
        "{heatmap:?}"
    );
}

#[test]
fn failed_runs_keep_a_learner_from_being_best() {
    let some = |at| if at < 11 { failing(0.0, 1) } else { sound(50) };
    let report = Report::new(&scored("gamma = 0.9", "policy-gap", some));
    assert_eq!(best(&report), ["L lambda=0.3 alpha=0.4"]);

    let report =
        Report::new(&scored("gamma = 0.9", "policy-gap", |at| failing(at as f64, 4 - at / 3)));
    assert_eq!((best(&report).len(), frames(&report, "study-policy-gap-l-heatmap")), (0, 0));
    assert!(
        report.html.contains("none is best")
            && report.html.contains(">L lambda=0.3 alpha=0.2</h3>")
    );
}

#[test]
fn each_model_has_its_own_best_and_a_metric_without_a_direction_has_none() {
    let report = Report::new(&scored("sweep.gamma = [0.5, 0.9]", "reward", sound));
    assert_eq!(
        best(&report),
        ["L lambda=0.3 alpha=0.4 gamma=0.5", "L lambda=0.3 alpha=0.4 gamma=0.9"]
    );

    let report = Report::new(&scored("gamma = 0.9", "episodes", sound));
    assert!(
        best(&report).is_empty() && !figure(&report, "curve-episodes").caption.contains("best")
    );
    assert!(report.html.contains("No metric here says which learner is better"));
}

#[test]
fn curves_with_failed_runs_show_the_median_and_the_share() {
    let mut results = scored("gamma = 0.9", "policy-gap", sound);
    results.learners.truncate(2);
    results.learners[0].result.curves[0].points[3] = failing(2.5, 3);
    let report = Report::new(&results);
    assert!(
        figure(&report, "curve-policy-gap")
            .caption
            .starts_with("Median of 10 runs. Below, the share")
    );
    assert!(texts(&report, "curve-policy-gap").contains(&"Failed, %"));
    assert!(report.html.contains("\"median 2.5 (30% failed)\""));
}

#[test]
fn a_learner_keeps_its_colour() {
    let report = Report::new(&run(r#"
        steps = 10
        metrics = ["reward", "value-error"]
        model = { kind = "forest", gamma = 0.9 }
        learn = [
            { name = "swept", method = "q-learning", sweep.alpha = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1] },
            { name = "other", method = "q-learning", epsilon = 0.5, sweep.alpha = [0.1, 0.5] },
            { name = "fixed", method = "q-learning" },
        ]
    "#));
    // In a legend, a name follows its sign.
    let color = |name: &str, entry: &str| {
        let (before, _) = figure(&report, name).svg.split_once(&format!(">{entry}")).unwrap();
        before.rsplit_once("stroke=\"").unwrap().1[..7].to_owned()
    };
    for (place, entry) in ["swept", "other", "fixed"].into_iter().enumerate() {
        let figures =
            ["curve-reward", "curve-value-error", "study-reward-alpha", "study-value-error-alpha"];
        let [curve, other_curve, line, other_line] = figures.map(|name| color(name, entry));
        assert_eq!((&curve, &line), (&other_curve, &other_line), "{entry}");
        // The learners of one line are its colour and shades of it.
        let shades = (0..3).map(|shade| Color::nth(place).shade(shade).to_string());
        assert!(
            line == Color::nth(place).to_string() && shades.into_iter().any(|it| it == curve),
            "{entry}"
        );
    }
}
