//! Learning curves.

use super::draw::{
    Axis, Chart, Color, Mark, Picture, Point, Rule, Series, Span, Style, drawable, minus,
};
use super::metric::{Measured, by_metric, some_of, targets};
use super::page::{self, Page, brief, group_by, spread};
use super::ranking::Ranking;
use super::stats::margin;
use super::styles::Styles;
use crate::results::{Cell, Estimate, Learning};
use crate::views::number::{count, estimate, grouped};
use maud::{Markup, html};

/// The most points of a curve, and of a figure.
const POINTS: usize = 1000;
const ALL_POINTS: usize = 4000;

/// Neighbours are averaged until a typical jump between points is this share of the axis.
const CALM: f64 = 0.01;

pub(super) fn section(
    page: &mut Page<'_>,
    learners: &[Cell<Learning>],
    ranking: &Ranking<'_>,
    styles: &Styles,
) -> Markup {
    let notes =
        learners.iter().flat_map(|cell| cell.result.notes.iter().map(move |note| (cell, note)));
    let notes = group_by(notes, |&(_, note)| note).into_iter();
    let notes =
        notes.map(|same| format!("{}: {}", some_of(same.iter().map(|own| own.0)), same[0].1));
    let figures = page.within(900_000, by_metric(learners), |page, all| {
        let styled = all.iter().filter_map(|&one| Some((one, styles.featured[one.index]?)));
        let (shown, styles): (Vec<_>, Vec<_>) = styled.unzip();
        let Some(first) = shown.first() else { return page::left_out(all.len()) };
        let (picture, caption) = chart(&shown, &styles, None);
        let picture = Picture::new(picture, &(selection(&shown, &all, ranking) + first.meaning()));
        html! {
            (cumulative(page, &shown, &styles))
            (page.figure(&format!("curve {}", first.curve.metric), &first.label(), &caption, picture))
        }
    });
    html! { (page::notes(notes)) (page::row(figures)) }
}

/// What a caption should say if only some of the learners are shown.
fn selection(shown: &[Measured<'_>], all: &[Measured<'_>], ranking: &Ranking<'_>) -> String {
    if shown.len() == all.len() {
        return String::new();
    }
    let best: Vec<_> = all.iter().filter(|&&one| ranking.is_best(one)).collect();
    let drawn = |one: &Measured| shown.iter().any(|own| own.index == one.index);
    let alone = all.iter().all(|one| {
        std::sync::Arc::ptr_eq(&one.cell.problem, &all[0].cell.problem)
            && one.target() == all[0].target()
    });
    let winner = match best[..] {
        [one] if alone && drawn(one) => {
            format!(" The best {} is {}.", one.period(), page::legend(&one.cell.name))
        }
        _ if alone => String::new(),
        _ => " They are ranked apart for each model and target.".into(),
    };
    format!(" These are {} of {} learners.{winner}", shown.len(), grouped(all.len()))
}

/// The curves of one metric, and a caption that says what their lines and bands are. Each line is
/// averaged over `smoothing` points, or else over as many as calm it.
pub(super) fn chart(
    shown: &[Measured<'_>],
    styles: &[Style],
    smoothing: Option<usize>,
) -> (Picture, String) {
    let (first, metric, unit) = (shown[0], &shown[0].curve.metric, shown[0].curve.unit());
    let all_points = || shown.iter().flat_map(|one| &one.curve.points);
    let failing = all_points().any(|point| point.failed > 0);
    let medians = failing && all_points().all(|point| point.median.is_some());
    let raw: Vec<Vec<Point>> = shown.iter().map(|&one| points(one, medians)).collect();
    let rules = rules(shown);
    let levels: Vec<_> = rules.iter().filter(|rule| !rule.upright).map(|rule| rule.at).collect();
    let range = |curves: &[Vec<Point>]| {
        Span::of(curves.iter().flatten().map(|point| point.y).chain(levels.iter().copied()))
    };
    let binned = |width: &dyn Fn(usize) -> usize| -> Vec<_> {
        raw.iter().map(|points| bin(points, width(points.len()))).collect()
    };

    let rough = binned(&|len| len.div_ceil(50));
    let log = metric.ends_with("-error")
        && range(&rough).is_some_and(|span| span.low > 0.0 && span.high > 30.0 * span.low);
    let may_clip = !(log || first.is_rate() || metric == "optimal-action");
    let clipped = focus(&rough, &levels).filter(|_| may_clip);
    let height = clipped.or(range(&rough)).map_or(0.0, Span::width);
    let noise = raw.iter().map(|points| roughness(points)).fold(0.0, f64::max) / (CALM * height);
    let most = POINTS.min(ALL_POINTS.div_ceil(shown.len()));
    let calm =
        |len: usize| ((noise * noise).round() as usize).min(len / 80).max(len.div_ceil(most));
    let width = |len: usize| smoothing.unwrap_or_else(|| calm(len));

    let mut caption = statistic(shown, medians, failing);
    let stretch =
        |one: &Measured| width(one.curve.x.len()) as u64 * one.curve.x.first().unwrap_or(&1);
    if raw.iter().any(|points| width(points.len()) > 1) {
        let longest = count(shown.iter().map(stretch).max().unwrap_or(1), unit);
        caption += &format!(" Smoothed over up to {longest}.");
    }
    let mut clipping = String::new();
    if let (Some(_), Some(all)) = (clipped, Span::of(raw.iter().flatten().map(|point| point.y))) {
        let [low, high] = [all.low, all.high].map(brief);
        clipping = format!(" The axis is clipped: the curves run from {low} to {high}.");
    }

    let span = if metric == "optimal-action" { Some(Span::UNIT) } else { clipped };
    let mut chart =
        lines(shown, styles, binned(&width), Axis { log, span, ..Axis::new(first.label()) });
    for (series, one) in chart.series.iter_mut().zip(shown) {
        series.readings = Some(readings(*one, most.max(500)));
    }
    chart.rules = rules;
    chart.below = failing.then(|| Box::new(failures(shown, styles, most)));
    (Picture { clipping, ..chart.into() }, caption + &targets(shown))
}

/// What the lines and bands are.
fn statistic(shown: &[Measured<'_>], medians: bool, failing: bool) -> String {
    let runs = Span::of(shown.iter().map(|one| one.cell.result.runs as f64)).unwrap_or(Span::UNIT);
    let all = match runs.low == runs.high {
        true => count(runs.low, "run"),
        false => format!("{} to {}", grouped(runs.low), count(runs.high, "run")),
    };
    let line = match runs.high {
        1.0 => "One run, so there is no band.".into(),
        _ if medians => format!("Median of {all}."),
        _ => format!("Mean of {all}; a band is its 95% confidence interval."),
    };
    let gaps = if medians { "half or more" } else { "any" };
    match failing {
        true => format!(
            "{line} Below, the share of runs with no finite score. They rank worst, so a line has a \
             gap where {gaps} fail."
        ),
        false => line,
    }
}

fn lines(shown: &[Measured<'_>], styles: &[Style], curves: Vec<Vec<Point>>, y: Axis) -> Chart {
    let series = shown.iter().zip(styles).zip(curves).map(|((one, &style), points)| {
        Series::new(style, page::legend(&one.cell.name), Mark::Line, points)
    });
    let ends = shown.iter().filter_map(|one| one.curve.x.last()).map(|&end| end as f64);
    let ends = Span::of(ends).unwrap_or(Span::UNIT);
    // A short run beside a long one would be a sliver on a linear axis.
    let log = ends.high >= 20.0 * ends.low;
    let span =
        (!log).then_some(Span { low: if ends.high > 20.0 { 0.0 } else { 1.0 }, high: ends.high });
    let unit = if shown[0].curve.unit() == "step" { "Step" } else { "Episode" };
    Chart::new(Axis { log, span, ..Axis::counting(unit) }, y, series)
}

/// The percentage of runs that have no finite score at each point.
fn failures(shown: &[Measured<'_>], styles: &[Style], most: usize) -> Chart {
    let shares = |one: &Measured| {
        let share = |(&x, at): (&u64, &Estimate)| {
            Point::at(x as f64, 100.0 * at.failed as f64 / at.n as f64)
        };
        let all: Vec<_> = one.curve.x.iter().zip(&one.curve.points).map(share).collect();
        bin(&all, all.len().div_ceil(most))
    };
    let series = shown
        .iter()
        .zip(styles)
        .map(|(one, &style)| Series::new(style, "", Mark::Line, shares(one)));
    failure_chart(series.collect())
}

/// The chart below another, for percentages of failed runs.
pub(super) fn failure_chart(series: Vec<Series>) -> Chart {
    let span =
        Span::of(series.iter().flat_map(|one| &one.points).map(|point| point.y).chain([0.0]));
    Chart::new(Axis::default(), Axis { span, ..Axis::new("Failed, %") }, series)
}

/// A curve's means or medians. A band stops where the metric itself cannot go.
fn points(one: Measured<'_>, medians: bool) -> Vec<Point> {
    let Span { low, high } = one.limits();
    let point = |(&x, &value): (&u64, &Estimate)| {
        let point = match value.median.filter(|_| medians) {
            Some(median) => Point::at(x as f64, median),
            None => Point::around(x as f64, value.mean, margin(value)),
        };
        Point { low: point.low.clamp(low, high), high: point.high.clamp(low, high), ..point }
    };
    one.curve.x.iter().zip(&one.curve.points).map(point).collect()
}

/// The points as they were measured, not smoothed: all, or about `most` of them at round places.
fn readings(Measured { curve, .. }: Measured<'_>, most: usize) -> Vec<(f64, String)> {
    let len = curve.x.len();
    let stride = [1, 2, 5, 10, 20].into_iter().find(|stride| len <= stride * most).unwrap_or(50);
    let kept = (0..len).filter(|at| *at == 0 || (at + 1) % stride == 0 || at + 1 == len);
    kept.map(|at| (curve.x[at] as f64, minus(estimate(curve.points[at])))).collect()
}

/// The exact level and the change of model, where the curves agree on them.
fn rules(shown: &[Measured<'_>]) -> Vec<Rule> {
    let level = |one: &Measured| {
        let name = match () {
            _ if one.cell.problem.bandit.is_some() => "best arm",
            _ if one.cell.result.by_pair() => "optimal policy",
            _ => "given policy",
        };
        Some((name, one.exact()?, false))
    };
    let change = |one: &Measured| {
        let (step, _) = one.cell.problem.change.as_ref().filter(|_| one.curve.unit() == "step")?;
        Some(("the model changes", *step as f64, true))
    };
    let all = shown.iter().filter_map(level).chain(shown.iter().filter_map(change));
    let agreed = group_by(all, |rule| rule.0)
        .into_iter()
        .filter(|same| same.iter().all(|rule| rule.1 == same[0].1));
    let rule = |(name, at, upright): (&str, f64, bool)| Rule {
        name: if upright { name.into() } else { format!("{name}: {}", brief(at)) },
        color: if name == "optimal policy" || name == "best arm" {
            Color::INK
        } else {
            Color::MUTED
        },
        at,
        upright,
    };
    agreed.map(|same| rule(same[0])).collect()
}

/// Where a model changes, the sum of rewards shows best how soon each learner adapts.
fn cumulative(page: &mut Page<'_>, shown: &[Measured<'_>], styles: &[Style]) -> Markup {
    let Measured { cell, curve, .. } = shown[0];
    let asked_for = cell.result.curve("total-reward").is_some();
    if asked_for
        || cell.problem.change.is_none()
        || curve.metric != "reward"
        || curve.unit() != "step"
    {
        return html! {};
    }
    let sums = |one: &Measured| {
        let add = |(last, sum): &mut (f64, f64), point: Point| {
            (*last, *sum) = (point.x, *sum + point.y * (point.x - *last));
            Some(Point::at(point.x, *sum))
        };
        let all: Vec<_> = points(*one, false).into_iter().scan((0.0, 0.0), add).collect();
        spread(all.len(), 400).map(|at| all[at]).collect()
    };
    let label = if cell.problem.objective == rl_core::Objective::Minimize {
        "Cumulative cost"
    } else {
        "Cumulative reward"
    };
    let mut chart = lines(shown, styles, shown.iter().map(sums).collect(), Axis::new(label));
    chart.rules = rules(shown);
    page.figure("curve cumulative", label, "The running sum of the mean per step.", chart)
}

/// Averages runs of up to `width` points. The first are kept as they are, since much happens there.
fn bin(points: &[Point], width: usize) -> Vec<Point> {
    let (mut binned, mut done) = (Vec::new(), 0);
    while done < points.len() {
        let (left, wanted) = (points.len() - done, width.min(1 + done / 16).max(1));
        let run = &points[done..][..if left < 2 * wanted { left } else { wanted }];
        let mean = |part: fn(&Point) -> f64| run.iter().map(part).sum::<f64>() / run.len() as f64;
        binned.push(Point {
            x: mean(|p| p.x),
            y: mean(|p| p.y),
            low: mean(|p| p.low),
            high: mean(|p| p.high),
        });
        done += run.len();
    }
    binned
}

/// The mean jump between neighbours in a curve's second half.
fn roughness(points: &[Point]) -> f64 {
    let jumps = points[points.len() / 2..].windows(2).map(|pair| (pair[1].y - pair[0].y).abs());
    let jumps = jumps.filter(|&jump| drawable(jump));
    jumps.clone().sum::<f64>() / jumps.count().max(1) as f64
}

/// The range to show if the first tenth of the curves is so far off that it would flatten the rest.
fn focus(curves: &[Vec<Point>], levels: &[f64]) -> Option<Span> {
    let from = |share: f64| {
        let late = curves.iter().flat_map(move |points| {
            let end = points.last().map_or(0.0, |point| point.x);
            points.iter().filter(move |point| point.x > share * end)
        });
        Span::of(late.map(|point| point.y).chain(levels.iter().copied()))
    };
    let (all, late) = (from(0.0)?, from(0.1)?);
    let size = late.width().max(0.5 * late.low.abs().max(late.high.abs()));
    (size > 0.0 && all.width() > 5.0 * size).then(|| late.widened(size).within(all))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(len: u32, y: impl Fn(f64) -> f64) -> Vec<Point> {
        (1..=len).map(f64::from).map(|x| Point::around(x, y(x), 1.0)).collect()
    }

    #[test]
    fn bins_keep_the_first_points_and_a_straight_line() {
        let binned = bin(&curve(1000, |x| 2.0 * x), 10);
        assert_eq!(binned[..16], curve(16, |x| 2.0 * x));
        assert!(
            binned.len() < 150 && binned.iter().all(|p| p.y == 2.0 * p.x && p.high == p.y + 1.0)
        );
    }

    #[test]
    fn only_a_far_off_start_is_clipped() {
        let cliff = [curve(500, |x| if x < 9.0 { -2000.0 } else { -50.0 })];
        assert_eq!(focus(&cliff, &[-13.0]), Some(Span { low: -87.0, high: -13.0 }));
        assert_eq!(focus(&[curve(500, |x| 1.0 - 1.0 / x)], &[]), None);
    }
}
