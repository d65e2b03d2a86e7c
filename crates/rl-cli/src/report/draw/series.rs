//! What a chart shows.

use super::{Color, drawable};

/// Dashes tell apart series of one colour.
const DASHES: [&str; 5] = ["", "7 4", "1 4", "9 4 1 4", "14 5"];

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

    pub(super) fn has_interval(&self) -> bool {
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
    /// Crosses, for points that stand in for something else.
    Crosses,
    /// A short level line at each point.
    Levels,
    /// A bar from zero to each point.
    Bars,
}

/// How a series is told from the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Style {
    pub(crate) color: Color,
    pub(crate) dashes: &'static str,
}

impl Style {
    /// One of many that differ: by colour, and by dashes once the colours have run out.
    pub(crate) fn nth(index: usize) -> Self {
        Self::dashed(Color::nth(index), index / Color::COUNT)
    }

    /// One of the styles of a colour. The first is solid.
    pub(crate) fn dashed(color: Color, index: usize) -> Self {
        Self { color, dashes: DASHES[index % DASHES.len()] }
    }
}

impl From<Color> for Style {
    fn from(color: Color) -> Self {
        Self::dashed(color, 0)
    }
}

#[derive(Clone)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// Whether the legend has it. One without a name it never has.
    pub(crate) listed: bool,
    pub(crate) style: Style,
    pub(crate) mark: Mark,
    pub(crate) points: Vec<Point>,
    /// What a reader is told at each x, if not the points themselves.
    pub(crate) readings: Option<Vec<(f64, String)>>,
    /// How far along the x axis its marks are moved, to stand beside those of others.
    pub(crate) shift: f64,
}

impl Series {
    pub(crate) fn new(
        style: impl Into<Style>,
        name: impl Into<String>,
        mark: Mark,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let (name, style, points) = (name.into(), style.into(), points.into_iter().collect());
        Self { name, listed: true, style, mark, points, readings: None, shift: 0.0 }
    }
}

/// A dashed line across the whole chart.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) name: String,
    pub(crate) color: Color,
    pub(crate) at: f64,
    pub(crate) upright: bool,
}
