//! Figures for papers.

use super::{WALK, run};
use crate::{Config, Error, Figure};

/// The figure that these keys describe, of a plan and two learners.
fn drawn(keys: &str) -> Result<Figure, Error> {
    let results =
        Config::parse("test.toml", format!("{WALK}\n[[figure]]\n{keys}"))?.resolve()?.run()?;
    Figure::new(&results, &results.figures[0])
}

fn texts(figure: &Figure) -> Vec<&str> {
    figure.svg.split("<text").skip(1).filter_map(|text| text.split(['>', '<']).nth(1)).collect()
}

#[test]
fn a_figure_has_the_learners_labels_and_limits_that_it_asks_for() {
    let figure = drawn(
        r#"metric = "return"
        learners = ["q-learning"]
        labels = { q-learning = "Q 学习", "optimal policy" = "" }
        x_label = "回合"
        x_limits = [1, 100]
        x_log = true
        y_limits = [-600, 0]"#,
    )
    .unwrap();
    let texts = texts(&figure);
    assert_eq!(texts[..2], ["Q 学习", "−600"]);
    assert!(["回合", "2", "100"].iter().all(|text| texts.contains(text)), "{texts:?}");
    assert!(!figure.svg.contains("sarsa") && !figure.svg.contains("bold"));
    assert_eq!(
        figure.caption,
        "Mean of 5 runs; a band is its 95% confidence interval. The x axis is logarithmic."
    );
}

#[test]
fn a_figure_has_its_size_whatever_stands_around_it() {
    for more in [
        "",
        "title = 'A title that is long enough to take two lines of this figure'",
        "caption = ''",
    ] {
        let svg = drawn(&format!("width = '3in'\nheight = '7.62 cm'\nfont_size = 7\n{more}"))
            .unwrap()
            .svg;
        assert!(
            svg.contains(r#"width="216.00pt" height="216.00pt" viewBox="0 "#),
            "{}",
            &svg[..200]
        );
    }
}

#[test]
fn any_figure_of_the_report_can_be_redrawn() {
    let figure = drawn("from = 'plan-best-sweeps'\ny_label = 'v'\ntitle = 'Sweeps'").unwrap();
    assert!(texts(&figure)[0] == "Sweeps" && texts(&figure).contains(&"v"));
    assert!(
        drawn("from = 'figures/map.svg'\nwidth = '100pt'\nfont_size = 5")
            .unwrap()
            .svg
            .contains("100.00pt")
    );
}

#[test]
fn a_mistake_in_a_figure_is_named() {
    for (keys, message) in [
        ("file = '../x.svg'", "without a folder"),
        ("file = 'x.jpg'", "must end in .svg, .png or .pdf"),
        ("width = '8'", "with its unit"),
        ("y_limits = [3, 1]", "[low, high]"),
        ("y_limits = [0, 1]\ny_log = true", "must start above 0"),
        ("learners = ['sarsaa']", "Did you mean `sarsa`?"),
        ("metric = 'retrun'", "Did you mean `return`?"),
        ("labels.sarsaa = 'S'", "no entry of the legend called `sarsaa`"),
        ("from = 'plan-best-polcy'", "Did you mean `plan-best-policy`?"),
        ("from = 'map'\ny_log = true", "takes no `y_log`"),
        ("height = '1cm'", "needs a `height` of at least"),
        ("file = 'a.svg'\n[[figure]]\nfile = 'A.svg'", "an earlier figure has this file"),
    ] {
        let error = drawn(keys).unwrap_err();
        assert!(error.to_string().contains(message) && error.status() == 2, "{keys}: {error}");
    }
}

#[test]
fn a_log_axis_says_what_it_cannot_show() {
    assert!(drawn("y_log = true").unwrap().caption.ends_with("leaves out values of 0 or less."));
}

#[test]
fn the_report_shows_the_figures_of_the_config_under_names_of_their_own() {
    let report =
        crate::Report::new(&run(&format!("{WALK}\n[[figure]]\nfile = 'map.svg'\ntitle = 'Mine'")));
    assert!(report.html.contains("Your figures") && report.html.contains(">Mine<"));
    assert!(report.figures.iter().all(|figure| figure.name != "map"));
}
