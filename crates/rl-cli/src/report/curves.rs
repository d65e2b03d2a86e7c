//! Learning curves.

use super::draw::{Axis, Chart, Color, Mark, Point, Rule, Series, Span, drawable};
use super::metric::{Measured, by_metric};
use super::page::{self, Page, brief, group_by, spread};
use super::stats::margin;
use crate::results::{Cell, Estimate, Learning};
use crate::views::number::{count, grouped};
use maud::{Markup, html};

/// The most curves in a figure.
pub(super) const CURVES: usize = 10;

/// The most points of a curve, and of a figure.
const POINTS: usize = 1000;
const ALL_POINTS: usize = 4000;

/// Neighbours are averaged until a typical jump between points is this share of the axis.
const CALM: f64 = 0.01;

pub(super) fn section(page: &mut Page, learners: &[Cell<Learning>]) -> Markup {
    let notes =
        learners.iter().flat_map(|cell| cell.result.notes.iter().map(|note| (&cell.name, note)));
    let notes = group_by(notes, |&(_, note)| note).into_iter().map(|same| match same[..] {
        [(name, note)] => format!("{name}: {note}"),
        _ => format!("{} and {}: {}", same[0].0, count(same.len() - 1, "other"), same[0].1),
    });
    let figures = page.within(400_000, by_metric(learners), |page, all| {
        let shown = choose(&all);
        html! { (cumulative(page, &shown)) (figure(page, &shown, all.len())) }
    });
    html! { (page::notes(notes)) (page::row(figures)) }
}

/// All of a few curves. Of many, the best of each table, and others from the best to the worst.
pub(super) fn choose<'a>(all: &[Measured<'a>]) -> Vec<Measured<'a>> {
    let mut chosen = all.to_vec();
    if all.len() > CURVES {
        let mut ranked = all.to_vec();
        ranked.sort_by(|a, b| {
            a.badness(a.curve.overall.mean).total_cmp(&b.badness(b.curve.overall.mean))
        });
        chosen = group_by(&ranked, |one| &one.cell.group)
            .iter()
            .take(CURVES)
            .map(|group| *group[0])
            .collect();
        // The worst tenth is often so far off that it would flatten the rest.
        let others = spread(ranked.len() * 9 / 10, 6_usize.saturating_sub(chosen.len()));
        chosen.extend(others.map(|at| ranked[at]));
        chosen.sort_by_key(|one| one.index);
        chosen.dedup_by_key(|one| one.index);
    }
    if chosen.iter().any(|one| one.index >= CURVES) {
        chosen.iter_mut().enumerate().for_each(|(index, one)| one.index = index);
    }
    chosen
}

fn figure(page: &mut Page, shown: &[Measured<'_>], among: usize) -> Markup {
    let (first, metric, unit) = (shown[0], &shown[0].curve.metric, shown[0].curve.unit());
    let raw: Vec<Vec<Point>> = shown.iter().copied().map(points).collect();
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
    let clipped = (!log && !first.is_rate() && metric != "optimal-action")
        .then(|| focus(&rough, &levels))
        .flatten();
    let height = clipped.or(range(&rough)).map_or(0.0, Span::width);
    let noise = raw.iter().map(|points| roughness(points)).fold(0.0, f64::max) / (CALM * height);
    let most = POINTS.min(ALL_POINTS / shown.len());
    let width =
        |len: usize| ((noise * noise).round() as usize).min(len / 80).max(len.div_ceil(most));
    let curves = binned(&width);

    let runs = Span::of(shown.iter().map(|one| one.cell.result.runs as f64)).unwrap_or(Span::UNIT);
    let mut caption = match (runs.low, runs.high) {
        (_, 1.0) => "One run, so there is no interval.".into(),
        (low, high) if low == high => format!("Mean of {} runs, with 95% bands.", grouped(low)),
        (low, high) => {
            format!("Mean of {} to {} runs, with 95% bands.", grouped(low), grouped(high))
        }
    };
    let stretch =
        |one: &Measured| width(one.curve.x.len()) as u64 * one.curve.x.first().unwrap_or(&1);
    if raw.iter().any(|points| width(points.len()) > 1) {
        caption += &format!(
            " Points and bands are averaged over up to {}.",
            count(shown.iter().map(stretch).max().unwrap_or(1), unit)
        );
    }
    if let (Some(_), Some(all)) = (clipped, Span::of(raw.iter().flatten().map(|point| point.y))) {
        caption += &format!(
            " The axis is clipped: the curves run from {} to {}.",
            brief(all.low),
            brief(all.high)
        );
    }
    if shown.iter().any(|one| one.curve.points.iter().any(|point| point.failed > 0)) {
        caption += " Where runs failed, the line is the median of all runs.";
    }
    if shown.len() < among {
        caption += &format!(
            " These are {} of {} learners, with the best of each table.",
            shown.len(),
            grouped(among)
        );
    }

    let span = if metric == "optimal-action" { Some(Span::UNIT) } else { clipped };
    let mut chart = chart(shown, curves, Axis { log, span, ..Axis::new(first.label()) });
    chart.rules = rules;
    page.figure(&format!("curve {metric}"), chart.draw(&first.label()), &caption)
}

fn chart(shown: &[Measured<'_>], curves: Vec<Vec<Point>>, y: Axis) -> Chart {
    let series = shown.iter().zip(curves).map(|(one, points)| {
        Series::new(one.index, page::legend(&one.cell.name), Mark::Line, points)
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

/// A curve's points. A band stops where the metric itself cannot go.
fn points(one: Measured<'_>) -> Vec<Point> {
    let Span { low, high } = one.limits();
    let point = |(&x, &value): (&u64, &Estimate)| {
        let point = match value.median.filter(|_| value.failed > 0) {
            Some(median) => Point::at(x as f64, median),
            None => Point::around(x as f64, value.mean, margin(value)),
        };
        Point { low: point.low.clamp(low, high), high: point.high.clamp(low, high), ..point }
    };
    one.curve.x.iter().zip(&one.curve.points).map(point).collect()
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
fn cumulative(page: &mut Page, shown: &[Measured<'_>]) -> Markup {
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
        let all: Vec<_> = points(*one).into_iter().scan((0.0, 0.0), add).collect();
        spread(all.len(), 400).map(|at| all[at]).collect()
    };
    let label = if cell.problem.objective == rl_core::Objective::Minimize {
        "Cumulative cost"
    } else {
        "Cumulative reward"
    };
    let mut chart = chart(shown, shown.iter().map(sums).collect(), Axis::new(label));
    chart.rules = rules(shown);
    page.figure("curve cumulative", chart.draw(label), "The running sum of the mean per step.")
}

/// Averages runs of up to `width` points. The first are kept as they are, since much happens there.
fn bin(points: &[Point], width: usize) -> Vec<Point> {
    let (mut binned, mut done) = (Vec::new(), 0);
    while done < points.len() {
        let (left, wanted) = (points.len() - done, width.min(1 + done / 16).max(1));
        let run = &points[done..][..if left < 2 * wanted { left } else { wanted }];
        let mean = |part: fn(&Point) -> f64| {
            let finite = run.iter().map(part).filter(|&x| drawable(x));
            finite.clone().sum::<f64>() / finite.count() as f64
        };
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
