//! A learner's weights over time, and its values beside their projection and the TD fixed point.

use super::draw::{Axis, Chart, Color, Mark, Picture, Point, Rule, Series, Span, Style};
use super::page::{self, Page};
use super::states::{States, value_word};
use super::stats::margin;
use crate::results::{Cell, Curve, Learning, Limits};
use crate::views::linear::{DISTANCES, MEANING, distances};
use crate::views::number::count;
use maud::{Markup, html};

/// The most points of a curve that are drawn.
const POINTS: usize = 200;

/// The figures of a learner with features.
pub(super) fn figures(page: &mut Page<'_>, cell: &Cell<Learning>, states: &States<'_>) -> Markup {
    let Some(linear) = &cell.result.linear else { return html! {} };
    let weights = (!linear.curves.is_empty()).then(|| weights(page, cell, &linear.curves));
    let Some(limits) = &linear.limits else { return page::row(weights.unwrap_or_default()) };
    let row = distances(limits).into_iter().map(page::number).collect();
    html! {
        (page::row(html! {
            (weights.unwrap_or_default()) (values(page, cell, limits, states)) (error(page, cell, limits))
        }))
        (page::table("r", DISTANCES, [row].into_iter()))
        p { (MEANING) @for remark in limits.remarks() { " " (remark) } }
    }
}

fn line(style: impl Into<Style>, name: &str, curve: &Curve, bands: bool) -> Series {
    let points = page::spread(curve.x.len(), POINTS).map(|at| {
        let point = curve.points[at];
        Point::around(curve.x[at] as f64, point.mean, if bands { margin(point) } else { f64::NAN })
    });
    Series::new(style, name, if curve.x.len() > 1 { Mark::Line } else { Mark::Dots }, points)
}

fn time(curve: &Curve) -> Axis {
    Axis { whole: true, ..Axis::new(if curve.unit() == "step" { "Step" } else { "Episode" }) }
}

fn weights(page: &mut Page<'_>, cell: &Cell<Learning>, curves: &[Curve]) -> Markup {
    let (name, runs) = (&cell.name, count(cell.result.runs, "run"));
    let series = curves
        .iter()
        .enumerate()
        .map(|(i, curve)| line(Style::nth(i), &curve.metric, curve, false));
    let chart = Chart::new(time(&curves[0]), Axis::new("Weight"), series);
    let caption = format!("Each weight over time, averaged over {runs}.");
    page.figure(&format!("learn {name} weights"), &format!("Weights: {name}"), &caption, chart)
}

/// The colour of each of [`Limits::values`].
fn colors() -> [Color; 4] {
    [Color::BLUE, Color::INK, Color::nth(2), Color::RED]
}

fn values(
    page: &mut Page<'_>,
    cell: &Cell<Learning>,
    limits: &Limits,
    states: &States<'_>,
) -> Markup {
    let (name, mdp, word) = (&cell.name, cell.problem.mdp(), value_word(&cell.problem));
    let all = limits.values();
    let Some(axis) = states.line() else {
        let span = Span::of(all.iter().flat_map(|(_, values)| values.iter().copied()));
        return html! { @for (what, values) in &all {
            @let caption = "The pictures of this learner's values share one scale.";
            @let (file, title) = (format!("learn {name} {what}"), format!("{name}: {what}"));
            (page.figure(&file, &title, caption, states.values(word, values, span)))
        } };
    };
    // The estimates are drawn last, and the dashes let lines that coincide show through.
    let series = all.iter().zip(colors()).enumerate().cycle().skip(1).take(all.len()).map(
        |(i, (one, color))| {
            let mut series =
                axis.series(mdp, Style::dashed(color, i.saturating_sub(1)), &one.0, one.1);
            if i > 0 && series.mark == Mark::Joined {
                series.mark = Mark::Line;
            }
            series
        },
    );
    let caption = "The values of the final weights, averaged over runs. The projection is the best that the \
        features allow, and the fixed point is where the expected TD update is 0.";
    let picture = Picture::new(axis.chart(Axis::new(word), series), &states.remark);
    page.figure(&format!("learn {name} values"), &format!("{word}s: {name}"), caption, picture)
}

fn error(page: &mut Page<'_>, cell: &Cell<Learning>, limits: &Limits) -> Markup {
    let (name, Some(curve)) = (&cell.name, cell.result.curve("weighted-error")) else {
        return html! {};
    };
    let levels = limits.fits().map(|(_, fit)| fit.error);
    let span = Span::of(curve.points.iter().map(|point| point.mean).chain(levels).chain([0.0]));
    let y = Axis { span, ..Axis::new("Weighted error, √VE") };
    let mut chart = Chart::new(time(curve), y, [line(Color::BLUE, "learned", curve, true)]);
    let rule = |((name, fit), &color): ((_, &crate::results::Fit), _)| Rule {
        name,
        color,
        at: fit.error,
        upright: false,
    };
    chart.rules = limits.fits().zip(&colors()[2..]).map(rule).collect();
    let caption =
        "The mean error over time, beside the errors of the projection and the fixed point.";
    page.figure(&format!("learn {name} error"), &format!("Error: {name}"), caption, chart)
}
