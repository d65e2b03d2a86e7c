//! Pictures made of cells in rows and columns.

use super::{Axis, Color, Font, Pen, Ramp, Readout, Svg, Xy, drawable, minus};
use crate::views::number::rounded;
use std::collections::BTreeMap;

/// Text is left out rather than set smaller than this.
const SMALLEST_TEXT: f64 = 8.0;

/// Writes numbers alike: with `digits` figures for the largest of the ramp, or fewer if they
/// write all of `sample` exactly.
pub(crate) fn figures_for(
    ramp: Ramp,
    digits: i32,
    sample: &[f64],
) -> impl Fn(f64) -> String + use<> {
    let largest = ramp.0.low.abs().max(ramp.0.high.abs());
    let most = (digits - 1 - largest.log10().floor() as i32).max(0);
    let suffice = |&decimals: &i32| {
        let scaled = sample.iter().filter(|&&x| drawable(x)).map(|x| x * 10_f64.powi(decimals));
        scaled.map(|x| (x - x.round()).abs()).all(|rest| rest <= 1e-6 * largest.min(1.0))
    };
    let decimals = (0..most.min(digits + 2)).find(suffice).unwrap_or(most);
    // A long number, far beyond the ramp, would shrink the text of every cell.
    let huge = (100.0 * largest).clamp(1e2, 1e6);
    move |x| match x.is_finite() && x != 0.0 && (x.abs() >= huge || decimals > digits + 2) {
        true => minus(format!("{x:.1e}")),
        false => minus(rounded(x, decimals.min(digits + 2) as usize)),
    }
}

/// A picture with a block of cells in it.
pub(crate) struct Board {
    pub(crate) svg: Svg,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// The width and height of a cell.
    pub(crate) cell: Xy,
    corner: Xy,
}

impl Board {
    /// `left` is the room to the left of the cells.
    pub(crate) fn new((rows, columns): (usize, usize), cell: Xy, left: f64) -> Self {
        let mut svg = Svg::new(left + columns as f64 * cell.0 + 8.0);
        let corner = (left, svg.height);
        svg.height += rows as f64 * cell.1 + 8.0;
        Self { svg, rows, columns, cell, corner }
    }

    /// The place that is so many cells down and across from the top left corner.
    pub(crate) fn at(&self, down: f64, across: f64) -> Xy {
        (self.corner.0 + across * self.cell.0, self.corner.1 + down * self.cell.1)
    }

    pub(crate) fn centre(&self, row: usize, column: usize) -> Xy {
        self.at(row as f64 + 0.5, column as f64 + 0.5)
    }

    /// Colours the cells, which are given row by row.
    pub(crate) fn paint(&mut self, colors: &[Color]) {
        let mut pens: BTreeMap<Color, Pen> = BTreeMap::new();
        for (row, colors) in colors.chunks(self.columns).enumerate() {
            let mut column = 0.0;
            for run in colors.chunk_by(|a, b| a == b) {
                let size = (run.len() as f64 * self.cell.0, self.cell.1);
                pens.entry(run[0]).or_default().rectangle(self.at(row as f64, column), size);
                column += run.len() as f64;
            }
        }
        pens.iter().for_each(|(&color, pen)| self.svg.tile(pen, color));
    }

    /// Draws the frame and, if the cells are large enough, the lines between them.
    pub(crate) fn outline(&mut self, color: Color, width: f64) {
        let (rows, columns, mut lines) = (self.rows as f64, self.columns as f64, Pen::default());
        if self.cell.0.min(self.cell.1) >= 12.0 {
            for row in 1..self.rows {
                lines.line([0.0, columns].map(|column| self.at(row as f64, column)));
            }
            for column in 1..self.columns {
                lines.line([0.0, rows].map(|row| self.at(row, column as f64)));
            }
        }
        self.svg.stroke(&lines, color, width);
        let size = (columns * self.cell.0, rows * self.cell.1);
        self.svg.stroke(Pen::default().rectangle(self.corner, size), Color::MUTED, 1.0);
    }

    /// Writes a text in each cell, all at one size. Returns false if they would not be legible.
    pub(crate) fn write(&mut self, colors: &[Color], text: impl Fn(usize) -> String) -> bool {
        if self.cell.0.min(self.cell.1) < 14.0 {
            return false;
        }
        let texts: Vec<_> = (0..colors.len()).map(text).collect();
        let widest = texts.iter().map(|text| Font::PLAIN.width(text)).fold(1.0, f64::max);
        let room = (0.88 * self.cell.0).min(self.cell.0 - 7.0);
        let size = (Font::PLAIN.size * (room / widest).min(1.0)).floor();
        let size = size.min((0.65 * self.cell.1).floor());
        if size < SMALLEST_TEXT {
            return false;
        }
        for color in [Color::INK, Color::WHITE] {
            let own = (0..texts.len())
                .filter(|&at| colors[at].contrast() == color && !texts[at].is_empty());
            let placed: Vec<_> = own
                .map(|at| (self.centre(at / self.columns, at % self.columns), &*texts[at]))
                .collect();
            self.svg.texts(placed.into_iter(), Font { size, color, ..Font::PLAIN });
        }
        true
    }

    /// Gives the cells texts for a reader who points at them. Each list of texts has a name, and
    /// runs row by row.
    pub(crate) fn explain(
        &mut self,
        row: impl Fn(usize) -> String,
        column: impl Fn(usize) -> String,
        texts: impl IntoIterator<Item = (String, Vec<String>)>,
    ) {
        let rows = (0..self.rows).map(|at| (self.centre(at, 0).1, row(at)));
        let columns = (0..self.columns).map(|at| (self.centre(0, at).0, column(at)));
        let mut readout = Readout::new(rows, columns, self.cell);
        texts.into_iter().for_each(|(name, texts)| readout.add(&name, None, texts));
        self.svg.readout = Some(readout);
    }

    /// Adds a bar that says what the colours mean.
    pub(crate) fn color_bar(&mut self, ramp: Ramp, axis: &Axis) {
        let (left, top, length) =
            (self.corner.0 + 20.0, self.svg.height + 4.0, 6.0 * Ramp::LEVELS as f64);
        for level in 0..Ramp::LEVELS {
            let value = ramp.0.low + ramp.0.width() * level as f64 / (Ramp::LEVELS - 1) as f64;
            let corner = (left + 6.0 * level as f64, top);
            self.svg.tile(Pen::default().rectangle(corner, (6.0, 10.0)), ramp.color(value));
        }
        let (mut ticks, mut free) = (Pen::default(), 0.0);
        for tick in axis.fit([ramp.0.low, ramp.0.high].into_iter(), 0.0).ticks {
            let (x, half) = (left + tick.share * length, tick.width() / 2.0);
            if x - half >= free {
                ticks.line([(x, top + 10.0), (x, top + 14.0)]);
                self.svg.text((x, top + 23.0), &tick.text, tick.font);
                free = x + half + 10.0;
            }
        }
        self.svg.stroke(&ticks, Color::MUTED, 1.0);
        let label = Font::LEFT.fit(&axis.label, 170.0);
        self.svg.text((left + length + 12.0, top + 5.0), &label, Font::LEFT);
        self.svg.width =
            self.svg.width.max((left + length + 24.0 + Font::LEFT.width(&label)).ceil());
        self.svg.height += 36.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_is_written_briefly() {
        let write = figures_for(Ramp::over([0.25, 0.75]), 4, &[0.123_456]);
        assert_eq!([0.2625, 988_119.385_8].map(write), ["0.2625", "9.9e5"]);
    }
}
