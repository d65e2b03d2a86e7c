//! Drawing in SVG. Nothing here knows about reinforcement learning.

mod axis;
mod board;
mod chart;
mod color;
mod heatmap;
mod svg;

pub(super) use axis::{Axis, Span, drawable};
pub(super) use board::{Board, figures_for};
pub(super) use chart::{Chart, Mark, Point, Rule, Series};
pub(super) use color::{Color, Ramp};
pub(super) use heatmap::{Heatmap, Shading};
pub(super) use svg::{Font, Pen, Svg, Xy, minus, printable, shorten};

/// The width of an ordinary figure, in pixels. Two fit side by side, and one is legible on a phone.
const WIDTH: f64 = 540.0;
