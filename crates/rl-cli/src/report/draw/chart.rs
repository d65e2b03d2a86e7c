//! Lines, dots and bars between two axes.

use super::axis::{Scale, Tick};
use super::{Axis, Color, Font, Pen, Span, Svg, WIDTH, Xy, drawable};

const PLOT_HEIGHT: f64 = 270.0;

/// Dashes tell series apart once the colours have run out.
const DASHES: [&str; 3] = ["", "7 4", "1 4"];

/// A value with an interval around it. What cannot be drawn leaves a gap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Point {
    pub(crate) fn at(x: f64, y: f64) -> Self {
        Self::around(x, y, f64::NAN)
    }

    pub(crate) fn around(x: f64, y: f64, margin: f64) -> Self {
        Self { x, y, low: y - margin, high: y + margin }
    }

    fn has_interval(&self) -> bool {
        drawable(self.low) && drawable(self.high) && self.low < self.high
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mark {
    /// A line, with the intervals as a band.
    Line,
    /// Dots, with the intervals as whiskers.
    Dots,
    /// The same, joined by a line.
    Joined,
    /// A short level line at each point.
    Levels,
    /// A bar from zero to each point.
    Bars,
}

pub(crate) struct Series {
    /// A series without a name is not in the legend.
    pub(crate) name: String,
    pub(crate) color: Color,
    pub(crate) dashes: &'static str,
    pub(crate) mark: Mark,
    pub(crate) points: Vec<Point>,
}

impl Series {
    /// A series in the style that goes with `index`.
    pub(crate) fn new(
        index: usize,
        name: impl Into<String>,
        mark: Mark,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let (color, dashes) = (Color::nth(index), DASHES[index / Color::COUNT % DASHES.len()]);
        Self { name: name.into(), color, dashes, mark, points: points.into_iter().collect() }
    }

    pub(crate) fn colored(self, color: Color) -> Self {
        Self { color, dashes: "", ..self }
    }
}

/// A dashed line across the whole chart.
pub(crate) struct Rule {
    pub(crate) name: String,
    pub(crate) color: Color,
    pub(crate) at: f64,
    pub(crate) upright: bool,
}

#[derive(Default)]
pub(crate) struct Chart {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
    pub(crate) rules: Vec<Rule>,
}

/// The rectangle between the axes.
struct Plot {
    corner: Xy,
    size: Xy,
    x: Scale,
    y: Scale,
}

impl Plot {
    fn at_shares(&self, across: f64, up: f64) -> Xy {
        (self.corner.0 + across * self.size.0, self.corner.1 + (1.0 - up) * self.size.1)
    }

    fn at(&self, x: f64, y: f64) -> Xy {
        self.at_shares(self.x.share(x), self.y.share(y))
    }
}

impl Chart {
    pub(crate) fn new(x: Axis, y: Axis, series: impl IntoIterator<Item = Series>) -> Self {
        Self { x, y, series: series.into_iter().collect(), rules: Vec::new() }
    }

    /// Spreads series of dots sideways within their slots, so that they do not hide each other.
    pub(crate) fn dodge(&mut self) {
        let dotted = |series: &&mut Series| series.mark == Mark::Dots;
        let count = self.series.iter_mut().filter(dotted).count() as f64;
        for (index, series) in self.series.iter_mut().filter(dotted).enumerate() {
            let shift = 0.6 * ((index as f64 + 0.5) / count - 0.5);
            series.points.iter_mut().for_each(|point| point.x += shift);
        }
    }

    pub(crate) fn draw(&self, title: &str) -> Svg {
        let mut svg = Svg::new(title, WIDTH);
        self.legend(&mut svg);
        let plot = self.plot(svg.height + 8.0);
        self.axes(&mut svg, &plot);
        // A little slack, so that a dot on the edge is whole.
        let (corner, size) =
            ((plot.corner.0 - 4.0, plot.corner.1), (plot.size.0 + 8.0, plot.size.1));
        svg.clipped(corner, size, |svg| {
            self.series.iter().for_each(|series| self.intervals(svg, &plot, series));
            self.series.iter().for_each(|series| self.marks(svg, &plot, series));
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
        svg
    }

    fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn shows(&self, point: &Point) -> bool {
        self.x.shows(point.x) && self.y.shows(point.y)
    }

    fn plot(&self, top: f64) -> Plot {
        let has = |mark| self.series.iter().any(|series| series.mark == mark);
        let levels = self.rules.iter().filter(|rule| !rule.upright).map(|rule| rule.at);
        let ys = self.points().map(|point| point.y).chain(levels);
        let ys = ys.chain(has(Mark::Bars).then_some(0.0));
        let ends = self.points().flat_map(|point| [point.low, point.high]).filter(|_| !self.y.log);
        // The wide intervals of a few runs must not flatten the values themselves.
        let reach = Span::of(ys.clone()).filter(|span| span.width() > 0.0);
        let reach = reach.map(|span| span.widened(1.5 * span.width()));
        let ends = ends.map(|end| reach.map_or(end, |reach| end.clamp(reach.low, reach.high)));
        let y = self.y.fit(ys.chain(ends), 0.04);
        let lines = self.series.iter().all(|series| series.mark == Mark::Line);
        let x = self.x.fit(self.points().map(|point| point.x), if lines { 0.005 } else { 0.04 });
        let left = (38.0 + y.ticks.iter().map(Tick::width).fold(20.0, f64::max)).round();
        let right = x.ticks.last().map_or(0.0, |tick| tick.width() / 2.0 + 2.0).max(14.0).round();
        let height = match y.ticks.len() as f64 {
            names if self.y.named => (40.0 * names).clamp(80.0, PLOT_HEIGHT).max(15.0 * names),
            _ => PLOT_HEIGHT,
        };
        let right = if self.x.named { 14.0 } else { right };
        Plot { corner: (left, top), size: (WIDTH - left - right, height), x, y }
    }

    fn legend(&self, svg: &mut Svg) {
        let series = self.series.iter().map(|series| &*series.name);
        let names: Vec<_> = series.chain(self.rules.iter().map(|rule| &*rule.name)).collect();
        svg.legend(&names, |svg, index, (x, y)| {
            let mut line = Pen::default();
            line.line([(x - 10.0, y), (x + 10.0, y)]);
            let Some(Series { color, dashes, mark, .. }) = self.series.get(index) else {
                return svg.dashed(&line, self.rules[index - self.series.len()].color, 1.3, "4 4");
            };
            if *mark != Mark::Dots {
                svg.dashed(&line, *color, 2.5, dashes);
            }
            if matches!(mark, Mark::Dots | Mark::Joined) {
                svg.fill(Pen::default().circle((x, y), 3.8), *color);
            }
        });
    }

    fn axes(&self, svg: &mut Svg, plot: &Plot) {
        let (mut grid, mut frame) = (Pen::default(), Pen::default());
        for tick in &plot.y.ticks {
            let (x, y) = plot.at_shares(0.0, tick.share);
            grid.line([(x, y), plot.at_shares(1.0, tick.share)]);
            svg.text((x - 8.0, y), &tick.text, Font { anchor: "end", ..tick.font });
        }
        frame.line([(0.0, 1.0), (0.0, 0.0), (1.0, 0.0)].map(|(x, y)| plot.at_shares(x, y)));

        let widest = plot.x.ticks.iter().map(Tick::width).fold(0.0, f64::max);
        let slanted = self.x.named && (widest + 3.0) * plot.x.ticks.len() as f64 > plot.size.0;
        let mut free = f64::NEG_INFINITY;
        for tick in &plot.x.ticks {
            let ((x, y), half) = (plot.at_shares(tick.share, 0.0), tick.width() / 2.0);
            frame.line([(x, y), (x, y + 4.0)]);
            if slanted {
                let font = Font { anchor: "end", angle: -55.0, size: 12.0, ..tick.font };
                svg.text((x, y + 10.0), &font.fit(&tick.text, 1.7 * x), font);
            } else if x - half >= free {
                svg.text((x, y + 16.0), &tick.text, tick.font);
                free = x + half + 2.5;
            }
        }
        svg.stroke(&grid, Color::FAINT, 1.0);
        svg.stroke(&frame, Color::MUTED, 1.0);

        let (middle, bottom) = plot.at_shares(0.5, 0.0);
        svg.height = bottom + 50.0 + if slanted { (0.76 * widest - 8.0).max(0.0) } else { 0.0 };
        let font = Font::PLAIN;
        svg.text((middle, svg.height - 11.0), &font.fit(&self.x.label, plot.size.0), font);
        let (at, label) = ((15.0, bottom - plot.size.1 / 2.0), font.fit(&self.y.label, 300.0));
        svg.text(at, &label, Font { angle: -90.0, ..font });
    }

    fn intervals(&self, svg: &mut Svg, plot: &Plot, series: &Series) {
        let mut pen = Pen::default();
        for run in series.points.split(|point| !self.shows(point) || !point.has_interval()) {
            let lows = run.iter().map(|point| plot.at(point.x, point.low));
            let highs = run.iter().map(|point| plot.at(point.x, point.high));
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
            Mark::Line => svg.wash(&pen, series.color),
            _ => svg.stroke(&pen, series.color, 1.2),
        }
    }

    fn marks(&self, svg: &mut Svg, plot: &Plot, series: &Series) {
        let [mut lines, mut bars, mut dots] = std::array::from_fn(|_| Pen::default());
        let count = series.points.len();
        let largest = if self.y.named { 12.0 } else { 7.2 };
        let diameter = (72.0 / (self.points().count() as f64).sqrt()).clamp(2.8, largest);
        let slot = (plot.at(1.0, 1.0).0 - plot.at(0.0, 1.0).0).min(90.0);
        for run in series.points.split(|point| !self.shows(point)) {
            let places = run.iter().map(|point| plot.at(point.x, point.y));
            if matches!(series.mark, Mark::Line | Mark::Joined) {
                lines.line(places.clone());
            }
            for (x, y) in places {
                match series.mark {
                    Mark::Line if run.len() > 1 => break,
                    Mark::Levels => lines.line([(x - 0.38 * slot, y), (x + 0.38 * slot, y)]),
                    Mark::Bars => {
                        let size = (0.7 * slot, plot.at(0.0, 0.0).1 - y);
                        bars.rectangle((x - 0.35 * slot, y), size)
                    }
                    _ => dots.dot((x, y)),
                };
            }
        }
        svg.dashed(&lines, series.color, if count > 300 { 1.4 } else { 1.9 }, series.dashes);
        svg.fill(&bars, series.color);
        svg.stroke(&dots, series.color, diameter);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_beyond_the_axis_has_no_whisker() {
        let whiskers = |y: f64| {
            let series = Series::new(0, "", Mark::Dots, [Point::around(1.0, y, 100.0)]);
            let chart = Chart::new(
                Axis::new("x"),
                Axis { span: Some(Span::UNIT), ..Axis::new("y") },
                [series],
            );
            chart.draw("").finish().matches(r#"stroke-width="1.2""#).count()
        };
        assert_eq!([0.5, 50.0].map(whiskers), [1, 0]);
    }
}
