//! Pictures made of cells in rows and columns.

use super::{Axis, Color, Font, Pen, Ramp, Svg, WIDTH, Xy, drawable, minus};
use crate::views::number::rounded;
use std::collections::BTreeMap;

/// Text is left out rather than set smaller than this.
const SMALLEST_TEXT: f64 = 7.5;

/// Writes numbers alike and briefly, with `digits` figures for the largest of the ramp.
pub(crate) fn figures_for(
    ramp: Ramp,
    digits: i32,
    sample: &[f64],
) -> impl Fn(f64) -> String + use<> {
    let largest = ramp.0.low.abs().max(ramp.0.high.abs());
    let whole =
        sample.iter().all(|&x| !drawable(x) || (x - x.round()).abs() <= 1e-7 * largest.min(1.0));
    let decimals = if whole { 0 } else { (digits - 1 - largest.log10().floor() as i32).max(0) };
    move |x| match x.is_finite() && x != 0.0 && (x.abs() >= 1e6 || decimals > digits + 2) {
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
    pub(crate) fn new(title: &str, (rows, columns): (usize, usize), cell: Xy, left: f64) -> Self {
        let mut svg = Svg::new(title, left + columns as f64 * cell.0 + 8.0);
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
        let size = (Font::PLAIN.size * (0.88 * self.cell.0 / widest).min(1.0)).floor();
        for (index, text) in texts.iter().enumerate() {
            if size >= SMALLEST_TEXT && !text.is_empty() {
                let font = Font { size, color: colors[index].contrast(), ..Font::PLAIN };
                self.svg.text(self.centre(index / self.columns, index % self.columns), text, font);
            }
        }
        size >= SMALLEST_TEXT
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
        let (mut ticks, mut free) = (Pen::default(), f64::NEG_INFINITY);
        for tick in axis.fit([ramp.0.low, ramp.0.high].into_iter(), 0.0).ticks {
            let (x, half) = (left + tick.share * length, tick.font.width(&tick.text) / 2.0);
            if x - half >= free {
                ticks.line([(x, top + 10.0), (x, top + 14.0)]);
                self.svg.text((x, top + 23.0), &tick.text, tick.font);
                free = x + half + 6.0;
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

/// Numbers in named rows and columns.
pub(crate) struct Heatmap {
    /// What the rows are, and the name of each.
    pub(crate) rows: (String, Vec<String>),
    pub(crate) columns: (String, Vec<String>),
    /// What the numbers are.
    pub(crate) label: String,
    /// Row by row; `None` leaves a cell empty.
    pub(crate) cells: Vec<Option<f64>>,
    /// The cells to frame.
    pub(crate) framed: Vec<usize>,
}

impl Heatmap {
    /// The most rows or columns that a caller should pass.
    pub(crate) const SIDE: usize = 110;

    pub(crate) fn draw(&self, title: &str) -> Svg {
        let [rows, columns] = [&self.rows.1, &self.columns.1].map(|names| -> Vec<_> {
            names.iter().map(|name| Font::TICK.fit(name, 130.0)).collect()
        });
        let [tall, wide] = [&rows, &columns]
            .map(|names| names.iter().map(|name| Font::TICK.width(name)).fold(0.0, f64::max));
        let left = (38.0 + tall).round();
        let cell = (
            ((WIDTH - left - 8.0) / columns.len() as f64).floor().min(84.0),
            (if rows.len() > 24 { 440.0 / rows.len() as f64 } else { 300.0 / rows.len() as f64 })
                .floor()
                .clamp(if rows.len() > 24 { 1.0 } else { 20.0 }, 44.0),
        );
        let mut board = Board::new(title, (rows.len(), columns.len()), cell, left);

        let values: Vec<_> = self.cells.iter().flatten().copied().collect();
        let ramp = Ramp::robust(values.iter().copied());
        let color = |cell: &Option<f64>| cell.map_or(Color::FLOOR, |x| ramp.color(x));
        let colors: Vec<_> = self.cells.iter().map(color).collect();
        board.paint(&colors);
        board.outline(Color::WHITE, 1.0);
        let write = figures_for(ramp, if cell.0 < 60.0 { 3 } else { 4 }, &values);
        let written = board.write(&colors, |at| self.cells[at].map(&write).unwrap_or_default());
        let mut frames = Pen::default();
        for at in self.framed.iter().filter(|_| cell.0.min(cell.1) >= 8.0) {
            let (x, y) = board.at((at / columns.len()) as f64, (at % columns.len()) as f64);
            frames.rectangle((x + 1.5, y + 1.5), (cell.0 - 3.0, cell.1 - 3.0));
        }
        board.svg.stroke(&frames, Color::RED, 2.5);

        for (row, name) in rows.iter().enumerate().step_by((16.0 / cell.1).ceil() as usize) {
            let at = (left - 7.0, board.centre(row, 0).1);
            board.svg.text(at, name, Font { anchor: "end", ..Font::TICK });
        }
        let slanted = wide + 6.0 > cell.0 && wide > 30.0;
        let room = if slanted { 18.0 } else { wide + 6.0 };
        let font =
            if slanted { Font { anchor: "end", angle: -55.0, ..Font::TICK } } else { Font::TICK };
        for (column, name) in columns.iter().enumerate().step_by((room / cell.0).ceil() as usize) {
            board.svg.text((board.centre(0, column).0, board.svg.height + 4.0), name, font);
        }
        board.svg.height += 38.0 + if slanted { 0.8 * wide - 8.0 } else { 0.0 };
        let (x, y) = board.at(rows.len() as f64 / 2.0, columns.len() as f64 / 2.0);
        let font = Font::PLAIN;
        board.svg.text((x, board.svg.height - 11.0), &font.fit(&self.columns.0, 2.0 * x), font);
        board.svg.text((15.0, y), &font.fit(&self.rows.0, 2.0 * y), Font { angle: -90.0, ..font });
        if !written {
            board.color_bar(ramp, &Axis::new(&self.label));
        }
        board.svg
    }
}
