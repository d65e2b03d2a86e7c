//! Drawing in SVG. Nothing here knows about reinforcement learning.

mod axis;
mod board;
mod chart;
mod color;
mod heatmap;
mod pen;
mod picture;
mod readout;
mod series;
mod svg;
mod text;

pub(super) use axis::{Axis, Span, drawable};
pub(super) use board::{Board, figures_for};
pub(super) use chart::Chart;
pub(super) use color::{Color, Ramp};
pub(super) use heatmap::{Blocks, Heatmap, Key, Side, Tile};
pub(super) use pen::{Pen, Xy};
pub(super) use picture::{Body, Picture};
pub(super) use readout::Readout;
pub(super) use series::{Mark, Point, Rule, Series, Style};
pub(super) use svg::{Frame, Svg};
pub(super) use text::{Font, brief, distinct, minus, printable, shorten, ticks_for};

/// The width of an ordinary figure, in pixels. Two fit side by side, and one is legible on a phone.
pub(super) const WIDTH: f64 = 540.0;
