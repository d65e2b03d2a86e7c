//! Numbers or names in labelled rows and columns.

use super::{Axis, Board, Color, Font, Pen, Ramp, Svg, WIDTH, figures_for};

/// What the numbers of a heatmap are.
pub(crate) enum Shading {
    /// Amounts of this.
    Amounts(String, Ramp),
    /// Places along this axis of names.
    Names(Axis),
}

pub(crate) struct Heatmap {
    /// What the rows are, and the name of each.
    pub(crate) rows: (String, Vec<String>),
    pub(crate) columns: (String, Vec<String>),
    /// Row by row; `None` leaves a cell empty.
    pub(crate) cells: Vec<Option<f64>>,
    pub(crate) shading: Shading,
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
            (if rows.len() > 24 { 440 / rows.len() } else { (270 / rows.len()).clamp(20, 60) })
                as f64,
        );
        let mut board = Board::new(title, (rows.len(), columns.len()), cell, left);
        let colors: Vec<_> =
            self.cells.iter().map(|cell| cell.map_or(Color::FLOOR, |x| self.color(x))).collect();
        board.paint(&colors);
        board.outline(Color::WHITE, 1.0);
        let written = self.write(&mut board, &colors);
        let mut frames = Pen::default();
        for at in self.framed.iter().filter(|_| cell.0.min(cell.1) >= 4.0) {
            let (x, y) = board.at((at / columns.len()) as f64, (at % columns.len()) as f64);
            frames.rectangle((x + 1.0, y + 1.0), (cell.0 - 2.0, cell.1 - 2.0));
        }
        board.svg.stroke(&frames, Color::RED, (cell.0.min(cell.1) / 10.0).clamp(1.0, 2.5));

        for (row, name) in rows.iter().enumerate().step_by((16.0 / cell.1).ceil() as usize) {
            let at = (left - 7.0, board.centre(row, 0).1);
            board.svg.text(at, name, Font { anchor: "end", ..Font::TICK });
        }
        let slanted = wide + 6.0 > cell.0 && wide > 30.0;
        let (room, font) = match slanted {
            true => (18.0, Font { anchor: "end", angle: -55.0, ..Font::TICK }),
            false => (wide + 4.0, Font::TICK),
        };
        for (column, name) in columns.iter().enumerate().step_by((room / cell.0).ceil() as usize) {
            let x = board.centre(0, column).0;
            board.svg.text((x, board.svg.height + 4.0), &font.fit(name, 1.6 * x), font);
        }
        board.svg.height += 38.0 + if slanted { 0.8 * wide - 8.0 } else { 0.0 };
        let ((x, y), font) =
            (board.at(rows.len() as f64 / 2.0, columns.len() as f64 / 2.0), Font::PLAIN);
        let room = 2.0 * x.min(board.svg.width - x);
        board.svg.text((x, board.svg.height - 11.0), &font.fit(&self.columns.0, room), font);
        board.svg.text((15.0, y), &font.fit(&self.rows.0, 2.0 * y), Font { angle: -90.0, ..font });
        if !written {
            self.key(&mut board);
        }
        board.svg
    }

    fn ramp(&self) -> Ramp {
        match &self.shading {
            Shading::Amounts(_, ramp) => *ramp,
            Shading::Names(axis) => Ramp::over(axis.ticks.iter().map(|tick| tick.0)),
        }
    }

    /// The names, if they are few enough for each to have a colour of its own.
    fn few_names(&self) -> Option<&[(f64, String)]> {
        match &self.shading {
            Shading::Names(axis) if axis.ticks.len() <= 4 => Some(&axis.ticks),
            _ => None,
        }
    }

    fn color(&self, x: f64) -> Color {
        // Red is kept for frames.
        let plain = |_| Color::nth([0, 4, 2, 3][x as usize]).tint();
        self.few_names().map_or_else(|| self.ramp().color(x), plain)
    }

    fn write(&self, board: &mut Board, colors: &[Color]) -> bool {
        let values: Vec<_> = self.cells.iter().flatten().copied().collect();
        let write = figures_for(self.ramp(), if board.cell.0 < 60.0 { 3 } else { 4 }, &values);
        let text = |x: f64| match &self.shading {
            Shading::Amounts(..) => write(x),
            Shading::Names(axis) => axis.ticks[x as usize].1.clone(),
        };
        board.write(colors, |at| self.cells[at].map(text).unwrap_or_default())
    }

    fn key(&self, board: &mut Board) {
        match (self.few_names(), &self.shading) {
            (Some(names), _) => {
                let keys: Vec<_> =
                    names.iter().map(|(x, name)| (&**name, self.color(*x))).collect();
                board.svg.swatches(&keys);
            }
            (None, Shading::Amounts(label, ramp)) => board.color_bar(*ramp, &Axis::new(label)),
            (None, Shading::Names(axis)) => board.color_bar(self.ramp(), axis),
        }
    }
}
