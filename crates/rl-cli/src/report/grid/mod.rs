//! Pictures of a model whose states are the cells of a grid.

mod map;
mod moves;

use super::draw::{Axis, Board, Color, Font, Picture, Ramp, Xy, brief, figures_for};
use super::page::group_by;

use crate::results::Problem;
use rl_models::Layout;

/// Up to this many cells a side, each cell has room for a number.
const READABLE: usize = 40;

/// Up to this many cells a side, each cell has its arrows.
const ARROWS: usize = 60;

/// With more cells a side than this, square blocks of them are drawn as one.
const RESOLUTION: usize = 130;

/// A dot or, on a small map without dots, a character that fills more than half of it.
fn plain_floor(layout: &Layout) -> &str {
    let (rows, columns) = (layout.rows(), layout.columns());
    if rows.max(columns) > READABLE {
        return ".";
    }
    let cells = (0..rows * columns).map(|at| layout.symbol(at / columns, at % columns));
    let kinds = group_by(cells, |&symbol| symbol);
    let dotted = kinds.iter().any(|same| same[0] == ".");
    kinds.iter().find(|same| !dotted && 2 * same.len() > rows * columns).map_or(".", |same| same[0])
}

#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    problem: &'a Problem,
    layout: &'a Layout,
    /// The side of a block, in cells.
    block: usize,
    /// The character of plain floor.
    plain: &'a str,
}

impl<'a> Grid<'a> {
    /// `None` unless the states are cells and the actions are moves.
    pub(super) fn of(problem: &'a Problem) -> Option<Self> {
        let layout =
            problem.model.layout.as_ref().filter(|layout| !layout.directions().is_empty())?;
        let block = layout.rows().max(layout.columns()).div_ceil(RESOLUTION);
        Some(Self { problem, layout, block, plain: plain_floor(layout) })
    }

    fn side(self) -> usize {
        self.layout.rows().max(self.layout.columns())
    }

    /// The rows and columns of blocks.
    fn shape(self) -> (usize, usize) {
        (self.layout.rows().div_ceil(self.block), self.layout.columns().div_ceil(self.block))
    }

    /// What a caption should say about blocks.
    fn scale(self) -> String {
        match self.block {
            1 => String::new(),
            side => format!(" Each square stands for {side} × {side} cells."),
        }
    }

    fn board(self) -> Board {
        let side = self.side().div_ceil(self.block);
        let least = match side {
            ..=READABLE => 25,
            _ if side <= ARROWS => 16,
            _ => 1,
        };
        let cell = (525 / side).clamp(least, 68);
        // A long corridor is stretched across, or it would be a hairline.
        let (rows, columns) = self.shape();
        let [width, height] = [columns, rows].map(|count| cell.max(24 / count) as f64);
        Board::new((rows, columns), (width, height), 8.0)
    }

    /// Sums up the states of each block, row by row; `None` if it is mostly wall.
    fn blocks<T>(self, sum_up: impl Fn(&[usize]) -> T) -> Vec<Option<T>> {
        let ((rows, columns), mut states) = (self.shape(), Vec::new());
        let cells = |at: usize, all: usize| at * self.block..((at + 1) * self.block).min(all);
        let block = |at: usize| {
            let down = cells(at / columns, self.layout.rows());
            let across = cells(at % columns, self.layout.columns());
            states.clear();
            for row in down.clone() {
                states.extend(across.clone().filter_map(|column| self.layout.state(row, column)));
            }
            (3 * states.len() >= down.len() * across.len()).then(|| sum_up(&states))
        };
        (0..rows * columns).map(block).collect()
    }

    /// A board on which each block has the colour that `color` gives its states.
    fn floor(self, color: impl Fn(&[usize]) -> Color) -> (Board, Vec<Color>) {
        let mut board = self.board();
        let mut colors: Vec<_> =
            self.blocks(color).into_iter().map(|color| color.unwrap_or(Color::WALL)).collect();
        // A wall that is thinner than a block must not vanish.
        let columns = self.layout.columns();
        for at in (0..self.layout.rows() * columns).filter(|&at| self.state_at(at).is_none()) {
            let color =
                &mut colors[at / columns / self.block * board.columns + at % columns / self.block];
            if *color == Color::FLOOR {
                *color = Color::WALL.shade(1);
            }
        }
        board.paint(&colors);
        board.outline(Color::RULE, 1.0);
        (board, colors)
    }

    /// Tells a reader who points at a block its place, its state and what `text` says of it.
    fn explain(self, board: &mut Board, label: &str, text: impl Fn(&[usize]) -> String) {
        let texts = |text: &dyn Fn(&[usize]) -> String| {
            self.blocks(text).into_iter().map(Option::unwrap_or_default).collect()
        };
        let names = (self.side() <= ARROWS)
            .then(|| ("State".into(), texts(&|own| self.problem.state(own[0]))));
        let first = |at: usize| at * self.block + 1;
        board.explain(
            |at| format!("Row {},", first(at)),
            |at| format!("column {}", first(at)),
            names.into_iter().chain([(label.into(), texts(&text))]),
        );
    }

    fn state_at(self, index: usize) -> Option<usize> {
        self.layout.state(index / self.layout.columns(), index % self.layout.columns())
    }

    fn centre(self, board: &Board, state: usize) -> Xy {
        let (row, column) = self.layout.position(state);
        let [down, across] = [row, column].map(|at| (at as f64 + 0.5) / self.block as f64);
        board.at(down, across)
    }

    /// A state's character on the map; nothing for plain floor.
    fn symbol(self, state: usize) -> &'a str {
        let (row, column) = self.layout.position(state);
        Some(self.layout.symbol(row, column)).filter(|&symbol| symbol != self.plain).unwrap_or("")
    }

    /// Writes a small text in the corner of each state's cell. Returns false if there is no room.
    fn corners(self, board: &mut Board, colors: &[Color], text: impl Fn(usize) -> String) -> bool {
        if board.cell.0 < 40.0 || self.block > 1 {
            return false;
        }
        for (at, color) in colors.iter().enumerate() {
            let text = self.state_at(at).map(&text).unwrap_or_default();
            if !text.is_empty() && *color != Color::WALL {
                let (x, y) = board.at((at / board.columns) as f64, (at % board.columns) as f64);
                let color =
                    if color.contrast() == Color::WHITE { Color::WHITE } else { Color::MUTED };
                board.svg.text((x + 3.0, y + 8.0), &text, Font { size: 10.0, color, ..Font::LEFT });
            }
        }
        true
    }

    /// A heatmap, with numbers if they fit and a colour bar if not. NaN leaves a cell blank.
    pub(super) fn values(self, label: &str, values: &[f64], ramp: Ramp) -> Picture {
        let mean = |states: &[usize]| {
            let known = states.iter().map(|&state| values[state]).filter(|x| !x.is_nan());
            known.clone().sum::<f64>() / known.count() as f64
        };
        let mut board = self.board();
        let color = |mean: Option<f64>| mean.map_or(Color::WALL, |mean| ramp.color(mean));
        let colors: Vec<_> = self.blocks(mean).into_iter().map(color).collect();
        self.explain(&mut board, label, |states| brief(mean(states)));
        board.paint(&colors);
        board.outline(Color::WHITE, 1.0);
        let written = self.side() <= READABLE && {
            let write = figures_for(ramp, if board.cell.0 < 56.0 { 3 } else { 4 }, values);
            let value = |at| self.state_at(at).map(|state| values[state]).filter(|x| !x.is_nan());
            board.write(&colors, |at| value(at).map(&write).unwrap_or_default())
        };
        self.corners(&mut board, &colors, |state| self.symbol(state).into());
        if !written {
            board.color_bar(ramp, &Axis::new(label));
        }
        Picture::new(board.svg, &self.scale())
    }
}
