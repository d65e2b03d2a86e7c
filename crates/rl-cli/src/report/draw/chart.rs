//! Lines, dots and bars between two axes.

use super::axis::{Scale, Tick};
use super::{
    Axis, Color, Font, Mark, Pen, Point, Readout, Rule, Series, Span, Svg, WIDTH, Xy, brief,
    drawable,
};

const PLOT_HEIGHT: f64 = 270.0;

/// A plot is never lower than this, whatever height is asked for.
const LEAST_HEIGHT: f64 = 50.0;

/// The share of the height that a chart below takes, and the gap above it.
const BELOW: f64 = 0.27;
const GAP: f64 = 16.0;

#[derive(Clone, Default)]
pub(crate) struct Chart {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
    pub(crate) rules: Vec<Rule>,
    /// A small second chart on the same x axis. It has no legend of its own.
    pub(crate) below: Option<Box<Chart>>,
    /// The size of the whole, with its legend and labels.
    pub(crate) width: Option<f64>,
    pub(crate) height: Option<f64>,
}

/// The rectangle between the axes.
struct Plot<'a> {
    corner: Xy,
    size: Xy,
    x: &'a Scale,
    y: &'a Scale,
}

impl Plot<'_> {
    fn at_shares(&self, across: f64, up: f64) -> Xy {
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }

    fn at(&self, x: f64, y: f64) -> Xy {
        self.at_shares(self.x.share(x), self.y.share(y))
    }
}

fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(Tick::width).fold(0.0, f64::max)
}

impl Chart {
    pub(crate) fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self { x, y, series: series.into_iter().collect(), ..Self::default() }
    }

    /// Spreads series of dots sideways within their slots, so that they do not hide each other.
    pub(crate) fn dodge(&mut self) {
        let dotted = |series: &&mut Series| series.mark == Mark::Dots;
        let count = self.series.iter_mut().filter(dotted).count() as f64;
        for (index, series) in self.series.iter_mut().filter(dotted).enumerate() {
            series.shift = 0.6 * ((index as f64 + 0.5) / count - 0.5);
        }
    }

    pub(crate) fn draw(&self) -> Svg {
        let mut svg = Svg::new(self.width.unwrap_or(WIDTH));
        svg.room = svg.width;
        self.legend(&mut svg);

        let lines = self.series.iter().all(|series| series.mark == Mark::Line);
        let x = self.x.fit(self.points().map(|point| point.x), if lines { 0.005 } else { 0.04 });
        let (y, below) =
            (self.y_scale(), self.below.as_ref().map(|chart| (chart, chart.y_scale())));
        let numbers = below.iter().map(|(_, y)| widest(&y.ticks)).fold(widest(&y.ticks), f64::max);
        let left = (38.0 + numbers.max(20.0)).round();
        let overhang = x.ticks.last().filter(|_| !self.x.named).map_or(0.0, Tick::width) / 2.0;
        let width = svg.width - left - (overhang + 2.0).max(14.0).round();

        let slanted = self.x.named && (widest(&x.ticks) + 5.0) * x.ticks.len() as f64 > width;
        let footer = 50.0 + if slanted { (0.76 * widest(&x.ticks) - 8.0).max(0.0) } else { 0.0 };
        let top = svg.height + 8.0;
        let height = match (self.height, y.ticks.len() as f64) {
            (Some(whole), _) => (whole - top - footer).max(LEAST_HEIGHT),
            (_, names) if self.y.named => (40.0 * names).clamp(80.0, PLOT_HEIGHT).max(15.0 * names),
            _ if below.is_some() => PLOT_HEIGHT + 60.0,
            _ => PLOT_HEIGHT,
        };
        let whole = Plot { corner: (left, top), size: (width, height), x: &x, y: &y };
        if let Some((chart, y)) = &below {
            let low = (BELOW * height).round();
            self.panel(&mut svg, &Plot { size: (width, height - low - GAP), ..whole });
            let corner = (left, top + height - low);
            chart.panel(&mut svg, &Plot { corner, size: (width, low), x: &x, y });
        } else {
            self.panel(&mut svg, &whole);
        }
        x_ticks(&mut svg, &whole, slanted);
        svg.height = top + height + footer;
        let at = (left + width / 2.0, svg.height - 11.0);
        svg.text(at, &Font::PLAIN.fit(&self.x.label, width), Font::PLAIN);
        svg.readout = self.readout(&whole);
        svg
    }

    pub(crate) fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn shows(&self, point: &Point) -> bool {
        self.x.shows(point.x) && self.y.shows(point.y)
    }

    /// A scale for the points that lie within the span of the x axis.
    fn y_scale(&self) -> Scale {
        let inside = |point: &&Point| self.x.span.is_none_or(|span| span.contains(point.x));
        let points = self.points().filter(inside);
        let bars = self.series.iter().any(|series| series.mark == Mark::Bars);
        let levels = self.rules.iter().filter(|rule| !rule.upright).map(|rule| rule.at);
        let ys = points.clone().map(|point| point.y).chain(levels).chain(bars.then_some(0.0));
        let ends = points.flat_map(|point| [point.low, point.high]).filter(|_| !self.y.log);
        // The wide intervals of a few runs must not flatten the values themselves.
        let reach = Span::of(ys.clone()).filter(|span| span.width() > 0.0);
        let reach = reach.map(|span| span.widened(1.5 * span.width()));
        let ends = ends.map(|end| reach.map_or(end, |reach| end.clamp(reach.low, reach.high)));
        self.y.fit(ys.chain(ends), 0.04)
    }

    fn legend(&self, svg: &mut Svg) {
        let series = self.series.iter().map(|one| if one.listed { &*one.name } else { "" });
        let names: Vec<_> = series.chain(self.rules.iter().map(|rule| &*rule.name)).collect();
        svg.legend(&names, |svg, index, (x, y)| {
            let mut line = Pen::default();
            line.line([(x - 10.0, y), (x + 12.0, y)]);
            let Some(Series { style, mark, .. }) = self.series.get(index) else {
                return svg.dashed(&line, self.rules[index - self.series.len()].color, 1.3, "4 4");
            };
            if *mark != Mark::Dots {
                svg.dashed(&line, style.color, 2.2, style.dashes);
            }
            if matches!(mark, Mark::Dots | Mark::Joined) {
                svg.fill(Pen::default().circle((x, y), 3.8), style.color);
            }
        });
    }

    /// Draws the y axis and the series.
    fn panel(&self, svg: &mut Svg, plot: &Plot<'_>) {
        let (mut grid, mut free) = (Pen::default(), f64::INFINITY);
        for tick in &plot.y.ticks {
            let (x, y) = plot.at_shares(0.0, tick.share);
            if y <= free {
                grid.line([(x, y), plot.at_shares(1.0, tick.share)]);
                svg.text((x - 8.0, y), &tick.text, Font { anchor: "end", ..tick.font });
                free = y - if self.y.named { 14.0 } else { 18.0 };
            }
        }
        svg.stroke(&grid, Color::FAINT, 1.0);
        let frame = [(0.0, 1.0), (0.0, 0.0), (1.0, 0.0)].map(|(x, y)| plot.at_shares(x, y));
        svg.stroke(Pen::default().line(frame), Color::MUTED, 1.0);
        // A long label is set smaller before it is cut.
        let room = plot.size.1 + 2.0 * plot.corner.1.min(GAP);
        let size = Font::PLAIN.size * (room / Font::PLAIN.width(&self.y.label)).clamp(0.7, 1.0);
        let font = Font { size, angle: -90.0, ..Font::PLAIN };
        svg.text((15.0, plot.at_shares(0.0, 0.5).1), &font.fit(&self.y.label, room + 0.1), font);

        // A little slack, so that a dot or a line on the edge is whole.
        let (corner, size) =
            ((plot.corner.0 - 4.0, plot.corner.1 - 1.0), (plot.size.0 + 8.0, plot.size.1 + 2.0));
        svg.clipped(corner, size, |svg| {
            self.series.iter().for_each(|series| self.intervals(svg, plot, series));
            self.series.iter().for_each(|series| self.marks(svg, plot, series));
            for rule in self.rules.iter().filter(|rule| drawable(rule.at)) {
                let ends = [0.0, 1.0].map(|end| match rule.upright {
                    true => plot.at_shares(plot.x.share(rule.at), end),
                    false => plot.at_shares(end, plot.y.share(rule.at)),
                });
                svg.dashed(Pen::default().line(ends), rule.color, 1.3, "5 5");
            }
        });
        if !self.points().any(|point| self.shows(point)) {
            svg.text(plot.at_shares(0.5, 0.5), "no finite values", Font::TICK);
        }
    }

    fn intervals(&self, svg: &mut Svg, plot: &Plot<'_>, series: &Series) {
        let mut pen = Pen::default();
        for run in series.points.split(|point| !self.shows(point) || !point.has_interval()) {
            let lows = run.iter().map(|point| plot.at(point.x + series.shift, point.low));
            let highs = run.iter().map(|point| plot.at(point.x + series.shift, point.high));
            if series.mark == Mark::Line {
                pen.line(lows.chain(highs.rev()));
                continue;
            }
            // The whisker of a point that is out of sight would be a stray line across the chart.
            let in_sight = |point: &Point| (0.0..=1.0).contains(&plot.y.share(point.y));
            for ((low, high), _) in lows.zip(highs).zip(run).filter(|(_, point)| in_sight(point)) {
                pen.line([low, high]);
            }
        }
        match series.mark {
            Mark::Line => svg.wash(&pen, series.style.color),
            _ => svg.stroke(&pen, series.style.color, 1.2),
        }
    }

    fn marks(&self, svg: &mut Svg, plot: &Plot<'_>, series: &Series) {
        let [mut lines, mut bars, mut dots] = std::array::from_fn(|_| Pen::default());
        let largest = if self.y.named { 12.0 } else { 7.2 };
        let diameter = (72.0 / (self.points().count() as f64).sqrt()).clamp(2.8, largest);
        let slot = (plot.at(1.0, 1.0).0 - plot.at(0.0, 1.0).0).min(90.0);
        for run in series.points.split(|point| !self.shows(point)) {
            let places = run.iter().map(|point| plot.at(point.x + series.shift, point.y));
            if matches!(series.mark, Mark::Line | Mark::Joined) {
                lines.line(places.clone());
            }
            for (x, y) in places {
                match series.mark {
                    Mark::Line if run.len() > 1 => break,
                    Mark::Levels => lines.line([(x - 0.38 * slot, y), (x + 0.38 * slot, y)]),
                    Mark::Crosses => lines
                        .line([(x - 3.5, y - 3.5), (x + 3.5, y + 3.5)])
                        .line([(x - 3.5, y + 3.5), (x + 3.5, y - 3.5)]),
                    Mark::Bars => {
                        let size = (0.7 * slot, plot.at(0.0, 0.0).1 - y);
                        bars.rectangle((x - 0.35 * slot, y), size)
                    }
                    _ => dots.dot((x, y)),
                };
            }
        }
        let (style, weight) = (series.style, if series.points.len() > 300 { 1.4 } else { 1.9 });
        svg.dashed(&lines, style.color, weight, style.dashes);
        svg.fill(&bars, style.color);
        svg.stroke(&dots, style.color, diameter);
    }

    /// A stop at each x where some series has a reading.
    fn readout(&self, plot: &Plot<'_>) -> Option<Readout> {
        let read = |point: &Point| match (self.y.read(point.y), point.has_interval()) {
            (y, true) => (point.x, format!("{y} ({} to {})", brief(point.low), brief(point.high))),
            (y, false) => (point.x, y),
        };
        let of = |series: &Series| {
            let points = series.points.iter().filter(|point| !point.y.is_nan());
            series.readings.clone().unwrap_or_else(|| points.map(read).collect())
        };
        let readings: Vec<Vec<_>> = self.series.iter().map(of).collect();
        let mut stops: Vec<_> = readings.iter().flatten().map(|reading| reading.0).collect();
        stops.retain(|&x| self.x.shows(x) && (-1e-9..=1.0 + 1e-9).contains(&plot.x.share(x)));
        stops.sort_by(f64::total_cmp);
        stops.dedup();
        let row = std::iter::once((plot.at_shares(0.0, 0.5).1, self.x.label.clone()));
        let columns = stops.iter().map(|&x| (plot.at(x, 1.0).0, self.x.read(x)));
        let mut readout = Readout::new(row, columns, (0.5, plot.size.1));
        for (series, readings) in self.series.iter().zip(readings) {
            let mut texts = vec![String::new(); stops.len()];
            for (x, text) in readings {
                if let Ok(at) = stops.binary_search_by(|stop| stop.total_cmp(&x)) {
                    let comma = if texts[at].is_empty() { "" } else { ", " };
                    texts[at].extend([comma, &text]);
                }
            }
            let name = if series.name.is_empty() { &self.y.label } else { &series.name };
            readout.add(name, Some(series.style.color), texts);
        }
        (!stops.is_empty()).then_some(readout)
    }
}

/// Writes every tick at a slant, or else those that have room.
fn x_ticks(svg: &mut Svg, plot: &Plot<'_>, slanted: bool) {
    let (mut marks, mut free) = (Pen::default(), 0.0);
    let gap = if plot.x.ticks.len() > 30 { 16.0 } else { 4.0 };
    for tick in &plot.x.ticks {
        let ((x, y), half) = (plot.at_shares(tick.share, 0.0), tick.width() / 2.0);
        if slanted {
            let font = Font { anchor: "end", angle: -55.0, size: 12.0, ..tick.font };
            // Near the left edge a name is set smaller, since cutting it could make two alike.
            let size = font.size * (1.65 * (x - 6.0) / font.width(&tick.text)).min(1.0);
            svg.text((x, y + 10.0), &tick.text, Font { size, ..font });
        } else if x - half >= free && x + half <= svg.width {
            svg.text((x, y + 16.0), &tick.text, tick.font);
            free = x + half + gap;
        } else {
            continue;
        }
        marks.line([(x, y), (x, y + 4.0)]);
    }
    svg.stroke(&marks, Color::MUTED, 1.0);
}

#[cfg(test)]
mod tests {
    use super::super::Frame;
    use super::*;

    #[test]
    fn a_point_beyond_the_axis_has_no_whisker() {
        let whiskers = |y: f64| {
            let series = Series::new(Color::BLUE, "", Mark::Dots, [Point::around(1.0, y, 100.0)]);
            let y = Axis { span: Some(Span::UNIT), ..Axis::new("y") };
            let svg = Chart::new(Axis::new("x"), y, [series]).draw().finish(Frame::default());
            svg.matches(r#"stroke-width="1.2""#).count()
        };
        assert_eq!([0.5, 50.0].map(whiskers), [1, 0]);
    }
}
